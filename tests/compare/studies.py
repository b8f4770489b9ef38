"""Small studies, and a scripted model whose every request costs ten cents."""

import csv
import json
from itertools import count

from tests.support.model_server import Say
from tests.support.runs import NATIVE, atoll, returning, submit
from tests.support.tasks import write_task

DIME = {"output_tokens": 100}
PRICE = [
    "model.price={input: 0, output: 1000}",
    "model.max_output_tokens=256",
    "model.context_tokens=200000",
]
WORST = 0.256
"""What a request reserves, and what a lost one counts as."""

SMALL = {"budget.commits": 3, "search": {"islands": 1, "policy": "round-robin"}}


def write_study(folder, **keys):
    """Two variants of the task beside it, on two seeds."""
    if not (folder / "toy").exists():
        write_task(folder / "toy")
    study = {
        "variants": {"a": {}, "b": {"search.analyses_per_commit": 0}},
        "tasks": ["toy"],
        "seeds": 2,
        "settings": SMALL,
        **keys,
    }
    (folder / "study.yaml").write_text(json.dumps(study, indent=1))
    return folder / "study.yaml"


def paying(server):
    return [NATIVE, *server.overrides("chat"), *PRICE]


def improver():
    serials = count(2)

    def script(seen):
        program = returning(next(serials))
        return submit(program, **DIME) if seen.tools else Say(f"```\n{program}```", **DIME)

    return script


def billed(server):
    return sum(seen.usage.output for seen in server.requests if seen.usage) / 1000


def refusal(*words):
    result = atoll("compare", *words)
    assert result.exit_code == 2, result.output
    return result.stderr


def sheet(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
