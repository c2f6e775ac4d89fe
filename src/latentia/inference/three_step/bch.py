"""Outcomes by class, corrected for classification error (Bolck, Croon and Hagenaars).

Everyone counts in every class, with the weights ``members`` from `ThirdStep.bch_weights`. The
standard errors and Wald tests here are Mplus's; `class_comparison` has those that are reported.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from latentia.data.chunked.arrays import each, looked_up
from latentia.engine.mixture import Mixture
from latentia.engine.newton import maximise
from latentia.engine.protocols import Floats, Integers
from latentia.engine.sample import Sample
from latentia.families.fixed import Fixed
from latentia.families.full_gaussian import FullGaussian
from latentia.families.regression import GaussianRegression
from latentia.gates.constant import ConstantGate
from latentia.gates.logit import LogitGate
from latentia.inference.design import Design
from latentia.inference.information import Information
from latentia.inference.uncertainty import AsymptoticCovariance, Estimate, Quantity, Test

LEVEL = 1e-3  # the gradient at a maximum, in units of its sampling error


@dataclass(frozen=True)
class Comparison:
    """``levels`` are each class's means or probabilities; ``tested`` is what the tests compare.

    Both have shape (classes, columns). ``slopes`` are the covariates', if there are any.
    ``response`` takes the inverse of the classification errors, of which the members' weights are
    rows, to the parameters' derivative by each error.
    """

    normal: AsymptoticCovariance
    levels: Quantity
    tested: Quantity
    response: Callable[[Floats], Floats]
    slopes: Quantity | None = None

    @property
    def estimate(self) -> Estimate:
        return self.normal.estimate(self.levels)

    @property
    def overall(self) -> Test:
        return self.normal.wald(self.differences(list(range(len(self.estimate.value)))))

    def differences(self, classes: list[int]) -> Quantity:
        return lambda theta: np.diff(self.tested(theta)[:, classes], axis=1)


def means(y: Floats, members: Floats, design: Design) -> Comparison | None:
    """Compare the means of the columns of ``y``; None if a class has no weight among these rows."""
    sizes = design.weights @ members
    if sizes.min() < 1e-6:
        return None
    centre, spread = y.mean(axis=0), y.std(axis=0)
    z = (y - centre) / spread
    z_means = (members.T * design.weights) @ z / sizes[:, None]
    influence = (members / sizes)[..., None] * (z[:, None] - z_means)
    rows = each(lambda rows: rows.reshape(len(rows), -1), influence)
    flat = np.zeros((z_means.size, 0))
    normal = AsymptoticCovariance.of_influences(z_means.reshape(1, -1), rows, flat, design)

    def levels(theta: Floats) -> Floats:
        return theta.reshape(-1, *z_means.shape) * spread + centre

    def response(inverse: Floats) -> Floats:
        pulls = (sizes[:, None] / sizes)[..., None] * (z_means[:, None] - z_means)
        return -(inverse[..., None] * pulls[:, None]).reshape(inverse.size, -1)

    return Comparison(normal, levels, levels, response)


def proportions(codes: Integers, members: Floats, design: Design) -> Comparison | None:
    """Compare the distribution of a categorical outcome, all of whose codes occur."""
    fit = means(looked_up(np.eye(codes.max() + 1), codes), members, design)
    if fit is None:
        return None
    return replace(fit, tested=lambda theta: fit.levels(theta)[..., 1:])


def adjusted_means(
    y: Floats, x: Floats, members: Floats, design: Design, equal_slopes: bool = True
) -> Comparison | None:
    """Compare means where the covariates ``x`` are zero; None if the fit has no maximum.

    With equal slopes this is an analysis of covariance. Otherwise each class has its own slopes
    and residual variances, as in Mplus's manual BCH models.
    """
    k, d = members.shape[1], y.shape[1]
    centre, spread = np.nanmean(y, axis=0), np.nanstd(y, axis=0)
    x_centre, x_spread = x.mean(axis=0), x.std(axis=0)
    residual = FullGaussian(k, d, equal_slopes, equal_covariances=True, total=np.eye(d))
    family = GaussianRegression(residual, x.shape[1], equal_slopes)
    mixture = Mixture(ConstantGate(k), family)
    rows = np.hstack([(y - centre) / spread, (x - x_centre) / x_spread])
    sample = Sample(rows, weights=design.weights, members=members)
    theta, _, converged = maximise(
        mixture, mixture.pack(mixture.gate.neutral(), family.neutral()), sample
    )
    if not (converged and family.valid(mixture.unpack(theta)[1])[0]):
        return None

    def slopes(theta: Floats) -> Floats:
        return mixture.unpack(theta)[1].slopes * spread[:, None] / x_spread

    def levels(theta: Floats) -> Floats:
        return mixture.unpack(theta)[1].residual.means * spread + centre - slopes(theta) @ x_centre

    def response(inverse: Floats) -> Floats:
        return np.array([_response(information, one) for one in _changes(members, inverse)])

    information = Information(mixture, theta, sample, design)
    return Comparison(information.robust, levels, levels, response, slopes)


def adjusted_proportions(
    codes: Integers, x: Floats, members: Floats, design: Design
) -> Comparison | None:
    """A logit of the outcome on class and covariates; probabilities are where ``x`` is zero.

    Negative weights can leave a class with less than nobody in a category, and the likelihood
    without a bound. That probability is held at zero, and the rest are fitted to the other answers.
    None if there is still no maximum, or if a covariate separates the answers.
    """
    (n, k), count, spread = members.shape, codes.max() + 1, x.std(axis=0)
    classes = np.eye(k)[:, 1:]
    # One row for each person in each class; the outcome's categories are the gate's components.
    predictors = np.hstack([np.tile(classes, (n, 1)), (x / spread).repeat(k, axis=0)])
    answers = np.eye(count)[codes]
    occurs = (members.T * design.weights) @ answers > 0
    answers = (answers[:, None] * occurs).reshape(-1, count)
    outcome = answers * members.reshape(-1, 1)
    sample = Sample(np.zeros_like(outcome), predictors, design.weights.repeat(k), outcome)
    mixture = Mixture(LogitGate(count, predictors.shape[1]), Fixed(count))
    theta, _, converged = maximise(mixture, np.zeros((1, mixture.n_parameters)), sample)
    gradient = mixture.gradient(theta, [sample])[1]
    # A climb without a bound also ends, when its steps are lost in rounding.
    if not (converged and np.abs(gradient).max() < LEVEL * np.sqrt(design.n)):
        return None
    information = Information(mixture, theta, sample, design)
    normal = information.observed.robust(information.scores.reshape(n, k, -1).sum(axis=1), design)

    def logits(theta: Floats) -> Floats:
        coefficients = mixture.unpack(theta)[0]
        return (coefficients[..., :1] + coefficients[..., 1:k] @ classes.T).mT

    def slopes(theta: Floats) -> Floats:
        """Against the first category, and alike in all classes."""
        logit = mixture.unpack(theta)[0][..., k:] / spread
        return (logit[:, 1:] - logit[:, :1])[:, None]

    def levels(theta: Floats) -> Floats:
        return softmax(np.where(occurs, logits(theta), -np.inf), axis=-1)

    def response(inverse: Floats) -> Floats:
        changes = (answers * one.reshape(-1, 1) for one in _changes(members, inverse))
        return np.array([_response(information, one) for one in changes])

    # An infinite slope would take every class's probability to 0 or 1 at the covariates' means.
    if occurs.sum() > k and np.isnan(normal.estimate(slopes).se).any():
        return None
    return Comparison(normal, levels, lambda t: logits(t)[..., :-1], response, slopes)


def _changes(members: Floats, inverse: Floats) -> Iterator[Floats]:
    """The derivative of the members' weights by each classification error."""
    return (-np.outer(members[:, i], inverse[j]) for i, j in np.ndindex(inverse.shape))


def _response(model: Information, change: Floats) -> Floats:
    """The gradient is linear in the members' weights."""
    changed = Sample(model.sample.y, model.sample.x, model.sample.weights, change)
    return model.mixture.gradient(model.theta, [changed])[1][0] @ model.observed.covariance
