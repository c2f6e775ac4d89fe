"""The bootstrap likelihood-ratio test of K against K - 1 components."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from latentia.engine.batches import Batch, batches
from latentia.engine.compute.parallel import Shared, begun, each, start_early
from latentia.engine.em import run_em
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.engine.search.fit import Fit
from latentia.engine.search.multistart import RACE_ROWS, Effort, search
from latentia.engine.search.starts import random_starts
from latentia.inference.simulation import MANY_PEOPLE, Template, simulated

# The null model starts at the values that generated the draw, so it needs few other starts.
NULL_STARTS, FIRST_STARTS = 3, 6
NULL_EFFORT = Effort(random=0, grown=0, rounds=0, finalists=1, tolerance=1e-3)
FIRST_EFFORT = Effort(random=0, grown=16, rounds=0, finalists=1, tolerance=1e-2)
# A maximum missed in a draw makes the test reject too often, but only if it would have counted. So
# a draw that falls short by less than this times √(added parameters) is searched as hard as the
# data were. The margin widens to twice the most that such a search gains.
MARGIN = 3.0
SETTLED = 0.25  # once this share of a batch exceeds, more exceedances cannot change the verdict
# The first draws settle the test if the observed ratio is more than twice their largest plus 20.
# A true null's chance of that is far below BEYOND_P, as benchmarks/calibration/blrt_tails.py shows.
FIRST_DRAWS, BEYOND_TIMES, BEYOND_PLUS, BEYOND_P = 16, 2.0, 20.0, 0.0005
# A ratio that may well lie much further out gets pilot draws first. They have few starts, and can
# only settle the test, by a limit that is wider by this factor.
PILOT_EFFORT, PILOT_WIDER = replace(FIRST_EFFORT, grown=0), 1.5
# Under the null, the ratio hardly grows with N: as log log N at most. So with many people, a pilot
# draw has only this many, and the limit is widened as log N if that is more.
PILOT_PEOPLE = 2_000
# A pilot's ratios can be too small, for want of starts or of people with rare answers. With enough
# of both, the ratio is about this much for each added parameter.
PER_PARAMETER = 2.0
SHARED_DRAWS = 12


class BLRT(NamedTuple):
    statistic: float
    draws: int
    exceedances: int
    p: float
    starts: int  # in all draws together
    # "floor": no draw reached the ratio, and p is the least that so many draws can give.
    # "beyond": the ratio lies so far beyond the draws that p is a bound, below 0.001.
    kind: Literal["count", "floor", "beyond"] = "count"
    pilot: int | None = None  # the people in each draw, if fewer than in the data


@dataclass(frozen=True)
class _Round:
    """Draws that are fitted together."""

    smaller: Fit
    larger: Fit
    template: Template
    effort: Effort
    batch: Batch
    is_pilot: bool = False

    def run(self) -> tuple[Floats, int]:
        """Return the draws' ratios, and the number of starts that took."""
        rng, null = self.batch.rng(), self.smaller.mixture
        samples = simulated(self.smaller, self.template, self.batch.size, rng)
        given = self.smaller, self.larger, self.template.sample, samples
        nulls, fits = first_fits(*given, rng, self.is_pilot)
        ratios = np.array(list(map(likelihood_ratio, nulls, fits)))

        observed = likelihood_ratio(self.smaller, self.larger)
        margin = MARGIN * np.sqrt(self.larger.mixture.n_parameters - null.n_parameters)
        # A draw always has many level peaks. Only among spikes does one hide a higher one.
        detours = self.effort.detours if len(self.larger.discarded) else 0
        deep = replace(self.effort, detours=detours, finalists=2, tolerance=1e-3)
        # The leading draw shows what the quick search misses, which can be more than the margin.
        leading = (ratios == ratios.max()) & (BEYOND_TIMES * ratios > observed)
        anyway = leading | [not fit.found for fit in fits]
        quick = np.ones(len(samples), dtype=bool)
        while not self.is_pilot and (ratios >= observed).sum() < max(3, SETTLED * len(samples)):
            near = anyway | (ratios > observed - margin)
            if not len(close := np.flatnonzero(quick & near & (ratios < observed))):
                break
            nested = [nulls[i] for i in close]
            better = search(self.larger.mixture, [samples[i] for i in close], deep, rng, nested)
            gains = np.maximum(list(map(likelihood_ratio, nested, better)) - ratios[close], 0)
            ratios[close] += gains
            quick[close], margin = False, max(margin, 2 * gains.max())
            fits += better
        return ratios, sum(fit.n_starts for fit in nulls + fits)


