"""Loads each of the `openai` SDK's data classes when it is first named.

Defining them all takes three quarters of the SDK's import, and a request needs none. The packages
that hold them only pass names on, so nothing is lost by doing that on demand. It changes how the
whole process imports, so the command does it and the Python API does not.
"""

import ast
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType


def load_types_on_demand() -> None:
    sys.meta_path.insert(0, _Finder)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not f"{name}.".startswith("openai.types."):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader) and spec.loader.is_package(name):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        homes = _passed_on(self.get_data(self.path))
        if homes is None:
            super().exec_module(module)
            return

        def find(name: str) -> object:
            if name in homes:
                home, original = homes[name]
                return getattr(import_module(home, self.name), original)
            if name.isidentifier() and find_spec(f".{name}", self.name):
                return import_module(f".{name}", self.name)
            raise AttributeError(f"module {self.name!r} has no attribute {name!r}")

        vars(module).update(__getattr__=find, __all__=list(homes))


def _passed_on(source: bytes) -> dict[str, tuple[str, str]] | None:
    """Each name's module, and its name there. None for a package that does anything else."""
    homes: dict[str, tuple[str, str]] = {}
    for statement in ast.parse(source).body:
        if not (isinstance(statement, ast.ImportFrom) and statement.module):
            return None
        home = "." * statement.level + statement.module
        homes |= {alias.asname or alias.name: (home, alias.name) for alias in statement.names}
    return None if "*" in homes else homes
