"""Times the page in Chromium on runs of 200, 2,000 and 20,000 commits.

python -m benchmarks.viewer FOLDER    # runs already in FOLDER/200 and so on are reused
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from benchmarks.big_run import make_run

SIZES = (200, 2_000, 20_000)
REPEATS = 5
ATOLL = [sys.executable, "-m", "atoll.agentsys.cli"]
BROWSER = os.environ.get("ATOLL_TEST_BROWSER") or shutil.which("chromium")
QUIET = ["background-networking", "component-update", "sync", "quic"]
VIEWS = {
    "tree, with the fold": ("tree", ".details"),
    "islands": ("islands", ".held"),
    "notebook": ("notebook?island=1&page=last", ".turn"),
    "search, no match": ("notebook?q=nowhere", "text=No matches"),
    "diff": ("diff", ".line"),
    "audit": ("audit", ".bar"),
    "tree again": ("tree?commit=100", ".details"),
}


@contextmanager
def launched() -> Iterator[Browser]:
    """Chromium, with nothing that calls home."""
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in QUIET]
        yield playwright.chromium.launch(executable_path=BROWSER, args=flags)


@contextmanager
def viewing(path: Path, *options: str) -> Iterator[str]:
    """Yields the address of a new `atoll view`."""
    command = [*ATOLL, "view", str(path), "--port=0", "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.kill()


def seconds_to_show(page, address: str, selector: str) -> float:
    began = time.perf_counter()
    page.goto(address, wait_until="commit")
    page.wait_for_selector(selector, timeout=0)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return time.perf_counter() - began


def first_view(browser: Browser, run: Path) -> float:
    """A new server and an empty cache each time, so that nothing has been read ahead."""
    with viewing(run) as address, browser.new_page() as page:
        return seconds_to_show(page, address, ".curve")


def other_views(browser: Browser, run: Path) -> Iterator[tuple[str, float]]:
    with viewing(run) as address, browser.new_page() as page:
        for name, (route, selector) in VIEWS.items():
            yield name, seconds_to_show(page, f"{address}#/{route}", selector)


def report(browser: Browser, run: Path) -> Iterator[tuple[str, float]]:
    with tempfile.TemporaryDirectory() as folder, browser.new_page() as page:
        file, began = Path(folder, "report.html"), time.perf_counter()
        subprocess.run([*ATOLL, "report", run, "-o", file], check=True, capture_output=True)
        yield f"writing a {file.stat().st_size / 1e6:.1f} MB report", time.perf_counter() - began
        yield "its first view", seconds_to_show(page, file.as_uri(), ".curve")


def main(folder: Path) -> None:
    runs = [make_run(folder / str(size), size) for size in SIZES]
    with launched() as browser:
        # The sizes take turns, so that a busy spell slows them alike.
        rounds = [[first_view(browser, run) for run in runs] for _ in range(REPEATS)]
        firsts = [median(times) for times in zip(*rounds, strict=True)]
        print(f"First view, largest over smallest: {firsts[-1] / firsts[0]:.2f}")
        for run, first in zip(runs, firsts, strict=True):
            timings = [("first view", first)], other_views(browser, run), report(browser, run)
            for name, seconds in chain(*timings):
                print(f"{run.name:>6} commits  {name:<26} {seconds:6.2f} s", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
