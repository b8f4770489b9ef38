"""Finds the table in a user's file, and turns it into columns of numbers."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from atoll.tasks.runtime.errors import Rejected
from atoll.tasks.runtime.numerals import MISSING, is_ambiguous, is_numeral, marks_of, values_of
from atoll.tasks.runtime.sheets import HEAD_LINES, Cell, Line, Sheets

MAX_COLUMNS = 1000
PROBED_CELLS = 2000
DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
SUBTOTAL = re.compile(r"(grand |sub[- ]?)totals?:?", re.IGNORECASE)
STATISTIC = re.compile(
    r"(totals?|sum|count|mean|average|avg|median|min(imum)?|max(imum)?|range|var(iance)?"
    r"|r?sd|sem?|cv|(std?|standard)\.? ?(dev(iation)?|err(or)?)?)[.:]?",
    re.IGNORECASE,
)


class Table:
    """A CSV file or a workbook. What cannot be read raises `Rejected`, with the line and the fix.

    Those messages call the file `params.<key>`, and the other settings by their names here.
    """

    def __init__(
        self,
        path: Path | str,
        key: str = "data",
        *,
        is_header: Callable[[list[str]], bool] = any,
        sheet: str | None = None,
        decimal: str | None = None,
        encoding: str = "utf-8",
    ) -> None:
        if decimal not in (None, *DECIMAL_MARKS):
            raise Rejected(f"params.decimal must be point or comma, not {decimal!r}.")
        self._sheets = Sheets(Path(path), key, sheet, str(encoding))
        self._decimal = decimal
        self._line_numbers: list[int] = []
        self.notes: list[str] = []
        """What was left out, for the user."""
        self.names, body = self._find_header(is_header)
        self.cells = self._columns(body)

    def numbers(self, columns: Sequence[int]) -> dict[int, NDArray[np.float64]]:
        """The values of these columns, with NaN in the gaps."""
        marks = self._decimal_marks(list(columns))
        return {column: self._values(column, mark) for column, mark in marks.items()}

    def is_numeric(self, column: int) -> bool:
        filled = (cell for cell in self.cells[column] if not _is_missing(cell))
        probed = list(islice(filled, PROBED_CELLS))
        return 2 * sum(map(_is_number, probed)) > len(probed)

    def require_numbers(self, column: int, key: str) -> int:
        """Return a column that `params.<key>` stands for, if it is unique and holds numbers."""
        name = self.names[column]
        if self.names.count(name) > 1:
            raise self.error(f"two columns are named {name!r}. Rename one.")
        if not self.is_numeric(column):
            example = next((cell for cell in self.cells[column] if cell != ""), "")
            raise Rejected(
                f"params.{key}: column {name!r} does not hold plain numbers. "
                f"It starts with {str(example)[:40]!r}."
            )
        return column

    def error(self, problem: str, line: int | None = None) -> Rejected:
        return self._sheets.error(problem, line)

    def _find_header(
        self, is_header: Callable[[list[str]], bool]
    ) -> tuple[list[str], Iterator[Line]]:
        """It is the fullest row near the top that passes the test or, failing that, of all."""
        for test in (is_header, any):
            for lines in self._sheets:
                head = list(islice(lines, HEAD_LINES))
                rows = [[_heading(cell) for cell in cells] for _, cells in head]
                header = max(filter(test, rows), key=_words_in, default=[])
                if header and (_words_in(header) or test is not any):
                    return header, chain(head[rows.index(header) + 1 :], lines)
        raise self.error("found no row of column names. Put one above the numbers.")

    def _columns(self, body: Iterator[Line]) -> list[Sequence[Cell]]:
        width, skipped = len(self.names), 0
        if width > MAX_COLUMNS:
            raise self.error(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
        rows: list[list[Cell]] = []
        other_header = None
        for number, cells in self._unswallowed(body):
            if not any(map(_is_number, cells)) or _is_remark(cells[0]) or cells == self.names:
                skipped += 1
                other_header = number if rows and self._is_other_header(cells) else other_header
                continue
            if other_header:
                raise self.error(
                    "another table starts here, with other columns. Give each its own file.",
                    other_header,
                )
            if len(cells) > width and any(map(_is_number, cells[width:])):
                raise self.error(
                    f"this row has {len(cells)} cells under {width} column names. Name every "
                    "column, and put quotes round any number that holds the delimiter.",
                    number,
                )
            if isinstance(cells[0], str) and SUBTOTAL.fullmatch(cells[0]):
                skipped += 1
                continue
            rows.append(cells if len(cells) == width else (cells + [""] * width)[:width])
            self._line_numbers.append(number)
        while rows and _ends_in_a_statistic(rows):
            rows.pop()
            skipped += 1
        if skipped:
            self.notes.append(f"Rows of text or totals left out: {skipped:,}.")
        if not rows:
            raise self.error("there are no rows of numbers under the column names.")
        return list(zip(*rows, strict=True))

    def _unswallowed(self, body: Iterator[Line]) -> Iterator[Line]:
        """A quote that is left open would take the rows below it into its cell, without a word."""
        delimiter, previous = self._sheets.delimiter, 0
        for number, cells in body:
            if delimiter and number > previous + 1:
                for cell in cells:
                    below = [line.split(delimiter) for line in str(cell).splitlines()[1:]]
                    if any(sum(is_numeral(part.strip()) for part in row) > 1 for row in below):
                        raise self.error(
                            "a quote is left open, so the rows below are read as its text. "
                            "Close or remove it.",
                            number - len(below),
                        )
            previous = number
            yield number, cells

    def _is_other_header(self, cells: list[Cell]) -> bool:
        row = {(column, _heading(cell)) for column, cell in enumerate(cells) if cell != ""}
        shares_a_name = any(name in self.names for _, name in row)
        return len(row) > 1 and shares_a_name and not row <= set(enumerate(self.names))

    def _decimal_marks(self, columns: list[int]) -> dict[int, str]:
        """A column's own numbers show its mark, or else those of the rest of the table."""
        if self._decimal:
            return dict.fromkeys(columns, DECIMAL_MARKS[self._decimal])
        shown = {column: self._mark_shown_by(column) for column in columns}
        common = {mark for mark in shown.values() if mark}
        only = common.pop() if len(common) == 1 else None
        return {column: shown[column] or only or self._safe_mark(column) for column in columns}

    def _mark_shown_by(self, column: int) -> str | None:
        marked = (c for c in self.cells[column] if isinstance(c, str) and ("." in c or "," in c))
        return next((marks[0] for marks in map(marks_of, marked) if len(marks) == 1), None)

    def _safe_mark(self, column: int) -> str:
        # Where commas part the cells, a point can only be a decimal point.
        point_is_clear = self._sheets.delimiter == ","
        for line, cell in zip(self._line_numbers, self.cells[column], strict=False):
            if (
                isinstance(cell, str)
                and is_ambiguous(cell)
                and not (point_is_clear and "." in cell)
            ):
                raise self.error(
                    f"{cell!r} could have a decimal mark or a thousands separator. "
                    "Set params.decimal=point or params.decimal=comma.",
                    line,
                )
        return "."

    def _values(self, column: int, mark: str) -> NDArray[np.float64]:
        cells = self.cells[column]
        values = np.array(values_of(cells, mark))
        for row in np.flatnonzero(np.isnan(values)).tolist():
            if not _is_missing(cells[row]):
                raise self.error(
                    f"{str(cells[row])[:40]!r} in column {self.names[column]!r} is not a number "
                    f"with {mark!r} as its decimal mark. Correct it, or empty the cell.",
                    self._line_numbers[row],
                )
        return values


def _heading(cell: Cell) -> str:
    text = cell if isinstance(cell, str) else f"{cell:.15g}"
    return " ".join(unicodedata.normalize("NFC", text).removeprefix("# ").split())


def _words_in(row: list[str]) -> int:
    return sum(bool(name) and not is_numeral(name) for name in row)


def _is_number(cell: Cell) -> bool:
    return not isinstance(cell, str) or is_numeral(cell)


def _is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(MISSING.fullmatch(cell))


def _is_remark(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.startswith("# ")


def _ends_in_a_statistic(rows: list[list[Cell]]) -> bool:
    """A word that its column holds more than once is a category or a unit, such as `min`."""
    return any(
        isinstance(cell, str)
        and (SUBTOTAL.fullmatch(cell) or STATISTIC.fullmatch(cell))
        and sum(row[column] == cell for row in rows) == 1
        for column, cell in enumerate(rows[-1])
    )
