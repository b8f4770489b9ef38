"""Recognising other tools' folders, and what becomes of their settings."""

import sys

import pytest

from atoll.tasks.loader import bundled_tasks, load_task
from tests.importers.folders import DOUBLE, LOADING, SCORES_F, folder_of, openevolve, shinka
from tests.support.runs import atoll
from tests.support.task_folders import make_task, refusal, write

CONFIG = """
max_iterations: 40
random_seed: 7
early_stopping_patience: 9
allow_full_rewrites: true
llm:
  models: [{name: some-model, weight: 1}]
  api_base: https://models.example/v1
  api_key: ${THEIR_KEY}
prompt: {system_message: Make f large.}
database:
  num_islands: 4
  migration_interval: 6
  migration_rate: 0.2
  population_size: 50
  feature_dimensions: [complexity, diversity, score, depth]
  feature_bins: 5
evaluator: {timeout: 20, cascade_thresholds: [0.5]}
"""
LAUNCHER = """
from pathlib import Path
from shinka.core import EvolutionConfig
Path(__file__).with_name("ran").touch()

GOAL = "Make f " + "large."
config = load("shinka_small.yaml")
config["evo_config"]["task_sys_msg"] = f"{GOAL} {look_up()}".strip()
job = LocalJobConfig(eval_program_path=str(HERE / "evaluate.py"), time="01:00:05")
evo = EvolutionConfig(num_generations=12, patch_types=["diff"], **config["evo_config"])
"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25))


def test_openevolves_settings_are_honoured_or_listed(tmp_path):
    stages = SCORES_F + "evaluate_stage1 = evaluate_stage2 = evaluate_stage3 = evaluate\n"
    task = load_task(openevolve(tmp_path, stages, config=CONFIG))
    spec, search = task.spec, task.spec.search
    assert task.description == "Make f large."
    assert (spec.budget.commits, spec.budget.patience, spec.limits.seconds) == (40, 9, 2 * 20)
    assert (search.seed, search.islands, search.bins) == (7, 4, 5)
    assert (search.migration.interval, search.migration.rate) == (6, 0.2)
    assert list(spec.features) == ["complexity", "distance", "combined_score", "depth"]
    assert (
        "Ignored in config.yaml: allow_full_rewrites, llm.models, llm.api_base, llm.api_key, "
        "database.population_size."
    ) in task.notes


def test_their_model_is_offered_but_never_used_unasked(tmp_path):
    task = load_task(openevolve(tmp_path, config=CONFIG))
    assert (task.spec.model.name, task.spec.model.base_url) == ("offline", None)
    assert task.notes[-1].endswith(
        "model=openai/some-model model.base_url=https://models.example/v1 "
        "model.api_key_env=THEIR_KEY"
    )


def test_an_offer_quotes_its_words_and_shows_no_key(tmp_path):
    config = "llm: {primary_model: 'a; touch b', api_key: sk-secret}"
    notes = load_task(openevolve(tmp_path, config=config)).notes
    assert notes[-1].endswith("'model=openai/a; touch b'")
    assert "sk-secret" not in str(notes)


def test_a_config_with_nothing_to_honour_is_still_listed(tmp_path):
    task = load_task(openevolve(tmp_path, config="log_level: INFO"))
    assert "Ignored in config.yaml: log_level." in task.notes


def test_overrides_have_the_last_word(tmp_path):
    task = load_task(openevolve(tmp_path, config=CONFIG), ["search.islands=1", "limits.seconds=3"])
    assert (task.spec.search.islands, task.spec.limits.seconds) == (1, 3)


def test_one_of_several_configs_is_named_as_the_task(tmp_path):
    phases = {f"config_{n}.yaml": f"max_iterations: {n}" for n in (1, 2)}
    folder = openevolve(tmp_path, files=phases)
    first = load_task(folder)
    assert first.spec.budget.commits == 1
    assert "config_2.yaml" in first.notes[-1]
    assert load_task(folder / "config_2.yaml").spec.budget.commits == 2


def test_files_under_other_names_are_named_on_the_command_line(tmp_path, monkeypatch):
    files = {"seed.py": DOUBLE, "judge.py": LOADING + SCORES_F, "data.txt": ""}
    monkeypatch.chdir(folder_of(tmp_path, files | {"configs/a.yaml": "max_iterations: 3"}))
    assert "program=PATH" in refusal(".")
    assert "evaluator=PATH" in refusal("configs/a.yaml", ["program=seed.py"])
    for name in (".", "configs/a.yaml"):
        task = load_task(name, ["program=seed.py", "evaluator=judge.py"])
        assert task.main_file == "seed.py"
        assert "data.txt" in task.private


def test_a_folder_comes_before_the_bundled_task_of_its_name(tmp_path, monkeypatch):
    openevolve(tmp_path).rename(tmp_path / "circle_packing")
    monkeypatch.chdir(tmp_path)
    assert load_task("circle_packing").main_file == "initial_program.py"


def test_atolls_own_evaluator_is_not_taken_for_another_tools(tmp_path):
    folder = openevolve(tmp_path, "def evaluate(candidate, split): ...")
    assert "holds no task.yaml" in refusal(folder)


def test_a_system_message_may_name_a_template(tmp_path):
    config = "prompt: {system_message: mine, template_dir: prompts}"
    folder = openevolve(tmp_path, config=config, files={"prompts/mine.txt": "Sort faster."})
    assert load_task(folder).description == "Sort faster."


def test_requirements_are_package_names_only(tmp_path):
    listed = "# tools\nnumpy>=1  # arrays\nopenevolve\n-e .\nx @ https://files.example/x.whl\n"
    folder = openevolve(tmp_path, "import yaml, unheard_of", files={"requirements.txt": listed})
    task = load_task(folder)
    assert task.spec.requirements == ["numpy>=1", "pyyaml"]
    assert "'-e .', 'x @ https" in task.notes[-1]
    assert load_task(folder, ["requirements=[]"]).spec.requirements == []


def test_only_what_the_program_imports_is_public(tmp_path):
    files = {"env.py": "from lib import a", "lib/a.py": "from . import b", "lib/b.py": ""}
    program = "import env, evaluator"
    folder = openevolve(tmp_path, "import answers", program, files=files | {"answers.py": ""})
    assert sorted(load_task(folder).public) == sorted(files)


def test_shinkas_launcher_is_read_and_not_run(tmp_path):
    configs = {
        "shinka_large.yaml": "db_config: {num_islands: 9}",
        "shinka_small.yaml": "db_config: {num_islands: 2}\nevo_config: {max_api_costs: 3}",
    }
    folder = shinka(tmp_path, files={"run_evo.py": LAUNCHER, **configs})
    task = load_task(folder)
    assert not (folder / "ran").exists()
    assert task.description.strip() == "Make f large."
    assert (task.spec.limits.seconds, task.spec.search.islands) == (3605, 2)
    assert (task.spec.budget.commits, task.spec.budget.usd) == (12, 3)
    assert "Ignored in run_evo.py: evo_config.patch_types." in task.notes
    assert "left out of: task_sys_msg" in task.notes[-1]


@pytest.mark.parametrize("time", ["1:00:00", "'01:00:00'", "3600"])
def test_shinkas_time_limit_in_any_form(tmp_path, time):
    folder = shinka(tmp_path, files={"any.yaml": f"job: {{time: {time}}}"})
    assert load_task(folder / "any.yaml").spec.limits.seconds == 3600


def test_their_config_cannot_raise_the_cap_or_pick_an_interpreter(tmp_path):
    config = "evo: {max_api_costs: 500}\njob: {python_executable: /bin/sh}"
    task = load_task(shinka(tmp_path, files={"shinka.yaml": config}))
    assert (task.spec.budget.usd, task.spec.sandbox.python) == (10, None)
    assert "job.python_executable" in str(task.notes)
    assert "$500" in str(task.notes)


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ("llm: {}\nevaluator: {timeout: soon}", "config.yaml:2: evaluator.timeout: should be a"),
        ("llm: {}\ndatabase: {num_islands: 0}", "config.yaml:2: search.islands should be"),
        ("- a list", "expected lines of `key: value`"),
        (BOMB, "the limit is 50,000 values"),
        ("llm: " + "x" * 300_000, "the limit is 256 kB"),
        ("task: {initial_program: ../outside.txt}", "leads outside"),
        ("task: {resources: ..}", "leads outside"),
        ("task: {resources: .}", "this would show agents"),
        ("prompt: {system_message: outside, template_dir: ..}", "leads outside"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_or_hostile_config_is_refused(tmp_path, config, complaint):
    (tmp_path / "outside.txt").write_text("private")
    assert complaint in refusal(openevolve(tmp_path, config=config))


@pytest.mark.parametrize(
    ("launcher", "complaint"),
    [
        ("a = 'xxxx'\n" + "a = a + a\n" * 60, "too large"),
        ("a = dict(x=1)\n" + "a = dict(x=a, y=a)\n" * 60, "too large"),
        ("a = " + "+".join(["'x'"] * 20_000), "nested too deeply"),
        ("def (", "run_evo.py:1: not valid Python"),
    ],
    ids=["text", "dicts", "depth", "syntax"],
)
def test_a_wrong_or_hostile_launcher_is_refused(tmp_path, launcher, complaint):
    assert complaint in refusal(shinka(tmp_path, files={"run_evo.py": launcher}))


@pytest.mark.parametrize("name", ["task.yaml", "config.yaml", "evaluator.py", "initial_program.py"])
def test_a_link_out_of_the_folder_is_refused_unread(tmp_path, name):
    (tmp_path / "outside").write_text("password: hunter2")
    folder = openevolve(tmp_path)
    (folder / name).unlink(missing_ok=True)
    (folder / name).symlink_to(tmp_path / "outside")
    message = refusal(folder)
    assert "link that leaves" in message
    assert "password" not in message


def test_text_that_is_not_utf8_is_refused(tmp_path):
    assert "not valid UTF-8" in refusal(make_task(tmp_path), ["description=\udcff"])
    config = 'prompt: {system_message: "a \\udcff"}'
    assert "not valid UTF-8" in refusal(openevolve(tmp_path, config=config))


def test_a_package_supplies_tasks_without_being_imported(tmp_path, monkeypatch):
    entries = "[atoll.tasks]\nmy_fit = packed.fit\nmine = packed.theirs\ngone = absent.task\n"
    metadata = {"METADATA": "Name: packed\nVersion: 1\n", "entry_points.txt": entries}
    write(tmp_path / "packed-1.dist-info", metadata)
    package = write(tmp_path / "packed", {"__init__.py": ""})
    make_task(package), openevolve(package)
    monkeypatch.syspath_prepend(tmp_path)
    assert list(bundled_tasks())[-2:] == ["mine", "my-fit"]
    assert load_task("my-fit").name == "my-fit"
    assert load_task("mine").main_file == "initial_program.py"
    assert "my-fit" in atoll("tasks").stdout
    assert "its files are missing" in refusal("gone")
    assert "packed" not in sys.modules
