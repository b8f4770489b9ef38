"""What jobs can do."""

import asyncio
import os

import numpy as np
import pytest

from atoll.sandbox import wire
from atoll.sandbox.opening import open_sandbox
from tests.sandbox.harness import (
    ANALYSIS,
    CANDIDATE,
    EVALUATOR,
    evaluation,
    job,
    new_mark,
    returned,
    sleepers,
    until,
    value_of,
)

pytestmark = pytest.mark.asyncio(loop_scope="session")

ORDINARY_WORK = {
    "subprocess": "result = int(subprocess.check_output('echo 42 | cat', shell=True))",
    "python": """
        command = [sys.executable, "-c", "import numpy; print(numpy.int8(42))"]
        result = int(subprocess.check_output(command))
    """,
    "new session": """
        child = subprocess.Popen("sleep 60 & wait", shell=True, start_new_session=True)
        os.killpg(os.getpgid(child.pid), signal.SIGKILL)
        result = 33 - child.wait()
    """,
    "timeout": """
        try:
            subprocess.run(["sleep", "60"], timeout=0.05)
        except subprocess.TimeoutExpired:
            result = subprocess.call(["timeout", "0.05", "sleep", "60"]) - 82
    """,
    "threads": """
        from concurrent.futures import ThreadPoolExecutor
        result = sum(ThreadPoolExecutor(4).map(abs, [-20, 22]))
    """,
    "files": """
        import shutil, sqlite3, tempfile
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy("data/train.csv", folder)
            os.utime(folder + "/train.csv", (1, 42))
            shutil.copytree(folder, "copy")
            shutil.move("copy/train.csv", folder + "/moved")
            result = os.stat(folder + "/moved").st_mtime
        sqlite3.connect("db").execute("create table t (x)")
        subprocess.run("touch a && chmod +x a && ./a", shell=True, check=True)
    """,
    "multiprocessing": """
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        with multiprocessing.Pool(2) as pool, ProcessPoolExecutor(2) as executor:
            total = sum(pool.map(abs, [-10, 10])) + executor.submit(abs, -22).result()
        result = multiprocessing.Value("i", total).value
    """,
    "start methods": """
        from multiprocessing import Pool, get_context, set_start_method
        set_start_method("spawn")
        with Pool(1) as one, get_context("forkserver").Pool(1) as two:
            result = one.apply(abs, [-20]) + two.apply(abs, [-22])
    """,
    "shared memory": """
        import mmap
        from multiprocessing.shared_memory import SharedMemory
        named, anonymous = SharedMemory(create=True, size=1), mmap.mmap(-1, 1)
        if not os.fork():
            (same := SharedMemory(named.name)).buf[0], anonymous[0] = 20, 22
            os._exit(0)
        os.wait()
        result = named.buf[0] + anonymous[0]
        named.unlink()
    """,
    "asyncio": """
        import asyncio
        async def main():
            child = await asyncio.create_subprocess_shell("exit 42")
            return await asyncio.to_thread(abs, await child.wait())
        result = asyncio.run(main())
    """,
    "own process": """
        import resource
        os.sched_setaffinity(os.getpid(), os.sched_getaffinity(0))
        resource.setrlimit(resource.RLIMIT_NOFILE, (42, 42))
        os.nice(1)
        result = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    """,
}


@pytest.mark.parametrize("lean", [False, True])
@pytest.mark.parametrize("name", ORDINARY_WORK)
async def test_ordinary_work_works(sandbox, name, lean):
    assert returned(await sandbox.run(job(ORDINARY_WORK[name], CANDIDATE, lean=lean))) == 42


async def test_large_arguments_and_answers_arrive_whole(sandbox):
    large = os.urandom(3 << 20)

    async def echo(question):
        return question

    asking = job("result = cell.ask_host(large)", EVALUATOR, inputs={"large": large})
    assert returned(await sandbox.run(asking, echo)) == large


async def test_an_evaluators_folder_leads_to_the_private_files_too(sandbox):
    source = "result = sorted(os.listdir()), open('own', 'w').write('.')"
    assert await value_of(sandbox, source, EVALUATOR) == (["answers.csv", "data"], 1)
    assert await value_of(sandbox, source, CANDIDATE) == (["data"], 1)


