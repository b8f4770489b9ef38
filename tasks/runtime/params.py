"""Checks on a task's `params`, which all complain in the same words."""

from atoll.tasks.runtime.errors import Rejected


def require_param(name: str, value: object, holds: bool, what: str) -> None:
    if not holds:
        raise Rejected(f"params.{name} must be {what}, not {value!r}.")


class Params:
    """For a class with an attribute for each of them."""

    def _require(self, name: str, holds: bool, what: str) -> None:
        require_param(name, getattr(self, name), holds, what)
