"""`atoll verify` and `atoll replay`."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

from rich.console import RenderableType
from rich.status import Status
from rich.text import Text

from atoll.agentsys.audit import replaying, verifying
from atoll.agentsys.audit.rechecking import Comparison
from atoll.agentsys.audit.tape import Divergence
from atoll.agentsys.cli.audit_layout import show, table
from atoll.agentsys.cli.loading import ask_consent
from atoll.agentsys.cli.terminal import STARTING, console, count, print_json, quoted, styled
from atoll.tasks.consent import Trust
from atoll.tasks.task import SHARED

SHOWN_LINES = 8
_OUTCOMES = {
    "same": ("the same", "green"),
    "within_noise": ("within noise", "green"),
    "different": ("DIFFERENT", "bold red"),
}


def verify(run: Path, overrides: Sequence[str], *, trust: bool, as_json: bool) -> bool:
    with _waiting(trust) as (_, consent):
        result = asyncio.run(verifying.verify(run, overrides, trust=consent))
    print_json(result.model_dump()) if as_json else show(_verification(result))
    return result.ok


def replay(run: Path, overrides: Sequence[str], after: int, *, trust: bool, as_json: bool) -> bool:
    with _waiting(trust) as (status, consent):

        def progress(seq: int, last: int) -> None:
            status.update(f"Replaying event {seq:,} of {last:,}")

        result = asyncio.run(
            replaying.replay(run, overrides, trust=consent, after=after, progress=progress)
        )
    print_json(result.model_dump()) if as_json else show(_replay(result))
    return result.ok


@contextmanager
def _waiting(trust: bool) -> Iterator[tuple[Status, Trust]]:
    """A spinner, and a way to ask for consent that it does not draw over."""
    with console(stderr=True).status(STARTING) as status:

        def ask(file: Path, settings: Sequence[str]) -> bool:
            status.stop()
            agreed = ask_consent(file, settings)
            status.start()
            return agreed

        yield status, trust or ask


def _verification(result: verifying.Verification) -> Iterator[RenderableType]:
    title = "The winner" if result.concluded else "The best so far"
    yield styled(f"{title}, commit {result.commit}, in a fresh {result.sandbox} sandbox:", "bold")
    yield table(["split", "recorded", "fresh", "", "runs"], map(_row, result.splits))
    for one in result.splits:
        if one.outcome == "different" and one.error:
            yield styled(f"It failed on {one.split}:\n{one.error}", "red")
    if result.altered:
        yield styled(f"best/ does not hold the winner's {', '.join(result.altered[:10])}.", "red")
    if result.recorded_verdicts:
        yield styled("The judge's verdicts are the recorded ones: no model was asked.")
    if result.isolation == "shared":
        yield styled(f"{SHARED} A forged score would be the same again.", "yellow")
    yield styled("Verified.", "bold green") if result.ok else styled("Not verified.", "bold red")


def _row(one: Comparison) -> list[str | Text]:
    outcome = styled(*_OUTCOMES[one.outcome])
    return [one.split, _value(one.recorded), _value(one.fresh), outcome, str(one.repeats)]


def _value(value: float | None) -> str:
    return "failed" if value is None else f"{value:.10g}"


def _replay(result: replaying.Replay) -> Iterator[RenderableType]:
    yield styled(
        f"{count(result.decisions, 'decision')}, {count(result.tool_results, 'tool result')} and "
        f"{count(result.scores, 'score')} came out as recorded. Sandbox: {result.sandbox or '-'}."
    )
    if result.noisy_scores:
        yield styled(f"Scores are noisy: {result.noisy_scores:,} agree only within their noise.")
    if result.unrepeatable:
        yield styled(
            f"Not checked: {count(len(result.unrepeatable), 'analysis', 'analyses')} whose result "
            f"differs each time, the first at event {result.unrepeatable[0]}.",
            "yellow",
        )
    if result.divergence:
        yield from _divergence(result.divergence, quoted(result.run))
    else:
        yield styled(f"No divergence in {count(result.events, 'event')}.", "bold green")


def _divergence(found: Divergence, run: str) -> Iterator[Text]:
    where = "" if found.island is None else f", on island {found.island}"
    yield styled(f"First divergence at event {found.seq}{where}. {found.detail}", "bold red")
    sides = [
        (value if isinstance(value, str) else _value(value)).split("\n")
        for value in (found.recorded, found.replayed)
    ]
    first = next((n for n, (a, b) in enumerate(zip_longest(*sides)) if a != b), 0)
    for title, lines in zip(("recorded", "replayed"), sides, strict=True):
        yield styled(f"{title}{f', from line {first + 1}' if first else ''}:", "dim")
        yield from (styled(f"  {line[:400]}") for line in lines[first : first + SHOWN_LINES])
    yield styled(f"See it:  atoll log {run} --seq {found.seq}", "dim")
    yield styled(f"Go on:   atoll replay {run} --after {found.seq}", "dim")
