"""Turns a program into a grade that can be trusted."""

import math
from collections.abc import Sequence
from functools import cached_property, partial

from atoll.agentsys.engine.halt import Halt, StartFailed
from atoll.agentsys.engine.judge import Judge
from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal.events import Evaluated, Grade, Noted
from atoll.agentsys.journal.store import fingerprint, manifest_of
from atoll.islands.features import BUILT_IN, Yardstick
from atoll.sandbox.interface import Files
from atoll.tasks.importers.starting import FROM_A_FAILURE, is_unfinished
from atoll.tasks.lab import AskModel, Lab
from atoll.tasks.results import Evaluation

CONFIRMATIONS = 3
"""Fresh evaluations of a would-be best, where scores are noisy."""

QUEUED_BYTES = 128_000_000
"""Of the programs that wait for the sandbox, which keeps several copies of each in memory."""


class Scorer:
    def __init__(self, run: Run, lab: Lab, judge: Judge) -> None:
        self._run = run
        self._lab = lab
        self._judge = judge

    @property
    def at_once(self) -> int:
        """How many evaluations to have under way, of a batch of any length."""
        size = sum(map(len, self._lab.task.program.values()))
        return max(1, QUEUED_BYTES // max(size, 500_000))

    def ask_model(self, program: Files) -> AskModel:
        return partial(self._judge.ask, fingerprint(manifest_of(program)), None)

    async def evaluate(self, program: Files, split: str, island: int | None = None) -> Evaluation:
        name = fingerprint(manifest_of(program))
        result = await self._lab.evaluate(program, split, partial(self._judge.ask, name, island))
        self._run.record(
            Evaluated(
                island=island,
                program=name,
                split=split,
                score=result.score,
                seconds=result.seconds,
                error=result.failure.detail if result.failure else None,
            )
        )
        return result

    async def grade_start(self, program: Files) -> Grade:
        """Evaluate it twice, which shows whether scores are noisy. Only a stub may fail."""
        draws = [await self.evaluate(program, "search")]
        if draws[0].failure is None:
            draws.append(await self.evaluate(program, "search"))
        grade = self._grade(program, draws)
        if grade.ok or not any(content.strip() for content in program.values()):
            return grade
        if grade.blame == "candidate" and is_unfinished(self._lab.task, grade.detail or ""):
            self._run.record(Noted(text=f"{FROM_A_FAILURE}\n{grade.detail}"))
            return grade
        where = "in the evaluator" if grade.blame == "evaluator" else "its evaluation"
        raise StartFailed(f"The starting program fails {where}:\n{grade.detail}")

    async def grade_once(self, program: Files) -> Grade:
        return self._grade(program, [await self.evaluate(program, "search")])

    async def grade(self, program: Files, island: int | None) -> Grade:
        """Raises Halt, at no cost to the budget, if the evaluator turns out to be broken."""
        draws = [await self.evaluate(program, "search", island)]
        if self._run.state.history.noisy and self._would_lead(draws[0].score):
            # The first draw is left out: it was picked for being lucky.
            draws = [await self.evaluate(program, "search", island) for _ in range(CONFIRMATIONS)]
        grade = self._grade(program, draws)
        if grade.blame == "evaluator":
            await self._check_evaluator(island)
        return grade

    def _would_lead(self, score: float | None) -> bool:
        best = self._run.state.history.best
        if score is None or best is None or best.fitness is None:
            return score is not None
        return self._run.spec.objective.fitness(score) > best.fitness

    async def _check_evaluator(self, island: int | None) -> None:
        """An evaluator may trip over what a program returned. The start tells if it is broken."""
        if not self._run.state.history.commits[0].grade.ok:
            return
        failure = (await self.evaluate(self._lab.task.program, "search", island)).failure
        if failure and failure.blame == "evaluator":
            raise Halt(
                "evaluator", f"The evaluator now fails on the starting program:\n{failure.detail}"
            )

    @cached_property
    def _yardstick(self) -> Yardstick:
        return Yardstick(self._lab.task.program)

    def _grade(self, program: Files, draws: Sequence[Evaluation]) -> Grade:
        for draw in draws:
            if failure := draw.failure:
                return Grade(
                    ok=False,
                    score=None,
                    feedback=draw.feedback,
                    error=failure.message,
                    blame=failure.blame,
                    detail=failure.detail,
                )
        scores, metrics = scores_of(draws), mean_metrics(draws)
        axes = self._run.spec.features
        built_in = self._yardstick.measure(program) if axes.keys() & BUILT_IN else {}
        return Grade(
            ok=True,
            score=mean(scores),
            metrics=metrics,
            features={axis: metrics.get(axis, built_in.get(axis)) for axis in axes},
            feedback=draws[-1].feedback,
            noisy=differ(scores),
        )


def scores_of(draws: Sequence[Evaluation]) -> list[float]:
    return [draw.score for draw in draws if draw.score is not None]


def differ(scores: Sequence[float]) -> bool:
    """Whether they are further apart than rounding can explain."""
    return not all(math.isclose(score, scores[0], rel_tol=1e-12) for score in scores)


def mean(values: Sequence[float]) -> float:
    """Exact where all are equal, and safe from overflow."""
    if min(values) == max(values):
        return values[0]
    return math.fsum(value / len(values) for value in values)


def mean_metrics(draws: Sequence[Evaluation]) -> dict[str, float | None]:
    names = dict.fromkeys(name for draw in draws for name in draw.metrics)
    known = {
        name: [value for draw in draws if (value := draw.metrics.get(name)) is not None]
        for name in names
    }
    return {name: mean(values) if values else None for name, values in known.items()}
