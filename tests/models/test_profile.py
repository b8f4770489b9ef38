from datetime import UTC, datetime, timedelta

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot
from hypothesis import given
from hypothesis import strategies as st

from atoll.agentsys.models.connect import connect
from atoll.agentsys.models.interface import Usage
from atoll.agentsys.models.profile import profile_of, require_key
from atoll.agentsys.offline.model import OfflineModel
from atoll.tasks.spec import Model, SpecError

PRICE = {"input": 2, "cached_input": 0.5, "output": 10}


async def test_offline_is_free_and_needs_no_key():
    require_key(Model())
    profile = profile_of(Model())
    assert (profile.free, profile.endpoint, profile.worst_cost(10**6, 10**6)) == (True, None, 0)
    provider = connect(profile)
    assert isinstance(provider, OfflineModel)
    await provider.close()


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1:8000", "[::1]:8000"])
def test_an_unknown_model_on_loopback_is_free_and_said_to_be(host):
    profile = profile_of(Model(name="openai/my/model", base_url=f"http://{host}/v1"))
    assert profile.free
    assert "treated as free" in profile.note
    assert "32,768 tokens" in profile.note
    assert profile.cost(Usage(input=1000, output=1000)) == 0


@pytest.mark.parametrize("url", [None, "https://localhost.example/v1", "http://192.0.2.1/v1"])
def test_an_unknown_price_elsewhere_names_the_key_to_set(url):
    with pytest.raises(SpecError, match=r"judge\.price"):
        profile_of(Model(name="openai/my-model", base_url=url), "judge")


def test_a_known_model_behind_a_local_gateway_still_costs_money():
    profile = profile_of(Model(name="openai/gpt-4o", base_url="http://localhost:4000"))
    assert not profile.free
    assert profile.cost(Usage(input=1000)) > 0
    assert "list price" in profile.note


def test_the_spec_outranks_the_list():
    model = Model(name="openai/gpt-4o", price=PRICE, context_tokens=9000, max_output_tokens=99)
    profile = profile_of(model)
    assert (profile.context_tokens, profile.max_output_tokens, profile.note) == (9000, 99, None)
    usage = Usage(input=3 * 10**6, cached_input=10**6, cache_write=10**6, output=10**6)
    assert profile.cost(usage) == pytest.approx(2 + 0.5 + 2.5 + 10)


@pytest.mark.parametrize(
    ("settings", "window", "output"),
    [
        ({"name": "anthropic/claude-sonnet-4-5"}, 200_000, 32_000),
        ({"name": "anthropic/claude-3-haiku-20240307"}, 200_000, 4096),
        ({"name": "openai/gpt-4o"}, 128_000, 16_384),
        ({"name": "openai/gpt-4"}, 8192, 2048),
        ({"name": "openai/m", "base_url": "http://localhost", "context_tokens": 8192}, 8192, 2048),
    ],
)
def test_the_output_cap_fits_the_window_and_the_model(settings, window, output):
    profile = profile_of(Model(**settings))
    assert (profile.context_tokens, profile.max_output_tokens) == (window, output)


@pytest.mark.parametrize(
    ("name", "url", "base"),
    [
        ("openai/m", "http://localhost/v1/chat/completions", "http://localhost/v1"),
        ("anthropic/m", "http://localhost/v1/", "http://localhost"),
    ],
)
def test_a_pasted_route_is_trimmed(name, url, base):
    assert profile_of(Model(name=name, base_url=url)).endpoint == base


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"name": "anthropic/m", "protocol": "chat"}, "protocol"),
        ({"context_tokens": 2048, "max_output_tokens": 2048}, "max_output_tokens"),
        ({"base_url": "http://a..b"}, "base_url"),
        ({"base_url": "http://me:secret@localhost"}, "base_url"),
        ({"base_url": "http://localhost/?api-key=secret"}, "base_url"),
    ],
)
def test_a_wrong_setting_is_named(settings, key):
    with pytest.raises(SpecError, match=rf"^model\.{key}") as caught:
        profile_of(Model(**{"name": "openai/m", "price": PRICE} | settings))
    assert "secret" not in str(caught.value)


@st.composite
def usages(draw):
    plain, cached, written, output = (draw(st.integers(0, 150_000)) for _ in range(4))
    return Usage(plain + cached + written, cached, written, output)


def listed_cost(model, usage, when):
    counts = genai_prices.Usage(
        input_tokens=usage.input,
        cache_read_tokens=usage.cached_input,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
    )
    return float(model.get_prices(when).calc_price(counts)["total_price"])


@pytest.mark.parametrize("name", ["anthropic/claude-sonnet-4-5", "openai/gpt-6-sol", "openai/o3"])
@given(usage=usages(), more=st.integers(0, 100_000))
def test_costs_agree_with_the_list_and_stay_within_the_worst(name, usage, more):
    profile, (vendor, ref) = profile_of(Model(name=name)), name.split("/")
    _, model = get_snapshot().find_provider_model(ref, None, vendor, None)
    assert profile.cost(usage) == pytest.approx(listed_cost(model, usage, datetime.now(UTC)))
    worst = profile.worst_cost(usage.input, usage.output)
    assert profile.cost(usage) <= worst <= profile.worst_cost(usage.input + more, usage.output)


def test_the_worst_cost_holds_at_every_hour_for_prices_that_change():
    usage, now = Usage(300_000, 1000, 1000, 5000), datetime.now(UTC)
    checked = 0
    for seller, url in [("deepseek", "https://api.deepseek.com"), ("anthropic", None)]:
        for model in get_snapshot().find_provider(None, seller, None).models:
            if isinstance(model.prices, list) and model.is_match(model.id):
                name = f"{'openai' if url else 'anthropic'}/{model.id}"
                worst = profile_of(Model(name=name, base_url=url)).worst_cost(300_000, 5000)
                hours = [now + timedelta(hours=hour) for hour in [*range(24), 9000]]
                assert worst >= max(listed_cost(model, usage, when) for when in hours)
                checked += 1
    assert checked > 2
