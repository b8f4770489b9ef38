# AgenticEvolve's ablation: the same search, by agents that cannot run scripts.
search:
  policy: round-robin
  islands: 3
  analyses_per_commit: 0
budget:
  commits: 90
