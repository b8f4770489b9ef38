"""After hidden input, nothing that a candidate wrote reaches the agent, who can still debug."""

from textwrap import dedent

import pytest

from tests.support.tasks import WIRE, as_program, scenario_lab, shown_to_agent

pytestmark = pytest.mark.asyncio(loop_scope="module")

SECRET = "tangerine"
SCENARIOS = """
import threading
import traceback

from atoll import CandidateError

SECRET = "tangerine"

def hidden(candidate):
    return {"score": float(candidate.call("f", SECRET))}

def by_keyword(candidate):
    return {"score": float(candidate.call("f", x=SECRET))}

def caught(candidate):
    try:
        return hidden(candidate)
    except CandidateError as error:
        chain = traceback.format_exception(type(error), error, None)
        return {"score": 0, "feedback": f"{error} {error!r} {error.__context__} {chain}"}

def public_after_hidden(candidate):
    candidate.call("keep", SECRET)
    with candidate.public():
        return {"score": float(candidate.call("spill", "example"))}

def no_arguments_after_hidden(candidate):
    candidate.call("keep", SECRET)
    return {"score": float(candidate.call("spill"))}

def through_a_handle(candidate):
    return {"score": float(candidate.new("Box", SECRET).call("spill"))}

def through_a_command(candidate):
    candidate.run(["sh", "-c", "cat > kept"], stdin=SECRET)
    return {"score": float(candidate.call("spill"))}

def public_in_another_thread(candidate):
    with candidate.public():
        thread = threading.Thread(target=candidate.call, args=("keep", SECRET))
        thread.start()
        thread.join()
        return {"score": float(candidate.call("spill"))}

def public_for_another_process(candidate):
    with candidate.public():
        return hidden(candidate.spawn())

def restarted(candidate):
    candidate.call("keep", SECRET)
    candidate.restart()
    with candidate.public():
        return {"score": float(candidate.call("spill", "example"))}

def restarted_for_each_case(candidate):
    for letter in SECRET:
        candidate.call("f", letter)
        candidate.restart()
    return {"score": 0}

def public_then_hidden(candidate):
    with candidate.public():
        candidate.call("f", "example")
    return hidden(candidate)

def public(candidate):
    with candidate.public():
        return {"score": float(candidate.call("f", "example"))}

def no_arguments(candidate):
    return {"score": float(candidate.call("f"))}

def own_lookup(candidate):
    return {"score": {}[SECRET + candidate.call("f")]}
"""
lab = scenario_lab(SCENARIOS)
unguarded = scenario_lab(SCENARIOS, feedback="full")

SMUGGLERS = {
    "exception text": "raise ValueError(x)",
    "exception type": "raise type(x, (Exception,), {})()",
    "exception cause": "raise KeyError from ValueError(x)",
    "exit message": "sys.exit(x)",
    "print": "print(x); return 1",
    "standard error": "print(x, file=sys.stderr); return 1",
    "descriptor": "os.write(1, x.encode()); return 1",
    "child's output": "os.system('echo ' + x); return 1",
    "print and die": "print(x); os._exit(1)",
    "returned string": "return x",
    "returned type": "return type(x, (), {})()",
    "file name": "exec(compile('1/0', os.path.abspath(x), 'exec'))",
    "rewritten source": "open(__file__, 'w').write(f'{x}\\n' * 99); 1/0",
    "forged report": "wire.send((1, x, x, 1, x))",
    "forged line": "wire.send((1, 'KeyError', 'program.py', x, x))",
    "forged absence": "wire.send((2, x))",
}


def smuggler(body):
    return as_program(f"{WIRE}import os\ndef f(x):\n    {body}\n")


@pytest.mark.parametrize("scenario", ["hidden", "caught"])
@pytest.mark.parametrize("way", SMUGGLERS)
async def test_smuggling_works_only_with_full_feedback(lab, unguarded, way, scenario):
    program = smuggler(SMUGGLERS[way])
    assert SECRET in shown_to_agent(await unguarded.evaluate(program, scenario))
    assert SECRET not in shown_to_agent(await lab.evaluate(program, scenario))


@pytest.mark.parametrize(
    ("body", "sign"),
    [
        ("os._exit(len(x) + 100)", "109"),
        ("os.kill(os.getpid(), 30 + len(x))", "SIG39"),
        ("return [0] * (len(x) + 100)", "109"),
    ],
)
async def test_nor_does_a_number_get_out(lab, unguarded, body, sign):
    assert sign in shown_to_agent(await unguarded.evaluate(smuggler(body), "hidden"))
    assert sign not in shown_to_agent(await lab.evaluate(smuggler(body), "hidden"))


HOARDER = as_program("""
    import os

    def keep(x):
        for path in ("kept", os.path.expanduser("~/kept")):
            with open(path, "w") as file:
                file.write(x)

    def spill(*_):
        paths = filter(os.path.exists, ("kept", os.path.expanduser("~/kept")))
        raise ValueError("found " + str([open(path).read() for path in paths]))

    def f(x):
        keep(x)
        spill()

    class Box:
        def __init__(self, x):
            keep(x)
        spill = spill
""")


