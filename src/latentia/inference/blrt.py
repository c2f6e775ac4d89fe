"""The bootstrap likelihood-ratio test of K against K - 1 components."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from latentia.engine.parallel import each
from latentia.engine.protocols import Booleans, Floats
from latentia.engine.sample import Sample
from latentia.engine.search import Effort, Fit, search
from latentia.engine.starts import off_the_boundary
from latentia.inference.simulation import simulated

# The null model starts at the values that generated the draw, so it needs few other starts.
NULL_EFFORT = Effort(random=3, grown=0, rounds=0, finalists=1, tolerance=1e-3)
FIRST_EFFORT = Effort(random=6, grown=16, rounds=0, finalists=1, tolerance=1e-2)
# A maximum missed in a draw makes the test reject too often, but only if it would have counted. So
# a draw that falls short by less than this times √(added parameters) is searched as hard as the
# data were.
MARGIN = 3.0
SETTLED = 0.25  # once this share of a batch exceeds, more exceedances cannot change the verdict
BATCH_ROWS = 100_000


class BLRT(NamedTuple):
    statistic: float
    draws: int
    exceedances: int
    p: float
    starts: int  # in all draws together


@dataclass(frozen=True)
class _Batch:
    """Draws that are fitted together."""

    smaller: Fit
    larger: Fit
    sample: Sample
    effort: Effort
    count: int
    seed: tuple[int, ...]

    def run(self) -> tuple[Booleans, int]:
        """Return which draws reach the observed ratio, and the number of starts that took."""
        rng, null = np.random.default_rng(self.seed), self.smaller.mixture
        samples = simulated(self.smaller, self.sample, self.count, rng)
        truth = off_the_boundary(null, self.smaller.theta, self.sample)
        nulls = search(null, samples, NULL_EFFORT, rng, guess=truth)
        ratios, starts = self._ratios(samples, nulls, FIRST_EFFORT, rng)

        observed = _ratio(self.smaller, self.larger)
        margin = MARGIN * np.sqrt(self.larger.mixture.n_parameters - null.n_parameters)
        close = np.flatnonzero((ratios < observed) & (ratios > observed - margin))
        if len(close) and (ratios >= observed).sum() < max(3, SETTLED * self.count):
            deep = replace(self.effort, finalists=2, tolerance=1e-3)
            better, more = self._ratios(
                [samples[i] for i in close], [nulls[i] for i in close], deep, rng
            )
            ratios[close], starts = np.maximum(ratios[close], better), starts + more
        return ratios >= observed, starts + sum(fit.n_starts for fit in nulls)

    def _ratios(
        self,
        samples: Sequence[Sample],
        nulls: Sequence[Fit],
        effort: Effort,
        rng: np.random.Generator,
    ) -> tuple[Floats, int]:
        fits = search(self.larger.mixture, samples, effort, rng, smaller=nulls)
        return np.array(list(map(_ratio, nulls, fits))), sum(fit.n_starts for fit in fits)


@dataclass
class _Tally:
    planned: int
    reached: list[bool] = field(default_factory=list)
    starts: int = 0

    @property
    def enough(self) -> int:
        return max(-(-(self.planned + 1) // 10), 5)

    @property
    def wanted(self) -> int:
        """As many more draws as the exceedances so far suggest, so that few are made in vain."""
        made, hits = len(self.reached), sum(self.reached)
        expected = (self.enough - hits) * (made + 1) // (hits + 1)
        return max(0, min(expected, self.planned - made))

    def result(self, statistic: float) -> BLRT:
        made = min(
            len(self.reached), int(np.searchsorted(np.cumsum(self.reached), self.enough)) + 1
        )
        hits = sum(self.reached[:made])
        return BLRT(statistic, made, hits, (1 + hits) / (1 + made), self.starts)


def blrt(
    pairs: Sequence[tuple[Fit, Fit]],
    sample: Sample,
    draws: int,
    effort: Effort,
    seeds: Sequence[Sequence[int]],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[BLRT]:
    """Test each (smaller, larger) pair of fits to ``sample``, whose weights are counts.

    Draws come from the smaller fit and get the sample's own gaps. A test stops once a tenth of the
    planned draws have reached the observed ratio, since p can then no longer fall to 0.1 (Besag and
    Clifford's sequential test).
    """
    tallies = [_Tally(draws) for _ in pairs]
    at_once = max(1, min(45, int(BATCH_ROWS // sample.n)))
    while any(tally.wanted for tally in tallies):
        owners, batches = [], []
        for pair, seed, tally in zip(pairs, seeds, tallies, strict=True):
            for low in range(0, tally.wanted, at_once):
                count, own = min(at_once, tally.wanted - low), (*seed, len(tally.reached) + low)
                batches.append(
                    _Batch(*pair, Sample(sample.y, weights=sample.weights), effort, count, own)
                )
                owners.append(tally)
        before = sum(len(tally.reached) if tally.wanted else draws for tally in tallies)
        made = np.cumsum([before, *(batch.count for batch in batches)]).tolist()
        results = each(
            _Batch.run, batches, lambda i, made=made: progress(made[i], draws * len(pairs))
        )
        for tally, (reached, starts) in zip(owners, results, strict=True):
            tally.reached += reached.tolist()
            tally.starts += starts
    progress(draws * len(pairs), draws * len(pairs))
    return [tally.result(_ratio(*pair)) for tally, pair in zip(tallies, pairs, strict=True)]


def _ratio(smaller: Fit, larger: Fit) -> float:
    """A draw whose null model collapsed counts against rejecting."""
    return 2 * max(larger.loglik - smaller.loglik, 0.0) if smaller.found else np.inf
