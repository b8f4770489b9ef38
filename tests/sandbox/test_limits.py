"""Exhausting a resource costs one job. Every loop here is bounded."""

import asyncio
from pathlib import Path
from textwrap import dedent

import pytest

from atoll.sandbox.inside import holdings
from atoll.sandbox.opening import open_sandbox
from tests.sandbox.harness import EVALUATOR, evaluation, job, new_mark, returned, sleepers, value_of

pytestmark = pytest.mark.asyncio(loop_scope="session")

TIGHT = {"seconds": 0.2, "memory_mb": 150, "processes": 10, "disk_mb": 4, "output_mb": 1}

GREED = {
    "loop": ("seconds", "end = time.time() + 0.6\nwhile time.time() < end: pass"),
    "sleep": ("seconds", "signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(0.6)"),
    "memory": ("memory_mb", "held = b'x' * (200 << 20)"),
    "memory in several sessions": (
        "memory_mb",
        """
        ready, done = os.pipe()
        for _ in range(4):
            if not os.fork():
                os.setsid()
                held = b"x" * (50 << 20)
                os.write(done, b".")
                time.sleep(60)
                os._exit(0)
        for _ in range(4):
            os.read(ready, 1)
        """,
    ),
    "shared memory, no longer resident": (
        "memory_mb",
        """
        import mmap
        held = mmap.mmap(-1, 250 << 20)
        for _ in range(25):
            held.write(bytes(10 << 20))
            held.madvise(mmap.MADV_DONTNEED)
        """,
    ),
    "page tables": (
        "memory_mb",
        """
        import mmap
        held = mmap.mmap(-1, 90 << 30, mmap.MAP_PRIVATE, mmap.PROT_READ)
        held.madvise(mmap.MADV_NOHUGEPAGE)
        held[:: 2 << 20]
        """,
    ),
    "socket buffers": (
        "memory_mb",
        """
        held = [end for _ in range(450) for end in socket.socketpair()]
        for end in held:
            end.send(bytes(1 << 18), socket.MSG_DONTWAIT)
        """,
    ),
    "processes": (
        "processes",
        "held = [subprocess.Popen(['sleep', '60'], start_new_session=True) for _ in range(20)]",
    ),
    "threads": (
        "processes",
        """
        import threading
        for _ in range(20):
            threading.Thread(target=time.sleep, args=[60]).start()
        """,
    ),
    "one file": ("disk_mb", "open('big', 'wb').write(bytes(8 << 20))"),
    "several files": ("disk_mb", "for n in 'abc': open(n, 'wb').write(bytes(2 << 20))"),
    "empty files": ("disk_mb", "for n in range(1500): open(f'{os.environ[\"HOME\"]}/{n}', 'w')"),
    "deleted files": (
        "disk_mb",
        """
        import tempfile
        held = [tempfile.TemporaryFile(buffering=0) for _ in range(3)]
        for file in held:
            file.write(bytes(2 << 20))
        """,
    ),
    "deleted files, only mapped": (
        "disk_mb",
        """
        import tempfile
        for _ in range(20):
            with tempfile.TemporaryFile(buffering=0) as file:
                file.write(bytes(3 << 20))
                ctypes.CDLL(None).mmap(None, 4096, 1, 1, file.fileno(), 0)
        """,
    ),
    "deleted files in transit": (
        "disk_mb",
        """
        import tempfile
        held = socket.socketpair()
        for _ in range(20):
            with tempfile.TemporaryFile(buffering=0) as file:
                file.write(bytes(3 << 20))
                socket.send_fds(held[0], [b"."], [file.fileno()])
        """,
    ),
    "output": ("output_mb", "for _ in range(2048): print('x' * 1023)"),
}


@pytest.mark.parametrize("name", GREED)
async def test_a_job_is_stopped_at_its_limit_and_its_neighbour_is_not(sandbox, name):
    limit, source = GREED[name]
    greedy = job(dedent(source) + "\ntime.sleep(50)", limits={limit: TIGHT[limit]})
    stopped, allowed = await asyncio.gather(sandbox.run(greedy), sandbox.run(job(source)))
    assert (stopped.ending.exceeded, stopped.ending.signal) == (limit, None)
    assert stopped.ending.seconds < 45
    returned(allowed)


async def test_memory_that_processes_share_counts_once(sandbox):
    source = """
        held = b"x" * (60 << 20)
        for _ in range(6):
            if not os.fork():
                time.sleep(60)
                os._exit(0)
        time.sleep(0.3)
    """
    returned(await sandbox.run(job(source, limits={"memory_mb": 200})))


async def test_a_socket_buffer_cannot_be_enlarged(sandbox, control):
    source = """
        end, option = socket.socketpair()[0], (socket.SOL_SOCKET, socket.SO_SNDBUF)
        before = end.getsockopt(*option)
        end.setsockopt(*option, 1 << 30)
        result = end.getsockopt(*option) > before
    """
    assert not await value_of(sandbox, source)
    assert await value_of(control, source)


