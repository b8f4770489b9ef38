"""Telling whose task a folder or a YAML file is, and finding its program and its evaluator."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from atoll.sandbox.names import is_plain_name
from atoll.tasks.folder import MB, read_file, real
from atoll.tasks.importers import agentic, openevolve, shinka
from atoll.tasks.importers.adapter.plan import Plan
from atoll.tasks.importers.adapter.verdict import SCORE
from atoll.tasks.importers.config import Config
from atoll.tasks.importers.peer import Reading, first_config, matching
from atoll.tasks.layers import Layer, own_file
from atoll.tasks.spec import SpecError

UNDESCRIBED = (
    "Improve the program so that it scores higher. It came with no description: learn what it is "
    "for from its code and its feedback, and keep its functions' names and signatures."
)

_ATOLLS_EVALUATE = re.compile(rb"def evaluate\(\s*candidate\b[^,)]*,\s*\w+\s*[,):]")


@dataclass(frozen=True, slots=True)
class Imported:
    file: Path
    """Its config, or else its evaluator. The task is the folder that holds this."""
    layers: list[Layer]
    plan: Plan
    notes: list[str]


def recognise(path: Path, layers: Sequence[Layer]) -> Imported | None:
    """Read another tool's folder or config file. `layers` may name the program and evaluator."""
    folder, named = (path, None) if os.path.isdir(path) else (path.parent, Config.read(path))
    if named and not _is_config(named):
        return None
    given = _given(layers, "evaluator")
    found = matching(folder, *openevolve.EVALUATORS, *shinka.EVALUATORS)
    evaluator = given or next(map(own_file, found), None)
    reading = _read(folder, named, evaluator, has_program=bool(_given(layers, "program")))
    if reading is None:
        return None
    tool, configs = reading.plan.tool, reading.configs
    source = next((config.file for config in configs), evaluator)
    assert source is not None
    if given and not real(given).is_relative_to(real(folder)):
        source = given  # Its helpers and its data lie beside it.
    habits = _habits(folder, reading)
    own = [habits.layer(), *(config.layer() for config in configs)]
    for key in ("program", "evaluator"):
        if not any(layer.sets(key) for layer in (*own, *layers)):
            raise SpecError(f"{path} is for {tool}, but its {key} is not found. Add {key}=PATH.")
    notes = [note for config in configs for note in config.notices()]
    return Imported(source, own, reading.plan, notes)


def _is_config(config: Config) -> bool:
    if config.data.keys() & {"program", "objective"}:
        return False
    return any(tool.is_config(config) for tool in (agentic, shinka, openevolve))


def _given(layers: Sequence[Layer], name: str) -> Path | None:
    """The file that the user names for this key."""
    for layer in reversed(layers):
        text = dict(layer.settings).get((name,))
        if layer.file is None and isinstance(text, str) and is_plain_name(text):
            return layer.folder / os.path.expanduser(text)
    return None


def _read(
    folder: Path, named: Config | None, evaluator: Path | None, *, has_program: bool
) -> Reading | None:
    code = read_file(evaluator, 8 * MB) if evaluator else b""
    if _ATOLLS_EVALUATE.search(code):
        return None
    if not named and b"--results_dir" in code:
        return shinka.read(folder, None)
    config = named or first_config(matching(folder, *openevolve.CONFIGS))
    if config and agentic.is_config(config):
        return agentic.read(config)
    if config and shinka.is_config(config):
        return shinka.read(folder, config)
    if config and _is_config(config):
        return openevolve.read(config, code)
    if evaluator and (has_program or matching(folder, *openevolve.PROGRAMS)):
        return openevolve.read(config or Config(evaluator), code)
    return shinka.read(folder, None) if evaluator and matching(folder, *shinka.PROGRAMS) else None


def _habits(folder: Path, reading: Reading) -> Config:
    """What the tool takes for granted."""
    tool = shinka if reading.plan.tool == "ShinkaEvolve" else openevolve
    files = {
        "program": matching(folder, *tool.PROGRAMS),
        "evaluator": matching(folder, *tool.EVALUATORS, "evaluate.py"),
    }
    habits = Config(next(iter(files["evaluator"] + files["program"]), folder / "config.yaml"))
    for key, paths in files.items():
        if paths:
            habits.set(key, paths[0].name)
    habits.set("description", UNDESCRIBED)
    habits.set("objective.metric", SCORE)
    habits.set("objective.goal", "maximize")
    habits.set("limits.seconds", shinka.USUAL_SECONDS)
    return habits
