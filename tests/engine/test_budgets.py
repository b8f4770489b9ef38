import random

import pytest

from tests.support.model_server import PROTOCOLS, Fail, ModelServer, Say, in_turn
from tests.support.runs import (
    NATIVE,
    PRICED,
    climber,
    events_of,
    returning,
    search,
    submit,
    summary_of,
)
from tests.support.tasks import write_task


def true_cost(server):
    """What the provider would charge, from its own records. Cache writes cost a quarter more."""
    return (
        sum(
            (u.input - u.cached_input + u.cache_write / 4) * 3
            + u.cached_input * 0.3
            + u.output * 15
            for seen in server.requests
            if (u := seen.usage)
        )
        / 1e6
    )


def greedy():
    """An agent that uses every output token that it is allowed."""
    climb = climber()
    return lambda seen: Say(calls=climb(seen).calls, output_tokens=seen.max_output_tokens)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(("islands", "cap"), [(64, 10), (3, 0.4)])
def test_the_dollar_cap_is_well_used_and_never_passed(task, protocol, islands, cap):
    words = [*PRICED, f"search.islands={islands}", f"budget.usd={cap}", "budget.commits=9000"]

    done = search(task, greedy(), *words, protocol=protocol, latency=0.3)

    assert done.summary["stop_reason"] == "usd"
    assert 0.8 * cap <= true_cost(done.server) <= cap
    assert done.summary["usd"] == pytest.approx(true_cost(done.server))
    assert done.server.most_in_flight > islands / 2


def test_a_long_cached_conversation_still_uses_most_of_a_small_cap(task):
    script = climber(analyses=10, code="print('x' * 7000)")

    done = search(task, script, *PRICED, "budget.usd=0.15", protocol="anthropic")

    assert 0.8 * 0.15 <= true_cost(done.server) <= 0.15


def test_the_cap_is_on_by_default(task):
    summary = search(task, greedy(), *PRICED).summary

    assert summary["stop_reason"] == "usd"
    assert 8 <= summary["usd"] <= 10


def test_a_request_with_no_bill_counts_at_its_worst(task):
    script = in_turn(Fail("broken_stream"), submit(returning(2), usage=False))

    done = search(task, script, *PRICED, "budget.commits=1")

    assert done.summary["assumed_usd"] == done.summary["usd"] > true_cost(done.server) > 0


def test_the_token_cap_is_never_passed(task):
    done = search(task, greedy(), "budget.tokens=60000", "search.islands=3")

    used = sum(seen.usage.input + seen.usage.output for seen in done.server.requests)
    assert done.summary["stop_reason"] == "tokens"
    assert 48000 <= used <= 60000


@pytest.mark.parametrize(("goal", "sign"), [("maximize", 1), ("minimize", -1)])
def test_reaching_the_target_ends_the_run(task, goal, sign):
    script = in_turn(*(submit(returning(sign * value)) for value in range(2, 9)))

    summary = search(task, script, f"objective.goal={goal}", f"budget.target={sign * 4}").summary

    assert (summary["stop_reason"], summary["commits"]) == ("target", 3)


def test_a_start_that_meets_the_target_costs_nothing(task):
    summary = search(task, climber(), "budget.target=1").summary

    assert (summary["stop_reason"], summary["requests"]) == ("target", 0)


def test_patience_counts_commits_since_the_last_best(task):
    script = in_turn(*(submit(returning(value)) for value in (0, 5, 4, 5.0, 3, 9)))

    summary = search(task, script, "budget.patience=3").summary

    assert (summary["stop_reason"], summary["commits"]) == ("patience", 5)


def test_minutes_end_a_run_even_in_the_middle_of_an_analysis(task):
    script = in_turn(Say(calls=[("run_analysis", {"code": "import time; time.sleep(600)"})]))

    summary = search(task, script, "budget.minutes=0.05", "limits.analysis_seconds=600").summary

    assert (summary["stop_reason"], summary["analyses"], summary["concluded"]) == (
        "minutes",
        0,
        True,
    )


JUDGED = """
    def evaluate(candidate, split, context):
        return {"score": float(context.ask_model(f"Judge {candidate.call('f', 1)}"))}
"""


