"""A search in one process: three lines of descent that share migrants."""

import json
import math
import random
import warnings

from atoll.agentsys.models.interface import Prompt, Request, Situation, Tool, Trial
from atoll.agentsys.offline.model import OfflineModel
from atoll.islands.policies import make_policy
from atoll.islands.policy import Outcome, Setting
from atoll.islands.scale import Scale

OPENING = (Prompt("Go."),)
TOOLS = [Tool(name, "", {}) for name in ("write", "commit", "read_commit")]


def ask(situation, messages=OPENING, tools=TOOLS):
    """Return the model's reply, which it gives without ever waiting."""
    try:
        OfflineModel().complete(Request("", messages, tools, 1000, situation)).send(None)
    except StopIteration as done:
        return done.value.reply
    raise AssertionError("the model waited for something")


def applied(reply, program):
    writes = [json.loads(call.arguments) for call in reply.calls if call.name == "write"]
    return {**program, **{write["path"]: write["content"].encode() for write in writes}}


def fitness_of(toy, program):
    names = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            exec(program["program.py"], names)
            fitness = float(toy.fitness(names["f"]))
    except (ArithmeticError, TypeError, ValueError, LookupError, NameError, AttributeError):
        return None
    return fitness if math.isfinite(fitness) else None


def rank(trial):
    return -math.inf if trial.fitness is None else trial.fitness


def search(toy, seed, commits, policy="round-robin"):
    """Yield every trial, the start first. Three turns are in flight at a time."""
    rng, scale = random.Random(seed), Scale(None)
    program = {"program.py": toy.start.encode()}
    start = Trial(0, fitness_of(toy, program), program)
    outcome = Outcome(0, 0, start.fitness, scale.add(start.fitness), 0)
    scheduler = make_policy(policy, Setting(3, None, outcome), {})
    trials, lines, running = [start], {0: (start, [])}, []
    champions, turns, offers = [start] * 3, [0] * 3, [[], [], []]
    yield start
    for number in range(1, commits + 1):
        while idle := sorted({0, 1, 2} - {turn.island for turn, _ in running}):
            turn = scheduler.ask(idle, [turn for turn, _ in running], rng)
            if turn is None:
                break
            situation = Situation(str(rng.random()), *lines[turn.commit], offers[turn.island])
            running.append((turn, ask(situation)))
        turn, reply = running.pop(0)
        program = applied(reply, trials[turn.commit].program)
        trials.append(trial := Trial(number, fitness_of(toy, program), program))
        yield trial
        best, recent = lines[turn.commit]
        lines[number] = (max(best, trial, key=rank), [*recent[-23:], trial])
        scheduler.tell(
            turn, Outcome(number, turn.commit, trial.fitness, scale.add(trial.fitness), 0)
        )
        island = turn.island
        champions[island] = max(champions[island], trial, key=rank)
        turns[island] += 1
        migrant = max(champions[:island] + champions[island + 1 :], key=rank)
        if turns[island] % 3 == 0 and migrant.id:
            offers[island] = [migrant]
