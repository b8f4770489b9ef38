# CEDAR: 20 selections of 5 children, each written by one request without tools.
# The policy's defaults hold the rest: alpha 1, gamma 2, and scores capped at 10 + 2.5 * depth.
search:
  policy: cedar
  mode: one-shot
  islands: 5
  migration: {interval: 0}
budget:
  commits: 100
