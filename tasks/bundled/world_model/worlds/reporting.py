"""The winner's summary, and the files that load it as a Gymnasium environment."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from atoll import Candidate, CandidateError, Context, Rejected

from .asking import predict_hidden
from .dataset import Dataset
from .metric import Judge, paper_accuracy
from .planners import Actions
from .preparing import new_world
from .returns import Arena, Returns
from .scoring import measure
from .settings import Settings
from .words import text

DRIFT_STEPS = (1, 2, 5, 10)
MOST_STARTS = 100


def report(candidate: Candidate, context: Context) -> dict[str, str]:
    settings, dataset = Settings(**context.params), Dataset.load()
    files = _exported(candidate, dataset, settings)
    sections = [_accuracy(candidate, dataset)]
    if settings.plan:
        played, trouble = _play(candidate, settings, context)
        sections.append("\n".join([*_planning(played), *trouble]))
        rows = [Returns._fields, *played]
        files["returns.csv"] = "".join(",".join(map(str, row)) + "\n" for row in rows)
    sections += ["\n".join(dataset.notes), text("loading")]
    return {**files, "summary.txt": "\n\n".join(filter(None, sections)) + "\n"}


def _accuracy(candidate: Candidate, dataset: Dataset) -> str:
    judge, split = Judge(dataset.rows, dataset.tolerance), dataset.splits[-1]
    rows, is_new = dataset.scored_on(split)
    try:
        accuracy, others, drifts, _ = measure(candidate, dataset, split)
        on_all = paper_accuracy(dataset.rows, predict_hidden(candidate, dataset.rows.in_pieces()))
    except (CandidateError, Rejected) as error:
        return f"The model fails on some recorded transitions. {error}"
    shown = [f"{_figure(drifts[n - 1])} after {n}" for n in DRIFT_STEPS if n <= len(drifts)]
    idle = judge.errors(rows, judge.doing_nothing(rows))
    return text(
        "accuracy",
        count=f"{len(rows):,}",
        which=f"held-out transitions ({split})" if split in dataset.parts else "public transitions",
        accuracy=f"{accuracy:<10.4f}",
        do_nothing=f"{others['do_nothing']:.4f}",
        **{name: f"{_figure(others[name]):<10}" for name in idle},
        **{f"idle_{name}": _figure(value) for name, value in idle.items()},
        guess=f"{judge.best_guess(rows, is_new):.3f}",
        drift=", ".join(shown) or "none",
        paper=f"{on_all:.3f}",
        idle_paper=f"{paper_accuracy(dataset.rows, judge.doing_nothing(dataset.rows)):.3f}",
    )


def _figure(value: float | None) -> str:
    return "none" if value is None else f"{value:.3g}"


def _play(
    candidate: Candidate, settings: Settings, context: Context
) -> tuple[list[Returns], list[str]]:
    """The episodes that were finished, and why any others were not."""
    arena = Arena(partial(new_world, settings), settings, context.progress)
    played: list[Returns] = []
    try:
        for returns in arena.episodes(candidate):
            played.append(returns)
    except TimeoutError:
        return played, [f"Planning stopped at params.plan_minutes={settings.plan_minutes:g}."]
    except (CandidateError, Rejected) as error:
        return played, [f"Planning stopped, because the model failed. {error}"]
    return played, []


def _planning(played: list[Returns]) -> Iterator[str]:
    if not played:
        return
    model, true, random = np.mean(played, axis=0)
    if np.isnan(true):
        normalised = "none, because this simulator cannot be copied to plan with"
    elif true <= random:
        normalised = "none, because the planner does not beat random play even with the truth"
    else:
        normalised = f"{(model - random) / (true - random):.3f}"
    means = {"model": model, "true": true, "random": random}
    shown = {name: "none" if np.isnan(mean) else f"{mean:.5g}" for name, mean in means.items()}
    yield text("planning", normalised=normalised, count=len(played), **shown)


def _exported(candidate: Candidate, dataset: Dataset, settings: Settings) -> dict[str, str]:
    rows = dataset.rows
    world = new_world(settings) if settings.has_world else None
    actions = world.actions if world else Actions(rows.actions.min(0), rows.actions.max(0))
    facts = {
        "starts": rows.states[rows.steps == 0][:MOST_STARTS].tolist(),
        "state_space": world and world.state_space(),
        "action_low": actions.low.tolist(),
        "action_high": actions.high.tolist(),
        "time_limit": world.time_limit if world else int(rows.steps.max()) + 1,
    }
    return {
        "model.py": candidate.source,
        "gym_env.py": (Path(__file__).parent / "gym_env.py").read_text(encoding="utf-8"),
        "gym_env.json": json.dumps(facts),
    }
