import builders
import dcor
import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from portdep import MEASURES, codependence

every_measure = pytest.mark.parametrize("measure", MEASURES)
seeds = st.integers(0, 2**32)


def assert_matches_reference(table, measure):
    dependence, distance = reference.MEASURES[measure]
    expected = reference.pairwise(dependence, table)
    result = codependence(table, measure)
    tolerance = 1e-6 if measure == "hsic" else 1e-10
    assert_allclose(result.dependence, expected, rtol=0, atol=tolerance)
    assert_allclose(result.distance, distance(expected), rtol=0, atol=tolerance * 10)


@every_measure
@pytest.mark.parametrize("n_rows", [47, 144, 450])
@pytest.mark.parametrize(
    ("gaps", "ties", "offset"), [(0, False, 0), (0.15, True, 0), (0.1, False, 1e9), (0, True, -1e6)]
)
def test_matches_the_slow_formula(measure, n_rows, gaps, ties, offset):
    assert_matches_reference(builders.returns(n_rows, 5, n_rows, gaps, ties) + offset, measure)


@every_measure
def test_an_overlap_far_from_the_rest_of_a_history(measure):
    table = builders.returns(120, 3)
    table.iloc[:70, 0] += 1e7
    table.iloc[:70, 1] = np.nan
    assert_matches_reference(table, measure)


@pytest.mark.parametrize("measure", [name for name in MEASURES if name != "tail"])
def test_outliers_and_mostly_zero_returns(measure):
    table = builders.returns(300, 5)
    table.iloc[7, :2] = 1e4, -1e4
    table.iloc[20:, 3] = 0
    assert_matches_reference(table, measure)


@pytest.mark.parametrize("n_rows", [5, 48, 1400, 4000])
def test_matches_the_dcor_package(n_rows):
    table = builders.returns(n_rows, 3, seed=1)
    for measure, peer in [
        ("dcor", dcor.distance_correlation),
        ("dcor_unbiased", dcor.u_distance_correlation_sqr),
    ]:
        assert_allclose(
            codependence(table, measure).dependence,
            reference.pairwise(peer, table),
            rtol=0,
            atol=1e-10,
        )


@pytest.mark.parametrize(
    ("measure", "n_assets"),
    [
        ("angular", 300),
        ("gerber", 300),
        ("dcor", 150),
        ("kendall", 140),
        ("spearman", 140),
        ("hsic", 60),
    ],
)
def test_many_tiles_with_complete_and_ragged_assets(measure, n_assets):
    table = builders.returns(60, n_assets)
    table.iloc[:25, ::11] = np.nan
    table.iloc[50:, ::17] = np.nan
    result, some = codependence(table, measure), table.columns[::7]
    expected = reference.pairwise(reference.MEASURES[measure][0], table[some])
    assert_allclose(
        result.dependence.loc[some, some],
        expected,
        rtol=0,
        atol=1e-6 if measure == "hsic" else 1e-10,
    )
    assert_array_equal(result.n_obs, table.notna().astype(int).T @ table.notna().astype(int))


def test_more_days_than_fit_in_sixteen_bits():
    table = np.random.default_rng(0).normal(size=(70_000, 2)).cumsum(axis=1)
    assert codependence(table, "dcor").dependence.iloc[0, 1] == pytest.approx(
        dcor.distance_correlation(*table.T), abs=1e-10
    )


def test_gaussian_distance_correlation_has_its_published_value():
    values = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 40_000)
    assert codependence(values, "dcor").dependence.iloc[0, 1] == pytest.approx(0.454, abs=0.01)


def test_the_triangle_that_breaks_the_usual_dcor_distance():
    x, z = np.array([0, 0, 1, 1.0]), np.array([0, 1, 0, 1.0])
    d = codependence(np.column_stack([x, x + 0.2 * z, z]), "dcor").distance.to_numpy()
    assert d[0, 2] == 1 <= d[0, 1] + d[1, 2]


@every_measure
def test_copies_are_at_distance_zero(measure):
    table = builders.returns(100, 2)
    assert codependence(table.assign(copy=3 * table["A000"]), measure).distance.loc[
        "A000", "copy"
    ] == pytest.approx(0, abs=2e-3 if measure == "hsic" else 0)


@every_measure
def test_short_and_constant_overlaps_are_unknown(measure):
    table = builders.returns(100, 4)
    table.iloc[:50, 0] = table.iloc[69:, 1] = np.nan
    table.iloc[50:, 2] = 0.013
    result = codependence(table, measure)
    assert result.n_obs.iloc[0, 1] == 19
    assert result.distance.iloc[0].isna().tolist() == [False, True, True, False]
    assert "Unknown for 2 pairs" in result.notes[0]
    assert np.isfinite(codependence(table, measure, min_overlap=19).distance.iloc[0, 1])


def test_the_notes_are_its_own_then_the_data_s_then_what_was_set_aside():
    table = builders.returns(100, 3).assign(cash=0.0)
    table.iloc[:50, 0] = table.iloc[50:, 1] = np.nan
    table.attrs["notes"] = ["Read as percentages."]
    assert codependence(table).notes == [
        "Unknown for 1 pair: under 20 shared rows, or no variation on them.",
        "Read as percentages.",
        "Set aside (constant): cash.",
    ]


@every_measure
@given(seeds, st.integers(30, 140), st.booleans())
def test_symmetry_range_and_invariance(measure, seed, n_rows, ragged):
    table, rng = builders.returns(n_rows, 6, seed, gaps=0.05 * ragged), np.random.default_rng(seed)
    distance = codependence(table, measure).distance
    assert_array_equal(distance, distance.T)
    assert ((distance >= 0) & (distance <= 1)).all(axis=None)
    assert not distance.to_numpy().diagonal().any()
    shuffled = codependence(table[rng.permutation(table.columns)], measure).distance
    pd.testing.assert_frame_equal(
        shuffled.loc[table.columns, table.columns], distance, check_exact=True
    )
    rescaled = codependence(table * 10.0 ** rng.integers(-100, 100, 6), measure).distance
    assert_allclose(rescaled, distance, rtol=0, atol=1e-5 if measure == "hsic" else 1e-10)


@pytest.mark.parametrize("measure", [name for name in MEASURES if name != "dcor_unbiased"])
@given(seeds, st.integers(10, 60), st.booleans())
def test_triangle_inequality(measure, seed, n_rows, ties):
    d = codependence(builders.returns(n_rows, 8, seed, ties=ties), measure).distance.to_numpy()
    assert not (d[:, None, :] > d[:, :, None] + d[None, :, :] + 1e-7).any()


@pytest.mark.parametrize("ties", [False, True])
def test_kendall_on_a_deep_tree(ties):
    assert_matches_reference(builders.returns(5000, 3, ties=ties, gaps=0.01), "kendall")
