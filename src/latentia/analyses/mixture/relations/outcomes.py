"""Do the classes differ on other variables? BCH, and the uncorrected comparison beside it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from latentia.analyses.mixture.relations.background import Variable, compared_classes, regressors
from latentia.analyses.mixture.relations.regressions import conclusion_changes
from latentia.analyses.mixture.relations.results import (
    BCHTable,
    GroupSummary,
    OutcomeComparison,
    PairwiseTest,
    ReportedTest,
    UnivariateRow,
)
from latentia.engine.protocols import Floats
from latentia.inference.descriptives import describe_population
from latentia.inference.design import Design
from latentia.inference.three_step.class_comparison import ClassComparison, compare_classes
from latentia.inference.three_step.effect_sizes import (
    EffectSize,
    cohens_d,
    cramers_v,
    design_effect_size,
    eta_squared,
)
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.three_step.uncorrected import (
    CategoricalComparison,
    NumericComparison,
    PairwiseOrder,
    compare_categorical,
    compare_numeric,
)
from latentia.inference.uncertainty import Estimate, Test
from latentia.messages import Finding

UNEQUAL_SD = 1.2  # the ratio from which the analysis of variance is no longer trusted


def outcome_comparison(
    outcome: Variable,
    covariates: Sequence[Variable],
    step: ThirdStep,
    equal_slopes: bool,
    findings: list[Finding],
    untested: Sequence[int] = (),
) -> OutcomeComparison:
    """Compare one outcome on the rows that have it, and again adjusted for the covariates."""
    tables: dict[str, BCHTable] = {}
    for key, held in (("bch", []), ("adjusted", covariates)) if covariates else [("bch", [])]:
        compared = compared_classes(step, [outcome, *held], untested, findings)
        if compared is None or not _is_comparable(outcome.among(compared.rows), compared.step):
            findings.append(Finding("bch-failed", {"column": outcome.name}))
            break
        classes, rows, within = compared
        y, held = outcome.among(rows), [covariate.among(rows) for covariate in held]
        x = regressors(held, within.k, within.design.n) if held else None
        if isinstance(x, Finding):
            findings.append(x)
            continue
        comparison = compare_classes(y.values, bool(y.levels), x, within, equal_slopes)
        if comparison is None:
            findings.append(Finding(f"{key}-failed", {"column": y.name}))
            continue
        tables[key] = _table(comparison, y, held, classes, step.k)
        if np.isnan(values := tables[key].estimate.value).all():
            findings.append(Finding("adjusted-test-only", {"column": y.name}))
        elif y.levels and (values < -1e-9).any():
            findings.append(Finding("negative-probability", {"column": y.name}))
    return OutcomeComparison(outcome.name, tables.get("bch"), tables.get("adjusted"))


def assigned_comparison(variable: Variable, step: ThirdStep, corrected_p: float) -> UnivariateRow:
    """The univariate table's row: the variable by assigned class, as if assignment were certain."""
    groups, robust = (step.assigned, step.k, step.design.frequency), None
    if variable.levels is None:
        comparison = compare_numeric(variable.values, *groups)
        sd = comparison.sd[np.isfinite(comparison.sd)]
        unequal = comparison.test == "anova" and sd.size and sd.max() > UNEQUAL_SD * sd.min()
    else:
        comparison, unequal = compare_categorical(variable.values, len(variable.levels), *groups), 0
    if step.design.is_complex or unequal:
        robust, pairs = _robust(variable, step)
        comparison = comparison._replace(
            statistic=robust.chi_square, df=(robust.df,), p=robust.p, pairs=pairs
        )
    changed = conclusion_changes(corrected_p, comparison.p)
    size = _effect_size(variable, step, comparison)
    whole = _whole_sample(variable, step) if variable.levels is None else None
    row = UnivariateRow(variable.name, variable.levels, robust, comparison, changed, size, whole)
    return row if step.design.sampling is None else _weighted(row, variable.values, step)


def _weighted(row: UnivariateRow, values: Floats, step: ThirdStep) -> UnivariateRow:
    """The population's summaries in place of the sample's. Counts stay those of people."""
    members = step.assigned == np.arange(step.k)[:, None]
    if isinstance(row.comparison, CategoricalComparison):
        answers = values == np.arange(len(row.comparison.counts))[:, None]
        return replace(row, weighted=(answers * step.design.weights) @ members.T)
    classes = [_summary(np.where(rows, values, np.nan), step.design) for rows in members]
    columns = dict(
        zip(GroupSummary._fields, map(np.array, zip(*classes, strict=True)), strict=True)
    )
    whole = _summary(values, step.design)
    return replace(row, comparison=row.comparison._replace(**columns), whole=whole)


