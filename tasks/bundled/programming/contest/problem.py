"""A problem, read from a folder in the format of APPS."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from atoll import Rejected

SHIPPED = Path(__file__).parent.parent / "problems"
QUESTION, TESTS = "question.txt", "input_output.json"


class Case(NamedTuple):
    """One test: standard input and output, or a call's arguments and result as JSON."""

    given: str
    expected: str


@dataclass(frozen=True, slots=True)
class Problem:
    question: str
    function: str | None
    """What is called; None where the program reads standard input."""
    cases: list[Case]
    wrapped: bool
    """Whether every expected result lies alone in a list, as in much of APPS."""
    starter_code: str
    attempt: str


def read_problem(name: object) -> Problem:
    folder = _find(name)
    question = _text(folder / QUESTION)
    if not question.strip():
        raise Rejected(f"{folder / QUESTION} is missing or empty. It should state the problem.")
    function, inputs, outputs = _read_tests(folder / TESTS)
    as_case = _call if function else _exchange
    cases = [
        as_case(given, expected, f"{folder / TESTS}: test {number}")
        for number, (given, expected) in enumerate(zip(inputs, outputs, strict=True), start=1)
    ]
    wrapped = bool(function) and all(isinstance(one, list) and len(one) == 1 for one in outputs)
    starter_code, attempt = _text(folder / "starter_code.py"), _text(folder / "attempt.py")
    return Problem(question, function, cases, wrapped, starter_code, attempt)


def _find(name: object) -> Path:
    shipped = sorted(path.name for path in SHIPPED.iterdir())
    if not isinstance(name, str):
        raise Rejected(
            f"params.problem should name a folder, not {name!r}. "
            "If the folder's name is a number, write it as in ./3000."
        )
    if not name or not Path(name).is_dir():
        if name in shipped:
            return SHIPPED / name
        raise Rejected(
            f"params.problem: {name!r} is not a folder with a {QUESTION} and an {TESTS}, "
            f"nor one of the shipped problems: {', '.join(shipped)}."
        )
    if not Path(name, QUESTION).exists() and any(Path(name).glob(f"*/{QUESTION}")):
        raise Rejected(
            f"params.problem: {name} holds several problems. Name one of them, or run them all "
            "with `atoll compare programming`."
        )
    return Path(name)


def _text(path: Path) -> str:
    """Empty where there is no such file."""
    try:
        return path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    except UnicodeDecodeError:
        raise Rejected(f"Save {path} as UTF-8.") from None


def _read_tests(path: Path) -> tuple[str | None, list[Any], list[Any]]:
    if not path.is_file():
        raise Rejected(f"{path} is missing. Without tests, no program can be scored.")
    sys.set_int_max_str_digits(0)
    try:
        tests = json.loads(_text(path))
    except (ValueError, RecursionError) as error:
        raise Rejected(f"{path} is not valid JSON: {error}.") from None
    match tests:
        case {"inputs": list(inputs), "outputs": list(outputs)}:
            function = tests.get("fn_name")
        case _:
            raise Rejected(f"{path} should hold an object with two lists, `inputs` and `outputs`.")
    if len(inputs) != len(outputs):
        raise Rejected(f"{path} has {len(inputs)} inputs but {len(outputs)} outputs.")
    if not inputs:
        raise Rejected(f"{path} holds no tests.")
    if function is not None and not (isinstance(function, str) and function.isidentifier()):
        raise Rejected(f"{path}: fn_name should be the name of a function, not {function!r}.")
    return function, inputs, outputs


def _call(given: Any, expected: Any, where: str) -> Case:
    if not isinstance(given, list):
        raise Rejected(f"{where}: with a fn_name, each input should be a list of arguments.")
    return Case(json.dumps(given), json.dumps(expected))


def _exchange(given: Any, expected: Any, where: str) -> Case:
    return Case(_lines(given, where), _lines(expected, where))


def _lines(value: Any, where: str) -> str:
    lines = value if isinstance(value, list) else [value]
    if not all(isinstance(line, str) for line in lines):
        raise Rejected(
            f"{where}: an input or output should be a text or a list of lines. "
            "For a function's arguments, add a fn_name."
        )
    text = "\n".join(lines).replace("\r\n", "\n")
    return text if text.endswith("\n") or not text else f"{text}\n"
