"""Differences between two methods' scores for the same held-out people."""

from typing import Generic, NamedTuple, TypeVar

import numpy as np
from scipy.special import stdtr, stdtrit

from latentia.engine.protocols import Floats, Integers
from latentia.inference.design import Design
from latentia.inference.uncertainty import Influence

PROBES = 500
Value = TypeVar("Value", float, Floats)


class Difference(NamedTuple, Generic[Value]):
    """One mean difference or several, with standard errors, 95% limits and two-sided p-values."""

    value: Value
    se: Value
    lower: Value
    upper: Value
    p: Value


def mean_difference(differences: Floats, design: Design, inflation: float = 1) -> Difference[float]:
    mean = np.average(differences[:, None], 0, design.weights)
    return single(with_limits(mean, (differences[:, None] - mean) * inflation, design))


def single(difference: Difference[Floats]) -> Difference[float]:
    return Difference(*(float(part.item()) for part in difference))


@np.errstate(all="ignore")
def with_limits(means: Floats, influence: Floats, design: Design) -> Difference[Floats]:
    """``influence`` has a column for each mean.

    Limits rest on t, since a few clusters, large weights or odd people can dominate a variance.
    """
    root = design.root(influence) / design.n
    se, df = np.linalg.norm(root, axis=0), Influence(root, design).df(np.eye(len(means)))
    margin = se * stdtrit(df, 0.975)
    p = np.where(means == 0, 1, 2 * stdtr(df, -np.abs(means) / se))
    return Difference(means, se, means - margin, means + margin, p)


def direction(difference: Difference[float]) -> str:
    """Which way a difference clearly points, if its interval excludes zero."""
    if difference.lower > 0:
        return "better"
    return "worse" if difference.upper < 0 else "unclear"


def unexplained(observed: Floats, predicted: Floats, weights: Floats) -> Floats:
    """Each row's squared errors, scaled so that their weighted sum is 1 less the mean R².

    Only the answers that were given count, and only columns that vary.
    """
    answered = np.maximum(weights @ ~np.isnan(observed), 1e-300)
    total = weights @ np.nan_to_num(observed - weights @ np.nan_to_num(observed) / answered) ** 2
    if not (varies := total > 0).any():
        return np.full(len(observed), np.nan)
    return (np.nan_to_num(observed - predicted)[:, varies] ** 2 / total[varies]).mean(axis=1)


def probes(y: Floats, weights: Floats) -> Integers:
    """Rows that stand for the sample, whatever its order, for every fold's models to score."""
    order = np.lexsort(np.nan_to_num(y).T)
    return order[evenly(weights[order], PROBES, 0.5)]


def evenly(weights: Floats, count: int, offset: float) -> Integers:
    """A systematic sample of ``count`` rows, in which each recurs as its weight says."""
    marks = (np.arange(count) + offset) * weights.sum() / count
    return np.searchsorted(weights.cumsum()[:-1], marks)


def fold_inflation(differences: Floats) -> float:
    """The factor by which a cross-validated difference's SE exceeds that of independent people.

    Each person helps to train the models that score the others. So the share of the variance that
    is mere training noise counts twice, and for two equally good methods that is all of it. The
    jackknife finds this share from ``differences``, shape (folds, probes).
    """
    differences = differences[:, np.isfinite(differences).all(axis=0)]
    if not differences.size or not (total := differences.var(axis=1).mean()):
        return 1.0
    centred = differences - differences.mean(axis=1, keepdims=True)
    noise = (len(centred) - 1) * centred.var(axis=0, ddof=1).mean()
    return float(np.sqrt(1 + min(noise / total, 1)))


def donated(rises: Floats, weights: Floats, donors: Integers, count: int) -> Floats:
    """What each of ``count`` people adds to a weighted sum of losses by lending a shuffled value.

    It adds up to zero, but belongs in the variance. ``donors`` has the shape (shuffles, people),
    with which that of ``rises`` begins.
    """
    centred = rises - np.average(rises.mean(axis=0), 0, weights)
    sums = np.zeros((count, *rises.shape[2:]))
    np.add.at(sums, donors, np.einsum("sp...,p->sp...", centred, weights / len(rises)))
    return sums
