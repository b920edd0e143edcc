import re

import builders
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from sklearn.decomposition import PCA, FactorAnalysis
from sklearn.metrics import adjusted_rand_score

import portdep
from portdep import compare_groups, find_groups, simulate_market
from portdep.groups.compare import adjusted_rand
from portdep.groups.factor import one_factor
from portdep.groups.partition import _branches, _refined, _surplus
from portdep.groups.placing import Fit
from portdep.groups.steady import steadied


@pytest.mark.parametrize(
    ("sizes", "between"),
    [
        ([8, 8], 0.2),
        ([8, 8], -0.3),
        ([20, 4], -0.5),
        ([2, 2], 0),
        ([30, 5], 0.2),
        ([40, 6, 6, 3], 0.2),
        ([4] * 15, 0.2),
        ([6] * 7, 0),
    ],
)
def test_planted_groups_are_recovered(sizes, between):
    table, truth = builders.planted(sizes, between=between)
    groups = find_groups(table, n_resamples=20)
    assert adjusted_rand_score(truth, groups.labels) == 1
    assert groups.n_groups == len(sizes)
    assert groups.pvalue < 0.01
    assert groups.confidence.min() > 0.75
    assert groups.strength.min() > 0.7


@pytest.mark.parametrize("measure", portdep.MEASURES)
def test_every_measure_finds_sectors_in_a_ragged_market_whatever_the_column_order(measure):
    market = simulate_market(18, 1500, n_sectors=3, nonlinear_share=0, crisis=False)
    groups = find_groups(market.returns, measure, n_resamples=10)
    least = 0.9 if measure in ("tail", "mutual_information") else 0.999
    assert adjusted_rand_score(market.sectors, groups.labels) > least
    reversed_groups = find_groups(market.returns.iloc[:, ::-1], measure, n_resamples=10)
    assert reversed_groups.by_group().equals(groups.by_group())


def test_no_groups_are_claimed_in_noise_or_a_one_factor_market():
    kinds = ["normal", "t market", "garch market", "shared t", "shared garch market"]
    results = [
        find_groups(builders.ungrouped(kinds[seed % 5], 300, (3, 8, 25)[seed % 3], seed))
        for seed in range(45)
    ]
    none = [groups for groups in results if groups.n_groups == 1]
    assert len(none) >= 41
    assert "no evidence of groups" in none[1].summary
    assert (none[0].labels == 1).all()
    assert none[0].confidence.isna().all()


def test_levelling_keeps_a_style_from_joining_groups():
    table, truth = builders.planted([6] * 6, within=0.4, between=0.2)
    style = np.random.default_rng(1).normal(0, 0.008, (len(table), 1))
    exposures = np.where(truth < 3, 1, -1)
    labels = find_groups(table + style * exposures, n_resamples=10).labels
    assert adjusted_rand_score(truth, labels) == 1


@pytest.mark.parametrize("seed", range(6))
def test_refining_undoes_the_mistakes_of_a_tree_on_weak_groups(seed):
    table, truth = builders.planted([12] * 5, 250, within=0.35, seed=seed)
    assert adjusted_rand_score(truth, find_groups(table, n_resamples=10).labels) == 1


def test_merging_keeps_the_market_around_one_group_whole():
    table, _ = builders.planted([60, 1], within=0.3, between=0.3)
    twins = table["A060"].to_numpy()[:, None] + table.iloc[:, :4].to_numpy() / 2
    table.iloc[:, :4] = twins
    labels = find_groups(table, n_resamples=10).labels
    assert labels.index[labels != 1].tolist() == ["A000", "A001", "A002", "A003", "A060"]
    assert labels.max() == 2


def test_settling_leaves_unrelated_assets_on_their_own():
    table = builders.frame(builders.ungrouped("normal", 500, 10, 0))
    table["A001"] = table["A000"] + 0.5 * table["A001"]
    assert find_groups(table).labels.value_counts().tolist() == [2] + [1] * 8


