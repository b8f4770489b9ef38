"""`atoll report`: the page with its documents inside, the most telling first while room lasts."""

import gzip
from base64 import b64encode
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from atoll.agentsys.audit import audit_of
from atoll.agentsys.audit.notebook import Notebook
from atoll.agentsys.journal.store import Journal
from atoll.agentsys.viewer import documents, page
from atoll.agentsys.viewer.documents import Document, encode
from atoll.agentsys.viewer.reader import Fold, read_overview
from atoll.agentsys.viewer.redaction import Redactor

ROOM = 40_000_000
"""Characters of notebooks, commits and files, before they are compressed."""


class Report(NamedTuple):
    html: str
    limit: str | None
    """What did not fit, in a sentence."""


def make_report(folder: Path, room: int = ROOM) -> Report:
    with Journal(folder) as journal:
        overview, notebook = read_overview(folder), Notebook(journal)
        fold = Fold(journal, notebook.state)
        for entry in notebook.read():
            fold.take(entry)
        packer = _Packer(fold, journal, room)
        packer.pack(documents.audited(audit_of(notebook)))
    limit = packer.limit()
    overview = packer.redactor.redact(overview | {"limit": limit})
    parts = {"overview": {"overview": encode(overview)}, "documents": packer.packed}
    return Report(page.standalone({id: _compressed(part) for id, part in parts.items()}), limit)


def _compressed(packed: Mapping[str, str]) -> str:
    members = ",".join(f"{encode(name)}:{text}" for name, text in packed.items())
    return b64encode(gzip.compress(f"{{{members}}}".encode(), 6, mtime=0)).decode()


class _Packer:
    def __init__(self, fold: Fold, journal: Journal, room: int) -> None:
        self._journal = journal
        self._fold = fold
        self._state = state = fold.state
        self._room = room
        self._outlines = [self._fold.notebooks.outline(one.id)["pages"] for one in state.islands]
        self.redactor = Redactor(state, journal.path.parent)
        self.packed: dict[str, str] = {}

    def pack(self, audited: Mapping[str, Document]) -> None:
        outlines = (f"outline/{island.id}" for island in self._state.islands)
        always = {name: self._read(name) for name in ("setup", "commits", "grids", *outlines)}
        for name, document in {**always, **audited}.items():
            self.packed[name] = encode(self.redactor.redact(document))
        for name in self._by_importance(audited["audit"]):
            if self._room <= 0:
                break
            self._add(name)

    def limit(self) -> str | None:
        if self._room > 0:
            return None
        wanted = {
            "commits in full": [f"commit/{one.id}" for one in self._state.history.commits],
            "notebook pages": list(self._every_page()),
            "files": [f"file/{digest}" for digest in self._fold.shown],
        }
        shares = (
            f"{sum(name in self.packed for name in names):,} of {len(names):,} {kind}"
            for kind, names in wanted.items()
        )
        return (
            f"To stay small, this report holds {', '.join(shares)}: first the winner, the "
            "artifacts, the findings and the winner's path. `atoll view` shows everything."
        )

    def _read(self, name: str) -> Document:
        return self._fold.document(name, self._journal)

    def _add(self, name: str) -> None:
        if name in self.packed:
            return
        document = self._read(name)
        self.packed[name] = encode(self.redactor.redact(document))
        self._room -= len(self.packed[name])
        for needed in _needs(name, document):
            self._add(needed)

    def _by_importance(self, audit: Document) -> Iterator[str]:
        commits, path = self._state.history.commits, audit["steps"][::-1]
        yield from (f"commit/{one.id}" for one in commits[:1])
        yield from self._pages_at(path[:1])
        yield from (f"file/{digest}" for digest in documents.artifacts(self._state).values())
        yield from self._pages_at(audit["findings"])
        yield from self._pages_at(path)
        yield from self._every_page()

    def _pages_at(self, places: Iterable[Document]) -> Iterator[str]:
        for place in places:
            if (island := place["island"]) is not None:
                yield f"page/{island}/{bisect_right(self._outlines[island], place['seq']) - 1}"

    def _every_page(self) -> Iterator[str]:
        """The islands take turns, so that a report cut short has some of each."""
        for number, starts in enumerate(zip_longest(*self._outlines)):
            yield from (f"page/{island}/{number}" for island, seq in enumerate(starts) if seq)


def _needs(name: str, document: Document) -> Iterator[str]:
    """The documents that this one cannot be shown without."""
    if name.startswith("commit/"):
        for version in filter(None, (document, document["parent"])):
            yield from (f"file/{digest}" for digest in version["files"].values())
    for turn in document.get("turns", ()):
        for cell in turn["cells"]:
            if "commit" in cell:
                yield f"commit/{cell['commit']['id']}"
            if cell.get("whole"):
                yield f"file/{cell['whole']}"
