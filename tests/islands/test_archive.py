from math import inf, nan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atoll.islands.archive import MISSING, Archive, Elite

finite = st.floats(allow_nan=False, allow_infinity=False)
values = st.none() | st.floats() | st.integers(-50, 50).map(float)
spans = st.none() | st.tuples(finite, finite)
bins = st.sampled_from([1, 2, 3, 10, 1000])
entries = st.lists(st.tuples(st.integers(0, 5).map(float), values, values), min_size=1)


def filled(sizes, fitnesses=None, span=None, bins=10):
    archive = Archive(1, {"size": span}, bins)
    for commit, size in enumerate(sizes, 1):
        fitness = fitnesses[commit - 1] if fitnesses else 0.0
        archive.add(0, Elite(commit, fitness, {"size": size}))
    return archive


def holders(archive, island=0):
    return {cell: elite.commit for cell, elite in archive.cells(island).items()}


def test_a_cell_goes_only_to_a_strictly_fitter_commit():
    archive = Archive(1, {"size": (0, 1)}, 10)
    took = [archive.add(0, Elite(n, f, {"size": 0.5})) for n, f in enumerate([-5, -5, -6, -3], 1)]
    assert took == [True, False, False, True]
    assert holders(archive) == {(5,): 4}


def test_the_only_holder_of_a_cell_survives_however_unfit():
    archive = filled([0.5, 0.5, 0.5, 0.95], [0.9, 0.8, 0.7, 0.1], span=(0, 1))
    assert [elite.fitness for elite in archive.elites(0)] == [0.9, 0.1]


def test_elites_rank_by_fitness_and_never_by_a_feature():
    archive = filled([500, 1], [0.2, 0.9])
    assert [elite.commit for elite in archive.elites(0)] == [2, 1]


def test_long_programs_of_different_lengths_get_different_cells():
    assert len(filled([1500, 3000, 9000]).cells(0)) == 3


def test_a_commit_is_filed_on_its_own_island_only():
    archive = Archive(3, {"size": None}, 10)
    archive.add(1, Elite(1, 0.0, {"size": 4}))
    assert [len(archive.elites(island)) for island in range(3)] == [0, 1, 0]


@pytest.mark.parametrize(
    ("span", "size", "cell"),
    [
        ((0, 1), 0, 0),
        ((0, 1), 0.35, 3),
        ((0, 1), 1, 9),
        ((0, 1), -7, 0),
        ((0, 1e-300), 1e308, 9),
        ((-1.7e308, 1.7e308), 1e307, 5),
        ((4, 4), 9, 0),
    ],
)
def test_a_declared_range_is_cut_evenly_and_clamped(span, size, cell):
    assert holders(filled([size], span=span)) == {(cell,): 1}


@pytest.mark.parametrize("span", [None, (0, 10)])
def test_commits_without_a_value_share_a_cell_of_their_own(span):
    archive = filled([0, None, nan, inf], [9, 1, 3, 2], span=span)
    archive.add(0, Elite(5, 0.0, {}))
    assert holders(archive) == {(0,): 1, (MISSING,): 3}


def test_without_axes_an_island_keeps_its_best():
    archive = Archive(1, {}, 10)
    for commit, fitness in enumerate([1, 3, 2], 1):
        archive.add(0, Elite(commit, fitness, {}))
    assert holders(archive) == {(): 2}


def test_merging_cells_keeps_the_fitter_holder_and_the_earlier_on_a_tie():
    assert holders(filled([1, 2, 3, 1000], [1, 5, 5, 0])) == {(0,): 2, (7,): 4}


@given(st.lists(finite, min_size=2, unique=True))
def test_a_range_that_follows_the_data_spreads_it_over_half_the_cells_or_more(sizes):
    cells = holders(filled(sizes))
    assert min(cells) == (0,)
    assert max(cells) >= (4,) or max(sizes) - min(sizes) < 1e-322


def grid_of(elites, spans, bins):
    archive = Archive(1, dict(zip("xy", spans, strict=True)), bins)
    for elite in elites:
        took = archive.add(0, elite)
        assert took == any(holder is elite for holder in archive.elites(0))
    return archive


@given(entries, st.tuples(spans, spans), bins)
def test_the_first_fittest_commit_always_leads_a_grid_of_the_right_size(entries, spans, bins):
    elites = [Elite(n, f, {"x": x, "y": y}) for n, (f, x, y) in enumerate(entries, 1)]
    archive = grid_of(elites, spans, bins)
    assert archive.elites(0)[0] is max(elites, key=lambda elite: elite.fitness)
    assert len(archive.cells(0)) == len(archive.elites(0))
    assert all(MISSING <= index < bins for cell in archive.cells(0) for index in cell)


@given(entries, st.tuples(spans, spans), bins, st.randoms())
def test_the_order_of_arrival_loses_nothing(entries, spans, bins, rng):
    elites = [Elite(n, f + n / 1e4, {"x": x, "y": y}) for n, (f, x, y) in enumerate(entries, 1)]
    shuffled = rng.sample(elites, len(elites))
    assert holders(grid_of(shuffled, spans, bins)) == holders(grid_of(elites, spans, bins))
