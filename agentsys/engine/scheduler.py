"""Stands between the journal and a policy, which knows nothing of either scores' units or I/O."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random

from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal.events import Decided
from atoll.agentsys.journal.history import Commit
from atoll.islands.policies import make_policy
from atoll.islands.policy import START, Assignment, Move, Outcome, PolicyError, Setting
from atoll.islands.scale import Scale


class Scheduler:
    def __init__(self, run: Run) -> None:
        self._journal = run.journal
        # Commits of a folder share most of their files.
        self._lines_in = lru_cache(4 * len(run.state.task.program))(self._count_lines)
        self._state = state = run.state
        objective, search = state.spec.objective, state.spec.search
        ends = sorted(map(objective.fitness, objective.range or ()))
        self._scale = Scale((ends[0], ends[1]) if ends else None)
        start = self._outcome(state.history.commits[START], cost=0.0)
        setting = Setting(search.islands, state.spec.budget.commits, start)
        self._policy = make_policy(search.policy, setting, search.policy_params)
        self._told = 0

    def decide(self, idle: Sequence[int]) -> Decided | None:
        self._tell_news()
        state = self._state
        running = [island.turn.assignment for island in state.islands if island.turn]
        rng = Random(f"{state.spec.search.seed}:{state.turns}")
        assignment = self._policy.ask(idle, running, rng)
        if assignment is None:
            return None
        self._check(assignment, idle)
        agent = state.islands[assignment.island].agent
        continued = agent if assignment.move == Move.CONTINUE else None
        number = continued.id if continued else state.agents
        return Decided(island=assignment.island, assignment=assignment, agent=number)

    def _tell_news(self) -> None:
        for turn in self._state.past_turns[self._told :]:
            assignment = self._journal.event(turn.seq, Decided).assignment
            for number in turn.commits:
                commit = self._state.history.commits[number]
                share = turn.cost / len(turn.commits)
                self._policy.tell(assignment, self._outcome(commit, share))
            if not turn.commits:
                nothing = Outcome(None, assignment.commit, None, 0.0, turn.cost)
                self._policy.tell(assignment, nothing)
            self._told += 1

    def _outcome(self, commit: Commit, cost: float) -> Outcome:
        grade = commit.grade
        return Outcome(
            commit=commit.id,
            parent=commit.parent or START,
            fitness=commit.fitness,
            score=self._scale.add(commit.fitness),
            cost=cost,
            feedback=grade.error or grade.feedback,
            lines=sum(map(self._lines_in, commit.event.files.values())),
        )

    def _count_lines(self, digest: str) -> int:
        return len(self._journal.content(digest).splitlines())

    def _check(self, assignment: Assignment, idle: Sequence[int]) -> None:
        """A user's own policy may ask for the impossible."""
        problem, commits = None, range(len(self._state.history.commits))
        if assignment.island not in idle:
            problem = "that island is not idle"
        elif any(commit not in commits for commit in (assignment.commit, *assignment.references)):
            problem = "there is no such commit"
        elif assignment.move == Move.CONTINUE:
            agent = self._state.islands[assignment.island].agent
            if agent and agent.commit != assignment.commit:
                problem = f"that island's agent is at commit {agent.commit}"
        if problem:
            raise PolicyError(f"The policy asked for {assignment}, but {problem}.")
