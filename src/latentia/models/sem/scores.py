"""Factor scores, from whichever answers each row has."""

from collections.abc import Iterator

import numpy as np
from scipy.special import log_ndtr

from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.models.sem.estimation.discrepancy import stretches
from latentia.models.sem.estimation.gaps import GappedRows
from latentia.models.sem.structure import PathStructure

FAR, CYCLES = 1e3, 50


def factor_scores(
    structure: PathStructure, group: int, values: Floats, bartlett: bool = False
) -> Floats:
    """Under a ``structure`` whose rows are all fixed. Ordered answers are codes from 0.

    They are the factors' expected values (regression scores), their most probable ones if items
    are ordered, or Bartlett's unbiased ones.
    """
    estimates, count = structure.values(np.empty((1, 0))), structure.constant
    implied = structure.implied(estimates, group)
    units = np.r_[structure.scale.spread, np.ones(structure.size - count)]
    means = (
        implied.moments[0, :, count]
        - np.r_[structure.scale.centre, np.zeros(structure.size - count)]
    )
    means, covariances = means / units, implied.covariances(count)[0] / np.outer(units, units)
    factors, numbers = (
        np.arange(count + 1, structure.size),
        np.setdiff1d(range(count), structure.ordered),
    )
    z = (structure.scale.standardise(values) - means[:count])[:, numbers]
    precision = np.linalg.inv(covariances[np.ix_(numbers, numbers)])
    if bartlett:
        return means[factors] + _bartlett(
            structure, implied.effects[0] / units[:, None], covariances, z
        )
    if not len(ordered := structure.ordered):
        return means[factors] + _filled(z, precision) @ precision @ covariances[numbers][:, factors]
    scores = np.empty((len(z), len(factors)))
    for seen, rows in _patterns(z):
        weights = np.linalg.solve(
            covariances[numbers[seen]][:, numbers[seen]], covariances[numbers[seen]]
        )
        expected, given = (
            means + z[rows][:, seen] @ weights,
            covariances - covariances[:, numbers[seen]] @ weights,
        )
        scores[rows] = _most_probable(structure, group, values[rows][:, ordered], expected, given)
    return scores


def _most_probable(
    structure: PathStructure, group: int, answers: Floats, expected: Floats, given: Floats
) -> Floats:
    """Given the numbers, the factors have a normal prior and each ordered item a probit on them."""
    estimates, ordered = structure.values(np.empty((1, 0))), structure.ordered
    factors = np.arange(structure.constant + 1, structure.size)
    prior = np.linalg.pinv(given[np.ix_(factors, factors)], hermitian=True)
    slopes = given[np.ix_(ordered, factors)] @ prior
    noise = given.diagonal()[ordered] - np.vecdot(slopes, given[np.ix_(ordered, factors)])
    noise = np.sqrt(np.maximum(noise, 1e-3 * given.diagonal()[ordered]))
    thresholds, ends = (
        structure.thresholds(estimates, group)[0],
        np.empty((2, *answers.shape)),
    )
    for c, item in enumerate(ordered):
        cuts, codes = np.r_[-FAR, thresholds[structure.owners == item], FAR], answers[:, c]
        for step, none in enumerate((0, -1)):
            ends[step, :, c] = cuts[np.where(np.isnan(codes), none, codes + step).astype(np.intp)]
    ends = (ends - expected[:, ordered]) / noise
    modes = [
        _modes(ends[:, rows], slopes / noise[:, None], prior)
        for rows in stretches(len(answers), len(ordered) * 8)
    ]
    return expected[:, factors] + np.vstack(modes)


def _patterns(z: Floats) -> Iterator[tuple[Booleans, Integers]]:
    """The columns that some rows have, and those rows."""
    patterns, pattern = np.unique(~np.isnan(z), axis=0, return_inverse=True)
    order = np.argsort(pattern := pattern.ravel(), kind="stable")
    return zip(patterns, np.split(order, np.flatnonzero(np.diff(pattern[order])) + 1), strict=True)


def _filled(z: Floats, precision: Floats) -> Floats:
    if not np.isnan(z).any():
        return z
    rows, padded = GappedRows(z), np.pad(precision, (0, 1))
    padded[-1, -1] = 1
    return rows.completed(padded).rows[rows.order.argsort(), :-1]


def _bartlett(structure: PathStructure, effects: Floats, covariances: Floats, z: Floats) -> Floats:
    """NaN for a factor that no answered item measures."""
    measured, position = structure.table.first_order, structure.position
    scores = np.full((len(z), len(structure.table.factors)), np.nan)
    items = list(dict.fromkeys(position[item] for items in measured.values() for item in items))
    factors = np.array([position[factor] for factor in measured], np.intp)
    # The direct loadings: what is left of the total effects without those through other factors.
    loadings = effects[items][:, factors] @ np.linalg.inv(effects[factors][:, factors])
    for seen, rows in _patterns(z[:, items]):
        answered, reached = np.array(items)[seen], np.abs(loadings[seen]).sum(axis=0) > 1e-10
        own = loadings[seen][:, reached]
        weighted = np.linalg.solve(covariances[np.ix_(answered, answered)], own)
        if reached.any() and np.linalg.matrix_rank(own) == own.shape[1]:
            columns = factors[reached] - structure.constant - 1
            scores[np.ix_(rows, columns)] = (
                z[np.ix_(rows, answered)] @ weighted @ np.linalg.inv(own.T @ weighted)
            )
    return scores


def _modes(ends: Floats, slopes: Floats, prior: Floats) -> Floats:
    """By Newton's method: the log-density is concave. ``ends`` bound each answer's category."""
    modes, products = np.zeros((ends.shape[1], len(prior))), slopes[:, :, None] * slopes[:, None]
    for _ in range(CYCLES):
        lower, upper = ends - modes @ slopes.T
        near, far = np.where(lower > 0, [-lower, -upper], [upper, lower])
        log_share = log_ndtr(near) + np.log1p(
            -np.exp(np.minimum(log_ndtr(far) - log_ndtr(near), -1e-12))
        )
        below, above = (
            np.exp(-(end**2) / 2 - log_share) / np.sqrt(2 * np.pi) for end in (lower, upper)
        )
        pull = below - above
        bend = pull**2 + upper * above - lower * below
        gradient = pull @ slopes - modes @ prior
        step = np.linalg.solve(
            np.tensordot(bend, products, 1) + prior + 1e-10 * np.eye(len(prior)),
            gradient[..., None],
        )
        modes += step[..., 0]
        if np.abs(step).max() < 1e-7:
            break
    return modes
