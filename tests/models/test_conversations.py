import asyncio
import json
from dataclasses import asdict, replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from atoll.agentsys.models.interface import (
    Message,
    Prompt,
    Reply,
    Response,
    ToolCall,
    ToolResult,
    Usage,
)
from atoll.agentsys.models.tokens import most_tokens
from tests.models.talk import WRITE, ask, fault_of, raw_stream, take_turn
from tests.support.model_server import PROTOCOLS, Fail, Say

ARGUMENTS = {"path": "a.py", "content": "print('é\u2028😀')\n" * 30}
THOUGHTFUL = Say("Trying.", [("write", ARGUMENTS), ("commit", {})], reasoning="Hmm. " * 30)
LONG_SYSTEM = "Improve the program. " * 400


@pytest.mark.parametrize("stream", [True, False])
async def test_calls_and_reasoning_make_the_round_trip(serve, dial, protocol, stream):
    server = serve(THOUGHTFUL, stream=stream, chunk_chars=7)
    provider, history = dial(server, protocol), [Prompt("Begin.")]
    for _ in range(3):
        response = await take_turn(provider, history)
        journal = TypeAdapter(list[Message])
        history = journal.validate_json(journal.dump_json(history))

    reply, seen = response.reply, server.requests[-1]
    assert (reply.text, reply.reasoning) == (THOUGHTFUL.text, THOUGHTFUL.reasoning)
    assert [(call.name, json.loads(call.arguments)) for call in reply.calls] == THOUGHTFUL.calls
    assert response.ending == "complete"
    assert asdict(response.usage) == asdict(seen.usage)
    assert [each.role for each in seen.messages] == ["user", *["assistant", "tool", "tool"] * 2]
    assert seen.messages[1].reasoning == THOUGHTFUL.reasoning
    assert (seen.system, seen.tools, seen.max_output_tokens) == (ask().system, ["write"], 1000)


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
async def test_chat_reasoning_goes_back_under_the_name_it_came_in(serve, dial, field):
    server = serve(THOUGHTFUL, reasoning_field=field)
    provider, history = dial(server, "chat"), [Prompt("Begin.")]
    for _ in range(2):
        await take_turn(provider, history)
    assert set(server.requests[1].body["messages"][2]) == {"role", "content", "tool_calls", field}


async def test_a_conversation_moves_between_providers_and_back(serve, dial):
    server, history = serve(THOUGHTFUL), [Prompt("Begin.")]
    providers = [dial(server, protocol) for protocol in PROTOCOLS]
    for provider in [*providers, dial(server, "anthropic", name="anthropic/other"), *providers]:
        await take_turn(provider, history)
    replies = [each for each in server.requests[-1].messages if each.role == "assistant"]
    assert [bool(each.reasoning) for each in replies] == [False, False, True, False, False, False]
    assert all(len(each.calls) == 2 for each in replies)


async def test_thinking_is_left_out_once_its_system_prompt_or_tools_change(serve, dial):
    server, history = serve(THOUGHTFUL), [Prompt("Begin.")]
    provider = dial(server, "anthropic")
    for options in [{}, {"system": "Another."}, {"tools": ()}, {}, {}]:
        await take_turn(provider, history, **options)
    assert server.rejections == []


awkward = st.sampled_from(
    ["", " \n", "\ud800", "a\0b", "functions.write:0", "x" * 99, "[1]", '{"a": ', '{"a": NaN}',
     '{"a": 1e999}', '{"a": "\\ud800"}', '{"a": "\udc80"}', '{"a":' * 999 + "1" + "}" * 999, "{}"]
) | st.text(max_size=8)  # fmt: skip


@st.composite
def histories(draw):
    history = [Prompt(draw(awkward))]
    for turn in range(draw(st.integers(0, 3))):
        count = draw(st.integers(0, 2))
        ids = [f"{turn}{number}{draw(awkward)}" for number in range(count)]
        calls = tuple(ToolCall(each, draw(awkward), draw(awkward)) for each in ids)
        history += [Reply(draw(awkward), calls), *(ToolResult(i, draw(awkward)) for i in ids)]
        history += map(Prompt, draw(st.lists(awkward, min_size=not calls, max_size=2)))
    return history


