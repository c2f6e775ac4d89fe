"""Loadings, uniquenesses and factor correlations with their uncertainty, by the delta method."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.families.low_rank import LowRankGaussian, LowRankParams
from latentia.gates.constant import ConstantGate
from latentia.inference.information import Information
from latentia.inference.parameters import (
    Parameter,
    along,
    components,
    factor_correlations,
    tabulated,
)
from latentia.inference.uncertainty import (
    LOG,
    LOGIT,
    AsymptoticCovariance,
    Estimate,
    estimate_in_range,
)
from latentia.models.factor.items import Items
from latentia.models.indicators import Standardisation

MOST_PARAMETERS = 2000  # beyond these, the information matrix would take many minutes

# From unrotated loadings and their transform, to the transforms of a batch of loadings near them.
Linearise = Callable[[Floats, Floats], Callable[[Floats], Floats]]


class FactorEstimates(NamedTuple):
    loadings: Estimate | Floats
    uniquenesses: Estimate | Floats
    correlations: Estimate | Floats

    def parameters(self, names: Sequence[str]) -> Iterator[Parameter]:
        items, r = along("variable", names), self.correlations
        values = r.value if isinstance(r, Estimate) else r
        yield from tabulated("loading", self.loadings, items, components(len(values)))
        yield from tabulated("uniqueness", self.uniquenesses, items)
        if not np.array_equal(values, np.eye(len(values))):
            yield from factor_correlations(r)


def information_of(
    family: LowRankGaussian, shares: Floats, items: Items, scale: Standardisation
) -> Information | None:
    """At the family's guide, in the units of ``scale``. A maximum on a boundary has none."""
    if family.n_parameters > MOST_PARAMETERS or family.pinned(family.guide).any():
        return None
    mixture = Mixture(ConstantGate(len(shares)), family)
    theta = mixture.pack(np.log(shares)[None], family.guide)
    rows = Sample(scale.standardise(items.values), weights=items.weights)
    return Information(mixture, theta, rows, items.design)


def on_axes(loadings: Floats, noise: Floats, like: Floats) -> Floats:
    """Turn a batch of loadings so that Λ′Ψ⁻¹Λ is diagonal, with the signs of ``like``."""
    loadings = loadings @ np.linalg.eigh(loadings.mT @ (loadings / noise[..., None]))[1][..., ::-1]
    return loadings * np.where((loadings * like).sum(axis=-2, keepdims=True) < 0, -1, 1)


def factor_estimates(
    information: Information,
    uncertainty: AsymptoticCovariance,
    fitted: tuple[Floats, Floats, Floats],
    linearise: Linearise,
    unit: float | None,
) -> FactorEstimates:
    """Of the ``fitted`` loadings, uniquenesses and correlations: standardised, or in ``unit``."""

    def solution(theta: Floats) -> tuple[Floats, Floats]:
        params: LowRankParams = information.mixture.unpack(theta)[1]
        loadings, noise = params.loadings[:, 0], params.noise[:, 0]
        spread = np.sqrt(np.vecdot(loadings, loadings) + noise)
        spread = spread if unit is None else np.full_like(spread, 1 / unit)
        return loadings / spread[..., None], noise / spread**2

    unrotated = on_axes(*solution(information.theta), like=np.ones(1))[0]
    follow = linearise(unrotated, np.linalg.lstsq(unrotated, fitted[0])[0])

    def pattern(theta: Floats) -> Floats:
        loadings = on_axes(*solution(theta), unrotated)
        return loadings @ follow(loadings)

    def correlations(theta: Floats) -> Floats:
        turns = follow(on_axes(*solution(theta), unrotated))
        return np.linalg.inv(turns.mT @ turns)

    loadings = uncertainty.estimate(pattern)
    for part in loadings[1:]:
        part[np.abs(fitted[0]) < 1e-12] = np.nan  # the zeros of a triangle are not estimated
    found = (
        loadings,
        estimate_in_range(uncertainty, lambda theta: solution(theta)[1], *(LOG if unit else LOGIT)),
        estimate_in_range(uncertainty, correlations, np.arctanh, np.tanh),
    )
    return FactorEstimates(*(e._replace(value=v) for e, v in zip(found, fitted, strict=True)))
