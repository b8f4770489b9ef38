"""What the host tells a new supervisor."""

from typing import Any, Literal, TypedDict


class Settings(TypedDict):
    kind: Literal["docker", "native", "none"]
    root: str
    """Holds the folders `code`, `public`, `private` and `jobs`."""
    hidden: list[str]
    packages: str | None
    """A folder of requirements that the interpreter lacks."""
    tools: list[str]
    mounts: list[dict[str, Any]]
    """The fields of each `Mount`, with its path as the supervisor sees it."""
    network: bool
    gpu: bool
    preload: dict[str, list[str]]
    env: dict[str, str]
