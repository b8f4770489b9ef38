"""Checks on `search.policy_params`."""

from collections.abc import Sequence


def number(name: str, value: object, most: int, least: float = 0) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise ValueError(f"{name} must be a number from {least} to {most:,}, not {value!r}.")
    return float(value)


def count(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return value


def some_of(name: str, value: object, known: Sequence[str]) -> list[str]:
    if not isinstance(value, list | tuple) or not value or any(one not in known for one in value):
        raise ValueError(f"{name} must list one or more of [{', '.join(known)}], not {value!r}.")
    return list(value)
