"""Hold a run to its study's limits. One that cannot be checked is never taken as kept."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from portdep._core.text import count, day, listing
from portdep.data.period import limits as period_limits
from portdep.monitor.measuring import last_days, stopped_among
from portdep.monitor.news import title
from portdep.monitor.run import Run
from portdep.monitor.trades import weights_of
from portdep.portfolio.benchmark import with_benchmark
from portdep.study.study import Study

KEPT = "kept"
BREACHED = "breached"
UNCHECKED = "unchecked"

# Of the gross weight, unless max_unmeasured is set. It lets an ordinary position or two be
# delisted without an alarm, at the price of figures that leave that much of the book out.
_MOST_UNMEASURED = 0.10
_MOST_DECIMALS = 6
_OTHERS_NAMED = 3  # Groups over their limit, after the largest.
_ROUNDING = 1e-12  # The shares of a book that is all in one group add up to 1 only within this.


@dataclass(frozen=True)
class Verdict:
    """How a book stands against one limit. `status` is "kept", "breached" or "unchecked"."""

    key: str
    limit: float
    value: float | None
    status: str
    reason: str

    @property
    def line(self) -> str:
        """The verdict as it is printed."""
        label = {KEPT: "Kept", BREACHED: "BREACH", UNCHECKED: "CANNOT CHECK"}[self.status]
        return f"{label} {self.key}: {self.reason}"


def limits_sentence(found: list[Verdict]) -> str:
    """How many limits are breached or cannot be checked, or that all are kept."""
    statuses = [verdict.status for verdict in found]
    if not statuses:
        return "No limits are set."
    if set(statuses) == {KEPT}:
        subjects = {1: "The limit is", 2: "Both limits are"}
        return f"{subjects.get(len(found), f'All {len(found)} limits are')} kept."
    parts = []
    n_breached = statuses.count(BREACHED)
    if n_breached:
        parts.append(f"{count(n_breached, 'limit')} {'is' if n_breached == 1 else 'are'} breached")
    if UNCHECKED in statuses:
        parts.append(f"{count(statuses.count(UNCHECKED), 'limit')} cannot be checked")
    return f"{listing(parts)}."


def _percent(value: float, decimals: int) -> str:
    return f"{value:.{decimals}%}"


def _plain(value: float, decimals: int) -> str:
    return f"{value:.{decimals}f}"


def _compared(
    key: str, limit: float, value: float, subject: str, write: Callable[[float, int], str]
) -> Verdict:
    """The verdict on a figure, with enough decimals to tell it from its limit."""
    is_floor = key.startswith("min_")
    excess = limit - value if is_floor else value - limit
    decimals = next((n for n in range(1, _MOST_DECIMALS) if write(value, n) != write(limit, n)), 1)
    bound = f"{100 * limit:g}%" if write is _percent else f"{limit:g}"
    if excess > _ROUNDING:
        status = BREACHED
        side = "under the minimum" if is_floor else "over the limit"
    else:
        status = KEPT
        side = "against a minimum" if is_floor else "within the limit"
    reason = f"{subject} {write(value, decimals)}, {side} of {bound}."
    return Verdict(key, limit, value, status, reason)


def check_day(study: Study) -> pd.Timestamp:
    """The day from which ages are counted: today, or the study's end if that is earlier."""
    today = pd.Timestamp.now().normalize()
    _, end = period_limits(None, study.spec.end)
    return today if end is None else min(today, end.normalize())


def _benchmark_returns(study: Study) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    """Its members' returns, and their shares of it, which include any that have no prices."""
    data, benchmark = with_benchmark(study.data, study.benchmark)
    assert benchmark is not None
    returns = data.returns.loc[:, data.assets.isin(benchmark.weights.index)]
    return returns, (benchmark.weights.abs() / benchmark.weights.abs().sum()).rename(str)


def _benchmark_doubt(study: Study, allowed: float) -> str | None:
    if study.benchmark is None:
        return "the study has no benchmark."
    returns, shares = _benchmark_returns(study)
    stopped = stopped_among(returns)
    measured = study.risk_model().assets.map(str)
    lacking = shares[shares.index.isin(list(stopped)) | ~shares.index.isin(measured)]
    if lacking.sum() <= allowed + _ROUNDING:
        return None
    if len(shares) == 1 and stopped:
        return f"the benchmark's prices stopped on {min(stopped.values())}."
    return f"{lacking.sum():.1%} of the benchmark has no current prices: {listing(lacking.index)}."


