"""A mixture's shares and parameters in the user's units, with their uncertainty."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats
from latentia.families.boundary import BOUNDARY
from latentia.inference.parameters import Parameter, along, components, tabulated
from latentia.inference.uncertainty import (
    LOG,
    LOGIT,
    Estimate,
    Quantity,
    Resampled,
    Uncertainty,
    estimate_in_range,
)
from latentia.messages import Finding
from latentia.models.mixture.measurement import Measurement


class MomentEstimates(NamedTuple):
    """Of the continuous indicators."""

    means: Estimate
    z_means: Estimate
    variances: Estimate
    covariances: Estimate | None


class ConditionalTable(NamedTuple):
    """Of an item that has parents. The axes are the class, the parents and the item."""

    variable: str
    parents: Sequence[str]
    probabilities: Estimate


class ComponentEstimates(NamedTuple):
    shares: Estimate
    moments: MomentEstimates | None
    rates: Estimate | None
    probabilities: Estimate | None
    conditional: Sequence[ConditionalTable] | None

    def parameters(
        self, names: Sequence[str], counted: Sequence[str], levels: Mapping[str, Sequence[str]]
    ) -> Iterator[Parameter]:
        """Given the continuous indicators' ``names``, the counts', and the others' categories."""
        classes = components(len(self.shares.value))
        yield from tabulated("share", self.shares, classes)
        if moments := self.moments:
            yield from tabulated("mean", moments.means, classes, along("variable", names))
            yield from tabulated("variance", moments.variances, classes, along("variable", names))
            if moments.covariances:
                axes = classes, along("variable", names), along("term", names)
                rows = tabulated("covariance", moments.covariances, *axes)
                pairs = set(combinations(names, 2))
                free = (row for row in rows if row.estimate)  # a zero is the model's assumption
                yield from (row for row in free if (row.variable, row.term) in pairs)
        if self.rates:
            yield from tabulated("rate", self.rates, classes, along("variable", counted))
        if self.probabilities:
            answers = [{"variable": name, "term": v} for name in levels for v in levels[name]]
            yield from tabulated("probability", self.probabilities, classes, answers)
        for name, parents, table in self.conditional or ():
            given = product(*([f"{parent}={v}" for v in levels[parent]] for parent in parents))
            terms = [f"{level} | {', '.join(of)}" for of in given for level in levels[name]]
            axes = classes, along("variable", [name]), along("term", terms)
            yield from tabulated("conditional_probability", table, *axes)


def component_estimates(
    measurement: Measurement,
    mixture: Mixture,
    uncertainty: Uncertainty,
    observed: Uncertainty,
    findings: list[Finding],
) -> ComponentEstimates:
    """The errors from the ``observed`` information show where those of ``uncertainty`` fail."""

    def params(theta: Floats) -> Any:
        return mixture.unpack(theta)[1]

    def checked(quantity: Quantity, items: Sequence[int], *link: Any) -> Estimate:
        """A class whose members all gave one answer has a sandwich of zero, which is no SE."""
        estimate = (
            estimate_in_range(uncertainty, quantity, *link)
            if link
            else uncertainty.estimate(quantity)
        )
        hollow = ~(estimate.se > 0.01 * observed.estimate(quantity).se)
        # The boundary has a warning of its own.
        edge = (estimate.value < BOUNDARY) | (logit in link) & (estimate.value > 1 - BOUNDARY)
        edge &= np.isin(items, measurement.continuous, invert=True) if items else True
        if items and (hollow & ~edge).any():
            profiles, columns = np.nonzero(hollow & ~edge)
            evidence = {
                "profiles": (np.unique(profiles) + 1).tolist(),
                "columns": [measurement.names[i] for i in np.unique(np.take(items, columns))],
            }
            findings.append(Finding("no-standard-error", evidence))
        return estimate.without_errors(hollow | edge)

    shares = Estimate(np.ones(1), *np.full((3, 1), np.nan))
    moments = rates = probabilities = conditional = None
    if mixture.n_components > 1:
        shares = estimate_in_range(uncertainty, lambda t: np.exp(mixture.unpack(t)[0]), *LOGIT)
    if items := measurement.continuous:
        scale, covariances = measurement.continuous_scale, None
        z = checked(lambda t: measurement.moments(params(t))[0], items)
        means = Estimate(scale.restore(z.value), z.se * scale.spread, *map(scale.restore, z[2:]))
        diagonal = checked(
            lambda t: measurement.moments(params(t))[1].diagonal(0, -2, -1), items, *LOG
        )
        variances = Estimate(*(a * scale.spread**2 for a in diagonal))
        if measurement.structure.covariances != "zero" or any(
            b in items for _, b in measurement.structure.edges
        ):
            full = uncertainty.estimate(lambda t: measurement.moments(params(t))[1])
            covariances = Estimate(*(a * np.outer(scale.spread, scale.spread) for a in full))
        moments = MomentEstimates(means, z, variances, covariances)
    if items := measurement.of_kind("count"):
        rates = checked(lambda t: np.exp(measurement.split(params(t))["count"]), items, *LOG)
    if items := measurement.owners[len(measurement.numeric) :]:
        probabilities = checked(lambda t: measurement.probabilities(params(t)), items, *LOGIT)
    if measurement.is_linked:
        cells = checked(lambda t: np.exp(measurement.split(params(t))["nominal"]), (), *LOGIT)
        conditional = _conditional(measurement, cells)
    return ComponentEstimates(shares, moments, rates, probabilities, conditional)


def component_parameters(
    measurement: Measurement,
    mixture: Mixture,
    uncertainty: Uncertainty,
    observed: Uncertainty,
    findings: list[Finding],
) -> Iterator[Parameter]:
    """`component_estimates` as rows of the parameter table."""
    found = component_estimates(measurement, mixture, uncertainty, observed, findings)
    return found.parameters(*measurement.by_kind)


def bare_parameters(
    measurement: Measurement, mixture: Mixture, theta: Floats
) -> Iterator[Parameter]:
    """The same rows without standard errors."""
    bare = Resampled(theta, draws=theta[:0])
    return component_parameters(measurement, mixture, bare, bare, [])


def _conditional(measurement: Measurement, cells: Estimate) -> list[ConditionalTable]:
    family = measurement.block("nominal", 1)
    names = [measurement.names[i] for i in measurement.of_kind("nominal")]
    tables = map(Estimate, *(family.tables(part) for part in cells))
    return [
        ConditionalTable(name, [names[j] for j in parents], table)
        for name, parents, table in zip(names, family.parents, tables, strict=True)
        if parents
    ]
