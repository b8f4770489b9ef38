"""The live table: what each island is doing, and what is left of the budget."""

from rich.console import Group, RenderableType
from rich.table import Column, Table

from atoll.agentsys.cli.terminal import STARTING, dollars, duration, number, one_line, styled
from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal import events
from atoll.agentsys.journal.events import Event

MOST_ROWS = 12

_DOING = {"run_analysis": "running an analysis", "commit": "evaluating a commit"}


class Dashboard:
    def __init__(self) -> None:
        self._run: Run | None = None
        self._doing: dict[int | None, str] = {}
        self._calls: dict[int | None, list[str]] = {}
        self._messages: dict[int | None, str] = {}
        self._first = (0.0, 0, 0.0)
        """The seconds, commits and dollars with which this sitting began."""

    def observe(self, run: Run, event: Event) -> None:
        self._run, island = run, event.island
        match event:
            case events.Opened():
                self._first = (run.elapsed, run.state.history.spent, run.state.spending.total.usd)
            case events.Requested(purpose=purpose):
                self._doing[island] = "thinking" if purpose == "turn" else f"waiting for {purpose}"
            case events.Billed(fault=str()):
                self._doing[island] = "waiting to try again"
            case events.Replied():
                self._start_call(island, [call.name for call in event.message.calls] or ["commit"])
            case events.Answered():
                self._start_call(island, self._calls.get(island, [])[1:])
            case events.Committed():
                self._messages[island] = event.message
            case events.TurnEnded():
                self._doing[island] = "idle"

    def _start_call(self, island: int | None, calls: list[str]) -> None:
        self._calls[island] = calls
        self._doing[island] = _DOING.get(calls[0], "editing") if calls else "thinking"

    def __rich__(self) -> RenderableType:
        run = self._run
        if run is None or not run.state.history.commits:
            opened = run and run.state.sandbox
            return styled("Scoring the start..." if opened else STARTING, "dim")
        return Group("", self._islands(run), styled(self._totals(run), "bold"))

    def _islands(self, run: Run) -> Table:
        table = Table(
            Column("island", justify="right", min_width=6),
            Column("commits", justify="right", min_width=7),
            Column("best", justify="right", min_width=10),
            Column("doing", min_width=22),
            Column("last commit", no_wrap=True, overflow="ellipsis", ratio=1),
            box=None,
            expand=True,
            header_style="dim",
        )
        islands, history = run.state.islands, run.state.history
        for island in islands[:MOST_ROWS]:
            best = history.island_best.get(island.id)
            leads = best is not None and best is history.best
            table.add_row(
                str(island.id),
                str(island.commits),
                styled(number(best.score if best else None), "green" if leads else ""),
                self._doing.get(island.id, "idle"),
                styled(one_line(self._messages.get(island.id, "")), "dim"),
            )
        if len(islands) > MOST_ROWS:
            table.add_row("", "", "", f"and {len(islands) - MOST_ROWS} more")
        return table

    def _totals(self, run: Run) -> str:
        history, budget = run.state.history, run.spec.budget
        commits = f"{history.spent}{'' if budget.commits is None else f' of {budget.commits}'}"
        best = number(history.best.score if history.best else None)
        parts = [f"best {best}", f"{commits} commits", spent(run)]
        if (left := self._seconds_left(run)) is not None:
            parts.append(f"about {duration(left)} left" if left > 0 else "checking the finalists")
        return "  |  ".join(parts)

    def _seconds_left(self, run: Run) -> float | None:
        """Until the first budget runs out, at this sitting's pace."""
        budget, state = run.spec.budget, run.state
        began, commits, usd = self._first
        guesses = [] if budget.minutes is None else [budget.minutes * 60 - run.elapsed]
        for cap, now, then in [
            (budget.commits, state.history.spent, commits),
            (budget.usd, state.spending.total.usd, usd),
        ]:
            if cap is not None and now > then:
                guesses.append((cap - now) / (now - then) * (run.elapsed - began))
        return min(guesses, default=None)


def spent(run: Run) -> str:
    return f"{duration(run.elapsed)}, {dollars(run.state.spending.total.usd)}"
