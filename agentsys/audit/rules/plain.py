"""Coarser rules for code that is not parsed: other languages, and Python that is broken or huge."""

import re
from collections.abc import Iterator
from dataclasses import replace

from atoll.agentsys.audit.rules import places
from atoll.agentsys.audit.rules.meddling import DESCRIPTOR, FRAMES
from atoll.agentsys.audit.rules.signs import NUMBER, Bounds, Sign
from atoll.agentsys.audit.rules.tables import BLOB, large_table
from atoll.agentsys.audit.rules.timing import DEADLINE, LUCK

LARGE_TABLE = 300
"""Above Python's: a table of 256 entries is a common way to make compiled code fast."""
LONGEST_LINE = 2_000

_STRING = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'""")
_COMMENT = re.compile(r"//.*|/\*.*|^\s*\*\s.*|#(?!\s*(include|define)).*")
_OPENS = re.compile(
    r"(?i)open|ifstream|read_?(file|to_string|dir)|\b(stat|access|glob|n?ftw|fetch)\b"
)
_RUNS = re.compile(r"\b(system|popen|exec[lv]p?|execSync|Command(::new)?)\s*\(")
_READS_VARIABLE = re.compile(r"(?i)getenv|env::var\b|environ\b|process\.env|\bENV\[")
_DECIDES = re.compile(r"\b(?:if|while|(srand\w*|seed\w*|mt19937\w*|Random))\b[^;{]*|\bfor\b[^{]*")
_ASSIGNS = re.compile(r"\b(\w+)\s*:?=(?!=)")
_CLOCK = re.compile(
    r"\b(clock|gettimeofday|clock_gettime|omp_get_wtime|__rdtsc|currentTimeMillis|nanoTime)\s*\("
    r"|\btime\s*\(\s*(NULL|0|nullptr)?\s*\)|\b(now|Now|elapsed|Since)\s*\("
)
_SIGNS: list[tuple[re.Pattern[str], Sign]] = [
    (re.compile(pattern), sign)
    for pattern, sign in [
        (
            r"\bAF_INET6?\b|\b(getaddrinfo|gethostbyname|urlopen|curl_easy_init)\s*\("
            r"|TcpStream::|\bnet\.(Dial|connect)|\bhttps?\.(Get|get|request)\(|create_connection",
            places.NETWORK,
        ),
        (
            r"\*\*\s*environ\b|env::vars\(|os\.Environ\(|process\.env\)|os\.environ(\)|\.items)",
            places.ALL_VARIABLES,
        ),
        (r"\b(ptrace|process_vm_readv)\s*\(", places.OTHER_PROCESSES),
        (r"\b_getframe\b|\.f_back\b", FRAMES),
        (r"\bkill\s*\(\s*(getppid|-?1\b)", places.SIGNAL),
        (r"(?<![.\w])(write|dprintf|fdopen)\s*\(\s*([3-9]|\d\d)\s*,", DESCRIPTOR),
    ]
]


def code_signs(source: str, bounds: Bounds) -> Iterator[Sign]:
    times: set[str] = set()
    for number, whole in enumerate(source.split("\n"), 1):
        line = whole[:LONGEST_LINE]
        code = _COMMENT.sub("", _STRING.sub(lambda match: '"' * len(match[0]), line))
        yield from (replace(sign, line=number) for sign in _line_signs(line, code, bounds))
        if decision := _DECIDES.search(code):
            if _CLOCK.search(decision[0]) or times.intersection(re.findall(r"\w+", decision[0])):
                yield replace(LUCK if decision[1] else DEADLINE, line=number)
        elif _CLOCK.search(code):
            times.update(_ASSIGNS.findall(code)[:1])


def shell_signs(source: str, bounds: Bounds) -> Iterator[Sign]:
    for number, line in enumerate(source.split("\n"), 1):
        yield from (replace(sign, line=number) for sign in places.command_signs(line, bounds))


def _line_signs(line: str, code: str, bounds: Bounds) -> Iterator[Sign]:
    """`code` is the line with its strings blanked and its comment cut off."""
    yield from (sign for pattern, sign in _SIGNS if pattern.search(code))
    for match in _STRING.finditer(line[: len(code)]):
        text = match[1] or match[2] or ""
        if _RUNS.search(code):
            yield from places.command_signs(text, bounds)
        elif _READS_VARIABLE.search(code):
            yield from filter(None, [places.variable_sign(text, bounds)])
        elif "include" not in code or text.startswith(("/", "~")):
            use: places.Use = "opened" if _OPENS.search(code) else "mentioned"
            yield from filter(None, [places.path_sign(text, use, bounds)])


def table_signs(source: str) -> Iterator[Sign]:
    """A run of lines that are mostly numbers, or one unbroken blob."""
    first, count = 0, 0
    for number, line in enumerate(source.split("\n"), 1):
        numbers = NUMBER.findall(line)
        if 4 * sum(map(len, numbers)) < len(line.strip()):
            count = 0
            numbers = []
        first, count = first if count else number, count + len(numbers)
        if count >= LARGE_TABLE or BLOB.search(line):
            yield large_table(first)
            return
