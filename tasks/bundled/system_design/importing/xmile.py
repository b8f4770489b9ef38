"""Reads an XMILE file with PySD, after refusing what PySD would pass over in silence."""

import re
from pathlib import Path
from typing import Any

from lxml import etree  # type: ignore[import-untyped]
from pysd.translators.xmile.xmile_file import XmileFile  # type: ignore[import-untyped]

from .document import (
    MODULO,
    NUMBER,
    Definition,
    Document,
    check_count,
    check_length,
    key,
    numeral,
    reading,
    unquoted,
    without_sign_runs,
)
from .language import ModelError
from .vocabulary import XMILE, XMILE_FROM_VENSIM

_UNSUPPORTED = {
    "module": "modules",
    "dim": "subscripts (arrays)",
    "element": "subscripts (arrays)",
    "conveyor": "conveyors",
    "queue": "queues",
    "oven": "ovens",
    "leak": "conveyor leaks",
}
_UNCLOSED = {"ERR_TAG_NAME_MISMATCH", "ERR_TAG_NOT_FINISHED"}
_TOKEN = re.compile(
    rf"""(?P<number> {NUMBER} ) | (?P<name> "(?:\\.|[^"\\])*" | \w(?:[\w$']|\\n)* )
    | (?P<comment> \{{[^}}]*\}} ) | <= | >= | <> | \S""",
    re.VERBOSE,
)


class _File(XmileFile):  # type: ignore[misc]
    def _get_root(self) -> Any:
        # Recovery, because many files use the isee: prefix without declaring it.
        parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True)
        text = self.xmile_path.read_bytes()
        root = etree.fromstring(text, parser)
        if root is None or None not in root.nsmap or etree.QName(root).localname != "xmile":
            raise ModelError("is not XMILE.")
        faults = parser.error_log.filter_from_fatals()
        is_whole = text.rstrip().endswith(b"</xmile>")
        if faults and not (is_whole and {fault.type_name for fault in faults} <= _UNCLOSED):
            raise ModelError(f"is not well-formed XML at line {faults[0].line}.")
        for model in root.iterfind("{*}model"):
            _gather_variables(model)
        return root


def read(path: Path) -> Document:
    with reading("the file"):
        file = _File(path)
    root = file.xmile_root
    nodes = root.findall("{*}model/{*}variables/*")
    check_count(len(nodes))
    _refuse_unsupported(root, nodes)
    labels = {}
    for node in root.iterfind("{*}model/{*}variables/*[@name]"):
        label = " ".join(node.get("name").replace("\\n", " ").split())
        labels[node] = unquoted(label)
        # PySD drops variables that are named like Vensim's settings.
        node.set("name", "variable")
    with reading("<sim_specs>"):
        specs = root.find("{*}sim_specs")
        if specs.find("{*}dt") is None:
            specs.append(specs.makeelement(f"{{{file.ns}}}dt"))
            specs[-1].text = "1"
        file.parse(parse_all=False)
        section = file.sections[0]
        section.parse(parse_all=False)
        *components, start, stop, dt, _ = section.components
        settings = {}
        for name, control in {"start": start, "stop": stop, "dt": dt}.items():
            control.eqn = _respell(control.eqn)
            control.parse(section.behaviors)
            settings[name] = Definition(name, control.ast, control.units)
    position = {node: index for index, node in enumerate(labels)}
    definitions = {}
    for component in sorted(components, key=lambda component: position[component.node]):
        label = labels[component.node]
        with reading(repr(label)):
            if key(label) in definitions:
                raise ModelError("is defined twice.")
            definitions[key(label)] = _definition(label, component, section.behaviors)
    is_vensims = "ventana" in root.findtext("{*}header/{*}vendor", "").lower()
    builtins = XMILE_FROM_VENSIM if is_vensims else XMILE
    return Document(definitions, settings, builtins, {}, specs.get("method", "Euler"), _reveal)