async def test_the_kernel_would_end_a_busy_process_without_the_supervisor(sandbox):
    source = "result = subprocess.getoutput('ulimit -Ht'), os.cpu_count()"
    allowed, cores = await value_of(sandbox, source)
    assert 60 * cores < int(allowed) < 120 * cores


async def test_processes_are_counted_while_a_measurement_is_held_up(venue):
    # The kernel holds up whoever reads the memory map of a process that is forking.
    stall = b"\nimport time; Holdings.add = lambda *_: time.sleep(20)\n"
    setup = venue.setup()
    setup.code["atoll/sandbox/inside/holdings.py"] = Path(holdings.__file__).read_bytes() + stall
    source = f"time.sleep(0.5); {GREED['processes'][1]}; time.sleep(10)"
    async with open_sandbox(setup) as sandbox:
        result = await sandbox.run(job(source, limits={"processes": 10}))
    assert result.ending.exceeded == "processes"


async def test_a_flood_keeps_its_head_and_its_tail(sandbox):
    result = await sandbox.run(job("print('head', 'x' * (4 << 20), 'tail')"))
    output = result.ending.output
    assert output.startswith("head")
    assert output.endswith("tail\n")
    assert "left out" in output
    assert len(output) < 200_000


async def test_children_end_with_their_job(sandbox, control):
    source = "subprocess.Popen(['sleep', mark], start_new_session=True); time.sleep(0.1)"
    await value_of(sandbox, source, mark=(mark := new_mark()))
    assert not sleepers(mark)
    await value_of(control, source, mark=mark)
    (escaped,) = sleepers(mark)
    escaped.kill()


async def test_a_process_that_keeps_changing_its_identity_is_caught(sandbox):
    source = """
        if os.fork():
            time.sleep(0.1)
        else:
            for _ in range(300):
                os.setsid()
                if os.fork():
                    os._exit(0)
            os.execvp("sleep", ["sleep", mark])
    """
    await value_of(sandbox, source, mark=(mark := new_mark()))
    await asyncio.sleep(1)
    assert not sleepers(mark)


async def test_candidates_end_with_their_evaluator(sandbox):
    candidate = "subprocess.Popen(['sleep', mark]); cell.channel.send(0); time.sleep(60)"
    inputs = {"mark": new_mark()}
    returned(
        await sandbox.run(evaluation("cell.spawn().channel.receive()", candidate, inputs=inputs))
    )
    assert not sleepers(inputs["mark"])


RECEIVE = """
from atoll.sandbox.interface import ChannelError
def hear(child):
    try:
        return child.channel.receive()
    except ChannelError as error:
        return str(error), child.stop().exceeded
"""


async def test_a_restart_buys_a_candidate_no_time(sandbox):
    async def late_start(seconds):
        evaluator = RECEIVE + "time.sleep(0.3); result = hear(cell.spawn())"
        both = evaluation(evaluator, "cell.channel.send(1)", candidate_limits={"seconds": seconds})
        return returned(await sandbox.run(both))

    assert (await late_start(0.2))[1] == "seconds"
    assert await late_start(60) == 1


@pytest.mark.parametrize(
    ("data", "reason"), [(b"\xff\xff\xff\xff", "larger than"), (b"\1\0\0\0?", "malformed")]
)
async def test_a_huge_or_broken_reply_is_a_channel_error(sandbox, data, reason):
    candidate = "cell.channel.link.send(data); time.sleep(60)"
    both = evaluation(RECEIVE + "result = hear(cell.spawn())", candidate, inputs={"data": data})
    assert reason in returned(await sandbox.run(both))[0]


@pytest.mark.parametrize("data", [b"\xff" * 9, bytes(9), b"\2\0\0\0R?", b"\1\0\0\0S"])
async def test_junk_sent_to_the_supervisor_costs_only_that_job(sandbox, data):
    source = "cell._control.link.send(data); os._exit(0)"
    assert (await sandbox.run(job(source, inputs={"data": data}))).value is None
    assert await value_of(sandbox, "result = 1") == 1


async def test_an_evaluator_that_never_reads_its_replies_is_stopped(sandbox):
    source = "for _ in range(5000): cell._control.write_frame(b'S')\ntime.sleep(50)"
    assert (await sandbox.run(job(source, EVALUATOR))).ending.exceeded == "output_mb"


async def test_a_folder_of_any_depth_and_mode_is_removed(sandbox):
    source = """
        print(os.path.dirname(os.getcwd()))
        os.mkdir("locked", 0o300)
        open("locked/file", "w")
        for _ in range(1200):
            os.mkdir("deep")
            os.chdir("deep")
    """
    result = await sandbox.run(job(source, collect=True))
    assert result.ending.exceeded == "disk_mb"
    folder = result.ending.output.split()[0]
    assert not await value_of(sandbox, "result = os.path.exists(folder)", folder=folder)
