"""Exact replacement in a text, with an error that helps when it misses."""

from difflib import get_close_matches

from atoll.agentsys.agent.workspace import ToolError


def replace_once(text: str, old: str, new: str) -> str:
    if "\r\n" in text and "\r" not in old + new:
        old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
    if not old:
        raise ToolError("`old` is empty. Give the text to replace, or use `write`.")
    if old == new:
        raise ToolError("`old` and `new` are the same, so nothing changed.")
    first = text.find(old)
    if first < 0:
        raise ToolError(f"`old` is not in the file, so nothing changed.{_nearest(text, old)}")
    if text.find(old, first + 1) >= 0:
        raise ToolError(
            "`old` is in the file more than once, so nothing changed. "
            "Include enough of the lines around it to single one out."
        )
    return text.replace(old, new)


def _nearest(text: str, old: str) -> str:
    lines = [line[:200] for line in text.splitlines()[:5000]]
    # The first line that is not there as it stands is where the agent's memory went wrong.
    wanted = [line[:200] for line in old.splitlines() if line.strip()] or [old[:200]]
    stray = next((line for line in wanted if line not in text), wanted[0])
    close = get_close_matches(stray, lines, n=1, cutoff=0.4)
    if not close:
        return " Use `read` to see it."
    at = lines.index(close[0])
    nearby = "\n".join(lines[max(at - 2, 0) : at + 3])
    return f" The nearest text, around line {at + 1}, is:\n{nearby}"
