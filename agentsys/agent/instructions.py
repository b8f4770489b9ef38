"""The system prompt, which is fixed when a run begins."""

from atoll.agentsys.agent.prompting import render
from atoll.tasks.editable import Editable
from atoll.tasks.task import Task


def system_prompt(task: Task) -> str:
    """Raises SpecError where the task's rules of editing make no sense."""
    return render("system", task=task, spec=task.spec, editable=Editable.of(task))
