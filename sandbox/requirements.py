"""A task's requirements, which are a stranger's text."""

import re
from collections.abc import Iterator, Sequence
from importlib import metadata

from packaging.requirements import InvalidRequirement, Requirement

from atoll.sandbox.interface import SandboxError

# An installer takes a name that ends like this for a file, and would run its build script.
_ARCHIVES = (".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz", ".xz", ".txz", ".tlz", ".lz")


def parse_requirements(texts: Sequence[str]) -> list[Requirement]:
    """The packages that a sandbox needs, NumPy among them."""
    return [_parse(text) for text in sorted({"numpy", *texts})]


def install_arguments(texts: Sequence[str]) -> list[str]:
    """What follows `pip install`. Wheels only, since building a package runs its code."""
    return ["--only-binary=:all:", "--", *map(str, parse_requirements(texts))]


def extras_with(texts: Sequence[str]) -> Iterator[str]:
    """Atoll's own extras that bring any of these packages."""
    wanted = {_parse(text).name for text in texts}
    for ours in map(Requirement, metadata.requires("atoll") or ()):
        if ours.name in wanted:
            yield from re.findall(r'extra == "(.+?)"', str(ours.marker))


def _parse(text: str) -> Requirement:
    refusal = SandboxError(
        f"requirements: {text!r} is not a package name with an optional version, "
        "such as scipy>=1.11. Options, paths and URLs are not accepted."
    )
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise refusal from None
    names_a_file = requirement.name.lower().endswith(_ARCHIVES) or "/" in text or "\\" in text
    if requirement.url or names_a_file or not text.isprintable():
        raise refusal
    return requirement
