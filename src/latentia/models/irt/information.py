"""The covariance of item parameters, from Louis's identity.

`information` differences the gradient, at two E-steps a parameter. Item models have hundreds of
parameters and up to thousands of nodes, so here the same matrix comes from one pass over the rows.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from latentia.engine.compute.nodes import WORTH_COMPILING, node_means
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

CELLS = 2**22  # posteriors held at once
NEGLIGIBLE = 1e-9
SHARES = 4  # of a sum, for the cores; a fixed number, so that they cannot change it


def trait_mixture(family: ItemResponse, n_groups: int = 1) -> Mixture[QuadratureGate]:
    return Mixture(QuadratureGate(family.nodes, n_groups), family)


def posterior_blocks(
    family: ItemResponse, table: Floats, codes: Floats, most: int = CELLS
) -> Iterator[tuple[slice, Floats, Floats]]:
    """Stretches of rows, with their posteriors over the nodes and their log-likelihoods."""
    mixture, size = trait_mixture(family), min(max(CELLS // family.n_components, 1), most)
    for low in range(0, len(codes), size):
        rows = slice(low, low + size)
        yield rows, *mixture.posteriors(family.pack(table), Sample(codes[rows]))


def log_derivatives(family: ItemResponse, table: Floats) -> Floats:
    """Of each category's probability by its item's row, shape (categories, nodes, width)."""
    item, code = family.categories.item, family.categories.code
    return family.derivatives(table)[1][0][item, :, code].swapaxes(1, 2).copy()


def answer_means(family: ItemResponse, values: Floats, codes: Floats, posteriors: Floats) -> Floats:
    """The posterior means of the ``values`` (categories, nodes, width) of the answers given.

    The shape is (rows, items, width), with zeros for a skipped item.
    """
    if posteriors.size * len(values) > WORTH_COMPILING:
        return node_means(values, family.categories.places(codes), posteriors)
    means = np.zeros((*codes.shape, values.shape[2]))
    posteriors = np.ascontiguousarray(posteriors)
    for by_node, item, code in zip(
        values, family.categories.item, family.categories.code, strict=True
    ):
        who = np.flatnonzero(codes[:, item] == code)
        means[who, item] = posteriors[who] @ by_node
    return means


def item_information(family: ItemResponse, table: Floats, sample: Sample) -> tuple[Floats, Floats]:
    """The observed information, and each row's unweighted score without the prior's part."""
    item, by_row = family.categories.item, log_derivatives(family, table)
    width, first = by_row.shape[2], family.categories.first
    # A skipped item points to a row of zeros after the last category.
    chosen = family.categories.places(sample.y)
    by_node = np.concatenate([by_row, np.zeros_like(by_row[:1])]).swapaxes(0, 1).copy()

    scores = np.zeros((len(sample), len(first), width))
    squares = np.zeros((len(first) * width,) * 2)
    statistics = np.zeros((1, family.n_components, len(item) + 1))
    for rows, posteriors, _ in posterior_blocks(family, table, sample.y):
        weights, answers = sample.weights[rows], chosen[rows]
        statistics[0] += (family.prepare(sample.y[rows]) * weights @ posteriors).T
        scores[rows] = answer_means(family, by_row, sample.y[rows], posteriors)
        nodes, who = np.nonzero(np.ascontiguousarray((posteriors > NEGLIGIBLE).T))
        roots = np.sqrt(posteriors[who, nodes] * weights[who])
        work = partial(_squares, by_node, answers, who, nodes, roots)
        squares += sum(on_threads(work, np.array_split(np.arange(len(roots)), SHARES)))

    # Items are separate once the traits are known, so all of them can be nudged together.
    blocks = np.stack(
        [
            family.item_scores(table - nudge, statistics)[0]
            - family.item_scores(table + nudge, statistics)[0]
            for nudge in STEP * np.eye(width)
        ],
        axis=1,
    )
    half = family.collect(squares.reshape(-1, len(first), width))
    scores = family.collect(scores)
    lost = family.collect(half.T.reshape(-1, len(first), width))
    lost -= scores.T * sample.weights @ scores
    matrix = family.assemble(blocks / (2 * STEP)) - lost
    return (matrix + matrix.T) / 2, scores


def _squares(
    by_node: Floats,
    answers: Integers,
    rows: Integers,
    nodes: Integers,
    roots: Floats,
    some: Integers,
) -> Floats:
    """The sum of squares and products of the complete scores of ``some`` rows at their nodes."""
    flat, size = by_node.reshape(-1, by_node.shape[2]), answers.shape[1] * by_node.shape[2]
    total, step = np.zeros((size, size)), max(2**16 // size, 256)
    for low in range(0, len(some), step):
        own = some[low : low + step]
        places = answers[rows[own]] + by_node.shape[1] * nodes[own, None]
        complete = flat.take(places, axis=0).reshape(len(own), size)
        complete *= roots[own, None]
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