def first_fits(
    smaller: Fit,
    larger: Fit,
    sample: Sample,
    draws: Sequence[Sample],
    rng: np.random.Generator,
    is_pilot: bool = False,
) -> tuple[list[Fit], list[Fit]]:
    """Fit both models to draws from the smaller, with few starts.

    The draws all look alike, so the random starts that are made on one serve for all of them.
    """
    null, example = smaller.mixture, draws[0].thinned(RACE_ROWS, rng)
    guess = null.off_the_boundary(smaller.theta, sample)
    if not is_pilot:
        guess = np.vstack([guess, random_starts(null, example, NULL_STARTS, rng)])
    nulls = search(null, draws, NULL_EFFORT, rng, guess=guess)
    guess = random_starts(larger.mixture, example, FIRST_STARTS, rng)
    effort = PILOT_EFFORT if is_pilot else FIRST_EFFORT
    return nulls, search(larger.mixture, draws, effort, rng, nulls, guess)


def far_limit(first: Floats) -> Floats:
    """What a ratio must exceed to lie far beyond the first draws, which are on the last axis."""
    return BEYOND_TIMES * first.max(axis=-1) + BEYOND_PLUS


def pilot_limit(pilot: Floats, n: float, added: int) -> Floats:
    """The same for the pilot draws of a test of ``added`` parameters on ``n`` people."""
    wider = max(PILOT_WIDER, np.log(n) / np.log(PILOT_PEOPLE))
    return wider * far_limit(np.maximum(pilot, PER_PARAMETER * added))


