"""The user's consent to settings in a file that reach past the sandbox: asked once, remembered."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from os.path import exists
from pathlib import Path
from typing import TypeAlias

from platformdirs import user_state_path

from atoll.tasks.folder import MB, read_file, real
from atoll.tasks.reach import DOCKERFILE, reaches
from atoll.tasks.settings import Settings
from atoll.tasks.shapes import Key
from atoll.tasks.spec import Spec, SpecError

Trust: TypeAlias = bool | Callable[[Path, Sequence[str]], bool]
"""Yes or no to everything, or a way to ask about one file's settings."""

_BUNDLED = Path(__file__).resolve().parent / "bundled"


class ConsentNeeded(SpecError):
    def __init__(self, file: Path, lines: Sequence[str]) -> None:
        super().__init__(file, lines)
        self.file, self.lines = file, lines

    def __str__(self) -> str:
        listed = "".join(f"\n  {line}" for line in self.lines)
        return (
            f"{self.file}: these settings reach past the sandbox and need your consent:{listed}\n"
            "If you trust this file, pass --trust (in Python, trust=True). "
            "Or override those keys yourself."
        )


def require_consent(spec: Spec, settings: Settings, trust: Trust) -> None:
    """Raise unless the user has agreed to each far-reaching setting that a file makes."""

    def is_users(key: Key) -> bool:
        origin = settings.origin(*key)
        return origin.file is None or (key == DOCKERFILE and origin.folder.parent == _BUNDLED)

    def sha256_of(dockerfile: str) -> str:
        path = real(settings.origin(*DOCKERFILE).folder / dockerfile)
        return hashlib.sha256(read_file(path, MB)).hexdigest()

    asks: dict[Path, list[str]] = {}
    for reach in reaches(spec, is_users, sha256_of):
        if file := settings.origin(*reach.key).file:
            asks.setdefault(file, []).append(str(reach))
    for file, lines in asks.items():
        consent_to(file, lines, trust)


def consent_to(file: Path, lines: Sequence[str], trust: Trust) -> None:
    """Raise unless the user agrees to these lines, or has before."""
    answer = [str(file.parent.resolve() / file.name), *lines]
    if trust is True or not lines or is_remembered(answer):
        return
    if not (trust and trust(file, lines)):
        raise ConsentNeeded(file, lines)
    remember(answer)


def remember(fact: object) -> None:
    """Note, for this user on this machine, anything that JSON can hold. Only its hash is kept."""
    # Where it cannot be kept, the user is asked again.
    with suppress(OSError, RuntimeError):
        record = _record(fact)
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()


def is_remembered(fact: object) -> bool:
    with suppress(RuntimeError):
        return exists(_record(fact))
    return False


def _record(fact: object) -> Path:
    """Raises RuntimeError for a user who has no home folder."""
    digest = hashlib.sha256(json.dumps(fact, sort_keys=True).encode()).hexdigest()
    return user_state_path("atoll") / "consent" / digest
