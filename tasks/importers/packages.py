"""The packages that another tool's task needs."""

import re
from pathlib import PurePosixPath

from packaging.utils import canonicalize_name

from atoll.sandbox.interface import Files, SandboxError
from atoll.sandbox.requirements import parse_requirements
from atoll.tasks.imports import imports
from atoll.tasks.spec import SpecError
from atoll.tasks.task import Task
from atoll.tasks.wording import shown

MOST_LINES = 1000

_STOOD_IN_FOR = {"openevolve", "shinka", "shinka-evolve"}
# Tasks count on these unsaid, as they come with the tools. No other name is guessed from an import.
_TAKEN_FOR_GRANTED = {
    **{name: name for name in ("matplotlib", "pandas", "psutil", "scipy", "sympy", "tqdm")},
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


def packages_for(task: Task, code: Files) -> tuple[list[str], list[str]]:
    """Return those of `requirements.txt` and the usual ones that `code` imports, and any notes."""
    file = str(PurePosixPath(task.spec.evaluator).with_name("requirements.txt"))
    text = task.private.get(file, b"").decode("utf-8-sig", errors="replace")
    lines = [line for raw in text.splitlines() if (line := re.split(r"(?:^|\s)#", raw)[0].strip())]
    if len(lines) > MOST_LINES:
        raise SpecError(f"{task.origins[file]} is too large: the limit is {MOST_LINES:,} packages.")
    packages, ignored = {}, []
    for line in lines:
        if (name := _name_in(line)) is None:
            ignored.append(shown(line))
        elif name not in _STOOD_IN_FOR:
            packages[line] = name
    notes = [f"Ignored in {file}, as no package's name: {', '.join(ignored[:10])}."]
    return [
        *packages,
        *sorted(usual_packages(code) - set(packages.values())),
    ], notes if ignored else []


def usual_packages(code: Files) -> set[str]:
    sources = (content for path, content in code.items() if path.endswith(".py"))
    imported = {name.partition(".")[0] for source in sources for name in imports(source)}
    own = {PurePosixPath(path).parts[0].removesuffix(".py") for path in code}
    return {_TAKEN_FOR_GRANTED[name] for name in (imported - own) & _TAKEN_FOR_GRANTED.keys()}


def _name_in(line: str) -> str | None:
    """None for an option, a path or a URL."""
    try:
        parse_requirements([line])
    except SandboxError:
        return None
    return canonicalize_name(re.split(r"[^\w.-]", line)[0])
