"""What `prepare` leaves for the other functions."""

import io
import json
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from .model import Array
from .splitting import GAP, PUBLIC
from .transitions import Transitions

ARRAYS, FACTS, PUBLIC_FILE = "held_out/rows.npz", "held_out/facts.json", "public_episodes.npz"


@dataclass(frozen=True)
class Dataset:
    rows: Transitions
    """All that were recorded."""
    parts: Array
    """For each row: a split's name, `PUBLIC` or `UNUSED`."""
    is_new: Array
    """Where no public row has the same state and action."""
    tolerance: float
    labels: list[str]
    """Of the entries of a state."""
    notes: list[str]

    @classmethod
    def load(cls) -> "Dataset":
        with np.load(ARRAYS) as arrays:
            rows = Transitions(*(arrays[field.name] for field in fields(Transitions)))
            return cls(
                rows, arrays["parts"], arrays["is_new"], *json.loads(Path(FACTS).read_bytes())
            )

    @property
    def splits(self) -> list[str]:
        return ["search", *(name for name in ("validation", "test") if name in self.parts)]

    @property
    def public(self) -> Transitions:
        return self.rows[self.parts == PUBLIC]

    def scored_on(self, split: str) -> tuple[Transitions, Array]:
        """Its rows and their `is_new`. Data too small to split is scored on its public rows."""
        chosen = np.flatnonzero(self.parts == (split if split in self.parts else PUBLIC))
        rows = self.rows[chosen]
        pieces = rows.in_pieces()
        # The first state of a piece gives away the last answers of the one before.
        joins = np.setdiff1d(pieces.last_rows, rows.last_rows)
        is_fair = ~np.isin(np.arange(len(rows)), joins[:, None] - np.arange(GAP))
        return pieces[is_fair], self.is_new[chosen][is_fair]

    def files(self) -> dict[str, dict[str, bytes]]:
        """The `public` and `private` files, from which `load` reads."""
        everything = _npz({**vars(self.rows), "parts": self.parts, "is_new": self.is_new})
        facts = json.dumps([self.tolerance, self.labels, self.notes]).encode()
        return {
            "public": {PUBLIC_FILE: _npz(vars(self.public))},
            "private": {ARRAYS: everything, FACTS: facts},
        }


def _npz(arrays: dict[str, Array]) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()