@dataclass
class _Tally:
    observed: float
    planned: int
    ratios: list[float] = field(default_factory=list)
    starts: int = 0
    settled: BLRT | None = None  # by the pilot

    @property
    def reached(self) -> list[bool]:
        return [ratio >= self.observed for ratio in self.ratios]

    @property
    def enough(self) -> int:
        return max(-(-(self.planned + 1) // 10), 5)

    @property
    def is_beyond(self) -> bool:
        first = np.array(self.ratios[:FIRST_DRAWS])
        return len(first) == FIRST_DRAWS and bool(self.observed > far_limit(first))

    @property
    def wanted(self) -> int:
        """As many more draws as the exceedances so far suggest, so that few are made in vain."""
        made, hits = len(self.ratios), sum(self.reached)
        if not made:
            return 0 if self.settled else min(FIRST_DRAWS, self.planned)
        expected = (self.enough - hits) * (made + 1) // (hits + 1)
        return 0 if self.is_beyond else max(0, min(expected, self.planned - made))

    def count(self, ratios: Floats, starts: int) -> None:
        self.ratios += ratios.tolist()
        self.starts += starts

    def consider_pilot(self, ratios: Floats, starts: int, n: float, added: int) -> None:
        """Pilot draws can only show that the ratio is far beyond. They never count towards p."""
        self.starts += starts
        if self.observed > pilot_limit(ratios, n, added):
            evidence = self.observed, len(ratios), 0, BEYOND_P, starts
            self.settled = BLRT(*evidence, "beyond", PILOT_PEOPLE if n > MANY_PEOPLE else None)

    def result(self) -> BLRT:
        if self.settled:
            return self.settled
        if self.is_beyond:
            return BLRT(self.observed, FIRST_DRAWS, 0, BEYOND_P, self.starts, "beyond")
        reached = self.reached
        made = min(len(reached), int(np.searchsorted(np.cumsum(reached), self.enough)) + 1)
        hits = sum(reached[:made])
        p = (1 + hits) / (1 + made)
        return BLRT(self.observed, made, hits, p, self.starts, "count" if hits else "floor")


class _Test(NamedTuple):
    pair: tuple[Fit, Fit]
    seed: Sequence[int]
    tally: _Tally
    added: int  # parameters
    has_pilot: bool


class BLRTSeries:
    """Tests of fits to ``sample``, whose weights are counts. Each begins as soon as it is added.

    Draws come from the smaller fit, with gaps that arise as the sample's do. A test stops if the
    observed ratio lies far beyond its first draws, or once a tenth of the planned draws have
    reached it, since p can then no longer fall to 0.1 (Besag and Clifford's sequential test).
    ``levels`` is the shape of the table of answers, if they are all categories.
    """

    def __init__(
        self, sample: Sample, draws: int, effort: Effort, levels: Sequence[int], stack: ExitStack
    ) -> None:
        """What other processes are doing for it ends with the ``stack``."""
        self.draws, self.effort, self._stack = draws, effort, stack
        self.template = self._few = Template.of(sample, levels=levels)
        if sample.n > MANY_PEOPLE:
            self._few = self.template.thinned(PILOT_PEOPLE, np.random.default_rng(0))
        self._tests: list[_Test] = []
        self._firsts: list[Shared[tuple[Floats, int]]] = []

    def add(self, pair: tuple[Fit, Fit], seed: Sequence[int]) -> None:
        """Test the second of the pair against the first."""
        tally = _Tally(likelihood_ratio(*pair), self.draws)
        added = pair[1].mixture.n_parameters - pair[0].mixture.n_parameters
        least = pilot_limit(np.zeros(1), self.template.sample.n, added)
        has_pilot = self.draws >= FIRST_DRAWS and bool(tally.observed > least)
        self._tests.append(test := _Test(pair, seed, tally, added, has_pilot))
        if has_pilot:
            batch = Batch(FIRST_DRAWS, (*seed, 0, 1))
            rounds = [_Round(*pair, self._few, self.effort, batch, is_pilot=True)]
        else:
            rounds = self._next_rounds(test)
        self._firsts.append(self._stack.enter_context(begun(_Round.run, rounds)))

    def results(self, progress: Callable[[int, int], None]) -> list[BLRT]:
        tallies, planned = [test.tally for test in self._tests], self.draws * len(self._tests)
        # The largest models first, so that the cores finish at about the same time.
        for done, first in enumerate(reversed(self._firsts)):
            progress(done * min(FIRST_DRAWS, self.draws), planned)
            first.join_in()
        for test, first in zip(self._tests, self._firsts, strict=True):
            for drawn in first.results():
                if test.has_pilot:
                    test.tally.consider_pilot(*drawn, self.template.sample.n, test.added)
                else:
                    test.tally.count(*drawn)
        while due := [(t.tally, one) for t in self._tests[::-1] for one in self._next_rounds(t)]:
            before = sum(len(tally.ratios) if tally.wanted else self.draws for tally in tallies)
            rounds = [one for _, one in due]
            made = np.cumsum([before, *(one.batch.size for one in rounds)]).tolist()
            results = each(_Round.run, rounds, lambda i, made=made: progress(made[i], planned))
            for (tally, _), drawn in zip(due, results, strict=True):
                tally.count(*drawn)
        progress(planned, planned)
        return [tally.result() for tally in tallies]

    def _next_rounds(self, test: _Test) -> list[_Round]:
        wanted, made = test.tally.wanted, len(test.tally.ratios)
        # One test is often left alone with its close draws, which two cores can then share.
        fewest = min(wanted, 2 if made and wanted >= SHARED_DRAWS else 1)
        due = batches(wanted, self.template.rows, test.seed, made, fewest)
        return [_Round(*test.pair, self.template, self.effort, batch) for batch in due]


def blrt(
    pairs: Sequence[tuple[Fit, Fit]],
    sample: Sample,
    draws: int,
    effort: Effort,
    seeds: Sequence[Sequence[int]],
    progress: Callable[[int, int], None] = lambda done, total: None,
    levels: Sequence[int] = (),
) -> list[BLRT]:
    """A `BLRTSeries` of (smaller, larger) pairs that are all at hand."""
    with ExitStack() as stack:
        series = BLRTSeries(sample, draws, effort, levels, stack)
        for pair, seed in zip(pairs, seeds, strict=True):
            series.add(pair, seed)
        return series.results(progress)


def start_workers(mixture: Mixture, sample: Sample) -> None:
    """Let the processes for a coming test start up while the data themselves are fitted."""
    start_early(partial(_rehearse, mixture, sample.take(slice(100))))


def _rehearse(mixture: Mixture, sample: Sample) -> None:
    """Float64 comes first: after installing, the main process is meanwhile compiling float32."""
    theta = mixture.pack(mixture.gate.neutral(), mixture.family.neutral())
    for rough in (False, True):
        run_em(mixture, [sample], theta, cycles=1, tolerance=0, rough=rough)


def likelihood_ratio(smaller: Fit, larger: Fit) -> float:
    """A draw whose null model collapsed counts against rejecting."""
    return 2 * max(larger.loglik - smaller.loglik, 0.0) if smaller.found else np.inf
