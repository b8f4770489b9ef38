"""Writes a Python function out as a module, with what it refers to, for a sandbox to load."""

import inspect
import math
import symtable
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from atoll.tasks.spec import SpecError


def transcribe(function: Callable[..., object], role: str, off_limits: object = None) -> str:
    """`role` names the argument in errors. The function may not use `off_limits`."""
    if not isinstance(function, FunctionType) or function.__name__ == "<lambda>":
        raise SpecError(f"{role}: give a function made with `def`, its source text, or a path.")
    module = _Module(role, function.__module__, off_limits)
    module.bind(function.__name__, function)
    return module.text()


class _Module:
    def __init__(self, role: str, home: str, off_limits: object) -> None:
        self._role = role
        self._home = home
        self._off_limits = off_limits
        self._bound: dict[str, object] = {}
        self._imports: list[str] = []
        self._statements: list[str] = []

    def text(self) -> str:
        imports = "\n".join(sorted(set(self._imports)))
        return "\n\n\n".join(filter(None, [imports, *self._statements])) + "\n"

    def bind(self, name: str, value: Any) -> None:
        if name in self._bound:
            if self._bound[name] is not value:
                raise self._error(name, "stands for two different things. Rename one")
            return
        self._bound[name] = value
        if value is not None and value is self._off_limits:
            raise self._error(
                name,
                "is only ever the starting program. "
                f'Reach the program being scored with candidate.call("{name}", ...)',
            )
        if isinstance(value, ModuleType):
            self._imports.append(f"import {_alias(value.__name__, name)}")
        elif not (callable(value) and hasattr(value, "__name__")):
            self._statements.append(f"{name} = {self._literal(name, value)}")
        elif (module := getattr(value, "__module__", None)) == self._home:
            self._define(name, value)
        else:
            self._imports.append(f"from {module} import {_alias(value.__name__, name)}")

    def _define(self, name: str, value: Any) -> None:
        if name != value.__name__:
            self.bind(value.__name__, value)
            self._statements.append(f"{name} = {value.__name__}")
            return
        try:
            source = textwrap.dedent(inspect.getsource(value))
            table = symtable.symtable(source, name, "exec")
        except (OSError, TypeError, SyntaxError):
            raise self._error(name, "has no source to be read. Put it in a file") from None
        scope = _scope(inspect.unwrap(value))
        for used in sorted(set(_outside_names(table)) & scope.keys() - {name}):
            self.bind(used, scope[used])
        self._statements.append(source.rstrip())

    def _literal(self, name: str, value: Any) -> str:
        def items(values: Any) -> str:
            return ", ".join(self._literal(name, item) for item in values)

        match value:
            case np.ndarray() | np.generic() if value.dtype.kind in "biufcSU":
                self._imports.append("import numpy")
                array = f"numpy.array({items([value.tolist()])}, {value.dtype.str!r})"
                return f"{array}.reshape({value.shape})[()]"
            case _ if _is_pandas(value, "Series"):
                return f"{items([value.to_frame()])}.iloc[:, 0].rename({items([value.name])})"
            case _ if _is_pandas(value, "DataFrame") and "category" not in map(str, value.dtypes):
                self._imports.append("import pandas")
                frame = f"pandas.DataFrame.from_dict({items([value.to_dict('tight')])}, 'tight')"
                return f"{frame}.astype({items([value.dtypes.map(str).to_dict()])})"
            case float() if not math.isfinite(value):
                return f"float('{value}')"
            case _ if value is None or type(value) in (bool, int, float, str, bytes, range):
                return repr(value)
            case _ if type(value) is list:
                return f"[{items(value)}]"
            case _ if type(value) is tuple:
                return f"({items(value)}{',' * (len(value) == 1)})"
            case _ if type(value) is dict:
                return f"{{{', '.join(f'{items([k])}: {items([v])}' for k, v in value.items())}}}"
        raise self._error(
            name,
            f"holds a {type(value).__name__}, and only plain data, and arrays and frames of it, "
            "can be carried into the sandbox. Build it inside the function, "
            "or name a file in params",
        )

    def _error(self, name: str, problem: str) -> SpecError:
        return SpecError(f"{self._role}: `{name}` {problem}.")


def _is_pandas(value: object, kind: str) -> bool:
    return type(value) is getattr(sys.modules.get("pandas"), kind, None)


def _alias(own: str, name: str) -> str:
    return name if own == name else f"{own} as {name}"


def _scope(value: Any) -> Mapping[str, object]:
    if isinstance(value, FunctionType):
        cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
        return value.__globals__ | {name: cell.cell_contents for name, cell in cells}
    return vars(inspect.getmodule(value))


def _outside_names(table: symtable.SymbolTable) -> Iterator[str]:
    """Never an argument or a local, whose namesake among the globals may be hidden data."""
    for symbol in table.get_symbols():
        if symbol.is_referenced() and symbol.is_global() and not symbol.get_name().startswith("__"):
            yield symbol.get_name()
    for child in table.get_children():
        yield from _outside_names(child)
