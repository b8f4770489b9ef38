"""Replaces a long conversation with a new one that opens on the agent's lab notebook."""

from atoll.agentsys.agent.dialogue import Dialogue
from atoll.agentsys.agent.prompting import clip, render
from atoll.agentsys.engine.gateway import Question
from atoll.agentsys.journal.events import Compacted
from atoll.agentsys.models.interface import Prompt, ProviderFault, Request, Response
from atoll.agentsys.models.tokens import estimate_tokens, most_tokens

FULL = 0.85
"""The share of the window that a conversation and its next reply may take."""


def is_full(dialogue: Dialogue) -> bool:
    conversation, gateway = dialogue.conversation, dialogue.station.gateway
    room = FULL * gateway.window - min(gateway.max_output, gateway.window // 4)
    return conversation.has_replies and conversation.tokens > room


def is_costly(dialogue: Dialogue) -> bool:
    """Every request pays for the whole conversation, even when it is cached."""
    conversation = dialogue.conversation
    grown = conversation.tokens - conversation.opening_tokens
    return grown > dialogue.station.run.spec.search.compact_tokens


async def compact(dialogue: Dialogue) -> None:
    """Ask for the notebook at the end of the conversation, where all before it is cached."""
    station, conversation = dialogue.station, dialogue.conversation
    prompt = _request_for_notebook(dialogue, transcript="")
    output = station.gateway.room_for_output(conversation.tokens + estimate_tokens([prompt]))
    request = Request(station.system, [*conversation.messages, prompt], station.tools, output)

    def keep(response: Response) -> None:
        if response.reply.text.strip() and not response.reply.calls:
            start_afresh(dialogue, response.reply.text)

    most_input = conversation.most_tokens + most_tokens([prompt])
    try:
        await station.gateway.ask(
            Question(request, dialogue.island, "compaction", most_input, keep)
        )
    except ProviderFault as overflow:
        station.gateway.overflowed(overflow, conversation.tokens)
    if conversation.has_replies:
        await compact_from_extract(dialogue)


async def compact_from_extract(dialogue: Dialogue) -> None:
    """For a model that cannot take the conversation in, or would not leave its tools alone."""
    station, messages = dialogue.station, dialogue.conversation.messages
    extract = clip(render("transcript", messages=messages), station.gateway.window)
    prompt = _request_for_notebook(dialogue, extract)
    parts = (station.system, prompt)
    output = station.gateway.room_for_output(estimate_tokens(parts))
    request = Request(station.system, [prompt], (), output)

    def keep(response: Response) -> None:
        start_afresh(dialogue, response.reply.text)

    try:
        await station.gateway.ask(
            Question(request, dialogue.island, "compaction", most_tokens(parts), keep)
        )
    except ProviderFault:
        start_afresh(dialogue, "")


def start_afresh(dialogue: Dialogue, notebook: str) -> None:
    """With no new notebook, the agent keeps its last."""
    run = dialogue.station.run
    notebook = notebook.strip() or dialogue.turn.agent.notebook
    with run.journal.transaction():
        run.record(Compacted(island=dialogue.island, notebook=notebook))
        dialogue.say(dialogue.briefer.briefing(notebook), "briefing")


def _request_for_notebook(dialogue: Dialogue, transcript: str) -> Prompt:
    words = min(700, dialogue.station.output_limit // 8)
    return Prompt(render("notebook", transcript=transcript, words=words))
