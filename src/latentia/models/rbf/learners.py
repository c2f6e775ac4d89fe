"""From options to a learner, and the checks that follow any of them."""

from typing import NamedTuple

import numpy as np
import scipy

from latentia.data.limits import MAX_ROWS
from latentia.engine.compute.parallel import one_thread
from latentia.engine.protocols import Floats
from latentia.messages import Finding
from latentia.models.rbf.automatic import automatic_network
from latentia.models.rbf.basis import RBFNetwork
from latentia.models.rbf.centres import presentations
from latentia.models.rbf.closed_form import regularization_network
from latentia.models.rbf.generalized import generalized_network
from latentia.models.rbf.options import Options
from latentia.models.rbf.rows import Holdout, Learned, TrainingRows, cross_fitted
from latentia.models.rbf.sequential import RAN, STREAMS

POOR = 0.98  # of the error of always predicting the mean
PROBED_ROWS = 300  # that relevance is measured on


def new_stream(options: Options, inputs: int, variables: int, outputs: int) -> RAN | None:
    """The empty sequential learner, if the options name one. Dummies share their variable."""
    kind = STREAMS.get(options.learner)
    return None if kind is None else kind(inputs, outputs, float(np.sqrt(2 * variables)), options)


class Lesson(NamedTuple):
    """All that a network is learned from. A process that takes one loads no estimator."""

    rows: TrainingRows
    options: Options
    classes: bool
    stream: RAN | None
    rng: np.random.Generator

    def taken(self) -> "TakenLesson":
        with one_thread():
            learned = _learn(*self)
        holds_rows = self.stream is not None or (
            self.options.learner != "auto" and _holds_a_row(learned.network.centres, self.rows.x)
        )
        return TakenLesson(
            learned, self.stream, self.rows.at_most(PROBED_ROWS, self.rng), holds_rows
        )


class TakenLesson(NamedTuple):
    learned: Learned
    stream: RAN | None  # which has now seen the rows
    probe: TrainingRows
    holds_rows: bool


def _learn(
    rows: TrainingRows,
    options: Options,
    classes: bool,
    stream: RAN | None,
    rng: np.random.Generator,
) -> Learned:
    """For ``classes`` there are always held-out outputs, to calibrate on."""

    def once(rows: TrainingRows, stream: RAN | None) -> Learned:
        if stream is not None:
            for _ in range(options.epochs or 1):
                for row in presentations(rows, 1, rng, MAX_ROWS):
                    stream.learn(rows.x[row], rows.y[row])
            return Learned(stream.network, stream.heldout if (options.epochs or 1) == 1 else None)
        if options.learner == "regularization":
            return regularization_network(rows, options, rng)
        if options.learner == "generalized":
            return generalized_network(rows, options, rng)
        return automatic_network(rows, options.n_units, classes, rng)

    def again(part: TrainingRows) -> RBFNetwork:
        shape = rows.x.shape[1], rows.y.shape[1]
        return once(part, stream and type(stream)(*shape, stream.spacing, options)).network

    fit = once(rows, stream)
    if classes and fit.heldout is None:
        fit = fit._replace(heldout=cross_fitted(again, rows, rng))
    heldout = fit.heldout or Holdout.of(fit.network, rows)
    guess = heldout._replace(outputs=rows.mean(rows.y))
    if heldout.error >= POOR * guess.error > 1e-24:
        return fit._replace(findings=[*fit.findings, Finding("rbf-poor-fit")])
    return fit


def _holds_a_row(centres: Floats, x: Floats) -> bool:
    """Whether some centre is the inputs of a training row, or as good as."""
    return bool(
        np.isfinite(scipy.spatial.KDTree(centres).query(x, distance_upper_bound=1e-3)[0]).any()
    )
