import re
from pathlib import Path

from tests.support.runs import NATIVE, summary_of

ROOT = Path(__file__).parents[2]


def test_the_readmes_task_runs_as_written(tmp_path):
    blocks = re.findall(r"```\w+\n# (\S+)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    for name, text in blocks:
        (tmp_path / name).write_text(text)

    summary = summary_of("run", tmp_path, NATIVE, "budget.commits=60", "--out", tmp_path / "run")

    assert summary["best"]["score"] < summary["initial"]["score"]


def test_every_link_in_the_manual_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        page.parent / target
        for page in pages
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    ]

    assert links
    assert [link for link in links if not link.exists()] == []
