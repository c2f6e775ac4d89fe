"""Standard errors, intervals and Wald tests for any function of a model's parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Protocol

import numpy as np
from scipy.stats import chi2

from latentia.engine.protocols import Booleans, Floats

# Takes packed parameters, shape (starts, parameters), to an array with the same leading axis.
Quantity = Callable[[Floats], Floats]

Z_95 = NormalDist().inv_cdf(0.975)
STEP = 1e-6


class Estimate(NamedTuple):
    """Values with standard errors and 95% limits, which are NaN where the data give none."""

    value: Floats
    se: Floats
    lower: Floats
    upper: Floats


class Wald(NamedTuple):
    chi_square: float
    df: int
    p: float


class Uncertainty(Protocol):
    def estimate(self, quantity: Quantity, /) -> Estimate: ...


@dataclass(frozen=True)
class Normal:
    """The estimates' large-sample distribution, carried to other quantities by the delta method."""

    theta: Floats  # (1, parameters)
    covariance: Floats
    flat: Floats  # columns are directions along which the data say nothing

    def estimate(self, quantity: Quantity) -> Estimate:
        value, slopes, known = self._linearised(quantity)
        variance = np.maximum(np.vecdot(slopes @ self.covariance, slopes), 0)
        se = np.where(known, np.sqrt(variance), np.nan).reshape(value.shape)
        return Estimate(value, se, value - Z_95 * se, value + Z_95 * se)

    def test(self, quantity: Quantity) -> Wald:
        """Test that every element of ``quantity`` is zero."""
        value, slopes, known = self._linearised(quantity)
        value, covariance = value.ravel(), slopes @ self.covariance @ slopes.T
        sd = np.sqrt(np.maximum(np.diag(covariance), 0))
        if known.all() and (sd > 0).all():
            correlation, z = covariance / np.outer(sd, sd), value / sd
            if np.linalg.eigvalsh(correlation)[0] > 1e-9:
                statistic = float(z @ np.linalg.solve(correlation, z))
                return Wald(statistic, len(z), float(chi2.sf(statistic, len(z))))
        return Wald(np.nan, len(value), np.nan)

    def _linearised(self, quantity: Quantity) -> tuple[Floats, Floats, Booleans]:
        steps = STEP * np.eye(self.theta.shape[1])
        differences = quantity(self.theta + steps) - quantity(self.theta - steps)
        slopes = differences.reshape(len(steps), -1).T / (2 * STEP)
        along_flat = np.linalg.norm(slopes @ self.flat, axis=1)
        known = along_flat <= 1e-3 * np.linalg.norm(slopes, axis=1)
        return quantity(self.theta)[0], slopes, known


@dataclass(frozen=True)
class Resampled:
    """The bootstrap distribution, with percentile intervals."""

    theta: Floats
    draws: Floats

    def estimate(self, quantity: Quantity) -> Estimate:
        value = quantity(self.theta)[0]
        if len(self.draws) < 2:
            return Estimate(value, *np.full((3, *value.shape), np.nan))
        values = quantity(self.draws)
        return Estimate(
            value, values.std(axis=0, ddof=1), *np.quantile(values, [0.025, 0.975], axis=0)
        )


def bounded(
    uncertainty: Uncertainty,
    quantity: Quantity,
    link: Callable[[Floats], Floats],
    inverse: Callable[[Floats], Floats],
) -> Estimate:
    """Estimate a share or a variance, with limits found on the ``link`` scale to stay in range."""
    plain = uncertainty.estimate(quantity)
    with np.errstate(all="ignore"):
        linked = uncertainty.estimate(lambda theta: link(quantity(theta)))
        return plain._replace(lower=inverse(linked.lower), upper=inverse(linked.upper))
