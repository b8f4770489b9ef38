import re
import shlex
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from tests.support.runs import NATIVE, atoll, atoll_process, summary_of

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


def carry_out(line):
    """As written, but in a named sandbox, with no browser and with no request to a provider."""
    match shlex.split(line):
        case ["atoll", "view", *words]:
            with atoll_process("view", *words, "--no-browser", "--port", 0) as viewer:
                addresses = (re.search(r"http://127\.0\.0\.1:\S+", one) for one in viewer.stdout)
                with build_opener(ProxyHandler({})).open(next(filter(None, addresses))[0]) as page:
                    assert page.status == 200
        case ["atoll", command, *words]:
            words += [NATIVE] * (command in ("check", "run", "eval"))
            result = atoll(command, *words, *["--dry-run"] * ("--model" in words))
            assert result.exit_code == 0 and "warning" not in result.output, result.output
        case _:
            subprocess.run(line, shell=True, check=True)


def test_the_tutorial_works_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    for language, text in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        if language == "sh":
            for line in text.splitlines():
                carry_out(line)
        else:
            name, _, content = text.removeprefix("# ").partition("\n")
            Path(name).write_text(content)

    summary = summary_of("show", "runs/first")
    start, best = (summary[which]["splits"]["test"]["score"] for which in ("initial", "best"))
    assert best > start
    assert Path("van/program.py").read_text() == Path("runs/first/best/program.py").read_text()
    assert "<html" in Path("report.html").read_text()
