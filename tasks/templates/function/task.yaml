# What agents are told. Say what the function takes and returns, and what you know of the problem.
description: |
  `predict(x)` takes a NumPy array of x values, and returns an array with a y for each.
  It is scored by its mean squared error on hidden measurements like those in `train.csv`.

program: program.py
evaluator: evaluate.py
objective: {metric: error, goal: minimize}

# Agents and programs can read these. Everything else in this folder is hidden from them.
public: [train.csv]

# Agents hear their scores on `search`. `validation` picks the winner, and `test` only scores it.
splits: [search, validation, test]
