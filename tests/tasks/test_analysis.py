"""An agent's scripts, run in its workspace."""

import pytest

from tests.support.tasks import new_lab, scenario_lab

pytestmark = pytest.mark.asyncio(loop_scope="module")

lab = scenario_lab("", files={"data/train.csv": "1,2\n"}, public=["data/train.csv"])
WORKSPACE = {"program.py": b"def f(x):\n    return 10 / x\n", "old.txt": b"old"}


async def test_a_script_is_main_and_has_the_program_and_public_files(lab):
    code = "import program\nprint(__name__, program.f(5), open('data/train.csv').read())"
    result = await lab.analyse(code, WORKSPACE)
    assert (result.ok, result.output) == (True, "__main__ 2.0 1,2\n\n")
    assert result.workspace == WORKSPACE


async def test_the_workspace_comes_back_as_it_was_left(lab):
    code = "import os\nos.remove('old.txt')\nunclosed = open('new.txt', 'w')\nunclosed.write('new')"
    result = await lab.analyse(f"{code}\ndef f(): ...\n1 / 0", WORKSPACE)
    assert result.workspace == {"program.py": WORKSPACE["program.py"], "new.txt": b"new"}


async def test_a_traceback_has_only_the_scripts_own_frames(lab):
    result = await lab.analyse("from program import f\n\nf(0)", WORKSPACE)
    lines = [line.strip() for line in result.output.splitlines() if line.strip(" ~^")]
    assert not result.ok
    assert lines == [
        "Traceback (most recent call last):",
        'File "<analysis>", line 3, in <module>',
        "f(0)",
        'File "program.py", line 2, in f',
        "return 10 / x",
        "ZeroDivisionError: division by zero",
    ]


@pytest.mark.parametrize(
    ("code", "ok", "output"),
    [
        ("import sys; sys.exit()", True, ""),
        ("import sys; sys.exit('no data')", False, "no data"),
        ("import os; os._exit(0)", False, "exited early with status 0"),
        ("import os; os.abort()", False, "crashed with SIGABRT"),
        ("print(", False, "SyntaxError"),
        ("print('\0')", False, "null bytes"),
        ("input()", False, "EOFError"),
        ("import sys; sys.stdout.buffer.write(b'raw')", True, "raw"),
        ("import sys; sys.stdout.reconfigure(line_buffering=True); print('é')", True, "é"),
    ],
)
async def test_endings(lab, code, ok, output):
    result = await lab.analyse(code, WORKSPACE)
    assert result.ok == ok
    assert output in result.output


async def test_a_script_can_use_a_process_pool(lab):
    code = (
        "from multiprocessing import get_context\n"
        "def square(x): return x * x\n"
        "with get_context('fork').Pool(2) as pool: print(pool.map(square, [2, 3]))"
    )
    assert (await lab.analyse(code, WORKSPACE)).output == "[4, 9]\n"


async def test_a_workspace_that_outgrows_its_bound_is_put_back(lab):
    result = await lab.analyse("open('old.txt', 'wb').write(bytes(64 << 20))", WORKSPACE)
    assert result.workspace == WORKSPACE
    assert "too large" in result.output


async def test_output_survives_a_time_out(tmp_path, kind):
    code = "import time\nprint('so far', end='')\ntime.sleep(600)"
    async with new_lab(tmp_path, kind, limits={"analysis_seconds": 2}) as lab:
        result = await lab.analyse(code, WORKSPACE)
    assert not result.ok
    assert result.output == "so far\n\nThe script ran past the time limit of 2 seconds."
