"""The `search` service of compose.yaml: starts or resumes the run that its variables describe."""

import hashlib
import os
import shlex
import subprocess
import sys
from pathlib import Path

from atoll.agentsys.journal.store import FILE_NAME, Journal

HEAD = "head:6379"
JOIN_ATTEMPTS = 3
"""Ray gives its own parts 15 s to start, which a busy machine can miss."""
ADJUSTABLE = ("budget.", "sandbox.", "--trust")
"""Words that can change without making it another run."""


def main() -> None:
    task, model = os.environ["ATOLL_TASK"], os.environ.get("ATOLL_MODEL")
    words = [*(["--model", model] if model else []), *_settings()]
    folder = _folder(task, [word for word in words if not word.startswith(ADJUSTABLE)])
    # There is no engine in here to start containers, and `native` stops where it cannot hold.
    sandbox = ["sandbox.kind=native", f"sandbox.ray={_join_cluster() or 'null'}"]
    if _has_begun(folder):
        adjustments = [word for word in words if word.startswith(ADJUSTABLE)]
        os.execvp("atoll", ["atoll", "resume", str(folder), *sandbox, *adjustments])
    os.execvp("atoll", ["atoll", "run", task, "--out", str(folder), *sandbox, *words])


def _settings() -> list[str]:
    try:
        return shlex.split(os.environ.get("ATOLL_SETTINGS", ""))
    except ValueError as error:
        sys.exit(f"error: ATOLL_SETTINGS: {error}.")


def _folder(task: str, fixed: list[str]) -> Path:
    identity = shlex.join([os.environ["ATOLL_TASKS"], task, *fixed])
    digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
    return Path("/runs", f"{Path(task).stem or 'task'}-{digest}")


def _has_begun(folder: Path) -> bool:
    if not (folder / FILE_NAME).exists():
        return False
    with Journal(folder, "rwc") as journal:
        return not journal.empty


def _join_cluster() -> str | None:
    """Become a node that runs no jobs, if the `ray` profile is up."""
    if not (Path.home() / ".ray/auth_token").exists():
        return None
    options = [f"--address={HEAD}", "--num-cpus=0", "--object-store-memory=800000000"]
    keyless = {name: os.environ[name] for name in ("HOME", "PATH", "RAY_USAGE_STATS_ENABLED")}
    for _ in range(JOIN_ATTEMPTS):
        if subprocess.run(["ray", "start", *options], env=keyless, cwd="/").returncode == 0:
            return HEAD
    sys.exit(f"error: cannot join the Ray cluster at {HEAD}.")


if __name__ == "__main__":
    main()
