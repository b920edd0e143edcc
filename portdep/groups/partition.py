"""Divide assets into groups, from a matrix of their similarity, with no number of groups given.

docs/methods.md has what each step is worth, which tests/benchmarks/groups.py measures.
"""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from portdep._core.arrays import Bools, Floats, Ints
from portdep._stats.market import partial_correlation
from portdep.groups.noise import Noise
from portdep.groups.placing import Fit, log_choices, membership

_REST = 0  # The label of the assets that are in no group yet.
_LARGEST_LOADING = 0.9999  # Leaves an asset that is the market a residual to divide by.

# The cap is no lower than the last of these, so later factors stay whole. This and `_RESOLUTION`
# were chosen on S&P 500 stocks up to 2014, from 50 of them to all.
_LEVELLED_FACTORS = 5
_SUBSPACE_STEPS = 6  # The cap needs only rough eigenvectors, and each step costs O(N²).
_EDGE_MARGIN = 1.1  # In a finite sample, the largest eigenvalue of noise can pass the edge.
_DEEPEST_CUT = 10  # No factor is cut by more than this ratio, or a dominant split would vanish.

# The bar for sharing a group, in standard deviations above the mean pair. A higher bar makes more
# and smaller groups.
_RESOLUTION = 0.4
_LEAST_GAIN = 1e-9  # Rounding must not move an asset to and fro.

# What chance can score is widened by a factor, for the errors that pairs share through their
# assets' loadings, and by one standard error, which matters where there are few subsets to search.
_CHANCE_FACTOR = 1.25
_CHANCE_MARGIN = 1
# Pieces of one group have common moves that are correlated near 1. Two groups whose moves are far
# from that need only this share of the evidence, which a few years of months can give.
_UNLIKE_CORRELATION = 0.65
_UNLIKE_EVIDENCE = 2 / 3
# Among more than a few groups, some two are close by chance, so they too need only a share. At 2/3,
# the market around one real group is often left in pieces.
_FEW_GROUPS = 5
_EVIDENCE_AMONG_MANY = 0.75

# An asset's affinity to a group, as a share of the members' own. The loose bar only keeps out an
# asset that has little to do with the group. The tight one is for joining on raw similarity, where
# the market alone brings every asset part of the way.
_LOOSE_FIT = 0.25
_TIGHT_FIT = 0.75
_JOINING_ERRORS = 2  # In standard errors, so that unrelated assets do not form a group.
# Over the number of assets. Calming spares the common move, which lifts the similarity of a few
# unrelated assets. It was chosen on one pair among eight of them.
_COHESION_ALLOWANCE = 0.5
# A member leaves if it follows its own group's move less than this share as well as another's. Near
# 1, the group that is most like the market would draw stocks out of their sectors.
_LEAVING_SHARE = 0.8
_LEAST_GROUP_VARIANCE = 1e-9  # Members can cancel each other.


def beyond_market(similarity: Floats) -> Floats:
    """The partial correlation given the average asset, with a zero diagonal.

    The first principal component would not do: it can be the very split that is being sought.
    """
    totals = similarity.sum(axis=0)
    market_variance = max(totals.sum(), 1.0)  # Hedges can cancel it, so it is at least one asset's.
    loadings = np.clip(totals / np.sqrt(market_variance), -_LARGEST_LOADING, _LARGEST_LOADING)
    partial = partial_correlation(similarity, loadings[:, None])
    # Pairs that are measured on different rows can give a partial correlation far beyond 1.
    return np.clip(partial, -1, 1, out=partial)


def _renumbered(labels: Ints) -> Ints:
    """Close the numbering up, with each lone asset put among the rest."""
    labels = np.where(np.bincount(labels)[labels] > 1, labels, _REST)
    return np.unique(np.r_[_REST, labels], return_inverse=True)[1][1:]


def _levelled(partial: Floats, noise: float) -> Floats:
    """Cap the strongest factors that remain beyond the market.

    This protects sectors from being joined by a style, such as defensive against cyclical, and a
    small group from being hidden by a large one.
    """
    n_assets = len(partial)
    width = min(n_assets, 2 * _LEVELLED_FACTORS)  # Spare vectors speed the iteration up.
    basis = np.random.default_rng(0).standard_normal((n_assets, width))
    for _ in range(_SUBSPACE_STEPS):
        basis = np.linalg.qr(partial @ basis + basis)[0]
    values, rotation = np.linalg.eigh(basis.T @ partial @ basis)
    leading = values[-_LEVELLED_FACTORS:]
    noise_edge = (1 + noise * n_assets**0.5) ** 2  # Marchenko and Pastur's, for a unit diagonal.
    signal = leading[leading + 1 > _EDGE_MARGIN * noise_edge]
    if len(signal) < 2:
        return partial
    cap = max(signal[0], signal[-1] / _DEEPEST_CUT)
    loadings = basis @ rotation * np.sqrt(np.maximum(values - cap, 0))
    # Scaling what is left back to unit variances would lift the capped factors again.
    levelled: Floats = partial - loadings @ loadings.T
    np.fill_diagonal(levelled, 0)
    return levelled


