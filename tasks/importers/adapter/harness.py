"""The proxy's far end, beside the program. The program can rewrite it, so nothing here guards."""

import sys
from pathlib import Path
from typing import Any

from atoll.tasks.runtime.errors import kind_of
from atoll.tasks.runtime.scripts import load

_FOLDER = Path(__file__).parent
_ATOMS = (type(None), bool, int, float, complex, str, bytes)
_held: dict[str, Any] = {}
_kinds = [""]


class NotPlain(Exception):
    pass


def answer(file: str, verb: str, route: tuple[str, ...], args: Any, kwargs: Any) -> Any:
    """Return `("value", data)`, or `("object" | "missing" | "mixed",)`."""
    try:
        return _answer(file, verb, route, args, kwargs)
    except BaseException as error:
        _kinds[0] = kind_of(error)
        raise


def last_kind() -> str:
    return _kinds[0]


def _answer(file: str, verb: str, route: tuple[str, ...], args: Any, kwargs: Any) -> Any:
    verb, _, kept = verb.partition(" ")
    root, *names = route
    if root not in _held and root.startswith("module"):
        sys.modules.pop(Path(file).stem, None)
        _held[root] = load(_FOLDER / file)
    target = _held[root]
    if verb == "load":
        own = vars(target).items()
        return "value", [name for name, item in own if callable(item) and name[:2] != "__"]
    for name in names if verb == "call" else names[:-1]:
        target = getattr(target, name)
    if verb == "set":
        setattr(target, names[-1], *args)
        return "value", None
    if verb == "get":
        return _reply(getattr(target, names[-1])) if hasattr(target, names[-1]) else ("missing",)
    reply = _reply(result := target(*args, **kwargs))
    if reply == ("object",):
        _held[kept] = result
    return reply


def _reply(value: Any) -> tuple[Any, ...]:
    try:
        return "value", _plain(value)
    except NotPlain:
        return ("mixed",) if isinstance(value, list | tuple | dict) else ("object",)


def _plain(value: Any) -> Any:
    """Other libraries' arrays become NumPy's."""
    if isinstance(value, _ATOMS):
        return value
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = value if set(map(type, value)).issubset(_ATOMS) else map(_plain, value)
        return list(items) if isinstance(value, list) else tuple(items)
    if hasattr(type(value), "__array__") and not hasattr(value, "iloc"):
        array = sys.modules["numpy"].asarray(value)
        if array.dtype.kind not in "OV":
            return array if array.ndim or type(value) is type(array) else array[()]
    raise NotPlain
