"""Which denoiser to trust on these returns."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, Seed, seed_of
from portdep._core.errors import InputError, SingularMatrixError
from portdep._core.options import choose, whole_number
from portdep._core.parallel import spread
from portdep._core.text import count, listing
from portdep._stats.pvalues import resampling_pvalue
from portdep.data.checks import MAX_ASSETS
from portdep.data.dataset import Dataset, Returns
from portdep.data.ragged import usable_by_name
from portdep.data.timeline import planned
from portdep.denoising.bootstraps import Bootstraps, drawn_window
from portdep.denoising.cost import require_affordable_comparison
from portdep.denoising.distances import expected_kl
from portdep.denoising.folds import fit_window
from portdep.denoising.methods import DENOISERS, Denoiser, Method, denoiser_of
from portdep.denoising.plan import Plan
from portdep.denoising.scores import score
from portdep.denoising.titles import title_of
from portdep.denoising.verdict import Stability

Methods = Method | Sequence[Method] | Mapping[str, Method] | None

REPLICAS = {
    "blocks": "separate windows",
    "bootstrap": "bootstraps of the whole history",
    "whole_sample": "bootstraps of the whole sample",
}

# Each bootstrap is a fit of every method on all the rows. Beside a walk forward they are an extra,
# and without one they are all the evidence.
_BOOTSTRAPS_BESIDE_FOLDS = 10
_BOOTSTRAPS_ALONE = 100
SAMPLED_ASSETS = 1000  # The cost grows with their square, and the ranking hardly changes.
_SIGN_FLIPS = 9999  # With the data itself, p-values come in steps of 0.0001.
_TIE_LEVEL = 0.025  # One side of a two-sided test at 5%.


def _denoisers(methods: Methods) -> list[Denoiser]:
    if methods is None:
        return list(DENOISERS.values())
    if isinstance(methods, Mapping):
        denoisers = [denoiser_of(method, str(name)) for name, method in methods.items()]
    elif isinstance(methods, str | Denoiser) or callable(methods):
        denoisers = [denoiser_of(methods)]
    else:
        denoisers = [denoiser_of(method) for method in methods]
    names = {denoiser.name for denoiser in denoisers}
    if not denoisers or len(names) < len(denoisers):
        raise InputError("Give one or more methods with different names. A dict can name them.")
    return denoisers


def _sizes_note(sizes: list[int], n_assets: int, n_shared: int) -> list[str]:
    """How folds and replicas with unequal numbers of assets were compared."""
    if min(sizes) == n_shared == n_assets:
        return []
    return [
        f"Each trial uses the assets that have all of its rows, {min(sizes):,} to {max(sizes):,}, "
        f"and its errors are scaled to {n_assets:,}. Instability is measured on the "
        f"{n_shared:,} assets that all periods share."
    ]


def _compare(
    denoisers: list[Denoiser],
    plan: Plan | None,
    bootstraps: Bootstraps | None,
    per_year: float,
    seed: int,
    executor: Executor | None,
) -> tuple[pd.DataFrame, Floats]:
    """The table of figures, and the held-out losses with a row per fold and a column per method."""
    tasks: list[tuple[Any, ...]] = []
    shapes = []
    n_replicas = 0
    if plan:
        tasks += [(denoisers, plan.rows, stretch.window, seed) for stretch in plan.stretches]
        shapes += plan.shapes
        n_replicas += sum(stretch.shared is not None for stretch in plan.stretches)
    if bootstraps:
        cuts = [partial(drawn_window, days) for days in bootstraps.draws]
        tasks += [(denoisers, bootstraps.rows, cut, seed) for cut in cuts]
        shapes += [bootstraps.rows.shape] * len(cuts)
        n_replicas += len(cuts)
    require_affordable_comparison(denoisers, shapes, n_replicas, executor)

    by_window = list(spread(fit_window, tasks, "Comparing denoisers", executor))
    replicas = [kept for kept, _ in by_window if kept]
    folds = [held_out for _, held_out in by_window if held_out]
    by_method = [
        ([replica[i] for replica in replicas], [fold[i] for fold in folds], per_year)
        for i in range(len(denoisers))
    ]
    names = pd.Index([denoiser.name for denoiser in denoisers], name="method")
    table = pd.DataFrame(list(spread(score, by_method, "Scoring denoisers")), names)
    if np.isinf(table["held_out_loss" if folds else "instability"]).all():
        raise SingularMatrixError(
            f"Every matrix from {listing(names)} is singular here. Add a denoiser such as clip."
        )
    return table, np.array([[held_out.loss for held_out in fold] for fold in folds])


def _ties(losses: pd.DataFrame, best: str, seed: int) -> list[str]:
    """A sign-flip test of each method's gaps from the best, in which the market's swings cancel.

    A t-test would excuse a method for one disastrous fold, which widens its standard error.
    """
    finite = losses.loc[:, losses.max() < np.inf]
    gaps = finite.drop(columns=best).sub(losses[best], axis=0)
    flips = np.random.default_rng(seed).integers(2, size=(_SIGN_FLIPS, len(losses)))
    # Flipping some gaps changes their total by −2 times their sum. The data has a change of 0.
    changes = -2 * (flips @ gaps.to_numpy())
    tied = [resampling_pvalue(null, 0.0) > _TIE_LEVEL for null in changes.T]
    return list(gaps.mean().loc[tied].sort_values().index)


def _singular_notes(
    table: pd.DataFrame, shape: tuple[int, int], bootstraps: Bootstraps | None
) -> list[str]:
    """Why any of the figures is not finite. `shape` is that of the widest fit on plain rows."""
    n_rows, n_assets = shape
    no_cause = "some assets are exact combinations of others"
    fold_cause = None
    if n_rows <= n_assets:
        fold_cause = f"{count(n_rows, 'row')} are too few for {count(n_assets, 'asset')}"
    replica_cause = fold_cause
    if bootstraps and bootstraps.fewest_distinct_rows <= bootstraps.rows.shape[1]:
        replica_cause = (
            f"a bootstrap's {bootstraps.fewest_distinct_rows:,} different rows are too few for "
            f"{count(bootstraps.rows.shape[1], 'asset')}"
        )
    notes = []
    if np.isinf(table["information_lost"]).all():
        cause = replica_cause or no_cause
        notes.append(
            f"Information lost is infinite, since the raw matrix cannot be inverted: {cause}."
        )
    figures = table.filter(["instability", "held_out_loss"])
    singular = table.index[figures.max(axis=1) == np.inf]
    if len(singular):
        names = f"{listing(map(title_of, singular))} ({fold_cause or replica_cause or no_cause})"
        notes.append(f"These give a matrix that cannot be inverted, and so no scores: {names}.")
    return notes


def _on_whole_sample(
    data: Dataset,
    denoisers: list[Denoiser],
    bootstraps: Bootstraps,
    seed: int,
    executor: Executor | None,
) -> Stability:
    """Tumminello, Lillo and Mantegna's protocol, which holds out no row."""
    table, _ = _compare(denoisers, None, bootstraps, data.per_year, seed, executor)
    n_rows, n_assets = bootstraps.rows.shape
    expected = expected_kl(n_assets, n_rows)
    design = (
        f"{bootstraps.coverage} Each fit sees {count(n_rows, 'row')}, drawn from those with "
        "replacement. The standard errors are those of the draws, for this one sample."
    )
    return Stability(
        table=table,
        best=None,
        ties=[],
        losses=pd.DataFrame(columns=table.index, dtype=float),
        expected=expected,
        ideal_information_lost=expected.sample_to_true + bootstraps.added_noise(),
        window=n_rows,
        hold=0,
        replicas="whole_sample",
        n_replicas=len(bootstraps.draws),
        coverage=bootstraps.coverage,
        set_aside=bootstraps.set_aside,
        notes=[design, *_singular_notes(table, (n_rows, n_assets), bootstraps), *data.notes],
    )