def test_settling_takes_a_hedge_out_of_the_groups():
    table, _ = builders.planted([6, 6], between=0.3)
    labels = find_groups(table.assign(hedge=-table.iloc[:, :6].mean(axis=1))).labels
    assert labels.value_counts().tolist() == [6, 6, 1]


def test_distance_correlation_puts_a_straddle_with_its_underlying():
    table, _ = builders.planted([5, 5], 1500, within=0.8, between=0, tails=False)
    labels = find_groups(table.assign(straddle=table["A000"].abs()), "dcor").labels
    assert labels["straddle"] == labels["A000"] != labels["A009"]


def test_sectors_name_the_groups_and_show_who_trades_with_another():
    market = simulate_market(30, 1000, n_sectors=3, nonlinear_share=0)
    sectors = market.sectors.rename(str.lower).mask(market.sectors.index == "SIM01", "Sector 2")
    groups = find_groups(market.returns, sectors=sectors)
    assert sorted(groups.names) == ["Sector 1", "Sector 2", "Sector 3"]
    assert groups.misfits[["sector", "trades_with"]].to_dict("index") == {
        "SIM01": {"sector": "Sector 2", "trades_with": "Sector 1"}
    }


def test_comparing_periods_names_who_moved():
    first = find_groups(builders.planted([8, 8, 8], seed=1)[0])
    later, _ = builders.planted([8, 8, 8], seed=2)
    same = compare_groups(first, find_groups(later))
    assert same.pvalue == 1
    assert same.moved.empty
    swapped = later.rename(columns={"A000": "A023", "A023": "A000"})
    changed = compare_groups(first, find_groups(swapped))
    assert changed.pvalue < 0.05
    assert sorted(changed.moved.index) == ["A000", "A023"]


def test_groups_carry_the_notes_of_their_own_assets_only():
    prices = portdep.sample_prices()[:"2006"]
    prices.loc["2005-05-26", "AAPL"] *= 100
    returns = portdep.to_returns(prices)
    with_tick = find_groups(returns, n_resamples=10)
    without = find_groups(returns.drop(columns="AAPL"), n_resamples=10)
    assert "2005-05-26" in str(with_tick.notes)
    assert "2005-05-26" not in str(without.notes)
    assert "2005-05-26" in str(compare_groups(without, with_tick).notes)


def test_the_building_blocks_match_scikit_learn():
    a, b = np.random.default_rng(0).integers(4, size=(2, 50))
    assert adjusted_rand(a, b) == pytest.approx(adjusted_rand_score(a, b))
    table = builders.returns(500, 6)
    z = (table - table.mean()) / table.std(ddof=0)
    analysis = FactorAnalysis(1, tol=1e-8, svd_method="lapack", max_iter=5000).fit(z)
    assert_allclose(
        np.abs(one_factor(z.corr().to_numpy())), np.abs(analysis.components_[0]), atol=2e-3
    )
    pca = PCA(1).fit(z.to_numpy())
    expected = (z - pca.inverse_transform(pca.transform(z.to_numpy()))) * table.std(ddof=0)
    assert_allclose(portdep.remove_market(table), expected, atol=1e-12)
    gapped = builders.returns(100, 5, gaps=0.1)
    assert portdep.remove_market(gapped).isna().equals(gapped.isna())


def test_the_spanning_tree_matches_scipy():
    matrix = portdep.codependence(builders.returns(100, 15))
    tree, expected = portdep.spanning_tree(matrix), minimum_spanning_tree(matrix.distance)
    assert tree.edges["distance"].sum() == pytest.approx(expected.sum())
    links = shortest_path(expected, directed=False, unweighted=True)
    through = (links[:, :, None] + links[:, None, :] == links).sum(axis=(1, 2)) - (2 * 15 - 1)
    columns = {
        "degree": (links == 1).sum(axis=0),
        "betweenness": through / (14 * 13),
        "closeness": 14 / links.sum(axis=0),
    }
    assert_allclose(tree.centrality.sort_index(), pd.DataFrame(columns))


