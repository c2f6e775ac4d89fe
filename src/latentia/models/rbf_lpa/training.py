"""Training RBF-LPA at several sizes and penalties, so that the evidence can choose among them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from latentia.data.arrays import Column
from latentia.data.limits import MOST_INPUTS
from latentia.data.predictors import Coding
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats
from latentia.engine.sample import Rows, Sample
from latentia.engine.search.starts import off_the_boundary
from latentia.gates.rbf import RBFGate, RBFParams
from latentia.messages import DataError
from latentia.models.mixture.profile_path import ProfilePath
from latentia.models.rbf_lpa.relevance import log_prior, short_lists
from latentia.models.rbf_lpa.stages import Penalty, evidence, first_stage, second_stage
from latentia.models.rbf_lpa.trained import TrainedRBFLPA, gate_for
from latentia.models.ridge import ridge

# Hidden units for each component (0 is the linear gate), and the penalties tried at that size.
PENALTIES = {0: (300.0, 30.0, 3.0, 0.3), 1: (30.0, 3.0, 0.3), 3: (100.0, 30.0, 3.0)}
SIZES = tuple(PENALTIES)


@dataclass(frozen=True)
class Candidate:
    """One trained candidate."""

    mixture: Mixture[RBFGate]
    theta: Floats
    kept: tuple[int, ...]  # the coded predictors that the gate sees
    units: int
    penalty: Penalty
    evidence: float
    effective_parameters: float  # of the gate

    @property
    def direct(self) -> bool:
        """Whether the predictors have direct effects."""
        return self.penalty.n_slopes > 0


class Training:
    """Holds the training rows, which the models that it hands out do not."""

    def __init__(
        self,
        path: ProfilePath,
        k: int,
        columns: Sequence[Column],
        nominal: Collection[str] | Coding,
        sizes: Collection[int] = SIZES,
        frozen: bool = False,
    ) -> None:
        """``nominal`` names the categorical predictors, unless their coding is known already."""
        self.path, self.k, data = path, k, path.data
        if not isinstance(nominal, Coding):
            nominal = Coding.learn(columns, data.weights * data.used, nominal)
        self.coding = nominal
        dummies = sum(len(predictor.levels) for predictor in self.coding.nominal)
        inputs = len(self.coding.numeric) + dummies
        if inputs > MOST_INPUTS:
            raise DataError("too-many-inputs", count=inputs, most=MOST_INPUTS)
        self.x = self.coding.encode(columns)[0]  # all of the user's rows
        self.sample = Sample(data.rows.y, self.x[data.used], data.rows.weights).collapsed()
        fit = path.solution(k)
        self.posteriors = fit.mixture.posteriors(fit.theta, self.sample)[0]

        lists = short_lists(self.coding.blocks(self.sample.x), self.posteriors, self.sample.weights)
        # A candidate on which a profile collapses is left out. Frozen profiles cannot collapse.
        for freeze in dict.fromkeys([frozen, True]):
            tried = (self._candidates(kept, size, freeze) for kept in lists for size in sizes)
            if candidates := list(chain(*tried)):
                break
        self.candidates = sorted(candidates, key=lambda candidate: -candidate.evidence)

    def best(self, sizes: Collection[int] = SIZES) -> Candidate:
        """The candidate with the highest evidence among ``sizes``, or among all if none is left."""
        among = (candidate for candidate in self.candidates if candidate.units in sizes)
        return next(among, self.candidates[0])

    def rows(self, kept: tuple[int, ...], direct: bool = False) -> Rows:
        """All the rows, as a gate that sees the predictors ``kept`` takes them."""
        return rows_for(self.coding, kept, direct, self.sample)

    def people(self, candidate: Candidate) -> Sample:
        """The used rows one by one, in the order of their design."""
        data = self.path.data
        rows = Sample(data.rows.y, self.x[data.used], data.rows.weights)
        return rows_for(self.coding, candidate.kept, candidate.direct, rows)

    def loglik(self, candidate: Candidate) -> float:
        """In the indicators' own units."""
        mixture, rows = candidate.mixture, self.rows(candidate.kept, candidate.direct)
        loglik = mixture.expect(mixture.unpack(candidate.theta), [rows]).loglik[0]
        return float(loglik) + self.path.data.log_jacobian

    def with_direct_effects(self, candidate: Candidate) -> Candidate:
        """Go on from ``candidate``, letting the predictors also shift the continuous indicators."""
        trained, measurement = self.trained(candidate), self.path.measurement
        z, continuous = self.coding.regressors(self.sample.x), measurement.continuous
        spread = measurement.scale.spread[continuous]
        raw = measurement.scale.restore(self.sample.y)[:, continuous]
        residuals = (raw - trained.expected(self.sample.x)[:, : len(continuous)]) / spread
        variances = np.diagonal(trained.components.covariances, axis1=1, axis2=2) / spread**2
        strength = ridge(z, residuals, self.sample.weights).penalty / (4 * variances.mean())

        mixture = Mixture(candidate.mixture.gate, self.path.family(self.k, regressors=z.shape[1]))
        n_slopes = mixture.n_parameters - candidate.mixture.n_parameters
        start = np.hstack([candidate.theta, np.zeros((1, n_slopes))])
        sample = self.rows(candidate.kept, direct=True)
        for frozen in dict.fromkeys([candidate.penalty.frozen, True]):
            penalty = Penalty(candidate.penalty.gate, frozen, n_slopes, strength)
            theta, sound = second_stage(mixture, start, [sample], penalty)
            if sound[0]:
                break
        return replace(candidate, mixture=mixture, theta=theta, penalty=penalty)

    def trained(self, candidate: Candidate) -> TrainedRBFLPA:
        gate, family = candidate.mixture.unpack(candidate.theta)
        measurement, fallback = self.path.measurement, self._first_stage(candidate.kept, 1)
        components = measurement.describe(family)
        return TrainedRBFLPA(
            self.coding, candidate.kept, candidate.units, gate, fallback, measurement, components
        )

    def retrained(self, candidate: Candidate, weights: Sequence[Floats]) -> Floats:
        """The gate's parameters after training ``candidate`` with the used rows reweighted."""
        rows = self.people(candidate)
        penalty = replace(candidate.penalty, gate=candidate.penalty.gate.repeat(len(weights)))
        samples = [rows.reweighted(resample) for resample in weights]
        theta, sound = second_stage(candidate.mixture, candidate.theta, samples, penalty)
        return theta[sound, : candidate.mixture.gate.n_parameters]

    def _candidates(self, kept: tuple[int, ...], units: int, frozen: bool) -> list[Candidate]:
        fit, sample = self.path.solution(self.k), rows_for(self.coding, kept, False, self.sample)
        mixture = Mixture(gate_for(self.coding.subset(kept), self.k, units), fit.mixture.family)
        theta = fit.theta if frozen else off_the_boundary(fit.mixture, fit.theta, sample)
        start = mixture.pack(self._first_stage(kept, units), fit.mixture.unpack(theta)[1])
        strengths = np.array(PENALTIES[units])
        trained, sound = second_stage(mixture, start, [sample], Penalty(strengths, frozen))
        candidates, prior = [], log_prior(len(kept), self.x.shape[1])
        for i in np.flatnonzero(sound):
            support, effective = evidence(mixture, trained[[i]], sample, strengths[i])
            penalty = Penalty(strengths[[i]], frozen)
            candidates.append(
                Candidate(mixture, trained[[i]], kept, units, penalty, support + prior, effective)
            )
        return candidates

    def _first_stage(self, kept: tuple[int, ...], units: int) -> RBFParams:
        gate = gate_for(self.coding.subset(kept), self.k, units)
        rng = np.random.default_rng([self.path.seed, units])
        sample = rows_for(self.coding, kept, False, self.sample)
        return first_stage(gate, sample, self.posteriors, rng)


def rows_for(coding: Coding, kept: tuple[int, ...], direct: bool, sample: Sample) -> Sample:
    """The gate sees the predictors ``kept``. ``direct`` effects see all, after the indicators."""
    y = np.hstack([sample.y, coding.regressors(sample.x)]) if direct else sample.y
    return Sample(y, sample.x[:, kept], sample.weights)
