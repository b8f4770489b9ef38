import asyncio
import json
import socket
import time
from email.utils import formatdate

import pytest

from atoll.agentsys.models import remote
from atoll.agentsys.models.interface import Prompt
from tests.models.talk import ask, fault_of, raw_stream
from tests.support.model_server import Fail, Say


@pytest.mark.parametrize(
    ("failure", "kind", "billed", "reason"),
    [
        ("rate_limit", "rate_limit", False, "Rate limit reached"),
        ("server_error", "passing", False, "500 Internal server error"),
        ("overloaded", "passing", False, "Overloaded"),
        ("quota", "fatal", False, "Your credit balance|You exceeded your quota"),
        ("bad_key", "fatal", False, "Incorrect API key"),
        ("unknown_model", "fatal", False, "404"),
        ("refused_parameter", "fatal", False, "reasoning_effort"),
        ("overflow", "overflow", False, "400"),
        ("reset", "passing", True, "connection broke"),
        ("broken_stream", "passing", True, "connection broke"),
        ("short_stream", "passing", True, "mid-reply"),
        ("error_event", "passing", True, "Overloaded|had an error"),
        ("html", "passing", False, "web page"),
        ("broken_json", "passing", True, "malformed"),
    ],
)
async def test_each_fault_is_sorted_and_sent_once(
    serve, dial, protocol, failure, kind, billed, reason
):
    server = serve(Fail(failure), Say("ok"))
    provider = dial(server, protocol)
    fault = await fault_of(provider)
    assert (fault.kind, fault.maybe_billed, len(server.requests)) == (kind, billed, 1)
    assert any(each in str(fault) for each in reason.split("|"))
    assert f"127.0.0.1:{server.port}" in str(fault)
    assert (await provider.complete(ask())).reply.text == "ok"


@pytest.mark.parametrize("failure", ["stall", "stalled_stream", "pings"])
async def test_a_stall_ends(serve, dial, protocol, failure):
    fault = await fault_of(dial(serve(Fail(failure)), protocol, stall_seconds=0.05))
    assert fault.kind == "passing"
    assert "stall_seconds" in str(fault)


async def trickle(stack, frames, pause):
    """A server that sends a chat stream slowly, and never closes it."""

    async def attend(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")
        for frame in frames:
            writer.write(f"data: {frame}\n\n".encode())
            await asyncio.sleep(pause)
        await reader.read()
        writer.close()

    server = await asyncio.start_server(attend, "127.0.0.1", 0)
    stack.callback(server.close)
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def test_a_long_reply_is_no_stall_and_needs_no_hang_up(stack, serve, dial, monkeypatch):
    monkeypatch.setattr(remote, "STALLS_ON_PINGS_ALONE", 2)
    word = json.dumps({"choices": [{"delta": {"content": "a"}}]})
    end = json.dumps({"choices": [{"delta": {}, "finish_reason": "stop"}]})
    url = await trickle(stack, [*[word] * 50, end, "[DONE]"], pause=0.05)
    provider = dial(serve(Say()), "chat", base_url=url, stall_seconds=1)
    assert (await provider.complete(ask())).reply.text == "a" * 50


async def test_a_closed_port_is_unreachable_and_free(serve, dial, protocol):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        fault = await fault_of(dial(serve(Say()), protocol, base_url=url))
    assert (fault.kind, fault.maybe_billed) == ("unreachable", False)


async def test_a_cancelled_request_leaves_the_provider_usable(serve, dial, protocol):
    server = serve(Fail("stalled_stream"), Say("ok"))
    provider = dial(server, protocol)
    waiting = asyncio.create_task(provider.complete(ask()))
    while not server.requests:
        await asyncio.sleep(0.01)
    waiting.cancel()
    with pytest.raises(asyncio.CancelledError):
        await waiting
    assert (await provider.complete(ask())).reply.text == "ok"


def error(message, **fields):
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    ("status", "body", "kind", "window"),
    [
        (429, error("No.", code="credit_balance_exhausted"), "fatal", None),
        (429, error("No.", code="project_spend_limit_exceeded"), "fatal", None),
        (429, error("No.", code="organization_usage_limit_exceeded"), "fatal", None),
        (429, error("No.", details={"error_code": "enforced_spend_limit_reached"}), "fatal", None),
        (402, error("No.", type="billing_error"), "fatal", None),
        (400, error("You have reached your specified API usage limits."), "fatal", None),
        (403, "Forbidden", "fatal", None),
        (422, {"detail": [{"loc": ["body", "tools"], "msg": "no"}]}, "fatal", None),
        (408, "", "passing", None),
        (502, "<html>Bad gateway</html>", "passing", None),
        (200, error("Slow down.", code=429), "rate_limit", None),
        (429, [error("Resource exhausted.")], "rate_limit", None),
        (400, error("Too much.", code="context_length_exceeded"), "overflow", None),
        (413, "", "overflow", None),
        (400, error("prompt is too long: 200100 tokens > 200000 maximum"), "overflow", 200_000),
        (400, {"message": "This model's maximum context length is 4096 tokens."}, "overflow", 4096),
        (400, error("the model's context length is only 8192 tokens"), "overflow", 8192),
        (400, error("No.", type="exceed_context_size_error", n_ctx=8192), "overflow", 8192),
        (500, error("No.", type="exceed_context_size_error", n_ctx=2048), "overflow", 2048),
        (429, error("Request too large for m (TPM): Limit 30000, Requested 4"), "overflow", 30_000),
    ],
)
async def test_errors_of_many_servers(serve, dial, protocol, status, body, kind, window):
    fault = await fault_of(dial(serve(Fail("raw", status=status, body=body)), protocol))
    assert (fault.kind, fault.context_tokens, fault.maybe_billed) == (kind, window, False)


