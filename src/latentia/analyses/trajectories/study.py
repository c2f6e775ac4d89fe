"""What a study of trajectories adds to the study of any mixture."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from latentia.analyses.mixture.items import class_indicators
from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.results import FullMixtureRecord, TestedFit
from latentia.analyses.mixture.study import MixtureStudy
from latentia.analyses.trajectories import report
from latentia.analyses.trajectories.absolute_fit import curve_fit
from latentia.analyses.trajectories.checks import misfits
from latentia.analyses.trajectories.curves import answer_density, class_curves, time_spreads
from latentia.analyses.trajectories.figures import solution_charts
from latentia.analyses.trajectories.manuscript import trajectories_draft
from latentia.analyses.trajectories.results import StructureFit, TrajectoryRecord
from latentia.analyses.trajectories.settings import TrajectorySettings
from latentia.analyses.trajectories.structures import compare_structures
from latentia.analyses.trajectories.view import TrajectoryView
from latentia.analyses.waves.attrition import attrition_of
from latentia.analyses.waves.layout import refuse_types, require_order, take_visits, wave_columns
from latentia.data.limits import MOST_WAVES
from latentia.document.charts import Chart
from latentia.inference.design import Design
from latentia.inference.uncertainty import Uncertainty
from latentia.messages import Finding, Language, SettingsError
from latentia.messages.context import Progress
from latentia.models.indicators import Indicators
from latentia.models.longitudinal.estimates import (
    GrowthQuantities,
    OfSizeableClasses,
    growth_estimates,
)
from latentia.models.longitudinal.growth_mixture import GrowthMixture
from latentia.models.longitudinal.growth_path import GrowthPath
from latentia.models.longitudinal.specification import GrowthOptions, kind_of, shape_of, waves_of
from latentia.models.longitudinal.timed_waves import TimedWaves
from latentia.models.mixture.profile_path import ProfilePath
from latentia.study.preparation import Prepared


class TrajectoryStudy(MixtureStudy[TrajectorySettings]):
    view = TrajectoryView
    document = staticmethod(report.trajectories_document)
    summary = staticmethod(report.trajectories_summary)
    manuscript = staticmethod(trajectories_draft)

    @classmethod
    def estimator(
        cls, prepared: Prepared, settings: TrajectorySettings, names: Sequence[str]
    ) -> GrowthMixture:
        refuse_types(prepared, names)
        return GrowthMixture()

    @classmethod
    def sketches(cls, results: Any, lang: Language) -> dict[int, Chart]:
        return {
            k: chart for k, chart in solution_charts(TrajectoryView(results, lang)).items() if k > 1
        }

    def indicators(self, names: Sequence[str]) -> tuple[Indicators, Design]:
        typed = self.settings.indicators
        if twice := [name for name in names if typed.count(name) > 1]:
            raise SettingsError("wave-twice", column=twice[0])
        prepared = self.prepared
        times = prepared.select(self.settings.time_columns)
        take_visits(prepared, self.roles | {"indicators": [*names, *times]}, MOST_WAVES, not times)
        prepared.variables.use_as_numbers([*names, *times])
        if prepared.waves and prepared.waves.recipe.ranked:
            times = [prepared.one(self.settings.time or "")]
        names, times = (
            [name for (name,) in wave_columns(prepared, [[name] for name in listed])]
            for listed in (names, times)
        )
        self.roles["indicators"], self.time_columns = names, times
        require_order(names, bool(times) or "times" in self._stated)
        values, answered = prepared.answers(names)
        design, weights = prepared.weighed(answered)
        data = waves_of(names, values, weights, self.settings.treat_as)
        if times:
            data = TimedWaves.of(data, times, prepared.numbers(times))
            self.settings = self.settled(self.settings)
        return self.screened(data), design

    def settled(self, settings: TrajectorySettings) -> TrajectorySettings:
        """What simulates or predicts whole waves cannot do so at each person's own times."""
        if not self.time_columns:
            return settings
        for key in ("times", "blrt", "choose_by", "frozen", "folds", "bands"):
            if settings.changes(key) and getattr(settings, key):
                raise SettingsError("growth-times-option", key=key)
        return settings.model_copy(update={"blrt": 0, "skip_rbf_lpa": bool(settings.predictors)})

    def path_of(self, data: Indicators) -> ProfilePath:
        """With the most random effects that the waves identify, unless the settings say which."""
        options = GrowthOptions.given_to(GrowthMixture(**self._stated))
        try:
            return self._path(options, data)
        except SettingsError as refusal:
            if options.random_effects or refusal.finding.code != "growth-many-effects":
                raise
        return self._path(options._replace(random_effects="intercept"), data)

    def selected(self, path: ProfilePath, design: Design, progress: Progress) -> ProfilePath:
        data, stage = path.data, partial(progress, "stage-structures")
        self.structures = compare_structures(path, self._stated, design, self.settings.k, stage)
        best = self.structures[0].structure if self.structures else GrowthOptions.of(path.structure)
        return self._path(best, data)

    def diagnosed(
        self,
        record: FullMixtureRecord[TestedFit],
        uncertainty: Uncertainty,
        findings: list[Finding],
    ) -> TrajectoryRecord:
        path, design, k = self.enumeration.path, self.enumeration.design, record.chosen
        data, of = path.data, GrowthQuantities(path.measurement, path.mixture(k))
        values, posteriors = data.values[data.used], self.enumeration.classification(k).posteriors
        stated = data.names if self.settings.treat_as else ()
        items = class_indicators(self.prepared, data, values, design, stated)
        first = Variable(data.names[0], values[:, 0], list(items[0].levels) or None)
        baseline = [first, *(self.background[name] for name in self.roles["predictors"])]
        errors = OfSizeableClasses(uncertainty, record.chosen_fit.proportions * design.n)
        curves = class_curves(of, errors, data, posteriors)
        structures = self._compared(record.models)
        if not self.time_columns:
            findings += misfits(self.enumeration.information(k), data, curves, posteriors)
        if structures and k not in (structures[0].k, record.choice.suggested):
            findings.append(Finding("structure-of-other-k", {"k": k, "best": structures[0].k}))
        is_ranked = self.prepared.waves and self.prepared.waves.recipe.ranked
        is_testable = not (data.types or self.time_columns or design.is_complex)
        return TrajectoryRecord(
            **vars(replace(record, items=items)),
            outcome=kind_of(data.kinds),
            structure=GrowthOptions.of(path.structure),
            structures=structures,
            growth=growth_estimates(*of, errors),
            curves=curves,
            density=None if data.levels else answer_density(data, shape_of(path.structure).times),
            attrition=attrition_of(~np.isnan(values), [] if is_ranked else baseline, design),
            times=shape_of(path.structure).times,
            own_times=time_spreads(data),
            curve_fit=curve_fit(path) if k == 1 and is_testable else None,
        )

    def _compared(self, fits: Sequence[TestedFit]) -> list[StructureFit]:
        """The retained one as the full search found it, which may beat the quick one."""
        if not self.structures[1:]:
            return []
        best, (retained, *others) = min(fits, key=lambda fit: fit.design_bic), self.structures
        found = best.k, best.n_parameters, best.loglik, best.design_bic
        return [StructureFit(retained.structure, *found), *others]

    @property
    def _stated(self) -> dict[str, Any]:
        given = self.settings.model_dump(include={*GrowthOptions._fields})
        if (visits := self.prepared.visits) and self.prepared.spread_variables:
            given["times"] = given["times"] or visits.times
        return {key: value for key, value in given.items() if value}

    def _path(self, options: GrowthOptions, data: Indicators) -> GrowthPath:
        return GrowthPath(data, options.structure(data), self.settings.starts, self.settings.seed)
