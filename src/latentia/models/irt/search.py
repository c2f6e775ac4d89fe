"""From coded answers to the maximum: starting values, the climb, and a fine enough grid."""

from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr
from scipy.sparse.csgraph import connected_components
from scipy.special import logit

from latentia.engine.categories import Categories
from latentia.engine.chunks import LEFT_TO_GAIN, Chunks, pair_sums, pilot_of
from latentia.engine.em import Optima, run_em
from latentia.engine.protocols import Floats, Integers
from latentia.engine.sample import Rows, Sample
from latentia.engine.search.multistart import RACE_ROWS, finish_starts
from latentia.families.item_curves import CURVES, SHARED_SLOPE, partial_credit
from latentia.families.item_response import GUESS_MEAN, STEEPEST, ItemResponse
from latentia.gates.quadrature import grid
from latentia.messages import FitError
from latentia.models.factor.rotation import rotate
from latentia.models.irt.ascent import ascend
from latentia.models.irt.information import rough_information, trait_mixture
from latentia.models.irt.pair_loadings import weighted_loadings
from latentia.models.irt.posteriors import precision_of_sums

OGIVE = 1.702  # a logistic curve of this slope is nearest to the normal distribution function
# Nodes along each axis, by the number of traits. The starts race on the first grid, and the winner
# moves on from the second until the next one changes its log-likelihood by less than the accuracy.
GRIDS = {1: (31, 41, 61, 91, 141, 221, 401), 2: (19, 29, 41, 61, 91), 3: (13, 17, 21, 27, 33)}
ACCURACY = {1: 0.002, 2: 0.005, 3: 0.1}
FINISH = {1: (400, 1e-7), 2: (400, 1e-8), 3: (100, 1e-5)}  # cycles, and the gain at which they stop
INNER_REACH = 4.5  # of a grid that only guides; with three traits, that spares over half the nodes
MOST_PARAMETERS = 1000  # past this, a matrix of them all costs more than it saves
THIN = 0.3  # of the people who answered the best-covered pair


class TraitFit(NamedTuple):
    """``loglik`` omits the prior. ``grid_error`` is how it differs between the last two grids.

    ``forms`` numbers the sets of items that nobody's answers link.
    """

    family: ItemResponse
    table: Floats
    loglik: float
    converged: bool
    points: int
    grid_error: float
    n_replicated: int
    forms: Integers


