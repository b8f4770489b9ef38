"""Giving another tool's task the files that make it an ordinary one."""

import json
from collections.abc import Collection, Iterator
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath

from atoll.sandbox.interface import Files
from atoll.tasks.importers import adapter
from atoll.tasks.importers.adapter.plan import FOLDER, HARNESS, PLAN, Plan
from atoll.tasks.importers.packages import packages_for
from atoll.tasks.importers.recognising import Imported
from atoll.tasks.imports import follow
from atoll.tasks.settings import Settings
from atoll.tasks.spec import SpecError
from atoll.tasks.task import Task

TRIAL_EVALUATIONS = 6
"""As many as the trial of the proxy can make, if each takes all its time."""

_PACKAGE = "atoll_adapter"
_EVALUATOR = "atoll_evaluator.py"
_RESULT = f"from {_PACKAGE}.evaluation_result import EvaluationResult\n"
_SHINKA = f"from {_PACKAGE}.shinka_eval import load_program, run_shinka_eval, save_json_results\n"
_GLUE = {
    "openevolve/__init__.py": _RESULT,
    "openevolve/evaluation_result.py": _RESULT,
    "shinka/__init__.py": "",
    "shinka/core/__init__.py": _SHINKA,
    "shinka/core/wrap_eval.py": _SHINKA,
    "sitecustomize.py": f"from {_PACKAGE}.remote import join\njoin()\n",
}


def adapt(task: Task, imported: Imported, settings: Settings) -> Task:
    spec, tool = task.spec, imported.plan.tool
    _refuse_misfits(task, tool, settings)
    plan = replace(
        imported.plan,
        evaluator=spec.evaluator,
        program=next(iter(task.program)),
        metric=spec.objective.metric,
        seconds=spec.limits.seconds,
        isolation=spec.isolation if settings.is_set("isolation") else None,
    )
    helpers = _helpers(task, task.program)
    notes = [f"Read as a task for {tool}.", *imported.notes]
    if helpers:
        notes.append(f"Agents can read what the program imports: {', '.join(helpers)}.")
    requirements = spec.requirements
    if not settings.is_set("requirements"):
        evaluator = {PurePosixPath(spec.evaluator).name: task.private[spec.evaluator]}
        code = [task.program, helpers, evaluator, _helpers(task, evaluator)]
        requirements, remarks = packages_for(task, {n: c for part in code for n, c in part.items()})
        notes += remarks
    hook_seconds = spec.limits.hook_seconds or TRIAL_EVALUATIONS * spec.limits.seconds + 60
    changes = {
        "evaluator": f"{FOLDER}/{_EVALUATOR}",
        "harness": f"{FOLDER}/{HARNESS}.py",
        "requirements": requirements,
        "limits": spec.limits.model_copy(update={"hook_seconds": hook_seconds}),
    }
    return replace(
        task,
        spec=spec.model_copy(update=changes),
        public={**helpers, **task.public},
        private={**task.private, **_adapter(plan)},
        notes=(*task.notes, *notes),
    )


def _refuse_misfits(task: Task, tool: str, settings: Settings) -> None:
    if task.main_file is None:
        problem = f"an evaluator for {tool} takes one file, not a folder."
        raise settings.origin("program").error(("program",), problem)
    for key in ("harness", "build"):
        if getattr(task.spec, key):
            raise settings.origin(key).error((key,), f"an evaluator for {tool} cannot use this.")
    if any(name.partition("/")[0] == FOLDER for name in task.private):
        raise SpecError(f"{task.source.parent / FOLDER}: Atoll needs this name. Rename it.")


def _helpers(task: Task, roots: Files) -> dict[str, bytes]:
    """The modules beside the evaluator that `roots` import, directly or through each other."""
    home = PurePosixPath(task.spec.evaluator).parent
    beside = {
        str(path.relative_to(home)): task.private[name]
        for name in task.origins.keys() - {task.spec.evaluator}
        if home in (path := PurePosixPath(name)).parents
    }
    modules = {name: code for name, code in beside.items() if name not in task.program}
    reached = follow(roots, modules, _loaded).keys() - roots.keys()
    return {name: modules[name] for name in sorted(reached)}


def _loaded(importer: str, name: str, paths: Collection[str]) -> Iterator[str]:
    """Only what Python itself would load, since agents get to read it."""
    path = PurePosixPath(importer).parent if name.startswith(".") else PurePosixPath()
    for part in filter(None, name.split(".")):
        path /= part
        yield from (file for file in (f"{path}.py", f"{path}/__init__.py") if file in paths)


def _adapter(plan: Plan) -> dict[str, bytes]:
    here = Path(adapter.__file__).parent
    # The import that never runs has the sandbox warm the packages that the evaluator needs.
    stem = PurePosixPath(plan.evaluator).stem
    warming = f"if False:\n    import {stem}\n" if stem.isidentifier() else ""
    texts = {
        **_GLUE,
        _EVALUATOR: f"from {_PACKAGE}.hooks import evaluate, prepare\n{warming}",
        PLAN: json.dumps(asdict(plan)),
    }
    files = {
        **{f"{_PACKAGE}/{path.name}": path.read_bytes() for path in sorted(here.glob("*.py"))},
        **{name: text.encode() for name, text in texts.items()},
    }
    files[f"{HARNESS}.py"] = files.pop(f"{_PACKAGE}/harness.py")
    return {f"{FOLDER}/{name}": content for name, content in files.items()}
