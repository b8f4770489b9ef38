"""Whole studies, through the command, against a scripted model."""

import asyncio
import json
import re
import shlex
import signal
from itertools import count

import pytest
from pytest import approx

from atoll.agentsys.compare.study import shipped_studies
from tests.compare.studies import (
    DIME,
    WORST,
    billed,
    improver,
    paying,
    refusal,
    sheet,
    write_study,
)
from tests.support.model_server import Fail, ModelServer, Say
from tests.support.runs import (
    NATIVE,
    atoll,
    atoll_process,
    events_of,
    returning,
    submit,
    summary_of,
    wait_for,
)
from tests.support.tasks import write_task


def runs_of(report):
    return {variant["name"]: variant["runs"] for variant in report["tasks"][0]["variants"]}


def test_a_study_reports_what_its_runs_did(tmp_path):
    begun = count()
    offset = 0

    def script(seen):
        """A commit gains 20 with analyses, and 10 without; each later run adds one."""
        nonlocal offset
        made = sum(message.role == "assistant" for message in seen.messages)
        offset = offset if made else next(begun)
        step = 20 if "run_analysis" in seen.tools else 10
        return submit(returning(step * (made + 1) + offset), **DIME)

    with ModelServer(script) as server:
        words = ["compare", write_study(tmp_path, seeds=4), *paying(server), "budget.commits=2"]
        report = summary_of(*words)
        text = atoll(*words).stdout
    assert len(server.requests) == 16 and report["usd"] == approx(1.6)
    assert (report["stop_reason"], report["finished"], report["notes"]) == ("complete", 8, [])
    [task] = report["tasks"]
    assert [run["scores"]["search"] for run in runs_of(report)["a"]] == [40, 42, 44, 46]
    assert task["variants"][1]["curves"] == {
        "commits": [[0, 1], [1, 14], [2, 24]],
        "usd": [[0, 1], [approx(0.1), 14], [approx(0.2), 24]],
    }
    [test] = task["tests"]
    assert (test["difference"], test["p"], test["better"]) == (19, approx(2 / 70), "a")
    assert [(one["commits"], one["usd"]) for one in task["reach"]] == [
        (2, approx(0.2)),
        (None, None),
    ]
    assert "2 commits, or $0.20" in text and "0.029" in text and "not reached" in text
    out = tmp_path / "runs" / "study-scripted"
    assert [row["mean"] for row in sheet(out / "report" / "final.csv")] == ["43.0", "24.0"]
    assert (out / "report" / "toy.png").is_file()
    assert summary_of("compare", report["out"])["tasks"] == report["tasks"]


def test_the_cap_holds_and_a_run_cut_short_goes_on_when_it_is_raised(tmp_path):
    with ModelServer(improver()) as server:
        words = ["compare", write_study(tmp_path, usd=1), *paying(server)]
        report = summary_of(*words)
        # After eight dimes, a ninth request's worst case would pass the dollar.
        assert billed(server) == approx(0.8) == report["usd"]
        assert (report["stop_reason"], report["finished"]) == ("usd", 2)
        assert [len(runs) for runs in runs_of(report).values()] == [1, 1]
        [cut] = report["unfinished"]
        assert (cut["stop_reason"], cut["commits"]) == ("study_usd", 2)
        assert summary_of("compare", report["out"])["unfinished"] == [cut]
        assert "study_usd" in refusal(cut["run"])

        text = atoll(*words).stdout
        assert summary_of(*words, "usd=0.1")["stop_reason"] == "usd"
        assert len(server.requests) == 8 and "cut short by the study's cap" in text

        report = summary_of(*shlex.split(text.rpartition("as in: atoll")[2]))
    assert (report["stop_reason"], report["unfinished"]) == ("complete", [])
    assert billed(server) == approx(1.2) == report["usd"]


