import tracemalloc

import pytest

from tests.support.model_server import in_turn
from tests.support.runs import atoll, climber, events_of, returning, search, submit, summary_of
from tests.support.tasks import write_task

SPLITS = ["search", "validation", "test"]
BY_SPLIT = """
    def evaluate(candidate, split):
        return {"score": candidate.call("f", 0)[split], "feedback": f"seen on {split}"}
"""
NOISY = """
    import random

    def evaluate(candidate, split):
        return {"score": WEIGHT * candidate.call("f", 1) + random.gauss(0, 1)}
"""


def scoring(*scores):
    return returning(dict(zip(SPLITS, scores, strict=True)))


def test_validation_picks_the_winner_and_no_agent_hears_of_it(tmp_path):
    task = write_task(tmp_path / "task", BY_SPLIT, scoring(1, 1, 1), splits=SPLITS)
    programs = [scoring(9, 2, 9), scoring(5, 4, 3), scoring(4, 3, 8)]

    done = search(task, in_turn(*map(submit, programs)), "budget.commits=3")

    best = done.summary["best"]
    assert (best["id"], best["score"]) == (2, 5)
    assert [best["splits"][split]["score"] for split in SPLITS] == [5, 4, 3]
    assert done.summary["initial"]["splits"]["test"]["score"] == 1
    assert (done.run / "best/program.py").read_text() == programs[1]
    assert "seen on search" in done.everything_sent()
    assert "seen on validation" not in done.everything_sent()
    assert [e["score"] for e in events_of(done.run, "evaluation") if e["split"] == "test"] in (
        [3, 1],
        [1, 3],
    )


def test_a_finalist_that_fails_validation_cannot_win(tmp_path):
    task = write_task(tmp_path / "task", BY_SPLIT, scoring(1, 1, 1), splits=SPLITS)
    script = in_turn(submit(scoring(9, None, 9)), submit(scoring(2, 2, None)))

    done = search(task, script, "budget.commits=2")

    assert done.summary["best"]["id"] == 2
    assert done.summary["best"]["splits"]["test"]["score"] is None
    assert "The winner failed on test" in atoll("show", done.run).stdout


def test_pure_noise_is_never_reported_as_progress(tmp_path):
    task = write_task(tmp_path / "task", NOISY.replace("WEIGHT", "0"))

    done = search(task, climber(), "budget.commits=40")

    assert done.summary["noisy"] and done.summary["improved"] is False
    assert "No improvement" in atoll("show", done.run).stdout
    best = done.summary["best"]
    assert best["repeats"] == 10
    assert best["interval"][0] < best["score"] < best["interval"][1]
    assert abs(best["score"]) < 1.5


def test_a_real_gain_shows_through_noise_and_leaders_are_confirmed(tmp_path):
    task = write_task(tmp_path / "task", NOISY.replace("WEIGHT", "20"))

    done = search(task, climber(), "budget.commits=2")

    assert done.summary["improved"]
    assert done.summary["best"]["score"] == pytest.approx(60, abs=2)
    draws = [e["score"] for e in events_of(done.run, "evaluation") if e["island"] == 0]
    assert len(draws) == 8
    assert events_of(done.run, "commit")[1]["score"] == pytest.approx(sum(draws[1:4]) / 3)


def test_a_program_that_gambles_is_found_out_at_the_end(task):
    gamble = "import random\n" + returning("1e6 * random.random()")

    summary = search(task, in_turn(submit(gamble)), "budget.commits=1").summary

    assert summary["noisy"]
    assert summary["best"]["repeats"] == 10


def test_evaluations_count_every_call_of_the_evaluator(tmp_path):
    log = tmp_path / "calls.log"
    evaluator = f"""
        def evaluate(candidate, split):
            with open({str(log)!r}, "a") as log:
                log.write(split + "\\n")
            return {{"score": candidate.call("f", 1)}}
    """
    task = write_task(tmp_path / "task", evaluator, splits=SPLITS)

    summary = search(task, climber(), "budget.commits=10", "sandbox.kind=none").summary

    assert summary["commits"] == 10
    assert summary["evaluations"] == len(log.read_text().split()) > 12


def test_select_and_report_have_the_last_word(tmp_path):
    evaluator = """
        def evaluate(candidate, split):
            return {"score": candidate.call("f", 1)}

        def select(finalists):
            return next(finalist for finalist in finalists if finalist.score == 3)

        def report(candidate):
            return {"summary.txt": f"The answer is {candidate.call('f', 1)}."}
    """
    task = write_task(tmp_path / "task", evaluator)

    done = search(task, climber(), "budget.commits=4")

    assert done.summary["best"]["score"] == 3
    assert (done.run / "artifacts/summary.txt").read_text() == "The answer is 3."
    assert "The answer is 3." in atoll("show", done.run).stdout


