"""Predictors of the first class and of the transitions, in one step or in three."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import connected_components

from latentia.engine.chain import Chain
from latentia.engine.mixture import Mixture
from latentia.engine.newton import maximise, observed_information
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.engine.quasi_newton import lbfgs
from latentia.engine.sample import Sample
from latentia.families.fixed import Fixed
from latentia.gates.constant import ConstantGate
from latentia.gates.transitions import TransitionLogits
from latentia.inference.design import Design
from latentia.inference.information import Information
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.uncertainty import STEP, AsymptoticCovariance
from latentia.models.indicators import Standardisation
from latentia.models.longitudinal.transitions.specification import at_wave

EVALUATIONS = 1000
FURTHEST = 8  # of a starting logit; further out there is no gradient to come back


@dataclass(frozen=True)
class ChainRegression:
    """At its maximum, on predictors that went through ``scale``."""

    information: Information[Chain[TransitionLogits]]
    loglik: float
    converged: bool
    scale: Standardisation
    steps: Sequence[ThirdStep] = ()  # each wave's assigned classes, if it took three steps

    @property
    def gate(self) -> TransitionLogits:
        return self.information.mixture.gate

    def coefficients(self, theta: Floats) -> Floats:
        return in_own_units(self.information.mixture, theta, self.scale)

    @cached_property
    def uncertainty(self) -> AsymptoticCovariance:
        """The sandwich, with any classification errors as estimates too."""
        model = self.information
        robust, design = model.robust, model.design
        if firsts := [step.first_step for step in self.steps if step.first_step]:
            root = np.hstack([first.root for first in firsts])
            joined = replace(self.steps[0], first_step=replace(firsts[0], root=root))
            robust = joined.corrected(robust, self._pulls() @ model.observed.covariance)
        return robust.after_fitting(design.cluster_level(model.sample.x), design)

    def refitted(self, imputations: Sequence[Floats]) -> Iterator["ChainRegression"]:
        """For other values of the predictors, on the same scale so that they can be pooled."""
        model, chain, start = self.information, self.information.mixture, self.information.theta
        curvature = None
        if model.observed.flat.size:  # a slope that is infinite here need not be so in the next
            logits, family = np.split(start, [chain.gate.n_parameters], axis=1)
            start = np.hstack([logits.clip(-FURTHEST, FURTHEST), family])
        elif imputations:  # this one's is near enough to steer the others, and dear to find again
            curvature = observed_information(chain, start, model.sample)
        steering = None if curvature is None else lambda _: curvature
        for x in imputations:
            rows = Sample(model.sample.y, self.scale.standardise(x), model.sample.weights)
            theta, loglik, converged = maximise(
                chain, start, rows.collapsed(), None, 1e-4, steering
            )
            fitted = Information(chain, theta, rows, model.design)
            yield replace(self, information=fitted, loglik=loglik, converged=converged)

    def without(self, dropped: Sequence[Booleans]) -> Floats:
        """The log-likelihood with each set of parameters held at zero."""
        model, kept = self.information, ~np.array(dropped)
        sample = model.sample.collapsed()

        def objective(theta: Floats, starts: Integers) -> tuple[Floats, Floats]:
            loglik, gradient = model.mixture.gradient(theta, [sample])
            return loglik, gradient * kept[starts]

        theta = np.clip(model.theta * kept, -FURTHEST, FURTHEST)
        return lbfgs(objective, theta, evaluations=EVALUATIONS, tolerance=1e-4).value

    def _pulls(self) -> Floats:
        """The derivative of the gradient by each wave's flattened classification errors."""
        model = self.information
        assigned = np.column_stack([step.assigned for step in self.steps])
        distinct = Sample(assigned.astype(float), model.sample.x, model.sample.weights).collapsed()
        errors = np.array([step.errors for step in self.steps])

        def gradient(errors: Floats) -> Floats:
            y = _log_errors(distinct.y.astype(np.intp), errors)
            return model.mixture.gradient(model.theta, [Sample(y, distinct.x, distinct.weights)])[1]

        nudges = STEP * np.eye(errors.size).reshape(-1, *errors.shape)
        return (np.vstack([gradient(errors + nudge) for nudge in nudges]) - gradient(errors)) / STEP


def in_own_units(chain: Chain[TransitionLogits], theta: Floats, scale: Standardisation) -> Floats:
    """Logits against the first class, shape (starts, tables, classes, 1 + predictors)."""
    logits = chain.gate.natural(chain.unpack(theta)[0])
    slopes = logits[..., 1:] / scale.spread
    return np.concatenate([logits[..., :1] - slopes @ scale.centre[:, None], slopes], axis=-1)


