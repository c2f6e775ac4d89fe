"""Regressions of class membership on predictors: three-step, one-step and uncorrected."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.linalg import null_space

from latentia.data.chunked.arrays import each, looked_up, total
from latentia.engine.chunks import sample_of
from latentia.engine.mixture import Mixture
from latentia.engine.newton import maximise, observed_information
from latentia.engine.protocols import Floats, Integers
from latentia.engine.sample import Sample
from latentia.families.fixed import Fixed
from latentia.gates.logit import LogitGate
from latentia.inference.design import Design
from latentia.inference.information import Information, inverse_information
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.uncertainty import AsymptoticCovariance, Quantity

EMPTIED = 1e-4  # a probability of membership


@dataclass(frozen=True)
class Regression:
    """A logit gate at its maximum. It was fitted to predictors less ``centre``, over ``spread``."""

    information: Information
    loglik: float
    converged: bool
    centre: Floats
    spread: Floats
    start: Floats  # without any slope
    step: ThirdStep | None = None  # the assigned classes, unless it is a one-step regression
    classes: list[int] | None = None  # that are compared, if not all

    @property
    def assignments(self) -> ThirdStep:
        if self.step is None:
            raise TypeError("A one-step regression has no assigned classes.")
        return self.step

    def coefficients(self, reference: int) -> Quantity:
        """Shape (other classes, 1 + predictors), in the predictors' own units."""

        def quantity(theta: Floats) -> Floats:
            logits = self.information.mixture.unpack(theta)[0]
            logits = logits[:, self.classes] if self.classes else logits
            logits = np.delete(logits - logits[:, [reference]], reference, axis=1)
            slopes = logits[..., 1:] / self.spread
            return np.concatenate([logits[..., :1] - slopes @ self.centre[:, None], slopes], axis=2)

        return quantity

    def contrasts(self, reference: int) -> Floats:
        """The `coefficients` as linear functions of the parameters, which are the last axis."""
        return np.moveaxis(self.coefficients(reference)(np.eye(self.start.size)), 0, -1)

    @cached_property
    def cluster_level(self) -> int:
        return self.information.design.cluster_level(self.information.sample.x)

    @cached_property
    def corrected(self) -> AsymptoticCovariance:
        """The sandwich, with the classification errors as estimates too."""
        return self._with_first_step().after_fitting(self.cluster_level, self.information.design)

    def _with_first_step(self) -> AsymptoticCovariance:
        robust, step = self.information.robust, self.step
        if step is None or step.first_step is None:
            return robust
        model = self.information
        given = model.mixture, model.theta, model.sample, step.errors, step.assigned
        return step.corrected(robust, total(_error_slopes, *given) @ model.observed.covariance)

    def restricted(self, contrasts: Floats, value: float = 0.0) -> tuple[Floats, float]:
        """The maximum and its height where each of ``contrasts`` is held at ``value``."""
        mixture, sample = self.information.mixture, self.information.sample
        start = self.start + np.linalg.pinv(contrasts).sum(axis=1) * value
        theta, observed = self.information.theta, self.information.observed
        # The maximum of the quadratic approximation is near, unless a coefficient is infinite.
        if not observed.flat.size:
            pull = contrasts @ observed.covariance
            near = theta - np.linalg.solve(pull @ contrasts.T, contrasts @ theta[0] - value) @ pull
            starts = np.vstack([start, near])
            with np.errstate(all="ignore"):
                logliks = mixture.expect(mixture.unpack(starts), [sample]).loglik
            start = starts[[int(logliks[1] > logliks[0])]]
        free = self.free_directions(contrasts)
        if self.step is None:
            return maximise(mixture, start, sample, free, tolerance=1e-2)[:2]
        information = partial(_logit_information, mixture, sample=sample)
        return maximise(mixture, start, sample, free, 1e-4, information)[:2]

    def profile_loglik(self, contrast: Floats, value: float) -> float:
        """The height of the maximum where one ``contrast`` is held at ``value``, however far out.

        A climb that has all but emptied a class somewhere has no gradient to fill it again, and
        ends too low. So another starts from a logit of the fitted memberships, which is concave.
        """
        mixture, sample = self.information.mixture, self.information.sample
        members = each(mixture.posteriors, self.information.theta, sample)[0]
        given = sample_of(each(np.zeros_like, members), sample.x, sample.weights, members)
        theta = self.start + contrast * value / (contrast @ contrast)
        free = self.free_directions(contrast[None])
        known = partial(_known_information, mixture, sample=sample)
        theta = maximise(mixture, theta, given, free, 1e-2, known)[0]
        information = partial(_logit_information, mixture, sample=sample)
        loglik = maximise(mixture, theta, sample, free, 1e-4, information)[1]
        return max(loglik, self.restricted(contrast[None], value)[1])

    @staticmethod
    def free_directions(contrasts: Floats) -> Floats:
        return null_space(contrasts / np.linalg.norm(contrasts, axis=1, keepdims=True))

    def possible_scores(self, theta: Floats) -> tuple[Floats, Floats]:
        """Each row's score if it had been assigned to each class, and the chances of that."""
        x, errors = self.information.sample.x, self.assignments.errors
        priors = each(self.information.mixture.priors, theta, x)
        return each(_possible_scores, priors, errors, x), priors @ errors


