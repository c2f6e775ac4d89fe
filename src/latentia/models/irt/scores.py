"""People's traits, estimated from their answers. Traits are standard normal and uncorrelated."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from latentia.engine.algebra import invert
from latentia.engine.compute.parallel import on_threads
from latentia.engine.protocols import Floats, Integers
from latentia.engine.quasi_newton import lbfgs
from latentia.engine.sample import Sample
from latentia.families.item_response import ItemResponse
from latentia.gates.quadrature import normal_weights
from latentia.models.irt.options import Scoring
from latentia.models.irt.posteriors import Posteriors

NUDGE = 1e-6
CURVE_CELLS = 2**17
SLIGHT = 0.1  # of the information on the direction that a person's items cover best


class TraitEstimates(NamedTuple):
    """Estimates, shape (rows, traits), and the covariance matrix of each one's error.

    ``unmeasured`` projects on the directions that a person's answers say nothing about.
    """

    traits: Floats
    covariances: Floats
    unmeasured: Floats | None = None


def estimate_traits(
    family: ItemResponse, table: Floats, codes: Floats, method: Scoring
) -> TraitEstimates:
    """The posterior's mean or mode, or the weighted likelihood's maximum."""
    traits, covariances, _ = posterior_moments(family, Posteriors(family, table, codes))
    if method == "wle":
        return weighted_likelihood(family, table, codes, traits)
    if method == "map":
        traits, covariances = _modes(family, table, codes, traits, method)
    return TraitEstimates(traits, covariances)


def posterior_moments(family: ItemResponse, posteriors: Posteriors) -> TraitEstimates:
    means, covariances = posteriors.by_row(
        lambda patch: _moments(family.nodes[patch.nodes], patch.shares)[:2]
    )
    return TraitEstimates(means, covariances)


def weighted_likelihood(
    family: ItemResponse, table: Floats, codes: Floats, start: Floats
) -> TraitEstimates:
    """Each person's WLE in the directions that their items measure.

    The weight is the root of the information's determinant. Without a prior, the tiny
    cross-loadings of one scale would place someone who skipped the other tens of SDs out on it.
    """
    k, slopes = family.n_traits, table[0, :, : family.n_traits]
    outer = slopes[:, :, None] * slopes[:, None]
    information = np.tensordot(~np.isnan(codes), outer, axes=1)
    unit = np.linalg.inv(np.linalg.cholesky(outer.sum(axis=0) + 1e-9 * np.eye(k)))
    cover = np.linalg.eigvalsh(unit @ information @ unit.T)
    ranks = (cover > np.maximum(SLIGHT * cover[:, -1:], 1e-9)).sum(axis=1)

    traits, covariances = np.zeros_like(start), np.zeros_like(information)
    whole = ranks == k
    unmeasured = np.eye(k) * ~whole[:, None, None]
    traits[whole], covariances[whole] = _modes(family, table, codes[whole], start[whole], "wle")
    partial = np.flatnonzero(~whole & (ranks > 0))
    patterns, pattern = np.unique(np.isnan(codes[partial]), axis=0, return_inverse=True)
    for who in (partial[pattern == number] for number in range(len(patterns))):
        basis = np.linalg.eigh(information[who[0]])[1][:, -ranks[who[0]] :]
        fewer = ItemResponse(family.models, family.levels, family.nodes @ basis)
        reduced = np.dstack([(slopes @ basis)[None], table[..., k:]])
        points, spread = _modes(fewer, reduced, codes[who], start[who] @ basis, "wle")
        traits[who], covariances[who] = points @ basis.T, basis @ spread @ basis.T
        unmeasured[who] -= basis @ basis.T
    return TraitEstimates(traits, covariances + unmeasured, unmeasured)


def _modes(
    family: ItemResponse, table: Floats, codes: Floats, start: Floats, method: Scoring
) -> tuple[Floats, Floats]:
    traits, covariances = np.empty_like(start), np.empty((*start.shape, family.n_traits))

    def work(rows: slice) -> None:
        traits[rows], covariances[rows], _ = _mode(family, table, codes[rows], start[rows], method)

    on_threads(work, list(row_blocks(family, len(codes))))
    return traits, covariances


def row_blocks(family: ItemResponse, count: int) -> Iterator[slice]:
    """As many people at a time as have curves that fit the cache."""
    size = max(CURVE_CELLS // (len(family.levels) * max(family.levels)), 16)
    return (slice(low, low + size) for low in range(0, count, size))


def item_precision(family: ItemResponse, table: Floats, points: Floats, shift: float = 0) -> Floats:
    """Each item's information about its own z, shape (items, points)."""
    curves = family.curves(table, points, shift)
    return (np.exp(curves.logs[0]) * curves.by_z[0] ** 2).sum(axis=1)


