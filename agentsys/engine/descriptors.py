"""Room for each island's connections, where a shell allows few open files: 256 on macOS."""

import sys

_FOR_EACH_ISLAND, _FOR_THE_REST = 4, 256


def allow_connections(islands: int) -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _FOR_EACH_ISLAND * islands + _FOR_THE_REST
        if hard != resource.RLIM_INFINITY:
            wanted = min(wanted, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
