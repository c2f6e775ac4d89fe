"""What a reader of a fitted structural model should be told."""

from itertools import product

import numpy as np

from latentia.messages import Finding
from latentia.models.sem.fit import SEMFit
from latentia.models.sem.problem import SEMProblem
from latentia.models.sem.specification.syntax import Syntax, quoted
from latentia.models.sem.specification.table import ParameterTable, Place

SLIGHT = 0.15  # a standardised loading whose sign says nothing
FEW_PEOPLE = 100  # in a group, for a model with factors


def doubts_of(problem: SEMProblem, fit: SEMFit) -> list[Finding]:
    table, findings = fit.table, list(fit.improprieties)
    if fit.df == 0 and table.factors:
        findings.append(Finding("sem-saturated"))
    if table.factors and (n := round(min(moments.n for moments in fit.data.moments))) < FEW_PEOPLE:
        findings.append(Finding("sem-small-sample", {"n": n}))
    if pairs := unrelated_predictors(problem.syntax):
        lines = [f"{quoted(factor)} ~~ {quoted(name)}" for factor, name in pairs]
        findings.append(Finding("sem-unrelated-predictors", {"pairs": lines}))
    if tied := [" ".join(place) for place in tied_across_groups(table) if place[1] == "~"]:
        findings.append(Finding("sem-labels-tie", {"parameters": tied}))
    return findings + _opposed(fit) + _normal_predictors(problem)


def _opposed(fit: SEMFit) -> list[Finding]:
    """An item that runs against the others leaves the fit as it is, and ruins the reliability.

    If it is the marker, the whole factor points the other way.
    """
    structure, table, findings = fit.structure, fit.table, []
    implied = structure.implied(structure.values(fit.theta), 0)
    sd = np.sqrt(np.abs(implied.covariances(structure.constant)[0].diagonal())) + 1e-300
    effects = implied.effects[0] * sd / sd[:, None]
    uses = [item for items in table.first_order.values() for item in items]
    for factor, items in table.first_order.items():
        free = {
            row.rhs for row in table.rows if (row.lhs, row.op) == (factor, "=~") and row.is_free
        }
        items = [item for item in items if uses.count(item) == 1]
        is_negative = (
            effects[[structure.position[item] for item in items], structure.position[factor]]
            < -SLIGHT
        )
        if free.intersection(np.array(items, object)[is_negative]):
            is_turned = is_negative.mean() > 0.5
            against = [
                item for item, sign in zip(items, is_negative, strict=True) if sign != is_turned
            ]
            code = "sem-marker-opposed" if is_turned else "sem-items-opposed"
            findings += [Finding(code, {"factor": factor, "columns": against})] if against else []
    return findings


def unrelated_predictors(syntax: Syntax) -> list[tuple[str, str]]:
    """lavaan's syntax leaves a factor uncorrelated with the observed predictors beside it."""
    predicting = {s.rhs for s in syntax.statements if s.op == "~"} - syntax.explained
    named = [{s.lhs, s.rhs} for s in syntax.statements]
    pairs = product(
        (factor for factor in syntax.indicators if factor in predicting), syntax.exogenous
    )
    return [pair for pair in pairs if set(pair) not in named]


def tied_across_groups(table: ParameterTable) -> list[Place]:
    """By a single label, which someone may have meant only to define an effect."""
    first = {(row.place, row.label) for row in table.rows if row.label and not row.group}
    later = (row for row in table.rows if row.group and row.is_free)
    return list(dict.fromkeys(row.place for row in later if (row.place, row.label) in first))


def _normal_predictors(problem: SEMProblem) -> list[Finding]:
    """Least squares takes those for normal that it cannot take as given."""
    names = [
        name for name in problem.syntax.exogenous if name not in (*problem.given, *problem.bounds)
    ]
    return (
        [Finding("sem-normal-predictors", {"columns": names})] if problem.bounds and names else []
    )
