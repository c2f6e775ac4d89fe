"""Classes of clusters, which differ in their mix of people."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from latentia.engine.em import run_em
from latentia.engine.mixture import Mixture
from latentia.engine.newton import maximise
from latentia.engine.protocols import Floats, Integers
from latentia.engine.sample import Sample
from latentia.engine.search.fit import SAME_PEAK, Fit, distinct_maxima
from latentia.engine.search.multistart import RACE_ROWS, Effort, merged, polish, search
from latentia.engine.two_level import Clustered, TwoLevel
from latentia.families.categorical import Categorical
from latentia.gates.clusters import ClusterLogits, ClusterShares
from latentia.gates.constant import ConstantGate
from latentia.inference.classification import matched
from latentia.inference.criteria import entropy
from latentia.inference.design import Design
from latentia.inference.information import Information
from latentia.inference.three_step.membership import Regression
from latentia.models.mixture.profile_path import ProfilePath, settled

KEPT, FINALISTS = 4, 4
IMAGINED = 3.0  # people with the average mix, who are added to each cluster for a start


class TwoLevelClasses(NamedTuple):
    """Who is where, under one solution."""

    assigned: Integers  # each row's class
    clusters: Floats  # each cluster's posteriors
    entropy: float
    cluster_entropy: float  # weighted by the clusters' sizes, as in Mplus

    @property
    def cluster_counts(self) -> list[int]:
        return np.bincount(self.clusters.argmax(axis=1), minlength=self.clusters.shape[1]).tolist()


class TwoLevelPath:
    """The solutions for K classes of people and M of clusters, searched on demand.

    The people's classes are in the order of the one-level solution, and the clusters' by size.
    """

    def __init__(self, path: ProfilePath, design: Design) -> None:
        cluster = design.units
        self.path, self.cluster, self.order = path, cluster, np.argsort(cluster, kind="stable")
        self.design = design.take(self.order)
        rows = path.data.rows.y, cluster[:, None] * 1.0, design.frequency
        self.rows = Clustered(*rows).take(self.order)
        self._fits: dict[tuple[int, int], Fit[TwoLevel]] = {}
        self._classes: dict[tuple[int, int], TwoLevelClasses] = {}

    @cached_property
    def sample(self) -> Clustered:
        return self.rows.collapsed()

    def solution(self, k: int, m: int) -> Fit[TwoLevel]:
        """For two classes or more at both levels. It may not be `found`."""
        if (k, m) not in self._fits:
            self._fits[k, m] = self._search(k, m)
        return self._fits[k, m]

    def information(self, k: int, m: int) -> Information[TwoLevel]:
        fit = self.solution(k, m)
        return Information(fit.mixture, fit.theta, self.rows, self.design)

    def classes(self, k: int, m: int) -> TwoLevelClasses:
        if (k, m) not in self._classes:
            fit, rows = self.solution(k, m), self.rows
            joint, clusters, _ = fit.mixture.both_levels(fit.theta, rows)
            people = joint.sum(axis=1)
            entropies = (
                entropy(rows.n, p.shape[1], rows.weights @ entr(p).sum(axis=1))
                for p in (people, clusters.repeat(rows.lengths, axis=0))
            )
            assigned = people.argmax(axis=1)[self.order.argsort()]
            self._classes[k, m] = TwoLevelClasses(assigned, clusters, *entropies)
        return self._classes[k, m]

    def regression(
        self, k: int, m: int, y: Floats, x: Floats, n_cluster: int, design: Design
    ) -> Regression:
        """All in one step, on rows in the order of their clusters. The last ``n_cluster`` columns
        of ``x`` predict the cluster's class."""
        fit, rows = self.solution(k, m), Clustered(y, np.c_[design.cluster] * 1.0, design.frequency)
        gate = ClusterLogits(fit.mixture.gate, x.shape[1] - n_cluster, n_cluster)
        model, centre, spread = replace(fit.mixture, gate=gate), x.mean(axis=0), x.std(axis=0)
        sample = Clustered(rows.y, np.hstack([(x - centre) / spread, rows.x]), rows.weights)
        logs, family = fit.mixture.unpack(fit.mixture.off_the_boundary(fit.theta, rows))
        shares = fit.mixture.gate.pack(np.log(np.exp(logs) + 0.005))
        start = model.pack(gate.without_slopes(shares), family)
        theta, loglik, converged = maximise(model, start, sample)
        information = Information(model, theta, sample, design)
        return Regression(information, loglik, converged, centre, spread, start)

    def _search(self, k: int, m: int) -> Fit[TwoLevel]:
        """Most starts set out from the maxima of the one-level search, which has done the work."""
        path, sample = self.path.at(k), self.sample
        one, count = path.solution(k), path.effort.random
        model = TwoLevel(ClusterShares(k, m), one.mixture.family, one.mixture)
        rng = np.random.default_rng([path.seed, k, m, 5])
        others = one.finishers[distinct_maxima(np.array(one.maxima), SAME_PEAK)[1:4]]
        bases = np.vstack([one.theta, others.reshape(-1, one.theta.size)])
        seeds = [self._seeded(model, base[None], count, rng) for base in bases]
        starts = [sifted for _, sifted in seeds]
        if m > 2 and (fewer := self.solution(k, m - 1)).found:
            starts.append(_splits(model, fewer, rng))
        quick = Effort(random=count // 8, grown=0, rounds=0, finalists=FINALISTS)
        (fit,) = search(model, [sample], quick, rng, guess=np.vstack(starts))
        if fit.n_replicated < FINALISTS:  # a rugged likelihood, which gets all the starts
            unsifted = np.vstack([seeds[0][0], *(every[: count // 4] for every, _ in seeds[1:])])
            thorough = replace(path.effort, random=count // 2, grown=0, rounds=0)
            fit = merged(fit, search(model, [sample], thorough, rng, guess=unsifted)[0], fresh=True)
        fit = polish(fit, sample)
        if not fit.found:
            return fit
        params = model.unpack(fit.theta.copy())
        fit = settled(fit, params, [params[0], *path.chances_in(params[1])], sample)
        posteriors = one.mixture.posteriors(one.theta, sample)[0]
        return replace(fit, theta=matched(model, fit.theta, sample, posteriors))

    def _seeded(
        self, model: TwoLevel, base: Floats, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Starts whose cluster classes have the mixes of random clusters; and the best few of them,
        once they are fitted to the clusters' expected counts, which takes no pass over people."""
        sample, plain, m = self.sample, model.plain, model.gate.n_cluster_classes
        people = plain.posteriors(base, sample)[0] * sample.weights[:, None]
        counts = Sample(np.add.reduceat(people, sample.firsts)).thinned(RACE_ROWS, rng)
        mixes = counts.y + IMAGINED * people.sum(axis=0) / sample.n
        drawn = np.log(mixes)[rng.integers(len(mixes), size=(count, m))]
        upper = Mixture(ConstantGate(m), _Multinomial(m, (model.n_components,)))
        starts = upper.pack(np.zeros((count, m)), drawn + rng.normal(0, 0.1, drawn.shape))
        end = run_em(upper, [counts], starts, cycles=10, tolerance=1e-3)
        order = np.argsort(-end.loglik)
        best = end.theta[order[distinct_maxima(end.loglik[order], SAME_PEAK)[:KEPT]]]
        shares, logs = upper.unpack(np.vstack([starts, best]))
        gates = np.log(np.exp(np.concatenate([logs, shares[..., None]], axis=-1)) + 0.01)
        family = plain.off_the_boundary(base, sample)[:, plain.gate.n_parameters :]
        theta = np.hstack([model.gate.pack(gates), family.repeat(len(gates), axis=0)])
        return theta[:count], theta[count:]


class _Multinomial(Categorical):
    """A row holds the counts of one item's categories."""

    def prepare(self, rows: Floats) -> Floats:
        return rows.T.copy()


def _splits(model: TwoLevel, fewer: Fit[TwoLevel], rng: np.random.Generator) -> Floats:
    """Each of the cluster classes cut in two, in a few ways."""
    logs, split = fewer.mixture.unpack(fewer.theta)[0][0], fewer.mixture.gate.n_parameters
    starts = []
    for c in np.arange(len(logs)).repeat(2):
        halves = np.vstack([logs, logs[c]])
        halves[[c, -1], -1] -= np.log(2)
        nudge = rng.normal(0, 0.5, model.n_components)
        halves[[c, -1], :-1] = np.log(np.exp(logs[c, :-1]) + 0.01) + np.array([nudge, -nudge])
        starts.append(np.hstack([model.gate.pack(halves[None]), fewer.theta[:, split:]]))
    return np.vstack(starts)
