"""An agent: its conversation, its workspace, its tools and how it takes a turn."""
