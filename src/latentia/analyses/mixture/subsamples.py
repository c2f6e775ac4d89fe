"""What a study adds where its people come in known groups, or in clusters that have classes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from latentia.analyses.mixture.clusters.results import ClusterClasses
from latentia.analyses.mixture.clusters.study import ClusterStudy, check_two_levels
from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.analyses.mixture.groups.results import GroupSimilarity
from latentia.analyses.mixture.groups.study import GroupStudy, checked_groups
from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.imputation import PeoplesPredictors
from latentia.analyses.mixture.results import FullMixtureRecord, TestedFit
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.inference.design import Design
from latentia.messages import Finding, Language
from latentia.models.indicators import Indicators
from latentia.study.preparation import Prepared
from latentia.study.roles import Groups
from latentia.study.scoring import ScoreSheet

StudyRecord = FullMixtureRecord[TestedFit]
Imputing = Callable[[], PeoplesPredictors | None]


class Partitions(NamedTuple):
    """The known groups, and the column of the clusters that are to have classes."""

    groups: Groups | None
    cluster: str | None


def checked_partitions(
    prepared: Prepared, settings: MixtureSettings, data: Indicators, design: Design
) -> Partitions:
    """Needs no fit, so that a refusal comes at once."""
    groups = checked_groups(prepared, settings.group, data, design) if settings.group else None
    if not (settings.cluster and settings.cluster_classes):
        return Partitions(groups, None)
    check_two_levels(design, settings.cluster_classes, cluster := prepared.one(settings.cluster))
    return Partitions(groups, cluster)


class Subsamples:
    def __init__(
        self, partitions: Partitions, whole: ProfileEnumeration, settings: MixtureSettings
    ) -> None:
        (groups, cluster), self.used = partitions, whole.path.data.used
        self.groups = GroupStudy(groups, whole, settings) if groups else None
        self.clusters = ClusterStudy(cluster, whole, settings) if cluster else None
        self._compared: dict[int, tuple[GroupSimilarity, list[Finding]]] = {}
        self._chosen: dict[tuple[int, int | None], tuple[ClusterClasses, list[Finding]]] = {}

    def added_to(
        self,
        record: StudyRecord,
        background: Mapping[str, Sequence[Variable]],
        filled: Imputing,
        settings: MixtureSettings,
    ) -> tuple[StudyRecord, list[Finding]]:
        k, findings = record.chosen, []
        if self.groups:
            if k not in self._compared:
                self._compared[k] = self.groups.compared(k, background, own := []), own
            record = replace(record, groups=self._compared[k][0])
            findings += self._compared[k][1]
        if self.clusters:
            if (key := (k, settings.reference)) not in self._chosen:
                chosen = self.clusters.chosen(k, filled(), settings, own := [])
                self._chosen[key] = chosen, own
            record = replace(
                record,
                models=[replace(fit, cluster_classes=1) for fit in record.models],
                two_level=self._chosen[key][0],
                two_level_models=self.clusters.fits,
            )
            findings += self._chosen[key][1]
        return record, findings

    def add_scores(self, sheet: ScoreSheet, record: StudyRecord, lang: Language) -> None:
        if self.clusters and (found := record.two_level) and found.solution:
            self.clusters.add_scores(sheet, record.chosen, found.cluster_classes, self.used, lang)