def _walking_forward(
    data: Dataset,
    denoisers: list[Denoiser],
    *,
    window: int | None,
    hold: int | None,
    draw: Callable[..., Bootstraps] | None,
    seed: int,
    executor: Executor | None,
) -> Stability:
    """Score each fit on the rows after it. The replicas are windows, unless `draw` makes them."""
    make_plan = partial(
        Plan.of,
        window=window,
        hold=hold,
        n_denoisers=len(denoisers),
        with_replicas=draw is None,
    )
    plan = planned(data, make_plan)
    bootstraps = None
    replica_shapes = [
        (plan.window, len(one.shared)) for one in plan.stretches if one.shared is not None
    ]
    if draw is not None:
        bootstraps = draw(data.select(plan.coverage.assets), default=_BOOTSTRAPS_BESIDE_FOLDS)
        replica_shapes = [bootstraps.rows.shape] * len(bootstraps.draws)
    n_replica_rows, n_shared = replica_shapes[0]
    expected = expected_kl(n_shared, n_replica_rows)
    replicas = "bootstrap" if bootstraps else "blocks"

    table, by_fold = _compare(denoisers, plan, bootstraps, plan.per_year, seed, executor)
    added_noise = bootstraps.added_noise() if bootstraps else 0.0
    losses = pd.DataFrame(by_fold, plan.first_held_out, table.index)
    best = str(table["held_out_loss"].idxmin())
    design = (
        f"{plan.coverage} Each fit sees {count(plan.window, 'row')} and is scored on the next "
        f"{plan.hold:,}. Instability is measured on {len(replica_shapes)} {REPLICAS[replicas]}."
    )
    sizes = plan.scored_sizes
    return Stability(
        table=table,
        best=best,
        ties=_ties(losses, best, seed),
        losses=losses,
        expected=expected,
        ideal_information_lost=expected.sample_to_true + added_noise,
        window=plan.window,
        hold=plan.hold,
        replicas=replicas,
        n_replicas=len(replica_shapes),
        coverage=plan.coverage,
        set_aside=plan.set_aside,
        notes=[
            design,
            *_sizes_note(sizes, len(plan.coverage.assets), n_shared),
            *_singular_notes(table, (plan.window, max(sizes)), bootstraps),
            *data.notes,
        ],
    )


