"""From the table to the results: fit each number of traits, then examine the chosen model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from latentia.analyses.traits.checks import (
    TraitChecks,
    has_few_clusters,
    merged_rows,
    misfit_findings,
)
from latentia.analyses.traits.groups import compare_groups, grouping
from latentia.analyses.traits.number import TraitEnumeration, describe, fit_of, template_for
from latentia.analyses.traits.report import traits_document, traits_model_document, traits_summary
from latentia.analyses.traits.report.checks import show_fits
from latentia.analyses.traits.report.items import drawn_curves
from latentia.analyses.traits.report.manuscript import traits_draft
from latentia.analyses.traits.report.view import TraitView
from latentia.analyses.traits.results import BriefTraitRecord, TraitChoice, TraitRecord
from latentia.analyses.traits.scoring import add_traits
from latentia.analyses.traits.settings import TraitSettings
from latentia.data.chunked.chunk import Roles
from latentia.data.chunked.summary import ColumnSummary
from latentia.engine.compute.parallel import one_thread
from latentia.engine.protocols import Booleans
from latentia.messages import Finding, Language
from latentia.messages.context import Progress
from latentia.models.base import Model
from latentia.models.irt.latent_traits import LatentTraits
from latentia.study.base import Study
from latentia.study.outlines import ChunkedOutline
from latentia.study.preparation import Prepared
from latentia.study.results import Results
from latentia.study.scoring import ScoreSheet


class TraitStudy(Study[TraitSettings]):
    view = TraitView
    document = staticmethod(traits_document)
    manuscript = staticmethod(traits_draft)
    summary = staticmethod(traits_summary)
    model_document = staticmethod(traits_model_document)
    closer_look = staticmethod(drawn_curves)

    def search(self, progress: Progress) -> None:
        prepared, settings = self.prepared, self.settings
        names = prepared.select(settings.indicators)
        listed = {
            key: prepared.among(key, getattr(settings, key), names)
            for key in ("reverse", "anchors")
        }
        self.values, answered = prepared.answers(names)
        prepared.variables.treated |= dict.fromkeys(names, "ordered")
        design, weights = prepared.weighed(answered)
        self.design, self.used = design, (used := answered & (weights > 0))
        self.groups = groups = grouping(prepared, settings, names, listed["anchors"], used, design)
        self.roles = {"indicators": names, **listed, "groups": [groups.name] if groups else []}

        se = settings.se or ("robust" if design.is_complex else "observed")
        template, columns = template_for(prepared, settings, names, se), prepared.columns(names)
        self.enumeration = TraitEnumeration(
            template,
            settings,
            lambda model: model.fit_columns(columns, weights, design),
            progress,
            show_fits,
        )
        self.findings.extend(self.enumeration.findings)
        first = next(iter((fits := self.enumeration.fits).values()))
        self.codes = first.items_.encode(np.where(used[:, None], self.values, np.nan))[0]
        rows = merged_rows(self.codes[used], design)
        self.checks = {k: TraitChecks(model, *rows) for k, model in fits.items()}
        if has_few_clusters(design):
            self.findings.append(Finding("traits-few-clusters"))
        if design.cluster is not None:
            # Criteria compare only if every model has the same correction.
            effect = max(self.checks[first.n_factors].scores.cluster_effect(), 1)
            for model in fits.values():
                model.design_effect_ = design.weight_effect * effect
        self._examined: dict[int, tuple[TraitRecord, list[Finding]]] = {}

    def results(self, settings: TraitSettings, progress: Progress) -> Results:
        prepared = self.draft(settings)
        model = self.enumeration.retain(prepared, settings.choose)
        if model.n_factors not in self._examined:
            self._examined[model.n_factors] = self._examine(model, progress)
        record, findings = self._examined[model.n_factors]
        sheet = ScoreSheet(prepared.original, prepared.added)
        prepared.findings += findings + add_traits(sheet, model, self.codes, settings.lang)
        return prepared.results(
            record,
            self.roles,
            self.values,
            self.used,
            model=model,
            scores=sheet.table(),
            variables=pd.DataFrame(self.values[self.used], columns=self.roles["indicators"]),
        )

    @classmethod
    def treat(cls, prepared: Prepared, roles: Roles, rows: Booleans) -> None:
        super().treat(prepared, roles, rows)
        prepared.variables.treated |= dict.fromkeys(roles.indicators, "ordered")

    @classmethod
    def in_chunks(
        cls, summary: ColumnSummary, prepared: Prepared, settings: TraitSettings, progress: Progress
    ) -> tuple[Model, BriefTraitRecord]:
        se = None if settings.weights else settings.se or "observed"
        template = template_for(prepared, settings, summary.names, se)
        enumeration = TraitEnumeration(
            template, settings, lambda m: m.fit_summary(summary), progress, show_fits
        )
        prepared.findings += enumeration.findings
        model = enumeration.retain(prepared, settings.choose)
        record = describe(model, list(map(fit_of, enumeration.fits.values())))
        return model, replace(record, choice=TraitChoice("user" if settings.choose else "bic"))

    @classmethod
    def chunked_outline(
        cls, results: Results[BriefTraitRecord, TraitSettings], lang: Language
    ) -> ChunkedOutline:
        """The table or a warning would contradict the plain criterion, if that did not choose."""
        by = "design-bic" if results.settings.weights else "bic"
        if results.settings.choose:
            by = "user"
        elif any(finding.code == "traits-careless" for finding in results.findings):
            by = "lowered"
        return ChunkedOutline(by, ["traits"])

    def _examine(
        self, model: LatentTraits, progress: Progress
    ) -> tuple[TraitRecord, list[Finding]]:
        progress("stage-item-checks", 0, 1)
        with one_thread():
            brief = describe(model, [fit_of(c.model, c.overall) for c in self.checks.values()])
            record = self.checks[model.n_factors].examine(brief, self.enumeration.suggested)
            findings = misfit_findings(record)
            progress("stage-item-checks", 1, 1)
            if groups := self.groups:
                rows = self.codes[self.used], self.design
                record = replace(
                    record, dif=compare_groups(model, *rows, groups, findings, progress)
                )
        return record, findings
