"""The fit of a factor model, adjusted for non-normal items, missing answers and the design."""

from functools import partial

import numpy as np

from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.factor.adequacy import FitIndices, fit_indices
from latentia.factor.extraction import degrees_of_freedom
from latentia.factor.misfit import Groups, Residuals, null_moments
from latentia.models.factor_base import LinearFactors
from latentia.models.factor_items import Items, Moments
from latentia.models.indicators import Scale


class AdjustedFit:
    """Tests the maximum-likelihood solutions for ``items``.

    The indices also need the ``unrestricted`` moments, and are NaN without them.
    """

    def __init__(self, items: Items, unrestricted: Moments | None, seed: int) -> None:
        self.items, self.unrestricted, design = items, unrestricted, items.design
        scores = items.scale.standardise(items.values)
        self.groups = Groups.of(scores, items.weights, design.frequency, design.cluster, seed)

    def __call__(self, model: LinearFactors) -> FitIndices:
        """χ² is the score statistic, scaled and shifted to the mean and variance of its df."""
        items, size, k = self.items, len(self.items.names), model.n_factors_
        df = degrees_of_freedom(size, k) - int(items.undefined.sum()) // 2
        if df <= 0:
            return FitIndices(df)
        statistic, mean, variance = self._score_test(model)
        # What was fitted to the units themselves, their means and factors, leaves them less noise.
        units = items.n * items.efficiency / items.design.weight_effect
        correction = units / max(units - k - 1, 1)
        if items.clustering:
            units = items.clustering.count
            correction *= units / (units - 1)
        if not variance > 0 or correction >= units:
            return FitIndices(df)
        scale = np.sqrt(2 * df / variance)
        chi_square = float(df + (statistic - mean * correction) * scale)

        # The sample of complete rows in which the model's discrepancy would give this excess.
        discrepancy, baseline = self._discrepancies(model)
        n = statistic * scale * (1 - correction / units) / max(discrepancy, 1e-300)
        found = fit_indices(chi_square, df, degrees_of_freedom(size, 0) + n * baseline, n, size, k)
        return found._replace(chi_square_bartlett=np.nan, p_bartlett=np.nan)

    def _score_test(self, model: LinearFactors) -> tuple[float, float, float]:
        """The statistic, and its mean and variance under the model."""
        items, groups, scale = self.items, self.groups, Scale(model.mean_, model.scale_)
        loadings = model.loadings_ @ np.linalg.cholesky(model.factor_correlations_)
        residuals = Residuals(loadings, model.uniquenesses_)
        if items.complete:
            basis = residuals.basis
            total = items.n * (basis.T @ (items.filled.correlations @ basis))[None]
        else:
            (total,) = items.rows(scale).summed(partial(_products, residuals))
        rows = scale.standardise(items.values[groups.rows])
        gram = residuals.gram(residuals.products(rows, groups.weights, groups.group))
        mean, variance = null_moments(gram / (items.weights.sum() * items.efficiency))
        return residuals.gram(total).item() / items.n, mean, variance

    def _discrepancies(self, model: LinearFactors) -> tuple[float, float]:
        """That of the model, and that of unrelated items less what chance gives."""
        if not (moments := self.unrestricted):
            return np.nan, np.nan
        correlations, spread = moments.correlations.matrix, moments.scale.spread
        ratio = np.linalg.solve(model.get_covariance() / np.outer(spread, spread), correlations)
        discrepancy = ratio.trace() - np.linalg.slogdet(ratio)[1] - len(ratio)
        chance = self.items.chance_variances[np.triu(~self.items.undefined, 1)].sum()
        return float(discrepancy), float(-np.linalg.slogdet(correlations)[1] - chance)


def _products(residuals: Residuals, sample: Sample) -> tuple[Floats]:
    return (residuals.products(sample.y, sample.weights),)
