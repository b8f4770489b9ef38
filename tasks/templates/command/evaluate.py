"""Runs the built program on text, and works out the score from what it prints."""

from pathlib import Path
from random import Random
from statistics import mean

from atoll import Rejected

INPUTS = 20


def evaluate(candidate, split, context):
    # Public input first: only here may the agent be told what the program printed.
    machines, _, *lengths = map(int, Path("example.txt").read_text().split())
    with candidate.public():
        done = run(candidate, machines, lengths)
    if excess(done, machines, lengths) is None:
        raise Rejected(
            f"On example.txt the program gave no valid assignment. It ended with status "
            f"{done.returncode}, and printed:\n{done.stdout[:1000]}{done.stderr[:1000]}"
        )

    # The seed is a secret of the run, so no program can have these answers built in.
    rng = Random(f"{context.seed} {split}")
    inputs = [[rng.randint(1, 10_000) for _ in lengths] for _ in range(INPUTS)]
    scores = [excess(run(candidate, machines, one), machines, one) for one in inputs]
    if None in scores:
        raise Rejected("On a hidden input the program gave no valid assignment.")
    return {"excess": mean(scores)}


def run(candidate, machines, lengths):
    text = f"{machines} {len(lengths)}\n{' '.join(map(str, lengths))}\n"
    with candidate.time_limit(2):
        return candidate.run(["./main"], stdin=text)


def excess(done, machines, lengths):
    """None unless every job has a machine. The score is worked out here, never by the program."""
    loads = {str(machine): 0 for machine in range(machines)}
    chosen = done.stdout.split()
    if done.returncode != 0 or len(chosen) != len(lengths) or not set(chosen) <= set(loads):
        return None
    for machine, length in zip(chosen, lengths, strict=True):
        loads[machine] += length
    return 100 * (max(loads.values()) / mean(loads.values()) - 1)