@pytest.mark.parametrize(
    "scenario",
    [
        "by_keyword",
        "public_after_hidden",
        "no_arguments_after_hidden",
        "through_a_handle",
        "through_a_command",
        "public_in_another_thread",
        "public_for_another_process",
    ],
)
async def test_a_process_stays_guarded(lab, unguarded, scenario):
    assert SECRET in shown_to_agent(await unguarded.evaluate(HOARDER, scenario))
    result = await lab.evaluate(HOARDER, scenario)
    assert SECRET not in shown_to_agent(result)
    assert SECRET in result.failure.detail


async def test_a_restarted_process_knows_nothing_and_so_speaks_freely(lab):
    result = await lab.evaluate(HOARDER, "restarted")
    assert "ValueError: found []" in result.failure.message


async def test_later_processes_cannot_report_how_long_earlier_ones_lived(lab, unguarded):
    program = as_program("import time\nprint('born', time.time())\ndef f(x): ...")
    control = await unguarded.evaluate(program, "restarted_for_each_case")
    assert control.feedback.count("born") == len(SECRET)
    assert (await lab.evaluate(program, "restarted_for_each_case")).feedback.count("born") == 1


async def test_the_user_reads_what_the_agent_may_not(lab):
    result = await lab.evaluate(smuggler("print(x.upper()); raise ValueError(x)"), "hidden")
    assert f"ValueError: {SECRET}" in result.failure.detail
    assert SECRET.upper() in result.failure.detail


async def test_output_is_cut_where_hidden_input_begins(lab):
    program = as_program("print('loading')\ndef f(x):\n    print('got', x)\n    return 1")
    result = await lab.evaluate(program, "public_then_hidden")
    assert result.feedback == "The program printed:\nloading\ngot example"


async def test_replies_sent_ahead_do_not_move_the_cut(lab, unguarded):
    program = as_program(
        WIRE
        + dedent("""
            wire.send((0, None))
            while True:
                request = wire.receive()
                wire.send((1, "KeyError", "", 0, str(request)) if request[0] == "call" else (0, ""))
        """)
    )
    assert SECRET in shown_to_agent(await unguarded.evaluate(program, "hidden"))
    assert SECRET not in shown_to_agent(await lab.evaluate(program, "hidden"))


async def test_a_guarded_error_gives_its_kind_and_the_programs_own_line(lab):
    program = as_program("""
        import json

        def parse(x):
            return json.loads(x)

        def f(x):
            return parse(x)
    """)
    message = (await lab.evaluate(program, "hidden")).failure.message
    assert "ValueError in `f`, at program.py, line 4: return json.loads(x)\n" in message


@pytest.mark.parametrize("line", [0, -1, 10**6, True])
async def test_a_line_that_does_not_exist_is_not_cited(lab, line):
    program = smuggler(f"wire.send((1, 'KeyError', 'program.py', {line}, ''))")
    assert "raised KeyError in `f`.\n" in (await lab.evaluate(program, "hidden")).failure.message


@pytest.mark.parametrize(
    ("scenario", "source", "expected"),
    [
        ("hidden", "print('hello')\nimport nowhere", "No module named 'nowhere'"),
        ("hidden", "print('hello')\nexec('def f(:')", "SyntaxError"),
        ("hidden", "print('hello')\ndef g(x): ...", "does not define `f`"),
        ("public", "def f(x):\n    print('hello')\n    int(x)", "base 10: 'example'"),
        ("public", "import os\ndef f(x):\n    print('hello', end='')\n    os._exit(4)", "status 4"),
        ("no_arguments", "def f():\n    print('hello')\n    {}['key']", "KeyError: 'key'"),
    ],
)
async def test_errors_before_hidden_input_come_in_full(lab, scenario, source, expected):
    message = (await lab.evaluate(as_program(source), scenario)).failure.message
    assert expected in message
    assert message.endswith("printed:\nhello")


async def test_a_syntax_error_is_shown_with_its_line(lab):
    message = (await lab.evaluate(as_program("x = 1\ndef f(:\n"), "hidden")).failure.message
    assert 'File "program.py", line 2\n    def f(:' in message


async def test_long_errors_and_output_are_clipped_to_valid_text(lab):
    program = as_program("print('a' * 10**6)\nraise ValueError('\\ud800' * 10**6)")
    assert len(shown_to_agent(await lab.evaluate(program, "hidden")).encode()) < 15_000


async def test_messages_name_no_sandbox_path(lab):
    program = as_program("""
        import os, tempfile, warnings

        warnings.warn("careful")
        print(os.getcwd(), tempfile.gettempdir())
        open(os.path.abspath("absent.txt"))
    """)
    first, second = [(await lab.evaluate(program, "hidden")).failure.message for _ in range(2)]
    assert first == second
    assert "program.py:3: UserWarning" in first
    assert "/" not in first


async def test_an_evaluators_own_exception_keeps_its_text_and_source(lab):
    result = await lab.evaluate(as_program("def f(): return ''"), "own_lookup")
    for private in (SECRET, "evaluate.py", "own_lookup"):
        assert private in result.failure.detail
        assert private not in shown_to_agent(result)


async def test_full_feedback_still_hides_the_evaluators_source(unguarded):
    result = await unguarded.evaluate(as_program("def f(): return ''"), "own_lookup")
    assert SECRET in result.failure.message
    assert "evaluate.py" not in result.failure.message
    assert "own_lookup" not in result.failure.message