def test_finalists_that_are_too_large_to_send_together_leave_the_best_and_the_start(tmp_path):
    evaluator = """
        def evaluate(candidate, split):
            return {"score": candidate.call("f", 1), "artifacts": {"film": bytes(22_000_000)}}

        def select(finalists):
            return sorted(finalists, key=lambda finalist: finalist.score)[1]

        def report(candidate, context):
            return {"summary.txt": str([finalist.id for finalist in context.finalists])}
    """
    done = search(write_task(tmp_path / "task", evaluator), climber(), "budget.commits=6")

    assert done.summary["best"]["id"] == 5
    assert (done.run / "artifacts/summary.txt").read_text() == "[6, 5, 0]"
    assert "`select` gets 3 of the 6" in events_of(done.run, "note")[-1]["text"]


def test_a_best_and_a_start_that_are_too_large_to_send_go_without_artifacts(tmp_path):
    evaluator = """
        def evaluate(candidate, split):
            return {"score": candidate.call("f", 1), "artifacts": {"film": bytes(68_000_000)}}

        def select(finalists):
            return max(finalists, key=lambda finalist: finalist.score)

        def report(candidate, context):
            return {"summary.txt": str([one.artifacts for one in context.finalists])}
    """
    done = search(write_task(tmp_path / "task", evaluator), climber(), "budget.commits=1")

    assert (done.run / "artifacts/summary.txt").read_text() == "[{}, {}]"
    assert (done.run / "artifacts/film").stat().st_size == 68_000_000
    assert "without their artifacts" in events_of(done.run, "note")[-1]["text"]


def test_metrics_count_toward_the_size_of_the_finalists(tmp_path, monkeypatch):
    monkeypatch.setattr("atoll.agentsys.engine.finale.FIELD_BYTES", 100_000)
    evaluator = """
        def evaluate(candidate, split):
            return {"score": candidate.call("f", 1), **dict.fromkeys(range(1000), 0)}

        def select(finalists):
            return finalists[0]
    """
    done = search(write_task(tmp_path / "task", evaluator), climber(), "budget.commits=3")

    assert "`select` gets 2 of the 4" in events_of(done.run, "note")[-1]["text"]


@pytest.mark.parametrize(
    ("words", "size", "result"),
    [([], 2_000_000, ""), (["objective.noisy=true"], 0, "'artifacts': {'a': bytes(2_000_000)}")],
    ids=["programs", "artifacts"],
)
def test_a_long_batch_of_evaluations_is_not_held_in_memory(
    tmp_path, monkeypatch, words, size, result
):
    monkeypatch.setattr("atoll.agentsys.engine.scorer.QUEUED_BYTES", 4_000_000, raising=False)
    evaluator = f"def evaluate(c, split):\n    return {{'score': c.call('f', 1), {result}}}\n"
    files = {"src/program.py": returning(1), "src/table": "x" * size}
    task = write_task(tmp_path / "task", evaluator, files=files)
    commits, words = (25 if size else 4), [f"program={task}/src", "features=[score]", *words]
    done = search(task, climber(), *words, f"budget.commits={commits}", "search.finalists=25")
    (task / "evaluate.py").write_text(f"{evaluator}# changed")

    tracemalloc.start()
    try:
        assert summary_of("resume", done.run, "--rescore")["concluded"]
        assert tracemalloc.get_traced_memory()[1] < 45_000_000
    finally:
        tracemalloc.stop()


def test_an_evaluator_tripped_by_one_program_costs_that_commit_alone(tmp_path):
    evaluator = "def evaluate(candidate, split):\n    return {'score': candidate.call('f', 1) + 0}"
    script = in_turn(submit(returning("'text'")), submit(returning(2)))

    summary = search(write_task(tmp_path / "task", evaluator), script, "budget.commits=2").summary

    assert (summary["failed_commits"], summary["best"]["score"]) == (1, 2)


def test_an_evaluator_that_breaks_stops_the_run_and_costs_no_commit(tmp_path):
    data = tmp_path / "data.txt"
    data.write_text("1")
    evaluator = (
        f"def evaluate(candidate, split):\n    return {{'score': int(open({str(data)!r}).read())}}"
    )

    def script(seen):
        data.unlink()
        return submit(returning(2))

    task = write_task(tmp_path / "task", evaluator)
    summary = search(task, script, "sandbox.kind=none", status=1).summary

    assert (summary["stop_reason"], summary["commits"]) == ("evaluator", 0)
    assert "FileNotFoundError" in summary["stop_detail"]


def test_a_gain_on_validation_alone_is_an_improvement(tmp_path):
    task = write_task(tmp_path / "task", BY_SPLIT, scoring(1, 1, 1), splits=SPLITS)

    assert search(task, in_turn(submit(scoring(1, 4, 4))), "budget.commits=1").summary["improved"]
