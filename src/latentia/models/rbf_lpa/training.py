"""Training RBF-LPA: grow its networks on a pilot of the rows, then fit them to all."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil

import numpy as np

from latentia.data.arrays import Column
from latentia.data.limits import MOST_INPUTS
from latentia.data.predictors import Coding
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats
from latentia.engine.sample import Rows, Sample
from latentia.gates.rbf import RBFGate
from latentia.messages import DataError
from latentia.models.mixture.profile_path import ProfilePath
from latentia.models.rbf_lpa.growth.alternation import Alternation
from latentia.models.rbf_lpa.growth.evidence import (
    VARIANCES,
    NetworkFit,
    covariance_root,
    information,
)
from latentia.models.rbf_lpa.growth.responses import Membership, Shifts
from latentia.models.rbf_lpa.growth.search import Growth, GrowthStep
from latentia.models.rbf_lpa.growth.terms import Dictionary
from latentia.models.rbf_lpa.inputs import InputSpace
from latentia.models.rbf_lpa.network import Network
from latentia.models.rbf_lpa.normalised import NormalisedNetwork
from latentia.models.rbf_lpa.pilot import GrowthPilot
from latentia.models.rbf_lpa.second_stage import Prior, second_stage
from latentia.models.rbf_lpa.trained import TrainedRBFLPA


@dataclass(frozen=True)
class Candidate:
    """A whole network, with the state in which the search on the pilot left it."""

    mixture: Mixture[RBFGate]
    theta: Floats
    prior: Prior
    fit: NetworkFit
    membership: Membership
    steps: tuple[GrowthStep, ...]
    shifts: NetworkFit | None = None  # the direct effects
    curves: Network | None = None  # their curved part, which stage 2 holds fixed

    @property
    def frozen(self) -> bool:
        return self.membership.frozen


class Training:
    """Holds the training rows, which the models that it hands out do not."""

    def __init__(
        self,
        path: ProfilePath,
        k: int,
        columns: Sequence[Column],
        nominal: Collection[str] | Coding,
        units: int | None = None,
        frozen: bool = False,
    ) -> None:
        """``nominal`` names the categorical predictors, unless their coding is known already.

        A network has at most ``units`` for each profile.
        """
        self.path, self.k, self.frozen, data = path, k, frozen, path.data
        if not isinstance(nominal, Coding):
            nominal = Coding.learn(columns, data.weights * data.used, nominal)
        self.coding = nominal
        dummies = sum(len(predictor.levels) for predictor in self.coding.nominal)
        inputs = len(self.coding.numeric) + dummies
        if inputs > MOST_INPUTS:
            raise DataError("too-many-inputs", count=inputs, most=MOST_INPUTS)
        self.x = self.coding.encode(columns)[0]  # all of the user's rows
        self.people = Sample(data.rows.y, self.x[data.used], data.rows.weights)
        self.sample = self.people.collapsed()
        fit = path.solution(k)
        self.posteriors = fit.mixture.posteriors(fit.theta, self.sample)[0]

        self.pilot = GrowthPilot.of(self.people, data.design, path.seed)
        rows, most = self.pilot.rows, np.inf if units is None else units * k
        space = InputSpace(self.coding, (None,) * len(self.coding.names))
        if most:  # only units are warped
            space = InputSpace.learn(self.coding, rows.x, rows.weights)
        self.dictionary = Dictionary(space, rows, most)
        self._straight: dict[bool, Growth[Membership]] = {}

    @cached_property
    def logit(self) -> Candidate:
        """The one-step multinomial logit."""
        return self._fitted(partial(self._grown, curved=False), self.frozen)

    @cached_property
    def best(self) -> Candidate:
        """The logit itself, unless some units raise the evidence."""
        return self._fitted(partial(self._grown, curved=True), self.frozen)

    def chosen(self, direct_effects: bool) -> Candidate:
        return self.with_direct_effects(self.best) if direct_effects else self.best

    def with_direct_effects(self, candidate: Candidate) -> Candidate:
        """Go on from ``candidate``, letting the predictors also shift the continuous indicators."""
        return self._fitted(partial(self._shifted, candidate), candidate.frozen)

    def ladder(self, candidate: Candidate) -> list[list[float]]:
        """[units, penalty, predictors, evidence] at each step of the search, the last first."""
        pilot = self.pilot.rows
        jacobian = float(self.path.data.scale.log_jacobian(pilot.y) @ pilot.weights)
        return [
            [
                ceil(self.dictionary.n_units(terms) / self.k),
                self.pilot.weight_effect / variance,
                len({i for term in terms for i in term.predictors}),
                evidence + jacobian,
            ]
            for terms, variance, evidence in reversed(candidate.steps)
        ]

    def rows(self, candidate: Candidate) -> Rows:
        """All the rows, as the candidate's mixture takes them."""
        return self.recoder(candidate)(self.sample)

    def recoder(self, candidate: Candidate) -> Callable[[Sample], Sample]:
        coding = self.coding if candidate.shifts else None
        return partial(_recoded, coding, candidate.curves, self.path.measurement.continuous)

    def loglik(self, candidate: Candidate) -> float:
        """In the indicators' own units."""
        mixture, rows = candidate.mixture, self.rows(candidate)
        loglik = mixture.expect(mixture.unpack(candidate.theta), [rows]).loglik[0]
        return float(loglik) + self.path.data.log_jacobian

    def trained(self, candidate: Candidate) -> TrainedRBFLPA:
        coefficients, family = candidate.mixture.unpack(candidate.theta)
        gate = self.dictionary.basis(candidate.fit.terms).network(coefficients[0])
        members = self.posteriors * self.sample.weights[:, None]
        first = NormalisedNetwork.naive_bayes(self.coding, gate.predictors, self.sample.x, members)
        profiles = self.path.measurement, self.path.measurement.describe(family)
        return TrainedRBFLPA(self.coding, gate, first, *profiles, candidate.curves)

    def with_gate(self, candidate: Candidate, fit: NetworkFit) -> Candidate:
        """The same, but for the gate's terms, ready for stage 2."""
        return self._assembled(fit, candidate.membership, candidate.steps, candidate.shifts)

    @property
    def _n(self) -> float:
        return self.sample.n

    def _fitted(self, search: Callable[[bool], Candidate], frozen: bool) -> Candidate:
        """If a profile collapses in stage 2, all are frozen and the search begins again."""
        start = search(frozen)
        theta, sound = second_stage(start.mixture, start.theta, [self.rows(start)], start.prior)
        return replace(start, theta=theta) if sound[0] else self._fitted(search, True)

    def _grown(self, frozen: bool, curved: bool) -> Candidate:
        if frozen not in self._straight:
            start = Growth.of(self._membership(frozen), self.dictionary, self.pilot.clusters)
            self._straight[frozen] = start.grown(curved=False)
        growth = self._straight[frozen]
        if curved and self.dictionary.n_units((larger := growth.grown(curved)).fit.terms):
            growth = larger
        return self._assembled(growth.fit, growth.response, growth.steps)

    def _shifted(self, candidate: Candidate, frozen: bool) -> Candidate:
        membership = (
            candidate.membership if frozen == candidate.frozen else self._membership(frozen)
        )
        response = Shifts(membership, candidate.fit.outputs, self.path.measurement)
        growth = Growth.of(response, self.dictionary, self.pilot.clusters).grown(curved=True)
        # To convergence, since stage 2 holds the curves fixed.
        response, gate, shifts = Alternation(growth.response, candidate.fit, growth.fit).settled()
        return self._assembled(gate, response.membership, candidate.steps, shifts)

    def _membership(self, frozen: bool) -> Membership:
        fit, shares = self.path.solution(self.k), self.sample.weights @ self.posteriors
        theta = fit.theta if frozen else fit.mixture.off_the_boundary(fit.theta, self.sample)
        profiles = fit.mixture.family, fit.mixture.unpack(theta)[1]
        return Membership(*profiles, self.pilot.rows, shares, frozen)

    def _assembled(
        self,
        fit: NetworkFit,
        membership: Membership,
        steps: tuple[GrowthStep, ...],
        shifts: NetworkFit | None = None,
    ) -> Candidate:
        """The pilot's networks as one mixture of all rows."""
        n, effect, basis = self._n, self.pilot.weight_effect, self.dictionary.basis(fit.terms)
        sds = np.sqrt(np.tile(fit.variances[0, fit.owners], self.k - 1) / effect)
        matrix = information(fit.features, membership.curvature(fit.outputs))
        root = covariance_root(matrix * (n / membership.rows.n), sds[None])[0] * sds

        family, slopes, variances, curves = membership.mixture.family, [], [], None
        profiles = family.pack(membership.params)[0]
        if shifts:
            slopes, variances = self._slopes(shifts)
            family = self.path.family(self.k, regressors=slopes.shape[1])
            curves = self.dictionary.basis(shifts.terms).network(shifts.weights[:, 0]).curved_part()
        precisions = effect / np.maximum(np.ravel(variances), VARIANCES[0] ** 2)
        errors = np.full(len(profiles), 0 if membership.frozen else n**-0.5)
        prior = Prior(
            np.r_[sds**-2, np.zeros(len(profiles)), precisions],
            root,
            np.r_[errors, (n + precisions) ** -0.5],
        )
        theta = np.r_[fit.weights.ravel(), profiles, np.ravel(slopes)][None]
        mixture = Mixture(RBFGate(self.k, basis.size - 1, basis), family)
        return Candidate(mixture, theta, prior, fit, membership, steps, shifts, curves)

    def _slopes(self, shifts: NetworkFit) -> tuple[Floats, Floats]:
        """The straight direct effects and their priors' variances: (indicators, regressors)."""
        widths = [block.shape[1] for block in self.coding.blocks(self.x[:0])]
        owner = np.repeat(np.arange(len(widths)), widths)
        slopes, variances = np.zeros((2, len(shifts.weights), len(owner)))
        for t, term in enumerate(shifts.terms, 1):
            if not (term.width or term.is_gap):
                own = np.isin(owner, term.predictors)
                slopes[:, own] += shifts.weights[:, 0, shifts.owners == t]
                variances[:, own] += shifts.variances[:, [t]]
        return slopes, variances


def _recoded(
    coding: Coding | None, curves: Network | None, continuous: list[int], sample: Sample
) -> Sample:
    """Straight direct effects see their regressors after the indicators. Curved ones come off."""
    y = np.hstack([sample.y, coding.regressors(sample.x) if coding else sample.x[:, :0]])
    if curves:
        y[:, continuous] -= curves.outputs(sample.x)
    return Sample(y, sample.x, sample.weights)
