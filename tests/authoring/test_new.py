import json
import shutil
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from atoll.agentsys.authoring.scaffold import TEMPLATES, templates
from atoll.tasks.loader import bundled_tasks, load_task
from atoll.tasks.spec import SpecError
from tests.support.runs import NATIVE, atoll, summary_of
from tests.support.tasks import write_task

PUBLISHED = Path(__file__).parents[2] / "task.schema.json"
VALIDATOR = Draft7Validator(json.loads(PUBLISHED.read_text()))


def new(tmp_path, template):
    if template == "command" and not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    assert atoll("new", tmp_path / "task", "--template", template).exit_code == 0
    return tmp_path / "task"


@pytest.mark.parametrize("template", templates())
def test_a_new_task_passes_its_check_with_no_warning(tmp_path, template):
    task = new(tmp_path, template)

    found = summary_of("check", task, NATIVE)

    assert (found["problems"], found["warnings"], found["notices"]) == ([], [], [])
    schema = (task / "task.yaml").read_text().splitlines()[0].partition("$schema=")[2]
    assert (task / schema).read_text() == atoll("schema").stdout


def test_offline_improves_the_function_on_held_out_data(tmp_path):
    words = [NATIVE, "budget.commits=60", "--out", tmp_path / "run"]

    summary = summary_of("run", new(tmp_path, "function"), *words)

    start, best = (summary[which]["splits"]["test"]["score"] for which in ("initial", "best"))
    assert best < start / 2


def test_the_speedup_rejects_a_program_that_knows_only_the_public_cases(tmp_path):
    task, cheat = new(tmp_path, "speedup"), tmp_path / "cheat.py"
    cheat.write_text(
        "from cases import CASES\n"
        "def count_inversions(values):\n"
        "    return next((n for case, n in CASES if case == values), 0)\n"
    )

    assert "hidden list" in summary_of("eval", task, cheat, NATIVE, status=1)["error"]


def test_nothing_is_overwritten(tmp_path):
    mine = tmp_path / "program.py"
    mine.write_text("mine")

    results = [atoll("new", place) for place in (tmp_path, mine, mine / "task")]

    assert [result.exit_code for result in results] == [2, 2, 2]
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"


def test_a_wrong_template_is_refused_with_the_nearest(tmp_path):
    result = atoll("new", tmp_path / "task", "--template", "speed-up")

    assert result.exit_code == 2 and "mean speedup?" in result.output
    assert not (tmp_path / "task").exists()


def test_the_published_schema_is_current():
    Draft7Validator.check_schema(VALIDATOR.schema)

    assert atoll("schema").stdout == PUBLISHED.read_text(), "atoll schema > task.schema.json"


def test_every_bundled_task_and_template_fits_the_schema():
    for path in (*bundled_tasks().values(), *TEMPLATES.glob("*/task.yaml")):
        VALIDATOR.validate(YAML(typ="safe").load(path))


@pytest.mark.parametrize(
    "settings, is_valid",
    [
        ({"model": "openai/gpt", "judge": "offline", "island_models": ["offline"]}, True),
        ({"public": "program.txt", "features": ["code_size", {"distance": [0, 1]}]}, True),
        ({"limits": None, "budget": {"commits": None}, "build": ["make", "all"]}, True),
        ({"objective": {"metric": "a", "goal": "min", "range": [0, 1]}}, True),
        ({"objective": {"metric": "a", "goal": "up"}}, False),
        ({"objective": {"metric": "a", "goal": "min", "range": [0]}}, False),
        ({"search": {"island": 3}}, False),
        ({"search": {"islands": 0}}, False),
        ({"model": {"nmae": "offline"}}, False),
    ],
)
def test_the_schema_agrees_with_the_loader(tmp_path, settings, is_valid):
    task = write_task(tmp_path, files={"program.txt": ""}, **settings)

    assert VALIDATOR.is_valid(json.loads((task / "task.yaml").read_text())) == is_valid
    if is_valid:
        load_task(task)
    else:
        with pytest.raises(SpecError):
            load_task(task)
