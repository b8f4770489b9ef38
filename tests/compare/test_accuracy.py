"""A folder of problems, and the share of them that each variant solves."""

import pytest
from pytest import approx

from atoll.agentsys.compare import stats
from atoll.agentsys.compare.study import shipped_studies
from tests.compare.studies import refusal, sheet, write_study
from tests.programming.problems import WRONG, answer, doubling, repairer
from tests.support.model_server import ModelServer
from tests.support.runs import NATIVE, atoll, summary_of


@pytest.mark.parametrize(
    ("share", "trials", "interval"),
    [
        # With z^2 = 3.8415, no success in n gives 0 to z^2 / (n + z^2).
        (0, 10, (0, 3.8415 / 13.8415)),
        (1, 10, (10 / 13.8415, 1)),
        # A half gives 0.5 +- z / (2 sqrt(n + z^2)).
        (0.5, 100, (0.5 - 0.09617, 0.5 + 0.09617)),
    ],
)
def test_wilsons_interval(share, trials, interval):
    assert stats.share_interval(share, trials) == approx(interval, abs=1e-4)


def test_the_sign_test():
    assert [stats.sign_test(*n) for n in [(6, 0), (1, 4), (0, 0)]] == approx([2 / 64, 12 / 32, 1])


def words_for(server):
    model = [*server.overrides("chat"), "model.context_tokens=32000"]
    return ["programming", "params.problem=apps", NATIVE, *model, "--out", "out"]


def test_a_folder_of_problems_gives_each_policy_a_strict_accuracy(tmp_path):
    doubling(tmp_path / "apps/0001")
    doubling(tmp_path / "apps/0002", question="A rut.")

    def script(seen):
        # In a rut it repeats itself until the run is fruitless, which counts as a miss.
        return answer(seen, WRONG) if "A rut." in seen.system else repairer(seen)

    with ModelServer(script) as server:
        report = summary_of("compare", *words_for(server), "budget.commits=8", status=1)
    printed = atoll("compare", "out").stdout

    (accuracy,) = report["accuracy"]
    assert [rate["variant"] for rate in accuracy["rates"]] == ["gif-mcts", "worldcoder", "tree"]
    assert all(rate["solved"] == {"0001": 1, "0002": 0} for rate in accuracy["rates"])
    assert report["unfinished"] and not list(tmp_path.glob("out/report/*.png"))
    first = sheet(tmp_path / "out/report/accuracy.csv")[0]
    assert (first["problems"], float(first["accuracy"])) == ("2", 0.5)
    assert float(first["mean_score"]) == (1 + 0.25) / 2
    assert "strict accuracy on 2 problems" in printed and "50.0% [9.5%, 90.5%]" in printed
    assert "too few runs" not in printed


def test_one_bad_folder_stops_the_study_before_any_request(tmp_path):
    doubling(tmp_path / "apps/0001")
    (doubling(tmp_path / "apps/0002") / "question.txt").unlink()
    with ModelServer(repairer) as server:
        assert "0002/question.txt is missing" in refusal(*words_for(server))
    assert server.requests == []


def test_each_takes_a_list_and_names_the_tasks_by_its_values(tmp_path):
    entry = {"task": "toy", "name": "size", "each": "params.n", "params.n": [3, 5]}
    study = write_study(tmp_path, tasks=[entry], seeds=1)
    runs = summary_of("compare", study, "--dry-run")["runs"][::2]
    assert [(run["task"], run["spec"]["params"]) for run in runs] == [
        ("size/3", {"n": 3}),
        ("size/5", {"n": 5}),
    ]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({}, "set params.n to a list"),
        ({"params.n": []}, "nothing to run"),
        ({"params.n": "toy"}, "nothing to run"),
        ({"params.n": "nowhere"}, "a folder of folders"),
        ({"params.n": ".."}, "leads outside"),
        ({"params.n": "\u00a0/../.."}, "leads outside"),
        ({"params.n": "\x1b/../.."}, "is not a path"),
        ({"params.n": [1, 1]}, "two tasks are called"),
        ({"params.n": list(range(3000))}, "12,000 runs"),
    ],
)
def test_each_refuses_what_is_no_set_of_cases(tmp_path, value, cause):
    study = write_study(tmp_path, tasks=[{"task": "toy", "each": "params.n", **value}])
    assert cause in refusal(study, "--dry-run")


def test_the_ablation_removes_each_action_in_turn():
    runs = summary_of("compare", "gif-actions", "tasks=programming", "seeds=1", "--dry-run")["runs"]
    every = {"generate", "improve", "fix"}
    kept = {run["variant"]: run["spec"]["search"]["policy_params"].get("actions") for run in runs}
    assert {name: every - set(actions or every) for name, actions in kept.items()} == {
        "all": set(),
        **{f"no-{action}": {action} for action in every},
    }


def test_the_help_names_every_shipped_study():
    text = atoll("compare", "--help").stdout
    assert all(name in text for name in shipped_studies())
