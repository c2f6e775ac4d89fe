"""The assigned classes as a three-step analysis sees them, with errors that are estimates too."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from latentia.data.chunked.arrays import each, kept, looked_up, total
from latentia.engine.latent import LatentModel
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.engine.sample import Sample
from latentia.inference.classification import Classification, are_correctable
from latentia.inference.design import Design
from latentia.inference.information import Information
from latentia.inference.uncertainty import AsymptoticCovariance, Influence


@dataclass(frozen=True)
class ThirdStep:
    """Some people's ``assigned`` classes. ``errors`` is P(assigned | latent), latent in rows."""

    assigned: Integers
    errors: Floats
    shares: Floats
    design: Design
    first_step: Influence | None = None  # everyone's, on the flattened ``errors``
    units: Integers | None = None  # of each of these people, among those of the first step

    @classmethod
    def of(cls, model: Information, classes: Classification) -> "ThirdStep":
        """The errors are those of the people to whom ``classes`` gives a weight."""
        influence = _count_influence(model, classes)
        return cls.of_counts(classes.assigned, classes.joint, influence, model.design)

    @classmethod
    def of_counts(
        cls, assigned: Integers, joint: Floats, influence: Floats, design: Design
    ) -> "ThirdStep":
        """From the counts of latent by assigned class, and each row's influence on them."""
        sizes = joint.sum(axis=1, keepdims=True)
        errors = joint / sizes
        centred = each(lambda rows: _of_shares(rows, errors, sizes), influence)
        first_step = Influence(design.root(centred), design)
        rows = each(lambda rows: np.arange(len(rows)), assigned)  # which may be in chunks
        units = rows if design.cluster is None else design.units
        return cls(assigned, errors, sizes[:, 0] / sizes.sum(), design, first_step, units)

    @classmethod
    def certain(cls, assigned: Integers, k: int, design: Design) -> "ThirdStep":
        """Assignments taken at face value."""
        shares = total(np.bincount, assigned, design.weights, k) / design.n
        return cls(assigned, np.eye(k), shares, design)

    @property
    def k(self) -> int:
        return len(self.errors)

    @property
    def correctable(self) -> bool:
        return are_correctable(self.errors)

    @cached_property
    def bch_weights(self) -> Floats:
        """Each person's weight in each class. Some are negative, and must stay so."""
        return looked_up(np.linalg.inv(self.errors), self.assigned)

    @cached_property
    def sizes(self) -> Floats:
        """Of the classes, by those weights."""
        return self.design.weights @ self.bch_weights

    @cached_property
    def counts(self) -> Floats:
        """The people who are assigned to each class."""
        return total(np.bincount, self.assigned, self.design.frequency, self.k)

    @property
    def latent_given_assigned(self) -> Floats:
        """Assigned classes in rows."""
        joint = self.errors.T * self.shares
        return joint / np.maximum(joint.sum(axis=1, keepdims=True), 1e-300)

    def take(self, rows: Booleans) -> "ThirdStep":
        units = None if self.units is None else self.units[rows]
        design = self.design.take(rows)
        return replace(self, assigned=self.assigned[rows], design=design, units=units)

    def within(self, classes: list[int]) -> "ThirdStep":
        """The people assigned to ``classes``, where the other classes have next to no members."""
        if len(classes) == self.k:
            return self
        step, cells = self.take(each(np.isin, self.assigned, classes)), np.ix_(classes, classes)
        left, first, k = self.errors[cells].sum(axis=1, keepdims=True), self.first_step, self.k
        errors, shares = self.errors[cells] / left, self.shares[classes]
        if first:
            root = each(lambda rows: rows.reshape(-1, k, k)[:, *cells], first.root)
            first = replace(first, root=each(_of_shares, root, errors, left))
        assigned = each(np.searchsorted, classes, step.assigned)
        return ThirdStep(assigned, errors, shares / shares.sum(), step.design, first, step.units)

    def present(self) -> list[int]:
        """The classes that have members here, and not only people assigned to them by mistake."""
        members, design, sizes = self.bch_weights, self.design, self.sizes
        noise = np.sqrt(np.maximum(design.weight_powers[0] @ (members * (members - 1)), 0))
        as_expected = sizes > self.shares * design.n / 2
        return np.flatnonzero((self.counts > 1) & (as_expected | (sizes > 3 * noise))).tolist()

    def corrected(self, normal: AsymptoticCovariance, sensitivity: Floats) -> AsymptoticCovariance:
        """Add the sampling error of ``errors`` to a sandwich that takes them as known.

        ``sensitivity`` is the parameters' derivative by them, shape (k * k, parameters).
        """
        if self.first_step is None or self.units is None or normal.influence is None:
            return normal
        root = self.first_step.root @ sensitivity
        if self.design.strata and (people := normal.influence.people):
            # A stratum is centred over all of its units, so those who are absent here take part.
            sums = np.zeros_like(root)
            np.add.at(sums, self.units, people[0] * self.design.weights[:, None])
            root += self.first_step.design.root_of_sums(sums)
        else:
            root = kept(each(_with_added, root, self.units, normal.influence.root, otherwise=root))
        influence = Influence(root, self.first_step.design, self.design.df, normal.influence.people)
        return AsymptoticCovariance(normal.theta, influence.covariance, normal.flat, influence)


def _of_shares(influence: Floats, shares: Floats, sizes: Floats) -> Floats:
    """From each row's influence on a table of counts to that on the ``shares`` of its lines."""
    centred = (influence - shares * influence.sum(axis=2, keepdims=True)) / sizes
    return centred.reshape(len(centred), -1)


def _with_added(root: Floats, units: Integers, added: Floats) -> Floats:
    root = root.copy()
    root[np.unique(units)] += added
    return root


def _count_influence(model: Information, classes: Classification) -> Floats:
    """Each person acts on the counts directly, and through the parameters of the classes."""
    k, posteriors = len(classes.errors), classes.posteriors * (classes.weights > 0)[:, None]
    direct = posteriors[:, :, None] * looked_up(np.eye(k), classes.assigned)[:, None]
    given = model.mixture, model.theta, model.sample, model.scores, direct
    through = model.observed.covariance @ total(_count_slopes, *given).T
    return each(lambda own, rows: own + rows.reshape(own.shape), direct, model.scores @ through)


def _count_slopes(
    mixture: LatentModel, theta: Floats, sample: Sample, scores: Floats, direct: Floats
) -> Floats:
    """A posterior's derivative is itself, times the score in its class less the person's score."""
    k = direct.shape[1]
    slopes = -(direct.reshape(-1, k * k).T * sample.weights) @ scores
    for cell, (latent, assigned) in enumerate(np.ndindex(k, k)):
        if (rows := direct[:, latent, assigned] > 0).any():
            members = np.outer(direct[rows, latent, assigned], np.eye(k)[latent])
            part = Sample(sample.y[rows], sample.x[rows], sample.weights[rows], members)
            slopes[cell] += mixture.gradient(theta, [part])[1][0]
    return slopes
