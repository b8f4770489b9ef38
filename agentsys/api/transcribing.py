"""Writes a Python function out as a module, with what it refers to, for a sandbox to load."""

import ast
import base64
import inspect
import math
import symtable
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from atoll.tasks.spec import SpecError

LONGEST_LITERAL = 10_000
"""Items of an evaluator's array. A longer one goes as bytes, which compile far sooner."""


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
        elif not callable(value):
            self._statements.append(f"{name} = {self._literal(name, value)}")
        elif _is_named(value) and value.__module__ == self._home:
            self._define(name, value)
        elif origin := _origin(value):
            self._imports.append(f"from {origin[0]} import {_alias(origin[1], name)}")
        else:
            raise self._uncarried(name, value)

    def _define(self, name: str, value: Any) -> None:
        if value.__name__ == "<lambda>":
            raise self._error(name, "is a lambda. Make it with `def`")
        if name != value.__name__:
            self.bind(value.__name__, value)
            self._statements.append(f"{name} = {value.__name__}")
            return
        try:
            source = textwrap.dedent(inspect.getsource(value))
            table = symtable.symtable(source, name, "exec")
        except (OSError, TypeError, SyntaxError):
            raise self._error(name, "has no source to be read. Put it in a file") from None
        if hasattr(value, "__wrapped__") and not source.startswith("@"):
            raise self._error(
                name, "is wrapped after its `def`. Wrap it with `@`, or where it is used"
            )
        scope = _scope(inspect.unwrap(value))
        outside = set(_outside_names(table)) & scope.keys() - {name}
        for used in sorted(outside):
            self.bind(used, scope[used])
        self._imports += [f"import {module}" for module in _submodules(source, outside, scope)]
        self._statements.append(source.rstrip())

    def _literal(self, name: str, value: Any) -> str:
        def items(values: Any) -> str:
            return ", ".join(self._literal(name, item) for item in values)

        match value:
            case np.ndarray() | np.generic() if value.dtype.kind in "biufcSUmMO":
                return f"{self._array(name, value)}.reshape({value.shape})[()]"
            case _ if _is_pandas(value, "Series"):
                return f"{items([value.to_frame()])}.iloc[:, 0].rename({items([value.name])})"
            case _ if _is_pandas(value, "DataFrame") and "category" not in map(str, value.dtypes):
                if not value.columns.is_unique:
                    raise self._error(name, "holds two columns of one name. Rename one")
                self._imports.append("import pandas")
                frame = f"pandas.DataFrame.from_dict({items([_by_column(value)])}, 'tight')"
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
        raise self._uncarried(name, value)

    def _array(self, name: str, value: Any) -> str:
        if np.ma.isMaskedArray(value):
            raise self._error(name, "holds a masked array. Use its `.filled()` or `.compressed()`")
        self._imports.append("import numpy")
        if value.dtype.kind == "O":
            return f"numpy.fromiter({self._literal(name, value.ravel().tolist())}, object)"
        has_no_literals = value.dtype.kind in "mMc" or value.dtype.char == "g"
        if has_no_literals or (self._role == "evaluator" and value.size > LONGEST_LITERAL):
            self._imports.append("import base64")
            content = f"base64.b64decode({base64.b64encode(value.tobytes())!r})"
            return f"numpy.frombuffer({content}, {value.dtype.str!r}).copy()"
        return f"numpy.array({self._literal(name, value.tolist())}, {value.dtype.str!r})"

    def _uncarried(self, name: str, value: object) -> SpecError:
        return self._error(
            name,
            f"holds a {type(value).__name__}, and only plain data, and arrays and frames of it, "
            "can be carried into the sandbox. Build it inside the function, "
            "or name a file in params",
        )

    def _error(self, name: str, problem: str) -> SpecError:
        return SpecError(f"{self._role}: `{name}` {problem}.")


def _is_pandas(value: object, kind: str) -> bool:
    return type(value) is getattr(sys.modules.get("pandas"), kind, None)


def _by_column(frame: Any) -> dict[str, Any]:
    """What `to_dict("tight")` gives, but with an array for each column."""

    def cells(series: Any) -> Any:
        if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
            return series.to_numpy()
        # From a list, pandas would make floats of whole numbers beside a gap, and round them.
        return np.fromiter(series.reset_index(drop=True).to_dict().values(), object)

    return {
        "index": cells(frame.index.to_series()),
        "index_names": list(frame.index.names),
        "columns": frame.columns.tolist(),
        "column_names": list(frame.columns.names),
        "data": {label: cells(column) for label, column in frame.items()},
    }


def _is_named(value: object) -> bool:
    """A bound method has the name of its function, which is another thing."""
    named = hasattr(value, "__name__") and hasattr(value, "__module__")
    return named and not isinstance(value, MethodType)


def _answers_to_its_name(value: Any) -> bool:
    """A wrapper, such as `np.vectorize(math.sqrt)`, takes the name of what it wraps."""
    return getattr(sys.modules.get(value.__module__), value.__name__, None) is value


def _origin(value: Any) -> tuple[str, str] | None:
    """The module that it can be imported from, and its name there."""
    if _is_named(value) and _answers_to_its_name(value):
        return value.__module__, value.__name__
    # Such as `random.random`, `scipy.special.erf` and `scipy.stats.norm`, which do not say.
    exports = (
        (module, name)
        for module, loaded in list(sys.modules.items())
        for members in [getattr(loaded, "__dict__", {})]
        for name in members.get("__all__", ())
        if members.get(name) is value
    )
    return min(exports, key=lambda export: len(export[0]), default=None)


def _submodules(source: str, names: set[str], scope: Mapping[str, object]) -> set[str]:
    """`import sklearn.linear_model` binds only `sklearn`, so the rest is read from its use."""
    packages = {name for name in names if scope[name] is sys.modules.get(name, False)}
    nodes = ast.walk(ast.parse(source))
    dotted = {ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute)}
    return {path for path in dotted if path.partition(".")[0] in packages and path in sys.modules}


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
