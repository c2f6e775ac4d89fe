"""Mixtures as the textbooks write them: slow, row by row, and sharing nothing with the engine.

The formulas are those of McLachlan and Peel, *Finite Mixture Models*, with Little and Rubin's
E-step for missing cells. NaN is a missing answer, and ``weights`` count people.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, stats
from scipy.special import logsumexp

STRUCTURES = [(v, c) for v in ("equal", "varying") for c in ("zero", "equal", "varying")]


class Profiles(NamedTuple):
    shares: np.ndarray  # (profiles,)
    means: np.ndarray  # (profiles, items)
    covariances: np.ndarray  # (profiles, items, items)

    def log_joint(self, rows):
        """log p(answers, profile) of ``rows`` that all have the same gaps."""
        seen = ~np.isnan(rows[0])
        joint = np.tile(np.log(self.shares), (len(rows), 1))
        if seen.any():
            for k, (mean, covariance) in enumerate(zip(self.means, self.covariances, strict=True)):
                block = covariance[np.ix_(seen, seen)]
                joint[:, k] += stats.multivariate_normal.logpdf(rows[:, seen], mean[seen], block)
        return joint


class Classes(NamedTuple):
    shares: np.ndarray  # (classes,)
    tables: list[np.ndarray]  # for each item, (classes, categories)

    def log_joint(self, rows):
        """log p(answers, class) of ``rows`` that all have the same gaps."""
        joint = np.tile(np.log(self.shares), (len(rows), 1))
        for item in np.flatnonzero(~np.isnan(rows[0])):
            joint += np.log(self.tables[item][:, rows[:, item].astype(int)]).T
        return joint


def e_step(model, y):
    """Each row's posteriors and log-likelihood."""
    return _normalised(np.vstack([model.log_joint(row[None]) for row in y]))


def e_step_by_pattern(model, y):
    """The same for large files, taking together the rows that have the same gaps."""
    joint, gaps = np.empty((len(y), len(model.shares))), np.isnan(y)
    for pattern in np.unique(gaps, axis=0):
        rows = (gaps == pattern).all(axis=1)
        joint[rows] = model.log_joint(y[rows])
    return _normalised(joint)


def loglik(model, y, weights=None):
    each = e_step_by_pattern(model, y)[1]
    return each.sum() if weights is None else weights @ each


def profile_step(model, y, weights, variances, covariances):
    """One EM step. For the two structures with no closed form, covariances come back free."""
    members = e_step(model, y)[0] * weights[:, None]
    sizes = members.sum(axis=0)
    if covariances == "zero":
        return Profiles(sizes / sizes.sum(), *_independent_moments(y, members, variances))

    means, scatters = np.zeros_like(model.means), np.zeros_like(model.covariances)
    for k, own in enumerate(members.T):
        filled = [_complete(row, model.means[k], model.covariances[k]) for row in y]
        means[k] = np.average([row for row, _ in filled], axis=0, weights=own)
        for weight, (row, doubt) in zip(own, filled, strict=True):
            scatters[k] += weight * (np.outer(row - means[k], row - means[k]) + doubt)
    if variances == covariances == "equal":
        matrices = np.array([scatters.sum(axis=0) / sizes.sum()] * len(sizes))
    else:
        matrices = scatters / sizes[:, None, None]
    return Profiles(sizes / sizes.sum(), means, matrices)


def class_step(model, y, weights):
    """One EM step."""
    members = e_step(model, y)[0] * weights[:, None]
    counts = [np.zeros_like(table) for table in model.tables]
    for row, own in zip(y, members, strict=True):
        for item in np.flatnonzero(~np.isnan(row)):
            counts[item][:, int(row[item])] += own
    tables = [count / count.sum(axis=1, keepdims=True) for count in counts]
    return Classes(members.sum(axis=0) / members.sum(), tables)


def tightness(model, total):
    """Each profile's smallest variance in any direction, as a share of ``total``'s."""
    return np.array([linalg.eigvalsh(matrix, total)[0] for matrix in model.covariances])


def simulate(model, n, rng, gaps=0.0):
    """Draw ``n`` rows and their components; each cell is missing with probability ``gaps``."""
    labels = rng.choice(len(model.shares), size=n, p=model.shares)
    if isinstance(model, Classes):
        y = np.array([[rng.choice(len(t[k]), p=t[k]) for t in model.tables] for k in labels], float)
    else:
        noise = rng.standard_normal((n, model.means.shape[1], 1))
        y = model.means[labels] + (np.linalg.cholesky(model.covariances)[labels] @ noise)[..., 0]
    y[rng.random(y.shape) < gaps] = np.nan
    return y, labels


def _normalised(joint):
    logliks = logsumexp(joint, axis=1)
    return np.exp(joint - logliks[:, None]), logliks


def _independent_moments(y, members, variances):
    """Within a profile the items are independent, so each is estimated from those who gave it."""
    shape = members.shape[1], y.shape[1]
    means, squares, counts = np.zeros((3, *shape))
    for k, item in np.ndindex(shape):
        seen = ~np.isnan(y[:, item])
        answers, own = y[seen, item], members[seen, k]
        means[k, item] = np.average(answers, weights=own)
        squares[k, item], counts[k, item] = own @ (answers - means[k, item]) ** 2, own.sum()
    if variances == "equal":
        squares[:], counts[:] = squares.sum(axis=0), counts.sum(axis=0)
    return means, np.array([np.diag(row) for row in squares / counts])


def _complete(row, mean, covariance):
    """The conditional mean and covariance of a row, given its answers."""
    gap = np.isnan(row)
    slopes = covariance[np.ix_(gap, ~gap)] @ np.linalg.inv(covariance[np.ix_(~gap, ~gap)])
    filled, doubt = row.copy(), np.zeros_like(covariance)
    filled[gap] = mean[gap] + slopes @ (row[~gap] - mean[~gap])
    doubt[np.ix_(gap, gap)] = covariance[np.ix_(gap, gap)] - slopes @ covariance[np.ix_(~gap, gap)]
    return filled, doubt
