"""How well people can be assigned to classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from latentia.data.chunked.arrays import each, kept, total
from latentia.engine.latent import LatentModel
from latentia.engine.protocols import Floats, Integers
from latentia.engine.sample import Sample
from latentia.inference.information import Information


@dataclass(frozen=True)
class Classification:
    """Everyone is assigned to their most probable class. A class nobody is assigned to gets NaN."""

    posteriors: Floats
    weights: Floats

    @classmethod
    def of(cls, model: Information) -> "Classification":
        posteriors = each(model.mixture.posteriors, model.theta, model.sample)[0]
        return cls(posteriors, model.sample.weights)

    @cached_property
    def assigned(self) -> Integers:
        return kept(each(np.argmax, self.posteriors, 1))

    @cached_property
    def joint(self) -> Floats:
        """Expected counts, with latent classes in rows and assigned classes in columns."""
        return total(_joint, self.posteriors, self.weights, self.assigned)

    @property
    def estimated_shares(self) -> Floats:
        return self.joint.sum(axis=1) / self.joint.sum()

    @property
    def assigned_shares(self) -> Floats:
        return self.joint.sum(axis=0) / self.joint.sum()

    @property
    def errors(self) -> Floats:
        """P(assigned class | latent class), latent classes in rows: what corrections use."""
        return self.joint / self.joint.sum(axis=1, keepdims=True)

    @property
    @np.errstate(all="ignore")
    def average_posteriors(self) -> Floats:
        """P(latent class | assigned class), assigned classes in rows."""
        return (self.joint / self.joint.sum(axis=0)).T

    @property
    @np.errstate(all="ignore")
    def odds_correct(self) -> Floats:
        """The odds of a correct assignment, over those of a guess from the shares (Nagin)."""
        right, shares = np.diag(self.average_posteriors), self.estimated_shares
        return right / (1 - right) / (shares / (1 - shares))

    @property
    def correctable(self) -> bool:
        return are_correctable(self.errors)


def matched(mixture: LatentModel, theta: Floats, rows: Sample, original: Floats) -> Floats:
    """Renumber the components to hold most of the same people as in the ``original`` posteriors."""
    k, posteriors = mixture.n_components, mixture.posteriors(theta, rows)[0]
    overlap = (original.T * rows.weights).reshape(k, -1) @ posteriors.T.reshape(k, -1).T
    order = scipy.optimize.linear_sum_assignment(overlap, maximize=True)[1]
    return mixture.relabelled(theta, order)


def _joint(posteriors: Floats, weights: Floats, assigned: Integers) -> Floats:
    return (posteriors.T * weights) @ np.eye(posteriors.shape[1])[assigned]


def are_correctable(errors: Floats) -> bool:
    """Whether assignments tell the classes apart at all, which every correction needs."""
    return bool(np.isfinite(errors).all() and np.linalg.svd(errors, compute_uv=False)[-1] > 0.01)
