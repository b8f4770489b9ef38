"""The policy and the preset `cedar`, in whole runs."""

import json
import re
from itertools import count

import pytest

from atoll.islands.policies.cedar import STRATEGIES
from tests.support.model_server import ModelServer, Say, in_turn
from tests.support.runs import NATIVE, climber, events_of, returning, search, submit, summary_of
from tests.support.tasks import write_task

ONE_BY_ONE = ["search.policy=cedar", "search.mode=one-shot"]
JUDGED = """
    SCHEMA = {"type": "object", "required": ["score", "feedback"]}

    def evaluate(candidate, split, context):
        return context.ask_model(f"Rate {candidate.call('f', 1)}", schema=SCHEMA)
"""


def edit(program, reasoning="Higher."):
    return Say(f"{reasoning}\n```python\n{program}```\n")


def prompts(done):
    return [seen.messages[0].text for seen in done.server.requests]


def test_the_preset_makes_twenty_selections_of_five_with_an_editor_and_a_judge(tmp_path):
    objective = {"metric": "score", "goal": "maximize", "range": [0, 10]}
    task, run = write_task(tmp_path / "task", JUDGED, objective=objective), tmp_path / "run"
    serials = count(901)

    def script(seen):
        if asked := re.match(r"Rate (\d+)", seen.messages[0].text):
            return Say(json.dumps({"score": int(asked[1]) / 100, "feedback": "Well judged."}))
        return edit(returning(next(serials)))

    with ModelServer(script) as server:
        words = [NATIVE, *server.overrides("chat"), "model.context_tokens=32000"]
        summary = summary_of("run", task, "--preset", "cedar", "--out", run, *words)

    assert (summary["commits"], summary["best"]["score"]) == (100, 10)
    scores = [event["score"] for event in events_of(run, "commit")]
    turns = [event["assignment"] for event in events_of(run, "decision")]
    best_of_each = [max(range(n, n + 5), key=scores.__getitem__) for n in range(1, 92, 5)]
    assert [turn["commit"] for turn in turns] == [c for c in [0, *best_of_each] for _ in range(5)]
    assert [turn["reasons"]["points"] for turn in turns[5:20:5]] == [12.5, 15, 17.5]
    assert {turn["reasons"]["strategy"] for turn in turns} == set(STRATEGIES)
    edits = [seen for seen in server.requests if "Strategy: " in seen.messages[0].text]
    assert len(edits) == 100 and not any(seen.tools for seen in edits)
    assert edits[-1].messages[0].text.count("Well judged.") == 1 + 24


def test_the_context_gives_each_commits_result_and_the_lines_that_differ(tmp_path):
    task = write_task(tmp_path / "task")
    script = in_turn(
        edit(returning(5), "Five."),
        edit("def f(x):\n    raise KeyError\n", "Raise."),
        edit("    return 5\ndef f(x):\n", "Swap."),
        edit(returning(5), "Five again."),
        edit(returning(6)),
    )

    done = search(task, script, *ONE_BY_ONE, "search.policy_params.children=4", "budget.commits=5")

    assert "# Other commits" not in prompts(done)[0]
    own, again, start, swapped, failed = prompts(done)[-1].split("\n## commit ")
    assert returning(5) in own and "differ from commit 1," in own
    assert again == "4: 5 (Five again.)\nMade from commit 0.\nThe same program.\n"
    assert start.startswith("0: 1 ") and "\n+     return x\n-     return 5\n" in start
    shown = {text[0]: text for text in (swapped, failed)}
    assert shown["2"].startswith("2: failed (Raise.)")
    assert "+     raise KeyError" in shown["2"] and "+ def f" not in shown["2"]
    assert "The same lines, arranged differently." in shown["3"]


def test_the_context_of_large_programs_is_cut_to_fit_and_keeps_the_best(tmp_path):
    evaluator = """
        def evaluate(candidate, split):
            return {"score": candidate.call("f", 1), "feedback": "long " * 2000}
    """
    task, serials = write_task(tmp_path / "task", evaluator), count(2)

    def script(seen):
        serial = next(serials)
        return edit(returning(serial) + "".join(f"# {serial} {n}\n" for n in range(150)))

    words = ["search.policy_params.children=16", "model.context_tokens=8000", "budget.commits=16"]
    done = search(task, script, *ONE_BY_ONE, *words)

    context = prompts(done)[-1].split("# Other commits")[1]
    assert 2000 < len(context) < 3500
    assert re.findall(r"## commit (\d+)", context)[:3] == ["15", "14", "13"]


def test_agents_are_told_once_and_a_folders_lines_come_under_their_paths(tmp_path):
    files = {"code/main.py": returning(1), "code/same.txt": "same\n"}
    evaluator = "def evaluate(candidate, split):\n    return {'score': 1}\n"
    task = write_task(tmp_path / "task", evaluator, files=files)
    (task / "task.yaml").write_text((task / "task.yaml").read_text().replace("program.py", "code"))
    script = in_turn(submit("# added\n"), submit("# other\n"))

    done = search(task, script, "search.policy=cedar", "budget.commits=2")

    told = "".join(message.text for message in done.server.requests[1].messages)
    assert told.count("````\nprogram.py:\n+ # added\n````") == told.count("Strategy: ") == 1


def test_a_resumed_run_decides_as_an_unbroken_one(tmp_path):
    task = write_task(tmp_path / "task")
    words = [NATIVE, "--preset", "cedar", "search.islands=1"]
    summary_of("run", task, "--out", tmp_path / "whole", *words, "budget.commits=12")
    summary_of("run", task, "--out", tmp_path / "split", *words, "budget.commits=7")
    summary_of("resume", tmp_path / "split", "budget.commits=12")

    whole, split = (
        [event["assignment"] for event in events_of(tmp_path / run, "decision")]
        for run in ("whole", "split")
    )
    assert whole == split and len({turn["commit"] for turn in whole}) > 1


@pytest.mark.parametrize("reference", [9, -1])
def test_a_reference_to_no_commit_stops_the_run_by_name(tmp_path, reference):
    (tmp_path / "policy.py").write_text(
        "from atoll.islands.policies.baselines import Assignment, BestOfN, Move\n"
        "class Lost(BestOfN):\n"
        f"    ask = lambda *_: Assignment(0, Move.NEW, 0, references=({reference},))\n"
    )
    policy = f"search.policy={tmp_path / 'policy.py'}:Lost"

    summary = search(write_task(tmp_path / "task"), climber(), policy, status=1).summary

    assert "no such commit" in summary["stop_detail"]
