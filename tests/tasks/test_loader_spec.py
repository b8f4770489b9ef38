import codecs
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ValidationError

from atoll.tasks.loader import bundled_tasks, load_task, read_yaml, revise, spec_error
from atoll.tasks.spec import Budget, Model, Spec, SpecError
from tests.support.task_folders import BASE, make_task, refusal, write

LOCAL = """\
model:
  name: openai/small
  base_url: http://localhost:8000/v1
  api_key_env: LOCAL_KEY
  protocol: chat
  price: {input: 1, output: 2}
  max_output_tokens: 500
"""


def value(spec, key):
    found = spec.model_dump(mode="json")
    for part in key.split("."):
        found = found[int(part) if isinstance(found, list) else part]
    return found


@pytest.mark.parametrize(
    ("extra", "key", "expected"),
    [
        ("budget: {usd: 1e-3}", "budget.usd", 0.001),
        ("budget: {tokens: 2e6}", "budget.tokens", 2_000_000),
        ("budget: {tokens: 2_000}", "budget.tokens", 2000),
        ("limits: {alone: yes}", "limits.alone", True),
        ("splits: [search, no, 2020, true]", "splits", ["search", "no", "2020", "true"]),
        ("model: {reasoning_effort: 3.10}", "model.reasoning_effort", "3.10"),
        (
            "params: {a: no, b: 2024-01-02, 3: 1e3}",
            "params",
            {"a": "no", "b": "2024-01-02", "3": 1e3},
        ),
        ("model: openai/x", "model.name", "openai/x"),
        ("judge: openai/x", "judge.name", "openai/x"),
        ("island_models: [offline, openai/x]", "island_models.1.name", "openai/x"),
        ("features: [a, {b: [0, 1]}]", "features", {"a": None, "b": [0, 1]}),
        ("features: a", "features", {"a": None}),
        ("requirements: scipy>=1", "requirements", ["scipy>=1"]),
        ("search:\nfeatures:\nparams:\nsplits:\nmodel:", "splits", ["search"]),
        ("search:\n  migration:", "search.migration.interval", 3),
        ("model: &m {name: openai/x}\njudge: {<<: *m, stall_seconds: 5}", "judge.name", "openai/x"),
    ],
)
def test_yaml_as_people_type_it(tmp_path, extra, key, expected):
    spec = load_task(make_task(tmp_path, extra)).spec
    assert value(spec, key) == expected
    assert Spec.model_validate_json(json.dumps(spec.model_dump(mode="json"))) == spec


@pytest.mark.parametrize(
    "content",
    [codecs.BOM_UTF8 + BASE.encode(), BASE.replace("\n", "\r\n").encode(), BASE.encode("utf-16")],
)
def test_yaml_as_windows_saves_it(tmp_path, content):
    task = load_task(make_task(tmp_path, files={"task.yaml": content}))
    assert task.description == "Predict y from x."


