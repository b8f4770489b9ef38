"""Why a search stops."""

BUDGETS = ("commits", "usd", "tokens", "minutes", "target", "patience")
DONE = (*BUDGETS, "policy")
"""The reasons that mean success. Any other is a fault or an interruption."""


class Halt(Exception):
    """Work cannot go on. It stays in the journal as it is, for a resume to pick up."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(detail or reason)
        self.reason = reason
        self.detail = detail


class StartFailed(Exception):
    """The starting program does not pass its own evaluator."""
