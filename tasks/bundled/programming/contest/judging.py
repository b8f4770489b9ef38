"""Running a program on a problem's tests."""

from collections.abc import Iterator
from enum import Enum
from functools import partial
from time import monotonic
from typing import NamedTuple

from atoll import Candidate, CandidateError, Rejected

from .comparing import same_output, same_result
from .problem import Case
from .settings import Settings

LOAD_SECONDS = 10
"""The least that loading is allowed, since importing a library can take longer than a test."""


class Verdict(Enum):
    PASSED = "passes"
    WRONG = "gives a wrong answer"
    FAILED = "ends in an error"
    LATE = "runs past the time limit"


class Result(NamedTuple):
    """Of a hidden case, only the verdict may be told."""

    case: Case
    verdict: Verdict
    answer: str = ""
    remarks: str = ""
    """What else the program wrote, or how it died."""


class Judge:
    def __init__(self, candidate: Candidate, settings: Settings) -> None:
        self._candidate = candidate
        self._settings = settings
        self._function = settings.problem.function
        self._loaded = False
        self._timeouts = 0

    def load(self) -> None:
        """Raises Rejected or CandidateError for a program that does not load."""
        if len(self._candidate.files) != 1:
            raise Rejected("The program must be a single file.")
        if not self._candidate.source.strip():
            raise Rejected("The program is empty.")
        (path,) = self._candidate.files
        with self._candidate.time_limit(max(self._settings.seconds, LOAD_SECONDS)):
            if self._candidate.call("harness:load", path, self._function) is not True:
                raise Rejected(f"The program does not define `{self._function}`.")
        self._loaded = True

    def run(self, cases: list[Case]) -> Iterator[Result]:
        """Ends early for a program that keeps hanging, which could not have passed anyway."""
        for case in cases:
            if self._timeouts * self._settings.seconds >= self._settings.patience_seconds:
                return
            result = self._try(case)
            self._timeouts += result.verdict is Verdict.LATE
            yield result

    def _try(self, case: Case) -> Result:
        began = monotonic()
        try:
            if not self._loaded:
                self.load()
                began = monotonic()
            with self._candidate.time_limit(self._settings.seconds):
                reply = self._candidate.call("harness:run", case.given)
        except (CandidateError, Rejected) as error:
            late = monotonic() - began >= self._settings.seconds
            self._candidate.restart()
            self._loaded = False
            if late:
                return Result(case, Verdict.LATE)
            return Result(case, Verdict.FAILED, remarks=str(error))
        return self._judge(case, reply)

    def _judge(self, case: Case, reply: object) -> Result:
        """The program can change the harness, so a reply may be anything."""
        match reply:
            case (True, str(answer), str(remarks)):
                same_value = partial(same_result, wrapped=self._settings.problem.wrapped)
                same = same_value if self._function else same_output
                right = same(answer, case.expected, self._settings.tolerance)
                return Result(case, Verdict.PASSED if right else Verdict.WRONG, answer, remarks)
            case (False, str(answer), str(remarks)):
                return Result(case, Verdict.FAILED, answer, remarks)
        return Result(case, Verdict.FAILED)
