"""What became of a request, when the connection is what went wrong."""

import asyncio
import gzip
import json
import re
import shutil
import socket
import socketserver
import ssl
import subprocess
import time
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from http.client import parse_headers
from threading import Event, Thread

import pytest

from atoll.agentsys.engine.together import run_to_end
from atoll.agentsys.models import sdk, transport
from atoll.agentsys.models.connect import connect
from atoll.agentsys.models.endpoint import Endpoint
from atoll.agentsys.models.interface import Prompt, ProviderFault
from atoll.agentsys.models.profile import profile_of
from atoll.tasks.spec import Model
from tests.models.talk import ask, fault_of

HEAD = b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\n"
CHUNKED = HEAD + b"transfer-encoding: chunked\r\n\r\n"
WORD, END = (
    f"data: {json.dumps({'choices': [choice]})}\n\n".encode()
    for choice in ({"delta": {"content": "ok"}}, {"finish_reason": "stop"})
)


def chunks(*parts):
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts)


WHOLE = CHUNKED + chunks(WORD, END, b"")
TIMED_OUT = b"HTTP/1.1 408 Idle\r\ncontent-length: 0\r\n\r\n"
on_both_loops = pytest.mark.parametrize("run", [asyncio.run, run_to_end])


def saying(*parts, pause=0.0, heard=None):
    """A server that reads a request, sends these parts, and hangs up."""

    async def attend(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.search(rb"(?i)length: (\d+)", head)[1]))
        if heard is not None:
            heard.append(head)
        for part in parts:
            await asyncio.sleep(pause)
            writer.write(part)
        writer.close()

    return attend


def provider_at(url, **settings):
    known = {"context_tokens": 100_000, "price": {"input": 0, "output": 0}}
    return connect(profile_of(Model(name="openai/m", base_url=url, **known, **settings)))


@asynccontextmanager
async def talking_to(url):
    provider = provider_at(url, stall_seconds=5)
    try:
        yield provider
    finally:
        await provider.close()


