import ast
import gc
import json
import re
import tracemalloc
from random import Random

import pytest

from atoll.agentsys.models.interface import (
    Prompt,
    Reply,
    Request,
    Situation,
    ToolResult,
    Trial,
    Usage,
)
from atoll.agentsys.offline.model import OfflineModel
from tests.offline.arena import OPENING, applied, ask, rank

LINE = {"program.py": b"def f(x):\n    return 2.0 * x + 1.0\n"}

AWKWARD = '''\ufeff"""Größe: 12 € - 3."""\r
import math  # 7 + 8\r
\r
\r
def f(größe, rows: list[int], scale=1e-3):\r
    label = "é 5 * 6"; y = -größe ** 2 + .5 if größe > 1_000 else 0x1F - 2j.imag\r
    y += (math.sin(größe)  # kept\r
          - 3.25)\r
    match rows:\r
        case [-1, *_]: return [r / 4 for r in rows if r < 9]\r
    return max(y, (lambda z: z - -1)(scale)), f"{y + 11:.2f}"\r
\r
\r
if __name__ == "__main__":\r
    print(f(41, [42]))\r
'''.encode()


def situation(program, seed="0", offers=()):
    return Situation(seed, Trial(0, 0.0, program), [], offers)


def wander(program, steps, score=lambda rng, number: rng.random()):
    """Yield the programs of one line, under scores that mean nothing."""
    rng, best, recent = Random(0), Trial(0, 0.5, program), []
    for number in range(1, steps + 1):
        reply = ask(Situation(str(number), best, recent, []))
        assert reply.calls[-1].name == "commit"
        program = applied(reply, program)
        assert program not in [trial.program for trial in (best, *recent)]
        recent = [*recent[-23:], Trial(number, score(rng, number), program)]
        best = max(best, recent[-1], key=rank)
        yield program


def creeping(rng, number):
    """Every change wins, by too little to look like progress."""
    return 1 + number * 1e-9


async def test_without_a_situation_it_says_what_it_is():
    response = await OfflineModel().complete(Request("", OPENING, [], 100))
    assert "not an LLM" in response.reply.text
    assert (response.reply.calls, response.usage) == ((), Usage())


def test_a_reply_follows_from_the_request_alone():
    first = ask(situation(LINE))
    others = [ask(situation(LINE, str(seed))) for seed in range(1, 20)]
    assert ask(situation(LINE)) == first
    assert [call.name for call in first.calls] == ["write", "commit"]
    ids = [call.id for reply in (first, *others) for call in reply.calls]
    assert len(set(ids)) == len(ids)


def test_after_a_refusal_it_tries_another():
    first = ask(situation(LINE))
    results = [ToolResult(call.id, "unchanged") for call in first.calls]
    second = ask(situation(LINE), [Prompt("Go."), Reply(calls=first.calls), *results])
    assert applied(second, LINE) != applied(first, LINE)
    assert second.calls[0].id != first.calls[0].id


def test_the_message_says_what_changed():
    for seed in range(30):
        reply = ask(situation(LINE, str(seed)))
        message = json.loads(reply.calls[-1].arguments)["message"]
        old, new = re.search(r": (\S+) -> (\S+) \(program.py:2\)$", message).groups()
        names = {}
        exec(applied(reply, LINE)["program.py"], names)
        slope, offset = (float(new), 1) if old == "2" else (2, float(new))
        assert names["f"](3) == pytest.approx(3 * slope + offset)


def test_one_shot_gives_the_whole_file_in_one_fence():
    program = {"program.py": b"# ```\nx = 1.5\n"}
    reply = ask(situation(program), tools=[])
    assert reply.calls == ()
    assert re.fullmatch(r"````\n# ```\nx = \S+\n````", reply.text)


def test_a_migrant_is_read_before_it_is_used():
    migrant = {"program.py": b"def f(x):\n    return x * x  # theirs\n"}
    used = 0
    for seed in range(20):
        start = {"program.py": b"def f(x):\n    return x\n"}
        reply = ask(situation(start, str(seed), [Trial(7, 5.0, migrant)]))
        if b"theirs" in applied(reply, start)["program.py"]:
            used += 1
            assert (reply.calls[0].name, reply.calls[0].arguments) == ("read_commit", '{"id": 7}')
    assert used > 10


