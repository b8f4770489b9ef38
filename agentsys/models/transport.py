"""Carries the SDKs' requests over aiohttp, which reads a streamed reply several times as cheaply.

The SDKs' own aiohttp transport reports a connection that broke as one that was never made, so a
request that may have been billed would pass for free.
"""

import asyncio
import re
import selectors
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from weakref import WeakSet

import aiohttp
import httpx2
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError
from yarl import URL

LONGEST_HEADER = 100 * 1024
ASK_AGAIN_SECONDS = 1.0
READ_AHEAD_BYTES = 128 * 2**20
"""Any reply fits. Over TLS, uvloop drops the end of one if the server hangs up during a pause."""


class Transport(httpx2.AsyncBaseTransport):
    """Goes straight to the host. Cookies, redirects and decompression are left to httpx."""

    def __init__(self, certificates: ssl.SSLContext | None, idle_seconds: float) -> None:
        self._certificates = certificates
        self._idle_seconds = idle_seconds

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        """Made on first use, since it needs the event loop."""
        return aiohttp.ClientSession(
            connector=_Connector(
                ssl=self._certificates or True, limit=0, keepalive_timeout=self._idle_seconds
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_field_size=LONGEST_HEADER,
            read_bufsize=READ_AHEAD_BYTES // 2,  # It pauses at twice this.
        )

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        seconds = request.extensions["timeout"]
        with _as_httpx_errors():
            response = await self._session.request(
                request.method,
                URL(str(request.url), encoded=True),  # or aiohttp would undo some escapes
                headers=request.headers.multi_items(),
                data=_Upload(request.content, seconds["write"]),
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(
                    connect=seconds["connect"], sock_read=seconds["read"]
                ),
            )
        return httpx2.Response(
            response.status, headers=response.raw_headers, stream=_Download(response)
        )

    async def aclose(self) -> None:
        await self._session.close()


class _Connector(aiohttp.TCPConnector):
    """aiohttp would reuse a connection that the server has given up, at the cost of a request."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._used = WeakSet[ResponseHandler]()

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        while True:
            connection = await super().connect(*args, **kwargs)
            protocol = connection.protocol
            assert protocol is not None
            # A new one may well have something to read: the end of the TLS handshake.
            if protocol not in self._used or _is_quiet(protocol):
                self._used.add(protocol)
                return connection
            connection.close()


def _is_quiet(protocol: ResponseHandler) -> bool:
    """Whether nothing has come since the last reply. A busy loop has yet to see a hang-up."""
    link = protocol.transport and protocol.transport.get_extra_info("socket")
    if protocol.should_close or not link:
        return False
    with selectors.DefaultSelector() as selector:
        selector.register(link, selectors.EVENT_READ)
        return not selector.select(timeout=0)


class _UploadStalled(TimeoutError):
    pass


class _Upload(aiohttp.BytesPayload):
    """aiohttp's own clock starts only once the whole request has left."""

    def __init__(self, content: bytes, seconds: float) -> None:
        super().__init__(content)
        self._seconds = seconds

    async def write_with_length(self, writer: Any, content_length: int | None) -> None:
        try:
            async with asyncio.timeout(self._seconds):
                await super().write_with_length(writer, content_length)
        except TimeoutError:
            writer.transport.abort()  # A polite close would go on sending.
            raise _UploadStalled from None


class _Download(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        content = self._response.content
        with _as_httpx_errors():
            while not (error := content.exception()):
                if content.at_eof():
                    return
                if batch := await self._read():
                    yield batch
            # aiohttp puts an error ahead of what came before it, which may be a whole reply.
            content.set_exception(None)  # type: ignore[arg-type]
            yield content.read_nowait()
            raise error

    async def _read(self) -> bytes:
        """aiohttp hangs up on a garbled chunk, but tells only a reader that asks again."""
        try:
            async with asyncio.timeout(ASK_AGAIN_SECONDS) as wait:
                return await self._response.content.readany()
        except TimeoutError:
            if not wait.expired():
                raise
            return b""
        except RuntimeError:
            raise httpx2.ReadError("a chunk of the reply is garbled") from None

    async def aclose(self) -> None:
        self._response.release()


@contextmanager
def _as_httpx_errors() -> Iterator[None]:
    """Only the first three say that the model cannot have started."""
    try:
        yield
    except (aiohttp.ClientConnectorError, aiohttp.InvalidURL) as error:
        raise httpx2.ConnectError(_reason(error.__cause__ or error)) from None
    except aiohttp.ConnectionTimeoutError:
        raise httpx2.ConnectTimeout("timed out") from None
    except _UploadStalled:
        raise httpx2.WriteTimeout("timed out") from None
    except TimeoutError:
        raise httpx2.ReadTimeout("timed out") from None
    except aiohttp.ServerDisconnectedError:
        raise httpx2.ReadError("the server hung up") from None
    except (aiohttp.ClientError, HttpProcessingError) as error:
        raise httpx2.ReadError(_reason(error)) from None


def _reason(error: BaseException) -> str:
    """Some errors quote the URL, whose query is never shown."""
    return re.sub(r"\?\S+", "", str(error))
