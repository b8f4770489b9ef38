"""Whose fault a failed evaluation is, and what the agent may be told of it."""

import reprlib
from pathlib import Path

from atoll.sandbox.interface import Plain
from atoll.tasks.runtime.errors import CandidateError, OutOfTime, Rejected, kind_of, overran
from atoll.tasks.runtime.process import Trial
from atoll.tasks.runtime.scripts import own_traceback, relative
from atoll.tasks.runtime.text import paragraphs

TYPE_WORDS = {
    "NoneType": "None",
    "bool": "a boolean",
    "int": "an int",
    "float": "a float",
    "str": "a string",
    "bytes": "bytes",
    "list": "a list",
    "tuple": "a tuple",
    "dict": "a dict",
    "ndarray": "an array",
}


class WrongResult(Exception):
    """A function of the evaluator is missing, or returned something it should not."""


def judge(error: BaseException, trial: Trial, private: Path) -> dict[str, str]:
    """Return the fields of a `Failure`."""
    blame, message = "candidate", str(error) if isinstance(error, Rejected | CandidateError) else ""
    story = own_traceback(error, private)
    if trial.clock.expired or isinstance(error, OutOfTime):
        blame = "candidate" if trial.clock.mostly_waited else "evaluator"
        who = "program" if trial.clock.mostly_waited else "evaluator"
        message = f"The {who} {overran('seconds', trial.limits)}."
        waited = f"{trial.clock.waited:.1f} seconds went on waiting for the program."
        story = paragraphs(f"{message} {waited}", story.rpartition("\n")[0])
    elif isinstance(error, CandidateError):
        story = error.detail
    elif isinstance(error, Rejected):
        story = message = message or "The evaluator rejected the program."
    elif isinstance(error, WrongResult):
        blame, message, story = "evaluator", "The evaluator gave no valid result.", str(error)
    else:
        blame, message = "evaluator", _evaluator_raised(error, trial, private)
    return {"blame": blame, "message": message, "detail": paragraphs(story, trial.guarded_output())}


def _evaluator_raised(error: BaseException, trial: Trial, private: Path) -> str:
    message = f"The evaluator raised {kind_of(error)}"
    if trial.last_reply is None:
        message += "."
    else:
        label, value, guarded = trial.last_reply
        message += f" after {label} returned {_describe(value, guarded)}."
        message += " Check that this has the type and shape that the task asks for."
    # Its text may quote hidden data even where the candidate has seen none.
    text = relative(relative(str(error), private), Path.cwd()) if trial.full_feedback else ""
    return paragraphs(message, text)


def _describe(value: Plain, guarded: bool) -> str:
    word = TYPE_WORDS.get(type(value).__name__, "a value")
    if guarded or value is None:
        return word
    if word == "an array":
        return f"an array of {value.dtype} with shape {value.shape}"
    if isinstance(value, list | tuple | dict):
        word += f" of length {len(value)}"
    try:
        return f"{word}, {reprlib.repr(value)}"
    except ValueError:  # an integer too long to print
        return word
