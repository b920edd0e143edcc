"""The kernels' own paths: other processors, HSIC on many overlaps, and deposits on one overlap."""

import os
import subprocess
import sys

import builders
import dcor
import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from portdep import MEASURES, codependence, rolling_codependence
from portdep.dependence.gaussian import median_squared_gap
from portdep.dependence.overlap_median import medians_on, middle_of


def test_distance_correlation_without_wide_vectors(tmp_path):
    table = builders.returns(450, 6, gaps=0.05, ties=True).to_numpy()
    np.save(tmp_path / "in.npy", table)
    code = (
        "import numpy, portdep; from portdep.dependence.simd import WIDTH; assert WIDTH == 4;"
        "numpy.save('out.npy', portdep.codependence(numpy.load('in.npy'), 'dcor').dependence)"
    )
    environment = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    expected = reference.pairwise(dcor.distance_correlation, table)
    assert_allclose(np.load(tmp_path / "out.npy"), expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("decimals", [1, 3, 15])
@pytest.mark.parametrize("n_rows", [6, 41, 300])
def test_the_median_distance_on_an_overlap_is_exact(decimals, n_rows):
    rng = np.random.default_rng(n_rows)
    values = rng.standard_t(4, n_rows).round(decimals)
    order = np.argsort(values)
    middle = middle_of(values[order], order, np.sqrt(median_squared_gap(values[order])))
    present = rng.random((60, n_rows)) >= np.linspace(0, 1, 60)[:, None] ** 3
    medians = np.empty(len(present))
    medians_on(middle, present, medians)
    squares = [pdist(values[days, None], "sqeuclidean") for days in present]
    expected = [np.median(one[one > 0]) if one.any() else np.nan for one in squares]
    assert_allclose(medians, expected, rtol=1e-14)


def test_hsic_with_scattered_gaps_and_a_calm_late_period():
    table = builders.returns(400, 6, seed=3, gaps=0.02)
    table.iloc[250:] /= 3
    table.iloc[:250, 0] = np.nan
    table.iloc[:40, 1] = np.nan
    table.iloc[9, 2] = 50
    expected = reference.pairwise(reference.MEASURES["hsic"][0], table)
    assert_allclose(codependence(table, "hsic").dependence, expected, rtol=0, atol=1e-7)


def test_hsic_between_tiles_with_few_and_with_many_patterns_of_gaps():
    table = builders.returns(60, 52, seed=4)
    table.iloc[:10, 40:] = np.nan
    table.iloc[[20, 30, 40, 50], 48:] += np.diag([np.nan] * 4)
    some = table.columns[[0, 20, 44, 48, 51]]
    expected = reference.pairwise(reference.MEASURES["hsic"][0], table[some])
    result = codependence(table, "hsic").dependence
    assert_allclose(result.loc[some, some], expected, rtol=0, atol=1e-6)


def with_a_late_deposit(first_row):
    """The first asset turns into a deposit, and the second is listed only from then on."""
    table = builders.returns(200, 3)
    balance = 100 * 1.0001 ** np.arange(len(table) - first_row + 1)
    table.iloc[first_row:, 0] = balance[1:] / balance[:-1] - 1
    table.iloc[:first_row, 1] = np.nan
    assert table.iloc[first_row:, 0].nunique() > 1
    return table


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("first_row", [40, 150])
def test_a_deposit_on_one_overlap_is_unknown_there(measure, first_row):
    result = codependence(with_a_late_deposit(first_row), measure)
    assert result.dependence.iloc[0].isna().tolist() == [False, True, False]
    assert "Unknown for 1 pair" in result.notes[0]


def test_a_deposit_on_one_overlap_is_unknown_in_every_window():
    table = with_a_late_deposit(100)
    matrices = rolling_codependence(table, window=60).to_numpy().reshape(-1, 3, 3)
    assert np.isnan(matrices[:, 0, 1]).all()
    assert np.isnan(matrices[:, 1, 0]).all()
    assert_array_equal(np.isnan(matrices[:, 0, 2]), np.arange(len(matrices)) >= 100)
