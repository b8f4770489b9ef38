"""The shop's event loop, compiled. It takes several simulations each to its next decision.

Every array but `table` has the simulation as its first axis.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numba import from_dtype, njit, types  # type: ignore[import-not-found]

Array: TypeAlias = Any
Compiler: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


def _record(floats: str, integers: str) -> np.dtype[np.void]:
    fields = [(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()]
    return np.dtype(fields, align=True)


# Events at one time go in order of `ticket`, which counts them as they are created.
RUN = _record(
    "now utilization tardiness",
    "first_measured last_measured unfinished arrived ticket tickets visiting calls calls_not_spt",
)
MACHINE = _record("busy_until queued_work", "job ticket queued")
JOB = _record("arrival due total_work remaining_work queued_since", "operation last_operation")
OPERATION = np.dtype([("pt", "i4"), ("machine", "i4")], align=True)
COLUMNS = 11
PT, NEXT_PT, WORK_LEFT, OPS_LEFT, TOTAL, ARRIVAL, DUE, SINCE, WINQ, LOAD, NOW = range(COLUMNS)
ARRIVING = -1
IDLE = np.inf
OUT_OF_JOBS, NAN_SCORE = -1, -2

# These allocate nothing and Python never calls them, so they compile without support for either.
_step: Compiler = njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
_ARRAYS = (
    types.float64[::1],
    types.float64[:, ::1],
    types.int64[::1],
    from_dtype(RUN)[::1],
    from_dtype(MACHINE)[:, ::1],
    types.int32[:, :, ::1],
    from_dtype(JOB)[:, ::1],
    from_dtype(OPERATION)[:, ::1],
)
# With a signature, a function compiles on import.
_entry: Compiler = njit(types.int64(types.boolean, *_ARRAYS), _nrt=False, no_cfunc_wrapper=True)


@_step
def _next_event(run: Array, machines: Array, jobs: Array) -> tuple[float, int, int]:
    """Return its time, the machine that finishes or ARRIVING, and how many fall at that time."""
    time = jobs[run.arrived].arrival
    for machine in machines:
        time = min(time, machine.busy_until)
    ticket, source, events = run.tickets + 1, ARRIVING, 0
    if jobs[run.arrived].arrival == time:
        ticket, events = run.ticket, 1
    for index in range(len(machines)):
        if machines[index].busy_until == time:
            events += 1
            if machines[index].ticket < ticket:
                ticket, source = machines[index].ticket, index
    return time, source, events


@_step
def _apply(
    source: int, run: Array, machines: Array, queues: Array, jobs: Array, ops: Array
) -> None:
    if source == ARRIVING:
        number = run.arrived
        run.arrived += 1
        run.ticket = run.tickets = run.tickets + 1
    else:
        number = machines[source].job
        machines[source].busy_until = IDLE
        jobs[number].remaining_work -= ops[jobs[number].operation].pt
        jobs[number].operation += 1
    job = jobs[number]
    if job.operation <= job.last_operation:
        op = ops[job.operation]
        machine = machines[op.machine]
        queues[op.machine, machine.queued] = number
        machine.queued += 1
        machine.queued_work += op.pt
        job.queued_since = run.now
    elif run.first_measured <= number <= run.last_measured:
        run.tardiness += max(run.now - job.due, 0.0)
        run.unfinished -= 1


@_step
def _start(place: int, run: Array, machine: Array, queue: Array, jobs: Array, ops: Array) -> None:
    machine.job = queue[place]
    machine.queued -= 1
    queue[place] = queue[machine.queued]
    pt = ops[jobs[machine.job].operation].pt
    machine.queued_work -= pt
    machine.busy_until = run.now + pt
    machine.ticket = run.tickets = run.tickets + 1


@_step
def _to_decision(run: Array, machines: Array, queues: Array, jobs: Array, ops: Array) -> int:
    """Return the length of the queue at `run.visiting`, 0 at the end, or OUT_OF_JOBS."""
    while True:
        while run.visiting < len(machines):
            machine = machines[run.visiting]
            if (machine.busy_until == IDLE) & (machine.queued > 0):
                if machine.queued > 1:
                    return machine.queued  # type: ignore[no-any-return]
                _start(np.int64(0), run, machine, queues[run.visiting], jobs, ops)
            run.visiting += 1
        if not run.unfinished:
            return 0
        more = True
        while more:
            run.now, source, events = _next_event(run, machines, jobs)
            if source == ARRIVING and run.arrived + 1 == len(jobs):
                return OUT_OF_JOBS
            _apply(source, run, machines, queues, jobs, ops)
            more = events > 1 or jobs[run.arrived].arrival == run.now
        run.visiting = 0


@_step
def _show(row: Array, job: Array, run: Array, machines: Array, ops: Array) -> None:
    row[PT] = ops[job.operation].pt
    row[NEXT_PT] = row[WINQ] = 0.0
    if job.operation < job.last_operation:
        following = ops[job.operation + 1]
        machine = machines[following.machine]
        running = 0.0 if machine.busy_until == IDLE else machine.busy_until - run.now
        row[NEXT_PT] = following.pt
        row[WINQ] = machine.queued_work + running
    row[WORK_LEFT] = job.remaining_work
    row[OPS_LEFT] = job.last_operation - job.operation + 1
    row[TOTAL], row[ARRIVAL], row[DUE] = job.total_work, job.arrival, job.due
    row[SINCE], row[LOAD], row[NOW] = job.queued_since, run.utilization, run.now


@_step
def _choose(first: int, count: int, run: Array, table: Array, scores: Array) -> int:
    """Return the winner's place in the queue whose rows start at `first`, or NAN_SCORE."""
    best, shortest = first, table[first, PT]
    for row in range(first, first + count):
        if scores[row] != scores[row]:
            return NAN_SCORE
        earlier = table[row, SINCE] < table[best, SINCE]
        if scores[row] > scores[best] or (scores[row] == scores[best] and earlier):
            best = row
        shortest = min(shortest, table[row, PT])
    run.calls += 1
    run.calls_not_spt += table[best, PT] > shortest
    return best - first