async def test_a_gateway_timeout_may_have_been_billed(serve, dial):
    assert (await fault_of(dial(serve(Fail("raw", status=504)), "chat"))).maybe_billed


@pytest.mark.parametrize(("size", "cap"), [(9000, 16), (10, 2040)])
async def test_an_overflow_names_the_window(serve, dial, protocol, size, cap):
    provider = dial(serve(Say("ok"), context_tokens=2048), protocol)
    fault = await fault_of(provider, ask(Prompt("x" * size), cap=cap))
    assert (fault.kind, fault.context_tokens) == ("overflow", 2048)


async def test_an_overflow_inside_a_stream(serve, dial, protocol):
    event = json.dumps(error("Too much.", code="context_length_exceeded"))
    fault = await fault_of(dial(serve(raw_stream(event)), protocol))
    assert (fault.kind, fault.maybe_billed) == ("overflow", False)


@pytest.mark.parametrize(("events", "billed"), [(2, False), (9, True)])
async def test_an_overflow_is_billed_only_once_the_reply_is_under_way(serve, dial, events, billed):
    created = json.dumps({"type": "response.created", "response": {}})
    event = json.dumps({"type": "error", **error("Too much.", code="context_length_exceeded")})
    fault = await fault_of(dial(serve(raw_stream(*[created] * events, event)), "responses"))
    assert (fault.kind, fault.maybe_billed) == ("overflow", billed)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "-3"}, 0),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
async def test_retry_after(serve, dial, protocol, headers, seconds):
    fault = await fault_of(dial(serve(Fail("rate_limit", headers=headers)), protocol))
    assert fault.retry_after == seconds


async def test_retry_after_as_a_date(serve, dial):
    date = formatdate(time.time() + 1000, usegmt=True)
    fault = await fault_of(dial(serve(Fail("rate_limit", retry_after=date)), "chat"))
    assert 900 < fault.retry_after <= 1000


@pytest.mark.parametrize(
    "body",
    [
        *["", "null", "[]", "{}", '"text"', "[" * 5000],
        {"choices": [], "output": 3, "content": None},
        {"choices": [{"message": {"content": 3}}], "output": [3], "content": [{"type": "text"}]},
    ],
    ids=lambda body: str(body)[:20],
)
async def test_nonsense_under_status_200_passes(serve, dial, protocol, body):
    text = body if isinstance(body, str) else json.dumps(body)
    provider = dial(serve(Fail("raw", body=text), raw_stream(text)), protocol)
    assert [(await fault_of(provider)).kind for _ in range(2)] == ["passing"] * 2


async def test_a_stream_closed_politely_in_mid_reply_is_a_fault(serve, dial):
    half = json.dumps({"choices": [{"delta": {"content": "Half a"}}]})
    assert (await fault_of(dial(serve(raw_stream(half, "[DONE]")), "chat"))).kind == "passing"


@pytest.mark.parametrize("stream", [True, False])
async def test_an_endless_reply_is_refused(serve, dial, protocol, stream, monkeypatch):
    monkeypatch.setattr(remote, "LARGEST_REPLY_BYTES", 2000)
    assert (await fault_of(dial(serve(Say("x" * 3000), stream=stream), protocol))).maybe_billed


def counts(given, output):
    names = ("prompt_tokens", "input_tokens", "completion_tokens", "output_tokens")
    return dict(zip(names, (given, given, output, output), strict=True))


@pytest.mark.parametrize(
    "usage",
    [False, counts(0, 0), counts(-1, 5), counts(5, 0), counts("5", 5), counts(5, 10**30), {"a": 1}],
)
async def test_missing_or_impossible_usage_is_none(serve, dial, protocol, usage):
    response = await dial(serve(Say("ok", usage=usage)), protocol).complete(ask())
    assert (response.reply.text, response.usage) == ("ok", None)


async def test_a_content_filter_is_a_refusal(serve, dial, protocol):
    filtered = Fail("raw", status=400, body=error("Filtered.", code="content_filter"))
    assert (await dial(serve(filtered), protocol).complete(ask())).ending == "refused"


@pytest.mark.parametrize(
    ("protocol", "field", "complaint"),
    [
        ("chat", "stream_options", "Unknown field: stream_options"),
        ("chat", "max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens'."),
        ("responses", "include", "Encrypted content is not supported with this model."),
        ("anthropic", "cache_control", "cache_control: Extra inputs are not permitted"),
    ],
)
async def test_a_field_nobody_asked_for_is_dropped_once_refused(
    serve, dial, protocol, field, complaint
):
    refusal = Fail("raw", status=400, body=error(complaint))
    server = serve(refusal, refusal, Say("ok"), refusal)
    provider = dial(server, protocol)
    faults = await asyncio.gather(fault_of(provider), fault_of(provider))
    assert [fault.kind for fault in faults] == ["passing"] * 2
    await provider.complete(ask())
    assert f'"{field}"' not in json.dumps(server.requests[-1].body)
    assert server.requests[-1].max_output_tokens == 1000
    assert (await fault_of(provider)).kind == "fatal"
