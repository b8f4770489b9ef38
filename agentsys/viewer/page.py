"""The page itself: served with links to its parts, or written with all of them inside."""

import posixpath
import re
import secrets
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined

STATIC = Path(__file__).with_name("static")
STYLES = ("base", "frame", "parts", "code", "views")

_STRICT = (
    "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
"""No text can become markup or script, even by a mistake in the page's own code."""
SERVED_POLICY = (
    f"{_STRICT}; script-src 'self'; style-src 'self'; font-src 'self'; connect-src 'self'; "
    "frame-ancestors 'none'"
)

_RELATIVE_IMPORT = re.compile(r'(?<=\bfrom ")\.[^"]+|(?<=^import ")\.[^"]+', re.MULTILINE)
_FONT = re.compile(r'(?<=url\(")\.\./([^"]+)')


def served(mode: Literal["run", "folder"]) -> str:
    return _render(mode=mode, styles=STYLES)


def standalone(embedded: Mapping[str, str]) -> str:
    """`embedded` holds base64 texts, by the id under which the page finds each."""
    nonce = secrets.token_urlsafe()
    styles = "\n".join((STATIC / f"styles/{name}.css").read_text("utf-8") for name in STYLES)
    modules = sorted(path.relative_to(STATIC).as_posix() for path in STATIC.rglob("*.js"))
    return _render(
        mode="report",
        nonce=nonce,
        policy=f"{_STRICT}; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; font-src data:",
        style=_FONT.sub(lambda url: _data("font/woff2", (STATIC / url[1]).read_bytes()), styles),
        imports={f"atoll/{name}": _module(name) for name in modules},
        licences=(STATIC / "vendor/LICENSES.txt").read_text("utf-8"),
        embedded=embedded,
    )


def _module(name: str) -> str:
    """A `data:` module has no place to be relative to, so it imports through the import map."""
    folder = posixpath.dirname(f"atoll/{name}")
    source = (STATIC / name).read_text("utf-8")
    source = _RELATIVE_IMPORT.sub(lambda path: posixpath.normpath(f"{folder}/{path[0]}"), source)
    return _data("text/javascript", source.encode())


def _data(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _render(**values: object) -> str:
    templates = Environment(
        loader=FileSystemLoader(STATIC.parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template("page.html.jinja").render(values)