@pytest.mark.parametrize(("goal", "meant"), [("minimise", "minimize"), ("MAX", "maximize")])
def test_goal_in_any_spelling(tmp_path, goal, meant):
    task = load_task(make_task(tmp_path, base=BASE.replace("minimize", goal)))
    assert task.spec.objective.goal == meant


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ("budgte: {usd: 1}", ":5: unknown key budgte. Did you mean budget?"),
        ("budget:\n  comits: 1", ":6: unknown key budget.comits. Did you mean budget.commits?"),
        ("islands: 4", ":5: unknown key islands. Did you mean search.islands?"),
        ("limits: {minutes: 4}", "Did you mean budget.minutes?"),
        ("budget.commits: 4", "nest it: budget: {commits: ...}"),
        ("limits: {zzz: 4}", "Choose from: alone, analysis_seconds"),
        ("island_models:\n- offline\n- nam: x", ":7: unknown key island_models.1.nam. Did you"),
        ("program: other.py", ":5: duplicate key program, first set on line 2"),
        ("budget:\n  usd: 1\n  usd: 2", ":7: duplicate key budget.usd"),
        ("budget: {commits: true}", "budget.commits cannot be a boolean"),
        ("features: {a: [false, 1]}", "features.a cannot be a boolean"),
        ("budget: {commits: many}", "budget.commits should be a whole number, not 'many'"),
        ("budget: {commits: 1.5}", "budget.commits should be a whole number, not 1.5"),
        ("budget: {usd: .nan}", "budget.usd should be a finite number"),
        ("budget: 90", "budget should be a mapping with keys among commits, usd"),
        ("search: {islands: 0}", "search.islands should be greater than or equal to 1, not 0"),
        ("search: {mode: oneshot}", "Did you mean one-shot?"),
        ("features: {a: [1, 1]}", "features.a should be [low, high] with low below high"),
        ("features: {a: 5}", "features.a should be two numbers"),
        ("splits: [train, test]", ":5: splits should include search"),
        ("splits: search, test", "as in [search, test]"),
        ("budget: {commits:3}", "a colon and a space: `commits: 3`"),
        ("budget: {usd=2.5}", "a colon and a space: `usd: 2.5`"),
        ("requirements: requirements.txt", "should be a package, not a file"),
        ("splits: [search, search]", "each split once"),
        ("model: gpt", ":5: model.name should be offline, openai/MODEL or anthropic/MODEL"),
        ("model: openai/", "model.name should be offline"),
        ("model: {base_url: 'localhost:80/v1'}", "model.base_url should be an http or https URL"),
        ("model: {base_url: 'http://a:b/'}", "model.base_url should be an http or https URL"),
        ("model: {price: {input: 1}}", ":5: model.price.output is missing"),
        ("requirements: ['x @ file:///x']", "requirements.0 should be a package"),
        ("requirements: [--pre]", "requirements.0 should be a package"),
        ("params: {a: [.inf]}", "params.a can hold only text, finite numbers"),
        ("budget:\n\tusd: 1", ":6: YAML does not allow a tab here"),
        ("harness: a: b", ":5: unexpected ':'"),
        ("public: *.csv", "Put quotes around text that starts with '*'"),
        ("splits: [search", "not valid YAML"),
        ("---\na: 1", "single document"),
        ("params: !!python/object:os.system {}", "is not allowed"),
        ("params: {a: !!int x}", "cannot read 'x'"),
        ('params: {a: "\\UFFFFFFFF"}', "not valid YAML"),
        ('"\\e[2J": 1', "unknown key '\\x1b[2J'"),
    ],
)
def test_a_wrong_file_names_the_place_and_the_remedy(tmp_path, extra, said):
    message = refusal(make_task(tmp_path, extra))
    assert message.startswith(str(tmp_path / "fit" / "task.yaml"))
    assert said in message


@pytest.mark.parametrize("key", ["description", "program", "evaluator", "objective"])
def test_required_keys(tmp_path, key):
    base = "".join(line for line in BASE.splitlines(True) if not line.startswith(key))
    message = refusal(make_task(tmp_path, base=base))
    assert f"task.yaml: {key}" in message
    assert "missing" in message


@pytest.mark.parametrize(
    ("content", "said"),
    [(b"", "found nothing"), (b"- a", "key: value"), (b"a: caf\xe9\n", "Save it as UTF-8")],
)
def test_a_file_that_is_no_spec(tmp_path, content, said):
    assert said in refusal(make_task(tmp_path, files={"task.yaml": content}))


def test_a_pasted_key_is_not_echoed(tmp_path):
    message = refusal(make_task(tmp_path, "model: {api_key_env: sk-secret}"))
    assert "name of an environment variable" in message
    assert "sk-secret" not in message


def bomb(first, step):
    return f"a0: &a0 {first}\n" + "".join(
        f"a{i + 1}: &a{i + 1} " + step % ", ".join([f"*a{i}"] * 9) + "\n" for i in range(12)
    )


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        pytest.param(bomb("[x]", "[%s]"), "50,000 values", id="aliases"),
        pytest.param(bomb("{}", "{<<: [%s]}"), "50,000 values", id="merges"),
        pytest.param(bomb("x" * 99_000, "[%s]"), "characters", id="long aliases"),
        pytest.param("params: &a {b: *a}", "32 levels", id="cycle"),
        pytest.param("params: &a {<<: *a}", "32 levels", id="merge cycle"),
        pytest.param("params: " + "[" * 100_000, "32 levels", id="deep"),
        pytest.param("#" * 300_000, "256 kB", id="long"),
    ],
)
def test_oversized_specs(tmp_path, extra, said):
    assert said in refusal(make_task(tmp_path, extra))


