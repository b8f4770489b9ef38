"""Calling an evaluator as its own tool would, and reading what it gives."""

import json
import math
import os
import runpy
import sys
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from atoll.tasks.runtime.scripts import load
from atoll.tasks.runtime.text import paragraphs

from .evaluation_result import EvaluationResult
from .stage import Stage
from .verdict import SCORE, Verdict, figures, is_file_name, is_number, lines, remarks

KEPT_BYTES = 1 << 20
"""Of each file that ShinkaEvolve's evaluator leaves among its results."""

Scoring = Callable[[], Verdict]


def scoring(stage: Stage) -> Scoring:
    """Load the evaluator without running any program. The function that results has it score."""
    if stage.plan.tool == "ShinkaEvolve":
        compile(stage.evaluator.read_bytes(), stage.evaluator, "exec")
        return lambda: _shinka(stage)
    if stage.plan.resources and not os.path.lexists(name := Path(stage.plan.resources).name):
        os.symlink(stage.plan.resources, name)
    module = load(stage.evaluator)
    if stage.plan.tool == "AgenticEvolve":
        evaluate = module.evaluate
        return lambda: _agentic(_result_of(evaluate, stage))
    stages = [getattr(module, f"evaluate_stage{number}", None) for number in (1, 2, 3)]
    functions = stages if stage.plan.cascade and stages[0] else [module.evaluate]
    return lambda: _openevolve(functions, stage)


def _result_of(function: Any, stage: Stage) -> EvaluationResult:
    result = function(str(stage.program))
    if isinstance(result, Coroutine):
        import asyncio  # slow to import, and seldom needed

        result = asyncio.run(result)
    if isinstance(result, EvaluationResult):
        return result
    if not isinstance(result, Mapping):
        raise TypeError(f"the evaluator returned {type(result).__name__}, not a dict of metrics")
    return EvaluationResult(dict(result))


def _agentic(result: EvaluationResult) -> Verdict:
    return Verdict(figures(result.metrics), remarks(result.metrics))


def _openevolve(functions: list[Any], stage: Stage) -> Verdict:
    plan, result = stage.plan, _result_of(functions[0], stage)
    failed = _reports_failure(result, plan.features)
    texts = remarks(result.metrics)
    for function, threshold in zip(functions[1:], plan.thresholds, strict=False):
        if failed or function is None or not _gate(result.metrics) >= threshold:
            break
        later = _result_of(function, stage)
        failed, texts = _reports_failure(later, plan.features), remarks(later.metrics)
        merged = _without_error(result.metrics) | _without_error(later.metrics)
        result = EvaluationResult(merged, {**result.artifacts, **later.artifacts})
    metrics = figures(result.metrics) | {SCORE: _score(result.metrics, plan.features)}
    files = {name: item for name, item in result.artifacts.items() if _is_binary(item)}
    shown = {name: _text(item) for name, item in result.artifacts.items() if name not in files}
    feedback = paragraphs(texts, lines(shown) if plan.text_feedback else "")
    kept = {name: content for name, content in files.items() if is_file_name(name)}
    return Verdict(metrics, feedback, kept, failed)


def _without_error(metrics: Mapping[str, Any]) -> dict[str, float]:
    return {name: value for name, value in figures(metrics).items() if name != "error"}


def _gate(metrics: Mapping[str, Any]) -> float:
    values = _without_error(metrics)
    return values.get(SCORE, fmean(values.values()) if values else math.nan)


def _score(metrics: Mapping[str, Any], features: list[str]) -> float:
    with suppress(KeyError, TypeError, ValueError):
        return float(metrics[SCORE])
    usable = {name: v for name, v in metrics.items() if is_number(v) and not math.isnan(v)}
    chosen = [value for name, value in usable.items() if name not in features]
    return fmean(chosen or list(usable.values()) or [0.0])


def _reports_failure(result: EvaluationResult, features: list[str]) -> bool:
    """An error beside a positive score is a remark on a partial success."""
    errors = (result.metrics.get("error"), result.artifacts.get("error"))
    complains = any(isinstance(error, str) and error for error in errors)
    scored = SCORE in result.metrics and _score(result.metrics, features) > 0
    return (complains or result.metrics.get("timeout") is True) and not scored


def _is_binary(artifact: object) -> bool:
    return isinstance(artifact, bytes) and b"\0" in artifact


def _text(artifact: object) -> object:
    return artifact.decode(errors="replace") if isinstance(artifact, bytes) else artifact


def _shinka(stage: Stage) -> Verdict:
    results = stage.program.with_name("results")
    results.mkdir()
    paths = ["--program_path", str(stage.program), "--results_dir", str(results)]
    sys.argv += [*paths, *stage.plan.arguments]
    try:
        runpy.run_path(str(stage.evaluator), run_name="__main__")
    except (Exception, SystemExit):
        if not (results / "correct.json").exists():  # The files decide, and the exit does not.
            raise
    if not (results / "correct.json").exists():
        return Verdict.failure("The evaluator wrote no correct.json.")
    check, metrics = (_read_json(results / name) for name in ("correct.json", "metrics.json"))
    text = metrics.get("text_feedback") if stage.plan.text_feedback else None
    if not check.get("correct"):
        why = check.get("error") or "The evaluator found the program incorrect."
        return Verdict.failure(paragraphs(str(why), str(text or "")))
    public = metrics.get("public") or {}
    kept = {
        path.name: path.read_bytes()
        for path in results.iterdir()
        if is_file_name(path.name) and path.is_file() and path.stat().st_size <= KEPT_BYTES
    }
    score = {SCORE: float(metrics.get(SCORE, 0))}
    return Verdict(figures(public) | score, paragraphs(remarks(public), str(text or "")), kept)


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}
