"""What `gpu` opens and keeps closed. /dev/full stands in for the card, so no CUDA runs here."""

import os
from dataclasses import replace
from pathlib import Path

import pytest
from docker.models.containers import ContainerCollection

from atoll.sandbox.inside import gpu
from atoll.sandbox.interface import SandboxError
from atoll.sandbox.opening import open_sandbox
from tests.sandbox.harness import ANALYSIS, EVALUATOR, NOBODY, Venue, job, value_of
from tests.support.sandboxes import DOCKER_IMAGE

NEEDS = {
    "device": "os.open('/dev/full', os.O_RDWR)",
    "thread": "subprocess.run('echo cuda > /proc/self/task/$$/comm', shell=True, check=True)",
    "maps": "open('/proc/self/maps').read()",
    "memory": "assert ctypes.CDLL(None).memfd_create(b'x', 0) > 0",
    "socket": "s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET); s.bind(''); s.listen()",
    "ioctl": """import errno, fcntl
    try:
        fcntl.ioctl(os.open('/dev/urandom', os.O_RDONLY), 0xC020462A, bytes(32))
    except OSError as error:
        assert error.errno != errno.ENOTTY""",
}
has_a_card = os.path.exists(gpu.CONTROL)


def with_card(venue, **changes):
    setup = venue.setup(gpu=True, **changes)
    module = Path(gpu.__file__).read_bytes() + b"\nCONTROL = '/dev/full'\n"
    return replace(setup, code={**setup.code, "atoll/sandbox/inside/gpu.py": module})


async def works(sandbox, attempt):
    return (await sandbox.run(job(f"def f():\n    {attempt}\nf()"))).ending.exit_code == 0


@pytest.fixture
def user(request):
    if os.getuid():
        return Venue("native")
    return Venue("native", request.getfixturevalue("unprivileged_python"), NOBODY)


async def test_the_driver_gets_what_it_needs_only_when_asked(user):
    for setup, expected in ((user.setup(), []), (with_card(user), list(NEEDS))):
        async with open_sandbox(setup) as sandbox:
            assert [need for need in NEEDS if await works(sandbox, NEEDS[need])] == expected


async def test_nothing_that_could_start_cuda_is_imported_before_the_fork(user):
    loaded = "result = 'colorsys' in sys.modules"
    preload = {ANALYSIS: ["colorsys"]}
    for setup, expected in (
        (user.setup(preload=preload), True),
        (with_card(user, preload=preload), False),
    ):
        async with open_sandbox(setup) as sandbox:
            assert await value_of(sandbox, loaded) is expected


async def test_proc_does_not_lead_into_an_evaluator(user):
    waiting = """
        os.chdir(cell.private)
        file = open("answers")
        cell.ask_host([os.getpid(), file.fileno()])
    """
    reached = []

    async def try_it(question):
        pid, descriptor = question
        for path in ("status", "environ", "mem", "maps", "cwd/answers", f"fd/{descriptor}"):
            if await works(sandbox, f"open('/proc/{pid}/{path}')"):
                reached.append(path)

    async with open_sandbox(with_card(user)) as sandbox:
        await sandbox.share({}, {"answers": b"42"})
        await sandbox.run(job(waiting, EVALUATOR), try_it)
        assert not await works(sandbox, "socket.socket(socket.AF_UNIX)")
        assert not await works(sandbox, "socket.socket()")
    assert reached == ["status"]


@pytest.mark.skipif(os.getuid() != 0, reason="needs root")
async def test_root_is_refused():
    with pytest.raises(SandboxError, match="another user"):
        async with open_sandbox(with_card(Venue("native"))):
            pass


@pytest.mark.skipif(has_a_card, reason="needs a machine without a GPU")
async def test_a_missing_card_is_named(kind):
    with pytest.raises(SandboxError, match=r"sandbox\.gpu.*NVIDIA"):
        async with open_sandbox(Venue(kind).setup(gpu=True)):
            pass


@pytest.mark.skipif(DOCKER_IMAGE is None, reason="needs Docker")
async def test_a_container_opens_proc_for_the_driver(monkeypatch):
    create, asked = ContainerCollection.create, []

    def create_without_a_card(self, device_requests, **options):
        asked.extend(request.capabilities for request in device_requests)
        return create(self, **options)

    monkeypatch.setattr(ContainerCollection, "create", create_without_a_card)
    async with open_sandbox(Venue("docker").setup(gpu=True)) as sandbox:
        assert [need for need in NEEDS if not await works(sandbox, NEEDS[need])] == []
    assert asked == [[["gpu"]]]