@_step
def _r1(row: Array) -> Any:
    """The reference rule, from Ferreira et al. (2021)."""
    slack = max((row[DUE] - row[NOW]) - row[WORK_LEFT], 0.0)
    return -((2 * row[PT] + (row[PT] * slack) / row[WORK_LEFT]) + row[WINQ])


@_entry
def advance(
    by_r1: bool,
    scores: Array,
    table: Array,
    counts: Array,
    runs: Array,
    machines: Array,
    queues: Array,
    jobs: Array,
    ops: Array,
) -> int:
    """Act on the `scores` of the queues in `table`, then put the next there, `counts` rows each.

    `by_r1` goes on to the end instead, and writes its own `scores`. Returns the number of rows,
    NAN_SCORE or OUT_OF_JOBS: then call again with more, and with `counts` at zero.
    """
    while True:
        rows = 0
        for i in range(len(runs)):
            if counts[i]:
                place, at = _choose(rows, counts[i], runs[i], table, scores), runs[i].visiting
                if place == NAN_SCORE:
                    return NAN_SCORE
                _start(place, runs[i], machines[i, at], queues[i, at], jobs[i], ops[i])
                rows += counts[i]
        rows = 0
        for i in range(len(runs)):
            counts[i] = _to_decision(runs[i], machines[i], queues[i], jobs[i], ops[i])
            if counts[i] == OUT_OF_JOBS:
                return OUT_OF_JOBS
            for place in range(counts[i]):
                job = jobs[i, queues[i, runs[i].visiting, place]]
                _show(table[rows], job, runs[i], machines[i], ops[i])
                rows += 1
        if not (by_r1 and rows):
            return rows
        for row in range(rows):
            scores[row] = _r1(table[row])
