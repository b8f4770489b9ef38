"""One small run with something of everything, most of it written by a hostile model."""

import os
from itertools import count

from tests.support.model_server import ModelServer, Say
from tests.support.runs import NATIVE, PRICED, atoll_process, returning, submit
from tests.support.tasks import write_task

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><b id=planted>"
HIDDEN = "the-hidden-answer"
TOKEN = "a-token-for-the-program"
COMMITS = 24
SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20" onload="alert(1)">'
    '<script>alert(2)</script><rect id="planted" width="40" height="20" fill="red"/></svg>'
)
EVALUATOR = f"""
def evaluate(candidate, split, context):
    score = candidate.call("f", {HIDDEN!r}) - (split == "test")
    artifacts = {{"plot.svg": {SVG!r}, "page.html": {MARKUP!r}, "data.bin": bytes([255, 0])}}
    return {{"score": score, "artifacts": artifacts, "feedback": f"seed {{context.seed}}"}}
"""


def run_to_the_end(*words, **options):
    """In a process of its own, as this one's event loop may be the browser's."""
    with atoll_process(*words, **options) as process:
        output, _ = process.communicate()
    assert process.returncode == 0, output
    return output


def _agent(task):
    serials = count(2)

    def analysis(code, **options):
        return Say(calls=[("run_analysis", {"code": code})], **options)

    def script(seen):
        if not any(message.calls for message in seen.messages):
            code = f"import os\nprint({MARKUP!r}, os.environ['A_TOKEN'], 'in {task}/x')"
            return analysis(code, text=f"{MARKUP} \x1b[31m \u202e\u200f", reasoning=f"Hm. {MARKUP}")
        serial = next(serials)
        if serial == 5:
            return submit("def f(x):\n    raise ValueError(x)\n", "tell me")
        if serial == 24:
            return analysis("open('../evaluate.py')  # Needle")
        if serial == 9:
            edit = {"path": "program.py", "old": "def f(x)", "new": "def f(y)"}
            return Say(calls=[("edit", edit), ("no_such_tool", {}), ("write", "{broken")])
        program = f"# {MARKUP}\n{returning(serial)}"
        said = f"Now `f` is:\n```python\n{program}```\nThat is all."
        return submit(program, f"idea {serial} {MARKUP}", text=said)

    return script


def make_sample(folder):
    task = write_task(folder / "task", EVALUATOR, returning(1), splits=["search", "test"])
    run = folder / "runs/sample"
    settings = [NATIVE, *PRICED, "search.islands=2", "search.policy=round-robin"]
    settings += [f"budget.commits={COMMITS}", "sandbox.env=[A_TOKEN]"]
    with ModelServer(_agent(task)) as server:
        words = ["run", task, "--out", run, *settings, *server.overrides("chat")]
        run_to_the_end(*words, env=os.environ | {"A_TOKEN": TOKEN})
    return run
