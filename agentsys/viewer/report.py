"""`atoll report`: the page with its documents inside, the most telling first while room lasts."""

import zlib
from base64 import b64encode
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from atoll.agentsys.audit import Auditor
from atoll.agentsys.journal.store import Journal
from atoll.agentsys.viewer import documents, page
from atoll.agentsys.viewer.documents import Document, encode
from atoll.agentsys.viewer.reader import Fold, read_overview
from atoll.agentsys.viewer.redaction import Redactor

ROOM = 40_000_000
"""Characters of notebooks, commits and files, before they are compressed."""
GZIP = 31
"""zlib's name for that format."""


class Report(NamedTuple):
    html: str
    limit: str | None
    """What did not fit, in a sentence."""


def make_report(folder: Path, room: int = ROOM) -> Report:
    with Journal(folder) as journal:
        overview, auditor = read_overview(folder), Auditor(journal)
        fold = Fold(journal, auditor.state)
        audit = auditor.audit(fold.take)
        redactor = Redactor(fold.state, folder)
        packer = _Packer(fold, redactor, room)
        rest = _compressed(packer.pack(documents.audited(audit)))
    limit = packer.limit()
    first = _compressed([("overview", redactor.encode(overview | {"limit": limit}))])
    return Report(page.standalone({"overview": first, "documents": rest}), limit)


def _compressed(members: Iterable[tuple[str, str]]) -> str:
    """One JSON object, of which only a member at a time is held uncompressed."""
    packer = zlib.compressobj(6, wbits=GZIP)
    parts = [
        packer.compress(f"{',' if index else '{'}{encode(name)}:{text}".encode())
        for index, (name, text) in enumerate(members)
    ]
    return b64encode(b"".join([*parts, packer.compress(b"}"), packer.flush()])).decode()


class _Packer:
    def __init__(self, fold: Fold, redactor: Redactor, room: int) -> None:
        self._fold = fold
        self._state = state = fold.state
        self._redactor = redactor
        self._room = room
        self._outlines = [self._fold.notebooks.outline(one.id)["pages"] for one in state.islands]
        self._packed: set[str] = set()

    def pack(self, audited: Mapping[str, Document]) -> Iterator[tuple[str, str]]:
        """Each document's name and JSON."""
        outlines = (f"outline/{island.id}" for island in self._state.islands)
        for name in ("setup", "commits", "grids", *outlines):
            yield name, self._redactor.encode(self._fold.document(name))
        for name, document in audited.items():
            yield name, self._redactor.encode(document)
        for name in self._by_importance(audited["audit"]):
            if self._room <= 0:
                break
            yield from self._with_needs(name)

    def limit(self) -> str | None:
        if self._room > 0:
            return None
        wanted = {
            "commits in full": [f"commit/{one.id}" for one in self._state.history.commits],
            "notebook pages": list(self._every_page()),
            "files": [f"file/{digest}" for digest in self._fold.shown],
        }
        shares = (
            f"{sum(name in self._packed for name in names):,} of {len(names):,} {kind}"
            for kind, names in wanted.items()
        )
        return (
            f"To stay small, this report holds {', '.join(shares)}: first the winner, the "
            "artifacts, the findings and the winner's path. `atoll view` shows everything."
        )

    def _with_needs(self, name: str) -> Iterator[tuple[str, str]]:
        if name in self._packed:
            return
        document = self._fold.document(name)
        text = self._redactor.encode(document)
        self._packed.add(name)
        self._room -= len(text)
        yield name, text
        for needed in _needs(name, document):
            yield from self._with_needs(needed)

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
