"""What is known of a model before any request: its address, its window and its price."""

import re
from dataclasses import dataclass, field

from atoll.agentsys.models.endpoint import Endpoint, endpoint_of, read_key
from atoll.agentsys.models.interface import Usage
from atoll.agentsys.models.prices import FREE, Listing, Tariff, look_up, stated_tariff
from atoll.tasks.spec import OFFLINE, Model, SpecError

OFFLINE_WINDOW = 1_000_000
VENDOR_WINDOW = 128_000
UNKNOWN_WINDOW = 32_768
SHORT_SPOKEN = re.compile(r"claude-3-(?!7)|gpt-3\.5|gpt-4($|-)|gpt-4o-2024-05")


@dataclass(frozen=True)
class Profile:
    spec: Model
    endpoint: str | None
    """For display: it holds no credentials."""
    context_tokens: int
    max_output_tokens: int
    free: bool
    note: str | None
    """What was assumed, to be said to the user at the start."""
    tariff: Tariff = field(default=FREE, repr=False, compare=False)
    route: Endpoint | None = field(default=None, repr=False)
    """Where `connect` sends requests, so that the price and the client cannot disagree."""

    def cost(self, usage: Usage) -> float:
        return self.tariff.cost(usage)

    def worst_cost(self, input_tokens: int, output_tokens: int) -> float:
        """Never below the cost of any usage within these counts, and never falls as they grow."""
        return self.tariff.worst_cost(input_tokens, output_tokens)


def profile_of(model: Model, key: str = "model") -> Profile:
    """`key` is the model's place in the spec, for messages."""
    if model.name == OFFLINE:
        return _offline_profile(model, key)
    endpoint = endpoint_of(model, key)
    listing = Listing() if model.price and model.context_tokens else look_up(endpoint)
    tariff = stated_tariff(model.price) if model.price else listing.tariff
    if tariff is None and not endpoint.loopback:
        raise SpecError(
            f"{key}.price: {model.name} at {endpoint.url} has no known price, so its spending "
            f"cannot be capped.\nCheck the name, or set {key}.price.input and {key}.price.output "
            "(US dollars per million tokens; 0 if it is free)."
        )
    assumed = VENDOR_WINDOW if endpoint.official else UNKNOWN_WINDOW
    window = model.context_tokens or listing.context_tokens or assumed
    return Profile(
        spec=model,
        endpoint=endpoint.url,
        context_tokens=window,
        max_output_tokens=_output_cap(model, window, _accepted_output(endpoint, window), key),
        free=tariff is None,
        note=" ".join(_assumptions(model, endpoint, listing, window, key)) or None,
        tariff=tariff or FREE,
        route=endpoint,
    )


def require_key(model: Model, key: str = "model") -> None:
    if model.name != OFFLINE:
        read_key(endpoint_of(model, key), key)


def _offline_profile(model: Model, key: str) -> Profile:
    window = model.context_tokens or OFFLINE_WINDOW
    output = _output_cap(model, window, window, key)
    return Profile(model, None, window, output, free=True, note=None)


def _accepted_output(endpoint: Endpoint, window: int) -> int:
    """No list gives each model's limit on output, so these are limits that whole families meet."""
    if SHORT_SPOKEN.match(endpoint.model):
        return 4096
    if not endpoint.official:
        return 8192
    return 32_000 if window > VENDOR_WINDOW else 16_384


def _output_cap(model: Model, window: int, accepted: int, key: str) -> int:
    cap = model.max_output_tokens or min(accepted, window // 4)
    if cap >= window:
        raise SpecError(
            f"{key}.max_output_tokens: {cap:,} leaves no room for input in a window of {window:,} "
            f"tokens.\nLower it, or raise {key}.context_tokens."
        )
    return cap


def _assumptions(
    model: Model, endpoint: Endpoint, listing: Listing, window: int, key: str
) -> list[str]:
    notes = []
    if endpoint.url_variable:
        notes.append(f"{endpoint.url_variable} sends {model.name} to {endpoint.url}.")
    if not model.price and not listing.tariff:
        notes.append(
            f"{model.name} has no known price and runs on this machine, so it is treated as free; "
            f"set {key}.price if it is not."
        )
    elif not model.price and listing.borrowed:
        notes.append(
            f"{model.name} at {endpoint.url} is counted at its vendor's list price; "
            f"set {key}.price if it differs."
        )
    if not model.context_tokens and not listing.context_tokens:
        notes.append(
            f"The window of {model.name} is taken to be {window:,} tokens; "
            f"set {key}.context_tokens if it differs."
        )
    return notes
