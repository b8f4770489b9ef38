"""Steps the program's `Environment`, and plans with it, in the program's own process."""

from importlib import import_module
from typing import Any

from worlds.model import Model  # type: ignore[import-not-found]
from worlds.planners import Actions, planner_for  # type: ignore[import-not-found]

_program = import_module("program")
if not hasattr(_program, "Environment"):
    raise AttributeError("The program must define a class named Environment.")
_model = Model(_program.Environment())

predict = _model.predict
roll_out = _model.roll_out


class Player:
    """Plans for one episode. Only states come in, and only actions go out."""

    def __init__(self, actions: tuple[Any, ...], options: dict[str, float], seed: int) -> None:
        self._planner = planner_for(Actions(*actions), options, seed)

    def plan(self, state: Any) -> Any:
        return self._planner.plan(_model.starting_at(state))
