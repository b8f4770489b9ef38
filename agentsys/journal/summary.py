"""A run at a glance: what `run`, `resume` and `show` print with `--json`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from atoll.agentsys.journal.events import Estimate
from atoll.agentsys.journal.folder import is_live
from atoll.agentsys.journal.history import Commit
from atoll.agentsys.journal.spending import Spending, Tally
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.islands.policy import START

Summary: TypeAlias = dict[str, Any]

SHAPE = 1
"""Raise it when `summarise` changes, so that older runs are summarised from their events."""
MOST_RECORDS = 200
"""Points of the best-so-far curve: enough to draw it, whatever the run's size."""


def read_summary(folder: Path) -> Summary:
    """Takes the same time whatever the run's size, unless it was killed just after an event."""
    with Journal(folder) as journal:
        live = is_live(folder)
        seq, kept = journal.kept_summary()
        if_killed = kept.pop("if_killed", None)
        if kept.pop("shape", None) == SHAPE and (live or seq == journal.last_seq()):
            if live or kept.get("stop_reason"):
                return kept | {"run": str(folder)}
            if isinstance(if_killed, dict):
                return kept | if_killed | {"run": str(folder), "stop_reason": "killed"}
        return summarise(State.read_results(journal), folder, live=live)


def keep_summary(state: State, journal: Journal) -> None:
    more = {"shape": SHAPE, "if_killed": _bills(state.spending.if_killed())}
    journal.keep_summary(summarise(state, Path(), live=True) | more)


def summarise(state: State, folder: Path, *, live: bool = False) -> Summary:
    history, conclusion, stop = state.history, state.conclusion, state.stop
    start = history.commits[START] if history.commits else None
    return {
        "run": str(folder),
        "task": state.task.name,
        "objective": state.spec.objective.model_dump(include={"metric", "goal"}),
        "stop_reason": stop.reason if stop else None if live else "killed",
        "stop_detail": stop.detail if stop else "",
        "sandbox": state.sandbox,
        "isolation": state.spec.isolation,
        "seconds": round(state.elapsed, 3),
        "commits": history.spent,
        "failed_commits": history.failures,
        "evaluations": state.evaluations,
        "analyses": state.analyses,
        **_bills(state.spending),
        "concluded": conclusion is not None,
        "noisy": conclusion.noisy if conclusion else history.noisy,
        "improved": conclusion.improved if conclusion else None,
        "initial": _scores(start, conclusion.initial if conclusion else {}),
        "best": _scores(state.winner, conclusion.best if conclusion else {}),
        "artifacts": list(conclusion.artifacts) if conclusion else [],
        "progress": [
            {"id": c.id, "score": c.score, "seconds": c.elapsed, "usd": c.usd}
            for c in _thinned(history.records)
        ],
        "islands": [
            {
                "id": island.id,
                "model": state.spec.model_of(island.id).name,
                "commits": island.commits,
                "cells": len(history.archive.cells(island.id)),
                "best": best.score if (best := history.island_best.get(island.id)) else None,
            }
            for island in state.islands
        ],
    }


def _thinned(records: list[Commit]) -> list[Commit]:
    step = len(records) // MOST_RECORDS + 1
    return [*records[:-1:step], *records[-1:]]


def _bills(spending: Spending) -> Summary:
    models = {name: _spend(tally) for name, tally in spending.by_model.items()}
    return _spend(spending.total) | {"models": models}


def _spend(tally: Tally) -> Summary:
    return {
        "requests": tally.requests,
        "usd": tally.usd,
        "assumed_usd": tally.assumed_usd,
        "tokens": {
            "input": tally.input,
            "cached_input": tally.cached_input,
            "output": tally.output,
        },
    }


def _scores(commit: Commit | None, fresh: Mapping[str, Estimate]) -> Summary | None:
    if commit is None:
        return None
    grade = commit.grade
    recorded = Estimate(score=grade.score, metrics=grade.metrics, error=grade.error)
    splits = {name: one.model_dump() for name, one in {"search": recorded, **fresh}.items()}
    return {"id": commit.id, "message": commit.event.message, **splits["search"], "splits": splits}
