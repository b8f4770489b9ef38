"""A writable copy of the task's folder, in which another tool's evaluator feels at home."""

import os
import re
import shutil
import sys
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path

from atoll.tasks.runtime.scripts import import_from, relative

from .plan import FOLDER, Plan

PRIVATE = Path(__file__).parents[2]
COPIED_BYTES = 256 * 1024

# Where each tool puts the program, from the task's folder.
_PLACES = {
    "OpenEvolve": "../program/candidate_program",
    "ShinkaEvolve": "../gen_0/main",
    "AgenticEvolve": "program",
}
# Within an exception group, each line begins with a bar.
_FRAME = re.compile(r'^( *\| |) *File "(.*)", line \d+.*\n(?:\1    .*\n)*', re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Stage:
    plan: Plan
    folder: Path
    program: Path
    """The path that the evaluator is given."""

    @classmethod
    def enter(cls, plan: Plan) -> "Stage":
        """Make one, and work and import from there."""
        folder = Path(tempfile.mkdtemp(), "task")
        _copy(PRIVATE, folder)
        program = Path(os.path.normpath(folder / _PLACES[plan.tool]))
        stage = cls(plan, folder, program.with_suffix(Path(plan.program).suffix))
        stage.program.parent.mkdir(exist_ok=True)
        stage.program.unlink(missing_ok=True)
        os.chdir(folder)
        import_from(folder)
        import_from(stage.evaluator.parent)
        sys.argv = [str(stage.evaluator)]
        paths = [str(PRIVATE / FOLDER), *filter(None, [os.environ.get("PYTHONPATH")])]
        os.environ["PYTHONPATH"] = os.pathsep.join(paths)
        return stage

    @property
    def evaluator(self) -> Path:
        return self.folder / self.plan.evaluator

    def story(self, error: BaseException) -> str:
        """A traceback for the user, without the adapter's own lines."""
        text = self._named("".join(traceback.format_exception(error)))
        return _FRAME.sub(lambda frame: "" if frame[2][0] in "./<" else frame[0], text).rstrip()

    def for_agent(self, text: str) -> str:
        """Keep only the program's lines in any traceback."""
        program = self.plan.program
        return _FRAME.sub(lambda frame: frame[0] if frame[2] == program else "", self._named(text))

    def _named(self, text: str) -> str:
        """Name the files in `text` as the task does."""
        text = text.replace(str(self.program), self.plan.program)
        return relative(text.replace(f"{self.folder}{os.sep}", ""), PRIVATE)


def _copy(source: Path, target: Path) -> None:
    """Large files are linked, and so stay read-only."""
    target.mkdir()
    for path in source.iterdir():
        if path.name == FOLDER:
            continue
        if path.is_dir():
            _copy(path, target / path.name)
        elif path.stat().st_size > COPIED_BYTES:
            (target / path.name).symlink_to(path)
        else:
            shutil.copyfile(path, target / path.name)
