"""How much classes differ: η², Cramér's V, Cohen's d and pseudo-R². What is undefined is NaN."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import chndtr, ncfdtr, ndtri, stdtrit, xlogy

from latentia.data.chunked.arrays import each, side_by_side, total
from latentia.engine.protocols import Floats, Integers
from latentia.inference.design import Design
from latentia.inference.three_step import bch
from latentia.inference.three_step.class_comparison import ROUNDING, ClassComparison
from latentia.inference.three_step.membership import Regression
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.three_step.uncorrected import mid_ranks

MOST_NONCENTRAL = 1e8  # beyond which the distributions' series are too long to sum
TOLERATED = 1.2  # a variance within this factor of the textbook's leaves its limits as they are
Z = float(ndtri(np.float64(0.975)))


class EffectSize(NamedTuple):
    """With 95% limits."""

    value: float = np.nan
    lower: float = np.nan
    upper: float = np.nan


class PseudoR2(NamedTuple):
    mcfadden: float
    cox_snell: float
    nagelkerke: float


def eta_squared(
    values: Floats, groups: Integers, frequency: Floats, ranked: bool = False
) -> EffectSize:
    """With limits from the noncentral F. That of the ranks is Kruskal-Wallis's H / (N - 1)."""
    used = ~np.isnan(values)
    values, people = values[used], frequency[used]
    if not used.any() or not np.ptp(values) or not np.ptp(groups[used]):
        return EffectSize()
    groups = np.unique(groups[used], return_inverse=True)[1]
    between, within = _split(mid_ranks(values, people) if ranked else values, groups, people)
    share, sizes = people @ between**2 / people.sum(), np.bincount(groups, people)
    df, error_df = len(sizes) - 1, sizes.sum() - len(sizes)
    if share > 1 - 1e-12:
        return EffectSize(1.0)
    f2, unexplained = share / (1 - share), 1 - share
    influence = (between**2 + 2 * between * within - f2 * within**2) / unexplained
    # By chance alone, means vary most in small groups, whose variances then count for most.
    variances = np.bincount(groups, people * within**2) / np.maximum(sizes - 1, 1)
    noise = np.average(variances, weights=sizes.sum() - sizes) * error_df / (people @ within**2)
    error_df = max(float(error_df / _inflation(influence, people, 4 * f2 + 2 * f2**2, noise)), 1.0)
    statistic = float(f2 * error_df)
    limits = _noncentrality(
        lambda centre: ncfdtr(df, error_df, centre, np.array(statistic / df)).item(), statistic
    )
    return EffectSize(share, *limits / (limits + error_df))


def cramers_v(counts: Floats | Integers) -> EffectSize:
    """Without a correction for bias, and with limits from the noncentral χ²."""
    table = counts[counts.any(axis=1)][:, counts.any(axis=0)].astype(float)
    if min(table.shape) < 2:
        return EffectSize()
    n, df = table.sum(), np.subtract(table.shape, 1)
    rows, columns = table.sum(axis=1, keepdims=True), table.sum(axis=0)
    ratios = table * n / (rows * columns)  # of observed to expected
    phi2, parts = (rows * columns * (ratios - 1) ** 2).sum() / n**2, table * ratios
    influence = 2 * ratios - parts.sum(axis=1, keepdims=True) / rows - parts.sum(axis=0) / columns
    n /= _inflation(influence.ravel(), table.ravel(), 4 * phi2)
    limits = _noncentrality(lambda shift: chndtr(n * phi2, df.prod(), shift), n * phi2)
    return EffectSize(*np.sqrt(np.r_[phi2, limits / n] / df.min()).clip(max=1))


def design_effect_size(
    values: Floats, categorical: bool, groups: Integers, design: Design
) -> EffectSize:
    """The weighted V or η². It has no limits, since those above need a simple random sample."""
    used = ~np.isnan(values)
    if not used.any() or not np.ptp(values[used]) or not np.ptp(groups[used]):
        return EffectSize()
    values, weights = values[used], design.weights[used]
    groups = np.unique(groups[used], return_inverse=True)[1]
    if categorical:
        counts = np.zeros((int(values.max()) + 1, groups.max() + 1))
        np.add.at(counts, (values.astype(np.intp), groups), weights)
        return EffectSize(cramers_v(counts).value)
    return EffectSize(np.average(_split(values, groups, weights)[0] ** 2, weights=weights))


