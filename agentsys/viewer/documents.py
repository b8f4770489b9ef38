"""What the page is told of a run: plain data, drawn from its summary, its state and its audit."""

import json
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from atoll.agentsys.audit.report import Audit, Migrant
from atoll.agentsys.engine.halt import DONE
from atoll.agentsys.journal.events import Manifest
from atoll.agentsys.journal.history import Commit, History
from atoll.agentsys.journal.island import Turn
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.summary import Summary
from atoll.islands.archive import Elite

Document: TypeAlias = dict[str, Any]

TITLE_CHARS = 100
LARGEST_FILE = 8_000_000


@dataclass(frozen=True, slots=True)
class Private:
    """For the run's owner alone, so left out of reports: it may quote hidden data or a path."""

    text: str

    def __str__(self) -> str:
        return self.text


def private(text: str | None) -> Private | None:
    return Private(text) if text else None


def encode(document: object, show: Callable[[Private], str] = lambda one: one.text) -> str:
    """Strict JSON, in which a number that is not finite becomes its name."""
    try:
        return json.dumps(document, allow_nan=False, separators=(",", ":"), default=show)
    except ValueError:
        return encode(json.loads(json.dumps(document, default=show), parse_constant=str))


def overview(summary: Summary) -> Document:
    for side in filter(None, (summary["initial"], summary["best"])):
        for estimate in (side, *side["splits"].values()):
            estimate["error"] = private(estimate["error"])
    done = summary["stop_reason"] in DONE
    return summary | {"stop_detail": private(summary["stop_detail"]), "done": done}


def setup(state: State, notes: Sequence[str]) -> Document:
    spec = state.spec
    return {
        "description": state.task.description,
        "system": state.system,
        "search": spec.search.model_dump(include={"policy", "mode", "islands", "seed"}),
        "budget": spec.budget.model_dump(exclude_none=True),
        "notes": [private(note) for note in (*state.task.notes, *notes)],
        "artifacts": artifacts(state),
    }


def artifacts(state: State) -> Manifest:
    return state.conclusion.artifacts if state.conclusion else {}


def commit_table(state: State, titles: Sequence[str], turn_of: Mapping[int, Turn]) -> Document:
    """Every commit in brief, by column. A commit's id is its place in each."""
    commits = state.history.commits
    return {
        "parent": [commit.parent for commit in commits],
        "island": [commit.island for commit in commits],
        "seq": [commit.seq for commit in commits],
        "score": [commit.score for commit in commits],
        "move": [_opening_move(commit, turn_of.get(commit.id)) for commit in commits],
        "title": list(titles),
    }


def _opening_move(commit: Commit, turn: Turn | None) -> str | None:
    return turn.assignment.move if turn and turn.commits[0] == commit.id else None


def commit(state: State, number: int, made_in: Turn | None) -> Document:
    one = state.history.commits[number]
    event, grade = one.event, one.grade
    return {
        **_version(one),
        **grade.model_dump(include={"metrics", "features", "feedback", "error"}),
        "detail": private(grade.detail) if grade.detail != grade.error else None,
        "parent": None if event.parent is None else _version(state.history.commits[event.parent]),
        "island": event.island,
        "seq": one.seq,
        "message": event.message,
        "copy_of": event.copy_of,
        "turn": turn(made_in) if made_in else None,
    }


def _version(one: Commit) -> Document:
    return {"id": one.id, "score": one.score, "files": one.event.files}


def turn(one: Turn) -> Document:
    choice = one.assignment
    return {
        "number": one.number,
        "seq": one.seq,
        "agent": one.agent.id,
        "move": choice.move,
        "from": choice.commit,
        "instruction": choice.instruction,
        "reasons": choice.reasons,
        "usd": one.spent.usd,
        "tokens": one.spent.tokens,
    }


def grids(state: State, titles: Sequence[str]) -> Document:
    history = state.history
    grids = (history.archive.cells(island.id).items() for island in state.islands)
    return {
        "winning_island": state.winner.island if state.winner else None,
        "axes": list(state.spec.features.items()),
        "bins": state.spec.search.bins,
        "elites": [[_elite(cell, one, history, titles) for cell, one in grid] for grid in grids],
    }


def _elite(cell: tuple[int, ...], one: Elite, history: History, titles: Sequence[str]) -> Document:
    return {
        "cell": cell,
        "id": one.commit,
        "score": history.commits[one.commit].score,
        "features": one.features,
        "title": titles[one.commit],
    }


def file(content: bytes) -> Document:
    size = {"size": len(content)}
    if len(content) > LARGEST_FILE:
        return size
    try:
        return size | {"text": content.decode()}
    except UnicodeDecodeError:
        return size | {"base64": b64encode(content).decode()}


def audited(audit: Audit) -> Mapping[str, Document]:
    """The audit, less what the notebooks show in full, and the migrations, by column."""
    brief = {"commit", "seq", "island", "move", "hypothesis", "added", "removed", "score", "usd"}
    steps = [
        step.model_dump(include=brief | {"gain", "borrowed"}) | {"analyses": len(step.analyses)}
        for step in audit.story.steps
    ]
    migrants = audit.story.migrations
    return {
        "audit": audit.model_dump(include={"findings", "spend", "isolation"}) | {"steps": steps},
        "migrations": {
            name: [getattr(migrant, name) for migrant in migrants] for name in Migrant.model_fields
        },
    }
