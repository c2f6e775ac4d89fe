"""Fit the candidates, rank them, and say whether the ranking settles anything."""

from contextlib import ExitStack
from copy import copy
from itertools import chain

import pandas as pd

from latentia.analyses.compare.candidates import CandidateModel, candidates_by_kind, solved
from latentia.analyses.compare.manuscript import compare_draft
from latentia.analyses.compare.ranking import Ranking
from latentia.analyses.compare.report import compare_document, compare_summary, show_ranking
from latentia.analyses.compare.results import CompareRecord
from latentia.analyses.compare.settings import CompareSettings
from latentia.analyses.compare.validation import CrossValidation
from latentia.data.codes import CUSTOMARY_CODES
from latentia.data.limits import FEW_VALUES
from latentia.data.screening import screen_columns
from latentia.inference.design import Design
from latentia.messages import Finding, FitError, SettingsError
from latentia.messages.context import Progress
from latentia.models.irt.search import GRIDS
from latentia.models.recipe import Recipe
from latentia.study.base import Study
from latentia.study.results import Results
from latentia.study.scoring import ScoreSheet, score_new


class CompareStudy(Study[CompareSettings]):
    document = staticmethod(compare_document)
    manuscript = staticmethod(compare_draft)
    summary = staticmethod(compare_summary)

    def search(self, progress: Progress) -> None:
        prepared, settings = self.prepared, self.settings
        findings, names = prepared.findings, prepared.select(settings.indicators)
        values, answered = prepared.answers(names)
        design, used = prepared.design(answered)
        table = pd.DataFrame(values[used], columns=names)
        findings += screen_columns(values[used], names, settings.keep, design.weights)
        categories = self._are_categories(table)
        if categories:
            prepared.variables.treated |= dict.fromkeys(names, "ordered")
        factors = settings.factors or ([1, 2] if categories else [1, 2, 3])
        if categories and factors[-1] > max(GRIDS):
            raise SettingsError("traits-most", key="factors", most=max(GRIDS))

        kinds = list(filter(None, candidates_by_kind(table, categories, factors, settings)))
        pure, folds = [kind for kind in kinds if kind[0].account != "mixture"], 0
        with ExitStack() as stack:
            if settings.folds:
                validation = CrossValidation(
                    table, categories, design, settings.folds, settings.seed
                )
                begun = stack.enter_context(validation.begun(pure))
            candidates, ranking = _fit_all(
                pure, kinds[len(pure) :], table, design, findings, progress
            )
            best = candidates[0]
            fits = [ranking.fit(candidate, best) for candidate in candidates]
            if settings.folds:
                show_ranking(fits, settings)
                fits, folds = (
                    validation.validated(candidates, fits, begun, progress),
                    validation.count,
                )
        rival, contenders = ranking.contention(candidates, fits)

        # No candidate's fit depends on the direction in which an item is keyed.
        findings += [one for one in best.model.findings_ if one.code != "item-against"]
        best.model.recipe_ = prepared.recipe()
        self.model, self.values, self.used = best.model, values, used
        self.record = CompareRecord(
            n=round(design.n),
            chosen=fits[0].size,
            indicators=names,
            treated_as="categories" if categories else "scores",
            models=fits,
            design_effect=ranking.effect,
            folds=folds,
            verdict="unclear" if contenders and best.side != "nothing" else best.side,
            rival=rival,
            contenders=contenders,
            shares=sorted(best.model.weights_.tolist(), reverse=True) if best.k > 1 else [],
            small=best.small,
            command=best.model.analysis,
        )

    def _are_categories(self, table: pd.DataFrame) -> bool:
        treat_as = self.settings.treat_as
        few = (table.nunique() <= FEW_VALUES) & ~(table % 1 > 0).any()
        categories = treat_as == "categories" if treat_as else bool(few.all())
        if few.any() and not categories:
            evidence = {"columns": few.index[few][:12].tolist()}
            self.prepared.findings.append(Finding("compare-mixed", evidence))
        return categories

    def results(self, settings: CompareSettings, progress: Progress) -> Results:
        prepared, names, used = self.draft(settings), list(self.record.indicators), self.used
        # Everything is blanked in the rows that were not analysed, so that they get no score.
        analysed = prepared.table[names].where(pd.Series(used), axis=0)
        keep = list(CUSTOMARY_CODES)  # the search has screened these very rows
        bare = copy(self.model)  # the columns are coded already
        bare.recipe_ = Recipe()
        scored = score_new(bare, pd.DataFrame(dict(analysed.items())), keep, settings.lang)
        added = prepared.added | {name: scored.table[name] for name in scored.added}
        scores = ScoreSheet(prepared.original, added).table()
        table = pd.DataFrame(self.values[used], columns=names)
        kept = {"model": self.model, "scores": scores, "variables": table}
        return prepared.results(self.record, {"indicators": names}, self.values, used, **kept)


def _fit_all(
    pure: list[list[CandidateModel]],
    mixed: list[list[CandidateModel]],
    table: pd.DataFrame,
    design: Design,
    findings: list[Finding],
    progress: Progress,
) -> tuple[list[CandidateModel], Ranking]:
    """The candidates that have a solution, from the lowest BIC to the highest."""
    fits, skipped, steps = [], 0, len(pure) + len(mixed)
    for done, kind in enumerate(pure):
        progress("stage-compare", done, steps)
        fits.append(solved(kind, table, design.weights))
        skipped += len(kind) - len(fits[-1])
    candidates = list(chain(*fits))
    ranking = Ranking.of(candidates, table, design)
    for done, kind in enumerate(mixed, len(pure)):
        progress("stage-compare", done, steps)
        smaller: list[CandidateModel] = []
        for mixture in kind:
            if not _past_best(mixture, smaller, candidates, ranking):
                smaller += (found := solved([mixture], table, design.weights))
                skipped += not found
        candidates += smaller
    progress("stage-compare", 1, 1)
    if not any(candidate.k == 1 and candidate.factors for candidate in candidates):
        raise FitError("compare-one-sided")
    if not any(candidate.k > 1 for candidate in candidates):
        raise FitError("compare-no-types")
    if skipped:
        findings.append(Finding("compare-skipped", {"count": skipped}))
    for (*_, last), kind in zip(pure, fits, strict=True):
        if kind[1:] and min(kind, key=ranking.bic).key == last.key:
            edge = {"key": "factors" if last.factors else "k", "size": last.factors or last.k}
            findings.append(Finding("compare-edge", edge | {"noun": last.account}))
    return sorted(candidates, key=ranking.bic), ranking


def _past_best(
    mixture: CandidateModel,
    smaller: list[CandidateModel],
    others: list[CandidateModel],
    ranking: Ranking,
) -> bool:
    """Mixtures are slow, so they grow only while BIC falls, and never outdo the best continuum
    in their number of factors."""
    continua = [other for other in others if other.account == "factors"]
    if not continua or mixture.factors > min(continua, key=ranking.bic).factors:
        return True
    path = [other for other in continua if other.factors == mixture.factors] + smaller
    return bool(smaller) and min(path, key=ranking.bic) is not smaller[-1]
