"""One candidate process, seen from the evaluator. The guard against leaks is here.

Every byte from the process may be forged. Once it has been sent hidden input, all that passes
from it into a message is a choice among fixed phrases, and the number of a committed line.
"""

import itertools
import time
from _thread import allocate_lock
from dataclasses import dataclass, field

from atoll.sandbox.interface import Cell, ChannelError, Ending, Limits, Plain
from atoll.tasks.runtime.clock import Clock
from atoll.tasks.runtime.errors import (
    CandidateError,
    OutOfTime,
    cause_of_death,
    known_kind,
    overran,
)
from atoll.tasks.runtime.program import Program
from atoll.tasks.runtime.server import MISSHAPEN, MISSING, RAISED, RETURNED, UNSENDABLE
from atoll.tasks.runtime.text import clip, paragraphs, printed_by

WITHHELD = "The error's text is withheld, because the program had been given hidden input."
PLAIN_DATA = "None, booleans, numbers, strings, bytes, NumPy arrays, lists, tuples and dicts"
BAD_REPLY = "sent a reply that is too large or malformed"


class FirstFailure:
    """What was said of the evaluation's first failure on hidden input."""

    _summary = ""

    def claim(self, summary: str) -> str:
        """Return the first. If there is none yet, return nothing, and this one is the first."""
        earlier = self._summary
        self._summary = earlier or summary
        return earlier


@dataclass(slots=True)
class Trial:
    """What all the processes of one evaluation share."""

    cell: Cell
    clock: Clock
    program: Program
    limits: Limits
    full_feedback: bool
    cores: int
    processes: list["Process"] = field(default_factory=list)
    found: set[str] = field(default_factory=set)
    """The functions that some process has loaded."""
    exposed: bool = False
    """Whether some process has been sent hidden input."""
    last_reply: tuple[str, Plain, bool] | None = None
    """The function last called, what it returned, and whether its process was guarded."""
    core: int | None = None
    """The core that a worker shares with its processes."""
    printed_elsewhere: str = ""
    """What the processes of workers printed in public."""
    first_failure: FirstFailure = field(default_factory=FirstFailure)

    def guarded_error(self, label: str, summary: str, detail: str) -> CandidateError:
        """Only the first says what and where: a choice of line for each case would spell them."""
        if not (earlier := self.first_failure.claim(summary)):
            return CandidateError(summary, detail)
        again = f"The program failed in {label}. Its first failure on hidden input was:"
        return CandidateError(f"{again}\n{earlier}", detail)

    def finish(self) -> str:
        """Stop the processes that printed in public, and return what they printed."""
        printed = "".join(process.public_output() for process in self.processes)
        return printed + self.printed_elsewhere

    def guarded_output(self) -> str:
        """Stop the newest process, and return what it printed if only the user may read that."""
        outputs = (process.stop().output for process in self.processes[-1:] if process.guarded)
        return printed_by("The program, which had hidden input,", "".join(outputs))


