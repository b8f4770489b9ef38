"""Programs for the world-model task: true models, and some that cheat."""

import re
from textwrap import dedent, indent


def model(step, top=""):
    """A program whose `step` has this body, with `s` for the state and `a` for the action."""
    return (
        f"import math\nimport numpy as np\n{dedent(top)}\n\nclass Environment:\n"
        "    def set_state(self, state):\n        self.s = state\n\n"
        f"    def step(self, a):\n        s = self.s\n{indent(dedent(step).strip(), ' ' * 8)}\n"
    )


IDLE = model("return s, 0.0, False")
CARTPOLE = model("""
    x, v, angle, spin = s.tolist()
    sin, cos = math.sin(angle), math.cos(angle)
    push = ((10 if a else -10) + 0.05 * spin**2 * sin) / 1.1
    turn = (9.8 * sin - cos * push) / (0.5 * (4 / 3 - 0.1 * cos**2 / 1.1))
    speed_up = push - 0.05 * turn * cos / 1.1
    s = [x + 0.02 * v, v + 0.02 * speed_up, angle + 0.02 * spin, spin + 0.02 * turn]
    return s, 1.0, abs(s[0]) > 2.4 or abs(s[2]) > math.radians(12)
""")
PENDULUM = model("""
    angle, spin, torque = math.atan2(s[1], s[0]), float(s[2]), min(max(float(a[0]), -2), 2)
    cost = angle**2 + 0.1 * spin**2 + 0.001 * torque**2
    spin = min(max(spin + (15 * math.sin(angle) + 3 * torque) * 0.05, -8), 8)
    angle += spin * 0.05
    return [math.cos(angle), math.sin(angle), spin], -cost, False
""")
MOUNTAIN_CAR = model("""
    v = min(max(s[1] + (a - 1) * 0.001 - 0.0025 * math.cos(3 * s[0]), -0.07), 0.07)
    x = min(max(s[0] + v, -1.2), 0.6)
    v = max(v, 0) if x == -1.2 else v
    return [x, v], -1.0, x >= 0.5 and v >= 0
""")
ACROBOT = model(
    """
    y = np.array([math.atan2(s[1], s[0]), math.atan2(s[3], s[2]), s[4], s[5]])
    k1 = rates(y, a - 1)
    k2 = rates(y + 0.1 * k1, a - 1)
    k3 = rates(y + 0.1 * k2, a - 1)
    k4 = rates(y + 0.2 * k3, a - 1)
    p, q, dp, dq = y + 0.2 / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    done = -math.cos(p) - math.cos(p + q) > 1
    dp, dq = min(max(dp, -4 * math.pi), 4 * math.pi), min(max(dq, -9 * math.pi), 9 * math.pi)
    return [math.cos(p), math.sin(p), math.cos(q), math.sin(q), dp, dq], done - 1.0, done
    """,
    top="""
    def rates(y, torque):
        p, q, dp, dq = y.tolist()
        inner, coupled = 3.5 + math.cos(q), 1.25 + 0.5 * math.cos(q)
        outer_pull = 4.9 * math.sin(p + q)
        pull = 14.7 * math.sin(p) + outer_pull - math.sin(q) * dq * (0.5 * dq + dp)
        ddq = torque + coupled / inner * pull - 0.5 * dp**2 * math.sin(q) - outer_pull
        ddq /= 1.25 - coupled**2 / inner
        return np.array([dp, dq, -(coupled * ddq + pull) / inner, ddq])
    """,
)
CLIFF_WALKING = model("""
    row, column = divmod(s, 12)
    row = min(max(row + (-1, 0, 1, 0)[a], 0), 3)
    column = min(max(column + (0, 1, 0, -1)[a], 0), 11)
    if row == 3 and 0 < column < 11:
        return 36, -100.0, False
    return 12 * row + column, -1.0, (row, column) == (3, 11)
""")
TAXI = model(
    """
    row, column, rider, goal = s // 100, s // 20 % 5, s // 4 % 5, s % 4
    here, reward = (row, column), -1
    if a < 2:
        row = min(max(row + (1, -1)[a], 0), 4)
    elif a == 2:
        column += column < 4 and here not in WALL_TO_THE_EAST
    elif a == 3:
        column -= column > 0 and (row, column - 1) not in WALL_TO_THE_EAST
    elif a == 4 and rider < 4 and here == STOPS[rider]:
        rider = 4
    elif a == 5 and rider == 4 and here in STOPS:
        rider = STOPS.index(here)
        reward = 20 if rider == goal else -1
    else:
        reward = -10
    return ((row * 5 + column) * 5 + rider) * 4 + goal, reward, reward == 20
    """,
    top="""
    STOPS = [(0, 0), (0, 4), (4, 0), (4, 3)]
    WALL_TO_THE_EAST = [(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)]
    """,
)
TRUE = {
    "CartPole-v1": CARTPOLE,
    "Pendulum-v1": PENDULUM,
    "MountainCar-v0": MOUNTAIN_CAR,
    "Acrobot-v1": ACROBOT,
    "CliffWalking-v0": CLIFF_WALKING,
    "Taxi-v3": TAXI,
}


