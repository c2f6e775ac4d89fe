"""Draws of the gate's weights, whose spread gives the bands of its curves.

A bootstrap of a penalised fit shows its variance, and neither the penalty's bias nor that of a
curve too slight to have been found. So each resample is pulled towards a draw from the prior, which
makes the spread a posterior's (Nychka, 1988), and may also bend a little in every predictor.
"""

from dataclasses import dataclass

import numpy as np

from latentia.engine.batches import Batch
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.gates.rbf import RBFGate
from latentia.inference.design import Design
from latentia.models.rbf_lpa.growth.screening import TermScreen
from latentia.models.rbf_lpa.growth.search import MOST_FEATURES
from latentia.models.rbf_lpa.growth.terms import Term
from latentia.models.rbf_lpa.second_stage import Prior, second_stage
from latentia.models.rbf_lpa.training import Candidate, Training

RESERVE = 30.0  # over the people, the variance of a bend that the search would just miss
CATEGORY_RESERVE = 1.0  # the variance of a category's logits, which only a rare one leaves open
TOLERANCE = 1e-6  # per person


@dataclass(frozen=True)
class Retraining:
    """``theta`` is the trained network's, with zeros for the bends that it does not have."""

    mixture: Mixture[RBFGate]
    theta: Floats
    prior: Prior
    people: Sample
    design: Design
    stretch: float  # since a fit to the clusters' own predictors hides part of their spread

    @classmethod
    def of(cls, training: Training, candidate: Candidate, design: Design) -> "Retraining":
        dictionary, fit = training.dictionary, candidate.fit
        screen = TermScreen(candidate.membership, fit, training.pilot.clusters)
        for i in training.trained(candidate).kept:
            is_numeric = i < len(training.coding.numeric)
            features = dictionary.features(term := Term((i,), float(is_numeric)))
            if len(features) and len(fit.features) < 2 * MOST_FEATURES:
                bend = RESERVE * screen.prospect(features).design_effect / dictionary.rows.n
                fit = fit.added(term, features, bend if is_numeric else CATEGORY_RESERVE)
        larger, split = training.with_gate(candidate, fit), candidate.mixture.gate.n_parameters
        weights = candidate.theta[0, :split].reshape(training.k - 1, -1)
        weights = np.pad(weights, [(0, 0), (0, len(fit.features) - weights.shape[1])])
        theta = np.r_[weights.ravel(), candidate.theta[0, split:]][None]
        people = training.recoder(candidate)(training.people)
        spent = design.cluster_level(candidate.mixture.gate.prepare(people.x)[1:].T.round(9))
        stretch = np.sqrt(design.shrinkage(min(spent, round(candidate.fit.effective.sum()))))
        return cls(larger.mixture, theta, larger.prior, people, design, stretch)

    def __call__(self, batch: Batch) -> Floats:
        """The gate's parameters for each resample on which no profile collapsed."""
        rng, gate = batch.rng(), self.mixture.gate
        samples = [self.people.reweighted(self.design.resampled(rng)) for _ in range(batch.size)]
        sds = self.prior.precisions[: gate.n_parameters].reshape(gate.n_components - 1, -1) ** -0.5
        sds *= np.sqrt(self.design.weight_effect)  # by which stage 2 narrows the prior
        sds[:, 0] = 0  # the bias is hardly penalised
        centres = np.zeros((batch.size, self.theta.size))
        centres[:, : sds.size] = rng.normal(0, sds.ravel(), (batch.size, sds.size))
        theta, sound = second_stage(
            self.mixture, self.theta, samples, self.prior, centres, TOLERANCE
        )
        return (self.theta + self.stretch * (theta - self.theta))[sound, : gate.n_parameters]
