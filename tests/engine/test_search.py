import resource
from collections import Counter
from itertools import count

import pytest

from tests.support.model_server import PROTOCOLS, ModelServer, Say, in_turn
from tests.support.runs import (
    NATIVE,
    analyses_since_commit,
    atoll_process,
    climber,
    events_of,
    returning,
    search,
    submit,
    summary_of,
)
from tests.support.sandboxes import sandbox_overrides
from tests.support.tasks import write_task

RULE = """import numpy as np

def priority(item, bins):
    left = bins - item
    return -left - {penalty} * ((left > {gap}) & (left < 22))
"""
PROBE = "import numpy as np, program\nprint('probe', program.priority(30, np.array([150, 30])))"


def packer():
    serials = count(1)

    def script(seen):
        if analyses_since_commit(seen) == 0:
            return Say(calls=[("run_analysis", {"code": PROBE})], reasoning="Measure first.")
        serial = next(serials)
        rule = RULE.format(penalty=serial, gap=2 + serial % 7)
        return submit(rule, f"avoid small gaps, try {serial}", reasoning="Gaps waste room.")

    return script


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_three_islands_make_ninety_commits_of_bin_packing(kind, protocol, tmp_path):
    with ModelServer(packer()) as server:
        words = [*sandbox_overrides(kind), *server.overrides(protocol), "params.sequences=10"]
        summary = summary_of("run", "bin-packing", "--out", tmp_path, *words)

    assert server.rejections == []
    assert (summary["stop_reason"], summary["sandbox"]) == ("commits", kind)
    assert (summary["commits"], summary["failed_commits"]) == (90, 0)
    assert summary["analyses"] >= 90
    assert summary["requests"] == len(server.requests)
    assert summary["tokens"]["input"] == sum(seen.usage.input for seen in server.requests)
    assert all(island["commits"] > 5 for island in summary["islands"])
    # The winner depends on the run's secret validation set; the search scores do not.
    assert min(island["best"] for island in summary["islands"]) < summary["initial"]["score"]
    assert set(summary["best"]["splits"]) == {"search", "validation", "test"}
    assert {event["island"] for event in events_of(tmp_path, "migration")} == {0, 1, 2}
    assert any("probe [" in seen.messages[-1].text for seen in server.requests)
    again = summary_of("eval", "bin-packing", tmp_path / "best/program.py", *words)
    assert again["score"] == summary["best"]["score"]


def test_offline_tunes_a_task_that_it_has_never_seen(tmp_path):
    evaluator = """
        def evaluate(candidate, split):
            return {"error": sum((candidate.call("f", x) - (4.2 * x - 7)) ** 2 for x in range(9))}
    """
    objective = {"metric": "error", "goal": "minimize"}
    program = "def f(x):\n    return 1.0 * x + 1.0\n"
    task = write_task(tmp_path / "task", evaluator, program, objective=objective)

    words = [NATIVE, "budget.commits=200", "search.islands=1"]

    summary = summary_of("run", task, *words, "--out", tmp_path / "run")

    assert summary["best"]["score"] < summary["initial"]["score"] / 20
    assert summary["usd"] == 0


def test_a_seed_fixes_a_run_on_one_island(task, tmp_path):
    def programs(name, seed):
        words = [NATIVE, "search.islands=1", "budget.commits=15", f"search.seed={seed}"]
        summary_of("run", task, *words, "--out", tmp_path / name)
        return [(e["parent"], e["files"], e["score"]) for e in events_of(tmp_path / name, "commit")]

    assert programs("a", 7) == programs("b", 7) != programs("c", 8)


def test_islands_work_at_once_and_round_robin_shares_equally(task):
    done = search(task, climber(), "search.islands=3", "budget.commits=12", latency=0.2)

    assert done.server.most_in_flight == 3
    assert [island["commits"] for island in done.summary["islands"]] == [4, 4, 4]


def test_more_islands_than_a_shell_allows_open_files_lose_no_request(task, tmp_path):
    def allow_few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (48, 1024))

    words = [NATIVE, "search.islands=60", "budget.commits=60", "model.context_tokens=32000"]
    with ModelServer(climber(), latency=1) as server:
        words += [*server.overrides("chat"), "--out", tmp_path / "run"]
        with atoll_process("run", task, *words, preexec_fn=allow_few_files) as process:
            output, _ = process.communicate()

    assert "Too many open files" not in output
    assert summary_of("show", tmp_path / "run")["requests"] == len(server.requests) == 60


def test_a_failure_never_outranks_a_negative_score(tmp_path):
    task = write_task(tmp_path / "task", program=returning(-5))
    script = in_turn(*(submit(returning(value)) for value in (-3, "1 / 0", "float('inf')")))

    summary = search(task, script, "budget.commits=3").summary

    assert (summary["best"]["id"], summary["best"]["score"]) == (1, -3)
    assert summary["failed_commits"] == 2


def test_a_run_never_hands_back_worse_than_its_start(task):
    done = search(task, in_turn(submit(returning(0))), "budget.commits=1")

    assert (done.summary["best"]["id"], done.summary["improved"]) == (0, False)
    assert (done.run / "best/program.py").read_text() == (task / "program.py").read_text()


def test_a_copy_counts_as_a_commit_and_reuses_its_result(task):
    same = in_turn(submit(returning(5)))

    done = search(task, same, "search.islands=3", "budget.commits=3")

    commits = events_of(done.run, "commit")[1:]
    assert [(e["score"], e["copy_of"]) for e in commits] == [(5, None), (5, 1), (5, 1)]
    assert Counter(e["island"] is None for e in events_of(done.run, "evaluation"))[False] == 1


