"""The weights and penalties of a network of given terms, and its Laplace evidence.

Each term's weights have a normal prior with one variance τ. With D the diagonal of the roots of
those, and H the information, the weights in units of their priors have the covariance
S = (I + DHD)⁻¹, and

    evidence = loglik - ½ Σ weight² / τ + ½ log det S

A response may be several separate problems on the same features, each with its own variances. So
arrays have the leading axes (problems, outputs).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.models.rbf_lpa.growth.terms import Term

VARIANCES = 1e-6, 400.0
TOLERANCE = 0.1  # in evidence, and as much again for every 20 effective parameters
SMALL = 300  # weights; with fewer, tuning is cheap beside summing the information


class Response(Protocol):
    """A log-likelihood of the network's outputs, which have shape (problems, outputs, rows)."""

    shape: tuple[int, int]
    bias_variance: float

    def at(self, outputs: Floats) -> tuple[float, Floats]:
        """The log-likelihood, and its derivative for each output."""
        ...

    def curvature(self, outputs: Floats) -> Floats:
        """Each row's information, shape (problems, outputs, outputs, rows)."""
        ...

    def separately(self, outputs: Floats) -> tuple[Floats, Floats, float]:
        """Derivatives and informations as if outputs were independent, and what each counts."""
        ...

    def adapt(self, outputs: Floats, effective: Floats) -> None:
        """Improve whatever else the likelihood depends on."""
        ...


@dataclass(frozen=True)
class NetworkFit:
    """The bias is term 0 of the arrays. A variance of 0 takes a term out of one problem."""

    terms: tuple[Term, ...]
    features: Floats  # (features, rows)
    owners: Integers  # each feature's term
    variances: Floats  # (problems, 1 + terms)
    weights: Floats  # (problems, outputs, features)
    effective: Floats  # parameters of each problem
    evidence: float = -np.inf
    # In units of the priors: the weights, and the root of their covariance.
    posterior: tuple[Floats, ...] = ()

    @classmethod
    def empty(cls, response: Response, rows: int) -> "NetworkFit":
        problems, outputs = response.shape
        variances = np.full((problems, 1), response.bias_variance)
        owners, weights = np.zeros(1, dtype=np.intp), np.zeros((problems, outputs, 1))
        return cls((), np.ones((1, rows)), owners, variances, weights, np.zeros(problems))

    @cached_property
    def outputs(self) -> Floats:
        return self.weights @ self.features

    @property
    def penalty(self) -> float:
        variances = self.variances[:, None, self.owners]
        return float((self.weights**2 / np.where(variances > 0, variances, np.inf)).sum() / 2)

    def support(self) -> Floats:
        """The evidence that each term adds to each problem, once they are `tuned`."""
        scaled, root = self.posterior
        owners = np.tile(self.owners, self.weights.shape[1])
        terms = (owners == t for t in range(1, self.variances.shape[1]))
        return np.column_stack([_support(root[:, :, own], scaled[:, own]) for own in terms])

    def added(self, term: Term, features: Floats, variances: Floats | float) -> "NetworkFit":
        return NetworkFit(
            (*self.terms, term),
            np.vstack([self.features, features]),
            np.r_[self.owners, np.full(len(features), len(self.terms) + 1)],
            np.column_stack([self.variances, np.broadcast_to(variances, len(self.variances))]),
            np.pad(self.weights, [(0, 0), (0, 0), (0, len(features))]),
            self.effective,
        )

    def without(self, t: int, problems: Booleans) -> "NetworkFit":
        variances = self.variances.copy()
        variances[problems, t] = 0
        weights = self.weights * (variances[:, None, self.owners] > 0)
        if variances[:, t].any():
            return replace(self, variances=variances, weights=weights)
        kept, terms = self.owners != t, self.terms[: t - 1] + self.terms[t:]
        owners, variances = (self.owners - (self.owners > t))[kept], np.delete(variances, t, 1)
        features, weights = self.features[kept], weights[..., kept]
        return NetworkFit(terms, features, owners, variances, weights, self.effective)


