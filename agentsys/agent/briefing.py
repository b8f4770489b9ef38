"""What an agent is told about the search. It draws on the `search` split alone."""

from functools import cache
from itertools import accumulate, islice

from atoll.agentsys.agent.browsing import Excerpt
from atoll.agentsys.agent.prompting import clip, render
from atoll.agentsys.agent.references import describe
from atoll.agentsys.agent.station import Station
from atoll.agentsys.agent.workspace import Workspace
from atoll.agentsys.journal.events import Manifest
from atoll.agentsys.journal.history import Commit
from atoll.agentsys.journal.island import Turn
from atoll.agentsys.models.interface import Situation, Trial
from atoll.islands.policy import START, Move

LISTED = 8
"""Commits in any one list."""

RECENT_TRIALS = 24


class Briefer:
    def __init__(self, station: Station, turn: Turn) -> None:
        self._station = station
        self._turn = turn
        self._journal = station.run.journal
        self._state = station.run.state
        self._history = self._state.history
        self._workspace = Workspace(station.run, turn)
        self._island = self._state.islands[turn.assignment.island]

    @property
    def _commit(self) -> Commit:
        return self._history.commits[self._turn.agent.commit]

    def briefing(self, notebook: str | None) -> str:
        """Opens a conversation: a new agent's or, with a notebook, one that was compacted."""
        workspace, commit = self._workspace, self._commit
        return render(
            "briefing",
            notebook=notebook,
            program=self._excerpt(workspace.program),
            scratch=[path for path in workspace.manifest if not workspace.commits(path)],
            edited=workspace.program != commit.event.files,
            commit=commit,
            line=self._history.line(commit.id, LISTED),
            line_best=self._history.commits[commit.line_best],
            offers=self._offers(),
            assignment=self.assignment(forked=False),
            commits_left=self._commits_left(),
            limit=self._station.output_limit,
        )

    def assignment(self, *, forked: bool) -> str:
        """Empty where the agent simply goes on."""
        assignment, room = self._turn.assignment, self._station.source_limit // 2
        return render(
            "assignment",
            forked=forked,
            commit=self._commit,
            tried=self._tried() if assignment.digest else [],
            references=describe(self._station.run, self._commit, assignment.references, room),
            instruction=assignment.instruction,
        )

    def one_shot(self) -> str:
        return render(
            "one_shot",
            program=self._journal.files(self._commit.event.files),
            commit=self._commit,
            assignment=self.assignment(forked=False),
            hints=self.hints(0),
            limit=self._station.output_limit,
        )

    def hints(self, heard: int) -> str:
        news = [
            hint for hint in self._state.hints[heard:] if hint.island in (None, self._island.id)
        ]
        room = self._station.source_limit // 2
        # Where they do not all fit, the newest matter most. Part of one could say the opposite.
        sizes = accumulate(len(render("hint", hints=[hint])) + 1 for hint in reversed(news))
        fitting = sum(size <= room for size in sizes) or 1
        return clip(render("hint", hints=news[-fitting:]), room) if news else ""

    def feedback(self, commit: Commit, *, migrants_arrived: bool) -> str:
        elites = self._history.archive.elites(self._island.id)[:3]
        others = [self._history.commits[e.commit] for e in elites if e.commit != commit.id]
        return render(
            "feedback",
            commit=commit,
            best=self._history.commits[commit.line_best],
            elites=others,
            axes=self._state.spec.features,
            offers=self._offers() if migrants_arrived else [],
            commits_left=self._commits_left(),
            limit=self._station.output_limit,
        )

    def other_commit(self, commit: Commit, *, restored: bool) -> str:
        """Of a folder it shows what differs from the start, which the agent knows."""
        files, start = commit.event.files, self._state.task.program
        shown = files if self._state.task.main_file else {p: files[p] for p in self._changed(files)}
        return render(
            "commit",
            commit=commit,
            program=self._journal.files(shown),
            deleted=[path for path in start if path not in files],
            unchanged=len(files) - len(shown),
            limit=self._station.output_limit,
            restored=restored,
        )

    def situation(self, seed: str) -> Situation:
        # Commits of a folder share most of their files.
        content, allows = cache(self._journal.content), cache(self._workspace.editable.allows)

        def trial(commit: Commit) -> Trial:
            files = {p: content(digest) for p, digest in commit.event.files.items() if allows(p)}
            return Trial(commit.id, commit.fitness, files)

        return Situation(
            seed=seed,
            best=trial(self._history.commits[self._commit.line_best]),
            recent=list(map(trial, self._history.line(self._commit.id, RECENT_TRIALS))),
            offers=list(map(trial, self._offers())),
        )

    def _excerpt(self, program: Manifest) -> Excerpt:
        editable = list(filter(self._workspace.editable.allows, program))
        choices = (list(program), editable, self._changed(program))
        return Excerpt.of(self._journal.files(program), choices, self._station.source_limit)

    def _changed(self, program: Manifest) -> list[str]:
        start = self._state.task.program
        return [path for path, digest in program.items() if start.get(path) != digest]

    def _commits_left(self) -> int | None:
        budget = self._state.spec.budget.commits
        return None if budget is None else budget - self._history.spent

    def _offers(self) -> list[Commit]:
        return [self._history.commits[number] for number in self._island.offers[:LISTED]]

    def _tried(self) -> list[Commit]:
        """The latest commits made from this one and, for a new start, the run's best ideas."""
        history, assignment = self._history, self._turn.assignment
        tried = set(islice(history.commits[assignment.commit].children(), LISTED))
        if assignment.move == Move.NEW or assignment.commit == START:
            leaders = sorted(history.island_best.values(), key=lambda c: -(c.fitness or 0.0))
            tried.update(leaders[: LISTED // 2])
        return sorted(tried, key=lambda commit: commit.id)
