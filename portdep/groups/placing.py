"""How well each asset fits each group on the raw similarity, given its own noise."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from portdep._core.arrays import Bools, Floats, Ints
from portdep.groups.noise import Noise

# Of the longest history. An asset with more is as well known as any, wherever it lies.
_SHORT_HISTORY = 0.75
_LONG_ENOUGH = 250  # Rows. With a year of days, doubt comes from groups that are alike.
# Standard errors by which an asset must differ from a group's typical member, to rule that out.
_RULING_OUT_ERRORS = 2


def membership(labels: Ints) -> Floats:
    """A row per asset, with a 1 in the column of its group."""
    return np.eye(labels.max() + 1)[labels]


def affinities(hollow: Floats, labels: Ints) -> Floats:
    """Each asset's mean similarity to the other members of each group, or NaN if there are none.

    `hollow` is a similarity with a zero diagonal.
    """
    members = membership(labels)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(hollow @ members / (members.sum(axis=0) - members))


def log_choices(n: Floats | Ints | int, k: Floats | Ints | int) -> Floats:
    """The logarithm of the number of ways to choose k of n."""
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def _medians(values: Floats, labels: Ints, sizes: Ints) -> Floats:
    """The median of each group's values, or 0 if it has none. One sort serves all groups."""
    ordered = values[np.lexsort([values, labels])]
    starts = np.cumsum(sizes) - sizes
    middles = (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2
    return np.where(sizes > 0, middles, 0)


@dataclass(frozen=True)
class Fit:
    """Assets against groups.

    Attributes
    ----------
    affinity : ndarray
        By asset and group, with 0 where the group has no other member.
    cohesion : ndarray
        The median affinity of each group's members to it, and at least 0.
    spread : ndarray
        The standard error of an affinity to each group, as a share of that of one pair. Members
        that move together repeat each other's errors.
    """

    sizes: Ints
    affinity: Floats
    cohesion: Floats
    spread: Floats

    @classmethod
    def of(cls, similarity: Floats, labels: Ints) -> "Fit":
        """Measure every asset against every group."""
        hollow = similarity.copy()
        np.fill_diagonal(hollow, 0)
        affinity = np.nan_to_num(affinities(hollow, labels))
        sizes = np.bincount(labels)
        own = affinity[np.arange(len(labels)), labels]
        cohesion = np.maximum(_medians(own, labels, sizes), 0)
        spread = np.sqrt(cohesion + (1 - cohesion) / np.maximum(sizes - 1, 1))
        return cls(sizes, affinity, cohesion, spread)


def too_short_to_place(similarity: Floats, labels: Ints, noise: Noise, n_rows: Floats) -> Bools:
    """The assets that could as well be typical members of another group, for want of history.

    An asset that lies between two groups is not one of them if its history is long enough to show
    that. Nor is one whose two groups even the longest history would not tell apart.
    """
    fit = Fit.of(similarity, labels)
    is_group = fit.sizes > 1
    affinity = fit.affinity * is_group
    between = membership(labels).T @ affinity / fit.sizes[:, None]
    # By asset and rival group: how much closer it is to its own, and a rival member would be.
    lead = affinity[np.arange(len(labels)), labels][:, None] - affinity
    across = between.T[labels]
    rival_lead = across - fit.cohesion
    variances = fit.spread**2 * is_group
    spread = np.sqrt(np.maximum(variances[labels, None] + variances - 2 * across, 0))
    margin = _RULING_OUT_ERRORS * noise.by_asset[:, None] * spread
    history = n_rows / n_rows.max()
    margin_if_long = margin * np.sqrt(history)[:, None]

    is_rival = is_group & (np.arange(len(is_group)) != labels[:, None])
    could_be = is_rival & (lead - rival_lead < margin) & (-rival_lead > margin_if_long)
    is_short = (history < _SHORT_HISTORY) & (n_rows < _LONG_ENOUGH)
    return np.asarray(could_be.any(axis=1) & is_short)
