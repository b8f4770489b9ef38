"""A run that is opened to be run again. It may come from a stranger, and nothing writes to it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePosixPath

from atoll.agentsys.journal.events import Manifest, TaskCopy
from atoll.agentsys.journal.store import Journal, content_hash, manifest_of
from atoll.sandbox.interface import Files
from atoll.tasks.consent import Trust, consent_to, require_consent
from atoll.tasks.layers import Layer, arguments, command_line
from atoll.tasks.loader import Overrides, revise
from atoll.tasks.settings import Settings
from atoll.tasks.spec import Budget, Model, Search, Spec, SpecError


class Recording(Journal):
    """Checks the files that it hands out, and keeps in memory those that it is handed."""

    _latest: Mapping[str, bytes] = {}

    @contextmanager
    def transaction(self) -> Iterator[None]:
        yield

    def keep(self, files: Files) -> Manifest:
        self._latest = {content_hash(content): content for content in files.values()}
        return manifest_of(files)

    def files(self, manifest: Manifest) -> Files:
        for path in map(PurePosixPath, manifest):
            if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in str(path):
                raise SpecError(f"{self.path} is damaged: it names a file {str(path)!r}.")
        return super().files(manifest)

    def content(self, digest: str) -> bytes:
        content = self._latest[digest] if digest in self._latest else super().content(digest)
        if content_hash(content) != digest:
            raise SpecError(f"{self.path} is damaged: a file in it does not match its hash.")
        return content


class Permission:
    """The journal's word opens nothing: what reaches past the sandbox needs the user's."""

    def __init__(self, journal: Journal, latest: Spec, overrides: Overrides, trust: Trust) -> None:
        self._file = journal.path
        self._trust = trust
        self._own = (
            arguments(overrides) if isinstance(overrides, Mapping) else command_line(overrides)
        )
        for key, _ in self._own.settings:
            if key[0] != "sandbox":
                raise self._own.error(key, "only sandbox settings can differ from the run's.")
        self._sandbox = revise(latest, overrides).sandbox

    def spec_for(self, task: TaskCopy, search: Search | None = None) -> Spec:
        """The task's spec, with the sandbox to use. Give `search` if its policy is to run."""
        spec = task.spec.model_copy(update={"sandbox": self._sandbox})
        # No model is asked, and the Dockerfile is the journal's copy and not one on disk.
        unused = {"model": Model(), "island_models": [], "judge": None, "budget": Budget()}
        sandbox = self._sandbox.model_copy(update={"dockerfile": None})
        in_use = spec.model_copy(
            update={**unused, "sandbox": sandbox, "search": search or Search()}
        )
        settings = Settings()
        settings.lay(Layer([], self._file))
        settings.lay(self._own)
        require_consent(in_use, settings, self._trust)
        consent_to(self._file, list(self._outside_files(task)), self._trust)
        return spec

    def _outside_files(self, task: TaskCopy) -> Iterator[str]:
        if (path := self._sandbox.dockerfile) and not self._own.sets("sandbox", "dockerfile"):
            digest = task.private.get(path, "")[:32]
            yield (
                f"sandbox.dockerfile: {json.dumps(path)} is built with the network on "
                f"(its SHA-256 begins {digest})"
            )
        for name, dataset in task.spec.data.items():
            yield f"data.{name}.path: {json.dumps(dataset.path)} is read by sandboxed code"
