"""Parsing Python on the host, where other threads are at work."""

import ast
import gc


def parse_python(source: str | bytes) -> ast.Module:
    """Early Python 3.11 raises SystemError if a collection lets a second parse in midway."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return ast.parse(source)
    finally:
        if was_enabled:
            gc.enable()
