"""A run, opened from its folder."""

from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from atoll.agentsys.api.arguments import Place, path_of
from atoll.agentsys.journal.exporting import export_tables
from atoll.agentsys.journal.hints import leave_hint
from atoll.agentsys.journal.selection import Selection
from atoll.agentsys.journal.store import Journal
from atoll.agentsys.journal.summary import Summary, read_summary
from atoll.agentsys.journal.tables import Table, read_tables
from atoll.tasks.spec import SpecError

if TYPE_CHECKING:
    from pandas import DataFrame

    from atoll.agentsys.audit import Audit

_WHOLE_NUMBERS = ("island", "turn", "agent", "parent", "copy_of")


class Run:
    """What it reads, it reads once. Open a live run again to see how it has gone on."""

    def __init__(self, folder: Place) -> None:
        self.folder = path_of(folder)
        self.summary: Summary = read_summary(self.folder)
        """What `atoll show --json` prints."""

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        summary = self.summary
        result = f"{summary['objective']['metric']} {self.score}, {summary['commits']} commits"
        state = f"stopped: {summary['stop_reason']}" if summary["stop_reason"] else "running"
        return f"<atoll.Run {str(self.folder)!r}: {result}, {state}>"

    @property
    def score(self) -> float | None:
        """The winner's, on the search split; until there is one, the best so far."""
        return self.summary["best"]["score"] if self.summary["best"] else None

    def files(self, commit: int | None = None) -> dict[str, bytes]:
        """A commit's program, by path. By default, the winner's."""
        number = (self.summary["best"] or {"id": 0})["id"] if commit is None else commit
        with Journal(self.folder) as journal:
            events = self.log(commit=number, type="commit")
            return dict(journal.files(next(e for e in events if e["id"] == number)["files"]))

    @property
    def commits(self) -> "DataFrame":
        return _frame(self._tables["commits"], "id")

    @property
    def analyses(self) -> "DataFrame":
        return _frame(self._analyses, "seq")

    @property
    def requests(self) -> "DataFrame":
        return _frame(self._tables["requests"], "seq")

    @property
    def decisions(self) -> "DataFrame":
        return _frame(self._tables["decisions"], "turn")

    def log(
        self,
        *,
        island: int | Collection[int] = (),
        type: str | Collection[str] = (),
        commit: int | Collection[int] = (),
        text: str = "",
        follow: bool = False,
    ) -> Iterator[dict[str, Any]]:
        """The events that `atoll log --jsonl` prints, under the same filters."""
        selection = Selection(_several(island), _several(type), _several(commit), text=text)
        return (entry.as_dict() for entry in selection.entries(self.folder, follow=follow))

    def export(self, out: Place, format: Literal["csv", "jsonl"] = "csv") -> list[Path]:
        """Write the four tables into a folder."""
        return export_tables(self.folder, path_of(out), format)

    def audit(self) -> "Audit":
        """How the winner was found, whether anyone cheated, and where the money went."""
        from atoll.agentsys.audit import audit

        return audit(self.folder)

    def report(self, out: Place) -> None:
        """Write the run as one HTML file."""
        from atoll.agentsys.cli.viewing import write_report

        write_report(self.folder, path_of(out))

    def say(self, text: str, island: int | None = None) -> None:
        """Hand a hint to the agents."""
        leave_hint(self.folder, text, island)

    @cached_property
    def _end(self) -> tuple[int, float | None]:
        """The `seq` and time at which every table ends, so that those of a live run agree."""
        with Journal(self.folder) as journal:
            seq = journal.last_seq()
            return seq, journal.time_of(seq)

    def _last_seq(self) -> int:
        seq, time = self._end
        with Journal(self.folder) as journal:
            if journal.time_of(seq) != time:
                raise SpecError(f"{self.folder} was replaced since it was opened. Open it again.")
        return seq

    @cached_property
    def _tables(self) -> dict[str, Table]:
        return read_tables(self.folder, self._last_seq(), analyses=False)

    @cached_property
    def _analyses(self) -> Table:
        return read_tables(self.folder, self._last_seq())["analyses"]


def open(run: Place) -> Run:
    """Open a run's folder, whether the run is finished or not."""
    return Run(run)


def _frame(table: Table, index: str) -> "DataFrame":
    from pandas import DataFrame

    types = {column: "Int64" for column in _WHOLE_NUMBERS if column in table.columns}
    return DataFrame(table.rows, columns=table.columns).astype(types).set_index(index)


def _several(given: Any) -> list[Any]:
    values = [given] if isinstance(given, str) or not isinstance(given, Collection) else given
    # A number out of a frame is NumPy's, which SQLite would take for bytes.
    return [value if isinstance(value, str) else int(value) for value in values]
