"""A transition model's shares, moves and measurement in the user's units, with uncertainty."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from latentia.engine.chain import Chain
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.families.waves.by_wave import ByWave
from latentia.families.waves.random_intercept import RandomIntercept
from latentia.gates.transitions import Moves
from latentia.inference.criteria import entropy
from latentia.inference.information import Information
from latentia.inference.parameters import Parameter, along, components, tabulated
from latentia.inference.uncertainty import Estimate, Quantity, Uncertainty
from latentia.messages import Finding
from latentia.models.longitudinal.transitions.specification import at_wave
from latentia.models.mixture.estimates import ComponentEstimates, component_estimates
from latentia.models.mixture.measurement import Measurement

EVERYONE = Sample(np.empty((1, 0)))  # where there are no predictors
ROWS_AT_ONCE = 256


class TransitionEstimates(NamedTuple):
    shares: Estimate  # (waves, classes)
    transitions: Estimate  # (steps, origins, destinations)
    measurement: Sequence[ComponentEstimates]  # for each wave, or one for all
    loadings: Estimate | None  # on a random intercept

    def origin_sizes(self, n: float, moves: Moves) -> Floats:
        """How many of ``n`` people each row of the transitions rests on."""
        sizes = n * self.shares.value[:-1]
        return np.broadcast_to(sizes.sum(axis=0), sizes.shape) if moves == "stationary" else sizes

    def without_empty_origins(self, n: float, moves: Moves) -> "TransitionEstimates":
        """Nothing is known of the moves from a class that nobody is in."""
        empty = self.origin_sizes(n, moves)[..., None] < 1
        blanked = (np.where(empty, np.nan, part) for part in self.transitions)
        return self._replace(transitions=Estimate(*blanked))

    def parameters(
        self, measurement: Measurement, waves: Sequence[Sequence[str]]
    ) -> Iterator[Parameter]:
        """A transition's component is where it leads, and its term the class it comes from."""
        classes, numbers = components(self.shares.value.shape[1]), range(1, len(waves) + 1)
        yield from tabulated("share", self.shares, along("variable", _wave_names(numbers)), classes)
        origins = along("term", [f"from {c['component']}" for c in classes])
        steps = along("variable", _wave_names(numbers[1:]))
        yield from tabulated("transition", self.transitions, steps, origins, classes)
        for estimates, names in zip(self.measurement, waves, strict=False):
            rows = estimates.parameters(*measurement.renamed(names).by_kind)
            yield from (row for row in rows if row.kind != "share")
        if self.loadings:
            yield from tabulated("loading", self.loadings, along("variable", waves[0]))


def _wave_names(numbers: Sequence[int]) -> list[str]:
    return [f"wave {number}" for number in numbers]


class _Through(NamedTuple):
    """The uncertainty of the parameters that ``function`` gives."""

    uncertainty: Uncertainty
    function: Quantity

    @property
    def theta(self) -> Floats:
        return self.function(self.uncertainty.theta)

    def estimate(self, quantity: Quantity) -> Estimate:
        return self.uncertainty.estimate(lambda theta: quantity(self.function(theta)))


def mean_chances(chain: Chain, theta: Floats, people: Sample = EVERYONE) -> Floats:
    """Each wave's shares, and then each step's and origin's transitions, averaged over people."""
    total = np.zeros(())
    for low in range(0, len(people), ROWS_AT_ONCE):
        x, weights = people.x[low : low + ROWS_AT_ONCE], people.weights[low : low + ROWS_AT_ONCE]
        moves = chain.chances(theta, x)[1].reshape(len(theta), -1, chain.n_components, len(x))
        total = total + np.concatenate([chain.wave_shares(theta, x), moves], axis=1) @ weights
    return total / people.n


def entropies(model: Information[Chain]) -> tuple[float, Floats]:
    """Of the paths and of each wave's classes: 1 if everyone is certain."""
    chain, sample, k = model.mixture, model.sample, model.mixture.n_components
    paths = sample.weights @ chain.path_entropies(model.theta, sample) / chain.n_waves
    waves = sample.weights @ entr(chain.posteriors(model.theta, sample)[0]).sum(axis=2)
    return entropy(sample.n, k, paths), np.array([entropy(sample.n, k, wave) for wave in waves])


def transition_estimates(
    measurement: Measurement,
    names: Sequence[Sequence[str]],
    chain: Chain,
    chances: Estimate,
    uncertainty: Uncertainty,
    observed: Uncertainty,
    findings: list[Finding],
) -> TransitionEstimates:
    """``names`` are each wave's columns, and ``chances`` the estimate of `mean_chances`. The rest
    is as for `component_estimates`."""
    k, waves = chain.n_components, chain.n_waves
    shares = Estimate(*(part[:waves] for part in chances))
    transitions = Estimate(*(part[waves:].reshape(-1, k, k) for part in chances))
    by_wave, loadings = [], None
    for t in range(waves if isinstance(chain.family, ByWave) else 1):
        plain = partial(at_wave, chain, t=t, shares=np.ones(k))
        errors = _Through(uncertainty, plain), _Through(observed, plain)
        estimates = component_estimates(
            measurement.renamed(names[t]), chain.plain, *errors, findings
        )
        by_wave.append(estimates._replace(shares=Estimate(*(part[t] for part in shares))))
    if isinstance(chain.family, RandomIntercept):
        spread = measurement.scale.spread
        loadings = uncertainty.estimate(lambda t: chain.unpack(t)[1].loadings[:, 0] * spread)
    return TransitionEstimates(shares, transitions, by_wave, loadings)
