"""How a command ends when something is wrong: a message and an exit status, not a traceback."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

FAILED = 1
WRONG_CALL = 2
INTERRUPTED = 130


@contextmanager
def reported(as_json: bool = False) -> Iterator[None]:
    """Anything not named here is a bug, and keeps its traceback."""
    from atoll.agentsys.engine.halt import StartFailed
    from atoll.agentsys.journal.store import JournalFull
    from atoll.sandbox.interface import SandboxError
    from atoll.tasks.spec import SpecError

    try:
        os.getcwd()
    except FileNotFoundError:
        gone = SpecError("The current folder has been deleted. Change to one that exists.")
        _fail(gone, WRONG_CALL, as_json)
    try:
        yield
    except SpecError as error:
        _fail(error, WRONG_CALL, as_json)
    except (StartFailed, SandboxError, JournalFull) as error:
        _fail(error, FAILED, as_json)
    except UnicodeEncodeError as error:
        if sys.getfilesystemencoding() == "utf-8":
            raise
        advice = f"This locale cannot spell {error.object[:200]!a}. Set PYTHONUTF8=1."
        _fail(SpecError(advice), WRONG_CALL, as_json)
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None


def _fail(error: Exception, status: int, as_json: bool) -> NoReturn:
    from atoll.agentsys.cli.terminal import inert, print_json

    print(f"error: {inert(str(error))}", file=sys.stderr)
    if as_json:
        print_json({"ok": False, "error": str(error)})
    raise typer.Exit(status)
