"""What became of a request, when the connection is what went wrong."""

import asyncio
import gzip
import json
import re
import shutil
import socket
import ssl
import subprocess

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


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
@pytest.mark.parametrize(
    ("name", "trusted", "expected"),
    [("127.0.0.1", True, "ok"), ("127.0.0.1", False, "unreachable"), ("::1", True, "unreachable")],
)
def test_only_a_trusted_certificate_for_the_host_will_do(
    tmp_path, monkeypatch, name, trusted, expected
):
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out certificate"
    command = ["openssl", *request.split(), "-addext", f"subjectAltName=IP:{name}"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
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
