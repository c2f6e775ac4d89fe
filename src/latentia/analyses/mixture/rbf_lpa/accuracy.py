"""How well the predictors alone tell held-out people's profiles: AUC and calibration.

Nobody's profile is known. The one assigned from the indicators is sometimes wrong, which would
lower the AUC and flatten the calibration of even the true model. A posterior that uses the
predictors would confirm them. So people are assigned without the predictors' say on membership,
and then count in each profile with their BCH weights, whose expectation is the true membership.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from latentia.analyses.mixture.rbf_lpa.results import CalibrationGroups, ProfileAccuracy
from latentia.engine.protocols import Floats, Integers
from latentia.inference.classification import Classification
from latentia.inference.design import Design
from latentia.inference.paired import Difference, single, with_limits
from latentia.inference.roc import graded_area, percentiles
from latentia.models.rbf_lpa.trained import TrainedRBFLPA

FEWEST_GROUPS, MOST_GROUPS = 4, 10
GROUP_PEOPLE = 100
UNDEFINED = Difference(*[np.nan] * 5)


class Memberships(NamedTuple):
    """One fold's held-out ``rows``, with a column for each of that fold's own profiles."""

    rows: Integers
    shares: Floats  # of each row's people, that this fold holds out
    predicted: Floats
    ranks: Floats  # of those probabilities, among what the same model gives everyone
    members: Floats  # BCH weights
    assigned: Integers  # of everyone, by which the profiles are matched


def classified(
    trained: TrainedRBFLPA, x: Floats, values: Floats, weights: Floats
) -> tuple[Floats, Classification]:
    """The probabilities from the predictors, and the profiles that the indicators point to."""
    priors, posteriors = trained.priors(x), trained.evaluate(x, values)[0]
    # Dividing out the priors leaves the profiles' densities, net of any direct effects.
    joint = posteriors / np.maximum(priors, 1e-300) * np.average(posteriors, 0, weights)
    return priors, Classification(joint / joint.sum(axis=1, keepdims=True), weights)


def memberships(
    trained: TrainedRBFLPA, x: Floats, values: Floats, weights: Floats, shares: Floats
) -> Memberships | None:
    """Of the rows with ``shares`` held out. None if the indicators cannot tell profiles apart."""
    priors, classes = classified(trained, x, values, weights)
    if not (classes.estimated_shares.min() > 0 and classes.correctable):
        return None
    rows = np.flatnonzero(shares)
    # A fold that holds more of a profile was trained on fewer, so probabilities pooled as they
    # are would put the AUC of idle predictors below a half.
    ranks = np.column_stack([percentiles(column, weights)[rows] for column in priors.T])
    members = np.linalg.inv(classes.errors)[classes.assigned[rows]]
    return Memberships(rows, shares[rows], priors[rows], ranks, members, classes.assigned)


def accuracy(
    folds: Sequence[Memberships | None], study: Classification, design: Design
) -> list[ProfileAccuracy]:
    """For each of the ``study``'s profiles. Empty unless every fold has as many as it."""
    k = study.posteriors.shape[1]
    whole = [fold for fold in folds if fold and fold.predicted.shape[1] == k]
    if len(whole) < len(folds):
        return []
    parts, agreed = [], np.zeros(k)
    for fold in whole:
        overlap = np.zeros((k, k))
        np.add.at(overlap, (study.assigned, fold.assigned), study.weights)
        order = scipy.optimize.linear_sum_assignment(overlap, maximize=True)[1]
        sizes = overlap.sum(axis=1) + overlap.sum(axis=0)[order]
        agreed += 2 * overlap[np.arange(k), order] / sizes / len(whole)
        parts.append(np.stack([fold.predicted, fold.ranks, fold.members])[..., order])
    held = held_design(design, [(fold.rows, fold.shares) for fold in whole])
    predicted, ranks, members = np.concatenate(parts, axis=1).transpose(0, 2, 1)
    profiles = []
    for c in range(k):
        auc = graded_area(ranks[c], members[c], held)
        # Probabilities that tell nothing vary by little but the fold, and have no slope.
        slope = _slope(predicted[c], members[c], held) if auc.lower > 0.5 else UNDEFINED
        means = (float(np.average(v[c], weights=held.weights)) for v in (predicted, members))
        curve = _curve(predicted[c], members[c], held)
        profiles.append(ProfileAccuracy(auc, slope, *means, float(agreed[c]), curve))
    return profiles


def held_design(design: Design, folds: Sequence[tuple[Integers, Floats]]) -> Design:
    """That of the folds' rows in turn, each with the share of its people that is held out."""
    rows, shares = map(np.concatenate, zip(*folds, strict=True))
    held = design.take(rows)
    return replace(held, frequency=held.frequency * shares)


def _slope(predicted: Floats, members: Floats, design: Design) -> Difference[float]:
    """By least squares, since a logistic fit to weights outside 0 to 1 may have no maximum."""
    x, y = (v - np.average(v, weights=design.weights) for v in (predicted, members))
    x, y = x[:, None], y[:, None]
    spread = np.average(x**2, 0, design.weights)
    slope = np.average(x * y, 0, design.weights) / spread
    return single(with_limits(slope, x * (y - slope * x) / spread, design))


def _curve(predicted: Floats, members: Floats, design: Design) -> CalibrationGroups:
    """In groups of equal weight, except that equal probabilities stay together."""
    count = int(np.clip(design.n // GROUP_PEOPLE, FEWEST_GROUPS, MOST_GROUPS))
    group = (percentiles(predicted, design.weights) * count).astype(int)
    inside = group[:, None] == np.unique(group)
    inside = inside / np.average(inside, 0, design.weights)
    expected, observed = (design.weights * v @ inside / design.n for v in (predicted, members))
    limits = with_limits(observed, inside * (members[:, None] - observed), design)
    return CalibrationGroups(expected, observed, limits.lower, limits.upper)