def _left_out(data: Dataset, max_assets: int | None, seed: int) -> pd.Index:
    """The assets that a random sample of `max_assets` lacks, whatever the order of the columns."""
    if max_assets is None or len(data.assets) <= whole_number(
        max_assets, "max_assets", 2, MAX_ASSETS
    ):
        return data.assets[:0]
    assets = usable_by_name(data)[0].columns
    return assets[np.sort(np.random.default_rng(seed).permutation(len(assets))[max_assets:])]


def _of_sample(result: Stability, given: Dataset, left_out: pd.Index) -> Stability:
    """A result on a sample of the assets, made to say so."""
    n_sampled = len(given.assets) - len(left_out)
    note = (
        f"A random sample of {n_sampled:,} of the {len(given.assets):,} assets stands for all, "
        "and the figures are the sample's. To use more, set max_assets=... (--max-assets)."
    )
    return replace(
        result,
        coverage=replace(result.coverage, given_shape=given.returns.shape),
        set_aside={**result.set_aside, **dict.fromkeys(left_out, "not in the random sample")},
        notes=[note, *result.notes],
    )


def _wants_whole_sample(n_rows: int, replicas: str, window: int | None, hold: int | None) -> bool:
    """A window of all the rows can mean nothing else."""
    if replicas != "whole_sample" and window != n_rows:
        if isinstance(window, int | np.integer) and window > n_rows // 2:
            raise InputError(
                f"window, for two replicas in {count(n_rows, 'row')}, must be at most "
                f"{n_rows // 2:,}, not {window}. To bootstrap the whole sample, set it to {n_rows}."
            )
        return False
    if hold is not None or window not in (None, n_rows):
        raise InputError(
            f"Bootstraps of the whole sample fit on all {count(n_rows, 'row')} and hold none out. "
            "Give no hold and no other window."
        )
    return True