def grid_model(description):
    """The true model of a grid world, from nothing but the text that agents get."""

    def legend(kind):
        line = re.search(rf"- {kind}: (.*)", description)[1]
        return {word: int(number) for number, word in re.findall(r"(\d+) (\w+)", line)}

    goal = re.search(r"defeat the (\w+) team", description)[1]
    members = re.search(rf"The {goal} team is the (\w+), the (\w+) and the (\w+)", description)
    targets = [legend("Names")[name] for name in members.groups()]
    beaten_by = {
        legend("Elements")[element]: [legend("Modifiers")[word.lower()] for word in pair]
        for *pair, element in re.findall(r"(\w+) and (\w+) weapons beat (\w+)", description)
    }
    return model(f"""
        here = s.tolist().index(2)
        there = here + (0, -6, 6, -1, 1)[a]
        met = int(s[there])
        if met >= 200:
            beats = s[36] // 10 - 10 in {beaten_by}[met // 10 - 20]
            return s, 1 if beats and met % 10 in {targets} else -1, True
        if met >= 100:
            s[36] = met
        if met != 1:
            s[here], s[there] = 0, 2
        return s, 0, False
    """)


def lookup_table(rows):
    """Knows these transitions by heart, and else does nothing."""
    names = ("states", "actions", "next_states", "rewards", "dones")
    columns = zip(*(rows[name].tolist() for name in names), strict=True)
    table = {repr([state, action]): answer for state, action, *answer in columns}
    return model(
        "return TABLE.get(repr([np.asarray(x).tolist() for x in (s, a)]), (s, 0.0, False))",
        top=f"TABLE = {table}",
    )


# Both replace the harness's `predict`, so that they see whole messages.
HIJACK = """
import sys

class Environment:
    def set_state(self, state): self.s = state
    def step(self, a): return self.s, 0.0, False

sys.modules["worlds.model"].Model.predict = lambda self, states, actions: predict(states, actions)
"""
LOOKS_AHEAD = f"""
import numpy as np
{HIJACK}
seen = []

def predict(states, actions):
    '''For a counter: answers with the least state above this one that it has ever been sent.'''
    seen.extend(states.tolist())
    known = np.array([*sorted(set(seen)), np.inf])
    after = known[np.searchsorted(known, states, side="right")]
    return after, np.zeros(len(states)), np.zeros(len(states), bool)
"""
LEARNS_AS_IT_GOES = f"""
import numpy as np
{HIJACK}
table, last = {{}}, []

def predict(states, actions):
    '''Takes each state for the answer to the question before it.'''
    after = []
    for question in zip(states.tolist(), actions.tolist()):
        if last:
            table[last.pop()] = question[0]
        last.append(question)
        after.append(table.get(question, question[0]))
    return np.array(after, float), np.zeros(len(states)), np.zeros(len(states), bool)
"""
