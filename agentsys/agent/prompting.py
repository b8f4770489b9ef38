"""Renders the templates in `prompts/`."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

FIRST_NEEDED = ("system", "_parts", "assignment", "briefing", "feedback")


def render(name: str, /, **values: object) -> str:
    return _template(name).render(values).strip()


def compile_ahead() -> None:
    for name in FIRST_NEEDED:
        _template(name)


def clip(text: str, limit: int, note: str = "") -> str:
    """Keep the head and the tail of a text that is longer than `limit`."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half:,} characters cut{note} ...]\n{text[-half:]}"


def decode(content: bytes) -> str:
    return content.decode(errors="replace")


def _number(value: float | None) -> str:
    return "none" if value is None else f"{value:.10g}"


@cache
def _template(name: str) -> Template:
    template = _environment().get_template(f"{name}.jinja")
    template.globals = {}  # No prompt uses Jinja's own, which each rendering copies twice.
    return template


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("prompts")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"number": _number, "clip": clip, "decode": decode}
    return environment
