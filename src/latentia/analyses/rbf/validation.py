"""Cross-validation of the network beside a linear model. Each fold is fitted from scratch."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from latentia.analyses.rbf.results import ByMethod
from latentia.analyses.rbf.task import Task
from latentia.engine.compute.parallel import begun
from latentia.engine.protocols import Floats, Integers
from latentia.inference.design import Design
from latentia.inference.folds import deal
from latentia.inference.paired import (
    Difference,
    donated,
    fold_inflation,
    probes,
    single,
    with_limits,
)
from latentia.messages import DataError
from latentia.messages.context import Progress
from latentia.models.rbf.base import RBFEstimator
from latentia.models.rbf.learners import Lesson
from latentia.models.ridge import ridge, ridge_logit

METHODS = ByMethod._fields
SHUFFLED_PEOPLE = 3_000  # importance is measured on about so many, shuffling fewer several times
MOST_SHUFFLES = 5


class Validation(NamedTuple):
    """Held-out predictions, with a row for each person. ``row`` says where each came from."""

    row: Integers
    design: Design
    y: Floats
    predicted: dict[str, Floats]
    losses: dict[str, Floats]  # with a column for each numeric target
    probed: dict[str, Floats]  # (folds, probes): the same few people's losses in every fold
    spread: Floats  # what the losses are shares of: the squared deviations, or 1 for classes
    measured: Integers  # the people among whom inputs were shuffled
    shuffled: Floats  # (measured, inputs, targets): the rise in loss, as taker and as lender
    units: list[int]

    def gain(self, method: str, over: str) -> Difference[float]:
        """How much lower a method's loss is, person by person."""
        inflation = fold_inflation(self.probed[over] - self.probed[method])
        return single(self.mean_of(self.losses[over] - self.losses[method], inflation=inflation))

    def mean_of(
        self, values: Floats, people: Any = ..., inflation: float = 1
    ) -> Difference[Floats]:
        """A loss, or a difference of two, over ``people``, with its standard error and 95% limits.

        For numbers it is a share of a variance that is estimated too; hence the delta method.
        """
        design, spread = self.design.take(people), self.spread[people][:, None]
        values = values.reshape(len(spread), -1, spread.shape[-1])
        variance = np.average(spread, 0, design.weights)
        shares = np.average(values, 0, design.weights) / variance
        influence = ((values - shares * spread) / variance).mean(axis=2)
        return with_limits(shares.mean(axis=1), influence * inflation, design)


def cross_validate(task: Task, progress: Progress) -> tuple[RBFEstimator, Validation]:
    """The network of everybody, which this process fits while others begin with the folds."""
    rng, frequency = np.random.default_rng(task.settings.seed), task.design.frequency
    row, fold = _folds(task, task.coded(), rng)
    count = fold.max() + 1
    trained = [
        frequency - np.bincount(row[fold == i], minlength=len(frequency)) for i in range(count)
    ]
    models, lessons = zip(*map(task.lesson, trained), strict=True)
    with begun(Lesson.taken, lessons) as fitting:
        progress("stage-rbf-fit", 0, 1)
        whole, lesson = task.lesson(frequency)
        whole.taught(lesson.taken())
        progress("stage-rbf-fit", 1, 1)
        progress("stage-rbf-folds", 0, count)
        outcomes = fitting.results(lambda done: progress("stage-rbf-folds", done, count))
    models = [model.taught(outcome) for model, outcome in zip(models, outcomes, strict=True)]
    design = replace(task.design, frequency=np.ones(len(frequency))).take(row)
    y = task.y[row]
    spread = np.ones((len(y), 1)) if task.classes else (y - np.average(y, 0, design.weights)) ** 2

    def loss(predicted: Floats, y: Floats) -> Floats:
        return log_losses(predicted, y)[:, None] if task.classes else (predicted - y) ** 2

    predicted, units = {method: np.empty_like(y) for method in METHODS}, []
    some = probes(y, design.weights)
    probed: dict[str, list[Floats]] = {method: [] for method in METHODS}
    measured = rng.permutation(len(row))[:SHUFFLED_PEOPLE]
    repeats = min(SHUFFLED_PEOPLE // len(measured), MOST_SHUFFLES)
    # Values come from all folds, since one may hold only a cluster or two.
    shifts = rng.integers(1, len(measured), (repeats, 1))
    donors = (np.arange(len(measured)) + shifts) % len(measured)
    rises = np.empty((*donors.shape, len(task.columns), spread.shape[1]))
    for number, (model, counts) in enumerate(zip(models, trained, strict=True)):
        held = np.flatnonzero(fold == number)
        coded = model.inputs_.encode(task.columns)[0]
        weights, scored = task.design.weights * counts / frequency, row[np.r_[held, some]]
        network, linear = model.evaluate(coded[scored]), _linear(task, coded, weights)[scored]
        constant = np.broadcast_to(np.average(task.y, 0, weights), linear.shape)
        for method, values in zip(METHODS, (network, linear, constant), strict=True):
            predicted[method][held] = values[: len(held)]
            probed[method].append(loss(values[len(held) :], y[some]) @ (1 / spread.mean(axis=0)))
        units.append(model.n_units_)

        places = np.flatnonzero(fold[measured] == number)
        takers = measured[places]
        before = loss(predicted["network"][takers], y[takers])
        for repeat, lenders in enumerate(measured[donors[:, places]] if len(places) else ()):
            pair = coded[row[takers]], coded[row[lenders]]
            for i, outputs in enumerate(model.network_.exchanged(*pair, model.inputs_.groups)):
                rises[repeat, places, i] = loss(model.expected(outputs), y[takers]) - before
    losses = {method: loss(values, y) for method, values in predicted.items()}
    by_fold = {method: np.array(values) for method, values in probed.items()}
    weights = design.weights[measured]
    lent = donated(rises, weights, donors, len(measured)) / weights[:, None, None]
    importance = measured, rises.mean(axis=0) + lent
    return whole, Validation(row, design, y, predicted, losses, by_fold, spread, *importance, units)


def log_losses(predicted: Floats, y: Floats) -> Floats:
    return -np.log(np.maximum(np.vecdot(predicted, y), 1e-15))


def _folds(task: Task, x: Floats, rng: np.random.Generator) -> tuple[Integers, Integers]:
    """Each person's row and fold. Every class must be there to learn from in all of them."""
    member = task.y.argmax(axis=1) if task.classes else np.zeros(len(x), int)
    row, fold = deal(np.hstack([x, task.y]), task.design, task.settings.folds, rng, member)
    for number, name in enumerate(task.classes or ()):
        if len(np.unique(fold[member[row] == number])) < 2:
            raise DataError("rbf-rare-class", column=task.targets.columns[0], name=name)
    return row, fold


def _linear(task: Task, x: Floats, weights: Floats) -> Floats:
    """Ridge or logistic regression on the rows that have weight, and its predictions for all."""
    train = weights > 0
    if task.settings.raw_units:
        x = (x - x[train].mean(axis=0)) / _spread(x[train])
    if not task.classes:
        scale = _spread(task.y[train])  # so that all targets have an equal say in the penalty
        return ridge(x, task.y / scale, weights).predict(x) * scale
    # Two classes share each log odds ratio by halves, so 2 on each puts a penalty of 1 on it.
    labels, k = task.y[train].argmax(axis=1), len(task.classes)
    return ridge_logit(x[train], labels, weights[train], x, k, penalty=2 if k == 2 else 1)


def _spread(values: Floats) -> Floats:
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
