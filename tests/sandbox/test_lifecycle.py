"""Opening, breaking and closing."""

import asyncio
import os
import pickle
import signal
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from atoll.sandbox.inside import forkserver
from atoll.sandbox.interface import SandboxError
from atoll.sandbox.opening import open_sandbox
from atoll.sandbox.shipping import PYTHON_ARGUMENTS, shipment
from tests.sandbox.harness import (
    CODE,
    EVALUATOR,
    NOBODY,
    Venue,
    job,
    new_mark,
    returned,
    sleepers,
    until,
    value_of,
)
from tests.support.sandboxes import DOCKER_IMAGE

pytestmark = pytest.mark.asyncio(loop_scope="session")

HOST = """
import asyncio, pickle, sys
from atoll.sandbox.opening import open_sandbox

async def main(setup, job):
    async def answer(where):
        print(*where, flush=True)
    async with open_sandbox(setup) as sandbox:
        await sandbox.run(job, answer)

asyncio.run(main(*pickle.loads(bytes.fromhex(sys.stdin.readline()))))
"""
LINGER = """
subprocess.Popen(["sleep", mark], start_new_session=True)
result = cell.ask_host((os.getcwd(), socket.gethostname()))
"""


def lineage(mark):
    """A marked command, its job, the job's fork server, the supervisor and the keeper."""
    (sleeper,) = sleepers(mark)
    return [sleeper, *sleeper.parents()[:4]]


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def container_exists(name):
    import docker

    engine = docker.from_env()
    found = engine.api.containers(all=True, filters={"id": name})
    engine.close()
    return bool(found)


async def assert_nothing_is_left(venue, setup, ending, command, **how):
    mark, pipe = new_mark(), subprocess.PIPE
    work = job(LINGER + "time.sleep(60)", EVALUATOR, inputs={"mark": mark})
    with subprocess.Popen(
        [*command, "-c", HOST], stdin=pipe, stdout=pipe, text=True, start_new_session=True, **how
    ) as host:
        try:
            print(pickle.dumps((setup, work)).hex(), file=host.stdin, flush=True)
            folder, container = host.stdout.readline().split()
            await until(lambda: sleepers(mark))
            keeper = lineage(mark)[-1]
            processes = [keeper, *keeper.children(recursive=True)]
            root = Path(folder).parents[2]
            assert container_exists(container) if venue.kind == "docker" else root.exists()
        finally:
            os.killpg(host.pid, ending)
    await until(lambda: all(map(is_gone, processes)))
    await until(
        lambda: not (container_exists(container) if venue.kind == "docker" else root.exists())
    )


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
async def test_nothing_outlives_the_host(venue, ending):
    await assert_nothing_is_left(venue, venue.setup(), ending, [sys.executable])


async def test_an_ordinary_user_can_be_the_host(kind, system_environment, open_folder):
    if os.getuid() != 0:
        pytest.skip("the whole suite already runs as one")
    engine = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock").removeprefix("unix://")
    groups = [os.stat(engine).st_gid] if kind == "docker" else []
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": groups}
    path = os.pathsep.join(p for p in sys.path if p and not p.startswith(sys.base_prefix))
    user["env"] = {**os.environ, "PYTHONPATH": path, "HOME": str(open_folder)}
    command = [system_environment / "bin/python"]
    if subprocess.call([*command, "-c", "import atoll, docker"], **user):
        pytest.skip("another user cannot read this checkout")
    await assert_nothing_is_left(Venue(kind), Venue(kind).setup(), signal.SIGKILL, command, **user)


@pytest.mark.parametrize("victim", ["fork server", "supervisor"])
async def test_a_fault_is_retried_and_leaves_nothing(venue, victim):
    mark, tries, paid = new_mark(), [], []

    async def break_once(question):
        if question == "costly":
            return paid.append(question)
        await until(lambda: sleepers(mark))
        tries.append(lineage(mark))
        if len(tries) == 1:
            tries[0][2 if victim == "fork server" else 3].kill()
            await asyncio.Event().wait()
        return "answer"

    source = f"cell.ask_host('costly'){LINGER}result = result, (cell.private / 'file').read_text()"
    async with open_sandbox(venue.setup()) as sandbox:
        await sandbox.share({}, {"file": b"shared again"})
        result = await sandbox.run(job(source, EVALUATOR, inputs={"mark": mark}), break_once)
        assert returned(result) == ("answer", "shared again")
        assert all(map(is_gone, tries[0]))
    assert (len(tries), len(paid)) == (2, 1)
    assert all(map(is_gone, tries[1]))


async def test_a_child_that_dies_while_it_waits_for_a_job_is_passed_over(kind):
    mark, lineages = new_mark(), []

    async def note_lineage(_):
        await until(lambda: sleepers(mark))
        lineages.append(lineage(mark))

    work = job(LINGER, EVALUATOR, inputs={"mark": mark})
    async with open_sandbox(Venue(kind).setup()) as sandbox:
        await sandbox.run(work, note_lineage)
        server = lineages[0][2]
        await until(server.children)
        (spare,) = server.children()
        spare.kill()
        await until(lambda: not server.children())
        await sandbox.run(job(""))  # By its end the supervisor has heard of that death.
        await sandbox.run(work, note_lineage)
    assert lineages[1][2] == server


