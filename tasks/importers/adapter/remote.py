"""The program's module and objects as the evaluator holds them: every use is a message.

A request is `(verb, route, args, kwargs)`. A route is a root, which names a loaded module or a
kept result, then the attributes that lead from it.
"""

import builtins
import os
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

from .guard import VARIABLE, Guard, Records
from .relay import Client

VALUE, OBJECT, MISSING, RAISED, UNSERVED = range(5)

Route = tuple[str, ...]
Request = tuple[str, Route, tuple[Any, ...], dict[str, Any]]
Ask = Callable[[Request, str], tuple[Any, ...]]
"""Takes a request and the name of what it is about. Gives one of the five kinds, and details."""

_INTROSPECTION = {"__all__", "__code__", "__globals__", "__signature__"}


class Link:
    """This process's way to the program. A fork finds its own."""

    def __init__(self, guard: Guard, ask: Ask | None = None) -> None:
        self.guard = guard
        self.modules: list[tuple[dict[str, Any], dict[str, Any]]] = []
        """The namespace of each stub that was run, and what was put there."""
        self._askers = {os.getpid(): ask} if ask else {}
        self._numbers = count()
        self._read: dict[Route, Any] = {}

    def root(self, kind: str) -> Route:
        return (f"{kind} {os.getpid()} {next(self._numbers)}",)

    def get(self, route: Route, label: str) -> Any:
        if route[-1].startswith("__"):
            if route[-1] in _INTROSPECTION:
                self.guard.records.breach(f"the evaluator inspects `{label}`")
            raise AttributeError(route[-1])
        # Or the program could show one value to a check and another to the score.
        read = self._read
        if route not in read:
            read[route] = self._send(("get", route, (), {}), label, route, label)
        return read[route]

    def change(
        self, verb: str, route: Route, label: str, args: Any = (), kwargs: Any = None
    ) -> Any:
        self._read = {}
        kept = self.root("result")
        request = (f"{verb} {kept[0]}", route, args, kwargs or {})
        return self._send(request, label, kept, f"{label}()")

    def _send(self, request: Request, label: str, route: Route, result_label: str) -> Any:
        if os.getpid() not in self._askers:
            self._askers[os.getpid()] = Client(self.guard.records.folder).ask
        kind, *details = self._askers[os.getpid()](request, label)
        if kind == VALUE:
            return details[0]
        if kind == OBJECT:
            return Remote(route, result_label)
        if kind == MISSING:
            raise AttributeError(f"The program does not define `{label}`.")
        if kind == RAISED:
            raise getattr(builtins, details[0])(details[1])
        return self.guard.records.breach(details[0])


_link: Link


def connect(guard: Guard, ask: Ask | None = None) -> Link:
    global _link
    _link = Link(guard, ask)
    guard.watch()
    return _link


def join() -> None:
    """Start a Python that the evaluator has started."""
    if folder := os.environ.get(VARIABLE):
        connect(Guard(Records(Path(folder))))


class Remote:
    """A function, class or object of the program. It never passes for a number or a sequence."""

    _route: Route
    _label: str

    def __init__(self, route: Route, label: str) -> None:
        vars(self).update(_route=route, _label=label, __name__=route[-1])

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _link.change("call", self._route, self._label, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("__"):
            self._open()
        return _link.get((*self._route, name), f"{self._label}.{name}")

    def __setattr__(self, name: str, value: Any) -> None:
        self._open()
        _link.change("set", (*self._route, name), f"{self._label}.{name}", (value,))

    def __reduce__(self) -> tuple[Any, ...]:
        return Remote, (self._route, self._label)

    def __repr__(self) -> str:
        return f"<{self._label} of the program>"

    def __bool__(self) -> bool:
        return True

    def _as_data(self, *_: object) -> NoReturn:
        _link.guard.records.breach(f"`{self._label}` is not plain data")

    __len__ = __iter__ = __getitem__ = __float__ = __index__ = __enter__ = _as_data

    def _open(self) -> None:
        """Where the starting program gave data, an object could answer as it liked for it."""
        guard = _link.guard
        if guard.objects is None:
            if self._label not in guard.records.read("objects"):
                guard.records.add("objects", self._label)
        elif self._label not in guard.objects:
            self._as_data()


def fill(namespace: dict[str, Any]) -> None:
    """Load the program afresh in its own process, and make `namespace` stand for it."""
    if namespace.get("__name__") == "__main__":
        _link.guard.records.breach("the evaluator runs the program as a script")
    root = _link.root("module")
    names = _link.change("load", root, "its module")
    if type(names) is not list or not all(map(_is_plain_name, names)):
        raise ImportError("The program sent a malformed list of its names.")
    functions = {name: Remote((*root, name), name) for name in names}
    namespace.update(functions, __getattr__=lambda name: _link.get((*root, name), name))
    _link.modules.append((namespace, functions))


def _is_plain_name(name: object) -> bool:
    return type(name) is str and name.isidentifier() and not name.startswith("__")
