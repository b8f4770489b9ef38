"""Reads a Vensim .mdl file with PySD, one equation at a time so that errors name it."""

import re
from pathlib import Path
from typing import Any

from pysd.translators.vensim import vensim_element  # type: ignore[import-untyped]
from pysd.translators.vensim.vensim_file import VensimFile  # type: ignore[import-untyped]

from .document import (
    NUMBER,
    Definition,
    Document,
    Macro,
    check_count,
    check_length,
    key,
    numeral,
    reading,
    unquoted,
    without_sign_runs,
)
from .language import ModelError, limits
from .vocabulary import VENSIM

_SETTINGS = {
    "start": "initial_time",
    "stop": "final_time",
    "dt": "time_step",
    "save_every": "saveper",
}
_METHODS = {"1": "RK4", "3": "RK2", "4": "RK2", "5": "RK4"}
_TOKEN = re.compile(
    rf"""(?P<quoted> "(?:\\"|[^"])*" ) | (?P<number> {NUMBER} ) | (?P<name> \w[\w\s'$]* )
    | (?P<word> :\w+: ) | (?P<comment> \{{[^}}]*\}} ) | (?P<range> \[[^\]]*\] \s*,? ) | \W""",
    re.VERBOSE,
)


def read(path: Path) -> Document:
    text = path.read_text(encoding="utf-8", errors="replace")
    with reading("the file"):
        file = VensimFile(path, encoding="utf-8-sig")
        if len(file.model_text) > limits.MAX_CHARACTERS:
            raise ModelError(f"has over the limit of {limits.MAX_CHARACTERS:,} characters of text.")
        file.parse(parse_all=False)
        for section in file.sections:
            section.parse(parse_all=False)
    check_count(sum(len(section.elements) for section in file.sections))
    main, *others = file.sections
    definitions = _definitions(main)
    if missing := [name for name in list(_SETTINGS.values())[:3] if name not in definitions]:
        raise ModelError(f"it does not define {missing[0].upper().replace('_', ' ')}.")
    settings = {
        ours: definitions.pop(name) for ours, name in _SETTINGS.items() if name in definitions
    }
    macros = {key(m.name): Macro([key(p) for p in m.params], _definitions(m)) for m in others}
    # The settings that follow the sketch give the method in the fourth field of line 15.
    method = re.search(r"^15:\d+,\d+,\d+,(\d+)", text.rpartition("///---")[2], re.MULTILINE)
    return Document(
        definitions, settings, VENSIM, macros, _METHODS.get(method[1] if method else "", "Euler")
    )


def _definitions(section: Any) -> dict[str, Definition]:
    definitions = {}
    for element in section.elements:
        with reading(repr(element.equation.partition("=")[0].strip(": ")[:80])):
            check_length(element.equation)
            component = element.parse()
            # The rest are lists of subscripts and reality checks, which a run does not use.
            if not isinstance(component, vensim_element.Component):
                continue
            if component.subscripts[0]:
                raise ModelError("has subscripts (arrays), which are not supported.")
            if not component.expression or re.search(
                r"(?i)\bGET[ _]\w+[ _]\w+\s*\(\s*'", component.expression
            ):
                raise ModelError("reads external data, which is not supported.")
            if key(component.name) in definitions:
                raise ModelError("is defined twice.")
            component.expression = without_sign_runs(
                _TOKEN.sub(_respell, component.expression)
            ).strip()
            component.parse()
        definitions[key(component.name)] = Definition(
            unquoted(component.name), component.ast, component.units, component.documentation
        )
    return definitions


def _respell(token: re.Match[str]) -> str:
    match token.lastgroup:
        case "number":
            return numeral(token)
        case "word":
            return token[0].upper()
        case "comment":
            return " "
        case "range":
            # A table's range only frames its graph, and PySD would hand the text to eval().
            if not re.match(r"\[\s*\(", token[0]):
                raise ModelError("has subscripts (arrays), which are not supported.")
            return " "
    return token[0]
