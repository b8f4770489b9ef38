import shutil
import sqlite3
from contextlib import closing

import pytest

from benchmarks.viewer import viewing
from tests.viewer.sample import make_sample


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A finished run, in a folder that also holds a copy and five broken ones."""
    run = make_sample(tmp_path_factory.mktemp("viewer"))
    changes = {
        "copy": "SELECT 1",
        "newer": "PRAGMA user_version = 999",
        "gappy": "DELETE FROM events WHERE type = 'request'",
        "forged": "UPDATE events SET data = json_set(data, '$.commit', 99) WHERE type = 'winner'",
    }
    for name, statement in changes.items():
        copy = shutil.copytree(run, run.parent / name)
        with closing(sqlite3.connect(copy / "journal.sqlite", isolation_level=None)) as journal:
            journal.execute(statement)
    for name, content in {"unwritten": b"", "damaged": b"not a database" * 99}.items():
        (run.parent / name).mkdir()
        (run.parent / name / "journal.sqlite").write_bytes(content)
    return run


@pytest.fixture(scope="module")
def address(sample):
    """Of a server for the sample's folder."""
    with viewing(sample.parent) as address:
        yield address
