import pytest

from tests.support.model_server import PROTOCOLS, Fail, ModelServer, Say
from tests.support.runs import NATIVE, atoll, climber, events_of, search, summary_of
from tests.support.tasks import write_task

WORDY = {"analyses": 3, "code": "print('0123456789 ' * 2000)", "reasoning": "Hm."}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_8k_window_never_overflows(task, protocol):
    words = ["model.context_tokens=8192", "budget.commits=12"]

    done = search(task, climber(**WORDY), *words, protocol=protocol, context_tokens=8192)

    assert (done.summary["commits"], done.server.overflows) == (12, 0)
    openings = [seen.messages[0].text for seen in done.server.requests if len(seen.messages) == 1]
    assert len(openings) > 2
    assert all("larger is better" in text and "def f(x)" in text for text in openings[1:])


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_window_smaller_than_believed_is_learnt_from_the_server(task, protocol):
    done = search(
        task, climber(**WORDY), "budget.commits=12", protocol=protocol, context_tokens=8192
    )

    assert done.summary["commits"] == 12
    assert 1 <= done.server.overflows <= 4


def test_an_overflow_in_mid_conversation_still_yields_a_notebook(task):
    climb, refused = climber(), []

    def script(seen):
        if len(seen.messages) > 9 and not refused:
            refused.append(seen)
            return Fail("overflow")
        return climb(seen)

    done = search(task, script, "budget.commits=5")

    [compaction] = events_of(done.run, "compaction")
    assert "larger is better" in compaction["notebook"]
    assert "idea 3" in done.server.requests[4].messages[0].text
    assert done.summary["commits"] == 5


def test_a_model_that_writes_no_notebook_keeps_its_last_one(task):
    climb, notebooks = climber(analyses=1, code="print('x' * 5000)"), iter(["Keep this."])

    def script(seen):
        asked = "no tool call" in seen.messages[-1].text
        return Say(next(notebooks, "")) if asked else climb(seen)

    done = search(task, script, "budget.commits=4", "search.compact_tokens=1000")

    assert [event["notebook"] for event in events_of(done.run, "compaction")] == ["Keep this."] * 3


def test_requests_only_append_between_compactions(task):
    done = search(task, climber(**WORDY), "budget.commits=8", protocol="anthropic")

    for before, after in zip(done.server.requests, done.server.requests[1:], strict=False):
        assert after.system == before.system
        assert len(after.messages) == 1 or after.messages[: len(before.messages)] == before.messages
    assert events_of(done.run, "compaction")


@pytest.mark.parametrize("part", ["description", "program"])
def test_a_task_that_can_never_fit_fails_before_any_request(task, tmp_path, part):
    (task / "long.py").write_text("x = 1\n" * 4000)
    long = {"description": "word " * 9000, "program": task / "long.py"}[part]
    words = [f"{part}={long}", "model.context_tokens=8192"]

    result = atoll("run", task, NATIVE, *words, "--out", tmp_path / "run")

    assert result.exit_code == 2
    assert "model.context_tokens" in result.stderr
    assert not (tmp_path / "run").exists()


def test_a_server_that_can_never_take_the_task_ends_the_run(task):
    summary = search(task, lambda seen: Fail("overflow"), status=1).summary

    assert summary["stop_reason"] == "context"


def test_a_server_that_repeats_its_call_ids_across_a_compaction_is_still_answered(task):
    script = climber(analyses=2, code="print('x' * 9000)", call_id="call_0")
    replies = iter([script, script, lambda seen: Fail("overflow")])

    done = search(task, lambda seen: next(replies, script)(seen), "budget.commits=1")

    assert (done.summary["commits"], done.summary["analyses"]) == (1, 4)


def test_a_model_that_answers_the_notebook_request_with_a_call_is_asked_without_tools(task):
    climb = climber(analyses=1, code="print('x' * 5000)")

    def script(seen):
        if "no tool call" in seen.messages[-1].text and seen.tools:
            return Say("Saving it.", [("write", {"path": "notes.md", "content": "Lost."})])
        return climb(seen)

    done = search(task, script, "budget.commits=2", "search.compact_tokens=1000")

    [compaction] = events_of(done.run, "compaction")
    assert "larger is better" in compaction["notebook"]


def test_more_hints_than_the_window_holds_keep_the_newest(task):
    script, small = climber(), "model.context_tokens=8192"
    done = search(task, script, small, "budget.commits=1")
    for number in range(12):
        atoll("say", done.run, f"{'advice ' * 550} number {number}")

    with ModelServer(script, port=done.server.port, context_tokens=8192) as server:
        assert summary_of("resume", done.run, "budget.commits=2")["commits"] == 2

    assert server.overflows == 0
    hint = server.requests[0].messages[-1].text
    assert hint.startswith("The person running this search says: advice")
    assert hint.endswith("number 11") and "characters cut" in hint


def test_a_long_name_of_a_metric_does_not_fill_the_window(tmp_path):
    evaluator = "def evaluate(c, split):\n    return {'score': c.call('f', 1), 'm' * 50_000: 1}"
    words = ["model.context_tokens=8192", "budget.commits=2"]

    done = search(write_task(tmp_path / "task", evaluator), climber(), *words, context_tokens=8192)

    assert done.server.overflows == 0


def test_a_run_that_is_fruitless_for_want_of_a_larger_window_says_so(task):
    words = ["model.context_tokens=2500", "search.analyses_per_commit=1"]
    reply = Say("So. " * 500, [("read", {"path": "program.py"})])

    done = search(task, lambda _: reply, *words, status=1)

    assert "Use a model with a larger window" in done.summary["stop_detail"]


def test_a_run_that_is_fruitless_for_want_of_longer_replies_says_so(task):
    words = ["search.mode=one-shot", "model.max_output_tokens=300"]

    done = search(task, lambda _: Say(f"```\n{'x = 1; ' * 1000}\n```"), *words, status=1)

    assert "Raise model.max_output_tokens" in done.summary["stop_detail"]
