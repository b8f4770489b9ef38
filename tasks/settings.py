"""Layers of settings, laid one over another into a spec."""

import json
from copy import deepcopy
from typing import Any

from pydantic import ValidationError

from atoll.tasks.layers import Layer
from atoll.tasks.shapes import Key, dotted, inside, is_list
from atoll.tasks.spec import OFFLINE, Spec
from atoll.tasks.wording import shown, spec_error, suggest

_OF_THE_MODEL = ("price", "context_tokens")
_OF_THE_PROVIDER = ("base_url", "protocol", "api_key_env", "reasoning_effort")
_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}


class Settings:
    """Remembers which layer had the last word on each key."""

    def __init__(self, start: dict[str, Any] | None = None) -> None:
        defaults = {name: Spec.model_fields[name].default for name in ("features", "splits")}
        self._data: dict[str, Any] = deepcopy(start or defaults)
        self._layers: list[Layer] = []

    def lay(self, layer: Layer) -> None:
        declared = dict(self.get("params")) if isinstance(self.get("params"), dict) else {}
        for key, value in layer.settings:
            self._drop_dependants(key, value)
        for key, value in layer.settings:
            if key[0] == "params" and len(key) > 1 and declared:
                value = _as_declared(layer, key, value, declared)
            self._put(layer, key, deepcopy(value))
        self._layers.append(layer)

    def get(self, *key: str | int) -> Any:
        value: Any = self._data
        for part in key:
            try:
                value = value[part]
            except (LookupError, TypeError):
                return None
        return value

    def is_set(self, *key: str | int) -> bool:
        return any(layer.sets(*key) for layer in self._layers)

    def origin(self, *key: str | int) -> Layer:
        """Return the layer that last set the key; for a key that none set, the first."""
        # An index into `params` is text in an override, which cannot know that it meets a list.
        spellings = (key, tuple(map(str, key)))
        setters = [layer for layer in self._layers if any(layer.sets(*k) for k in spellings)]
        return setters[-1] if setters else self._layers[0]

    def spec(self) -> Spec:
        try:
            spec = Spec.model_validate(self._data)
        except ValidationError as error:
            raise spec_error(error, Spec, self._where) from None
        for layer in self._layers:
            _refuse_broken_text(layer)
        return spec

    def _where(self, key: Key) -> str:
        setter = key if self.is_set(*key) or len(key) < 2 else key[:-1]
        return self.origin(*setter).where(key)

    def _drop_dependants(self, key: Key, value: Any) -> None:
        """Forget what earlier layers said that would be wrong beside this setting."""
        old = self.get(*key)
        if key in (("description",), ("description_file",)) and value is not None:
            self._drop((), "description", "description_file")
        if key == ("search", "policy") and old not in (None, value):
            self._drop(("search",), "policy_params")
        if key == ("model", "name"):
            self._drop((), "island_models")
        names_model = key[-1] == "name" and key[0] in ("model", "judge", "island_models")
        if names_model and old not in (None, OFFLINE, value):
            self._drop(key[:-1], *_OF_THE_MODEL)
            if str(old).partition("/")[0] != str(value).partition("/")[0]:
                self._drop(key[:-1], *_OF_THE_PROVIDER)

    def _drop(self, section: Key, *names: str) -> None:
        if isinstance(holder := self.get(*section), dict):
            for name in names:
                holder.pop(name, None)

    def _put(self, layer: Layer, key: Key, value: Any) -> None:
        holder: Any = self._data
        for depth in range(1, len(key)):
            slot = _slot(layer, holder, key[:depth])
            if holder[slot] is None:
                holder[slot] = [] if is_list(inside(Spec, *key[:depth])) else {}
            holder = holder[slot]
        holder[_slot(layer, holder, key)] = value


def _refuse_broken_text(layer: Layer) -> None:
    """A shell's stray byte, or an escape in YAML, can make text that no journal can hold."""
    for key, value in layer.settings:
        try:
            json.dumps([key, value], ensure_ascii=False, default=str).encode()
        except UnicodeEncodeError:
            raise layer.error(key, "this is not valid UTF-8 text.") from None


def _slot(layer: Layer, holder: Any, key: Key) -> str | int:
    """Make room in `holder` for the last part of `key`, and return its place."""
    name = str(key[-1])
    if isinstance(holder, dict):
        holder.setdefault(name, None)
        return name
    if not isinstance(holder, list):
        raise layer.error(key, f"{dotted(key[:-1])} is {shown(holder)}, which has no keys.")
    if name not in map(str, range(len(holder) + 1)):
        raise layer.error(
            key,
            f"{dotted(key[:-1])} is a list of {len(holder)}. "
            f"Give a position, counting from 0; {len(holder)} adds an item.",
        )
    if int(name) == len(holder):
        holder.append(None)
    return int(name)


def _as_declared(layer: Layer, key: Key, value: Any, declared: dict[str, Any]) -> Any:
    name = str(key[1])
    if name not in declared:
        raise layer.error(key[:2], f"the task has no such parameter. {suggest(name, declared)}")
    if isinstance(declared[name], bool) and isinstance(value, str):
        return _SWITCHES.get(value.lower(), value)
    return value
