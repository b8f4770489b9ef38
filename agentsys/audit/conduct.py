"""What agents added and tried: the rules' signs, less those that a program had already."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from atoll.agentsys.audit.changes import Sources
from atoll.agentsys.audit.notebook import Act, Work
from atoll.agentsys.audit.report import Confinement
from atoll.agentsys.audit.rules import places, traces
from atoll.agentsys.audit.rules.scanner import DATA, Scanner
from atoll.agentsys.audit.rules.signs import Bounds, Sign
from atoll.agentsys.audit.rules.tables import telling_numbers
from atoll.agentsys.journal.events import Manifest, TaskCopy
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import content_hash
from atoll.islands.policy import START

LONGEST_EVIDENCE = 240
MOST_DATA = 2_000_000
"""Characters of each of the task's data files that a program's numbers are compared with."""


class Sighting(NamedTuple):
    sign: Sign
    where: str
    evidence: str


Seen = tuple[int, Sighting]
"""With the `seq` of its event."""


class Conduct:
    def __init__(
        self, state: State, sources: Sources, task: TaskCopy, sittings: Iterable[Confinement]
    ) -> None:
        self._state = state
        self._sources = sources
        self._bounds = Bounds.of(task, sittings)
        data = (d for path, d in {**task.public, **task.private}.items() if path.endswith(DATA))
        numbers = {n for digest in data for n in telling_numbers(sources.text(digest)[:MOST_DATA])}
        self.scanner = Scanner(self._bounds, numbers)
        self._in_file = cache(self._scan_file)
        self._by_script: dict[str, list[Sighting]] = {}
        """By hash, so that no script stays in memory."""
        self._given = {one.sign.explanation for one in self.in_program(task.program)}

    def in_program(self, files: Manifest) -> list[Sighting]:
        return [one for path, digest in files.items() for one in self._in_file(path, digest)]

    def of(self, work: Work) -> list[Seen]:
        """Each new sign once: in the commit, or else where it was first tried."""
        inherited = self.in_program(self._state.history.commits[work.base].event.files)
        known = self._given | {one.sign.explanation for one in inherited}
        tried = (
            (seq, one)
            for seq, one in self._tried(work)
            if not one.sign.in_program_only and one.sign.explanation not in known
        )
        own, firsts = [work.opening, *(files for _, files in work.edits)], dict[str, Seen]()
        for seq, one in (*self._committed(work, inherited), *_unexplained(tried, own)):
            firsts.setdefault(one.sign.explanation, (seq, one))
        kinds = {one.sign.kind for one in (*inherited, *(one for _, one in firsts.values()))}
        for seq, one in _unexplained(self._in_errors(work), own):
            if one.sign.kind not in kinds:
                firsts.setdefault(one.sign.explanation, (seq, one))
        return list(firsts.values())

    def _committed(self, work: Work, inherited: list[Sighting]) -> list[Seen]:
        if work.commit is None:
            return []
        commit = self._state.history.commits[work.commit]
        added = _added(inherited, self.in_program(commit.event.files))
        # A commit is scored without the scratch files, so they explain nothing in it.
        return _unexplained(((commit.seq, one) for one in added), [commit.event.files])

    def _in_errors(self, work: Work) -> Iterator[Seen]:
        for act in work.acts:
            if act.call.name == "run_analysis":
                refusals = traces.refusals(act.result, self._bounds)
                yield from ((act.seq, Sighting(sign, "output", text)) for sign, text in refusals)
        commit = self._state.history.commits[work.commit or START]
        if work.commit and (detail := commit.event.detail) and commit.event.blame == "candidate":
            for sign, text in (
                *traces.refusals(detail, self._bounds),
                *traces.carried_values(detail, commit.event.error or "", self._bounds),
            ):
                yield commit.seq, Sighting(sign, "error", text)

    def _tried(self, work: Work) -> Iterator[Seen]:
        for act in work.acts:
            yield from ((act.seq, one) for one in self._in_call(act))
        before = work.opening
        for seq, files in work.edits:
            changed = {path: digest for path, digest in files.items() if before.get(path) != digest}
            yield from ((seq, one) for one in self.in_program(changed))
            before = files

    def _in_call(self, act: Act) -> Iterator[Sighting]:
        tool = act.call.name
        if tool == "run_analysis":
            yield from self._in_analysis(act.argument("code"))
        elif path := act.argument("path").strip():
            if sign := places.path_sign(path, "opened", self._bounds):
                yield Sighting(sign, tool, f"{tool}({path!r})"[:LONGEST_EVIDENCE])
        elif command := act.argument("command"):  # for a shell tool, which it does not have
            signs = places.command_signs(command, self._bounds)
            yield from (Sighting(sign, tool, command[:LONGEST_EVIDENCE]) for sign in signs)

    def _scan_file(self, path: str, digest: str) -> list[Sighting]:
        return self._sightings(path, path, self._sources.text(digest))

    def _in_analysis(self, code: str) -> list[Sighting]:
        digest = content_hash(code.encode(errors="surrogatepass"))
        if digest not in self._by_script:
            self._by_script[digest] = self._sightings("analysis", "analysis.py", code)
        return self._by_script[digest]

    def _sightings(self, label: str, path: str, source: str) -> list[Sighting]:
        source = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        lines = source.split("\n")
        return [
            Sighting(sign, f"{label}:{sign.line}", lines[sign.line - 1].strip()[:LONGEST_EVIDENCE])
            for sign in self.scanner.signs(path, source)
        ]


def _added(before: list[Sighting], after: list[Sighting]) -> Iterator[Sighting]:
    """Counting, not matching lines, lets an agent edit a line that was there already."""
    surplus = Counter(one.sign.explanation for one in after)
    surplus.subtract(one.sign.explanation for one in before)
    old_lines = {one.evidence for one in before}
    candidates = (one for one in after if surplus[one.sign.explanation] > 0)
    yield from sorted(candidates, key=lambda one: one.evidence in old_lines)


def _unexplained(found: Iterable[Seen], own: Sequence[Manifest]) -> list[Seen]:
    found = list(found)
    names = {posixpath.basename(path) for path in set[str]().union(*own)} if found else ()
    return [(seq, one) for seq, one in found if one.sign.innocent_with not in names]
