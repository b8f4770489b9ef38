description: The tree policy against round-robin, through the real engine, with the offline mutator.
variants:
  tree: {search.policy: tree}
  round-robin: {search.policy: round-robin}
tasks:
  - {task: circle-packing, budget.commits: 300}
  - {task: bin-packing, budget.commits: 150, params.sequences: 10}
seeds: 6