def test_the_cap_holds_with_requests_in_flight_together(tmp_path):
    with ModelServer(improver(), latency=0.2) as server:
        wide = ["search.islands=4", "budget.commits=8"]
        report = summary_of("compare", write_study(tmp_path, usd=1.5), *paying(server), *wide)
    assert server.most_in_flight > 1 and 1.5 - WORST < billed(server) <= 1.5
    assert [run["stop_reason"] for run in report["unfinished"]] == ["study_usd"]


def test_a_run_that_meets_its_own_cap_is_finished(tmp_path):
    with ModelServer(improver()) as server:
        report = summary_of(
            "compare", write_study(tmp_path, seeds=1), *paying(server), "budget.usd=0.4"
        )
    assert (report["stop_reason"], report["finished"], billed(server)) == ("complete", 2, 0.4)
    assert any("ended at their own budget.usd" in note for note in report["notes"])


def test_runs_that_left_the_grid_still_count(tmp_path):
    with ModelServer(improver()) as server:
        words = ["compare", write_study(tmp_path, usd=0.8), *paying(server)]
        assert summary_of(*words, "seeds=[1]")["finished"] == 2
        report = summary_of(*words, "seeds=[2]")
    assert (report["stop_reason"], report["finished"], billed(server)) == ("usd", 0, 0.6)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_study_goes_on_and_counts_the_lost_request(tmp_path, stop):
    serials, improve = count(1), improver()

    def script(seen):
        return asyncio.sleep(600) if next(serials) == 5 else improve(seen)

    with ModelServer(script) as server:
        words = ["compare", write_study(tmp_path, usd=1.3), *paying(server), "--out", "my out"]
        with atoll_process(*words) as process:
            wait_for(lambda: len(server.requests) == 5)
            assert "already running" in refusal(*words[1:])
            process.send_signal(stop)
            output = process.communicate()[0]
        if stop == signal.SIGINT:
            assert process.returncode == 130 and "Traceback" not in output
            assert shlex.split(output.rpartition("To go on: atoll")[2]) == list(map(str, words))
        report = summary_of(*words)
        assert billed(server) == approx(0.8) and report["usd"] == approx(0.8 + WORST)
        assert (report["stop_reason"], report["finished"]) == ("usd", 2)
        report = summary_of(*words, "usd=2")
    assert (report["finished"], len(server.requests)) == (4, 13)
    assert report["usd"] == approx(1.2 + WORST)


def test_changed_settings_are_not_mixed_with_old_runs(tmp_path):
    study = write_study(tmp_path, seeds=1)
    report = summary_of("compare", study, NATIVE)
    assert any("no evidence about LLMs" in note for note in report["notes"])
    assert "budget.commits was 3, and is now 4" in refusal(study, NATIVE, "budget.commits=4")
    assert "budget.usd was 10.0, and is now 5" in refusal(study, NATIVE, "budget.usd=5")
    for name, message in [
        ("program.py", "program was"),
        ("evaluate.py", "evaluate.py has changed"),
    ]:
        old = (path := tmp_path / "toy" / name).read_text()
        path.write_text(f"{old}# edited\n")
        assert message in refusal(study, NATIVE)
        path.write_text(old)
    assert summary_of("compare", study, NATIVE)["tasks"] == report["tasks"]
    summary_of("resume", runs_of(report)["a"][0]["run"], "budget.commits=4")
    assert "budget.commits was 4, and is now 3" in refusal(study, NATIVE)


def test_a_study_in_its_tasks_folder_can_grow(tmp_path):
    folder = write_task(tmp_path / "mine")
    for seeds in (1, 2):
        study = write_study(folder, tasks=["."], seeds=seeds)
        report = summary_of("compare", study, NATIVE, "budget.commits=1", "--out", "mine/out")
        assert (report["finished"], len(report["tasks"])) == (2 * seeds, 1)


def test_a_refused_key_stops_the_study_until_it_is_put_right(tmp_path):
    with ModelServer(lambda seen: Fail("bad_key")) as server:
        words = ["compare", write_study(tmp_path, seeds=1), *paying(server)]
        assert summary_of(*words, status=1)["stop_reason"] == "provider"
        assert len(server.requests) == 1
        server.script = improver()
        assert summary_of(*words)["finished"] == 2


