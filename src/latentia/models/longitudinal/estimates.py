"""A growth mixture's coefficients and variances in the user's units, with their uncertainty."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Booleans, Floats
from latentia.inference.parameters import Parameter, along, components, tabulated
from latentia.inference.uncertainty import LOG, Estimate, Quantity, Uncertainty, estimate_in_range
from latentia.models.longitudinal.specification import shape_of
from latentia.models.mixture.measurement import Measurement

ZERO = 1e-6  # a variance, as a share of the waves' own
FEWEST_PEOPLE = 10


class GrowthEstimates(NamedTuple):
    """Each has the classes on its first axis."""

    terms: list[str]
    means: Estimate
    covariances: Estimate  # of the random effects, which are the first terms
    residuals: Estimate  # of each wave, if the waves are scores

    def parameters(self, waves: Sequence[str]) -> Iterator[Parameter]:
        classes, random = components(len(self.means.value)), self.covariances.value.shape[1]
        yield from tabulated("growth_mean", self.means, classes, along("variable", self.terms))
        axes = (along(column, self.terms[:random]) for column in ("variable", "term"))
        for row in (
            tabulated("growth_covariance", self.covariances, classes, *axes) if random else ()
        ):
            if row.variable == row.term:
                yield row._replace(kind="growth_variance", term=None)
            elif self.terms.index(str(row.variable)) < self.terms.index(str(row.term)):
                yield row
        if self.residuals.value.size:
            yield from tabulated(
                "residual_variance", self.residuals, classes, along("variable", waves)
            )


class OfSizeableClasses(NamedTuple):
    """For quantities with the classes on their first axis. A curve runs through the few people
    of a tiny class, whose sandwich is then near zero and no standard error."""

    uncertainty: Uncertainty
    people: Floats  # in each class

    @property
    def theta(self) -> Floats:
        return self.uncertainty.theta

    def estimate(self, quantity: Quantity) -> Estimate:
        estimate = self.uncertainty.estimate(quantity)
        tiny = self.people.reshape(-1, *[1] * (estimate.value.ndim - 1)) < FEWEST_PEOPLE
        return estimate.without_errors(tiny)


class GrowthQuantities(NamedTuple):
    """Functions of a batch of packed parameters."""

    measurement: Measurement
    mixture: Mixture

    def coefficients(self, theta: Floats) -> Floats:
        measurement, params = self.measurement, self.mixture.unpack(theta)[1]
        if measurement.continuous:
            curves = measurement.scale.restore(measurement.moments(params)[0])
        else:
            curves = measurement.block(measurement.kinds[0], 1).curves(params)
        shape = shape_of(measurement.structure)
        # A term that a class lacks is exactly zero, and not what rounding leaves.
        has_term = np.arange(shape.size) <= np.array(shape.degrees or [shape.size])[:, None]
        return shape.coefficients(curves) * has_term

    def parts(self, theta: Floats) -> tuple[Floats, Floats]:
        """The random effects' covariances on the orthogonal basis, and the residual variances."""
        measurement, spread = self.measurement, self.measurement.scale.spread
        covariances = measurement.moments(self.mixture.unpack(theta)[1])[1]
        return shape_of(measurement.structure).parts(covariances * np.outer(spread, spread))

    def covariances(self, theta: Floats) -> Floats:
        shape = shape_of(self.measurement.structure)
        to_terms = shape.to_terms[: shape.n_random, : shape.n_random]
        return to_terms @ self.parts(theta)[0] @ to_terms.T

    def on_boundary(self, theta: Floats) -> tuple[Booleans, Booleans]:
        """For one solution: the classes whose random effects have a variance of zero or are
        perfectly correlated, and each class's waves without residual variance."""
        (random,), (residuals,) = self.parts(theta)
        variances = self.measurement.scale.spread**2
        least = np.linalg.eigvalsh(random).min(axis=-1, initial=np.inf)
        return least < ZERO * variances.mean(), residuals < ZERO * variances


def growth_estimates(
    measurement: Measurement, mixture: Mixture, uncertainty: Uncertainty
) -> GrowthEstimates:
    """Variances on the boundary have no standard errors, since theirs would not be normal."""
    of, terms = GrowthQuantities(measurement, mixture), shape_of(measurement.structure).terms
    means, k = uncertainty.estimate(of.coefficients), mixture.n_components
    none = Estimate(*np.empty((4, k, 0, 0)))
    if not measurement.continuous:
        return GrowthEstimates(terms, means, none, Estimate(*np.empty((4, k, 0))))
    singular, exact = of.on_boundary(uncertainty.theta)
    residuals = estimate_in_range(uncertainty, lambda theta: of.parts(theta)[1], *LOG)
    residuals = residuals._replace(value=residuals.value * ~exact + 0.0).without_errors(exact)
    if not (size := shape_of(measurement.structure).n_random):
        return GrowthEstimates(terms, means, none, residuals)
    plain, ranged = (
        uncertainty.estimate(of.covariances),
        estimate_in_range(uncertainty, of.covariances, *LOG),
    )
    covariances = Estimate(*np.where(np.eye(size), ranged, plain))
    return GrowthEstimates(
        terms, means, covariances.without_errors(singular[:, None, None]), residuals
    )
