"""Training RBF-LPA's network, on arrays and for any family.

Stage 1 sets the gate to the naive-Bayes classifier of a fitted mixture's components. Stage 2 trains
gate and family together by back-propagation. Several sizes and penalties are trained, and the one
with the highest Laplace evidence is kept.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from latentia.engine.algebra import softmax_in_place
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Booleans, Family, Floats, Integers
from latentia.engine.quasi_newton import maximise
from latentia.engine.sample import Sample
from latentia.gates.rbf import RBFGate, RBFParams

# Hidden units for each component (0 is the linear gate), and the penalties tried at that size.
LADDER = {0: (300.0, 30.0, 3.0, 0.3), 1: (30.0, 3.0, 0.3), 3: (100.0, 30.0, 3.0)}
UNIT_STEPS = 20  # EM steps that spread a component's units over its rows in stage 1
EVALUATIONS = 150
GUARD_STEPS = 10


@dataclass(frozen=True)
class Network:
    """One trained rung of the ladder."""

    mixture: Mixture[RBFGate]
    theta: Floats
    penalty: float
    loglik: float
    evidence: float
    effective_parameters: float  # of the gate
    frozen: bool


def sized(gate: RBFGate, units: int) -> RBFGate:
    """The gate at a size of the ladder."""
    return replace(gate, units=max(units, 1), linear=units == 0)


def first_stage(
    gate: RBFGate, sample: Sample, posteriors: Floats, rng: np.random.Generator
) -> RBFParams:
    """Place the hidden units on the predictors of each component's members."""
    features = gate.prepare(sample.x)
    members = (posteriors.T * sample.weights)[:, None]
    shape = gate.n_components, len(sample)
    within = np.moveaxis(rng.dirichlet(np.full(gate.units, 0.5), size=shape), -1, 1)
    for _ in range(1 + UNIT_STEPS * (gate.units > 1)):
        params = gate.naive_bayes((members * within).reshape(1, gate.n_units, -1) @ features.T)
        within = (gate.natural(params)[0] @ features).reshape(within.shape)
        softmax_in_place(within)
    return params


def train(
    gate: RBFGate,
    family: Family,
    family_params: Any,
    sample: Sample,
    posteriors: Floats,
    rng: np.random.Generator,
    ladder: dict[int, tuple[float, ...]] = LADDER,
    frozen: bool = False,
) -> list[Network]:
    """Train every rung from stage 1, and return them from the highest evidence down.

    A rung on which a component collapses is left out. If that leaves none, all are trained again
    with the family ``frozen`` at its first-stage values, where it cannot collapse.
    """
    networks = []
    for units, penalties in ladder.items():
        mixture = Mixture(sized(gate, units), family)
        start = mixture.pack(first_stage(mixture.gate, sample, posteriors, rng), family_params)
        networks += second_stage(mixture, start, sample, np.array(penalties), frozen)
    if not networks and not frozen:
        return train(gate, family, family_params, sample, posteriors, rng, ladder, frozen=True)
    return sorted(networks, key=lambda network: -network.evidence)


def second_stage(
    mixture: Mixture[RBFGate], start: Floats, sample: Sample, penalties: Floats, frozen: bool
) -> list[Network]:
    """Maximise the penalised likelihood from ``start``, for all ``penalties`` in one batch."""
    split = mixture.gate.n_parameters

    def objective(theta: Floats, rungs: Integers) -> tuple[Floats, Floats]:
        loglik, gradient = mixture.gradient(theta, [sample])
        pull = mixture.gate.shrinkage(theta[:, :split], penalties[rungs])
        gradient[:, :split] -= pull
        gradient[:, split:] *= not frozen
        return loglik - np.vecdot(theta[:, :split], pull) / 2, gradient

    starts = start.repeat(len(penalties), axis=0)
    summit = maximise(objective, starts, evaluations=EVALUATIONS, tolerance=1e-6 * sample.n)
    sound = np.ones(len(penalties), dtype=bool) if frozen else _sound(mixture, summit.theta, sample)
    return [
        _assessed(mixture, summit.theta[[i]], sample, float(penalties[i]), frozen)
        for i in np.flatnonzero(sound)
    ]


@np.errstate(all="ignore")
def _sound(mixture: Mixture[RBFGate], theta: Floats, sample: Sample) -> Booleans:
    """Apply the variance guard. EM finishes in a few steps a collapse that L-BFGS only began."""
    gate, family = mixture.unpack(theta)
    sizes = [mixture.posteriors(one[None], sample)[0].T @ sample.weights for one in theta]
    sound = mixture.family.valid(family) & ~mixture.family.spurious(family, np.array(sizes))
    for _ in range(GUARD_STEPS):
        before = mixture.family.pack(family)
        family = mixture.family.improve(family, mixture.expect((gate, family), [sample]).family)
        sound &= mixture.family.valid(family)
        if not (np.abs(mixture.family.pack(family) - before)[sound] > 1e-2).any():
            break
    return sound


def _assessed(
    mixture: Mixture[RBFGate], theta: Floats, sample: Sample, penalty: float, frozen: bool
) -> Network:
    """Work out the Laplace evidence, loglik - ½ θ′Aθ - ½ log det(I + A⁻¹F)."""
    gate, params = mixture.gate, mixture.unpack(theta)
    information = sum(
        gate.information(params[0], block.gate_features, block.weights)
        for block in sample.blocks(gate, mixture.family, np.float64)
    )
    own = theta[0, : gate.n_parameters]
    prior = gate.shrinkage(np.eye(len(own)), np.full(len(own), penalty))
    occam = np.linalg.slogdet(prior + information)[1] - np.linalg.slogdet(prior)[1]
    effective = np.trace(np.linalg.solve(prior + information, information))
    loglik = float(mixture.expect(params, [sample]).loglik[0])
    evidence = loglik - (own @ prior @ own + occam) / 2
    return Network(mixture, theta, penalty, loglik, float(evidence), float(effective), frozen)
