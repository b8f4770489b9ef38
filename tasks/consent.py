"""The user's consent to settings in a file that reach past the sandbox."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from platformdirs import user_state_path

from atoll.tasks.folder import MB, read_file, real
from atoll.tasks.settings import Settings
from atoll.tasks.shapes import Key, dotted
from atoll.tasks.spec import USUAL_KEYS, Budget, Model, Sandbox, Spec, SpecError

Trust: TypeAlias = bool | Callable[[Path, Sequence[str]], bool]
"""Yes or no to everything, or a way to ask about one file's settings."""

Reach: TypeAlias = tuple[Key, Any, str]
"""A key, its value, and what that would do."""

_BUNDLED = Path(__file__).resolve().parent / "bundled"
_OFFICIAL_PYTHON = re.compile(r"python(:[\w.-]+)?")


def require_consent(spec: Spec, settings: Settings, trust: Trust) -> None:
    """Raise unless the user has agreed to each far-reaching setting that a file makes."""
    asks: dict[Path, list[str]] = {}
    for key, value, effect in (*_reaches(spec), *_image_reaches(spec, settings)):
        if file := settings.origin(*key).file:
            asks.setdefault(file, []).append(f"{dotted(key)}: {json.dumps(value)} {effect}")
    for file, lines in asks.items():
        consent_to(file, lines, trust)


def consent_to(file: Path, lines: Sequence[str], trust: Trust) -> None:
    """Raise unless the user agrees to these lines, or has before."""
    if trust is True or not lines or (record := _record(file, lines)).exists():
        return
    if not (trust and trust(file, lines)):
        listed = "".join(f"\n  {line}" for line in lines)
        raise SpecError(
            f"{file}: these settings reach past the sandbox and need your consent:{listed}\n"
            "If you trust this file, pass --trust. Or set those keys on the command line."
        )
    # Where the answer cannot be kept, it still holds for this run.
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps([str(file.absolute()), *lines], indent=2))


def _record(file: Path, lines: Sequence[str]) -> Path:
    identity = json.dumps([str(file.parent.resolve() / file.name), *lines])
    return user_state_path("atoll") / "consent" / hashlib.sha256(identity.encode()).hexdigest()


def _sandbox_reaches(box: Sandbox) -> Iterator[Reach]:
    if box.kind == "none":
        yield ("sandbox", "kind"), box.kind, "runs all code unconfined, as you"
    if box.network:
        yield ("sandbox", "network"), box.network, "lets sandboxed code use the network"
    for index, name in enumerate(box.env):
        yield ("sandbox", "env", index), name, "shows sandboxed code this variable of yours"
    if box.python:
        yield ("sandbox", "python"), box.python, "runs this program outside the sandbox"
    for index, folder in enumerate(box.tools):
        yield ("sandbox", "tools", index), folder, "lets sandboxed code read this folder of yours"
    if box.gpu:
        yield ("sandbox", "gpu"), box.gpu, "lets sandboxed code use the GPU's driver, and /proc"
    if box.ray:
        yield ("sandbox", "ray"), box.ray, "is sent the task's files, and can run code as you"


def _reaches(spec: Spec) -> Iterator[Reach]:
    usd, policy = spec.budget.usd, spec.search.policy
    yield from _sandbox_reaches(spec.sandbox)
    if any(mark in policy for mark in ":/\\") or policy.endswith(".py"):
        yield ("search", "policy"), policy, "runs this code outside the sandbox"
    if usd is None or usd > (Budget().usd or 0):
        yield ("budget", "usd"), usd, f"allows spending more than ${Budget().usd}"
    models: dict[Key, Model | None] = {("model",): spec.model, ("judge",): spec.judge}
    models |= {("island_models", i): model for i, model in enumerate(spec.island_models)}
    for key, model in models.items():
        if model:
            yield from _key_reaches(key, model)


def _image_reaches(spec: Spec, settings: Settings) -> Iterator[Reach]:
    """Preparing an image runs its code with a network, before there is any sandbox."""
    key, path = ("sandbox", "dockerfile"), spec.sandbox.dockerfile
    origin = settings.origin(*key)
    if path and origin.file and origin.folder.parent != _BUNDLED:
        digest = hashlib.sha256(read_file(real(origin.folder / path), MB)).hexdigest()[:32]
        yield key, path, f"is built with the network on (its SHA-256 begins {digest})"
    key, image = ("sandbox", "image"), spec.sandbox.image
    if image and settings.origin(*key).file and not _OFFICIAL_PYTHON.fullmatch(image):
        from atoll.sandbox.images import is_at_hand  # slow to import

        if not is_at_hand(image):
            yield key, image, "is downloaded, and prepared by its own code with the network on"


def _key_reaches(key: Key, model: Model) -> Iterator[Reach]:
    variable, provider = model.api_key_env, model.name.partition("/")[0]
    if provider not in USUAL_KEYS:
        return
    if model.price and (variable or not model.base_url):
        for name, usd in model.price.model_dump(exclude_none=True).items():
            yield (*key, "price", name), usd, "is what the dollar cap counts your spending by"
    if variable is None:
        return
    if model.base_url:
        yield (*key, "base_url"), model.base_url, f"is sent the value of {variable}"
    if model.base_url or variable != USUAL_KEYS[provider]:
        yield (*key, "api_key_env"), variable, f"is sent to {model.base_url or provider}"
