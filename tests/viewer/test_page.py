"""The page in a real Chromium, served and as a report."""

import re
from threading import Semaphore

import pytest
from playwright.sync_api import expect

from atoll.agentsys.journal.summary import read_summary
from atoll.agentsys.viewer.report import make_report
from benchmarks.viewer import BROWSER, launched, viewing
from tests.support.model_server import ModelServer
from tests.support.runs import NATIVE, PRICED, atoll, atoll_process, climber
from tests.viewer.sample import COMMITS, MARKUP, SVG, run_to_the_end

pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs chromium, or ATOLL_TEST_BROWSER")
expect.set_options(timeout=60_000)

VIEWS = {
    "overview": ".steps",
    "tree": ".details",
    "islands": ".held",
    "notebook": ".turn",
    "diff": ".line",
    "artifacts": ".picture",
    "audit": ".finding",
}


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, opens a dialog or breaks the page's policy."""
    faults = []
    with browser.new_page() as page:
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []


@pytest.fixture(scope="module")
def report(sample, tmp_path_factory):
    file = tmp_path_factory.mktemp("report") / "report.html"
    assert atoll("report", sample, "-o", file).exit_code == 0
    return file.as_uri()


@pytest.fixture(params=["served", "report"])
def visit(request, page, address, report):
    """Opens a view of the sample. The page may ask for nothing but its own home."""
    home, run = (address, "run=sample&") if request.param == "served" else (report, "")
    asked = []
    page.on("request", lambda sent: asked.append(sent.url))
    yield lambda view, query="": page.goto(f"{home}#/{view}?{run}{query}")
    assert [url for url in asked if not url.startswith((home, "data:"))] == []


def test_every_view_shows_the_run(page, visit, sample):
    summary = read_summary(sample)
    winner, score = summary["best"]["id"], f"{summary['best']['score']:g}"
    visit("overview")
    expect(page.locator(".curve")).to_have_count(3)
    expect(page.locator(".figure").first).to_contain_text(f"#{winner}")
    held_out = page.get_by_role("row", name="test").get_by_role("cell")
    expect(held_out).to_have_text(["test", "0", f"{int(score) - 1}", f"+{int(score) - 1}"])
    visit("tree")
    expect(page.locator(".heading")).to_contain_text(f"{COMMITS} commits")
    expect(page.locator(".details")).to_contain_text(f"Commit {winner}")
    expect(page.locator(".details")).to_contain_text("goes on from")
    visit("islands")
    expect(page.locator(".held")).to_have_count(sum(one["cells"] for one in summary["islands"]))
    page.locator(".won").click()
    expect(page.locator(".details h2")).to_have_text(f"Commit {winner}")
    visit("diff")
    expect(page.locator(".line.old code")).to_have_text(["    return 1"])
    expect(page.locator(".line.new mark")).to_have_text([score])
    page.get_by_label("from commit").fill(str(winner))
    page.keyboard.press("Enter")
    expect(page.get_by_text("No difference")).to_be_visible()
    visit("audit", "by=island")
    expect(page.locator(".totalled tr").last).to_contain_text(f"{summary['requests']}")
    expect(page.locator(".totalled")).to_contain_text("island 1")


def test_what_a_model_or_program_wrote_stays_text(page, visit):
    page.set_viewport_size({"width": 380, "height": 700})
    for view, selector in VIEWS.items():
        visit(view)
        expect(page.locator(selector).first).to_be_visible()
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("#planted, img, iframe, object, embed")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), view
    visit("notebook")
    expect(page.locator(".reply .prose").first).to_have_text(f"{MARKUP} \\u001b[31m \\u202e\\u200f")
    expect(page.locator(".reply .line").first).to_have_text(f"# {MARKUP}")
    visit("artifacts")
    pixel = "(canvas) => [...canvas.getContext('2d').getImageData(9, 9, 1, 1).data]"
    assert page.locator(".picture").evaluate(pixel) == [255, 0, 0, 255]
    page.get_by_text("Source").click()
    expect(page.locator("details .code")).to_have_text(SVG)
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")


def test_findings_and_search_land_on_the_event(page, visit):
    visit("audit")
    page.locator(".finding", has_text="evaluate.py").get_by_text("Open event").click()
    expect(page.locator(".target")).to_contain_text("open('../evaluate.py')")
    expect(page.locator(".target")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("h1")).to_have_text("Audit")
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("')  # nEEDLE\n")
    expect(page.locator(".hits a")).to_have_count(1)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".target .code")).to_contain_text("# Needle")
    expect(page.locator(".target mark").first).to_be_in_viewport()


def test_calls_that_went_wrong_are_shown_with_their_answers(page, address):
    page.goto(f"{address}#/notebook?run=sample&q=no_such_tool")
    page.locator(".hits a").first.click()
    expect(page.locator(".cell.call")).to_contain_text(["There is no tool", "not valid JSON"])
    page.locator(".cell.edit summary").click()
    expect(page.locator(".cell.edit .line.new")).to_have_text("def f(y)")


def test_it_works_by_keyboard(page, address):
    page.goto(f"{address}#/overview?run=sample")
    for key, selector in enumerate(VIEWS.values(), 1):
        expect(page.locator("h1")).to_be_visible()
        page.keyboard.press(str(key))
        expect(page.locator(selector).first).to_be_visible()
    page.keyboard.press("2")
    chosen = page.locator(".details h2")
    expect(chosen).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.locator("canvas")).to_be_focused()
    page.keyboard.press("Home")
    expect(chosen).to_have_text("Commit 0")
    page.keyboard.press("ArrowRight")
    expect(chosen).not_to_have_text("Commit 0")
    page.keyboard.press("ArrowLeft")
    expect(chosen).to_have_text("Commit 0")
    page.keyboard.press("4")
    expect(page.locator(".turn")).to_have_count(10)
    for key in "jjjk":
        page.keyboard.press(key)
    expect(page.locator(".turn").nth(1)).to_be_focused()


