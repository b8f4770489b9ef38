"""A starting model, an aim and the limits: all that a candidate is measured against."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from atoll import Context, Rejected

from .aim import Aim
from .changes import Change, changes
from .fitted import Fitted
from .judged import Judged
from .language import Model, ModelError, parse
from .limits import EVERYTHING, USUAL_PARTS, Limits, refuse_limits_in_words
from .numeric import Numeric
from .settings import Settings
from .words import recorded


@contextmanager
def faults_rejected(where: str = "") -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise Rejected(f"{where}{error}") from None


class Study:
    def __init__(self, start: Model, settings: Settings, aim: Aim) -> None:
        self.start = start
        self.aim = aim
        keep = [recorded(start, name, "keep") for name in settings.keep]
        if settings.goal and settings.may_change is None:
            refuse_limits_in_words(settings.goal)
        usual = EVERYTHING if settings.record else USUAL_PARTS
        may_change = usual if settings.may_change is None else settings.may_change
        known, guessed = (aim.named, []) if settings.model else ([], aim.named)
        self.limits = Limits(start, may_change, [*known, *keep], guessed)

    @classmethod
    def of(cls, context: Context) -> "Study":
        """Of a task that has been prepared."""
        start, settings = parse(context.initial), Settings.of(context.params)
        return cls(start, settings, aim_of(start, settings, context, is_prepared=True))

    def admit(self, source: str) -> Model:
        with faults_rejected():
            model = parse(source)
        self.limits.check(model, self.changes(model))
        return model

    def changes(self, model: Model) -> list[Change]:
        return changes(self.start, model)

    def score(self, model: Model, split: str) -> dict[str, Any]:
        found = self.changes(model)
        with faults_rejected():
            return {**self.aim.score(model, found, split), "variables_changed": len(found)}


def aim_of(start: Model, settings: Settings, context: Context, *, is_prepared: bool) -> Aim:
    if settings.record:
        return Fitted(start, settings, context, is_prepared=is_prepared)
    if settings.maximize or settings.minimize:
        return Numeric(start, settings, context)
    if settings.goal and context.judge:
        return Judged(start, settings, context)
    return Aim(start, settings, context)
