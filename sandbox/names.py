"""Which text may name a file."""

import re

# Unprintable to Python, but typed every day: a Japanese space, that of a macOS screenshot's name,
# and the joiners of Persian words and of emoji.
_SPACES_AND_JOINERS = re.compile(r"[\u00a0\u2000-\u200a\u200c\u200d\u202f\u3000]")


def is_plain_name(text: str) -> bool:
    """Whether it holds nothing that a terminal would obey, or that UTF-8 cannot spell."""
    return text.isprintable() or _SPACES_AND_JOINERS.sub("", text).isprintable()
