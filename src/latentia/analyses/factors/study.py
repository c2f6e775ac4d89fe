"""From the table to the results: check the items, count the factors, extract and rotate them."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from latentia.analyses.factors.estimator import require_enough_items, target_of
from latentia.analyses.factors.evidence import adequacy_of
from latentia.analyses.factors.number import FactorEnumeration
from latentia.analyses.factors.report import factors_document, factors_summary, naming
from latentia.analyses.factors.report.loadings import rotation_blocks
from latentia.analyses.factors.report.manuscript import factors_draft
from latentia.analyses.factors.report.model import factors_model_document
from latentia.analyses.factors.results import (
    BriefFactorRecord,
    ComparedChoice,
    EigenvalueShares,
    ExaminedSolution,
    FactorRecord,
    FactorSolution,
)
from latentia.analyses.factors.scoring import add_factors, factor_scores, unscored
from latentia.analyses.factors.settings import FactorSettings
from latentia.analyses.factors.solution import factor_alphas, score_cloud, thin_factors
from latentia.analyses.factors.variables import as_variables
from latentia.data.arrays import has_answer
from latentia.data.chunked.summary import ColumnSummary
from latentia.engine.compute.parallel import one_thread
from latentia.engine.protocols import Floats
from latentia.messages import DataError, Finding, FitError, Language
from latentia.messages.context import Progress
from latentia.models.base import Model
from latentia.models.factor.chunked import ChunkedItems
from latentia.models.factor.factor_analysis import FactorAnalysis
from latentia.models.factor.items import Items
from latentia.models.factor.options import NORMALIZED
from latentia.models.factor.reliability import Harman
from latentia.study.base import Study
from latentia.study.description import describe_sample
from latentia.study.outlines import ChunkedOutline
from latentia.study.preparation import Prepared
from latentia.study.results import Results
from latentia.study.roles import resolved
from latentia.study.scoring import ScoreSheet, real_codes
from latentia.study.settings import FactorScoreSettings

MOST_NAMED = 20  # odd rows


class FactorStudy(Study[FactorSettings]):
    document = staticmethod(factors_document)
    manuscript = staticmethod(factors_draft)
    summary = staticmethod(factors_summary)
    model_document = staticmethod(factors_model_document)
    naming = staticmethod(naming)
    closer_look = staticmethod(rotation_blocks)

    def search(self, progress: Progress) -> None:
        prepared, settings = self.prepared, self.settings
        names = resolved(prepared, ["indicators"])["indicators"]
        prepared.among("reverse", settings.reverse, names)
        self.values = prepared.numbers(names)
        self.items = items = _items(prepared, settings, names, self.values)
        target = target_of(prepared, settings, names)
        with one_thread():
            progress("stage-correlations", 0, 1)
            self.enumeration = FactorEnumeration(items, settings, target)
            self.adequacy = adequacy_of(items)
            progress("stage-correlations", 1, 1)
        self.findings.extend(self.enumeration.doubts(self.adequacy.kmo))

    def results(self, settings: FactorSettings, progress: Progress) -> Results:
        prepared, items = self.draft(settings), self.items
        findings, names = prepared.findings, items.names
        require_enough_items(len(names), settings)
        keep = real_codes(settings.keep, items.values.T, items.scale.centre, items.scale.spread)
        recipe = prepared.recipe(factor_names=settings.factor_names, scoring=settings.scoring)
        with one_thread():
            model, brief = self.enumeration.retain(settings, findings, progress, self._odd_rows())
            model.recipe_ = recipe.stating(keep=keep)
            scores = np.full((len(self.values), brief.chosen), np.nan)
            scores[items.used] = factor_scores(model, items.values)
            findings += unscored(scores, items.used) + thin_factors(brief.solution)
            description = describe_sample(prepared, names, items.used, items.design)
            solution = self._examined(model, brief.solution, scores[items.used])

        roots, choice = brief.eigenvalues.observed, self._compared(brief, findings)
        shares = roots / len(roots), roots.cumsum() / len(roots)
        harman = Harman(shares[0][0], choice.above_one, round(items.design.n))
        record = FactorRecord(
            n=round(items.design.n),
            description=replace(description, harman=None if items.undefined.any() else harman),
            chosen=brief.chosen,
            models=brief.models,
            indicators=names,
            correlations=brief.correlations,
            choice=choice,
            eigenvalues=EigenvalueShares(roots, brief.eigenvalues.random, *shares),
            solution=solution,
            adequacy=self.adequacy,
            gaps=_gaps(items, settings),
            estimates=copy(model).estimates,  # the user may fit the model anew
        )
        sheet = ScoreSheet(prepared.original, prepared.added)
        add_factors(sheet, scores, settings.factor_names, settings.lang)
        return prepared.results(
            record,
            {"indicators": names},
            self.values,
            items.used,
            model=model,
            scores=sheet.table(),
            variables=pd.DataFrame(items.values, columns=names),
        )

    @classmethod
    def in_chunks(
        cls,
        summary: ColumnSummary,
        prepared: Prepared,
        settings: FactorSettings,
        progress: Progress,
    ) -> tuple[Model, BriefFactorRecord]:
        items, findings = ChunkedItems(summary), prepared.findings
        prepared.among("reverse", settings.reverse, items.names)
        require_enough_items(len(items.names), settings)
        findings += items.screen(settings.keep)
        enumeration = FactorEnumeration(items, settings, target_of(prepared, settings, items.names))
        findings += enumeration.doubts()
        model, record = enumeration.retain(settings, findings, progress)
        findings += thin_factors(record.solution)
        model.recipe_ = prepared.recipe(
            factor_names=settings.factor_names, scoring=settings.scoring
        )
        choice = replace(record.choice, by="user" if settings.chosen else "parallel")
        return model, replace(record, choice=choice)

    @classmethod
    def chunked_outline(
        cls, results: Results[BriefFactorRecord, FactorSettings], lang: Language
    ) -> ChunkedOutline:
        """The table or a warning would contradict the plain criterion, if that did not choose."""
        by, warned = results.record.choice.by, {finding.code for finding in results.findings}
        if by != "user" and warned & {"no-common-factor", "factors-chance"}:
            by = "unsupported"
        elif by != "user" and warned & {"factors-odd", "factors-coarse"}:
            by = "lowered"
        fits = results.record.models
        indices = {
            "CFI": [fit.reported.cfi for fit in fits],
            "TLI": [fit.reported.tli for fit in fits],
            "RMSEA": [fit.reported.rmsea for fit in fits],
            "RMSR": [fit.rmsr for fit in fits],
        }
        return ChunkedOutline(by, ["factors"], indices)

    def as_variables(self, results: Results) -> FactorScoreSettings:
        view = self.view(results, results.settings.lang)
        return as_variables(view, self.prepared.select(self.settings.reverse))

    def _odd_rows(self) -> list[Finding]:
        if not (odd := self.enumeration.evidence.odd).any():
            return []
        rows = (np.flatnonzero(self.items.used)[odd] + 1).tolist()
        shown = [*rows[:MOST_NAMED], "…"] if rows[MOST_NAMED:] else rows
        count = round(self.items.design.frequency[odd].sum())
        return [Finding("factors-odd-rows", {"count": count, "rows": shown})]

    def _examined(
        self, model: FactorAnalysis, solution: FactorSolution, scores: Floats
    ) -> ExaminedSolution:
        settings = self.settings
        return ExaminedSolution(
            **vars(solution),
            alphas=factor_alphas(model, solution, self.items),
            fit=self.enumeration.fit_of(model),
            rotation=settings.turn if model.n_factors_ > 1 else "none",
            kaiser=settings.turn in NORMALIZED if settings.kaiser is None else settings.kaiser,
            strength=model.strength_,
            cloud=score_cloud(scores, self.items.weights),
        )

    def _compared(self, brief: BriefFactorRecord, findings: list[Finding]) -> ComparedChoice:
        evidence, best = self.enumeration.evidence, None
        # Whatever feigns a factor for parallel analysis does so for BIC too.
        feigned = any(finding.code == f"factors-{evidence.reason}" for finding in findings)
        rated = [fit for fit in brief.models if np.isfinite(fit.bic)]
        if len(rated) > 1 and not (feigned or evidence.is_nonlinear):
            best = min(rated, key=lambda fit: fit.design_bic).k
        above_one = int((brief.eigenvalues.observed > 1).sum())
        return ComparedChoice(**vars(brief.choice), above_one=above_one, bic=best)


def _items(
    prepared: Prepared, settings: FactorSettings, names: Sequence[str], values: Floats
) -> Items:
    if len(names) < 2:
        raise FitError("too-few-items", items=len(names))
    require_enough_items(len(names), settings)
    answered, gaps = has_answer(values), np.isnan(values)
    if gaps.all(axis=0).any():
        raise DataError("empty-column", column=names[int(gaps.all(axis=0).argmax())])
    rows = ~np.any(gaps, axis=1) if settings.listwise else answered
    if not rows.any():
        raise DataError("factors-few-people", n=0, items=len(names))
    if dropped := int((answered & ~rows).sum()):
        prepared.findings.append(Finding("factors-listwise", {"count": dropped}))
    design, weights = prepared.weighed(answered, rows)
    if design.n <= len(names):
        raise DataError("factors-few-people", n=round(design.n), items=len(names))
    items = Items(names, values, weights, design)
    prepared.findings += items.screen(settings.keep)
    return items


def _gaps(items: Items, settings: FactorSettings) -> str:
    if items.complete:
        return "none"
    if settings.correlations == "polychoric":
        return "pairwise"
    if settings.method == "ml" and not settings.sparsity:
        return "fiml"
    return "em" if items.saturated else "pairwise"
