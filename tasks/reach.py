"""Which settings reach past the sandbox, and what each of them would do."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from atoll.tasks.shapes import Key, dotted
from atoll.tasks.spec import USUAL_KEYS, Budget, Model, Sandbox, Spec

DOCKERFILE = ("sandbox", "dockerfile")

_OFFICIAL_PYTHON = re.compile(r"python(:[\w.-]+)?")


class Reach(NamedTuple):
    key: Key
    value: Any
    effect: str

    def __str__(self) -> str:
        return f"{dotted(self.key)}: {json.dumps(self.value)} {self.effect}"


def reaches(
    spec: Spec, is_users: Callable[[Key], bool], sha256_of: Callable[[str], str]
) -> list[Reach]:
    """Those among the keys that the user did not set. `sha256_of` is asked about a Dockerfile."""
    found = [
        *_of_sandbox(spec.sandbox),
        *_of_search(spec),
        *_of_image(spec.sandbox, is_users, sha256_of),
    ]
    return [reach for reach in found if not is_users(reach.key)]


def _of_sandbox(box: Sandbox) -> Iterator[Reach]:
    asked = [
        ("kind", box.kind == "none", "runs all code unconfined, as you"),
        ("network", box.network, "lets sandboxed code use the network"),
        ("python", box.python, "runs this program outside the sandbox"),
        ("gpu", box.gpu, "lets sandboxed code use the GPU's driver, and /proc"),
        ("ray", box.ray, "is sent the task's files, and can run code as you"),
    ]
    for name, is_on, effect in asked:
        if is_on:
            yield Reach(("sandbox", name), getattr(box, name), effect)
    for index, name in enumerate(box.env):
        yield Reach(("sandbox", "env", index), name, "shows sandboxed code this variable of yours")
    for index, path in enumerate(box.tools):
        yield Reach(("sandbox", "tools", index), path, "lets sandboxed code read this folder")


def _of_search(spec: Spec) -> Iterator[Reach]:
    usd, policy = spec.budget.usd, spec.search.policy
    if any(mark in policy for mark in ":/\\") or policy.endswith(".py"):
        yield Reach(("search", "policy"), policy, "runs this code outside the sandbox")
    if usd is None or usd > (Budget().usd or 0):
        yield Reach(("budget", "usd"), usd, f"allows spending more than ${Budget().usd}")
    models: dict[Key, Model | None] = {("model",): spec.model, ("judge",): spec.judge}
    models |= {("island_models", i): model for i, model in enumerate(spec.island_models)}
    for key, model in models.items():
        if model:
            yield from _of_model(key, model)


def _of_model(key: Key, model: Model) -> Iterator[Reach]:
    variable, provider = model.api_key_env, model.name.partition("/")[0]
    if provider not in USUAL_KEYS:
        return
    if model.price and (variable or not model.base_url):
        for name, usd in model.price.model_dump(exclude_none=True).items():
            yield Reach((*key, "price", name), usd, "is what the dollar cap counts spending by")
    if variable is None:
        return
    if model.base_url:
        yield Reach((*key, "base_url"), model.base_url, f"is sent the value of {variable}")
    if model.base_url or variable != USUAL_KEYS[provider]:
        yield Reach((*key, "api_key_env"), variable, f"is sent to {model.base_url or provider}")


def _of_image(
    box: Sandbox, is_users: Callable[[Key], bool], sha256_of: Callable[[str], str]
) -> Iterator[Reach]:
    """Preparing an image runs its code with a network, before there is any sandbox."""
    if box.dockerfile and not is_users(DOCKERFILE):
        effect = (
            f"is built with the network on (its SHA-256 begins {sha256_of(box.dockerfile)[:32]})"
        )
        yield Reach(DOCKERFILE, box.dockerfile, effect)
    key, image = ("sandbox", "image"), box.image
    if image and not is_users(key) and not _OFFICIAL_PYTHON.fullmatch(image):
        from atoll.sandbox.images import is_at_hand  # slow to import

        if not is_at_hand(image):
            yield Reach(
                key, image, "is downloaded, and prepared by its own code with the network on"
            )
