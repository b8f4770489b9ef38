"""AgenticEvolve's `config.yaml`."""

from pathlib import PurePosixPath

from atoll.tasks.importers.adapter.plan import Plan
from atoll.tasks.importers.config import Config
from atoll.tasks.importers.peer import Reading

_SAME = {
    "task.initial_program": ("program", str),
    "task.evaluator": ("evaluator", str),
    "task.description": ("description", str),
    "evolution.num_islands": ("search.islands", int),
    "evolution.max_analyses_per_commit": ("search.analyses_per_commit", int),
    "evolution.migration_interval": ("search.migration.interval", int),
    "evolution.migration_rate": ("search.migration.rate", float),
    "map_elites.fitness": ("objective.metric", str),
    "map_elites.feature_bins": ("search.bins", int),
}


def is_config(config: Config) -> bool:
    return isinstance(config.peek("task"), dict)


def read(config: Config) -> Reading:
    for theirs, (ours, shape) in _SAME.items():
        config.honour(theirs, ours, shape)
    if (commits := config.take("evolution.max_commits", int)) is not None:
        islands = config.take("evolution.num_islands", int, 3)
        config.set("budget.commits", commits * islands, "evolution.max_commits")
    if features := config.take("map_elites.features", list[str], []):
        config.set("features", {name: [0, 1] for name in features}, "map_elites.features")
    for ours in ("limits.seconds", "limits.analysis_seconds"):
        config.set(ours, config.take("executor.timeout", float, 120), "executor.timeout")
    theirs = "task.resources" if config.peek("task.resources") else "task.data"
    if resources := config.take(theirs, str):
        resources = str(PurePosixPath(resources))
        config.set("public", [resources], theirs)
    provider = "anthropic" if config.peek("llm.provider") == "anthropic" else "openai"
    name = config.peek("llm.model")
    config.offer_model(
        name and f"{provider}/{name}", config.peek("llm.base_url"), config.peek("llm.api_key_env")
    )
    return Reading(Plan("AgenticEvolve", features=features, resources=resources), [config])
