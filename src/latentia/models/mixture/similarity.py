"""Are the classes the same in known groups? The steps of Morin et al. (2016).

Each step holds more equal: nothing but the number of classes; their means or probabilities; their
variances too; and their shares. Without continuous indicators there is no step for the variances.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np

from latentia.engine.groups import KnownGroups
from latentia.engine.newton import maximise
from latentia.engine.protocols import Booleans, Family, Floats, Integers
from latentia.engine.sample import Sample
from latentia.engine.search.fit import Fit
from latentia.engine.search.multistart import Effort, polish, search
from latentia.families.diagonal_gaussian import DiagonalGaussian
from latentia.families.waves.by_wave import ByWave, EqualMeans, PartlyShared
from latentia.gates.tables import GroupShares
from latentia.inference.classification import matched
from latentia.inference.design import Design
from latentia.inference.information import Information
from latentia.models.mixture.profile_path import ProfilePath, settled

Step = Literal["configural", "structural", "dispersion", "distributional"]
FROM_GUESSES = Effort(random=0, grown=0, rounds=0, finalists=3)


def group_path(path: ProfilePath, design: Design, rows: Booleans) -> ProfilePath:
    """The same model for some of the used ``rows`` alone."""
    data, weights = path.data, np.zeros(len(path.data.weights))
    weights[data.used] = design.weights_among(rows)
    own = replace(data, weights=weights, design=design.take(rows))
    return ProfilePath(own, path.structure, path.effort.random, path.seed)


class Similarity:
    """``group`` numbers the used rows' groups, with -1 for those left out. ``own`` are their paths.

    The classes of every step and group are in the order of the whole sample's.
    """

    def __init__(
        self, path: ProfilePath, k: int, design: Design, group: Integers, own: Sequence[ProfilePath]
    ) -> None:
        self.path, self.k, self.own, self.whole = path, k, own, path.solution(k)
        self.kept, data = group >= 0, path.data
        self.design = design.take(self.kept)
        self.rows = Sample(
            data.rows.y[self.kept], group[self.kept, None] * 1.0, self.design.weights
        )
        self.sample = self.rows.collapsed()
        jacobians = data.scale.log_jacobian(data.values[data.used][self.kept])
        self.log_jacobian = float(self.rows.weights @ jacobians)
        self.rng = np.random.default_rng([path.seed, k, 4])

    @property
    def invariant(self) -> Step:
        """The step at which the groups differ in their shares alone."""
        return "dispersion" if self.path.measurement.continuous else "structural"

    @cached_property
    def fits(self) -> dict[Step, Fit[KnownGroups]]:
        """From the freest on. Each sets out from the next, and so is at least as high."""
        family, count = self.whole.mixture.family, len(self.own)
        effort = Effort.of(max(self.path.effort.random // 4, 1))
        alone = np.array([self._alone(g, self.whole.theta) for g in range(count)]).swapaxes(0, 1)
        whole = self.whole.theta[:, None].repeat(count, axis=1)
        fits: dict[Step, Fit[KnownGroups]] = {}
        steps: list[tuple[Step, KnownGroups, Effort]] = [
            (
                "distributional",
                self._model(family, True),
                FROM_GUESSES if self.kept.all() else effort,
            ),
            (self.invariant, self._model(family), effort),
        ]
        if self.path.measurement.continuous:
            steps.append(("structural", self._model(self._equal_means(family)), effort))
        for step, model, how in steps:
            if (fit := self._searched(model, model.joined(np.vstack([whole, alone])), how)).found:
                fits[step], whole = fit, model.apart(fit.theta)
        apart = np.array([self._alone(g, whole[:, g]) for g in range(count)]).swapaxes(0, 1)
        if (apart != whole).any(axis=2).all():  # or some group has no solution of its own
            free = self._model(ByWave.of(family, count))
            fits["configural"] = self._at(free, free.joined(apart))
        return dict(reversed(fits.items()))

    def information(self, step: Step) -> Information[KnownGroups]:
        return self._informations[step]

    @cached_property
    def _informations(self) -> dict[Step, Information[KnownGroups]]:
        given = self.rows, self.design
        return {step: Information(f.mixture, f.theta, *given) for step, f in self.fits.items()}

    def _model(self, family: Family, equal_shares: bool = False) -> KnownGroups:
        gate = GroupShares(self.k, len(self.own), equal_shares)
        return KnownGroups(gate, family, self.whole.mixture)

    def _equal_means(self, family: Family) -> Family:
        if type(family) is DiagonalGaussian:
            return EqualMeans.of(family, len(self.own))
        # The continuous indicators' variances and covariances are packed last.
        measurement = self.path.measurement
        scores = measurement.block("continuous", self.k).n_parameters
        shared = family.n_parameters - scores + self.k * len(measurement.continuous)
        return PartlyShared((family,) * len(self.own), (), shared)

    def _alone(self, g: int, start: Floats) -> Floats:
        """The better of a group's own search and a climb from ``start``; failing both, that."""
        mixture, sample = self.whole.mixture, self.sample.by_group[g][1]
        guess = mixture.off_the_boundary(start, sample)
        if fit := self.own[g].get(self.k):
            params = self.path.measurement.parameters(self.own[g].components(self.k))[1]
            guess = np.vstack([guess, mixture.pack(fit.mixture.unpack(fit.theta)[0], params)])
        ends = [
            search(mixture, [sample], FROM_GUESSES, self.rng, guess=one[None])[0] for one in guess
        ]
        best = self.path.settle(polish(max(ends, key=lambda end: end.loglik), sample), sample)
        if not best.found:
            return start
        return matched(mixture, best.theta, sample, mixture.posteriors(start, sample)[0])

    def _searched(self, model: KnownGroups, starts: Floats, effort: Effort) -> Fit[KnownGroups]:
        sample = self.sample
        if type(model.family) is PartlyShared:
            ends = [self._at(model, maximise(model, one[None], sample)[0]) for one in starts]
            fit = max(ends, key=lambda end: end.loglik)
        else:
            loose = [model.off_the_boundary(one[None], sample) for one in starts]
            guess = np.vstack([starts[:1], *loose])
            fit = polish(search(model, [sample], effort, self.rng, guess=guess)[0], sample)
            if fit.found:
                params = model.unpack(fit.theta.copy())
                shared = [] if isinstance(model.family, ByWave) else self.path.chances_in(params[1])
                fit = settled(fit, params, [params[0], *shared], sample)
        if not fit.found:
            return fit
        posteriors = self.whole.mixture.posteriors(self.whole.theta, sample)[0]
        return replace(fit, theta=matched(model, fit.theta, sample, posteriors))

    def _at(self, model: KnownGroups, theta: Floats) -> Fit[KnownGroups]:
        params = model.unpack(theta)
        sums = model.expect(params, [self.sample])
        is_spike = model.family.spurious(params[1], model.sizes(sums.gate))
        is_sound = (model.family.valid(params[1]) & ~is_spike & np.isfinite(sums.loglik))[0]
        loglik = float(sums.loglik[0]) if is_sound else -np.inf
        return Fit(model, theta, loglik, True, 1, (loglik,), 1, theta[:0])
