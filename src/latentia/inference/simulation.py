"""The parametric bootstrap: samples that a fitted model could have produced."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from latentia.engine.em import ascend
from latentia.engine.parallel import each
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.engine.search import FINISH_CYCLES, Fit
from latentia.engine.starts import off_the_boundary

# Takes each sample's parameters, and the samples, to a row of numbers for each.
Statistics = Callable[[Floats, Sequence[Sample]], Floats]

BATCH_ROWS = 200_000


def simulated(fit: Fit, sample: Sample, count: int, rng: np.random.Generator) -> list[Sample]:
    """Draws with the gaps of ``sample``, whose weights are counts."""
    gaps = np.isnan(sample.y).repeat(np.rint(sample.weights).astype(int), axis=0)
    priors = fit.mixture.priors(fit.theta, np.empty((len(gaps), 0)))
    draws = []
    for _ in range(count):
        y = fit.mixture.sample(fit.theta, priors, rng)[0]
        draw = Sample(np.where(gaps, np.nan, y))
        draws.append(draw if (y[0] % 1).any() else draw.collapsed())  # only whole numbers repeat
    return draws


def null_statistics(
    fit: Fit,
    sample: Sample,
    statistics: Statistics,
    draws: int,
    seed: Sequence[int],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Floats:
    """Refit the model to its own draws, and return ``statistics`` of those that have a solution."""
    at_once = max(1, min(50, int(BATCH_ROWS // sample.n)))
    batches = [(min(at_once, draws - low), (*seed, low)) for low in range(0, draws, at_once)]
    work = partial(_batch, fit, Sample(sample.y, weights=sample.weights), statistics)
    found = each(work, batches, lambda done: progress(done, len(batches)))
    return np.concatenate(found)


def p_values(observed: Floats, null: Floats) -> Floats:
    """Counting the data as one more draw keeps the test's size exact, and p off zero."""
    reached = (null >= observed - 1e-9).sum(axis=0)
    p = (1 + reached) / (1 + np.isfinite(null).sum(axis=0))
    return np.where(np.isfinite(observed) & np.isfinite(null).any(axis=0), p, np.nan)


def _batch(
    fit: Fit, sample: Sample, statistics: Statistics, batch: tuple[int, tuple[int, ...]]
) -> Floats:
    count, seed = batch
    samples = simulated(fit, sample, count, np.random.default_rng(seed))
    starts = off_the_boundary(fit.mixture, fit.theta, sample).repeat(count, axis=0)
    source = np.arange(count)
    end = ascend(fit.mixture, samples, starts, source, cycles=FINISH_CYCLES, tolerance=1e-3)
    theta = np.where(end.discarded[:, None], fit.theta, end.theta)
    return statistics(theta, samples)[~end.discarded]
