from dataclasses import replace

import pytest

from atoll.sandbox.interface import Mount, SandboxError
from atoll.sandbox.opening import open_sandbox
from tests.sandbox.harness import ANALYSIS, CANDIDATE, EVALUATOR, Venue, value_of
from tests.support.sandboxes import DOCKER_IMAGE

ATTEMPTS = """
def works(attempt, *arguments):
    try:
        attempt(*arguments)
    except OSError:
        return False
    return True

result = {
    "read": works(open, f"{path}/rows"),
    "list": works(os.listdir, path),
    "write": works(open, f"{path}/rows", "a"),
    "add": works(open, f"{path}/new", "w"),
    "chmod": works(os.chmod, f"{path}/rows", 0o777),
    "remove": works(os.remove, f"{path}/new") or works(os.remove, f"{path}/rows"),
}
result = [name for name in result if result[name]]
"""
WHERE = "result = [os.path.realpath(cell.private / name) for name in ('shown', 'kept')]"


def mount_in(parent, name, public):
    (parent / name).mkdir()
    (parent / name / "rows").write_text("1,2")
    (parent / name / "rows").chmod(0o666)
    (parent / name).chmod(0o777)
    return Mount(name, str(parent / name), public, files=1, size=3)


@pytest.mark.asyncio(loop_scope="session")
async def test_data_is_read_only_and_hidden_data_is_the_evaluators(venue, home, control):
    mounts = [mount_in(home, "shown", True), mount_in(home, "kept", False)]
    venue.give(home / "kept/rows")
    async with open_sandbox(venue.setup(mounts=mounts)) as sandbox:
        shown, kept = await value_of(sandbox, WHERE, EVALUATOR)
        for compartment in (ANALYSIS, CANDIDATE, EVALUATOR):
            assert await value_of(sandbox, ATTEMPTS, compartment, path="shown") == ["read", "list"]
            assert await value_of(sandbox, ATTEMPTS, compartment, path=shown) == ["read", "list"]
            allowed = ["read", "list"] if compartment == EVALUATOR else []
            assert await value_of(sandbox, ATTEMPTS, compartment, path=kept) == allowed
    assert len(await value_of(control, ATTEMPTS, path=mounts[1].path)) == 6


@pytest.mark.skipif(DOCKER_IMAGE is None, reason="needs Docker")
@pytest.mark.parametrize(
    ("seen", "mode", "said"),
    [
        ({"files": 2}, 0o644, "engine finds 1 files"),
        ({"path": "/no/such/data"}, 0o644, "same path on the engine's machine"),
        ({}, 0o600, "chmod -R a\\+rX"),
    ],
)
async def test_docker_never_runs_without_the_data(tmp_path, seen, mode, said):
    mount = replace(mount_in(tmp_path, "shown", True), **seen)
    (tmp_path / "shown/rows").chmod(mode)
    with pytest.raises(SandboxError, match=said):
        async with open_sandbox(Venue("docker").setup(mounts=[mount])):
            pass
