"""`atoll eval`."""

import asyncio
import os
from pathlib import Path

import typer

from atoll.agentsys.cli.errors import FAILED
from atoll.agentsys.cli.loading import load
from atoll.agentsys.cli.terminal import console, number, print_json, styled
from atoll.agentsys.engine import single


def evaluate(
    name: str, words: list[str], split: str, out: Path | None, *, trust: bool, as_json: bool
) -> None:
    names_program = bool(words) and ("=" not in words[0] or os.path.exists(words[0]))
    program = Path(words[0]) if names_program else None
    task = load(name, words[names_program:], trust=trust)
    with console(stderr=True).status(
        "Evaluating; a first use may build an image or install packages"
    ):
        scored = asyncio.run(single.evaluate(task, program, split, out))
    for note in scored.task.notices:
        console(stderr=True).print(styled(note, "yellow"))
    if as_json:
        _print_json(scored)
    else:
        _print_text(scored, split, out)
    if scored.evaluation.failure:
        raise typer.Exit(FAILED)


def _print_json(scored: single.Scored) -> None:
    result, failure = scored.evaluation, scored.evaluation.failure
    print_json(
        {
            "ok": failure is None,
            "score": result.score,
            "metrics": dict(result.metrics),
            "error": failure.detail if failure else None,
            "blame": failure.blame if failure else None,
            "feedback": result.feedback,
            "artifacts": list(result.artifacts),
            "sandbox": scored.sandbox,
            "isolation": scored.task.spec.isolation,
            "seconds": result.seconds,
        }
    )


def _print_text(scored: single.Scored, split: str, out: Path | None) -> None:
    result, objective, screen = scored.evaluation, scored.task.spec.objective, console()
    where = f"on {split}, in the {scored.sandbox} sandbox"
    if failure := result.failure:
        screen.print(styled(f"The {failure.blame} failed {where}:", "bold red"))
        screen.print(styled(failure.detail))
    else:
        headline = styled(f"{objective.metric} = {number(result.score)}", "bold")
        screen.print(
            headline, styled(f"({objective.goal}; {where}; {result.seconds:.2f} s)", "dim")
        )
    for metric, value in result.metrics.items():
        if metric != objective.metric:
            screen.print(styled(f"{metric} = {number(value)}"))
    if result.feedback:
        screen.print(styled(result.feedback.rstrip()))
    if result.artifacts:
        names = ", ".join(result.artifacts)
        screen.print(
            styled(f"Wrote to {out}: {names}" if out else f"--out DIR would keep: {names}")
        )
