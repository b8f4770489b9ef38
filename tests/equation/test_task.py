"""The bundled task, in real sandboxes and through the command line."""

import csv
import json
import runpy

import numpy as np
import pytest
import pytest_asyncio

from atoll.tasks.spec import SpecError
from tests.equation.tables import program, rows_of, save, source
from tests.support.model_server import ModelServer, in_turn
from tests.support.runs import NATIVE, submit, summary_of
from tests.support.tasks import as_program, lab_for, shown_to_agent

in_module_loop = pytest.mark.asyncio(loop_scope="module")
OSCILLATOR = "p[0]*np.sin(t) + p[1]*v*np.abs(v) + p[2]*x + p[3]*x**3"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def lab():
    async with lab_for("equation", "native") as lab:
        yield lab


def motion(formula):
    return program(formula, "x, t, v")


async def test_all_rows_of_the_oscillator_give_the_reference_errors():
    nothing_held = ["params.validation=0", "params.test=0", "params.ood=0"]
    linear_drag = OSCILLATOR.replace("*np.abs(v)", "")
    async with lab_for("equation", "native", *nothing_held) as lab:
        programs = lab.task.program, motion(linear_drag), motion(OSCILLATOR)
        start, near, true = [await lab.evaluate(one, "search") for one in programs]
    assert (round(start.score, 4), round(near.score, 5)) == (0.2333, 0.01494)
    assert (true.score < 1e-17, true.metrics["size"]) == (True, 21)
    assert "dv_dt = 0.8*sin(t) - 0.3*v*abs(v) - 1.5*x - 0.5*x**3" in true.feedback
    assert "params[1] = -0.3," in true.feedback


@in_module_loop
@pytest.mark.parametrize(
    ("formula", "size"),
    [
        ("-x - v", 3),
        ("np.sqrt(t) * np.float64(2) ** p[0]", 6),
        ("np.where(x > p[0], np.clip(v, -1, 1), np.zeros_like(x))", 10),
        ("(lambda u: u * u)(x + p[0])", 7),
        ("1", 1),
    ],
)
async def test_sizes(lab, formula, size):
    assert (await lab.evaluate(motion(formula), "search")).metrics["size"] == size


@in_module_loop
@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x if x > 0 else v", "np.where"),
        ("__import__('math').sin(x)", "NumPy's functions"),
        ("x - np.mean(x)", "np.mean cannot be used"),
        ("np.arange(598.0)", "built of inputs, params and numbers"),
        ("sum([x] * 20)", "has 41 nodes, and the limit is 30"),
        ("[x := x + x for _ in range(99)][-1]", "grown past"),
        ("p[10] * x", "IndexError"),
        ("np.log(x) * p[0]", "finite on every training row"),
        ("x * np.inf", "allowed operators and numbers"),
    ],
)
async def test_a_faulty_equation_is_explained(lab, formula, message):
    result = await lab.evaluate(motion(formula), "search")
    assert result.failure.blame == "candidate"
    assert message in shown_to_agent(result)


@in_module_loop
@pytest.mark.parametrize(
    "tree",
    [
        "('input', (), -1)",
        "('input', (), 3)",
        "('param', (), 10)",
        "('number', (), np.zeros(598))",
        "('cumsum', (('input', (), 0),), 0)",
        "('add', (('input', (), 0),), 0)",
        "(['add'], (), 0)",
        "np.zeros(3)",
    ],
)
async def test_the_evaluator_checks_the_traced_tree_itself(lab, tree):
    forged = f"""
        import numpy as np
        from discovery.tracing import Symbol
        def equation(x, t, v, p):
            return Symbol({tree})
    """
    result = await lab.evaluate(as_program(forged), "search")
    assert result.failure.blame == "candidate"
    assert "allowed operators and numbers" in result.failure.message


@in_module_loop
async def test_a_report_on_one_program_prunes_and_judges_it(lab):
    summary = (await lab.report(motion(f"{OSCILLATOR} + p[4]*x*v")))["summary.txt"].decode()
    # Rounding decides which of two equal cuts is made, and so the order of the terms.
    terms = set(summary.splitlines()[0].split(" - "))
    assert terms == {"dv_dt = 0.8*sin(t)", "0.3*v*abs(v)", "1.5*x", "0.5*x**3"}
    assert "Size 21, pruned from 27." in summary
    assert summary.endswith(": exact.\n")


@in_module_loop
async def test_an_analysis_gets_the_same_fitter_and_only_the_training_rows(lab):
    formula = "p[0]*np.sin(p[1]*t + p[2]) + p[3]*x"
    code = """
import json, pathlib, fitter, program
files = [path for path in pathlib.Path().rglob("*") if path.is_file()]
print(json.dumps([fitter.fit(program.equation).nmse, len(fitter.train["x"]),
                  sorted(path.name for path in files if path.suffix != ".py"),
                  any(b"0.3*v" in path.read_bytes() for path in files)]))
"""
    analysis = await lab.analyse(code, motion(formula))
    scored = await lab.evaluate(motion(formula), "search")
    assert json.loads(analysis.output) == [scored.score, 598, ["train.csv", "train.npy"], False]
    assert "0.3*v" not in lab.task.description


