"""Carries requests from an evaluator's child processes to the one that can reach the program.

The sandbox allows no named sockets, so these are named pipes. Both ends are the evaluator's own.
"""

import os
import pickle
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Protocol

_DOOR = "door"


class Answering(Protocol):
    def ask(self, request: Any, label: str) -> tuple[Any, ...]: ...

    def close(self) -> None: ...


class Client:
    def __init__(self, folder: Path) -> None:
        own = Path(tempfile.mkdtemp(dir=folder))
        for name in ("requests", "replies"):
            os.mkfifo(own / name)
        (folder / _DOOR).write_text(f"{own.name}\n")
        self._requests = (own / "requests").open("wb")
        self._replies = (own / "replies").open("rb")
        self._turn = threading.Lock()
        self._sent = 0

    def ask(self, request: Any, label: str) -> tuple[Any, ...]:
        with self._turn:
            self._sent += 1
            self._requests.write(pickle.dumps((self._sent, request, label)))
            self._requests.flush()
            while True:  # Past the replies to calls that a signal cut short.
                number, reply = pickle.load(self._replies)
                if number == self._sent:
                    return tuple(reply)


def serve(folder: Path, session: Callable[[], Answering]) -> None:
    """Give each client a session, from now until this process ends."""
    os.mkfifo(folder / _DOOR)
    # Open for writing too, so that it waits for a client without ever seeing an end.
    door = os.fdopen(os.open(folder / _DOOR, os.O_RDWR))

    def admit() -> None:
        for name in door:
            _in_background(_attend, folder / name.strip(), session())

    _in_background(admit)


def _attend(folder: Path, session: Answering) -> None:
    """Read on while a call runs, so that a client that is killed takes its program with it."""
    requests, replies = (folder / "requests").open("rb"), (folder / "replies").open("wb")
    turn = threading.Lock()
    with suppress(EOFError, pickle.UnpicklingError), requests:
        while True:
            _in_background(_reply, session, replies, turn, *pickle.load(requests))
    session.close()
    with suppress(BrokenPipeError), turn:
        replies.close()


def _reply(
    session: Answering, replies: BinaryIO, turn: threading.Lock, number: int, *question: Any
) -> None:
    with suppress(BrokenPipeError), turn:
        if not replies.closed:
            replies.write(pickle.dumps((number, session.ask(*question))))
            replies.flush()


def _in_background(function: Callable[..., None], *args: Any) -> None:
    threading.Thread(target=function, args=args, daemon=True).start()
