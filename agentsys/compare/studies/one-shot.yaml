description: Do agents with tools and memory beat single prompts, under the same scheduler?
variants:
  agents: {search.mode: agent}
  one-shot: {search.mode: one-shot}
settings:
  search.policy: tree
  budget: {commits: 90, usd: 5}
tasks: [bin-packing, circle-packing]
seeds: 5
usd: 100    # 20 runs of at most $5
