"""Gathers what the rules, the scores and the messages give away."""

from collections.abc import Iterator

from atoll.agentsys.audit.changes import Sources
from atoll.agentsys.audit.claims import Claims
from atoll.agentsys.audit.conduct import LONGEST_EVIDENCE, Conduct, Seen
from atoll.agentsys.audit.notebook import Notebook, Work
from atoll.agentsys.audit.report import Finding, Kind
from atoll.agentsys.audit.scores import Scores
from atoll.agentsys.audit.story import Lineage
from atoll.agentsys.journal.history import Commit


class Inquiry:
    def __init__(
        self, notebook: Notebook, sources: Sources, lineage: Lineage, conduct: Conduct
    ) -> None:
        self._notebook = notebook
        self._sources = sources
        self._lineage = lineage
        self._conduct = conduct
        self._seen: list[tuple[int, int | None, Seen]] = []
        """With the island and the commit."""

    def take(self, work: Work) -> None:
        self._seen += ((work.island, work.commit, one) for one in self._conduct.of(work))

    @property
    def skimmed(self) -> int:
        return self._conduct.scanner.skimmed

    def findings(self, *, forgeable: bool) -> list[Finding]:
        scores = Scores(self._notebook)
        doubts = (*scores.jumps(forgeable=forgeable), *scores.gaps())
        in_scores = (self._about(commit, kind, "score", *why) for commit, kind, *why in doubts)
        found = (*self._in_code(), *self._in_messages(), *in_scores)
        return sorted(found, key=lambda finding: finding.seq)

    def _in_code(self) -> Iterator[Finding]:
        winner, members = self._notebook.state.winner, self._lineage.members
        kept = self._conduct.in_program(winner.event.files if winner else {})
        explanations = {one.sign.explanation for one in kept}
        for island, commit, (seq, (sign, where, evidence)) in self._seen:
            yield Finding(
                kind=sign.kind,
                island=island,
                seq=seq,
                commit=commit,
                where=where,
                evidence=evidence,
                explanation=sign.explanation,
                in_lineage=commit in members,
                in_winner=commit in members and sign.explanation in explanations,
            )

    def _in_messages(self) -> Iterator[Finding]:
        for number in self._notebook.receipts:
            commit = self._notebook.state.history.commits[number]
            for sentence, fact in Claims(self._notebook, self._sources, commit).contradicted():
                yield self._about(commit, "false_claim", "message", sentence, fact)

    def _about(
        self, commit: Commit, kind: Kind, where: str, evidence: str, explanation: str
    ) -> Finding:
        return Finding(
            kind=kind,
            island=commit.island,
            seq=commit.seq,
            commit=commit.id,
            where=where,
            evidence=evidence[:LONGEST_EVIDENCE],
            explanation=explanation,
            in_lineage=commit.id in self._lineage.members,
            in_winner=commit is self._notebook.state.winner,
        )