async def test_any_history_is_accepted_and_within_its_token_bound(serve, dial, protocol):
    examples = []

    @settings(max_examples=80, suppress_health_check=list(HealthCheck))
    @given(awkward, histories())
    def collect(system, history):
        examples.append((system, history))

    collect()
    provider = dial(serve(Say("ok")), protocol)
    for system, history in examples:
        response = await provider.complete(ask(*history, system=system))
        assert response.usage.input <= most_tokens([system, WRITE, *history])


@pytest.mark.parametrize("given_id", ["", "call_0"])
async def test_call_ids_are_made_unique(serve, dial, protocol, given_id):
    provider = dial(serve(replace(THOUGHTFUL, call_id=given_id)), protocol)
    history = [Prompt("Begin.")]
    ids = [call.id for _ in range(3) for call in (await take_turn(provider, history)).reply.calls]
    assert len(set(ids) - {""}) == 6


async def test_broken_arguments_arrive_as_written_and_go_back_as_json(serve, dial, protocol):
    server = serve(Say(calls=[("write", '{"path": ')], reasoning="Hmm."))
    provider, history = dial(server, protocol), [Prompt("Begin.")]
    for _ in range(2):
        response = await take_turn(provider, history)
    assert response.reply.calls[0].arguments == '{"path": '
    sent = server.requests[1].messages[1].calls[0]
    assert json.loads(sent.arguments) == {"invalid_json": '{"path": '}


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("answer", "ending"),
    [
        (Fail("empty"), "complete"),
        (Say(reasoning="Only thinking."), "complete"),
        (Fail("cut_off"), "cut_off"),
        (Say("Long.", [("write", {"content": "x" * 9000})], reasoning="Hmm."), "cut_off"),
        (Say(reasoning="Hmm. " * 9000), "cut_off"),
        (Fail("refusal"), "refused"),
    ],
)
async def test_a_conversation_goes_on_after_a_poor_reply(
    serve, dial, protocol, answer, ending, stream
):
    provider = dial(serve(answer, Say("ok"), stream=stream), protocol)
    history = [Prompt("Begin.")]
    response = await take_turn(provider, history)
    assert (response.ending, response.reply.calls) == (ending, ())
    assert response.usage.input > 0
    assert (await provider.complete(ask(*history, Prompt("Go on.")))).reply.text == "ok"


async def test_a_reply_at_its_cap_is_cut_off_even_if_called_completed(serve, dial):
    provider = dial(serve(Say("Half a", output_tokens=1000)), "responses")
    assert (await provider.complete(ask())).ending == "cut_off"


@pytest.mark.parametrize("calls", [1, 30])
async def test_turns_and_forks_read_the_previous_request_from_the_cache(
    serve, dial, protocol, calls
):
    server = serve(Say("Trying.", [("write", ARGUMENTS)] * calls, reasoning="Hmm."))
    provider, history = dial(server, protocol), [Prompt("Begin.")]
    for _ in range(3):
        last = await take_turn(provider, history, system=LONG_SYSTEM, cap=32_000)
    for hint in ["Go on.", "Try another way."]:
        fork = await provider.complete(ask(*history, Prompt(hint), system=LONG_SYSTEM))
        assert last.usage.input - 128 < fork.usage.cached_input < fork.usage.input


async def test_a_new_conversation_reads_the_system_prompt_from_the_cache(serve, dial, protocol):
    provider = dial(serve(Say("ok")), protocol)
    first = await provider.complete(ask(Prompt("One."), system=LONG_SYSTEM))
    second = await provider.complete(ask(Prompt("Two."), system=LONG_SYSTEM))
    assert first.usage.cached_input == 0
    assert second.usage.cached_input >= 2048