async def test_a_c_program_compiles_and_runs(sandbox):
    if not await value_of(sandbox, "import shutil; result = shutil.which('gcc')"):
        pytest.skip("needs gcc in the sandbox")
    source = "result = subprocess.call('gcc -O2 main.c -o main && ./main', shell=True)"
    files = {"main.c": b'#include <stdio.h>\nint main() { puts("hi"); return 42; }'}
    result = await sandbox.run(job(source, files=files))
    assert (result.value, result.ending.output) == (42, "hi\n")


@pytest.mark.parametrize(
    ("source", "signal", "exit_code"),
    [
        ("raise ValueError", None, 1),
        ("sys.exit(3)", None, 3),
        ("os._exit(0)", None, 0),
        ("result = object()", None, 1),
        ("ctypes.string_at(0)", "SIGSEGV", None),
        ("os.abort()", "SIGABRT", None),
        ("os.kill(os.getpid(), signal.SIGKILL)", "SIGKILL", None),
    ],
)
async def test_an_ending_is_true_of_a_job_and_of_a_candidate(sandbox, source, signal, exit_code):
    source = f"print('out', end=' '); print('err', file=sys.stderr); {source}"
    result = await sandbox.run(job(source))
    assert (result.ending.signal, result.ending.exit_code) == (signal, exit_code)
    assert result.ending.output.startswith("out err\n")
    assert result.value is None

    evaluator = """
        from atoll.sandbox.interface import ChannelError
        child = cell.spawn()
        try:
            child.channel.receive()
        except ChannelError:
            ending = child.stop()
            assert child.stop() == ending
            result = ending.exceeded, ending.signal, ending.exit_code, ending.output[:8]
    """
    holder = "if not os.fork(): time.sleep(80); os._exit(0)\n"
    for candidate in (source, holder + source):
        result = await sandbox.run(evaluation(evaluator, candidate))
        assert returned(result) == (None, signal, exit_code, "out err\n")


async def test_an_evaluator_holds_several_candidates(sandbox):
    evaluator = """
        import numpy
        children = [cell.spawn(), cell.spawn()]
        for child in children:
            child.channel.send(numpy.ones(100_000))
        try:
            child.channel.send(object())
        except TypeError:
            result = [child.channel.receive() for child in children], child.stop().signal
    """
    candidate = """
        while True:
            values = cell.channel.receive()
            values += 1
            cell.channel.send((os.getpid(), values))
    """
    (first, second), signal = returned(await sandbox.run(evaluation(evaluator, candidate)))
    assert first[0] != second[0]
    assert np.array_equal(first[1], np.full(100_000, 2.0))
    assert signal is None


async def test_a_fork_of_an_evaluator_cannot_use_its_parents_candidate(sandbox):
    evaluator = """
        child = cell.spawn()
        if not os.fork():
            child.channel.send("fork")
            os._exit(0)
        os.wait()
        child.channel.send("parent")
        result = child.channel.receive()
    """
    result = await sandbox.run(evaluation(evaluator, "cell.channel.send(cell.channel.receive())"))
    assert returned(result) == "parent"
    assert "a forked process cannot" in result.ending.output


@pytest.mark.parametrize("lean", [False, True])
async def test_each_job_has_its_own_random_state(sandbox, lean):
    source = "import random, numpy; result = random.random(), numpy.random.rand()"
    draws = [returned(await sandbox.run(job(source, CANDIDATE, lean=lean))) for _ in range(3)]
    assert len({number for pair in draws for number in pair}) == 6


async def test_text_hashes_alike_in_every_sandbox(sandbox, control):
    source = "result = hash('search')"
    assert await value_of(sandbox, source) == await value_of(control, source, EVALUATOR)


async def test_jobs_import_the_shipped_package(sandbox):
    source = (
        "import atoll, pkgutil; result = [m.name for m in pkgutil.iter_modules(atoll.__path__)]"
    )
    assert await value_of(sandbox, source) == ["sandbox"]


async def test_shipped_code_does_not_tell_where_atoll_is_installed(sandbox):
    source = "result = open(sys.modules['atoll.sandbox.wire'].__cached__, 'rb').read()"
    bytecode = await value_of(sandbox, source)
    assert b"WireError" in bytecode
    assert os.fsencode(wire.__file__) not in bytecode


