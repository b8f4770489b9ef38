"""A file as rows of text cells, whichever program saved it."""

import codecs
import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from atoll.tasks.runtime.errors import Rejected
from atoll.tasks.runtime.numerals import is_numeral

Cell: TypeAlias = str | float
Line: TypeAlias = tuple[int, list[Cell]]
"""A row with its number in the file."""

HEAD_LINES = 200
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
# Where two fit as well the earlier wins: `1,5;2,5` is two numbers.
DELIMITERS = "\t;,| "


@dataclass(frozen=True)
class Sheets:
    path: Path
    key: str
    """The entry of `params` that names the file."""
    sheet: str | None
    encoding: str

    def __iter__(self) -> Iterator[Iterator[Line]]:
        """The tables in the file, each without its empty rows."""
        delimiter = self.delimiter
        for lines in [self._split(self._decoded(), delimiter)] if delimiter else self._workbook():
            yield (line for line in lines if line[1].count("") < len(line[1]))

    @cached_property
    def delimiter(self) -> str | None:
        if self.path.suffix.lower() in WORKBOOKS:
            return None
        head = list(islice(self._decoded(), HEAD_LINES))

        def merit(delimiter: str) -> tuple[int, int]:
            rows = [cells for _, cells in self._split(iter(head), delimiter)]
            numeric = sum(sum(is_numeral(str(cell)) for cell in cells) > 1 for cells in rows)
            return numeric, 0 if numeric or delimiter == " " else sum(len(row) > 1 for row in rows)

        return max(DELIMITERS, key=merit)

    def error(self, problem: str, line: int | None = None) -> Rejected:
        where = "" if line is None else f", line {line}"
        return Rejected(f"params.{self.key}: {self.path.name}{where}: {problem}")

    def _decoded(self) -> Iterator[str]:
        try:
            name = "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
            with self.path.open(encoding=name, newline="") as file:
                yield from file
        except (UnicodeError, LookupError):
            raise self.error(
                f"it is not {self.encoding} text. Save it as UTF-8, or name its encoding, as in "
                "params.encoding=cp1252 or params.encoding=utf-16."
            ) from None

    def _split(self, lines: Iterator[str], delimiter: str) -> Iterator[Line]:
        if delimiter == " ":
            lines = (line.lstrip("# ").replace("\t", " ").rstrip() + "\n" for line in lines)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                yield reader.line_num, [cell.strip() for cell in cells]
        except csv.Error as error:
            raise self.error(f"{error}. Is a quote left open?", reader.line_num) from None

    def _workbook(self) -> Iterator[Iterator[Line]]:
        calamine = import_module("python_calamine")  # Only a task that reads workbooks has it.
        try:
            book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(self.path.read_bytes()))
            if self.sheet is not None and self.sheet not in book.sheet_names:
                raise Rejected(
                    f"params.sheet: {self.path.name} has no {self.sheet!r}, "
                    f"only {book.sheet_names}."
                )
            for name in book.sheet_names if self.sheet is None else [self.sheet]:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                if sheet.height:
                    yield enumerate((list(map(_cell, row)) for row in sheet.iter_rows()), 1)
        except calamine.CalamineError as error:
            raise self.error(f"it cannot be read as a workbook: {error}") from None


def _cell(value: Any) -> Cell:
    return float(value) if type(value) in (int, float) else str(value).strip()
