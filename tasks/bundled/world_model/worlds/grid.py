"""A grid world whose rules are in a manual, after Read to Fight Monsters (Zhong et al., 2020)."""

from typing import Self

import numpy as np

from .model import Array
from .planners import Actions
from .words import text
from .world import Step

SIDE = 6
EMPTY, WALL, PLAYER, ITEM, MONSTER = 0, 1, 2, 100, 200
"""Items and monsters add 10 times their modifier or element, and then their name."""
MOVES = (0, -SIDE, SIDE, -1, 1)
FLOOR = [row * SIDE + column for row in range(1, SIDE - 1) for column in range(1, SIDE - 1)]
FAMILIAR_SHARE = 0.4
"""Of episodes. They have the first two elements, and the first monster of a team."""
WORDS = {
    "monsters": (9, "adder boar crab drake eel gull heron moth newt ogre ray squid toad wasp yeti"),
    "teams": (3, "Cove Dune Lagoon Reef Shoal Spire Tide"),
    "elements": (4, "ash brine coral frost mist sand storm"),
    "modifiers": (8, "amber barbed carved dull gilded hollow ivory jade knotted pearl rusty woven"),
    "weapons": (4, "club harpoon hook net oar sling trident"),
}


class Grid:
    """The seed draws the manual and the goal. Each episode draws its own cast from them.

    Agents see only familiar casts, so nothing but the manual tells them about the others.
    """

    actions = Actions(np.array(0), np.array(len(MOVES) - 1))
    time_limit = 1000

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.notes: list[str] = []
        self._words = {
            kind: rng.choice(words.split(), count, replace=False).tolist()
            for kind, (count, words) in WORDS.items()
        }
        self._teams: list[list[int]] = rng.permutation(9).reshape(3, 3).tolist()
        self._beaten_by: list[list[int]] = rng.permutation(8).reshape(4, 2).tolist()
        self._goal = int(rng.integers(3))
        self._cells: list[int] = []
        self._steps = 0

    def describe(self) -> str:
        words = self._words
        facts = [
            f"The {team} team is the {', the '.join(words['monsters'][n] for n in members[:-1])} "
            f"and the {words['monsters'][members[-1]]}."
            for team, members in zip(words["teams"], self._teams, strict=True)
        ] + [
            f"{' and '.join(words['modifiers'][n] for n in pair).capitalize()} weapons beat "
            f"{element} monsters."
            for element, pair in zip(words["elements"], self._beaten_by, strict=True)
        ]
        legends = {
            kind: ", ".join(f"{number} {word}" for number, word in enumerate(chosen))
            for kind, chosen in words.items()
        }
        return text("grid", manual="\n".join(facts), goal=words["teams"][self._goal], **legends)

    def is_familiar(self, states: Array) -> Array:
        familiar = [MONSTER + 10 * element + team[0] for element in (0, 1) for team in self._teams]
        return np.asarray((np.isin(states, familiar) | (states < MONSTER)).all(axis=1))

    def state_space(self) -> None:
        return None

    def reset(self, seed: int) -> Array:
        rng = np.random.default_rng(seed)
        other_team = (self._goal + int(rng.integers(1, 3))) % 3
        elements, members = (2, 1) if rng.random() < FAMILIAR_SHARE else (4, 3)
        cast = [PLAYER]
        for team, element in zip((self._goal, other_team), rng.permutation(elements), strict=False):
            cast.append(MONSTER + 10 * element + rng.choice(self._teams[team][:members]))
            cast.append(ITEM + 10 * rng.choice(self._beaten_by[element]) + rng.integers(4))
        cells = np.array([WALL] * SIDE**2 + [EMPTY])
        cells[FLOOR] = rng.permutation(cast + [EMPTY] * (len(FLOOR) - len(cast)))
        self._cells, self._steps = cells.tolist(), 0
        return cells

    def step(self, action: Array) -> Step:
        cells = self._cells
        here = cells.index(PLAYER)
        there = here + MOVES[int(action)]
        met = cells[there]
        if met >= MONSTER:
            return Step(np.array(cells), 1.0 if self._wins(met, held=cells[-1]) else -1.0, True)
        if met != WALL:
            cells[here], cells[there] = EMPTY, PLAYER
        if met >= ITEM:
            cells[-1] = met
        self._steps += 1
        is_late = self._steps == self.time_limit
        return Step(np.array(cells), -1.0 if is_late else 0.0, False, truncated=is_late)

    def imitate(self, other: Self) -> None:
        self._cells, self._steps = other._cells.copy(), other._steps

    def _wins(self, monster: int, held: int) -> bool:
        element, name = divmod(monster - MONSTER, 10)
        return name in self._teams[self._goal] and (held - ITEM) // 10 in self._beaten_by[element]