def test_migrants_are_offered_and_can_be_read(task):
    climb = climber()

    def script(seen):
        _, offered, rest = seen.messages[-1].text.partition("other islands")
        if offered and seen.messages[-1].role == "tool":
            number = rest.split("- commit ")[1].split(":")[0]
            return Say(calls=[("read_commit", {"id": int(number)})])
        return climb(seen)

    done = search(task, script, "search.islands=2", "budget.commits=16", latency=0.05)

    commits = {event["id"]: event for event in events_of(done.run, "commit")}
    migrations = events_of(done.run, "migration")
    assert migrations
    assert all(commits[n]["island"] != e["island"] for e in migrations for n in e["offered"])
    first = commits[migrations[0]["offered"][0]]
    assert any(returning(int(first["score"])) in result for result in done.results())


def test_no_migration_at_interval_zero(task):
    words = ["search.islands=2", "budget.commits=12", "search.migration.interval=0"]

    assert events_of(search(task, climber(), *words).run, "migration") == []


SCRIPTED_POLICY = """
from atoll.islands.policy import Assignment, Move

class Scripted:
    def __init__(self, setting, plan):
        self.plan, self.told = plan, 0

    def ask(self, idle, running, rng):
        if not running and self.told < len(self.plan):
            island, move, commit = self.plan[self.told]
            return Assignment(island, Move(move), commit, f"Step {self.told}.", digest=True)

    def tell(self, assignment, outcome):
        self.told += 1
"""


def planned(task, plan):
    (task.parent / "policy.py").write_text(SCRIPTED_POLICY)
    policy = f"search.policy={task.parent / 'policy.py'}:Scripted"
    return [policy, f"search.policy_params={{plan: {plan}}}", "search.islands=2"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_fork_has_the_conversation_and_workspace_of_its_commit(task, protocol):
    def noting(value):
        note = ("write", {"path": "notes.txt", "content": f"note {value}"})
        return Say(calls=[note, *submit(returning(value), f"idea {value}").calls], reasoning="Hm.")

    look = Say(calls=[("read", {"path": "notes.txt"}), ("read", {"path": "program.py"})])
    script = in_turn(noting(2), noting(3), look, noting(4), look, noting(5))
    plan = [[0, "new", 0], [0, "continue", 1], [1, "fork", 1], [0, "new", 0]]

    done = search(task, script, *planned(task, plan), protocol=protocol)

    _, continued, forked, looked, fresh, looked_afresh = done.server.requests
    assert forked.messages[:5] == continued.messages[:5]
    assert "commit 2: 3 (idea 3)" in forked.messages[-1].text
    assert "Step 2." in forked.messages[-1].text
    assert [message.text for message in looked.messages[-2:]] == ["note 2", returning(2)]
    assert len(fresh.messages) == 1
    assert "idea 4" in fresh.messages[0].text
    assert "no file 'notes.txt'" in looked_afresh.messages[-2].text
    assert [event["parent"] for event in events_of(done.run, "commit")] == [None, 0, 1, 1, 0]
    assert done.summary["stop_reason"] == "policy"


def test_a_policy_that_asks_the_impossible_stops_the_run_by_name(task):
    summary = search(task, climber(), *planned(task, [[0, "fork", 9]]), status=1).summary

    assert summary["stop_reason"] == "bad_policy"
    assert "no such commit" in summary["stop_detail"]


def test_one_shot_commits_the_code_block_of_one_request_without_tools(task):
    answers = [f"Go higher.\n```python\n{returning(value)}```\n" for value in (2, 3)]
    script = in_turn(Say(answers[0]), Say("No code here."), Say(answers[1]))

    done = search(task, script, "search.mode=one-shot", "budget.commits=2")

    assert [event["score"] for event in events_of(done.run, "commit")] == [1, 2, 3]
    assert all(not seen.tools and len(seen.messages) == 1 for seen in done.server.requests)
    assert returning(2) in done.server.requests[1].messages[0].text


def test_without_analyses_the_prompt_never_mentions_them(task):
    done = search(task, climber(), "search.analyses_per_commit=0", "budget.commits=4")

    assert "analys" not in done.everything_sent().lower()


def test_a_search_can_begin_from_an_empty_program(tmp_path):
    summary = search(
        write_task(tmp_path / "task", program=""), climber(), "budget.commits=2"
    ).summary

    assert (summary["initial"]["score"], summary["best"]["score"]) == (None, 3)
    assert summary["improved"]


def test_islands_can_use_different_models_and_cost_is_listed_for_each(task, tmp_path):
    script = climber()
    with ModelServer(script) as first, ModelServer(script) as second:
        models = [
            first.settings("chat") | {"price": {"input": 1, "output": 1}},
            second.settings("anthropic") | {"price": {"input": 0, "output": 100}},
        ]
        words = [f"island_models={models}", "search.islands=2", "--preset", "agentic-evolve"]
        summary = summary_of(
            "run", task, NATIVE, *words, "budget.commits=6", "--out", tmp_path / "r"
        )

    assert (len(first.requests), len(second.requests)) == (3, 3)
    output = sum(seen.usage.output for seen in second.requests)
    assert summary["models"]["anthropic/scripted"]["usd"] == pytest.approx(output * 100 / 1e6)
    assert summary["usd"] == pytest.approx(sum(m["usd"] for m in summary["models"].values()))