def test_outsiders_are_not_swept_into_a_tight_group(sample):
    labels = find_groups(sample[["XOM", "CVX", "RRC", "KO", "AAPL"]]).labels
    assert labels["XOM"] == labels["CVX"] not in (labels["KO"], labels["AAPL"])
    table = builders.planted([12], within=0.35)[0]
    table["twin"] = table["A000"] + 0.2 * table["A001"]
    assert find_groups(table).labels.value_counts().tolist() == [11, 2]


def funds(seed):
    """18 equity and 7 bond funds, each with 24 to 60 months."""
    table, truth = builders.planted([18, 7], 60, within=0.45, between=0.05, seed=seed)
    rng = np.random.default_rng(seed)
    for fund in range(25):
        table.iloc[: rng.integers(37), fund] = np.nan
    return table, pd.Series(truth, table.columns)


def test_funds_with_unequal_histories_get_usable_groups():
    scores = []
    for seed in range(100, 112):
        table, truth = funds(seed)
        labels = find_groups(table, n_resamples=10).labels
        assert len(labels) >= 22
        scores.append(adjusted_rand_score(truth[labels.index], labels))
    assert np.mean(scores) > 0.85


def test_only_a_short_and_unclear_history_is_too_short_to_place():
    table, _ = builders.planted([8, 8], 240, within=0.5, between=0.2, tails=False)
    first = table.iloc[:, :8].mean(axis=1)
    second = table.iloc[:, 8:].mean(axis=1)
    between = first / first[-24:].std() + second / second[-24:].std()
    table = table.assign(old=between / 100, young=between[-24:] / 100, clear=first[-24:])
    table["young"] += np.random.default_rng(0).normal(0, 0.03, 240)
    table["new"] = first[-6:]
    groups = find_groups(table, n_resamples=10)
    assert groups.set_aside == {"new": "fewer than 20 returns", "young": "too short to place"}
    assert "Set aside (too short to place): young." in groups.notes
    assert groups.summary.endswith("young and new have histories too short to place.")
    assert groups.labels["clear"] == groups.labels["A000"]
    assert groups.replicas.shape == (10, 18)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(1, 4), min_size=2, max_size=4),
    st.sampled_from([24, 40, 120]),
    st.sampled_from([0.05, 0.5]),
    st.booleans(),
    st.integers(0, 10_000),
)
def test_the_sentence_and_the_figures_agree(sizes, n_rows, level, ragged, seed):
    table, _ = builders.planted(sizes, n_rows, between=0.1, seed=seed)
    if ragged:
        table.iloc[:-22, 1::2] = np.nan
    groups = find_groups(table, level=level, n_resamples=10)
    sentence = groups.summary
    counts = groups.labels.value_counts()
    assert sorted(counts.index) == list(range(1, groups.n_groups + 1))
    assert sorted([*groups.labels.index, *groups.set_aside]) == list(table.columns)
    assert ("too short to place" in sentence) == bool(groups.set_aside)
    assert (groups.pvalue <= level) == (groups.n_groups > 1)
    if groups.n_groups == 1:
        assert "no evidence" in sentence or "too few" in sentence
        return
    assert f"form {groups.n_groups} groups" in sentence
    assert (f"{(counts == 1).sum()} of a single asset" in sentence) == (counts.min() == 1)
    size, wording = re.search(r"The largest has (\d+)(.*?)\.", sentence).groups()
    assert int(size) == counts.max() > 1
    assert wording.count("A0") == counts.max() or "among them" in wording


def test_stale_prices_are_no_group_and_hide_none():
    tables = [builders.awkward("stale", 1500, 30, seed)[0] for seed in range(10)]
    assert sum(find_groups(table, n_resamples=10).n_groups > 1 for table in tables) <= 1
    table, truth = builders.planted([8, 8], 1000)
    traded = np.random.default_rng(0).random(table.shape) > 0.3
    stale = table.cumsum().where(traded).ffill().diff()
    assert adjusted_rand_score(truth, find_groups(stale, n_resamples=10).labels) == 1