def search(
    models: tuple[str, ...], levels: tuple[int, ...], k: int, sample: Rows, starts: int, seed: int
) -> TraitFit:
    """Fit ``k`` traits. One start comes from the correlations, and the rest scatter round it."""
    rng, (coarse, *finer) = np.random.default_rng(seed), GRIDS[k]
    loadings, forms = principal_loadings(sample, k)
    # The rotation is fixed on the items that are most unlike, or it would hardly be fixed.
    pivots = tuple(qr(loadings.T, pivoting=True)[2][: k - 1].tolist())
    family = ItemResponse(models, levels, _inner(grid(k, coarse)), pivots, 1 / sample.n)
    scatter = (
        rng.normal(0, 0.25, (starts, *loadings.shape)) * (np.arange(starts) > 0)[:, None, None]
    )
    counts = category_counts(family, sample)
    theta = np.vstack([_start(family, counts, loadings + nudge) for nudge in scatter])

    def height(theta: Floats, place: int, rows: Rows = sample) -> float:
        """The log-likelihood on one of the finer grids."""
        mixture = trait_mixture(replace(family, nodes=grid(k, finer[place]), prior_share=0))
        rough = k == 3  # float32 is well within that accuracy
        return float(mixture.expect(mixture.unpack(theta), [rows], rough=rough).loglik[0])

    place, accuracy, n_replicated = 0, ACCURACY[k] * max(1, sample.n / 10_000), 1
    if k > 1 or starts > 1 or len(sample) > RACE_ROWS:
        few = sample.thinned(RACE_ROWS, rng)
        race = _climb(family, few, theta, 60, max(1e-3, few.n * 1e-6), rough=True)
        best = race.loglik.argmax()
        # Float32 and a loose stop leave starts on one hill some way apart.
        near = max(0.5, few.n * 1e-4)
        if np.ptp(race.loglik[ended := np.flatnonzero(~race.discarded)]) > near / 10:
            # Steep slopes can gain from the gaps in a coarse grid, so a finer one picks the hill.
            best = max(ended, key=lambda i: height(race.theta[[i]], 1, few))
        n_replicated = int((np.abs(race.loglik - race.loglik[best]) < near).sum())
        theta = race.theta[[best]]
        at = cache(partial(height, theta))
        while place < len(finer) - 2 and abs(at(place + 1) - at(place)) > accuracy:
            place += 1
    while True:
        family = replace(family, nodes=grid(k, finer[place]))
        end = _finish(family, sample, theta, coarser=GRIDS[k][place])
        theta, settled = end.theta, bool(end.converged[0])
        loglik = float(end.loglik[0] - family.log_prior(family.unpack(theta))[0])
        error = height(theta, place + 1) - loglik
        if abs(error) <= accuracy or place == len(finer) - 2:
            break
        place += 1

    table = family.unpack(theta)
    if forms.any():
        table[0, :, :k] = _aligned(family, table[0, :, :k], forms)
        table = family.unpack(family.pack(table))
    table[..., :k] *= np.where(table[..., :k].sum(axis=1) < 0, -1, 1)
    if k == 1:  # here the finer grid costs nothing, and suits new people who answer more items
        loglik, place = loglik + error, place + 1
    return TraitFit(family, table, loglik, settled, finer[place], error, n_replicated, forms)


def _aligned(family: ItemResponse, slopes: Floats, forms: Integers) -> Floats:
    """The likelihood lets each form's traits be turned at will, so all are turned alike."""
    slopes, shared = slopes.copy(), set(family.models) & set(SHARED_SLOPE)
    for items in (forms == form for form in range(forms.max() + 1)):
        if 1 < family.n_traits < items.sum():
            slopes[items] = slopes[items] @ rotate(slopes[items] / STEEPEST, "varimax").transform
        if not shared:
            slopes[items] *= np.where(slopes[items].sum(axis=0) < 0, -1, 1)
    return _pivoted(family, slopes)


def _pivoted(family: ItemResponse, slopes: Floats) -> Floats:
    return slopes @ qr(slopes[list(family.pivots)].T)[0] if family.pivots else slopes


def _inner(nodes: Floats) -> Floats:
    return nodes[np.linalg.norm(nodes, axis=1) <= INNER_REACH]


def _finish(family: ItemResponse, sample: Rows, theta: Floats, coarser: int) -> Optima:
    """Where passes over the rows are dear, a rough information matrix spares about half."""
    cycles, tolerance = FINISH[k := family.n_traits]
    inverse, left = None, max(tolerance, LEFT_TO_GAIN * sample.n)
    if (k > 1 or len(sample) > RACE_ROWS) and family.n_parameters <= MOST_PARAMETERS:
        few = sample.thinned(RACE_ROWS, np.random.default_rng(0))
        guide = replace(family, nodes=_inner(grid(k, coarser)))
        values, vectors = np.linalg.eigh(rough_information(guide, family.unpack(theta), few))
        if values[0] > 0:
            inverse = (vectors / values @ vectors.T)[None] * few.n / sample.n
            if k > 1 and precision_of_sums(family, len(few)) is np.float32:
                near = ascend(family, sample, theta, 1e-9 * sample.n, inverse, True)
                if near.converged[0]:
                    theta, inverse = near.theta, near.inverse
    return _climb(family, sample, theta, cycles, left, inverse)


