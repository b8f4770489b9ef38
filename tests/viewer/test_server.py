import gzip
import json
import re
import shutil
import signal
import socket
from base64 import b64decode
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest

from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal
from atoll.agentsys.viewer.reader import Reader
from benchmarks.big_run import make_run
from benchmarks.viewer import viewing
from tests.audit.journals import copied, execute, forge
from tests.support.runs import atoll, atoll_process, events_of, wait_for
from tests.viewer.sample import HIDDEN, TOKEN


def ask(address, path="/", method="GET", **headers):
    connection = HTTPConnection("127.0.0.1", urlsplit(address).port)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    return response, response.read().decode()


def document(address, name, run="sample"):
    response, body = ask(address, f"/document?{urlencode({'name': name, 'run': run})}")
    return response.status, json.loads(body)


def state_of(run):
    with Journal(run) as journal:
        return State.read(journal)


@pytest.mark.parametrize("path", ["/", "/document?name=runs", "/static/main.js"])
def test_only_loopback_names_are_answered(address, path):
    for host in ("localhost:1", "127.0.0.1", "[::1]:80"):
        assert ask(address, path, Host=host)[0].status == 200
    for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test:80", ""):
        assert ask(address, path, Host=host)[0].status == 400


def test_another_address_adds_its_own_name_and_no_other(sample):
    with viewing(sample, "--host=localhost") as address:
        assert address.startswith("http://localhost:")
        assert ask(address, Host="localhost")[0].status == 200
        assert ask(address, Host="other.test")[0].status == 400


def test_hidden_files_are_not_served_even_by_their_hash(sample, address):
    task = state_of(sample).task
    assert document(address, f"file/{task.program['program.py']}")[0] == 200
    assert document(address, f"file/{task.private['evaluate.py']}")[0] == 404


def test_nothing_outside_the_folder_is_served(sample, address, tmp_path):
    outside = shutil.copytree(sample, tmp_path / "outside")
    links = [sample.parent / "linked", sample.parent / "half-linked/journal.sqlite"]
    links[1].parent.mkdir()
    links[0].symlink_to(outside)
    links[1].symlink_to(outside / "journal.sqlite")
    for run in ("linked", "half-linked", str(outside), "../runs/sample"):
        assert document(address, "overview", run)[0] == 404
    for path in ("/static/../server.py", "/static/%2e%2e/server.py", "/sample/journal.sqlite"):
        assert ask(address, path)[0].status == 404


@pytest.mark.parametrize("name", ["", "commit/-1", "commit/999", "page/0", "page/9/0", "outline/²"])
def test_a_wrong_name_gets_a_sentence(address, name):
    status, answer = document(address, name)
    assert status == 404
    assert answer["error"].startswith("This run has no")


@pytest.mark.parametrize("name", ["grids", "commits", "page/0/0", "audit"])
def test_an_event_that_cannot_be_true_is_damage_in_every_view(address, name):
    status, answer = document(address, name, "forged")
    assert status == 422 and "is damaged" in answer["error"]


@pytest.fixture(scope="module")
def short_run(tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("short") / "run", 3)


@pytest.mark.parametrize(
    ("spelt", "words"),
    [
        ("Needle", "nEEDLE"),
        (r"n\u0065edle", "needle"),
        (r"open(\"a\/b\\c\")", 'open("a/b\\c")'),
        (r"Gr\u00f6\u00dfe", "GRÖßE"),
        ("数据", "数据"),
        ("100% a_b", "0% a_"),
    ],
)
def test_search_finds_words_however_the_model_spelt_them(short_run, tmp_path, spelt, words):
    run = copied(short_run, tmp_path)
    forge(run, "reply", 0, "message.calls[0].arguments", f'{{"code": "{spelt}"}}')

    [hit] = Reader(run).document(f"search/{words}")["hits"]

    assert json.loads(f'"{spelt}"') in hit["text"]


@pytest.mark.parametrize("goes_on", [False, True])
def test_an_earlier_copy_of_the_run_may_take_its_place(short_run, tmp_path, goes_on):
    run = copied(short_run, tmp_path)
    reader = Reader(run)
    before = reader.document("commits")
    if goes_on:
        seq = forge(run, "commit", -1, "message", "another idea")
        execute(run, "UPDATE events SET time = time + 60 WHERE seq >= ?", seq)
    else:
        execute(run, "DELETE FROM events WHERE seq >= ?", before["seq"][-1])

    assert reader.document("commits") == Reader(run).document("commits") != before


@pytest.mark.parametrize("command", ["report", "export"])
def test_a_time_that_is_no_number_is_damage(short_run, tmp_path, command):
    run = copied(short_run, tmp_path)
    execute(run, "UPDATE events SET elapsed = 'soon'")
    result = atoll(command, run, "-o", tmp_path / "out.html")
    assert result.exit_code == 2 and "is damaged" in result.stderr


def test_it_only_reads(sample, address):
    before = (sample / "journal.sqlite").read_bytes()
    assert ask(address, "/document?name=runs", "POST")[0].status == 405
    assert all(document(address, name)[0] == 200 for name in ("overview", "commits", "audit"))
    assert (sample / "journal.sqlite").read_bytes() == before


def test_an_artifact_opened_directly_is_json(sample, address):
    digest = state_of(sample).conclusion.artifacts["plot.svg"]
    response, _ = ask(address, f"/document?run=sample&name=file/{digest}")
    assert response.headers["Content-Type"] == "application/json"
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_it_opens_the_browser_and_ends_quietly(sample, tmp_path, monkeypatch):
    opened = tmp_path / "opened"
    monkeypatch.setenv("BROWSER", f"sh -c 'echo %s > {opened}'")
    with atoll_process("view", "--port=0", cwd=sample.parents[1]) as process:
        wait_for(lambda: opened.exists() and opened.read_text())
        assert document(opened.read_text().strip(), "overview")[1]["run"] == "sample"
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate()
    assert process.returncode == 130
    assert output == f"Showing runs at {opened.read_text().strip()} (Ctrl-C stops)\n"


def test_a_wrong_call_names_its_cause(sample, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        calls = {
            "Cannot listen": ["view", sample, "--port", taken.getsockname()[1]],
            "There is no folder": ["view", tmp_path / "none"],
            "is not a run": ["report", tmp_path, "-o", tmp_path / "a.html"],
            "newer Atoll": ["report", sample.parent / "newer", "-o", tmp_path / "a.html"],
            "is damaged": ["report", sample.parent / "gappy", "-o", tmp_path / "a.html"],
            "Cannot write": ["report", sample, "-o", tmp_path],
            "a run's journal": ["report", sample, "-o", sample / "journal.sqlite"],
        }
        for cause, words in calls.items():
            result = atoll(*words)
            assert (result.exit_code, cause in result.stderr) == (2, True), result.output


def test_a_report_keeps_the_owners_secrets(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("A_TOKEN", TOKEN)
    atoll("report", sample, "-o", tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    packs = re.findall(r'<script type="text/plain" id="\w+">([^<]+)', html)
    everything = html + "".join(gzip.decompress(b64decode(pack)).decode() for pack in packs)
    journal = json.dumps(events_of(sample))
    assert "seed [secret]" in everything
    assert "[secret] in [task]/x" in everything
    for secret in (HIDDEN, TOKEN, str(state_of(sample).start.secret_seed), str(sample.parents[1])):
        assert secret in journal
        assert secret not in everything
