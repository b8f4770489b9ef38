import asyncio
import inspect
import json
import socket
import threading

from tests.support.model_server import errors
from tests.support.model_server.chat import Chat
from tests.support.model_server.connection import Connection
from tests.support.model_server.messages import Messages
from tests.support.model_server.responses import Responses
from tests.support.model_server.script import Fail, Say, Seen, Tokens
from tests.support.model_server.transcript import (
    BYTES_PER_TOKEN,
    PrefixCache,
    Rejected,
    Transcript,
    require,
    size_of,
    tokens,
    truncate,
)

DIALECTS = {"chat": Chat, "responses": Responses, "anthropic": Messages}
PROTOCOLS = tuple(DIALECTS)
ROUTES = {"/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "anthropic"}
COMMON_FIELDS = ("model", "stream", "tools")
HALF_SAID = Say("Let me look.", [("read", {"path": "a file that is never read"})])
FLAWED_REPLIES = {
    "empty": Say(),
    "cut_off": Say(HALF_SAID.text, HALF_SAID.calls, ending="cut_off"),
    "refusal": Say("I cannot help with that.", ending="refused"),
    "no_usage": Say("Let me think.", usage=False),
    "bad_usage": Say("Let me think.", usage={"input_tokens": -5, "prompt_tokens": "many"}),
}


class ModelServer:
    """Serves `script(seen) -> Say | Fail` from a background thread. The script may be async.

    An exception in the script is raised again when the server stops.
    """

    def __init__(
        self,
        script,
        latency=0.0,
        context_tokens=None,
        *,
        record=True,
        stream=True,
        chunk_chars=64,
        reasoning_field="reasoning_content",
        port=0,
    ):
        self.script, self.latency, self.context_tokens = script, latency, context_tokens
        self.requests = []
        """Every valid request in order, unless `record` is off."""
        self.rejections = []
        """Why each request that broke a protocol's rules got its 400."""
        self.overflows = 0
        self.most_in_flight = 0
        self.port = port
        self._record, self._stream = record, stream
        self._dialects = {name: cls(chunk_chars, reasoning_field) for name, cls in DIALECTS.items()}
        self._cache = PrefixCache()
        self._in_flight = 0
        self._crash = None

    def settings(self, protocol):
        """The keys of a spec's `model`."""
        root = f"http://127.0.0.1:{self.port}"
        if protocol == "anthropic":
            return {"name": "anthropic/scripted", "base_url": root}
        return {"name": "openai/scripted", "base_url": f"{root}/v1", "protocol": protocol}

    def overrides(self, protocol):
        return [f"model.{key}={value}" for key, value in self.settings(protocol).items()]

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", self.port), backlog=1024)
        self.port = listener.getsockname()[1]
        ready = threading.Event()
        serving = self._serve(listener, ready)
        self._thread = threading.Thread(target=asyncio.run, args=(serving,), daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()
        if self._crash:
            raise self._crash

    async def _serve(self, listener, ready):
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._attend, sock=listener, backlog=1024, limit=2**22)
        ready.set()
        await self._stopping.wait()
        server.close()

    async def _attend(self, reader, writer):
        connection = Connection(reader, writer)
        try:
            while True:
                await self._handle(connection, *await connection.request())
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            pass
        except BaseException as error:  # noqa: BLE001 - carried to the test's own thread
            self._crash = self._crash or error
            connection.send(400, {"error": {"message": f"the script raised {error!r}"}})
        finally:
            connection.close()

    async def _handle(self, connection, path, headers, data):
        protocol = ROUTES.get(path.partition("?")[0])
        if protocol is None:
            return connection.send(404, {"error": {"message": f"no route {path}"}})
        dialect = self._dialects[protocol]
        try:
            seen, transcript = _read(protocol, dialect, path, headers, data)
        except (Rejected, ValueError, LookupError, TypeError) as error:
            self.rejections.append(repr(error))
            return connection.send(400, dialect.error(errors.INVALID, repr(error)))
        if self._record:
            self.requests.append(seen)
        wanted = transcript.tokens + (seen.max_output_tokens or 0)
        if self.context_tokens and wanted > self.context_tokens:
            self.overflows += 1
            answer = Fail("overflow")
        else:
            answer = await self._consult(seen)
        if isinstance(answer, Fail):
            return await self._fail(connection, answer, seen, transcript)
        return self._say(connection, answer, seen, transcript)

    async def _consult(self, seen):
        self._in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            answer = self.script(seen)
            if self.latency:
                await asyncio.sleep(self.latency)
            return await answer if inspect.isawaitable(answer) else answer
        finally:
            self._in_flight -= 1

    def _generate(self, say, seen, transcript):
        """Bill the request, and return the arguments for a dialect's `whole` or `events`."""
        blocks, ending = transcript.answer(say), say.ending
        size = size_of(blocks)
        output = max(1, tokens(size)) if say.output_tokens is None else say.output_tokens
        if seen.max_output_tokens and output > seen.max_output_tokens:
            output, ending = seen.max_output_tokens, "cut_off"
            blocks = truncate(blocks, output * BYTES_PER_TOKEN)
        elif ending == "cut_off" and say.calls:
            blocks = truncate(blocks, size - len(blocks[-1].text) // 2)
        seen.usage = Tokens(transcript.tokens, *self._cache.use(transcript), output)
        counted = self._dialects[seen.protocol].usage(seen.usage)
        return seen.body, blocks, ending, counted if say.usage is True else say.usage or None

    def _say(self, connection, say, seen, transcript):
        dialect, reply = self._dialects[seen.protocol], self._generate(say, seen, transcript)
        if self._stream and seen.body.get("stream"):
            text = "".join(map(dialect.frame, dialect.events(*reply)))
            connection.stream(text, start=True, end=True)
        else:
            connection.send(200, dialect.whole(*reply))

    async def _fail(self, connection, fail, seen, transcript):
        dialect = self._dialects[seen.protocol]
        headers = {} if fail.retry_after is None else {"retry-after": fail.retry_after}
        headers |= fail.headers
        if error := errors.error_for(fail.kind, dialect, seen):
            return connection.send(*error, headers)
        if fail.kind in FLAWED_REPLIES:
            return self._say(connection, FLAWED_REPLIES[fail.kind], seen, transcript)
        match fail.kind:
            case "overflow":
                given, cap = transcript.tokens, seen.max_output_tokens or 0
                window = self.context_tokens or max(given + cap - 1, 1024)
                connection.send(*errors.overflow(dialect, seen.protocol, given, cap, window))
            case "raw":
                connection.send(fail.status, fail.body, headers)
            case "html":
                connection.send(200, "<html>Sign in</html>", {"content-type": "text/html"})
            case "broken_json":
                connection.send(200, '{"choices": [{"mess')
            case "reset":
                connection.reset()
            case "stall":
                await connection.stall()
            case _:
                await self._break_stream(connection, fail.kind, seen, transcript)
        return None

    async def _break_stream(self, connection, kind, seen, transcript):
        dialect = self._dialects[seen.protocol]
        events = list(dialect.events(*self._generate(HALF_SAID, seen, transcript)))[:-3]
        if kind == "error_event":
            events.append(dialect.error_event())
        tidy = kind in ("short_stream", "error_event")
        connection.stream("".join(map(dialect.frame, events)), start=True, end=tidy)
        if kind == "broken_stream":
            connection.close()
        elif kind == "stalled_stream":
            await connection.stall()
        elif kind == "pings":
            await connection.ping()


def _read(protocol, dialect, path, headers, data):
    body = json.loads(data.decode(), parse_constant=int)
    unknown = body.keys() - {*COMMON_FIELDS, *dialect.fields}
    require(not unknown, f"unknown parameters: {sorted(unknown)}")
    require(body.get("tools") != [], "tools must not be an empty array")
    transcript = Transcript(protocol, body["model"], dialect.read(body))
    transcript.check()
    seen = Seen(
        protocol=protocol,
        model=body["model"],
        system=transcript.system(),
        messages=transcript.messages(),
        tools=[block.name for block in transcript.blocks if block.kind == "tool"],
        max_output_tokens=next((body[name] for name in dialect.cap_fields if name in body), None),
        headers=headers,
        body=body,
        path=path,
    )
    return seen, transcript
