import random
import resource
import shutil
import signal
import time
from collections import Counter
from itertools import count, permutations

import psutil
import pytest

from tests.support.model_server import PROTOCOLS, Fail, ModelServer, Say, in_turn
from tests.support.runs import (
    NATIVE,
    PRICED,
    analyses_since_commit,
    atoll,
    atoll_process,
    climber,
    events_of,
    returning,
    search,
    submit,
    summary_of,
    wait_for,
)
from tests.support.tasks import EVALUATOR, write_task

TALLY = "print('mark', file=open('tally.txt', 'a')); print(len(open('tally.txt').readlines()))"


@pytest.mark.timeout(1200)
def test_fifty_kills_lose_nothing_and_pay_for_nothing_twice(task, tmp_path):
    serials, rng, run = count(2), random.Random(0), tmp_path / "run"

    def script(seen):
        serial = next(serials)
        if analyses_since_commit(seen) == 0:
            return Say(str(serial), [("run_analysis", {"code": TALLY})])
        return submit(returning(serial), str(serial), text=str(serial))

    with ModelServer(script, latency=0.005) as server:
        setup = [NATIVE, *server.overrides("chat"), *PRICED, "search.policy=round-robin"]
        setup += ["budget.usd=1000", "budget.commits=100000", "search.compact_tokens=1000000"]
        for kill in range(50):
            words = ["resume", run] if kill else ["run", task, "--out", run, *setup]
            asked = len(server.requests) + rng.randrange(1, 5)
            with atoll_process(*words) as process:
                wait_for(lambda n=asked: len(server.requests) >= n or process.poll())
                time.sleep(rng.uniform(0, 0.03))
                assert process.poll() is None, process.stdout.read()
        killed = summary_of("show", run)
        total = 3 * (max(island["commits"] for island in killed["islands"]) + 2)
        summary = summary_of("resume", run, f"budget.commits={total}")

    assert killed["stop_reason"] == "killed"
    assert server.rejections == []
    assert [island["commits"] for island in summary["islands"]] == [total // 3] * 3
    replies = events_of(run, "reply")
    committing = [e["message"]["text"] for e in replies if len(e["message"]["calls"]) == 2]
    commits = events_of(run, "commit")[1:]
    assert Counter(e["message"] for e in commits) == Counter(committing)
    assert all(event["score"] == int(event["message"]) for event in commits)
    assert {event["agent"] for event in events_of(run, "decision")} == {0, 1, 2}
    for island in range(3):
        own = [event["message"]["text"] for event in replies if event["island"] == island]
        assert_asked_once(server, own)
        results = [e for e in events_of(run, "tool_result") if e["island"] == island]
        tallies = [e["message"]["text"].split()[0] for e in results if e["tool"] == "run_analysis"]
        assert tallies == [str(n + 1) for n in range(total // 3)]
    billed = sum(seen.usage.output for seen in server.requests if seen.usage)
    assert summary["requests"] >= len(server.requests)
    assert summary["tokens"]["output"] >= billed


def assert_asked_once(server, replies):
    """Each reply that was kept answered the last request made from its point in the talk."""
    last_answer = {}
    for serial, seen in enumerate(server.requests, start=2):
        earlier = [message.text for message in seen.messages if message.role == "assistant"]
        last_answer[earlier[-1] if earlier else None] = str(serial)
    assert [last_answer[reply] for reply in replies[:-1]] == replies[1:]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_run_resumably_and_leaves_no_process(task, tmp_path, stop):
    sleep = Say(calls=[("run_analysis", {"code": "import time; time.sleep(600)"})])
    script, run = in_turn(submit(returning(2)), sleep, Fail("stall")), tmp_path / "run"
    with ModelServer(script) as server:
        words = [NATIVE, *server.overrides("chat"), "limits.analysis_seconds=600"]
        with atoll_process("run", task, "--out", run, *words) as process:
            wait_for(lambda: len(server.requests) == 4)
            children = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(stop)
            output, _ = process.communicate(timeout=60)

    assert process.returncode == 130
    assert f"atoll resume {run}" in output and "Traceback" not in output
    assert psutil.wait_procs(children, timeout=30)[1] == []
    assert summary_of("show", run)["stop_reason"] == "interrupted"
    assert (run / "best/program.py").read_text() == returning(2)


def test_a_live_run_takes_hints_and_refuses_a_second_process(task, tmp_path):
    run = tmp_path / "run"
    with ModelServer(climber(), latency=0.05) as server:
        words = [NATIVE, *server.overrides("chat"), "budget.commits=100000", "search.islands=2"]
        with atoll_process("run", task, "--out", run, *words, "search.policy=round-robin"):
            wait_for(lambda: len(server.requests) > 2)
            second = atoll("resume", run)
            assert summary_of("show", run)["stop_reason"] is None
            atoll("say", run, "Only for one.", "--island", 1)
            atoll("say", run, "For all.")
            heard = len(server.requests) + 12
            wait_for(lambda: len(server.requests) > heard)

    assert second.exit_code == 2 and "already running" in second.stderr
    hints = [e for e in events_of(run, "prompt") if e["purpose"] == "hint"]
    told = {n: "".join(e["message"]["text"] for e in hints if e["island"] == n) for n in (0, 1)}
    assert [told[n].count("For all.") for n in (0, 1)] == [1, 1]
    assert [told[n].count("Only for one.") for n in (0, 1)] == [0, 1]
    assert any("For all." in message.text for message in server.requests[-1].messages)
    assert "islands are 0 to 1" in atoll("say", run, "x", "--island", 2).stderr


@pytest.mark.parametrize(("first", "second"), list(permutations(PROTOCOLS, 2)))
def test_a_moved_run_goes_on_with_more_budget_and_another_provider(task, tmp_path, first, second):
    script = climber(analyses=1, reasoning="Hm.")
    done = search(task, script, "budget.commits=3", protocol=first)
    moved = shutil.move(done.run, tmp_path / "moved")
    shutil.rmtree(task)

    with ModelServer(script) as server:
        summary = summary_of("resume", moved, "budget.commits=5", *server.overrides(second))

    assert server.rejections == []
    assert (summary["commits"], summary["best"]["score"]) == (5, 6)
    assert len(server.requests) == 4
    assert "idea 2" in str(server.requests[0].messages)
    assert len([e for e in events_of(moved, "evaluation") if e["island"] == 0]) == 5


def test_resuming_a_finished_run_does_nothing_again(task):
    done = search(task, climber(), "budget.commits=2")

    again = summary_of("resume", done.run)

    assert again | {"seconds": 0} == done.summary | {"seconds": 0}


def test_a_run_stopped_by_its_cap_goes_on_when_the_cap_is_raised(task):
    script = climber()
    done = search(task, script, *PRICED, "budget.usd=0.05", "budget.commits=40", "search.islands=3")

    with ModelServer(script, port=done.server.port):
        summary = summary_of("resume", done.run, "budget.usd=5")

    assert done.summary["commits"] < 40 == summary["commits"]


def test_resume_refuses_to_change_what_scores_depend_on(task):
    result = atoll("resume", search(task, climber(), "budget.commits=1").run, "limits.seconds=1")

    assert result.exit_code == 2 and "limits.seconds" in result.stderr


def test_a_changed_evaluator_is_noticed_and_only_adopted_for_every_commit_at_once(task):
    script = climber()
    done = search(task, script, "budget.commits=2")
    (task / "evaluate.py").write_text(EVALUATOR.replace(": cand", ": -cand"))

    with ModelServer(script, port=done.server.port) as server:
        kept = atoll("resume", done.run, "budget.commits=3")
        as_recorded = summary_of("show", done.run)
        adopted = summary_of("resume", done.run, "budget.commits=4", "--rescore")
        later = atoll("resume", done.run)

    assert "evaluate.py" in kept.stdout and "--rescore" in kept.stdout
    assert as_recorded["best"]["score"] == 4
    assert (adopted["best"]["id"], adopted["islands"][0]["best"]) == (0, -2)
    assert "changed the evaluator" in server.requests[-1].messages[-1].text
    assert "--rescore" not in later.stdout


def test_an_evaluator_that_keeps_failing_stops_the_run_until_it_is_fixed(tmp_path):
    buggy = "def evaluate(candidate, split):\n    return {'score': [0, 1][candidate.call('f', 1)]}"
    task, script = write_task(tmp_path / "task", buggy), climber()
    done = search(task, script, status=1)
    (task / "evaluate.py").write_text(EVALUATOR)

    with ModelServer(script, port=done.server.port):
        fixed = summary_of("resume", done.run, "--rescore", "budget.commits=6")

    assert (done.summary["stop_reason"], done.summary["commits"]) == ("evaluator", 5)
    assert "IndexError" in done.summary["stop_detail"]
    assert "[0, 1]" not in done.everything_sent()
    assert (fixed["failed_commits"], fixed["best"]["score"]) == (0, 7)


def test_a_verdict_that_was_paid_for_is_not_asked_again(tmp_path):
    evaluator = """
        def evaluate(candidate, split, context):
            value = candidate.call("f", 1)
            return {"score": sum(int(context.ask_model(f"{n} {value}")) for n in "AB")}
    """
    faults = [Fail("quota")]

    def script(seen):
        asked = seen.messages[0].text
        if asked == "B 2" and faults:
            return faults.pop()
        return submit(returning(2)) if seen.tools else Say(asked[2:])

    done = search(write_task(tmp_path / "task", evaluator), script, "budget.commits=1", status=1)
    with ModelServer(script, port=done.server.port) as server:
        summary = summary_of("resume", done.run)

    assert server.requests[0].messages[0].text == "B 2"
    assert summary["best"]["score"] == 4


def test_a_full_disk_stops_the_run_cleanly(task, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, resource.RLIM_INFINITY))

    run = tmp_path / "run"
    words = ["run", task, NATIVE, "budget.commits=150", "--out", run]
    with atoll_process(*words, preexec_fn=small_disk) as process:
        output, _ = process.communicate(timeout=200)

    assert process.returncode == 1
    assert "Stopped: disk" in output and "Traceback" not in output
    assert 0 < summary_of("show", run)["commits"] < 150
    assert summary_of("resume", run)["commits"] == 150


def test_rescore_never_adopts_a_broken_or_missing_evaluator(task, tmp_path):
    done = search(task, climber(), "budget.commits=2")
    (task / "evaluate.py").write_text(EVALUATOR.replace(": candidate", ": candidat"))

    broken = atoll("resume", done.run, "--rescore")
    task.rename(tmp_path / "elsewhere")
    missing = atoll("resume", done.run, "--rescore")

    assert broken.exit_code == 1 and "candidat" in broken.stderr
    assert missing.exit_code == 2 and "moved" in missing.stderr
    assert summary_of("show", done.run) == done.summary | {"evaluations": 8}
    assert (done.run / "best/program.py").read_text() == returning(3)


def test_a_build_in_the_programs_folder_is_no_change_to_the_task(tmp_path):
    files = {"src/program.py": returning(1), "src/.gitignore": "*.o", "src/main.o": "old"}
    evaluator = "def evaluate(candidate, split):\n    return {'score': 1}\n"
    task, run = write_task(tmp_path / "task", evaluator, files=files), tmp_path / "run"
    summary_of("run", task, NATIVE, f"program={task / 'src'}", "budget.commits=0", "--out", run)
    (task / "src/main.o").write_text("new")

    assert "Changed since" not in atoll("resume", run).output

    (task / "evaluate.py").write_text(evaluator.replace("1", "2"))
    assert summary_of("resume", run, "--rescore")["best"]["score"] == 2
    assert "src/main.o" not in events_of(run, "rescore")[0]["task"]["private"]


def test_data_named_on_the_command_line_is_watched_and_prepared_again(tmp_path):
    evaluator = """
        def prepare(context):
            return {"public": {"factor.txt": open(context.params["data"]).read()}}

        def evaluate(candidate, split):
            return {"score": candidate.call("f", 1) * int(open("factor.txt").read())}
    """
    task, data = write_task(tmp_path / "task", evaluator), tmp_path / "outside.txt"
    data.write_text("1")
    done = search(task, climber(), "budget.commits=1", f"params.data={data}")
    data.write_text("10")

    assert str(data) in atoll("resume", done.run).stdout
    assert summary_of("resume", done.run, "--rescore")["best"]["score"] == 20


def test_a_refused_resume_leaves_the_run_as_it_was(task):
    done = search(task, climber(), "budget.commits=1")

    assert atoll("resume", done.run, "model.context_tokens=1024").exit_code == 2

    assert summary_of("show", done.run) == done.summary
    assert atoll("resume", done.run).exit_code == 0
