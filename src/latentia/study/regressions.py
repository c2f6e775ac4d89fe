"""Who is in which class? Three-step regression, beside the one-step and uncorrected ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import chdtrc

from latentia.inference.classification import Classification
from latentia.inference.groups import variance_inflation
from latentia.inference.information import Curvature
from latentia.inference.membership import Regression, one_step, three_step
from latentia.messages import Finding
from latentia.study.background import Variable, complete_rows, regressors

ALPHA = 0.05
LARGE_VIF = 10


def membership_regressions(
    model: Curvature,
    found: Classification,
    predictors: Sequence[Variable],
    reference: int,
    se: str,
    findings: list[Finding],
) -> dict[str, Any] | None:
    """Regress class on the rows with every predictor. The classes come from all rows."""
    k, rows = len(found.errors), complete_rows(predictors)
    design = model.design.take(rows)
    predictors = [predictor.among(rows) for predictor in predictors]
    x = regressors(predictors, k - 1, design.n)
    if isinstance(x, Finding):
        findings.append(x)
        return None
    if design.n < model.design.n:
        counts = {"used": design.n, "left_out": model.design.n - design.n}
        findings.append(Finding("predictors-incomplete", counts))
    terms = [term for predictor in predictors for term in predictor.terms]
    vif = variance_inflation(x, design.weights)
    if inflated := [term["variable"] for term, v in zip(terms, vif, strict=True) if v > LARGE_VIF]:
        findings.append(Finding("large-vif", {"columns": list(dict.fromkeys(inflated))}))

    tables: dict[str, Any] = dict.fromkeys(["three_step", "one_step", "uncorrected"])
    if found.correctable:
        corrected = three_step(found.errors, found.assigned[rows], x, design)
        tables["three_step"] = _table(corrected, terms, reference, se)
    joint = one_step(model.mixture, model.theta, model.sample.y[rows], x, design)
    if table := _table(joint, terms, reference, se):
        moved = joint.curvature.mixture.posteriors(joint.curvature.theta, joint.curvature.sample)[0]
        same = moved.argmax(axis=1) == found.assigned[rows]
        tables["one_step"] = table | {"assignments_kept": np.average(same, weights=design.weights)}
    naive = three_step(np.eye(k), found.assigned[rows], x, design)
    # SPSS, where this analysis is usually run, takes its errors from the information matrix.
    tables["uncorrected"] = _table(
        naive, terms, reference, "robust" if design.is_complex else "observed"
    )

    for name, table in tables.items():
        if table is None and (found.correctable or name != "three_step"):
            findings.append(Finding(f"{name.replace('_', '-')}-failed"))
    if right := tables["three_step"]:
        separated = [
            c["variable"] for c in right["coefficients"] if c["variable"] and not c["finite"]
        ]
        if separated:
            findings.append(Finding("separation", {"columns": list(dict.fromkeys(separated))}))
    if familiar := tables["uncorrected"]:
        for part in ("coefficients", "tests"):
            for i, row in enumerate(familiar[part]):
                row["changed"] = bool(right) and conclusion_changes(right[part][i]["p"], row["p"])
    return {
        "n": round(design.n),
        "reference": reference + 1,
        "terms": [term | {"vif": v} for term, v in zip(terms, vif, strict=True)],
        **tables,
    }


def conclusion_changes(corrected: float, uncorrected: float) -> bool:
    """Whether two p-values fall on different sides of 0.05."""
    return bool(corrected < ALPHA <= uncorrected or uncorrected < ALPHA <= corrected)


def _table(
    regression: Regression, terms: Sequence[dict[str, Any]], reference: int, se: str
) -> dict[str, Any] | None:
    if not regression.converged:
        return None
    normal, quantity = getattr(regression.curvature, se), regression.coefficients(reference)
    estimate = normal.estimate(quantity)
    others = [c + 1 for c in range(len(estimate.value) + 1) if c != reference]
    intercept = dict.fromkeys(["variable", "level", "baseline"])
    coefficients = []
    for i, profile in enumerate(others):
        for j, term in enumerate([intercept, *terms]):
            b, error, lower, upper = (part[i, j] for part in estimate)
            # Where the maximum is at infinity, the number at which the climb stopped means nothing.
            b = b if (finite := bool(error > 0)) else np.nan
            with np.errstate(all="ignore"):
                odds = dict(
                    zip(("odds_ratio", "lower", "upper"), np.exp([b, lower, upper]), strict=True)
                )
                wald = (b / error) ** 2
            row = {"class": profile, **term, "finite": finite, "b": b, "se": error, "wald": wald}
            coefficients.append(row | {"p": chdtrc(1, wald)} | odds)

    tests = []
    for name in dict.fromkeys(term["variable"] for term in terms):
        own = [1 + j for j, term in enumerate(terms) if term["variable"] == name]
        test = normal.test(lambda theta, own=own: quantity(theta)[..., own])
        tests.append({"variable": name, **test._asdict()})
    return {"se": se, "coefficients": coefficients, "tests": tests}
