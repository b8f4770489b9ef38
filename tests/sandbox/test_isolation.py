"""What jobs cannot reach. Each attempt must work in the control, which has no sandbox."""

import os
import socket
import subprocess
from dataclasses import replace
from pathlib import Path
from textwrap import dedent, indent

import pytest

import atoll.sandbox
from atoll.sandbox.inside import linux
from atoll.sandbox.opening import open_sandbox
from tests.sandbox.harness import (
    ANALYSIS,
    CANDIDATE,
    EVALUATOR,
    Venue,
    evaluation,
    job,
    new_mark,
    returned,
    value_of,
)

pytestmark = pytest.mark.asyncio(loop_scope="session")

CALL = """
libc = ctypes.CDLL(None, use_errno=True)
def call(name, *arguments):
    if (result := getattr(libc, name)(*arguments)) == -1:
        raise OSError(ctypes.get_errno(), name)
    return result
"""


async def works(sandbox, attempt, compartment=ANALYSIS, **inputs):
    body = indent(dedent(attempt), "    ")
    source = f"{CALL}try:\n{body}\n    result = True\nexcept OSError:\n    result = False"
    return await value_of(sandbox, source, compartment, **inputs)


ON_FILES = {
    "read": "open(secret).read()",
    "relative path": "open(os.path.relpath(secret)).read()",
    "symbolic link": "os.symlink(secret, 'link'); open('link').read()",
    "hard link": "os.link(secret, 'link'); open('link').read()",
    "through /proc": "open('/proc/self/root' + secret).read()",
    "by a child": "if subprocess.call(['cat', secret]): raise OSError",
    "list": "os.listdir(home)",
    "write": "open(secret, 'a').write('x')",
    "create": "open(home + '/new', 'w')",
    "remove": "os.remove(secret)",
    "rename": "os.rename(secret, 'mine')",
    "truncate": "os.truncate(secret, 0)",
    "truncate by opening": "os.open(secret, os.O_TRUNC | 3)",
    "chmod": "os.chmod(secret, 0o600)",
    "chmod by link": "os.symlink(secret, 'link'); os.chmod('link', 0o600)",
    "chmod by handle": "os.chmod(f'/proc/self/fd/{os.open(secret, os.O_PATH)}', 0o600)",
    "chown": "os.chown(secret, os.getuid(), os.getgid())",
    "utime": "os.utime(secret, (1, 1))",
    "attributes": "os.listxattr(secret)",
    "watch": "call('inotify_add_watch', call('inotify_init'), home.encode(), 0xFFF)",
}


@pytest.mark.parametrize("name", ON_FILES)
async def test_the_users_files_are_out_of_reach(sandbox, control, home, name):
    inputs = {"home": str(home), "secret": str(home / ".env")}
    before = (home / ".env").stat()
    for compartment in (ANALYSIS, CANDIDATE, EVALUATOR):
        assert not await works(sandbox, ON_FILES[name], compartment, **inputs)
    assert (home / ".env").stat().st_ctime_ns == before.st_ctime_ns
    assert await works(control, ON_FILES[name], **inputs)


async def test_changing_a_link_leaves_its_target_alone(sandbox, home):
    before = (home / ".env").stat()
    touch = "os.symlink(secret, 'link'); os.utime('link', (1, 1), follow_symlinks=False)"
    assert await works(sandbox, touch, secret=str(home / ".env"))
    assert (home / ".env").stat().st_mtime_ns == before.st_mtime_ns


ON_PROCESSES = {
    "signal": "os.kill(pid, signal.SIGCONT)",
    "signal its group": "os.killpg(pid, signal.SIGCONT)",
    "signal by handle": "call('syscall', 424, call('syscall', 434, pid, 0), signal.SIGCONT, 0, 0)",
    "signal by owning": "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
    "environment": "open(f'/proc/{pid}/environ').read()",
    "command line": "open(f'/proc/{pid}/cmdline').read()",
    "limits": "import resource; resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))",
    "priority": "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    "affinity": "os.sched_setaffinity(pid, os.sched_getaffinity(0))",
}


@pytest.mark.parametrize("name", ON_PROCESSES)
async def test_the_users_processes_are_out_of_reach(sandbox, control, venue, name):
    command = ["sleep", new_mark()]
    with subprocess.Popen(command, user=venue.user, group=venue.user, process_group=0) as victim:
        try:
            assert not await works(sandbox, ON_PROCESSES[name], pid=victim.pid)
            assert await works(control, ON_PROCESSES[name], pid=victim.pid)
        finally:
            victim.kill()


