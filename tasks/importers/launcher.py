"""The settings that a ShinkaEvolve launch script spells out, read from its syntax tree."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from atoll.tasks.folder import read_file
from atoll.tasks.importers.config import Config
from atoll.tasks.layers import own_file
from atoll.tasks.shapes import Key
from atoll.tasks.spec import SpecError
from atoll.tasks.syntax import parse_python
from atoll.tasks.yaml_reader import MAX_BYTES, MAX_CHARACTERS

_SECTIONS = {"EvolutionConfig": "evo_config", "DatabaseConfig": "db_config"}
_SECTIONS |= dict.fromkeys(
    ("JobConfig", "LocalJobConfig", "SlurmCondaJobConfig", "SlurmDockerJobConfig"), "job_config"
)
_KEEP_THE_TEXT = {"str", "dedent", "cleandoc", "strip", "lstrip", "rstrip"}


def read_launcher(file: Path) -> tuple[Config, set[str]]:
    """Return its settings, and every string in it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = parse_python(read_file(own_file(file), MAX_BYTES))
        reader = _Reader(file)
        reader.visit(tree)
    except SyntaxError as error:
        raise SpecError(f"{file}:{error.lineno}: not valid Python: {error.msg}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise SpecError(f"{file}: not valid Python, or nested too deeply.") from None
    config = Config(file, reader.data, reader.lines)
    if reader.computed:
        names = ", ".join(reader.computed[:20])
        config.notes.append(f"{file.name} is not run, so what it computes is left out of: {names}.")
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return config, {text for text in constants if isinstance(text, str)}


class _Reader(ast.NodeVisitor):
    def __init__(self, file: Path) -> None:
        self.data: dict[str, dict[str, Any]] = {}
        self.lines: dict[Key, int] = {}
        self.computed: list[str] = []
        self._file = file
        self._names: dict[str, Any] = {}
        self._unknowns = 0
        self._characters = 0

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        self.generic_visit(node)
        match node.targets[0] if isinstance(node, ast.Assign) else node.target, node.value:
            case ast.Name(name), ast.expr() as value:
                self._names[name] = self._value(value)
            case (
                ast.Subscript(ast.Subscript(_, ast.Constant(str(section))), ast.Constant(str(key))),
                ast.expr() as value,
            ) if section in _SECTIONS.values():
                self._set(section, key, value)

    visit_AnnAssign = visit_Assign

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        if section := _SECTIONS.get(_name(node.func)):
            for keyword in node.keywords:
                if keyword.arg:
                    self._set(section, keyword.arg, keyword.value)

    def _set(self, section: str, key: str, node: ast.expr) -> None:
        unknowns = self._unknowns
        self.data.setdefault(section, {})[key] = self._value(node)
        self.lines[section, key] = node.lineno
        if self._unknowns > unknowns:
            self.computed.append(key)

    def _value(self, node: ast.expr) -> Any:
        """Return None for what only running it would tell. Text keeps its known parts."""
        match node:
            case ast.Name(name) if self._names.get(name) is not None:
                return self._names[name]
            case ast.BinOp(left, ast.Add(), right):
                return self._joined([left, right])
            case ast.JoinedStr(parts):
                return self._joined(parts)
            case ast.FormattedValue(inner):
                value = self._value(inner)
                return str(value) if isinstance(value, str | int | float) else None
            case ast.BinOp(_, ast.Div(), ast.Constant(str(name))):  # as in FOLDER / "initial.py"
                return name
            case ast.Call(function, [inner], []) | ast.Call(
                ast.Attribute(inner) as function, []
            ) if _name(function) in _KEEP_THE_TEXT:
                return self._value(inner)
            case ast.Call(ast.Name("dict"), [], keywords):
                return dict(self._entries(keywords))
        with suppress(ValueError, TypeError, SyntaxError):
            return ast.literal_eval(node)
        self._unknowns += 1
        return None

    def _entries(self, keywords: list[ast.keyword]) -> Iterator[tuple[str, Any]]:
        for keyword in keywords:
            value = self._value(keyword.value)
            self._spend(len(str(value)))
            if keyword.arg:
                yield keyword.arg, value

    def _joined(self, parts: list[ast.expr]) -> str | None:
        texts = [text for text in map(self._value, parts) if isinstance(text, str)]
        self._spend(sum(map(len, texts)))
        self._unknowns += len(texts) < len(parts)
        return "".join(texts) if texts else None

    def _spend(self, characters: int) -> None:
        self._characters += characters
        if self._characters > 4 * MAX_CHARACTERS:
            raise SpecError(
                f"{self._file}: too large: its text may come to {4 * MAX_CHARACTERS:,} characters."
            )


def _name(function: ast.expr) -> str:
    return str(getattr(function, "id", None) or getattr(function, "attr", ""))
