"""A book on its own capital: against a benchmark, on factors, under stress, and after trades."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import portdep
from portdep import InputError, add_or_drop, diversification, exposures, replay, what_if

BOOK = pd.Series({"AAPL": 0.3, "XOM": 0.25, "CVX": 0.2, "JPM": 0.15, "KO": -0.1})
SECTORS = portdep.sample_sectors()


@pytest.fixture(scope="module")
def recent(sample):
    return sample["2019":]


def volatility(returns, weights):
    weights = pd.Series(weights)
    return (returns[weights.index] @ weights).std() * np.sqrt(252)


def by_sample(returns, weights, **options):
    return diversification(returns, weights, **{"method": "sample", "groups": {}} | options)


@pytest.mark.parametrize("unit", [1, 100])
@pytest.mark.parametrize(
    ("book", "words"),
    [
        ({"AAPL": 0.6, "XOM": 0.4, "KO": -0.61}, "39% net and 161% gross"),
        ({"AAPL": 0.6, "XOM": 0.4, "KO": -0.59}, "41% net and 159% gross"),
        ({"XOM": 0.5, "CVX": -0.5, "KO": 0.5, "PEP": -0.5}, "0% net and 200% gross"),
        ({"AAPL": 0.3, "XOM": 0.2, "CASH": 0.5}, "50% net and 50% gross"),
        ({"AAPL": 0.9, "XOM": 0.6}, "150% net and 150% gross"),
        ({"AAPL": 0.3, "XOM": 0.2}, "50% net and 50% gross"),
    ],
)
def test_volatility_is_on_the_capital(recent, book, words, unit):
    result = by_sample(recent, {name: unit * weight for name, weight in book.items()})
    risky = {name: weight for name, weight in book.items() if name != "CASH"}
    assert result.volatility == pytest.approx(volatility(recent, risky))
    assert f" at {words}" in result.summary
    assert not result.set_aside


def test_market_values_are_shares_of_the_nav(recent, tmp_path):
    values = BOOK * 2e6
    assert by_sample(recent, values, nav=4e6).volatility == pytest.approx(
        volatility(recent, BOOK / 2)
    )
    with_cash = {**values, "USD": 4e5}
    assert by_sample(recent, with_cash).volatility == pytest.approx(volatility(recent, BOOK))
    assumed = by_sample(recent, values)
    assert assumed.volatility == pytest.approx(volatility(recent, BOOK / 0.9))
    assert "a capital taken as the long side, 1,800,000" in assumed.summary
    values.rename("Market value").rename_axis("Ticker").to_csv(tmp_path / "book.csv")
    study = portdep.Study(recent, weights=tmp_path / "book.csv", nav=4e6, method="sample")
    assert study.diversification().volatility == pytest.approx(volatility(recent, BOOK / 2))
    with pytest.raises(InputError, match="positive number"):
        by_sample(recent, values, nav=0)


def test_a_holdings_figures_do_not_depend_on_what_else_is_held(recent):
    few = diversification(recent, BOOK[["XOM", "CVX"]], groups={})
    many = diversification(recent, BOOK, groups={})
    whole = portdep.forecast(recent)
    for result in (few, many):
        assert result.by_asset.loc["XOM", "volatility"] == pytest.approx(whole.volatility["XOM"])
        assert result.covariance.loc["XOM", "CVX"] == whole.covariance.loc["XOM", "CVX"]
    covariance = whole.covariance.loc[BOOK.index, BOOK.index]
    assert many.volatility == pytest.approx(np.sqrt(252 * BOOK @ covariance @ BOOK))
    assert many.whole_period.volatility == pytest.approx(volatility(recent, BOOK))


def test_bets_are_a_count_and_hedges_are_said_apart(recent):
    table = recent.assign(SHORT=-recent["KO"] + 0.01 * recent["PEP"])
    result = diversification(table, {"KO": 50, "SHORT": 50}, groups={})
    assert 1 <= result.effective_bets <= 2
    assert "Hedges cancel over 99%" in result.summary
    assert "That is one bet" in diversification(table, {"KO": 1}).summary


def test_groups_are_named_by_what_is_held():
    study = portdep.Study(weights={"AAPL": 40, "MSFT": 30, "XOM": 30}, start=2018)
    names = " ".join(study.diversification().by_group["name"])
    assert all((asset in names) == (asset in study.weights) for asset in study.data.assets)


def test_delisted_holdings_are_named_and_do_not_cut_the_newest_rows(sample):
    table = sample[:"2020"].copy()
    table.loc["2020":, ["GE", "RRC"]] = np.nan
    others = dict.fromkeys(["JPM", "KO", "XOM"], 1 / 3)
    assert by_sample(table, others).volatility == pytest.approx(volatility(table, others))
    result = diversification(table, {**others, "GE": 0.1}, groups={})
    assert "after 2020-12-31" in result.summary
    assert "Prices have stopped for GE (2019-12-31)" in result.summary
    assert add_or_drop(table, others).set_aside["RRC"] == "prices have stopped"


@pytest.mark.parametrize("form", ["asset", "series", "holdings", "returns file", "holdings file"])
def test_tracking_error_and_beta_match_the_active_returns(recent, form, tmp_path):
    index = pd.Series({"PEP": 1.0} if form == "asset" else {"PEP": 0.5, "XOM": 0.3, "BAC": 0.2})
    series = (recent[index.index] @ index).rename("Index")
    series.to_csv(tmp_path / "returns.csv")
    index.rename("Weight").rename_axis("Ticker").to_csv(tmp_path / "holdings.csv")
    benchmark = {
        "asset": "PEP",
        "series": series,
        "holdings": index,
        "returns file": tmp_path / "returns.csv",
        "holdings file": tmp_path / "holdings.csv",
    }[form]
    choices = {"weights": BOOK, "benchmark": benchmark, "sectors": SECTORS, "group_by": "sectors"}
    result = portdep.Study(recent, method="sample", **choices).diversification()
    book = recent[BOOK.index] @ BOOK
    active = book - series
    assert result.tracking_error == pytest.approx(active.std() * np.sqrt(252))
    assert result.beta == pytest.approx(book.cov(series) / series.var())
    share = 0.3 * (recent["AAPL"] - series).cov(active) / active.var()
    assert result.active_by_asset.loc["AAPL", "active_risk_share"] == pytest.approx(share)
    assert result.active_by_group["active_risk_share"].sum() == pytest.approx(1)
    assert f"tracking error is {result.tracking_error:.1%}" in result.summary


def test_a_book_that_is_its_benchmark_has_no_tracking_error(recent):
    result = diversification(recent, BOOK, benchmark=BOOK, groups={})
    assert (result.tracking_error, result.beta) == pytest.approx((0, 1), abs=1e-9)
    series = recent[BOOK.index] @ BOOK
    for start in ["2019", "2022-06"]:
        result = diversification(recent, BOOK, benchmark=series[start:], groups={})
        assert (result.tracking_error, result.beta) == pytest.approx((0, 1), abs=0.002)


def test_a_benchmark_that_stopped_is_named(recent):
    result = diversification(recent, BOOK, benchmark=recent.mean(axis=1)[:"2021"], groups={})
    assert "Prices have stopped for the benchmark (2021-12-31)" in result.summary


def test_factors_in_percent_are_refused(recent):
    with pytest.raises(InputError, match="look like percent"):
        exposures(recent, BOOK, 100 * recent[["PEP", "BAC"]])


def test_a_benchmark_that_is_not_there_is_refused(recent):
    with pytest.raises(InputError, match="SPY is not among the assets"):
        diversification(recent, BOOK, benchmark="SPY")


def test_exposures_match_statsmodels(recent):
    factors = recent[["PEP", "BAC", "RRC"]]
    result = exposures(recent, BOOK, list(factors), groups=SECTORS)
    lags = {"maxlags": int(4 * (len(recent) / 100) ** (2 / 9))}
    for weights, betas, errors, r_squared in [
        (BOOK, result.betas, result.errors, result.r_squared),
        (
            BOOK[["XOM", "CVX"]],
            result.by_group.loc["Energy"],
            result.errors_by_group.loc["Energy"],
            result.r_squared_by_group["Energy"],
        ),
    ]:
        fit = sm.OLS(recent[weights.index] @ weights, sm.add_constant(factors)).fit(
            "pinv", "HAC", lags
        )
        assert_allclose(betas, fit.params[betas.index])
        assert_allclose(errors, fit.bse[betas.index])
        assert r_squared == pytest.approx(fit.rsquared)
    assert f"explain {result.r_squared:.0%} of your book's variance" in result.summary


def test_monthly_factors_with_a_risk_free_rate_compound_the_holdings(sample):
    monthly = (1 + sample["2010":"2021"]).resample("ME").prod() - 1
    factors = pd.DataFrame({"Mkt-RF": monthly.mean(axis=1), "RF": np.linspace(0, 0.004, 144)})
    result = exposures(sample, BOOK, factors, groups={})
    excess = monthly[BOOK.index].sub(factors["RF"], axis=0) @ BOOK
    assert result.betas.to_dict() == pytest.approx(
        {"Mkt-RF": np.polyfit(factors["Mkt-RF"], excess, 1)[0]}
    )


def test_a_replay_compounds_the_book_and_finds_its_deepest_fall(sample):
    result = replay(sample, BOOK, [("2020-02-20", "2020-03-23")], groups=SECTORS)
    book = sample[BOOK.index] @ BOOK
    level = (1 + book).cumprod()
    expected = [
        (1 + book["2020-02-20":"2020-03-23"]).prod() - 1,
        (level / level.cummax()).min() - 1,
    ]
    assert_allclose(result.table["result"].head(2), expected)
    assert_allclose(result.by_group.sum(), result.table["result"])
    assert "estimated" not in result.summary


def test_a_holding_that_did_not_exist_keeps_its_weight_and_is_named(sample):
    young = sample.copy()
    young.loc[:"2015", "CVX"] = np.nan
    periods = [("2008-09", "2008-11")]
    result = replay(young, BOOK, periods, worst=0, groups={})
    truth = replay(sample, BOOK, periods, worst=0, groups={})
    assert result.table["result"].iloc[0] == pytest.approx(truth.table["result"].iloc[0], abs=0.05)
    assert "20% of the book is estimated, for lack of prices: CVX" in result.summary


@pytest.mark.parametrize(
    ("weights", "options"),
    [
        (BOOK, {}),
        ({**BOOK, "PEP": -0.5, "CASH": 0.7}, {"benchmark": "BAC"}),
        (BOOK * 1e6, {"nav": 2e6, "method": "sample"}),
    ],
)
def test_each_suggestion_gives_exactly_its_promise(recent, weights, options):
    table = recent.iloc[-400:]
    trades = add_or_drop(table, weights, **options)
    assert trades.rank_by == ("tracking_error" if "benchmark" in options else "volatility")
    for trade in ["add", "top_up", "trim", "swap", "drop"]:
        suggestion = trades.suggestion(trade)
        change = what_if(table, weights, suggestion.weights, groups={}, **options)
        for figure in {"volatility", "effective_bets", trades.rank_by}:
            assert getattr(change.after, figure) == pytest.approx(suggestion.figures[figure])
        assert change.after.net == pytest.approx(change.before.net)
        assert change.after.gross == pytest.approx(change.before.gross)
        assert getattr(trades, trade)[trades.rank_by].is_monotonic_increasing


def test_trades_say_when_nothing_helps(recent):
    trades = add_or_drop(recent, BOOK, benchmark=BOOK)
    assert not trades.suggestions
    assert trades.summary.startswith("No single trade improves")


@pytest.mark.parametrize(
    ("start", "end", "first", "last"),
    [
        ("3y", None, "2019-12-30", "2022-12-28"),
        ("6M", None, "2022-06-29", "2022-12-28"),
        ("ytd", None, "2022-01-03", "2022-12-28"),
        ("1y", "2015", "2015-01-02", "2015-12-31"),
        ("3y", "1y", "2019-12-30", "2021-12-28"),
    ],
)
def test_periods_count_back_from_the_last_row(sample, start, end, first, last):
    assert portdep.Study(start=start, end=end).data.returns.index.equals(sample[first:last].index)


def test_a_year_back_is_twelve_months_and_a_download_reaches_it():
    assert len(portdep.Study(start="1y", end="2021-06", frequency="monthly").returns) == 12
    assert portdep.Spec.of(tickers="KO", start="3y", end=2015).source[0].since < pd.Timestamp(
        "2013"
    )


def test_a_study_replays_the_true_change_across_holidays_and_closing_hours():
    prices = portdep.sample_prices().loc["2019":"2020", ["KO", "PEP", "XOM", "CVX"]]
    prices[["XOM", "CVX"]] = prices[["XOM", "CVX"]].shift(1)  # They close a day behind.
    prices.loc[["2020-03-12", "2020-03-16", "2020-03-17"], "KO"] = np.nan
    study = portdep.Study(prices, {"KO": 1})
    result = study.replay(periods=(("2020-03-11", "2020-03-19"), "ytd"), worst=0)
    ends = prices["KO"][["2020-03-19", "2020-12-31"]].to_numpy()
    starts = prices["KO"][["2020-03-10", "2019-12-31"]].to_numpy()
    assert_allclose(result.table["result"], ends / starts - 1)
    assert "estimated" not in result.summary
    plain = replay(portdep.to_returns(prices), {"KO": 1}, "2020-03", worst=0)
    assert "estimated, for lack of prices: KO" in plain.summary


def test_a_replay_of_months_gives_their_days_and_names_a_holding(sample):
    monthly = portdep.compound(sample, frequency="monthly")
    summary = replay(monthly, {"XOM": 70, "KO": 30}, ("2020-03", "2020-03"), groups={}).summary
    assert summary.startswith("From 2020-03-01 to 2020-03-31")
    assert "points of it in XOM." in summary


@pytest.mark.parametrize(
    ("old", "new", "nav"),
    [
        ({"AAPL": 5e4, "XOM": 5e4}, {"AAPL": 2.5e4, "XOM": 2.5e4}, None),
        ({"AAPL": 5e4, "XOM": 5e4}, {"AAPL": 5e4, "XOM": 5e4, "Cash": 1e5}, None),
        ({"AAPL": 5e4, "XOM": 5e4}, {"AAPL": 25, "XOM": 25}, None),
        ({"AAPL": 12.5, "XOM": 12.5}, {"AAPL": 0.25, "XOM": 0.25}, 25),
        ({"AAPL": 12.5, "XOM": 12.5}, {"AAPL": 6.25, "XOM": 6.25}, 25),
        ({"AAPL": 50, "XOM": 50}, {"AAPL": 0.25, "XOM": 0.25}, None),
    ],
)
def test_selling_half_halves_the_volatility_in_any_units(recent, old, new, nav):
    change = what_if(recent, old, new, nav=nav, groups={}, method="sample")
    assert change.after.volatility == pytest.approx(change.before.volatility / 2)


@pytest.mark.parametrize(
    ("weights", "nav"),
    [({"AAPL": 12.5, "XOM": 7.5}, 25), ({"AAPL": 6e3, "XOM": -6e3, "KO": 1e3, "Cash": 1e3}, 1e3)],
)
def test_a_study_applies_a_suggestion_on_the_same_capital(recent, weights, nav):
    study = portdep.Study(recent.tail(300), weights, nav=nav, method="sample")
    best = study.add_or_drop().suggestions[0]
    assert study.what_if(best.weights).after.volatility == pytest.approx(best.figures["volatility"])


def test_a_benchmarks_series_changes_none_of_the_books_own_figures(recent):
    table = recent[BOOK.index]
    alone = diversification(table, BOOK, groups={})
    beside = diversification(table, BOOK, benchmark=recent.mean(axis=1), groups={})
    pd.testing.assert_frame_equal(beside.by_asset, alone.by_asset)


def test_a_benchmark_that_is_partly_listed_is_no_cash(recent):
    whole = by_sample(recent, BOOK, benchmark={"PEP": 50, "BAC": 50})
    most = by_sample(recent, BOOK, benchmark={"PEP": 40, "BAC": 40})
    assert most.beta == pytest.approx(whole.beta)
    assert "the 80% of the benchmark that is listed" in most.summary
    with pytest.raises(InputError, match="add up to 14%"):
        by_sample(recent, BOOK, benchmark={"PEP": 7.1, "BAC": 6.5})


def test_every_sentence_says_what_it_leaves_out(recent):
    table = recent.tail(300).copy()
    table.iloc[:200, table.columns.get_loc("AAPL")] = np.nan
    book = {"AAPL": 0.3, "XOM": 0.2, "GONE": 0.5}
    drivers = exposures(table, book, ["PEP"])
    for result in [
        replay(table, book),
        add_or_drop(table, book),
        portdep.track_record(table, book),
        drivers,
    ]:
        assert result.summary.endswith("leaves out 50% of the book, for lack of data.")
    assert "AAPL rest on under half" in drivers.summary
