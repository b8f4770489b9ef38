"""Fit the CEDAR paper's population record: `offline` through the engine, against Optuna.

    python -m benchmarks.record_fitting [--trials 100] [--repeats 3]

`offline` is a mutator and no LLM, so this says nothing of what agents would find.
"""

import argparse
import asyncio
import math
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import optuna

from atoll.agentsys.engine import launch
from atoll.tasks.bundled.system_design.design.distances import constant_of, distances
from atoll.tasks.bundled.system_design.design.observations import Observations
from atoll.tasks.bundled.system_design.dynamics import ModelError, Record, parse, simulate
from atoll.tasks.loader import bundled_tasks, load_task

TRUE_MODEL = bundled_tasks()["system-design"].with_name("models") / "population.py"
RECORD_SEED = 2024
FRESH_SEEDS = range(1000, 1010)
UNITS = {"population": 1.0}
RANGE = (1e-4, 1.0)
"""Optuna's, on a log scale. The paper gives none."""
RANGES = {"capacity": (1.0, 1000.0)}

CORE = """\
start = 0
stop = 3500
dt = 0.1
population = stock(2.0)
d_population = (birth_rate - deaths_each) * population
"""
# The paper's three levels of structure, each with its starting values.
LEVELS = {
    "no formula": ("deaths_each = death_rate", {"birth_rate": 0.001, "death_rate": 0.001}),
    "simple formula": (
        "deaths_each = max(death_rate, crowding * max(1, population / capacity))",
        {"birth_rate": 0.001, "death_rate": 0.001, "crowding": 0.001, "capacity": 300.0},
    ),
    "true formula": (
        "nominal = excess * exp(-improvement * t) + lowest\n"
        "drawn = normal(nominal, spread * population)\n"
        "deaths_each = max(drawn if 0.01 <= drawn <= 1 else 0.01, nominal)",
        dict.fromkeys(["birth_rate", "excess", "improvement", "lowest", "spread"], 0.001),
    ),
}


def source_of(level: str, values: dict[str, float] | None = None) -> str:
    equations, start = LEVELS[level]
    constants = "".join(f"{name} = {value!r}\n" for name, value in (values or start).items())
    return f"{CORE}{equations}\n{constants}"


def observe() -> Observations:
    """One row for each unit of time, which is the paper's count of 3,500."""
    run = simulate(parse(TRUE_MODEL.read_text()), RECORD_SEED)
    return Observations(run.time[::10], {"population": run.columns["population"][::10]})


def by_optuna(level: str, record: Observations, trials: int, seed: int) -> str:
    training = record.of_split("search")

    def l1(trial: optuna.Trial) -> float:
        values = {
            name: trial.suggest_float(name, *RANGES.get(name, RANGE), log=True)
            for name in LEVELS[level][1]
        }
        try:
            return distances([simulate(parse(source_of(level, values)))], training, UNITS)["l1"]
        except ModelError:
            return math.inf

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(l1, n_trials=trials)
    return source_of(level, study.best_params)


def by_offline(level: str, may_change: str, record: Observations, trials: int, seed: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        model, table, run = (Path(scratch, name) for name in ("model.py", "seen.csv", "run"))
        model.write_text(source_of(level))
        rows = zip(record.time, record.columns["population"], strict=True)
        table.write_text("time,population\n" + "".join(f"{t},{value}\n" for t, value in rows))
        params = {"model": model, "record": table, "may_change": may_change, "seeds": 1}
        overrides = [f"params.{name}={value}" for name, value in params.items()]
        overrides += [f"budget.commits={trials}", f"search.seed={seed}", "sandbox.kind=native"]
        asyncio.run(launch.start(load_task("system-design", overrides), run))
        return (run / "best" / "program.py").read_text()


def fresh_runs(source: str) -> list[Record]:
    model = parse(source)
    return [simulate(model, seed) for seed in FRESH_SEEDS[: None if "normal" in source else 1]]


def show(name: str, attempts: Sequence[Sequence[Record]], record: Observations) -> None:
    """One row of the table: the median over attempts, and for test L1 every one."""
    test = [distances(runs, record.of_split("test"), UNITS) for runs in attempts]
    whole = [distances(runs, record, UNITS) for runs in attempts]
    cells = [
        name,
        ", ".join(f"{value:.2f}" for value in sorted(found["l1"] for found in test)),
        f"{median(found['dtw'] for found in test):.0f}",
        f"{median(found['wasserstein'] for found in test):.2f}",
        f"{median(found['l1'] for found in whole):.2f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    record = observe()
    print("| method | test L1, each run | test DTW | test Wasserstein | L1, all rows |")
    print("| --- | --- | --- | --- | --- |")
    show("the true model, other seeds", [fresh_runs(TRUE_MODEL.read_text())], record)
    show("a constant", [[constant_of(record.of_split("search"))]], record)
    show("the starting model", [fresh_runs(source_of("no formula"))], record)
    methods: dict[str, Callable[[Observations, int, int], str]] = {}
    for level in LEVELS:
        methods[f"Optuna, {level}"] = partial(by_optuna, level)
        methods[f"`offline`, {level}"] = partial(by_offline, level, "{constants: any}")
    methods["`offline`, no formula, may rewrite"] = partial(by_offline, "no formula", "everything")
    for name, fit in methods.items():
        found = [fit(record, options.trials, seed) for seed in range(options.repeats)]
        show(name, list(map(fresh_runs, found)), record)


if __name__ == "__main__":
    main()
