"""What `prepare` leaves for the other functions: the columns, and the rows of each split."""

import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .expression import Array

CSV_ROWS = 10_000
INDEX = "held_out/dataset.json"


class Variable(NamedTuple):
    name: str
    """As the equation spells it."""
    column: str
    description: str = ""
    unit: str = ""

    @property
    def label(self) -> str:
        has_unit = not self.unit or self.column.endswith((f"({self.unit})", f"[{self.unit}]"))
        return self.column if has_unit else f"{self.column} ({self.unit})"


class Dataset(NamedTuple):
    variables: Sequence[Variable]
    """The target, then the inputs. Arrays of rows have a line for each."""
    splits: Sequence[str]
    notes: Sequence[str]
    """What was done with the user's table. They quote no value, since agents see them."""
    truth: str | None

    @classmethod
    def load(cls) -> "Dataset":
        variables, *rest = json.loads(Path(INDEX).read_bytes())
        return cls([Variable(*fields) for fields in variables], *rest)

    @property
    def target(self) -> str:
        return self.variables[0].name

    @property
    def inputs(self) -> list[str]:
        return [variable.name for variable in self.variables[1:]]

    def rows(self, split: str) -> Array:
        return np.asarray(np.load(_path(split), mmap_mode="r"))

    def files(self, rows: Mapping[str, Array]) -> dict[str, dict[str, bytes]]:
        """The `public` and `private` files from which `load` and `rows` read."""
        arrays = {_path(split): _as_npy(array) for split, array in rows.items()}
        table = io.StringIO()
        header = ",".join([self.target, *self.inputs])
        np.savetxt(table, rows["search"].T[:CSV_ROWS], "%s", ",", header=header, comments="")
        public = {"train.csv": table.getvalue().encode(), "train.npy": arrays.pop("train.npy")}
        return {"public": public, "private": {**arrays, INDEX: json.dumps(self).encode()}}


def _path(split: str) -> str:
    return "train.npy" if split == "search" else f"held_out/{split}.npy"


def _as_npy(array: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(array))
    return file.getvalue()
