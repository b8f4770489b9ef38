"""The form that an evaluator demands of a verdict: a JSON Schema, and a stranger's at that."""

import json
import math
from collections.abc import Iterator
from itertools import count
from typing import Any

from atoll.tasks.results import NoVerdict

MOST_CHARACTERS = 20_000
MOST_PARTS = 500
MOST_LEVELS = 16
MOST_FALSE_STARTS = 200
"""Brackets in a reply that may turn out to open no JSON."""

# Each of these costs one look at a value. A pattern or a remote reference could cost anything.
PLAIN_KEYWORDS = {
    *("type", "required", "enum", "const", "title", "description", "default", "examples"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems"),
}


class Misfit(Exception):
    """A reply does not fit the form. The message tells the model why."""


class Form:
    def __init__(self, text: str) -> None:
        """Raises NoVerdict for a schema that is wrong, or could be costly to apply."""
        from jsonschema import Draft202012Validator, SchemaError  # slow to import, seldom needed

        if len(text) > MOST_CHARACTERS:
            raise _refused(f"it has more than {MOST_CHARACTERS:,} characters")
        try:
            self._root, self._parts = json.loads(text), count(1)
            self.schema = self._expanded(self._root, level=1)
            Draft202012Validator.check_schema(self.schema)
        except (ValueError, RecursionError):
            raise _refused("it cannot be read as JSON") from None
        except SchemaError as error:
            raise _refused(error.message) from None
        self._validator = Draft202012Validator(self.schema)

    def fit(self, reply: str) -> str:
        """Return the verdict as JSON. Of several in a reply, the last counts. Raises Misfit."""
        values = list(_values_in(reply))
        if not values:
            raise Misfit("It holds no complete JSON value with finite numbers.")
        if error := next(self._validator.iter_errors(values[-1]), None):
            raise Misfit(f"At {error.json_path}: {error.message}")
        # JSON can spell half of a surrogate pair, which is no text.
        return json.dumps(values[-1], ensure_ascii=False).encode(errors="replace").decode()

    def _expanded(self, schema: Any, level: int) -> Any:
        """Copy a schema with its references written out, so that the limits cover them."""
        if level > MOST_LEVELS or next(self._parts) > MOST_PARTS:
            raise _refused(f"it has more than {MOST_LEVELS} levels or {MOST_PARTS} parts")
        if not isinstance(schema, dict):
            return schema
        copy: dict[str, Any] = {}
        for keyword, value in schema.items():
            match keyword, value:
                case "properties", dict():
                    copy[keyword] = {name: self._expanded(value[name], level + 1) for name in value}
                case "anyOf", list():
                    copy[keyword] = [self._expanded(part, level + 1) for part in value]
                case "items" | "additionalProperties", _:
                    copy[keyword] = self._expanded(value, level + 1)
                case "$ref", str():
                    copy["allOf"] = [self._expanded(self._definition(value), level + 1)]
                case _ if keyword in PLAIN_KEYWORDS:
                    copy[keyword] = value
                case _ if keyword not in ("$defs", "$schema"):
                    raise _refused(f"this use of {keyword!r} is not supported")
        return copy

    def _definition(self, reference: str) -> Any:
        definitions, name = self._root.get("$defs"), reference.removeprefix("#/$defs/")
        if name == reference or not isinstance(definitions, dict) or name not in definitions:
            raise _refused(f"{reference!r} is not in its own $defs")
        return definitions[name]


def _refused(why: str) -> NoVerdict:
    return NoVerdict(f"ask_model cannot use this schema: {why}.")


def _values_in(reply: str) -> Iterator[Any]:
    """The whole reply if that is JSON, or else the objects and arrays among its prose."""
    decoder = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, strict=False)
    reply, end, false_starts = reply.strip(), 0, 0
    for start in (index for index, mark in enumerate(reply) if mark in "{[" or index == 0):
        if start < end or false_starts > MOST_FALSE_STARTS:
            continue
        try:
            value, end = decoder.raw_decode(reply, start)
        except (ValueError, RecursionError):
            false_starts += 1
            continue
        if isinstance(value, dict | list) or end == len(reply):
            yield value


def _finite(text: str) -> float:
    """NaN would pass every bound in a schema."""
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value
