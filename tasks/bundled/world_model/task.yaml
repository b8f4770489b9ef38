description: |
  World model: write a simulator that predicts what an environment does next.

  Improve the class `Environment` in program.py. Its constructor takes no arguments.

  - `set_state(state)` puts it in a state. It is called before every step.
  - `step(action)` returns `(next_state, reward, done)`. `done` is true where the rules end the
    episode. A time limit is no such rule, so count no steps.

  The objective is `accuracy`, from 0 to 1, on recorded episodes that you cannot see, so remembering
  transitions gains nothing. Next state, reward and done each count a third; at an ending the state
  is not compared. The state is judged on the entries that change, or that you change. Whole numbers
  must be exact. Others must be very close, and a near miss earns up to half. Endings and rare
  rewards weigh as much as ordinary steps. A program that raises an error fails.

  Use the standard library and NumPy. There is no Gymnasium or MuJoCo. A commit's feedback shows
  mistakes on the public episodes. Analyses can load those with `np.load("public_episodes.npz")`,
  which has a row for each step in `states`, `actions`, `rewards`, `next_states`, `dones`,
  `truncated` and `episodes`.
program: program.py
evaluator: evaluate.py
harness: harness.py
objective: {metric: accuracy, goal: maximize, range: [0, 1]}
splits: [search, validation, test]
public: [worlds/__init__.py, worlds/model.py, worlds/planners.py]
requirements: [numpy]
withheld: [gymnasium, gym, mujoco]   # a program that wraps the simulator has modelled nothing
params:
  env: null             # a Gymnasium id; with neither this nor data, a grid world with a manual
  env_options: {}       # for gymnasium.make
  data: null            # an npz or CSV file of transitions
  description: null     # of the system: a text file, or the words themselves
  transitions: 10000    # to collect, where there is no data
  tolerance: 0.0001     # of a match, as a share of each quantity's standard deviation
  seed: 0               # picks the episodes, the held-out ones, and the grid world's manual
  # Planning with the winner, in the real environment
  plan: false
  plan_episodes: 10
  plan_steps: null      # of an episode; by default its time limit, or 100
  plan_minutes: 30      # then the episodes finished so far are reported
  planner: {}           # such as {simulations: 100} or {plans: 1000, horizon: 100}
  # Of a table
  sheet: null
  decimal: null         # point or comma, for a file whose numbers could mean either
  encoding: utf-8
limits: {seconds: 60, hook_seconds: 15000}   # the longest planning, and some to spare
budget: {target: 1}
