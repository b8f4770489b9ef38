description: |
  Make a spelling corrector, written in C, faster without changing any of its answers.

  `make -B` must build `./suggest`. It reads from standard input a line with two counts, that many
  dictionary words, then that many queries, one to a line. Words and queries have 1 to 24 letters
  from a to z, and the dictionary's words are distinct. For each query, in order, it prints a line
  with the nearest word, a space and the distance. That is Levenshtein's: the fewest insertions,
  deletions and replacements of one letter. Of equally near words, the first in the dictionary wins.

  The objective is `milliseconds`, to be minimised: the median wall time of several runs, each on a
  new hidden input, from sending the input to receiving the last of the output. Every run starts
  from the files that the build left. One wrong answer fails the commit.

  `inputs.py` draws inputs like the hidden ones. In an analysis you can build and time the program
  with `subprocess`; work on a copy under `$TMPDIR`, to keep binaries out of the workspace. A commit
  first runs on a small public input, where its errors are shown to you in full.
program: program
editable: ["*.c", "*.h", Makefile]
build: [make, -B]
evaluator: evaluate.py
objective: {metric: milliseconds, goal: minimize, noisy: true, repeats: 5}
public: [inputs.py]
splits: [search, validation, test]
params:
  words: 20000
  queries: 60
  runs: 3       # each on an input of its own
limits: {seconds: 60, alone: true}
sandbox: {dockerfile: Dockerfile, fallback: true}
