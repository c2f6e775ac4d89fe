"""The search for the highest maximum: race many starts, finish the leaders, restart from the best.

Several samples, such as bootstrap draws, can be searched at once; their starts share each step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from latentia.engine.em import Optima, run_em
from latentia.engine.latent import LatentModel
from latentia.engine.mixture import Mixture
from latentia.engine.newton import finish
from latentia.engine.protocols import Floats, Improvable
from latentia.engine.sample import Draws, Rows, Sample
from latentia.engine.search.all_rows import best_on_all_rows, no_worse_than_nested
from latentia.engine.search.fit import CLOSE, SAME_MAXIMUM, SAME_PEAK, Fit
from latentia.engine.search.race import Race
from latentia.engine.search.starts import grown_starts, random_starts, start_from

RACE_ROWS = 10_000  # larger samples are raced on a subsample and finished on all rows


@dataclass(frozen=True)
class Effort:
    """How hard to search."""

    random: int = 100  # random starts
    grown: int = 100  # starts from the solution with one component fewer; restarts in each round
    rounds: int = 20  # further rounds at most
    detours: int = 6  # rounds of restarts at most from peaks other than the winner
    retries: int = 3  # rounds of fresh starts at most, while the best is in doubt
    finalists: int = 10  # starts that are finished in each round
    tolerance: float = 1e-6  # a finalist is finished when a cycle gains less than this

    @classmethod
    def of(cls, n_starts: int) -> "Effort":
        """The default search, scaled to a number of random starts."""
        return cls(n_starts, max(n_starts, 8), finalists=max(n_starts // 10, 3))


def search(
    mixture: LatentModel[Improvable],
    samples: Sequence[Rows],
    effort: Effort,
    rng: np.random.Generator,
    smaller: Sequence[Fit] | None = None,
    guess: Floats | None = None,
) -> list[Fit]:
    """Fit ``mixture``, whose gate has no predictors, to each of ``samples``.

    ``smaller`` holds each sample's fit with one component fewer, and ``guess`` further starts.
    """
    if mixture.n_components == 1:
        effort = Effort(random=int(guess is None), grown=0, rounds=0)
    race_rows = RACE_ROWS * min(max(effort.random // 100, 1), 10)  # more starts also buy more rows
    pilots = [sample.thinned(race_rows, rng) for sample in samples]
    pilots = Draws(pilots) if len(pilots) > 1 else pilots
    plain, answers = mixture.plain, [mixture.plain_rows(pilot) for pilot in pilots]

    def first_starts(i: int) -> Floats:
        starts = [] if guess is None else [guess]
        for count in _portions(effort.random):
            starts.append(mixture.lifted(random_starts(plain, answers[i], count, rng), rng))
        if effort.grown and smaller is not None and smaller[i].found:
            starts.append(grow(smaller[i], i))
        return np.concatenate(starts)

    def grow(base: Fit, i: int) -> Floats:
        origin = plain, base.mixture.plain, base.mixture.flattened(base.theta), answers[i]
        starts = [grown_starts(*origin, count, rng) for count in _portions(effort.grown)]
        return mixture.lifted(np.concatenate(starts), rng)

    def race(starts: dict[int, Floats], finalists: int) -> dict[int, Fit]:
        return Race(mixture, pilots, starts).run(finalists, effort.tolerance) if starts else {}

    def on_all_rows(i: int, fit: Fit) -> Fit:
        pilot, rows, nested = pilots[i], samples[i], smaller[i] if smaller else None
        if pilot is rows:
            return replace(fit, runners_up=fit.theta[:0])
        fit = best_on_all_rows(fit, pilot, rows, effort.finalists, effort.tolerance, rng)
        return no_worse_than_nested(fit, pilot, rows, nested, guess, effort.tolerance, rng)

    fits = race({i: first_starts(i) for i in range(len(samples))}, effort.finalists)
    plans = {i: _Plan(effort.detours, effort.retries) for i in fits}
    for _ in range(effort.rounds):
        bases = {i: base for i, fit in fits.items() if (base := plans[i].next_base(fit))}
        if bases:
            new_fits = race({i: grow(bases[i], i) for i in bases}, -(-effort.finalists // 2))
        else:
            doubtful = [i for i, fit in fits.items() if plans[i].retries_after(fit)]
            new_fits = race({i: first_starts(i) for i in doubtful}, effort.finalists)
        if not new_fits:
            break
        fits |= {i: merged(fits[i], new, fresh=not bases) for i, new in new_fits.items()}
    return [on_all_rows(i, fit) for i, fit in fits.items()]


def _portions(count: int, most: int = 200) -> list[int]:
    """Making starts takes memory in proportion to starts × rows, so many are made in portions."""
    return [min(most, count - made) for made in range(0, count, most)]


@dataclass
class _Plan:
    """What is left to try on one sample."""

    detours: int
    retries: int
    best: float = -np.inf
    visited: list[float] = field(default_factory=list)

    def next_base(self, fit: Fit) -> Fit | None:
        """Restart from each new winner, and then from the other peaks that come close to it.

        Such peaks mark a rugged likelihood, whose top is often one step from none but them.
        """
        if fit.loglik > self.best:
            self.best = fit.loglik
            self.visited.append(fit.loglik)
            return fit
        for height in sorted(fit.peaks, reverse=True) if self.detours else ():
            unseen = all(abs(height - seen) > SAME_PEAK for seen in self.visited)
            if unseen and height > fit.loglik - CLOSE:
                self.detours -= 1
                self.visited.append(height)
                return replace(fit, theta=fit.peaks[height])
        return None

    def retries_after(self, fit: Fit) -> bool:
        """Whether the best was reached only once, or by the few starts that did not collapse."""
        doubtful = fit.n_replicated < 2 or len(fit.discarded) > 0.75 * fit.n_starts
        again = doubtful and self.retries > 0
        self.retries -= again
        return again


def merged(old: Fit, new: Fit, fresh: bool) -> Fit:
    """Keep the better of two fits. A restart that merely returns home replicates nothing."""
    best = new if new.loglik > old.loglik + SAME_MAXIMUM else old
    again = fresh and best is old and new.loglik > old.loglik - SAME_MAXIMUM
    maxima = np.array(old.maxima + new.maxima)
    order = np.argsort(-maxima, kind="stable")
    return replace(
        best,
        n_starts=old.n_starts + new.n_starts,
        maxima=tuple(maxima[order].tolist()),
        finishers=np.concatenate([old.finishers, new.finishers])[order],
        runners_up=np.concatenate([old.runners_up, new.runners_up]),
        peaks=old.peaks | new.peaks,
        n_replicated=best.n_replicated + again * new.n_replicated,
        discarded=np.concatenate([old.discarded, new.discarded]),
    )


def refit(mixture: Mixture[Improvable], sample: Sample, other: Fit) -> Fit:
    """Fit roughly, from one start: the components that ``other``, of any family, has found."""
    start = start_from(mixture, sample, other.mixture.posteriors(other.theta, sample)[0])
    end = run_em(mixture, [sample], start, cycles=60, tolerance=5e-3)
    loglik = float(end.loglik[0])
    return Fit(mixture, end.theta, loglik, bool(end.converged[0]), 1, (loglik,), 1, start[:0])


def polish(fit: Fit, sample: Rows, by_size: bool = True) -> Fit:
    """Climb until rounding hides any further gain, and evaluate the exact log-likelihood there."""
    fit = converge(fit, sample, 1e-15, by_size)
    if not fit.found:
        return fit
    loglik = fit.mixture.expect(fit.mixture.unpack(fit.theta), [sample], pooled=True).loglik[0]
    return replace(fit, loglik=float(loglik))


def converge(fit: Fit, rows: Rows, left_to_gain: float, by_size: bool = True) -> Fit:
    """The fit at its maximum on ``rows``, as `finish_starts` finds that."""
    if not fit.found:
        return fit
    end = finish_starts(fit.mixture, rows, fit.theta, left_to_gain)
    if end.discarded[0]:
        return replace(fit, loglik=-np.inf, discarded=np.concatenate([fit.discarded, end.theta]))
    theta = largest_first(fit.mixture, end.theta) if by_size else end.theta
    converged = fit.converged or bool(end.converged[0])
    return replace(fit, theta=theta, loglik=float(end.loglik[0]), converged=converged)


def finish_starts(
    mixture: LatentModel[Improvable], rows: Rows, theta: Floats, left_to_gain: float
) -> Optima:
    """Climb from near a maximum, in few passes, until so little is left to gain for each person."""
    few = rows.thinned(RACE_ROWS, np.random.default_rng(0))
    return finish(mixture, [rows], [few], theta, tolerance=left_to_gain * rows.n)


def largest_first(mixture: LatentModel[Improvable], theta: Floats) -> Floats:
    return mixture.relabelled(theta, np.argsort(-mixture.shares(theta)[0], kind="stable"))
