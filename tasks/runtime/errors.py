"""The ways a commit fails, and the few words that may be said of each after hidden input."""

from atoll.sandbox.interface import Ending, Limits

# The first match names an exception. A longer list would let a candidate spell more with it.
KINDS: tuple[type[BaseException], ...] = (
    AssertionError,
    AttributeError,
    ImportError,
    IndexError,
    KeyError,
    MemoryError,
    NameError,
    OSError,
    OverflowError,
    RecursionError,
    SystemExit,
    TypeError,
    ValueError,
    ZeroDivisionError,
)
OTHER_KIND = "an exception"
SIGNALS = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGKILL", "SIGSEGV")


class Rejected(Exception):
    """Fails the commit. The agent reads the message, so its author answers for what it reveals."""


class CandidateError(Exception):
    """The candidate failed. `str(error)` is always safe to show the agent; `detail` is not."""

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail or message


class Misshapen(Exception):
    """A function in a batch did not return one result for each row."""


class OutOfTime(BaseException):
    """The whole evaluation's time is up. It passes through an evaluator's `except Exception`."""


def kind_of(error: BaseException) -> str:
    return next((kind.__name__ for kind in KINDS if isinstance(error, kind)), OTHER_KIND)


def known_kind(claimed: object) -> str:
    """Reduce what a candidate says it raised to one of the fixed kinds."""
    names = (kind.__name__ for kind in KINDS)
    return next((name for name in names if type(claimed) is str and name == claimed), OTHER_KIND)


def overran(exceeded: str, limits: Limits) -> str:
    """Finish the sentence "The program …" for a field of `Limits`."""
    return {
        "seconds": f"ran past the time limit of {limits.seconds:g} seconds",
        "memory_mb": f"ran out of memory (the limit is {limits.memory_mb} MB)",
        "processes": f"went over the limit of {limits.processes} processes",
        "disk_mb": f"went over the disk limit of {limits.disk_mb} MB",
        "output_mb": f"printed more than the output limit of {limits.output_mb} MB",
    }[exceeded]


def cause_of_death(ending: Ending, limits: Limits, *, guarded: bool = False) -> str | None:
    """Finish the same sentence for a process that ended before it was told to, if this one did."""
    if ending.exceeded:
        return overran(ending.exceeded, limits)
    if ending.signal:
        named = not guarded or ending.signal in SIGNALS
        return f"crashed with {ending.signal if named else 'a signal'}"
    if ending.exit_code is not None:
        return "exited early" if guarded else f"exited early with status {ending.exit_code}"
    return None
