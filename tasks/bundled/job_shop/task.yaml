description: |
  Dynamic job shop: find a dispatching rule that makes jobs less late than rule R1 does.

  Jobs keep arriving, each a series of operations on given machines. A machine does one operation at
  a time, without interruption, and never idles while one waits. When a free machine has two or more
  to choose from, `priority(queue, now)` in program.py scores them. Improve it.

  `now` is the time, and `queue.utilization` the scenario's load; both are floats. The other
  attributes of `queue` are float64 NumPy arrays, with an entry for each waiting operation:

  - `pt`: its processing time. `next_pt`: that of the job's next operation, or 0.
  - `remaining_work`, `remaining_ops`: the time and count of the job's unfinished operations, this
    one included.
  - `total_work`, `arrival`, `due`: the job's total processing time, arrival time and due date.
  - `queued_since`: when the operation joined this queue, which is in no particular order.
  - `winq`: the work at the job's next machine, both queued and left of the running operation, or 0.

  Return one score for each entry. Infinities are allowed; NaN is not. The highest score starts, and
  the longest wait wins a tie. The program is loaded afresh for every simulation, so module-level
  state lasts for one. State kept anywhere else (files, other modules, the global generators of
  `random` and `np.random`) lasts no longer, and makes the evaluation several times slower.

  A job's tardiness is max(0, finish - due). The objective is `tardiness_ratio`, to be minimised:
  the geometric mean, over the scenarios, of the mean tardiness divided by R1's on the same jobs.
  R1 scores 1:

      slack = np.maximum((queue.due - now) - queue.remaining_work, 0)
      return -((2 * queue.pt + (queue.pt * slack) / queue.remaining_work) + queue.winq)

  The scored jobs are hidden. Draw your own as described below, and compare rules on the same draws;
  simulator.py is the evaluator's event loop. The rule is called a few times for every job, so keep
  it quick. A commit first runs one short public simulation, where its errors and prints are shown
  to you in full.
program: program.py
evaluator: evaluate.py
harness: harness.py
public: [simulator.py]
objective: {metric: tardiness_ratio, goal: minimize}
splits: [search, validation, test]
features: {complexity: [0, 1], spt_divergence: [0, 1]}
requirements: [numba]
params:
  machines: 10
  scenarios: [[0.85, 2], [0.85, 4], [0.95, 2], [0.95, 4], [0.95, 6]]   # utilization, due factor
  min_operations: 2   # of a job
  max_operations: 14
  min_time: 1         # of an operation
  max_time: 99
  warm_up: 500        # jobs that are not measured
  jobs: 2000          # measured in each simulation
  replications: 10    # seeds in each split
limits: {seconds: 150, alone: true}
