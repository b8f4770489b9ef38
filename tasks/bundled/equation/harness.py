"""Turns the program's `equation` into plain data, in the program's own process."""

from importlib import import_module

from discovery.tracing import trace  # type: ignore[import-not-found]


def traced_equation(inputs: int, params: int) -> object:
    return trace(import_module("program").equation, inputs, params)
