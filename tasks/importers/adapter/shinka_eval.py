"""Stands in for `shinka.core.run_shinka_eval`. It makes every run, in turn, and draws no plots."""

import importlib.util
import json
import math
import pickle
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any

Metrics = dict[str, Any]

_ON_ERROR: Metrics = {
    "combined_score": 0.0,
    "execution_time_mean": 0.0,
    "execution_time_std": 0.0,
    "num_successful_runs": 0,
    "num_valid_runs": 0,
    "num_invalid_runs": 0,
    "all_validation_errors": [],
}


def run_shinka_eval(
    program_path: str,
    results_dir: str,
    experiment_fn_name: str,
    num_runs: int,
    get_experiment_kwargs: Callable[[int], Mapping[str, Any]] | None = None,
    aggregate_metrics_fn: Callable[[list[Any]], Metrics] | None = None,
    validate_fn: Callable[[Any], tuple[bool, str | None]] | None = None,
    plotting_fn: object = None,
    default_metrics_on_error: Metrics | None = None,
    *stopping_and_workers: object,
    **by_name: object,
) -> tuple[Metrics, bool, str | None]:
    arguments = get_experiment_kwargs or (lambda run: {"seed": run + 1})
    try:
        experiment = getattr(load_program(program_path), experiment_fn_name)
        runs = _Runs(validate_fn)
        for run in range(num_runs):
            runs.make(experiment, arguments(run))
        metrics = runs.metrics(aggregate_metrics_fn)
        error = runs.error(metrics)
    except Exception as raised:  # noqa: BLE001 - whatever is raised makes the program incorrect
        given = default_metrics_on_error or {}
        metrics = {name: given.get(name, usual) for name, usual in _ON_ERROR.items()}
        error = str(raised)
    save_json_results(results_dir, metrics, error is None, error)
    return metrics, error is None, error


def load_program(program_path: str) -> Any:
    spec = importlib.util.spec_from_file_location("program", program_path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{program_path} is no Python module")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def save_json_results(
    results_dir: str,
    metrics: Metrics,
    correct: bool,
    error: str | None = None,
    verbose: bool = True,
) -> None:
    folder = Path(results_dir)
    folder.mkdir(parents=True, exist_ok=True)
    if "extra_data" in metrics:
        (folder / "extra.pkl").write_bytes(pickle.dumps(metrics.pop("extra_data")))
    (folder / "metrics.json").write_text(json.dumps(metrics, default=_for_json))
    (folder / "correct.json").write_text(json.dumps({"correct": correct, "error": error}))


def _for_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


class _Runs:
    def __init__(self, validate: Callable[[Any], tuple[bool, str | None]] | None) -> None:
        self._validate = validate
        self._results: list[Any] = []
        self._seconds: list[float] = []
        self._complaints: list[str | None] = []

    def make(self, experiment: Callable[..., Any], arguments: Mapping[str, Any]) -> None:
        started = time.perf_counter()
        self._results.append(experiment(**arguments))
        self._seconds.append(time.perf_counter() - started)
        if self._validate:
            valid, message = self._validate(self._results[-1])
            if not valid:
                self._complaints.append(message)

    def metrics(self, aggregate: Callable[[list[Any]], Metrics] | None) -> Metrics:
        count, seconds = len(self._results), self._seconds or [0.0]
        metrics: Metrics = aggregate(self._results) if aggregate else {"num_successful_runs": count}
        metrics |= {"execution_time_mean": fmean(seconds), "execution_time_std": pstdev(seconds)}
        if self._validate:
            metrics["num_valid_runs"] = count - len(self._complaints)
            metrics["num_invalid_runs"] = len(self._complaints)
            metrics["all_validation_errors"] = list(dict.fromkeys(filter(None, self._complaints)))
        return metrics

    def error(self, metrics: Metrics) -> str | None:
        if self._complaints:
            return f"Validation failed: {next(filter(None, self._complaints), 'no reason given')}"
        score = metrics.get("combined_score", 0)
        return None if math.isfinite(score) else f"combined_score is {score}"
