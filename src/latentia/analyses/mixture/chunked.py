"""Profiles and classes in chunks: the fit table, the solution and its relations, from sums."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.analyses.mixture.items import class_indicators, listed_kinds
from latentia.analyses.mixture.relations.chunked import BackgroundColumns
from latentia.analyses.mixture.report.interim import InterimTable
from latentia.analyses.mixture.results import FullMixtureRecord, TestedFit
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.analyses.mixture.solution import assessed
from latentia.analyses.mixture.steps import anchors, chosen_record
from latentia.data.chunked.summary import ColumnSummary
from latentia.engine.protocols import Booleans
from latentia.inference.classification import Classification
from latentia.inference.criteria import Assignment, Criteria, summed_criteria
from latentia.inference.information import Information
from latentia.messages import Finding
from latentia.messages.context import Progress
from latentia.models.base import Model
from latentia.models.chunked.people import People
from latentia.models.mixture.base import LatentMixture
from latentia.models.mixture.chunked import ChunkedPath
from latentia.models.mixture.kinds import stated_kinds
from latentia.models.mixture.latent_classes import LatentClasses
from latentia.models.rbf_lpa.chunked import ChunkedTraining, coding_of
from latentia.models.rbf_lpa.estimator import RBFLPA
from latentia.study.preparation import Prepared

TREATMENTS = {
    "categories": "categorical",
    "ordered": "ordinal",
    "counts": "counts",
    "scores": "continuous",
}


class SummedEnumeration(ProfileEnumeration):
    """What takes a pass over the ``people`` is worked out once."""

    def __init__(
        self, path: ChunkedPath, people: People, ks: Sequence[int], progress: Progress, **more: Any
    ) -> None:
        super().__init__(path, people.design, ks, progress, **more)
        self.people, self.sample = people, people.sample(path.everyone.coders)
        self._classifications: dict[int, Classification] = {}

    def information(self, k: int) -> Information:
        if k not in self._information:
            fit, rows = self.path.solution(k), self.path.data.sample
            self._information[k] = Information(
                fit.mixture, fit.theta, self.sample, self.design, rows=rows
            )
        return self._information[k]

    def classification(self, k: int) -> Classification:
        if k not in self._classifications:
            self._classifications[k] = super().classification(k)
        return self._classifications[k]

    def file_rows(self, chosen: Booleans) -> list[int]:
        return self.people.file_rows(chosen)

    def independent(self, k: int) -> "SummedEnumeration":
        path = self.path.independent
        assert isinstance(path, ChunkedPath)
        return SummedEnumeration(path, self.people, [k], self.progress)

    def _criteria(self, k: int) -> Criteria:
        fit = self.path.solution(k)
        sums = Assignment.of(fit.mixture, fit.theta, self.path.data.sample)
        entropy = float(sums.classification_entropy)
        return summed_criteria(self.loglik(k), self.n_parameters(k), self.design.n, k, entropy)


def analyse(
    estimator: LatentMixture,
    summary: ColumnSummary,
    prepared: Prepared,
    settings: MixtureSettings,
    progress: Progress,
) -> tuple[Model, FullMixtureRecord[TestedFit]]:
    if has_kinds := isinstance(estimator, LatentClasses):
        estimator.set_params(**_by_treatment(prepared, summary.roles.indicators))
    path, findings = estimator.chunked_path(summary)
    path.measurement.require_continuous(settings.direct_effects)
    background = BackgroundColumns(summary, path.data, prepared, settings, findings)
    coding = None
    if summary.roles.predictors and not settings.skip_rbf_lpa:
        kinds = _by_treatment(prepared, summary.roles.predictors)
        coding, doubts = coding_of(
            summary, kinds["categorical"], settings.keep, kinds["continuous"], prepared.periods
        )
        findings += doubts

    people = People(summary.parts, has_sampling=bool(settings.weights))
    interim = InterimTable(settings)
    enumeration = SummedEnumeration(path, people, settings.k, progress, solved=interim.solved)
    progress("stage-large-errors", 0, 1)
    chosen, scores = chosen_record(enumeration, settings), path.measurement.continuous
    interim.tested(chosen.models)
    record, _ = assessed(enumeration, chosen, people.values[:, scores], settings, findings)
    progress("stage-large-errors", 1, 1)
    k = record.chosen
    if has_kinds:
        stated = stated_kinds(listed_kinds(prepared))
        items = class_indicators(prepared, path.data, enumeration.sample.y, people.design, stated)
        record = replace(record, items=items)
    model: Model = estimator.from_path(path, k)
    if summary.roles.background and k == 1:
        findings.append(Finding("one-profile"))
    elif summary.roles.background:
        progress("stage-relations", 0, 1)
        given = enumeration.information(k), enumeration.classification(k), record.untested
        record = replace(record, relations=background.relations(people, *given, findings))
        progress("stage-relations", 1, 1)
    if coding and k > 1:
        progress("stage-large-network", 0, 1)
        training = ChunkedTraining(path, k, coding, None, settings.frozen)
        model = RBFLPA.from_training(training, settings.direct_effects, settings.frozen)[0]
        progress("stage-large-network", 1, 1)
    model.set_params(keep_codes=tuple(settings.keep))
    model.follow_recipe(prepared.recipe(class_names=record.class_names))
    prepared.findings += [f.about(settings.analysis) for f in (*findings, *model.findings_)]

    # So that the study file says what was done, and does the same in memory.
    done: dict[str, int | str] = {key: 0 for key in ("blrt", "fit_draws") if hasattr(settings, key)}
    done |= {"missing_predictors": "drop"} if background.lacks_predictors else {}
    prepared.settings = settings.model_copy(update={"classes": anchors(record), **done})
    return model, record


def _by_treatment(prepared: Prepared, names: Sequence[str]) -> dict[str, list[str]]:
    """The variables for each of the estimator's options that state a kind."""
    treated = prepared.variables.treated
    return {
        option: [name for name in names if treated.get(name, "scores") == treatment]
        for treatment, option in TREATMENTS.items()
    }
