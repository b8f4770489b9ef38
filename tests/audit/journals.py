"""Changing a journal behind Atoll's back, as damage or a forger would."""

import json
import shutil
import sqlite3
from contextlib import closing

from tests.support.runs import events_of


def copied(run, tmp_path):
    return shutil.copytree(run, tmp_path / "copy")


def execute(run, statement, *values):
    with closing(sqlite3.connect(run / "journal.sqlite")) as db, db:
        db.execute(statement, values)


def forge(run, kind, index, path, value):
    """Set a field of the `index`th event of a type, and return that event's `seq`."""
    seq = events_of(run, kind)[index]["seq"]
    statement = "UPDATE events SET data = json_set(data, ?, json(?)) WHERE seq = ?"
    execute(run, statement, f"$.{path}", json.dumps(value), seq)
    return seq