def test_a_commit_is_chosen_by_pointing_at_it(page, address):
    page.goto(f"{address}#/tree?run=sample&commit=0")
    expect(page.locator(".details h2")).to_have_text("Commit 0")
    box = page.locator("canvas").bounding_box()
    # Two islands make two equal lines, which end at the right, above and below the middle.
    page.locator("canvas").click(position={"x": box["width"] - 36, "y": box["height"] / 2 - 26})
    expect(page.locator(".details")).to_contain_text("Winner")


def test_the_theme_follows_the_system_until_it_is_switched(page, address):
    page.emulate_media(color_scheme="dark")
    page.goto(address)
    body = page.locator("body")
    expect(body).to_have_css("background-color", re.compile(r"rgb\(\d\d, "))
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(body).to_have_css("background-color", re.compile(r"rgb\(2\d\d, "))


def test_broken_runs_say_why_and_leave_the_others_alone(page, address):
    causes = {"newer": "newer Atoll", "unwritten": "before its run began", "damaged": "is damaged"}
    page.goto(address)
    for name, cause in causes.items():
        expect(page.get_by_role("alert").filter(has_text=f"{name} cannot")).to_contain_text(cause)
    expect(page.locator(".curve")).to_have_count(4)
    page.get_by_label("Draw copy").click()
    expect(page.locator(".curve")).to_have_count(3)
    for name, cause in (causes | {"gappy": "is damaged", "absent": "There is no run"}).items():
        page.goto(f"{address}#/overview?run={name}")
        expect(page.locator("#side .which")).to_contain_text(name)
        expect(page.get_by_role("alert")).to_contain_text(cause)


def test_a_report_cut_short_says_so_and_keeps_the_winner(page, sample, tmp_path):
    file = tmp_path / "short.html"
    file.write_text(make_report(sample, room=2_000).html, "utf-8")
    page.goto(f"{file.as_uri()}#/diff")
    expect(page.locator(".line.new").first).to_be_visible()
    expect(page.get_by_role("note")).to_contain_text("1 of 4 notebook pages")
    page.keyboard.press("4")
    expect(page.get_by_text("not in the report")).to_be_visible()


def test_weak_isolation_is_on_the_overview(page, task, tmp_path):
    weak = ["sandbox.kind=none", "isolation=shared", "budget.commits=0", "features={}"]
    run_to_the_end("run", task, "--out", tmp_path / "run", *weak)
    atoll("report", tmp_path / "run", "-o", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_role("alert")).to_contain_text("No sandbox.")
    expect(page.get_by_text("Shared isolation.")).to_be_visible()
    for key, view in enumerate(VIEWS, 1):  # each of them, with nothing to show
        page.keyboard.press(str(key))
        expect(page.locator("main")).to_have_attribute("data-view", view)


def test_noisy_scores_fit_their_card_on_a_laptop(page, task, tmp_path):
    drawn = "import random\ndef evaluate(c, split):\n    return {'score': random.gauss(150, 9)}"
    (task / "evaluate.py").write_text(drawn)
    run_to_the_end("run", task, "--out", tmp_path / "run", NATIVE, "budget.commits=3")
    atoll("report", tmp_path / "run", "-o", tmp_path / "report.html")
    page.set_viewport_size({"width": 1200, "height": 750})
    page.goto((tmp_path / "report.html").as_uri())
    table = page.locator(".scrolls", has_text="±")
    assert table.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_a_live_run_is_followed_to_its_end(page, task, tmp_path):
    replies, agent = Semaphore(0), climber(analyses=1)

    def held_back(seen):
        assert replies.acquire(timeout=120)
        return agent(seen)

    (runs := tmp_path / "runs").mkdir()
    settings = ["sandbox.kind=native", "search.islands=1", "search.policy=linear", *PRICED]
    with ModelServer(held_back) as server, viewing(runs) as address:
        page.goto(address)
        expect(page.get_by_text("No runs yet")).to_be_visible()
        words = [*settings, "budget.commits=2", *server.overrides("chat")]
        with atoll_process("run", task, "--out", runs / "live", *words) as search:
            page.get_by_role("link", name="live").click()
            expect(page.locator("#side")).to_contain_text("Running")
            page.keyboard.press("4")
            page.locator(".briefing summary").click()
            page.get_by_role("searchbox").fill("half typ")
            replies.release()
            expect(page.locator(".run_analysis .output")).to_contain_text("measured")
            replies.release()
            expect(page.locator(".cell.commit")).to_contain_text("Best so far")
            expect(page.locator(".briefing details").first).to_have_attribute("open", "")
            expect(page.get_by_role("searchbox")).to_be_focused()
            expect(page.get_by_role("searchbox")).to_have_value("half typ")
            page.get_by_role("link", name="Tree").click()
            expect(page.locator(".details h2")).to_have_text("Commit 1")
            replies.release(2)
            expect(page.locator(".details")).to_contain_text(re.compile("Commit 2.*Winner"))
            expect(page.locator("#side")).to_contain_text("Finished")
            search.communicate()
            assert search.returncode == 0
    expect(page.get_by_role("alert")).to_contain_text("The server has stopped")
