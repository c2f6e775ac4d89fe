"""Do the classes differ on other variables? BCH, and the uncorrected comparison beside it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from latentia.inference import bch
from latentia.inference.classification import Classification
from latentia.inference.design import Design
from latentia.inference.groups import compare_categorical, compare_numeric
from latentia.inference.uncertainty import Estimate
from latentia.messages import Finding
from latentia.study.background import Variable, complete_rows, regressors
from latentia.study.regressions import conclusion_changes


def outcome_comparison(
    outcome: Variable,
    covariates: Sequence[Variable],
    found: Classification,
    design: Design,
    equal_slopes: bool,
    findings: list[Finding],
) -> dict[str, Any]:
    """Compare one outcome on the rows that have it, and again adjusted for the covariates."""
    entry: dict[str, Any] = {"variable": outcome.name, "bch": None, "adjusted": None}
    for key, chosen in (("bch", []), ("adjusted", covariates))[: 1 + bool(covariates)]:
        rows = complete_rows([outcome, *chosen])
        members, own, y = found.bch_weights[rows], design.take(rows), outcome.among(rows)
        chosen = [covariate.among(rows) for covariate in chosen]
        x = regressors(chosen, members.shape[1], own.n) if chosen else None
        if isinstance(x, Finding):
            findings.append(x)
            continue
        comparison = _compared(y, x, members, own, equal_slopes) if np.ptp(y.values) else None
        if comparison is None:
            findings.append(Finding(f"{key}-failed", {"column": y.name}))
            continue
        entry[key] = _table(comparison, y, chosen) | {"n": round(own.n)}
        if y.levels is not None and (comparison.estimate.value < 0).any():
            findings.append(Finding("negative-probability", {"column": y.name}))
    return entry


def assigned_comparison(
    variable: Variable, found: Classification, design: Design, corrected_p: float
) -> dict[str, Any]:
    """The univariate table's row: the variable by assigned class, as if assignment were certain."""
    groups = found.assigned, len(found.errors), design.frequency
    if variable.levels is None:
        comparison = compare_numeric(variable.values, *groups)
    else:
        comparison = compare_categorical(variable.values, len(variable.levels), *groups)
    pairs = [
        {"classes": [pair.i + 1, pair.j + 1], "direction": pair.direction, "p": pair.p}
        for pair in comparison.pairs
    ]
    return (
        {"variable": variable.name, "levels": variable.levels}
        | comparison._asdict()
        | {"pairs": pairs, "changed": conclusion_changes(corrected_p, comparison.p)}
    )


def corrected_p(variable: Variable, found: Classification, design: Design) -> float:
    """The BCH test that answers the same question as `assigned_comparison`."""
    if not found.correctable:
        return np.nan
    table = outcome_comparison(variable, [], found, design, True, [])["bch"]
    return table["overall"].p if table else np.nan


def _compared(
    y: Variable, x: np.ndarray | None, members: np.ndarray, design: Design, equal_slopes: bool
) -> bch.Comparison | None:
    if x is not None:
        x = x - np.average(x, axis=0, weights=design.weights)
    if y.levels is None:
        if x is None:
            return bch.means(y.values[:, None], members, design)
        return bch.adjusted_means(y.values[:, None], x, members, design, equal_slopes)
    codes = y.values.astype(np.intp)
    if x is None:
        return bch.proportions(codes, members, design)
    return bch.adjusted_proportions(codes, x, members, design)


def _table(
    comparison: bch.Comparison, y: Variable, covariates: Sequence[Variable]
) -> dict[str, Any]:
    estimate = comparison.estimate
    pairs = [
        {"classes": [i + 1, j + 1], **test._asdict()}
        | {
            "direction": int(np.sign(estimate.value[i, -1] - estimate.value[j, -1]))
            if estimate.value.shape[1] <= 2
            else 0
        }
        for (i, j), test in comparison.pairs().items()
    ]
    table = {
        "levels": y.levels,
        "estimate": estimate,
        "overall": comparison.overall,
        "pairs": pairs,
    }
    if comparison.slopes is not None:
        slopes = comparison.normal.estimate(comparison.slopes)
        if np.allclose(slopes.value, slopes.value[:1], rtol=0, atol=0):
            slopes = Estimate(*(part[:1] for part in slopes))
        table |= {"terms": [term for one in covariates for term in one.terms], "slopes": slopes}
    return table
