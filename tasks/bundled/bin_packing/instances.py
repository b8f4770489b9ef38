"""The sequences to pack: drawn as `params` say, or read from an OR-Library file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np

from atoll import Rejected
from atoll.tasks.runtime.params import Params

MAX_ITEMS = 10_000_000
MAX_CAPACITY = 10**12


@dataclass(frozen=True)
class Instance:
    capacity: int
    items: list[int]


@dataclass(frozen=True)
class Workload(Params):
    """The task's `params`."""

    capacity: int
    items: int
    sequences: int
    distribution: str
    min_size: int
    max_size: int
    scale: float
    shape: float
    instances: str | None

    def __post_init__(self) -> None:
        for name in ("capacity", "items", "sequences", "min_size", "max_size"):
            value = getattr(self, name)
            self._require(name, type(value) is int and value > 0, "a whole number above 0")
        for name in ("scale", "shape"):
            value = getattr(self, name)
            self._require(name, type(value) in (int, float) and value > 0, "a number above 0")
        self._require("capacity", self.capacity <= MAX_CAPACITY, f"at most {MAX_CAPACITY:,}")
        in_all = f"at most {MAX_ITEMS:,} when multiplied by params.sequences"
        self._require("items", self.items * self.sequences <= MAX_ITEMS, in_all)
        known = self.distribution in ("uniform", "weibull")
        self._require("distribution", known, "uniform or weibull")
        if self.distribution == "uniform":
            fits = self.min_size <= self.max_size <= self.capacity
            between = f"from min_size ({self.min_size}) to capacity ({self.capacity})"
            self._require("max_size", fits, between)
        named = self.instances is None or Path(str(self.instances)).is_file()
        self._require("instances", named, "the path of an OR-Library file")

    def draw(self, seed: int | list[int]) -> list[Instance]:
        rng = np.random.default_rng(seed)
        shape = (self.sequences, self.items)
        if self.distribution == "uniform":
            sizes = rng.integers(self.min_size, self.max_size + 1, size=shape)
        else:
            drawn = np.rint(self.scale * rng.weibull(self.shape, size=shape))
            sizes = drawn.clip(1, self.capacity).astype(np.int64)
        return [Instance(self.capacity, row) for row in sizes.tolist()]

    def describe(self) -> str:
        sizes = (
            f"rng.integers({self.min_size}, {self.max_size + 1})"
            if self.distribution == "uniform"
            else f"np.clip(np.rint({self.scale} * rng.weibull({self.shape})), 1, {self.capacity})"
        )
        return (
            f"The bins have capacity {self.capacity}. There are {self.sequences} sequences of "
            f"{self.items} items. Sizes are independent whole numbers, each `{sizes}`."
        )


def read_or_library(path: str) -> list[Instance]:
    """Read the instance count, then each one's name, capacity, item count, best count and sizes."""
    words = _Words(path)
    count = words.count("the number of instances")
    instances = [_read_instance(words, number) for number in range(1, count + 1)]
    words.end(f"the {count} instances that the file announces")
    # Some of the library's files have sizes in tenths, and the rule is promised whole numbers.
    places = max(-int(n.normalize().as_tuple().exponent) for row in instances for n in row)
    scaled = [[int(number.scaleb(max(places, 0))) for number in row] for row in instances]
    return [Instance(capacity, items) for capacity, *items in scaled]


def _read_instance(words: "_Words", number: int) -> list[Decimal]:
    """Return the capacity, followed by the sizes."""
    words.take(f"the name of instance {number}")
    capacity = words.number(f"the capacity of instance {number}")
    count = words.count(f"the item count of instance {number}")
    words.take(f"the best known bin count of instance {number}", r"\d+")
    numbers = [capacity]
    for index in range(1, count + 1):
        numbers.append(words.number(f"size {index} of the {count} in instance {number}"))
        if numbers[-1] > capacity:
            raise words.error(f"an item of size {numbers[-1]} is over the capacity of {capacity}")
    return numbers


class _Words:
    def __init__(self, path: str) -> None:
        self._name = Path(path).name
        self._line = 1
        try:
            self._words = self._split(Path(path).read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise Rejected(f"params.instances: save {self._name} as UTF-8 text.") from None

    def take(self, what: str, pattern: str = ".*") -> str:
        word = next(self._words, None)
        if word is None:
            raise self.error(f"the file ends before {what}")
        if not re.fullmatch(pattern, word, re.ASCII):
            raise self.error(f"expected {what}, but found {word[:40]!r}")
        return word

    def count(self, what: str) -> int:
        return int(self.take(f"{what} (a whole number above 0)", r"0*[1-9]\d{0,7}"))

    def number(self, what: str) -> Decimal:
        return Decimal(self.take(f"{what} (a number above 0)", r"(?=.*[1-9])\d{1,9}(\.\d{0,3})?"))

    def end(self, after: str) -> None:
        if (word := next(self._words, None)) is not None:
            raise self.error(f"found {word[:40]!r} after {after}")

    def error(self, problem: str) -> Rejected:
        return Rejected(
            f"params.instances: {self._name}, line {self._line}: {problem}.\n"
            "An OR-Library file holds the number of instances, then for each its name, capacity, "
            "item count, best known bin count and item sizes."
        )

    def _split(self, text: str) -> Iterator[str]:
        for number, line in enumerate(text.split("\n"), start=1):
            for word in line.split():
                self._line = number
                yield word