def cohens_d(y: Floats, step: ThirdStep, pairs: list[tuple[int, int]]) -> list[EffectSize]:
    """For each pair, the first's BCH mean less the second's, over their pooled BCH SD.

    The limits are the delta method's, with the sandwich of the means and the mean squares.
    """
    # Off centre, since the square of a balanced yes or no would otherwise be constant.
    z = (y - y.mean()) / y.std() + 1
    if not (fit := bch.means(side_by_side([z, z**2]), step.bch_weights, step.design)):
        return [EffectSize()] * len(pairs)
    sizes, (first, second) = step.sizes, np.transpose(pairs)

    def quantity(theta: Floats) -> Floats:
        means, squares = np.moveaxis(fit.levels(theta), -1, 0)
        sums, df = sizes * (squares - means**2), sizes[first] + sizes[second] - 2
        variance = (sums[:, first] + sums[:, second]) / df
        # Negative weights can leave two classes no variance, and so can their all being alike.
        variance = np.where((variance > ROUNDING) & (df > 0), variance, np.nan)
        return (means[:, first] - means[:, second]) / np.sqrt(variance)

    with np.errstate(all="ignore"):
        d = ClassComparison(fit, step, y, None).normal.estimate(quantity)
    return list(map(EffectSize, d.value, d.lower, d.upper))


def pseudo_r2(regression: Regression) -> PseudoR2:
    """From the log-likelihood that the classes would have if they were seen.

    At its maximum, an ordinary logit's log-likelihood is minus the entropy of its fitted chances.
    So these are the usual values for assigned classes, and are not diluted for latent ones.
    """
    model = regression.information
    chances = each(model.mixture.priors, model.theta, model.sample.x)
    chances = chances[:, regression.classes] if regression.classes else chances
    sizes, loglik = total(_seen_classes, chances, model.sample.weights)
    shares = sizes / sizes.sum()
    fitted, null = loglik / sizes.sum(), xlogy(shares, shares).sum()
    cox_snell = -np.expm1(2 * (null - fitted))
    return PseudoR2(1 - fitted / null, cox_snell, cox_snell / -np.expm1(2 * null))


def _seen_classes(chances: Floats, weights: Floats) -> tuple[Floats, Floats]:
    people = chances * weights[:, None]
    within = chances / np.maximum(chances.sum(axis=1, keepdims=True), 1e-300)
    return people.sum(axis=0), xlogy(people, within).sum()


def _split(values: Floats, groups: Integers, weights: Floats) -> tuple[Floats, Floats]:
    """Each row's z-score as its group's mean, and the rest."""
    centred = values - np.average(values, weights=weights)
    z = centred / np.sqrt(np.average(centred**2, weights=weights))
    means = (np.bincount(groups, weights * z) / np.bincount(groups, weights))[groups]
    return means, z - means


def _inflation(influence: Floats, people: Floats, textbook: float, least: float = 1.0) -> float:
    """What to divide N by, where the ``influence`` of people varies more than the textbook says.

    The noncentral F takes groups of fixed sizes that are normal and equally varied, and the
    noncentral χ² a weak association. A variance that rests on few people is itself uncertain.
    """
    total = people @ influence**2
    ratio = total / people.sum() / textbook if textbook > 1e-12 else 0.0
    if ratio <= TOLERATED:
        return least if least > TOLERATED else 1.0
    variation = float(people @ (influence**2 / total - 1 / people.sum()) ** 2)
    return max(ratio * (stdtrit(2 / np.maximum(variation, 1e-12), 0.975) / Z) ** 2, least)


def _noncentrality(cdf: Callable[[float], float], statistic: float) -> Floats:
    """The noncentralities at which ``statistic``, on the scale of χ², cuts off either tail."""
    if statistic > MOST_NONCENTRAL:
        return np.full(2, np.nan)

    def limit(tail: float) -> float:
        # Far above the statistic, the distribution function underflows to NaN.
        def excess(shift: float) -> float:
            return np.fmax(cdf(shift), 0) - tail

        return scipy.optimize.brentq(excess, 0.0, 8 * statistic + 100) if excess(0) > 0 else 0.0

    # Far below chance the upper limit would shrink to 0. Yet even a single contrast that is
    # estimated as exactly 0 may be Z standard errors from it.
    return np.array([limit(0.975), max(limit(0.025), statistic + Z**2)])
