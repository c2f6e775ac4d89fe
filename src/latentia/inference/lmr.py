"""The Vuong-Lo-Mendell-Rubin test of K against K - 1 components, as Mplus computes it.

The likelihood ratio is referred to a weighted sum of chi-squares, not to a chi-square.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from latentia.engine.protocols import Floats
from latentia.inference.information import Information

# Of the points of the integral. With many weights, it has died away within the first few.
BLOCKS = *range(0, 2000, 100), *range(2000, 400_001, 2000)


class LMR(NamedTuple):
    statistic: float
    mean: float  # of the reference distribution
    sd: float
    p: float
    adjusted_statistic: float
    adjusted_p: float


def lmr_test(smaller: Information, larger: Information, statistic: float) -> LMR:
    """Test with ``statistic`` = 2 (LL of the larger - LL of the smaller model)."""
    added = larger.mixture.n_parameters - smaller.mixture.n_parameters
    adjusted = float(statistic / (1 + 1 / (added * np.log(larger.design.n))))
    # Mplus puts the sandwich where Vuong has the inverse information. Here it is the sandwich of
    # independent people, so that weights and clusters count once, through the scatters.
    first, second = (
        model.observed.robust_summed(model.simple_scatter).covariance for model in (larger, smaller)
    )
    cross = larger.design.root(larger.scores).T @ smaller.design.root(smaller.scores)
    matrix = np.block(
        [[larger.scatter @ first, cross @ second], [-cross.T @ first, -smaller.scatter @ second]]
    )
    if larger.observed.flat.size or smaller.observed.flat.size or not np.isfinite(matrix).all():
        return LMR(statistic, np.nan, np.nan, np.nan, adjusted, np.nan)
    weights = np.linalg.eigvals(matrix).real
    mean, sd = float(weights.sum()), float(np.sqrt(2 * weights @ weights))
    return LMR(statistic, mean, sd, tail(weights, statistic), adjusted, tail(weights, adjusted))


def tail(weights: Floats, x: float) -> float:
    """P(Σ wᵢχ²₁ > x) for weights of either sign, by Imhof's integral."""
    largest = np.abs(weights).max()
    weights, x = weights / largest, x / largest
    # Far out the integrand oscillates faster than any grid, and Chernoff's bound is as good.
    bound = float(np.exp(-0.4 * x - 0.5 * np.log1p(-0.8 * weights).sum()))
    if bound < 1e-9:
        return bound
    # The grid confuses x with values 4π / step away, which have a chance of 1e-10 at most
    # (Davies, 1973; Laurent and Massart, 2000).
    reach = abs(x - weights.sum()) + 10 * np.linalg.norm(weights) + 46
    step, total = 4 * np.pi / reach, 0.0
    for low, high in pairwise(BLOCKS):
        u = (np.arange(low, high) + 0.5) * step
        angles = np.outer(u, weights)
        envelope = np.exp(-0.25 * np.log1p(angles**2).sum(axis=1)) / u
        total += step * np.sin((np.arctan(angles).sum(axis=1) - x * u) / 2) @ envelope
        # Once x alone turns the phase, each wave all but cancels the one before.
        waves = abs(x) > 2 * np.abs(weights) @ (1 / (1 + angles[-1] ** 2))
        turn = abs(np.sin(x * step / 4))
        if envelope[-1] * (min(u[-1], 2 * step / turn) if waves and turn else u[-1]) < 1e-9:
            break
    return float(np.clip(0.5 + total / np.pi, 1e-9, 1))
