import re
from pathlib import Path

import pytest

from atoll.sandbox.inside.syscalls import NUMBERS

HEADERS = ("x86_64-linux-gnu/asm/unistd_64.h", "asm-generic/unistd.h")


@pytest.mark.parametrize("column", [0, 1])
def test_the_numbers_are_the_kernels(column):
    header = Path("/usr/include", HEADERS[column])
    if not header.exists():
        pytest.skip(f"needs {header}")
    found = re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", header.read_text())
    kernel = {name: int(number) for name, number in found}
    assert {name: row[column] for name, row in NUMBERS.items()} == {
        n: kernel.get(n) for n in NUMBERS
    }
