import sys
from pathlib import Path
from random import Random

import pytest

from atoll.islands.policies import make_policy
from atoll.islands.policy import START, Outcome, PolicyError, Setting
from tests.islands.driver import Driver

SETTING = Setting(3, 90, Outcome(START, START, 0.0, 0.5, 0.0))
SOURCE = """
from __future__ import annotations
from dataclasses import dataclass
from atoll.islands.policy import Assignment, Move

@dataclass
class Mine:
    setting: object
    say: str = "nothing"

    def ask(self, idle, running, rng):
        return Assignment(idle[0], Move.NEW, 0, instruction=self.say)

    def tell(self, assignment, outcome):
        pass

class Deaf:
    ask = Mine.ask

    def __init__(self, setting, **anything):
        pass
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "own_policy.py").write_text(SOURCE)
    (tmp_path / "broken_policy.py").write_text("def (")
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    sys.modules.pop("own_policy", None)


def instruction(name):
    return make_policy(name, SETTING, {"say": "hello"}).ask([0], [], Random(0)).instruction


@pytest.mark.parametrize("name", ["own_policy:Mine", "own_policy.py:Mine", "{}/own_policy.py:Mine"])
def test_a_class_loads_from_a_module_or_a_file(folder, name):
    path = list(sys.path)
    assert instruction(name.format(folder)) == "hello"
    assert sys.path == path


def test_an_installed_package_adds_a_name(folder, monkeypatch):
    info = folder / "own_policy-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: own-policy\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[atoll.policies]\nhomemade = own_policy:Mine\n")
    monkeypatch.syspath_prepend(folder)
    assert instruction("homemade") == "hello"
    with pytest.raises(PolicyError, match="Did you mean 'homemade'"):
        instruction("home-made")


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("round_robin", {}, "Did you mean 'round-robin'"),
        ("zzz", {}, "Choose from: tree, round-robin"),
        ("tree", {"focsu": 1}, "Did you mean 'focus'"),
        ("linear", {"width": 1}, "no parameter 'width'. It takes none"),
        ("tree", {"focus": "high"}, "focus must be a number from 0 to 100, not 'high'"),
        ("tree", {"thrift": -1}, "thrift must be a number"),
        ("tree", {"restarts": float("nan")}, "restarts must be a number"),
        ("cedar", {"tau": 0}, "tau must be a whole number from 1 to 1,000, not 0"),
        ("cedar", {"children": 2.5}, "children must be a whole number"),
        ("cedar", {"gama": 1}, "Did you mean 'gamma'"),
        ("absent_module:Mine", {}, "No module named 'absent_module'"),
        ("absent.py:Mine", {}, "No such file"),
        ("own_policy.py:Mien", {}, "no attribute 'Mien'"),
        ("broken_policy.py:Mine", {}, "SyntaxError"),
        ("own_policy:", {}, "is not a class"),
        ("builtins:dict", {}, "cannot be built"),
        ("own_policy:Deaf", {"any": 1}, "no `tell` method"),
    ],
)
def test_a_mistake_is_named(folder, name, params, message):
    with pytest.raises(PolicyError, match=message):
        make_policy(name, SETTING, params)


def test_the_manuals_example_climbs(folder):
    manual = (Path(__file__).parents[2] / "docs" / "scheduling.md").read_text(encoding="utf-8")
    (folder / "greedy.py").write_text(manual.split("```python\n")[1].split("```")[0])
    driver = Driver("greedy.py:Greedy", islands=1, commits=5, restart=0)
    driver.play(lambda turn: turn.commit + 1.0)
    assert [turn.commit for turn in driver.decisions] == [0, 1, 2, 3, 4]
