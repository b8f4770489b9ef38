"""Column names, and the Python names that stand for them."""

import keyword
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from atoll import Rejected

from .dataset import Variable
from .expression import ARITY

MAX_NAME_CHARS = 40
RESERVED = {"np", "params", "equation", "pi", "__debug__", *ARITY}
_UNIT = re.compile(r"(.+?)(?:\s+\(([^()]*)\)|\s*\[([^][]*)\])")


def find(name: str, columns: Sequence[str]) -> int | None:
    """A column goes by its heading, or by its Python name in any case if no other shares that."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    for spelling in (str, _identifier, lambda text: _identifier(text).casefold()):
        wanted = spelling(name)
        matches = {column for column in columns if column and spelling(column) == wanted}
        if len(matches) == 1 and wanted:
            return columns.index(matches.pop())
    return None


def listed(columns: Sequence[str]) -> str:
    named = [repr(column[:60]) for column in columns if column]
    return ", ".join(named[:30]) + (" and more" if len(named) > 30 else "")


def variables_for(columns: Sequence[str], given: Mapping[str, Any]) -> list[Variable]:
    """`given` is `params.variables`."""
    details: dict[int, Mapping[str, Any]] = {}
    for name, entry in given.items():
        if (index := find(str(name), columns)) is None:
            raise Rejected(
                f"params.variables: {name!r} is none of the columns in use: {listed(columns)}."
            )
        details[index] = entry if isinstance(entry, dict) else {"description": entry}
    variables: list[Variable] = []
    for index, column in enumerate(columns):
        detail = details.get(index, {})
        texts = (detail.get("description") or "", detail.get("unit") or _split_unit(column)[1])
        name = unused(_identifier(column) or "x", {variable.name for variable in variables})
        variables.append(Variable(name, column, *(" ".join(str(text).split()) for text in texts)))
    return variables


def _split_unit(column: str) -> tuple[str, str]:
    match = _UNIT.fullmatch(column[:200])
    return (match[1], match[2] or match[3] or "") if match else (column, "")


def _identifier(column: str) -> str:
    # Python reads names in this normal form, so two that differ only outside it would clash.
    text = unicodedata.normalize("NFKC", _split_unit(column)[0][:MAX_NAME_CHARS])
    kept = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in text)
    name = re.sub("_+", "_", kept).strip("_")
    return name if not name or name.isidentifier() else f"x_{name}"


def unused(name: str, taken: set[str]) -> str:
    if keyword.iskeyword(name) or name in RESERVED:
        name += "_"
    numbered = (f"{name.rstrip('_')}_{serial}" for serial in range(2, len(taken) + 3))
    return next(choice for choice in (name, *numbered) if choice not in taken)
