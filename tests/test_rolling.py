from concurrent.futures import ThreadPoolExecutor

import builders
import numpy as np
import pandas as pd
import pytest

from portdep import MEASURES, InputError, codependence, rolling_codependence
from portdep.dependence import rolling


def ragged():
    """A late start, a delisting, holidays, stale prices and a spell as a deposit."""
    table = builders.returns(150, 6)
    table.iloc[:70, 0] = np.nan
    table.iloc[100:, 1] = np.nan
    table.iloc[::7, 2] = np.nan
    table.iloc[30:90, 3] = 0.0
    table.iloc[60:130, 4] = pd.Series(1.0001 ** np.arange(71)).pct_change().to_numpy()[1:]
    return table


@pytest.mark.parametrize(("step", "n_assets"), [(1, 5), (7, 25), (40, 5), (55, 5), (30, 25)])
@pytest.mark.parametrize("min_overlap", [25, 40])
def test_pearson_is_that_of_pandas(step, n_assets, min_overlap):
    table = builders.returns(200, n_assets)
    table.iloc[:60, 1] = np.nan
    table.iloc[::9, 3] = np.nan
    ours = rolling_codependence(table, window=40, step=step, min_overlap=min_overlap)
    dates = table.index[39:][::-step][::-1]
    expected = table.rolling(40, min_periods=min_overlap).corr().loc[dates]
    assert ours.index.names == ["date", "asset"]
    pd.testing.assert_frame_equal(ours, expected, check_names=False, atol=1e-12, rtol=0)


@pytest.mark.parametrize("values", ["dependence", "distance"])
@pytest.mark.parametrize("measure", [*MEASURES, "pearson"])
def test_each_window_is_what_codependence_gives(measure, values):
    table = ragged()
    ours = rolling_codependence(table, measure, window=40, step=22, values=values)
    for stop in range(40, 151, 22):
        expected = getattr(codependence(table.iloc[stop - 40 : stop], measure), values)
        expected = expected.reindex(index=table.columns, columns=table.columns)
        np.testing.assert_allclose(ours.loc[table.index[stop - 1]], expected, atol=1e-10)


def test_a_function_is_a_measure():
    table = ragged().iloc[:, :4]
    ours = rolling_codependence(table, lambda x, y: np.corrcoef(x, y)[0, 1], window=40, step=10)
    pd.testing.assert_frame_equal(ours, rolling_codependence(table, window=40, step=10))


@pytest.mark.parametrize("measure", ["angular", "spearman"])
def test_a_window_with_one_asset_or_none_is_unknown(measure):
    table = builders.returns(90, 2)
    table.iloc[:60, 0] = np.nan
    table.iloc[:30, 1] = np.nan
    ours = rolling_codependence(table, measure, window=30, step=30)
    assert ours.notna().to_numpy().reshape(3, 4).sum(axis=1).tolist() == [0, 1, 4]


def test_a_wild_day_leaves_no_trace_and_units_do_not_matter():
    table = builders.returns(120, 3)
    expected = rolling_codependence(table, window=30).loc[table.index[50] :]
    table.iloc[20] = 1e9
    table.iloc[:, 1] *= 1e-170
    ours = rolling_codependence(table, window=30).loc[table.index[50] :]
    pd.testing.assert_frame_equal(ours, expected, atol=1e-13, rtol=0)


def test_many_tasks_give_what_one_gives(monkeypatch):
    expected = rolling_codependence(ragged().iloc[:, :4], window=40, step=3)
    monkeypatch.setattr(rolling, "_CELLS_PER_TASK", (100, 200))
    with ThreadPoolExecutor(2) as executor:
        ours = rolling_codependence(ragged().iloc[:, :4], window=40, step=3, executor=executor)
    pd.testing.assert_frame_equal(ours, expected, atol=1e-13, rtol=0)


def test_the_default_is_every_window_of_a_year():
    table = builders.returns(300, 2)
    assert rolling_codependence(table).index.unique("date").equals(table.index[251:])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 51}, "window must be a whole number from 3 to 50"),
        ({"step": 0}, "step must be"),
        ({"values": "distances"}, "Did you mean 'distance'"),
        ({"window": 30, "min_overlap": 31}, "min_overlap must be"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        rolling_codependence(builders.returns(50, 3), **options)


def test_too_large_a_table_is_refused_with_a_step_that_fits():
    with pytest.raises(InputError, match=r"281 windows of 1,000 assets .* a step of 3 or more"):
        rolling_codependence(builders.returns(300, 1000), "dcor", window=20)
