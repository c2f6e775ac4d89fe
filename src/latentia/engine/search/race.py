"""One field of starts, from their first step to the finish. The laggards drop out on the way."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from latentia.engine.compute.parallel import cluster_client, each
from latentia.engine.em import Optima, run_em
from latentia.engine.latent import LatentModel
from latentia.engine.newton import finish
from latentia.engine.protocols import Booleans, Floats, Improvable, Integers
from latentia.engine.sample import Sample
from latentia.engine.search.fit import CLOSE, SAME_MAXIMUM, SAME_PEAK, Fit, distinct_maxima

# Each heat is (cycles, share of the starts that run in it). Heats that take a third fewer steps
# lose the best start four to six times as often.
HEATS = ((7, 1.0), (12, 0.4), (40, 0.12))
FINAL_CYCLES = 25
STARTS_PER_TASK = 25  # on a cluster
# Parameters of the starts that climb together. More would only fill memory and empty the caches.
AT_ONCE, FEWEST_AT_ONCE = 2**17, 16


class Race:
    """Starts on different samples share each step, but compete only with their own sample's."""

    def __init__(
        self, mixture: LatentModel[Improvable], samples: Sequence[Sample], starts: dict[int, Floats]
    ) -> None:
        self.mixture, self.samples = mixture, samples
        self.theta = np.concatenate(list(starts.values()))
        self.source = np.repeat(list(starts), [len(theta) for theta in starts.values()])
        self.field = max(len(theta) for theta in starts.values())
        self.loglik = np.zeros(len(self.theta))
        self.converged, self.discarded = np.zeros((2, len(self.theta)), dtype=bool)

    def run(self, finalists: int, tolerance: float) -> dict[int, Fit]:
        mixture, samples = self.mixture, self.samples
        noise = 1e-3 + 2e-6 * samples[0].n  # what float32 can resolve in a log-likelihood
        for cycles, share in HEATS:
            heat = partial(run_em, mixture, samples, cycles=cycles, tolerance=noise, rough=True)
            self._advance(~self.converged, int(np.ceil(share * self.field)), heat)
        tolerance += 1e-9 * samples[0].n
        final = partial(run_em, mixture, samples, cycles=FINAL_CYCLES, tolerance=tolerance)
        ran = self._advance(np.ones(len(self.theta), dtype=bool), finalists, final)
        # Those still climbing are on a nearly flat ridge, which only the leaders follow to its end.
        ridge = partial(finish, mixture, samples, samples, tolerance=tolerance)
        leaders = self._advance(ran, -(-finalists // 3), ridge, ran & self.converged)
        finished = leaders | (ran & self.converged & ~self.discarded)
        return {int(i): self._fit(self.source == i, finished) for i in np.unique(self.source)}

    def _advance(
        self, eligible: Booleans, places: int, climb: partial[Optima], ran: Booleans | None = None
    ) -> Booleans:
        """Run each sample's leading starts, unless they ``ran`` already, and return which have.

        The leaders are often on their way to a spike, so the next in line replace the discarded.
        """
        line = np.lexsort((-self.loglik, self.source))
        ran = np.zeros(len(line), dtype=bool) if ran is None else ran.copy()
        while True:
            line = line[eligible[line] & ~self.discarded[line]]
            chosen = line[(_rank_within(self.source[line]) < places) & ~ran[line]]
            if not len(chosen):
                return ran & ~self.discarded
            end = _spread(climb, self.theta[chosen], self.source[chosen])
            self.theta[chosen], self.loglik[chosen] = end.theta, end.loglik
            self.converged[chosen], self.discarded[chosen] = end.converged, end.discarded
            ran[chosen] = True

    def _fit(self, starts: Booleans, finished: Booleans) -> Fit:
        logliks = np.where(starts & finished, self.loglik, -np.inf)
        best = int(logliks.argmax())
        order = np.flatnonzero(starts & finished)
        order = order[np.argsort(-logliks[order], kind="stable")]
        return Fit(
            mixture=self.mixture,
            theta=self.theta[[best]],
            loglik=float(logliks[best]),
            converged=bool(self.converged[best]),
            n_starts=int(starts.sum()),
            maxima=tuple(logliks[order].tolist()),
            n_replicated=int((logliks[order] > logliks[best] - SAME_MAXIMUM).sum()),
            discarded=self.theta[starts & self.discarded],
            finishers=self.theta[order],
            runners_up=self.theta[starts & ~finished & ~self.discarded],
            peaks=self._peaks(starts & self.converged & (self.loglik > logliks[best] - CLOSE)),
        )

    def _peaks(self, among: Booleans) -> dict[float, Floats]:
        order = np.flatnonzero(among)[np.argsort(-self.loglik[among], kind="stable")]
        first = order[distinct_maxima(self.loglik[order], SAME_PEAK)]
        return {float(self.loglik[i]): self.theta[[i]] for i in first}


def _spread(climb: partial[Optima], theta: Floats, source: Integers) -> Optima:
    """No start's climb depends on another's, so they can go in groups, and to a cluster."""
    is_away = cluster_client.get() is not None and len(theta) > STARTS_PER_TASK
    step = STARTS_PER_TASK if is_away else max(AT_ONCE // max(theta.shape[1], 1), FEWEST_AT_ONCE)
    if len(theta) <= step:
        return climb(theta, source)
    count = -(-len(theta) // step)
    tasks = list(zip(np.array_split(theta, count), np.array_split(source, count), strict=True))
    work = partial(_climbed, climb)
    ends = each(work, tasks, lambda done: None) if is_away else map(work, tasks)
    return Optima(*map(np.concatenate, zip(*ends, strict=True)))


def _climbed(climb: partial[Optima], starts: tuple[Floats, Integers]) -> Optima:
    return climb(*starts)


def _rank_within(groups: Integers) -> Integers:
    """Each element's position in its group, for sorted ``groups``."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)