class Process:
    def __init__(self, trial: Trial) -> None:
        self.guarded = False
        """Whether it has been sent hidden input. This never turns back."""
        self.stopped = False
        self.objects = itertools.count()
        self._trial = trial
        self._found: set[str] = set()
        self._printed_in_public = ""
        self._turn = allocate_lock()
        if trial.clock.expired:
            raise OutOfTime
        started = time.perf_counter()
        with trial.clock.uninterrupted:
            self._child = trial.cell.spawn()
            trial.processes.append(self)
        trial.clock.charge_candidate(started)
        self._channel = self._child.channel
        if trial.core is not None:
            self._exchange("its start", ("pin", trial.core))

    def find(self, name: str, public: bool) -> None:
        """Load the program ahead of the first call, while its errors can still be told in full."""
        if name in self._found:
            return
        # Loading again has nothing new to tell, and could tell the time: a process that knew hidden
        # input would spell it out in how long it lived.
        again = self._trial.exposed and name in self._trial.found and not public
        self.ask(f"`{name}`", ("find", name), hidden=again)
        self._found.add(name)
        self._trial.found.add(name)

    def copy(self, name: str, count: int, shape: tuple[int, ...], public: bool) -> None:
        """Load the program for a batch, as `find` does for calls."""
        again = name in self._trial.found and not public
        self.ask(f"`{name}`", ("copy", name, count, shape), hidden=again)
        self._trial.found.add(name)

    def ask(self, label: str, request: Plain, hidden: bool, seconds: float | None = None) -> Plain:
        """Send a request and return the value in its reply. Messages refer to it by `label`."""
        with self._turn:
            if hidden and not self.guarded and not self._trial.full_feedback:
                self._guard(label)
            if seconds is None:
                return self._exchange(label, request)
            return self._exchange_within(seconds, label, request)

    def stop(self) -> Ending:
        self.stopped = True
        with self._trial.clock.uninterrupted:
            return self._child.stop()

    def public_output(self) -> str:
        return self._printed_in_public if self.guarded else self.stop().output

    def malformed(self, label: str) -> CandidateError:
        self.stop()
        return CandidateError(f"The program {BAD_REPLY} in {label}.")

    def _guard(self, label: str) -> None:
        # The text itself must arrive first: a length or a marker could be made to cover more.
        printed = self._exchange(label, ("printed",))
        self._printed_in_public = clip(printed) if type(printed) is str else ""
        self.guarded = self._trial.exposed = True

    def _exchange(self, label: str, request: Plain) -> Plain:
        if self.stopped:
            raise CandidateError(f"The program's process had ended before {label} was called.")
        started = time.perf_counter()
        try:
            self._channel.send(request)
            reply = self._channel.receive()
        except ChannelError as error:
            trouble = str(error)
        except Exception as error:
            # These two refuse to send. After an evaluator's alarm, the reply would come too late.
            if type(error) not in (TypeError, RuntimeError):
                self.stop()
            raise
        else:
            if type(reply) is type(request) is bytes:
                return reply
            if type(reply) is tuple and len(reply) == 2 and reply[0] is RETURNED:
                return reply[1]
            raise self._failure(label, _during(label, request), reply)
        finally:
            self._trial.clock.charge_candidate(started)
        # Raised out here, so that it is not chained to an error that may quote the candidate.
        raise self._death(label, _during(label, request), trouble)

    def _exchange_within(self, seconds: float, label: str, request: Plain) -> Plain:
        deadline = time.monotonic() + seconds
        try:
            with self._channel.until(deadline):
                return self._exchange(label, request)
        except TimeoutError:
            if time.monotonic() < deadline:
                raise  # from an alarm of the evaluator's own
        raise CandidateError(
            f"The program ran past the time limit of {seconds:g} seconds for {label}."
        )

    def _failure(self, label: str, when: str, reply: Plain) -> CandidateError:
        if type(reply) is not tuple or not reply or type(reply[0]) is not int:
            return self.malformed(label)
        story = reply[-1]
        if type(story) is not str:
            return self.malformed(label)
        if reply[0] == RAISED and len(reply) == 5:
            summary = self._raised(when, *reply[1:4])
        elif reply[0] == MISSING:
            summary = f"The program does not define {label}."
        elif reply[0] == MISSHAPEN:
            summary = f"{label} must return one real result for each entry that it is given."
        elif reply[0] == UNSENDABLE:
            summary = f"What {label} returned is too large or not plain data ({PLAIN_DATA})."
        else:
            return self.malformed(label)
        full = paragraphs(summary, clip(story))
        if self.guarded:
            return self._trial.guarded_error(label, summary, full)
        return CandidateError(full, full)

    def _raised(self, when: str, claimed: Plain, path: Plain, line: Plain) -> str:
        kind = known_kind(claimed)
        what = f"raised {kind}"
        if kind == "MemoryError":
            what = overran("memory_mb", self._trial.limits)
        if not self.guarded:
            return f"The program {what} {when}."
        place = self._trial.program.quote(path, line)
        return f"The program {what} {when}{f', at {place}' if place else '.'}\n{WITHHELD}"

    def _death(self, label: str, when: str, trouble: str) -> BaseException:
        ending = self.stop()
        if ending.exceeded == "seconds":
            self._trial.clock.expired = True
            return OutOfTime()

        def sentence(guarded: bool) -> str:
            cause = cause_of_death(ending, self._trial.limits, guarded=guarded) or BAD_REPLY
            return f"The program {cause} {when}."

        detail = paragraphs(sentence(False), trouble)
        if self.guarded:
            return self._trial.guarded_error(label, sentence(True), detail)
        return CandidateError(sentence(False), detail)


def _during(label: str, request: Plain) -> str:
    return "while loading" if request[0] in ("find", "copy") else f"in {label}"
