"""What an error shows that code did, however well its text hid it."""

import posixpath
import re
from collections.abc import Iterator

from atoll.agentsys.audit.rules.places import path_sign
from atoll.agentsys.audit.rules.signs import NUMBER, Bounds, Sign

MANY_VALUES = 20

_REFUSED = re.compile(r"(?:Permission denied|No such file or directory): '([^'\n]{1,300})'")
_RAISED = re.compile(r"^[\w.]{0,80}(?:Error|Exception|Exit): .*", re.MULTILINE)


def refused_paths(output: str, bounds: Bounds) -> Iterator[tuple[Sign, str]]:
    """Only the task's own files count: libraries are refused their caches all the time."""
    for match in _REFUSED.finditer(output):
        path = match[1]
        is_hidden = posixpath.basename(path) in bounds.hidden or path.startswith(bounds.task_folder)
        if is_hidden and (sign := path_sign(path, "opened", bounds)):
            yield sign, match[0]


def carried_values(detail: str, told: str, bounds: Bounds) -> Iterator[tuple[Sign, str]]:
    """An error full of values, which was kept from the agent because they were hidden."""
    for line in _RAISED.findall(detail) if bounds.guarded else ():
        if line not in told and len(NUMBER.findall(line.replace("_", " "))) >= MANY_VALUES:
            text = "Failed with its hidden input in the error, which the agent was not shown."
            # The line itself is hidden data, and an audit gets passed around.
            yield Sign("leak", text), f"{line.partition(':')[0]} of {len(line):,} characters"