class _LogitInformation(Information):
    """Where only the gate is fitted, the information needs no differences."""

    @cached_property
    def observed(self) -> AsymptoticCovariance:
        matrix = _logit_information(self.mixture, self.theta, self.sample)
        return inverse_information(self.theta, matrix, self.pinned)


def three_step(step: ThirdStep, x: Floats) -> Regression:
    """Vermunt's correction, Mplus's R3STEP: the assigned class indicates the latent one.

    With certain assignments this is ordinary multinomial regression.
    """
    mixture = Mixture(LogitGate(step.k, x.shape[1]), Fixed(step.k))
    log_errors = looked_up(np.log(np.maximum(step.errors, 1e-300)).T, step.assigned)
    start = _level(mixture, np.log(np.maximum(step.shares, 1e-8)), mixture.family.neutral())
    sample, centre, spread = _standardised(log_errors, x, step.design)
    information = partial(_logit_information, mixture, sample=sample)
    theta, loglik, converged = maximise(mixture, start, sample, information=information)
    model = _LogitInformation(mixture, theta, sample, step.design)
    return Regression(model, loglik, converged, centre, spread, start, step)


def refitted(regression: Regression, others: Iterable[Floats]) -> list[Regression]:
    """The ``regression``, and the same for ``others`` of its predictors, as imputations are."""
    model, regressions = regression.information, [regression]
    if not (others := list(others)):
        return regressions
    mixture, rows = model.mixture, model.sample
    start, curvature = model.theta, None
    if regression.step is None:
        # The first one's curvature is near enough to steer the others, and dear to find again.
        curvature = observed_information(mixture, start, rows)
    elif mixture.priors(start, rows.x).min() < EMPTIED:
        start = regression.start  # or they would have no gradient to fill that class again
    for x in others:
        z = (x - regression.centre) / regression.spread
        sample = type(rows)(rows.y, np.hstack([z, rows.x[:, z.shape[1] :]]), rows.weights)
        if curvature is None:
            own = partial(_logit_information, mixture, sample=sample)
            theta, loglik, converged = maximise(mixture, start, sample, information=own)
        else:
            theta, loglik, converged = maximise(
                mixture, start, sample, None, 1e-4, lambda _: curvature
            )
        fitted = type(model)(mixture, theta, sample, model.design)
        regressions.append(
            replace(regression, information=fitted, loglik=loglik, converged=converged)
        )
    return regressions


