import asyncio
import random
import time
from functools import partial

import pytest

from atoll.agentsys.models.interface import ProviderFault, Reply, Response
from atoll.agentsys.models.pacing import Pacer, Patience
from tests.models.talk import ask
from tests.support.model_server import Fail, Say

RESPONSE = Response(Reply("ok"), None)
HASTY = Patience(first_wait=1e-5, longest_wait=1e-4, unanswered_seconds=1000)


def failing(times, kind, **details):
    """An attempt that fails so many times and then answers. It notes when it was made."""

    async def attempt():
        attempt.made.append(time.monotonic())
        if len(attempt.made) <= times:
            raise ProviderFault(kind, "the reason", **details)
        return RESPONSE

    attempt.made = []
    return attempt


def pacer_and_waits(answered=True, patience=HASTY):
    waits = []
    return Pacer(lambda fault, seconds: waits.append(seconds), answered, patience), waits


async def test_waits_start_small_and_double_with_jitter():
    pacer, waits = pacer_and_waits(patience=Patience())
    assert await pacer.call(failing(3, "passing")) is RESPONSE
    for wait, most in zip(waits, [0.1, 0.2, 0.4], strict=True):
        assert most / 2 <= wait < most


@pytest.mark.parametrize("kind", ["overflow", "fatal"])
async def test_hopeless_faults_are_not_retried(kind):
    pacer, waits = pacer_and_waits()
    with pytest.raises(ProviderFault) as caught:
        await pacer.call(failing(1, kind))
    assert (caught.value.kind, waits) == (kind, [])


async def test_other_exceptions_pass_through():
    async def attempt():
        raise LookupError

    with pytest.raises(LookupError):
        await pacer_and_waits()[0].call(attempt)


@pytest.mark.parametrize(
    ("answered", "kind", "billed", "attempts"),
    [
        (False, "unreachable", False, 7),
        (False, "passing", False, 7),
        (True, "passing", False, 120),
        (True, "passing", True, 12),
    ],
)
async def test_a_request_that_always_fails_ends_the_run(answered, kind, billed, attempts):
    attempt = failing(1000, kind, maybe_billed=billed)
    with pytest.raises(ProviderFault, match="the reason") as caught:
        await pacer_and_waits(answered)[0].call(attempt)
    assert (caught.value.kind, caught.value.maybe_billed) == ("fatal", False)
    assert len(attempt.made) == attempts


async def test_slow_failures_before_any_answer_end_sooner():
    attempt = failing(1000, "unreachable")
    with pytest.raises(ProviderFault, match="never answered"):
        await pacer_and_waits(False, Patience(1e-3, unanswered_seconds=0))[0].call(attempt)
    assert len(attempt.made) == 3


async def test_an_outage_is_waited_out_once_the_endpoint_has_answered():
    pacer, waits = pacer_and_waits(answered=False)
    await pacer.call(failing(0, "passing"))
    assert await pacer.call(failing(1100, "unreachable")) is RESPONSE
    assert len(waits) == 1100
    assert max(waits) <= HASTY.longest_wait


async def test_a_rate_limit_holds_every_caller():
    limited, other = failing(1, "rate_limit", retry_after=0.2), failing(0, "passing")
    pacer, waits = pacer_and_waits(answered=False)
    await asyncio.gather(pacer.call(limited), pacer.call(other))
    assert waits == [0.2]
    assert min(limited.made[1], other.made[0]) >= limited.made[0] + 0.2


async def test_a_wait_of_weeks_stops_the_run_instead():
    with pytest.raises(ProviderFault, match="1,000 hours"):
        await pacer_and_waits()[0].call(failing(1, "rate_limit", retry_after=3_600_000))


async def test_waits_can_be_cancelled():
    pacer, waits = pacer_and_waits()
    calls = [
        asyncio.create_task(pacer.call(failing(1, "rate_limit", retry_after=999))) for _ in "ab"
    ]
    await asyncio.sleep(0)
    for call in calls:
        call.cancel()
    await asyncio.wait(calls)
    assert waits == [999]
    assert all(call.cancelled() for call in calls)


async def test_every_request_gets_through_when_three_in_ten_fail(serve, dial, protocol):
    kinds = ["rate_limit", "server_error", "overloaded", "reset", "broken_stream", "short_stream"]
    kinds += ["error_event", "html", "broken_json"]
    rng = random.Random(0)
    server = serve(lambda seen: Fail(rng.choice(kinds)) if rng.random() < 0.3 else Say("ok"))
    attempt = partial(dial(server, protocol).complete, ask())
    pacer, waits = pacer_and_waits()
    responses = await asyncio.gather(*(pacer.call(attempt) for _ in range(90)))
    assert {response.reply.text for response in responses} == {"ok"}
    assert len(waits) > 20
