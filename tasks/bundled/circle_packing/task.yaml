description: |
  Pack 26 circles into the unit square, with the largest sum of radii.

  Improve `pack()` in program.py. It returns `(centers, radii)`, as arrays or lists of shapes
  (26, 2) and (26,). Every number must be finite and no radius negative. The circles must lie
  within the square from (0, 0) to (1, 1), and may touch but not overlap.

  The objective is `sum_radii`, to be maximised. The best known sum is about 2.636. An overlap of
  up to 1e-9, as rounding leaves, is forgiven but taken off the radii before they are added up.
  A larger one fails the commit.

  NumPy and SciPy are installed. `pack()` may compute a packing, or return one that it lists.
  If it searches at random, seed it.
program: program.py
evaluator: evaluate.py
objective: {metric: sum_radii, goal: maximize}
features: {radius_gini: [0, 0.5], distance: null}
requirements: [numpy, scipy]
feedback: full
limits: {seconds: 60}
