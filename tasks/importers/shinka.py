"""ShinkaEvolve's YAML file, and the settings written into `run_evo.py`."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from atoll.tasks.importers.adapter.plan import Plan
from atoll.tasks.importers.config import Config
from atoll.tasks.importers.launcher import read_launcher
from atoll.tasks.importers.peer import Reading, first_config, matching
from atoll.tasks.spec import Budget

EVALUATORS = ("evaluate.py",)
PROGRAMS = ("initial.py", "initial.*")
LAUNCHER = "run_evo.py"
USUAL_SECONDS = 600
"""For a task that sets no limit."""

_SECTIONS = {f"{name}{end}" for name in ("evo", "db", "job") for end in ("", "_config")}
_SAME = {
    "evo.task_sys_msg": ("description", str),
    "evo.num_generations": ("budget.commits", int),
    "db.num_islands": ("search.islands", int),
    "db.migration_interval": ("search.migration.interval", int),
    "db.migration_rate": ("search.migration.rate", float),
}
_FILES = {"evo.init_program_path": "program", "job.eval_program_path": "evaluator"}


def is_config(config: Config) -> bool:
    return bool(config.data.keys() & _SECTIONS)


def read(folder: Path, named: Config | None) -> Reading:
    launcher, mentioned = None, set[str]()
    if os.path.isfile(folder / LAUNCHER):
        launcher, mentioned = read_launcher(folder / LAUNCHER)
    files = matching(folder, "shinka*.yaml", "shinka*.yml", "config.yaml", "config.yml")
    files.sort(key=lambda file: file.name not in mentioned)
    configs = list(filter(None, [named or first_config(files), launcher]))
    plan = Plan("ShinkaEvolve", text_feedback=False)
    for config in configs:
        plan = _translate(config, plan)
    return Reading(plan, configs)


def _translate(config: Config, plan: Plan) -> Plan:
    def spelt(name: str) -> str:
        section, _, key = name.partition(".")
        return name if section in config.data else f"{section}_config.{key}"

    for theirs, (ours, shape) in _SAME.items():
        config.honour(spelt(theirs), ours, shape)
    for theirs, ours in _FILES.items():
        _name_file(config, spelt(theirs), ours)
    _limit_time(config, spelt("job.time"))
    _cap_spending(config, spelt("evo.max_api_costs"))
    models = config.peek(spelt("evo.llm_models"))
    for name in map(str, models if isinstance(models, list) else []):
        if re.match(r"gpt-|o\d|claude-", name):
            config.offer_model(f"{'anthropic' if name[0] == 'c' else 'openai'}/{name}")
            break
    extra = config.take(spelt("job.extra_cmd_args"), dict[str, Any], {})
    arguments = [word for key, value in extra.items() for word in (f"--{key}", str(value))]
    text_feedback = config.take(spelt("evo.use_text_feedback"), bool, plan.text_feedback)
    return replace(plan, arguments=arguments or plan.arguments, text_feedback=text_feedback)


def _name_file(config: Config, theirs: str, ours: str) -> None:
    """Its paths start wherever the tool was run from, so the last part alone may be meant."""
    text = config.peek(theirs)
    for path in (text, os.path.basename(text)) if isinstance(text, str) else ():
        if not os.path.isabs(path) and os.path.isfile(config.file.parent / path):
            config.take(theirs, str)
            config.set(ours, path, theirs)
            return


def _limit_time(config: Config, theirs: str) -> None:
    limit = config.take(theirs, float | str)
    if isinstance(limit, str):
        if not re.fullmatch(r"\d{1,6}(:\d\d?){0,2}", limit):
            raise config.error(theirs, "should be hours:minutes:seconds, as in 00:05:00.")
        limit = sum(int(part) * 60**at for at, part in enumerate(reversed(limit.split(":"))))
    if limit is not None:
        config.set("limits.seconds", limit, theirs)


def _cap_spending(config: Config, theirs: str) -> None:
    usd, usual = config.take(theirs, float), Budget().usd or 0
    if usd is not None and usd > usual:
        config.notes.append(
            f"{config.file.name} allows ${usd:g}. The cap is ${usual:g} until you set budget.usd."
        )
    elif usd is not None:
        config.set("budget.usd", usd, theirs)
