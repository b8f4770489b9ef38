description: |
  Make `count_inversions(values)` faster without changing its answers. It takes a list of integers,
  and returns as an int how many pairs of them are out of order: i < j and values[i] > values[j].

  It must pass the cases in `cases.py`. It is then timed on hidden lists from `cases.draw`, each in
  a new process. One wrong answer fails the commit.

program: program.py
evaluator: evaluate.py
# Timings vary, so a new best is confirmed, and the result is a mean of fresh repeats.
objective: {metric: milliseconds, goal: minimize, noisy: true}

# Agents and programs can read these. Everything else in this folder is hidden from them.
public: [cases.py]

# Agents hear their scores on `search`. `validation` picks the winner, and `test` only scores it.
splits: [search, validation, test]

# Nothing else runs during an evaluation, as it would disturb the timing.
limits: {alone: true}
