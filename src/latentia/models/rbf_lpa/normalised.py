"""A normalised RBF network, in which each profile owns its units and takes their share.

For unit j, numeric predictor d and categorical predictor q, with missing predictors skipped,

    aⱼ = bⱼ + Σ_d [sⱼd - exp(sⱼd)(x_d - cⱼd)²] / 2 + Σ_q log θⱼq[x_q]
    θⱼq = softmax(tⱼq + log shares of q's categories)

and a profile's probability is the sum of softmax(a) over its units. Stage 1 is such a network, and
so is the trained gate of a model file in format 1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from latentia.data.predictors import Coding
from latentia.engine.algebra import softmax_in_place
from latentia.engine.categories import Categories
from latentia.engine.protocols import Floats
from latentia.models.rbf.basis import blocks, unit_terms

LARGEST_LOG_PRECISION = 12.0
PSEUDO_ROWS = 2.0  # of the overall distribution, added to every unit
SMALLEST_VARIANCE = 0.05
WEIGHTS = "biases", "centres", "log_precisions", "logits"


@dataclass(frozen=True, eq=False)
class NormalisedNetwork:
    """Each array has a row for each unit, and a profile's units are adjacent."""

    coding: Coding
    predictors: tuple[int, ...]  # the coded ones that it sees
    n_components: int
    biases: Floats  # b
    centres: Floats  # c
    log_precisions: Floats  # s
    logits: Floats  # t

    @classmethod
    def naive_bayes(
        cls, coding: Coding, predictors: tuple[int, ...], x: Floats, members: Floats
    ) -> "NormalisedNetwork":
        """Describe each profile by the predictors of its weighted ``members``."""
        own = coding.subset(predictors)
        parts = blocks(len(x), len(predictors))
        sums = sum(members[rows].T @ _features(own, x[rows][:, predictors]).T for rows in parts)
        size, first, squares, seen, counts = np.split(sums, 1 + len(own.numeric) * np.arange(4), 1)
        centres = first / (seen + PSEUDO_ROWS)
        variances = (squares + PSEUDO_ROWS) / (seen + PSEUDO_ROWS) - centres**2
        s = -np.log(np.maximum(variances, SMALLEST_VARIANCE))
        t = np.log(counts / _shares(own) + PSEUDO_ROWS)
        b = np.log(size + 1e-6)
        return cls(coding, predictors, len(b), b - b.mean(), centres, s, t)

    @property
    def n_units(self) -> int:
        """One for each profile with no width of its own is a logit, and counts as none."""
        is_linear = len(self.biases) == self.n_components and not self.log_precisions.any()
        return 0 if is_linear else len(self.biases)

    def outputs(self, x: Floats) -> Floats:
        """The logs of the profiles' unnormalised probabilities, shape (rows, profiles)."""
        own = self.coding.subset(self.predictors)
        s = self.log_precisions.clip(-LARGEST_LOG_PRECISION, LARGEST_LOG_PRECISION)
        first, second, constant = unit_terms(self.centres, np.exp(s))
        tables = _categories(own).log_softmax(self.logits + np.log(_shares(own)))
        coefficients = np.hstack([self.biases, first, second, s / 2 + constant, tables])
        hidden = coefficients @ _features(own, x[:, self.predictors])
        return softmax_in_place(hidden.reshape(self.n_components, -1, len(x))).T

    def record(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in WEIGHTS}

    @classmethod
    def from_record(
        cls, record: dict[str, Any], coding: Coding, predictors: tuple[int, ...], k: int
    ) -> "NormalisedNetwork":
        return cls(coding, predictors, k, *(np.array(record[name], float) for name in WEIGHTS))


def _features(coding: Coding, rows: Floats) -> Floats:
    """[1, x, x², is seen, one-hot], shape (features, rows)."""
    x, codes = rows.T[: len(coding.numeric)], rows[:, len(coding.numeric) :]
    seen, x = ~np.isnan(x), np.nan_to_num(x)
    one_hot = _categories(coding).one_hot(codes[:, [bool(one.shares) for one in coding.nominal]])
    return np.vstack([np.ones((1, len(rows))), x, x * x, seen, one_hot])


def _categories(coding: Coding) -> Categories:
    return Categories([len(one.shares) for one in coding.nominal if one.shares])


def _shares(coding: Coding) -> Floats:
    return np.array([share for one in coding.nominal for share in one.shares])
