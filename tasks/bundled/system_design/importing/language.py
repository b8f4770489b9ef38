"""The model language, whether the task's folder is a package or, as in the sandbox, the root."""

from typing import TYPE_CHECKING

if TYPE_CHECKING or __package__ != "importing":
    from ..dynamics import ModelError, parse
    from ..dynamics import model as limits
    from ..dynamics.syntax import RESERVED, number
else:
    from dynamics import ModelError, parse
    from dynamics import model as limits
    from dynamics.syntax import RESERVED, number

__all__ = ["RESERVED", "ModelError", "limits", "number", "parse"]
