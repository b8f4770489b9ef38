# WorldCoder, as GIF-MCTS's baseline: the same prompts and budget, chosen by Thompson sampling.
search:
  policy: worldcoder
  mode: one-shot
  islands: 1
  migration: {interval: 0}
budget:
  commits: 50
