"""OpenEvolve's `config.yaml`."""

import os
import re
from pathlib import Path

from atoll.sandbox.names import is_plain_name
from atoll.tasks.folder import real
from atoll.tasks.importers.adapter.plan import Plan
from atoll.tasks.importers.adapter.verdict import SCORE
from atoll.tasks.importers.config import Config
from atoll.tasks.importers.peer import Reading

EVALUATORS = ("evaluator.py", "evaluator_*.py")
PROGRAMS = ("initial_program.py", "initial_program.*", "init_program.*", "initial_*.txt")
CONFIGS = ("config.yaml", "config.yml", "config*.yaml", "config*.yml")

_SECTIONS = {"llm", "prompt", "database", "max_iterations", "diff_based_evolution", "random_seed"}
_AXES = {"diversity": "distance", "score": SCORE}
_SAME = {
    "max_iterations": "budget.commits",
    "random_seed": "search.seed",
    "database.num_islands": "search.islands",
    "database.migration_interval": "search.migration.interval",
}


def is_config(config: Config) -> bool:
    return bool(config.data.keys() & _SECTIONS) or isinstance(config.peek("evaluator"), dict)


def read(config: Config, evaluator: bytes) -> Reading:
    for theirs, ours in _SAME.items():
        config.honour(theirs, ours, int)
    config.honour("database.migration_rate", "search.migration.rate", float)
    if isinstance(config.peek("database.feature_bins"), int):
        config.honour("database.feature_bins", "search.bins", int)
    if isinstance(patience := config.peek("early_stopping_patience"), int) and patience > 0:
        config.honour("early_stopping_patience", "budget.patience", int)
    features = config.take("database.feature_dimensions", list[str], [])
    if features:
        axes = dict.fromkeys(_AXES.get(name, name) for name in features)
        config.set("features", axes, "database.feature_dimensions")
    _describe(config)
    _offer_model(config)

    cascade = config.take("evaluator.cascade_evaluation", bool, True)
    thresholds = config.take("evaluator.cascade_thresholds", list[float], [0.5, 0.75])
    thresholds = thresholds[:2] if cascade else []
    later_stages = sum(b"evaluate_stage%d" % (2 + n) in evaluator for n in range(len(thresholds)))
    seconds = config.take("evaluator.timeout", float, 300) * (1 + later_stages)
    config.set("limits.seconds", seconds, "evaluator.timeout")
    plan = Plan(
        "OpenEvolve",
        text_feedback=config.take("prompt.include_artifacts", bool, True),
        features=features,
        thresholds=thresholds,
        cascade=cascade,
    )
    return Reading(plan, [config])


def _describe(config: Config) -> None:
    # Some configs put it under `llm`.
    section = "prompt" if config.peek("prompt.system_message") else "llm"
    message = config.take(f"{section}.system_message", str, "system_message")
    if not re.fullmatch(r"\w*", message.strip()):
        config.set("description", message, f"{section}.system_message")
        return
    # A single word names a template. The tool's own say nothing of the task.
    folder = real(config.file.parent)
    templates = config.peek("prompt.template_dir")
    if isinstance(templates, str) and is_plain_name(templates):
        template = Path(templates, f"{message.strip()}.txt")
        if os.path.isfile(folder / template):
            config.take("prompt.template_dir", str)
            config.set("description_file", str(template), "prompt.template_dir")


def _offer_model(config: Config) -> None:
    models = config.peek("llm.models")
    first = models[0] if isinstance(models, list) and models and isinstance(models[0], dict) else {}
    name = first.get("name") or config.peek("llm.primary_model")
    base_url = first.get("api_base") or config.peek("llm.api_base")
    if str(base_url).startswith("https://api.openai.com/"):
        base_url = None
    variable = re.fullmatch(r"\$\{(\w+)\}", str(first.get("api_key") or config.peek("llm.api_key")))
    # Only a variable that the file names is offered: a key of the user's is for its own provider.
    config.offer_model(name and f"openai/{name}", base_url, variable and variable[1])
