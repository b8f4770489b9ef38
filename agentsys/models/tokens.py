"""Token counts for what no provider has counted yet."""

import hashlib
import json
import os
import tempfile
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TypeAlias

from atoll.agentsys.models.interface import Message, Reply, Tool, ToolResult

Part: TypeAlias = str | Message | Tool

BYTES_PER_TOKEN = 3
"""Code and numbers are denser than prose, which has about four."""
LONGEST_TOKENIZED = 100_000
USUAL_FRAMING = 4
MOST_FRAMING = 32
MOST_REQUEST_PREAMBLE = 128
MOST_TOOL_PREAMBLE = 1024
"""Providers add instructions of their own, several hundred tokens, to a request with tools."""

VOCABULARY_URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
VOCABULARY_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"


def estimate_tokens(parts: Iterable[Part]) -> int:
    """A likely count, for deciding when to compact."""
    return sum(_estimate(text) + USUAL_FRAMING for part in parts for text in _texts(part))


def most_tokens(parts: Iterable[Part]) -> int:
    """An upper bound, for the dollar cap: no token is shorter than a byte."""
    parts = list(parts)
    preamble = MOST_TOOL_PREAMBLE if any(isinstance(part, Tool) for part in parts) else 0
    content = sum(_most_bytes(text) + MOST_FRAMING for part in parts for text in _texts(part))
    return MOST_REQUEST_PREAMBLE + preamble + content


def _texts(part: Part) -> Iterator[str]:
    match part:
        case str():
            yield part
        case Tool():
            yield part.name + json.dumps([part.description, dict(part.parameters)])
        case ToolResult():
            yield part.call + part.text
        case Reply():
            yield part.text
            # Quoted, because that is how arguments that are not JSON go back.
            yield from (call.id + call.name + json.dumps(call.arguments) for call in part.calls)
            if part.native:
                yield part.reasoning + json.dumps(part.native.content)
        case _:
            yield part.text


def _bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def _most_bytes(text: str) -> int:
    # Some tokenizers normalize first, which can turn one character into eighteen.
    return max(_bytes(text), _bytes(unicodedata.normalize("NFKC", text)))


def _estimate(text: str) -> int:
    tokenize = _cached_tokenizer()
    if tokenize and len(text) <= LONGEST_TOKENIZED:
        return len(tokenize(text))
    return -(-_bytes(text) // BYTES_PER_TOKEN)


@cache
def _cached_tokenizer() -> Callable[[str], list[int]] | None:
    """tiktoken downloads a vocabulary that is missing or damaged, so look before asking it."""
    default = os.path.join(tempfile.gettempdir(), "data-gym-cache")
    folder = os.environ.get("TIKTOKEN_CACHE_DIR", os.environ.get("DATA_GYM_CACHE_DIR", default))
    name = hashlib.sha1(VOCABULARY_URL.encode(), usedforsecurity=False).hexdigest()
    try:
        vocabulary = Path(folder, name).read_bytes()
    except OSError:
        return None
    if not folder or hashlib.sha256(vocabulary).hexdigest() != VOCABULARY_SHA256:
        return None

    import tiktoken

    return tiktoken.get_encoding("o200k_base").encode_ordinary
