# GIF-MCTS: 50 requests without tools, one after another, that generate, improve or fix a program.
# The policy's defaults hold the rest: exploration 0.1, two lines a level, three fixes to a bug.
search:
  policy: gif-mcts
  mode: one-shot
  islands: 1
  migration: {interval: 0}
budget:
  commits: 50
