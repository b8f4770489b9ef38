"""The size of a rule, for tasks that make it an axis of their grid."""

import ast

OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Compare, ast.BoolOp, ast.IfExp)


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
