"""The path over K of a transition model, and of the models that it is compared with."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy

from latentia.engine.algebra import reorder
from latentia.engine.chain import Chain
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.engine.search.fit import Fit
from latentia.engine.search.multistart import Effort, largest_first, polish
from latentia.engine.search.path import MixturePath
from latentia.families.boundary import BOUNDARY
from latentia.families.waves.by_wave import ByWave
from latentia.families.waves.random_intercept import RandomIntercept
from latentia.gates.transitions import Transitions
from latentia.inference.information import Information
from latentia.messages import Finding, FitError
from latentia.models.longitudinal.transitions.panel import Panel
from latentia.models.longitudinal.transitions.specification import ChainOptions, wave_parameters
from latentia.models.mixture.measurement import Structure
from latentia.models.mixture.profile_path import ProfilePath, settled

FINEST_REACH, MOST_NODES = 6.0, 601
PEAKS = 5
TRAIT_STARTS = 8  # from the solution without a trait


class TransitionPath(MixturePath[Panel, Chain[Transitions]]):
    """With ``near``, each K sets out from that path's solution, and not from its own K - 1."""

    def __init__(
        self,
        data: Panel,
        structure: Structure,
        options: ChainOptions,
        n_starts: int,
        seed: int,
        near: "TransitionPath | None" = None,
    ) -> None:
        super().__init__(data, n_starts, seed)
        self.pooled = ProfilePath(data.stacked, structure, n_starts, seed)
        self.measurement, self.options = self.pooled.measurement, options
        if near is None and not options.is_plain:
            near = TransitionPath(
                data, structure, ChainOptions(moves=options.moves), n_starts, seed
            )
        self.near, self.grows = near, near is None

    def varied(self, options: ChainOptions, effort: Effort | None = None) -> "TransitionPath":
        """Another model of the same answers, to compare this one with."""
        if self.near and options == self.near.options:
            return self.near
        given = self.data, self.measurement.structure, options, self.effort.random, self.seed
        path = TransitionPath(*given, near=self)
        path.effort = effort or path.effort
        return path

    def mixture(self, k: int) -> Chain[Transitions]:
        return self.options.chain(self.measurement, k, len(self.data.waves))

    def require_rows(self, k: int) -> None:
        """Also refuse what no number of people would identify."""
        super().require_rows(k)
        if k > 1 and (count := self._undetermined(k)):
            raise FitError("panel-unidentified", k=k, count=count)

    def has_null(self, k: int) -> bool:
        return False  # with a class at each wave, no test compares K with K - 1

    def information(self, k: int) -> Information[Chain[Transitions]]:
        fit, design = self.solution(k), self.data.design
        assert design is not None
        return Information(fit.mixture, fit.theta, self.data.rows, design)

    def wave_means(self, k: int) -> Floats:
        """Shape (waves, classes, outputs), in the user's units."""
        fit = self.solution(k)
        waves = wave_parameters(fit.mixture, fit.theta)
        return np.array([self.measurement.describe(wave).outputs for wave in waves])

    def peaks(self, k: int) -> Floats:
        """The solution, and the next highest maxima where their classes need no matching."""
        fit = self.solution(k)
        heights = sorted(fit.peaks, reverse=True)[1:PEAKS] if self.options.is_plain else []
        return np.vstack([fit.theta, *(largest_first(fit.mixture, fit.peaks[h]) for h in heights)])

    def boundaries(self, k: int) -> list[Finding]:
        """Name the moves that nobody makes, and the answers that nobody in a class gives."""
        fit = self.solution(k)
        moves = fit.mixture.chances(fit.theta, np.empty((1, 0)))[1][0, ..., 0]
        count = int((moves[: 1 if self.options.moves == "stationary" else None] < BOUNDARY).sum())
        findings, columns = [Finding("moves-empty", {"k": k, "count": count})] if count else [], []
        waves = wave_parameters(fit.mixture, fit.theta)
        for t in range(len(waves) if isinstance(fit.mixture.family, ByWave) else 1):
            measurement = self.measurement.renamed(self.data.waves[t])
            columns += measurement.on_boundary(measurement.describe(waves[t]))
        if columns:
            findings.append(Finding("boundary-probability", {"k": k, "columns": columns}))
        return findings

    def _require_searchable(self, k: int) -> None:
        super()._require_searchable(k)
        if k > 1:
            self.require_rows(k)

    def _undetermined(self, k: int) -> int:
        """By the rank of the scores at a random point. Where a wave's own answers are too few to
        tell the classes, the waves before and after may or may not stand in for further items."""
        table, rng = self.pooled.table, np.random.default_rng(0)
        if not table or (table[2:] and math.prod(table) > 2 * self.pooled.n_parameters(k)):
            return 0
        chain = self.mixture(k)
        theta = chain.lifted(rng.normal(0, 1.5, (1, chain.plain.n_parameters)), rng)
        theta += rng.normal(0, 0.3, theta.shape)
        shape = 500 + 10 * theta.size, len(table) * chain.n_waves
        rows = Sample(rng.integers(np.tile(table, chain.n_waves), size=shape).astype(float))
        return theta.size - int(np.linalg.matrix_rank(chain.row_scores(theta, rows), rtol=1e-11))

    def _refusal(self, fit: Fit) -> FitError:
        if not self.options.is_plain:
            return super()._refusal(fit)
        with np.errstate(all="ignore"):
            spikes = fit.mixture.flattened(fit.discarded) if len(fit.discarded) else fit.discarded
        return self.pooled._refusal(replace(fit, mixture=fit.mixture.plain, discarded=spikes))

    def _guess(self, k: int, rng: np.random.Generator) -> tuple[Floats | None, float]:
        if self.near is None or not (near := self.near.winner(k)).found:
            return None, -np.inf
        chain, other = self.mixture(k), near.mixture
        theta = other.off_the_boundary(near.theta, self.data.sample)
        counts = other.expect(other.unpack(theta), [self.data.sample]).gate
        moves = chain.gate.pack(chain.gate.improve(chain.gate.neutral(), counts))
        if self.options._replace(moves="free") == self.near.options._replace(moves="free"):
            return np.hstack([moves, theta[:, other.gate.n_parameters :]]), -np.inf
        count = TRAIT_STARTS if self.options.random_intercept else 1
        starts = chain.lifted(other.flattened(theta).repeat(count, axis=0), rng)
        starts[:, : moves.size] = moves
        return starts, -np.inf

    def _search(
        self, k: int, guess: Floats | None, smaller: Fit | None, rng: np.random.Generator
    ) -> Fit:
        fit = super()._search(k, guess, smaller, rng)
        if fit.found and self.options.random_intercept:
            fit = self._integrated(fit)
        if fit.found and self.options.invariance == "none":
            fit = self._aligned(fit)
        if not fit.found:
            return fit
        params = fit.mixture.unpack(fit.theta.copy())
        chances = [params[0]]
        if not self.options.random_intercept:
            waves = params[1] if isinstance(fit.mixture.family, ByWave) else [params[1]]
            chances += [logs for wave in waves for logs in self.pooled.chances_in(wave)]
        return settled(fit, params, chances, self.data.sample)

    def _integrated(self, fit: Fit) -> Fit:
        """Finish on nodes no further apart than a person's trait is uncertain, which leaves no
        error of integration to speak of. The trait points the way that most items do."""
        for _ in range(3):
            family = fit.mixture.family
            assert isinstance(family, RandomIntercept)
            moves, params = fit.mixture.unpack(fit.theta)
            precision = 1 + len(self.data.waves) * family.trait_information(params)
            nodes = min(2 * int(np.ceil(FINEST_REACH * np.sqrt(precision))) + 1, MOST_NODES)
            sign = 1 if params.loadings.sum() >= 0 else -1
            theta = fit.mixture.pack(moves, params._replace(loadings=sign * params.loadings))
            if family.reach == FINEST_REACH and nodes <= family.n_nodes:
                return replace(fit, theta=theta)
            finer = replace(family, n_nodes=max(nodes, 21), reach=FINEST_REACH)
            chain = replace(fit.mixture, family=finer)
            if not (
                fit := polish(replace(fit, mixture=chain, theta=theta), self.data.sample)
            ).found:
                break
        return fit

    def _aligned(self, fit: Fit) -> Fit:
        """Give each wave's classes the numbers of those that they are most like at the others."""
        chain, moves = fit.mixture, fit.mixture.unpack(fit.theta)[0]
        assert isinstance(chain.family, ByWave)
        waves = wave_parameters(chain, fit.theta)
        centres = np.vstack([self.measurement.centres(params) for params in waves]) / self._spreads
        typical = centres[0]
        for _ in range(3):
            distances = ((typical[:, None] - centres[:, None]) ** 2).sum(axis=-1)
            orders = np.array([scipy.optimize.linear_sum_assignment(wave)[1] for wave in distances])
            typical = np.take_along_axis(centres, orders[..., None], axis=1).mean(axis=0)
        waves = [reorder(params, order[None]) for params, order in zip(waves, orders, strict=True)]
        theta = chain.pack(chain.gate.relabelled(moves, orders), waves)
        return replace(fit, theta=largest_first(chain, theta))

    @cached_property
    def _spreads(self) -> Floats:
        """Of the `centres`, in which scores are standardised already and answers are chances."""
        stacked, measurement = self.data.stacked, self.measurement
        spreads = measurement.spreads(stacked.values, stacked.weights)
        return np.where([stacked.kinds[i] == "count" for i in measurement.owners], spreads, 1)
