"""A study's file: variants, tasks, seeds and one cap."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from atoll.tasks.layers import Layer, command_line, is_section
from atoll.tasks.shapes import Key, fields, inside, is_list, spelt_out
from atoll.tasks.spec import Budget, Name, Section, Spec, SpecError
from atoll.tasks.wording import shown, spec_error
from atoll.tasks.yaml_reader import parse, read_document, scalar

DEFAULT_USD = Budget().usd or 0.0
MAX_RUNS = 10_000
MAX_NAME = 80

_OWN_KEYS = ("usd", "seeds", "tasks")
"""On the command line these are the study's, and every other key is a spec's."""


def _plain(name: str) -> str:
    if not name.isprintable() or len(name) > MAX_NAME:
        raise ValueError(f"should be a name of at most {MAX_NAME} characters, on one line")
    return name


def _seeds(value: Any) -> Any:
    if type(value) is int and 1 <= value <= MAX_RUNS:
        return list(range(value))
    listed = value if isinstance(value, list) else []
    if not listed or not all(type(seed) is int and 0 <= seed < 2**63 for seed in listed):
        raise ValueError(
            f"should be a count from 1 to {MAX_RUNS:,} or a list, as in [0, 1, 2], "
            f"not {shown(value)}"
        )
    if len(set(listed)) < len(listed):
        raise ValueError("should name each seed once")
    return listed


def _entries(value: Any) -> Any:
    entries = value if isinstance(value, list) else [value] if value else []
    if not entries:
        raise ValueError("should name at least one task")
    return [{"task": entry} if isinstance(entry, str) else entry for entry in entries]


def _two_or_more(variants: dict[str, Any]) -> dict[str, Any]:
    if len(variants) < 2:
        raise ValueError("should hold at least two, as in {one: {search.islands: 1}, three: {}}")
    return variants


Title = Annotated[Name, AfterValidator(_plain)]


class Block(Section, extra="allow"):
    """A spec's keys, nested or dotted. They are checked once they lie over a task."""

    preset: Name | None = None


class TaskEntry(Block):
    task: Name
    name: Title | None = None
    each: Name | None = None
    """A setting whose value is a list, or a folder of folders: each of them makes a task."""


class Design(Section):
    description: str = ""
    variants: Annotated[dict[Title, Block | None], AfterValidator(_two_or_more)]
    tasks: Annotated[list[TaskEntry], BeforeValidator(_entries)]
    seeds: Annotated[list[int], BeforeValidator(_seeds)] = Field([0, 1, 2, 3, 4])
    settings: Block | None = None
    usd: float = Field(DEFAULT_USD, ge=0)


@dataclass(frozen=True)
class Study:
    file: Path
    design: Design
    written: Layer
    """The file as a whole, for its lines."""
    typed: Layer
    """The study's own keys that the command line set."""
    overrides: Layer

    def origin(self, *key: str | int) -> Layer:
        return self.typed if self.typed.sets(*key) else self.written

    @cached_property
    def blocks(self) -> dict[Key, Block]:
        """By their place in the file."""
        design = self.design
        return {
            ("settings",): design.settings or Block(),
            **{("tasks", index): entry for index, entry in enumerate(design.tasks)},
            **{("variants", name): block or Block() for name, block in design.variants.items()},
        }

    def layer(self, place: Key) -> Layer:
        """A block's settings, with no more trust than the place where they were written."""
        origin = self.origin(*place)
        leaves = list(_leaves((), self.blocks[place].model_extra or {}, place))
        lines = {
            key[:depth]: origin.lines[spot]
            for key, _, spot in leaves
            for depth in range(1, len(key) + 1)
            if spot in origin.lines
        }
        return Layer([(key, value) for key, value, _ in leaves], origin.file, lines)


def shipped_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("studies/*.yaml"))}


def read_study(file: Path, overrides: Sequence[str] = ()) -> Study:
    document = read_document(file, Design)
    if not isinstance(document.data, dict):
        found = "nothing" if document.data is None else shown(document.data)
        raise SpecError(f"{file}: expected a study's variants and tasks, but found {found}.")
    written = Layer([], file, document.lines)
    _refuse_strays(document.data, written)
    own = dict(_own_key(word) for word in overrides if _is_own(word))
    typed = Layer([((name,), value) for name, value in own.items()])
    try:
        design = Design.model_validate(document.data | own)
    except ValidationError as error:
        raise spec_error(
            error, Design, lambda key: (typed if key[0] in own else written).where(key)
        ) from None
    others = command_line([word for word in overrides if not _is_own(word)])
    return Study(file, design, written, typed, others)


def _refuse_strays(data: Mapping[str, Any], written: Layer) -> None:
    if "evaluator" in data and "variants" not in data:
        raise SpecError(f"{written.file} is a task. A study names variants and tasks.")
    for name in data:
        if name not in fields(Design) and name.partition(".")[0] in (*fields(Spec), "preset"):
            raise written.error((name,), "put this under `settings`, or under a variant.")


def _is_own(override: str) -> bool:
    return override.partition("=")[0] in _OWN_KEYS


def _own_key(override: str) -> tuple[str, Any]:
    name, _, text = override.partition("=")
    where = f"command line: {name}"
    if text.startswith(("[", "{")):
        return name, parse(text, Any, where).data
    return name, scalar(text, Any, where)


def _leaves(key: Key, value: Any, spot: Key) -> Iterator[tuple[Key, Any, Key]]:
    """Yield each setting's key in a spec, its value, and its key in the study's file."""
    shape = inside(Spec, *key)
    value = spelt_out(value, shape)
    if isinstance(value, dict) and is_section(key):
        for name, item in value.items():
            yield from _leaves(_extended(key, name), item, (*spot, name))
    else:
        yield key, value, spot


def _extended(key: Key, dotted_name: str) -> Key:
    for part in dotted_name.split(".", maxsplit=8):
        is_index = is_list(inside(Spec, *key)) and part.isdecimal() and len(part) < 10
        key = (*key, int(part) if is_index else part)
    return key
