"""Standard errors, intervals and Wald tests for any function of a model's parameters."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.special import chdtrc, expit, fdtrc, logit, ndtr, ndtri, stdtr, stdtrit

from latentia.data.chunked.arrays import total
from latentia.engine.protocols import Booleans, Floats
from latentia.inference.design import Design

# Takes packed parameters, shape (starts, parameters), to an array with the same leading axis.
Quantity = Callable[[Floats], Floats]

STEP = 1e-6
LOG, LOGIT = (np.log, np.exp), (logit, expit)  # links, and their inverses


class Estimate(NamedTuple):
    """Values with standard errors and 95% limits, which are NaN where the data give none."""

    value: Floats
    se: Floats
    lower: Floats
    upper: Floats

    def without_errors(self, where: Booleans) -> "Estimate":
        return Estimate(self.value, *(np.where(where, np.nan, part) for part in self[1:]))


class Test(NamedTuple):
    """A test of ``df`` constraints. Where ``f`` is a number, p is its tail on ``f_df``."""

    method: str
    chi_square: float
    df: int
    p: float
    f: float = np.nan
    f_df: tuple[float, float] | None = None

    @classmethod
    def of_chi_square(cls, method: str, chi_square: float, df: int) -> "Test":
        return cls(method, float(chi_square), df, float(chdtrc(df, np.float64(chi_square))))

    @classmethod
    def of_f(cls, method: str, chi_square: float, df: int, f: float, *f_df: float) -> "Test":
        first, second = map(float, f_df)
        p = float(fdtrc(first, second, np.float64(f)))
        return cls(method, float(chi_square), df, p, float(f), (first, second))


@dataclass(frozen=True)
class Influence:
    """What each independent unit, a person or a cluster, adds to the error of the estimates.

    A variance that rests on a few of them is itself uncertain, which its degrees of freedom say.
    """

    root: Floats  # (units, parameters), from `Design.root`
    design: Design
    most_df: float = np.inf  # where only some of the clusters have the variables
    people: "tuple[Floats, Design] | None" = None  # each row's own influence, within the clusters

    @cached_property
    def covariance(self) -> Floats:
        return self.root.T @ self.root

    def df(self, slopes: Floats) -> Floats:
        """Satterthwaite's degrees of freedom for each row of ``slopes``, at most the design's."""
        second, fourth, units = self._powers((self.root @ slopes.T) ** 2)
        df = self._df(fourth / np.maximum(second, 1e-150) ** 2, units, 1)
        return np.minimum(df, self.cluster_df(slopes))

    def cluster_df(self, slopes: Floats) -> Floats:
        """`Design.cluster_df` for each row of ``slopes``."""
        if self.people is None:
            return np.full(len(slopes), np.inf)
        rows, design = self.people
        return design.cluster_df(rows @ slopes.T)

    def joint_df(self, slopes: Floats) -> float:
        """Those of the Wishart matrix that varies as much as the rows' covariance matrix does."""
        covariance = slopes @ self.covariance @ slopes.T
        sd = np.sqrt(np.maximum(np.diag(covariance), 1e-150))
        values, vectors = np.linalg.eigh(covariance / np.outer(sd, sd))
        whitening = slopes.T / sd @ vectors / np.sqrt(np.maximum(values, 1e-12))
        _, squares, units = self._powers((self.root @ whitening) ** 2 @ np.ones((len(sd), 1)))
        return float(np.r_[self._df(squares, units, len(slopes)), self.cluster_df(slopes)].min())

    def _powers(self, leverage: Floats) -> tuple[Floats, Floats, float]:
        """The sums of the units' leverages and of their squares, and how many the units are."""
        design = self.design
        alike = design.frequency if design.cluster is None else np.ones(len(leverage))
        return total(lambda h, n: (h.sum(axis=0), (1 / n) @ h**2, n.sum()), leverage, alike)

    def _df(self, squares: Floats, units: float, q: int) -> Floats:
        design, variation = self.design, squares - q / units
        return np.minimum(
            q * (q + 1) / np.maximum(variation, 1e-9), np.minimum(design.df, self.most_df)
        )


class Uncertainty(Protocol):
    @property
    def theta(self) -> Floats: ...

    def estimate(self, quantity: Quantity, /) -> Estimate: ...