def tuned(response: Response, fit: NetworkFit, adapt: bool = False, steps: int = 25) -> NetworkFit:
    """Alternate Fisher scoring of the weights with MacKay's (1992) update of the variances."""
    (problems, n_outputs, size), features = fit.weights.shape, fit.features
    owners = np.tile(fit.owners, n_outputs)
    member = np.eye(fit.variances.shape[1])[owners]
    variances, updated, effective = fit.variances, fit.variances, fit.effective
    weights, outputs, evidence = fit.weights.reshape(problems, -1), fit.outputs, -np.inf
    here = None
    for _ in range(steps):
        if adapt:
            response.adapt(outputs, effective)
        loglik, slopes = response.at(outputs) if adapt or not here else here
        matrix = information(features, response.curvature(outputs))
        pull = (slopes @ features.T).reshape(problems, -1) + np.vecdot(matrix, weights[:, None])
        for _ in range(3 if len(owners) < SMALL else 1):
            variances, sds = updated, np.sqrt(updated[:, owners])
            root = covariance_root(matrix, sds)
            scaled = (np.vecdot(root, (sds * pull)[:, None])[:, None] @ root)[:, 0]
            determined = (1 - np.einsum("pij,pij->pj", root, root)) @ member
            factor = np.clip(scaled**2 @ member / np.maximum(determined, 1e-12), 0.1, 10)
            updated = np.where(variances > 0, np.clip(variances * factor, *VARIANCES), 0)
            updated[:, 0] = response.bias_variance
        effective = determined.sum(axis=1)

        precisions = np.divide(1, sds**2, out=np.zeros_like(sds), where=sds > 0)
        start, move = weights, sds * scaled - weights
        before = loglik - np.vdot(precisions * start, start) / 2
        for halvings in range(12):
            weights = start + move / 2**halvings
            outputs = weights.reshape(problems, n_outputs, size) @ features
            here = response.at(outputs)
            value = here[0] - np.vdot(precisions * weights, weights) / 2
            if value >= before - 1e-9:
                break
        last, evidence = evidence, value + np.log(np.diagonal(root, axis1=1, axis2=2)).sum()
        if abs(evidence - last) < TOLERANCE * (1 + effective.sum() / 20):
            break
    found = variances, weights.reshape(fit.weights.shape), effective, float(evidence)
    return NetworkFit(fit.terms, features, fit.owners, *found, (scaled, root))


def information(features: Floats, curvature: Floats) -> Floats:
    """Σ over the rows of curvature ⊗ features features′, for each problem."""
    (problems, outputs, *_), size = curvature.shape, len(features)
    matrix = np.empty((problems, outputs, size, outputs, size))
    for block, rows in zip(matrix, curvature, strict=True):
        for i in range(outputs):
            scaled = features * np.sqrt(np.maximum(rows[i, i], 0))
            block[i, :, i] = scaled @ scaled.T  # which NumPy does in half the time
            for j in range(i):
                block[i, :, j] = block[j, :, i] = (features * rows[i, j]) @ features.T
    return matrix.reshape(problems, outputs * size, outputs * size)


def covariance_root(matrices: Floats, sds: Floats) -> Floats:
    """A lower triangle R with R′R = S, for each problem's information and prior deviations."""
    if not (roots := np.empty_like(matrices)).size:
        return roots
    for root, matrix, sd in zip(roots, matrices, sds, strict=True):
        scaled = matrix * sd * sd[:, None]
        # The second part outweighs rounding, where millions of people meet redundant features.
        scaled.flat[:: len(sd) + 1] = 1 + scaled.diagonal() * (1 + 1e-11)
        root[:] = dtrtri(dpotrf(scaled.T, overwrite_a=1)[0], overwrite_c=1)[0].T
    return roots


def _support(root: Floats, scaled: Floats) -> Floats:
    """The log of the prior over the posterior density at zero, which is the Bayes factor."""
    covariance = root.mT @ root
    distance = np.vecdot(scaled, np.linalg.solve(covariance, scaled[..., None])[..., 0])
    return (distance + np.linalg.slogdet(covariance)[1]) / 2
