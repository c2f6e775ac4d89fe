"""Classical statistics of one scale's items, by SPSS's conventions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import fdtri, stdtr

from latentia.engine.protocols import Booleans, Floats
from latentia.inference.descriptives import describe_population
from latentia.inference.design import Design
from latentia.models.factor import reliability

EXTREME = 0.27  # the share of people in each of the two groups of the critical ratio


class ItemStatistics(NamedTuple):
    """The ``critical_ratio`` is Welch's t between those with the highest and lowest totals."""

    item: str
    mean: float
    sd: float
    critical_ratio: float
    df: float
    p: float
    item_total: float
    corrected_item_total: float
    alpha_if_deleted: float


class SplitHalf(NamedTuple):
    """``spearman_brown`` allows for halves of unequal length."""

    r: float
    spearman_brown: float
    guttman: float


@dataclass(frozen=True)
class ScaleAnalysis:
    name: str
    n: int
    items: Sequence[ItemStatistics]
    alpha: float
    alpha_lower: float  # Feldt's 95% limits
    alpha_upper: float
    omega: float
    odd_even: SplitHalf
    first_last: SplitHalf


@np.errstate(all="ignore")
def analyse_scale(name: str, items: Sequence[str], keyed: Floats, design: Design) -> ScaleAnalysis:
    """From the complete rows, unless those are few or untypical, as for α everywhere."""
    people, k = design.weights, len(items)
    covariance, n = reliability.item_covariance(keyed, people)
    n = n if design.sampling is None else reliability.item_covariance(keyed, design.frequency)[1]
    least = k if reliability.complete_rows_serve(keyed, people) else (k + 1) // 2
    rows = keyed[used := (~np.isnan(keyed)).sum(axis=1) >= least]
    described = [describe_population(answers, design.take(used)) for answers in rows.T]
    others = (covariance[np.ix_(kept, kept)] for kept in ~np.eye(k, dtype=bool))
    columns = (
        *np.array([(item.mean, item.sd) for item in described]).T,
        *_critical_ratios(rows),
        covariance.sum(axis=1) / np.sqrt(covariance.diagonal() * covariance.sum()),
        reliability.item_rest_correlations(keyed, people),
        np.array(list(map(reliability.alpha_of, others))),
    )
    statistics = [
        ItemStatistics(item, *row)
        for item, row in zip(items, np.transpose(columns).tolist(), strict=True)
    ]
    alpha = reliability.alpha_of(covariance)
    df = n / design.weight_effect - 1
    lower, upper = 1 - (1 - alpha) * fdtri(df, df * (k - 1), np.array([0.975, 0.025]))
    halves = (
        _split_half(covariance, first) for first in (np.arange(k) % 2 == 0, np.arange(k) < k / 2)
    )
    omega = reliability.mcdonald_omega(keyed, people).value
    return ScaleAnalysis(name, n, statistics, alpha, float(lower), float(upper), omega, *halves)


def _critical_ratios(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Everyone who is tied at a cut is kept."""
    totals = np.nanmean(rows, axis=1).round(9)
    ranked, count = np.sort(totals), max(round(EXTREME * len(totals)), 1)
    groups = rows[totals >= ranked[-count]], rows[totals <= ranked[count - 1]]
    sizes = np.array([(~np.isnan(group)).sum(axis=0) for group in groups])
    means = np.array([np.nansum(group, axis=0) for group in groups]) / sizes
    squares = np.array(
        [np.nansum((group - mean) ** 2, axis=0) for group, mean in zip(groups, means, strict=True)]
    )
    errors = squares / (sizes - 1) / sizes
    t, df = (
        (means[0] - means[1]) / np.sqrt(errors.sum(axis=0)),
        errors.sum(axis=0) ** 2 / (errors**2 / (sizes - 1)).sum(axis=0),
    )
    return t, df, 2 * stdtr(df, -np.abs(t))


def _split_half(covariance: Floats, first: Booleans) -> SplitHalf:
    halves = np.array([first, ~first], float)
    (one, between), (_, other) = halves @ covariance @ halves.T
    r, balance = between / np.sqrt(one * other), first.mean() * (1 - first.mean())
    # Horst's formula, which for equal halves is 2r / (1 + r).
    whole = 2 * r / (r + np.sqrt(r**2 + 4 * balance * (1 - r**2)))
    return SplitHalf(float(r), float(whole), float(4 * between / covariance.sum()))
