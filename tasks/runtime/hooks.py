"""The job that loads an evaluator and calls one of its functions."""

import inspect
import json
import math
import numbers
import posixpath
import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import CoroutineType, FunctionType
from typing import Any

from atoll.sandbox import wire
from atoll.sandbox.bytecode import bytecode_of
from atoll.sandbox.interface import Cell, Limits, Plain
from atoll.tasks.runtime.blame import WrongResult, judge
from atoll.tasks.runtime.candidate import Candidate
from atoll.tasks.runtime.clock import Clock
from atoll.tasks.runtime.context import Contender, Context, Step
from atoll.tasks.runtime.process import Trial
from atoll.tasks.runtime.program import Program
from atoll.tasks.runtime.scripts import (
    adopt_warm_modules,
    import_from,
    is_inside,
    load,
    open_console,
)

HOOKS = ("evaluate", "prepare", "select", "report")


class Evaluator:
    """The user's module. Each verb of an order is a method, whose result goes to the host."""

    def __init__(self, trial: Trial, order: Plain) -> None:
        self._trial = trial
        initial = Program(order["initial"], trial.program.main_file).source
        self._initial_paths: list[str] = list(order["initial"])
        self._context = Context(
            params=order["params"],
            seed=order["seed"],
            initial=initial,
            description=order["description"],
            cores=trial.cores,
            judge=order["judge"],
            ask_model=self._ask_model,
            progress=lambda text: None,
        )
        path = f"{trial.cell.private}/{posixpath.normpath(order['evaluator'])}"
        sys.argv = [path]
        sys.path.insert(0, str(trial.cell.private))
        import_from(posixpath.dirname(path))
        adopt_warm_modules()
        self._module = load(path)

    def open(self, request: Plain) -> Plain:
        prepared, to_compile = request
        hooks = [name for name in HOOKS if callable(getattr(self._module, name, None))]
        if "evaluate" not in hooks:
            raise WrongResult("It must define a function evaluate(candidate, split).")
        if not any(_accepts(self._module.evaluate, count) for count in (2, 3)):
            raise WrongResult(
                "evaluate must take (candidate, split) or (candidate, split, context)."
            )
        self._context = replace(self._context, start=Candidate(self._trial))
        changes = self._call("prepare") if "prepare" in hooks and not prepared else None
        return {
            "hooks": hooks,
            "changes": self._sendable("prepare", changes),
            "bytecode": _compiled(self._trial.cell.private, to_compile),
            "cache_tag": sys.implementation.cache_tag,
        }

    def evaluate(self, split: str) -> Plain:
        result = self._call("evaluate", Candidate(self._trial), split)
        if not self._trial.processes:
            self._refuse_imported_start()
        if not isinstance(result, Mapping):
            raise WrongResult(f"evaluate must return a dict of metrics, not {_type(result)}.")
        metrics = dict(result)
        feedback = metrics.pop("feedback", None)
        artifacts = metrics.pop("artifacts", None)
        return {
            "metrics": {str(name): _metric(value) for name, value in metrics.items()},
            "feedback": "" if feedback is None else str(feedback),
            "artifacts": self._sendable("evaluate", artifacts),
        }

    def select(self, finalists: Plain) -> Plain:
        contenders = self._contenders(finalists)
        chosen = self._call("select", list(contenders))
        for contender in contenders:
            if chosen is contender or (_is_number(chosen) and chosen == contender.id):
                return contender.id
        raise WrongResult(f"select must return one of the finalists or its id, not {chosen!r}.")

    def report(self, known: Plain) -> Plain:
        main_file = self._trial.program.main_file
        lineage = [
            Step(source=Program(fields.pop("program"), main_file).source, **fields)
            for fields in known["lineage"]
        ]
        finalists = self._contenders(known["finalists"])
        self._context = replace(
            self._context, lineage=lineage, finalists=finalists, progress=self._progress
        )
        return self._sendable("report", self._call("report", Candidate(self._trial)))

    def _refuse_imported_start(self) -> None:
        """`import program` finds the starting program, and would give every commit its score."""
        for path in self._initial_paths:
            module = sys.modules.get(Path(path).stem)
            if is_inside(getattr(module, "__file__", None) or "", self._trial.cell.private):
                raise WrongResult(
                    f"It imports {path}, which is only ever the starting program. "
                    'Reach the program being scored with candidate.call("function", ...).'
                )

    def _contenders(self, finalists: Plain) -> list[Contender]:
        main_file = self._trial.program.main_file
        return [
            Contender(**fields, source=Program(fields["files"], main_file).source)
            for fields in finalists
        ]

    def _call(self, name: str, *arguments: object) -> Any:
        function = getattr(self._module, name)
        if _takes_more_than(function, len(arguments)):
            arguments = (*arguments, self._context)
        result = function(*arguments)
        if isinstance(result, CoroutineType):
            import asyncio  # slow to import, and seldom needed

            return asyncio.run(result)
        return result

    def _sendable(self, name: str, result: object) -> Plain:
        """Copy a dict of texts, files and settings into plain data; the host checks the rest."""
        if result is not None and not isinstance(result, Mapping):
            raise WrongResult(f"{name} gave {_type(result)} where a dict belongs.")
        if not result:
            return {}
        try:
            wire.encode(plain := _plain(result))
        except wire.WireError as error:
            raise WrongResult(f"What {name} returned cannot be sent: {error}.") from None
        return plain

    def _progress(self, text: str) -> None:
        self._trial.cell.ask_host({"progress": str(text)})

    def _ask_model(self, prompt: str, schema: Mapping[str, Any] | None = None) -> Any:
        if not isinstance(prompt, str):
            raise TypeError(f"ask_model takes a string, not {_type(prompt)}")
        question = [str(prompt)] if schema is None else [str(prompt), json.dumps(dict(schema))]
        with self._trial.clock.paused():
            reply = self._trial.cell.ask_host(question)
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply["text"] if schema is None else json.loads(reply["text"])


