"""The running system: models, agents, the search engine, its journal and the command line."""
