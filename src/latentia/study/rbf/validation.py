"""Cross-validation of the network beside a linear model. Each fold is fitted from scratch."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from latentia.engine.protocols import Floats, Integers
from latentia.inference.design import Design
from latentia.messages import DataError
from latentia.models.rbf_net import RBFNetwork
from latentia.models.ridge import ridge
from latentia.study.rbf.task import Task
from latentia.study.results import Progress

METHODS = "network", "linear", "constant"
SHUFFLED_PEOPLE = 3_000  # importance is measured on about so many, shuffling fewer several times
MOST_SHUFFLES = 5
Z = 1.959963984540054


class Validation(NamedTuple):
    """Held-out predictions, with a row for each person. ``row`` says where each came from."""

    row: Integers
    design: Design
    y: Floats
    predicted: dict[str, Floats]
    losses: dict[str, Floats]
    shuffled: Floats  # how much each input's shuffling added to the loss; NaN if not measured
    units: list[int]


def cross_validate(task: Task, x: Floats, progress: Progress) -> Validation:
    """``x`` is any coding of the inputs; it only makes the folds independent of the rows' order."""
    rng, frequency = np.random.default_rng(task.settings.seed), task.design.frequency
    row = np.lexsort(np.hstack([x, task.y]).T)
    row = row.repeat(frequency[row].astype(int))
    design = Design(np.ones(len(frequency)), task.design.sampling, task.design.cluster).take(row)
    y, fold = task.y[row], _folds(task, row, design, rng)
    variance = np.average((y - np.average(y, 0, design.weights)) ** 2, 0, design.weights)

    def loss(predicted: Floats, y: Floats) -> Floats:
        """The log loss, or the squared error as a share of the variance."""
        if task.classes:
            return -np.log(np.maximum(np.vecdot(predicted, y), 1e-15))
        return ((predicted - y) ** 2 / variance).mean(axis=1)

    predicted, units = {method: np.empty_like(y) for method in METHODS}, []
    shuffled, count = np.full((len(row), len(task.columns)), np.nan, np.float32), fold.max() + 1
    for number in range(count):
        progress("stage-rbf-folds", number, count)
        held = np.flatnonzero(fold == number)
        counts = frequency - np.bincount(row[held], minlength=len(frequency))
        model = task.fit(counts)
        coded = model.inputs_.encode(task.columns)[0]
        weights = task.design.weights * counts / frequency
        predicted["network"][held] = model.evaluate(coded[row[held]])
        predicted["linear"][held] = _linear(task, coded, weights)[row[held]]
        predicted["constant"][held] = np.average(task.y, 0, weights)
        units.append(model.n_units_)

        some = rng.permutation(held)[: SHUFFLED_PEOPLE // count]
        repeats = min(SHUFFLED_PEOPLE // count // len(some), MOST_SHUFFLES)
        spoiled = [loss(p, y[some]) for p in _shuffles(model, coded[row[some]], repeats, rng)]
        spoiled = np.reshape(spoiled, (len(task.columns), repeats, -1)).mean(axis=1)
        shuffled[some] = (spoiled - loss(predicted["network"][some], y[some])).T
    progress("stage-rbf-folds", count, count)
    losses = {method: loss(values, y) for method, values in predicted.items()}
    return Validation(row, design, y, predicted, losses, shuffled, units)


def mean_of(values: Floats, design: Design) -> dict[str, Any]:
    """The weighted mean over people, with its standard error and 95% limits."""
    values = values.reshape(len(values), -1)
    mean = np.average(values, 0, design.weights)
    se = np.linalg.norm(design.root(values - mean), axis=0) / design.n
    return {"value": mean, "se": se, "lower": mean - Z * se, "upper": mean + Z * se}


def _folds(task: Task, row: Integers, design: Design, rng: np.random.Generator) -> Integers:
    """Each person's fold. A cluster stays together; otherwise each class is spread evenly."""
    count, member = task.settings.folds, task.y[row].argmax(axis=1) * bool(task.classes)
    if design.cluster is None:
        fold, order = np.empty(len(row), dtype=np.intp), np.lexsort([rng.random(len(row)), member])
        fold[order] = np.arange(len(row)) % count
    else:
        cluster = np.unique(design.cluster, return_inverse=True)[1]
        fold = (rng.permutation(cluster.max() + 1) % count)[cluster]
    for number, name in enumerate(task.classes or ()):
        if len(np.unique(fold[member == number])) < 2:
            raise DataError("rbf-rare-class", column=task.targets.columns[0], name=name)
    return fold


def _linear(task: Task, x: Floats, weights: Floats) -> Floats:
    """Ridge or logistic regression on the rows that have weight, and its predictions for all."""
    if task.settings.raw_units:
        x = x / np.maximum(
            x[weights > 0].std(axis=0), 1e-300 + (np.ptp(x[weights > 0], axis=0) == 0)
        )
    if not task.classes:
        scale = task.y.std(axis=0)
        return ridge(x, task.y / scale, weights).predict(x) * scale
    train = weights > 0
    model = LogisticRegression(max_iter=2000)
    return model.fit(x[train], task.y[train].argmax(axis=1), weights[train]).predict_proba(x)


def _shuffles(model: RBFNetwork, x: Floats, repeats: int, rng: np.random.Generator) -> list[Floats]:
    """Predictions with one input at a time passed on to other people, who are in random order."""
    owners, found = np.array([one.owner for one in model.inputs_.coded]), []
    for name in model.inputs_.coding.names:
        for shift in rng.integers(1, max(len(x), 2), repeats):
            found.append(model.evaluate(np.where(owners == name, np.roll(x, shift, axis=0), x)))
    return found
