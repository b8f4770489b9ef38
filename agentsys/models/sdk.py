"""The vendors' clients, set up to send one request to one place, and nothing else."""

from types import ModuleType
from typing import Any

import httpx2

from atoll.agentsys.models.endpoint import Endpoint
from atoll.tasks.spec import Model

CONNECT_SECONDS = 5
# The SDKs also fill headers from the environment, which are meant for the vendor alone.
NEUTRAL_HEADERS = ("accept", "content-type", "user-agent", "anthropic-version")


class Client:
    def __init__(self, endpoint: Endpoint, spec: Model, key: str | None) -> None:
        timeout = httpx2.Timeout(spec.stall_seconds, connect=CONNECT_SECONDS, pool=None)
        http = httpx2.AsyncClient(
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            follow_redirects=False,
            # A proxy cannot reach this machine's loopback, and has no business with its traffic.
            mounts={f"all://{httpx2.URL(endpoint.url).netloc.decode()}": None}
            if endpoint.loopback
            else None,
        )
        settings: dict[str, Any] = {
            # Given no key, an SDK would go looking for one.
            "api_key": key or "unused",
            "base_url": endpoint.url,
            "default_query": dict(endpoint.query),
            "http_client": http,
            "max_retries": 0,
            "timeout": timeout,
        }
        sdk: ModuleType
        self._client: Any
        if endpoint.vendor == "anthropic":
            import anthropic

            sdk, self._client = (
                anthropic,
                anthropic.AsyncAnthropic(open_telemetry=False, **settings),
            )
        else:
            import openai

            sdk, self._client = openai, openai.AsyncOpenAI(**settings)
        self.status_error: type[Any] = sdk.APIStatusError
        self.connection_error: type[Exception] = sdk.APIConnectionError

        inherited = self._client.default_headers if spec.base_url else {}
        self._headers = {
            name: sdk.omit for name in inherited if name.lower() not in NEUTRAL_HEADERS
        }
        self._headers["Authorization"] = f"Bearer {key}" if key else sdk.omit
        if key and endpoint.vendor == "anthropic" and not endpoint.official:
            self._headers["X-Api-Key"] = key  # The only header that older gateways read.

    async def post(self, path: str, body: bytes) -> httpx2.Response:
        """Bytes in and an unread response out: the SDKs' typed layers cost CPU on every item."""
        response: httpx2.Response = await self._client.post(
            path,
            content=body,
            cast_to=httpx2.Response,
            stream=True,
            options={"headers": self._headers},
        )
        return response

    async def close(self) -> None:
        await self._client.close()
