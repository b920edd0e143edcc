from itertools import pairwise, permutations

import builders
import numpy as np
import pandas as pd
import pytest
import reference
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.covariance import ledoit_wolf

import portdep
from portdep import stability
from portdep.denoising.titles import title_of


def test_every_figure_matches_a_plain_walk_forward():
    table = builders.returns(240, 5)
    row = stability(table, ["ledoit_wolf"], window=60, hold=30).table.loc["ledoit_wolf"]
    windows = [table.iloc[stop - 60 : stop] for stop in range(60, 241, 30)]
    fits = [ledoit_wolf((window - window.mean()) / window.std(ddof=0))[0] for window in windows]
    tests = [table.iloc[stop : stop + 30] for stop in range(60, 240, 30)]
    weights = [
        np.linalg.solve(f * np.outer(w.std(), w.std()), np.ones(5))
        for f, w in zip(fits, windows[:-1], strict=False)
    ]
    weights = [w / w.sum() for w in weights]
    losses = [
        (np.linalg.slogdet(f)[1] + np.trace(np.linalg.solve(f, t.corr()))) / 2
        for f, t in zip(fits, tests, strict=False)
    ]
    expected = {
        "instability": np.mean([reference.kl(a, b) for a, b in permutations(fits[::2], 2)]),
        "norm_distance": np.mean([np.linalg.norm(a - b) for a, b in permutations(fits[::2], 2)]),
        "information_lost": np.mean(
            [reference.kl(w.corr(), f) for w, f in zip(windows[::2], fits[::2], strict=True)]
        ),
        "condition_number": np.mean([np.linalg.cond(f) for f in fits[::2]]),
        "held_out_loss": np.mean(losses),
        "held_out_loss_se": pd.Series(losses).sem(),
        "min_variance_risk": np.sqrt(
            252 * np.mean([(t @ w).var() for t, w in zip(tests, weights, strict=True)])
        ),
        "turnover": np.mean([np.abs(b - a).sum() for a, b in pairwise(weights)]),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected, rel=1e-9)


def test_the_sample_on_gaussian_noise_has_the_expected_instability():
    result = stability(
        np.random.default_rng(0).standard_normal((3000, 40)), ["sample", "clip"], window=150
    )
    assert result.table.loc["sample", "instability"] == pytest.approx(
        result.expected.between_samples, rel=0.08
    )
    assert (result.best, result.ties) == ("clip", [])


def test_singular_figures_are_infinite_and_explained():
    result = stability(builders.returns(90, 40))
    assert np.isinf(
        result.table.loc["sample", ["instability", "held_out_loss", "condition_number"]]
    ).all()
    assert np.isfinite(result.table.drop("sample")["held_out_loss"]).all()
    assert "28 rows are too few for 40 assets" in " ".join(result.notes)


def test_share_classes_that_were_once_one_series_do_not_swamp_the_figures():
    table = builders.returns(900, 5)
    table.iloc[:500, 4] = table.iloc[:500, 1]
    result = stability(table)
    assert result.set_aside == {"A004": "a copy of A001 for a whole window"}
    pd.testing.assert_frame_equal(result.table, stability(table.iloc[:, :4]).table)


def test_column_order_changes_nothing():
    table = builders.returns(200, 7)
    pd.testing.assert_frame_equal(
        stability(table).table, stability(table.iloc[:, ::-1]).table, check_exact=True
    )


def test_each_fold_uses_the_assets_that_it_has():
    table = builders.returns(240, 6)
    table.iloc[:100, 4] = table.iloc[200:, 5] = np.nan
    result = stability(table, ["sample"], window=60, hold=30)
    losses = []
    for stop in range(60, 240, 30):
        rows = table.iloc[stop - 60 : stop + 30].dropna(axis=1)
        fit = rows.head(60).corr()
        loss = np.linalg.slogdet(fit)[1] + np.trace(np.linalg.solve(fit, rows.tail(30).corr()))
        losses.append(loss / 2 * 6 / rows.shape[1])
    assert result.losses["sample"].tolist() == pytest.approx(losses)
    replicas = [table.iloc[stop - 60 : stop, :4].corr() for stop in range(60, 241, 60)]
    instability = np.mean([reference.kl(a, b) for a, b in permutations(replicas, 2)])
    assert result.table.loc["sample", "instability"] == pytest.approx(instability)


def linkage_filter(correlation, method):
    merges = hierarchy.linkage(squareform(1 - correlation, checks=False), method)
    return 1 - squareform(hierarchy.cophenet(merges))


