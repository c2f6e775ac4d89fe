"""Score tests that hold with missing answers, sampling weights and few clusters.

Under the model, the score of a parameter that it lacks has mean zero, also when answers are missing
at random. A sum of such scores is compared with the sums that would arise if each independent unit,
a person or a cluster, had its sign flipped at random. The moments of those are known exactly, so
nothing is simulated and no covariance matrix is inverted: there may be more scores than clusters.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csc_array
from scipy.special import chdtrc, chdtri, stdtr

from latentia.engine.protocols import Floats
from latentia.inference.design import Design
from latentia.inference.uncertainty import Test

CELLS = 2**23  # units × scores held at once; beyond that, units are pooled at random
SPENT = 1e-7  # a score is the model's own if no more than this share of its variance is new
SMALLEST_P = 1e-300
CROWDED = 0.4  # parameters per person, beyond which a regression on their scores swallows the noise


@dataclass(frozen=True)
class EfficientScores:
    """What is left of some scores once those of the fitted parameters are regressed out.

    ``root``'s cross-product is the variance of ``total`` under the design, and each of its rows
    stands for so many units ``alike``. ``inner``'s is a person's information. ``gross`` is each
    score's information before anything was regressed out.
    """

    total: Floats
    root: Floats
    alike: Floats
    inner: Floats
    gross: Floats
    n: float

    @classmethod
    def of(
        cls, blocks: Iterable[tuple[slice, Floats]], count: int, fitted: Floats, design: Design
    ) -> Self:
        """``blocks`` are stretches of rows with their ``count`` scores, unweighted."""
        weights, frequency = design.weights, design.frequency
        basis = orthonormal(fitted, weights)
        # A regression's residuals are too small, most of all in the rows that steer it.
        leverage = weights / frequency * (basis**2).sum(axis=1)
        borrowed = np.vecdot(basis @ (basis.T * (weights**2 / frequency) @ basis), basis)
        stretch = 1 / np.sqrt(np.maximum(1 - 2 * leverage + borrowed, 0.1))
        stretched = weights * stretch
        people = np.arange(len(weights))
        if design.cluster is None:
            by_unit, alike = _summing(people, stretched / np.sqrt(frequency), frequency, count)
        else:
            units = design.units
            by_unit, alike = _summing(units, stretched, np.ones(units.max() + 1), count)
        by_row = _summing(people, np.sqrt(weights) * stretch, frequency, count)[0]

        total, gross, slopes = np.zeros(count), np.zeros(count), np.zeros((basis.shape[1], count))
        root, inner = (np.zeros((summing.shape[0], count)) for summing in (by_unit, by_row))
        for rows, scores in blocks:
            total += weights[rows] @ scores
            gross += weights[rows] @ scores**2
            slopes += basis[rows].T * weights[rows] @ scores
            root += by_unit[:, rows] @ scores
            inner += by_row[:, rows] @ scores
        total -= weights @ basis @ slopes
        root -= by_unit @ basis @ slopes
        inner -= by_row @ basis @ slopes
        return cls(total, root, alike, inner / np.sqrt(design.n), gross / design.n, design.n)

    @property
    def information(self) -> Floats:
        """Of each score; NaN if the model's own parameters leave it none."""
        left = np.einsum("ij,ij->j", self.inner, self.inner)
        return np.where(left > SPENT * self.gross, left, np.nan)

    @property
    def variances(self) -> Floats:
        return np.einsum("ij,ij->j", self.root, self.root)

    def take(self, scores: Any) -> Self:
        parts = "total", "root", "inner", "gross"
        return replace(self, **{name: getattr(self, name)[..., scores] for name in parts})

    def signed(self, signs: Floats) -> Self:
        parts = "total", "root", "inner"
        return replace(self, **{name: getattr(self, name) * signs for name in parts})

    def given(self, score: int) -> Self:
        """As if that score's parameter had been fitted too, to first order."""
        slopes = self.inner[:, score] @ self.inner / (self.inner[:, score] ** 2).sum()
        parts = {name: getattr(self, name) for name in ("total", "root", "inner")}
        return replace(self, **{name: a - a[..., [score]] * slopes for name, a in parts.items()})

    def upper_tails(self, expected: Self) -> Floats:
        """Each score's one-sided p.

        If a rare answer happens not to occur, the sample understates the variance. It is therefore
        raised wherever the information falls short of that ``expected`` under the model.
        """
        units, inflation = self.alike.sum(), np.maximum(expected.information / self.information, 1)
        z = self.total / np.sqrt(self.variances * inflation)
        return stdtr(units - 1, -z * np.sqrt((units - 1) / np.maximum(units - z**2, 1e-9)))

    def joint_test(self, expected: Self | None = None, at_most: float = np.inf) -> Test:
        """Of a few scores, guarded as `upper_tails` is. The statistic is cut to ``at_most``."""
        scale = 1 / np.sqrt(np.maximum(self.gross, 1e-300))
        values, vectors = np.linalg.eigh((self.inner * scale).T @ (self.inner * scale))
        kept = values > SPENT
        whitening = scale[:, None] * vectors[:, kept] / np.sqrt(values[kept])
        z = self.total @ whitening
        if expected is not None:
            inner = expected.inner @ whitening
            inflation, axes = np.linalg.eigh(inner.T @ inner)
            z = z @ axes / np.sqrt(np.maximum(inflation, 1))
        return flip_test(min(z @ z, at_most * self.n), self.root @ whitening, self.alike, len(z))


