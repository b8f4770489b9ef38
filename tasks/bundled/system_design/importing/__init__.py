"""Turns a modeller's XMILE or Vensim file into source text in the model language."""

import re
import warnings
from importlib.util import find_spec
from pathlib import Path

from .language import ModelError, parse

SUFFIXES = (".xmile", ".stmx", ".itmx", ".xml", ".mdl")
MAX_FILE_BYTES = 5_000_000

__all__ = ["SUFFIXES", "convert"]


def convert(path: Path) -> str:
    """Return source that `parse` accepts. `ModelError` names whatever is unsupported."""
    try:
        return _convert(path)
    except ModelError as error:
        raise ModelError(f"Cannot import {path.name!r}: {error}") from None
    except OSError as error:
        raise ModelError(f"Cannot read {path.name!r}: {error.strerror}.") from None


def _convert(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise ModelError(f"its name must end in one of {', '.join(SUFFIXES)}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ModelError(f"it is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    if find_spec("pysd") is None:
        raise ModelError("that needs PySD. Add it with: pip install pysd==3.14.3")
    # PySD warns of limits to its own simulator.
    with warnings.catch_warnings(action="ignore"):
        from . import vensim, writing, xmile

        source = writing.write(vensim.read(path) if suffix == ".mdl" else xmile.read(path))
    try:
        parse(source)
    except ModelError as error:
        # The modeller has not seen the text whose lines these are.
        raise ModelError(re.sub(r"^line \d+: ", "", str(error))) from None
    return source
