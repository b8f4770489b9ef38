description: Which policy solves more programming problems in 20 requests each?
variants:
  gif-mcts: {preset: gif-mcts}
  worldcoder: {preset: worldcoder}
  tree: {search: {policy: tree, mode: one-shot, islands: 1, migration: {interval: 0}}}
settings:
  budget: {commits: 20, usd: 1}
tasks:
  - task: programming
    each: params.problem    # for your own, add params.problem=FOLDER to the command
    params.problem: [digit-tiles, ferry, free-hours, stairs]
seeds: 1
usd: 12    # 12 runs of at most $1