def marginal_reliability(family: ItemResponse, table: Floats, sample: Sample) -> float:
    """The population's mean of I / (I + 1), for the information I about a single trait in the
    items that each person answered."""
    by_item = table[0, :, :1] ** 2 * item_precision(family, table, family.nodes)
    seen = ~np.isnan(sample.y)
    if seen.all():
        return float(normal_weights(family.nodes) @ (1 - 1 / (by_item.sum(axis=0) + 1)))
    # Which items are asked may depend on the trait, so people are taken where their answers say.
    (errors,) = Posteriors(family, table, sample.y).by_row(
        lambda patch: [
            np.vecdot(patch.shares, 1 / (seen[patch.rows] @ by_item[:, patch.nodes] + 1))
        ]
    )
    return float(1 - sample.weights @ errors / sample.n)


def empirical_reliability(traits: Floats, errors: Floats, weights: Floats) -> Floats:
    """The share of each trait's variance that its posterior means account for."""
    spread = np.diag(np.atleast_2d(np.cov(traits.T, aweights=weights, bias=True)))
    spread = spread * weights.sum() / (weights.sum() - 1)
    return spread / (spread + np.average(errors**2, axis=0, weights=weights))


def sum_distribution(shares: Sequence[Floats], points: Sequence[Integers]) -> Floats:
    """P(sum | node), shape (sums from 0, nodes), by Lord and Wingersky's recursion."""
    total = np.ones((1, shares[0].shape[1]))
    for item, credits in zip(shares, points, strict=True):
        before, total = total, np.zeros((len(total) + credits.max(), total.shape[1]))
        for share, gain in zip(item, credits, strict=False):
            total[gain : gain + len(before)] += before * share
    return total


def by_sum_score(
    family: ItemResponse, table: Floats, points: Sequence[Sequence[int]]
) -> tuple[Integers, Floats, TraitEstimates]:
    """Every possible sum of the categories' ``points``, its share, and the trait given it."""
    shares = np.exp(family.curves(table, family.nodes).logs[0])
    joint = sum_distribution(list(shares), [np.subtract(item, min(item)) for item in points])
    joint *= normal_weights(family.nodes)
    totals = joint.sum(axis=1)
    sums = np.flatnonzero(totals > 0)
    traits = _moments(family.nodes, joint[sums] / totals[sums, None])
    return sums + sum(map(min, points)), totals[sums], traits


def _moments(nodes: Floats, posteriors: Floats) -> TraitEstimates:
    means = posteriors @ nodes
    squares = np.tensordot(posteriors, nodes[:, :, None] * nodes[:, None], axes=1)
    return TraitEstimates(means, squares - means[:, :, None] * means[:, None])


def _mode(
    family: ItemResponse, table: Floats, codes: Floats, start: Floats, method: Scoring
) -> TraitEstimates:
    slopes = table[0, :, : family.n_traits]
    outer = slopes[:, :, None] * slopes[:, None]
    seen, chosen = ~np.isnan(codes.T), np.nan_to_num(codes.T).astype(np.intp)[:, None]

    def terms(points: Floats, who: Integers, shift: float = 0) -> list[Floats]:
        """Each answer's log probability, its derivative by z, and its item's information."""
        logs, by_z = (part[0] for part in family.curves(table, points, shift)[:2])
        picked = [np.take_along_axis(part, chosen[..., who], axis=1)[:, 0] for part in (logs, by_z)]
        return [part * seen[:, who] for part in (*picked, (np.exp(logs) * by_z**2).sum(axis=1))]

    def objective(points: Floats, who: Integers) -> tuple[Floats, Floats]:
        logs, by_z, precision = terms(points, who)
        if method == "map":
            return logs.sum(axis=0) - (points**2).sum(axis=1) / 2, by_z.T @ slopes - points
        inverse, log_determinant = invert(np.tensordot(precision.T, outer, axes=1))
        leverage = np.tensordot(outer, inverse, axes=([1, 2], [1, 2]))
        nudged = item_precision(family, table, points, NUDGE) * seen[:, who]
        by_z += leverage * (nudged - precision) / NUDGE / 2
        return logs.sum(axis=0) + log_determinant / 2, by_z.T @ slopes

    # Each person is a start of the shared optimiser.
    points = lbfgs(objective, start, evaluations=200, tolerance=1e-8).theta
    everyone = np.arange(len(codes))
    _, by_z, precision = terms(points, everyone)
    if method == "map":
        curvature = (by_z - terms(points, everyone, NUDGE)[1]) / NUDGE
        information = np.tensordot(curvature.T, outer, 1) + np.eye(family.n_traits)
    else:
        information = np.tensordot(precision.T, outer, axes=1)
    return TraitEstimates(points, invert(information)[0])