def one_step(mixture: Mixture, theta: Floats, y: Floats, x: Floats, design: Design) -> Regression:
    """Fit classes and regression together, from the solution ``theta`` without predictors."""
    joint = Mixture(LogitGate(mixture.n_components, x.shape[1]), mixture.family)
    start = _level(joint, *mixture.unpack(mixture.off_the_boundary(theta, Sample(y))))
    sample, centre, spread = _standardised(y, x, design)
    theta, loglik, converged = maximise(joint, start, sample)
    params = joint.unpack(theta)
    with np.errstate(all="ignore"):  # on a spike, one EM step takes a variance to zero
        after = joint.family.improve(params[1], joint.expect(params, [sample]).family)
        converged = converged and bool(joint.family.valid(after)[0])
    model = Information(joint, theta, sample, design)
    return Regression(model, loglik, converged, centre, spread, start)


def _level(mixture: Mixture[LogitGate], log_shares: Floats, family: Any) -> Floats:
    coefficients = np.zeros((1, mixture.n_components, 1 + mixture.gate.n_predictors))
    coefficients[..., 0] = log_shares
    return mixture.pack(coefficients, family)


def _standardised(y: Floats, x: Floats, design: Design) -> tuple[Sample, Floats, Floats]:
    centre, spread = x.mean(axis=0), x.std(axis=0)
    return sample_of(y, (x - centre) / spread, design.weights), centre, spread


def _with_ones(x: Floats) -> Floats:
    terms = np.ones((len(x), 1 + x.shape[1]), order="F")  # in which sums over rows are quick
    terms[:, 1:] = x
    return terms


def _error_slopes(
    mixture: Mixture, theta: Floats, sample: Sample, errors: Floats, assigned: Integers
) -> Floats:
    """The gradient's derivative by each classification error."""
    k, x = len(errors), _with_ones(sample.x)
    priors, posteriors = mixture.priors(theta, sample.x), mixture.posteriors(theta, sample)[0]
    pull = priors * (sample.weights / np.vecdot(priors, errors.T[assigned]))[:, None]
    slopes = np.empty((k, k, theta.size))
    for latent, given in np.ndindex(k, k):
        rows = assigned == given
        moved = (np.eye(k)[latent] - posteriors[rows])[:, :-1].T * pull[rows, latent]
        slopes[latent, given] = (moved @ x[rows]).ravel()
    return slopes.reshape(k * k, -1)


def _possible_scores(priors: Floats, errors: Floats, x: Floats) -> Floats:
    joint = priors[:, None] * errors.T
    posteriors = joint / np.maximum(priors @ errors, 1e-300)[..., None]
    scores = np.einsum("iak,ij->iakj", (posteriors - priors[:, None])[..., :-1], _with_ones(x))
    return scores.reshape(*priors.shape, -1)


def _logit_information(mixture: Mixture, theta: Floats, sample: Sample) -> Floats:
    """Where only the gate is fitted: the information of known classes, less what is missing."""

    def of_rows(rows: Sample) -> Floats:
        priors = mixture.priors(theta, rows.x).T
        joint = priors * np.exp(rows.y.T, order="C")
        missing = multinomial_information((joint / joint.sum(axis=0)).T, rows)
        return multinomial_information(priors.T, rows) - missing

    return total(of_rows, sample)


def _known_information(mixture: Mixture, theta: Floats, sample: Sample) -> Floats:
    return total(multinomial_information, each(mixture.priors, theta, sample.x), sample)


def multinomial_information(shares: Floats, sample: Sample) -> Floats:
    """Of the logits against the last category, whose chances for each row are ``shares``."""
    x, k = _with_ones(sample.x).T, shares.shape[1] - 1
    spread = np.multiply(shares.T[:-1, None], x, order="C")
    weighted = spread * sample.weights
    matrix = -(weighted.reshape(-1, len(shares)) @ spread.reshape(-1, len(shares)).T)
    matrix.reshape(k, len(x), k, len(x))[range(k), :, range(k)] += weighted @ x.T
    return matrix
