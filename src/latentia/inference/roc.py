"""How well a score tells cases from the rest: the ROC curve, its area and Youden's cut-off."""

from decimal import ROUND_FLOOR, Decimal
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.inference.design import Design

MOST_POINTS = 500  # of a curve, which no figure could tell from more
DIGITS = 12  # beyond which two scores differ only by the order in which their items were added


class Area(NamedTuple):
    """With DeLong's standard error and 95% limits, which a perfect separation lacks."""

    value: float
    se: float
    lower: float
    upper: float


class OperatingPoint(NamedTuple):
    """A ``score`` that counts as positive, as do all beyond it."""

    score: float
    sensitivity: float
    specificity: float
    ppv: float
    npv: float
    youden: float


class ROCCurve(NamedTuple):
    """It has no thresholds, since each would be somebody's score."""

    sensitivity: Floats
    specificity: Floats


class ROC(NamedTuple):
    n: int
    cases: int
    direction: Literal["higher", "lower"]  # of the scores that point to a case
    auc: Area
    p: float  # of an area of a half
    cutoff: OperatingPoint
    curve: ROCCurve


def roc(scores: Floats, is_case: Booleans, design: Design) -> ROC | None:
    """In the direction whose area is at least a half. Rows without a score are left out.

    None if the score is constant, or there are not two cases and two others.
    """
    used = ~np.isnan(scores)
    scores, is_case, design = scores[used], is_case[used], design.take(used)
    sides = np.column_stack([is_case, ~is_case]).astype(float)
    if (people := design.frequency @ sides).min() < 2 or not np.ptp(scores):
        return None
    decimals = DIGITS - 1 - int(np.floor(np.log10(np.abs(scores).max())))
    levels, level = np.unique(scores.round(decimals), return_inverse=True)
    if len(levels) < 2:
        return None
    weights = np.array([np.bincount(level, design.weights * side) for side in sides.T])
    shares = weights / weights.sum(axis=1, keepdims=True)
    sign = 1 if shares[0] @ _beaten(shares[1]) >= 0.5 else -1
    if sign < 0:
        levels, level, shares = -levels[::-1], len(levels) - 1 - level, shares[:, ::-1]

    # At each level and past the last, with that level and those above it as positive.
    missed, specificity = np.pad(shares.cumsum(axis=1), [(0, 0), (1, 0)]).clip(0, 1)
    curve = ROCCurve(1 - missed, specificity)
    prevalence = weights.sum(axis=1) / weights.sum()
    best = _youden(levels, curve, prevalence[0])
    return ROC(
        n=round(design.n),
        cases=round(people[0]),
        direction="higher" if sign > 0 else "lower",
        auc=_area(shares, level, sides, design),
        p=_mann_whitney(_beaten(prevalence @ shares)[level] - 0.5, sides, design),
        cutoff=best._replace(score=sign * best.score + 0.0),
        curve=_thinned(curve),
    )


def graded_area(scores: Floats, members: Floats, design: Design) -> Area:
    """The area where each row is a case to the degree ``members``, and higher scores point to one.

    Degrees may lie outside 0 to 1, as BCH weights do. Undefined without two cases and two others.
    """
    sides = np.column_stack([members, 1 - members])
    if min((design.frequency @ sides).min(), (design.weights @ sides).min()) < 2:
        return Area(*[np.nan] * 4)
    return _area(*_shares(scores, sides, design.weights), sides, design)


def plain_area(scores: Floats, members: Floats, weights: Floats) -> float:
    """The value of `graded_area` alone, for however few people."""
    (cases, others), _ = _shares(scores, np.column_stack([members, 1 - members]), weights)
    return float(cases @ _beaten(others))


def percentiles(scores: Floats, weights: Floats) -> Floats:
    """The share of the weight below each score, with a tie as a half."""
    level = np.unique(scores.round(DIGITS), return_inverse=True)[1]
    return _beaten(np.bincount(level, weights) / weights.sum())[level]


def _shares(scores: Floats, sides: Floats, weights: Floats) -> tuple[Floats, Integers]:
    """Each side's share at each distinct score, and each row's place among those."""
    level = np.unique(scores, return_inverse=True)[1]
    sums = np.array([np.bincount(level, weights * side) for side in sides.T])
    return sums / sums.sum(axis=1, keepdims=True), level


def _beaten(shares: Floats) -> Floats:
    """The share below each level, with a tie as a half."""
    return shares.cumsum() - shares / 2


def _area(shares: Floats, level: Integers, sides: Floats, design: Design) -> Area:
    """DeLong's variance is the sandwich of the placements, which extends to any design."""
    people, totals = design.frequency @ sides, design.weights @ sides
    placements = np.column_stack([_beaten(shares[1]), 1 - _beaten(shares[0])])[level]
    area = float(design.weights * placements[:, 0] @ sides[:, 0] / totals[0])
    influence = (placements - area) * sides @ (np.sqrt(people / (people - 1)) / totals)
    se = float(np.linalg.norm(design.root(influence[:, None])))
    se = se if se > 1e-12 else np.nan
    margin = se * stdtrit(design.cluster_df(sides).min(), 0.975)
    area = min(max(area, 0.0), 1.0)
    return Area(area, se, *np.clip([area - margin, area + margin], 0, 1))


def _mann_whitney(ranks: Floats, sides: Floats, design: Design) -> float:
    """From centred ``ranks``, as shares of everyone. DeLong's variance is no guide to chance,
    since it vanishes when a few cases happen to be the highest.
    """
    contrast = sides @ ([1, -1] / (design.weights @ sides))
    spread = design.weights @ ranks**2 / (design.n - 1)
    variance = spread * design.weight_powers[0] @ contrast**2
    if design.cluster is not None:
        variance = max(variance, (design.root((contrast * ranks)[:, None]) ** 2).sum())
    continuity = 0.5 / (design.frequency @ sides).prod()
    z = max(abs(design.weights @ (contrast * ranks)) - continuity, 0) / np.sqrt(variance)
    return float(2 * stdtr(design.cluster_df(sides).min(), -z))


def _youden(levels: Floats, curve: ROCCurve, prevalence: float) -> OperatingPoint:
    """Of equally good cut-offs, the most sensitive."""
    index = curve.sensitivity + curve.specificity - 1
    best = 1 + int(index[1:-1].round(12).argmax())
    sensitivity, specificity = curve.sensitivity[best], curve.specificity[best]
    found, cleared = prevalence * sensitivity, (1 - prevalence) * specificity
    positive = found + 1 - prevalence - cleared
    score = _typed(levels[best], levels[best - 1])
    predictive = found / positive, cleared / (1 - positive)
    return OperatingPoint(score, sensitivity, specificity, *predictive, index[best])


def _typed(score: float, below: float) -> float:
    """Rounded so that it divides people as it did: 11/3 is at least 3.66, but not 3.67."""
    exact = Decimal(f"{score:.{DIGITS}g}")
    for decimals in range(2, -int(exact.as_tuple().exponent)):
        if (short := float(exact.quantize(Decimal(10) ** -decimals, ROUND_FLOOR))) > below:
            return short
    return float(exact)


def _thinned(curve: ROCCurve) -> ROCCurve:
    """Points at even steps along a long curve, and Youden's among them."""
    if len(curve.sensitivity) <= MOST_POINTS:
        return curve
    along = curve.specificity - curve.sensitivity
    kept = np.searchsorted(along, np.linspace(-1, 1, MOST_POINTS - 1)).clip(max=len(along) - 1)
    kept = np.union1d(kept, np.add(*curve).argmax())
    return ROCCurve(curve.sensitivity[kept], curve.specificity[kept])
