"""A run that is opened to be run again. It may come from a stranger, and nothing writes to it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from atoll.agentsys.engine.permission import CheckedJournal, recorded_reaches
from atoll.agentsys.journal.events import Manifest, TaskCopy
from atoll.agentsys.journal.store import Journal, content_hash, manifest_of
from atoll.sandbox.interface import Files
from atoll.tasks.consent import Trust, consent_to
from atoll.tasks.loader import Overrides, layer_of, revise
from atoll.tasks.spec import Budget, Model, Search, Spec


class Recording(CheckedJournal):
    """Keeps in memory the files that it is handed."""

    _latest: Mapping[str, bytes] = {}

    @contextmanager
    def transaction(self) -> Iterator[None]:
        yield

    def keep(self, files: Files) -> Manifest:
        self._latest = {content_hash(content): content for content in files.values()}
        return manifest_of(files)

    def content(self, digest: str) -> bytes:
        return self._latest[digest] if digest in self._latest else super().content(digest)


class Permission:
    """The journal's word opens nothing: what reaches past the sandbox needs the user's."""

    def __init__(self, journal: Journal, latest: Spec, overrides: Overrides, trust: Trust) -> None:
        self._file = journal.path
        self._trust = trust
        self._own = layer_of(overrides)
        for key, _ in self._own.settings:
            if key[0] != "sandbox":
                raise self._own.error(key, "only sandbox settings can differ from the run's.")
        self._sandbox = revise(latest, overrides).sandbox

    def spec_for(self, task: TaskCopy, search: Search | None = None) -> Spec:
        """The task's spec, with the sandbox to use. Give `search` if its policy is to run."""
        spec = task.spec.model_copy(update={"sandbox": self._sandbox})
        # No model is asked.
        unused = {"model": Model(), "island_models": [], "judge": None, "budget": Budget()}
        in_use = spec.model_copy(update={**unused, "search": search or Search()})
        consent_to(self._file, recorded_reaches(in_use, task.private, self._own), self._trust)
        return spec
