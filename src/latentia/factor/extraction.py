"""Loadings and uniquenesses from a correlation matrix.

For given uniquenesses the best loadings are eigenvectors, so only the uniquenesses are searched.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.engine.quasi_newton import maximise
from latentia.factor.scatter import DENSE, Scatter

NO_NOISE = 1e-9  # of the mean variance; keeps a density defined where components explain all
CLEAR_GAP = 10.0  # a last factor this many times as strong as the next has no rival solution


class Solution(NamedTuple):
    """Uncorrelated factors."""

    loadings: Floats
    noise: Floats
    converged: bool = True


def n_loadings(items: int, factors: int) -> int:
    """The loadings that are free once the rotation is fixed."""
    return items * factors - factors * (factors - 1) // 2


def degrees_of_freedom(items: int, factors: int) -> int:
    return items * (items - 1) // 2 - n_loadings(items, factors)


def most_factors(items: int) -> int:
    """Ledermann's bound: the most factors that leave no negative degrees of freedom."""
    return int((2 * items + 1 - np.sqrt(8 * items + 1)) / 2)


def principal_components(scatter: Scatter, count: int) -> Solution:
    loadings = _axes(scatter, count, 0.0)
    return Solution(loadings, np.maximum(scatter.diagonal - (loadings**2).sum(axis=1), NO_NOISE))


def probabilistic_components(scatter: Scatter, count: int) -> Solution:
    """Tipping and Bishop's closed form: the noise is the mean of the eigenvalues left out."""
    values, vectors = scatter.leading(count)
    left = (scatter.diagonal.sum() - values[:count].sum()) / max(scatter.size - count, 1)
    noise = max(left, NO_NOISE * scatter.diagonal.mean())
    loadings = vectors[:, :count] * np.sqrt(np.maximum(values[:count] - noise, 0))
    return Solution(loadings, np.full(scatter.size, noise))


def principal_axes(scatter: Scatter, count: int, floor: float) -> Solution:
    """Put the communalities on the diagonal and extract components, until they stop changing."""
    noise = np.zeros(scatter.size)
    for _ in range(5000):
        loadings = _axes(scatter, count, noise)
        noise, before = np.maximum(1 - (loadings**2).sum(axis=1), floor), noise
        if np.abs(noise - before).max() < 1e-7:
            return Solution(loadings, noise)
    return Solution(loadings, noise, converged=False)


def minimum_residual(scatter: Scatter, count: int, floor: float, starts: Floats) -> Solution:
    """Minimise the squared residual correlations (unweighted least squares)."""

    def closeness(noise: Floats) -> tuple[float, Floats]:
        squares = _axes(scatter, count, noise) ** 2
        value = (squares.sum(axis=0) ** 2).sum() - ((1 - noise) ** 2).sum()
        return value / 2, 1 - noise - squares.sum(axis=1)

    noises, values, converged = _climb(closeness, starts, floor)
    best = _first_best(values)
    return Solution(_axes(scatter, count, noises[best]), noises[best], bool(converged[best]))


def maximum_likelihood(scatter: Scatter, count: int, floor: float, starts: Floats) -> Solution:
    """The best maximum from ``starts``, which are uniquenesses of shape (starts, items)."""
    factors = partial(given_noise, scatter, count)

    def likelihood(noise: Floats) -> tuple[float, Floats]:
        loadings, values = factors(noise)
        excess = (loadings**2).sum(axis=1) + noise - 1
        return -float(_discrepancy(np.log(noise), values[:count])), -excess / noise**2

    def search(starts: Floats) -> tuple[Floats, Floats, Booleans]:
        if scatter.size <= DENSE:
            return _newton(scatter.matrix, count, floor, starts)
        return _climb(likelihood, starts, floor)

    noises, values, converged = found = search(starts[:1])
    loadings, strengths = factors(noises[0])
    clear = strengths[count - 1] > CLEAR_GAP * strengths[count] and noises.min() > 2 * floor
    if len(starts) > 1 and not (clear and converged[0]):
        noises, values, converged = map(np.concatenate, zip(found, search(starts[1:]), strict=True))
    if best := _first_best(values):
        loadings = factors(noises[best])[0]
    return Solution(loadings, noises[best], bool(converged[best]))


def given_noise(scatter: Scatter, count: int, noise: Floats) -> tuple[Floats, Floats]:
    """The most likely loadings for these uniquenesses, and the eigenvalues of Ψ^-½ R Ψ^-½."""
    values, vectors = scatter.leading(count, noise**-0.5)
    return vectors[:, :count] * np.sqrt(np.maximum(values[:count] - 1, 0) * noise[:, None]), values


