"""Scoring a recorded program again, and telling a different score from a noisy one."""

import math
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from statistics import stdev
from typing import Literal

from atoll.agentsys.audit.recording import Permission
from atoll.agentsys.engine.gateway import Gateway
from atoll.agentsys.engine.judge import Judge
from atoll.agentsys.engine.noise import FALSE_CLAIM_RATE
from atoll.agentsys.engine.run import Run, restore_task
from atoll.agentsys.engine.scorer import Scorer, mean, scores_of
from atoll.agentsys.engine.together import together
from atoll.agentsys.engine.wallet import Wallet
from atoll.agentsys.journal.events import Event, Judged, Record
from atoll.agentsys.models.profile import OFFLINE_WINDOW, Profile
from atoll.sandbox.interface import Files
from atoll.tasks.lab import Lab, open_lab
from atoll.tasks.results import Evaluation, NoVerdict
from atoll.tasks.spec import Model, Search

ROUNDING = 1e-9
"""Relative. Another processor or version of a library may round differently."""
FIRST_REPEATS = 3
EARLY_RISK = 0.3
"""After the first repeats, only a score in the thick of them passes without more."""
LEAST_REPEATS = 10


class Comparison(Record):
    split: str
    recorded: float | None
    fresh: float | None
    """The mean of the fresh evaluations; None, like `recorded`, for a failure."""
    repeats: int
    outcome: Literal["same", "within_noise", "different"]
    error: str | None = None


class SilentRun(Run):
    """What is done again is not journalled."""

    def record(self, *events: Event) -> int:
        return self.state.seq


def idle_gateway(run: Run, model: Model) -> Gateway:
    """It has the model's name and window, and no address to send anything to."""
    window = model.context_tokens or OFFLINE_WINDOW
    profile = Profile(model, None, window, window, free=True, note=None)
    return Gateway(run, Wallet(run), profile, model.name)


class RecordedJudge(Judge):
    """Answers as the judge did, going round where it was asked the same thing several times."""

    def __init__(self, run: Run, model: Model) -> None:
        super().__init__(run, idle_gateway(run, model))
        self.verdicts_used = 0
        self._verdicts = defaultdict[tuple[str, str], deque[str]](deque)
        for entry in run.journal.entries(types=["verdict"]):
            if isinstance(event := entry.event, Judged):
                self._verdicts[event.program, event.prompt].append(event.text)

    async def _reply(self, program: str, island: int | None, prompt: str) -> str:
        if not (verdicts := self._verdicts.get((program, prompt))):
            raise NoVerdict("The run holds no verdict for this prompt, and no model is asked now.")
        self.verdicts_used += 1
        verdicts.rotate(-1)
        return verdicts[-1]


class Rechecker(Scorer):
    def __init__(self, run: Run, lab: Lab, judge: RecordedJudge) -> None:
        super().__init__(run, lab, judge)
        self.lab = lab
        self.judge = judge

    async def compare(
        self, program: Files, split: str, recorded: float | None, *, among: int = 1
    ) -> Comparison:
        """Evaluate it once and, for as long as that leaves doubt, more often.

        Noise is to pass for a difference once in a thousand runs, of `among` comparisons each.
        """
        draws: list[Evaluation] = []
        most = max(self._run.spec.objective.repeats, LEAST_REPEATS)
        for repeats in (1, FIRST_REPEATS, most):
            more = range(repeats - len(draws))
            draws += await together(self.evaluate(program, split) for _ in more)
            risk = FALSE_CLAIM_RATE / among if repeats == most else EARLY_RISK
            outcome = _outcome(draws, recorded, risk)
            if outcome != "different":
                break
        scores = scores_of(draws)
        return Comparison(
            split=split,
            recorded=recorded,
            fresh=mean(scores) if scores else None,
            repeats=len(draws),
            outcome=outcome,
            error=next((draw.failure.detail for draw in draws if draw.failure), None),
        )


def _outcome(
    draws: list[Evaluation], recorded: float | None, risk: float
) -> Literal["same", "within_noise", "different"]:
    scores = scores_of(draws)
    matches = [_equal(draw.score, recorded) for draw in draws]
    if any(matches):
        return "same" if all(matches) else "within_noise"
    if recorded is None or len(scores) < 2:
        return "different"
    from scipy.special import stdtrit

    # The interval that one more draw would fall in. A recorded mean varies less than that.
    reach = stdtrit(len(scores) - 1, 1 - risk / 2) * math.sqrt(1 + 1 / len(scores))
    return "within_noise" if abs(recorded - mean(scores)) <= reach * stdev(scores) else "different"


def _equal(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return math.isclose(one, other, rel_tol=ROUNDING)


@asynccontextmanager
async def open_rechecker(
    run: Run, permission: Permission, search: Search | None = None
) -> AsyncIterator[Rechecker]:
    """A fresh sandbox for the task as the run now has it, with the run's own secret seed."""
    state = run.state
    task = restore_task(state.task, permission.spec_for(state.task, search), run.journal)
    judge, quiet = state.spec.judge or state.spec.model_of(0), SilentRun(run.journal, state, None)
    async with open_lab(
        task, seed=state.start.secret_seed, hidden=[run.folder], prepared=True, judge=judge.name
    ) as lab:
        yield Rechecker(quiet, lab, RecordedJudge(quiet, judge))
