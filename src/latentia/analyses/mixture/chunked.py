"""What differs in chunks: criteria from sums, and RBF-LPA without its comparison."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.analyses.mixture.results import MixtureFit, MixtureRecord
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.analyses.mixture.steps import anchors, chosen_record
from latentia.data.chunked.summary import ColumnSummary
from latentia.engine.protocols import Floats
from latentia.inference.criteria import Assignment, Criteria, summed_criteria
from latentia.inference.design import Design
from latentia.messages import Finding, Language, say
from latentia.models.base import Model
from latentia.models.mixture.base import LatentMixture
from latentia.models.mixture.latent_classes import LatentClasses
from latentia.models.mixture.profile_path import ProfilePath
from latentia.models.rbf_lpa.chunked import ChunkedTraining, coding_of
from latentia.models.rbf_lpa.estimator import RBFLPA
from latentia.study.outlines import ChunkedOutline
from latentia.study.preparation import Prepared
from latentia.study.report.view import Words
from latentia.study.results import Progress, Results

TREATMENTS = {
    "categories": "categorical",
    "ordered": "ordinal",
    "counts": "counts",
    "scores": "continuous",
}


class SummedEnumeration(ProfileEnumeration):
    def __init__(
        self, path: ProfilePath, summary: ColumnSummary, ks: Sequence[int], progress: Progress
    ) -> None:
        super().__init__(path, Design(np.array([summary.n])), ks, progress)
        self.design_effect, rows = 1 / summary.efficiency, path.data.sample
        fits = zip(self.ks, map(path.solution, self.ks), strict=True)
        self._sums = {k: Assignment.of(fit.mixture, fit.theta, rows) for k, fit in fits}

    def shares(self, k: int) -> Floats:
        return self._sums[k].sizes / self._sums[k].sizes.sum()

    def _criteria(self, k: int) -> Criteria:
        entropy = float(self._sums[k].classification_entropy)
        return summed_criteria(self.loglik(k), self.n_parameters(k), self.design.n, k, entropy)


def analyse(
    estimator: LatentMixture,
    summary: ColumnSummary,
    prepared: Prepared,
    settings: MixtureSettings,
    progress: Progress,
) -> tuple[Model, MixtureRecord[MixtureFit]]:
    if isinstance(estimator, LatentClasses):
        estimator.set_params(**_by_treatment(prepared, summary.roles.indicators))
    path, findings = estimator.chunked_path(summary)
    path.measurement.require_continuous(settings.direct_effects)
    kinds = _by_treatment(prepared, summary.roles.predictors)
    coding, doubts = coding_of(
        summary, kinds["categorical"], settings.keep, kinds["continuous"], prepared.periods
    )

    enumeration = SummedEnumeration(path, summary, settings.k, progress)
    record = chosen_record(enumeration, settings)
    k, choice = record.chosen, record.choice
    model: Model = estimator.from_path(path, k)
    findings += [*doubts, *enumeration.findings]
    if summary.roles.predictors and k == 1:
        findings.append(Finding("one-profile"))
    elif summary.roles.predictors:
        progress("stage-large-network", 0, 1)
        training = ChunkedTraining(path, k, coding, None, settings.frozen)
        model = RBFLPA.from_training(training, settings.direct_effects, settings.frozen)[0]
        progress("stage-large-network", 1, 1)
    model.set_params(keep_codes=tuple(settings.keep))
    model.follow_recipe(prepared.recipe(class_names=record.class_names))
    prepared.findings += [f.about(settings.analysis) for f in (*findings, *model.findings_)]

    draws = {key: 0 for key in ("blrt", "fit_draws") if hasattr(settings, key)}
    prepared.settings = settings.model_copy(update={"classes": anchors(record), **draws})
    if choice.by != "user":
        choice = choice._replace(by="sizeable" if choice.passed_over else "bic")
    return model, replace(record, choice=choice)


def outline(
    results: Results[MixtureRecord[MixtureFit], MixtureSettings], lang: Language
) -> ChunkedOutline:
    fits, analysis = results.record.models, results.settings.analysis
    entropy = {Words(lang, analysis)("entropy"): [fit.entropy for fit in fits]}
    smallest = {say("large-smallest", lang, noun=analysis): [min(fit.proportions) for fit in fits]}
    model, scorer, left_out = results.model, None, ["mixtures"]
    if isinstance(model, RBFLPA):  # as in memory, the scores are from the indicators alone
        scorer, left_out = copy(model.profiles_), ["mixtures", "network"]
        scorer.recipe_ = model.recipe_
    return ChunkedOutline(results.record.choice.by, left_out, entropy, smallest, scorer)


def _by_treatment(prepared: Prepared, names: Sequence[str]) -> dict[str, list[str]]:
    """The variables for each of the estimator's options that state a kind."""
    treated = prepared.variables.treated
    return {
        option: [name for name in names if treated.get(name, "scores") == treatment]
        for treatment, option in TREATMENTS.items()
    }
