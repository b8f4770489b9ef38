"""Carries the SDKs' requests over aiohttp, which reads a streamed reply several times as cheaply.

The SDKs' own aiohttp transport reports a connection that broke as one that was never made, so a
request that may have been billed would pass for free.
"""

import asyncio
import re
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import aiohttp
import httpx2
from aiohttp.http import HttpProcessingError

LONGEST_HEADER = 100 * 1024
ASK_AGAIN_SECONDS = 1.0


class Transport(httpx2.AsyncBaseTransport):
    """Goes straight to the host. Cookies, redirects and decompression are left to httpx."""

    def __init__(self, certificates: ssl.SSLContext | None, idle_seconds: float) -> None:
        self._certificates = certificates
        self._idle_seconds = idle_seconds

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        """Made on first use, since it needs the event loop."""
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                ssl=self._certificates or True, limit=0, keepalive_timeout=self._idle_seconds
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_field_size=LONGEST_HEADER,
        )

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        seconds = request.extensions["timeout"]
        with _as_httpx_errors():
            response = await self._session.request(
                request.method,
                str(request.url),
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
