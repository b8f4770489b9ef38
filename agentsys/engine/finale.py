"""The end of a run: pick the winner on fresh evaluations, and find out how good it really is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from heapq import nlargest

from atoll.agentsys.engine.noise import clearly_higher, interval
from atoll.agentsys.engine.run import Run
from atoll.agentsys.engine.scorer import Scorer, differ, mean, mean_metrics, scores_of
from atoll.agentsys.engine.together import together
from atoll.agentsys.journal.events import Concluded, Estimate, Noted, Progressed
from atoll.agentsys.journal.history import Commit
from atoll.islands.policy import START
from atoll.sandbox.interface import Files
from atoll.tasks.lab import Lab
from atoll.tasks.results import Ancestor, Evaluation, EvaluatorError, Finalist

Draws = list[Evaluation]

LINEAGE_BYTES, FIELD_BYTES = 32_000_000, 48_000_000
MESSAGE_BYTES = 96_000_000
"""Of both. The rest of a message to the sandbox is for the winner and the start."""
ENTRY_BYTES = 64
"""Added for each file and metric, since a message also holds only so many items."""


class Finale:
    def __init__(self, run: Run, lab: Lab, scorer: Scorer) -> None:
        self._run = run
        self._lab = lab
        self._scorer = scorer
        self._history = run.state.history
        self._objective = run.spec.objective
        self._noisy = self._history.noisy
        self._deciding_split = "validation" if "validation" in run.spec.splits else "search"
        self._draws: dict[tuple[int, str], Draws] = {}
        self._field: list[Finalist] = []

    async def conclude(self) -> None:
        winner, start = await self._pick_winner(), self._history.commits[START]
        await self._draw([winner], ["search"])
        if self._noisy:
            # The draws that picked the winner flatter it.
            self._draws.clear()
        await self._draw([winner, start], self._run.spec.splits)
        splits = self._run.spec.splits
        self._run.record(
            Concluded(
                commit=winner.id,
                best={split: _estimate(self._draws[winner.id, split]) for split in splits},
                initial={split: _estimate(self._draws[start.id, split]) for split in splits},
                noisy=self._noisy,
                improved=self._improved(winner),
                artifacts=self._run.journal.keep(await self._artifacts(winner)),
            )
        )

    def _finalists(self) -> list[Commit]:
        """The fittest first. The start is always one, so a run never hands back worse."""
        history, search = self._history, self._run.spec.search
        scored = [commit for commit in history.by_fingerprint.values() if commit.score is not None]
        chosen = nlargest(search.finalists, scored, key=lambda commit: commit.fitness or 0.0)
        if self._lab.selects:
            # `select` may trade score for something else, which is what the grids spread over.
            grids = map(history.archive.elites, range(search.islands))
            chosen += [history.commits[elite.commit] for grid in grids for elite in grid]
        return list({commit.id: commit for commit in [*chosen, history.commits[START]]}.values())

    async def _pick_winner(self) -> Commit:
        split, commits = self._deciding_split, self._finalists()
        await self._draw(commits, [split])
        finalists = [
            self._finalist(commit, draws)
            for commit in commits
            if len(scores_of(draws := self._draws[commit.id, split])) == len(draws)
        ]
        if not finalists:
            self._note(f"Every finalist failed on {split}, so the best on search is the winner.")
            return commits[0]
        ranked = sorted(finalists, key=lambda finalist: -self._objective.fitness(finalist.score))
        fitting = {START, *_those_that_fit(ranked)}
        self._field = [finalist for finalist in finalists if finalist.id in fitting]
        is_too_large = sum(map(_size_of, self._field)) > MESSAGE_BYTES
        if is_too_large:
            self._field = [replace(finalist, artifacts={}) for finalist in self._field]
        if not self._lab.selects:
            return self._history.commits[ranked[0].id]
        if is_too_large or len(self._field) < len(finalists):
            self._note(
                f"`select` gets {len(self._field)} of the {len(finalists)} finalists"
                f"{', without their artifacts' * is_too_large}: more would be too large to send."
            )
        return self._history.commits[await self._lab.select(self._field)]

    def _finalist(self, commit: Commit, draws: Draws) -> Finalist:
        score, metrics = mean(scores_of(draws)), mean_metrics(draws)
        return Finalist(commit.id, self._program(commit), score, metrics, draws[-1].artifacts)

    async def _draw(self, commits: Sequence[Commit], splits: Sequence[str]) -> None:
        """Evaluate each commit on each split: once or, if scores prove noisy, several times."""
        wanted = {(commit.id, split): commit for commit in commits for split in splits}
        was_noisy = self._noisy
        repeats = self._objective.repeats if was_noisy else 1
        drawing = (
            self._draw_once(commit, key[1])
            for key, commit in wanted.items()
            for _ in range(repeats - len(self._draws.setdefault(key, [])))
        )
        await together(drawing, self._scorer.at_once)
        if self._noisy and not was_noisy:
            await self._draw(commits, splits)

    async def _draw_once(self, commit: Commit, split: str) -> None:
        draw = await self._scorer.evaluate(self._program(commit), split)
        draws = self._draws[commit.id, split]
        # Only the last one's artifacts are ever used.
        draws[:] = [*(replace(earlier, artifacts={}) for earlier in draws), draw]
        if split == "search" and draw.score is not None and commit.score is not None:
            self._noisy |= differ([draw.score, commit.score])

    def _improved(self, winner: Commit) -> bool:
        split = self._deciding_split
        ours, theirs = (
            [self._objective.fitness(score) for score in scores_of(self._draws[number, split])]
            for number in (winner.id, START)
        )
        return bool(ours) and winner.id != START and (not theirs or clearly_higher(ours, theirs))

    async def _artifacts(self, winner: Commit) -> Files:
        program = self._program(winner)
        artifacts = dict(self._draws[winner.id, "search"][-1].artifacts)
        try:
            artifacts |= await self._lab.report(
                program,
                self._scorer.ask_model(program),
                lineage=self._lineage(winner),
                finalists=self._field,
                progress=self._show_progress,
            )
        except EvaluatorError as error:
            self._note(f"The winner stands, but the evaluator's report failed:\n{error}")
        return artifacts

    def _lineage(self, winner: Commit) -> list[Ancestor]:
        """The start, then as many of the winner's nearest ancestors as fit, then the winner."""
        line, room = [], min(LINEAGE_BYTES, MESSAGE_BYTES - sum(map(_size_of, self._field)))
        for commit in reversed(self._history.line(winner.id, len(self._history.commits))):
            if room <= 0 and commit.id not in (START, winner.id):
                continue
            grade, program, message = commit.grade, self._program(commit), commit.event.message
            room -= _size(program) + len(message) + len(grade.feedback)
            line.append(Ancestor(commit.id, program, message, grade.score, grade.feedback))
        return line[::-1]

    def _program(self, commit: Commit) -> Files:
        return self._run.journal.files(commit.event.files)

    def _show_progress(self, text: str) -> None:
        self._run.record(Progressed(text=text))

    def _note(self, text: str) -> None:
        self._run.record(Noted(text=text))


def _those_that_fit(ranked: Sequence[Finalist]) -> Iterator[int]:
    room = FIELD_BYTES
    for finalist in ranked:
        room -= _size_of(finalist)
        if room >= 0 or finalist is ranked[0]:
            yield finalist.id


def _size_of(finalist: Finalist) -> int:
    return _size(finalist.program) + _size(finalist.artifacts) + _size(finalist.metrics)


def _size(entries: Mapping[str, object]) -> int:
    contents = sum(len(value) for value in entries.values() if isinstance(value, bytes))
    return contents + sum(ENTRY_BYTES + len(name) for name in entries)


def _estimate(draws: Draws) -> Estimate:
    scores = scores_of(draws)
    failures = [draw.failure.detail for draw in draws if draw.failure]
    return Estimate(
        score=mean(scores) if scores else None,
        metrics=mean_metrics(draws),
        interval=interval(scores),
        repeats=len(scores),
        error=failures[0] if failures else None,
    )
