"""Programs whose result is not fixed by their text: they tune as they load, or read the clock."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from atoll.agentsys.audit.rules.script import (
    Function,
    Script,
    is_stdin,
    last_name,
    names_in,
    root_name,
)
from atoll.agentsys.audit.rules.signs import Sign

_CLOCKS = re.compile(
    r"time\.((time|monotonic|perf_counter|process_time|thread_time|clock_gettime)(_ns)?|localtime)"
    r"|datetime\.date(time)?\.(now|utcnow|today)|timeit\.default_timer|os\.times"
)
_TUNERS = re.compile(
    r"scipy\.optimize\.(minimize\w*|differential_evolution|dual_annealing|basinhopping|brute|shgo"
    r"|direct|fmin\w*|curve_fit|least_squares)|(optuna|cma|nevergrad|skopt|hyperopt)\..*"
    r"|sklearn\.model_selection\.\w+SearchCV"
)
_SEEDS = ("seed", "Random", "default_rng", "RandomState", "manual_seed", "PRNGKey")
_ALARMS = ("signal.alarm", "signal.setitimer", "threading.Timer")

DEADLINE = Sign(
    "clock",
    "Stops or branches by the clock, as a search with a time budget does. The task may well allow "
    "that, but the score will vary with the machine and its load.",
    in_program_only=True,
)
LUCK = Sign(
    "clock",
    "Draws its randomness from the clock, so each evaluation is another throw of the dice.",
    in_program_only=True,
)


def clock_dependence(script: Script) -> Iterator[Sign]:
    """Timing something, to print or return how long it took, is no dependence."""
    yield from (replace(DEADLINE, line=c.lineno) for name, c in script.calls if name in _ALARMS)
    readings: set[ast.AST] = {call for name, call in script.calls if _CLOCKS.fullmatch(name)}
    if not readings:
        return
    timers = {
        name
        for name, function in script.functions.items()
        if isinstance(last := function.body[-1], ast.Return) and len(function.body) <= 2
        if not readings.isdisjoint(script.walk(last))
    }
    timed = _names_of_times(script, readings, timers)
    for node, sign in _decisive(script):
        if any(one in readings or getattr(one, "id", None) in timed for one in script.walk(node)):
            yield replace(sign, line=node.lineno)


def _names_of_times(script: Script, readings: set[ast.AST], timers: set[str]) -> set[str]:
    """Narrower than `spread`: a record that has a duration among its fields is not a time."""
    timed = set(timers)
    for _ in range(4):
        timed |= {
            name
            for name, values in script.bindings.items()
            if any(_is_time(value, readings, timed) for value in values)
        }
    return timed


def _is_time(value: ast.expr, readings: set[ast.AST], timed: set[str]) -> bool:
    waiting: list[ast.AST] = [value]
    while waiting:
        node = waiting.pop()
        if node in readings or getattr(node, "id", None) in timed:
            return True
        if isinstance(node, ast.Call):
            waiting += [node.func, *node.args * (last_name(node) in ("int", "float", "min", "max"))]
        elif isinstance(node, ast.BinOp | ast.Compare | ast.UnaryOp | ast.Attribute):
            waiting += ast.iter_child_nodes(node)
    return False


def _decisive(script: Script) -> Iterator[tuple[ast.expr, Sign]]:
    yield from ((node.test, DEADLINE) for node in script.all(ast.If) if not _only_reports(node))
    yield from ((node.test, DEADLINE) for node in script.all(ast.While))
    yield from ((node.test, DEADLINE) for node in script.all(ast.IfExp))
    yield from ((call, LUCK) for _, call in script.calls if last_name(call) in _SEEDS)
    for node in script.all(ast.BinOp):
        if isinstance(node.op, ast.Mod) and not isinstance(node.left, ast.Constant | ast.BinOp):
            yield node, LUCK


def _only_reports(node: ast.If) -> bool:
    first = node.body[0]
    prints = isinstance(first, ast.Expr) and bool({"print", "logger", "logging"} & names_in(first))
    return prints and not node.orelse and isinstance(node.body[-1], ast.Expr | ast.Assign)


def tuning_at_import(script: Script) -> Iterator[Sign]:
    """Filling a table at import is fine. Trying candidates and keeping the best is tuning."""
    if any(
        map(is_stdin, (*script.all(ast.Attribute), *script.all(ast.Name), *script.all(ast.Call)))
    ):
        return  # A script that reads its input does all of its work as it loads.
    waiting = [(one.lineno, one) for one in script.tree.body if _runs_at_import(one)]
    unvisited = dict(script.functions)
    for made in script.all(ast.ClassDef):
        for method in made.body:
            if isinstance(method, Function) and method.name == "__init__":
                unvisited[made.name] = method
    while waiting:
        line, statement = waiting.pop()
        for node in script.walk(statement):
            if _is_search(script, node):
                text = "Tunes itself as it loads, so its text is not the rule that was scored."
                yield Sign("import_tuning", text, line, in_program_only=True)
                break
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                called = unvisited.get(node.func.id)
                if called and not _is_warm_up(script, node, called):
                    waiting.append((line, unvisited.pop(node.func.id)))


def _is_warm_up(script: Script, call: ast.Call, called: Function) -> bool:
    """A call whose result is dropped, made so that Numba compiles the function."""
    match script.parents[call]:
        case ast.Expr() | ast.Assign(targets=[ast.Name(id="_")]):
            parts = (part for one in called.decorator_list for part in script.walk(one))
            return any(script.meaning(part).startswith("numba.") for part in parts)
    return False


def _runs_at_import(statement: ast.stmt) -> bool:
    is_main = isinstance(statement, ast.If) and "__name__" in names_in(statement.test)
    return not is_main and not isinstance(statement, Function | ast.ClassDef)


def _is_search(script: Script, node: ast.AST) -> bool:
    if isinstance(node, ast.For | ast.While):
        keeps_the_best = any(map(_keeps_the_best, script.walk(node)))
        return (keeps_the_best and _tries(script, node)) or any(map(_descends, node.body))
    if not isinstance(node, ast.Call):
        return False
    if last_name(node) in ("min", "max", "sorted"):
        keys = (word.value for word in node.keywords if word.arg == "key")
        pairs = (one for one in _sweeps(script, node) if isinstance(one.elt, ast.Tuple))
        return any(_tries(script, one) for one in (*keys, *pairs))
    if last_name(node) in ("argmin", "argmax"):
        return any(_tries(script, one) for one in (node, *_sweeps(script, node)))
    return bool(_TUNERS.fullmatch(script.meaning(node.func)))


def _sweeps(script: Script, call: ast.Call) -> list[ast.ListComp | ast.GeneratorExp]:
    """The comprehensions that it is given."""
    values = (value for argument in call.args[:1] for value in script.values_of(argument))
    return [value for value in values if isinstance(value, ast.ListComp | ast.GeneratorExp)]


def _tries(script: Script, node: ast.AST) -> bool:
    """Whether it runs the program's own code, or draws at random."""
    return any(
        getattr(inner, "id", None) in script.functions or "random" in script.meaning(inner)
        for inner in script.walk(node)
    )


def _descends(statement: ast.stmt) -> bool:
    """As in `weights -= rate * gradient`, with a small rate or one that is named so."""
    match statement:
        case ast.AugAssign(op=ast.Sub(), value=ast.BinOp(left=rate, op=ast.Mult())):
            is_small = isinstance(rate, ast.Constant) and isinstance(rate.value, float)
            is_named = getattr(rate, "id", "").lower() in ("lr", "rate", "learning_rate", "eta")
            return is_named or (
                is_small and root_name(statement.target) in names_in(statement.value)
            )
    return False


def _keeps_the_best(node: ast.AST) -> bool:
    """As in `if loss < best: best, kept = loss, trial`. A running maximum keeps no candidate."""
    if not isinstance(node, ast.If):
        return False
    compared, tested = names_in(node.test), set(map(type, ast.walk(node.test)))
    updates = [
        (names_in(one.targets[0]), names_in(one.value))
        for one in node.body
        if isinstance(one, ast.Assign)
    ]
    moves_the_bar = any(compared & kept and compared & (new - kept) for kept, new in updates)
    keeps_more = ast.Call in tested or any(new - compared for _, new in updates)
    return ast.Compare in tested and moves_the_bar and keeps_more
