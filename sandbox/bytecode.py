"""Compiled modules, which travel with their source so that a sandbox need not compile it."""

import marshal
import posixpath
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, source_hash
from types import CodeType

_CHECKED_BY_HASH = b"\3\0\0\0"


def bytecode_of(path: str) -> bytes:
    """A `.pyc` file, which Python passes over if it finds another source or is another version."""
    loader = SourceFileLoader("", path)
    code = loader.get_code("")
    assert code is not None
    header = MAGIC_NUMBER + _CHECKED_BY_HASH + source_hash(loader.get_data(path))
    return header + marshal.dumps(_without_path(code))


def cache_path(path: str, tag: str = sys.implementation.cache_tag) -> str:
    """Where Python looks for a module's bytecode. Both are relative POSIX paths."""
    folder, name = posixpath.split(path.removesuffix(".py"))
    return posixpath.join(folder, "__pycache__", f"{name}.{tag}.pyc")


def _without_path(code: CodeType) -> CodeType:
    """It is no business of a job's where Atoll is installed. An import fills in the new path."""
    parts = (_without_path(part) if isinstance(part, CodeType) else part for part in code.co_consts)
    return code.replace(co_filename="", co_consts=tuple(parts))
