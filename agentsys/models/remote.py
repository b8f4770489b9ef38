"""A model behind HTTP, in any of the three wire formats."""

import asyncio
import json
import re
from contextlib import aclosing

import httpx2
from pydantic_core import PydanticSerializationError, to_json

from atoll.agentsys.models.endpoint import Endpoint, read_key
from atoll.agentsys.models.faults import Complaint, classify, complaint_of, whereabouts
from atoll.agentsys.models.interface import ProviderFault, Request, Response
from atoll.agentsys.models.replies import Scrubber, finish, with_spoken_call
from atoll.agentsys.models.sdk import Client
from atoll.agentsys.models.trickle import Trickle
from atoll.agentsys.models.wire.base import Draft, Json, Reader, ServerError, Wire, decode
from atoll.agentsys.models.wire.chat import ChatWire
from atoll.agentsys.models.wire.messages import MessagesWire
from atoll.agentsys.models.wire.responses import ResponsesWire
from atoll.tasks.spec import Model

WIRES: dict[str, type[Wire]] = {
    "chat": ChatWire,
    "responses": ResponsesWire,
    "anthropic": MessagesWire,
}
LARGEST_REPLY_BYTES = 128 * 2**20
STALLS_ON_PINGS_ALONE = 12
"""A server may ping while its model thinks, but not for ever."""
LINGER_SECONDS = 1
"""How long a stream may stay open after its last event. Reading to its end saves the connection."""
OPENING_EVENTS = 2
"""Responses sends this many before it has checked the request's size and rate."""
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


class RemoteModel:
    def __init__(self, endpoint: Endpoint, spec: Model) -> None:
        key = read_key(endpoint)
        self._wire = WIRES[endpoint.protocol](endpoint, spec.reasoning_effort)
        self._client = Client(endpoint, spec, key)
        self._scrub = Scrubber(key)
        self._stall_seconds = spec.stall_seconds

    async def complete(self, request: Request) -> Response:
        try:
            draft = await _Exchange(self._client, self._wire, request, self._stall_seconds).run()
        except ProviderFault as fault:
            failure = ProviderFault(
                fault.kind,
                f"{whereabouts(self._wire.endpoint)}: {self._scrub.reason(str(fault))}",
                maybe_billed=fault.maybe_billed,
                retry_after=fault.retry_after,
                context_tokens=fault.context_tokens,
            )
        else:
            draft = with_spoken_call(draft, request.tools)
            return finish(draft, request.messages, self._wire.origin(request), self._scrub)
        # Raised out here so that it has no chain of causes, which may quote the key.
        raise failure

    async def close(self) -> None:
        await self._client.close()


class _Exchange:
    """One request, and its reply or its fault."""

    def __init__(self, client: Client, wire: Wire, request: Request, stall_seconds: float) -> None:
        self._client = client
        self._wire = wire
        self._stall_seconds = stall_seconds
        self._body = _encode(wire.render(request))
        self._left_out = wire.refused
        self._reader: Reader = wire.reader(request)
        self._events = 0

    async def run(self) -> Draft:
        try:
            await self._converse()
            return self._reader.draft()
        except self._client.status_error as error:
            complaint = complaint_of(error.body, error.status_code)
            return self._answer(complaint, error.response.headers)
        except ServerError as error:
            return self._answer(complaint_of(error.body), httpx2.Headers())
        except MALFORMED as error:
            reason = f"the reply is malformed ({type(error).__name__}: {error})"
            raise ProviderFault("passing", reason, maybe_billed=True) from None

    async def _converse(self) -> None:
        try:
            async with (
                asyncio.timeout(self._stall_seconds * STALLS_ON_PINGS_ALONE) as deadline,
                aclosing(await self._client.post(self._wire.path, self._body)) as response,
            ):
                if "text/event-stream" in response.headers.get("content-type", "").lower():
                    await self._read_stream(response, deadline)
                else:
                    await self._read_whole(response)
        except (self._client.connection_error, httpx2.RequestError, OSError) as error:
            # A reply that arrived whole is paid for, whatever became of the connection.
            if not self._reader.finished:
                wrapped = isinstance(error, self._client.connection_error)
                raise self._lost((wrapped and error.__cause__) or error) from None
        if not self._reader.finished:
            raise ProviderFault("passing", "the stream ended in mid-reply", maybe_billed=True)

    async def _read_stream(self, response: httpx2.Response, deadline: asyncio.Timeout) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = Trickle(response.stream, lambda: self._reader.finished)
        now = asyncio.get_running_loop().time
        renew_at = now() + self._stall_seconds
        async for event in httpx2.EventSource(response, max_event_size=LARGEST_REPLY_BYTES):
            _limit_size(response.num_bytes_downloaded)
            if self._reader.closed or not event.data or event.event in ("ping", "keepalive"):
                continue
            self._reader.feed(event.event, event.data)
            self._events += 1
            if self._reader.closed:
                deadline.reschedule(now() + LINGER_SECONDS)
            elif now() > renew_at:
                renew_at = now() + self._stall_seconds
                deadline.reschedule(now() + self._stall_seconds * STALLS_ON_PINGS_ALONE)

    async def _read_whole(self, response: httpx2.Response) -> None:
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            _limit_size(len(body))
        if body.lstrip().startswith(b"<"):
            raise ProviderFault("passing", "a web page came back instead of a model's reply")
        self._reader.load(decode(bytes(body)))

    def _answer(self, complaint: Complaint, headers: httpx2.Headers) -> Draft:
        """A refusal by a content filter is a reply. Any other complaint is a fault."""
        fault = classify(complaint, headers)
        fault.maybe_billed |= self._events > (0 if fault.kind == "passing" else OPENING_EVENTS)
        if fault.kind == "overflow":
            raise fault
        if complaint.status in (400, 422):
            for field, pattern in self._wire.dispensable.items():
                if field not in self._left_out and re.search(pattern, complaint.reason):
                    self._wire.refused |= {field}
                    raise ProviderFault("passing", f"{fault}; going on without {field}")
        if complaint.is_refusal:
            return Draft(ending="refused")
        raise fault

    def _lost(self, error: BaseException) -> ProviderFault:
        reason = str(error) or type(error).__name__
        if isinstance(error, NEVER_SENT):
            return ProviderFault("unreachable", f"cannot connect: {reason}")
        if isinstance(error, httpx2.TimeoutException | TimeoutError):
            silence = f"no progress for {self._stall_seconds:g} s (stall_seconds)"
            sent = not isinstance(error, httpx2.WriteTimeout)
            return ProviderFault("passing", silence, maybe_billed=sent)
        return ProviderFault("passing", f"the connection broke: {reason}", maybe_billed=True)


def _encode(body: Json) -> bytes:
    try:
        return to_json(body)
    except PydanticSerializationError:
        # The fast encoder stops at a lone surrogate, which no server would take either.
        return json.dumps(body, ensure_ascii=False).encode(errors="replace")


def _limit_size(size: int) -> None:
    if size > LARGEST_REPLY_BYTES:
        reason = f"the reply is longer than {LARGEST_REPLY_BYTES // 2**20} MB"
        raise ProviderFault("passing", reason, maybe_billed=True)