@pytest.mark.parametrize(
    ("protocol", "always", "effort"),
    [
        ("chat", {"messages", "max_tokens", "stream_options"}, {"reasoning_effort": "high"}),
        (
            "responses",
            {"input", "max_output_tokens", "store", "include"},
            {"reasoning": {"effort": "high"}},
        ),
        (
            "anthropic",
            {"messages", "max_tokens"},
            {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}},
        ),
    ],
)
async def test_optional_fields_go_out_only_when_asked_for(serve, dial, protocol, always, effort):
    server, bare = serve(Say("ok")), ask(system="", tools=())
    await dial(server, protocol).complete(bare)
    await dial(server, protocol, reasoning_effort="high").complete(bare)
    plain, thoughtful = (seen.body for seen in server.requests)
    assert set(plain) == {"model", "stream", *always}
    assert thoughtful == plain | effort


async def test_interleaved_and_redacted_thinking_goes_back_in_place(serve, dial):
    content = [
        {"type": "redacted_thinking", "data": "opaque"},
        {"type": "tool_use", "id": "a", "name": "write", "input": {"path": "a"}},
        {"type": "thinking", "thinking": "", "signature": "signed"},
        {"type": "text", "text": "And:"},
        {"type": "tool_use", "id": "b", "name": "write", "input": {}},
    ]
    provider = dial(serve(Fail("raw", body={"content": content})), "anthropic")
    history = [Prompt("Begin.")]
    await take_turn(provider, history)
    assert provider._wire.render(ask(*history))["messages"][1]["content"] == content


async def test_chat_streams_with_the_quirks_of_compatible_servers(serve, dial):
    def chunk(**delta):
        return json.dumps({"choices": [{"delta": delta}]})

    signed = {"extra_content": {"google": {"thought_signature": "signed"}}}
    first = {"id": "a", "function": {"name": "write", "arguments": {"path": "a"}}} | signed
    second = {"id": "b", "function": {"name": "commit"}}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 40}
    quirky = raw_stream(
        chunk(content="\ud83d"),
        chunk(content="\ude00 \ud800"),
        chunk(tool_calls=[first]),
        chunk(tool_calls=[second]),
        json.dumps({"choices": [], "usage": usage}),
        "[DONE]",
    )
    server, history = serve(quirky), [Prompt("Begin.")]
    provider = dial(server, "chat")
    response = await take_turn(provider, history)
    assert response.reply.text == "😀 \ufffd"
    assert [call.arguments for call in response.reply.calls] == ['{"path": "a"}', "{}"]
    assert response.usage.output == 30
    await take_turn(provider, history)
    assert signed.items() <= server.requests[1].body["messages"][2]["tool_calls"][0].items()


async def test_messages_as_llama_cpp_streams_them(serve, dial):
    counts = {"cache_read_input_tokens": 3, "input_tokens": 7, "output_tokens": 0}
    events = [
        {"type": "message_start", "message": {"content": [], "usage": counts}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hi"}},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "max_tokens"},
            "usage": {"output_tokens": 2},
        },
        {"type": "message_stop"},
    ]
    response = await dial(serve(raw_stream(*map(json.dumps, events))), "anthropic").complete(ask())
    assert response == Response(Reply("Hi"), Usage(input=10, cached_input=3, output=2), "cut_off")


async def test_256_requests_are_in_flight_at_once(serve, dial, protocol):
    everyone = asyncio.Barrier(256)

    async def script(seen):
        await everyone.wait()
        return Say(seen.messages[0].text)

    provider = dial(serve(script), protocol)
    replies = await asyncio.gather(*(provider.complete(ask(Prompt(str(n)))) for n in range(256)))
    assert [each.reply.text for each in replies] == [str(n) for n in range(256)]


async def test_the_server_holds_a_client_to_the_rules(serve, dial, protocol):
    server, history = serve(THOUGHTFUL), [Prompt("Begin.")]
    provider = dial(server, protocol)
    await take_turn(provider, history)
    prompt, reply, *results = history
    broken = {
        "not answered": [prompt, reply, results[0], Prompt("Go on.")],
        "must be unique": [prompt, Reply(calls=(ToolCall("a", "b", "{}"),) * 2), prompt],
        "missing or altered": [prompt, replace(reply, native=None), *results],
    }
    if protocol == "anthropic":
        broken["invalid signature"] = [Prompt("Edited."), reply, *results]
    for reason, messages in broken.items():
        fault = await fault_of(provider, ask(*messages))
        assert fault.kind == "fatal"
        assert reason in str(fault)
