"""How an event is spelt in the journal: as JSON, with only those of its files that changed."""

import json
import re
from collections.abc import Iterable
from typing import Any
from zlib import crc32

from pydantic import ConfigDict, TypeAdapter
from pydantic_core import to_json

from atoll.agentsys.journal.events import Event, Manifest

DELETED = ""
"""Stands for the hash of a file that is gone."""
USUAL_CHAIN = 250
"""Changes that a reader goes through, on average and at most, to reach a whole manifest."""
NEEDLESS_ESCAPE = r"\u00[2-7]"
"""A glob for a plain character that is spelt by its number, as a model may in its arguments."""

_EVENTS = TypeAdapter[Event](Event, config=ConfigDict(defer_build=True))

decode_arguments = json.JSONDecoder(strict=False).decode
"""Of a tool call, where a model may have left a line break unescaped."""


def encode(fields: dict[str, Any]) -> str:
    """From `model_dump`, since `model_dump_json` would garble a lone surrogate in a key."""
    try:
        return to_json(fields, ensure_ascii=True).decode()
    except ValueError:  # a lone surrogate, which only the slower encoder can escape
        return json.dumps(fields)


def decode(data: str | bytes) -> Event:
    """Raises ValueError."""
    try:
        event: Event = _EVENTS.validator.validate_json(data)
    except ValueError:  # likewise
        event = _EVENTS.validate_python(json.loads(data))
    return event


def plainest_part(text: str) -> str:
    """The longest stretch of it that JSON spells as it is, however often it is encoded."""
    return max(re.split(r'[^ -~]|["\\/]', text[:200]), key=len)


def changes_between(before: Manifest, after: Manifest) -> Manifest:
    changed = {path: digest for path, digest in after.items() if before.get(path) != digest}
    return changed | dict.fromkeys(sorted(before.keys() - after.keys()), DELETED)


def with_changes(manifest: Manifest, steps: Iterable[Manifest]) -> Manifest:
    files, has_new_paths = dict(manifest), False
    for changes in steps:
        for path, digest in changes.items():
            if digest == DELETED:
                files.pop(path, None)
            else:
                has_new_paths |= path not in files
                files[path] = digest
    return dict(sorted(files.items())) if has_new_paths else files


def is_due_whole(files: Manifest, base: int, changes: Manifest) -> bool:
    """Whole manifests keep chains short, and come so seldom that they cost little for each change.

    They fall by lot. By count, every fork from the end of a long chain would write one.
    """
    lot = crc32(ascii((base, changes)).encode())
    return lot % min(len(files), USUAL_CHAIN) < len(changes)
