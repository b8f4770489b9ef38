"""Where the paths in a task's settings lead. Those from a file cannot leave its folder."""

import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from atoll.sandbox.names import is_plain_name
from atoll.tasks.datasets import refuse_holding
from atoll.tasks.folder import Allowance, Filter, is_secret, list_files, real
from atoll.tasks.settings import Settings
from atoll.tasks.shapes import Key
from atoll.tasks.spec import Dataset, SpecError
from atoll.tasks.wording import nearest


class Locator:
    def __init__(self, source: Path, settings: Settings, data: Mapping[str, Dataset]) -> None:
        self._settings = settings
        self.root = real(source.parent)
        self.source = self.root / source.name
        self.data: dict[Path, str] = {}
        """The name of each dataset, by its real path."""
        for name, dataset in data.items():
            self._add_dataset(name, dataset.path)

    def error(self, key: Key, problem: str) -> SpecError:
        return self._settings.origin(*key).error(key, problem)

    def anchored(self, key: Key, text: str) -> Path:
        folder = self._settings.origin(*key).folder
        return Path(os.path.normpath(folder / os.path.expanduser(text)))

    def existing(self, key: Key, text: str) -> Path:
        """Return the file or folder that a setting names, if its layer may name it."""
        origin = self._settings.origin(*key)
        if not is_plain_name(text):
            raise origin.error(key, f"{text[:60]!r} is not a path. Name a file.")
        path = self.anchored(key, text)
        if origin.file and not real(path).is_relative_to(origin.folder):
            raise origin.error(
                key,
                f"{text!r} leads outside {origin.folder}. "
                "Copy it into that folder, or give this setting as an override.",
            )
        if origin.file and any(map(is_secret, real(path).relative_to(origin.folder).parts)):
            raise origin.error(key, f"{text!r} may hold keys, so a task cannot use it.")
        if not os.path.exists(path):
            raise origin.error(key, f"{text!r} does not exist in {origin.folder}.{_similar(path)}")
        if not path.is_file() and not path.is_dir():
            raise origin.error(key, f"{text!r} is neither a regular file nor a folder.")
        if name := self.within_data(path):
            raise origin.error(key, f"{text!r} is already in data, as {name}. Keep them apart.")
        return path

    def file(self, key: Key, text: str) -> Path:
        path = self.existing(key, text)
        if not path.is_file():
            raise self.error(key, f"{text!r} is a folder. Name a file.")
        return path

    def listing(
        self, key: Key, path: Path, name: str, allowance: Allowance, ignored: Filter | None = None
    ) -> dict[str, Path]:
        if path.is_file():
            return {name: real(path)}
        origin = self._settings.origin(*key)
        within = origin.folder if origin.file else None
        files = list_files(path, allowance, within, self.data, ignored)
        return {str(PurePosixPath(name, inner)): target for inner, target in files.items()}

    def place(self, path: Path) -> str | None:
        """Return a path's name within the task's folder, or None if it lies elsewhere."""
        for spelling in (path, real(path.parent) / path.name):
            if spelling.is_relative_to(self.root):
                return "/".join(spelling.relative_to(self.root).parts)
        return None

    def within_data(self, path: Path) -> str | None:
        """Return the path's name in the sandbox, if a dataset holds it."""
        for place, name in self.data.items():
            if real(path).is_relative_to(place):
                return "/".join([name, *real(path).relative_to(place).parts])
        return None

    def _add_dataset(self, name: str, text: str) -> None:
        path = real(self.existing(("data", name, "path"), text))
        others = {place: f"data.{other}" for place, other in self.data.items()}
        refuse_holding(name, path, {self.source: "the spec", **others})
        self.data[path] = name


def _similar(path: Path) -> str:
    try:
        match = nearest(path.name, os.listdir(path.parent))
    except OSError:
        return ""
    return f" Did you mean {match!r}?" if match else ""
