"""Scores a program. It runs in a sandbox of its own, which agents and programs cannot read."""

import numpy as np

from atoll import Rejected


def evaluate(candidate, split):
    # Public input first: if the program fails on it, the agent gets the whole traceback.
    with candidate.public():
        error_on(candidate, "train.csv")
    return {"error": error_on(candidate, f"hidden/{split}.csv")}


def error_on(candidate, path):
    x, y = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True)
    # The program runs in another process. It is sent x, and never y.
    prediction = np.asarray(candidate.call("predict", x))
    # Trust nothing that comes back. The agent reads this message, so it quotes no hidden data.
    if prediction.shape != y.shape or prediction.dtype.kind not in "fi":
        raise Rejected("predict must return one number for each x.")
    if not np.isfinite(prediction).all():
        raise Rejected("predict returned NaN or infinity.")
    return float(np.mean((prediction - y) ** 2))
