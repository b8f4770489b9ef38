"""A run's summary, for a person."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rich.table import Column, Table
from rich.text import Text

from atoll.agentsys.cli.terminal import (
    console,
    count,
    dollars,
    duration,
    number,
    one_line,
    print_json,
    quoted,
    styled,
)
from atoll.agentsys.engine.halt import BUDGETS, DONE
from atoll.agentsys.journal.folder import ARTIFACTS, BEST, PATCH
from atoll.agentsys.journal.summary import Summary
from atoll.islands.policy import START
from atoll.tasks.spec import OFFLINE
from atoll.tasks.task import SHARED

HEADLINE = "summary.txt"
"""The artifact in which an evaluator says what the result is."""
HEADLINE_CHARS = 3000


def print_summary(summary: Summary, *, as_json: bool) -> None:
    screen = console(stderr=as_json)
    if as_json:
        print_json(summary)
    else:
        screen.print()
        screen.print(*_account(summary), sep="\n")
        if summary["best"]:
            screen.print("", _scores(summary), "", sep="\n", end="")
            screen.print(*_result(summary), sep="\n")
    for line in _ending(summary):
        screen.print(line)


def _account(summary: Summary) -> Iterator[Text]:
    objective = summary["objective"]
    yield styled(f"{summary['task']}: {objective['goal']} {objective['metric']}", "bold")
    yield styled(
        f"{count(summary['commits'], 'commit')} ({summary['failed_commits']:,} failed), "
        f"{count(summary['analyses'], 'analysis', 'analyses')} and "
        f"{count(summary['evaluations'], 'evaluation')} "
        f"in {duration(summary['seconds'])}. Sandbox: {summary['sandbox'] or 'not started'}."
    )
    if summary["isolation"] == "shared":
        yield styled(SHARED, "yellow")
    for name, spend in summary["models"].items():
        yield styled(f"{name}: {'not an LLM, and free.' if name == OFFLINE else _bill(spend)}")


def _bill(spend: Summary) -> str:
    tokens, assumed = spend["tokens"], spend["assumed_usd"]
    cached = tokens["cached_input"] / tokens["input"] if tokens["input"] else 0
    unknown = f" Of that, {dollars(assumed)} is the worst case of requests with no bill."
    return (
        f"{dollars(spend['usd'])} for {count(spend['requests'], 'request')}, "
        f"{tokens['input']:,} tokens in ({cached:.0%} cached) and {tokens['output']:,} out."
        f"{unknown if assumed else ''}"
    )


def _scores(summary: Summary) -> Table:
    right = (Column(title, justify="right") for title in ("start", "best", "change"))
    table = Table("split", *right, box=None, header_style="dim", padding=(0, 2), pad_edge=False)
    for split, best in summary["best"]["splits"].items():
        start = summary["initial"]["splits"][split]
        change = _change(start["score"], best["score"])
        table.add_row(styled(split), _estimate(start), styled(_estimate(best), "bold"), change)
    return table


def _estimate(estimate: Summary) -> str:
    if estimate["score"] is None:
        return "failed"
    interval = estimate["interval"]
    margin = f" +/- {(interval[1] - interval[0]) / 2:.2g}" if interval else ""
    return f"{number(estimate['score'])}{margin}"


def _change(start: float | None, best: float | None) -> str:
    return f"{(best - start) / abs(start):+.2%}" if start and best is not None else ""


def _result(summary: Summary) -> Iterator[Text]:
    best, folder = summary["best"], Path(summary["run"])
    if summary["noisy"] and summary["concluded"]:
        yield styled("Scores are noisy: these are means of fresh repeats, with 95% intervals.")
    for split, estimate in best["splits"].items():
        if estimate["error"]:
            yield styled(f"The winner failed on {split}:\n{estimate['error']}", "red")
    if best["id"] == START:
        yield styled("No improvement: nothing beat the starting program.", "yellow")
    else:
        if summary["improved"] is False:
            why = "the difference could be chance" if summary["noisy"] else "it scores no better"
            yield styled(f"No improvement shown: {why}.", "yellow")
        title = "Winner" if summary["concluded"] else "Best so far, not yet checked afresh"
        yield styled(f"{title}: commit {best['id']}, {one_line(best['message'])}")
    if HEADLINE in summary["artifacts"]:
        with suppress(OSError):  # the user may have tidied it away
            text = (folder / ARTIFACTS / HEADLINE).read_text("utf-8", errors="replace")
            yield styled(f"\n{text[:HEADLINE_CHARS].rstrip()}\n")
    yield styled(f"Program: {folder / BEST}")
    if (folder / PATCH).exists():
        yield styled(f"Patch: {folder / PATCH} (its first line says how to apply it)")
    for name in summary["artifacts"][:10]:
        yield styled(f"Artifact: {folder / ARTIFACTS / name}")


def _ending(summary: Summary) -> Iterator[Text]:
    reason, detail = summary["stop_reason"], summary["stop_detail"]
    if reason is None:
        yield styled("Still running.")
    elif reason in DONE:
        limit = f"budget.{reason}" if reason in BUDGETS else "the policy's wish"
        yield styled(f"Stopped by {limit}. {detail}".strip(), "dim")
    else:
        yield styled(f"Stopped: {reason}.{f' {detail}' if detail else ''}", "red")
        fixed = " (with --rescore once you have fixed the evaluator)" * (reason == "evaluator")
        yield styled(f"Nothing is lost. To go on{fixed}: atoll resume {quoted(summary['run'])}")
