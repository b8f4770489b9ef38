description: Does spending turns where they pay beat giving every island the same?
variants:
  tree: {search.policy: tree}
  round-robin: {search.policy: round-robin}
settings:
  budget: {commits: 90, usd: 5}
tasks: [bin-packing, circle-packing]
seeds: 5
usd: 100    # 20 runs of at most $5
