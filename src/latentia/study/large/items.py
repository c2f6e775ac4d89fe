"""Factors and traits."""

from typing import Any

from latentia.data.survey import Survey
from latentia.factor.adequacy import parallel_analysis
from latentia.models.base import Model
from latentia.models.factor_analysis import require_identified
from latentia.models.large.factors import LargeItems
from latentia.study.factors.estimator import rotating, target_of
from latentia.study.factors.number import Extractions, doubts, fit_record, pair_sizes, suggest
from latentia.study.factors.settings import FactorSettings
from latentia.study.factors.solution import describe_solution, thin_factors
from latentia.study.preparation import Prepared
from latentia.study.results import Progress, plain
from latentia.study.traits.analysis import model_record
from latentia.study.traits.number import candidates, choice_findings, chosen, template_for
from latentia.study.traits.settings import TraitSettings


def factors(
    survey: Survey, prepared: Prepared, settings: FactorSettings, progress: Progress
) -> tuple[Model, dict[str, Any]]:
    items, findings = LargeItems(survey), prepared.findings
    require_identified(len(items.names), settings.chosen or min(settings.k or [1]), settings.method)
    findings += items.screen(settings.keep)
    target, matrix = target_of(prepared, settings, items.names), items.pearson.correlations.matrix
    sizes = pair_sizes(items, survey.efficiency)
    parallel = parallel_analysis(matrix, sizes, settings.parallel, settings.seed)
    findings += doubts(items, settings, parallel.suggested)
    extractions = Extractions(items, settings)
    fits = extractions.candidates(settings.chosen, parallel.suggested, findings, progress)
    k = settings.chosen or suggest(fits, parallel.suggested)[0]
    model = rotating(settings, k, target).fit_items(items)
    findings += model.findings_
    kept, solution = extractions.kept(model, settings, fits, findings), describe_solution(model)
    findings += thin_factors(solution)
    model.recipe_ = prepared.recipe() | settings.model_dump(include={"factor_names", "scoring"})
    return model, {
        "chosen": kept,
        "models": [fit_record(fits[count], matrix) for count in sorted(fits)],
        "choice": {"by": "user" if settings.chosen else "parallel", "parallel": parallel.suggested},
        "eigenvalues": {"observed": parallel.eigenvalues, "random": parallel.random},
        "correlations": matrix,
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
