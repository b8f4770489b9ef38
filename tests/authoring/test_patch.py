import os
import subprocess
from random import Random

import pytest

from atoll.agentsys.engine.patch import Change, git_patch
from atoll.agentsys.journal.folder import write_files


def git(folder, *words):
    settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
    subprocess.run(["git", "-C", folder, *words], check=True, env=os.environ | settings)


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def assert_applies_both_ways(tmp_path, old, new):
    folder, patch = tmp_path / "program", tmp_path / "patch"
    write_files(folder, {**old, "untouched": b""})
    patch.write_bytes(git_patch(old, new))
    git(folder, "apply", patch)
    assert files_in(folder) == {**new, "untouched": b""}
    git(folder, "apply", "--reverse", patch)
    assert files_in(folder) == {**old, "untouched": b""}


CONTENTS = [
    None,
    b"",
    b"\n",
    b"a\nb\n",
    b"a\nb",
    b"a\r\nc\r\n",
    b"a\rb\x0c\xe9\n",
    b"-- a\n++ b\n\\ c\n@@ -1 +1 @@\ndiff --git a/x b/x\n",
    b"\0" + Random(0).randbytes(500),
]
NAMES = [
    "a b",
    " a ",
    'q"uote',
    "back\\slash",
    "größe/日本.py",
    "c b/b c",
    "-x",
    "a\tb",
    "dev/null",
]


def test_git_turns_any_kind_of_file_into_any_other(tmp_path):
    pairs = {f"{m}-{n}": (a, b) for m, a in enumerate(CONTENTS) for n, b in enumerate(CONTENTS)}
    old, new = ({p: c[side] for p, c in pairs.items() if c[side] is not None} for side in (0, 1))

    assert_applies_both_ways(tmp_path, old, new)


@pytest.mark.parametrize("old, new", [(b"a\n", b"b\n"), (None, b""), (b"\0", None), (None, b"a")])
def test_git_reads_odd_names(tmp_path, old, new):
    old, new = ({} if side is None else dict.fromkeys(NAMES, side) for side in (old, new))

    assert_applies_both_ways(tmp_path, old, new)


def test_a_file_can_become_a_folder(tmp_path):
    assert_applies_both_ways(tmp_path, {"lib": b"a\n"}, {"lib/a.py": b"a\n"})


def test_git_applies_random_edits(tmp_path):
    rng, old, new = Random(0), {}, {}
    for number in range(200):
        kinds = rng.choice([2, 10, 1000])
        lines = [b"%d\n" % rng.randrange(kinds) for _ in range(rng.randrange(60))]
        old[str(number)] = b"".join(lines)
        for _ in range(rng.randrange(6)):
            at = rng.randrange(len(lines) + 1)
            lines[at : at + rng.randrange(3)] = rng.choices([*lines, b"new\n"], k=rng.randrange(3))
        new[str(number)] = b"".join(lines)

    assert_applies_both_ways(tmp_path, old, new)


def test_a_long_file_with_every_other_line_changed_keeps_the_rest_as_context():
    old = b"".join(b"line %d\n" % n for n in range(40_000))
    new = b"".join(b"line %d\n" % (n if n % 2 else -n - 1) for n in range(40_000))

    [hunk] = Change("a", old, new).hunks()

    assert sum(line.startswith(b" ") for line in hunk.lines) == 20_000
