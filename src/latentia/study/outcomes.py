"""Do the classes differ on other variables? BCH, and the uncorrected comparison beside it."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from latentia.engine.protocols import Floats
from latentia.inference.class_comparison import (
    ClassComparison,
    compare_classes,
)
from latentia.inference.groups import compare_categorical, compare_numeric
from latentia.inference.third_step import ThirdStep
from latentia.inference.uncertainty import Estimate, Test
from latentia.messages import Finding
from latentia.study.background import Variable, complete_rows, regressors
from latentia.study.regressions import conclusion_changes

UNEQUAL_SD = 1.2  # the ratio from which the analysis of variance is no longer trusted


def outcome_comparison(
    outcome: Variable,
    covariates: Sequence[Variable],
    step: ThirdStep,
    equal_slopes: bool,
    findings: list[Finding],
) -> dict[str, Any]:
    """Compare one outcome on the rows that have it, and again adjusted for the covariates."""
    entry: dict[str, Any] = {"variable": outcome.name, "bch": None, "adjusted": None}
    for key, chosen in (("bch", []), ("adjusted", covariates))[: 1 + bool(covariates)]:
        rows = complete_rows([outcome, *chosen])
        own, y = step.take(rows), outcome.among(rows)
        chosen = [covariate.among(rows) for covariate in chosen]
        x = regressors(chosen, step.k, own.design.n) if chosen else None
        if isinstance(x, Finding):
            findings.append(x)
            continue
        if not _is_comparable(y, own):
            findings.append(Finding("bch-failed", {"column": y.name}))
            break
        comparison = compare_classes(y.values, bool(y.levels), x, own, equal_slopes)
        if comparison is None:
            findings.append(Finding(f"{key}-failed", {"column": y.name}))
            continue
        entry[key] = {"levels": y.levels, "n": round(own.design.n)} | _table(comparison, chosen)
        if np.isnan(values := entry[key]["estimate"].value).all():
            findings.append(Finding("adjusted-test-only", {"column": y.name}))
        elif y.levels and (values < -1e-9).any():
            findings.append(Finding("negative-probability", {"column": y.name}))
    return entry


def assigned_comparison(variable: Variable, step: ThirdStep, corrected_p: float) -> dict[str, Any]:
    """The univariate table's row: the variable by assigned class, as if assignment were certain."""
    groups, design = (step.assigned, step.k, step.design.frequency), step.design
    if variable.levels is None:
        comparison = compare_numeric(variable.values, *groups)
        sd = comparison.sd[np.isfinite(comparison.sd)]
        unequal = comparison.test == "anova" and sd.size and sd.max() > UNEQUAL_SD * sd.min()
    else:
        comparison, unequal = compare_categorical(variable.values, len(variable.levels), *groups), 0
    pairs = [
        {"classes": [pair.i + 1, pair.j + 1], "direction": pair.direction, "p": pair.p}
        for pair in comparison.pairs
    ]
    row: dict[str, Any] = {"variable": variable.name, "levels": variable.levels, "robust": None}
    row |= comparison._asdict() | {"pairs": pairs}
    if design.is_complex or unequal:
        row |= _robust(variable, step)
    return row | {"changed": conclusion_changes(corrected_p, row["p"])}


def _robust(variable: Variable, step: ThirdStep) -> dict[str, Any]:
    """In place of the textbook tests, which assume independent people and equal variances."""
    rows = complete_rows([variable])
    present, assigned = np.unique(step.assigned[rows], return_inverse=True)
    own, y = ThirdStep.certain(assigned, len(present), step.design.take(rows)), variable.among(rows)
    test, pairs = Test("score", np.nan, 0, np.nan), []
    if _is_comparable(y, own) and (found := compare_classes(y.values, bool(y.levels), None, own)):
        test, pairs = found.test(list(range(own.k))), _pairs(found)
    for pair in pairs:
        pair["classes"] = present[np.subtract(pair["classes"], 1)] + 1
        pair["p"] = np.minimum(pair["p"] * len(pairs), 1)
    return {"robust": test, "statistic": test.chi_square, "df": [test.df], "p": test.p} | {
        "pairs": [{key: pair[key] for key in ("classes", "direction", "p")} for pair in pairs]
    }


def _is_comparable(y: Variable, step: ThirdStep) -> bool:
    return step.k > 1 and len(y.values) > step.k and np.ptp(y.values) > 0 and step.design.df > 0


def _table(comparison: ClassComparison, covariates: Sequence[Variable]) -> dict[str, Any]:
    fit, estimate = comparison.fit, comparison.estimate()
    table = {
        "estimate": estimate,
        "mplus_se": np.where(np.isnan(estimate.value), np.nan, fit.estimate.se),
        "overall": _tested(comparison, list(range(comparison.step.k))),
        "pairs": _pairs(comparison),
    }
    if fit.slopes is not None:
        slopes = comparison.normal.estimate(fit.slopes)
        if np.allclose(slopes.value, slopes.value[:1], rtol=0, atol=0):
            slopes = Estimate(*(part[:1] for part in slopes))
        table |= {"terms": [term for one in covariates for term in one.terms], "slopes": slopes}
    return table


def _pairs(comparison: ClassComparison) -> list[dict[str, Any]]:
    value = comparison.estimate().value
    return [
        {"classes": [i + 1, j + 1], **_tested(comparison, [i, j])}
        | {"direction": _direction(value[i] - value[j])}
        for i, j in combinations(range(len(value)), 2)
    ]


def _direction(differences: Floats) -> int:
    """Of a mean or of the second of two categories. More categories have none."""
    return int(np.sign(np.nan_to_num(differences[-1]))) if len(differences) <= 2 else 0


def _tested(comparison: ClassComparison, classes: list[int]) -> dict[str, Any]:
    return comparison.test(classes)._asdict() | {"mplus": comparison.wald(classes)}
