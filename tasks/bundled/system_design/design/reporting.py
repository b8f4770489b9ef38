"""The result of a run, as a page with its pictures."""

import re
from collections.abc import Iterable, Sequence

from atoll import Context

from .aim import SPLITS
from .changes import Change
from .facts import measure
from .language import Model, Record, parse
from .showing import legible, pictures, plots, shown_variables
from .study import Study, faults_rejected
from .words import percent_change, signed, text

DRAWN_CHANGES = 30
MOST_RIVALS = 8
NEAR = 0.25
"""A near-best model falls short of the winner by at most this share of the winner's gain."""
_MARKUP = re.compile(r"[\\`*\[\]<>|&!#$~]|(?<!\w)_|_(?!\w)")


def report(study: Study, model: Model, context: Context) -> dict[str, str | bytes]:
    rivals, changes = _near_best(context), study.changes(model)
    files = pictures(study, model, rivals)
    if bars := _bars(changes, [study.changes(rival) for rival in rivals]):
        files["changes.png"] = plots.changes(bars)
    with faults_rejected():
        before, after, *others = (
            study.aim.runs(m, "search") for m in (study.start, model, *rivals)
        )
    files["report.md"] = (
        text(
            "report",
            aim=_plain(study.aim.statement()),
            notes="".join(f"\n\n{_plain(note)}" for note in study.aim.notes()),
            scores=_distances(study, model) if study.aim.settings.record else "",
            outcomes=_outcomes(study, before, after, others),
            rivals=len(rivals),
            changes=_changes(changes) + ("\n\n![Changes](changes.png)" if bars else ""),
            path=_path(study, context),
        )
        + "\n"
    )
    return files


def _near_best(context: Context) -> list[Model]:
    scores = {finalist.id: finalist.score for finalist in context.finalists}
    first, last = context.lineage[0], context.lineage[-1]
    if last.id not in scores:
        return []
    margin = NEAR * abs(scores[last.id] - scores.get(first.id, first.score or 0.0))
    near = [
        finalist
        for finalist in context.finalists
        if finalist.id not in (first.id, last.id)
        and abs(finalist.score - scores[last.id]) <= margin
    ]
    return [parse(finalist.source) for finalist in near[:MOST_RIVALS]]


def _distances(study: Study, model: Model) -> str:
    rivals = {"winner": "", "starting model": "_start", "a constant": "_constant"}
    rows = [
        [split, metric, *(f"{scores[metric + ending]:.4g}" for ending in rivals.values())]
        for split in SPLITS
        for scores in [study.score(model, split)]
        for metric in ("l1", "dtw", "wasserstein")
    ]
    return text("report_distances", table=_table(["rows", "distance", *rivals], rows)) + "\n\n"


def _outcomes(
    study: Study, before: list[Record], after: list[Record], others: list[list[Record]]
) -> str:
    rows = []
    for variable in shown_variables(study):
        name = variable.name
        for figure in ("final", "peak") if name in after[0].columns else ():
            old, new = measure(figure, name, before), measure(figure, name, after)
            near = [measure(figure, name, runs) for runs in others if name in runs[0].columns]
            spread = f"{min(near):.4g} to {max(near):.4g}" if near else ""
            change = signed(percent_change(old, new))
            rows.append([variable.label, figure, f"{old:.4g}", f"{new:.4g}", change, spread])
    return _table(["variable", "value", "before", "after", "change", "near-best"], rows)


def _changes(changes: Sequence[Change]) -> str:
    rows = [[c.variable.label, c.variable.kind, c.summary(), c.new_form()] for c in changes]
    header = ["variable", "kind", "change", "new equation"]
    width = 4 if any(row[3] for row in rows) else 3
    return _table(header[:width], [row[:width] for row in rows]) if rows else "Nothing."


def _bars(changes: Sequence[Change], rivals: Sequence[Sequence[Change]]) -> list["plots.Bar"]:
    drawable = [change for change in changes if 0 < abs(change.largest) < float("inf")]
    return [
        plots.Bar(
            legible(change.variable, change.variable.label),
            change.largest,
            [_largest(rival, change.variable.name) for rival in rivals],
        )
        for change in sorted(drawable, key=lambda change: -abs(change.largest))[:DRAWN_CHANGES]
    ]


def _largest(changes: Sequence[Change], name: str) -> float:
    change = next((change for change in changes if change.variable.name == name), None)
    return 0.0 if change is None else change.largest if change.numbers else float("nan")


def _path(study: Study, context: Context) -> str:
    lines = []
    for step in context.lineage:
        outcome = "failed" if step.score is None else f"{step.score:.5g}"
        lines.append(f"- **Commit {step.id}, {outcome}.** {_plain(step.message)}")
        if study.aim.settings.goal and step.score is not None:
            verdict, _, _digest = step.feedback.rpartition("\n\n")
            lines.append(f"  > {_plain(verdict)}")
    return "\n".join(lines)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(_plain, header), ["---"] * len(header), *(map(_plain, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _plain(words: str) -> str:
    """On one line, with nothing that Markdown or a terminal would act on."""
    printable = "".join(mark if mark.isprintable() else " " for mark in words)
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable.split()))
