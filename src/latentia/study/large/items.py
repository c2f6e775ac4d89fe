"""Factors and traits."""

from typing import Any

from latentia.data.survey import Survey
from latentia.messages import Finding
from latentia.models.base import Model
from latentia.models.factor_analysis import require_identified
from latentia.models.large.factors import LargeItems
from latentia.study.factors.estimator import Extractions, rotating, target_of
from latentia.study.factors.evidence import weigh
from latentia.study.factors.number import FitRecords, doubts, suggest
from latentia.study.factors.settings import FactorSettings
from latentia.study.factors.solution import describe_solution, thin_factors
from latentia.study.preparation import Prepared
from latentia.study.results import Progress, plain
from latentia.study.traits.analysis import model_record
from latentia.study.traits.number import (
    candidates,
    choice_findings,
    chosen,
    template_for,
)
from latentia.study.traits.settings import TraitSettings


def factors(
    survey: Survey, prepared: Prepared, settings: FactorSettings, progress: Progress
) -> tuple[Model, dict[str, Any]]:
    items, findings = LargeItems(survey), prepared.findings
    require_identified(len(items.names), settings.chosen or min(settings.k or [1]), settings.method)
    findings += items.screen(settings.keep)
    target, extractions = target_of(prepared, settings, items.names), Extractions(items, settings)
    evidence = weigh(items, extractions, settings)
    parallel, fit_record = evidence.parallel, FitRecords(items, evidence, settings)
    findings += doubts(items, settings, evidence)
    fits = extractions.candidates(settings.chosen, parallel.suggested, findings, progress)
    k, by = suggest(fits, evidence)
    if by == evidence.reason:
        findings.append(Finding(f"factors-{by}", evidence.record))
    k = settings.chosen or k
    model = rotating(settings, k, target).fit_items(items)
    findings += model.findings_
    kept, solution = extractions.kept(model, settings, fits, findings), describe_solution(model)
    findings += thin_factors(solution)
    model.recipe_ = prepared.recipe() | settings.model_dump(include={"factor_names", "scoring"})
    return model, {
        "chosen": kept,
        "models": [fit_record(fits[count]) for count in sorted(fits)],
        "choice": {"by": "user" if settings.chosen else "parallel"} | evidence.record,
        "eigenvalues": {"observed": parallel.eigenvalues, "random": parallel.random},
        "correlations": fit_record.matrix,
        "solution": solution,
    }


def traits(
    survey: Survey, prepared: Prepared, settings: TraitSettings, progress: Progress
) -> tuple[Model, dict[str, Any]]:
    se = None if settings.weights else settings.se or "observed"
    template = template_for(prepared, settings, survey.names, se)
    fits, refusals = candidates(template, settings, lambda one: one.fit_survey(survey), progress)
    model = fits[chosen(fits, settings)]
    model.recipe_ = plain(prepared.recipe())
    prepared.findings += [refusal.finding for refusal in refusals.values()]
    prepared.findings += [*model.findings_, *choice_findings(fits)]
    rows = [model_record(one)["models"][0] for one in fits.values()]
    choice = {"by": "user" if settings.choose else "bic"}
    return model, model_record(model) | {"models": rows, "choice": choice}
