"""The two-level models, in the report and in the manuscript."""

from math import isfinite

import numpy as np

from latentia.analyses.mixture.clusters.results import (
    ClusterClasses,
    ClusterSolution,
    LevelRegression,
    cluster_bic,
)
from latentia.analyses.mixture.report.predictors import coefficient, odds_ratios
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import (
    Block,
    Cell,
    Figure,
    Table,
    bounded,
    fixed,
    p_value,
    percent,
)
from latentia.document.cells import ALPHA, headers, p_in_text, stated
from latentia.document.charts import StackedBars
from latentia.study.manuscript.draft import Section, Sentences
from latentia.study.report.view import Words

EXHIBITS = "two-level-fit", "cluster-classes", "cluster-mixes", "two-level-predictors"


def cluster_blocks(view: MixtureView) -> list[Block]:
    if not (found := view.record.two_level):
        return []
    blocks: list[Block] = [
        view.say.heading("two-level"),
        view.say.paragraph(*_findings(view, found)),
    ]
    blocks += [_grid(view, found)] if view.record.two_level_models else []
    if solution := found.solution:
        blocks += [_figure(view, solution), _mixes(view, solution)]
        blocks += [_coefficients(view, solution.predictors)] if solution.predictors else []
    return blocks


def cluster_summary(view: MixtureView) -> list[Block]:
    if not (found := view.record.two_level):
        return []
    return [view.say.heading("two-level", 2), view.say.paragraph(*_findings(view, found))]


def cluster_methods(view: MixtureView) -> Sentences:
    if not ((found := view.record.two_level) and view.record.two_level_models):
        return []
    say, counts = _words(view), view.settings.cluster_classes
    return [
        say("methods", variable=view.named([found.variable])[0], counts=view.say.counts(counts)),
        say("methods-choice") if counts[1:] else None,
        say("methods-predictors") if found.solution and found.solution.predictors else None,
    ]


def cluster_section(view: MixtureView) -> Section:
    if not ((found := view.record.two_level) and view.record.two_level_models):
        return Section("", [])
    say, solution = _words(view), found.solution
    cited = [say("see-fit"), say("see-mixes") if solution else None]
    cited.append(say("see-predictors") if solution and solution.predictors else None)
    return Section(view.say("heading-two-level"), [[*cited, *_findings(view, found)]])


def _words(view: MixtureView) -> Words:
    return view.say.under("report-two-level")


def _findings(view: MixtureView, found: ClusterClasses) -> list[str]:
    say, (variable,) = _words(view), view.named([found.variable])
    if not (solution := found.solution):
        is_fitted = any(fit.k == view.k for fit in view.record.two_level_models)
        return [say("alike" if is_fitted else "unfitted", variable=variable)]
    code = "chosen" if view.settings.cluster_classes[1:] else "given"
    sentences = [say(code, variable=variable, count=found.cluster_classes, clusters=found.clusters)]
    mixes = solution.mixes.value
    for c, (mix, count) in enumerate(zip(mixes, solution.clusters, strict=True)):
        # What sets it apart from the others, which need not be its commonest class.
        top = int((mix - np.delete(mixes, c, axis=0).mean(axis=0)).argmax())
        about = {"name": view.in_text(top + 1), "share": percent(mix[top])}
        sentences.append(say("portrait", number=c + 1, count=count, **about))
    rows = solution.predictors.coefficients if solution.predictors else ()
    for level in ("cluster", "person"):
        if names := dict.fromkeys(row.term.variable or "" for row in rows if row.level == level):
            sentences.append(say(f"level-{level}", names=view.named(names)))
    for row in (row for row in rows if row.level == "cluster" and row.p < ALPHA):
        ratio, *limits = odds_ratios(row.b, row.se, row.lower, row.upper)
        figures = say.figures(stated("OR", ratio), view.say.confidence(*limits), p_in_text(row.p))
        about = {"term": view.term(row.term), "number": row.number, "figures": figures}
        sentences.append(say("odds-higher" if row.b > 0 else "odds-lower", **about))
    return sentences


def _grid(view: MixtureView, found: ClusterClasses) -> Table:
    say, marked = _words(view), []
    rows: list[list[Cell]] = []
    for one in view.models:
        own = [(1, one, cluster_bic(one.loglik, one.n_parameters, found.clusters), np.nan)]
        fits = [fit for fit in view.record.two_level_models if fit.k == one.k]
        for m, fit, bic, entropy in (
            *own,
            *((f.cluster_classes, f, f.cluster_bic, f.cluster_entropy) for f in fits),
        ):
            marked += [len(rows)] if (fit.k, m) == (view.k, found.cluster_classes) else []
            numbers = map(fixed, (fit.loglik, fit.aic, fit.bic, bic))
            rows.append(
                [fit.k, m, fit.n_parameters, *numbers, bounded(fit.entropy, 3), bounded(entropy, 3)]
            )
    header = [*say.each("people-classes", "cluster-classes"), view.say("parameters"), "LL", "AIC"]
    header += ["BIC", *say.each("cluster-bic", "people-entropy", "cluster-entropy")]
    note = view.note(say("fit-note", clusters=found.clusters))
    return Table("two-level-fit", say("fit-title"), header, rows, note, highlight=marked)


def _figure(view: MixtureView, solution: ClusterSolution) -> Figure:
    say = _words(view)
    labels = [say("label", number=c, count=count) for c, count in enumerate(solution.clusters, 1)]
    chart = StackedBars(
        [""], labels, [view.names] * len(labels), [list(solution.mixes.value)], say("axis")
    )
    return Figure("cluster-classes", say("figure-title"), chart, say("figure-note"))


def _mixes(view: MixtureView, solution: ClusterSolution) -> Table:
    say, rows = _words(view), []
    value, _, lower, upper = map(np.column_stack, zip(solution.shares, solution.mixes, strict=True))
    for c, count in enumerate(solution.clusters):
        cells = zip(value[c], lower[c], upper[c], strict=True)
        rows.append(
            [
                say("name", number=c + 1),
                count,
                *(view.say.stacked(*map(percent, cell)) for cell in cells),
            ]
        )
    header = [*say.each("cluster-class", "assigned", "share"), *view.names]
    note = view.note(say("mixes-note", kept=percent(solution.assignments_kept)))
    return Table("cluster-mixes", say("mixes-title"), header, rows, note)


def _coefficients(view: MixtureView, fitted: LevelRegression) -> Table:
    say, last = _words(view), None
    rows: list[list[Cell]] = []
    for row in fitted.coefficients:
        first, second = (
            view.names[c - 1] if row.level == "person" else say("name", number=c)
            for c in (row.number, row.reference)
        )
        contrast = view.say("versus-stacked", first=first, second=second)
        ratio, *limits = odds_ratios(row.b, row.se, row.lower, row.upper)
        odds = [None, None] if row.term.is_wave else [ratio, view.say.interval(*limits)]
        labels = "" if contrast == last else contrast, view.term(row.term, stack=True)
        rows.append([*labels, *coefficient(row.b, row.se), p_value(row.p), *odds])
        last = contrast
    note = view.note(
        say("predictors-note"),
        view.say("regression-imputed", **fitted.imputed._asdict()) if fitted.imputed else None,
        None if all(isfinite(row.p) for row in fitted.coefficients) else say("separated"),
        n=fitted.n,
    )
    header = view.say.each("contrast", "variable") + headers(
        view.say("slope"), "SE", "P", "OR", "95% CI"
    )
    return Table(
        "two-level-predictors", say("predictors-title"), header, rows, note, text_columns=2
    )
