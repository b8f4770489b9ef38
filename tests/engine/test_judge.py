"""An evaluator asks a model for a structured verdict."""

import json

import pydantic
import pytest

from atoll.agentsys.engine.verdicts import Form, Misfit
from atoll.tasks.results import NoVerdict
from tests.support.model_server import Fail, ModelServer, Say
from tests.support.runs import (
    NATIVE,
    PRICED,
    atoll,
    climber,
    events_of,
    search,
    summary_of,
)
from tests.support.tasks import write_task

SCHEMA = {
    "type": "object",
    "properties": {"score": {"type": "number", "minimum": 0, "maximum": 10}},
    "required": ["score"],
}
EVALUATOR = f"""
    def evaluate(candidate, split, context):
        return context.ask_model(f"Rate {{candidate.call('f', 1)}}", schema={SCHEMA})
"""


@pytest.fixture
def task(tmp_path):
    return write_task(tmp_path / "task", EVALUATOR)


def judging(answer):
    """A climbing agent, and a judge that says `answer(value, is_retry)`."""
    agent = climber()

    def script(seen):
        asked = seen.messages[0].text
        return agent(seen) if seen.tools else answer(int(asked.split()[1]), "last answer" in asked)

    return script


def verdict(score):
    return Say(json.dumps({"score": score}))


def test_a_reply_that_does_not_fit_is_asked_for_again_and_billed(task):
    script = judging(lambda value, is_retry: verdict(value if is_retry else 99))

    done = search(task, script, *PRICED, "budget.commits=1")

    assert done.summary["best"]["score"] == 2
    assert len(events_of(done.run, "verdict")) == 2 * done.summary["evaluations"]
    assert len(events_of(done.run, "bill")) == len(done.server.requests)
    assert "99 is greater than the maximum of 10" in done.everything_sent()


def test_a_commit_without_a_verdict_is_blamed_on_the_evaluator_and_the_user_is_told(task):
    script = judging(lambda value, _: Say("Lovely.") if value == 2 else verdict(value))

    done = search(task, script, "budget.commits=2")

    unjudged = events_of(done.run, "commit")[1]
    assert (unjudged["score"], unjudged["blame"]) == (None, "evaluator")
    assert [event["text"] for event in events_of(done.run, "verdict")].count("Lovely.") == 4
    assert any("no verdict" in note["text"] for note in events_of(done.run, "note"))
    assert done.summary["best"]["score"] == 3


def test_a_judge_that_stops_conforming_stops_the_run_at_no_cost_in_commits(task):
    answers = iter([verdict(1), verdict(1)])

    done = search(task, judging(lambda *_: next(answers, Say("Lovely."))), status=1)

    assert (done.summary["stop_reason"], done.summary["commits"]) == ("evaluator", 0)
    assert "no verdict" in done.summary["stop_detail"]


def test_a_resume_replays_the_replies_that_did_not_fit(task):
    faults = [Fail("quota")]

    def answer(value, is_retry):
        if value == 2 and not is_retry:
            return verdict(99)
        return faults.pop() if is_retry and faults else verdict(value)

    done = search(task, judging(answer), "budget.commits=1", status=1)
    with ModelServer(judging(answer), port=done.server.port) as server:
        summary = summary_of("resume", done.run)

    assert "last answer" in server.requests[0].messages[0].text
    assert summary["best"]["score"] == 2


def test_offline_is_refused_as_a_judge_before_any_work(task, tmp_path):
    result = atoll("run", task, NATIVE, "--out", tmp_path / "run")

    assert result.exit_code == 2
    assert "judge=openai/MODEL" in result.output
    assert not (tmp_path / "run" / "journal.sqlite").exists()


def test_report_sees_the_line_that_led_to_the_winner(tmp_path):
    evaluator = """
        def evaluate(candidate, split):
            value = candidate.call("f", 1)
            return {"score": value, "feedback": f"got {value}"}

        def report(candidate, context):
            assert context.lineage[-1].source == candidate.source
            steps = [(step.id, step.score, step.message, step.feedback) for step in context.lineage]
            return {"path.txt": f"{context.judge} {steps[1:]}"}
    """
    done = search(write_task(tmp_path / "task", evaluator), climber(), "budget.commits=2")

    judge, steps = (done.run / "artifacts" / "path.txt").read_text().split(" ", 1)
    assert judge.startswith("openai/")
    assert steps == str([(1, 2.0, "idea 2", "got 2"), (2, 3.0, "idea 3", "got 3")])


@pytest.mark.parametrize(
    "reply",
    [
        '{"score": 7}',
        'Here [1] it is:\n```json\n{"score": 7}\n```',
        'The program prints {"score": 10}, but {I say} {"score": 7}.',
    ],
)
def test_the_verdict_is_found_among_prose(reply):
    assert json.loads(Form(json.dumps(SCHEMA)).fit(reply)) == {"score": 7}


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "7",
        '{"score": NaN}',
        '{"score": 1e999}',
        '{"score": true}',
        '{"score": "7"}',
        '{"score": 7',
        'It prints {"score": 10}. I say {"score": -1}',
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_what_is_no_verdict(reply):
    with pytest.raises(Misfit):
        Form(json.dumps(SCHEMA)).fit(reply)


def test_a_nested_pydantic_model_is_a_schema():
    class Mark(pydantic.BaseModel):
        score: int = pydantic.Field(le=5)
        why: str | None = None

    class Marks(pydantic.BaseModel):
        marks: list[Mark]

    form = Form(json.dumps(Marks.model_json_schema()))

    assert json.loads(form.fit('{"marks": [{"score": 5}]}')) == {"marks": [{"score": 5}]}
    with pytest.raises(Misfit, match=r"marks\[0\].score"):
        form.fit('{"marks": [{"score": 6}]}')


DOUBLING = {str(n): {"anyOf": [{"$ref": f"#/$defs/{n + 1}"}] * 4} for n in range(6)} | {"6": {}}


@pytest.mark.parametrize(
    ("schema", "why"),
    [
        ({"$ref": "elsewhere.json"}, "not in its own"),
        ({"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/a"}}}, "16 levels"),
        ({"$ref": "#/$defs/0", "$defs": DOUBLING}, "500 parts"),
        ({"items": {"pattern": "(a+)+$"}}, "'pattern'"),
        ({"type": "colour"}, "colour"),
        ({"description": "long" * 10_000}, "20,000 characters"),
    ],
)
def test_a_schema_that_is_wrong_or_costly_is_refused(schema, why):
    with pytest.raises(NoVerdict, match=why):
        Form(json.dumps(schema))


def test_prepare_can_add_requirements(tmp_path):
    evaluator = """
        def prepare(context):
            return {"requirements": ["scipy"]}

        def evaluate(candidate, split):
            return {"score": 1}
    """
    plan = summary_of("run", write_task(tmp_path / "task", evaluator), NATIVE, "--dry-run")

    assert plan["spec"]["requirements"] == ["scipy"]