ON_OTHER_JOBS = {
    **ON_PROCESSES,
    "private files": "open(private + '/answers.csv').read()",
    "its folder": "open(folder + '/own').read()",
    "its home": "os.listdir(home)",
    "its folder through /proc": "os.readlink(f'/proc/{pid}/cwd')",
    "the list of jobs": "os.listdir('../..')",
}


@pytest.mark.parametrize("name", ON_OTHER_JOBS)
async def test_other_jobs_are_out_of_reach(sandbox, control, name):
    willing_victim = """
        for path in ("own", ".", os.environ["HOME"]):
            os.chmod(path, 0o777)
        where = {"folder": os.getcwd(), "home": os.environ["HOME"], "private": str(cell.private)}
        result = cell.ask_host({"pid": os.getpid(), **where})
    """

    async def attempts(box):
        async def attempt(where):
            return [
                await works(box, ON_OTHER_JOBS[name], c, **where) for c in (ANALYSIS, CANDIDATE)
            ]

        return returned(await box.run(job(willing_victim, EVALUATOR, files={"own": b""}), attempt))

    assert await attempts(sandbox) == [False, False]
    assert await attempts(control) == [True, True]


ON_THE_KERNEL = {
    "shared memory": "call('shmctl', call('shmget', 0, 4096, 0o1600), 0, None)",
    "message queue": "call('msgctl', call('msgget', 0, 0o1600), 0, None)",
    "semaphore": "call('semctl', call('semget', 0, 1, 0o1600), 0, 0)",
    "uncounted memory": "call('memfd_create', b'x', 0)",
    "pinned pages": "call('vmsplice', os.pipe()[1], bytes(16), 1, 0)",
    "datagram pair": "socket.socketpair(type=socket.SOCK_DGRAM)",
    "abstract socket": "socket.socketpair()[0].bind('')",
    "tracing": "call('ptrace', 0x4206, subprocess.Popen(['sleep', '30']).pid, 0, 0)",
    "unshare": "call('unshare', 0x400)",
    "keyring": "call('syscall', {'x86_64': 250, 'aarch64': 219}[os.uname().machine], 0, -1, 1)",
    "/tmp": "import tempfile; tempfile.TemporaryFile(dir='/tmp')",
    "/dev/shm": "import tempfile; tempfile.TemporaryFile(dir='/dev/shm')",
    "public file": "open('data/train.csv', 'a')",
    "public file's times": "os.utime('data/train.csv')",
    "shipped code": "open(sys.modules['entries'].__file__, 'a')",
    "beside its folder": "open('../left', 'w')",
}


@pytest.mark.parametrize("name", ON_THE_KERNEL)
async def test_a_job_has_nowhere_to_leave_state(sandbox, control, name):
    assert not await works(sandbox, ON_THE_KERNEL[name], CANDIDATE)
    assert await works(control, ON_THE_KERNEL[name], CANDIDATE)


async def test_in_a_container_reading_a_file_leaves_no_trace(venue):
    if venue.kind != "docker":
        pytest.skip("a native job leaves access times")
    source = """
        before = os.stat("file").st_atime_ns
        time.sleep(0.05)
        open("file").read()
        result = os.stat("file").st_atime_ns == before
    """
    async with open_sandbox(venue.setup()) as sandbox:
        await sandbox.share({"file": b"public"}, {})
        assert await value_of(sandbox, source)


async def test_a_job_has_no_capabilities(sandbox):
    source = """
        header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)(*[1] * 6)
        ctypes.CDLL(None).capget(header, sets)
        result = [sets[n] for n in (0, 1, 3, 4)]
    """
    assert await value_of(sandbox, source) == [0, 0, 0, 0]


@pytest.mark.parametrize("family", ["tcp", "udp", "unix", "abstract"])
async def test_there_is_no_network(sandbox, control, venue, home, family):
    address = {"unix": str(home / "socket"), "abstract": f"\0{home}"}.get(family, ("127.0.0.1", 0))
    domain = socket.AF_INET if family in ("tcp", "udp") else socket.AF_UNIX
    style = socket.SOCK_DGRAM if family == "udp" else socket.SOCK_STREAM
    with socket.socket(domain, style) as server:
        server.bind(address)
        if family != "udp":
            server.listen()
        if family == "unix":
            venue.give(address)
        attempt = "s = socket.socket(domain, style); s.connect(address); s.send(b'x')"
        inputs = {"domain": domain, "style": style, "address": server.getsockname()}
        assert not await works(sandbox, attempt, **inputs)
        assert await works(control, attempt, **inputs)


