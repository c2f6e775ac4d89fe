"""The fit of a factor model, adjusted for non-normal items, missing answers and the design."""

from functools import partial
from math import sqrt

import numpy as np
from scipy.special import chdtrc

from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.models.factor.adequacy import FitIndices, fit_indices
from latentia.models.factor.base import LinearFactors
from latentia.models.factor.extraction import degrees_of_freedom
from latentia.models.factor.items import Items, SaturatedMoments
from latentia.models.factor.misfit import (
    FactorResiduals,
    PooledUnits,
    cluster_shrinkage,
    null_moments,
)
from latentia.models.fit_indices import normal_discrepancy, rmsea
from latentia.models.indicators import Standardisation

FEWEST_UNITS = 5  # with fewer clusters or people, the test could hardly reject any model


class AdjustedFit:
    """Tests the maximum-likelihood solutions for ``items``.

    The indices also need the ``unrestricted`` moments, and are NaN without them.
    """

    def __init__(self, items: Items, unrestricted: SaturatedMoments | None, seed: int) -> None:
        self.items, self.unrestricted, design = items, unrestricted, items.design
        scores = items.scale.standardise(items.values)
        self.groups = PooledUnits.of(scores, items.weights, design.frequency, design.cluster, seed)
        # The heaviest people, who make most of the noise, also pull the estimates most their way.
        first, second, third = (
            design.frequency @ (design.weights / design.frequency) ** power for power in (1, 2, 3)
        )
        self.people, self.units = items.n_effective * second**2 / (first * third), items.n_units

    def __call__(self, model: LinearFactors) -> FitIndices:
        """χ² is the score statistic, scaled and shifted to the mean and variance of its df."""
        items, k = self.items, model.n_factors_
        df = degrees_of_freedom(len(items.names), k) - int(items.undefined.sum()) // 2
        if df <= 0 or self.units < FEWEST_UNITS:
            return FitIndices(df)
        residuals = FactorResiduals(model.uncorrelated_loadings(), model.uniquenesses_)
        scale, design = Standardisation(model.mean_, model.scale_), items.design
        sums = self._sums(residuals, scale)
        slope, moments = np.zeros_like(sums[0]), self.unrestricted
        if moments:
            covariances = moments.correlations.scaled(moments.scale.spread / model.scale_)
            slope = residuals.slope(covariances.matrix)
        gram = residuals.gram(np.vstack([slope[None], sums]))
        statistic, (mean, variance) = gram[1, 1], null_moments(gram[2:, 2:])
        if not variance > 0:
            return FitIndices(df)

        # What was fitted to the units themselves, their means and factors, leaves them less noise.
        shrinkage = self.people / max(self.people - k - 1, 1)
        if design.cluster is not None:
            parts = residuals.split(scale.standardise(items.values))
            shrinkage = cluster_shrinkage(*parts, items.weights, design.frequency, design.cluster)
        chi_square = max(df + (statistic - mean * shrinkage) * sqrt(2 * df / variance), 0.0)
        test = FitIndices(df, chi_square, float(chdtrc(df, np.array(chi_square))))
        noise = (mean * self.units - statistic) / (self.units - 1) / df
        if moments is None or noise <= 0:
            return test
        indices = self._indices(model, moments, df, noise, gram[0, 1:])
        return indices._replace(chi_square=test.chi_square, p=test.p)

    def _sums(self, residuals: FactorResiduals, scale: Standardisation) -> Floats:
        """The products of all rows and then of each group, over the root of N."""
        items, groups = self.items, self.groups
        if items.complete:
            basis = residuals.basis
            total = items.n * (basis.T @ (items.filled.correlations @ basis))[None]
        else:
            (total,) = items.rows(scale).summed(partial(_products, residuals))
        rows = scale.standardise(items.values[groups.rows])
        sums = residuals.products(rows, groups.weights, groups.group)
        return np.vstack(
            [total / sqrt(items.n), sums / sqrt(items.weights.sum() * items.efficiency)]
        )

    def _indices(
        self, model: LinearFactors, moments: SaturatedMoments, df: int, noise: float, shares: Floats
    ) -> FitIndices:
        """From the discrepancy between the two whole matrices, less the part that chance gives.

        The likelihood ratio would count misfit only where answers were given, and so hide it.
        ``noise`` is what chance adds to the score statistic for each degree of freedom, and
        ``shares`` what all rows and then each group add to the discrepancy.
        """
        items, size, k = self.items, len(self.items.names), model.n_factors_
        correlations, spread = moments.correlations, moments.scale.spread
        implied = model.get_covariance() / np.outer(spread, spread)
        discrepancy = max(normal_discrepancy(correlations.matrix, implied), 1e-300)
        pairs = np.triu(~items.undefined, 1)
        baseline = -np.linalg.slogdet(correlations.matrix)[1] - items.chance_variances[pairs].sum()

        # The plain sample that would be as noisy. Gaps shrink the score's noise and swell this one.
        together = items.together[pairs]
        answered, inverse = together.mean() / items.n, np.mean(1 / together)
        n = max(1 / inverse - 1 - (2 * size + 5) / 6 - 2 * k / 3, 0.5 / inverse) * answered / noise
        baseline = degrees_of_freedom(size, 0) + n * baseline
        indices = fit_indices(n * discrepancy, df, baseline, n, size, k)

        # A false model's discrepancy can vary more than the noncentral χ² says.
        spreading = (shares[1:] @ shares[1:] * self.units - shares[0] ** 2) / (self.units - 1)
        wider = max(spreading / (noise * discrepancy), 1)
        _, lower, upper = rmsea(n * discrepancy / wider, df / wider, n)
        return indices._replace(
            rmsea_lower=lower, rmsea_upper=upper, chi_square_bartlett=np.nan, p_bartlett=np.nan
        )


def _products(residuals: FactorResiduals, sample: Sample) -> tuple[Floats]:
    return (residuals.products(sample.y, sample.weights),)
