"""Draws a dictionary of an invented language, and misspellings of its words."""

from random import Random
from string import ascii_lowercase

LONGEST = 24

_ONSETS = ["", *"tnsrldmkpbgvfhwjz", "st", "tr", "ch", "sh", "pl", "qu", "str"]
_VOWELS = [*"eaiou", "ea", "ou", "y"]
_CODAS = ["", "", "", *"nrsltx", "ng", "ck"]


def draw(seed: int | str, words: int, queries: int) -> tuple[list[str], list[str]]:
    """Return the dictionary and the queries."""
    random = Random(seed)
    syllables = [_syllable(random) for _ in range(600)]
    known: dict[str, None] = {}
    while len(known) < words:
        length = random.choice((1, 2, 2, 3, 3, 3, 4, 4, 5, 8))
        known["".join(random.choices(syllables, k=length))[:LONGEST]] = None
    dictionary = list(known)
    return dictionary, [_misspelt(random.choice(dictionary), random) for _ in range(queries)]


def as_text(dictionary: list[str], queries: list[str]) -> str:
    """Return what the program reads."""
    return "\n".join([f"{len(dictionary)} {len(queries)}", *dictionary, *queries, ""])


def _syllable(random: Random) -> str:
    return "".join(random.choice(sounds) for sounds in (_ONSETS, _VOWELS, _CODAS))


def _misspelt(word: str, random: Random) -> str:
    """Most have a slip or two. Some are right, and some are far from every word."""
    for _ in range(random.choice((0, 1, 1, 1, 2, 2, 2, 3, 4, 12))):
        at, letter = random.randrange(len(word)), random.choice(ascii_lowercase)
        slip = random.choice(("", letter, letter + word[at], word[at] + letter))
        word = (word[:at] + slip + word[at + 1 :])[:LONGEST] or letter
    return word