def _surplus(partial: Floats) -> Floats:
    """By how much each pair passes the bar for sharing a group, with a zero diagonal."""
    pairs = squareform(partial, checks=False)
    surplus: Floats = partial - (pairs.mean() + _RESOLUTION * pairs.std())
    np.fill_diagonal(surplus, 0)
    return surplus


def _branches(surplus: Floats) -> Ints:
    """Join groups by average linkage, while their mean pair passes the bar."""
    pairs = squareform(surplus, checks=False)
    closest = pairs.max()
    tree = hierarchy.linkage(closest - pairs, "average")
    return np.asarray(hierarchy.fcluster(tree, closest, "distance"))


def _refined(surplus: Floats, labels: Ints) -> Ints:
    """Move one asset at a time to the group with which it has the most surplus, until none gains.

    A tree cannot undo an early merge that noise made. Each move raises the total surplus within
    groups, so the moves cannot cycle.
    """
    labels = labels.copy()
    assets = np.arange(len(labels))
    totals = membership(labels).T @ surplus  # By group and asset.
    totals[_REST] = 0  # The rest share nothing, so an asset with no surplus anywhere goes there.
    while True:
        movers = np.flatnonzero(totals.max(axis=0) > totals[labels, assets] + _LEAST_GAIN)
        if not len(movers):
            return labels
        for asset in movers:
            totals[labels[asset]] -= surplus[asset]
            labels[asset] = totals[:, asset].argmax()
            totals[labels[asset]] += surplus[asset]
            totals[_REST] = 0


def _trimmed(partial: Floats, labels: Ints) -> Ints:
    """Hold each asset to its group's own standard, where the bar was the same for all groups.

    This protects a tight group from outsiders that pass the bar by chance. It also lets a lone
    asset join the one member that it follows closely, as an option follows its underlying.
    """
    assets = np.arange(len(labels))
    # Taking out the average asset leaves the mean pair below zero, and far below among few assets.
    centred = partial - partial.sum() / (len(labels) * (len(labels) - 1))
    np.fill_diagonal(centred, 0)
    while True:  # Outsiders lower the standard, so it rises as they leave.
        fit = Fit.of(centred, labels)
        is_loose = fit.affinity[assets, labels] < _LOOSE_FIT * fit.cohesion[labels]
        if (labels[is_loose] == _REST).all():
            break
        labels = _renumbered(np.where(is_loose, _REST, labels))
    closest = centred.argmax(axis=1)
    is_tight = centred[assets, closest] >= _TIGHT_FIT * fit.cohesion[labels[closest]]
    return np.where((labels == _REST) & is_tight, labels[closest], labels)


def _separations(sums: Floats, variances: Floats, sizes: Floats) -> Floats:
    """How far apart each two groups are, as a multiple of what chance gives, or inf if unknown.

    `sums` has the total similarity between each two groups, and `variances` the total of its
    pairs' error variances. The best of C subsets of noise scores about √(2 ln C) standard errors.
    """
    pairs_within = (sizes * (sizes - 1) / 2)[:, None]
    pairs_across = np.outer(sizes, sizes)
    with np.errstate(invalid="ignore", divide="ignore"):
        contrast = sums.diagonal()[:, None] / 2 / pairs_within - sums / pairs_across
        variance_within = variances.diagonal()[:, None] / 2 / pairs_within**2
        error = np.sqrt(variance_within + variances / pairs_across**2)
        best_of_noise = np.sqrt(2 * log_choices(sizes[:, None] + sizes, sizes))
        scores = contrast / error / (_CHANCE_FACTOR * best_of_noise + _CHANCE_MARGIN)
    separations: Floats = np.fmax(scores, scores.T)  # It is enough that one of the two stands out.
    separations[np.isnan(separations)] = np.inf
    np.fill_diagonal(separations, np.inf)
    return separations


def _are_unlike(sums: Floats, variances: Floats, sizes: Floats) -> Bools:
    """Which two groups each have a common move, and a different one, by their raw similarity."""
    with np.errstate(invalid="ignore", divide="ignore"):
        cohesion = sums.diagonal() / (sizes * (sizes - 1))
        moves = cohesion > np.sqrt(variances.diagonal() / (sizes * (sizes - 1)))
        correlations = sums / np.outer(sizes, sizes) / np.sqrt(np.outer(cohesion, cohesion))
    return np.asarray(np.outer(moves, moves) & (correlations < _UNLIKE_CORRELATION))


