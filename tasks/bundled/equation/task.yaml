description: |
  Equation discovery: find the simplest formula that explains a table of measurements.

  Improve `equation(<inputs>, params)` in program.py, which returns the target. Write the form and
  leave its constants to `params[0]`, `params[1]` and so on: the evaluator fits them to the training
  rows by a global search that needs no starting values and scans for frequencies. A decimal
  such as 9.81 beside them is kept, unless the data clearly want another value.

  - The function runs once, on symbols, and never gets data. Use + - * / **, abs and NumPy's sqrt,
    cbrt, exp, log, log10, sin, cos, tan, arcsin, arctan, sinh, cosh, tanh, sign, maximum, minimum,
    clip, and where with a comparison. `if` on an input, and `math` functions of one, fail.
  - Size counts each operator, input, parameter and number, and a variable of your own at each use.
    A bare minus sign is free. So `a - b` and `x**2` are 3, and `np.sqrt(a)` is 2.
  - The objective is `nmse`, to be minimised: the mean squared error on the training rows over the
    variance of the target. A commit's feedback shows the fitted constants.
  - The winner is the smallest equation whose error on held-out rows is as good as any, and it is
    also tested beyond the range of your rows. Terms that only fit noise gain nothing.

  Analyses can use the evaluator's own fitter:

      from fitter import fit, train         # `train` has an array for each column, by name
      result = fit(lambda *args: ...)       # any function with the arguments of `equation`
      print(result)                         # the formula with its constants, nmse and size
      result.params, result.residuals       # look for structure in what is left
program: program.py
evaluator: evaluate.py
harness: harness.py
objective: {metric: nmse, goal: minimize}
splits: [search, validation, test, ood]
public:
  - fitter.py
  - discovery/__init__.py
  - discovery/centring.py
  - discovery/constants.py
  - discovery/descent.py
  - discovery/expression.py
  - discovery/fitting.py
  - discovery/printing.py
  - discovery/significance.py
  - discovery/starts.py
  - discovery/tracing.py
features: {size: null}
search: {bins: 64}          # a cell for each size, so that the grids hold the whole front
requirements: [numpy, scipy, matplotlib, sympy, python-calamine>=0.12]
params:
  data: null                # a CSV, TSV or Excel file; without one, a driven oscillator
  target: null              # the column to explain
  inputs: null              # the columns that may explain it; without a list, all the others
  about: null               # what was measured, in words
  variables: {}             # by column: a description, or {description: ..., unit: ...}
  truth: null               # the true equation, if known; it only judges the result
  max_size: 30
  max_constants: 10
  validation: 0.15          # shares of the rows to hold out
  test: 0.15
  ood: 0.1
  seed: 0                   # picks the held-out rows
  sheet: null               # of a workbook; without one, the first that has the target
  decimal: null             # point or comma, for a file whose numbers could mean either
  encoding: utf-8
limits: {seconds: 60, analysis_seconds: 300}
