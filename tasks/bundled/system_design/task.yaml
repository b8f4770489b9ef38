description: |
  System design: change a system-dynamics model so that it does what is wanted of it.

  The model is program.py. It looks like Python, but it is read as data and never run: the evaluator
  checks it against the limits below, and simulates it by Euler's method.
program: program.py
evaluator: evaluate.py
objective: {metric: score, goal: maximize, repeats: 5}   # each repeat costs a judge's verdict
public: [dynamics]
features: [variables_changed, distance]
requirements: [numpy, matplotlib, dtaidistance]
params:
  model: null         # a bundled model's name, or a .py, .xmile, .stmx or .mdl file
  # Give one of these four.
  goal: null          # in words, for a judge
  maximize: null      # a formula, such as final(P) / peak(POL)
  minimize: null
  record: null        # a CSV file of observations to fit
  # Limits, against the starting model
  may_change: null    # such as {constants: 50%, tables: 20%, POLAT: 0%}, or everything
  keep: []            # variables that must stay, where everything may change
  seeds: 3            # runs behind each score of a model with noise
  # Of a record
  distance: l1        # or dtw
  time: null          # the column of times
  columns: null       # {column: variable}, where the names differ
  decimal: null       # point or comma, for a file whose numbers could mean either
  encoding: utf-8
limits: {seconds: 120}
