"""Validation errors in words: where, which key, what is wrong and what to write instead."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from atoll.tasks.shapes import Key, Shape, bare, dotted, fields, inside
from atoll.tasks.spec import SpecError

MAX_PROBLEMS = 8

_WANTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
    "string": "text",
    "list": "a list, as in [a, b]",
    "dict": "a mapping, as in {key: value}",
    "model": "a mapping, as in {key: value}",
}
_EXAMPLES = {
    "program": "program: program.py",
    "evaluator": "evaluator: evaluate.py",
    "objective": "objective: {metric: error, goal: minimize}",
    "metric": "metric: error",
    "goal": "goal: minimize",
}


def spec_error(
    error: ValidationError, model: type[BaseModel], where: str | Callable[[Key], str]
) -> SpecError:
    """Word `model`'s complaints, one to a line. `where` names the source, or that of each key."""
    # A misspelt key is also a missing one, and the misspelling is the news.
    problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    lines = [
        f"{where if isinstance(where, str) else where(problem['loc'])}: {_word(problem, model)}"
        for problem in problems[:MAX_PROBLEMS]
    ]
    if len(problems) > MAX_PROBLEMS:
        lines.append(f"... and {len(problems) - MAX_PROBLEMS} more.")
    return SpecError("\n".join(lines))


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    matches = get_close_matches(word[:100].lower(), list(choices), n=1, cutoff=cutoff)
    return matches[0] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that offers the nearest choice, or else all of them."""
    names = sorted(choices)
    if match := nearest(word, names):
        return f"Did you mean {dotted((match,))}?"
    return f"Choose from: {', '.join(dotted((name,)) for name in names[:30])}." if names else ""


def shown(value: Any) -> str:
    """Return a value as short text that is safe in a terminal."""
    text = repr(value) if isinstance(value, str) else json.dumps(value, default=str)
    return text if len(text) <= 60 else text[:57] + "..."


def _word(problem: ErrorDetails, model: Shape) -> str:
    key, kind, value = problem["loc"], problem["type"], problem["input"]
    name = dotted(key) or "the file"
    if kind == "extra_forbidden":
        return f"unknown key {name}. {_meant(key, model)}"
    if kind == "missing":
        example = _EXAMPLES.get(str(key[-1]))
        return f"{name} is missing. Add it" + (f", as in `{example}`." if example else ".")
    if kind == "value_error":
        return f"{name} {problem['ctx']['error']}."
    if kind == "literal_error":
        choices = map(str, get_args(bare(inside(model, *key))))
        return f"{name} cannot be {shown(value)}. {suggest(str(value), choices)}"
    wanted = _WANTED.get(kind.partition("_")[0]) if "too_" not in kind else None
    if kind == "model_type":
        wanted = f"a mapping with keys among {', '.join(fields(inside(model, *key)))}"
    should = f"should be {wanted}" if wanted else problem["msg"].removeprefix("Input ")
    return f"{name} {should}, not {shown(value)}."


def _meant(key: Key, model: Shape) -> str:
    """Guess at a misspelt key, or at a right one in the wrong section."""
    parent, word = key[:-1], str(key[-1])
    if not parent and word.endswith(("iterations", "generations")):  # as other tools say it
        return "Did you mean budget.commits?"
    siblings = fields(inside(model, *parent))
    if (pair := re.fullmatch(r"(\w+)[:=]([ -~]{1,60})", word)) and pair[1] in siblings:
        return f"Write it with a colon and a space: `{pair[1]}: {pair[2]}`."
    everywhere = sorted(_keys(model, ()), key=len)
    if word in (dotted(other) for other in everywhere if len(other) > 1):
        return "In a file, nest it: " + word.replace(".", ": {") + ": ..." + "}" * word.count(".")
    for cutoff in (1.0, 0.8, 0.6):
        if match := nearest(word, siblings, cutoff):
            return f"Did you mean {dotted((*parent, match))}?"
        if match := nearest(word, (str(other[-1]) for other in everywhere), max(cutoff, 0.7)):
            return f"Did you mean {next(dotted(k) for k in everywhere if k[-1] == match)}?"
    return suggest(word, siblings)


def _keys(shape: Shape, parent: Key) -> Iterator[Key]:
    for name, inner in fields(shape).items():
        yield (*parent, name)
        yield from _keys(inner, (*parent, name))
