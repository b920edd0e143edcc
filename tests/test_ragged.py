import builders
import numpy as np
import pandas as pd
import pytest

from portdep import InputError, Study, denoise, diversification, spectrum, stability, through_time
from portdep.data.dataset import Dataset
from portdep.data.ragged import full_block
from portdep.denoising.attach import regressions
from portdep.sections import before_and_after

ANALYSES = [spectrum, lambda x: stability(x, "clip"), lambda x: through_time(x, n_resamples=20)]


@pytest.mark.parametrize("n_assets", [3, 6, 40])
@pytest.mark.parametrize("missing", [np.s_[:950], np.s_[:100], np.s_[800:]])
def test_one_short_history_never_costs_the_rest_theirs(n_assets, missing):
    table = builders.returns(1000, n_assets)
    table.iloc[missing, 1] = np.nan
    block = full_block(Dataset.of(table))
    assert len(block.returns) == 1000
    assert list(block.set_aside) == ["A001"]
    used = f"Used {n_assets - 1} of {n_assets} assets and 1,000 of 1,000 rows"
    assert used in str(block.coverage)


def test_holidays_cost_rows_and_not_assets():
    table = builders.returns(1000, 8, gaps=0.01)
    assert full_block(Dataset.of(table)).returns.equals(table.dropna())


def test_a_few_old_assets_do_not_push_out_the_many():
    table = builders.returns(1000, 12)
    table.iloc[:400, 2:] = np.nan
    assert full_block(Dataset.of(table)).returns.shape == (600, 12)


def test_no_common_dates():
    table = builders.returns(100, 2)
    table.iloc[:50, 0] = table.iloc[50:, 1] = np.nan
    with pytest.raises(InputError, match="dates in common"):
        full_block(Dataset.of(table))


@pytest.mark.parametrize("n_delisted", [2, 10, 17])
@pytest.mark.parametrize(("freq", "n_rows", "n_lost"), [("B", 1000, 10), ("ME", 120, 3)])
def test_delistings_never_cost_the_rest_their_newest_rows(n_delisted, freq, n_rows, n_lost):
    table = builders.frame(builders.returns(n_rows, 20), freq=freq)
    table.iloc[-n_lost:, :n_delisted] = np.nan
    assert full_block(Dataset.of(table)).returns.equals(table.iloc[:, n_delisted:])


def test_a_recent_suspension_does_not_cost_the_rest_those_rows():
    table = builders.returns(1000, 8)
    table.iloc[-60:-20, 0] = np.nan
    assert full_block(Dataset.of(table)).returns.equals(table.iloc[:, 1:])


def test_a_crash_after_two_delistings_is_in_the_risk():
    table = builders.returns(1000, 20)
    table.iloc[-40:] *= 5
    table.iloc[-40:, :2] = np.nan
    volatility = diversification(table, groups={}, method="sample").by_asset["volatility"]
    expected = table.iloc[:, 2:].std() * 252**0.5
    assert volatility[expected.index].to_numpy() == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize(
    ("freq", "missing"),
    [("B", np.s_[-2:, 3:]), ("ME", np.s_[-2:, 6:]), ("B", np.s_[-5:, :6]), ("B", np.s_[-50:, 1:])],
    ids=["early closes", "late reports", "holiday", "one survivor"],
)
def test_last_rows_that_few_have_do_not_throw_out_the_others(freq, missing):
    table = builders.frame(builders.returns(200, 20), freq=freq)
    table.iloc[missing] = np.nan
    assert full_block(Dataset.of(table)).returns.equals(table.dropna())


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_sentence_that_stops_before_the_data_says_so(analysis):
    table = builders.returns(100, 6)
    assert "data runs" not in analysis(table).summary
    table.iloc[-20:, 1:] = np.nan
    assert "(up to 2020-04-21, though the data runs to 2020-05-19)" in analysis(table).summary


def funds(seed=0, table=None):
    """25 funds with 24 to 60 months each."""
    if table is None:
        table, _ = builders.awkward("plain", 60, 25, seed)
    lengths = np.random.default_rng(seed).integers(24, 61, 25)
    return builders.frame(table, freq="ME").where(np.arange(60, 0, -1)[:, None] <= lengths)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_unequal_monthly_histories_are_all_used(analysis):
    table = funds()
    table.iloc[:-5, 3] = np.nan
    result = analysis(table)
    assert result.set_aside == {"A003": "fewer than 20 returns"}
    assert len(result.coverage.assets) == 24