def _distinct(similarity: Floats, partial: Floats, labels: Ints, variances: Floats) -> Ints:
    """Merge groups, and the rest, while two differ by no more than a search through noise finds.

    This protects a large uniform group, such as the market around one real group, from being
    reported as the many pieces into which a tree cuts it. The last two are never merged: whether
    there are groups at all is for the test to say, which has more power.
    """
    members = membership(labels)
    sizes = members.sum(axis=0)
    totals = np.array([members.T @ pairs @ members for pairs in (similarity, partial, variances)])
    raw_sums, sums, variance_sums = totals
    raw_sums -= np.diag(similarity.diagonal() @ members)
    while np.count_nonzero(sizes > 1) > 2:
        separations = _separations(sums, variance_sums, sizes)
        separations[_are_unlike(raw_sums, variance_sums, sizes)] /= _UNLIKE_EVIDENCE
        kept, merged = sorted(divmod(int(separations.argmin()), len(sizes)))
        is_many = np.count_nonzero(sizes > 1) > _FEW_GROUPS
        if separations[kept, merged] > (_EVIDENCE_AMONG_MANY if is_many else 1):
            break
        labels = np.where(labels == merged, kept, labels)
        totals[:, kept] += totals[:, merged]
        totals[:, :, kept] += totals[:, :, merged]
        totals[:, merged] = 0
        totals[:, :, merged] = 0
        sizes[kept] += sizes[merged]
        sizes[merged] = 0
    return _renumbered(labels)


def _are_cohesive(fit: Fit, noise: Noise) -> Bools:
    """Which groups move together more than the best of as many unrelated assets would."""
    n_pairs = np.maximum(fit.sizes * (fit.sizes - 1) / 2, 1)
    best_of_noise = np.sqrt(2 * log_choices(len(fit.affinity), fit.sizes) / n_pairs)
    chance = noise.typical * np.maximum(best_of_noise, _JOINING_ERRORS * fit.spread)
    return np.asarray(fit.cohesion > chance + _COHESION_ALLOWANCE / len(fit.affinity))


def _settled(similarity: Floats, labels: Ints, apart: Bools, noise: Noise) -> Ints:
    """Place the rest, and check every member, on the raw similarity.

    The rest can be one group, so large that it was taken out as the market, or unrelated assets.
    This protects against calling either the other, and against keeping in a group an asset that
    shares its residual although it moves against it, or far more with another.
    """
    rest = labels == _REST
    labels = np.where(rest & apart, labels.max() + 1, labels)
    assets = np.arange(len(labels))
    fit = Fit.of(similarity, labels)
    n_groups = len(fit.sizes)
    is_cohesive = _are_cohesive(fit, noise)
    beyond_chance = fit.affinity - _JOINING_ERRORS * noise.by_asset[:, None] * fit.spread
    # A lower bound on the correlation with each group's common move. By affinity alone, a tight
    # group would be the closest to every asset that shares the market with it.
    following = beyond_chance / np.sqrt(np.maximum(fit.cohesion, _LEAST_GROUP_VARIANCE))
    is_near = is_cohesive & (fit.affinity >= _LOOSE_FIT * fit.cohesion)
    is_member = ~rest & is_near[assets, labels]

    is_open = np.isin(np.arange(n_groups), labels[rest])
    is_tight = fit.affinity >= _TIGHT_FIT * fit.cohesion
    admits_outsider = (beyond_chance >= 0) & (is_open | is_tight)
    # An outsider that any group admits may choose among all. Otherwise it would go to the weakest
    # group, whose bar is the lowest.
    may_choose = is_member | (is_near & admits_outsider).any(axis=1)
    offers = np.where(is_near & may_choose[:, None], following, -np.inf)
    stays = is_member & (following[assets, labels] >= _LEAVING_SHARE * offers.max(axis=1))
    is_deserted = ~is_open & (np.bincount(labels[stays], minlength=n_groups) < 2)
    stays &= ~is_deserted[labels]
    offers[:, is_deserted] = -np.inf
    labels = np.where(stays, labels, offers.argmax(axis=1))
    alone = np.isneginf(offers.max(axis=1))
    labels[alone] = n_groups + np.arange(alone.sum())
    return np.unique(labels, return_inverse=True)[1]


def partition(similarity: Floats, apart: Bools, noise: Noise, resampled: bool = False) -> Ints:
    """Each asset's group, numbered from 0.

    `apart` marks the assets that stand apart from the first factor, as bonds do from stocks. A
    `resampled` matrix has the sample's error variance and as much again of its own.
    """
    partial = beyond_market(similarity)
    levelled = _levelled(partial, noise.typical)
    surplus = _surplus(levelled)
    labels = _renumbered(_refined(surplus, _branches(surplus)))
    labels = _trimmed(levelled, labels)
    variances = 2 * noise.variances if resampled else noise.variances
    labels = _distinct(similarity, partial, labels, variances)
    return _settled(similarity, labels, apart, noise)
