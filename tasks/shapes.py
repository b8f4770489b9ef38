"""What type each key of a spec wants, read from the annotations, and the shorthands for each."""

from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin

from pydantic import BaseModel

from atoll.tasks.spec import Model, Spec

Key: TypeAlias = tuple[str | int, ...]
"""The way to a value, as in `("island_models", 0, "name")`."""

Shape: TypeAlias = Any
"""A type annotation. `Any` where the spec does not say."""


def dotted(key: Key) -> str:
    return ".".join(str(part) if str(part).isprintable() else repr(part) for part in key)


def bare(shape: Shape) -> Shape:
    """Return the shape less its validators and its `| None`."""
    if _origin(shape) is Annotated:
        return bare(get_args(shape)[0])
    if _origin(shape) in (Union, UnionType):
        options = [option for option in get_args(shape) if option is not NoneType]
        return bare(options[0]) if len(options) == 1 else Any
    return shape


def fields(shape: Shape) -> dict[str, Shape]:
    """Return a section's keys, and none for any other shape."""
    section = bare(shape)
    if isinstance(section, type) and issubclass(section, BaseModel):
        return {name: field.annotation for name, field in section.model_fields.items()}
    return {}


def inside(shape: Shape, *key: str | int) -> Shape:
    for part in key:
        if _origin(bare(shape)) in (list, tuple, dict):
            shape = get_args(bare(shape))[-1]
        else:
            shape = fields(shape).get(str(part), Any)
    return shape


def is_list(shape: Shape) -> bool:
    return _origin(bare(shape)) in (list, tuple)


def is_text(shape: Shape) -> bool:
    return bare(shape) is str or _origin(bare(shape)) is Literal


def spelt_out(value: Any, shape: Shape) -> Any:
    """Replace shorthands by their full form. What fits no form is left for validation."""
    if bare(shape) is Model and isinstance(value, str):
        return {"name": value}
    if fields(shape) and isinstance(value, dict):
        return {
            name: spelt_out(item, inside(shape, name))
            for name, item in value.items()
            if item is not None or not _is_block(inside(shape, name))
        }
    if _origin(shape) is list:
        items = value if isinstance(value, list) else [] if value is None else [value]
        return [spelt_out(item, inside(shape, 0)) for item in items]
    if shape == inside(Spec, "features") and isinstance(value, str | list):
        return _axes([value] if isinstance(value, str) else value)
    return {} if value is None and _is_block(shape) else value


def _origin(shape: object) -> object:
    return get_origin(shape)


def _is_block(shape: Shape) -> bool:
    """Whether a heading with nothing under it means its defaults, rather than null."""
    return _origin(shape) in (list, dict) or (bool(fields(shape)) and bare(shape) is shape)


def _axes(items: list[Any]) -> dict[str, Any]:
    axes: dict[str, Any] = {}
    for item in items:
        axes |= item if isinstance(item, dict) else {str(item): None}
    return axes