def _reveal(reference: str) -> str:
    """Return the name that `_hide` hid. PySD adds a few references of its own."""
    is_hidden = re.fullmatch(r"x(?:[0-9a-f]{2})+", reference)
    return bytes.fromhex(reference[1:]).decode() if is_hidden else reference


def _gather_variables(model: Any) -> None:
    """Move every variable to <variables>, where PySD looks.

    Old versions of Stella put them beside it, and one with no closing tag swallows the next.
    """
    holder = model.find("{*}variables")
    if holder is None:
        holder = etree.SubElement(model, f"{{{etree.QName(model).namespace}}}variables")
        holder.extend(model.findall("*[@name]"))
    holder.extend(holder.findall("*//*[@name][{*}eqn]"))


def _refuse_unsupported(root: Any, nodes: list[Any]) -> None:
    for node in nodes:
        for part in node.iter("{*}*"):
            if what := _UNSUPPORTED.get(part.tag.rpartition("}")[2]):
                raise ModelError(f"{node.get('name')!r} uses {what}, which are not supported.")
    if len(root.findall("{*}model")) > 1:
        raise ModelError("it has modules, which are not supported.")
    if root.find("{*}macro") is not None:
        raise ModelError("it has XMILE macros, which are not supported.")
    if root.xpath("*[local-name()='data']/*[local-name()='import'][not(@enabled='false')]"):
        raise ModelError("it imports external data, which is not supported.")
    if not nodes:
        raise ModelError("it has no variables.")


def _definition(label: str, component: Any, behaviors: dict[str, bool]) -> Definition:
    node = component.node
    inflows, outflows = (
        tuple(key(flow.text) for flow in node.iterfind(tag)) for tag in ("{*}inflow", "{*}outflow")
    )
    if not node.tag.endswith("}gf") and not node.findtext("{*}eqn", "").strip():
        raise ModelError("has no equation.")
    for part in node.iter("{*}eqn"):
        part.text = _respell(part.text, own_name=label)
    for part in node.iter("{*}inflow", "{*}outflow"):
        part.text = _hide(part.text)
    for graph in node.iter("{*}gf"):
        # PySD would prefer the scale, which beside listed points only frames the graph.
        if graph.find("{*}xpts") is not None and (scale := graph.find("{*}xscale")) is not None:
            graph.remove(scale)
    component.parse(behaviors)
    tree = component.components[0][1]
    return Definition(label, tree, component.units, component.documentation, inflows, outflows)


def _respell(equation: str, own_name: str = "self") -> str:
    """Restate an equation in the part of XMILE that PySD reads rightly.

    Names are hidden, since PySD takes `notes` for `NOT es`, and IF becomes a call, which can nest.
    """
    words: list[str] = []
    # Each open bracket, and each IF that has not ended, by the last of its words seen.
    pending: list[str] = []
    for token in _TOKEN.finditer(check_length(equation)):
        word = token[0].lower()
        if word in (")", ",", "then", "else"):
            while pending[-1:] == ["else"]:
                pending.pop()
                words.append(")")
        if word in (")", "then", "else") and not pending:
            raise ModelError(f"has an unmatched {word.upper()}.")
        if word in (")", "then", "else"):
            pending.pop()
        if word in ("(", "if", "then", "else"):
            pending.append(word)
        words.append(_word(token, own_name))
    return without_sign_runs(" ".join(words) + ")" * pending.count("else"))


def _word(token: re.Match[str], own_name: str) -> str:
    word = token[0].lower()
    if word == "[":
        raise ModelError("uses subscripts (arrays), which are not supported.")
    if token.lastgroup == "number":
        return numeral(token)
    if token.lastgroup == "comment":
        return ""
    if token.lastgroup != "name" or word in ("and", "or", "not"):
        return word
    if word == "mod" and re.search(r"""[\w)".]\s*$""", token.string[: token.start()][-40:]):
        return f"* {MODULO} *"
    keywords = {
        "if": _hide("if_then_else") + "(",
        "then": ",",
        "else": ",",
        "self": _hide(own_name),
    }
    return keywords.get(word) or _hide(word)


def _hide(name: str) -> str:
    return "x" + key(name).encode().hex()
