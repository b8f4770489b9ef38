import pytest

from atoll.islands.archive import Archive, Elite
from atoll.islands.migration import migrants
from atoll.islands.policy import START


def ring(*islands):
    """Each commit has a cell to itself, and its id as its fitness."""
    archive = Archive(len(islands), {"size": (0, 100)}, 100)
    for island, commits in enumerate(islands):
        for commit in commits:
            archive.add(island, Elite(commit, commit, {"size": commit + 0.5}))
    return archive


def offer(archive, island, rate, offered=()):
    return [elite.commit for elite in migrants(archive, island, rate, offered)]


def test_only_the_two_neighbours_are_pooled_fittest_first():
    assert offer(ring([9], [1, 4], [8], [7], [2, 3]), 0, 1) == [4, 3, 2, 1]


def test_a_small_ring_offers_nothing_twice_and_nothing_of_its_own():
    assert offer(ring([5], [1, 2]), 0, 1) == [2, 1]
    assert offer(ring([5]), 0, 1) == []


@pytest.mark.parametrize(("rate", "count"), [(0, 0), (0.01, 1), (0.28, 7), (0.3, 8), (1, 25)])
def test_the_share_is_rounded_up(rate, count):
    assert len(offer(ring([], range(1, 26)), 0, rate)) == count


def test_an_earlier_offer_is_left_out_and_not_replaced():
    assert offer(ring([], [1, 2], [3, 4]), 0, 0.5, offered={4}) == [3]


def test_the_starting_program_never_migrates():
    assert offer(ring([START], [START, 1], [START]), 0, 1) == [1]
