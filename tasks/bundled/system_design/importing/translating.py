"""Gives a document's variables names in the model language, and each a statement."""

import keyword
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from pysd.translators.structures import abstract_expressions as trees  # type: ignore[import-untyped]

from .document import Definition, Document, check_count, key, reading
from .expressions import expression, table
from .language import RESERVED, ModelError, limits


@dataclass(slots=True)
class Statement:
    definition: Definition
    code: str
    """A stock's initial value, or else all that stands right of the equals sign."""
    rate: str | None = None
    """A stock's derivative."""


class Translation:
    """`statements` are by name in the language, and `names` by key."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.statements: dict[str, Statement] = {}
        self.tables: dict[str, str] = {}
        """For each variable that is a table or ends in one, the name of the table."""
        self._taken = {*RESERVED, *keyword.kwlist, "__debug__"}
        self.names = {k: self.name(d.label, d.tree) for k, d in document.definitions.items()}
        named = [(self.names[k], definition) for k, definition in document.definitions.items()]
        for name, definition in [*document.settings.items(), *named]:
            with reading(repr(definition.label)):
                self.define(name, definition, self.names)

    def name(self, label: str, tree: Any) -> str:
        """Reserve an identifier like `label`, and for a stock its derivative's too."""
        check_count(len(self._taken) - len(RESERVED) - len(keyword.kwlist))
        letters = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", label).lower())
        stem = "".join(c if f"a{c}".isidentifier() else "_" for c in letters)
        stem = re.sub("_+", "_", stem).strip("_")
        stem = stem if stem.isidentifier() else f"x_{stem}".rstrip("_")
        prefixes = ["", limits.DERIVATIVE] if isinstance(tree, trees.IntegStructure) else [""]
        tries = (stem if n == 1 else f"{stem}_{n}" for n in count(1))
        name = next(name for name in tries if all(p + name not in self._taken for p in prefixes))
        self._taken.update(prefix + name for prefix in prefixes)
        if isinstance(tree, trees.LookupsStructure):
            self.tables[name] = name
        elif isinstance(tree, trees.InlineLookupsStructure):
            self.tables[name] = self.name(f"{label} table", tree.lookups)
        return name

    def define(
        self,
        name: str,
        definition: Definition,
        names: Mapping[str, str],
        macros: tuple[str, ...] = (),
    ) -> None:
        statement = self.statements[name] = Statement(definition, "")
        scope, tree = _Scope(self, definition.label, names, macros), definition.tree
        if isinstance(tree, trees.LookupsStructure):
            statement.code = table(tree)
        elif isinstance(tree, trees.InlineLookupsStructure):
            graph = self.tables[name]
            self.define(graph, Definition(graph, tree.lookups), names)
            statement.code = f"{graph}({expression(tree.argument, scope)})"
        elif isinstance(tree, trees.IntegStructure):
            statement.code = expression(tree.initial, scope)
            statement.rate = expression(tree.flow, scope)
        else:
            statement.code = expression(tree, scope)


@dataclass(slots=True)
class _Scope:
    translation: Translation
    label: str
    names: Mapping[str, str]
    macros: tuple[str, ...]
    """Those being expanded."""
    parts: "count[int]" = field(default_factory=lambda: count(1))

    def value(self, reference: str) -> str:
        name = self._key(reference)
        builtins = self.translation.document.builtins
        if "/" not in name and name in builtins and name not in self.names:
            return builtins[name]
        if name not in self.names:
            raise ModelError(f"uses {name!r}, which is not defined.")
        return self.names[name]

    def call(self, reference: str, arguments: list[str]) -> str:
        name, document = self._key(reference), self.translation.document
        tables = self.translation.tables
        if name == "lookup" and len(arguments) == 2 and arguments[0] in tables:
            return f"{tables[arguments[0]]}({arguments[1]})"
        if self.names.get(name) in tables and len(arguments) == 1:
            return f"{tables[self.names[name]]}({arguments[0]})"
        if name in document.macros:
            return self._expand(name, arguments)
        if template := document.builtins.get(f"{name}/{len(arguments)}"):
            return template.format(*arguments)
        if template := document.builtins.get(f"{name}/*"):
            return template.format(", ".join(arguments))
        shown = name.upper().replace("_", " ")
        raise ModelError(
            f"calls {shown!r} with {len(arguments)} argument(s), which is not supported."
        )

    def hoist(self, what: str, tree: Any) -> str:
        label = self._part(what)
        name = self.translation.name(label, tree)
        self.translation.define(name, Definition(label, tree), self.names, self.macros)
        return name

    def _expand(self, name: str, arguments: list[str]) -> str:
        """Give this call its own copy of each of the macro's variables."""
        macro = self.translation.document.macros[name]
        if name in self.macros or name not in macro.definitions:
            raise ModelError(f"calls the macro {name!r}, which calls itself or has no result.")
        if len(arguments) != len(macro.parameters):
            raise ModelError(f"must give the macro {name!r} {len(macro.parameters)} argument(s).")
        copies = {k: replace(d, label=self._part(d.label)) for k, d in macro.definitions.items()}
        names = {k: self.translation.name(d.label, d.tree) for k, d in copies.items()}
        names |= zip(macro.parameters, arguments, strict=True)
        # Inside a macro, `name$` is the model's own variable.
        outer = {k: v for k, v in self.translation.document.builtins.items() if "/" not in k}
        names |= {f"{k}$": v for k, v in (outer | self.translation.names).items()}
        for k, definition in copies.items():
            self.translation.define(names[k], definition, names, (*self.macros, name))
        return names[name]

    def _part(self, what: str) -> str:
        number = next(self.parts)
        return f"{self.label}: {what}" + ("" if number == 1 else f" {number}")

    def _key(self, reference: str) -> str:
        return key(self.translation.document.decode(reference))
