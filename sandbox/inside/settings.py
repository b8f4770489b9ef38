"""What the host tells a new supervisor."""

from typing import Literal, TypedDict


class Settings(TypedDict):
    kind: Literal["docker", "native", "none"]
    root: str
    """Holds the folders `code`, `public`, `private` and `jobs`."""
    hidden: list[str]
    packages: str | None
    """A folder of requirements that the interpreter lacks."""
    network: bool
    preload: dict[str, list[str]]
    env: dict[str, str]