def one_step(
    chain: Chain, starts: Floats, y: Floats, x: Floats, design: Design, gate: TransitionLogits
) -> ChainRegression:
    """Fit everything together, from each of the solutions ``starts`` without predictors."""
    plain, split = Sample(y, None, design.weights), chain.gate.n_parameters
    starts = np.vstack([chain.off_the_boundary(theta[None], plain) for theta in starts])
    starts = np.hstack([gate.without_slopes(starts[:, :split]), starts[:, split:]])
    return _fitted(Chain(gate, chain.family, chain.plain), starts, y, x, design)


def three_step(
    steps: Sequence[ThirdStep], x: Floats, gate: TransitionLogits, moves: Floats
) -> ChainRegression:
    """Each wave's assigned class indicates its latent one, with the errors of that wave.

    A missed wave is assigned -1. ``moves`` are the packed transitions without predictors.
    """
    assigned, family = np.column_stack([s.assigned for s in steps]), Fixed(gate.n_components)
    y = _log_errors(assigned, np.array([step.errors for step in steps]))
    plain = Mixture(ConstantGate(gate.n_components), family)
    start = gate.without_slopes(np.clip(moves, -6, 6))
    return replace(_fitted(Chain(gate, family, plain), start, y, x, steps[0].design), steps=steps)


def assigned_classes(model: Information[Chain]) -> list[ThirdStep]:
    """Each wave's classes as assigned from its own answers alone, or -1 for those who missed it.

    Only then is a wrong assignment at one wave unrelated to that at another. The errors are
    counted by the posteriors from all waves, so drop-out does not bias them.
    """
    chain, sample, design, k = model.mixture, model.sample, model.design, model.mixture.n_components
    shares, labels = chain.wave_shares(model.theta, np.empty((1, 0)))[0, ..., 0], []
    for t, y in enumerate(np.split(sample.y, chain.n_waves, axis=1)):
        own = chain.plain.posteriors(at_wave(chain, model.theta, t, shares[t]), Sample(y))[0]
        labels.append(np.where(np.isnan(y).all(axis=1), -1, own.argmax(axis=1)))
    assigned = (np.column_stack(labels)[..., None] == np.arange(k)).astype(float)
    weighted = (assigned.T * sample.weights).transpose(1, 2, 0)

    def counts(theta: Floats) -> Floats:
        """By wave, latent class and assigned class."""
        return chain.posteriors(theta, sample)[0].transpose(1, 2, 0) @ weighted

    joint = counts(model.theta)
    nudged = np.array([counts(model.theta + nudge) for nudge in STEP * np.eye(model.theta.size)])
    through = model.observed.covariance @ ((nudged - joint) / STEP).reshape(len(nudged), -1)
    posteriors, steps = chain.posteriors(model.theta, sample)[0], []
    for t, indirect in enumerate(np.split(through, chain.n_waves, axis=1)):
        direct = posteriors[:, t, :, None] * assigned[:, t, None]
        influence = direct + (model.scores @ indirect).reshape(direct.shape)
        steps.append(ThirdStep.of_counts(labels[t], joint[t], influence, design))
    return steps


def _log_errors(assigned: Integers, errors: Floats) -> Floats:
    """Each row's log-density in each class at each wave; 0 at a missed one."""
    logs = np.pad(np.log(np.maximum(errors, 1e-300)), ((0, 0), (0, 0), (0, 1)))
    return logs[np.arange(len(errors)), :, assigned].reshape(len(assigned), -1)


def _scale_of(x: Floats, gate: TransitionLogits) -> Standardisation:
    """Columns that share a slope share a scale."""
    slopes = gate.places[:, -1, 1:].T
    sharing = np.array([np.isin(slopes, own[own >= 0]).any(axis=1) for own in slopes])
    groups = connected_components(sharing.reshape(len(slopes), len(slopes)))[1]
    pooled = [x[:, groups == group] for group in groups]
    return Standardisation(
        *np.array([(part.mean(), part.std()) for part in pooled]).reshape(-1, 2).T
    )


@np.errstate(all="ignore")
def _fitted(
    chain: Chain[TransitionLogits], starts: Floats, y: Floats, x: Floats, design: Design
) -> ChainRegression:
    scale = _scale_of(x, chain.gate)
    rows = Sample(y, scale.standardise(x), design.weights)
    sample = rows.collapsed()
    near = lbfgs(
        lambda theta, _: chain.gradient(theta, [sample]),
        starts,
        evaluations=EVALUATIONS,
        tolerance=1e-5,
    )
    best = near.theta[[np.nan_to_num(near.value, nan=-np.inf).argmax()]]
    theta, loglik, converged = maximise(chain, best, sample, tolerance=1e-6)
    params = chain.unpack(theta)
    # On a spike, one EM step takes a variance to zero.
    after = chain.family.improve(params[1], chain.expect(params, [sample]).family)
    converged = converged and bool(chain.family.valid(after)[0])
    return ChainRegression(Information(chain, theta, rows, design), loglik, converged, scale)