def _summary(values: Floats, design: Design) -> GroupSummary:
    seen, described = ~np.isnan(values), describe_population(values, design)
    quartiles = np.full(3, np.nan)
    if seen.any():
        weights = design.weights[seen]
        quartiles = np.quantile(
            values[seen], [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf"
        )
    return GroupSummary(described.mean, described.sd, quartiles[1], quartiles[::2])


def _effect_size(
    variable: Variable, step: ThirdStep, compared: NumericComparison | CategoricalComparison
) -> EffectSize:
    """On the terms of the test beside it."""
    if step.design.is_complex:
        return design_effect_size(
            variable.values, bool(variable.levels), step.assigned, step.design
        )
    if isinstance(compared, CategoricalComparison):
        v = cramers_v(compared.counts)
        return EffectSize(v.value) if compared.test == "fisher" else v  # too sparse for limits
    ranked = compared.test == "kruskal"
    return eta_squared(variable.values, step.assigned, step.design.frequency, ranked)


def _whole_sample(variable: Variable, step: ThirdStep) -> GroupSummary:
    one = compare_numeric(variable.values, np.zeros_like(step.assigned), 1, step.design.frequency)
    return GroupSummary(one.mean[0], one.sd[0], one.median[0], one.quartiles[0])


def _robust(variable: Variable, step: ThirdStep) -> tuple[Test, list[PairwiseOrder]]:
    """In place of the textbook tests, which assume independent people and equal variances."""
    certain = ThirdStep.certain(step.assigned, step.k, step.design)
    if compared := compared_classes(certain, [variable], (), []):
        y, within = variable.among(compared.rows), compared.step
        if _is_comparable(y, within) and (
            comparison := compare_classes(y.values, bool(y.levels), None, within)
        ):
            pairs = _pairs(comparison, compared.classes, comparison.estimate().value)
            return comparison.test(list(range(within.k))), [
                PairwiseOrder(pair.classes, pair.direction, np.minimum(pair.p * len(pairs), 1))
                for pair in pairs
            ]
    return Test("score", np.nan, 0, np.nan), []


def _is_comparable(y: Variable, step: ThirdStep) -> bool:
    return len(y.values) > step.k and y.values.max() > y.values.min() and step.design.df > 0


def _table(
    comparison: ClassComparison, y: Variable, held: Sequence[Variable], classes: list[int], k: int
) -> BCHTable:
    def of_all(compared: Floats) -> Floats:
        """With a blank for each class that took no part."""
        whole = np.full((k, *compared.shape[1:]), np.nan)
        whole[classes] = compared
        return whole

    fit, estimate, every = comparison.fit, comparison.estimate(), list(range(len(classes)))
    terms = slopes = None
    if fit.slopes is not None:
        slopes = comparison.normal.estimate(fit.slopes)
        shared = (slopes.value == slopes.value[:1]).all()
        slopes = Estimate(*(part[:1] if shared else of_all(part) for part in slopes))
        terms = [term for covariate in held for term in covariate.terms]
    pairs = _pairs(comparison, classes, estimate.value)
    if y.levels is None:
        gaps = (comparison.difference(i, j) for i, j in combinations(every, 2))
        pairs = [
            replace(
                pair, difference=EffectSize(gap.value.item(), gap.lower.item(), gap.upper.item())
            )
            for pair, gap in zip(pairs, gaps, strict=True)
        ]
    if y.levels is None and not held:
        sizes = cohens_d(comparison.y, comparison.step, list(combinations(every, 2)))
        pairs = [replace(pair, d=d) for pair, d in zip(pairs, sizes, strict=True)]
    return BCHTable(
        levels=y.levels,
        n=round(comparison.step.design.n),
        estimate=Estimate(*map(of_all, estimate)),
        mplus_se=of_all(np.where(np.isnan(estimate.value), np.nan, fit.estimate.se)),
        overall=ReportedTest(comparison.test(every), comparison.wald(every)),
        pairs=pairs,
        terms=terms,
        slopes=slopes,
    )


def _pairs(comparison: ClassComparison, classes: list[int], value: Floats) -> list[PairwiseTest]:
    pairs = []
    for i, j in combinations(range(len(value)), 2):
        numbers, direction = (classes[i] + 1, classes[j] + 1), _direction(value[i] - value[j])
        pairs.append(
            PairwiseTest(comparison.test([i, j]), comparison.wald([i, j]), numbers, direction)
        )
    return pairs


def _direction(differences: Floats) -> int:
    """Of a mean or of the second of two categories. More categories have none."""
    return int(np.sign(np.nan_to_num(differences[-1]))) if len(differences) <= 2 else 0
