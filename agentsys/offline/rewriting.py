"""Changes to a program's form: operators in any language, and subexpressions in Python."""

import ast
import re
from collections.abc import Iterator
from random import Random

from atoll.agentsys.offline.expressions import EXTREMES, MATH, Binding, Piece, Site, piece, sites
from atoll.agentsys.offline.genome import Genome, Mutant, short_number
from atoll.agentsys.offline.roles import counting_spans
from atoll.agentsys.offline.syntax import Tree, called, parse
from atoll.agentsys.offline.tokens import Source, Span, splice

MAX_FORMULA_NODES = 60
MAX_TERM_CHARACTERS = 40

_FAMILIES = [
    ("+", "-", "*", "/"),
    ("<", "<=", ">", ">="),
    ("==", "!="),
    ("&&", "||"),
    ("and", "or"),
]
_ALTERNATIVES = {one: [o for o in family if o != one] for family in _FAMILIES for one in family}
_OPERATOR = re.compile(rb"[\s)]*(\*\*|//|<<|>>|[<>=!]=|[-+*/<>]|and|or)")


class Rewriter:
    """Each method tries one change to one file, and gives None where it does not apply."""

    def __init__(self, base: Genome, rng: Random) -> None:
        self._base = base
        self._rng = rng
        sizes = [len(source.skeleton) + 1 for source in base.sources.values()]
        self._path, self._source = rng.choices(list(base.sources.items()), sizes)[0]
        self._tree = parse(self._source.text) if self._source.is_python else None
        found = sites(self._tree) if self._tree else []
        self._sites = [site for site in found if self._source.allows(site.span)]

    def swap_operator(self) -> Mutant | None:
        spans = list(_operators(self._tree)) if self._tree else _spaced_operators(self._source)
        spans = list(filter(self._source.allows, spans))
        if not spans:
            return None
        span = self._rng.choice(spans)
        choices = _ALTERNATIVES.get(self._source.text[slice(*span)].decode())
        return self._edit(span, self._rng.choice(choices), "Swap an operator") if choices else None

    def swap_function(self) -> Mutant | None:
        site = self._pick([s for s in self._sites if called(s.node) in MATH | EXTREMES])
        if site is None or self._tree is None or not isinstance(site.node, ast.Call):
            return None
        old, end = called(site.node), self._tree.span(site.node.func)[1]
        opposite = ("max" if old.startswith("min") else "min") + old[3:]
        new = opposite if old in EXTREMES else self._rng.choice(sorted(MATH))
        return self._edit((end - len(old), end), new, "Swap a function")

    def add_term(self) -> Mutant | None:
        site = self._pick([site for site in self._sites if self._may_grow(site)], results=25)
        if site is None:
            return None
        return self._replace(site, self._plus_term(site.piece, site), "Add a term")

    def add_step(self) -> Mutant | None:
        """Add a jump, band or kink, which can change a ranking that smooth terms leave alone."""
        rng = self._rng
        site = self._pick([site for site in self._sites if self._may_grow(site)], results=25)
        atom = self._atom(site, compound=2) if site else None
        if site is None or atom is None:
            return None
        level, inner = short_number(10 ** rng.uniform(-0.5, 1.8)), atom.within(Binding.SUM)
        height, width = (short_number(level * rng.uniform(*r)) for r in ((0.5, 3), (0.2, 0.8)))
        jump = f"{height} * ({inner} > {level})"
        band = f"{height} * (abs({inner} - {level}) < {width})"
        kink = f"{short_number(10 ** rng.uniform(-0.5, 0.5))} * abs({inner} - {level})"
        term = f"{rng.choice('+-')} {rng.choice([jump, band, band, band, kink])}"
        new = Piece(f"{site.piece.within(Binding.SUM)} {term}", Binding.SUM)
        return self._replace(site, new, "Add a step")

    def exchange_term(self) -> Mutant | None:
        """Put a new term in place of one in a sum, which undoes a poor early choice."""
        sums = [s for s in self._sites if s.piece.binding == Binding.SUM and self._may_grow(s)]
        site = self._pick(sums, results=2)
        if site is None or self._tree is None:
            return None
        kept = piece(self._tree, self._rng.choice(_operands(site.node)))
        return self._replace(site, self._plus_term(kept, site), "Exchange a term")

    def wrap(self) -> Mutant | None:
        site = self._pick([site for site in self._sites if self._may_grow(site)])
        if site is None:
            return None
        inner, factor = site.piece.within(Binding.PRODUCT), round(self._rng.uniform(0.5, 2), 2)
        scaled = Piece(f"{factor} * {inner}", Binding.PRODUCT)
        negated = Piece(f"-{site.piece.within(Binding.POWER)}", Binding.SIGN)
        curved = [self._curve(site.piece, self._atom(site)) for _ in range(2)]
        return self._replace(site, self._rng.choice([scaled, negated, *curved]), "Wrap")

    def substitute(self) -> Mutant | None:
        site = self._pick(self._sites)
        atom = self._atom(site) if site and site.formula_size < MAX_FORMULA_NODES else None
        return self._replace(site, atom, "Substitute") if site and atom else None

    def prune(self) -> Mutant | None:
        site = self._pick([site for site in self._sites if _operands(site.node)])
        if site is None or self._tree is None:
            return None
        kept = self._rng.choice(_operands(site.node))
        return self._replace(site, piece(self._tree, kept), "Simplify")

    def drop_term(self) -> Mutant | None:
        site = self._pick([site for site in self._sites if site.piece.binding == Binding.SUM], 25)
        if site is None or self._tree is None:
            return None
        return self._replace(site, piece(self._tree, _operands(site.node)[0]), "Drop a term")

    def cross(self, migrant: Genome) -> Mutant | None:
        """Take a subexpression that the migrant has in the same function, and the base lacks."""
        site, other = self._pick(self._sites), migrant.sources.get(self._path)
        tree = parse(other.text) if other else None
        if site is None or tree is None or site.formula_size >= MAX_FORMULA_NODES:
            return None
        gifts = [
            theirs.piece
            for theirs in sites(tree)
            if _is_usable(theirs, site) and theirs.piece.code.encode() not in self._source.text
        ]
        if not gifts:
            return None
        gift = self._rng.choice(gifts)
        if self._rng.random() < 0.5:
            both = f"{site.piece.within(Binding.SUM)} + {gift.within(Binding.PRODUCT)}"
            gift = Piece(both, Binding.SUM)
        return self._replace(site, gift, "Cross")

    def improvise(self) -> Mutant | None:
        """For a file with no arithmetic: fill in a stub or a blank, or swap two words of prose."""
        text = self._source.text
        if self._tree and (stubs := list(_stubs(self._tree))):
            return self._edit(self._tree.span(self._rng.choice(stubs)), "return 0.0", "Fill in")
        if not text.strip() or (self._tree and not self._tree.root.body):
            ending = "\n" if text and not text.endswith(b"\n") else ""
            return self._edit((len(text), len(text)), f"{ending}0.0\n", "Start with a number")
        words = [] if self._source.is_python else list(re.finditer(rb"\S+", text))
        if len(words) < 2 or self._source.numbers or self._source.operators:
            return None
        index = self._rng.randrange(len(words) - 1)
        first, second = words[index : index + 2]
        swapped = second[0] + text[first.end() : second.start()] + first[0]
        return self._edit((first.start(), second.end()), swapped.decode(), "Swap two words")

    def _may_grow(self, site: Site) -> bool:
        # Growth slows well before it stops, which leaves room for a term that pays.
        return site.formula_size < MAX_FORMULA_NODES * self._rng.uniform(0.5, 1)

    def _plus_term(self, old: Piece, site: Site) -> Piece:
        term = self._term(site)
        size = short_number(10 ** self._rng.uniform(-1.5, 1.5))
        factor = f" * {term.within(Binding.PRODUCT)}" if term else ""
        return Piece(
            f"{old.within(Binding.SUM)} {self._rng.choice('+-')} {size}{factor}", Binding.SUM
        )

    def _pick(self, among: list[Site], results: float = 3) -> Site | None:
        """Choose a site, favouring by `results` those that are a whole formula."""
        weights = [results if site.is_result else 1 for site in among]
        return self._rng.choices(among, weights)[0] if among else None

    def _atom(self, site: Site, compound: float = 0.3) -> Piece | None:
        """Choose a name in scope, or at odds of `compound` a short expression nearby."""
        atoms = {name: Piece(name) for name in sorted(site.known)}
        for other in self._sites:
            is_short = len(other.piece.code) <= MAX_TERM_CHARACTERS
            if is_short and other.piece.names and _is_usable(other, site):
                atoms[other.piece.code] = other.piece
        share = compound * max(1, len(site.known)) / max(2, len(atoms) - len(site.known))
        weights = [1 if code in site.known else share for code in atoms]
        return self._rng.choices(list(atoms.values()), weights)[0] if atoms else None

    def _term(self, site: Site) -> Piece | None:
        """Build a term from what is in scope. None stands for a constant."""
        atom, draw = self._atom(site), self._rng.random()
        if atom is None or draw < 0.12:
            return None
        return atom if draw < 0.27 else self._curve(atom, self._atom(site))

    def _curve(self, inner: Piece, other: Piece | None) -> Piece:
        left, right = inner.within(Binding.PRODUCT), (other or inner).within(Binding.POWER)
        choices = {
            Piece(f"{inner.within(Binding.ATOM)} ** 2", Binding.POWER): 3,
            Piece(f"{inner.within(Binding.ATOM)} ** 3", Binding.POWER): 1,
            Piece(f"{left} * {right}", Binding.PRODUCT): 3,
            Piece(f"{left} / (1 + abs({right}))", Binding.PRODUCT): 0.5,
            Piece(f"{left} / {right}", Binding.PRODUCT): 0.5 * (other not in (None, inner)),
            Piece(f"abs({inner.code})"): 1,
            Piece(f"abs({inner.code}) ** 0.5", Binding.POWER): 0.5,
        }
        if library := self._library():
            for name in ("sin", "cos", "tanh", "exp"):
                choices[Piece(f"{library}.{name}({inner.code})")] = 0.7
        return self._rng.choices(list(choices), list(choices.values()))[0]

    def _library(self) -> str | None:
        """Return the name under which the file imports NumPy, or else `math`."""
        body = self._tree.root.body if self._tree else []
        imports = [alias for node in body if isinstance(node, ast.Import) for alias in node.names]
        names = {alias.name: alias.asname or alias.name for alias in imports}
        return names.get("numpy") or names.get("math")

    def _replace(self, site: Site, new: Piece, how: str) -> Mutant | None:
        return self._edit(site.span, new.within(site.needs), how)

    def _edit(self, span: Span, new: str, how: str) -> Mutant | None:
        old = self._source.text[slice(*span)].decode()
        text = splice(self._source.text, [(span, new.encode())])
        if new == old or not self._source.allows(span) or (self._tree and parse(text) is None):
            return None
        place = f"{self._path}:{self._source.line(span[0])}"
        message = f"{how}: `{_short(old)}` -> `{_short(new)}` ({place})"
        return Mutant({**self._base.program, self._path: text}, message)


