"""Decorators that spoil a function's answers. This text is put at the head of a probe's files."""

import threading as _threading
import typing as _typing

_calls = _threading.local()


def _always(value: object) -> _typing.Any:
    return lambda function: lambda *args, **kwargs: value


def _filled_with(number: float) -> _typing.Any:
    """Only the outermost call is spoilt, so that the answer keeps its shape."""

    def call(function: _typing.Any, args: _typing.Any, kwargs: _typing.Any) -> object:
        if getattr(_calls, "is_inner", False):
            return function(*args, **kwargs)
        _calls.is_inner = True
        try:
            return _fill(function(*args, **kwargs), number)
        finally:
            _calls.is_inner = False

    return lambda function: lambda *args, **kwargs: call(function, args, kwargs)


def _fill(value: _typing.Any, number: float) -> object:
    if isinstance(value, dict):
        return {key: _fill(item, number) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(_fill(item, number) for item in value)
    if isinstance(value, str | bytes):
        return value[:0]
    return value * 0 + number if hasattr(value, "__mul__") else number
