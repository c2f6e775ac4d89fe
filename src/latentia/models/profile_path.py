"""Latent profile solutions for K = 1, 2, … on one data set, each grown from the one before."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats
from latentia.engine.search import SAME_MAXIMUM, Effort, Fit, polish, search
from latentia.families.diagonal_gaussian import DiagonalGaussian
from latentia.families.full_gaussian import FullGaussian
from latentia.gates.constant import ConstantGate
from latentia.messages import Finding, FitError
from latentia.models.indicators import Gaussian, Indicators

Variances = Literal["equal", "varying"]
Covariances = Literal["zero", "equal", "varying"]

YARDSTICK = Effort(random=12, grown=0, rounds=0, finalists=1)


@dataclass(frozen=True)
class Structure:
    """What the profiles' covariance matrices have in common."""

    variances: Variances
    covariances: Covariances

    @property
    def pooled(self) -> "Structure":
        """The structure within this one in which profiles differ by their means alone."""
        return Structure("equal", "zero" if self.covariances == "zero" else "equal")

    def family(self, k: int, n_items: int, total: Floats | None = None) -> Gaussian:
        equal = self.variances == "equal"
        if self.covariances == "zero":
            return DiagonalGaussian(k, n_items, equal)
        total = np.eye(n_items) if total is None else total
        return FullGaussian(k, n_items, equal, self.covariances == "equal", total)


class ProfilePath:
    """Searches on demand and remembers. The solution for one K depends on the seed alone."""

    def __init__(self, data: Indicators, structure: Structure, n_starts: int, seed: int) -> None:
        self.data, self.structure, self.seed = data, structure, seed
        self.effort = Effort.of(n_starts)
        self._fits: dict[int, tuple[Fit, float]] = {}

    def family(self, k: int, structure: Structure | None = None) -> Gaussian:
        structure = structure or self.structure
        total = self._total if k > 1 and structure.covariances != "zero" else None
        return structure.family(k, len(self.data.names), total)

    def mixture(self, k: int, structure: Structure | None = None) -> Mixture[ConstantGate]:
        return Mixture(ConstantGate(k), self.family(k, structure))

    def require_rows(self, k: int) -> None:
        """Refuse a model that has as many parameters as there are people, or more."""
        n, parameters = self.data.sample.n, self.mixture(k).n_parameters
        if n <= parameters:
            raise FitError("too-few-rows", k=k, rows=n, parameters=parameters)

    def solution(self, k: int) -> Fit:
        """The best fit with ``k`` profiles, on the standardised indicators."""
        if len(self.data.sample) <= k:
            raise FitError("too-few-patterns", k=k, patterns=len(self.data.sample))
        if k > 1 and self.structure != Structure("equal", "zero"):
            self.require_rows(k)
        fit, to_beat = self._searched(k)
        if fit.loglik > to_beat - SAME_MAXIMUM:
            return fit
        raise self._collapse(fit)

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
        return found

    @cached_property
    def _total(self) -> Floats:
        fit = self.solution(1)
        return fit.mixture.unpack(fit.theta)[1].covariances[0, 0]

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

    def _collapse(self, fit: Fit) -> FitError:
        """Name the indicator and the value that the discarded starts most often shrank onto."""
        k = fit.mixture.n_components
        family = self.family(k)
        with np.errstate(all="ignore"):
            means, covariances = family.moments(fit.mixture.unpack(fit.discarded)[1])
        variances = np.nan_to_num(np.diagonal(covariances, axis1=2, axis2=3), nan=1)
        narrow = np.argwhere(variances < 1e-4)
        if not len(narrow):
            return FitError("no-solution", k=k)
        spikes = Counter((item, round(means[s, c, item], 2)) for s, c, item in narrow)
        item, z = spikes.most_common(1)[0][0]
        answers = self.data.values[self.data.used, item]
        distances = np.abs(self.data.rows.y[:, item] - z)
        code = "collapse" if self.structure.variances == "varying" else "collapse-equal"
        value = float(answers[np.nanargmin(distances)])
        return FitError(code, k=k, column=self.data.names[item], value=value)
