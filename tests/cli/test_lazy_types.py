import subprocess
import sys

START = "from atoll.agentsys.cli.lazy_types import load_types_on_demand\n"
LAZY = f"{START}load_types_on_demand()\n"


def printed(script):
    return subprocess.check_output([sys.executable], input=script, text=True)


def test_most_of_the_sdk_stays_unloaded():
    count = "import openai, sys; print(sum(m.startswith('openai.types') for m in sys.modules))"
    assert int(printed(LAZY + count)) < int(printed(count)) / 5


def test_every_name_is_still_there_and_the_same():
    listing = """
import openai, sys
for name, package in sorted(sys.modules.items()):
    if name.startswith("openai.types") and hasattr(package, "__path__"):
        print(*(f"{name}.{each}" for each in dir(package) if each[0] != "_"))
"""
    # Backwards, so that no module is helped by those that the SDK would have loaded before it.
    names = printed(listing).split()[::-1]
    look = f"import openai\nfor name in {names}: print(getattr(eval(name), '__name__', ''))"
    assert len(names) > 500
    assert printed(LAZY + look) == printed(look)