def _age(study: Study, run: Run, limit: float) -> Verdict:
    """That of the oldest among the holdings' last prices, and a benchmark's if it is one series."""
    key = "max_price_age_days"
    today = check_day(study)
    rows = study.all_rows
    rows = rows[pd.DatetimeIndex(rows.index).normalize() <= today]
    if rows.empty:
        return Verdict(key, limit, None, UNCHECKED, f"all the prices are dated after {day(today)}.")
    last = last_days(rows.loc[:, rows.columns.map(str).isin(run.weights) & rows.notna().any()])
    unpriced = [name for name in run.weights if name not in last]
    if study.benchmark is not None:
        returns, shares = _benchmark_returns(study)
        if len(shares) == 1 and shares.index[0] not in last:
            is_among_assets = returns.columns[0] in rows
            last = pd.concat(
                [last, last_days(rows[returns.columns] if is_among_assets else returns)]
            )
    oldest = last.min()
    age = max((today - oldest).days, 0)
    dated = f"{count(age, 'day')} old on {day(today)}"
    if age > limit:
        late = last[(today - last).dt.days > limit].sort_values()
        whose = listing(f"{name} ({day(when)})" for name, when in late.items())
        subject = f"the last price of {whose} is {'up to ' if late.nunique() > 1 else ''}{dated}"
        if len(late) == len(last):
            newest = max((today - last.max()).days, 0)
            subject = (
                f"all prices end by {day(last.max())}, {count(newest, 'day')} before {day(today)}"
            )
        return Verdict(key, limit, age, BREACHED, f"{subject}, over the limit of {limit:g}.")
    if unpriced:
        return Verdict(key, limit, None, UNCHECKED, f"there are no prices for {listing(unpriced)}.")
    return Verdict(
        key, limit, age, KEPT, f"the oldest price is {dated}, within the limit of {limit:g}."
    )


def _group_share(run: Run, limit: float) -> Verdict:
    key = "max_group_share"
    current = [group for group in run.groups if not group.dissolved]
    if run.figures.largest_group_share is None:
        reason = 'the assets form no groups. To limit sectors instead, set group_by = "sectors".'
        if current or run.settings["group_by"] == "sectors":
            reason = "none of the book's risk is in a group or a sector."
        return Verdict(key, limit, None, UNCHECKED, reason)
    largest = max(current, key=lambda group: group.risk_share)
    subject = f"the share of the risk in {title(largest)} is"
    verdict = _compared(key, limit, largest.risk_share, subject, _percent)
    others = [group for group in current if group is not largest and group.risk_share > limit]
    if others:
        others.sort(key=lambda group: -group.risk_share)
        shares = (f"{title(group)} at {group.risk_share:.1%}" for group in others)
        also = listing(shares, _OTHERS_NAMED)
        return Verdict(key, limit, verdict.value, BREACHED, f"{verdict.reason} Also over: {also}.")
    ungrouped = 1 - sum(group.risk_share for group in current)
    if verdict.status == KEPT and largest.risk_share + ungrouped > limit + _ROUNDING:
        names = [name for name in run.weights if name not in run.group_of]
        reason = f"{verdict.reason} But {ungrouped:.1%} is in no group: {listing(names)}."
        return Verdict(key, limit, verdict.value, UNCHECKED, reason)
    return verdict


def _doubted(verdict: Verdict, doubt: str | None) -> Verdict:
    if doubt is None or verdict.status != KEPT:
        return verdict
    reason = f"{verdict.reason} But {doubt}"
    return Verdict(verdict.key, verdict.limit, verdict.value, UNCHECKED, reason)


def verdicts(study: Study, run: Run) -> list[Verdict]:
    """One for each limit that is set."""
    limits = study.spec.limits
    figures = run.figures
    sizes = weights_of(run).abs()
    lacking = sizes[sizes.index.isin([*run.stopped, *run.unmeasured])]
    unmeasured = float(lacking.sum() / sizes.sum())
    allowed = _MOST_UNMEASURED if limits.max_unmeasured is None else limits.max_unmeasured
    doubt = None
    if unmeasured > allowed + _ROUNDING:
        doubt = f"{unmeasured:.1%} of the book has no current prices: {listing(lacking.index)}."

    found = []
    if limits.max_volatility is not None:
        limit = limits.max_volatility
        subject = "the volatility is"
        found.append(_compared("max_volatility", limit, figures.volatility, subject, _percent))
    if limits.max_tracking_error is not None:
        key = "max_tracking_error"
        limit = limits.max_tracking_error
        problem = _benchmark_doubt(study, allowed)
        if figures.tracking_error is None:
            found.append(Verdict(key, limit, None, UNCHECKED, str(problem)))
        else:
            subject = "the tracking error is"
            verdict = _compared(key, limit, figures.tracking_error, subject, _percent)
            found.append(_doubted(verdict, problem))
    if limits.min_bets is not None:
        subject = "the number of bets is"
        found.append(
            _compared("min_bets", limits.min_bets, figures.effective_bets, subject, _plain)
        )
    if limits.max_group_share is not None:
        found.append(_group_share(run, limits.max_group_share))
    found = [_doubted(verdict, doubt) for verdict in found]
    if limits.max_price_age_days is not None:
        found.append(_age(study, run, limits.max_price_age_days))
    if limits.max_unmeasured is not None:
        subject = "the share of the book with no current prices is"
        found.append(_compared("max_unmeasured", allowed, unmeasured, subject, _percent))
    return found
