"""Shows a run as it goes: a live table in a terminal, plain lines in a pipe."""

import asyncio
import time
from contextlib import suppress
from typing import Self

from rich.console import Console
from rich.live import Live

from atoll.agentsys.cli.dashboard import Dashboard, spent
from atoll.agentsys.cli.terminal import STARTING, number, one_line, styled
from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal import events
from atoll.agentsys.journal.events import Entry
from atoll.tasks.spec import OFFLINE

QUIET_SECONDS = 1.0
"""Between two lines of one kind: a quick model makes commits faster than anyone reads."""

REDRAW_SECONDS = 0.25

NOT_AN_LLM = (
    "offline is not an LLM: it makes small random changes to the program, for free. "
    "For agents that reason, name anthropic/MODEL or openai/MODEL with --model (in Python, model=)."
)


class Progress:
    def __init__(self, screen: Console) -> None:
        self.run: Run | None = None
        self._screen = screen
        self._is_live = screen.is_terminal
        self._dashboard = Dashboard()
        self._live = Live(self._dashboard, console=screen, transient=True, auto_refresh=False)
        self._next_redraw: asyncio.TimerHandle | None = None
        self._last_said: dict[str, float] = {}

    def __enter__(self) -> Self:
        if self._is_live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._next_redraw:
            self._next_redraw.cancel()
        with suppress(OSError):
            self._live.stop()

    def _redraw(self) -> None:
        """On the event loop: Rich's own thread would race with a printed line, and leave debris."""
        with suppress(OSError):
            self._live.refresh()
        self._next_redraw = asyncio.get_running_loop().call_later(REDRAW_SECONDS, self._redraw)

    def observe(self, run: Run, entry: Entry) -> None:
        self.run = run
        if self._is_live:
            self._dashboard.observe(run, entry.event)
            if self._next_redraw is None:
                self._redraw()
        match event := entry.event:
            case events.Started() | events.Resumed():
                self._introduce(run)
            case events.Opened(kind=kind):
                warning = (
                    " Nothing is isolated, and scores can be forged." if kind == "none" else ""
                )
                self._say(f"Sandbox: {kind}.{warning}", "yellow" if warning else "")
            case events.Noted():
                self._say(event.text, "yellow")
            case events.Progressed():
                self._say(event.text, "dim")
            case events.Waited() if self._is_time("wait"):
                self._say(f"Trying again in {event.seconds:.1f} s: {event.reason}", "yellow")
            case events.Committed(island=None):
                self._say(f"Start: {number(event.score)}")
            case events.Committed():
                self._report_commit(run, event)

    def _introduce(self, run: Run) -> None:
        spec = run.spec
        models = dict.fromkeys(spec.model_of(n).name for n in range(spec.search.islands))
        self._say(f"{run.state.task.name} -> {run.folder}", "bold")
        self._say(
            f"Model: {', '.join(models)}. Islands: {spec.search.islands}. "
            f"Policy: {spec.search.policy}."
        )
        if OFFLINE in models:
            self._say(NOT_AN_LLM, "yellow")
        if not self._is_live:
            self._say(STARTING)

    def _report_commit(self, run: Run, commit: events.Committed) -> None:
        best = run.state.history.best
        leads = best is not None and best.id == commit.id
        if (leads or not self._is_live) and self._is_time("best" if leads else "commit"):
            result = f"{number(commit.score)}{' (best)' * leads}" if commit.ok else "failed"
            head = f"[{spent(run)}] commit {commit.id}, island {commit.island}: {result}  "
            room = self._screen.width - len(head) if self._is_live else 70
            self._say(head + one_line(commit.message, max(room, 20)))

    def _is_time(self, kind: str) -> bool:
        now = time.monotonic()
        if now - self._last_said.get(kind, -QUIET_SECONDS) < QUIET_SECONDS:
            return False
        self._last_said[kind] = now
        return True

    def _say(self, text: str, style: str = "") -> None:
        with suppress(OSError):  # the terminal may be gone
            self._screen.print(styled(text, style))
