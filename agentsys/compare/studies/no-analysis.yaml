description: Do agents find better programs when they can run experiments between commits?
variants:
  agentic-evolve: {preset: agentic-evolve}
  no-analysis: {preset: no-analysis}
settings:
  budget: {commits: 90, usd: 5}
tasks: [bin-packing]
seeds: 10
usd: 100    # 20 runs of at most $5