@dataclass(frozen=True)
class AsymptoticCovariance:
    """The estimates' large-sample distribution, carried to other quantities by the delta method."""

    theta: Floats  # (1, parameters)
    covariance: Floats
    flat: Floats  # columns are directions along which the data say nothing
    influence: Influence | None = None  # of a sandwich; intervals and tests then use t and F

    @classmethod
    def of_influences(cls, theta: Floats, rows: Floats, flat: Floats, design: Design) -> Self:
        """The sandwich of the ``rows``' influences on the parameters."""
        root, is_nested = design.root(rows), design.cluster is not None or design.strata
        people = (rows, design) if is_nested else None
        influence = Influence(root, design, people=people)
        return cls(theta, influence.covariance, flat, influence)

    def robust(self, scores: Floats, design: Design) -> Self:
        """The sandwich with this covariance as its bread. ``scores`` are the design's rows'."""
        return self.of_influences(self.theta, scores @ self.covariance, self.flat, design)

    def robust_summed(self, scatter: Floats) -> Self:
        """The same for independent people who are not kept, from their scores' outer products."""
        return replace(self, covariance=self.covariance @ scatter @ self.covariance)

    def estimate(self, quantity: Quantity) -> Estimate:
        return self.estimate_with_df(quantity)[0]

    def estimate_with_df(self, quantity: Quantity) -> tuple[Estimate, Floats]:
        value, slopes, known = self._linearised(quantity)
        variance = np.maximum(np.vecdot(slopes @ self.covariance, slopes), 0)
        se = np.where(known, np.sqrt(variance), np.nan).reshape(value.shape)
        df = self._df(slopes).reshape(value.shape)
        margin = se * stdtrit(df, 0.975)
        return Estimate(value, se, value - margin, value + margin), df

    def df(self, quantity: Quantity) -> Floats:
        """The degrees of freedom of each element's standard error."""
        value, slopes, _ = self._linearised(quantity)
        return self._df(slopes).reshape(value.shape)

    def after_fitting(self, spent: int, design: Design) -> "AsymptoticCovariance":
        """For a regression with ``spent`` predictors that are constant within clusters."""
        if not spent or self.influence is None:
            return self
        influence = replace(
            self.influence, most_df=design.df - spent if design.df > spent else np.nan
        )
        covariance = self.covariance * design.shrinkage(spent)
        return replace(self, covariance=covariance, influence=influence)

    def cluster_df(self, quantity: Quantity) -> float:
        slopes = self._linearised(quantity)[1]
        return float(self.influence.cluster_df(slopes).min()) if self.influence else np.inf

    def covariance_of(self, quantity: Quantity) -> Floats:
        slopes = self._linearised(quantity)[1]
        return slopes @ self.covariance @ slopes.T

    def wald(self, quantity: Quantity) -> Test:
        """The large-sample test that every element of ``quantity`` is zero, which is Mplus's."""
        value, slopes, known = self._linearised(quantity)
        value, covariance = value.ravel(), slopes @ self.covariance @ slopes.T
        sd, statistic = np.sqrt(np.maximum(np.diag(covariance), 0)), np.nan
        if known.all() and (sd > 0).all():
            correlation, z = covariance / np.outer(sd, sd), value / sd
            if np.linalg.eigvalsh(correlation)[0] > 1e-9:
                statistic = z @ np.linalg.solve(correlation, z)
        return Test.of_chi_square("wald", statistic, len(value))

    def test(self, quantity: Quantity) -> Test:
        """The Wald test, as an adjusted F on the degrees of freedom that its variance has."""
        wald = self.wald(quantity)
        if np.isnan(wald.p) or (df := self._joint_df(self._linearised(quantity)[1])) == np.inf:
            return wald
        q = wald.df
        if not df >= q:
            return wald._replace(p=np.nan)
        f = wald.chi_square * (df - q + 1) / (df * q)
        return Test.of_f("adjusted-wald", wald.chi_square, q, f, q, df - q + 1)

    def _df(self, slopes: Floats) -> Floats:
        return self.influence.df(slopes) if self.influence else np.full(len(slopes), np.inf)

    def _joint_df(self, slopes: Floats) -> float:
        return self.influence.joint_df(slopes) if self.influence else np.inf

    def _linearised(self, quantity: Quantity) -> tuple[Floats, Floats, Booleans]:
        steps = STEP * np.eye(self.theta.shape[1])
        differences = quantity(self.theta + steps) - quantity(self.theta - steps)
        slopes = differences.reshape(len(steps), -1).T / (2 * STEP)
        along_flat = np.linalg.norm(slopes @ self.flat, axis=1)
        known = along_flat <= 1e-3 * np.linalg.norm(slopes, axis=1)
        return quantity(self.theta)[0], slopes, known


@dataclass(frozen=True)
class Resampled:
    """The bootstrap distribution, with percentile intervals.

    Resampling few clusters understates the error, so on a finite ``df`` the percentiles are moved
    outwards as far as a t interval would be (Hesterberg, 2015).
    """

    theta: Floats
    draws: Floats
    df: float = np.inf

    def estimate(self, quantity: Quantity) -> Estimate:
        value = quantity(self.theta)[0]
        if len(self.draws) < 2:
            return Estimate(value, *np.full((3, *value.shape), np.nan))
        values, tail = quantity(self.draws), 0.025
        if np.isfinite(self.df):
            tail = float(
                ndtr(np.multiply(stdtrit(np.array(self.df), tail), np.sqrt(1 + 1 / self.df)))
            )
        limits = np.quantile(values, [tail, 1 - tail], axis=0)
        return Estimate(value, values.std(axis=0, ddof=1), *limits)

    def p(self, quantity: Quantity) -> Floats:
        """The level at which each interval would just reach zero."""
        values = quantity(self.draws)
        beyond = np.minimum((values <= 0).sum(axis=0), (values >= 0).sum(axis=0))
        tail = np.minimum((beyond + 1) / (len(values) + 1), 0.5)
        p = 2 * stdtr(self.df, ndtri(tail) / np.sqrt(1 + 1 / self.df))
        return np.where(np.isfinite(values).all(axis=0) & (len(values) > 1), p, np.nan)


def estimate_in_range(
    uncertainty: Uncertainty,
    quantity: Quantity,
    link: Callable[[Floats], Floats],
    inverse: Callable[[Floats], Floats],
) -> Estimate:
    """Estimate a share or a variance, with limits found on the ``link`` scale to stay in range."""
    # Only the limits need degrees of freedom, which take a pass over the rows.
    is_sandwich = isinstance(uncertainty, AsymptoticCovariance)
    plain = (replace(uncertainty, influence=None) if is_sandwich else uncertainty).estimate(
        quantity
    )
    with np.errstate(all="ignore"):
        linked = uncertainty.estimate(lambda theta: link(quantity(theta)))
        return plain._replace(lower=inverse(linked.lower), upper=inverse(linked.upper))


def estimate_shares(uncertainty: Uncertainty, quantity: Quantity) -> Estimate:
    """A share that lies on a boundary is not known without error, and gets no error or limits."""
    shares = estimate_in_range(uncertainty, quantity, *LOGIT)
    return shares.without_errors(~(np.minimum(shares.value, 1 - shares.value) > 1e-5))
