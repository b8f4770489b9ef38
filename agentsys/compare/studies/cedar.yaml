description: Does CEDAR's tree search redesign World2 better than one chain of edits?
variants:
  cedar: {search.policy: cedar}
  linear: {search.policy: linear}
settings:
  preset: cedar
  budget: {commits: 100, usd: 10}
tasks:
  - task: system-design
    params.model: world2
    params.goal: More people, less pollution, slower depletion
seeds: 5
usd: 100    # 10 runs of at most $10
