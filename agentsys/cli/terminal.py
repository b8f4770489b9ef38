"""Writing to a terminal or a pipe. What models and programs wrote stays text."""

import json
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

STARTING = "Starting the sandbox; a first use may build an image or install packages..."

_CONTROLS = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


class _Screen(Console):
    def on_broken_pipe(self) -> None:
        """A reader that has gone away is no reason to stop a search."""
        with suppress(SystemExit):
            super().on_broken_pipe()


def console(*, stderr: bool = False) -> Console:
    return _Screen(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def inert(text: str) -> str:
    """Spell out the characters that a terminal would obey, or that its encoding lacks."""
    text = _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def styled(text: str, style: str = "") -> Text:
    return Text(inert(text), style)


def one_line(text: str, width: int = 100) -> str:
    line = " ".join(text[: 4 * width].split())
    return line if len(line) <= width else f"{line[: width - 3]}..."


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.6g}"


def count(amount: int, one: str, many: str | None = None) -> str:
    return f"{amount:,} {one if amount == 1 else many or f'{one}s'}"


def dollars(usd: float) -> str:
    return f"${usd:.4f}" if 0 < usd < 0.1 else f"${usd:,.2f}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


def quoted(path: Path | str) -> str:
    """A path as it can be pasted into a command."""
    return shlex.quote(str(path))


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)
