import shutil
import subprocess

import pytest

from atoll.sandbox.interface import SandboxError
from tests.support.task_folders import make_task, refusal
from tests.support.tasks import lab_for, new_lab, scenario_lab, shown_to_agent, write_task

SCENARIOS = """
import os

def _sh(candidate, script, stdin=""):
    return candidate.run(["sh", "-c", script], stdin).stdout

def product(candidate):
    return {"score": 0, "feedback": _sh(candidate, "./product")}

def again(candidate):
    seen = [_sh(candidate, "cat serial; cat > serial; echo x > note", "hidden")]
    seen.append(_sh(candidate.spawn(), "cat serial note"))
    candidate.restart()
    seen.append(_sh(candidate, "cat serial note"))
    seen += candidate.parallel(lambda each, _: _sh(each, "cat serial note"), [1, 2])
    return {"score": len(set(seen)), "feedback": seen[0]}

def committed(candidate):
    return {"score": 0, "feedback": " ".join(candidate.files)}

report = lambda candidate: {"said": _sh(candidate, "./product")}
"""
WORKING = "echo 'echo built' > product; od -An -N8 -tx8 /dev/urandom > serial"
RUNNER = "def evaluate(c, split): return {'score': int(c.run(['./main']).stdout)}"

pytestmark = pytest.mark.asyncio(loop_scope="module")
lab = scenario_lab(SCENARIOS, build="sh ./program.py", limits={"disk_mb": 64})


def built_by(script):
    return {"program.py": script.encode()}


async def test_products_are_there_to_run(lab):
    assert (await lab.evaluate(built_by(WORKING), "product")).feedback == "built"
    assert (await lab.evaluate(built_by(WORKING), "committed")).feedback == "program.py"
    assert await lab.report(built_by(WORKING)) == {"said": b"built\n"}


async def test_each_process_gets_the_one_build_as_it_ended(lab):
    first, second = [await lab.evaluate(built_by(WORKING), "again") for _ in range(2)]
    assert first.score == second.score == 1
    assert first.feedback != second.feedback


@pytest.mark.parametrize(
    ("script", "told"),
    [
        (
            "echo a; echo $PWD/m.c:3: bad >&2; exit 2",
            "status 2.\n$ sh ./program.py\n\na\nm.c:3: bad",
        ),
        ("head -c 40000000 /dev/zero > big", "more than 2,000 files or 32 MB"),
        ("cat evaluate.py ../../../private/*/evaluate.py", "evaluate.py: No such file"),
    ],
)
async def test_a_failed_build_is_told_in_full(lab, script, told):
    result = await lab.evaluate(built_by(script), "product")
    assert result.failure.blame == "candidate"
    assert told in shown_to_agent(result)
    assert "def search" not in result.failure.detail


async def test_a_build_does_not_wait_for_its_daemons(lab):
    assert (await lab.evaluate(built_by(f"sleep 999 & {WORKING}"), "product")).feedback == "built"


async def test_a_missing_compiler_names_the_remedy(lab, kind):
    result = await lab.evaluate(built_by("no-such-cc main.c"), "product")
    assert {"native": "sandbox.tools", "docker": "sandbox.dockerfile"}[
        kind
    ] in result.failure.detail


async def test_a_build_has_a_time_limit_of_its_own(tmp_path):
    async with new_lab(
        tmp_path, "native", build=["sleep", 99], limits={"build_seconds": 0.2}
    ) as lab:
        result = await lab.evaluate(lab.task.program, "search")
    assert "The build ran past the time limit of 0.2 seconds" in result.failure.message


@pytest.mark.parametrize("build", ["[]", "''", "{a: b}", "[[make]]", "[make, null]"])
async def test_a_build_is_a_command(tmp_path, build):
    assert "task.yaml:5: build " in refusal(make_task(tmp_path, f"build: {build}"))


async def test_a_toolchain_outside_the_system_works_once_it_is_named(tmp_path):
    if not shutil.which("cargo"):
        pytest.skip("needs Rust")
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    files = {
        "crate/Cargo.toml": '[package]\nname = "main"\nversion = "0.1.0"\nedition = "2021"\n',
        "crate/src/main.rs": 'fn main() { println!("42"); }',
    }
    build = (
        "cargo install --offline --path . --root $TMPDIR && cp $TMPDIR/bin/main . && rm -r target"
    )
    folder = write_task(tmp_path, RUNNER, files=files, build=build)
    async with lab_for(
        folder, "native", "program=" + str(folder / "crate"), f"sandbox.tools={sysroot}"
    ) as lab:
        assert (await lab.evaluate(lab.task.program, "search")).score == 42
        script = "import os; os.system('rustc src/main.rs -o $TMPDIR/m && $TMPDIR/m')"
        assert (await lab.analyse(script, lab.task.program)).output == "42\n"


@pytest.mark.parametrize("folder", ["/", "/no/such/folder"])
async def test_a_toolchain_is_a_folder_with_a_bin(task, folder):
    with pytest.raises(SandboxError, match=r"sandbox\.tools"):
        async with lab_for(task, "native", f"sandbox.tools={folder}"):
            pass