def _is_usable(source: Site, target: Site) -> bool:
    """Whether an expression's local names all have a value at the target."""
    in_scope = source.piece.names & source.known <= target.known
    return source.function == target.function and in_scope


def _operands(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.BinOp():
            return [node.left, node.left, node.right]
        case ast.UnaryOp():
            return [node.operand]
        case ast.Call() if called(node) in MATH | {"abs"}:
            return node.args[:1]
    return []


def _operators(tree: Tree) -> Iterator[Span]:
    for node in tree.live:
        if isinstance(node, ast.BinOp | ast.Compare | ast.BoolOp | ast.AugAssign):
            first = next(c for c in ast.iter_child_nodes(node) if isinstance(c, ast.expr))
            counts = (node.value if isinstance(node, ast.AugAssign) else node) in tree.counting
            if not counts and (match := _OPERATOR.match(tree.text, tree.span(first)[1])):
                yield match.span(1)


def _spaced_operators(source: Source) -> list[Span]:
    counting = {offset for span in counting_spans(source) for offset in range(*span)}
    return [span for span in source.operators if span[0] not in counting]


def _stubs(tree: Tree) -> Iterator[ast.stmt]:
    for node in tree.live:
        if isinstance(node, ast.FunctionDef):
            match last := node.body[-1]:
                case ast.Pass() | ast.Raise() | ast.Return(value=None | ast.Constant(value=None)):
                    yield last
                case ast.Expr(value=ast.Constant(value=value)) if value is ...:
                    yield last


def _short(code: str) -> str:
    line = " ".join(code.split())
    return line if len(line) <= 60 else f"{line[:20]} ... {line[-35:]}"
