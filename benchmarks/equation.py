"""The equation task: its fitter on known forms, and what `offline` finds of textbook laws.

python -m benchmarks.equation nist FOLDER [--seeds N]
python -m benchmarks.equation forms [--seeds N]
python -m benchmarks.equation laws [--seeds N] [--commits N]
"""

import argparse
import asyncio
import json
import re
import statistics
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from atoll.agentsys.engine.launch import start
from atoll.tasks.bundled.equation.discovery.expression import Array, Node, predict
from atoll.tasks.bundled.equation.discovery.fitting import Fit, fit
from atoll.tasks.bundled.equation.discovery.parsing import parse
from atoll.tasks.loader import load_task

ROWS = 300
NOISE = 0.01
# The true equation, and the range of each input.
LAWS = {
    "Hooke": ("-42.5*x", {"x": (-0.2, 0.2)}),
    "free fall": ("12 + 3*t - 4.905*t**2", {"t": (0, 2)}),
    "kinetic energy": ("0.5*m*v**2", {"m": (1, 5), "v": (1, 10)}),
    "ideal gas": ("8.314*n*T/V", {"n": (1, 3), "T": (250, 400), "V": (1, 4)}),
    "Kepler": ("365.25*a**1.5", {"a": (0.4, 30)}),
    "decay": ("80*exp(-0.35*t)", {"t": (0, 10)}),
    "Michaelis-Menten": ("2.4*s/(0.7 + s)", {"s": (0.05, 6)}),
}
# A form, its constants in order of appearance, and the range of x.
FORMS = {
    "damped wave": ("a*exp(-b*x)*cos(c*x + d)", [3, 0.21, 17.3, 0.9], (0, 12)),
    "two tones": ("a*sin(b*x) + c*sin(d*x + e)", [1, 2.31, 0.4, 29.7, 2], (0, 30)),
    "season": ("a + b*x + c*sin(2*pi*x/d + e)", [315, 0.004, 3, 365.25, 1], (0, 9000)),
    "chirp": ("a*sin(b*x**2)", [1.7, 2.9], (0, 8)),
    "radio": ("a*cos(b*x + c)", [2e-6, 9.4e5, 0.3], (0, 2e-4)),
    "Arrhenius": ("a*exp(-b/x)", [1e6, 6200], (280, 420)),
    "Antoine": ("exp(a - b/(c + x))", [18.3, 3816, -46.1], (285, 440)),
    "Planck": ("a/(x**5*(exp(b/x) - 1))", [1.19e-16, 2.5e-6], (2e-7, 3e-6)),
    "Hill": ("a + b*x**n/(k**n + x**n)", [0.2, 5, 2.7, 3e-6], (1e-7, 1e-5)),
    "Lorentzian": ("a/(1 + ((x - b)/c)**2) + d", [40, 1580, 6, 3], (1400, 1800)),
    "resonance": ("a/sqrt((b**2 - x**2)**2 + (c*x)**2)", [5e5, 640, 35], (100, 1500)),
    "Morse": ("a*(1 - exp(-b*(x - c)))**2 + d", [4.7, 1.9, 0.74, -4.7], (0.4, 4)),
    "Gompertz": ("a*exp(-b*exp(-c*x))", [9e5, 12, 0.08], (0, 100)),
    "stretched": ("a*exp(-(x/b)**c)", [1e-3, 4e4, 0.6], (10, 3e5)),
    "hinge": ("a + b*max(x - c, 0)", [2, 0.7, 61], (0, 100)),
    "step": ("where(x < c, a*x, b)", [6.2, 1.5, 3], (0, 10)),
}


@dataclass(frozen=True)
class Certified:
    name: str
    equation: Node
    rows: Array
    rss: float

    @classmethod
    def read(cls, path: Path) -> "Certified":
        text = path.read_text()
        model = re.search(r"^ *(y|log\[y\]) += (.*?)\+ +e$", text, re.MULTILINE | re.DOTALL)
        rss = re.search(r"Residual Sum of Squares: +(\S+)", text)
        assert model and rss, f"{path} is not one of NIST's nonlinear regression files"
        rows = np.loadtxt(path, skiprows=60).T.copy()
        if model[1] != "y":
            rows[0] = np.log(rows[0])
        formula = " ".join(model[2].split()).replace("[", "(").replace("]", ")")
        inputs = ["x"] if len(rows) == 2 else ["x1", "x2"]
        return cls(path.stem, parse(formula, inputs), rows, float(rss[1]))

    def is_solved(self, seed: int) -> bool:
        rss = fit(self.equation, self.rows, seed).mse(self.rows) * self.rows.shape[1]
        return rss <= self.rss * (1 + 1e-4) + 1e-18


