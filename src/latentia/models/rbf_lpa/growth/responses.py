"""What networks are grown for: membership of the profiles, and shifts of the indicators."""

from collections.abc import Iterator
from copy import copy
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from scipy.linalg import helmert

from latentia.engine.algebra import softmax_in_place
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Booleans, Family, Floats, Pass
from latentia.engine.sample import Sample
from latentia.gates.constant import ConstantGate
from latentia.models.mixture.measurement import Measurement

EM_STEPS = 3  # of the profiles, for each step of a network
LEAST_RETAINED = 0.2  # of the information that known membership would give


class Membership:
    """The mixture's likelihood. The outputs are contrasts of the profiles' logits."""

    bias_variance = 100.0

    def __init__(
        self, family: Family, params: Any, rows: Sample, shares: Floats, frozen: bool
    ) -> None:
        k = family.n_components
        self.mixture, self.params, self.frozen = Mixture(ConstantGate(k), family), params, frozen
        self.contrasts, self.shape = helmert(k), (1, k - 1)
        self.rows, self.densities = rows, self._densities(rows)
        self.retained = self._retained(self.contrasts @ np.log(np.maximum(shares, 1e-9)))

    def probabilities(self, outputs: Floats) -> tuple[Floats, Floats, Floats]:
        """The priors and the posteriors, shape (profiles, rows), and the rows' log-likelihoods."""
        priors = self.contrasts.T @ outputs[0]
        posteriors = priors + self.densities
        return priors, posteriors, softmax_in_place(posteriors) - softmax_in_place(priors)

    def at(self, outputs: Floats) -> tuple[float, Floats]:
        (priors, posteriors, logliks), weights = self.probabilities(outputs), self.rows.weights
        return float(logliks @ weights), (self.contrasts @ (posteriors - priors) * weights)[None]

    def curvature(self, outputs: Floats) -> Floats:
        """That of known membership, less what overlapping profiles hide.

        Unlike the outer product of the rows' gradients, it does not vanish when the gate overfits.
        """
        softmax_in_place(priors := self.contrasts.T @ outputs[0])
        squares, means = (self.retained[:, None] * self.retained) @ priors, self.retained @ priors
        return ((squares - means[:, None] * means) * self.rows.weights)[None]

    def separately(self, outputs: Floats) -> tuple[Floats, Floats, float]:
        """Each profile against the rest. The K of them say as much as K - 1 contrasts."""
        (priors, posteriors, _), weights = self.probabilities(outputs), self.rows.weights
        own = self.contrasts.T @ self.retained
        variances = np.maximum(own**2 @ priors - (own @ priors) ** 2, 1e-12)
        slopes = (posteriors - priors) * weights
        return slopes[None], (variances * weights)[None], 1 - 1 / len(priors)

    def adapt(self, outputs: Floats, effective: Floats) -> None:
        if not self.frozen:
            self.follow(self.rows, outputs)

    def follow(self, rows: Sample, outputs: Floats) -> None:
        """Take other answers of the same people, and let the profiles move towards them."""
        family, logits = self.mixture.family, self.contrasts.T @ outputs[0]
        for _ in range(0 if self.frozen else EM_STEPS):
            params = family.improve(self.params, self._statistics(rows, logits))
            if not family.valid(params)[0]:
                break
            self.params = params
        self.rows, self.densities = rows, self._densities(rows)

    def _passes(self, rows: Sample) -> Iterator[Pass]:
        gate, family = self.mixture.gate, self.mixture.family
        natural, blocks = family.natural(self.params), rows.blocks(gate, family, np.float64)
        return (family.forward(natural, block.family_features) for block in blocks)

    def _densities(self, rows: Sample) -> Floats:
        return np.hstack([forward.log_density[0] for forward in self._passes(rows)])

    def _statistics(self, rows: Sample, logits: Floats) -> Floats:
        low, parts = 0, []
        for joint, statistics in self._passes(rows):
            own, low = slice(low, low + joint.shape[-1]), low + joint.shape[-1]
            joint += logits[:, own]
            softmax_in_place(joint, rows.weights[own])
            parts.append(statistics(joint))
        return reduce(add, parts)

    def _retained(self, outputs: Floats) -> Floats:
        """T such that T Cov(membership) T′ is the observed information, without predictors."""
        weights, contrasts = self.rows.weights, self.contrasts
        both = self.probabilities(np.tile(outputs[:, None], (1, 1, len(weights))))[:2]
        complete, missing = (
            contrasts @ (np.diag(p @ weights) - (p * weights) @ p.T) @ contrasts.T for p in both
        )
        values, vectors = np.linalg.eigh(complete)
        root = vectors * np.sqrt(np.maximum(values, 1e-9))
        inverse = np.linalg.inv(root)
        lost, axes = np.linalg.eigh(inverse @ missing @ inverse.T)
        kept = np.sqrt(np.clip(1 - lost, LEAST_RETAINED, 1))
        return root @ (axes * kept) @ axes.T @ inverse @ contrasts


