"""A temporary folder that is full, or that forbids running programs."""

import asyncio
import os
import subprocess
import tempfile

import pytest

from atoll.sandbox.interface import SandboxError
from atoll.sandbox.opening import open_sandbox
from atoll.sandbox.room import LEAST_ROOM_MB
from tests.sandbox.harness import EVALUATOR, Venue, job, value_of

pytestmark = pytest.mark.asyncio

SIZE_MB = LEAST_ROOM_MB + 8
FULL = f"has less than {LEAST_ROOM_MB} MB free. Free some space"


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Mounts a small disk, with these options, as the temporary folder."""
    folder = tmp_path / "disk"
    folder.mkdir()

    def mount(options="exec"):
        command = ["mount", "-t", "tmpfs", "-o", f"size={SIZE_MB}m,{options}", "none", folder]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            pytest.skip("only root can mount a disk")
        monkeypatch.setattr(tempfile, "tempdir", str(folder))
        return folder

    yield mount
    if os.path.ismount(folder):
        subprocess.run(["umount", "--lazy", folder], check=True)


async def test_a_job_runs_its_own_programs_where_the_temporary_folder_forbids_it(
    temporary, tmp_path, monkeypatch
):
    temporary("noexec")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    script = job("result = subprocess.getoutput('./own')", files={"own": b"#!/bin/sh\necho ran"})
    async with open_sandbox(Venue("native").setup()) as sandbox:
        assert (await sandbox.run(script)).value == "ran"
    assert list((tmp_path / "cache/atoll/sandboxes").iterdir()) == []


async def test_a_full_disk_is_named_at_the_start(temporary):
    folder = temporary()
    (folder / "other").write_bytes(bytes(10 << 20))
    with pytest.raises(SandboxError, match=f"{folder} {FULL}"):
        async with open_sandbox(Venue("native").setup()):
            pass


async def test_a_job_is_not_blamed_for_a_disk_that_something_else_has_filled(temporary):
    folder = temporary()

    async def fill(_):
        (folder / "other").write_bytes(bytes(SIZE_MB - 4 << 20))

    modest = job("cell.ask_host(0); open('file', 'wb').write(bytes(5 << 20))", EVALUATOR)
    async with open_sandbox(Venue("native").setup()) as sandbox:
        with pytest.raises(SandboxError, match=FULL):
            await sandbox.run(modest, fill)
        (folder / "other").unlink()
        assert (await sandbox.run(modest, nothing)).ending.exit_code == 0


async def test_a_job_that_fills_the_disk_by_itself_fails_alone(temporary):
    temporary()
    greedy = job(f"open('file', 'wb').write(bytes({SIZE_MB} << 20))")
    async with open_sandbox(Venue("native").setup()) as sandbox:
        assert "No space left" in (await sandbox.run(greedy)).ending.output
        assert await value_of(sandbox, "result = 1") == 1


async def test_a_job_that_fills_the_disk_does_not_fail_one_beside_it(temporary):
    temporary()
    greedy = job(f"""
        try:
            open('file', 'wb').write(bytes({SIZE_MB} << 20))
        finally:
            time.sleep(0.6)
    """)
    modest = job("""
        time.sleep(0.3)
        try:
            result = open('file', 'wb').write(bytes(1 << 20))
        finally:
            time.sleep(0.8)
    """)
    async with open_sandbox(Venue("native").setup()) as sandbox:
        failed, passed = await asyncio.gather(sandbox.run(greedy), sandbox.run(modest))
    assert "No space left" in failed.ending.output
    assert passed.value == 1 << 20


async def nothing(_):
    return None