def test_the_whole_sample_protocol_matches_a_plain_bootstrap():
    table = builders.returns(120, 8)
    table += table.mean(axis=1).to_numpy()[:, None]
    methods = ["sample", "single_linkage", "average_linkage"]
    result = stability(table, methods, replicas="whole_sample", n_replicas=12, rng=3)
    seed = np.random.default_rng(3).integers(2**32)
    draws = np.random.default_rng(seed).integers(120, size=(12, 120))
    samples = [table.iloc[days].corr().to_numpy() for days in draws]
    filtered = {
        "sample": samples,
        "single_linkage": [linkage_filter(sample, "single") for sample in samples],
        "average_linkage": [linkage_filter(sample, "average") for sample in samples],
    }
    for name, fits in filtered.items():
        lost = [reference.kl(sample, fit) for sample, fit in zip(samples, fits, strict=True)]
        expected = {
            "instability": np.mean([reference.kl(a, b) for a, b in permutations(fits, 2)]),
            "information_lost": np.mean(lost),
            "information_lost_se": pd.Series(lost).sem(),
        }
        assert result.table.loc[name, list(expected)].to_dict() == pytest.approx(expected, abs=1e-9)
    assert (result.best, result.ties, result.n_replicas, result.window) == (None, [], 12, 120)
    assert "held_out_loss" not in result.table
    steadiest = result.table["instability"].idxmin()
    assert f"of 120 rows, {title_of(steadiest)} is the steadiest" in result.summary
    assert "does not say which method predicts best" in result.summary


@pytest.mark.parametrize("replicas", ["blocks", "bootstrap"])
def test_a_window_of_all_the_rows_bootstraps_the_whole_sample(replicas):
    table = builders.returns(748, 5)
    by_window = stability(table, "clip", window=748, replicas=replicas)
    by_name = stability(table.iloc[:, ::-1], "clip", replicas="whole_sample")
    assert by_window.n_replicas == 100
    pd.testing.assert_frame_equal(by_window.table, by_name.table)


@pytest.mark.parametrize("replicas", ["whole_sample", "bootstrap"])
def test_on_bootstraps_the_true_matrix_loses_the_ideal_which_is_twice_the_samples(replicas):
    truth = 0.7 * np.eye(60) + 0.3
    rows = np.random.default_rng(0).multivariate_normal(np.zeros(60), truth, 748) / 100
    result = stability(rows, {"truth": lambda _: truth}, replicas=replicas, n_replicas=20)
    lost = result.table.loc["truth", "information_lost"]
    assert lost == pytest.approx(result.ideal_information_lost, rel=0.06)
    assert lost > 1.8 * result.expected.sample_to_true
    assert result.best or f"truth loses {lost:.3g}." in result.summary
    star = portdep.figures.stability_plane(result).data[-1]
    assert star.x == (result.ideal_information_lost,)


def test_repeated_rows_do_not_fool_cross_validation():
    noise = np.random.default_rng(0).standard_normal((300, 30)) / 100
    table = stability(noise, ["sample", "cross_validated"], window=300, n_replicas=5).table
    assert table.loc["cross_validated", "instability"] < 0.02 * table.loc["sample", "instability"]


def test_a_method_can_pass_its_bootstrap_to_portdep():
    methods = {"clip": "clip", "mine": lambda rows: portdep.denoise(rows, "clip")}
    table = stability(builders.returns(80, 4), methods, window=80, n_replicas=3).table
    assert table.loc["mine"].tolist() == pytest.approx(table.loc["clip"].tolist())


def test_the_whole_sample_leaves_out_gaps_and_copies():
    table = builders.returns(200, 6)
    table.iloc[:150, 5] = np.nan
    table["A004"] = table["A001"]
    result = stability(table, "clip", window=200, n_replicas=4)
    assert set(result.set_aside) == {"A004", "A005"}
    expected = stability(table.iloc[:, :4], "clip", window=200, n_replicas=4)
    pd.testing.assert_frame_equal(result.table, expected.table)


def test_too_few_different_rows_in_a_bootstrap_are_named_as_the_cause():
    result = stability(builders.returns(50, 40), ["sample", "clip"], window=50, n_replicas=4)
    assert "different rows are too few for 40 assets" in " ".join(result.notes)
    assert "Eigenvalue clipping is the steadiest" in result.summary
    with pytest.raises(portdep.InputError, match="no plane to draw"):
        portdep.figures.stability_plane(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 80}, "To bootstrap the whole sample, set it to 100"),
        ({"window": 100, "hold": 10}, "hold none out"),
        ({"window": 40, "replicas": "whole_sample"}, "no other window"),
        ({"n_replicas": 5}, "n_replicas counts bootstraps"),
        ({"window": 100, "n_replicas": 1}, "from 2 to 1,000"),
    ],
)
def test_options_that_contradict_each_other_are_refused(options, message):
    with pytest.raises(portdep.InputError, match=message):
        stability(builders.returns(100, 4), "clip", **options)