def test_zero_returns_do_not_link_ranks():
    tables = [builders.awkward("zeros", 250, 12, seed, market=False)[0] for seed in range(6)]
    assert sum(find_groups(table, "spearman", n_resamples=10).n_groups > 1 for table in tables) <= 1


def test_two_clear_pairs_are_found():
    for seed in range(4):
        table, truth = builders.planted([2, 2], 750, 0.35, 0, seed)
        assert adjusted_rand_score(truth, find_groups(table, n_resamples=10).labels) == 1


def test_a_small_group_draws_in_no_outsiders_through_the_market():
    for seed in range(4):
        table = builders.ungrouped("t market", 750, 100, seed)
        table[:, :5] += 0.007 * np.random.default_rng([seed, 1]).standard_t(4, (750, 1))
        labels = find_groups(table, n_resamples=10).labels
        assert labels.index[labels == labels[0]].tolist() == [0, 1, 2, 3, 4]


def test_refining_ends_where_no_move_adds_to_the_surplus():
    surplus = _surplus(builders.planted([10] * 4, 100, 0.3)[0].corr().to_numpy())

    def total(labels):
        return surplus[(labels == labels[:, None]) & (labels > 0)].sum()

    start = _branches(surplus)
    labels = _refined(surplus, start)
    assert total(labels) > total(start)
    for asset, group in np.ndindex(40, labels.max() + 2):
        assert total(np.where(np.arange(40) == asset, group, labels)) <= total(labels) + 1e-8


@pytest.mark.parametrize("labels", [[1, 1, 1, 1, 3, 3, 3, 4], [0, 2, 0, 2, 1, 1, 0, 2]])
def test_cohesion_is_the_median_of_the_members_mean_similarities(labels):
    labels = np.array(labels)
    similarity = builders.planted([8])[0].corr().to_numpy()
    expected = np.zeros(labels.max() + 1)
    for group in np.flatnonzero(np.bincount(labels) > 1):
        block = similarity[np.ix_(labels == group, labels == group)]
        expected[group] = np.median((block.sum(axis=0) - 1) / (len(block) - 1))
    assert_allclose(Fit.of(similarity, labels).cohesion, expected)


def test_a_turbulent_spell_and_a_shared_jump_do_not_decide_the_groups():
    table, truth = builders.planted([8, 8, 8], 1000, within=0.4, tails=False)
    table.iloc[400:500, [0, 8]] = 8 * np.random.default_rng(1).normal(0, 0.01, (100, 1))
    table.iloc[700, [1, 16]] = -0.4
    assert adjusted_rand_score(truth, find_groups(table, n_resamples=10).labels) == 1


def test_steadying_keeps_gaps_and_ties_and_ignores_units():
    values = builders.returns(400, 6, gaps=0.1).to_numpy().copy()
    values[100:300, 0] = 0
    steady = steadied(values)
    assert np.array_equal(np.isfinite(steady), np.isfinite(values))
    assert np.ptp(steady[100:300, 0]) == 0
    assert_allclose(steadied(values * np.logspace(-3, 2, 6)), steady, atol=1e-9)


def test_an_outsider_joins_the_group_that_it_follows_best(sample):
    labels = find_groups(sample, n_resamples=10).labels
    assert labels["UNH"] == labels["JNJ"] != labels["WMT"]


def test_groups_are_found_by_an_alias_and_by_a_function():
    def correlation(x, y):
        return np.corrcoef(x, y)[0, 1]

    table, truth = builders.planted([3, 3], 300, within=0.6)
    for measure in ("pearson", correlation):
        assert adjusted_rand_score(truth, find_groups(table, measure, n_resamples=10).labels) == 1


def test_two_sectors_name_a_group_only_if_they_are_known_to_make_it_up():
    from portdep.groups.sectors import _two_sectors

    known = ["Materials"] * 3 + ["Industrials"] * 2
    assert _two_sectors(pd.Series([*known, "Energy"], dtype="str")) == "Materials and Industrials"
    assert _two_sectors(pd.Series([*known, None, None, None, None], dtype="str")) == ""
