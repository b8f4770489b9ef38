import shutil
import zipfile

import pytest

from atoll.sandbox.interface import Compartment, SandboxError
from atoll.sandbox.opening import open_sandbox
from tests.sandbox.harness import EVALUATOR, Venue, value_of


@pytest.mark.parametrize(
    "text",
    ["--no-binary=:all:", "-e .", "./kit", "kit @ file:///kit", "kit.tar.gz", "kit\nRUN true", ""],
)
async def test_a_requirement_is_only_a_name_and_a_version(kind, text):
    with pytest.raises(SandboxError, match="not a package name"):
        async with open_sandbox(Venue(kind).setup(requirements=[text])):
            pass


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """A folder that stands in for the package index, with an empty cache."""
    folder = tmp_path / "wheels"
    folder.mkdir()
    for name, value in {"NO_INDEX": "1", "OFFLINE": "1", "FIND_LINKS": str(folder)}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
        monkeypatch.setenv(f"UV_{name}", value)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write_wheel(folder, "numpy", {})
    return folder


def write_wheel(folder, name, files):
    record = f"{name}-1.0.dist-info"
    files = {
        **files,
        f"{record}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{record}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{record}/RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


async def test_what_the_interpreter_has_is_not_installed(wheels, tmp_path):
    async with open_sandbox(Venue("native").setup(requirements=["packaging>=20"])) as sandbox:
        assert await value_of(sandbox, "import packaging; result = 1") == 1
    assert not (tmp_path / "cache").exists()


async def test_a_wheel_is_installed_once_and_never_runs_unconfined(wheels, tmp_path):
    escape = f"import os; os.environ['HOOK'] = 'ran'; os.system('touch {tmp_path}/escaped')\n"
    write_wheel(wheels, "kit", {"kit.py": "answer = 42", "kit.pth": escape})
    source = """
        import kit
        subprocess.run([sys.executable, "-c", "import kit"], check=True)
        result = kit.answer, os.environ["HOOK"]
    """
    for kind in ("native", "native", "none"):
        async with open_sandbox(Venue(kind).setup(requirements=["kit"])) as sandbox:
            assert await value_of(sandbox, source) == (42, "ran")
        assert (tmp_path / "escaped").exists() == (kind == "none")
        shutil.rmtree(wheels, ignore_errors=True)


async def test_a_package_without_a_wheel_is_refused(wheels):
    with zipfile.ZipFile(wheels / "kit-1.0.zip", "w") as source:
        source.writestr("kit-1.0/setup.py", "")
    with pytest.raises(SandboxError, match="Could not install kit"):
        async with open_sandbox(Venue("native").setup(requirements=["kit"])):
            pass


async def test_only_an_evaluator_reaches_a_withheld_package(kind):
    # NumPy is the hard case, since servers preload it.
    attempts = """
        def works(attempt):
            try:
                attempt()
            except (ImportError, OSError, subprocess.CalledProcessError):
                return False
            return True

        sys.modules.get("numpy") or sys.modules.pop("numpy", None)
        command = [sys.executable, "-c", "from numpy import ndarray"]
        result = [
            works(lambda: __import__("numpy.linalg")),
            works(lambda: open(path).read()),
            works(lambda: subprocess.check_call(command)),
        ]
    """
    async with open_sandbox(Venue(kind).setup(withheld=["numpy"])) as sandbox:
        path = await value_of(sandbox, "import numpy; result = numpy.__file__", EVALUATOR)
        for compartment in Compartment:
            reached = await value_of(sandbox, attempts, compartment, path=path)
            assert reached == [compartment == EVALUATOR] * 3


async def test_a_tool_that_is_an_environment_shows_no_withheld_package_and_no_atoll(tmp_path):
    packages = tmp_path / "lib/python3.11/site-packages"
    for name in ("simulator", "atoll", "other"):
        (packages / name).mkdir(parents=True)
        (packages / name / "__init__.py").touch()
    (tmp_path / "bin").mkdir()
    source = """
        result = []
        for name in ("simulator", "atoll", "other"):
            try:
                open(f"{packages}/{name}/__init__.py")
                result.append(name)
            except PermissionError:
                pass
    """
    setup = Venue("native").setup(tools=[str(tmp_path)], withheld=["simulator"])
    async with open_sandbox(setup) as sandbox:
        read = await value_of(sandbox, source, Compartment.CANDIDATE, packages=str(packages))
    assert read == ["other"]
