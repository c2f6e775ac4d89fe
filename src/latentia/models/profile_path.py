"""Latent profile solutions for K = 1, 2, … on one data set, each grown from the one before."""

import math
from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np

from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Family, Floats
from latentia.engine.search import SAME_MAXIMUM, Effort, Fit, polish, search
from latentia.gates.constant import ConstantGate
from latentia.messages import Finding, FitError
from latentia.models.indicators import Indicators
from latentia.models.measurement import Components, Measurement, Structure

YARDSTICK = Effort(random=12, grown=0, rounds=0, finalists=1)


class ProfilePath:
    """Searches on demand and remembers. The solution for one K depends on the seed alone."""

    def __init__(self, data: Indicators, structure: Structure, n_starts: int, seed: int) -> None:
        self.data, self.structure, self.seed = data, structure, seed
        self.measurement = Measurement(data.names, data.levels, data.scale, structure)
        self.effort = Effort.of(n_starts)
        self._fits: dict[int, tuple[Fit, float]] = {}

    def family(self, k: int, structure: Structure | None = None, regressors: int = 0) -> Family:
        measurement = replace(self.measurement, structure=structure or self.structure)
        total = self._total if k > 1 and self.structure.covariances != "zero" else None
        return measurement.family(k, total, regressors)

    def mixture(self, k: int, structure: Structure | None = None) -> Mixture[ConstantGate]:
        return Mixture(ConstantGate(k), self.family(k, structure))

    def require_rows(self, k: int) -> None:
        """Refuse a model that has as many parameters as there are people, or more."""
        n, parameters = self.data.sample.n, k - 1 + self.measurement.family(k).n_parameters
        if n <= parameters:
            raise FitError("too-few-rows", k=k, rows=round(n), parameters=parameters)
        cells = math.prod(map(len, self.data.levels.values())) - 1
        if not self.measurement.continuous and cells < parameters:
            raise FitError("not-identified", k=k, cells=cells, parameters=parameters)

    def solution(self, k: int) -> Fit:
        """The best fit with ``k`` profiles, on the standardised indicators."""
        if len(self.data.sample) <= k:
            raise FitError("too-few-patterns", k=k, patterns=len(self.data.sample))
        if k > 1 and (self.structure != Structure("equal", "zero") or self.data.levels):
            self.require_rows(k)
        fit, to_beat = self._searched(k)
        if fit.loglik > to_beat - SAME_MAXIMUM:
            return fit
        raise self._collapse(fit)

    def largest(self, k: int) -> tuple[int, list[Finding]]:
        """The largest K up to ``k`` that has a solution, and why no larger one has."""
        findings = []
        for size in range(k, 1, -1):
            try:
                self.solution(size)
            except FitError as refusal:
                findings += [refusal.finding, Finding("fewer-profiles", {"k": size - 1})]
            else:
                return size, findings
        return 1, findings

    def components(self, k: int) -> Components:
        fit = self.solution(k)
        return self.measurement.describe(fit.mixture.unpack(fit.theta)[1])

    def findings(self, k: int) -> list[Finding]:
        """What casts doubt on the solution with ``k`` profiles."""
        fit, found = self.solution(k), []
        if not fit.converged:
            found.append(Finding("not-converged", {"k": k}))
        if k > 1 and fit.loglik < self._searched(k - 1)[0].loglik + SAME_MAXIMUM:
            found.append(Finding("no-gain", {"k": k}))
        elif k > 1 and fit.n_replicated < 2:
            counts = {"k": k, "starts": fit.n_starts, "more": 5 * self.effort.random}
            found.append(Finding("not-replicated", counts))
        sample = self.data.sample
        members = fit.mixture.posteriors(fit.theta, sample)[0].T * sample.weights
        skipped = (members @ ~np.isnan(sample.y) < 2) & (members @ np.isnan(sample.y) >= 2)
        for c, item in np.argwhere(skipped).tolist():
            evidence = {"k": k, "profile": c + 1, "column": self.data.names[item]}
            found.append(Finding("item-skipped", evidence))
        return found

    @cached_property
    def _total(self) -> Floats:
        spread = self.data.scale.spread[self.measurement.continuous]
        return self.components(1).covariances[0] / np.outer(spread, spread)

    def _searched(self, k: int) -> tuple[Fit, float]:
        """The search's winner, and the log-likelihood that the models nested in it reach."""
        if k not in self._fits:
            rng, samples = np.random.default_rng([self.seed, k]), [self.data.sample]
            smaller, guess, to_beat = None, None, -np.inf
            if k > 1:
                below, floor = self._searched(k - 1)
                smaller, to_beat = [below], max(below.loglik, floor)
            if k > 1 and self.structure != self.structure.pooled:
                pooled = search(self.mixture(k, self.structure.pooled), samples, YARDSTICK, rng)[0]
                if pooled.found:
                    guess = self.mixture(k).pack(*pooled.mixture.unpack(pooled.theta))
                    to_beat = max(to_beat, pooled.loglik)
            fit = search(self.mixture(k), samples, self.effort, rng, smaller, guess)[0]
            self._fits[k] = polish(fit, self.data.sample), to_beat
        return self._fits[k]

    @np.errstate(all="ignore")
    def _collapse(self, fit: Fit) -> FitError:
        """Name the indicator and the value that the discarded starts most often shrank onto."""
        k, continuous = fit.mixture.n_components, self.measurement.continuous
        spikes: Counter[tuple[int, float]] = Counter()
        for theta in fit.discarded[:200]:
            means, covariances, *_ = self.measurement.describe(fit.mixture.unpack(theta[None])[1])
            shares = (
                np.diagonal(covariances, axis1=1, axis2=2) / self.data.scale.spread[continuous] ** 2
            )
            for c, i in np.argwhere(shares < 1e-4):
                answers = self.data.values[self.data.used, continuous[i]]
                nearest = np.nan_to_num(np.abs(answers - means[c, i]), nan=np.inf).argmin()
                spikes[continuous[i], float(answers[nearest])] += 1
        if not spikes:
            return FitError("no-solution", k=k)
        item, value = spikes.most_common(1)[0][0]
        code = "collapse" if self.structure.variances == "varying" else "collapse-equal"
        return FitError(code, k=k, column=self.data.names[item], value=value)