def run(cell: Cell, order: Plain) -> Plain:
    limits = Limits(**order["limits"])
    program = Program(order["program"], order["main_file"])
    clock = Clock(limits.seconds)
    trial = Trial(cell, clock, program, limits, order["full_feedback"], order["cores"])
    open_console(cell.private)
    try:
        with trial.clock.running():
            outcome = {"value": getattr(Evaluator(trial, order), order["verb"])(order["argument"])}
    except BaseException as error:  # noqa: BLE001 - whatever the evaluator raises is its result
        outcome = {"failure": judge(error, trial, cell.private)}
    return {**outcome, "printed": trial.finish(), "loaded_numpy": "numpy" in sys.modules}


def _accepts(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True


def _takes_more_than(function: Callable[..., object], count: int) -> bool:
    if isinstance(function, FunctionType) and not vars(function):  # It wraps nothing.
        code = function.__code__  # much quicker than a signature
        return code.co_argcount > count or bool(code.co_flags & inspect.CO_VARARGS)
    return _accepts(function, count + 1)


def _compiled(private: Path, paths: list[str]) -> dict[str, bytes]:
    """A file that does not compile is left to fail where it is imported, if it ever is."""
    bytecode = {}
    for path in paths:
        broken = suppress(SyntaxError, ValueError, RecursionError, MemoryError)
        with broken, warnings.catch_warnings(action="ignore"):
            bytecode[path] = bytecode_of(f"{private}/{path}")
    return bytecode


def _type(value: object) -> str:
    return "None" if value is None else f"a value of type {type(value).__name__}"


def _is_number(value: object) -> bool:
    return isinstance(value, float | int | numbers.Number) and not isinstance(value, bool | complex)


def _unwrapped(value: Any) -> Any:
    """Turn a NumPy scalar, or an array without dimensions, into Python's own type."""
    return value.item() if getattr(value, "shape", None) == () else value


def _metric(value: Any) -> float | bool | None:
    value = _unwrapped(value)
    if isinstance(value, bool):
        return value
    if not _is_number(value):
        return None
    try:
        return float(value)
    except OverflowError:
        return math.inf


def _plain(value: Any) -> Plain:
    value = _unwrapped(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is None or type(value) in (bool, int, float, str, bytes):
        return value
    raise WrongResult(f"Files must be given as text or bytes, not as {_type(value)}.")