def certified(folder, address):
    """A server's side of TLS. Its certificate is left in the folder."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out certificate"
    command = ["openssl", *request.split(), "-addext", f"subjectAltName=IP:{address}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate", folder / "key")
    return context


@pytest.fixture(params=["http", "https"])
def context(request, tmp_path, monkeypatch):
    if request.param == "http":
        return None
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))
    return certified(tmp_path, "127.0.0.1")


@pytest.fixture
def listen(stack):
    async def start(attend, **options):
        server = await asyncio.start_server(attend, "127.0.0.1", 0, **options)
        stack.callback(server.close)
        return f"127.0.0.1:{server.sockets[0].getsockname()[1]}"

    return start


@pytest.fixture
def reach(stack):
    def start(url, **settings):
        provider = provider_at(url, **settings)
        stack.push_async_callback(provider.close)
        return provider

    return start


@pytest.mark.parametrize("pause", [0, 0.002])
async def test_a_reply_broken_anywhere_is_whole_or_counts_as_spent(
    listen, reach, monkeypatch, pause
):
    monkeypatch.setattr(transport, "ASK_AGAIN_SECONDS", 0.005)
    servers = [saying(WHOLE[:at], pause=pause) for at in range(len(WHOLE))]
    servers += [saying(WHOLE[:at], b"\0", WHOLE[at:], pause=pause) for at in range(len(WHOLE))]
    remaining = iter(servers)
    address = await listen(lambda *ends: next(remaining)(*ends))
    provider, outcomes = reach(f"http://{address}?v=7"), []
    for _ in servers:
        try:
            outcomes.append((await provider.complete(ask())).reply.text)
        except ProviderFault as fault:
            assert "v=7" not in str(fault)
            outcomes.append((fault.kind, fault.maybe_billed))

    assert set(outcomes) == {"ok", ("passing", True)}
    assert outcomes.index("ok") == WHOLE.index(END) + len(END)


async def test_a_reply_stands_though_the_connection_breaks_during_a_pause(
    listen, reach, monkeypatch
):
    monkeypatch.setattr("atoll.agentsys.models.trickle.READS_A_SECOND", 1)
    address = await listen(saying(CHUNKED, chunks(WORD), chunks(END), pause=0.02))
    assert (await reach(f"http://{address}").complete(ask())).reply.text == "ok"


async def test_a_compressed_reply_with_a_long_header_is_read(listen, reach):
    head = HEAD + b"content-encoding: gzip\r\nx-long: %s\r\n\r\n" % (b"x" * 50_000)
    address = await listen(saying(head, gzip.compress(WORD + END)))
    assert (await reach(f"http://{address}").complete(ask())).reply.text == "ok"


async def test_a_request_that_cannot_leave_is_free_and_never_arrives(reach):
    size = 30_000_000
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        provider = reach(f"http://127.0.0.1:{deaf.getsockname()[1]}", stall_seconds=0.3)
        fault = await fault_of(provider, ask(Prompt("x" * size)))
        with deaf.accept()[0] as connection, connection.makefile("rb") as stream:
            arrived = await asyncio.to_thread(stream.read, size)

    assert (fault.kind, fault.maybe_billed) == ("passing", False)
    assert "stall_seconds" in str(fault)
    assert len(arrived) < size


async def test_a_request_that_left_and_met_silence_counts_as_spent(reach):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        provider = reach(f"http://127.0.0.1:{deaf.getsockname()[1]}", stall_seconds=0.5)
        async with asyncio.timeout(4):
            fault = await fault_of(provider)
    assert (fault.kind, fault.maybe_billed) == ("passing", True)


async def test_a_handshake_that_stalls_is_free(reach, monkeypatch):
    monkeypatch.setattr(sdk, "CONNECT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        fault = await fault_of(reach(f"https://127.0.0.1:{deaf.getsockname()[1]}"))
    assert (fault.kind, fault.maybe_billed) == ("unreachable", False)


@pytest.mark.parametrize(
    ("name", "trusted", "expected"),
    [("127.0.0.1", True, "ok"), ("127.0.0.1", False, "unreachable"), ("::1", True, "unreachable")],
)
def test_only_a_trusted_certificate_for_the_host_will_do(
    tmp_path, monkeypatch, name, trusted, expected
):
    context = certified(tmp_path, name)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))

    async def talk():
        async with await asyncio.start_server(saying(WHOLE), "127.0.0.1", ssl=context) as server:
            provider = provider_at(f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}")
            try:
                return (await provider.complete(ask())).reply.text
            except ProviderFault as fault:
                assert "certificate verify failed" in str(fault)
                return fault.kind
            finally:
                await provider.close()

    assert run_to_end(talk()) == expected


@pytest.mark.parametrize("exempt", [False, True])
async def test_a_proxy_carries_what_no_proxy_does_not_exempt(listen, reach, monkeypatch, exempt):
    direct, proxied = [], []
    address = await listen(saying(WHOLE, heard=direct))
    monkeypatch.setattr(Endpoint, "loopback", False)
    monkeypatch.setenv("http_proxy", f"http://{await listen(saying(WHOLE, heard=proxied))}")
    monkeypatch.setenv("no_proxy", "127.0.0.0/8" if exempt else "")
    assert (await reach(f"http://{address}").complete(ask())).reply.text == "ok"
    assert (len(direct), len(proxied)) == (exempt, not exempt)


async def test_a_url_arrives_with_its_escapes_as_they_were(listen, reach):
    heard = []
    address = await listen(saying(WHOLE, heard=heard))
    await reach(f"http://{address}/arn%3Aa%2Fb%40?v=c%2Fd%3A").complete(ask())
    assert heard[0].split()[1] == b"/arn%3Aa%2Fb%40/chat/completions?v=c%2Fd%3A"


async def test_an_error_is_read_no_further_than_its_start(listen, reach):
    async def attend(reader, writer):
        writer.write(b"HTTP/1.1 401 No\r\n\r\n" + b"wrong key " * 300_000)
        with closing(writer), suppress(ConnectionError):
            await reader.read()

    fault = await fault_of(reach(f"http://{await listen(attend)}", stall_seconds=1))
    assert (fault.kind, fault.maybe_billed) == ("fatal", False)
    assert "401 wrong key" in str(fault)


@contextmanager
def serving_aside(attend, context=None):
    """A server that goes on while the event loop is busy. Gives its URL."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            link = context.wrap_socket(self.request, server_side=True) if context else self.request
            with link, link.makefile("rb") as stream:
                while stream.readline():
                    stream.read(int(parse_headers(stream)["content-length"]))
                    if attend(link) == "hang up":
                        return

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"{'https' if context else 'http'}://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@on_both_loops
@pytest.mark.parametrize(
    ("farewell", "noticed", "connections"),
    [(None, True, 1), (b"", False, 2), (TIMED_OUT, False, 2), (TIMED_OUT, True, 2)],
    ids=["kept", "hang-up", "408 unread", "408 read"],
)
def test_a_connection_is_used_again_unless_the_server_has_given_it_up(
    run, context, farewell, noticed, connections
):
    links, answered, given_up = [], Event(), Event()

    def attend(link):
        links.append(link)
        link.sendall(WHOLE.replace(b"connection: close\r\n", b""))
        answered.wait(5)
        if len(links) == 1 and farewell:
            link.sendall(farewell)
        elif len(links) == 1 and farewell is not None:
            socket.socket.shutdown(link, socket.SHUT_WR)
        given_up.set()

    async def talk(url):
        async with talking_to(url) as provider:
            await provider.complete(ask())
            answered.set()
            given_up.wait(5)
            time.sleep(0.05)  # The loop is busy, and sees nothing arrive.
            if noticed:
                await asyncio.sleep(0.02)
            return (await provider.complete(ask())).reply.text

    with serving_aside(attend, context) as url:
        assert run(talk(url)) == "ok"
    assert len(set(links)) == connections


@on_both_loops
def test_a_long_reply_is_whole_though_the_server_hangs_up_before_it_is_read(run, context):
    words = 20_000

    def attend(link):
        link.sendall(HEAD + b"\r\n" + WORD * words + END)
        return "hang up"

    async def talk(url):
        async with talking_to(url) as provider:
            return (await provider.complete(ask())).reply.text

    with serving_aside(attend, context) as url:
        assert len(run(talk(url))) == len("ok") * words