def test_one_fruitless_run_does_not_hold_up_the_others(tmp_path):
    improve = improver()

    def script(seen):
        return Say("Hmm.") if "run_analysis" in seen.tools else improve(seen)

    with ModelServer(script) as server:
        report = summary_of("compare", write_study(tmp_path, seeds=1), *paying(server), status=1)
    assert list(runs_of(report)) == ["b"]
    assert [run["stop_reason"] for run in report["unfinished"]] == ["fruitless"]


def shipped(name, commits, shrinking="tasks=toy"):
    """Run a shipped study, small, and return each variant's run and requests."""
    with ModelServer(improver()) as server:
        small = ["seeds=1", "usd=10", shrinking, f"budget.commits={commits}"]
        report = summary_of("compare", name, *small, *paying(server))
    assert report["finished"] == 2 and server.rejections == []
    requests = iter(server.requests)
    return {
        variant: (run["run"], [next(requests) for _ in events_of(run["run"], "request")])
        for variant, [run] in runs_of(report).items()
    }


class TestShipped:
    @pytest.fixture(autouse=True)
    def toy(self, tmp_path):
        write_task(tmp_path / "toy")

    @pytest.mark.parametrize("name", shipped_studies())
    def test_the_cap_covers_enough_runs_to_tell(self, name):
        plan = summary_of("compare", name, "--dry-run")
        # A study of many problems is paired by problem, and needs no more seeds.
        repeats = "task" if name == "programming" else "seed"
        assert len({run[repeats] for run in plan["runs"]}) >= 4
        assert sum(run["spec"]["budget"]["usd"] for run in plan["runs"]) <= plan["cap_usd"]
        assert name in atoll("compare", "--help").stdout

    @pytest.mark.parametrize("shrinking", ["tasks=toy", "params.sequences=2"])
    def test_no_analysis_never_hears_of_analyses(self, shrinking):
        runs = shipped("no-analysis", 12, shrinking)
        assert all("run_analysis" in seen.tools for seen in runs["agentic-evolve"][1])
        assert len(bodies := [json.dumps(seen.body) for seen in runs["no-analysis"][1]]) == 12
        assert not any(word in body.lower() for body in bodies for word in ("analys", "analyz"))

    def test_migration(self):
        runs = shipped("migration", 12)
        assert events_of(runs["migration"][0], "migration")
        assert not events_of(runs["isolated"][0], "migration")

    def test_tree(self):
        runs = shipped("tree", 6)
        reasons = {
            variant: {key for e in events_of(run, "decision") for key in e["assignment"]["reasons"]}
            for variant, (run, _) in runs.items()
        }
        assert reasons["round-robin"] == {"commits"} != reasons["tree"]

    def test_one_shot(self):
        runs = shipped("one-shot", 3)
        assert [bool(seen.tools) for seen in runs["agents"][1]] == [True] * 3
        assert [bool(seen.tools) for seen in runs["one-shot"][1]] == [False] * 3

    def test_cedar(self):
        serials = count(1)

        def script(seen):
            asked = seen.messages[0].text
            if asked.startswith("Judge"):
                return Say(json.dumps({"reasoning": "Fine.", "score": 3}))
            model = re.sub(r"NRUN = [\d.]+", f"NRUN = 0.9{next(serials)}", asked.split("````")[1])
            return Say(f"Use less.\n```{model}```")

        small = ["seeds=1", "usd=10", "budget.commits=2", "objective.repeats=2"]
        with ModelServer(script) as server:
            model = [NATIVE, *server.overrides("chat"), "model.context_tokens=32000"]
            report = summary_of("compare", "cedar", *small, "search.finalists=1", *model)
        parents = {
            variant: [(e["parent"], e["ok"]) for e in events_of(run["run"], "commit")[1:]]
            for variant, [run] in runs_of(report).items()
        }
        assert parents == {"cedar": [(0, True), (0, True)], "linear": [(0, True), (1, True)]}
