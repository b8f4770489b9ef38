"""Writing tables as CSV and JSONL."""

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from atoll.agentsys.journal.folder import writing_to
from atoll.agentsys.journal.tables import Table, read_tables
from atoll.tasks.spec import SpecError


def export_tables(run: Path, out: Path, form: Literal["csv", "jsonl"]) -> list[Path]:
    writers = {"csv": _write_sheet, "jsonl": _write_lines}
    if form not in writers:
        raise SpecError(f"The format should be csv or jsonl, not {form!r}.")
    tables = {out / f"{name}.{form}": table for name, table in read_tables(run).items()}
    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
        for path, table in tables.items():
            writers[form](path, table)
    return list(tables)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(map(_as_text, row) for row in rows)


def _as_text(value: object) -> object:
    """A spreadsheet would run a text that begins like a formula."""
    formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if formula else value


def _write_sheet(path: Path, table: Table) -> None:
    write_csv(path, table.columns, (map(row.get, table.columns) for row in table.rows))


def _write_lines(path: Path, table: Table) -> None:
    with path.open("w") as file:
        for row in table.rows:
            print(json.dumps({name: row.get(name) for name in table.columns}), file=file)
