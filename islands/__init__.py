"""Pure search algorithms, with no I/O and no clock: archive, migration and policies."""
