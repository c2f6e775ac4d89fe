"""The methods that RBF-LPA is compared with. Each predicts the indicators of held-out people."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from latentia.data.arrays import Column
from latentia.engine.protocols import Floats, Integers
from latentia.engine.sample import Sample
from latentia.inference.paired import evenly
from latentia.inference.smoothing import smoothed
from latentia.messages import FitError
from latentia.models.forest import forest_shares
from latentia.models.indicators import Indicators
from latentia.models.mixture.measurement import Structure
from latentia.models.mixture.profile_path import ProfilePath
from latentia.models.rbf_lpa.splines import splined
from latentia.models.rbf_lpa.trained import TrainedRBFLPA
from latentia.models.rbf_lpa.training import Training
from latentia.models.rbf_lpa.validation import smoothed_rbf_lpa
from latentia.models.ridge import ridge, ridge_logit

FOREST_PEOPLE = 200_000  # at most, which bounds the cost
FOREST_FLOOR = 0.001  # added to each probability, since leaves give exact zeros


class Prediction(NamedTuple):
    expected: Floats  # E[y | x] for each row
    loglik: Floats  # log p(y | x) for each row; NaN for a method without a density


def of_rbf_lpa(trained: TrainedRBFLPA, x: Floats, values: Floats) -> Prediction:
    return Prediction(trained.expected(x), trained.evaluate(x, values)[1])


def of_splines(
    training: Training, columns: Sequence[Column], frozen: bool, rows: Integers, values: Floats
) -> Prediction | None:
    """The one-step logit on splines, for some ``rows`` of ``columns``. None if none can bend."""
    path, data = training.path, training.path.data
    members = _first_stage_posteriors(training)
    if not (expanded := splined(training.coding, columns, data.weights * data.used, members)):
        return None
    logit = Training(path, training.k, *expanded, units=0, frozen=frozen)
    return of_rbf_lpa(smoothed_rbf_lpa(logit, logit.logit), logit.x[rows], values)


def of_profiles(training: Training, x: Floats, values: Floats) -> dict[str, Prediction]:
    """Cluster first and classify afterwards; also no predictors at all, and the ceiling."""
    path, k = training.path, training.k
    fit, scale = path.solution(k), path.data.scale
    fit = replace(fit, theta=smoothed(fit.mixture, fit.theta, path.data.sample))
    components = path.at(k).measurement.describe(fit.mixture.unpack(fit.theta)[1])
    densities = fit.mixture.log_densities(fit.theta, Sample(scale.standardise(values))).T
    densities += scale.log_jacobian(values)[:, None]

    @np.errstate(divide="ignore")
    def mixed(priors: Floats) -> Prediction:
        loglik = np.logaddexp.reduce(np.log(priors) + densities, axis=1)
        return Prediction(priors @ components.outputs, loglik)

    z, new = training.coding.regressors(training.sample.x), training.coding.regressors(x)
    soft = ridge_logit(z, training.posteriors.argmax(axis=1), training.sample.weights, new, k)
    known = scale.evaluate(fit.mixture, fit.theta, values)[0]
    return {
        "no_predictors": mixed(fit.mixture.priors(fit.theta, x[:, :0])),
        "two_step_hard": mixed(np.eye(k)[soft.argmax(axis=1)]),
        "two_step_soft": mixed(soft),
        "two_step_forest": mixed(forest_priors(training, x)),
        "ceiling": mixed(known)._replace(loglik=np.full(len(x), np.nan)),
    }


def forest_priors(training: Training, x: Floats) -> Floats:
    """Each profile's probability, by a random forest on the profiles assigned in stage 1."""
    data, coding, count = training.path.data, training.coding, len(training.coding.numeric)

    def features(x: Floats) -> Floats:
        # The trees route a gap in a number themselves.
        return np.hstack([x[:, :count], *coding.blocks(x)[count:]])

    # A leaf holds five people. Whole weights count people, and any others only weigh them.
    weights, ones = data.rows.weights, np.ones(len(data.rows))
    are_counts = np.allclose(weights, weights.round(), rtol=1e-9, atol=0)
    counts, each = (weights.round(), ones) if are_counts else (ones, weights)
    assigned = _first_stage_posteriors(training).argmax(axis=1)
    people = Sample(np.c_[assigned, each], training.x[data.used], counts).collapsed()
    people = people.take(evenly(people.weights, min(round(people.n), FOREST_PEOPLE), 0.5))
    (labels, each), rng = people.y.T, np.random.default_rng(training.path.seed)
    rows = features(people.x), labels.astype(np.intp), each
    priors = FOREST_FLOOR + forest_shares(*rows, features(x), training.k, rng)
    return priors / priors.sum(axis=1, keepdims=True)


def of_ridge(training: Training, x: Floats, values: Floats) -> Prediction:
    """No profiles: ridge regression, with normal residuals that may covary."""
    sample, path = training.sample, training.path
    scale, measurement = path.data.scale, path.measurement
    z, new = training.coding.regressors(sample.x), training.coding.regressors(x)
    if len(measurement.continuous) < len(measurement.names):
        # Categories are predicted as dummies, which gives shares but no density.
        answers = measurement.observed(scale.restore(sample.y))
        units = Indicators(measurement.outputs, answers, sample.weights).scale
        line = ridge(z, units.standardise(answers), sample.weights)
        return Prediction(units.restore(line.predict(new)), np.full(len(x), np.nan))
    line = ridge(z, sample.y, sample.weights)
    expected = scale.restore(line.predict(new))
    residuals = scale.restore(sample.y) - scale.restore(line.predict(z))
    data = Indicators(path.data.names, residuals, sample.weights)
    try:
        fit = ProfilePath(data, Structure("equal", "equal"), 1, 0).solution(1)
    except FitError:
        return Prediction(expected, np.full(len(x), np.nan))
    return Prediction(expected, data.scale.evaluate(fit.mixture, fit.theta, values - expected)[1])


def _first_stage_posteriors(training: Training) -> Floats:
    """Of the used rows one by one."""
    fit = training.path.solution(training.k)
    return fit.mixture.posteriors(fit.theta, training.path.data.rows)[0]