def flip_test(statistic: float, root: Floats, alike: Floats, df: int) -> Test:
    """Refer the squared length of the rows' sum to three moments of its sign-flipped values.

    The chi-square that is reported is the one that has the same p on ``df``.
    """
    lengths = np.einsum("ij,ij->i", root, root)
    squares = lengths / alike  # a unit's product with itself is the same under every flip
    if len(root) < root.shape[1]:
        gram = root @ root.T
        through = squares @ np.vecdot(gram, gram)
    else:
        gram, scaled = root.T @ root, root * np.sqrt(squares)[:, None]
        through = np.vdot(gram, scaled.T @ scaled)
    mean, variance = lengths.sum(), 2 * (np.vdot(gram, gram) - squares @ lengths)
    if df < 1 or not variance > 1e-12 * mean**2:
        return Test("score", np.nan, 0, np.nan)
    third = 8 * (np.vdot(gram.T @ gram, gram) - 3 * through + 2 * squares**2 @ lengths)
    shape = 8 / max(float(third / variance**1.5), 1e-2) ** 2
    matched = shape + float((statistic - mean) * np.sqrt(2 * shape / variance))
    p = float(chdtrc(shape, np.maximum(matched, 0)))
    chi_square = chdtri(df, np.maximum(p, SMALLEST_P))
    if p < SMALLEST_P:
        chi_square = max(chi_square, statistic * df / mean)
    return Test("score", float(chi_square), df, p)


def crowding(n_parameters: int, design: Design) -> float:
    """The parameters per person."""
    return n_parameters * design.weight_effect / design.n


def orthonormal(scores: Floats, weights: Floats) -> Floats:
    """Columns with the span of ``scores``, whose weighted cross-product is the identity."""
    scores = scores / np.sqrt(np.maximum(weights @ scores**2, 1e-300))
    values, vectors = np.linalg.eigh(scores.T * weights @ scores)
    kept = values > 1e-10
    return scores @ (vectors[:, kept] / np.sqrt(values[kept]))


def _summing(units: Any, factors: Floats, alike: Floats, count: int) -> tuple[Any, Floats]:
    """The matrix that adds rows into their ``units``, and how many units each sum stands for."""
    matrix = csc_array((factors, (units, np.arange(len(units)))))
    if len(alike) <= (most := CELLS // count):
        return matrix, alike
    # Random signs keep the expected cross-product. A frequent row is spread over several pools.
    rng, pieces = np.random.default_rng(0), np.ceil(alike * most / alike.sum()).astype(np.intp)
    source = np.repeat(np.arange(len(alike)), pieces)
    signs = rng.choice([-1.0, 1.0], len(source)) / np.sqrt(pieces[source])
    pooling = csc_array((signs, (rng.permutation(len(source)) % most, source)))
    return csc_array(pooling @ matrix), np.ones(most)
