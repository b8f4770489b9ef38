"""Checks the program's answers, and times it from outside its compartment."""

import time
from statistics import median
from typing import Any

from inputs import as_text, draw  # type: ignore[import-not-found]
from reference import answers  # type: ignore[import-not-found]

from atoll import Candidate, Context, Rejected

COMMAND = ["./suggest"]
EXAMPLE = {"seed": 0, "words": 2000, "queries": 60}
MOST = {"words": 1_000_000, "queries": 100_000, "runs": 100}


def prepare(context: Context) -> dict[str, str]:
    for name, most in MOST.items():
        if type(value := context.params[name]) is not int or not 1 <= value <= most:
            raise Rejected(f"params.{name} should be a whole number from 1 to {most:,}.")
    sizes = "Each hidden input has {words} words and {queries} queries.".format(**context.params)
    return {"description": f"{context.description}\n{sizes}\n"}


def evaluate(candidate: Candidate, split: str, context: Context) -> dict[str, float]:
    _check_example(candidate)
    params = context.params
    seconds = [
        _time(candidate, *draw(f"{context.seed} {split} {run}", params["words"], params["queries"]))
        for run in range(params["runs"])
    ]
    return {"milliseconds": 1000 * median(seconds)}


def _check_example(candidate: Candidate) -> None:
    dictionary, queries = draw(**EXAMPLE)
    with candidate.public():
        done = candidate.run(COMMAND, as_text(dictionary, queries))
    candidate.restart()
    if problem := _problem(done, queries, answers(dictionary, queries)):
        example = f"inputs.draw({', '.join(map(str, EXAMPLE.values()))})"
        raise Rejected(f"On {example}, ./suggest {problem}.\n{done.stderr}")


def _time(candidate: Candidate, dictionary: list[str], queries: list[str]) -> float:
    """The clock runs whenever the program has the input, and nothing of it outlasts the run."""
    text = as_text(dictionary, queries)
    candidate.run(["true"])  # Starts the compartment, which is not the program's time.
    started = time.perf_counter()
    done = candidate.run(COMMAND, text)
    seconds = time.perf_counter() - started
    candidate.restart()
    if _problem(done, queries, answers(dictionary, queries)):
        raise Rejected("./suggest passed the public input, but failed or erred on a hidden one.")
    return seconds


def _problem(done: Any, queries: list[str], right: list[str]) -> str | None:
    if done.returncode < 0:
        return f"was killed by signal {-done.returncode}"
    if done.returncode:
        return f"exited with status {done.returncode}"
    lines = done.stdout.splitlines()
    for query, line, answer in zip(queries, lines, right, strict=False):
        if line != answer:
            return f"printed {line[:80]!r} for {query!r}, where {answer!r} is right"
    if len(lines) != len(right):
        return f"printed {len(lines)} lines for {len(right)} queries"
    return None
