"""A goal in words. The judge is given figures, under the starting model's names, and no more."""

import re
from collections.abc import Sequence
from typing import Any

from atoll import Context, Rejected

from .aim import Aim
from .changes import Change
from .facts import MEASURES, compared, foremost
from .language import Model, Record, Variable
from .settings import Settings
from .words import text, titled

JUDGED_VARIABLES = 24
JUDGED_CHANGES = 40
VERDICT = {
    "type": "object",
    "properties": {
        "reasoning": {"type": "string"},
        "score": {"type": "number", "minimum": 0, "maximum": 10},
    },
    "required": ["reasoning", "score"],
}


class Judged(Aim):
    def __init__(self, start: Model, settings: Settings, context: Context) -> None:
        super().__init__(start, settings, context)
        self._goal = str(settings.goal)
        self.named = [
            variable.name
            for variable in start.recorded
            if variable.kind == "stock" or _is_mentioned(variable, self._goal)
        ]

    def statement(self) -> str:
        return self._goal

    def terms(self) -> dict[str, Any]:
        if self.context.judge == "offline":
            raise Rejected(text("needs_a_judge"))
        return {
            "description": text("goal_in_words", goal=self._goal, scale=text("scale")),
            # Two equal verdicts on the start would not show that a judge is steady.
            "objective": {"metric": "score", "goal": "maximize", "range": [0, 10], "noisy": True},
            "splits": ["search"],
        }

    def score(self, model: Model, changes: Sequence[Change], split: str) -> dict[str, Any]:
        before, after = self.runs(self.start, "judged"), self.runs(model, "judged")
        prompt = text(
            "judge",
            goal=self._goal,
            start=f"{self.start.settings.start:g}",
            stop=f"{self.start.settings.stop:g}",
            facts=self._facts(before, after),
            changes=_told(changes),
            scale=text("scale"),
        )
        verdict = self.context.ask_model(prompt, schema=VERDICT)
        feedback = f"The judge: {verdict['reasoning'][:2000]}\n\n{self.digest(before, after)}"
        return {"score": verdict["score"], "feedback": feedback}

    def _facts(self, before: Sequence[Record], after: Sequence[Record]) -> str:
        mentioned = [v.name for v in self.start.recorded if _is_mentioned(v, self._goal)]
        return "\n".join(
            f"- {titled(variable, self.context.initial)} [{variable.kind}]: "
            + compared(variable.name, before, after, self._figures(variable))
            for variable in foremost(self.start, mentioned, JUDGED_VARIABLES)
        )

    def _figures(self, variable: Variable) -> Sequence[str]:
        """Digits are most of a verdict's cost, so a lesser variable gets fewer."""
        return list(MEASURES) if variable.name in self.named else ("final", "mean", "peak")


def _is_mentioned(variable: Variable, goal: str) -> bool:
    words = re.escape(variable.label.replace("_", " "))
    case = re.IGNORECASE if len(words) > 3 else re.NOFLAG
    return bool(re.search(rf"(?<!\w){words}(?!\w)", goal.replace("_", " "), case))


def _told(changes: Sequence[Change]) -> str:
    """A new variable's name is the candidate's own text, so those are only counted."""
    known = sorted((c for c in changes if c.before), key=lambda c: -abs(c.largest or 1e9))
    lines = [f"- {change.variable.label}: {change.summary()}" for change in known[:JUDGED_CHANGES]]
    if len(known) > len(lines):
        lines.append(f"- smaller changes: {len(known) - len(lines)}")
    if len(changes) > len(known):
        lines.append(f"- variables added: {len(changes) - len(known)}")
    return "\n".join(lines) or "Nothing: it is the starting model."
