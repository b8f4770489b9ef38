"""The lower bound that a packing is scored against, and the size of a rule."""

import ast

import numpy as np

OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Compare, ast.BoolOp, ast.IfExp)


def l2_bound(items: list[int], capacity: int) -> int:
    """Martello and Toth's L2: no packing of `items` uses fewer bins."""
    sizes = np.sort(items)
    total_before = np.concatenate([[0], sizes.cumsum()])
    first_large = int(np.searchsorted(sizes, capacity // 2, side="right"))
    # For each threshold, small items of at least that size fit only beside a large item that
    # leaves that much room, or in new bins.
    thresholds = np.concatenate([[0], sizes[:first_large]])
    first_small = np.searchsorted(sizes, thresholds, side="left")
    first_full = np.searchsorted(sizes, capacity - thresholds, side="right")
    room = (first_full - first_large) * capacity
    overflow = total_before[first_full] - total_before[first_small] - room
    return len(items) - first_large + max(0, -(-int(overflow.max()) // capacity))


def operation_count(source: str, function: str) -> int:
    """Count the operations of a top-level function and, once each, of those that it calls."""
    module = ast.parse(source)
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    pending: list[ast.AST] = [functions.get(function, module)]
    seen, count = {function}, 0
    while pending:
        for node in ast.walk(pending.pop()):
            callee = getattr(node.func, "id", None) if isinstance(node, ast.Call) else None
            if callee not in functions:
                count += isinstance(node, OPERATIONS)
            elif callee not in seen:
                seen.add(callee)
                pending.append(functions[callee])
    return count