def test_a_weaker_migrant_lends_a_subexpression():
    start = {"program.py": b"def f(x):\n    return x\n"}
    offer = Trial(70, -1.0, {"program.py": b"def f(x):\n    return x % 77  # theirs\n"})
    replies = [ask(situation(start, str(seed), [offer])) for seed in range(100)]
    crossed = [reply for reply in replies if b"x % 77" in applied(reply, start)["program.py"]]
    assert crossed
    assert all(reply.calls[0].name == "read_commit" for reply in crossed)


@pytest.mark.parametrize(
    "score", [creeping, lambda rng, number: rng.choice([None, 0.5, -1e308, 1e308])]
)
def test_mutants_parse_and_keep_what_is_not_code(score):
    kept = [
        '\ufeff"""Größe: 12 € - 3."""\r\n',
        "# 7 + 8\r\n",
        '"é 5 * 6"',
        "{y + 11:.2f}",
        "f(41, [42])",
    ]
    for program in wander({"program.py": AWKWARD}, 300, score):
        ast.parse(program["program.py"])
        assert all(text.encode() in program["program.py"] for text in kept)


def test_mutants_stop_growing():
    sizes = [len(program["program.py"]) for program in wander(LINE, 1000, creeping)]
    assert 2 * sizes[0] < max(sizes) < 1000


def test_sizes_and_indices_stay_whole_and_are_seldom_touched():
    code = b"N = 8\ndef f(x):\n    return sum(x[i + 1] * 3 for i in range(N))\n"
    changed = 0
    for seed in range(200):
        mutant = applied(ask(situation({"p.py": code}, str(seed))), {})["p.py"]
        assert re.search(rb"N = \d+\n.*x\[i [+-] \d+\]", mutant, re.DOTALL)
        changed += not (b"N = 8\n" in mutant and b"[i + 1]" in mutant)
    assert changed < 10


def test_a_folder_is_changed_in_its_code_alone():
    fixed = {"README.md": b"Version 2 - new", "table.bin": b"\xff 1.5", "empty.py": b""}
    start = {"a.py": b"A = 1.5\n", "lib/b.py": b"B = 2.5\n", **fixed}
    programs = list(wander(start, 100))
    touched = {path for program in programs for path in start if program[path] != start[path]}
    assert touched == {"a.py", "lib/b.py"}


def test_other_languages_change_by_tokens():
    code = b"""#include <x2.h>
/* 1 + 2 */ float f(float *v) { // 3 * 4
  for (int i = 0; i < 8; i++) v[i] = v[i] * 0.5f + 2.0;
  return puts("5 - 6");
}
"""
    texts = [program["main.c"] for program in wander({"main.c": code}, 200)]
    shape = rb'#include <x2.h>\n/\* 1 \+ 2 \*/ float f\(float \*v\) { // 3 \* 4\n.*i < .*"5 - 6"'
    assert all(re.match(shape, text, re.DOTALL) for text in texts)
    assert any(b"0.5f" not in text for text in texts)


def test_operators_change_in_other_languages():
    mutant = applied(ask(situation({"f.js": b"const f = (a, b) => a + b;"})), {})["f.js"]
    assert re.fullmatch(rb"const f = \(a, b\) => a [-*/] b;", mutant)


@pytest.mark.parametrize(
    "code",
    [
        b"",
        b"# to do",
        b"def f(x):\n    pass\n",
        b"def f(x):\n    raise NotImplementedError\n",
        b"def f(item, bins):\n    return -(bins - item)\n",
        b"def f(x):\n    return x\n",
    ],
)
def test_programs_with_no_numbers(code):
    for program in wander({"program.py": code}, 60):
        ast.parse(program["program.py"])


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(b"def f(x:\n    return 1.5", id="broken"),
        pytest.param(b"def f(x):\n    return " + b"x + " * 400 + b"1.5", id="deep"),
        pytest.param(b"x = 1e999, 1e-320, 1.7e308, " + b"9" * 400, id="extreme"),
    ],
)
def test_odd_programs_still_get_commits(code):
    assert len(list(wander({"program.py": code}, 30, creeping))) == 30


@pytest.mark.parametrize("code", [b"import os\n", b"\xff\xfe"])
def test_with_nothing_to_change_it_says_so(code):
    reply = ask(situation({"program.py": code}))
    assert reply.calls == ()
    assert "finds no number" in reply.text


def test_large_programs_are_not_kept_once_they_are_out_of_sight():
    def propose(version):
        files = {f"part{n}.c": b"int f%d = 1;\n//%b\n" % (n, b"-" * 50_000) for n in range(10)}
        ask(situation({**files, "main.c": b"double x = %d.5;\n" % version}))

    propose(0)
    tracemalloc.start()
    for version in range(1, 40):
        propose(version)
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 5_000_000
