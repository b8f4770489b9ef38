"""`atoll check`."""

import asyncio
from collections.abc import Collection, Iterator
from dataclasses import asdict

import typer
from rich.table import Column, Table
from rich.text import Text

from atoll.agentsys.agent.browsing import outline
from atoll.agentsys.authoring.checking import check
from atoll.agentsys.authoring.checkup import Access, Checkup, Result
from atoll.agentsys.authoring.rehearsal import FirstRequest
from atoll.agentsys.cli.errors import FAILED
from atoll.agentsys.cli.terminal import console, number, print_json, styled
from atoll.tasks.task import Task

MOST_NAMED = 30


def check_task(task: Task, *, as_json: bool) -> None:
    with console(stderr=True).status(
        "Checking; a first use may build an image or install packages"
    ):
        checkup = asyncio.run(check(task))
    if as_json:
        print_json({"ok": checkup.ok, **asdict(checkup)})
    else:
        _print_prompt(checkup)
        print_findings(checkup)
    if not checkup.ok:
        raise typer.Exit(FAILED)


def _print_prompt(checkup: Checkup) -> None:
    screen = console()
    if prompt := checkup.prompt:
        for title, text in (("System prompt", prompt.system), ("First message", prompt.message)):
            screen.rule(title, align="left", style="dim")
            screen.print(styled(f"{text}\n"))


def print_findings(checkup: Checkup) -> None:
    screen = console()
    screen.rule(styled(f"Check of {checkup.task}"), align="left", style="dim")
    table = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for label, text in _rows(checkup):
        table.add_row(label, styled(text))
    screen.print(table, soft_wrap=False)
    screen.print("", *_verdict(checkup), sep="\n")


def _rows(checkup: Checkup) -> Iterator[tuple[str, str]]:
    yield "Spec", f"valid: {checkup.goal} {checkup.metric}, in the {checkup.sandbox} sandbox"
    yield "Start", ", ".join(f"{_said(one)} on {split}" for split, one in checkup.splits.items())
    yield "Noise", _noise(checkup)
    yield "Time", f"{checkup.seconds:.2g} s an evaluation"
    yield from _access(checkup.access)
    if checkup.prompt:
        yield "Prompt", _size(checkup.prompt)
    if checkup.probes:
        width = max(len(probe.program) for probe in checkup.probes)
        lines = (f"{probe.program:{width}}  {_said(probe.result)}" for probe in checkup.probes)
        yield "A program that", "\n".join(lines)


def _said(result: Result) -> str:
    if result.needs_judge:
        return "needs the judge"
    return "fails" if result.score is None else number(result.score)


def _noise(checkup: Checkup) -> str:
    scores = [result.score for result in checkup.repeats if result.score is not None]
    if len(scores) < 2:
        return "declared, and not measured" if checkup.noisy else "not measured"
    if not checkup.noisy:
        return f"none in {len(scores)} evaluations"
    spread = f"{number(min(scores))} to {number(max(scores))} in {len(scores)} evaluations"
    return f"noisy, {spread}; a run confirms each new best with repeats"


def _access(access: Access) -> Iterator[tuple[str, str]]:
    whole = [path for path, lines in access.editable.items() if lines is None]
    parts = [f"{path} ({lines})" for path, lines in access.editable.items() if lines]
    yield "Agents read", _names([*access.program, *access.public])
    yield "Agents edit", ", ".join([*outline(whole, MOST_NAMED), *parts])
    if access.addable:
        yield "Agents add", "any file" if access.addable == ["**"] else ", ".join(access.addable)
    if access.exposed:
        yield "Programs read", f"also {_names(access.exposed)}"
    yield "Hidden", _names(access.hidden) or "nothing"


def _names(paths: Collection[str]) -> str:
    return ", ".join(outline(paths, MOST_NAMED))


def _size(prompt: FirstRequest) -> str:
    tools = ", ".join(tool.name for tool in prompt.tools)
    return f"about {prompt.tokens:,} tokens" + (f"; tools: {tools}" if tools else "")


def _verdict(checkup: Checkup) -> Iterator[Text]:
    yield from (styled(f"note: {notice}") for notice in checkup.notices)
    yield from (styled(f"warning: {warning}", "yellow") for warning in checkup.warnings)
    yield from (styled(f"problem: {problem}", "red") for problem in checkup.problems)
    if checkup.ok and not checkup.warnings:
        yield styled("No problem found.", "bold green")
