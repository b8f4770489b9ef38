"""What tokens cost: as the spec states it, or as `genai-prices` lists it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, TypeAlias

from atoll.agentsys.models.endpoint import Endpoint
from atoll.agentsys.models.interface import Usage
from atoll.tasks.spec import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

CACHE_WRITE_PREMIUM = 1.25
ROUNDING_MARGIN = 1 + 1e-12


@dataclass(frozen=True, slots=True)
class Rates:
    """US dollars per million tokens."""

    input: float
    cached_input: float
    cache_write: float
    output: float
    request_usd: float = 0
    from_tokens: int = 0
    """They apply to the whole of a request with at least this much input."""

    def cost(self, usage: Usage) -> float:
        plain = usage.input - usage.cached_input - usage.cache_write
        millionths = (
            plain * self.input
            + usage.cached_input * self.cached_input
            + usage.cache_write * self.cache_write
            + usage.output * self.output
        )
        return millionths / 1e6 + self.request_usd

    def worst_cost(self, input_tokens: int, output_tokens: int) -> float:
        dearest = max(self.input, self.cached_input, self.cache_write)
        return (input_tokens * dearest + output_tokens * self.output) / 1e6 + self.request_usd


Tiers: TypeAlias = Sequence[Rates]
"""In rising order of `from_tokens`, from zero."""


@dataclass(frozen=True)
class Tariff:
    current: Callable[[], Tiers]
    possible: Sequence[Rates]
    """Every rate that may apply from now on, at any hour."""

    def cost(self, usage: Usage) -> float:
        reached = [rates for rates in self.current() if rates.from_tokens <= usage.input]
        return reached[-1].cost(usage)

    def worst_cost(self, input_tokens: int, output_tokens: int) -> float:
        return ROUNDING_MARGIN * max(
            rates.worst_cost(input_tokens, output_tokens)
            for rates in self.possible
            if rates.from_tokens <= input_tokens
        )


def stated_tariff(price: Price) -> Tariff:
    """A cache price that is left out errs on the dear side."""
    cached = price.input if price.cached_input is None else price.cached_input
    write = price.input * CACHE_WRITE_PREMIUM if price.cache_write is None else price.cache_write
    tiers = [Rates(price.input, cached, write, price.output)]
    return Tariff(lambda: tiers, tiers)


FREE = stated_tariff(Price(input=0, output=0))


@dataclass(frozen=True)
class Listing:
    tariff: Tariff | None = None
    context_tokens: int | None = None
    borrowed: bool = False
    """The host is not listed, so these are the vendor's own figures for a model of that name."""


def look_up(endpoint: Endpoint) -> Listing:
    from genai_prices.data_snapshot import get_snapshot

    snapshot = get_snapshot()
    seller, borrowed = endpoint.vendor, True
    with suppress(LookupError):
        seller, borrowed = snapshot.find_provider(None, None, endpoint.url).id, False
    try:
        _, model = snapshot.find_provider_model(endpoint.model, None, seller, None)
    except LookupError:
        return Listing()
    return Listing(_listed_tariff(model), model.context_window, borrowed)


def _listed_tariff(model: ModelInfo) -> Tariff | None:
    prices = _prices_from_now_on(model)
    if any(price.input_mtok is None or price.output_mtok is None for price in prices):
        return None
    tiers = {id(price): _tiers(price) for price in prices}
    return Tariff(
        current=lambda: tiers[id(model.get_prices(datetime.now(UTC)))],
        possible=[rates for each in tiers.values() for rates in each],
    )


def _prices_from_now_on(model: ModelInfo) -> list[ModelPrice]:
    from genai_prices.types import StartDateConstraint

    if not isinstance(model.prices, list):
        return [model.prices]
    now = datetime.now(UTC)
    prices: list[ModelPrice] = []
    for entry in model.prices:
        if isinstance(entry.constraint, StartDateConstraint) and entry.constraint.active(now):
            prices.clear()
        prices.append(entry.prices)
    return prices


def _tiers(price: ModelPrice) -> Tiers:
    from genai_prices.types import TieredPrices, calc_unit_price

    plain = price.input_mtok
    columns = (
        plain,
        plain if price.cache_read_mtok is None else price.cache_read_mtok,
        plain if price.cache_write_mtok is None else price.cache_write_mtok,
        price.output_mtok,
    )
    starts = {t.start + 1 for each in columns if isinstance(each, TieredPrices) for t in each.tiers}

    def rates_from(tokens: int) -> Rates:
        plain, read, write, output = (float(calc_unit_price(c, 1, tokens, 1)) for c in columns)
        request = float(calc_unit_price(price.requests_kcount, 1, tokens, 1000))
        return Rates(plain, read, write, output, request, tokens)

    return [rates_from(tokens) for tokens in sorted({0, *starts})]
