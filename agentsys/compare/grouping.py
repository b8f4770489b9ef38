"""Sorting runs into tasks, whose scores are alike, and those into variants."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from atoll.agentsys.compare.likeness import differing, scoring_differences, settings_of
from atoll.agentsys.compare.records import Record

_TELLING = ("model.name", "search.policy", "search.mode")
"""Keys that name a variant better than those which tend to change with them."""


@dataclass(frozen=True, slots=True)
class Variant:
    name: str
    settings: dict[str, Any]
    """Those in which the task's variants differ."""
    runs: list[Record]


@dataclass(frozen=True, slots=True)
class Group:
    task: str
    variants: list[Variant]

    @property
    def example(self) -> Record:
        return self.variants[0].runs[0]


def group(records: Sequence[Record]) -> list[Group]:
    piles: list[list[Record]] = []
    for record in sorted(records, key=lambda record: record.label.place if record.label else 0):
        pile = next((pile for pile in reversed(piles) if not unlike(pile[0], record)), None)
        if pile is None:
            piles.append(pile := [])
        pile.append(record)
    names = _numbered([one.label.task if one.label else one.given.name for one, *_ in piles])
    return [Group(name, _variants(pile)) for name, pile in zip(names, piles, strict=True)]


def unlike(one: Record, other: Record) -> list[str]:
    """What keeps the scores of two runs from being compared."""
    if one.label and other.label and _study_of(one) == _study_of(other):
        # A study says which runs are one task, and its variants may set `params`.
        if one.label.task != other.label.task:
            return ["their task"]
        return scoring_differences(one.prepared, other.prepared, with_params=False)
    return scoring_differences(one.prepared, other.prepared)


def _study_of(record: Record) -> Path:
    return record.folder.absolute().parent.parent.parent


def _variants(records: list[Record]) -> list[Variant]:
    piles: dict[tuple[str, str], list[Record]] = {}
    for record in records:
        key = json.dumps(settings_of(record.given), sort_keys=True)
        piles.setdefault((record.label.variant if record.label else "", key), []).append(record)
    settings = [settings_of(pile[0].given) for pile in piles.values()]
    keys = differing(*settings)
    names = [name for name, _ in piles]
    if not all(names) or len(set(names)) < len(names):
        spelt = _spelt_out(settings, keys)
        names = [f"{name} {text}".strip() or "all" for name, text in zip(names, spelt, strict=True)]
    return [
        Variant(name, {key: own.get(key) for key in keys}, pile)
        for name, own, pile in zip(_numbered(names), settings, piles.values(), strict=True)
    ]


def _spelt_out(settings: list[dict[str, Any]], keys: list[str]) -> list[str]:
    """Name each by as few settings as tell them all apart."""
    names = [""] * len(settings)
    for key in sorted(keys, key=lambda key: key not in _TELLING):
        pairs = zip(names, settings, strict=True)
        longer = [f"{name} {assignment(key, own.get(key))}".strip() for name, own in pairs]
        if len(set(longer)) > len(set(names)):
            names = longer
    return names


def assignment(key: str, value: Any) -> str:
    return f"{key}={value if isinstance(value, str) else json.dumps(value)}"


def _numbered(names: list[str]) -> list[str]:
    counts = Counter(names)
    return [
        f"{name} ({names[: index + 1].count(name)})" if counts[name] > 1 else name
        for index, name in enumerate(names)
    ]
