# AgenticEvolve: three persistent agents take equal turns.
search:
  policy: round-robin
  islands: 3
budget:
  commits: 90