async def test_only_regular_files_of_the_job_are_collected(sandbox, home):
    source = """
        os.makedirs("deep/__pycache__")
        for name in ("deep/new", "deep/__pycache__/x", b"odd\\xff", os.environ["HOME"] + "/x"):
            open(name, "w").write(open("data/train.csv").read())
        os.symlink(home + "/.env", "link")
        os.symlink(home, "folder-link")
        os.mkfifo("fifo")
        os.remove("data/train.csv")
        open("data/train.csv", "w").write("forged")
        os.chmod("data/own", 0)
    """
    files = {"data/own": b"own"}
    result = await sandbox.run(job(source, inputs={"home": str(home)}, files=files, collect=True))
    returned(result)
    assert result.files == {"data/own": b"own", "deep/new": b"public"}


@pytest.mark.parametrize(
    "source",
    ["for n in range(2001): open(str(n), 'w')", "open('sparse', 'w').truncate(33 << 20)"],
)
async def test_collection_is_bounded(sandbox, source):
    result = await sandbox.run(job(source, collect=True))
    assert (result.ending.exit_code, result.files) == (0, None)


@pytest.mark.parametrize("paths", [["../x"], ["/x"], ["a//b"], ["a\0"], ["a", "a/b"], ["n" * 256]])
async def test_paths_that_leave_the_folder_or_clash_are_refused(sandbox, paths):
    with pytest.raises(ValueError, match=r"relative path|inside another"):
        await sandbox.run(job("", files=dict.fromkeys(paths, b"")))


async def test_only_an_evaluator_can_ask_the_host(sandbox):
    questions = []

    async def answer(question):
        questions.append(question)

    for compartment in (ANALYSIS, EVALUATOR):
        await sandbox.run(job(f"cell.ask_host('{compartment}')", compartment), answer)
    assert questions == ["evaluator"]


async def test_a_failed_answer_or_a_cancellation_kills_the_job(sandbox):
    mark = new_mark()
    source = f"subprocess.Popen(['sleep', '{mark}']); cell.ask_host(0)"

    async def fail(_):
        await until(lambda: sleepers(mark))
        raise KeyError("no answer")

    with pytest.raises(KeyError):
        await sandbox.run(job(source, EVALUATOR), fail)
    assert not sleepers(mark)

    running = asyncio.create_task(sandbox.run(job(f"subprocess.run(['sleep', '{mark}'])")))
    await until(lambda: sleepers(mark))
    running.cancel()
    await asyncio.wait([running])
    assert not sleepers(mark)


async def test_sharing_replaces_files_for_later_jobs_only(venue):
    read = "open('a').read(), (cell.private / 'b').read_text(), os.path.getsize('many/7')"
    many = {f"many/{n}": b"" for n in range(100)}
    async with open_sandbox(venue.setup()) as sandbox:
        await sandbox.share({"a": b"1", **many, "many/7": bytes(9 << 20)}, {"b": b"2"})

        async def replace(_):
            await sandbox.share({"a": b"3", **many}, {"b": b"4"})

        early = await sandbox.run(job(f"cell.ask_host(0); result = {read}", EVALUATOR), replace)
        assert returned(early) == ("1", "2", 9 << 20)
        assert await value_of(sandbox, f"result = {read}", EVALUATOR) == ("3", "4", 0)


async def test_waiting_costs_neither_a_slot_nor_time(venue):
    async with open_sandbox(venue.setup(slots=1)) as sandbox:

        async def answer(question):
            return question + await value_of(sandbox, "time.sleep(2.2); result = 1")

        asking = evaluation(
            "child = cell.spawn(); child.channel.send(cell.ask_host(1))\n"
            "result = child.channel.receive()",
            "cell.channel.send(cell.channel.receive())",
            limits={"seconds": 2},
            candidate_limits={"seconds": 2},
        )
        assert returned(await sandbox.run(asking, answer)) == 2


async def test_jobs_keep_to_their_slots_and_one_can_run_alone(sandbox):
    source = "start = time.monotonic(); time.sleep(0.1); result = start, time.monotonic()"
    results = await asyncio.gather(*(sandbox.run(job(source, alone=n == 6)) for n in range(9)))
    spans = [returned(result) for result in results]
    assert max(sum(start <= at < end for start, end in spans) for at, _ in spans) <= 4
    assert max(end for _, end in spans[:6]) < spans[6][0]
    assert min(start for start, _ in spans[7:]) > spans[6][1]
