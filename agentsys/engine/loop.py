"""The search: ask the policy, run the turn, journal it, tell the policy."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable

from atoll.agentsys.engine.committer import Committer
from atoll.agentsys.engine.halt import BUDGETS, Halt
from atoll.agentsys.engine.results import export_best
from atoll.agentsys.engine.run import Run
from atoll.agentsys.engine.scheduler import Scheduler
from atoll.agentsys.journal.events import Noted, TurnEnded
from atoll.agentsys.journal.history import Commit
from atoll.agentsys.journal.island import Turn

FRUITLESS_TURNS = 6
"""Turns in a row without a commit, after which an island gets no more."""

EVALUATOR_FAILURES = 20
"""Commits in a row that may trip the evaluator; a quarter as many if none has been scored."""


class Search:
    def __init__(
        self,
        run: Run,
        committer: Committer,
        take_turn: Callable[[Turn], Awaitable[None]],
        *,
        paid: bool,
    ) -> None:
        self._run = run
        self._state = run.state
        self._committer = committer
        self._take_turn = take_turn
        self._paid = paid
        self._scheduler = Scheduler(run)
        self._working: set[asyncio.Task[None]] = set()
        self._ended = asyncio.Queue[asyncio.Task[None]]()
        self._out_of_budget: Halt | None = None
        self._fruitless = Counter[int]()
        self._why_fruitless = ""
        self._first_commit = len(run.state.history.commits)
        self._exported: Commit | None = None

    async def until_done(self) -> Halt:
        """Return the reason for stopping, or raise it where no winner can be checked."""
        minutes = self._run.spec.budget.minutes
        time_left = None if minutes is None else minutes * 60 - self._run.elapsed
        if time_left is not None and time_left <= 0:
            return Halt("minutes")
        deadline = asyncio.timeout(time_left)
        try:
            async with deadline:
                await self._work()
        except TimeoutError:
            if not deadline.expired():
                raise
            return Halt("minutes")
        finally:
            for task in self._working:
                task.cancel()
            await asyncio.gather(*self._working, return_exceptions=True)
        if self._run.winding_down:
            return Halt(self._run.winding_down)
        if self._out_of_budget or not self._committer.has_room:
            return self._out_of_budget or Halt("commits")
        if FRUITLESS_TURNS in self._fruitless.values():
            detail = f"Turn after turn ended without a commit. {self._why_fruitless}"
            return Halt("fruitless", detail)
        return Halt("policy")

    async def _work(self) -> None:
        self._export()
        self._check_goals()
        for island in self._state.islands:
            if island.turn and (island.turn.commits or self._committer.claim(island.id)):
                self._begin(island.turn)
        self._assign()
        while self._working:
            task = await self._ended.get()
            self._working.remove(task)
            task.result()
            if self._ended.empty():
                self._assign()

    def _assign(self) -> None:
        free = (island.id for island in self._state.islands if island.turn is None)
        idle = [island for island in free if self._fruitless[island] < FRUITLESS_TURNS]
        while idle and self._committer.has_room and not self._run.winding_down:
            decision = self._scheduler.decide(idle)
            if decision is None:
                return
            self._run.record(decision)
            island = self._state.islands[decision.assignment.island]
            assert island.turn
            idle.remove(island.id)
            self._committer.claim(island.id)
            self._begin(island.turn)

    def _begin(self, turn: Turn) -> None:
        task = asyncio.create_task(self._see_through(turn))
        task.add_done_callback(self._ended.put_nowait)
        self._working.add(task)

    async def _see_through(self, turn: Turn) -> None:
        island = turn.assignment.island
        try:
            await self._take_turn(turn)
        except Halt as halt:
            if halt.reason not in BUDGETS:
                raise
            # The turn stays open for a resume, while islands with cheaper requests go on.
            self._out_of_budget = halt
            return
        finally:
            self._committer.release(island)
        cost = turn.answered.usd if self._paid else turn.answered.tokens
        self._run.record(TurnEnded(island=island, cost=cost))
        self._fruitless[island] = 0 if turn.commits else self._fruitless[island] + 1
        if self._fruitless[island] == FRUITLESS_TURNS:
            self._why_fruitless = _likely_cause(turn)
            text = f"Island {island} stops: {FRUITLESS_TURNS} turns in a row made no commit."
            self._run.record(Noted(text=text))
        self._export()
        self._check_goals()
        self._check_evaluator()

    def _export(self) -> None:
        if self._state.history.best is not self._exported:
            self._exported = self._state.history.best
            export_best(self._run)

    def _check_goals(self) -> None:
        history, spec = self._state.history, self._run.spec
        best, target, patience = history.best, spec.budget.target, spec.budget.patience
        fitness = best.fitness if best else None
        if target is not None and fitness is not None and fitness >= spec.objective.fitness(target):
            self._run.winding_down = "target"
        elif patience is not None and history.spent - (best.id if best else 0) >= patience:
            self._run.winding_down = "patience"

    def _check_evaluator(self) -> None:
        history = self._state.history
        limit = EVALUATOR_FAILURES if history.island_best else EVALUATOR_FAILURES // 4
        latest = history.commits[max(self._first_commit, len(history.commits) - limit) :]
        if len(latest) == limit and all(commit.grade.blame == "evaluator" for commit in latest):
            raise Halt(
                "evaluator",
                f"The evaluator failed on {limit} commits in a row:\n{latest[-1].grade.detail}",
            )


def _likely_cause(fruitless: Turn) -> str:
    if 2 * fruitless.cut_off_replies > fruitless.replies:
        return "Most replies were cut off at the output limit. Raise model.max_output_tokens."
    if 3 * fruitless.compactions > fruitless.replies:
        return (
            "Every few replies the conversation outgrew the model's window, or what the budget "
            "could pay for, and began again. Use a model with a larger window, or a larger budget."
        )
    return "`atoll log` shows what the model said; it may be unable to call tools."
