description: Solve a programming problem, given as a folder in the format of APPS.
program: program.py
evaluator: evaluate.py
harness: harness.py
objective: {metric: passed, goal: maximize, range: [0, 1]}
params:
  problem: stairs         # a folder, or one of those in problems/
  public_tests: null      # how many of the first tests are public; by default half
  seconds: 4              # for each test
  patience_seconds: 60    # once tests that timed out have used this much, the rest count as failed
  tolerance: 1.0e-6       # for numbers that are not whole
limits: {seconds: 3600}   # out of the way, since each test has a limit of its own
budget: {target: 1}
