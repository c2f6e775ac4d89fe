"""The bootstrap likelihood-ratio test of K against K - 1 components."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from latentia.engine.fit import Fit
from latentia.engine.mixture import Mixture
from latentia.engine.parallel import each, start_early
from latentia.engine.protocols import Booleans
from latentia.engine.sample import Sample
from latentia.engine.search import RACE_ROWS, Effort, search
from latentia.engine.starts import off_the_boundary, random_starts
from latentia.inference.draws import Batch, batches
from latentia.inference.simulation import simulated

# The null model starts at the values that generated the draw, so it needs few other starts.
NULL_STARTS, FIRST_STARTS = 3, 6
NULL_EFFORT = Effort(random=0, grown=0, rounds=0, finalists=1, tolerance=1e-3)
FIRST_EFFORT = Effort(random=0, grown=16, rounds=0, finalists=1, tolerance=1e-2)
# A maximum missed in a draw makes the test reject too often, but only if it would have counted. So
# a draw that falls short by less than this times √(added parameters) is searched as hard as the
# data were.
MARGIN = 3.0
SETTLED = 0.25  # once this share of a batch exceeds, more exceedances cannot change the verdict


class BLRT(NamedTuple):
    statistic: float
    draws: int
    exceedances: int
    p: float
    starts: int  # in all draws together
    # "floor": no draw reached the ratio, and p is the least that so many draws can give.
    # "beyond": the ratio lies so far beyond the draws that p is a bound, below 0.001.
    kind: Literal["count", "floor", "beyond"] = "count"


@dataclass(frozen=True)
class _Round:
    """Draws that are fitted together."""

    smaller: Fit
    larger: Fit
    sample: Sample
    effort: Effort
    batch: Batch

    def run(self) -> tuple[Booleans, int]:
        """Return which draws reach the observed ratio, and the number of starts that took."""
        rng, null = self.batch.rng(), self.smaller.mixture
        samples = simulated(self.smaller, self.sample, self.batch.size, rng)
        nulls, fits = first_fits(self.smaller, self.larger, self.sample, samples, rng)
        ratios = np.array(list(map(_ratio, nulls, fits)))

        observed = _ratio(self.smaller, self.larger)
        margin = MARGIN * np.sqrt(self.larger.mixture.n_parameters - null.n_parameters)
        close = np.flatnonzero((ratios < observed) & (ratios > observed - margin))
        if len(close) and (ratios >= observed).sum() < max(3, SETTLED * len(samples)):
            # A draw always has many level peaks. Only among spikes does one hide a higher one.
            detours = self.effort.detours if len(self.larger.discarded) else 0
            deep = replace(self.effort, detours=detours, finalists=2, tolerance=1e-3)
            own = [nulls[i] for i in close]
            better = search(self.larger.mixture, [samples[i] for i in close], deep, rng, own)
            ratios[close] = np.maximum(ratios[close], list(map(_ratio, own, better)))
            fits += better
        return ratios >= observed, sum(fit.n_starts for fit in nulls + fits)


def first_fits(
    smaller: Fit, larger: Fit, sample: Sample, draws: Sequence[Sample], rng: np.random.Generator
) -> tuple[list[Fit], list[Fit]]:
    """Fit both models to draws from the smaller, with few starts.

    The draws all look alike, so the random starts that are made on one serve for all of them.
    """
    null, example = smaller.mixture, draws[0].thinned(RACE_ROWS, rng)
    truth = off_the_boundary(null, smaller.theta, sample)
    guess = np.vstack([truth, random_starts(null, example, NULL_STARTS, rng)])
    nulls = search(null, draws, NULL_EFFORT, rng, guess=guess)
    guess = random_starts(larger.mixture, example, FIRST_STARTS, rng)
    return nulls, search(larger.mixture, draws, FIRST_EFFORT, rng, nulls, guess)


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
    while any(tally.wanted for tally in tallies):
        owners, rounds = [], []
        # The largest models first, so that the cores finish at about the same time.
        for pair, seed, tally in reversed(list(zip(pairs, seeds, tallies, strict=True))):
            for batch in batches(tally.wanted, sample.n, seed, len(tally.reached)):
                rounds.append(_Round(*pair, sample, effort, batch))
                owners.append(tally)
        before = sum(len(tally.reached) if tally.wanted else draws for tally in tallies)
        made = np.cumsum([before, *(one.batch.size for one in rounds)]).tolist()
        results = each(
            _Round.run, rounds, lambda i, made=made: progress(made[i], draws * len(pairs))
        )
        for tally, (reached, starts) in zip(owners, results, strict=True):
            tally.reached += reached.tolist()
            tally.starts += starts
    progress(draws * len(pairs), draws * len(pairs))
    return [tally.result(_ratio(*pair)) for tally, pair in zip(tallies, pairs, strict=True)]


def get_ready(mixture: Mixture, sample: Sample) -> None:
    """Let the processes for a coming test start up while the data themselves are fitted."""
    start_early(partial(_rehearse, mixture, sample.take(slice(100))))


def _rehearse(mixture: Mixture, sample: Sample) -> None:
    search(mixture, [sample], Effort(), np.random.default_rng(0))


def _ratio(smaller: Fit, larger: Fit) -> float:
    """A draw whose null model collapsed counts against rejecting."""
    return 2 * max(larger.loglik - smaller.loglik, 0.0) if smaller.found else np.inf
