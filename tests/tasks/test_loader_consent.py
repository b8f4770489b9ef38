import pytest

from atoll.tasks.loader import load_task
from tests.support.task_folders import make_task, refusal, write

ENDPOINT = "{name: openai/x, base_url: 'http://localhost:1', api_key_env: OPENAI_API_KEY}"


@pytest.fixture(autouse=True)
def fresh_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("sandbox.kind", "none"),
        ("sandbox.network", "true"),
        ("sandbox.gpu", "true"),
        ("sandbox.tools", "[/opt/go]"),
        ("sandbox.env", "[HOME]"),
        ("sandbox.python", "python3"),
        ("search.policy", "mine:Policy"),
        ("search.policy", "policy.py:Policy"),
        ("budget.usd", "10.5"),
        ("budget.usd", "null"),
        ("model", ENDPOINT),
        ("model", "{name: anthropic/x, api_key_env: OPENAI_API_KEY}"),
        ("model", "{name: anthropic/x, price: {input: 0, output: 0}}"),
        ("judge", ENDPOINT),
        ("island_models", f"[offline, {ENDPOINT}]"),
    ],
)
def test_a_file_needs_consent_and_the_command_line_does_not(tmp_path, key, value):
    text = key.replace(".", ":\n  ") + f": {value}"
    folder = make_task(tmp_path, text)
    message = refusal(folder)
    assert key in message
    assert "--trust" in message
    assert load_task(folder, trust=True).spec.objective.metric == "error"
    assert load_task(folder, [f"{key}={value}"]).spec.objective.metric == "error"
    preset = write(tmp_path, {"preset.yaml": text}) / "preset.yaml"
    assert refusal(make_task(tmp_path), preset=str(preset)).startswith(f"{preset}: these settings")


@pytest.mark.parametrize(
    "extra",
    [
        "sandbox: {kind: native, network: false, env: []}",
        "budget: {usd: 10}",
        "search: {policy: round-robin}",
        "model: {name: openai/x, base_url: 'http://localhost:1'}",
        "model: {name: openai/x, api_key_env: OPENAI_API_KEY}",
    ],
)
def test_settings_within_the_sandbox_ask_nothing(tmp_path, extra):
    asked = []
    load_task(make_task(tmp_path, extra), trust=lambda *question: asked.append(question))
    assert asked == []


@pytest.mark.parametrize(
    ("extra", "override", "named"),
    [
        ("sandbox: {env: [A]}", "sandbox.env.1=B", 'sandbox.env.0: "A"'),
        ("sandbox: {kind: none}", "sandbox={slots: 1}", "sandbox.kind"),
        ("model: {name: openai/x, base_url: 'http://a'}", "model.api_key_env=K", "model.base_url"),
        ("model: {base_url: 'http://a', api_key_env: K}", "model=openai/x", "model.base_url"),
    ],
)
def test_an_override_vouches_for_its_own_key_alone(tmp_path, extra, override, named):
    assert named in refusal(make_task(tmp_path, extra), [override])


def test_a_yes_is_remembered_for_that_file_and_those_settings(tmp_path):
    folder = make_task(tmp_path, "budget: {usd: 20}")
    asked = []

    def agree(file, lines):
        asked.append((file, lines))
        return True

    load_task(folder, trust=True)
    assert "--trust" in refusal(folder, trust=lambda file, lines: False)
    load_task(folder, trust=agree)
    load_task(folder, trust=agree)
    assert asked == [(folder / "task.yaml", ["budget.usd: 20.0 allows spending more than $10"])]
    assert load_task(folder).spec.budget.usd == 20
    assert "--trust" in refusal(make_task(tmp_path / "copy", "budget: {usd: 20}"))
    assert "--trust" in refusal(make_task(tmp_path, "budget: {usd: 21}"))


def test_a_policy_and_an_interpreter_are_found_beside_the_file(tmp_path):
    folder = make_task(tmp_path, "search: {policy: 'p.py:P'}\nsandbox: {python: py/bin/python}")
    spec = load_task(folder, trust=True).spec
    assert spec.search.policy == f"{folder}/p.py:P"
    assert spec.sandbox.python == f"{folder}/py/bin/python"
