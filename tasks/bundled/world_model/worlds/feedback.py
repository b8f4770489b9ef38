"""Tells the agent where its model goes wrong on the public episodes."""

import numpy as np

from .metric import Marks, Predictions
from .model import Array
from .transitions import Transitions, flat, kinds
from .words import listed, text

EXAMPLES = 4
SHOWN_NUMBERS = 45
SHOWN_ENTRIES = 6


def feedback(rows: Transitions, predicted: Predictions, marks: Marks, labels: list[str]) -> str:
    wrong = np.column_stack([marks.state, marks.reward, marks.done]) < 1
    if not wrong.any():
        return text("no_mistakes", count=f"{len(rows):,}")
    state, reward, done = (f"{count:,}" for count in wrong.sum(axis=0))
    lines = [text("mistakes", count=f"{len(rows):,}", state=state, reward=reward, done=done)]
    misses = (marks.entries < 1).sum(axis=0)
    if len(labels) > 1 and misses.any():
        worst = np.argsort(-misses, kind="stable")[: min(np.count_nonzero(misses), SHOWN_ENTRIES)]
        lines.append(
            f"Most often wrong: {listed(f'{labels[at]} ({misses[at]:,})' for at in worst)}."
        )
    for row in _varied(rows, marks, wrong):
        lines += ["", *_example(row, rows, predicted, marks, labels)]
    return "\n".join(lines)


def _varied(rows: Transitions, marks: Marks, wrong: Array) -> list[int]:
    """The worst of each kind of mistake, then of the same kinds under other actions."""
    failed = np.flatnonzero(wrong.any(axis=1))
    failed = failed[np.argsort(marks.total[failed], kind="stable")]
    kind = kinds(wrong[failed], rows.outcomes[failed])
    chosen: list[int] = []
    for groups in (kind, kinds(kind, rows.actions[failed]), rows.questions[failed]):
        chosen += failed[np.sort(np.unique(groups, return_index=True)[1])][:EXAMPLES].tolist()
    return list(dict.fromkeys(chosen))[:EXAMPLES]


def _example(
    row: int, rows: Transitions, predicted: Predictions, marks: Marks, labels: list[str]
) -> list[str]:
    true, given = flat(rows.next_states)[row], flat(predicted.next_states)[row]
    differences = [
        (f"next {labels[at][:40]}", _shown(true[at]), _shown(given[at]))
        for at in np.flatnonzero(marks.entries[row] < 1)[:SHOWN_ENTRIES]
    ]
    if marks.reward[row] < 1:
        differences.append(("reward", _shown(rows.rewards[row]), _shown(predicted.rewards[row])))
    if marks.done[row] < 1:
        differences.append(("done", str(rows.endings[row]), str(predicted.dones[row])))
    return [
        f"Row {row}: state {_shown(rows.states[row])}, action {_shown(rows.actions[row])}",
        *(f"  {name}: expected {right}, got {got}" for name, right, got in differences),
    ]


def _shown(value: Array) -> str:
    numbers = [f"{n:.0f}" if abs(n) < 1e15 and n % 1 == 0 else f"{n:.7g}" for n in value.flat]
    if not value.ndim:
        return numbers[0]
    return f"[{', '.join(numbers[:SHOWN_NUMBERS])}{', ...' * (len(numbers) > SHOWN_NUMBERS)}]"
