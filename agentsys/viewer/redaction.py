"""Keeps out of a report what its reader should not get by accident."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from atoll.agentsys.journal.state import State
from atoll.agentsys.viewer.documents import Document, encode
from atoll.tasks.folder import home_folders
from atoll.tasks.spec import SHORTEST_SECRET, USUAL_KEYS

LEFT_OUT = "(left out of the report)"


class Redactor:
    def __init__(self, state: State, folder: Path) -> None:
        places, secrets = _places(state, folder), _secrets(state)
        self._stand_ins = places | dict.fromkeys(secrets, "[secret]")
        whole_paths = (
            rf"(?<![\w.]){re.escape(path)}(?![\w-])" for path in sorted(places, key=len)[::-1]
        )
        self._pattern = re.compile("|".join([*map(re.escape, secrets), *whole_paths]))
        self._spelt_in_json = [encode(needle)[1:-1] for needle in self._stand_ins]

    def encode(self, document: Document) -> str:
        """Few documents hold a secret or a path, and the rest need not be gone through."""
        text = encode(document, lambda _: LEFT_OUT)
        if any(needle in text for needle in self._spelt_in_json):
            return encode(self._redact(document), lambda _: LEFT_OUT)
        return text

    def _redact(self, value: Any) -> Any:
        match value:
            case str():
                return self._without_secrets(value)
            case dict():
                return {self._redact(key): self._redact(item) for key, item in value.items()}
            case list() | tuple():
                return list(map(self._redact, value))
        return value

    def _without_secrets(self, text: str) -> str:
        if any(needle in text for needle in self._stand_ins):
            return self._pattern.sub(lambda found: self._stand_ins[found[0]], text)
        return text


def _places(state: State, folder: Path) -> dict[str, str]:
    source = Path(state.task.source)
    places = {
        **{Path(origin).parent: "[task]" for origin in state.task.origins.values()},
        source.parent if source.suffix in (".yaml", ".yml") else source: "[task]",
        Path(sys.base_prefix): "[python]",
        Path(sys.prefix): "[python]",
        Path(__file__).parents[2]: "[atoll]",
        folder.absolute(): "[run]",
        **dict.fromkeys(home_folders(), "~"),
    }
    return {str(path): name for path, name in places.items() if len(path.parts) > 1}


def _secrets(state: State) -> list[str]:
    """The journal holds no key itself, but a program may have printed one that it was given."""
    names = set(USUAL_KEYS.values())
    for spec in (state.start.task.spec, state.spec):
        models = (spec.model, spec.judge, *spec.island_models)
        names.update(spec.sandbox.env, (m.api_key_env for m in models if m and m.api_key_env))
    values = [str(state.start.secret_seed), *(os.environ.get(name, "") for name in names)]
    return sorted((value for value in values if len(value) >= SHORTEST_SECRET), key=len)[::-1]
