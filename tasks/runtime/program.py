"""A program as text, which is all that an evaluator ever holds of it."""

from codecs import BOM_UTF8
from dataclasses import dataclass

from atoll.sandbox.interface import Files

QUOTED_CHARS = 200


@dataclass(frozen=True, slots=True)
class Program:
    files: Files
    main_file: str | None
    """The file of a one-file program; None where the program is a folder."""

    @property
    def source(self) -> str:
        """The text of a one-file program, or of all a folder's files in order of path."""
        paths = [self.main_file] if self.main_file else sorted(self.files)
        contents = (self.files.get(path, b"").removeprefix(BOM_UTF8) for path in paths)
        return b"\n".join(contents).decode(errors="replace")

    @property
    def entry_file(self) -> str | None:
        """Where a function is looked for when its name comes without a module."""
        if self.main_file:
            return self.main_file
        modules = [path for path in self.files if path.endswith(".py") and "/" not in path]
        usual = [path for path in ("main.py", "program.py") if path in modules]
        if usual:
            return usual[0]
        return modules[0] if len(modules) == 1 else None

    def quote(self, path: object, number: object) -> str:
        """Cite the line that a candidate names, or nothing if the program has no such line."""
        if type(path) is not str or type(number) is not int:
            return ""
        lines = self.files.get(path, b"").splitlines()
        if not 1 <= number <= len(lines):
            return ""
        line = lines[number - 1].decode(errors="replace").strip()
        return f"{path}, line {number}: {line[:QUOTED_CHARS]}"
