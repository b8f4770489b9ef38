"""Turns `params` into a starting model, a description and an objective."""

import keyword
import math
import re
import sys
from importlib.util import find_spec
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from atoll import Context, Rejected
from atoll.tasks.runtime.sheets import WORKBOOKS

from .language import MANUAL, RESERVED, has_noise, parse
from .observations import Observations, read_observations
from .settings import Settings
from .study import Study, aim_of, faults_rejected
from .words import listed, text

BUNDLED = Path(__file__).parents[1] / "models"
IMPORTED = (".xmile", ".stmx", ".itmx", ".xml", ".mdl")
SKELETON_STEPS = 300
"""At least so many, and under ten times as many."""


def prepare(context: Context) -> dict[str, Any]:
    settings = Settings.of(context.params)
    if missing := _missing_packages(settings):
        return {"requirements": missing}
    with faults_rejected(f"params.model: {settings.model or 'the skeleton'}: "):
        source = _starting_source(settings)
        start = parse(source)
        study = Study(start, settings, aim_of(start, settings, context, is_prepared=False))
        terms = study.aim.terms()
    if context.judge and not terms["description"]:
        raise Rejected(text("needs_an_aim"))
    if context.judge and not study.limits.leaves_room():
        raise Rejected("params.may_change leaves nothing in this model to change.")
    if not (settings.record or has_noise(start) or study.limits.may_add):
        terms["splits"] = ["search"]  # other seeds would give the same runs
    description = text(
        "description",
        opening=context.description.strip(),
        aim=terms["description"],
        limits=study.limits.describe(),
        manual=MANUAL.partition("\n")[2].strip(),
    )
    return {**terms, "program": source, "description": description}


def _missing_packages(settings: Settings) -> list[str]:
    """PySD brings hundreds of megabytes, so it is installed only for a file that needs it."""
    missing = []
    if _suffix(settings.model) in IMPORTED and not find_spec("pysd"):
        # A sandbox installs only wheels. With those alone PySD gets pandas 1.5, which needs
        # NumPy 1 and has none for a later Python.
        if sys.version_info[:2] != (3, 11):
            raise Rejected(text("needs_pysd"))
        missing += ["pysd==3.14.3", "numpy<2"]
    if _suffix(settings.record) in WORKBOOKS and not find_spec("python_calamine"):
        missing.append("python-calamine")
    return missing


def _suffix(path: str | None) -> str:
    return Path(path or "").suffix.lower()


def _starting_source(settings: Settings) -> str:
    if settings.model is None:
        return _skeleton(read_observations(settings, None))
    bundled = {path.stem: path for path in sorted(BUNDLED.glob("[a-z]*.py"))}
    path = bundled.get(settings.model.lower().replace("-", "_"), Path(settings.model))
    if not path.is_file():
        raise Rejected(
            f"params.model: {settings.model!r} is no file, and none of {listed(bundled)}."
        )
    if path.suffix.lower() in IMPORTED:
        from importing import convert  # type: ignore[import-not-found]

        return str(convert(path))
    if path.suffix.lower() != ".py":
        raise Rejected(f"params.model: {path.name} must end in .py, {', '.join(IMPORTED)}.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Rejected(f"params.model: save {path.name} as UTF-8.") from None


def _skeleton(observed: Observations) -> str:
    """A stock for each column, which drifts from its first value toward its median."""
    start, span = float(observed.time[0]), float(np.ptp(observed.time))
    dt = 10.0 ** math.floor(math.log10(span / SKELETON_STEPS))
    stop = start + dt * math.ceil(span / dt - 1e-6)
    blocks = [f"start = {start!r}\nstop = {stop:.15g}\ndt = {dt:g}"]
    training, taken = observed.of_split("search"), {*RESERVED, *keyword.kwlist}
    for label in training.columns:
        name, values = _identifier(label, taken), training.of_column(label)[1]
        first, level = (values[0], np.median(values)) if len(values) else (0, 0)
        blocks.append(
            text(
                "skeleton_stock",
                name=name,
                label="" if label == name else f": {label!r}",
                first=f"{first:.6g}",
                level=f"{level:.6g}",
                time=f"{span / 4:.3g}",
            )
        )
    return "\n\n".join(blocks) + "\n"


def _identifier(label: str, taken: set[str]) -> str:
    name = re.sub(r"\W+", "_", label, flags=re.ASCII).strip("_")
    name = name if name[:1].isalpha() else f"x{name}"
    # Headings in another script all come down to `x`.
    for choice in chain([name, f"{name}_"], (f"{name}_{serial}" for serial in count(3))):
        family = {choice, f"d_{choice}", f"{choice}_level", f"{choice}_time"}
        if taken.isdisjoint(family):
            break
    taken |= family
    return choice
