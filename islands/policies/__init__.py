"""Finds and builds a policy by name."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from atoll.islands.policy import Policy, PolicyError, Setting

ENTRY_POINTS = "atoll.policies"

BUILT_IN = {
    "tree": "atoll.islands.policies.tree:Tree",
    "round-robin": "atoll.islands.policies.baselines:RoundRobin",
    "cedar": "atoll.islands.policies.cedar:Cedar",
    "gif-mcts": "atoll.islands.policies.gif_mcts:GifMcts",
    "worldcoder": "atoll.islands.policies.worldcoder:WorldCoder",
    "best-of-n": "atoll.islands.policies.baselines:BestOfN",
    "linear": "atoll.islands.policies.baselines:Linear",
}


def make_policy(name: str, setting: Setting, params: Mapping[str, Any]) -> Policy:
    """Build a built-in policy, an entry point, `module:Class` or `file.py:Class`."""
    factory = _load(name if ":" in name else _registered(name))
    try:
        _check_params(name, factory, params)
        policy = factory(setting, **params)
    except (TypeError, ValueError) as error:
        raise PolicyError(f"policy {name!r} cannot be built: {error}") from error
    for method in ("ask", "tell"):
        if not callable(getattr(policy, method, None)):
            raise PolicyError(f"policy {name!r} has no `{method}` method.")
    return policy


def _registered(name: str) -> str:
    if name in BUILT_IN:
        return BUILT_IN[name]
    installed = {entry.name: entry.value for entry in entry_points(group=ENTRY_POINTS)}
    if name not in installed:
        raise PolicyError(
            f"there is no policy {name!r}. {_suggest(name, [*BUILT_IN, *installed])}\n"
            "Name your own as module:Class or file.py:Class."
        )
    return installed[name]


def _load(reference: str) -> Callable[..., Policy]:
    source, _, attribute = reference.rpartition(":")
    try:
        found = (
            getattr(_run_file(source), attribute) if source.endswith(".py") else _import(reference)
        )
    except Exception as error:  # importing runs the user's code, which may raise anything
        raise PolicyError(
            f"policy {reference!r} cannot be loaded: {type(error).__name__}: {error}"
        ) from error
    if not isinstance(found, type):
        raise PolicyError(f"policy {reference!r} is not a class.")
    return found


def _import(reference: str) -> object:
    # The current folder goes last, so that nothing in it shadows an installed module.
    sys.path.append(folder := str(Path.cwd()))
    try:
        return pkgutil.resolve_name(reference)
    finally:
        del sys.path[-1 - sys.path[::-1].index(folder)]


def _run_file(path: str) -> object:
    spec = spec_from_file_location(f"atoll_policy_{Path(path).stem}", Path(path).expanduser())
    assert spec and spec.loader  # a .py path always has both
    module = sys.modules[spec.name] = module_from_spec(spec)  # dataclasses look it up there
    spec.loader.exec_module(module)
    return module


def _check_params(name: str, factory: Callable[..., Policy], params: Mapping[str, Any]) -> None:
    accepted = list(inspect.signature(factory).parameters.values())[1:]
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted):
        return
    known = [parameter.name for parameter in accepted]
    for key in params:
        if key not in known:
            raise PolicyError(f"policy {name!r} has no parameter {key!r}. {_suggest(key, known)}")


def _suggest(word: str, known: Collection[str]) -> str:
    if close := get_close_matches(word, known, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(known)}." if known else "It takes none."