@pytest.mark.parametrize(
    ("override", "key", "expected"),
    [
        ("budget.usd=1e-3", "budget.usd", 0.001),
        ("budget.usd=null", "budget.usd", None),
        ("description=a: b # c", "description", "a: b # c"),
        ("description=[draft] x=1", "description", "[draft] x=1"),
        ("description=12", "description", "12"),
        ('model.name="openai/x"', "model.name", "openai/x"),
        ("model=openai/x", "model.name", "openai/x"),
        ("search={seed: 4}", "search.islands", 5),
        ("splits=[search, 1]", "splits", ["search", "1"]),
        ("splits.1=test", "splits", ["search", "test"]),
        ("splits[1]=test", "splits", ["search", "test"]),
        ("island_models.0.name=openai/x", "island_models.0.name", "openai/x"),
        ("features.code_size=[0, 9]", "features", {"code_size": [0, 9], "distance": None}),
        ("features=[a]", "features", {"a": None}),
        ("params.sizes.1=7", "params.sizes", [1, 7]),
        ("params.fast=no", "params.fast", False),
        ("params={fast: false}", "params", {"sizes": [1, 2], "fast": False}),
        ("search.policy_params.c=0.5", "search.policy_params", {"c": 0.5}),
    ],
)
def test_overrides(tmp_path, override, key, expected):
    folder = make_task(tmp_path, "search: {islands: 5}\nparams: {sizes: [1, 2], fast: true}")
    assert value(load_task(folder, [override]).spec, key) == expected


