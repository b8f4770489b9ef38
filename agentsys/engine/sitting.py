"""One process's work on a run: from wherever the journal leaves off, to a stop."""

import asyncio
from contextlib import AsyncExitStack, closing

from atoll.agentsys.agent.crew import Crew
from atoll.agentsys.agent.instructions import system_prompt
from atoll.agentsys.agent.prompting import compile_ahead
from atoll.agentsys.agent.station import Station
from atoll.agentsys.agent.tools import tools_for
from atoll.agentsys.engine.committer import Committer
from atoll.agentsys.engine.descriptors import allow_connections
from atoll.agentsys.engine.finale import Finale
from atoll.agentsys.engine.gateway import Gateway
from atoll.agentsys.engine.halt import BUDGETS, Halt
from atoll.agentsys.engine.judge import Judge
from atoll.agentsys.engine.loop import Search
from atoll.agentsys.engine.preflight import Cast, check_features, check_fit, check_search
from atoll.agentsys.engine.revision import rescore
from atoll.agentsys.engine.run import Run, store_task
from atoll.agentsys.engine.scorer import Scorer
from atoll.agentsys.engine.together import in_background
from atoll.agentsys.engine.wallet import Wallet
from atoll.agentsys.journal.events import Committed, Noted, Opened, Prepared
from atoll.islands.policy import START
from atoll.tasks.lab import Lab, open_lab
from atoll.tasks.task import Task


class Sitting:
    def __init__(self, run: Run, task: Task, cast: Cast, *, rescoring: bool = False) -> None:
        self._run = run
        self._task = task
        self._cast = cast
        self._rescoring = rescoring
        wallet = Wallet(run)
        self._gateways = {
            id(one): Gateway(run, wallet, one, cast.label(one)) for one in cast.distinct
        }

    async def work(self) -> Halt:
        """Return the reason for stopping, or raise it where it is a fault."""
        run = self._run
        allow_connections(run.spec.search.islands)
        async with AsyncExitStack() as stack:
            for gateway in self._gateways.values():
                stack.push_async_callback(gateway.close)
            warming_up = asyncio.create_task(self._warm_up())
            stack.callback(warming_up.cancel)
            lab = await stack.enter_async_context(
                open_lab(
                    self._task,
                    seed=run.state.start.secret_seed,
                    hidden=[run.folder],
                    prepared=run.state.system is not None and not self._rescoring,
                    judge=self._cast.judge.spec.name,
                )
            )
            scorer = Scorer(run, lab, Judge(run, self._gateways[id(self._cast.judge)]))
            await self._get_ready(lab, scorer)
            await warming_up
            halt = await self._search(lab, scorer)
            await self._conclude(lab, scorer)
            return halt

    async def _warm_up(self) -> None:
        """The slow steps that need no sandbox. They begin once its start has to be waited for."""
        for gateway in self._gateways.values():
            await in_background(gateway.connect)
        await in_background(compile_ahead)

    async def _get_ready(self, lab: Lab, scorer: Scorer) -> None:
        run, task = self._run, lab.task
        run.record(Opened(kind=lab.sandbox))
        if run.state.system is None or (self._rescoring and not run.state.history.commits):
            system = system_prompt(task)
            run.record(Prepared(task=store_task(task, run.journal), system=system))
        for note in task.notices:
            run.record(Noted(text=note))
        check_search(task)
        check_fit(run.state.system or "", task, self._cast)
        if self._rescoring and run.state.history.commits:
            await rescore(run, task, scorer)
        if not run.state.history.commits:
            await self._score_start(task, scorer)

    async def _score_start(self, task: Task, scorer: Scorer) -> None:
        grade = await scorer.grade_start(task.program)
        check_features(task, grade)
        files = self._run.state.task.program
        start = Committed(id=START, parent=None, message="start", files=files, **dict(grade))
        self._run.record(start)

    async def _search(self, lab: Lab, scorer: Scorer) -> Halt:
        run = self._run
        committer, tools = Committer(run, scorer), tools_for(lab.task)
        stations = [
            Station(run, lab, committer, self._gateways[id(profile)], run.state.system or "", tools)
            for profile in self._cast.islands
        ]
        run.start_clock()
        with closing(Crew(stations)) as crew:
            return await Search(run, committer, crew.take_turn, paid=self._cast.paid).until_done()

    async def _conclude(self, lab: Lab, scorer: Scorer) -> None:
        if self._run.state.conclusion or self._run.state.history.best is None:
            return
        try:
            await Finale(self._run, lab, scorer).conclude()
        except Halt as halt:
            if halt.reason not in BUDGETS:
                raise
            self._run.record(
                Noted(text=f"budget.{halt.reason} leaves the judge no room to check the winner.")
            )
