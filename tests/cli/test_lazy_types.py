import json
import re
import subprocess
import sys

from tests.support.model_server import ModelServer
from tests.support.runs import NATIVE, atoll_process, climber
from tests.support.tasks import write_task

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


def test_long_turns_and_a_policy_that_uses_the_sdk_run_in_silence(tmp_path):
    (tmp_path / "policy.py").write_text(
        "from openai.types.chat import ChatCompletionMessage\n"
        "from atoll.islands.policies.baselines import BestOfN as Mine\n"
        "ChatCompletionMessage(role='assistant', content='Hello.')\n"
    )
    words = ["run", write_task(tmp_path / "task"), "--out", tmp_path / "run", "--json", NATIVE]
    words += [f"search.policy={tmp_path}/policy.py:Mine", "search.islands=1", "budget.commits=2"]
    with (
        ModelServer(climber(analyses=2)) as server,
        atoll_process(*words, *server.overrides("responses"), stderr=subprocess.PIPE) as process,
    ):
        summary, said = process.communicate(timeout=60)

    assert json.loads(summary)["best"]["score"] == 3
    assert len(server.requests) == 6
    assert not re.search("Traceback|Warning|Unclosed", said)
