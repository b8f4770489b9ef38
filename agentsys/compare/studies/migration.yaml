description: Does it help agents to be offered their neighbours' best programs?
variants:
  migration: {search.migration.interval: 3}
  isolated: {search.migration.interval: 0}
settings:
  preset: agentic-evolve
  budget: {commits: 90, usd: 5}
tasks: [bin-packing, circle-packing]
seeds: 5
usd: 100    # 20 runs of at most $5
