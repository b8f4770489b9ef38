"""An equation with its constants, as text that Python can also read."""

from collections.abc import Sequence

from .expression import COMPARISONS, INPUT, NUMBER, PARAM, SUMS, Array, Node, number

COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(6)
INFIX = {
    "less": (" < ", COMPARISON),
    "less_equal": (" <= ", COMPARISON),
    "add": (" + ", SUM),
    "subtract": (" - ", SUM),
    "multiply": ("*", PRODUCT),
    "divide": ("/", PRODUCT),
    "power": ("**", POWER),
}


def as_text(equation: Node, params: Array, names: Sequence[str], digits: int = 6) -> str:
    return _Printer(names, digits, "").text(with_constants(equation, params))


def as_python(equation: Node, params: Array, names: Sequence[str]) -> str:
    """For NumPy, with every digit."""
    return _Printer(names, None, "np.").text(with_constants(equation, params))


def with_constants(node: Node, params: Array) -> Node:
    """Write the parameters in, and move minus signs outwards so that `a + -b` reads `a - b`."""
    return _signed(*_split_sign(node, params))


def _signed(negative: bool, node: Node) -> Node:
    return Node("negative", (node,)) if negative else node


def _split_sign(node: Node, params: Array) -> tuple[bool, Node]:
    if node.op in (PARAM, NUMBER):
        value = params[int(node.value)] if node.op == PARAM else node.value
        return bool(value < 0), number(abs(value))
    parts = [_split_sign(arg, params) for arg in node.args]
    if node.op == "negative":
        return not parts[0][0], parts[0][1]
    if node.op in ("multiply", "divide"):
        return parts[0][0] != parts[1][0], Node(node.op, (parts[0][1], parts[1][1]))
    if node.op in SUMS:
        minus = parts[1][0] != (node.op == "subtract")
        return False, Node(SUMS[minus], (_signed(*parts[0]), parts[1][1]))
    return False, node._replace(args=tuple(_signed(*part) for part in parts))


class _Printer:
    def __init__(self, names: Sequence[str], digits: int | None, library: str) -> None:
        self._names = names
        self._digits = digits
        self._library = library

    def text(self, node: Node, needs: int = COMPARISON) -> str:
        text, binding = self._spelt(node)
        if node.op in COMPARISONS and needs > COMPARISON and self._library:
            return f"np.where({text}, 1.0, 0.0)"  # NumPy's booleans do not add up as numbers do.
        return text if binding >= needs else f"({text})"

    def _spelt(self, node: Node) -> tuple[str, int]:
        if node.op == INPUT:
            return self._names[int(node.value)], ATOM
        if node.op == NUMBER:
            exact = repr(node.value).removesuffix(".0")
            return f"{node.value:.{self._digits}g}" if self._digits else exact, ATOM
        if node.op == "negative":
            inner = node.args[0]
            return f"-{self.text(inner, PRODUCT)}", PRODUCT if inner.op in INFIX else SIGN
        if node.op not in INFIX:
            return f"{self._library}{node.op}({', '.join(map(self.text, node.args))})", ATOM
        symbol, binding = INFIX[node.op]
        left = binding + (binding in (POWER, COMPARISON))
        right = SIGN if binding == POWER else binding + 1
        return f"{self.text(node.args[0], left)}{symbol}{self.text(node.args[1], right)}", binding
