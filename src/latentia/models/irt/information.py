"""The covariance of item parameters, from Louis's identity.

`information` differences the gradient, at two E-steps a parameter. Item models have hundreds of
parameters and up to thousands of nodes, so here the same matrix comes from one pass over the rows.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from latentia.engine.compute.parallel import on_threads
from latentia.engine.mixture import Mixture
from latentia.engine.newton import STEP
from latentia.engine.protocols import Floats, Integers
from latentia.engine.sample import Sample
from latentia.families.item_response import GUESS_SD, ItemResponse
from latentia.gates.quadrature import QuadratureGate
from latentia.inference.design import Design
from latentia.inference.information import inverse_information
from latentia.inference.uncertainty import AsymptoticCovariance
from latentia.models.irt.posteriors import AnswerValues, Patch, Posteriors, precision_of_sums

NEGLIGIBLE = 1e-9  # of a posterior
# In a large problem, posteriors below this for each row, but never above the second, are sampled
# for the missing information. That moves a standard error by up to about 10⁻⁴ of itself.
SAMPLED, MOST_SAMPLED = 4e-9, 4e-5
WELL_DETERMINED = 0.01  # the least eigenvalue of the scaled information for which that holds


def trait_mixture(family: ItemResponse, n_groups: int = 1) -> Mixture[QuadratureGate]:
    return Mixture(QuadratureGate(family.nodes, n_groups), family)


def log_derivatives(family: ItemResponse, table: Floats) -> list[Floats]:
    """Of each category's probability by its item's slopes, and by its other parameters.

    The shapes are (categories, parameters, nodes).
    """
    curves = family.curves(table, family.nodes)
    item, code = family.categories.item, family.categories.code
    by_slopes = curves.by_z[0, item, code, None] * np.ascontiguousarray(family.nodes.T)
    return [by_slopes, curves.by_others()[0, item, :, code]]


def item_information(family: ItemResponse, table: Floats, sample: Sample) -> tuple[Floats, Floats]:
    """The observed information, and each row's unweighted score without the prior's part."""
    if (dtype := precision_of_sums(family, len(sample))) is np.float32:
        matrix, scores = _information(family, table, sample, dtype, _sampled(sample))
        if np.linalg.eigvalsh(matrix - WELL_DETERMINED * np.diag(matrix.diagonal()))[0] > 0:
            return matrix, scores
    return _information(family, table, sample, dtype, NEGLIGIBLE)


def rough_information(family: ItemResponse, table: Floats, sample: Sample) -> Floats:
    """Good enough to steer by."""
    return _information(family, table, sample, np.float32, 250 * _sampled(sample))[0]


def _sampled(sample: Sample) -> float:
    return min(SAMPLED * len(sample), MOST_SAMPLED)


def _information(
    family: ItemResponse, table: Floats, sample: Sample, dtype: type, least: float
) -> tuple[Floats, Floats]:
    values = AnswerValues(log_derivatives(family, table), dtype)
    by_category, (items, width) = values.columns.take(values.index, axis=1), family.index.shape
    # Scores are large in the tails, so telling a flat direction takes more of those.
    posteriors = Posteriors(family, table, sample.y, dtype, negligible=min(least / 30, 1e-8))
    least *= sample.n / len(sample)

    def sums(patch: Patch) -> tuple[Integers, Integers, Floats, Floats, Floats]:
        weights = sample.weights[patch.rows].astype(dtype)
        counts = family.prepare(sample.y[patch.rows].astype(dtype)) * weights @ patch.shares
        squares = _squares(by_category, patch, weights, least)
        return patch.rows, patch.nodes, patch.answer_means(values), counts.T, squares

    scores, squares = np.zeros((len(sample), items, width)), np.zeros((items * width,) * 2)
    statistics = np.zeros((1, *by_category.shape[:2]))
    for rows, nodes, means, counts, more in posteriors.each(sums):
        scores[rows] = means
        statistics[0, nodes] += counts
        squares += more

    # Items are separate once the traits are known, so all of them can be nudged together.
    nudged = [table + side * nudge for side in (-1, 1) for nudge in STEP * np.eye(width)]
    gradients = on_threads(partial(family.item_scores, statistics=statistics), nudged)
    blocks = np.subtract(*np.split(np.concatenate(gradients), 2)).swapaxes(0, 1)
    half = family.collect(squares.reshape(-1, items, width))
    scores = family.collect(scores)
    lost = family.collect(half.T.reshape(-1, items, width))
    lost -= scores.T * sample.weights @ scores
    matrix = family.assemble(blocks / (2 * STEP)) - lost
    return (matrix + matrix.T) / 2, scores


def _squares(values: Floats, patch: Patch, weights: Floats, least: float) -> Floats:
    """The weighted sum of squares and products of the rows' complete scores at their nodes.

    Most of a person's nodes weigh less than the ``least``. A systematic sample of those, each
    weighing that much, stands for them all.
    """
    masses = (patch.shares * weights[:, None]).T.ravel()
    cells = np.flatnonzero(masses > 0)
    passed = (np.minimum(masses[cells] / least, 1).cumsum(dtype=float) + 0.5).astype(np.intp)
    cells = cells[np.diff(passed, prepend=0) > 0]
    nodes, rows = np.divmod(cells, len(weights))
    roots, firsts = np.sqrt(np.maximum(masses[cells], least)), patch.nodes[nodes, None]
    flat, size = values.reshape(-1, values.shape[2]), patch.places.shape[1] * values.shape[2]
    total, step = np.zeros((size, size)), max(2**17 // size, 512)
    for low in range(0, len(rows), step):
        some = slice(low, low + step)
        places = patch.places[rows[some]] + values.shape[1] * firsts[some]
        complete = flat.take(places, axis=0).reshape(len(places), size)
        complete *= roots[some, None]
        total += complete.T @ complete
    return total


def item_uncertainty(
    family: ItemResponse, table: Floats, sample: Sample, design: Design | None = None
) -> AsymptoticCovariance:
    """From the observed information, or with a ``design`` of the sample's rows the sandwich."""
    matrix, scores = item_information(family, table, sample)
    observed = item_covariance(family, table, matrix)
    return with_prior(family, observed, observed.robust(scores, design)) if design else observed


def item_covariance(family: ItemResponse, table: Floats, matrix: Floats) -> AsymptoticCovariance:
    """From the information ``matrix``. A pinned slope has no standard error."""
    pinned = family.pinned(table)
    observed = inverse_information(family.pack(table), matrix, pinned)
    return replace(observed, flat=np.hstack([observed.flat, np.eye(len(pinned))[:, pinned]]))


def with_prior(
    family: ItemResponse, observed: AsymptoticCovariance, robust: AsymptoticCovariance
) -> AsymptoticCovariance:
    """Add what guessing's prior leaves uncertain. People's scores do not show it, so a sandwich of
    those alone would take the prior's mean for the truth."""
    has_prior = family.guesses & bool(family.prior_share)
    odds = family.index[has_prior, family.n_traits + 1 : family.n_traits + 2].ravel()
    prior = observed.covariance[:, odds] @ observed.covariance[odds] / GUESS_SD**2
    return replace(robust, covariance=robust.covariance + prior)
