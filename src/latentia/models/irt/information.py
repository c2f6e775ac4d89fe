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
from latentia.models.irt.posteriors import Patch, Posteriors, by_answer, precision_of_sums

NEGLIGIBLE = 1e-9  # of a posterior


def trait_mixture(family: ItemResponse, n_groups: int = 1) -> Mixture[QuadratureGate]:
    return Mixture(QuadratureGate(family.nodes, n_groups), family)


def log_derivatives(family: ItemResponse, table: Floats) -> Floats:
    """Of each category's probability by its item's row, shape (categories, width, nodes)."""
    return family.derivatives(table)[1][0][family.categories.item, :, family.categories.code]


def item_information(
    family: ItemResponse, table: Floats, sample: Sample, least: float = NEGLIGIBLE
) -> tuple[Floats, Floats]:
    """The observed information, and each row's unweighted score without the prior's part.

    A person's nodes with less than the ``least`` posterior count for no missing information.
    """
    dtype, (items, width) = precision_of_sums(family, len(sample)), family.index.shape
    values = by_answer([log_derivatives(family, table)], dtype)

    def sums(patch: Patch) -> tuple[Integers, Integers, Floats, Floats, Floats]:
        weights = sample.weights[patch.rows].astype(dtype)
        counts = family.prepare(sample.y[patch.rows].astype(dtype)) * weights @ patch.shares
        squares = _squares(values, patch, weights, least)
        return patch.rows, patch.nodes, patch.answer_means(values), counts.T, squares

    scores, squares = np.zeros((len(sample), items, width)), np.zeros((items * width,) * 2)
    statistics = np.zeros((1, *values.shape[:2]))
    for rows, nodes, means, counts, more in Posteriors(family, table, sample.y, dtype).each(sums):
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
    """The weighted sum of squares and products of the rows' complete scores at their nodes."""
    nodes, rows = np.nonzero(least < patch.shares.T)
    roots, firsts = np.sqrt(patch.shares[rows, nodes] * weights[rows]), patch.nodes[nodes, None]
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
