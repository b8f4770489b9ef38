"""Putting a stub at the program's path, and answering for it from the program's own process."""

import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from atoll.tasks.runtime import Candidate, CandidateError
from atoll.tasks.runtime.errors import OTHER_KIND, known_kind

from . import relay, remote
from .guard import STUB, VARIABLE, Breach, Guard, Records
from .plan import HARNESS
from .remote import MISSING, OBJECT, RAISED, UNSERVED, VALUE, Request
from .stage import PRIVATE, Stage

_WORD = re.compile(r"[\w.+-]*")
_NUMBERS = {type(None), bool, int, float, complex}


@dataclass(slots=True)
class Proxy:
    """What the sessions of one evaluation share."""

    candidate: Candidate
    file: str
    records: Records
    sessions: list["Session"] = field(default_factory=list)
    exposed: bool = False
    """Whether the program has been passed any argument."""
    failure: CandidateError | None = None
    """The program's first, which the evaluator may have caught."""

    def session(self) -> "Session":
        self.sessions.append(session := Session(self))
        return session


@contextmanager
def proxied(
    stage: Stage, candidate: Candidate, records: Records, *, trial: bool
) -> Iterator[Proxy]:
    """The guard that this sets cannot be lifted, so a process serves for one evaluation."""
    source = candidate.files[stage.plan.program]
    stage.program.write_bytes(STUB.ljust(len(source), b"\n"))  # so that sizes agree
    brief = {
        "program": str(stage.program),
        "stage": str(stage.folder),
        "private": str(PRIVATE),
        "writable": [str(Path(os.environ["TMPDIR"])), str(stage.folder.parent)],
        "objects": None if trial else stage.plan.objects,
    }
    records.add("brief", json.dumps(brief))
    os.environ[VARIABLE] = str(records.folder)
    proxy, guard = Proxy(candidate, stage.plan.program, records), Guard(records)
    relay.serve(records.folder, proxy.session)
    guard.serve_source(source)
    link = remote.connect(guard, proxy.session().ask)
    try:
        yield proxy
    finally:
        for session in proxy.sessions:
            session.close()
    for namespace, functions in link.modules:
        if any(functions.get(n) is not v for n, v in namespace.items() if not n.startswith("__")):
            records.add("breaches", "the evaluator sets names in the program's module")


class Session:
    """One process of the program, for one process of the evaluator."""

    def __init__(self, proxy: Proxy) -> None:
        self._proxy = proxy
        self._candidate = proxy.candidate.spawn()
        self._turn = threading.Lock()
        self._closed = False

    def ask(self, request: Request, label: str) -> tuple[Any, ...]:
        self._proxy.exposed |= bool(request[2] or request[3])
        with self._turn:
            try:
                reply = self._call("answer", self._proxy.file, *request)
                return self._checked(reply, label, is_listing=request[0].startswith("load "))
            except CandidateError as error:
                return self._failure(error, label)
            except Breach as breach:
                return UNSERVED, str(breach)
            except TypeError:
                return UNSERVED, f"the evaluator passes `{label}` something other than plain data"
            except BaseException:
                # An alarm of the evaluator's: the reply would be taken for that of the next call.
                self._candidate.restart()
                raise

    def close(self) -> None:
        self._closed = True
        self._candidate.restart()
        with self._turn:  # The call in hand counts its wait as the program's time.
            self._candidate.restart()

    def _call(self, name: str, *args: Any) -> Any:
        if self._closed:
            raise CandidateError("The program was stopped.")
        with nullcontext() if self._proxy.exposed else self._candidate.public():
            return self._candidate.call(f"{HARNESS}:{name}", *args)

    def _checked(self, reply: Any, label: str, *, is_listing: bool) -> tuple[Any, ...]:
        """A listing of the module's names goes into the stub, and not to the evaluator."""
        match reply if type(reply) is tuple and reply and type(reply[0]) is str else None:
            case ("value", value):
                for kind in () if is_listing else set(_kinds_of_text(value)):
                    self._proxy.records.mark_apart(kind)
                return VALUE, value
            case ("object",):
                return (OBJECT,)
            case ("missing",):
                return (MISSING,)
        return UNSERVED, f"`{label}` gives something other than plain data"

    def _failure(self, error: CandidateError, label: str) -> tuple[int, str, str]:
        """Raise the same built-in kind for the evaluator, with a message that an agent may read."""
        told = (
            text.replace(f"`{HARNESS}:answer`", f"`{label}`") for text in (str(error), error.detail)
        )
        error = CandidateError(*told)
        if not self._closed:
            self._proxy.failure = self._proxy.failure or error
        try:
            kind = known_kind(self._call("last_kind"))
        except CandidateError:
            kind = OTHER_KIND
        return RAISED, "RuntimeError" if kind in (OTHER_KIND, "SystemExit") else kind, str(error)


def _kinds_of_text(value: Any) -> Iterator[str]:
    """`words` for single words, such as a dict's keys, and `text` for what could be a program."""
    if isinstance(value, str):
        yield "words" if _WORD.fullmatch(value) else "text"
    elif isinstance(value, bytes) or (hasattr(value, "dtype") and value.dtype.kind in "SU"):
        yield "text"
    elif isinstance(value, dict):
        yield from _kinds_of_text([*value, *value.values()])
    elif isinstance(value, list | tuple) and not set(map(type, value)) <= _NUMBERS:
        for item in value:
            yield from _kinds_of_text(item)