@pytest.mark.parametrize("analysis", ANALYSES)
def test_half_with_two_years_and_half_with_five_are_all_used(analysis):
    table = builders.frame(builders.returns(60, 25), freq="ME")
    table.iloc[:36, :12] = np.nan
    assert not analysis(table).set_aside


@pytest.mark.parametrize("analysis", ANALYSES)
def test_two_new_listings_are_too_short_and_change_nothing(analysis):
    table = builders.returns(400, 8)
    table.iloc[:-25, 6:] = np.nan
    result = analysis(table)
    assert list(result.set_aside) == ["A006", "A007"]
    assert result.summary == analysis(table.iloc[:, :6]).summary


@pytest.mark.parametrize("analysis", ANALYSES)
def test_gaps_that_leave_no_window_whole_cost_rows(analysis):
    table = builders.frame(builders.returns(200, 2), freq="ME")
    table.iloc[np.arange(200) % 20 < 8, 0] = np.nan
    assert analysis(table).coverage.dates.equals(table.dropna().index)


def test_short_overlaps_are_no_signal():
    noise = (builders.awkward("unequal", 240, 12, seed, market=False)[0] for seed in range(40))
    assert sum(spectrum(table).n_signal > 0 for table in noise) <= 2
    markets = (
        funds(seed, builders.planted([25], 60, seed=seed, tails=False)[0]) for seed in range(40)
    )
    assert sum(spectrum(table).n_signal != 1 for table in markets) <= 2


def test_the_spectrum_sees_a_factor_that_only_young_assets_have():
    table, _ = builders.planted([10, 4], 1000, within=0.6, between=0.3, tails=False)
    expected = np.linalg.eigvalsh(table.corr())[::-1]
    table.iloc[:700, 10:] = np.nan
    result = spectrum(table)
    assert result.n_signal == 2
    assert result.eigenvalues[0] == pytest.approx(expected[0], rel=0.05)
    # Beyond the market, a pair of a young and an old asset is shrunk by its short overlap.
    assert 0.8 < result.eigenvalues[1] / expected[1] < 1
    assert result.eigenvalues.sum() == pytest.approx(14)


def test_one_gap_barely_moves_the_spectrum():
    table = builders.returns(300, 8)
    expected = spectrum(table)
    table.iloc[100, 0] = np.nan
    assert spectrum(table).eigenvalues == pytest.approx(expected.eigenvalues, rel=0.02)
    assert spectrum(table).edge == pytest.approx(expected.edge, rel=0.02)


def test_the_latest_matrix_has_every_asset_of_its_rows():
    table = builders.returns(200, 6)
    table.iloc[:-30, 0] = table.iloc[:-70, 1] = table.iloc[-90:, 2] = np.nan
    denoised = before_and_after(Study(table)).blocks[-1].frame
    raw = before_and_after(Study(table, denoiser="sample")).blocks[-1].frame
    assert denoised.columns.equals(table.columns.drop("A002"))
    complete = table.tail(64).dropna(axis=1)
    pd.testing.assert_frame_equal(raw.loc[complete.columns, complete.columns], complete.corr())


@pytest.mark.parametrize("n_rows", [25, 60])
def test_a_young_twin_or_inverse_fund_keeps_its_correlation(n_rows):
    table = builders.returns(300, 64)
    noise = np.random.default_rng(1).normal(0, 1e-4, (300, 2))
    table["A062"] = -2 * table["A000"] + noise[:, 0]
    table["A063"] = table["A061"] + noise[:, 1]
    table.iloc[:-n_rows, 61:] = table.iloc[-3, 61] = table.iloc[-5, 63] = np.nan
    matrix = denoise(table, "ledoit_wolf")
    assert matrix.loc["A062", "A000"] < -0.999
    assert matrix.loc["A063", "A061"] > 0.999


@pytest.mark.parametrize("n_rows", [22, 150])
def test_listings_that_share_their_rows_get_the_fits_that_each_would_alone(n_rows):
    table, _ = builders.awkward("plain", 300, 30, 0)
    table.iloc[:-n_rows, 22:] = np.nan
    _, together = regressions(table, table.columns, 22)
    for asset, fit in enumerate(together, 22):
        _, [alone] = regressions(table, table.columns[: asset + 1], asset)
        assert fit.coefficients == pytest.approx(alone.coefficients, abs=1e-9)
        assert fit.residual_variance == pytest.approx(alone.residual_variance)
