"""What a reader of a fitted structural model should be told."""

import numpy as np

from latentia.messages import Finding
from latentia.models.sem.fit import SEMFit
from latentia.models.sem.problem import SEMProblem

FEW_PEOPLE = 100  # in a group, for a model with factors


def doubts_of(problem: SEMProblem, fit: SEMFit) -> list[Finding]:
    table, findings = fit.table, list(fit.improprieties)
    if fit.df == 0 and table.factors:
        findings.append(Finding("sem-saturated"))
    if table.factors and (n := round(min(moments.n for moments in fit.data.moments))) < FEW_PEOPLE:
        findings.append(Finding("sem-small-sample", {"n": n}))
    return findings + _opposed(fit) + _unrelated(problem, fit)


def _opposed(fit: SEMFit) -> list[Finding]:
    """An item that runs against the others leaves the fit as it is, and ruins the reliability.

    If it is the marker, the whole factor points the other way.
    """
    structure, table, findings = fit.structure, fit.table, []
    effects = structure.implied(structure.values(fit.theta), 0).effects[0]
    uses = [item for items in table.first_order.values() for item in items]
    for factor, items in table.first_order.items():
        free = {
            row.rhs for row in table.rows if (row.lhs, row.op) == (factor, "=~") and row.is_free
        }
        items = [item for item in items if uses.count(item) == 1]
        is_negative = (
            effects[[structure.position[item] for item in items], structure.position[factor]] < 0
        )
        if free.intersection(np.array(items, object)[is_negative]):
            is_turned = is_negative.mean() > 0.5
            against = [
                item for item, sign in zip(items, is_negative, strict=True) if sign != is_turned
            ]
            code = "sem-marker-opposed" if is_turned else "sem-items-opposed"
            findings += [Finding(code, {"factor": factor, "columns": against})] if against else []
    return findings


def _unrelated(problem: SEMProblem, fit: SEMFit) -> list[Finding]:
    """lavaan's syntax leaves a factor uncorrelated with the observed predictors beside it."""
    table, explained = fit.table, problem.syntax.explained
    predicting = {row.rhs for row in table.rows if row.op == "~"}
    named = {row.place for row in table.rows}
    pairs = [
        f"{factor} ~~ {name}"
        for factor in table.factors
        for name in table.exogenous
        if factor in predicting - explained
        and named.isdisjoint({(factor, "~~", name), (name, "~~", factor)})
    ]
    return [Finding("sem-unrelated-predictors", {"pairs": pairs})] if pairs else []
