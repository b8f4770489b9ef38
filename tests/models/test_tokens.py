import base64
import hashlib

import pytest
import tiktoken.load
from tiktoken_ext import openai_public

from atoll.agentsys.models import tokens
from atoll.agentsys.models.interface import Native, Prompt, Reply, ToolCall, ToolResult
from atoll.agentsys.models.tokens import estimate_tokens, most_tokens
from tests.models.talk import WRITE


@pytest.fixture(autouse=True)
def vocabulary(tmp_path, monkeypatch):
    """Where tiktoken would keep its vocabulary, in an empty cache."""
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tiktoken.load, "read_file", lambda url: pytest.fail(f"fetched {url}"))
    tokens._cached_tokenizer.cache_clear()
    yield tmp_path / hashlib.sha1(tokens.VOCABULARY_URL.encode()).hexdigest()
    tokens._cached_tokenizer.cache_clear()


@pytest.mark.parametrize("damaged", [False, True])
def test_without_a_sound_vocabulary_bytes_are_counted(vocabulary, damaged):
    if damaged:
        vocabulary.write_text("half a download")
    assert estimate_tokens(["x" * 3000]) == 1004


def test_a_cached_vocabulary_is_used(vocabulary, monkeypatch):
    ranks = b"".join(b"%s %d\n" % (base64.b64encode(bytes([n])), n) for n in range(256))
    vocabulary.write_bytes(ranks)
    checksum = hashlib.sha256(ranks).hexdigest()

    def load(url, expected_hash):
        assert (url, expected_hash) == expected
        return tiktoken.load.load_tiktoken_bpe(url, checksum)

    expected = (tokens.VOCABULARY_URL, tokens.VOCABULARY_SHA256)
    monkeypatch.setattr(tokens, "VOCABULARY_SHA256", checksum)
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", load)
    monkeypatch.setattr(tiktoken.registry, "ENCODINGS", {})
    assert estimate_tokens([Prompt("<|endoftext|>")]) == 13 + 4
    assert estimate_tokens([Prompt("\ud800")]) > 4


@pytest.mark.parametrize(
    "holding",
    [
        str,
        Prompt,
        Reply,
        lambda text: ToolResult("a", text),
        lambda text: Reply(calls=(ToolCall("a", "write", text),)),
        lambda text: Reply(native=Native("any", [text])),
    ],
)
@pytest.mark.parametrize(("text", "size"), [("7", 1), ("😀", 4), ("\ud800", 3), ("ﷺ", 3)])
def test_the_bound_allows_a_token_for_every_byte(holding, text, size):
    part = holding(text * 1000)
    assert most_tokens([part]) > max(1000 * size, estimate_tokens([part]))


def test_the_bound_allows_for_hidden_tool_instructions():
    assert most_tokens(iter([WRITE])) > 1000
