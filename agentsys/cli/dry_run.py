"""`atoll run --dry-run`: what a run would be, found out without a request."""

import asyncio
import sys
from typing import Any

from ruamel.yaml import YAML

from atoll.agentsys.cli.terminal import dollars, inert, print_json
from atoll.agentsys.engine.preflight import Cast, check_search
from atoll.tasks.editable import Editable
from atoll.tasks.lab import open_lab
from atoll.tasks.task import Task


def show_plan(task: Task, *, as_json: bool) -> None:
    cast = Cast.of(task.spec, need_keys=False)
    check_search(task)
    task, sandbox = asyncio.run(_prepare(task, cast))
    Editable.of(task)  # refuses a wrong pattern, or unbalanced markers
    most_usd = task.spec.budget.usd if cast.paid else 0.0
    plan: dict[str, Any] = {
        "spec": task.spec.model_dump(mode="json"),
        "sandbox": sandbox,
        "models": [
            {
                "name": profile.spec.name,
                "endpoint": profile.endpoint,
                "context_tokens": profile.context_tokens,
                "max_output_tokens": profile.max_output_tokens,
                "free": profile.free,
                "note": profile.note,
            }
            for profile in cast.distinct
        ],
        "max_usd": most_usd,
    }
    if as_json:
        print_json(plan)
        return
    YAML().dump(plan["spec"], sys.stdout)
    lines = [f"Sandbox: {sandbox}"]
    for profile in cast.distinct:
        at = f" at {profile.endpoint}" if profile.endpoint else ""
        lines.append(f"Model: {profile.spec.name}{at}. {profile.note or ''}".strip())
    lines.append(f"Most it can cost: {'no limit' if most_usd is None else dollars(most_usd)}")
    print(*(f"# {inert(line)}" for line in lines), sep="\n")


async def _prepare(task: Task, cast: Cast) -> tuple[Task, str]:
    async with open_lab(task, seed=0, judge=cast.judge.spec.name) as lab:
        return lab.task, lab.sandbox
