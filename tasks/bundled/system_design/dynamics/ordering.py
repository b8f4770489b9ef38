"""Puts equations in an order in which each can be computed from those before it."""

import re
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from .lowering import Equation
from .model import ModelError

_SYMBOL = re.compile(r"\b[vh]\d+\b")


def order_start(equations: Mapping[str, Equation]) -> dict[str, str]:
    """Return the code, by symbol, of the constants, the initial values and all that they need."""
    code = {symbol: equation.at_start for symbol, equation in equations.items()}
    roots = [symbol for symbol, equation in equations.items() if equation.each_step is None]
    try:
        return _in_order(code, roots)
    except CycleError as error:
        advice = "Give a stock, smooth or delay in it an initial value from outside the loop."
        raise _loop(error, equations, "a loop of initial values", advice) from None


def order_step(equations: Mapping[str, Equation]) -> dict[str, str]:
    """Return the code, by symbol, of all that one step computes."""
    code = {symbol: e.each_step for symbol, e in equations.items() if e.each_step is not None}
    roots = [symbol for symbol in code if symbol.startswith("v")]
    roots += _SYMBOL.findall(" ".join(e.update for e in equations.values() if e.update))
    needs = _needs(code, roots)
    for symbol in needs:
        if (in_loop := equations[symbol].in_loop) and symbol in _reach(needs, needs[symbol]):
            code[symbol] = in_loop
    try:
        return _in_order(code, roots)
    except CycleError as error:
        advice = "Feedback must pass through a stock, a smooth or a delay."
        raise _loop(error, equations, "an algebraic loop", advice) from None


def _in_order(code: Mapping[str, str], roots: list[str]) -> dict[str, str]:
    order = TopologicalSorter(_needs(code, roots)).static_order()
    return {symbol: code[symbol] for symbol in order}


def _needs(code: Mapping[str, str], roots: list[str]) -> dict[str, list[str]]:
    needs = {
        symbol: [s for s in _SYMBOL.findall(text) if s in code] for symbol, text in code.items()
    }
    used = _reach(needs, (root for root in roots if root in code))
    return {symbol: needed for symbol, needed in needs.items() if symbol in used}


def _reach(needs: Mapping[str, list[str]], roots: Iterable[str]) -> set[str]:
    reached: set[str] = set()
    level = set(roots)
    while level:
        reached |= level
        level = {needed for symbol in level for needed in needs[symbol]} - reached
    return reached


def _loop(
    error: CycleError, equations: Mapping[str, Equation], what: str, advice: str
) -> ModelError:
    owners = [equations[symbol].owner for symbol in reversed(error.args[1])]
    names = list(dict.fromkeys(owner.name for owner in owners))
    shown = names if len(names) <= 12 else [*names[:12], "..."]
    return owners[0].error(f"is in {what}: {' needs '.join([*shown, names[0]])}. {advice}")
