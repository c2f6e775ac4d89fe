"""A whole study of profiles or classes, from the table to the results."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import pandas as pd

from latentia.analyses.mediation.checks import require_numbers, require_own_items
from latentia.analyses.mixture import chunked, steps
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
from latentia.analyses.mixture.results import FullMixtureRecord, MixtureRecord, TestedFit
from latentia.analyses.mixture.scoring import ClassColumns
from latentia.analyses.mixture.solution import assessed
from latentia.analyses.mixture.subsamples import Imputing, Subsamples, checked_partitions
from latentia.data.chunked.summary import ColumnSummary
from latentia.engine.compute.parallel import one_thread
from latentia.inference.design import Design
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.uncertainty import Uncertainty
from latentia.messages import Finding, Language, SettingsError, speaking_of
from latentia.messages.context import Progress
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
from latentia.study.results import Results
from latentia.study.scoring import ScoreSheet


class Assessment(NamedTuple):
    """All about the solution for one K that depends on neither names nor a reference class."""

    record: FullMixtureRecord[TestedFit]
    findings: list[Finding]
    model: Model


class MixtureStudy(LatentClassStudy[SettingsT, ProfileEnumeration]):
    """An analysis says how its columns become indicators, and which diagnostics suit them."""

    model_document = staticmethod(model_document)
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

    def _search(self, progress: Progress) -> None:
        path, design = self._checked()
        path, settings = self.selected(path, design, progress), self.settings
        interim = InterimTable(settings)
        self.enumeration = ProfileEnumeration(
            path, design, settings.k, progress, settings.blrt, interim.solved
        )
        interim.tested(self.enumeration.table)
        self.heldout = self._heldout(progress)
        self.subsamples = Subsamples(self._partitions, self.enumeration, settings)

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

    @property
    def _rbf_lpa_predictors(self) -> Sequence[str]:
        return () if self.settings.skip_rbf_lpa else self.roles["predictors"]

    def _assess(self, chosen: MixtureRecord[TestedFit]) -> Assessment:
        enumeration, settings, findings = self.enumeration, self.settings, list(self.findings)
        k, path, data = chosen.chosen, enumeration.path, enumeration.path.data
        continuous = [data.names[i] for i in path.measurement.continuous]
        scores = self.draft(settings).numbers(continuous) if continuous else data.values[:, :0]
        chosen = replace(chosen, description=self.description)
        record, uncertainty = assessed(enumeration, chosen, scores[data.used], settings, findings)
        record = self.diagnosed(record, uncertainty, findings)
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
        return PeoplesPredictors.of(model, predictors, settings, self._assessed[k].record.untested)

    def _relate(
        self, k: int, settings: SettingsT, filled: Imputing
    ) -> tuple[Relations, list[Finding]]:
        if not self.background or k == 1:
            return Relations(), [Finding("one-profile")] if self.background else []
        if (key := (k, settings.reference)) not in self._related:
            enumeration, untested = self.enumeration, self._assessed[k].record.untested
            given, findings = self._by_role(*BACKGROUND), []
            enumeration.progress("stage-relations", 0, 1)
            model = enumeration.information(k)
            found = relations_of(model, given, settings, untested, findings, filled())
            self._related[key] = found, findings
            enumeration.progress("stage-relations", 1, 1)
        return self._related[key]

    def _cutoffs(self, k: int, settings: SettingsT) -> tuple[list[Cutoff], list[Finding]]:
        if not (scores := list(self.cutoff_scores.values())) or k == 1:
            return [], [Finding("cutoff-one-class")] if scores else []
        enumeration, findings = self.enumeration, []
        step = ThirdStep.certain(enumeration.classification(k).assigned, k, enumeration.design)
        given = self.circular_scores, step, settings.cutoff_for, self._assessed[k].record.untested
        return cutoffs_of(scores, *given, findings), findings

    def _results(self, settings: SettingsT) -> Results:
        settings = self.settled(settings)
        chosen = steps.chosen_record(self.enumeration, settings, self.heldout)
        k = chosen.chosen
        filled = cache(partial(self._filled, k, settings))  # too large for the study to keep
        with self._rbf_lpa_begun(k):
            if k not in self._assessed:
                self._assessed[k] = self._assess(chosen)
            tested, (relations, doubts) = self._assessed[k], self._relate(k, settings, filled)
        model, rbf_lpa, rbf_lpa_findings = self._trained.get(k, (tested.model, None, []))
        cutoffs, cautions = self._cutoffs(k, settings)
        record = replace(
            tested.record,
            choice=chosen.choice,
            class_names=chosen.class_names,
            relations=relations,
            cutoffs=cutoffs,
            rbf_lpa=rbf_lpa,
        )
        given = self._by_role("predictors", "outcomes")
        record, remarks = self.subsamples.added_to(record, given, filled, settings)
        findings = *tested.findings, *doubts, *cautions, *remarks, *rbf_lpa_findings
        return self._concluded(settings, record, copy(model), findings, self.enumeration.path.data)

    def _add_scores(
        self, sheet: ScoreSheet, record: FullMixtureRecord[TestedFit], lang: Language
    ) -> None:
        enumeration = self.enumeration
        columns = ClassColumns(sheet, record.class_names, self.settings.analysis, lang)
        columns.add(
            enumeration.classification(record.chosen).posteriors, enumeration.path.data.used
        )
        self.subsamples.add_scores(sheet, record, lang)

    def _heldout(self, progress: Progress) -> dict[int, float] | None:
        if self.settings.choose_by != "heldout":
            return None
        enumeration, columns = self.enumeration, self.prepared.columns(self._rbf_lpa_predictors)
        progress("stage-heldout", 0, 1)
        task = enumeration.ks, self.settings.folds, columns, self.nominal
        options = self.settings.direct_effects, self.settings.frozen
        logliks = heldout_logliks(enumeration.path, enumeration.design, *task, *options)
        progress("stage-heldout", 1, 1)
        return logliks