class Shifts:
    """EM's weighted least squares for direct effects: one problem for each continuous indicator.

    The targets are what each person's own profile leaves over, so a curve in membership alone
    leaves nothing to find. ``gate`` is the outputs of the network for membership.
    """

    bias_variance = 0.0  # the profiles' means are the bias

    def __init__(self, membership: Membership, gate: Floats, measurement: Measurement) -> None:
        self.membership, self.gate, self.measurement = membership, gate, measurement
        self.rows, self.shape = membership.rows, (len(measurement.continuous), 1)
        self.gaps = np.isnan(y := self.rows.y.T[measurement.continuous].copy())
        self.y, self.answered = np.nan_to_num(y), ~self.gaps * self.rows.weights
        self._aim(np.zeros((self.shape[0], len(self.rows))), np.zeros(self.shape[0]))

    def at(self, outputs: Floats) -> tuple[float, Floats]:
        errors = self.targets - outputs
        slopes = errors * self.precisions
        return -np.vdot(slopes, errors) / 2, slopes

    def curvature(self, outputs: Floats) -> Floats:
        return self.precisions[:, None]

    def separately(self, outputs: Floats) -> tuple[Floats, Floats, float]:
        return self.at(outputs)[1], self.precisions, 1.0

    def adapt(self, outputs: Floats, effective: Floats) -> None:
        y = self.rows.y.copy(order="F")
        y[:, self.measurement.continuous] -= outputs[:, 0].T
        self.membership = copy(self.membership)  # which a copy of this response may share
        self.membership.follow(Sample(y, self.rows.x, self.rows.weights), self.gate)
        self._aim(outputs[:, 0], effective)

    def _aim(self, shifts: Floats, effective: Floats) -> None:
        """The profiles' variances fall short by the share of the rows that fitting used up."""
        posteriors, weights = self.membership.probabilities(self.gate)[1], self.rows.weights
        means, covariances = (part[0] for part in self.measurement.moments(self.membership.params))
        each, gaps, answered = 1 / np.diagonal(covariances, 0, 1, 2), self.gaps, self.answered
        precisions, counted = each.T @ posteriors, answered
        left = np.maximum(1 - effective / answered.sum(axis=1), 0.01)[:, None]
        self.targets = ((self.y - (each * means).T @ posteriors / precisions) * ~gaps)[:, None]
        if covariances[:, ~np.eye(len(gaps), dtype=bool)].any() and gaps.any():
            # A gap speaks through the answers that covary with it, as far as they explain it.
            pooled = np.average(covariances, 0, posteriors @ weights)
            expected, explained = _regressed(self.targets[:, 0] - shifts, gaps, pooled)
            self.targets[:, 0][gaps] = (shifts + expected / np.maximum(explained, 1e-9))[gaps]
            counted = np.where(gaps, explained * weights, answered)
        self.precisions = (precisions * counted * left)[:, None]


def _regressed(errors: Floats, gaps: Booleans, covariance: Floats) -> tuple[Floats, Floats]:
    """The expected errors given those that are seen, and the shares of variance so explained."""
    patterns, own = np.unique(~gaps.T, axis=0, return_inverse=True)
    seen = np.where(patterns[:, None] & patterns[..., None], covariance, np.eye(len(covariance)))
    slopes = np.linalg.solve(seen, covariance * patterns[..., None])
    explained = (slopes * covariance).sum(axis=1) / covariance.diagonal()
    expected = sum(slopes[own, j].T * row for j, row in enumerate(errors))
    return np.asarray(expected), explained[own].T
