"""The first request of a run, built by the engine's own parts in a journal that is thrown away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from atoll.agentsys.agent import one_shot
from atoll.agentsys.agent.conversation import Conversation
from atoll.agentsys.agent.dialogue import Dialogue
from atoll.agentsys.agent.instructions import system_prompt
from atoll.agentsys.agent.station import Station
from atoll.agentsys.agent.tools import tools_for
from atoll.agentsys.engine.committer import Committer
from atoll.agentsys.engine.gateway import Gateway
from atoll.agentsys.engine.judge import Judge
from atoll.agentsys.engine.preflight import Cast, check_features, check_fit, check_search
from atoll.agentsys.engine.run import Run, store_task
from atoll.agentsys.engine.scheduler import Scheduler
from atoll.agentsys.engine.scorer import Scorer
from atoll.agentsys.engine.wallet import Wallet
from atoll.agentsys.journal.events import Committed, Grade, Started
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.agentsys.models.interface import Tool
from atoll.agentsys.models.tokens import estimate_tokens
from atoll.islands.policy import START, PolicyError
from atoll.sandbox.interface import Files
from atoll.tasks.lab import Lab
from atoll.tasks.results import Evaluation
from atoll.tasks.spec import Search, SpecError
from atoll.tasks.task import Task

UNJUDGED = Grade(ok=True, score=None, feedback="[In a run, the judge's score and words go here.]")


@dataclass(frozen=True, slots=True)
class FirstRequest:
    system: str
    message: str
    tools: tuple[Tool, ...]
    tokens: int
    """An estimate for all three."""


def has_own_policy(task: Task) -> bool:
    """Such a policy is code that would run outside the sandbox."""
    return ":" in task.spec.search.policy


def without_own_policy(task: Task) -> Task:
    if not has_own_policy(task):
        return task
    search = task.spec.search.model_copy(update={"policy": Search().policy, "policy_params": {}})
    return replace(task, spec=task.spec.model_copy(update={"search": search}))


async def first_request(lab: Lab, cast: Cast, draws: Sequence[Evaluation]) -> FirstRequest:
    """`draws` are the start's results, or none where it needs a judge. Raises SpecError."""
    task = without_own_policy(lab.task)
    system = system_prompt(task)
    check_search(task)
    check_fit(system, task, cast)
    with TemporaryDirectory() as folder, Journal(Path(folder), "rwc") as journal:
        journal.go_live(durable=False)
        copy = store_task(replace(task, private={}), journal)
        run = Run(journal, State(Started(task=copy, secret_seed=0), journal), None)
        gateways = [Gateway(run, Wallet(run), one, cast.label(one)) for one in cast.islands]
        scorer = _Replay(run, lab, Judge(run, gateways[0]), iter(draws))
        grade = await scorer.grade_start(task.program) if draws else UNJUDGED
        if draws:
            check_features(task, grade)
        run.record(
            Committed(id=START, parent=None, message="start", files=copy.program, **dict(grade))
        )
        island = _decide(run)
        station = Station(
            run, lab, Committer(run, scorer), gateways[island], system, tools_for(task)
        )
        message = _opening(station, island)
    tokens = estimate_tokens([*station.preamble, message])
    return FirstRequest(system, message, station.tools, tokens)


def _opening(station: Station, island: int) -> str:
    run, turn = station.run, station.run.state.islands[island].turn
    assert turn
    conversation = Conversation(run, station.gateway.name, station.preamble, None)
    dialogue = Dialogue(station, turn, conversation)
    if run.spec.search.mode == "one-shot":
        return one_shot.opening(dialogue)
    return dialogue.briefer.briefing(None)


def _decide(run: Run) -> int:
    try:
        decision = Scheduler(run).decide(range(run.spec.search.islands))
    except PolicyError as error:
        raise SpecError(f"search.policy: {error}") from None
    if decision is None:
        raise SpecError("search.policy: with these settings it gives no island a turn.")
    run.record(decision)
    return decision.assignment.island


class _Replay(Scorer):
    """Grades evaluations that have been made already."""

    def __init__(self, run: Run, lab: Lab, judge: Judge, draws: Iterator[Evaluation]) -> None:
        super().__init__(run, lab, judge)
        self._draws = draws

    async def evaluate(self, program: Files, split: str, island: int | None = None) -> Evaluation:
        return next(self._draws)
