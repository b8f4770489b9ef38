"""What a task's sandbox is set up with: Atoll's own code for it, and the modules to warm."""

import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath

import atoll
from atoll.sandbox.interface import Compartment, Dockerfile, Files, Setup
from atoll.sandbox.shipping import shippable
from atoll.tasks import lean
from atoll.tasks.datasets import mounts
from atoll.tasks.folder import home_folders
from atoll.tasks.imports import follow, imports
from atoll.tasks.runtime.scripts import WARM_PACKAGE
from atoll.tasks.spec import SpecError
from atoll.tasks.task import Task

ANALYSIS_MODULE = "atoll.tasks.runtime.analysis"
CANDIDATE_MODULE = "atoll.tasks.runtime.server"
EVALUATOR_MODULE = "atoll.tasks.runtime.hooks"

_SYSTEM_FOLDERS = {
    f"{top}/{name}" for top in ("", "/usr", "/usr/local") for name in ("bin", "sbin", "lib")
}


def setup_for(task: Task, hidden: Sequence[Path]) -> Setup:
    settings = task.spec.sandbox
    warm = _warm_modules(task)
    warm_code = {f"{name.replace('.', '/')}.py": source for name, source in warm.items()}
    return Setup(
        kind=settings.kind,
        code={**_runtime_code(), **warm_code},
        requirements=task.spec.requirements,
        preload=_preload(task, warm),
        lean_preload=_lean_preload(task),
        hidden=[*_users_places(task), *hidden],
        withheld=task.spec.withheld,
        mounts=list(mounts(task.spec.data, dict.fromkeys(hidden, "the run"))),
        image=settings.image,
        dockerfile=_dockerfile(task),
        fallback=not settings.dockerfile if settings.fallback is None else settings.fallback,
        python=settings.python,
        tools=settings.tools,
        env=settings.env,
        network=settings.network,
        gpu=settings.gpu,
        ray=settings.ray,
        slots=settings.slots,
    )


def _dockerfile(task: Task) -> Dockerfile | None:
    """Every job can read the image, so only public files can be copied into it."""
    path = task.spec.sandbox.dockerfile
    if path is None:
        return None
    if path not in task.private:
        raise SpecError(f"sandbox.dockerfile: the run's copy of the task has no {path!r}.")
    public = {name: content for name, content in task.public.items() if name in task.origins}
    return Dockerfile(path, {**public, path: task.private[path]})


def _users_places(task: Task) -> list[Path]:
    """The task's folder, and what it is run from, unless programs need that as a system folder."""
    folder = task.source.parent
    elsewhere = [path for path in task.origins.values() if not path.is_relative_to(folder)]
    around = [Path.cwd(), *home_folders()]
    return [
        folder,
        *elsewhere,
        *(place for place in around if str(place) not in _SYSTEM_FOLDERS),
        *(place / name for place in around for name in (".env", "runs")),
    ]


def _runtime_code() -> Files:
    here = Path(__file__).parent
    runtime = {f"atoll/tasks/runtime/{path.name}": path for path in here.glob("runtime/*.py")}
    packages = {
        "atoll/__init__.py": Path(atoll.__file__),
        "atoll/tasks/__init__.py": here / "__init__.py",
    }
    return shippable(packages | runtime)


def _warm_modules(task: Task) -> dict[str, bytes]:
    """Return the modules beside the evaluator that use Numba, so that they compile once a run.

    Every job can read shipped code, so only public files qualify.
    """
    folder = PurePosixPath(task.spec.evaluator).parent
    paths = {PurePosixPath(path): source for path, source in task.public.items()}
    return {
        f"{WARM_PACKAGE}.{path.stem}": source
        for path, source in paths.items()
        if path.parent == folder and path.suffix == ".py" and path.stem.isidentifier()
        if path.stem in imports(task.private[task.spec.evaluator]) and "numba" in imports(source)
    }


def _preload(task: Task, warm: Iterable[str]) -> dict[Compartment, list[str]]:
    spec = task.spec
    # An evaluator imports inside a function what only `prepare` or `report` needs.
    evaluator = _installed_imports(task.private, [spec.evaluator], lazy=False)
    program = _installed_imports(task.program, task.program)
    harness = _installed_imports(task.private, [spec.harness] if spec.harness else [], task.program)
    return {
        Compartment.ANALYSIS: [ANALYSIS_MODULE, *sorted(program)],
        Compartment.CANDIDATE: [CANDIDATE_MODULE, *sorted(program | harness)],
        Compartment.EVALUATOR: [EVALUATOR_MODULE, *sorted(evaluator), *warm],
    }


def _lean_preload(task: Task) -> dict[Compartment, list[str]]:
    entries = {
        Compartment.ANALYSIS: ANALYSIS_MODULE,
        Compartment.CANDIDATE: CANDIDATE_MODULE,
        Compartment.EVALUATOR: EVALUATOR_MODULE,
    }
    return {side: [entries[side], *modules] for side, modules in lean.lean_preload(task).items()}


def _installed_imports(
    files: Files, roots: Iterable[str], beside: Iterable[str] = (), *, lazy: bool = True
) -> set[str]:
    """Return the third-party modules that `roots` import, directly or through others of `files`.

    Imports made inside functions count only with `lazy`.
    """
    modules = {path: _module_name(path) for path in (*files, *beside) if path.endswith(".py")}
    local = {part for name in modules.values() for part in name.split(".")}

    def is_local(name: str) -> bool:
        return name.startswith(".") or name.partition(".")[0] in local

    def find(_: str, name: str, paths: Collection[str]) -> list[str]:
        return [path for path in paths if _loads(name, modules[path])] if is_local(name) else []

    imported = follow({path: files[path] for path in roots}, files, find, lazy=lazy)
    names = {name for found in imported.values() for name in found}
    return {name for name in names if not is_local(name) and _is_third_party(name)}


def _is_third_party(name: str) -> bool:
    """Importing a `__main__` would run it, and so would some of the standard library."""
    top = name.partition(".")[0]
    return top not in sys.stdlib_module_names and top != "atoll" and "._" not in f".{name}"


def _module_name(path: str) -> str:
    """With a dot before each part, so that a name can be matched against its end."""
    return f"/{path}".removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _loads(name: str, module: str) -> bool:
    """Whether importing `name`, from whichever folder, may load the module."""
    parts = name.lstrip(".").split(".")
    return any(module.endswith(f".{'.'.join(parts[: end + 1])}") for end in range(len(parts)))
