"""Whole runs against a scripted model that makes mistakes and then repairs them."""

import json
from zlib import crc32

import pytest

from tests.programming.problems import BROKEN, RIGHT, SECRET, WRONG, answer, doubling, repairer
from tests.support.model_server import Fail, ModelServer, in_turn
from tests.support.runs import NATIVE, atoll, atoll_process, events_of, summary_of, wait_for
from tests.support.tasks import write_task


def setup(server, folder):
    problem = folder / "double"
    if not problem.exists():
        doubling(problem)
    model = [*server.overrides("chat"), "model.context_tokens=32000"]
    return ["programming", f"params.problem={problem}", NATIVE, *model]


def decisions(run):
    return [event["assignment"] for event in events_of(run, "decision")]


@pytest.mark.parametrize("mode", ["one-shot", "agent"])
@pytest.mark.parametrize("policy", ["gif-mcts", "worldcoder", "tree"])
def test_mistakes_are_repaired_and_the_search_stops_when_all_tests_pass(tmp_path, policy, mode):
    run, words = tmp_path / "run", [f"search.policy={policy}", f"search.mode={mode}"]
    with ModelServer(repairer) as server:
        summary = summary_of("run", *setup(server, tmp_path), *words, "--out", run)

    assert (summary["stop_reason"], summary["best"]["score"]) == ("target", 1)
    assert (run / "best/program.py").read_text().startswith(RIGHT)
    assert {event["score"] for event in events_of(run, "commit")[1:]} == {None, 0.25, 1}
    assert server.rejections == []
    assert str(SECRET) not in json.dumps([seen.body for seen in server.requests])


def test_each_action_shows_what_the_paper_shows_and_no_score(tmp_path):
    nearly = RIGHT.replace("n * 2", "n * 2 % 1000")
    programs = in_turn(BROKEN, WRONG, nearly, RIGHT)
    priors = "search.policy_params={generate_prior: 0.4, improve_prior: 0.3, exploration: 0}"
    with ModelServer(lambda seen: answer(seen, programs(seen))) as server:
        words = [*setup(server, tmp_path), "--preset", "gif-mcts", priors]
        summary_of("run", *words, "search.policy_params.lines=1", "--out", tmp_path / "run")

    # The repair scores 0.25, below the root's generate at (0.8 / 3 + 0.25) / 2. That one scores
    # 0.75, and there generate's (0.8 + 0.75) / 4 beats improve's 0.3.
    actions = [turn["reasons"]["action"] for turn in decisions(tmp_path / "run")]
    assert actions == ["generate", "fix", "generate", "generate"]
    first, fix, again, complete = (seen.messages[0].text for seen in server.requests)
    assert first == again and "```" not in first
    assert BROKEN in fix and "SyntaxError" in fix
    assert "````\n# right\n````" in complete and "input()" not in complete
    assert "hidden" not in complete and "0.75" not in complete
    assert not any(seen.tools or len(seen.messages) > 1 for seen in server.requests)


def test_improve_shows_the_program_and_one_failed_test(tmp_path):
    programs = in_turn(WRONG, RIGHT)
    with ModelServer(lambda seen: answer(seen, programs(seen))) as server:
        words = [*setup(server, tmp_path), "--preset", "worldcoder", "params.public_tests=3"]
        summary_of("run", *words, "--out", tmp_path / "run")

    improve = server.requests[1].messages[0].text
    assert WRONG in improve and improve.count("Expected:") == 1 and "0.25" not in improve


def wanderer(seen):
    """It never solves the problem, and its answer depends on the prompt alone."""
    mark = crc32(seen.messages[0].text.encode())
    program = [BROKEN, WRONG, RIGHT.replace("n * 2", "n * 2 % 1000")][mark % 3]
    return answer(seen, f"# {mark}\n{program}")


TREE = "search={policy: tree, mode: one-shot, islands: 1}"


@pytest.mark.parametrize("method", ["--preset=gif-mcts", "--preset=worldcoder", TREE])
def test_a_killed_run_decides_as_an_unbroken_one(tmp_path, method):
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    words = [method, "budget.commits=10", "search.finalists=1"]

    def script(seen):
        return Fail("stall") if len(server.requests) == 6 else wanderer(seen)

    with ModelServer(script) as server:
        with atoll_process("run", *setup(server, tmp_path), *words, "--out", killed) as process:
            wait_for(lambda: len(server.requests) == 6 or process.poll() is not None)
            assert process.poll() is None, process.stdout.read()
        assert summary_of("show", killed)["stop_reason"] == "killed"
        assert summary_of("resume", killed)["commits"] == 10
        summary_of("run", *setup(server, tmp_path), *words, "--out", whole)

    assert decisions(killed) == decisions(whole)
    assert len({turn["commit"] for turn in decisions(whole)}) > 2


def test_generate_shows_a_start_that_works_as_the_interface(task, tmp_path):
    with ModelServer(lambda seen: answer(seen, "def f(x):\n    return 2\n")) as server:
        words = [NATIVE, *server.overrides("chat"), "--preset", "worldcoder", "budget.commits=1"]
        summary_of("run", task, *words, "--out", tmp_path / "run")
    assert "def f(x):\n    return x" in server.requests[0].messages[0].text


def test_one_shot_refuses_a_program_that_prepare_makes_a_folder(tmp_path):
    evaluator = """
        prepare = lambda context: {"program": {"a.py": "", "b.py": ""}}
        evaluate = lambda candidate, split: {"score": 1}
    """
    task = write_task(tmp_path / "task", evaluator)
    result = atoll("run", task, NATIVE, "--preset", "gif-mcts", "--out", tmp_path / "run")
    assert result.exit_code == 2 and "needs a program of one file" in result.stderr


def test_the_default_problem_runs_without_a_model(tmp_path):
    summary = summary_of(
        "run", "programming", NATIVE, "budget.commits=2", "--out", tmp_path / "run"
    )
    assert summary["commits"] == 2 and 0 < summary["initial"]["score"] < 1
