"""Replaces a long conversation with a new one that opens on the agent's lab notebook."""

from collections.abc import Sequence

from atoll.agentsys.agent.dialogue import Dialogue
from atoll.agentsys.agent.prompting import clip, render
from atoll.agentsys.engine.gateway import Question
from atoll.agentsys.journal.events import Compacted
from atoll.agentsys.models.interface import Message, Prompt, ProviderFault, Request, Response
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
    conversation = dialogue.conversation
    prompt = _request_for_notebook(dialogue, transcript="")
    try:
        await _write_notebook(
            dialogue,
            [*conversation.messages, prompt],
            conversation.tokens + estimate_tokens([prompt]),
            conversation.most_tokens + most_tokens([prompt]),
        )
    except ProviderFault as overflow:
        await recover(dialogue, overflow)


async def recover(dialogue: Dialogue, overflow: ProviderFault) -> None:
    """Compact a conversation that the model can no longer take in, from an extract."""
    station, conversation = dialogue.station, dialogue.conversation
    station.gateway.overflowed(overflow, conversation.tokens)
    extract = clip(render("transcript", messages=conversation.messages), station.gateway.window)
    prompt = _request_for_notebook(dialogue, extract)
    parts = (*station.preamble, prompt)
    try:
        await _write_notebook(dialogue, [prompt], estimate_tokens(parts), most_tokens(parts))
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


async def _write_notebook(
    dialogue: Dialogue, messages: Sequence[Message], tokens: int, most_input: int
) -> None:
    def keep(response: Response) -> None:
        start_afresh(dialogue, response.reply.text)

    station = dialogue.station
    output = station.gateway.room_for_output(tokens)
    request = Request(station.system, messages, station.tools, output)
    await station.gateway.ask(Question(request, dialogue.island, "compaction", most_input, keep))
