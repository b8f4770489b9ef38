"""Steps the program's `Environment`, and plans with it, in the program's own process."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from worlds.model import Model  # type: ignore[import-not-found]
from worlds.planners import Actions, planner_for  # type: ignore[import-not-found]

SIMULATOR_FOLDERS = tuple(
    folder + os.sep
    for package in filter(None, map(find_spec, ("gymnasium", "gym", "mujoco")))
    for folder in package.submodule_search_locations or ()
)


def _refuse_simulators(event: str, arguments: tuple[Any, ...]) -> None:
    """A program that wraps the real simulator has modelled nothing."""
    if event == "open" and str(arguments[0]).startswith(SIMULATOR_FOLDERS):
        raise ImportError("A model may not use Gymnasium or MuJoCo. Write the rules out.")


sys.addaudithook(_refuse_simulators)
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
