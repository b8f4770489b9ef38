"""GIF-MCTS: tree search whose actions generate, improve and fix programs.

Selection descends by the highest worth until it meets an untried action:

    a child            its mean value + exploration * sqrt(ln N / (its visits + epsilon))
    an untried action  its estimate   + exploration * sqrt(ln N / (its tries here + epsilon))

where N counts the node's visits. docs/scheduling.md says where this differs from the paper.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import log, sqrt
from random import Random
from typing import NamedTuple, TypeAlias

from atoll.islands.policies.actions import Action
from atoll.islands.policies.gif_tree import Estimate, Node
from atoll.islands.policies.params import count, number, some_of
from atoll.islands.policy import START, Assignment, Outcome, Setting

NEW_BUG = 0.99
"""What a bug is worth until a fix has failed: enough to be fixed before its siblings are tried."""

InFlight: TypeAlias = Counter[tuple[int, object]]
"""Running turns, counted by commit and action."""


class Option(NamedTuple):
    choice: Node | Action
    value: float
    bonus: float
    tries: int

    @property
    def worth(self) -> float:
        return self.value + self.bonus


class GifMcts:
    """The defaults are the paper's."""

    def __init__(
        self,
        setting: Setting,
        *,
        actions: Sequence[str] = tuple(Action),
        exploration: float = 0.1,
        epsilon: float = 1.0,
        lines: int = 2,
        fixes: int = 3,
        generate_prior: float = 0.5,
        improve_prior: float = 0.55,
        prior_count: int = 2,
    ) -> None:
        self._actions = some_of("actions", actions, list(Action))
        self._exploration = number("exploration", exploration, 1000)
        self._epsilon = number("epsilon", epsilon, 1000, least=0.001)
        self._lines = count("lines", lines, 1, 1000)
        self._fixes = count("fixes", fixes, 1, 1000) * (Action.FIX in self._actions)
        imagined = count("prior_count", prior_count, 0, 1000)
        # A fix needs no estimate, since it is never one option among others.
        self._estimates = {
            Action.GENERATE: Estimate(number("generate_prior", generate_prior, 1), imagined),
            Action.IMPROVE: Estimate(number("improve_prior", improve_prior, 1), imagined),
        }
        self._start_runs = setting.start.fitness is not None
        self._root = Node(None, Action.GENERATE, START, prefix=0)
        self._nodes = {START: self._root}

    def ask(
        self, idle: Sequence[int], running: Sequence[Assignment], rng: Random
    ) -> Assignment | None:
        in_flight: InFlight = Counter((turn.commit, turn.reasons.get("action")) for turn in running)
        node, depth = self._root, 0
        while options := list(self._options(node, in_flight)):
            most = max(option.worth for option in options)
            best = rng.choice([option for option in options if option.worth == most])
            reasons = {"worth": most, "value": best.value, "bonus": best.bonus}
            reasons |= {"tries": best.tries, "options": len(options), "depth": depth}
            if isinstance(best.choice, Action):
                reasons |= self._terms(node, best.choice)
                return best.choice.assign(idle[0], node.commit, reasons, node.prefix)
            node, depth = best.choice, depth + 1
            if node.buggy:
                reasons |= {"depth": depth, "failed_fixes": node.fixes}
                return Action.FIX.assign(idle[0], node.commit, reasons)
        # Even a search without `generate` needs a program to work on.
        return None if running else Action.GENERATE.assign(idle[0], START, {"options": 0})

    def tell(self, assignment: Assignment, outcome: Outcome) -> None:
        node = self._nodes[outcome.parent]
        if node.buggy:
            node.fixes += 1
            node.prefix += self._lines
        else:
            # A turn's second commit reworks its first.
            asked = assignment.reasons.get("action") if outcome.parent == assignment.commit else ""
            action = Action.GENERATE if asked == Action.GENERATE else Action.IMPROVE
            self._estimates[action].learn(node.local_value(action), outcome.score)
            node.tried[action] += 1
            node = Node(node, action, node.commit, node.prefix + self._lines)
        self._settle(node, outcome)

    def _settle(self, node: Node, outcome: Outcome) -> None:
        """Give a new node, or the chain that a fix has extended, its program and its value."""
        assert node.parent
        if node.buggy and node in node.parent.open_children:
            node.parent.open_children.remove(node)
        if outcome.commit is not None:
            self._nodes[outcome.commit] = node
            node.commit, node.lines = outcome.commit, outcome.lines
            node.buggy = outcome.fitness is None
        runs = outcome.fitness is not None
        fixable = node.buggy and node.fixes < self._fixes
        node.visits += 1
        node.revalue(NEW_BUG * (1 - node.fixes / self._fixes) if fixable else outcome.score)
        node.back_up(outcome.score if runs else None)
        if fixable or (runs and self._offered(node)):
            node.parent.open_children.append(node)

    def _offered(self, node: Node) -> list[Action]:
        """At the root, or at a node that runs."""
        possible = {
            Action.GENERATE: node.lines is None or node.lines - node.prefix >= self._lines,
            Action.IMPROVE: node is not self._root or self._start_runs,
        }
        return [action for action in possible if possible[action] and action in self._actions]

    def _options(self, node: Node, in_flight: InFlight) -> Iterator[Option]:
        # The visits that a chain had while it was buggy are not its program's.
        spread = self._exploration * sqrt(log(max(node.visits - node.fixes, 1)))
        for child in node.open_children:
            if not (child.buggy and in_flight[child.commit, Action.FIX]):
                bonus = spread / sqrt(child.visits + self._epsilon)
                yield Option(child, child.value, bonus, child.visits)
        for action in self._offered(node):
            value = min(max(self._estimates[action].blend(node.local_value(action)), 0.0), 1.0)
            tries = node.tried[action] + in_flight[node.commit, action]
            yield Option(action, value, spread / sqrt(tries + self._epsilon), tries)

    def _terms(self, node: Node, action: Action) -> dict[str, float]:
        """What an untried action's value was made of."""
        estimate, local = self._estimates[action], node.local_value(action)
        terms = {"visits": node.visits - node.fixes, "overall_value": estimate.overall}
        if local is not None:
            terms["local_value"] = local
            terms["overall_weight"] = estimate.overall_weight
            terms["local_weight"] = estimate.local_weight
        return terms
