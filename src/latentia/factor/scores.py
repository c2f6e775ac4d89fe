"""Factor scores and densities of centred rows, from whichever answers each row has."""

from typing import NamedTuple

import numpy as np

from latentia.engine.algebra import LOG_2PI
from latentia.engine.protocols import Floats

CELLS_AT_ONCE = 2**20


class Posterior(NamedTuple):
    """One entry for each row."""

    means: Floats
    covariances: Floats
    log_density: Floats


def posterior(rows: Floats, loadings: Floats, noise: Floats, correlations: Floats) -> Posterior:
    """The factors given the answers: Thurstone's regression scores, and their uncertainty."""
    prior, parts = np.linalg.inv(correlations), []
    for block in _blocks(rows):
        seen, y, information, pattern = _evidence(block, loadings, noise)
        covariances = np.linalg.inv(information + prior)[pattern]
        means = (covariances @ (y / noise @ loadings)[..., None])[..., 0]
        # Summed from residuals, since Woodbury's difference cancels where the noise is small.
        terms = seen * ((y - means @ loadings.T) ** 2 / noise + np.log(noise) + LOG_2PI)
        volume = np.linalg.slogdet(information @ correlations + np.eye(len(prior)))[1][pattern]
        distance = terms.sum(axis=1) + np.vecdot(means @ prior, means)
        parts.append((means, covariances, -0.5 * (distance + volume)))
    return Posterior(*map(np.concatenate, zip(*parts, strict=True)))


def bartlett_scores(rows: Floats, loadings: Floats, noise: Floats) -> Floats:
    """Weighted least squares, which is unbiased. NaN where the answers do not fix every factor."""
    parts = []
    for block in _blocks(rows):
        _, y, information, pattern = _evidence(block, loadings, noise)
        inverse = np.linalg.pinv(information, hermitian=True)
        inverse[np.linalg.matrix_rank(information, rtol=1e-12) < loadings.shape[1]] = np.nan
        parts.append((inverse[pattern] @ (y / noise @ loadings)[..., None])[..., 0])
    return np.concatenate(parts)


def _blocks(rows: Floats) -> list[Floats]:
    return np.array_split(rows, min(-(-rows.size // CELLS_AT_ONCE), len(rows)))


def _evidence(rows: Floats, loadings: Floats, noise: Floats) -> tuple[Floats, ...]:
    """Which cells are seen, the zero-filled rows, and Λ′Ψ⁻¹Λ with each row's index into it."""
    seen = ~np.isnan(rows)
    partial = ~seen.all(axis=1)
    patterns = np.vstack([np.ones(len(noise)), seen[partial]])
    products = loadings[:, :, None] * (loadings / noise[:, None])[:, None]
    information = np.tensordot(patterns, products, 1)
    return seen, np.where(seen, rows, 0), information, partial.cumsum() * partial
