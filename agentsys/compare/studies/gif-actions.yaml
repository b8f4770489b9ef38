description: How much does GIF-MCTS lose without each of its three actions?
variants:
  all: {}
  no-generate: {search.policy_params.actions: [improve, fix]}
  no-improve: {search.policy_params.actions: [generate, fix]}
  no-fix: {search.policy_params.actions: [generate, improve]}
settings:
  preset: gif-mcts
  budget: {commits: 50, usd: 2.5}
tasks:
  - task: world-model
    each: params.env
    params.env: [CartPole-v1, Pendulum-v1]
seeds: 5
usd: 100    # 40 runs of at most $2.50
