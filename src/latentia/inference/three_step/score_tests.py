"""Tests that take their variance from the null hypothesis, and not from a few people's answers.

A sandwich trusts what each class happened to show, so a small class without cases seems to be known
without error. Here the variance of a statistic is that of the answers its people might have given.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from latentia.data.chunked.arrays import each, total
from latentia.engine.protocols import Floats, Integers
from latentia.inference.design import Design
from latentia.inference.uncertainty import Test

# About the sum of 1 / expected count over a table's cells, for each degree of freedom.
SPARSE = 0.1


class NullSpread(NamedTuple):
    """``whitening`` makes a statistic's elements uncorrelated with variance 1, under the null.

    Their sum of squares then has the variance of a chi-square plus ``excess``, which comes from
    rare answers, heavy tails and heavy weights.
    """

    whitening: Floats  # (elements, degrees of freedom)
    excess: float

    @property
    def df(self) -> int:
        return self.whitening.shape[1]

    @property
    def is_sparse(self) -> bool:
        return self.excess > SPARSE * self.df

    @classmethod
    def of_categories(
        cls, terms: Floats, chances: Floats, powers: Sequence[Floats], heavier: Sequence[Floats]
    ) -> "NullSpread":
        """For a sum to which people of kind i add ``terms[i, c]`` with ``chances[i, c]``.

        The terms have mean zero. ``powers`` are each kind's `Design.weight_powers`, and
        ``heavier`` each answer's `relative_weights`.
        """
        (second, fourth), tails, chances = powers, chances * heavier[1], chances * heavier[0]
        whitening = _whitening(expected_products(terms, chances, second))
        cumulants = each(_cumulants, terms @ whitening, chances, tails)
        return cls(whitening, max(float(fourth @ cumulants), 0))

    @classmethod
    def of_numbers(
        cls, terms: Floats, residuals: Floats, pooled: Floats, design: Design
    ) -> "NullSpread":
        """For the weighted sum of ``terms`` times errors that are distributed as ``residuals``.

        ``pooled`` is how much each row's residual counts.
        """
        second, fourth = design.weight_powers
        count, squares, fourths, products = total(_moment_sums, terms, residuals, pooled, second)
        variance, moment = squares / count, fourths / count
        whitening = _whitening(variance * products)
        lengths = (terms @ whitening) ** 2 @ np.ones(whitening.shape[1])
        return cls(whitening, max(float((moment - 3 * variance**2) * (fourth @ lengths**2)), 0))


def expected_products(terms: Floats, chances: Floats, weights: Floats) -> Floats:
    """The weighted sum of each row's expected outer product, where it adds one of its ``terms``."""
    scaled = terms * np.sqrt(chances * weights[:, None])[..., None]
    flat = each(lambda rows: rows.reshape(-1, rows.shape[-1]), scaled)
    return flat.T @ flat


def relative_weights(answers: Integers, count: int, design: Design) -> list[Floats]:
    """How much more than anyone the people with each answer add to a variance, and to its tails.

    Both are 1 without weights, and far less for an answer that was oversampled.
    """
    weights = design.weights, *design.weight_powers
    sums = total(lambda of, *ws: tuple(np.bincount(of, w, count) for w in ws), answers, *weights)
    given, *shares = (part / part.sum() for part in sums)
    return [np.divide(part, given, out=np.ones(count), where=given > 0) for part in shares]


def score_test(
    value: Floats,
    null: NullSpread,
    design: Design,
    covariance: Floats,
    inflation: float = 1.0,
    most_df: float = np.inf,
) -> Test:
    """Refer the sum of squares to the chi-square or F with its mean and variance (Nass, 1959).

    With weights or clusters, the sandwich ``covariance`` of ``value`` gives the design effects of
    Rao and Scott's second-order correction. They can only make the test more cautious.
    """
    q, nu = null.df, min(design.df, most_df)
    if q == 0 or not nu > 0:
        return Test("score", np.nan, len(value), np.nan)
    statistic, squares = float(((value @ null.whitening) ** 2).sum()), float(q)
    effects = null.whitening.T @ covariance @ null.whitening
    if design.is_complex and (mean := np.trace(effects) / q) > 0:
        inflation = max(inflation, mean)
        # Effects that are estimated from few clusters differ among themselves by chance alone.
        chance = 1 / max(nu, 2)
        squares = (((effects / mean) ** 2).sum() - q * q * chance) / (1 - chance) / (1 + 2 * chance)
        squares = float(np.clip(squares, q, q * q))
    statistic /= inflation

    def on(df: float) -> Test:
        return Test.of_f(
            "score", statistic, q, statistic / q, df, min(max(df, 1) * nu, design.n - q)
        )

    plain = on(q * q / squares) if design.is_complex else Test.of_chi_square("score", statistic, q)
    # Heavier tails also put more weight near zero, which must not make a small statistic rare.
    return (
        more_cautious(plain, on(q * q / (squares + null.excess / 2))) if null.is_sparse else plain
    )


def summed_test(
    terms: Floats, chances: Floats, answers: Integers, design: Design, spent: int = 0
) -> Test:
    """`score_test` for a sum to which row i adds ``terms[i, answers[i]]``.

    ``spent`` counts the predictors that are constant within clusters.
    """
    heavier = relative_weights(answers, chances.shape[1], design)
    null = NullSpread.of_categories(terms, chances, design.weight_powers, heavier)
    scores = each(lambda rows, given: rows[np.arange(len(rows)), given], terms, answers)
    value = design.weights @ scores
    root = design.root(scores - value / design.n)
    covariance = root.T @ root * design.shrinkage(spent)
    return score_test(value, null, design, covariance, most_df=design.df - spent)


def more_cautious(first: Test, second: Test) -> Test:
    """The test with the larger p, which holds its size wherever either does."""
    return second if second.p > first.p or np.isnan(first.p) else first


def _cumulants(z: Floats, chances: Floats, tails: Floats) -> Floats:
    products = z @ z.mT
    lengths = products.diagonal(0, 1, 2)
    cumulants = np.vecdot(tails, lengths**2) - np.vecdot(chances, lengths) ** 2
    return cumulants - 2 * np.einsum("ic,icd,id->i", chances, products**2, chances)


def _moment_sums(
    terms: Floats, residuals: Floats, pooled: Floats, weights: Floats
) -> tuple[Floats, ...]:
    counted, squares = weights * pooled, residuals**2
    return counted.sum(), counted @ squares, counted @ squares**2, (terms.T * weights) @ terms


def _whitening(covariance: Floats) -> Floats:
    """Directions without variance, such as a category that nobody could give, are left out."""
    values, vectors = np.linalg.eigh(covariance)
    kept = values > 1e-10 * max(values[-1], 1e-20)
    return vectors[:, kept] / np.sqrt(values[kept])