def nist(folder: Path, seeds: int) -> None:
    problems = [Certified.read(path) for path in sorted(folder.glob("*.dat"))]
    if not problems:
        raise SystemExit(f"{folder} holds no .dat files.")
    print("| seed | solved | median CPU s | slowest | missed |\n| --- | --- | --- | --- | --- |")
    for seed in range(seeds):
        seconds, missed = {}, []
        for problem in problems:
            began = time.thread_time()
            missed += [] if problem.is_solved(seed) else [problem.name]
            seconds[problem.name] = time.thread_time() - began
        slowest = max(seconds, key=seconds.__getitem__)
        print(
            f"| {seed} | {len(problems) - len(missed)} of {len(problems)} "
            f"| {statistics.median(seconds.values()):.3f} | {slowest}, {seconds[slowest]:.2f} s "
            f"| {', '.join(missed)} |",
            flush=True,
        )


def is_recovered(form: str, constants: list[float], span: tuple[float, float], seed: int) -> bool:
    """Whether the fit to noisy rows is at least as close as the constants that made them."""
    truth, rng = Fit(parse(form, ["x"]), np.array(constants, float)), np.random.default_rng(seed)
    inputs = rng.uniform(*span, (1, ROWS))
    rows = _measured(predict(truth.equation, inputs, truth.params), inputs, rng)
    return fit(truth.equation, rows).mse(rows) <= truth.mse(rows)


def forms(seeds: int) -> None:
    print("| form | solved | mean CPU s |\n| --- | --- | --- |")
    for name, problem in FORMS.items():
        began = time.thread_time()
        solved = sum(is_recovered(*problem, seed) for seed in range(seeds))
        seconds = (time.thread_time() - began) / seeds
        print(f"| {name} | {solved} of {seeds} | {seconds:.3f} |", flush=True)


def _measured(clean: Array, inputs: Array, rng: np.random.Generator) -> Array:
    return np.vstack([clean + NOISE * clean.std() * rng.standard_normal(ROWS), inputs])


def laws(seeds: int, commits: int) -> None:
    print("| law | verdicts | median test NMSE | formula of seed 0 |\n| --- | --- | --- | --- |")
    for name, (truth, ranges) in LAWS.items():
        results = [_discover(truth, ranges, seed, commits) for seed in range(seeds)]
        verdicts = Counter(str(result["verdict"]) for result in results)
        error = statistics.median(result["splits"]["test"]["nmse"] for result in results)
        counted = ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))
        print(f"| {name} | {counted} | {error:.1e} | `{results[0]['formula']}` |", flush=True)


def _discover(
    truth: str, ranges: dict[str, tuple[float, float]], seed: int, commits: int
) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    inputs = np.array([rng.uniform(low, high, ROWS) for low, high in ranges.values()])
    rows = _measured(predict(parse(truth, list(ranges)), inputs), inputs, rng)
    with tempfile.TemporaryDirectory() as scratch:
        table, run = Path(scratch, "law.csv"), Path(scratch, "run")
        np.savetxt(table, rows.T, delimiter=",", header=",".join(["y", *ranges]), comments="")
        settings = [f"params.data={table}", "params.target=y", f"params.truth={truth}"]
        settings += [f"budget.commits={commits}", f"search.seed={seed}", "sandbox.kind=native"]
        asyncio.run(start(load_task("equation", settings), run))
        return dict(json.loads((run / "artifacts/result.json").read_text(encoding="utf-8")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    on_nist, on_laws = commands.add_parser("nist"), commands.add_parser("laws")
    on_nist.add_argument("folder", type=Path, help="holds the 27 .dat files")
    on_nist.add_argument("--seeds", type=int, default=5)
    commands.add_parser("forms").add_argument("--seeds", type=int, default=10)
    on_laws.add_argument("--seeds", type=int, default=2)
    on_laws.add_argument("--commits", type=int, default=200)
    options = parser.parse_args()
    if options.command == "nist":
        nist(options.folder, options.seeds)
    elif options.command == "forms":
        forms(options.seeds)
    else:
        laws(options.seeds, options.commits)


if __name__ == "__main__":
    main()
