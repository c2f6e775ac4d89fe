"""The path over K of latent profiles and latent classes."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from latentia.engine.latent import Params
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Family, Floats
from latentia.engine.sample import Sample
from latentia.engine.search.fit import Fit
from latentia.engine.search.multistart import RACE_ROWS, Effort, polish, refit, search
from latentia.engine.search.path import MixturePath
from latentia.engine.search.starts import start_from
from latentia.families.boundary import BOUNDARY, SMALLEST_PROBABILITY
from latentia.gates.constant import ConstantGate
from latentia.messages import Finding, FitError
from latentia.models.indicators import Indicators
from latentia.models.mixture.measurement import Components, Measurement, Structure
from latentia.models.mixture.table_fit import unidentified

POOLED_EFFORT = Effort(random=12, grown=0, rounds=0, finalists=1)
NEAR_BOUNDARY = 5e-4
ALL_KNOWN = Effort(random=2, grown=0, rounds=0, finalists=3)


class ProfilePath(MixturePath[Indicators, Mixture]):
    """Its solutions are on the standardised indicators; `components` are in the user's units."""

    def __init__(self, data: Indicators, structure: Structure, n_starts: int, seed: int) -> None:
        super().__init__(data, n_starts, seed)
        self.structure, self.labelled = structure, data.known is not None
        self.measurement = Measurement(data.names, data.levels, data.scale, structure, data.kinds)

    def on(self, data: Indicators, n_starts: int) -> "ProfilePath":
        """The same model for other data."""
        return ProfilePath(data, self.structure, n_starts, self.seed)

    def at(self, k: int) -> "ProfilePath":
        """The path whose graph is that of the solution with ``k`` components."""
        return self

    @cached_property
    def independent(self) -> "ProfilePath":
        """The path without links between the indicators."""
        if type(self) is ProfilePath and not self.structure.edges:
            return self
        structure = replace(self.structure, edges=())
        return ProfilePath(self.data, structure, self.effort.random, self.seed)

    def family(self, k: int, structure: Structure | None = None, regressors: int = 0) -> Family:
        measurement = replace(self.measurement, structure=structure or self.structure)
        total = self._total if k > 1 and self.structure.covariances != "zero" else None
        return measurement.family(k, total, regressors, self.labelled)

    def mixture(self, k: int, structure: Structure | None = None) -> Mixture[ConstantGate]:
        return Mixture(ConstantGate(k), self.family(k, structure))

    def n_parameters(self, k: int) -> int:
        """Counted without `family`, which may have to fit the one-profile model first."""
        return k - 1 + self.measurement.family(k).n_parameters

    def require_rows(self, k: int) -> None:
        """Also refuse more parameters than the table of answers has free cells."""
        super().require_rows(k)
        if self.table and (cells := math.prod(self.table) - 1) < self.n_parameters(k):
            raise FitError("not-identified", k=k, cells=cells, parameters=self.n_parameters(k))

    @cached_property
    def table(self) -> list[int]:
        """The shape of the table of all answers and labels; empty unless they are categories."""
        shape = [len(levels) for levels in (*self.data.levels.values(), self.data.labels) if levels]
        return [] if self.measurement.numeric else shape

    def components(self, k: int) -> Components:
        fit = self.solution(k)
        return self.at(k).measurement.describe(fit.mixture.unpack(fit.theta)[1])

    def findings(self, k: int) -> list[Finding]:
        fit, findings = self.solution(k), super().findings(k)
        if self.data.has_gaps:
            sums = self.data.sample.summed(partial(_answers, fit.mixture, fit.theta))
            findings += self.measurement.skipped(*sums)
        return findings

    def boundaries(self, k: int) -> list[Finding]:
        """Name the items with a probability or a rate of zero in some component."""
        columns = self.at(k).measurement.on_boundary(self.components(k))
        return [Finding("boundary-probability", {"k": k, "columns": columns})] if columns else []

    def chances_in(self, params: Any) -> list[Floats]:
        """The arrays of log probabilities and log rates among a family's parameters."""
        blocks = self.measurement.split(params)
        return [logs for kind, logs in blocks.items() if kind in ("nominal", "count")]

    def search_from(self, k: int, guess: Floats, smaller: Fit | None) -> Fit:
        """Search for ``k`` alone, given a good start and the fit with one component fewer."""
        if smaller:
            self._fits[k - 1] = smaller, -np.inf
        self._fits[k] = self._search(k, guess, smaller, self._generator(k)), -np.inf
        return self._fits[k][0]

    @cached_property
    def _total(self) -> Floats:
        spread = self.data.scale.spread[self.measurement.continuous]
        whole = self.independent
        if self.labelled:
            whole = whole.on(replace(self.data, known=None, labels=()), 1)
        return whole.components(1).covariances[0] / np.outer(spread, spread)

    def _require_searchable(self, k: int) -> None:
        super()._require_searchable(k)
        needs_rows = self.structure != Structure() or self.data.levels
        if (k > 1 and needs_rows and not self.labelled) or self.structure.edges:
            self.require_rows(k)

    def _n_unidentified(self, fit: Fit) -> int:
        return unidentified(fit.mixture, self.table) if self.table else 0

    def _guess(self, k: int, rng: np.random.Generator) -> tuple[Floats | None, float]:
        """From profiles that differ by their means alone, and from those without the links."""
        sample, guess, proven = self.data.sample, None, -np.inf
        if k > 1 and self.structure != self.structure.pooled:
            few = [sample.thinned(RACE_ROWS, rng)]
            pooled = search(self.mixture(k, self.structure.pooled), few, POOLED_EFFORT, rng)[0]
            if pooled.found:
                params = pooled.mixture.unpack(pooled.theta)
                guess = self.mixture(k).pack(*params)
                proven = self.mixture(k).expect(params, [sample]).loglik[0]
        if self.structure.edges and (plain := self.independent.winner(k)).found:
            guess = _stacked(guess, refit(self.mixture(k), sample, plain).theta)
        return guess, proven

    def _effort(self, k: int) -> Effort:
        all_known = self.labelled and (self.data.sample.y[:, -1] < k).all()
        return ALL_KNOWN if all_known else self.effort

    def _search(
        self, k: int, guess: Floats | None, smaller: Fit | None, rng: np.random.Generator
    ) -> Fit:
        if self.labelled:
            members = (self.data.sample.y[:, -1:] == np.arange(k)).astype(float)
            guess = _stacked(guess, start_from(self.mixture(k), self.data.sample, members))
        return self.settle(super()._search(k, guess, smaller, rng), self.data.sample)

    def settle(self, fit: Fit, sample: Sample) -> Fit:
        if not fit.found:
            return fit
        params = fit.mixture.unpack(fit.theta.copy())
        chances = self.chances_in(params[1])
        return settled(fit, params, chances, sample, by_size=not self.labelled)

    @np.errstate(all="ignore")
    def _refusal(self, fit: Fit) -> FitError:
        """Name the indicator and the value that the discarded starts most often shrank onto."""
        k, continuous = fit.mixture.n_components, self.measurement.continuous
        spikes: Counter[tuple[int, float]] = Counter()
        for theta in fit.discarded[: 200 if continuous else 0]:
            means, covariances, *_ = self.measurement.describe(fit.mixture.unpack(theta[None])[1])
            shares = (
                np.diagonal(covariances, axis1=1, axis2=2) / self.data.scale.spread[continuous] ** 2
            )
            for c, i in np.argwhere(shares < 1e-4):
                answers = self.data.values[self.data.used, continuous[i]]
                nearest = np.nan_to_num(np.abs(answers - means[c, i]), nan=np.inf).argmin()
                spikes[continuous[i], float(answers[nearest])] += 1
        if not spikes:
            return super()._refusal(fit)
        item, value = spikes.most_common(1)[0][0]
        code = "collapse" if self.structure.variances == "varying" else "collapse-equal"
        return FitError(code, k=k, column=self.data.names[item], value=value)


def settled(
    fit: Fit, params: Params, chances: Sequence[Floats], sample: Sample, by_size: bool = True
) -> Fit:
    """Put on the boundary what creeps towards it. Just short, it would look unidentified.

    ``chances`` are the arrays of logarithms among the fit's ``params``, which are changed.
    """
    creeping = False
    for logs in chances:
        near = (logs > np.log(BOUNDARY)) & (logs < np.log(NEAR_BOUNDARY))
        logs[near], creeping = np.log(SMALLEST_PROBABILITY), creeping or near.any()
    if not creeping:
        return fit
    moved = polish(replace(fit, theta=fit.mixture.pack(*params)), sample, by_size)
    return moved if moved.loglik > fit.loglik - 1e-7 else fit


def _answers(mixture: Mixture, theta: Floats, sample: Sample) -> tuple[Floats, Floats]:
    """How many in each component answered each item, and how many did not."""
    members, gaps = mixture.posteriors(theta, sample)[0].T * sample.weights, np.isnan(sample.y)
    return members @ ~gaps, members @ gaps


def _stacked(first: Floats | None, second: Floats) -> Floats:
    return second if first is None else np.vstack([first, second])