@pytest.mark.parametrize("trouble", ["os._exit(1)", "time.sleep(80)"])
async def test_a_supervisor_whose_server_does_not_start_ends_without_its_host(tmp_path, trouble):
    broken = Path(forkserver.__file__).read_text() + f"import time\ndef main(): {trouble}"
    setup = Venue("none").setup(code={"atoll/sandbox/inside/forkserver.py": broken.encode()})
    place = {"kind": "none", "root": str(tmp_path / "root"), "mounts": [], "packages": None}
    pipe = subprocess.PIPE
    command = [sys.executable, *PYTHON_ARGUMENTS]
    with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe) as keeper:
        try:
            keeper.stderr.close()
            keeper.stdin.write(shipment(setup, place))
            if "sleep" in trouble:  # A death must end it even before its input does.
                keeper.stdin.close()
            await until(lambda: keeper.poll() is not None)
        finally:
            keeper.terminate()
    assert not (tmp_path / "root").exists()


async def test_a_fault_that_persists_is_an_error(kind):
    # The fork server imports a job's entry module.
    setup = Venue(kind).setup(code={"entries.py": b"import os; os._exit(0)"})
    async with open_sandbox(setup) as sandbox:
        with pytest.raises(SandboxError, match=r"3 times.*fork server died"):
            await sandbox.run(job(""))


async def test_a_module_that_fails_to_preload_is_passed_over(kind):
    code = {**CODE, "broken.py": b"raise SystemExit(1)"}
    many = [f"missing.name_that_a_large_program_imports_{number}" for number in range(8000)]
    preload = {EVALUATOR: [*many, "broken", "colorsys"]}
    async with open_sandbox(Venue(kind).setup(code=code, preload=preload)) as sandbox:
        assert await value_of(sandbox, "result = 'colorsys' in sys.modules", EVALUATOR)


async def test_packages_that_write_or_lock_at_import_work(kind):
    code = {
        **CODE,
        "caching.py": b"import os; open(os.path.expanduser('~/cache'), 'w').close()",
        "locking/part.py": b"from multiprocessing import Lock",
        "locking/__init__.py": b"import locking.part; lock = locking.part.Lock()",
    }
    source = "import locking; result = 'caching' in sys.modules, locking.lock.acquire(False)"
    setup = Venue(kind).setup(code=code, preload={EVALUATOR: ["caching", "locking"]})
    async with open_sandbox(setup) as sandbox:
        for _ in range(2):  # The first job leaves its lock taken.
            assert await value_of(sandbox, source, EVALUATOR) == (True, True)


async def test_a_temporary_folder_that_jobs_could_read_is_refused(system_environment, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(system_environment / "bin"))
    with pytest.raises(SandboxError, match="Set TMPDIR"):
        await kind_of(Venue("native", str(system_environment / "bin/python")).setup())


@pytest.fixture
def python_without_landlock(tmp_path):
    """An interpreter to which the kernel reports Landlock's first system call as missing."""
    steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50026), (6, 0, 0, 0x7FFF0000)]
    wrapper = tmp_path / "python"
    wrapper.write_text(f"""#!{sys.executable}
import ctypes, os, struct, sys
code = ctypes.create_string_buffer({b"".join(struct.pack("HBBI", *step) for step in steps)})
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(code))) == 0
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
""")
    wrapper.chmod(0o755)
    return str(wrapper)


@pytest.fixture
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


async def kind_of(setup):
    async with open_sandbox(setup) as sandbox:
        assert await value_of(sandbox, "result = 1") == 1
        return sandbox.kind


async def test_a_kernel_without_landlock_is_refused(python_without_landlock, no_engine):
    with pytest.raises(SandboxError, match=r"no Landlock.*Docker") as refusal:
        await kind_of(Venue("native", python_without_landlock).setup())
    assert "Traceback" not in str(refusal.value)
    with pytest.raises(SandboxError, match=r"(?s)Start Docker.*no Landlock"):
        await kind_of(Venue("auto", python_without_landlock).setup(image=None))


async def test_auto_takes_native_without_an_engine(no_engine):
    assert await kind_of(Venue("auto").setup(image=None)) == "native"


@pytest.mark.skipif(DOCKER_IMAGE is None, reason="needs Docker")
async def test_auto_takes_docker_if_it_can_have_the_image():
    assert await kind_of(Venue("auto").setup()) == "docker"
    smuggling = f"{DOCKER_IMAGE}\nRUN true"
    assert await kind_of(Venue("auto").setup(image=smuggling, fallback=True)) == "native"
    with pytest.raises(SandboxError, match="not an image name"):
        await kind_of(Venue("auto").setup(image=smuggling))


@pytest.mark.parametrize("python", ["/no/such/python", "/bin/true"])
async def test_a_wrong_interpreter_is_named(python):
    with pytest.raises(SandboxError, match=rf"sandbox\.python.*{python}"):
        await kind_of(Venue("native", python).setup())
