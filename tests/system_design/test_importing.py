"""Modellers' files are imported faithfully, or refused by name."""

import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from atoll.tasks.bundled.system_design import importing
from atoll.tasks.bundled.system_design.dynamics import ModelError, parse, simulate
from atoll.tasks.bundled.system_design.importing import convert
from tests.system_design.references import compare, model_files, reference_of

SUITE = Path(__file__).resolve().parents[3] / "shared/data/sd-models"
CLOCK = "INITIAL TIME = 0 ~~|\nFINAL TIME = 3 ~~|\nTIME STEP = 1 ~~|\nSAVEPER = TIME STEP ~~|\n"


@pytest.fixture
def vensim(tmp_path):
    def write(*equations, clock=CLOCK, head=""):
        entries = "".join(e if e.endswith("|") else f"{e} ~~|\n" for e in equations)
        (path := tmp_path / "model.mdl").write_text(f"{{UTF-8}}\n{head}{entries}{clock}")
        return path

    return write


@pytest.fixture
def xmile(tmp_path):
    def write(*variables, method="Euler"):
        (path := tmp_path / "model.stmx").write_text(
            '<xmile xmlns="http://docs.oasis-open.org/xmile/ns/XMILE/v1.0">'
            f'<sim_specs method="{method}"><start>0</start><stop>3</stop></sim_specs>'
            f"<model><variables>{''.join(variables)}</variables></model></xmile>"
        )
        return path

    return write


def element(name, equation, more="", tag="aux"):
    return f'<{tag} name="{name}"><eqn>{escape(equation)}</eqn>{more}</{tag}>'


def stock(name, initial, more):
    return element(name, initial, more, "stock")


def columns(path):
    model = parse(convert(path))
    record = simulate(model)
    return {v.label: record.columns[v.name].tolist() for v in model.recorded}


@pytest.mark.parametrize(
    "path", [*filter(reference_of, model_files(SUITE))], ids=lambda path: path.name
)
def test_matches_the_reference(path):
    lost = path.parent.name == "smooth_and_stock" and path.suffix != ".mdl"
    assert compare(path) == ([], ["input", "smoothed_input", "smoothing_time"] if lost else [])


@pytest.mark.parametrize(
    ("equation", "expected"),
    [
        ("-2^2 + (-2)^2 * 10 - -007", [43] * 4),
        ("-(2)^Time {a comment}", [-1, -2, -4, -8]),
        ("Time :and: 5", [0, 1, 1, 1]),
        ("Time = 0 :OR: Time > 1 :AND: Time < 3", [1, 0, 1, 0]),
        ("INTEGER(-1.5) + MODULO(-Time, 2)", [-1, -2, -1, -2]),
        ("PULSE TRAIN(0, 1, 2, 9)", [1, 0, 1, 0]),
        ("WITH LOOKUP(Time, ([(0,0)-(9,9)],(0,1),(2,5)))", [1, 3, 5, 5]),
        ("1 + INTEG(2, TIME STEP)", [2, 4, 6, 8]),
        ("SAMPLE IF TRUE(Time = 2, Time, :NA:) = :NA:", [1, 1, 0, 0]),
        ("RANDOM NORMAL(2, 2, 0, 1, 7)", [2] * 4),
    ],
)
def test_vensim_equations(vensim, equation, expected):
    assert columns(vensim(f"y = {equation}"))["y"] == expected


@pytest.mark.parametrize(
    ("equation", "expected"),
    [
        ("if TIME < 1 then 5 else if TIME <= 2 then 6 else 7", [5, 6, 6, 7]),
        (
            "IF TIME > 0 THEN IF TIME > 2 THEN 1 ELSE 2 ELSE MAX(IF 1 THEN 3 ELSE 0, 1, 2)",
            [3, 2, 2, 1],
        ),
        ("notes + NOT_1 {a comment}", [3] * 4),
        ("2 * TIME MOD 4 * 10 + INT(-0.5)", [-1, 19, -1, 19]),
        ("PULSE(6, 1, 2)", [0, 6, 0, 6]),
        ("PREVIOUS(SELF, 1) + DT", [2, 3, 4, 5]),
        ("SMTHN(1, 2, 2, 0)", [0, 0, 1, 1]),
        ("DELAY(TIME, TIME / 2)", [0, 0.5, 1, 1.5]),
        ('LOOKUP("not 1", TIME)', [2, 2, 8, 8]),
    ],
)
def test_xmile_equations(xmile, equation, expected):
    graph = '<gf type="discrete"><xscale min="0" max="9"/><xpts>0,2</xpts><ypts>2,8</ypts></gf>'
    path = xmile(element("y", equation), element("notes", "1"), element("not 1", "0", graph))
    assert columns(path)["y"] == expected


def test_an_empty_stock_feeds_nothing(xmile):
    found = columns(
        xmile(
            stock("a", "5", "<outflow>first</outflow><outflow>second</outflow><non_negative/>"),
            stock("b", "0", "<inflow>first</inflow><inflow>second</inflow>"),
            element("first", "2", tag="flow"),
            element("second", "2", tag="flow"),
        )
    )
    assert (found["a"], found["b"]) == ([5, 1, 0, 0], [0, 4, 5, 5])
    assert (found["first"], found["second"]) == ([2, 1, 0, 0], [2, 0, 0, 0])


def test_limiting_outflows_adds_no_loop(xmile):
    found = columns(
        xmile(
            stock("a", "3 * out", "<inflow>back</inflow><outflow>out</outflow><non_negative/>"),
            element("out", "2", tag="flow"),
            element("back", "out / 2", tag="flow"),
        )
    )
    assert found["a"] == [6, 5, 4, 3]


