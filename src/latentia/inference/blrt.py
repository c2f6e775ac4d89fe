"""The bootstrap likelihood-ratio test of K against K - 1 components."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats, Improvable
from latentia.engine.sample import Sample
from latentia.engine.search import Effort, Fit, search
from latentia.engine.starts import off_the_boundary

# The null model starts at the values that generated the draw, so it needs few other starts.
NULL_EFFORT = Effort(random=3, grown=0, rounds=0, finalists=1, tolerance=1e-3)
FIRST_EFFORT = Effort(random=6, grown=16, rounds=0, finalists=1, tolerance=1e-2)
# A maximum missed in a draw makes the test reject too often, but only if it would have counted. So
# a draw that falls short by less than this times √(added parameters) is searched as hard as the
# data were.
MARGIN = 3.0
BATCH_ROWS = 100_000


class BLRT(NamedTuple):
    statistic: float
    draws: int
    exceedances: int
    p: float
    starts: int  # in all draws together


def blrt(
    smaller: Fit,
    larger: Fit,
    sample: Sample,
    draws: int,
    effort: Effort,
    rng: np.random.Generator,
    advance: Callable[[int], None] = lambda _: None,
) -> BLRT:
    """Simulate from the ``smaller`` fit, with the gaps of ``sample``, whose weights are counts.

    Drawing stops once a tenth of the planned draws have reached the observed ratio, since p can
    then no longer fall to 0.1 (Besag and Clifford's sequential test).
    """
    observed = max(2 * (larger.loglik - smaller.loglik), 0)
    gaps = np.isnan(sample.y).repeat(np.rint(sample.weights).astype(int), axis=0)
    priors = smaller.mixture.priors(smaller.theta, np.empty((len(gaps), 0)))
    margin = MARGIN * np.sqrt(larger.mixture.n_parameters - smaller.mixture.n_parameters)
    truth = off_the_boundary(smaller.mixture, smaller.theta, sample)
    enough, deep = -(-(draws + 1) // 10), replace(effort, finalists=2, tolerance=1e-3)

    def simulated() -> Sample:
        y = smaller.mixture.sample(smaller.theta, priors, rng)[0]
        return Sample(np.where(gaps, np.nan, y))

    reached, starts = np.zeros(0, dtype=bool), 0
    while len(reached) < draws and reached.sum() < enough:
        # As many as the exceedances so far suggest, so that little is fitted past the stop.
        needed = int((enough - reached.sum()) * (len(reached) + 1) / (reached.sum() + 1))
        count = min(needed, draws - len(reached), 100, max(1, BATCH_ROWS // len(gaps)))
        samples = [simulated() for _ in range(count)]
        nulls = search(smaller.mixture, samples, NULL_EFFORT, rng, guess=truth)
        ratios, used = _ratios(larger.mixture, samples, nulls, FIRST_EFFORT, rng)
        starts += used + sum(null.n_starts for null in nulls)
        if len(close := np.flatnonzero((ratios < observed) & (ratios > observed - margin))):
            again = [samples[i] for i in close], [nulls[i] for i in close]
            better, used = _ratios(larger.mixture, *again, deep, rng)
            ratios[close], starts = np.maximum(ratios[close], better), starts + used
        reached = np.r_[reached, ratios >= observed]
        advance(count)
    advance(draws - len(reached))

    made = min(len(reached), int(np.searchsorted(reached.cumsum(), enough)) + 1)
    exceedances = int(reached[:made].sum())
    return BLRT(observed, made, exceedances, (1 + exceedances) / (1 + made), starts)


def _ratios(
    mixture: Mixture[Improvable],
    samples: Sequence[Sample],
    nulls: Sequence[Fit],
    effort: Effort,
    rng: np.random.Generator,
) -> tuple[Floats, int]:
    """Each draw's likelihood ratio. One whose null model collapsed counts against rejecting."""
    fits = search(mixture, samples, effort, rng, smaller=nulls)
    ratios = [
        2 * max(fit.loglik - null.loglik, 0) if null.found else np.inf
        for fit, null in zip(fits, nulls, strict=True)
    ]
    return np.array(ratios), sum(fit.n_starts for fit in fits)
