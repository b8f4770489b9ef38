"""Drives a policy by the engine's rules, and checks that it keeps to them."""

from math import isfinite
from random import Random

from atoll.islands.policies import make_policy
from atoll.islands.policy import START, Move, Outcome, Setting
from atoll.islands.scale import Scale


class Driver:
    def __init__(self, name, islands=3, commits=90, start=0.0, fitness_range=None, **params):
        self.scale = Scale(fitness_range)
        first = Outcome(START, START, start, self.scale.add(start), 0.0)
        self.setting = Setting(islands, commits, first)
        self.policy = make_policy(name, self.setting, params)
        self.running, self.decisions, self.told = [], [], []
        self.tips = {}
        self.roots = [START]  # for each commit, the first commit of its subtree
        self.line_best = [start]

    @property
    def idle(self):
        busy = {turn.island for turn in self.running}
        return [island for island in range(self.setting.islands) if island not in busy]

    @property
    def has_budget(self):
        spent = len(self.roots) - 1 + len(self.running)
        return self.setting.commits is None or spent < self.setting.commits

    def ask(self, policy=None):
        rng = Random(len(self.decisions))
        return (policy or self.policy).ask(self.idle, list(self.running), rng)

    def fill(self):
        while self.idle and self.has_budget:
            turn = self.ask()
            if turn is None:
                assert self.running, "the search would end with budget left"
                return
            assert turn.island in self.idle
            assert turn.commit in range(len(self.roots))
            if turn.move == Move.CONTINUE:
                assert turn.commit == self.tips.get(turn.island, turn.commit)
            assert all(isinstance(why, str) or isfinite(why) for why in turn.reasons.values())
            self.running.append(turn)
            self.decisions.append(turn)

    def finish(self, turn, fitnesses, cost=1.0, lines=None):
        """End a turn with a commit for each fitness."""
        self.running.remove(turn)
        parent = turn.commit
        if not fitnesses:
            self.tips.pop(turn.island, None)
            self._tell(turn, Outcome(None, parent, None, 0.0, cost))
        for fitness in fitnesses:
            commit = self.tips[turn.island] = len(self.roots)
            self.roots.append(self.roots[parent] or commit)
            known = [f for f in (fitness, self.line_best[parent]) if f is not None]
            self.line_best.append(max(known, default=None))
            score = self.scale.add(fitness)
            self._tell(turn, Outcome(commit, parent, fitness, score, cost, lines=lines))
            parent = commit

    def play(self, fitness_of, cost_of=lambda turn: 1.0):
        """Spend the budget, with turns ending in the order that they began."""
        self.fill()
        while self.running:
            turn = self.running[0]
            self.finish(turn, [fitness_of(turn)], cost_of(turn))
            self.fill()
        return self

    def _tell(self, turn, outcome):
        self.told.append((turn, outcome))
        self.policy.tell(turn, outcome)
