"""What a latent class study adds to the study of any mixture."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from latentia.analyses.classes.absolute_fit import AbsoluteFit, classifier
from latentia.analyses.classes.report import classes_document, classes_outline, classes_summary
from latentia.analyses.classes.report.manuscript import classes_draft
from latentia.analyses.classes.results import ClassFit, ClassRecord
from latentia.analyses.classes.settings import LatentClassSettings
from latentia.analyses.mixture.items import class_indicators, listed_kinds
from latentia.analyses.mixture.results import FullMixtureRecord, KnownClasses, TestedFit
from latentia.analyses.mixture.settings import ClassSettings
from latentia.analyses.mixture.study import MixtureStudy
from latentia.data.arrays import Column
from latentia.data.chunked.chunk import Roles
from latentia.data.chunked.summary import ColumnSummary
from latentia.engine.protocols import Booleans
from latentia.inference.design import Design
from latentia.inference.uncertainty import Uncertainty
from latentia.messages import DataError, Finding, SettingsError
from latentia.messages.context import Progress
from latentia.models.base import Model
from latentia.models.indicators import Indicators, Kind
from latentia.models.mixture.kinds import OPTIONS, indicators_of, stated_kinds
from latentia.models.mixture.latent_classes import LatentClasses
from latentia.study.preparation import Prepared


class ClassStudy(MixtureStudy[LatentClassSettings]):
    document = staticmethod(classes_document)
    manuscript = staticmethod(classes_draft)
    summary = staticmethod(classes_summary)
    chunked_outline = staticmethod(classes_outline)

    @classmethod
    def estimator(
        cls, prepared: Prepared, settings: LatentClassSettings, names: Sequence[str]
    ) -> LatentClasses:
        listed = listed_kinds(prepared)
        for key in ("ordinal", "counts"):
            prepared.among(key, getattr(settings, key), names)
        kinds = {key: [name for name in listed[key] if name in names] for key in listed}
        return LatentClasses().set_params(**kinds)

    @classmethod
    def treat(cls, prepared: Prepared, roles: Roles, rows: Booleans) -> None:
        _kinds(prepared, stated_kinds(listed_kinds(prepared)), roles.indicators, rows)
        prepared.categorical(roles.background, rows)

    @classmethod
    def in_chunks(
        cls,
        summary: ColumnSummary,
        prepared: Prepared,
        settings: LatentClassSettings,
        progress: Progress,
    ) -> tuple[Model, ClassRecord]:
        model, record = super().in_chunks(summary, prepared, settings, progress)
        fits = [ClassFit(**vars(fit), table=None) for fit in record.models]
        return model, ClassRecord(**vars(replace(record, models=fits)), residuals=None)

    def indicators(self, names: Sequence[str]) -> tuple[Indicators, Design]:
        prepared, settings = self.prepared, self.settings
        self.stated = stated_kinds(listed_kinds(prepared))
        prepared.variables.use(names)
        answered = prepared.table[list(names)].notna().any(axis=1).to_numpy()
        if not answered.any():
            raise DataError("empty-column", column=names[0])
        design, weights = prepared.weighed(answered)
        kinds = _kinds(prepared, self.stated, names, weights > 0)
        columns = prepared.columns(names)
        labels = self._labels(weights > 0) if settings.known else None
        data = self.screened(indicators_of(columns, weights, kinds, settings.keep, labels))
        self.labels = data.labels
        self.settings = self.settled(settings)
        return data, design

    def settled(self, settings: LatentClassSettings) -> LatentClassSettings:
        """Known classes are as many as their labels, which serve where no name is given."""
        if not (k := len(self.labels)):
            return settings
        if (settings.changes("k") and settings.k != [k]) or settings.chosen not in (None, k):
            raise SettingsError("known-count", column=settings.known, count=k)
        names = self.prepared.level_labels(self.prepared.one(settings.known or ""), self.labels)
        given = settings.classes if settings.class_names else [ClassSettings()] * k
        classes = [
            one.model_copy(update={"name": one.name.strip() or label})
            for one, label in zip(given, names, strict=True)
        ]
        if settings.class_names and len({one.name for one in classes}) < k:
            raise SettingsError("setting-same-names")
        return settings.model_copy(update={"k": [k], "classes": classes})

    def diagnosed(
        self,
        record: FullMixtureRecord[TestedFit],
        uncertainty: Uncertainty,
        findings: list[Finding],
    ) -> ClassRecord:
        enumeration, settings, prepared = self.enumeration, self.settings, self.prepared
        data, design, known = enumeration.path.data, enumeration.design, None
        tests, residuals = self._absolute_fit.judged(record.chosen, findings)
        fits = [ClassFit(**vars(fit), table=tests[fit.k]) for fit in record.models]
        items = class_indicators(prepared, data, data.values[data.used], design, self.stated)
        if settings.known:
            labelled = int(design.frequency[~np.isnan(data.rows.y[:, -1])].sum())
            accuracy = classifier(enumeration, settings.folds)
            known = KnownClasses(prepared.one(settings.known), labelled, accuracy)
        shared = vars(replace(record, models=fits, items=items, known=known))
        return ClassRecord(**shared, residuals=residuals)

    @cached_property
    def _absolute_fit(self) -> AbsoluteFit:
        return AbsoluteFit(self.enumeration, self.settings.fit_draws)

    def _labels(self, rows: np.ndarray) -> Column:
        name = self.prepared.one(self.settings.known or "")
        for role, names in self.roles.items():
            if name in names:
                raise SettingsError("two-roles", column=name, first=role, second="known")
        self.prepared.categorical([name], rows, ratings=True)
        return self.prepared.columns([name])[0]


def _kinds(
    prepared: Prepared, listed: Mapping[str, Kind], names: Sequence[str], rows: Booleans
) -> dict[str, Kind]:
    """An ordinal model is never inferred, since it is an assumption that can add classes."""
    variables = prepared.variables
    counts = [name for name in names if variables.kind(name, rows) == "count"]
    stated = {**dict.fromkeys(counts, OPTIONS["counts"]), **listed}
    numeric = [name for name in names if stated.get(name) in ("ordinal", "count")]
    variables.use_as_numbers(numeric)
    variables.treated |= {
        name: "ordered" if stated[name] == "ordinal" else "counts" for name in numeric
    }
    nominal = prepared.categorical([n for n in names if n not in numeric], rows, ratings=True)
    return {name: "nominal" if name in nominal else "continuous" for name in names} | stated
