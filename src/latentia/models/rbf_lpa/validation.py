"""Cross-validation: every model is refitted from scratch, scaling and profiles included."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from latentia.data.arrays import Column
from latentia.engine.protocols import Floats
from latentia.inference.design import Design
from latentia.inference.folds import fold_shares
from latentia.inference.smoothing import smoothed
from latentia.messages import FitError
from latentia.models.mixture.profile_path import ProfilePath
from latentia.models.rbf_lpa.trained import TrainedRBFLPA
from latentia.models.rbf_lpa.training import Candidate, Training

FOLD_STARTS = 20


def folds(path: ProfilePath, design: Design, count: int) -> Iterator[tuple[ProfilePath, Floats]]:
    """For each fold, the path of its training people, and the share of each used row held out."""
    data = path.data
    for held_out in fold_shares(data.rows.y, design, count, path.seed).T:
        weights = np.zeros(len(data.used))
        weights[data.used] = data.rows.weights * (1 - held_out)
        rest = replace(design, frequency=design.frequency * (1 - held_out)).take(held_out < 1)
        starts = min(FOLD_STARTS, path.effort.random)
        yield path.on(replace(data, weights=weights, design=rest), starts), held_out


def smoothed_rbf_lpa(training: Training, candidate: Candidate) -> TrainedRBFLPA:
    """The model as it predicts held-out people."""
    theta = smoothed(candidate.mixture, candidate.theta, training.rows(candidate))
    return training.trained(replace(candidate, theta=theta))


def heldout_logliks(
    path: ProfilePath,
    design: Design,
    ks: Sequence[int],
    count: int,
    columns: Sequence[Column] = (),
    nominal: Collection[str] = (),
    direct_effects: bool = False,
    frozen: bool = False,
    units: int | None = None,
) -> dict[int, float]:
    """Each K's held-out log-likelihood per person: RBF-LPA's, or without predictors the LPA's.

    It is minus infinity for a K that some training fold cannot support.
    """
    totals, data = dict.fromkeys(ks, 0.0), path.data
    values = data.values[data.used]
    for part, held_out in folds(path, design, count):
        weights = held_out * data.rows.weights / data.rows.n
        for k in ks:
            try:
                fit = part.solution(k)
            except FitError:
                totals[k] = -np.inf
                continue
            if columns and (k > 1 or direct_effects):
                training = Training(part.at(k), k, columns, nominal, units, frozen)
                trained = smoothed_rbf_lpa(training, training.chosen(direct_effects))
                logliks = trained.evaluate(training.x[data.used], values)[1]
            else:
                theta = smoothed(fit.mixture, fit.theta, part.data.sample)
                logliks = part.data.scale.evaluate(fit.mixture, theta, values)[1]
            totals[k] += float(weights @ logliks)
    return totals
