"""Six families of search problem, each split into a tuning half and a reporting half."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Landscape:
    """How agents fare. The starting program's quality is 0, and a typical idea's ceiling is 1."""

    spread: float = 0.15
    """Standard deviation of the logarithm of an idea's ceiling."""
    hit: float = 0.45
    """Chance that a turn gains, for an agent that has not yet learnt from any miss."""
    pace: float = 0.15
    """Mean share of the way to the ceiling that a gain covers."""
    stall: float = 0.0
    """Chance per turn that a conversation gets stuck, and gains no more."""
    ramp: int = 0
    """Turns that a slow starter needs before its whole ceiling is within reach; 0 for none."""
    noise: float = 0.0
    """Standard deviation of a score around the true quality."""
    failure: float = 0.1
    """Chance that a commit fails."""
    adoption: float = 0.0
    """Chance that an agent takes up a better migrant on offer."""


FAMILIES = {
    "uneven": ("spread", (0.2, 0.35, 0.5, 0.65)),
    "stalls": ("stall", (0.05, 0.1, 0.15, 0.2)),
    "slow starters": ("ramp", (8, 12, 16, 20)),
    "equal": ("hit", (0.3, 0.45, 0.6, 0.75)),
    "noisy": ("noise", (0.02, 0.05, 0.1, 0.2)),
    "failures": ("failure", (0.3, 0.4, 0.5, 0.6)),
}
HALVES = ("tuning", "reporting")

SLOW, FAST = 0.15, 0.35
ADOPTION = 0.2


def settings(family: str, half: str) -> list[Landscape]:
    """The halves take alternate levels, each at both paces, with migration and without."""
    parameter, levels = FAMILIES[family]
    mild, strong = levels[HALVES.index(half) :: 2]
    base = Landscape(spread=0.0) if family == "equal" else Landscape()
    return [
        replace(base, **{parameter: level}, pace=pace, adoption=adoption)
        for level, pace, adoption in (
            (mild, SLOW, ADOPTION),
            (mild, FAST, 0.0),
            (strong, SLOW, 0.0),
            (strong, FAST, ADOPTION),
        )
    ]
