import pytest

from atoll.tasks.markers import Marked, MarkerError

START, END = "EVOLVE-BLOCK-START", "EVOLVE-BLOCK-END"


def parse(*lines, ending="\n"):
    return Marked.parse("".join(line + ending for line in lines).encode())


@pytest.mark.parametrize(
    "comment",
    [
        *("# {}", "#{}", "\t// {}  ", "/* {} */", "! {}", "-- {}", ";; {}", "% {}", "' {}", "{}"),
        *("<!-- {} -->", "(* {} *)", "{{- {} -}}", "REM {}", "C     {}", "\ufeff# {}"),
        *("# === {} ===", "# {}: the rule", "/* {} (rule) */", "# {} - the rule"),
        *("# {} 2", "/* {} first rule */"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_marker_is_found_in_any_comment_syntax(comment, ending):
    marked = parse(comment.format(START), "a", "b", comment.format(END), "c", ending=ending)

    assert marked.allowed == "lines 2-3"


@pytest.mark.parametrize(
    "line",
    [
        f"# Edit between {START} and {END}.",
        f"# {START} opens the block",
        f"# {START} / {END}",
        f"# {END}.",
        f"# `{START}`",
        f'    "{START}",',
        f'    "# {START}",',
        f'print("{END}")',
        f"# {START}ED",
        "# The EVOLVE-BLOCK below",
    ],
)
def test_a_mention_is_no_marker(line):
    assert parse(line).blocks == []


def test_of_nested_blocks_the_outer_one_counts():
    marked = parse(START, START, "a", END, END, "b", START, END, START, "c", END)

    assert marked.allowed == "lines 2-4, between lines 7 and 8, line 10"
    assert marked.revised(marked.filled([b"x\n", b"y\n", b""])).count(START.encode()) == 3


@pytest.mark.parametrize(
    "lines, problem",
    [(["a", START], "START on line 2 has no END"), ([START, END, END], "END on line 3 ends no")],
)
def test_markers_must_pair_up(lines, problem):
    with pytest.raises(MarkerError, match=problem):
        parse(*lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["A", START, "x", END, "b", START, END],
        [" a", START, "x", END, "b", START, END],
        ["a", START, "x", END, "b", START, END, "more"],
        ["a", START, "x", END, START, END],
        ["a", START, "x", "b", END],
        ["a", START, "x", "b", END, START, END],
        ["a", START, END, "x", START, END, "b", START, END],
        ["a", START, f"x # {END}", "b", START, END],
        ["x"],
        [],
    ],
)
def test_no_change_outside_the_blocks_gets_through(lines):
    marked = parse("a", START, "x", END, "b", START, END)

    with pytest.raises(MarkerError):
        marked.revised("\n".join(lines).encode())


def test_text_outside_the_blocks_stays_byte_for_byte_when_a_model_tidies_it():
    before = b"\xef\xbb\xbf# \xe9  \r\n\r\n# EVOLVE-BLOCK-START\r\n"
    after = b"# EVOLVE-BLOCK-END\r\nz"
    retyped = "# \ufffd\n# EVOLVE-BLOCK-START\nx = 2\n# EVOLVE-BLOCK-END\n\nz\n".encode()

    revised = Marked.parse(before + b"x = 1\r\n" + after).revised(retyped)

    assert revised == before + b"x = 2\r\n" + after
