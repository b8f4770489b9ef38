"""`atoll view` and `atoll report`."""

import webbrowser
from pathlib import Path
from threading import Thread

from atoll.agentsys.audit.notebook import collect_seldom
from atoll.agentsys.cli.terminal import console, styled
from atoll.agentsys.journal.folder import writing_to
from atoll.agentsys.journal.store import FILE_NAME
from atoll.agentsys.viewer.report import make_report
from atoll.agentsys.viewer.server import serve
from atoll.agentsys.viewer.shelf import Shelf
from atoll.tasks.spec import SpecError


def view_runs(path: Path, host: str, port: int | None, *, browser: bool) -> None:
    def announce(address: str) -> None:
        console().print(styled(f"Showing {path} at {address} (Ctrl-C stops)"))
        if browser:
            # Opening may wait for the browser to end, and that for the server to answer.
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    collect_seldom()
    serve(Shelf(path), host, port, announce)


def write_report(run: Path, out: Path) -> None:
    if out.resolve().name.startswith(FILE_NAME):
        raise SpecError(f"{out} would replace a run's journal. Name an HTML file.")
    collect_seldom()
    report = make_report(run)
    content = report.html.encode()
    with writing_to(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(content)
    console().print(styled(f"Wrote {out} ({len(content) / 1e6:.1f} MB)."))
    if report.limit:
        console().print(styled(report.limit, "yellow"))
