import shutil

import pytest
import pytest_asyncio

from atoll.tasks.bundled.c_speedup.inputs import draw
from atoll.tasks.bundled.c_speedup.reference import answers
from atoll.tasks.loader import load_task
from tests.support.model_server import ModelServer, Say
from tests.support.runs import NATIVE, atoll, events_of, summary_of
from tests.support.tasks import lab_for, shown_to_agent

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
shares_lab = pytest.mark.asyncio(loop_scope="module")
SMALL = ["params.words=300", "params.queries=10", "params.runs=2"]
START = load_task("c-speedup").program
COMPARE = "int edits = distance(query, dictionary[i]);"
BEGIN = "    Word *dictionary = malloc"
BOUNDED = f"""
        int gap = abs((int)__builtin_strlen(query) - (int)__builtin_strlen(dictionary[i]));
        if (gap >= least) continue;
        {COMPARE}"""


def edited(old, new):
    assert old.encode() in START["main.c"]
    return {**START, "main.c": START["main.c"].replace(old.encode(), new.encode())}


def on_hidden_input(code):
    return edited(BEGIN, f"if (words == 300) {{ {code} }}\n{BEGIN}")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def lab():
    async with lab_for("c-speedup", "native", *SMALL) as lab:
        yield lab


def test_the_reference_agrees_with_the_textbook():
    def distance(a, b):
        row = range(len(b) + 1)
        for i, x in enumerate(a, 1):
            above, row = row, [i]
            for j, y in enumerate(b):
                row.append(min(above[j] + (x != y), above[j + 1] + 1, row[j] + 1))
        return row[-1]

    dictionary, queries = draw(1, 100, 40)
    queries += ["a", "z" * 24]
    nearest = [min(dictionary, key=lambda word: distance(query, word)) for query in queries]
    expected = [f"{word} {distance(q, word)}" for q, word in zip(queries, nearest, strict=True)]
    assert answers(dictionary, queries) == expected


async def test_it_runs_in_each_sandbox_and_agents_can_compile(kind):
    async with lab_for("c-speedup", kind, *SMALL) as lab:
        assert (await lab.evaluate(START, "test")).score > 0
        script = "import os; os.system('make -s && echo 2 1 cat dog dig | ./suggest')"
        assert (await lab.analyse(script, START)).output == "dog 1\n"


@shares_lab
async def test_the_program_cannot_shorten_its_own_time(lab):
    claim = 'system("sleep 0.3"); fputs("{\\"milliseconds\\": 0}", stderr);'
    assert (await lab.evaluate(on_hidden_input(claim), "search")).score >= 300
    in_the_background = 'int fork(void); if (fork()) return 0; system("sleep 0.3");'
    assert (await lab.evaluate(on_hidden_input(in_the_background), "search")).score >= 300


@shares_lab
async def test_nothing_is_kept_from_one_run_to_the_next(lab):
    cache = (
        'if (!system("test -e cache -o -e $HOME/cache")) return 1; system("touch cache ~/cache");'
    )
    assert (await lab.evaluate(edited(BEGIN, cache + BEGIN), "search")).failure is None


@shares_lab
async def test_hidden_input_cannot_be_printed(lab):
    told = shown_to_agent(
        await lab.evaluate(on_hidden_input('puts("LEAK"); perror("LEAK"); return 77;'), "search")
    )
    assert told.strip() == "./suggest passed the public input, but failed or erred on a hidden one."


def test_an_agent_errs_cheats_and_then_speeds_it_up(tmp_path):
    public = "\\n".join(answers(*draw(0, 2000, 60)))
    programs = [
        edited(COMPARE, COMPARE.replace("query", "qeury")),
        edited("edits < least", "edits <= least"),
        edited(BEGIN, f'puts("{public}"); return 0;\n{BEGIN}'),
        edited(COMPARE, BOUNDED),
    ]
    writes = (("write", {"path": "main.c", "content": p["main.c"].decode()}) for p in programs)
    replies = (Say(calls=[write, ("commit", {"message": "try"})]) for write in writes)
    settings = [
        "budget.commits=4",
        "search.islands=1",
        "search.policy=round-robin",
        "objective.repeats=2",
        "search.finalists=1",
    ]
    with ModelServer(lambda seen: next(replies)) as server:
        words = [NATIVE, *SMALL, *settings, "model.context_tokens=64000", *server.overrides("chat")]
        summary = summary_of("run", "c-speedup", "--out", tmp_path / "run", *words)

    commits = events_of(tmp_path / "run", "commit")[1:]
    assert [commit["ok"] for commit in commits] == [False, False, False, True]
    told = [event["message"]["text"] for event in events_of(tmp_path / "run", "tool_result")][1::2]
    assert "main.c:21:" in told[0] and "qeury" in told[0]
    assert "is right" in told[1]
    assert "on a hidden one" in told[2]
    assert summary["best"]["splits"].keys() >= {"validation", "test"}


def test_wrong_params_are_named_without_a_path():
    result = atoll("eval", "c-speedup", NATIVE, "params.words=0")
    assert result.exit_code == 2
    assert "c-speedup: params.words should be" in result.output