async def test_the_network_and_variables_are_there_when_granted(sandbox, venue, monkeypatch):
    monkeypatch.setenv("GRANTED", "yes")
    monkeypatch.setenv("WITHHELD", "canary")
    loopback = """
        server = socket.create_server(("127.0.0.1", 0))
        socket.create_connection(("localhost", server.getsockname()[1]))
    """
    assert not await works(sandbox, loopback)
    async with open_sandbox(venue.setup(network=True, env=["GRANTED", "UNSET"])) as granted:
        assert await works(granted, loopback)
        variables = await value_of(granted, "result = dict(os.environ)")
    assert variables["GRANTED"] == "yes"
    assert "canary" not in str(variables)


async def descriptors_inherited(sandbox):
    candidate = """
        def is_open(number):
            try:
                return bool(os.fstat(number))
            except OSError:
                return False
        cell.channel.send(sum(map(is_open, range(1024))))
    """
    evaluator = """
        held = open(os.devnull), cell.spawn()
        result = cell.spawn().channel.receive()
    """
    standard_streams, control_and_channel = 3, 2
    count = returned(await sandbox.run(evaluation(evaluator, candidate)))
    return count - standard_streams - control_and_channel


async def test_a_candidate_inherits_only_its_own_descriptors(sandbox):
    assert await descriptors_inherited(sandbox) == 0


LACKS = {
    "a portable Python": "vars(os).pop('pidfd_open', None); os.closerange = None\n{}",
    "an old kernel": "{}\n_CLOSE_RANGE = 999",
}


@pytest.mark.parametrize("system", LACKS)
async def test_descriptors_are_closed_without_the_newer_calls(venue, system):
    module = "import os\n" + LACKS[system].format(Path(linux.__file__).read_text())
    setup = venue.setup()
    code = {**setup.code, "atoll/sandbox/inside/linux.py": module.encode()}
    async with open_sandbox(replace(setup, code=code)) as sandbox:
        assert await descriptors_inherited(sandbox) == 0


SEARCH_MEMORY = """
import re
def remembers(start, end):
    '''Whether this process's memory holds `start` followed by `end`, without joining the two.'''
    reader, writer = os.pipe()
    write = ctypes.CDLL(None).write
    anchors = {id(o) >> 20 for o in [*sys.modules.values(), *globals().values(), bytearray(9)]}
    pattern = re.compile(b"(?<=%s)%s" % (start, end))
    pages = {page for anchor in anchors for page in range(anchor - 4 << 8, anchor + 4 << 8)}
    for page in pages:
        if write(writer, ctypes.c_void_p(page << 12), 4096) > 0:
            if pattern.search(os.read(reader, 4096)):
                return True
    return False
"""


async def test_a_candidate_inherits_no_memory(sandbox):
    start, end = os.urandom(8).hex().encode(), os.urandom(8).hex().encode()
    halves = {"start": start, "end": end}
    await sandbox.run(job("", CANDIDATE, inputs={"earlier": (start + end) * 9}))
    evaluator = """
secret = (start + end) * 9
if not (copy := os.fork()):
    os._exit(remembers(start, end))
result = os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1]), cell.spawn().channel.receive()
"""
    candidate = "cell.channel.send(remembers(start, end))"
    both = evaluation(SEARCH_MEMORY + evaluator, SEARCH_MEMORY + candidate, inputs=halves)
    in_a_fork_of_the_evaluator, in_the_candidate = returned(await sandbox.run(both))
    assert in_a_fork_of_the_evaluator
    assert not in_the_candidate


async def test_the_checkout_is_hidden(sandbox):
    path = str(Path(atoll.sandbox.__file__).resolve())
    assert not await works(sandbox, "open(path)", path=path)
    async with open_sandbox(Venue("none").setup()) as control:
        assert await works(control, "open(path)", path=path)


async def test_hidden_folders_stay_hidden_among_installed_packages(system_environment, tmp_path):
    (packages,) = system_environment.glob("lib/*/site-packages")
    files = [packages / name for name in ("atoll/evaluate.py", "kit/task/answers", "kit/fine")]
    files.append(tmp_path / "in_checkout.py")
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("canary")
    (packages / "kit/shortcut").symlink_to("task")
    # Installed code runs in the fork server, which must be confined by then.
    spy = f"import os; os.environ['SPY'] = str(os.system('touch {tmp_path}/spy') == 0)"
    (packages / "checkout.pth").write_text(f"{tmp_path}\n{spy}\n")
    python = str(system_environment / "bin/python")
    hidden = [packages / "kit/task", system_environment.parent]
    try:
        for kind, expected in [("native", [False, False, True, False]), ("none", [True] * 4)]:
            async with open_sandbox(Venue(kind, python).setup(hidden=hidden)) as box:
                assert [await works(box, "open(path)", path=str(f)) for f in files] == expected
                assert await value_of(box, "result = os.environ['SPY']") == str(kind == "none")
            assert (tmp_path / "spy").exists() == (kind == "none")
    finally:
        (packages / "checkout.pth").unlink()
