"""The description that agents read. All its figures come from the public episodes."""

import numpy as np

from .model import Array
from .transitions import Transitions, flat
from .words import text

RANGES_SHOWN = 30


def describe(
    opening: str, about: str, public: Transitions, labels: dict[str, list[str]], flaws: list[str]
) -> str:
    return text(
        "description",
        opening=opening.strip(),
        about=about.strip(),
        rows=f"{len(public):,}",
        episodes=len(public.last_rows),
        state=_kind("state", public.states, labels.get("states")),
        action=_kind("action", public.actions, labels.get("actions")),
        rewards=_range(public.rewards),
        flaws="\n".join(flaws),
    )


def labels_of(name: str, values: Array) -> list[str]:
    return [f"{name}{list(index) if index else ''}" for index in np.ndindex(values.shape[1:])]


def _kind(name: str, values: Array, labels: list[str] | None) -> str:
    if values.ndim == 1:
        kind = "an int" if values.dtype.kind == "i" else "a float"
        return f"{kind}{f' ({labels[0]})' if labels else ''}, {_range(values)}."
    kind = f"a NumPy array of {values.dtype} with shape {values.shape[1:]}"
    entries = labels_of(name, values)
    if not labels and len(entries) > RANGES_SHOWN:
        return f"{kind}, {_range(values)}."
    if labels:
        entries = [f"{entry}, {label}" for entry, label in zip(entries, labels, strict=True)]
    lines = (
        f"  - {e}: {_range(column)}" for e, column in zip(entries, flat(values).T, strict=True)
    )
    return "\n".join([f"{kind}:", *lines])


def _range(values: Array) -> str:
    return f"from {values.min():.6g} to {values.max():.6g}"
