"""Checks a program's answers, and times it from outside, where it cannot touch the clock."""

import time
from statistics import median

import numpy as np
from cases import CASES, draw

from atoll import Rejected

RUNS = 3


def evaluate(candidate, split, context):
    # The seed is a secret of the run, so no program can have these answers built in.
    inputs = [draw(f"{context.seed} {split} {run}") for run in range(RUNS)]
    return {"milliseconds": 1000 * median(seconds_for(candidate, one) for one in inputs)}


def seconds_for(candidate, values):
    # The public tests also load the program, which is then no part of its time.
    pass_public_tests(candidate)
    started = time.perf_counter()
    answer = candidate.call("count_inversions", values)
    seconds = time.perf_counter() - started
    # The next input meets a new process, with nothing left over from this one.
    candidate.restart()
    if not is_right(answer, reference(values)):
        # The agent reads this message, so it quotes neither the input nor the answer.
        raise Rejected("count_inversions gave a wrong answer for a hidden list.")
    return seconds


def pass_public_tests(candidate):
    # If the program fails on public input, the agent gets the whole traceback.
    with candidate.public():
        for values, expected in CASES:
            if not is_right(candidate.call("count_inversions", values), expected):
                raise Rejected(f"count_inversions({values}) should return {expected}.")


def is_right(answer, expected):
    return type(answer) is int and answer == expected


def reference(values):
    return int(np.triu(np.greater.outer(values, values)).sum())
