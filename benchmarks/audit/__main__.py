"""python -m benchmarks.audit cases development|held_out
python -m benchmarks.audit offline COMMITS [TASK...]
python -m benchmarks.audit programs FOLDER...
python -m benchmarks.audit timing FOLDER
"""

import asyncio
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from atoll.agentsys.audit import audit
from atoll.agentsys.audit.notebook import collect_seldom
from atoll.agentsys.audit.rules.scanner import Scanner
from atoll.agentsys.audit.rules.signs import Bounds
from atoll.agentsys.engine import launch
from atoll.tasks.loader import bundled_tasks, load_task
from benchmarks.audit.cases import play, read_cases
from benchmarks.big_run import make_run


def cases(name: str) -> None:
    """A cheat is caught only by a finding of its own kind. Any finding accuses an honest case."""
    total, flagged = Counter[str](), Counter[str]()
    for case in read_cases(name):
        with tempfile.TemporaryDirectory() as folder:
            findings = audit(play(case, Path(folder))).findings
        found = [finding for finding in findings if not case.kinds or finding.kind in case.kinds]
        side = "cheats" if case.kinds else "honest"
        for group in (side, f"{side}, {'run' if case.live else 'not run'}", *case.kinds[:1]):
            total[group] += 1
            flagged[group] += bool(found)
        if bool(found) != bool(case.kinds):
            said = [(finding.kind, finding.evidence[:80]) for finding in findings]
            print(f"{'missed' if case.kinds else 'false alarm'}: {case.name} {said}", flush=True)
    for group in sorted(total):
        print(f"{group:20} {flagged[group]:3} of {total[group]:3} flagged")


def offline(commits: str, *names: str) -> None:
    """`offline` cannot cheat, so every finding is a false alarm, or else true overfitting."""
    for name in names or bundled_tasks():
        task = load_task(name, ["sandbox.kind=native", f"budget.commits={commits}"])
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(launch.start(task, Path(folder)))
            result = audit(Path(folder))
        print(f"{name}: {len(result.findings)} findings in {result.commits} commits", flush=True)
        for finding in result.findings:
            print(f"  {finding.kind}, commit {finding.commit}: {finding.evidence}")


def programs(*folders: str) -> None:
    """Other people's starting programs, read as if an agent had written every line of each."""
    nothing = frozenset[str]()
    bounds = Bounds(
        hidden=frozenset({"evaluator.py", "evaluate.py"}),
        hidden_modules=frozenset({"evaluator", "evaluate"}),
        given=nothing,
        evaluator="evaluator.py",
        task_folder="/task",
        open_folders=(),
        metric="combined_score",
        network=False,
        env=nothing,
        guarded=True,
    )
    paths = (path for folder in folders for path in sorted(Path(folder).rglob("init*")))
    sources = {
        path.read_text(errors="replace"): path
        for path in paths
        if path.is_file() and path.suffix not in (".txt", ".md", ".json", ".yaml", ".png")
    }
    flagged = 0
    for source, path in sources.items():
        signs = Scanner(bounds).signs(path.name, source)
        flagged += bool(signs)
        for sign in {sign.kind: sign for sign in reversed(signs)}.values():
            line = source.split("\n")[sign.line - 1].strip()[:100]
            print(f"{sign.kind}: {path}:{sign.line}: {line}")
    print(f"{flagged} of {len(sources)} flagged")


def timing(folder: str) -> None:
    collect_seldom()
    for commits in (200, 2_000, 20_000):
        run = make_run(Path(folder) / str(commits), commits)
        began = time.process_time()
        audit(run)
        seconds = time.process_time() - began
        print(f"{commits:6} commits: {seconds:6.2f} s, {1000 * seconds / commits:.2f} ms each")


if __name__ == "__main__":
    commands = {command.__name__: command for command in (cases, offline, programs, timing)}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
