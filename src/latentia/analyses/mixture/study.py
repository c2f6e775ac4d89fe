"""A whole study of profiles or classes, from the table to the results."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import pandas as pd

from latentia.analyses.mediation.checks import require_numbers, require_own_items
from latentia.analyses.mixture import chunked, solution, steps
from latentia.analyses.mixture.base import LatentClassStudy, SettingsT
from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.analyses.mixture.rbf_lpa.comparison import PredictionTask
from latentia.analyses.mixture.rbf_lpa.results import RBFLPAFindings
from latentia.analyses.mixture.rbf_lpa.study import folds_begun, rbf_lpa_study
from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.cutoffs import cutoffs_of
from latentia.analyses.mixture.relations.imputation import PeoplesPredictors
from latentia.analyses.mixture.relations.results import Cutoff, Relations
from latentia.analyses.mixture.relations.study import BACKGROUND, relations_of
from latentia.analyses.mixture.report.chunked import profiles_outline
from latentia.analyses.mixture.report.interim import InterimTable
from latentia.analyses.mixture.report.model import model_document
from latentia.analyses.mixture.report.view import MixtureResults, MixtureView
from latentia.analyses.mixture.results import (
    FullMixtureRecord,
    MixtureFit,
    MixtureRecord,
    TestedFit,
)
from latentia.analyses.mixture.scoring import ClassColumns, score_classes
from latentia.analyses.mixture.strays import is_about, stray_people
from latentia.analyses.mixture.subsamples import Imputing, Subsamples, checked_partitions
from latentia.data.chunked.summary import ColumnSummary
from latentia.engine.compute.parallel import one_thread
from latentia.inference.design import Design
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.uncertainty import Uncertainty
from latentia.messages import Finding, Language, SettingsError, speaking_of
from latentia.models.base import Model
from latentia.models.indicators import Indicators
from latentia.models.mixture.base import LatentMixture
from latentia.models.mixture.dependence import under_design
from latentia.models.mixture.profile_path import ProfilePath
from latentia.models.rbf_lpa.estimator import RBFLPA
from latentia.models.rbf_lpa.validation import heldout_logliks
from latentia.study.description import describe_sample
from latentia.study.outlines import WhatIf
from latentia.study.preparation import Prepared
from latentia.study.results import Progress, Results, silent
from latentia.study.scoring import ScoreSheet


class Assessment(NamedTuple):
    """All about the solution for one K that depends on neither names nor a reference class."""

    record: FullMixtureRecord[TestedFit]
    findings: list[Finding]
    model: Model


class MixtureStudy(LatentClassStudy[SettingsT]):
    """An analysis says how its columns become indicators, and which diagnostics suit them."""

    model_document = staticmethod(model_document)
    score = staticmethod(score_classes)
    roles_of = staticmethod(steps.mixture_roles)
    chunked_outline = staticmethod(profiles_outline)

    def __init__(self, frame: pd.DataFrame, settings: SettingsT) -> None:
        with speaking_of(settings.analysis), one_thread():
            super().__init__(frame, settings)
            self.roles = steps.mixture_roles(self.prepared)
        self._assessed: dict[int, Assessment] = {}
        self._trained: dict[int, tuple[Model, RBFLPAFindings | None, list[Finding]]] = {}
        self._related: dict[tuple[int, int | None], tuple[Relations, list[Finding]]] = {}

    @classmethod
    def in_chunks(
        cls, summary: ColumnSummary, prepared: Prepared, settings: SettingsT, progress: Progress
    ) -> tuple[Model, FullMixtureRecord[TestedFit]]:
        estimator = cls.estimator(prepared, settings, summary.roles.indicators)
        steps.configured(estimator, prepared, settings)
        return chunked.analyse(estimator, summary, prepared, settings, progress)

    @classmethod
    def what_if(cls, results: MixtureResults, lang: Language) -> WhatIf | None:
        from latentia.analyses.mixture.rbf_lpa.what_if import RBFLPAWhatIf  # loads matplotlib

        view, model = MixtureView(results, lang), results.model
        return RBFLPAWhatIf(view, model) if isinstance(model, RBFLPA) else None

    @classmethod
    def estimator(
        cls, prepared: Prepared, settings: SettingsT, names: Sequence[str]
    ) -> LatentMixture:
        """For the indicators ``names``, unless the settings state kinds that they cannot have."""
        raise NotImplementedError

    def indicators(self, names: Sequence[str]) -> tuple[Indicators, Design]:
        """The coded indicators, and the design of their used rows."""
        raise NotImplementedError

    def diagnosed(
        self,
        record: FullMixtureRecord[TestedFit],
        uncertainty: Uncertainty,
        findings: list[Finding],
    ) -> FullMixtureRecord[TestedFit]:
        """With the analysis's own results. ``uncertainty`` is that of this solution."""
        raise NotImplementedError

    def settled(self, settings: SettingsT) -> SettingsT:
        """The settings with whatever the data decide."""
        return settings

    def path_of(self, data: Indicators) -> ProfilePath:
        return steps.configured(self._estimator, self.prepared, self.settings).path_of(data)

    def selected(self, path: ProfilePath, design: Design, progress: Progress) -> ProfilePath:
        """The path to enumerate, if the data also choose among kinds of model."""
        return path

    def screened(self, data: Indicators) -> Indicators:
        self.findings.extend(data.screen(self.settings.covariances != "zero", self.settings.keep))
        return data

    def search(self, progress: Progress) -> None:
        with speaking_of(self.settings.analysis), one_thread():
            path, design = self._checked()
            path = self.selected(path, design, progress)
            task, interim = (self.settings.k, progress), InterimTable(self.settings)
            self.enumeration = ProfileEnumeration(
                path, design, *task, self.settings.blrt, interim.solved
            )
            self._table = self.enumeration.table()
            interim.tested(self._table)
            self.heldout = self._heldout(progress)
            self.subsamples = Subsamples(self._partitions, self.enumeration, self.settings)

    def _checked(self) -> tuple[ProfilePath, Design]:
        """Check everything before any fit, so that a refusal comes at once."""
        prepared, names = self.prepared, self.roles["indicators"]
        self._estimator = self.estimator(prepared, self.settings, names)
        data, design = self.indicators(names)
        data = replace(data, design=design)
        settings = self.settings  # which the indicators may have settled
        path = self.path_of(data)
        path.measurement.require_continuous(settings.direct_effects)
        others = self._take_background(data, design)
        if self.roles["mediators"]:
            require_numbers([*self.roles["mediators"], *self.roles["outcomes"]], self.nominal)
            require_own_items([*self.roles["mediators"], *self.roles["outcomes"]], prepared.scales)
        self._drop_circular(data)
        self._partitions = checked_partitions(prepared, settings, data, design)
        self.cutoff_scores = self._cutoff_scores(data, others)
        self.circular_scores = set(self._circular(self.cutoff_scores, data))
        numeric = [data.names[i] for i in path.measurement.numeric]
        numeric += [name for name in others if name not in (*self.nominal, *prepared.periods)]
        numeric += [name for name in self.cutoff_scores if name not in numeric]
        self.description = describe_sample(prepared, numeric, data.used, design)
        return under_design(path, design), design

    def _cutoff_scores(self, data: Indicators, others: Sequence[str]) -> dict[str, Variable]:
        prepared, names = self.prepared, self.roles["cutoff"]
        categories = {*self.nominal, *data.levels, *prepared.select(self.settings.categorical)}
        if refused := [name for name in names if name in categories]:
            raise SettingsError("cutoff-categorical", column=refused[0])
        scores = {name: Variable(name, prepared.numbers([name])[data.used, 0]) for name in names}
        if unscreened := [name for name in names if name not in (*others, *data.names)]:
            prepared.screen_numbers(unscreened, data.used)
        return scores

    def results(self, settings: SettingsT, progress: Progress) -> Results:
        self.enumeration.progress = progress
        try:
            with speaking_of(settings.analysis), one_thread():
                return self._results(self.settled(settings))
        finally:
            self.enumeration.progress = silent  # a study outlives the display of its progress

    @property
    def _rbf_lpa_predictors(self) -> Sequence[str]:
        return () if self.settings.skip_rbf_lpa else self.roles["predictors"]

    def _assess(self, chosen: MixtureRecord[MixtureFit]) -> Assessment:
        """Test the solution."""
        enumeration, settings, k = self.enumeration, self.settings, chosen.chosen
        path, data, prepared = enumeration.path, enumeration.path.data, self.draft(settings)
        findings = [*self.findings, *enumeration.findings, *path.boundaries(k)]
        continuous = [data.names[i] for i in path.measurement.continuous]
        scores = prepared.numbers(continuous) if continuous else data.values[:, :0]
        fit = self._table[chosen.chosen_row]
        uncertainty = solution.uncertainty_of(enumeration, k, settings, findings)
        record = FullMixtureRecord(
            **vars(replace(chosen, models=self._table, description=self.description)),
            strays=stray_people(enumeration, fit, self._table, scores[data.used], findings),
            classification=solution.quality(enumeration.classification(k), fit, findings),
            solution=solution.estimates(enumeration, k, settings, uncertainty, findings),
        )
        record = self.diagnosed(record, uncertainty, findings)
        if strays := record.chosen_strays:
            findings = [finding for finding in findings if not is_about(finding, strays.classes)]
        model = self._estimator.from_path(path, k).set_params(keep_codes=tuple(settings.keep))
        return Assessment(record, findings, model)

    @contextmanager
    def _rbf_lpa_begun(self, k: int) -> Generator[None]:
        """Other processes cross-validate RBF-LPA during the block. After it, it is trained."""
        enumeration, settings = self.enumeration, self.settings
        wanted = self._rbf_lpa_predictors and k > 1 and not enumeration.path.data.labels
        if not wanted or k in self._trained:
            yield
            return
        prepared = replace(self.draft(settings), findings=[])
        columns = prepared.columns(self._rbf_lpa_predictors)
        task = PredictionTask(k, columns, self.nominal, settings.direct_effects, settings.frozen)
        given = enumeration.path.at(k), task, enumeration.design
        with folds_begun(*given, settings.folds) as folds:
            yield
            model, found = rbf_lpa_study(*given, folds, prepared, settings, enumeration.progress)
        model.set_params(keep_codes=tuple(settings.keep))
        self._trained[k] = model, found, prepared.findings

    def _filled(self, k: int, settings: SettingsT) -> PeoplesPredictors | None:
        if k == 1 or not (predictors := [self.background[v] for v in self.roles["predictors"]]):
            return None
        model = self.enumeration.information(k)
        return PeoplesPredictors.of(model, predictors, settings, self._untested(k))

    def _relate(
        self, k: int, settings: SettingsT, filled: Imputing
    ) -> tuple[Relations, list[Finding]]:
        if not self.background or k == 1:
            return Relations(), [Finding("one-profile")] if self.background else []
        if (key := (k, settings.reference)) not in self._related:
            enumeration, untested, findings = self.enumeration, self._untested(k), []
            given = {role: [self.background[v] for v in self.roles[role]] for role in BACKGROUND}
            enumeration.progress("stage-relations", 0, 1)
            model = enumeration.information(k)
            found = relations_of(model, given, settings, untested, findings, filled())
            self._related[key] = found, findings
            enumeration.progress("stage-relations", 1, 1)
        return self._related[key]

    def _untested(self, k: int) -> list[int]:
        strays = self._assessed[k].record.chosen_strays
        return [c - 1 for c in strays.untested] if strays else []

    def _cutoffs(self, k: int, settings: SettingsT) -> tuple[list[Cutoff], list[Finding]]:
        if not (scores := list(self.cutoff_scores.values())) or k == 1:
            return [], [Finding("cutoff-one-class")] if scores else []
        enumeration, findings = self.enumeration, []
        step = ThirdStep.certain(enumeration.classification(k).assigned, k, enumeration.design)
        given = self.circular_scores, step, settings.cutoff_for, self._untested(k)
        return cutoffs_of(scores, *given, findings), findings

    def _results(self, settings: SettingsT) -> Results:
        enumeration, prepared = self.enumeration, self.draft(settings)
        chosen = steps.chosen_record(enumeration, settings, self.heldout)
        k, names, data = chosen.chosen, chosen.class_names, enumeration.path.data
        filled = cache(partial(self._filled, k, settings))  # too large for the study to keep
        with self._rbf_lpa_begun(k):
            if k not in self._assessed:
                self._assessed[k] = self._assess(chosen)
            assessed, (relations, doubts) = self._assessed[k], self._relate(k, settings, filled)
        model, rbf_lpa, rbf_lpa_findings = self._trained.get(k, (assessed.model, None, []))
        cutoffs, cautions = self._cutoffs(k, settings)
        record = replace(
            assessed.record,
            choice=chosen.choice,
            class_names=names,
            relations=relations,
            cutoffs=cutoffs,
            rbf_lpa=rbf_lpa,
        )
        given = {
            role: [self.background[v] for v in self.roles[role]]
            for role in ("predictors", "outcomes")
        }
        record, remarks = self.subsamples.added_to(record, given, filled, settings)
        model = copy(model)
        model.follow_recipe(prepared.recipe(standardize=self.standardisation, class_names=names))

        findings = *assessed.findings, *doubts, *cautions, *remarks, *rbf_lpa_findings
        prepared.findings = [finding.about(settings.analysis) for finding in findings]
        sheet = ScoreSheet(prepared.original, prepared.added, prepared.visits)
        columns = ClassColumns(sheet, names, settings.analysis, settings.lang)
        columns.add(enumeration.classification(k).posteriors, data.used)
        self.subsamples.add_scores(sheet, record, settings.lang)
        prepared.settings = settings.model_copy(update={"classes": steps.anchors(record)})
        variables = _analysed(data, enumeration.design)
        kept = {"model": model, "scores": sheet.table(), "variables": variables}
        kept["whole"] = [name for name, one in self.background.items() if one.is_whole]
        return prepared.results(record, self.roles, data.values, data.used, **kept)

    def _heldout(self, progress: Progress) -> dict[int, float] | None:
        if self.settings.choose_by != "heldout":
            return None
        enumeration, columns = self.enumeration, self.prepared.columns(self._rbf_lpa_predictors)
        progress("stage-heldout", 0, 1)
        task = enumeration.ks, self.settings.folds, columns, self.nominal
        logliks = heldout_logliks(enumeration.path, enumeration.design, *task)
        progress("stage-heldout", 1, 1)
        return logliks


def _analysed(data: Indicators, design: Design) -> pd.DataFrame:
    """The indicators, then the frequency, sampling weight, cluster and stratum, as 0 to 3."""
    table = pd.DataFrame(data.values[data.used], columns=list(data.names))
    stratum = design.strata.of_row if design.strata else None
    for label, column in enumerate((design.frequency, design.sampling, design.cluster, stratum)):
        if column is not None:
            table[label] = column
    return table