def _climb(
    family: ItemResponse,
    sample: Rows,
    theta: Floats,
    cycles: int,
    tolerance: float,
    inverse: Floats | None = None,
    rough: bool = False,
) -> Optima:
    """EM has the last word wherever quasi-Newton steps do not come home."""
    end = Optima(theta.copy(), np.zeros(len(theta)), *np.zeros((2, len(theta)), dtype=bool))
    if family.n_parameters <= MOST_PARAMETERS:
        end = Optima(*ascend(family, sample, theta, tolerance, inverse, rough)[:3], end.discarded)
    if (rest := ~end.converged).any():
        mixture, pilot = trait_mixture(family), pilot_of(sample)
        em = run_em(
            mixture, [pilot], end.theta[rest], cycles=cycles, tolerance=tolerance, rough=rough
        )
        if isinstance(sample, Chunks) and not em.discarded.all():
            em = finish_starts(mixture, sample, em.theta, LEFT_TO_GAIN)
        for whole, part in zip(end, em, strict=True):
            whole[rest] = part
    if end.discarded.all():
        raise FitError("traits-no-solution", k=family.n_traits)
    return end


def category_counts(family: ItemResponse, sample: Rows) -> Floats:
    return sample.summed(partial(_counts, family.categories))[0]


def principal_loadings(sample: Rows, k: int) -> tuple[Floats, Integers]:
    """Principal axes of the items' correlations, which are taken pair by pair, and the forms."""
    products, together, sums, _ = sample.summed(pair_sums)
    count, forms = connected_components(together > 0, directed=False)
    means, together = sums.diagonal() / together.diagonal(), np.maximum(together, 1e-300)
    covariances = (products - sums * means - (sums * means).T) / together
    covariances += np.outer(means, means) * (together > 1e-300)
    sd = np.sqrt(np.diag(covariances))
    # Correlations of few categories understate those of what lies beneath.
    matrix = np.clip(1.25 * covariances / np.outer(sd, sd), -0.95, 0.95)
    np.fill_diagonal(matrix, 0)
    shared = np.abs(matrix).max(axis=1)
    for _ in range(3):
        values, vectors = np.linalg.eigh(matrix + np.diag(shared))
        loadings = (vectors * np.sqrt(np.maximum(values, 0.1)))[:, : -k - 1 : -1]
        shared = np.minimum((loadings**2).sum(axis=1), 0.9)
    cover = together / together.max()
    if cover.min() < THIN:
        # Unknown correlations would pass for zeros, and leave a whole form at slopes of zero,
        # which is a saddle that EM never leaves.
        np.fill_diagonal(cover, 0)
        nudge = np.random.default_rng(0).uniform(0, 0.2, loadings.shape)
        loadings = weighted_loadings(matrix, cover[None], loadings + nudge)[0][0]
    for items in (forms == form for form in range(count)):
        loadings[items] *= np.where(loadings[items].sum(axis=0) < 0, -1, 1)
    return loadings, forms.astype(np.intp)


def _counts(categories: Categories, sample: Sample) -> tuple[Floats]:
    return (categories.one_hot(sample.y) @ sample.weights,)


def _start(family: ItemResponse, counts: Floats, loadings: Floats) -> Floats:
    table = family.neutral()
    loadings = _pivoted(family, loadings)
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    loadings = loadings / np.maximum(lengths / 0.9, 1)
    stretch = 1 / np.sqrt(1 - (loadings**2).sum(axis=1))
    for j, answers in enumerate(np.split(counts, family.categories.first[1:])):
        slopes = OGIVE * loadings[j] * stretch[j]
        if CURVES[family.models[j]] is partial_credit:
            row = np.r_[slopes / np.sqrt(len(answers) - 1), np.log(answers[1:] / answers[0])]
        elif family.guesses[j]:
            row = np.r_[
                slopes, logit(np.maximum(answers[1:] / answers.sum() - 0.2, 0.05) / 0.8), GUESS_MEAN
            ]
        else:
            row = np.r_[slopes, logit(1 - answers.cumsum()[:-1] / answers.sum()) * stretch[j]]
        table[0, j, : len(row)] = row
    # A shared slope starts at the mean size of its items' slopes.
    uses = family.collect(np.ones_like(table))
    return np.where(uses > 1, family.collect(np.abs(table)) / uses, family.pack(table))
