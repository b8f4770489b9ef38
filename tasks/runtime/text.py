"""Bounds on text that goes into a prompt or the journal."""

MESSAGE_CHARS = 6_000
DETAIL_CHARS = 20_000


def clip(text: str, limit: int = MESSAGE_CHARS) -> str:
    """Keep the head and the tail of a long text, and replace what UTF-8 cannot hold."""
    if len(text) > limit:
        half = limit // 2
        text = f"{text[:half]}\n[… {len(text) - 2 * half} characters left out …]\n{text[-half:]}"
    return text.encode(errors="replace").decode()


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part.rstrip() for part in parts if part.strip())


def printed_by(who: str, output: str) -> str:
    return f"{who} printed:\n{clip(output)}" if output.strip() else ""
