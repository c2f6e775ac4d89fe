"""What the held-out predictions say, in summaries that hold nobody's row."""

from typing import Any

import numpy as np

from latentia.analyses.rbf.results import (
    AnyPerformance,
    ByMethod,
    CalibrationCurve,
    ClassAccuracy,
    ClassPerformance,
    ConfusionCounts,
    RegressionPerformance,
    ScatterCells,
    TargetErrors,
)
from latentia.analyses.rbf.validation import METHODS, Validation, log_losses
from latentia.engine.protocols import Floats
from latentia.inference.paired import direction
from latentia.inference.roc import plain_area

CELLS = 50  # along each side of the grid that stands in for a scatter plot
SMALLEST_GROUP = 5


def performance(validation: Validation, classes: bool) -> AnyPerformance:
    y, weights = validation.y, validation.design.weights
    gain, predicted = validation.gain("network", "linear"), validation.predicted["network"]
    useful = [method for method in METHODS[:2] if validation.gain(method, "constant").lower > 0]
    measure = _accuracy if classes else _errors
    common: dict[str, Any] = {
        "folds": len(validation.units),
        "units": validation.units,
        "methods": ByMethod(*(measure(y, validation.predicted[name], weights) for name in METHODS)),
        "gain": gain,
        "verdict": direction(gain).replace("unclear", "alike") if useful else "none",
        "better_than_constant": useful,
        "importance": validation.mean_of(validation.shuffled, validation.measured),
    }
    if classes:
        confusion, curve = _confusion(y, predicted, weights), _calibration(y, predicted, weights)
        return ClassPerformance(**common, confusion=confusion, calibration=curve)
    scatter = [_scatter(*pair, weights) for pair in zip(y.T, predicted.T, strict=True)]
    return RegressionPerformance(**common, scatter=scatter)


def group_means(by: Floats, values: Floats, weights: Floats, most: int) -> Floats:
    """The means of ``by`` and of the columns of ``values`` in groups of about equal size."""
    count = max(min(most, len(by) // SMALLEST_GROUP), 1)
    group = np.searchsorted(np.quantile(by, np.arange(1, count) / count), by)
    sums = [np.bincount(group, weights * column) for column in (by, *values.T)]
    large = np.bincount(group) >= SMALLEST_GROUP - 1
    return np.array(sums)[:, large] / np.bincount(group, weights)[large]


def _errors(y: Floats, predicted: Floats, weights: Floats) -> TargetErrors:
    squares, absolute, variance = (
        np.average(part, 0, weights)
        for part in ((y - predicted) ** 2, abs(y - predicted), (y - np.average(y, 0, weights)) ** 2)
    )
    return TargetErrors(np.sqrt(squares), absolute, 1 - squares / variance)


def _accuracy(y: Floats, predicted: Floats, weights: Floats) -> ClassAccuracy:
    counts, recall, _ = _confusion(y, predicted, weights)
    auc = float(
        np.mean([plain_area(*pair, weights) for pair in zip(predicted.T, y.T, strict=True)])
    )
    log_loss = np.average(log_losses(predicted, y), 0, weights)
    return ClassAccuracy(np.trace(counts) / counts.sum(), recall.mean(), auc, float(log_loss))


@np.errstate(invalid="ignore")  # a class that is never predicted has no precision
def _confusion(y: Floats, predicted: Floats, weights: Floats) -> ConfusionCounts:
    counts = (y.T * weights) @ np.eye(y.shape[1])[predicted.argmax(axis=1)]
    return ConfusionCounts(counts, *(np.diag(counts) / counts.sum(axis=axis) for axis in (1, 0)))


def _calibration(y: Floats, predicted: Floats, weights: Floats) -> CalibrationCurve:
    """Of two classes the second is checked, and of more the one predicted for each person."""
    cells = np.arange(len(y)), 1 if y.shape[1] == 2 else predicted.argmax(axis=1)
    return CalibrationCurve(*group_means(predicted[cells], y[cells][:, None], weights, 10))


def _scatter(y: Floats, predicted: Floats, weights: Floats) -> ScatterCells:
    edges = np.linspace(np.min([predicted, y]), np.max([predicted, y]), CELLS + 1)
    counts = np.histogram2d(predicted, y, edges, weights=weights)[0]
    (across, up), middles = np.nonzero(counts), edges[:-1] + np.diff(edges) / 2
    return ScatterCells(middles[across], middles[up], counts[across, up], edges[[0, -1]])
