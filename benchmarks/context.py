"""What compaction saves: 90 scripted commits of ten analyses each, with prefix caching.

python -m benchmarks.context
"""

import tempfile
from itertools import count
from pathlib import Path

from benchmarks.toy import atoll, program, toy_task
from tests.support.model_server import ModelServer, Say, Seen
from tests.support.runs import submit

# A step adds about 1,000 tokens. In the AgenticEvolve paper about half of the runs, of up to 330
# steps an island, reached 350,000.
REASONING = "Weigh the last result against the hypothesis. " * 22
SCRIPT = (
    "# Build the instances, then compare the variants.\n" * 29 + "print('variant 0.5\\n' * 125)"
)
NOTEBOOK = "An idea, its score, and why. " * 140

COMMON = [
    "sandbox.kind=native",
    "model.price={input: 3, cached_input: 0.3, cache_write: 3.75, output: 15}",
    "model.context_tokens=500000",
    "budget.usd=1000",
]
PAPER = "paper: round-robin, compacting at 350k"
POLICIES = {
    PAPER: ["search.policy=round-robin", "search.compact_tokens=350000"],
    "round-robin, default compaction": ["search.policy=round-robin"],
    "defaults": [],
}


def researcher():
    serials = count(2)

    def script(seen: Seen) -> Say:
        last = seen.messages[-1].text
        if "no tool call" in last:
            return Say(NOTEBOOK)
        if "Analyses left before you commit: 0" in last or "used all" in last:
            return submit(program(next(serials)), reasoning=REASONING)
        code = f"{SCRIPT}  # {next(serials)}"
        return Say(calls=[("run_analysis", {"code": code})], reasoning=REASONING)

    return script


def run(protocol: str, words: list[str]) -> dict:
    with tempfile.TemporaryDirectory() as name, ModelServer(researcher(), record=False) as server:
        task, out = toy_task(Path(name)), Path(name, "run")
        summary = atoll("run", task, "--out", out, *COMMON, *server.overrides(protocol), *words)
    assert (summary["commits"], summary["analyses"]) == (90, 900)
    return summary


def main() -> None:
    print(f"{'':49} requests  input tokens  cached      bill  of the paper's")
    for protocol in ("anthropic", "responses"):
        summaries = {name: run(protocol, words) for name, words in POLICIES.items()}
        for name, summary in summaries.items():
            tokens, usd = summary["tokens"], summary["usd"]
            print(
                f"{protocol:9}  {name:38} {summary['requests']:8} {tokens['input']:13,} "
                f"{tokens['cached_input'] / tokens['input']:7.1%} {f'${usd:.2f}':>9} "
                f"{usd / summaries[PAPER]['usd']:15.0%}"
            )


if __name__ == "__main__":
    main()
