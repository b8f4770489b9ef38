"""Where a model is served, which protocol it speaks there, and which key it takes."""

import ipaddress
import os
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from urllib.parse import SplitResult, parse_qsl, urlsplit

from atoll.tasks.spec import USUAL_KEYS, Model, SpecError

VENDOR_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
# People paste the address of the whole route, but each SDK adds its own part again.
ROUTES = {"openai": r"(/chat/completions|/responses)?/*$", "anthropic": r"(/v1(/messages)?)?/*$"}
SECRET_PARAMETER = re.compile(r"key|token|secret|password|auth|^sig", re.IGNORECASE)


@dataclass(frozen=True)
class Endpoint:
    vendor: str
    model: str
    """The name that the server knows it by."""
    protocol: Literal["responses", "chat", "anthropic"]
    url: str
    """Without its query, so fit to show."""
    query: tuple[tuple[str, str], ...]
    key_variable: str | None
    url_variable: str | None
    """The environment variable that gave the URL, if one did."""

    @cached_property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @cached_property
    def official(self) -> bool:
        return self.host == urlsplit(VENDOR_URLS[self.vendor]).hostname

    @property
    def loopback(self) -> bool:
        try:
            address = ipaddress.ip_address(self.host)
        except ValueError:
            return self.host == "localhost"
        return address.is_loopback or address.is_unspecified


def endpoint_of(model: Model, key: str = "model") -> Endpoint:
    vendor, _, name = model.name.partition("/")
    if model.protocol and vendor != "openai":
        raise SpecError(f"{key}.protocol applies only to openai/… models. Remove it.")

    url_variable = f"{vendor.upper()}_BASE_URL"
    inherited = None if model.base_url else os.environ.get(url_variable)
    chosen = model.base_url or inherited
    url = _parse(chosen or VENDOR_URLS[vendor], url_variable if inherited else f"{key}.base_url")
    usual_key = None if model.base_url else USUAL_KEYS[vendor]
    elsewhere = url.hostname != urlsplit(VENDOR_URLS[vendor]).hostname
    openai_protocol = model.protocol or ("chat" if model.base_url or elsewhere else "responses")
    return Endpoint(
        vendor=vendor,
        model=name,
        protocol=openai_protocol if vendor == "openai" else "anthropic",
        url=f"{url.scheme}://{url.netloc}{re.sub(ROUTES[vendor], '', url.path)}",
        query=tuple(parse_qsl(url.query)),
        key_variable=model.api_key_env or usual_key,
        url_variable=url_variable if inherited else None,
    )


def _parse(text: str, where: str) -> SplitResult:
    """No error repeats the URL, which may hold a key."""
    try:
        Model(base_url=text)  # The spec has not seen one that came from the environment.
        url = urlsplit(text)
        (url.hostname or "").encode("idna")
    except ValueError:
        raise SpecError(f"{where} is not a URL such as http://localhost:8000/v1.") from None
    if "@" in url.netloc or any(SECRET_PARAMETER.search(name) for name, _ in parse_qsl(url.query)):
        raise SpecError(
            f"{where} holds a credential, which would be saved with the run.\n"
            "Put the key in an environment variable, and name that in api_key_env."
        )
    return url


def read_key(endpoint: Endpoint, key: str = "model") -> str | None:
    """The API key, or None where the endpoint takes none."""
    variable = endpoint.key_variable
    if variable is None:
        return None
    secret = os.environ.get(variable, "").strip()
    if not secret:
        raise SpecError(
            f"{key}.name: {endpoint.vendor}/{endpoint.model} needs a key, but {variable} is not "
            f"set.\nExport it, or name another variable in {key}.api_key_env."
        )
    if not re.fullmatch(r"[!-~]+", secret):
        raise SpecError(
            f"{variable} holds a space, a line break or a character outside ASCII, so it cannot "
            "be sent as a key. Copy the key again."
        )
    return secret
