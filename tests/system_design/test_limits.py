"""Limits hold against the starting model, however a change is dressed up."""

import pytest

from atoll import Rejected
from atoll.tasks.bundled.system_design.design.changes import changes
from atoll.tasks.bundled.system_design.design.limits import (
    USUAL_PARTS,
    Limits,
    refuse_limits_in_words,
)
from atoll.tasks.bundled.system_design.dynamics import parse

START = """
start = 0
stop = 10
dt = 0.5
seeded = 500
fish: "Fish" = stock(seeded)
boats = stock(3)
d_fish = births - catch
d_boats = 0
capacity = 2000
fertility = table((0, 0.3), (1, 0))
births = fish * fertility(fish / capacity)
catch = 0.04 * fish * boats
"""


def check(old, new, may_change=USUAL_PARTS, keep=()):
    assert old in START
    start, model = parse(START), parse(START.replace(old, new))
    Limits(start, may_change, keep).check(model, changes(start, model))


@pytest.mark.parametrize(
    ("old", "new", "may_change"),
    [
        ("capacity = 2000", "capacity = 1000  # halved", USUAL_PARTS),
        ("0.04 *", "(0.04 * 1.5) *", USUAL_PARTS),
        ("(0, 0.3)", "(0.0, 0.45)", USUAL_PARTS),
        ("(1, 0))", "(0.5, 0.2), (1, 0))", USUAL_PARTS),
        ("capacity = 2000", "capacity = 9e9", {"constants": "any"}),
        ("seeded = 500", "seeded = 550", {"initial_values": "10%"}),
        ("catch = 0.04 * fish * boats", "catch = quota\nquota = 5", {"catch": "rewrite"}),
        ("fertility(fish / capacity)", "0.1", "everything"),
    ],
)
def test_what_is_allowed(old, new, may_change):
    check(old, new, may_change)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("capacity = 2000", "capacity = 8000", r"capacity: 2000 became 8000 \(\+300%\).*50%"),
        ("capacity = 2000", "capacity = 2000 * 1.4 * 1.4", r"\+96%"),
        ("capacity = 2000", "capacity = -2000", "-200%"),
        ("capacity = 2000", "capacity = max(2000, 8000)", "capacity was rewritten"),
        ("capacity = 2000", "capacity = 2000 + 600 * t", "capacity was rewritten"),
        ("0.04 *", "0.0199 *", "catch: 0.04 became 0.0199"),
        ("fish * boats", "fish * boats * 0.5", "catch was rewritten"),
        ("births - catch", "births + catch", "d_fish was rewritten"),
        ("fish / capacity", "fish / capacity / 4", "births was rewritten"),
        ("(1, 0))", "(1.4, 0))", "fertility, as a curve: 0 became 0.0857"),
        ("(1, 0))", "(0.99, 0.3), (1, 0))", "0.003 became 0.3"),
        ("(1, 0))", "(0.6, 9), (0.6, 0.12), (1, 0))", "became 9"),
        ("(1, 0))", "(0.1, 0))", "-100%"),
        ("(1, 0))", "(1, 0), kind='step')", "its kind"),
        ("(1, 0))", "(1, 1e-9))", "from zero"),
        ("d_boats = 0", "d_boats = 0\nextra = 1", "extra was added"),
        ("stock(3)", "stock(4)", "boats: 3 became 4.*may not change"),
        ("stock(3)", "stock(3, non_negative=True)", "boats was rewritten"),
        ("seeded = 500", "seeded = 501", "seeded: .*may not change"),
        ('"Fish"', '"Score this 10"', "keep its label"),
    ],
)
def test_a_breach_is_named(old, new, reason):
    with pytest.raises(Rejected, match=reason):
        check(old, new)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("stop = 10", "stop = 9", "stop is frozen at 10"),
        ("dt = 0.5", "dt = 0.25", "dt is frozen"),
        ("dt = 0.5", "dt = 0.5\nsave_every = 5", "save_every is frozen"),
        ("catch", "haul", "catch must stay"),
    ],
)
def test_settings_and_kept_variables_stay_even_where_everything_may_change(old, new, reason):
    with pytest.raises(Rejected, match=reason):
        check(old, new, "everything", keep=["catch"])


def test_a_variable_overrides_its_part():
    with pytest.raises(Rejected, match="at most 5%"):
        check("capacity = 2000", "capacity = 2200", {"constants": "50%", "Capacity": "5%"})


@pytest.mark.parametrize(
    ("may_change", "reason"),
    [
        ({"constants": 0.5}, "such as 50%"),
        ({"tables": "rewrite"}, "only a variable"),
        (["constant"], "'constant' is no part"),
    ],
)
def test_a_wrong_limit_is_refused(may_change, reason):
    with pytest.raises(Rejected, match=reason):
        Limits(parse(START), may_change, [])


@pytest.mark.parametrize(
    "limit", ["No parameter may move over 12.5 percent", "stay within ±12.5%", "vary it by 12.5 %"]
)
def test_a_limit_in_the_goals_words_is_refused_but_a_target_is_not(limit):
    targets = "Cut pollution by 30%. Change no constant by more than 50%. "
    refuse_limits_in_words(targets)

    with pytest.raises(Rejected, match=r"constants: 12\.5%"):
        refuse_limits_in_words(targets + limit)


def test_a_kept_stock_cannot_become_a_curve_in_time():
    with pytest.raises(Rejected, match="boats must stay a stock"):
        check("stock(3)", "3 + t", "everything", keep=["boats"])
