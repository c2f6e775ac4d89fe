"""Items, checked and summarised once for every factor model that is fitted to them."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from latentia.data.arrays import Column, numbers
from latentia.data.limits import MOST_COVARYING
from latentia.data.screening import (
    NEARLY_SINGULAR,
    SINGULAR,
    doubtful_columns,
    screen_columns,
    screen_dependence,
)
from latentia.engine.algebra import LOG_2PI
from latentia.engine.mixture import Mixture
from latentia.engine.newton import FINISH_CYCLES
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.engine.quasi_newton import lbfgs
from latentia.engine.sample import Rows, Sample
from latentia.families.low_rank import LowRankGaussian, LowRankParams
from latentia.gates.constant import ConstantGate
from latentia.inference import descriptives
from latentia.inference.design import Design
from latentia.inference.moments import normal_moments, one_class_em
from latentia.messages import DataError, Finding
from latentia.models.factor.chance import Clustering
from latentia.models.factor.extraction import Solution
from latentia.models.factor.polychoric import polychoric, positive_definite
from latentia.models.factor.scatter import Scatter
from latentia.models.indicators import Standardisation

MOST_ORDERED = 12  # categories of an item with polychoric correlations
MOST_TESTED = 1000  # items; the tests of fit and of dependence take the whole matrix apart
BLOCK_CELLS = 2**18
MOST_NAMED = 6  # pairs of items in a message


class SaturatedMoments(NamedTuple):
    """Estimates under no model. ``loglik`` is theirs, or NaN if they maximise no likelihood."""

    scale: Standardisation
    correlations: Scatter
    loglik: float = np.nan
    smoothed: bool = False


class Items:
    """The rows that have an answer and a positive weight. NaN is a missing answer.

    ``design`` is that of those rows. Without one, their weights are frequencies.
    """

    efficiency = 1.0  # Kish's, of any sampling weights that the design does not hold

    def __init__(
        self, names: Sequence[str], values: Floats, weights: Floats, design: Design | None = None
    ) -> None:
        self.names = list(names)
        with np.errstate(all="ignore"):
            self._sums = weights @ values
        self.complete = bool(np.isfinite(self._sums).all())
        self.n_empty, self.used = 0, weights > 0
        if not self.complete:
            self._sums = weights @ np.nan_to_num(values, posinf=0, neginf=0)
            if np.isinf(values).any():
                numbers([Column(n, c, "number") for n, c in zip(names, values.T, strict=True)])
            gaps = np.isnan(values)
            self.n_empty = int((self.used & gaps.all(axis=1)).sum())
            self.used &= ~gaps.all(axis=1)
            self.complete = not gaps[self.used].any()
        self.values = values if self.used.all() else values[self.used]
        self.weights = weights[self.used]
        self.n, self.design = float(self.weights.sum()), design or Design(self.weights)

    def take(self, rows: Booleans) -> "Items":
        design = self.design.take(rows)
        return Items(self.names, self.values[rows], design.weights, design)

    @np.errstate(all="ignore")  # the columns that overflow or have no answer are refused here
    def screen(self, keep: Collection[float], dependence: bool = True) -> list[Finding]:
        """Refuse items that would spoil a fit, and return warnings about the rest."""
        if len(self.values) < 2:
            raise DataError("one-row", rows=len(self.values))
        findings = self._screen_columns(keep)
        if not self.complete and len(self.names) <= MOST_TESTED:
            self._require_one_form()
        if dependence and len(self.names) <= MOST_TESTED and not self._clearly_independent():
            complete = self.values[~np.isnan(self.values).any(axis=1)]
            findings += screen_dependence(complete, self.names, len(complete) > 0)
        if self.n_empty:
            findings.append(Finding("factors-empty-rows", {"count": self.n_empty}))
        return findings

    @cached_property
    def answered(self) -> Floats:
        if self.complete:
            return np.full(len(self.names), self.n)
        return self.weights @ ~np.isnan(self.values)

    @cached_property
    def together(self) -> Floats:
        """How many people answered each pair."""
        seen = ~np.isnan(self.values)
        return (seen.T * self.weights) @ seen

    @cached_property
    def squared_weights(self) -> Floats:
        """Their sum over the people who answered each pair."""
        if self.design.sampling is None:
            return self.together / self.efficiency
        seen = ~np.isnan(self.values)
        return (seen.T * (self.weights**2 / self.design.frequency)) @ seen

    @property
    def n_effective(self) -> float:
        """Kish's: the size of an unweighted sample that would be as precise."""
        return self.n * self.efficiency / self.design.weight_effect

    @property
    def n_units(self) -> float:
        """The independent people or clusters, likewise."""
        return self.clustering.count if self.clustering else self.n_effective

    @property
    def pair_sizes(self) -> Floats:
        """For each correlation, the effective number of people behind it."""
        return self.together * (self.n_effective / self.n)

    @cached_property
    def clustering(self) -> Clustering | None:
        if self.design.cluster is None:
            return None
        scores = np.nan_to_num(self.scale.standardise(self.values))
        return Clustering.of(scores, self.weights, self.design.units)

    @property
    def chance_variances(self) -> Floats:
        """Of each correlation, were the items unrelated."""
        variances = 1 / np.maximum(self.pair_sizes, 1)
        return self.clustering.variances(variances) if self.clustering else variances

    @cached_property
    def undefined(self) -> Booleans:
        """The pairs that nobody answered, or in which an item is constant, as after a filter."""
        return np.zeros((len(self.names),) * 2, bool) if self.complete else np.isnan(self._pairwise)

    @property
    def undefined_pairs(self) -> Sequence[list[str] | str]:
        """The first few, by name."""
        places = np.argwhere(np.triu(self.undefined))
        pairs = [[self.names[i], self.names[j]] for i, j in places]
        return [*pairs[:MOST_NAMED], "…"] if pairs[MOST_NAMED:] else pairs

    def require_pairs(self) -> None:
        if self.undefined.any():
            raise DataError("factors-undefined", pairs=self.undefined_pairs)

    @cached_property
    def n_levels(self) -> Integers:
        """How many different answers each item has."""
        return np.array([len(np.unique(column[~np.isnan(column)])) for column in self.values.T])

    @property
    def scale(self) -> Standardisation:
        """Of the answers that were given."""
        return self.filled.scale

    @property
    def common_scale(self) -> Standardisation:
        """One unit for all items, so that noise that is equal in it is equal in theirs."""
        unit = np.sqrt(np.mean(self.scale.spread**2))
        return Standardisation(self.scale.centre, np.full(len(self.names), unit))

    @cached_property
    def filled(self) -> SaturatedMoments:
        """With the item's mean in each gap: exact for complete rows, and a start otherwise."""
        values, (rows, size) = self.values, self.values.shape
        centre = self._sums / self.answered
        roots, weighted = np.sqrt(self.weights)[:, None], (self.weights != 1).any()

        def deviations(some: slice) -> Floats:
            block = values[some] - centre
            block = block if self.complete else np.nan_to_num(block, copy=False)
            return block * roots[some] if weighted else block

        if size > rows:
            scatter = Scatter(deviations(slice(None)), root=True)
        else:
            total, step = np.zeros((size, size)), max(BLOCK_CELLS // size, 2 * size)
            for low in range(0, rows, step):
                block = deviations(slice(low, low + step))
                total += block.T @ block
            scatter = Scatter(total)
        scale = Standardisation(centre, np.sqrt(scatter.diagonal / self.answered))
        return SaturatedMoments(scale, scatter.scaled(scatter.diagonal**-0.5))

    @cached_property
    def saturated(self) -> SaturatedMoments | None:
        """The maximum-likelihood moments, where the data determine them."""
        size, (scale, scatter, *_) = len(self.names), self.filled
        if size >= len(self.values) or size > (MOST_TESTED if self.complete else MOST_COVARYING):
            return None
        if self.complete:
            try:
                pivots = np.linalg.cholesky(scatter.matrix).diagonal()
            except np.linalg.LinAlgError:
                return None
            loglik = self.baseline_loglik - self.n * np.log(pivots).sum()
            return SaturatedMoments(scale, scatter, float(loglik)) if pivots.min() > 1e-6 else None
        if self.undefined.any():
            return None
        return self.unrestricted(scale, scatter.scaled(scale.spread).matrix)

    def unrestricted(self, scale: Standardisation, start: Floats) -> SaturatedMoments | None:
        """By EM from the means of ``scale`` and the covariances ``start``, if it gets there.

        What the data leave open, such as an `undefined` correlation, stays near its start.
        """
        if len(self.names) > MOST_COVARYING:
            return None
        start = Scatter(start).scaled(1 / scale.spread).matrix
        if not (moments := normal_moments(self.rows(scale), start)):
            return None
        means, covariances, loglik = moments
        spread, loglik = np.sqrt(covariances.diagonal()), loglik + self.log_jacobian(scale)
        scale = Standardisation(scale.restore(means), scale.spread * spread)
        return SaturatedMoments(scale, Scatter(covariances).scaled(1 / spread), loglik)

    @cached_property
    def pearson(self) -> SaturatedMoments:
        """The best correlations to be had: failing maximum likelihood, those of each pair."""
        if self.complete or self.saturated:
            return self.saturated or self.filled
        self.require_pairs()
        pairwise = self._pairwise
        copies = (np.abs(np.triu(pairwise, 1)) > 1 - SINGULAR) & (self.together > 20)
        for pair in np.argwhere(copies):
            raise DataError("singular-columns", columns=[self.names[i] for i in pair])
        return self._smoothed(pairwise)

    @cached_property
    def ordinal(self) -> tuple[SaturatedMoments, Floats]:
        """Polychoric correlations, and the share of variance that each item's categories keep."""
        for name, count in zip(self.names, self.n_levels.tolist(), strict=True):
            if count > MOST_ORDERED:
                raise DataError("not-ordinal", column=name, count=count, most=MOST_ORDERED)
        self.require_pairs()
        correlations, kept = polychoric(self.values, self.weights)
        return self._smoothed(correlations), kept

    @property
    def baseline_loglik(self) -> float:
        """Of uncorrelated items."""
        return float(-self.answered @ (np.log(self.scale.spread) + (LOG_2PI + 1) / 2))

    def refine(
        self,
        starts: Solution,
        scale: Standardisation,
        floor: float,
        *,
        isotropic: bool = False,
        em: bool,
    ) -> tuple[Floats, Solution, float]:
        """The full-information maximum: the means, the best solution and its log-likelihood.

        EM crawls towards a Heywood case, so L-BFGS finishes unless ``em`` alone was asked for.
        """
        params = as_params(starts)
        family, sample = LowRankGaussian(1, params, True, isotropic, floor), self.rows(scale)
        theta, loglik, converged = one_class_em(family, params, sample, FINISH_CYCLES if em else 20)
        if not (converged or em):
            theta, loglik, converged = _finish(family, theta, sample)
        means, loadings, noise = (a[0, 0].copy() for a in family.unpack(theta))
        solution = Solution(loadings, noise, converged)
        return scale.restore(means), solution, loglik + self.log_jacobian(scale)

    def log_jacobian(self, scale: Standardisation) -> float:
        """What takes a log-likelihood in ``scale`` to the items' units."""
        return -float(self.answered @ np.log(scale.spread))

    def rows(self, scale: Standardisation) -> Rows:
        return Sample(scale.standardise(self.values), weights=self.weights)

    def total(self, of_rows: Callable[[Floats], Floats]) -> float:
        """The weighted sum of a number that each row has."""
        return float(self.weights @ of_rows(self.values))

    def _screen_columns(self, keep: Collection[float]) -> list[Finding]:
        moments = self.answered, self.scale.centre, self.scale.spread**2
        doubtful = np.flatnonzero(doubtful_columns(self.values, self.weights, *moments))
        names = [self.names[i] for i in doubtful]
        return screen_columns(self.values[:, doubtful], names, keep, self.weights)

    @cached_property
    def _pairwise(self) -> Floats:
        return descriptives.correlations(self.values, self.weights).r

    def _clearly_independent(self) -> bool:
        if not self.complete:
            return False
        try:
            matrix = self.filled.correlations.matrix
            np.linalg.cholesky(matrix - NEARLY_SINGULAR * np.eye(len(matrix)))
        except np.linalg.LinAlgError:
            return False
        return True

    def _require_one_form(self) -> None:
        """Nothing relates two sets of items if nobody answered some of each."""
        count, forms = connected_components(self.together > 0)
        if count > 1:
            first, second = (np.compress(forms == form, self.names).tolist() for form in (0, 1))
            raise DataError("factors-separate-forms", first=first, second=second)

    def _smoothed(self, correlations: Floats) -> SaturatedMoments:
        valid = positive_definite(correlations)
        return SaturatedMoments(self.scale, Scatter(valid), smoothed=valid is not correlations)


def as_params(solution: Solution) -> LowRankParams:
    """One solution, or a batch of them, as centred one-component starts for the engine."""
    loadings = solution.loadings.reshape(-1, 1, *solution.loadings.shape[-2:])
    noise = solution.noise.reshape(loadings.shape[:-1])
    return LowRankParams(np.zeros_like(noise), loadings, noise)


def _finish(family: LowRankGaussian, theta: Floats, sample: Rows) -> tuple[Floats, float, bool]:
    """As `one_class_em`, by L-BFGS over noise = floor · cosh(u), which cannot pass the floor."""
    mixture = Mixture(ConstantGate(1), family)
    is_noise = np.arange(theta.size) >= family.layout.bounds[2]

    def packed(u: Floats) -> Floats:
        return np.where(is_noise, np.log(family.floor * np.cosh(u)), u)

    def objective(u: Floats, _: Integers) -> tuple[Floats, Floats]:
        loglik, gradient = mixture.gradient(packed(u), [sample])
        return loglik, gradient * np.where(is_noise, np.tanh(u), 1)

    start = np.where(is_noise, np.arccosh(np.maximum(np.exp(theta) / family.floor, 1.1)), theta)
    end = lbfgs(objective, start, evaluations=3000, tolerance=1e-10 * sample.n)
    return packed(end.theta), float(end.value[0]), bool(end.converged[0])
