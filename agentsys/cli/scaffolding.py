"""`atoll new`."""

from pathlib import Path

from atoll.agentsys.authoring.scaffold import scaffold
from atoll.agentsys.cli.terminal import inert, quoted


def new_task(folder: Path, template: str) -> None:
    names = scaffold(folder, template)
    task = quoted(f"./{folder}" if str(folder).startswith("-") else folder)
    steps = {
        f"atoll check {task}": "spends nothing; run it after each change",
        f"atoll run {task}": "30 seconds of a mutator that is no LLM",
        f"atoll run {task} --model PROVIDER/MODEL": "a search with agents",
    }
    width = max(map(len, steps))
    lines = (f"  {command:{width}}  # {why}" for command, why in steps.items())
    print(inert(f"Wrote {', '.join(names)} to {folder}."))
    print("Start with task.yaml, and make the task your own. Then:\n")
    print(*map(inert, lines), sep="\n")
