"""The nonparametric bootstrap of a fitted mixture."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from latentia.engine.algebra import reorder
from latentia.engine.em import ascend
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats, Improvable
from latentia.engine.sample import Sample
from latentia.engine.search import FINISH_CYCLES
from latentia.engine.starts import off_the_boundary
from latentia.inference.design import Design
from latentia.inference.uncertainty import Resampled

BATCH_ROWS = 200_000  # of all the resamples that are fitted at once


def bootstrap(
    mixture: Mixture[Improvable],
    theta: Floats,
    sample: Sample,
    design: Design,
    draws: int,
    rng: np.random.Generator,
    advance: Callable[[int], None] = lambda _: None,
) -> Resampled:
    """Refit to resamples, each from ``theta``. Those that the guard discards are left out."""
    posteriors = mixture.posteriors(theta, sample)[0] * sample.weights[:, None]
    start = off_the_boundary(mixture, theta, sample)
    at_once, kept = max(1, min(100, BATCH_ROWS // len(sample))), []
    for low in range(0, draws, at_once):
        count = min(at_once, draws - low)
        resamples = [sample.reweighted(design.resampled(rng)) for _ in range(count)]
        starts = start.repeat(count, axis=0), np.arange(count)
        end = ascend(mixture, resamples, *starts, cycles=FINISH_CYCLES, tolerance=1e-6)
        kept += [
            matched(mixture, one[None], sample, posteriors) for one in end.theta[~end.discarded]
        ]
        advance(count)
    return Resampled(theta, np.vstack([theta[:0], *kept]))


def matched(
    mixture: Mixture[Improvable], theta: Floats, sample: Sample, original: Floats
) -> Floats:
    """Renumber components so that they hold the same people as in the ``original`` posteriors.

    Otherwise a standard error would measure the distance between components.
    """
    overlap = original.T @ mixture.posteriors(theta, sample)[0]
    order = linear_sum_assignment(overlap, maximize=True)[1][None]
    return mixture.pack(*(reorder(params, order) for params in mixture.unpack(theta)))
