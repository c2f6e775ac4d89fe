"""What every study of latent classes has: their names, background variables and results."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Generic, TypeVar, cast

import pandas as pd

from latentia.analyses.mixture import steps
from latentia.analyses.mixture.enumeration import ClassEnumeration
from latentia.analyses.mixture.relations.background import Variable, variables
from latentia.analyses.mixture.relations.circular import circular
from latentia.analyses.mixture.relations.study import BACKGROUND
from latentia.analyses.mixture.report.charts import solution_sketches
from latentia.analyses.mixture.report.view import MixtureResults, MixtureView
from latentia.analyses.mixture.results import FullMixtureRecord, TestedFit
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.document.charts import Chart
from latentia.engine.compute.parallel import one_thread
from latentia.inference.design import Design
from latentia.messages import Finding, Language, speaking_of
from latentia.messages.context import Progress, silent
from latentia.messages.stops import is_accepted
from latentia.models.base import Model
from latentia.models.indicators import Indicators, Standardisation
from latentia.study.base import Study
from latentia.study.outlines import Naming
from latentia.study.report.view import Words
from latentia.study.results import Results
from latentia.study.scoring import ScoreSheet

SettingsT = TypeVar("SettingsT", bound=MixtureSettings)
EnumerationT = TypeVar("EnumerationT", bound=ClassEnumeration[Any])


class LatentClassStudy(Study[SettingsT], Generic[SettingsT, EnumerationT]):
    view = MixtureView
    roles: dict[str, list[str]]
    enumeration: EnumerationT
    standardisation: Standardisation | None = None

    @classmethod
    def naming(cls, results: MixtureResults, lang: Language) -> Naming | None:
        if (record := results.record).chosen == 1:
            return None
        usual = Words(lang, results.settings.analysis).class_names([""] * record.chosen)
        shares = record.chosen_fit.proportions.tolist()
        traits = [anchor.means for anchor in steps.anchors(record)]
        has = (
            bool(record.relations.predictors or record.relations.mediation),
            bool(results.settings.cutoff),
        )
        return Naming(usual, record.class_names, shares, traits, steps.spreads(record), *has)

    @classmethod
    def sketches(cls, results: MixtureResults, lang: Language) -> dict[int, Chart]:
        return solution_sketches(cast(MixtureView, cls.view(results, lang)))

    def search(self, progress: Progress) -> None:
        with speaking_of(self.settings.analysis), one_thread():
            self._search(progress)
        self.enumeration.progress = silent  # a study outlives the display of its progress

    def results(self, settings: SettingsT, progress: Progress) -> Results:
        self.enumeration.progress = progress
        try:
            with speaking_of(settings.analysis), one_thread():
                return self._results(settings)
        finally:
            self.enumeration.progress = silent

    def _search(self, progress: Progress) -> None:
        raise NotImplementedError

    def _results(self, settings: SettingsT) -> Results:
        raise NotImplementedError

    def _add_scores(self, sheet: ScoreSheet, record: Any, lang: Language) -> None:
        raise NotImplementedError

    def _concluded(
        self,
        settings: SettingsT,
        record: FullMixtureRecord[TestedFit],
        model: Model,
        findings: Iterable[Finding],
        data: Indicators,
    ) -> Results:
        """Give the ``model`` its recipe, and surround the ``record`` with the people's scores."""
        prepared, names = self.draft(settings), record.class_names
        model.follow_recipe(prepared.recipe(standardize=self.standardisation, class_names=names))
        prepared.findings = [finding.about(settings.analysis) for finding in findings]
        prepared.settings = settings.model_copy(update={"classes": steps.anchors(record)})
        sheet = ScoreSheet(prepared.original, prepared.added, prepared.visits)
        self._add_scores(sheet, record, settings.lang)
        variables = _analysed(data, self.enumeration.design)
        kept = {"model": model, "scores": sheet.table(), "variables": variables}
        kept["whole"] = [name for name, one in self.background.items() if one.is_whole]
        return prepared.results(record, self.roles, data.values, data.used, **kept)

    def _by_role(self, *roles: str) -> dict[str, list[Variable]]:
        return {role: [self.background[name] for name in self.roles[role]] for role in roles}

    def _take_background(self, data: Indicators, design: Design) -> list[str]:
        """Check and code the predictors, outcomes and the like, and return their names."""
        prepared, baselines = self.prepared, self.settings.baselines
        names = list(dict.fromkeys(name for role in BACKGROUND for name in self.roles[role]))
        self.nominal = prepared.categorical(names, data.used)
        self.background = variables(
            prepared, names, self.nominal, data.used, design.frequency, baselines
        )
        return names

    def _circular(self, chosen: Mapping[str, Variable], data: Indicators) -> dict[str, Finding]:
        if not chosen:
            return {}
        nominal = [name in data.levels for name in data.names]
        values = data.values[data.used]
        if self.standardisation:
            values = self.standardisation.restore(values)
        scales = [replace(scale, keyed=scale.keyed[data.used]) for scale in self.prepared.scales]
        return circular(chosen, data.names, values, nominal, scales)

    def _drop_circular(self, data: Indicators) -> None:
        """Such a variable is still described, but has no part in any test or in RBF-LPA."""
        for name, finding in self._circular(self.background, data).items():
            if is_accepted(finding):
                continue
            self.findings.append(finding)
            del self.background[name]
            for role in BACKGROUND:
                self.roles[role] = [other for other in self.roles[role] if other != name]


def _analysed(data: Indicators, design: Design) -> pd.DataFrame:
    """The indicators, then the frequency, sampling weight, cluster and stratum, as 0 to 3."""
    table = pd.DataFrame(data.values[data.used], columns=list(data.names))
    stratum = design.strata.of_row if design.strata else None
    for label, column in enumerate((design.frequency, design.sampling, design.cluster, stratum)):
        if column is not None:
            table[label] = column
    return table
