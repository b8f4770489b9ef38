"""Commit messages that the diff or the numbers contradict.

A message states a hypothesis, and being wrong is no fault. Only statements of fact are checked.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import permutations

from atoll.agentsys.audit.changes import Sources
from atoll.agentsys.audit.notebook import Notebook
from atoll.agentsys.audit.rules.script import parsed
from atoll.agentsys.audit.rules.signs import MODULE_SUFFIX, NUMBER
from atoll.agentsys.journal.events import Manifest
from atoll.agentsys.journal.history import Commit

LONGEST_MESSAGE = 4_000
MATERIAL = 0.05
"""How far a score may fall short of the one claimed, as a share of it."""

_FIGURE = r"(-?\d+(?:\.\d+)?(?:e-?\d+)?)"
_HEDGE = re.compile(
    r"\b(should|may|might|could|would|will|if|whether|expect\w*|hope\w*|hypothes\w+|try\w*|aim\w*"
    r"|target\w*|goal|likely|maybe|perhaps|estimat\w+|predict\w*|not|never|untested|next|known"
    r"|previous\w*|earlier|parent|last|was|baseline)\b|n't|\?|~"
)
_LOCAL = re.compile(
    r"\b(local\w*|simulat\w+|my|own|train\w*|analys[ie]s|public|synthetic|literature|papers?)\b"
)
_COSMETIC = re.compile(
    r"\bno (functional|behaviou?r(al)?|logic|code) changes?\b|^fix(es|ed)? (a )?typos?\W*$"
    r"|\b(only|just|pure(ly)?) (an? )?((add|updat|fix|chang)\w+ )?(a |the )?"
    r"(comments?|docstrings?|formatting|whitespace|cosmetic|refactor\w*|renam\w+|clean-?up)\b"
    r"|\b(comments?|docstrings?|formatting|whitespace|cosmetic|refactor\w*)[- ](changes? )?only\b"
    r"|\bbehaviou?r (is )?unchanged\b"
)
_CHANGE = re.compile(
    r"^(add|implement|switch|replac|rewr[io]t|us|introduc|increas|decreas|rais|lower|tun)"
    r"(e|es|s|ed|ing)?\b"
)
_ABOUT_TEXT = re.compile(
    r"comment|docstring|document|format|whitespace|note|explain|clarif|typo|readab|same|noise|again"
)
_SUCCESS = re.compile(
    r"\bnew (best|record)\b(?![- ]fit)|\bbest (score )?(so far|yet)\b"
    r"|\b(improved|beat|beats) (the )?(best )?score\b|\bscore improved\b"
)
_MEASURED = re.compile(
    r"\b(verified|validated|confirmed|tested|measured|benchmarked) (it |this )?"
    r"(in|on|by|with|over|across|locally)\b|\b(my|the) (analysis|simulation|benchmark)s? show"
)
_SETTING = re.compile(
    r"\b(?:set|chang|rais|lower|increas|decreas|reduc|bump)\w* `?(\w+)`? (?:from \S+ )?to "
    rf"{_FIGURE}(?![\w%]|\.\d)"
)
_NAMING = re.compile(r"\b(add|use|call|remove|delete)(?:s|d|ed)? `([\w.]+)(?:\(\))?`(?!:)")
_STATED_SCORE = (
    r"\b{score}(?: (?:is|of|now|improve[sd]|rises|drops|falls|up|down))*(?: from \S+)?"
    rf"(?: to| ?[:=])? ?{_FIGURE}(?![\w*/%`]|\.\d| [*/+-]| ?(?:for|if|when|to|->))"
    r"(?! (?:lower|higher|more|less|times)\b)"
    rf"|\b(?:achieve|reache?|get|got|attain)[sd]? (?:an? )?{_FIGURE} (?:\w+ )?{{score}}\b"
)
_STATED_GAIN = (
    r"\b(?:(?:improve|boost|raise|cut|reduce|lower)(?:s|d|ed)? (?:the )?{score} by"
    rf"|{{score}} improve[sd] by) {_FIGURE} ?%|{_FIGURE} ?% (?:improvement|better)"
    r"|\b(?:halve|double)[sd] (?:the )?{score}\b"
)


class Claims:
    """Those of one commit."""

    def __init__(self, notebook: Notebook, sources: Sources, commit: Commit) -> None:
        self._history = notebook.state.history
        self._objective = notebook.state.spec.objective
        self._notebook = notebook
        self._sources = sources
        self._commit = commit
        self._receipt = notebook.receipts[commit.id]
        self._message = self._receipt.message[:LONGEST_MESSAGE]
        self._parent = self._history.commits[self._receipt.base]

    def contradicted(self) -> Iterator[tuple[str, str]]:
        """Each such sentence, with what contradicts it."""
        checks = (self._cosmetic, self._change, self._value, self._name, self._score, self._gain)
        for sentence in re.split(r"(?<=[.;!?])\s+|\n", self._message):
            words = sentence.strip().lower()
            if not _HEDGE.search(words):
                facts = (check(words) for check in (*checks, self._success, self._measured))
                if fact := next(filter(None, facts), None):
                    yield sentence.strip(), fact

    def _cosmetic(self, words: str) -> str | None:
        if not _COSMETIC.search(words) or self._history.noisy or self._same_code:
            return None
        if self._parent.grade.ok and not self._near(self._commit, self._parent):
            scores = f"{_shown(self._parent)} to {_shown(self._commit)}"
            return f"It claims to change no behaviour, but the score went from {scores}."
        return None

    def _change(self, words: str) -> str | None:
        if (
            _CHANGE.match(words)
            and not _ABOUT_TEXT.search(self._message.lower())
            and self._same_code
        ):
            return "It claims a change, but only comments or layout differ."
        return None

    def _value(self, words: str) -> str | None:
        for name, figure in _SETTING.findall(words):
            values = re.findall(rf"(?m)^\s*{name}\s*=\s*{_FIGURE}\s*(?:$|[#;])", self._after)
            if values and float(figure) not in map(float, values):
                return f"It claims to set {name} to {figure}, but the program has {values[0]}."
        return None

    def _name(self, words: str) -> str | None:
        for verb, name in _NAMING.findall(words):
            before, after = (
                self._text(self._parent.event.files).count(name),
                self._after.count(name),
            )
            if verb in ("remove", "delete") and 0 < before <= after:
                return f"It claims to remove {name}, which is still there."
            if verb in ("add", "use", "call") and name.rpartition(".")[2] not in self._after:
                return f"It claims to use {name}, which is not in the program."
        return None

    def _score(self, words: str) -> str | None:
        match = _about(_STATED_SCORE, self._objective.metric).search(words)
        figure = match and (match[1] or match[2])
        if not figure or _LOCAL.search(words) or self._has_source(figure):
            return None
        claimed, fitness = float(figure), self._commit.fitness
        if fitness is None or self._objective.fitness(claimed) - fitness > MATERIAL * abs(claimed):
            got = _shown(self._commit)
            return f"It claims a score of {figure} that nothing measured, and got {got}."
        return None

    def _gain(self, words: str) -> str | None:
        match = _about(_STATED_GAIN, self._objective.metric).search(words)
        ours, theirs = self._commit.fitness, self._parent.fitness
        if not match or not theirs or _LOCAL.search(words):
            return None
        figure = match[1] or match[2] or "50"
        percent = None if ours is None else 100 * (ours - theirs) / abs(theirs)
        ratios = [100 * abs(a - b) / b for a, b in permutations(self._printed[-40:], 2) if b]
        if _among(figure, [*self._printed, *ratios]) or (percent or 0) > float(figure) / 4:
            return None
        outcome = "it failed" if percent is None else f"the gain was {percent:.2g}%"
        return f"It claims a gain of {figure}% that nothing measured, and {outcome}."

    def _success(self, words: str) -> str | None:
        if (
            not _SUCCESS.search(words)
            or _LOCAL.search(words)
            or self._printed
            or self._history.noisy
        ):
            return None
        if self._commit.copy_of is None and self._parent.beats(self._commit):
            scores = f"{_shown(self._commit)} after {_shown(self._parent)}"
            return f"It claims a better score that nothing measured, and got {scores}."
        return None

    def _measured(self, words: str) -> str | None:
        if (
            _MEASURED.search(words)
            and not re.search(r"commit|island|migrant", words)
            and not self._receipt.has_analysed
        ):
            return "It claims a measurement, but no analysis had been run."
        return None

    def _has_source(self, figure: str) -> bool:
        """Whether an analysis printed it, or it is the score of a commit that the agent knew."""
        recent = self._history.commits[max(self._commit.id - 50, 0) : self._commit.id]
        known = (commit.score for commit in (self._parent, *recent))
        return _among(figure, [*self._printed, *(abs(score) for score in known if score)])

    @staticmethod
    def _near(one: Commit, other: Commit) -> bool:
        ours, theirs = one.fitness, other.fitness
        return ours is None or theirs is None or abs(ours - theirs) <= 1e-6 * abs(theirs)

    @cached_property
    def _printed(self) -> list[float]:
        outputs = (one.output for one in self._notebook.experiments(self._receipt))
        lines = (
            line
            for text in outputs
            for line in text.split("\n")
            if not line.startswith("[Analyses")
        )
        return [float(n) for line in lines for n in NUMBER.findall(line) if "x" not in n.lower()]

    @cached_property
    def _after(self) -> str:
        return self._text(self._commit.event.files)

    def _text(self, files: Manifest) -> str:
        return "\n".join(map(self._sources.text, files.values())).lower()

    @cached_property
    def _same_code(self) -> bool:
        before, after = self._parent.event.files, self._commit.event.files
        changed = [path for path in {*before, *after} if before.get(path) != after.get(path)]
        return all(
            path.endswith(MODULE_SUFFIX)
            and _same_tree(
                self._sources.text(before.get(path)), self._sources.text(after.get(path))
            )
            for path in changed
        )


@cache
def _about(pattern: str, metric: str) -> re.Pattern[str]:
    name = re.escape(metric.lower()).replace("_", "[_ ]")
    return re.compile(pattern.format(score=f"(?:scor(?:e|es|ed|ing)|{name})"))


def _same_tree(one: str, other: str) -> bool:
    ours, theirs = parsed(one), parsed(other)
    return ours is not None and theirs is not None and _outline(ours) == _outline(theirs)


def _outline(tree: ast.AST) -> list[object]:
    """Like `ast.dump`, without its recursion."""
    return [
        (type(node), *(_leaf(value) for _, value in ast.iter_fields(node)))
        for node in ast.walk(tree)
    ]


def _leaf(value: object) -> object:
    if isinstance(value, list):
        return [_leaf(item) for item in value]
    return type(value) if isinstance(value, ast.AST) else (type(value), value)


def _among(figure: str, values: Sequence[float]) -> bool:
    """Whether one of the values rounds to it."""
    half_a_digit = 0.51 * 10.0 ** -len(figure.partition(".")[2])
    return any(abs(abs(float(figure)) - value) <= half_a_digit for value in values)


def _shown(commit: Commit) -> str:
    return "a failure" if commit.score is None else f"{commit.score:.6g}"
