"""A few made-up people who stand for a sample's predictors, since a model holds nobody's row."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy.special import softmax

from latentia.data.predictors import Coding, Nominal
from latentia.engine.protocols import Floats, Integers
from latentia.engine.sample import Sample
from latentia.models.rbf_lpa.trained import TrainedRBFLPA

SIZE = 32
CANDIDATES = 600
NEIGHBOURS = 5  # people who are blended into one
# Matching the predictors' mean ranks and shares counts 1 in choosing the weights.
STRICTNESS = 1e4  # matching the mean probabilities
EVENNESS = 0.3  # keeping the weights equal


class Background(NamedTuple):
    """Rows of the coded predictors that the gate sees, and weights that add up to 1."""

    x: Floats
    weights: Floats

    @classmethod
    def of(cls, trained: TrainedRBFLPA, sample: Sample, mean: Floats | None = None) -> "Background":
        """Spread like ``sample``, gaps included, and weighted to its ``mean`` probabilities."""
        rng, coding = np.random.default_rng(0), trained.coding.subset(trained.kept)
        priors, people = partial(priors_of_kept, trained), sample.thinned(CANDIDATES, rng)
        real, shares = people.x[:, trained.kept], people.weights / people.n
        place = partial(_places, coding, real)
        made_up = _blended(coding, real, place(real), rng)
        x = made_up[_representatives(made_up, real, shares, place, priors)]
        if mean is None:
            mean = np.average(trained.priors(sample.x), axis=0, weights=sample.weights)
        usual = np.average(place(sample.x[:, trained.kept]), axis=0, weights=sample.weights)
        return cls(x, _calibrated(np.hstack([STRICTNESS * (priors(x) - mean), place(x) - usual])))

    @classmethod
    def without_sample(cls, trained: TrainedRBFLPA) -> "Background":
        """For a model that was saved without one.

        Its stage-1 gate is a rough density of the predictors, with a unit for each profile.
        """
        rng, coding = np.random.default_rng(0), trained.coding.subset(trained.kept)
        first = trained.first_stage_gate
        shares, logits = softmax(first.biases[:, 0]), first.logits
        units = rng.choice(len(shares), CANDIDATES, p=shares)
        columns = list(rng.normal(first.centres[units], np.exp(-first.log_precisions[units] / 2)).T)
        for j, numeric in enumerate(coding.numeric):
            ends = (np.array([numeric.low, numeric.high]) - numeric.mean) / numeric.sd
            columns[j] = columns[j].clip(*ends)
        for nominal in coding.nominal:
            own, logits = np.hsplit(logits, [len(nominal.shares)])
            noisy = own[units] + np.log(nominal.shares) + rng.gumbel(size=own[units].shape)
            columns.append(noisy.argmax(axis=1) if nominal.shares else np.full(len(units), np.nan))
        x = np.zeros((len(units), len(trained.coding.names)))
        x[:, trained.kept] = np.transpose(columns)
        return cls.of(trained, Sample(x[:, :0], x), shares)

    def record(self) -> dict[str, Any]:
        rows = [[None if np.isnan(value) else value for value in row] for row in self.x.tolist()]
        return {"x": rows, "weights": self.weights}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Background":
        return cls(np.array(record["x"], float), np.array(record["weights"], float))


def priors_of_kept(trained: TrainedRBFLPA, kept: Floats) -> Floats:
    """The probabilities, given only the columns that the gate sees."""
    x = np.zeros((len(kept), len(trained.coding.names)))
    x[:, trained.kept] = kept
    return trained.priors(x)


def _places(coding: Coding, real: Floats, x: Floats) -> Floats:
    """Coordinates in which to compare rows: dummies, and ranks, which skew cannot distort."""
    parts = [np.isnan(x) / 2]
    for predictor, column, known in zip(coding.coded, x.T, np.sort(real, axis=0).T, strict=True):
        if isinstance(predictor, Nominal):
            parts.append(np.equal.outer(column, np.arange(len(predictor.levels))) / 2)
        elif len(known := known[~np.isnan(known)]):
            ranks = known.searchsorted(column) + known.searchsorted(column, "right")
            parts.append(np.where(np.isnan(column), 0.5, ranks / (2 * len(known)))[:, None])
    return np.hstack(parts)


def _blended(coding: Coding, real: Floats, places: Floats, rng: np.random.Generator) -> Floats:
    """Around each person, a row whose columns come from their nearest neighbours in turn.

    Each number is first replaced by the mean of those next to it in size, so it is nobody's own.
    """
    blurred, count = real.copy(), min(NEIGHBOURS, len(real))
    for column in blurred.T[: len(coding.numeric)]:
        order = column.argsort(kind="stable")[: np.count_nonzero(~np.isnan(column))]
        for group in np.array_split(order, max(len(order) // NEIGHBOURS, 1)):
            column[group] = column[group].sum() / max(len(group), 1)
    nearest = scipy.spatial.distance.cdist(places, places).argsort(axis=1, kind="stable")[:, :count]
    columns = np.arange(real.shape[1])
    return blurred[rng.permuted(nearest, axis=1)[:, columns % count], columns]


def _representatives(
    candidates: Floats,
    real: Floats,
    shares: Floats,
    *coordinates: Callable[[Floats], Floats],
) -> Integers:
    """Add candidates one by one, each to lower the energy distance from the real rows most."""
    ours, theirs = (np.hstack([of(x) for of in coordinates]) for x in (candidates, real))
    to_real = scipy.spatial.distance.cdist(ours, theirs) @ shares
    to_chosen, chosen = np.zeros(len(ours)), []
    for count in range(1, SIZE + 1):
        chosen.append((to_real - to_chosen / count).round(9).argmin())
        to_chosen += np.linalg.norm(ours - ours[chosen[-1]], axis=1)
    return np.array(chosen)


def _calibrated(deviations: Floats) -> Floats:
    """Nearly equal weights under which each column of ``deviations`` averages nearly 0."""
    matrix = np.vstack([deviations.T, EVENNESS * np.eye(SIZE)])
    weights = scipy.optimize.nnls(
        matrix, np.r_[np.zeros(deviations.shape[1]), np.full(SIZE, EVENNESS / SIZE)]
    )[0]
    return weights / weights.sum()