def judge_or(agent):
    def script(seen):
        asked = seen.messages[0].text
        return Say(str(10 * int(asked[6:]))) if asked.startswith("Judge") else agent(seen)

    return script


def test_a_judge_is_asked_through_the_engine_and_billed(tmp_path):
    done = search(
        write_task(tmp_path / "task", JUDGED), judge_or(climber()), *PRICED, "budget.commits=2"
    )

    assert done.summary["best"]["score"] == 30
    assert len(events_of(done.run, "verdict")) == done.summary["evaluations"]
    assert done.summary["usd"] == pytest.approx(true_cost(done.server))


PASSING = ["rate_limit", "server_error", "overloaded", "reset", "broken_stream", "short_stream"]
FLAWED = ["error_event", "html", "broken_json", "empty", "cut_off", "refusal", "no_usage"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_run_finishes_with_three_requests_in_ten_failing(task, protocol):
    rng, climb = random.Random(1), climber(analyses=1)

    def script(seen):
        return Fail(rng.choice(PASSING + FLAWED)) if rng.random() < 0.3 else climb(seen)

    done = search(task, script, *PRICED, "search.islands=3", "budget.commits=45", protocol=protocol)

    assert (done.summary["commits"], done.summary["failed_commits"]) == (45, 0)
    assert done.summary["usd"] >= true_cost(done.server)


@pytest.mark.parametrize("fault", ["bad_key", "unknown_model", "quota"])
def test_a_lasting_provider_fault_stops_the_run_at_once(task, fault):
    script = in_turn(submit(returning(2)), Fail(fault))

    done = search(task, script, status=1)

    assert (done.summary["stop_reason"], done.summary["requests"]) == ("provider", 2)
    assert f"127.0.0.1:{done.server.port}" in done.summary["stop_detail"]
    assert (done.run / "best/program.py").read_text() == returning(2)


def test_a_key_reaches_the_provider_and_nothing_else(task, monkeypatch):
    key = "sk-canary-0123456789"
    monkeypatch.setenv("MY_KEY", key)
    echo = Fail("raw", status=401, body={"error": {"message": f"Wrong key {key}"}})
    snoop = Say(calls=[("run_analysis", {"code": "import os; print(os.environ)"})])

    done = search(task, in_turn(snoop, echo), "model.api_key_env=MY_KEY", status=1)

    assert key in done.server.requests[0].headers["authorization"]
    assert key not in str(done.summary)
    assert not any(key.encode() in p.read_bytes() for p in done.run.rglob("*") if p.is_file())


@pytest.mark.parametrize("reply", [Say("Let me think."), Say(calls=[("read", {"path": "a"})])])
def test_an_agent_that_never_commits_is_nudged_then_replaced_and_the_run_ends(task, reply):
    done = search(task, in_turn(reply), "search.analyses_per_commit=0", status=1)

    assert (done.summary["stop_reason"], done.summary["commits"]) == ("fruitless", 0)
    assert "nudge" in {event["purpose"] for event in events_of(done.run, "prompt")}
    assert [event["agent"] for event in events_of(done.run, "decision")] == list(range(6))


def test_an_island_that_never_commits_stops_alone(task, tmp_path):
    with ModelServer(climber(), latency=0.5) as good, ModelServer(in_turn(Say("Hm."))) as bad:
        models = f"island_models={[good.settings('chat'), bad.settings('chat')]}"
        words = [NATIVE, models, "search.islands=2", "budget.commits=6"]
        summary = summary_of("run", task, *words, "--out", tmp_path / "run")

    assert [island["commits"] for island in summary["islands"]] == [6, 0]
    assert len(bad.requests) <= 24
    assert len(summary["models"]) == 2


def test_agents_leave_the_judge_enough_of_the_cap_to_check_the_winner(tmp_path):
    evaluator = JUDGED.replace("{candidate.call('f', 1)}", "{candidate.call('f', 1):6000}")
    task = write_task(tmp_path / "task", evaluator, splits=["search", "validation", "test"])

    words = ["budget.usd=0.8", "budget.commits=900", "search.islands=3"]

    done = search(task, judge_or(climber()), *PRICED, *words)

    assert (done.summary["stop_reason"], done.summary["concluded"]) == ("usd", True)
    assert 0.8 * 0.8 <= true_cost(done.server) <= 0.8