def test_each_call_of_a_macro_has_its_own_stocks(vensim):
    macro = (
        ":MACRO: TOTAL(rate)\nTOTAL = INTEG(twice, 0) ~~|\ntwice = 2 * rate ~~|\n:END OF MACRO:\n"
    )
    assert columns(vensim("y = TOTAL(1) + TOTAL(10 + 0)", head=macro))["y"] == [0, 22, 44, 66]


def test_names_stay_the_modellers_own(vensim):
    names = ["class", "t", "Größe", "a-b", "a+b", "d x", "2nd", "x'); y = ('", "%"]
    path = vensim(*(f'"{name}" = {n}' for n, name in enumerate(names)), 'x = INTEG("a+b", "d x")')
    assert columns(path) == {name: [n] * 4 for n, name in enumerate(names)} | {"x": [5, 9, 13, 17]}


def test_documentation_stays_a_comment(xmile):
    source = convert(xmile(element("y", "1", '<doc>"""&#10;z = 2&#13;w = 3&#x202e;</doc>')))
    assert list(parse(source).variables) == ["y"]
    assert '# """ z = 2 w = 3\n' in source


def test_a_tables_range_is_not_evaluated(vensim):
    assert columns(vensim("f([(0,1/0)-(9,9)],(0,1),(2,5))", "y = f(Time)"))["y"] == [1, 3, 5, 5]


@pytest.mark.parametrize(
    ("equations", "message"),
    [
        (["age: young, old", "people[age] = 1"], r"'people\[age\]' has subscripts"),
        (["y = GET XLS CONSTANTS('a.xls', 'b', 'A1')"], "'y' reads external data"),
        (["y = NPV(1, 2, 3, 4)"], "'y' calls 'NPV' with 4 argument"),
        (["y = z"], "'y' uses 'z', which is not defined"),
        (["y = 1 +"], "'y' is malformed"),
        (["y = 1", "Y = 2"], "'Y' is defined twice"),
        (["A b = c", "c = a_B"], "algebraic loop"),
        (["y = " + "(" * 500 + "1" + ")" * 500], "'y' is nested past the limit"),
        (["y = " + "1+" * 20_000 + "1"], "limit of 20,000 characters"),
        (["y = " + "QUANTUM(1, " * 14 + "Time" + ")" * 14], "'y' expands past the limit"),
    ],
)
def test_vensim_refusals(vensim, equations, message):
    with pytest.raises(ModelError, match=f"Cannot import 'model.mdl': .*{message}"):
        convert(vensim(*equations))


@pytest.mark.parametrize(
    ("clock", "message"),
    [
        (CLOCK.replace("= 3", "= 3 + Time"), "'FINAL TIME' is not a constant"),
        ("", "does not define INITIAL TIME"),
        (CLOCK + "\\\\\\---///\n///---\\\\\\\n15:0,0,0,1,0,0\n", "method 'RK4'"),
    ],
)
def test_vensim_clocks_that_are_refused(vensim, clock, message):
    with pytest.raises(ModelError, match=message):
        convert(vensim("y = INTEG(y, 1)", clock=clock))


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        (stock("belt", "1", "<conveyor><len>2</len></conveyor>"), "'belt' uses conveyors"),
        ('<module name="part"/>', "'part' uses modules"),
        (element("y", "1", '<dimensions><dim name="a"/></dimensions>'), "'y' uses subscripts"),
        ('<aux name="y"/>', "'y' has no equation"),
        (element("y", "1 ELSE 2"), "'y' has an unmatched ELSE"),
        (element("y", "POISSON(2)"), "'y' calls 'POISSON'"),
        ("", "has no variables"),
    ],
)
def test_xmile_refusals(xmile, variable, message):
    with pytest.raises(ModelError, match=message):
        convert(xmile(variable))


def test_another_method_is_refused_where_it_would_matter(xmile):
    level = stock("x", "1", "<inflow>rate</inflow>")
    assert columns(xmile(level, element("rate", "2"), method="RK4"))["x"] == [1, 3, 5, 7]
    with pytest.raises(ModelError, match="method 'RK4', and only Euler"):
        convert(xmile(level, element("rate", "x"), method="RK4"))


def test_an_unclosed_tag_loses_nothing_and_a_cut_file_is_refused(xmile):
    path = xmile('<aux name="a"><eqn>1</eqn>', element("b", "2"), element("c", "3"))
    assert columns(path) == {"a": [1] * 4, "b": [2] * 4, "c": [3] * 4}
    path.write_text(path.read_text().partition('<aux name="c"')[0])
    with pytest.raises(ModelError, match="not well-formed XML"):
        convert(path)


def test_an_old_stella_file_has_its_variables_directly_in_the_model(xmile):
    path = xmile(element("a", "TIME"))
    path.write_text(path.read_text().replace("<variables>", "").replace("</variables>", ""))
    assert columns(path) == {"a": [0, 1, 2, 3]}


@pytest.mark.parametrize("name", ["a.mdl", "a.xmile", "a.txt"])
@pytest.mark.parametrize("content", [None, b"", b"\xff\x00 junk", b"<html/>"])
def test_other_files_are_refused(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ModelError, match=name):
        convert(tmp_path / name)


def test_without_pysd_the_message_gives_the_command(vensim, monkeypatch):
    monkeypatch.setitem(sys.modules, "pysd", None)
    with pytest.raises(ModelError, match="pip install"):
        convert(vensim("y = 1"))


def test_it_loads_from_the_tasks_folder_without_loading_pysd():
    script = "import sys, importing; sys.exit('pysd' in sys.modules)"
    folder = Path(importing.__file__).parents[1]
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
