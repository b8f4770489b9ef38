"""Reads a model's source as data."""

import ast
import warnings
from dataclasses import replace

from .compiling import compile_model
from .functions import INTERPOLATIONS
from .model import (
    DERIVATIVE,
    MAX_CHARACTERS,
    MAX_NESTING,
    MAX_STEPS,
    MAX_VARIABLES,
    SETTINGS,
    Model,
    ModelError,
    Settings,
    Variable,
)
from .syntax import RESERVED, bind, number, quote

_TOO_DEEP = f"is nested deeper than the limit of {MAX_NESTING} levels. Split it into helpers."


def parse(source: str) -> Model:
    """Return the model, checked for every fault that can be found without simulating it."""
    variables = read_variables(source)
    settings = _settings({name: variables.pop(name) for name in SETTINGS if name in variables})
    for variable in variables.values():
        if variable.name in RESERVED:
            raise variable.error("is a word of the language. Choose another name.")
    _pair_derivatives(variables)
    model = Model(settings, variables)
    _check_labels(model)
    compile_model(model)
    return model


def read_variables(source: str) -> dict[str, Variable]:
    variables: dict[str, Variable] = {}
    for statement in _statements(source):
        _check_nesting(statement)
        match statement:
            case ast.Expr(ast.Constant(str())):
                continue
            case ast.Assign([ast.Name(name)], value):
                variable = _variable(name, name, statement.lineno, value)
            case ast.AnnAssign(ast.Name(name), ast.Constant(str(label)), ast.expr() as value):
                variable = _variable(name, label, statement.lineno, value)
            case _:
                raise ModelError(
                    f"line {statement.lineno}: {quote(statement)} is not of the form "
                    "`name = expression`. A model has no imports, loops or functions of its own."
                )
        if name in variables:
            raise variable.error(f"is already defined on line {variables[name].line}.")
        variables[name] = variable
        if len(variables) > MAX_VARIABLES:
            raise ModelError(f"The model has more than the limit of {MAX_VARIABLES:,} variables.")
    return variables


def _statements(source: str) -> list[ast.stmt]:
    if len(source) > MAX_CHARACTERS:
        raise ModelError(f"The model is longer than the limit of {MAX_CHARACTERS:,} characters.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.removeprefix("\ufeff")).body
    except SyntaxError as error:
        raise ModelError(f"line {error.lineno or 1}: {error.msg}.") from None
    except ValueError as error:
        raise ModelError(f"The model is not plain text: {error}.") from None
    except (RecursionError, MemoryError):
        raise ModelError(f"An expression {_TOO_DEEP}") from None


def _check_nesting(statement: ast.stmt) -> None:
    level: list[ast.AST] = [statement]
    for _ in range(MAX_NESTING + 2):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        if not level:
            return
    raise ModelError(f"line {statement.lineno}: the expression {_TOO_DEEP}")


def _variable(name: str, label: str, line: int, expression: ast.expr) -> Variable:
    variable = Variable(name, "helper", label, line, expression)
    match expression:
        case ast.Call(ast.Name("stock")):
            return _stock(variable, expression)
        case ast.Call(ast.Name("table")):
            return _table(variable, expression)
    value = number(expression)
    return variable if value is None else replace(variable, kind="constant", value=value)


def _stock(variable: Variable, call: ast.Call) -> Variable:
    arguments = bind(call, "initial, non_negative=False")
    flag = arguments.get("non_negative", ast.Constant(False))
    if not (isinstance(flag, ast.Constant) and isinstance(flag.value, bool)):
        raise variable.error(
            f"takes True or False for non_negative. Its rate goes in {DERIVATIVE}{variable.name}."
        )
    initial = arguments["initial"]
    return replace(
        variable, kind="stock", initial=initial, value=number(initial), non_negative=flag.value
    )


def _table(variable: Variable, call: ast.Call) -> Variable:
    match call.keywords:
        case []:
            kind = "linear"
        case [ast.keyword("kind", ast.Constant(str(kind)))] if kind in INTERPOLATIONS:
            pass
        case _:
            raise variable.error(f"takes only points and a kind, one of {INTERPOLATIONS}.")
    points: list[tuple[float, float]] = []
    for point in call.args:
        pair = point.elts if isinstance(point, ast.Tuple | ast.List) else []
        x, y = map(number, pair) if len(pair) == 2 else (None, None)
        if x is None or y is None:
            raise variable.error(f"has {quote(point)} where a pair of numbers (x, y) should be.")
        if points and x < points[-1][0]:
            raise variable.error(f"needs rising x values, but {x:g} follows {points[-1][0]:g}.")
        points.append((x, y))
    if not points:
        raise variable.error("is a table with no points.")
    return replace(variable, kind="table", points=tuple(points), interpolation=kind)


def _settings(given: dict[str, Variable]) -> Settings:
    values = {}
    for name, variable in given.items():
        if variable.kind != "constant" or variable.value is None:
            raise variable.error("must be a finite number.")
        if name in ("dt", "save_every") and variable.value <= 0:
            raise variable.error("must be above 0.")
        values[name] = variable.value
    if missing := [name for name in ("start", "stop", "dt") if name not in values]:
        raise ModelError(f"The model does not set {', '.join(missing)}. Add `{missing[0]} = ...`.")
    settings = Settings(**{"save_every": values["dt"], **values})
    if settings.stop < settings.start:
        raise given["stop"].error("is before start.")
    if (steps := (settings.stop - settings.start) / settings.dt) > MAX_STEPS + 0.5:
        raise given["dt"].error(f"makes {steps:,.8g} steps, over the limit of {MAX_STEPS:,}.")
    if settings.dt < 1e-12 * max(abs(settings.start), abs(settings.stop)):
        raise given["dt"].error("is too small to tell one time from the next.")
    return settings


def _pair_derivatives(variables: dict[str, Variable]) -> None:
    for stock in [variable for variable in variables.values() if variable.kind == "stock"]:
        name = DERIVATIVE + stock.name
        if name not in variables:
            raise stock.error(f"is a stock with no derivative. Add `{name} = ...`.")
        if variables[name].kind in ("stock", "table"):
            raise variables[name].error(
                f"is a derivative, so it cannot be a {variables[name].kind}."
            )
        variables[name] = replace(variables[name], kind="derivative")


def _check_labels(model: Model) -> None:
    if not model.recorded:
        raise ModelError("The model has no variables to record.")
    owners: dict[str, str] = {}
    for variable in model.recorded:
        if (owner := owners.setdefault(variable.label, variable.name)) != variable.name:
            raise variable.error(f"has the same label as {owner}.")
