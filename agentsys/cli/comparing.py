"""`atoll compare`: run a study, or read runs that exist, and report on them."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import typer

from atoll.agentsys.cli.errors import FAILED, INTERRUPTED
from atoll.agentsys.cli.loading import ask_consent
from atoll.agentsys.cli.progress import Progress
from atoll.agentsys.cli.searching import until_signalled
from atoll.agentsys.cli.terminal import console, dollars, one_line, print_json, styled
from atoll.agentsys.compare.files import made
from atoll.agentsys.compare.grid import REPORT, RUNS, Cell, plan
from atoll.agentsys.compare.records import Record, find_runs, read_record
from atoll.agentsys.compare.running import COMPLETE, Ledger, run_grid
from atoll.agentsys.compare.study import read_study, shipped_studies
from atoll.agentsys.engine.halt import Halt
from atoll.agentsys.engine.run import Observer
from atoll.agentsys.engine.together import run_to_end
from atoll.agentsys.journal.folder import held, writing_to
from atoll.tasks.spec import SpecError
from atoll.tasks.wording import suggest


@dataclass(frozen=True, slots=True)
class Call:
    words: Sequence[str]
    model: str | None
    out: Path | None
    trust: bool
    dry_run: bool
    as_json: bool

    def again(self, *changes: str) -> str:
        """The same command, to be pasted."""
        keys = [change.partition("=")[0] for change in changes]
        words = [word for word in self.words if word.partition("=")[0] not in keys]
        options = [
            *(["--model", self.model] if self.model else []),
            *(["--out", str(self.out)] if self.out else []),
            *["--trust"] * self.trust,
            *["--json"] * self.as_json,
        ]
        return shlex.join(["atoll", "compare", *words, *changes, *options])

    def say(self, text: str, style: str = "") -> None:
        with suppress(OSError):  # the terminal may be gone
            console(stderr=self.as_json).print(styled(text, style))


def compare(call: Call) -> None:
    first, studies = call.words[0], shipped_studies()
    path = Path(os.path.expanduser(first))
    if first in studies or os.path.isfile(path):
        _study(studies.get(first, path), call)
    elif os.path.isdir(path):
        _runs(call)
    else:
        raise SpecError(f"{first!r} is no study, run or folder of runs. {suggest(first, studies)}")


def _study(file: Path, call: Call) -> None:
    study = read_study(file, [*[f"model.name={call.model}"] * bool(call.model), *call.words[1:]])
    grid = plan(study, call.out, call.trust or ask_consent, need_keys=not call.dry_run)
    if call.dry_run:
        _show_plan(Ledger(grid), call)
        return
    with held(made(grid.out)):
        ledger = Ledger(grid)
        call.say(f"{file.stem} -> {grid.out}. {_standing(ledger)}", "bold")
        if study.design.description:
            call.say(one_line(study.design.description, 200))
        halt = _until_stopped(ledger, call)
        progress = {"stop_reason": halt.reason, "stop_detail": halt.detail, **_progress(ledger)}
        if halt.reason != "interrupted":
            _report(ledger.records, grid.out / REPORT, call, progress)
        elif call.as_json:
            print_json(progress)
    _end(halt, ledger, call)


def _until_stopped(ledger: Ledger, call: Call) -> Halt:
    @contextmanager
    def watch(cell: Cell) -> Iterator[Observer]:
        cells = ledger.grid.cells
        call.say(f"\nRun {cells.index(cell) + 1} of {len(cells)}: {cell}. {_spent(ledger)}", "bold")
        with Progress(console(stderr=call.as_json)) as progress:
            yield progress.observe

    work = partial(run_grid, ledger, watch, call.trust)
    return run_to_end(until_signalled(work)) or Halt("interrupted")


def _end(halt: Halt, ledger: Ledger, call: Call) -> None:
    call.say(_standing(ledger), "bold")
    if halt.reason == "usd":
        raised = call.again(f"usd={2 * ledger.grid.usd or 10:g}")
        call.say(f"Stopped by the study's cap. To go on, raise it, as in: {raised}", "yellow")
    elif halt.reason != COMPLETE:
        call.say(f"Stopped: {halt.reason}. {halt.detail}".strip(), "red")
        call.say(f"Nothing is lost. To go on: {call.again()}")
        raise typer.Exit(INTERRUPTED if halt.reason == "interrupted" else FAILED)


def _show_plan(ledger: Ledger, call: Call) -> None:
    grid = ledger.grid
    runs = [
        {
            "task": cell.label.task,
            "variant": cell.label.variant,
            "seed": cell.task.spec.search.seed,
            "run": str(cell.folder),
            "stop_reason": record.ending if (record := ledger.record(cell)) else None,
            "spec": cell.task.spec.model_dump(mode="json"),
        }
        for cell in grid.cells
    ]
    if call.as_json:
        print_json({**_progress(ledger), "max_usd": grid.most_usd, "runs": runs})
        return
    for cell, run in zip(grid.cells, runs, strict=True):
        spec = cell.task.spec
        budget = spec.budget.model_dump(exclude_none=True, exclude=None if cell.paid else {"usd"})
        limits = " ".join(f"budget.{key}={value:g}" for key, value in budget.items())
        state = f"  (stopped: {run['stop_reason']})" if run["stop_reason"] else ""
        call.say(f"{cell}: {spec.model_of(0).name} {limits}{state}")
    call.say(f"{_standing(ledger)} Folder: {grid.out}")
    call.say(f"Most it can cost: {dollars(grid.most_usd)}", "bold")


def _progress(ledger: Ledger) -> dict[str, Any]:
    return {
        "out": str(ledger.grid.out),
        "planned": len(ledger.grid.cells),
        "finished": ledger.finished,
        "usd": ledger.usd,
        "cap_usd": ledger.grid.usd,
    }


def _standing(ledger: Ledger) -> str:
    return f"{ledger.finished} of {len(ledger.grid.cells)} runs finished. {_spent(ledger)}"


def _spent(ledger: Ledger) -> str:
    return f"Spent {dollars(ledger.usd)} of {dollars(ledger.grid.usd)}."


def _runs(call: Call) -> None:
    from atoll.agentsys.compare.caveats import apart
    from atoll.agentsys.compare.grouping import group

    if call.model or call.dry_run:
        raise SpecError("--model and --dry-run are for a study. These runs are made already.")
    found = [read_record(run) for word in call.words for run in _runs_in(word)]
    records = _distinct(found)
    groups = group([record for record in records if record.finished])
    if not groups:
        listed = "".join(f"\n  {record.folder}: {record.ending}" for record in records[:10])
        raise SpecError(f"None of these runs has finished:{listed}")
    if len(groups) > 1 and all(len(one.variants) == 1 for one in groups):
        raise SpecError(
            f"These runs are of unlike tasks: {apart(groups[1], groups[0])}.\n"
            "Name runs whose scores mean the same."
        )
    out = call.out or Path(RUNS, "comparison")
    _report(records, out, call, {"out": str(out), "usd": sum(record.usd for record in records)})


def _runs_in(word: str) -> list[Path]:
    if not os.path.isdir(word):
        hint = "Settings are for a study." if "=" in word else "Name runs, or folders of runs."
        raise SpecError(f"{word!r} is not a folder. {hint}")
    if not (runs := list(find_runs(Path(word)))):
        raise SpecError(f"{word} is not a run, and holds none.")
    return runs


def _distinct(records: Sequence[Record]) -> list[Record]:
    """A run that is named twice, or was copied, is still one run."""
    firsts: dict[tuple[int, int], Record] = {}
    for record in records:
        firsts.setdefault((record.identity, record.commits), record)
    return list(firsts.values())


def _report(records: Sequence[Record], out: Path, call: Call, more: dict[str, Any]) -> None:
    # SciPy and Matplotlib take seconds to import.
    from atoll.agentsys.compare.plots import write_plot
    from atoll.agentsys.compare.report import report_on
    from atoll.agentsys.compare.sheets import write_sheets
    from atoll.agentsys.compare.tables import render

    report = report_on(records)
    with writing_to(made(out)):
        plots = (write_plot(task, out) for task in report.tasks if not task.pooled)
        files = [*write_sheets(report, out), *plots]
    if call.as_json:
        print_json({**more, **asdict(report), "files": list(map(str, files))})
        return
    screen = console()
    for part in render(report):
        screen.print(part)
    call.say(f"In {out}: {', '.join(file.name for file in files)}")
