"""A JSON Schema of `task.yaml`, for editors. The loader stays the judge of what is valid."""

import ast
import inspect
import json
from itertools import pairwise
from typing import Any, TypeAlias

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from atoll.tasks import spec
from atoll.tasks.shapes import Shape, inside, spelt_out
from atoll.tasks.spec import Objective, Spec
from atoll.tasks.syntax import parse_python

FILE_NAME = "task.schema.json"

Schema: TypeAlias = dict[str, Any]

_GOAL_SPELLINGS = "^(min|max|Min|Max|MIN|MAX)(imi[sz]e|imum|IMI[SZ]E|IMUM)?$"


def as_text() -> str:
    return json.dumps(task_schema(), indent=2, ensure_ascii=False) + "\n"


def task_schema() -> Schema:
    """In draft 7, which editors know best."""
    top = Spec.model_json_schema(ref_template="#/definitions/{model}", schema_generator=_Generator)
    definitions = top.pop("$defs")
    for name, section in {**definitions, "Spec": top}.items():
        _finish(section, getattr(spec, name))
    definitions["Model"] = _either(definitions["Model"], {"type": "string"})
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **top,
        "title": "Atoll task",
        "anyOf": [{"required": [key]} for key in ("description", "description_file")],
        "definitions": definitions,
    }


def _finish(section: Schema, model: type[BaseModel]) -> None:
    descriptions = _docstrings(model)
    for key, field in section["properties"].items():
        default = {"default": field.pop("default")} if "default" in field else {}
        forms = _either(field, *_shorthands(field, inside(model, key)))
        if (model, key) == (Objective, "goal"):
            forms = _either(field, {"type": "string", "pattern": _GOAL_SPELLINGS})
        section["properties"][key] = {"description": descriptions[key], **forms, **default}


def _shorthands(field: Schema, shape: Shape) -> list[Schema]:
    """The other forms that `spelt_out` takes for a key."""
    forms: list[Schema] = [{"type": "null"}] if spelt_out(None, shape) is not None else []
    if shape == inside(Spec, "features"):
        forms += [
            {"type": "string"},
            {"type": "array", "items": _either({"type": "string"}, field)},
        ]
    elif isinstance(spelt_out("", shape), list):
        forms.append(field["items"])
    return forms


def _either(*forms: Schema) -> Schema:
    return forms[0] if len(forms) == 1 else {"anyOf": list(forms)}


def _docstrings(model: type[BaseModel]) -> dict[str, str]:
    """Pydantic can read these too, but only at every start of the program."""
    [section] = parse_python(inspect.getsource(model)).body
    found = {}
    for pair in pairwise(ast.iter_child_nodes(section)):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=key)), ast.Expr(ast.Constant(value=str(text))):
                found[key] = " ".join(text.split())
    return found


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tuple_schema(self, schema: Any) -> Schema:
        """Draft 7 has no `prefixItems`, and the spec's tuples are all pairs of one type."""
        pair = super().tuple_schema(schema)
        return {"items": pair.pop("prefixItems")[0], **pair}