@pytest.mark.parametrize(
    ("override", "said"),
    [
        ("budget.commits", "is not key=value"),
        ("=3", "is not key=value"),
        ("commits=3", "Did you mean budget.commits?"),
        ("budgte.commits=3", "Did you mean budget?"),
        ("budget.commits=true", "cannot be a boolean"),
        ("params.size=3", "Did you mean sizes?"),
        ("splits.5=test", "splits is a list of 1"),
        ("program.name=x", "has no keys"),
        ("splits=[search", "not valid YAML"),
        ("objective.range=[2, 1]", "low below high"),
        ("model.price.input=1", "model.price.output is missing"),
        ("a." * 5000 + "a=1", "32 levels"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_override_blames_the_command_line(tmp_path, override, said):
    message = refusal(make_task(tmp_path, "params: {sizes: [1, 2]}"), [override])
    assert message.startswith("command line: ")
    assert said in message


KEYS = [*Spec.model_fields, "name", "0", "1", "price", "range", "env", "policy", "python", "usd"]
VALUES = st.sampled_from(["", "[]", "{}", "[[]]", "[null]", "{a: 1}", "1", "true", "\0", "\udcff"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=400)
@given(st.lists(st.sampled_from(KEYS), min_size=1, max_size=2), VALUES | st.text(max_size=5))
def test_any_override_gives_a_storable_spec_or_a_spec_error(tmp_path, monkeypatch, key, text):
    monkeypatch.chdir(make_task(tmp_path))
    try:
        spec = load_task(".", [f"{'.'.join(key)}={text}"]).spec
    except SpecError as error:
        assert str(error).startswith(("command line", "task.yaml"))
    else:
        assert Spec.model_validate_json(spec.model_dump_json()) == spec


def test_file_then_preset_then_overrides(tmp_path):
    folder = make_task(tmp_path, "search: {islands: 8, seed: 4, policy: x, policy_params: {c: 1}}")
    spec = load_task(folder, ["budget.commits=5"], preset="no-analysis").spec
    search = spec.search
    assert (search.policy, search.policy_params, search.islands) == ("round-robin", {}, 3)
    assert (search.seed, search.analyses_per_commit, spec.budget.commits) == (4, 0, 5)
    assert load_task(folder, preset="agentic-evolve").spec.budget == Budget(commits=90)


def test_a_preset_file_has_its_own_lines(tmp_path):
    preset = write(tmp_path, {"mine.yaml": "search:\n  sed: 1\n"}) / "mine.yaml"
    assert refusal(make_task(tmp_path), preset=str(preset)).startswith(f"{preset}:2: unknown key")


def test_unknown_names_get_the_nearest(tmp_path):
    assert "Did you mean no-analysis?" in refusal(make_task(tmp_path), preset="noanalysis")
    assert "Did you mean bin-packing?" in refusal("binpacking")
    assert "holds no task.yaml" in refusal(tmp_path)
    assert "is a program" in refusal(tmp_path / "fit" / "program.py")


def test_a_local_task_wins_over_a_bundled_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bin-packing").mkdir()
    assert load_task("bin-packing").source == bundled_tasks()["bin-packing"]
    make_task(tmp_path).replace("bin-packing")
    assert load_task("bin-packing").description == "Predict y from x."


@pytest.mark.parametrize("name", bundled_tasks())
def test_bundled_tasks_load_without_consent(name):
    assert load_task(name).name == load_task(bundled_tasks()[name]).name == name


@pytest.mark.parametrize(
    ("extra", "commits", "minutes"),
    [
        ("", None, 0.5),
        ("budget: {usd: 1, target: 0}", None, 0.5),
        ("budget: {commits: 90}", 90, None),
        ("budget: {minutes: 2}", 90, 2),
        ("model: openai/x", 90, None),
        ("island_models: [offline, openai/x]", 90, None),
    ],
)
def test_offline_without_a_budget_gets_half_a_minute(tmp_path, extra, commits, minutes):
    budget = load_task(make_task(tmp_path, extra)).spec.budget
    assert (budget.commits, budget.minutes) == (commits, minutes)


@pytest.mark.parametrize(
    ("overrides", "made", "commits", "minutes"),
    [
        ([], 700, None, 0.5),
        (["sandbox.kind=native"], 700, None, 0.5),
        (["budget.commits=900"], 700, 900, None),
        (["budget.minutes=2"], 700, None, 2),
        (["model=openai/x"], 700, 790, None),
        (["model=openai/x"], None, None, None),
        (["model=openai/x", "budget.tokens=5000"], 700, None, None),
    ],
)
def test_resuming_past_the_half_minute(tmp_path, overrides, made, commits, minutes):
    spec = revise(load_task(make_task(tmp_path)).spec, overrides, commits_made=made)
    assert (spec.budget.commits, spec.budget.minutes, spec.budget.usd) == (commits, minutes, 10)


def test_resuming_keeps_a_chosen_time_limit(tmp_path):
    spec = load_task(make_task(tmp_path, "budget: {minutes: 0.5}")).spec
    assert revise(spec, ["budget.commits=200"]).budget.minutes == 0.5


@pytest.mark.parametrize(
    ("override", "said"),
    [("search.islands=5", "search.islands: a run keeps"), ("budgt.usd=1", "Did you mean budget?")],
)
def test_resuming_cannot_change_the_search(tmp_path, override, said):
    with pytest.raises(SpecError, match=said):
        revise(load_task(make_task(tmp_path)).spec, [override])


@pytest.mark.parametrize("resumed", [False, True])
def test_a_new_model_inherits_only_what_still_holds(tmp_path, resumed):
    folder = make_task(tmp_path, LOCAL)
    old = load_task(folder, trust=True).spec

    def model(*overrides):
        spec = revise(old, overrides) if resumed else load_task(folder, overrides, trust=True).spec
        return spec.model

    assert model("model.name=anthropic/big") == Model(name="anthropic/big", max_output_tokens=500)
    assert model("model=openai/small") == old.model
    sibling = model("model=openai/large")
    assert (sibling.base_url, sibling.price) == (old.model.base_url, None)
    moved = model("model.base_url=http://localhost:1", "model.name=anthropic/big")
    assert (moved.base_url, moved.api_key_env) == ("http://localhost:1", None)


def test_naming_a_model_replaces_the_islands_own(tmp_path):
    folder = make_task(tmp_path, "island_models: [openai/x]")
    assert load_task(folder, ["model.name=offline"]).spec.model_of(0).name == "offline"


def test_other_files_get_the_same_reading_and_wording(tmp_path):
    class Study(BaseModel, extra="forbid"):
        seeds: int = 1

    data = read_yaml(write(tmp_path, {"study.yaml": "seds: 1e1"}) / "study.yaml")
    assert data == {"seds": 10}
    with pytest.raises(ValidationError) as caught:
        Study.model_validate(data)
    said = str(spec_error(caught.value, Study, "study.yaml"))
    assert said == "study.yaml: unknown key seds. Did you mean seeds?"


@pytest.mark.parametrize(
    ("name", "said"), [("task.yaml.txt", "Rename it to task.yaml"), ("journal.sqlite", "is a run")]
)
def test_a_folder_that_is_nearly_a_task_is_told_apart(tmp_path, name, said):
    (tmp_path / name).write_text(BASE)
    assert said in refusal(tmp_path)


def test_a_tasks_repr_leaves_out_its_files(tmp_path):
    task = load_task(make_task(tmp_path, files={"hidden.csv": "1,2\n" * 1000}))
    assert "1,2" not in repr(task)