@pytest.mark.parametrize(
    ("rows", "setting", "message"),
    [
        (rows_of("x", count=4), "params.seed=0", "too few rows: 4 are complete"),
        (rows_of("7"), "params.seed=0", "the target 'y' is constant"),
        (rows_of("x"), "params.truth=2*x +", "params.truth: invalid syntax"),
        (rows_of("x"), "params.variables.w=mass", "'w' is none of the columns"),
    ],
)
async def test_bad_data_is_refused_without_a_traceback(tmp_path, rows, setting, message):
    table = f"params.data={save(tmp_path / 'data.csv', rows)}"
    with pytest.raises(SpecError, match=message) as refusal:
        async with lab_for("equation", "native", table, "params.target=y", setting):
            pass
    assert "Traceback" not in str(refusal.value)


def test_a_wide_table_starts_from_the_inputs_that_fit(tmp_path):
    rows = np.random.default_rng(0).normal(size=(14, 200))
    rows[0], rows[1] = 3 * rows[13], 1
    table = save(tmp_path / "wide.csv", rows, ",".join(f"c{n}" for n in range(14)))
    result = summary_of("eval", "equation", NATIVE, f"params.data={table}", "params.target=c0")
    assert (result["score"] < 1e-20, result["metrics"]["size"]) == (True, 29)
    assert "Column 'c1' is constant, and is left out." in result["feedback"]


@pytest.mark.parametrize(("noise", "count"), [(0, 400), (0.02, 400), (0.002, 12)])
def test_a_run_returns_the_exact_equation_over_padded_ones(tmp_path, noise, count):
    truth = "3*x**2 - 5*sin(z)"
    rows = rows_of(truth, noise, count)
    table = save(tmp_path / "data.csv", rows, "Force $a_{ (N),x,z [°C]")
    exact = source("p[0]*x**2 + p[1]*np.sin(z)")
    padded = source("p[0]*x**2 + p[1]*np.sin(z) + p[2]*x*z + p[3] + p[4]*np.exp(x)")
    script = in_turn(submit(padded), submit(exact), submit(source("p[0]*x**2")))
    settings = [f"params.data={table}", "params.target=Force $a_{ (N)", f"params.truth={truth}"]
    run = tmp_path / "run"
    with ModelServer(script) as server:
        settings += [*server.overrides("chat"), "model.context_tokens=32000", "search.islands=1"]
        summary = summary_of("run", "equation", NATIVE, "budget.commits=3", "--out", run, *settings)

    def artifact(name):
        return (run / "artifacts" / name).read_text(encoding="utf-8")

    assert (run / "best/program.py").read_text() == exact
    assert "3*x**2 - 5*sin(z)" not in json.dumps(server.requests[0].body)
    result = json.loads(artifact("result.json"))
    assert (result["verdict"], result["size"]) == ("exact", 10)
    assert result["formula"] in artifact("summary.txt")
    assert r"\sin{\left(z \right)}" in artifact("equation.tex")
    for split, scores in summary["best"]["splits"].items():
        assert result["splits"][split]["nmse"] == pytest.approx(scores["score"], abs=1e-20)
    equation = runpy.run_path(str(run / "artifacts/equation.py"))["equation"]
    assert equation([1, 2], [3, 4]) == pytest.approx([3 - 5 * np.sin(3), 12 - 5 * np.sin(4)], 0.03)
    front = list(csv.DictReader(artifact("front.csv").splitlines()))
    assert [row["size"] for row in front if row["chosen"] == "True"] == ["10"]
    assert int(front[0]["size"]) < 10
    for name in ("fit.png", "residuals.png", "front.png"):
        assert (run / "artifacts" / name).read_bytes().startswith(b"\x89PNG")


async def test_latex_has_as_many_digits_as_the_equation_needs(tmp_path):
    rows = rows_of("(x - 2)**2")
    rows[1] += 1_234_565
    data = f"params.data={save(tmp_path / 'late.csv', rows)}"
    async with lab_for("equation", "native", data, "params.target=y") as lab:
        files = await lab.report(program("(x - 1234567)**2"))
    assert "x - 1234567" in files["equation.txt"].decode()
    assert "x - 1234567" in files["equation.tex"].decode()


async def test_pictures_use_stand_ins_for_names_that_their_font_lacks(tmp_path):
    table = save(tmp_path / "rates.csv", rows_of("3*x + z"), "速度,温度 (K),x1")
    async with lab_for("equation", "native", f"params.data={table}", "params.target=速度") as lab:
        files = await lab.report(lab.task.program)
    assert files["equation.txt"].decode().startswith("速度 = 3*温度")
    assert "y is 速度, x1_2 is 温度." in files["summary.txt"].decode()
