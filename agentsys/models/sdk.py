"""The vendors' clients, set up to send one request to one place, and nothing else."""

import importlib
import ssl
from collections.abc import AsyncIterator
from typing import Any
from urllib.request import getproxies

import anyio
import httpx2

from atoll.agentsys.models.endpoint import Endpoint
from atoll.agentsys.models.transport import Transport
from atoll.tasks.spec import Model, SpecError

CONNECT_SECONDS = 5
IDLE_SECONDS = 4
"""Many servers hang up after five, and a request that crosses a hang-up counts as spent."""
LONGEST_ERROR_BYTES = 2**20
# The SDKs also fill headers from the environment, which are meant for the vendor alone.
NEUTRAL_HEADERS = ("accept", "content-type", "user-agent", "anthropic-version")


class Client:
    def __init__(self, endpoint: Endpoint, spec: Model, key: str | None) -> None:
        sdk = importlib.import_module(endpoint.vendor)
        anyio.get_available_backends()  # An import that the first request would otherwise wait for.
        http_client = _http_client(endpoint)
        http_client.event_hooks["response"].append(_cut_error_short)
        settings: dict[str, Any] = {
            # Given no key, an SDK would go looking for one.
            "api_key": key or "unused",
            "base_url": endpoint.url,
            "default_query": dict(endpoint.query),
            "http_client": http_client,
            "max_retries": 0,
            "timeout": httpx2.Timeout(spec.stall_seconds, connect=CONNECT_SECONDS, pool=None),
        }
        if endpoint.vendor == "anthropic":
            self._client = sdk.AsyncAnthropic(open_telemetry=False, **settings)
        else:
            self._client = sdk.AsyncOpenAI(**settings)
        self._url = endpoint.url
        self.status_error: type[Any] = sdk.APIStatusError
        self.connection_error: type[Exception] = sdk.APIConnectionError

        inherited = self._client.default_headers if spec.base_url else {}
        chosen = {"authorization": f"Bearer {key}" if key else sdk.omit}
        if key and endpoint.vendor == "anthropic" and not endpoint.official:
            chosen["x-api-key"] = key  # The only one that older gateways read.
        dropped = {name.lower() for name in inherited}.difference(NEUTRAL_HEADERS)
        self._headers = dict.fromkeys(dropped, sdk.omit) | chosen

    async def post(self, path: str, body: bytes) -> httpx2.Response:
        """Bytes in and an unread response out: the SDKs' typed layers cost CPU on every item."""
        response: httpx2.Response = await self._client.post(
            self._url + path,  # whole, or the SDK would parse the parts and join them each time
            content=body,
            cast_to=httpx2.Response,
            stream=True,
            options={"headers": self._headers},
        )
        return response

    async def close(self) -> None:
        await self._client.close()


async def _cut_error_short(response: httpx2.Response) -> None:
    """The SDKs read an error to its end, which may never come."""
    if not response.is_success:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Excerpt(response.stream)


class _Excerpt(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        room = LONGEST_ERROR_BYTES
        async for piece in self._stream:
            yield piece[:room]
            if (room := room - len(piece)) <= 0:
                return

    async def aclose(self) -> None:
        await self._stream.aclose()


def _certificates(endpoint: Endpoint) -> ssl.SSLContext | None:
    # Loading them takes 50 ms, and plain HTTP on loopback never meets one.
    if endpoint.loopback and endpoint.url.lower().startswith("http://"):
        return None
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise SpecError(f"Cannot load certificates: {error}. Check SSL_CERT_FILE.") from None


def _http_client(endpoint: Endpoint) -> httpx2.AsyncClient:
    certificates = _certificates(endpoint)
    # A proxy cannot reach this machine's loopback, and has no business with its traffic.
    if endpoint.loopback or not getproxies().keys() & {"http", "https", "all"}:
        return httpx2.AsyncClient(
            transport=Transport(certificates, IDLE_SECONDS), follow_redirects=False
        )
    try:
        # Slower, but it knows SOCKS and every form of NO_PROXY.
        return httpx2.AsyncClient(
            limits=httpx2.Limits(
                max_connections=None, max_keepalive_connections=None, keepalive_expiry=IDLE_SECONDS
            ),
            follow_redirects=False,
            verify=certificates or True,
        )
    except (ImportError, ValueError, httpx2.InvalidURL):
        raise SpecError(
            "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY names a proxy that cannot be used.\n"
            "Give an http:// URL, or install `socksio` for a socks5:// one."
        ) from None
