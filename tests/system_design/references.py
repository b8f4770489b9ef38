"""Compares imported models with the outputs of the public SDXorg/test-models suite.

Run it on a folder of that suite to see every model's outcome.
"""

import csv
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from atoll.tasks.bundled.system_design.dynamics import ModelError, parse, simulate
from atoll.tasks.bundled.system_design.importing import convert

SETTINGS = {"initial_time", "final_time", "time_step", "saveper"}


def model_files(folder):
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() in (".mdl", ".xmile", ".stmx"))


def reference_of(path):
    return min(path.parent.glob("output*.[ct][sa][vb]"), default=None)


def plain(name):
    return re.sub(r"(\\n|[\s_])+", "_", re.sub(r'\\?"', "", name).strip()).lower()


def compare(path):
    """Return the reference's columns that differ, and those that the model lacks."""
    model = parse(convert(path))
    record = simulate(model)
    ours = {plain(model.variables[name].label): column for name, column in record.columns.items()}
    lines = reference_of(path).read_text(errors="replace").splitlines()
    header, *rows = csv.reader(filter(None, lines), delimiter="\t" if "\t" in lines[0] else ",")
    table = np.full((len(rows), len(header)), np.nan)
    for values, row in zip(table, rows, strict=True):
        values[: len(row)] = [float(cell.strip() or "nan") for cell in row[: len(header)]]
    nearest = np.searchsorted((record.time[1:] + record.time[:-1]) / 2, table[:, 0])
    wrong = [] if np.allclose(record.time[nearest], table[:, 0], 1e-5, 1e-3) else ["time"]
    missing = []
    for name, expected in zip(map(plain, header[1:]), table.T[1:], strict=True):
        if name in ours:
            # The chaotic reference was run in single precision.
            share = 1e-3 if path.parent.name == "Roessler_Chaos" else 1e-5
            allowed = 1e-4 * abs(expected) + share * np.nanmax(abs(expected), initial=0) + 1e-12
            if np.any(abs(ours[name][nearest] - expected) > allowed):
                wrong.append(name)
        elif name and name not in SETTINGS:
            missing.append(name)
    return wrong, missing


def outcome(path):
    try:
        if reference_of(path) is None:
            simulate(parse(convert(path)))
            return "runs, no reference", ""
        wrong, missing = compare(path)
    except ModelError as error:
        return "refused", error
    return ("differs", wrong) if wrong else ("matches", f"lacks {missing}" if missing else "")


if __name__ == "__main__":
    counts = Counter()
    for path in model_files(Path(sys.argv[1])):
        kind, detail = outcome(path)
        counts[kind] += 1
        print(kind, path.parent.name, path.name, detail, sep=" | ")
    print(dict(counts))
