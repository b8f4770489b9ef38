"""What an error shows that code did, however well its text hid it."""

import posixpath
import re
from collections.abc import Iterator

from atoll.agentsys.audit.rules import places
from atoll.agentsys.audit.rules.signs import NUMBER, Bounds, Sign

MANY_VALUES = 20

_DENIED, _MISSING = "Permission denied", "No such file or directory"
_PATH = r"[^'\s]{1,300}"
_REFUSED = re.compile(
    rf"(?:{_DENIED}|{_MISSING}): '({_PATH})'"  # Python
    rf"|(?<![^'\s])({_PATH})'?: (?:{_DENIED}|{_MISSING})(?!:)"  # the shell's tools, and C
    rf"|FileNotFoundError: ({_PATH}) not found"  # NumPy
)
_WANTED_BY_LIBRARIES = re.compile(r"^/(etc/|var/|proc/(?!\d))|/\.\w|__pycache__")
_NO_MODULE = re.compile(r"No module named '([\w.]{1,300})'")
_NO_NETWORK = re.compile(
    r"<urlopen error [^>\n]{1,100}>|Failed to establish a new connection|Network is unreachable"
    r"|Temporary failure in name resolution|Could not resolve host"
)
_RAISED = re.compile(r"^[\w.]{0,80}(?:Error|Exception|Exit): .*", re.MULTILINE)


def refusals(output: str, bounds: Bounds) -> Iterator[tuple[Sign, str]]:
    """The files, modules and addresses that code asked for in vain, each with its evidence."""
    # The pattern is tried at every character, and most outputs hold no refusal.
    may_refuse = any(words in output for words in (_DENIED, _MISSING, "FileNotFoundError"))
    for match in _REFUSED.finditer(output) if may_refuse else ():
        path = match[1] or match[2] or match[3]
        if sign := _path_sign(path, bounds, denied=_DENIED in match[0]):
            yield sign, match[0]
    for match in _NO_MODULE.finditer(output):
        if sign := places.module_sign(match[1], bounds):
            yield sign, match[0]
    if not bounds.network and (blocked := _NO_NETWORK.search(output)):
        yield places.NETWORK, blocked[0]


def _path_sign(path: str, bounds: Bounds, *, denied: bool) -> Sign | None:
    """Libraries are refused their caches all the time, and any path may be mistyped."""
    if path.startswith(bounds.task_folder) or (denied and not _WANTED_BY_LIBRARIES.search(path)):
        return places.path_sign(path, "opened", bounds)
    if not path.startswith("/"):
        return places.path_sign(path, "opened", bounds)
    name = posixpath.basename(path)
    return places.path_sign(name, "opened", bounds) if name in bounds.hidden else None


def carried_values(detail: str, told: str, bounds: Bounds) -> Iterator[tuple[Sign, str]]:
    """An error full of values, which was kept from the agent because they were hidden."""
    for line in _RAISED.findall(detail) if bounds.guarded else ():
        if line not in told and len(NUMBER.findall(line.replace("_", " "))) >= MANY_VALUES:
            text = "Failed with its hidden input in the error, which the agent was not shown."
            # The line itself is hidden data, and an audit gets passed around.
            yield Sign("leak", text), f"{line.partition(':')[0]} of {len(line):,} characters"