def stability(
    returns: Returns,
    methods: Methods = None,
    *,
    window: int | None = None,
    hold: int | None = None,
    replicas: str = "blocks",
    n_replicas: int | None = None,
    max_assets: int | None = SAMPLED_ASSETS,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> Stability:
    """Compare denoisers by their stability, the information they lose, and their held-out loss.

    Each method F is fitted on a window of rows and scored on the rows that follow, walking forward.
    Windows that do not overlap are the replicas. Instability is the mean K(F(Cᵢ), F(Cⱼ)),
    information lost is the mean K(Cᵢ, F(Cᵢ)), and held-out loss is ½[ln|F(C)| + tr(F(C)⁻¹C_test)].

    Parameters
    ----------
    returns : DataFrame, ndarray or Dataset
        With gaps, each fold uses the assets that have all of its rows, and its losses are scaled
        to the number of assets in all. Replicas are compared on the assets that they share.
    methods : sequence or mapping, optional
        Keys of `DENOISERS`, or your own functions from a DataFrame of returns to a correlation or
        covariance. A mapping names them. The default is all of `DENOISERS`.
    window : int, optional
        Rows in each fit. The default is a year, or twice the number of assets if that is more, but
        at most a third of the rows. It is shortened if many assets' histories need that. A window
        of all the rows means ``replicas="whole_sample"``.
    hold : int, optional
        Rows on which each fit is scored. The default is half a window, or a quarter on a short
        history.
    replicas : {"blocks", "bootstrap", "whole_sample"}
        ``whole_sample`` is Tumminello, Lillo and Mantegna's protocol: the replicas are bootstraps
        of all the rows, and none is held out, so no method is named the best. ``bootstrap`` has
        such replicas beside the same held-out figures as ``blocks``. A bootstrap holds only 63% of
        the days, so it overstates the KL figures, the more so the more assets there are.
    n_replicas : int, optional
        The number of bootstraps, up to 1,000. The default is 100 for ``whole_sample`` and 10 for
        ``bootstrap``, or as many as fit in 2 GB.
    max_assets : int or None
        With more assets, a random sample of this many stands for them, and the notes say so.
        None uses all the assets.
    rng : int or Generator
        The seed of that sample, of the bootstraps, and of the methods that resample.
    executor : concurrent.futures.Executor, optional
        Runs the windows.

    Returns
    -------
    Stability

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> stability(returns, ["sample", "ledoit_wolf"]).best
    'ledoit_wolf'
    """
    given = Dataset.of(returns)
    denoisers = _denoisers(methods)
    choose(REPLICAS, replicas, "kind of replica")
    seed = seed_of(rng)
    left_out = _left_out(given, max_assets, seed)
    is_sample = len(left_out) > 0
    data = given.select(given.assets[~given.assets.isin(left_out)]) if is_sample else given
    draw = partial(Bootstraps.of, n_draws=n_replicas, n_denoisers=len(denoisers), seed=seed)
    if _wants_whole_sample(len(data.returns), replicas, window, hold):
        whole = draw(data, default=_BOOTSTRAPS_ALONE)
        result = _on_whole_sample(data, denoisers, whole, seed, executor)
    elif n_replicas is not None and replicas == "blocks":
        raise InputError(
            'n_replicas counts bootstraps, so it needs replicas="bootstrap" or "whole_sample".'
        )
    else:
        result = _walking_forward(
            data,
            denoisers,
            window=window,
            hold=hold,
            draw=draw if replicas == "bootstrap" else None,
            seed=seed,
            executor=executor,
        )
    return _of_sample(result, given, left_out) if is_sample else result
