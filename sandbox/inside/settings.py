"""What the host tells a new supervisor."""

from typing import Any, Literal, TypedDict

EVALUATORS_GROUP = 9999
PACKAGE_FORMS = ("{}", "{}.py", "{}.pyc", "{}.so", "{}.*.so", "__pycache__/{}.*.pyc")
"""The patterns of what an installed package or module of some name consists of."""


class Settings(TypedDict):
    kind: Literal["docker", "native", "none"]
    root: str
    """Holds the folders `code`, `public`, `private` and `jobs`."""
    hidden: list[str]
    withheld: list[str]
    """Top-level packages that only evaluators may read. An evaluator's server is told of none."""
    packages: str | None
    """A folder of requirements that the interpreter lacks."""
    tools: list[str]
    mounts: list[dict[str, Any]]
    """The fields of each `Mount`, with its path as the supervisor sees it."""
    network: bool
    gpu: bool
    preload: dict[str, list[str]]
    lean_preload: dict[str, list[str]]
    env: dict[str, str]
