"""Gathering the files that a spec names, each into the compartment where it belongs."""

import os
import re
from collections.abc import Mapping
from glob import glob
from pathlib import Path, PurePosixPath
from typing import Any

from atoll.sandbox.names import is_plain_name
from atoll.tasks.datasets import stamped
from atoll.tasks.editable import matches
from atoll.tasks.folder import (
    DATA,
    MB,
    PROGRAM,
    TASK,
    is_left_out,
    list_files,
    read_file,
    read_files,
    real,
)
from atoll.tasks.ignoring import Ignored, list_task
from atoll.tasks.locating import Locator
from atoll.tasks.settings import Settings
from atoll.tasks.shapes import Key
from atoll.tasks.spec import Dataset, Spec
from atoll.tasks.task import Task

_GLOB = re.compile(r"[*?[]")
_SURELY_A_PATH = re.compile(
    r"(\.\.?|~)/\S+|[\w./-]+\.(csv|tsv|txt|json|jsonl|ya?ml|dat|npy|npz|parquet|py|gz|zip)"
)


def gather(name: str, source: Path, spec: Spec, settings: Settings) -> Task:
    return _Gatherer(source, settings, spec).task(name, spec)


class _Gatherer:
    def __init__(self, source: Path, settings: Settings, spec: Spec) -> None:
        self._settings = settings
        self._paths = Locator(source, settings, spec.data)
        # A program that is no path is refused later.
        start = spec.program if is_plain_name(spec.program) else ""
        root, path = self._paths.root, self._paths.anchored(("program",), start)
        self._start = self._paths.place(path) or str(path)
        self._private = list_task(root, root / self._start, self._paths.data)
        self._param_files: set[Path] = set()
        self._notes: list[str] = []

    def task(self, name: str, spec: Spec) -> Task:
        evaluator = self._code("evaluator", spec.evaluator)
        harness = self._code("harness", spec.harness) if spec.harness else None
        sandbox = spec.sandbox
        if sandbox.dockerfile:
            key = ("sandbox", "dockerfile")
            dockerfile = self._bring_in(key, self._paths.file(key, sandbox.dockerfile))
            sandbox = sandbox.model_copy(update={"dockerfile": dockerfile})
        params = self._params(("params",), spec.params)
        hidden = {real(self._paths.source): "the spec", self._private[evaluator]: "the evaluator"}
        program, main_file = self._program(spec.program, hidden)
        public = self._public(spec.public, hidden, program)
        private = read_files(self._private, TASK, self._paths.root)
        editable = set(program.values())
        data = self._datasets(spec.data, [*program, *public, *private])
        found = {
            "program": self._start,
            "evaluator": evaluator,
            "harness": harness,
            "params": params,
        }
        return Task(
            name=name,
            source=self._paths.source,
            spec=spec.model_copy(update={**found, "data": data, "sandbox": sandbox}),
            description=self._description(spec),
            program=read_files(program, PROGRAM, Path(spec.program)),
            main_file=main_file,
            public=read_files(public, DATA, self._paths.root),
            private=private,
            origins={key: path for key, path in self._private.items() if path not in editable},
            notes=tuple(self._notes),
        )

    def _datasets(self, data: Mapping[str, Dataset], files: list[str]) -> dict[str, Dataset]:
        if taken := sorted(data.keys() & {path.partition("/")[0] for path in files}):
            key = ("data", taken[0])
            problem = "another file or folder of the task has this name. Rename one of them."
            raise self._paths.error(key, problem)
        return {
            name: stamped(name, data[name].model_copy(update={"path": str(path)}))
            for path, name in self._paths.data.items()
        }

    def _description(self, spec: Spec) -> str:
        key = ("description_file",)
        origin = self._settings.origin(*key)
        if not spec.description_file:
            if not (spec.description or "").strip():
                problem = "missing. Say what the program should do, or name a description_file."
                raise self._paths.error(("description",), problem)
            return str(spec.description)
        if spec.description:
            raise origin.error(key, "description is set too. Keep one of the two.")
        content = read_file(self._paths.file(key, spec.description_file), MB)
        try:
            return content.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError:
            raise origin.error(key, f"save {spec.description_file!r} as UTF-8.") from None

    def _code(self, name: str, text: str) -> str:
        return self._bring_in((name,), self._paths.file((name,), text))

    def _program(self, text: str, hidden: Mapping[Path, str]) -> tuple[dict[str, Path], str | None]:
        key = ("program",)
        path = self._paths.existing(key, text)
        advice = "Give the program a file or a folder of its own."
        if path.is_file():
            self._refuse_hidden(key, {path.name: real(path)}, hidden, advice)
            return {path.name: real(path)}, path.name
        ignored = Ignored(path, self._paths.root)
        listing = self._paths.listing(key, path, "", PROGRAM, ignored)
        self._notes += ignored.notes
        named = dict.fromkeys(self._param_files, "a file named in params")
        self._refuse_hidden(key, listing, {**named, **hidden}, advice)
        if not listing:
            raise self._paths.error(key, " ".join([f"{text!r} holds no files.", *ignored.notes]))
        return listing, None

    def _public(
        self, patterns: list[str], hidden: Mapping[Path, str], program: Mapping[str, Path]
    ) -> dict[str, Path]:
        public: dict[str, Path] = {}
        for index, pattern in enumerate(patterns):
            key = ("public", index)
            listing = self._matches(key, pattern)
            self._refuse_hidden(key, listing, hidden, "List only the files that they may read.")
            for name, path in listing.items():
                if name in program or public.setdefault(name, path) != path:
                    raise self._paths.error(
                        key, f"the program or another public file is already named {name!r}."
                    )
        return public

    def _matches(self, key: Key, pattern: str) -> dict[str, Path]:
        origin = self._settings.origin(*key)
        if not _GLOB.search(pattern) or os.path.lexists(self._paths.anchored(key, pattern)):
            listing = self._published(key, [pattern])
        elif origin.file is None:
            listing = self._published(key, glob(os.path.expanduser(pattern), recursive=True))
        else:
            # A stranger's pattern meets a bounded listing, never the disk.
            files = list_files(origin.folder, TASK, skip=self._paths.data)
            listing = {name: path for name, path in files.items() if matches(name, pattern)}
        if not listing:
            raise origin.error(key, f"{pattern!r} matches no files in {origin.folder}.")
        return listing

    def _published(self, key: Key, texts: list[str]) -> dict[str, Path]:
        listing: dict[str, Path] = {}
        for text in texts:
            path = self._paths.existing(key, text)
            place = self._paths.place(path)
            listing |= self._paths.listing(key, path, path.name if place is None else place, DATA)
        return listing

    def _refuse_hidden(
        self, key: Key, listing: Mapping[str, Path], hidden: Mapping[Path, str], advice: str
    ) -> None:
        exposed = [f"{hidden[path]} ({name})" for name, path in listing.items() if path in hidden]
        if exposed:
            problem = f"this would show agents {' and '.join(exposed[:3])}. {advice}"
            raise self._paths.error(key, problem)

    def _params(self, key: Key, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._params((*key, name), item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._params((*key, index), item) for index, item in enumerate(value)]
        if not isinstance(value, str) or not value.strip("./\\~") or not is_plain_name(value):
            return value
        path = self._paths.anchored(key, value)
        typed = self._settings.origin(*key).file is None
        if value.partition("/")[0] in self._paths.data.values():
            return value
        if os.path.exists(path):
            if name := self._paths.within_data(path):
                return name
            if is_left_out(path) and not (typed and "/" in value):
                return value
        elif not typed or value in self._private or not _SURELY_A_PATH.fullmatch(value):
            return value
        return self._bring_in(key, self._paths.existing(key, value))

    def _bring_in(self, key: Key, path: Path) -> str:
        """Make a file or folder private, and return its name there."""
        name = self._paths.place(path)
        if name is None:
            taken = {PurePosixPath(other).parts[0] for other in self._private}
            name = path.name
            while name in taken:
                name = f"given_{name}"
        listing = self._paths.listing(key, path, name, DATA)
        self._private |= listing
        if key[0] == "params":
            self._param_files.update(listing.values())
        return name or "."
