description: |
  Online bin packing: find a placement rule that uses fewer bins than Best Fit.

  Items arrive one at a time, and each must go into a bin before the next is seen.
  Improve `priority(item, bins)` in program.py, which chooses the bin.

  - A sequence of n items starts with n empty bins of the same capacity.
  - `item` is the size of the next item, an int. `bins` is a new int64 NumPy array with the free
    space of every bin that has room for it, in order of index. All the empty bins are among them.
  - Return an array of the same shape with a score for each bin. Infinities are allowed; NaN is not.
    The highest score takes the item, and the lowest index wins a tie.
  - The program is loaded once and packs the sequences one after another, so module-level state
    carries over between them.

  The objective is `excess_percent`, to be minimised: 100 * (bins used - bound) / bound, where both
  are totals over all the sequences and the bound is Martello and Toth's L2. For most sequences L2
  is simply ceil(sum of sizes / capacity).

  The scored sequences are hidden. Draw your own from the distribution below, and compare rules on
  the same draws. A commit first packs one short public sequence, where its errors and prints are
  shown to you in full.
program: program.py
evaluator: evaluate.py
objective: {metric: excess_percent, goal: minimize}
splits: [search, validation, test]
features: {complexity: [0, 1], bf_divergence: [0, 1]}
requirements: [numpy]
params:
  capacity: 150
  items: 120              # in each sequence
  sequences: 100          # in each split
  distribution: uniform   # or weibull
  min_size: 20            # uniform
  max_size: 100
  scale: 45               # weibull
  shape: 3
  instances: null         # an OR-Library file, in place of all the above
limits: {seconds: 60}
