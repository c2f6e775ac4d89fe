"""Every regression and comparison of one solution."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.cycles import in_parts
from latentia.analyses.mixture.relations.imputation import PeoplesPredictors
from latentia.analyses.mixture.relations.mediation import class_mediation
from latentia.analyses.mixture.relations.outcomes import assigned_comparison, outcome_comparison
from latentia.analyses.mixture.relations.regressions import membership_regressions
from latentia.analyses.mixture.relations.results import MembershipRegressions, Relations
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.inference.classification import Classification
from latentia.inference.information import Information
from latentia.inference.three_step.third_step import ThirdStep
from latentia.messages import Finding

BACKGROUND = "predictors", "outcomes", "covariates", "mediators"


def relations_of(
    model: Information,
    background: Mapping[str, Sequence[Variable]],
    settings: MixtureSettings,
    untested: Sequence[int],
    findings: list[Finding],
    filled: PeoplesPredictors | None,
) -> Relations:
    """``background`` has the variables of each role, and ``model`` two classes or more."""
    predictors, outcomes, covariates, mediators = (background.get(role, ()) for role in BACKGROUND)
    regressions = None
    if filled and filled.model is model:
        step = filled.step
    else:
        step = ThirdStep.of(model, Classification.of(model))
    findings += limitations(step, untested)
    if filled:
        regressions = _regressions(filled, settings, untested, findings)
    equal_slopes, compared = settings.slopes == "equal", []
    for y in outcomes if step.correctable else ():
        if y.levels is not None and not equal_slopes:
            findings.append(Finding("slopes-categorical", {"column": y.name}))
        compared.append(outcome_comparison(y, covariates, step, equal_slopes, findings, untested))
    corrected = {name: bch.overall.p for name, bch, _ in compared if bch}
    univariate, left_out = [], np.isin(step.assigned, untested)
    for name, variable in {v.name: v for v in (*predictors, *mediators, *outcomes)}.items():
        tested = replace(variable, values=np.where(left_out, np.nan, variable.values))
        univariate.append(assigned_comparison(in_parts(tested), step, corrected.get(name, np.nan)))
    mediations = [
        class_mediation(y, mediators, covariates, step, settings, untested, findings)
        for y in (outcomes if mediators and step.correctable else ())
    ]
    return Relations(regressions, compared, univariate, list(filter(None, mediations)))


def limitations(step: ThirdStep, untested: Sequence[int]) -> list[Finding]:
    findings = []
    if untested:
        findings.append(Finding("strays-untested", {"profiles": [c + 1 for c in untested]}))
    if not step.correctable:
        findings.append(Finding("not-correctable"))
    return findings


def _regressions(
    filled: PeoplesPredictors,
    settings: MixtureSettings,
    untested: Sequence[int],
    findings: list[Finding],
) -> MembershipRegressions | None:
    model, step, _, (copies, imputed, remarks) = filled
    findings += remarks
    reference, correctable = (settings.reference or 1) - 1, step.correctable
    fitted = membership_regressions(
        model, step, correctable, copies, reference, settings.se, findings, untested
    )
    return fitted and fitted._replace(imputed=imputed)
