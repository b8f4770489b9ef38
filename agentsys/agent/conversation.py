"""An agent's messages: append-only, so that prefixes stay cached and thinking stays valid."""

from collections.abc import Sequence

from atoll.agentsys.engine.run import Run
from atoll.agentsys.journal.events import Answered, MessageEvent, Prompted, Replied
from atoll.agentsys.models.interface import Message, Tool, ToolCall
from atoll.agentsys.models.tokens import estimate_tokens, most_tokens


class Conversation:
    def __init__(
        self, run: Run, model: str, preamble: Sequence[str | Tool], last: int | None
    ) -> None:
        """Load the conversation that ends with message `last`, for `model` to go on with."""
        self._run = run
        self._model = model
        self._preamble = preamble
        self._clear()
        for entry in run.journal.conversation(last) if last else ():
            assert isinstance(entry.event, Prompted | Replied | Answered)
            self._take(entry.seq, entry.event)

    def _clear(self) -> None:
        self.last: int | None = None
        self.latest: MessageEvent | None = None
        self.messages: list[Message] = []
        self.unanswered: dict[str, ToolCall] = {}
        self.hints = 0
        self.has_replies = False
        self.tokens = estimate_tokens(self._preamble)
        self.most_tokens = most_tokens(self._preamble)
        self.opening_tokens = self.tokens

    def append(self, event: MessageEvent) -> None:
        """Journal a message. One with no `previous` begins the conversation anew."""
        seq = self._run.record(event)
        if event.previous is None:
            self._clear()
        self._take(seq, event)

    def _take(self, seq: int, event: MessageEvent) -> None:
        self.last, self.latest = seq, event
        self.messages.append(event.message)
        if isinstance(event, Replied) and event.context_tokens and event.model == self._model:
            # The reply's framing as input is in neither of the provider's counts.
            self.tokens = event.context_tokens
            self.most_tokens = event.context_tokens + most_tokens([event.message])
        else:
            self.tokens += estimate_tokens([event.message])
            self.most_tokens += most_tokens([event.message])
        match event:
            case Prompted():
                self.hints = max(self.hints, event.hints)
            case Replied():
                self.has_replies = True
                self.unanswered = {call.id: call for call in event.message.calls}
            case Answered():
                del self.unanswered[event.message.call]
        if len(self.messages) == 1:
            self.opening_tokens = self.tokens
