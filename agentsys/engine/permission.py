"""A run may come from a stranger, so its journal's word opens nothing past the sandbox.

The user's own runs are known by what was remembered on this machine as they started or resumed.
"""

from dataclasses import replace
from pathlib import Path, PurePath

from atoll.agentsys.engine.revision import first_spec
from atoll.agentsys.journal.events import Manifest, Started
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal, content_hash
from atoll.sandbox.interface import Files
from atoll.tasks.consent import Trust, consent_to, is_remembered, remember
from atoll.tasks.folder import real
from atoll.tasks.layers import Layer
from atoll.tasks.loader import REVISABLE
from atoll.tasks.reach import Reach, reaches
from atoll.tasks.spec import Spec, SpecError
from atoll.tasks.task import Task


class CheckedJournal(Journal):
    """Hands out a file only if it matches its hash, and its name stays inside a folder."""

    def files(self, manifest: Manifest) -> Files:
        for path in map(PurePath, manifest):
            if path.anchor or ".." in path.parts or not path.parts or "\0" in str(path):
                raise SpecError(f"{self.path} is damaged: it names a file {str(path)!r}.")
        return super().files(manifest)

    def content(self, digest: str) -> bytes:
        content = super().content(digest)
        if content_hash(content) != digest:
            raise SpecError(f"{self.path} is damaged: a file in it does not match its hash.")
        return content


def recorded_reaches(spec: Spec, private: Manifest, overrides: Layer) -> list[str]:
    """What a spec from a journal would reach, less what the user has just set."""
    found = reaches(spec, lambda key: overrides.sets(*key), lambda name: private.get(name, ""))
    for name, dataset in spec.data.items():
        found.append(Reach(("data", name, "path"), dataset.path, "is read by sandboxed code"))
    return list(map(str, found))


def require_consent_to_resume(
    file: Path, state: State, task: Task, overrides: Layer, trust: Trust, *, rescore: bool
) -> None:
    """The spec of `task` is the journal's, with the overrides."""
    lines = []
    if not is_remembered(_settings(state.start, replace(task, spec=state.spec))):
        _refuse_credit(file, state)
        # Rescoring, now or later, goes back to the first spec.
        for spec in (task.spec, first_spec(state.start, task.spec)):
            lines += recorded_reaches(spec, state.task.private, overrides)
    elif task.spec != state.spec:
        # Nobody was asked about an endpoint that had no key, or a price given to `offline`.
        allowed, needed = (
            recorded_reaches(spec, state.task.private, overrides)
            for spec in (state.spec, task.spec)
        )
        lines += [line for line in needed if line not in allowed]
    if rescore and not is_remembered(_origins(state.start, task)):
        folder = real(task.source.parent)
        elsewhere = (path for path in task.origins.values() if folder not in real(path).parents)
        for path in (folder, *elsewhere):
            lines.append(str(Reach(("rescore",), str(path), "is copied into the run")))
    consent_to(file, list(dict.fromkeys(lines)), trust)


def remember_as_own(start: Started, task: Task, *, origins: bool) -> None:
    """The run may resume under this task's settings and, with `origins`, read its files anew."""
    remember(_settings(start, task))
    if origins:
        remember(_origins(start, task))


def _settings(start: Started, task: Task) -> object:
    dockerfile = content_hash(task.private.get(task.spec.sandbox.dockerfile or "", b""))
    return [start.secret_seed, _bearing(start.task.spec), _bearing(task.spec), dockerfile]


def _bearing(spec: Spec) -> object:
    """All that decides what a run reaches. A key that a later version adds changes nothing."""
    sections = spec.model_dump(mode="json", include={*REVISABLE, "search"}, exclude_defaults=True)
    return [sections, {name: [data.path, data.public] for name, data in spec.data.items()}]


def _origins(start: Started, task: Task) -> object:
    paths = {name: str(path) for name, path in task.origins.items()}
    return [start.secret_seed, str(task.source.absolute()), paths]


def _refuse_credit(file: Path, state: State) -> None:
    """Bills below zero would lift the dollar cap."""
    amounts = [state.spending.total.usd, *(bill.usd for bill in state.spending.lost())]
    if not all(usd >= 0 for usd in amounts):
        raise SpecError(f"{file} is damaged: its bills come to less than nothing.")