def starting_noise(scatter: Scatter, count: int, n_starts: int, seed: int) -> Floats:
    """What the principal components leave, then random uniquenesses.

    Rival maxima mostly differ in which items they explain almost wholly, so each random start
    favours as many items as there are factors.
    """
    starts = np.maximum(principal_components(scatter, count).noise, 0.05)[None]
    if n_starts == 1:
        return starts
    draws = np.random.default_rng(seed).random((n_starts - 1, scatter.size))
    favoured = draws.argsort(axis=1).argsort(axis=1) < count
    return np.vstack([starts, np.where(favoured, 0.05, 0.3 + 0.6 * draws)])


def _axes(scatter: Scatter, count: int, less: Floats | float) -> Floats:
    values, vectors = scatter.leading(count, less=less)
    return vectors[:, :count] * np.sqrt(np.maximum(values[:count], 0))


def _first_best(values: Floats) -> int:
    """Rounding must not choose between starts that reached the same place."""
    return int((values > values.max() - 1e-9).argmax())


def _discrepancy(log_noise: Floats, leading: Floats) -> Floats:
    """Without its constant, log|R| + items, so that a singular R does no harm."""
    kept = np.maximum(leading, 1)
    return (log_noise + np.exp(-log_noise)).sum(axis=-1) + (np.log(kept) - kept + 1).sum(axis=-1)


def _climb(
    objective: Callable[[Floats], tuple[float, Floats]], starts: Floats, floor: float
) -> tuple[Floats, Floats, Booleans]:
    """Maximise over noise = floor · cosh(u): a logarithm far from the floor, and smooth on it."""

    def batch(u: Floats, _: Integers) -> tuple[Floats, Floats]:
        noises = floor * np.cosh(np.clip(u, -40, 40))
        values, slopes = map(np.array, zip(*map(objective, noises), strict=True))
        return values, slopes * floor * np.sinh(u)

    first = np.arccosh(np.maximum(starts / floor, 2))
    end = maximise(batch, first, evaluations=1000, tolerance=1e-12 * starts.shape[1])
    noises = floor * np.cosh(end.theta)
    return np.where(noises < 1.02 * floor, floor, noises), end.value, end.converged


def _newton(
    correlations: Floats, count: int, floor: float, starts: Floats
) -> tuple[Floats, Floats, Booleans]:
    """Projected Newton steps on the log uniquenesses of all starts, with the exact Hessian."""
    lowest, identity = np.log(floor), np.eye(len(correlations))
    here = np.log(np.maximum(starts, floor))
    best, steps = np.full(len(here), np.inf), np.zeros_like(here)
    live = np.arange(len(here))
    for _ in range(300):
        trial = np.maximum(here[live] + steps[live], lowest)
        scale = np.exp(-trial / 2)
        values, vectors = np.linalg.eigh(correlations * scale[:, None] * scale[..., None])
        misfit = _discrepancy(trial, values[:, -count:])
        better = misfit <= best[live]
        steps[live[~better]] /= 4
        moved = live[better]
        here[moved], best[moved] = trial[better], misfit[better]

        gradient, hessian = _derivatives(values[better], vectors[better], count)
        free = (here[moved] > lowest) | (gradient < 0)
        hessian = np.where(free[:, None] & free[..., None], hessian, identity)
        gradient = (gradient * free)[..., None]
        try:
            np.linalg.cholesky(hessian - 1e-8 * identity)
            step = np.linalg.solve(hessian, gradient)
        except np.linalg.LinAlgError:  # near a saddle, go downhill along every direction
            bends, axes = np.linalg.eigh(hessian)
            step = axes @ (axes.mT @ gradient / np.maximum(np.abs(bends), 1e-8)[..., None])
        steps[moved] = -(step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / 1.5, 1))[
            ..., 0
        ]
        settled = np.abs(steps[live]).max(axis=1) < 1e-7
        settled[better] |= (gradient * step).sum(axis=(1, 2)) < 1e-12
        if not len(live := live[~settled]):
            break
    converged = np.ones(len(here), dtype=bool)
    converged[live] = False
    return np.maximum(np.exp(here), floor), -best, converged


def _derivatives(values: Floats, vectors: Floats, count: int) -> tuple[Floats, Floats]:
    """Of the discrepancy by log uniquenesses, from the rising eigenvalues of Ψ^-½ R Ψ^-½."""
    rest = np.ones(values.shape, dtype=bool)
    rest[:, -count:] = values[:, -count:] <= 1
    others, own = vectors * rest[:, None], vectors[..., -count:].mT
    gradient = (others**2 @ (1 - values)[..., None])[..., 0]
    hessian = (others * values[:, None]) @ others.mT * (others @ others.mT)

    leading, values = values[:, -count:, None], values[:, None]
    coupling = (values - 1) * (values + leading) / np.minimum(values - leading, -1e-9)
    coupling *= ~rest[:, -count:, None]
    pairs = own[..., None] * others[:, None]  # (starts, factors, items, eigenvectors)
    return gradient, hessian + ((pairs * coupling[:, :, None]) @ pairs.mT).sum(axis=1)
