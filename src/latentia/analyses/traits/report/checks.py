"""How well the model fits: as a whole, item by item, pair by pair, and across groups."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite

from latentia.analyses.traits.checks import HIGH_CORRELATION, POOR_RMSEA
from latentia.analyses.traits.report.items import MOST_DRAWN, is_binary, symbol
from latentia.analyses.traits.report.view import ModelView, TraitView
from latentia.analyses.traits.results import (
    DependentPair,
    Dif,
    ItemFitTest,
    Q3Pair,
    TraitModelFit,
)
from latentia.document.blocks import Block, Cell, Figure, Paragraph, Table, bounded, fixed, p_value
from latentia.document.cells import ALPHA, headers, p_in_text, stated
from latentia.document.charts import ItemMap
from latentia.document.progress import watcher
from latentia.messages import Language
from latentia.messages.marks import joined
from latentia.models.irt.limited_information import OverallFit
from latentia.study.report.view import Words

GOOD, ACCEPTABLE = bounded(0.05), bounded(POOR_RMSEA)  # for the RMSEA and the SRMSR
ERRATIC = fixed(1.3, 1)  # for infit and outfit


def is_scored(view: TraitView) -> bool:
    """Whether score tests take the place of M2 and S-X²."""
    return bool(view.record.item_fit.score)


def is_corrected(view: ModelView) -> bool:
    """Whether numbers of traits are compared by a BIC that the design changes."""
    return len(view.record.models) > 1 and view.record.chosen_fit.design_effect > 1 + 1e-9


def statistic_name(view: TraitView) -> str:
    if is_scored(view):
        return "χ²"
    return "M2" if is_binary(view) else "C2"


def item_statistic_name(view: TraitView) -> str:
    return "χ²" if is_scored(view) else "S-X²"


def ranked(view: ModelView) -> list[TraitModelFit]:
    """From the lowest criterion."""
    return sorted(view.record.models, key=lambda fit: fit.design_bic)


def dimensions(view: ModelView, k: int) -> str:
    """Such as "two-dimensional"."""
    return view.own(f"dimensions-{k}")


def fit_table(view: ModelView) -> Table:
    corrected, effect = is_corrected(view), view.record.chosen_fit.design_effect
    note = view.note(view.say("design-bic", effect=effect) if corrected else None)
    table = _criteria(view.say, view.record.models, corrected)
    return replace(table, note=note, highlight=_chosen(view))


def show_fits(fits: Sequence[TraitModelFit], lang: Language) -> None:
    """For whoever waits for more traits or for the checks. It marks no choice."""
    if show := watcher.get():
        show(_criteria(Words(lang, "traits"), fits, corrected=False))


def _criteria(say: Words, fits: Sequence[TraitModelFit], corrected: bool) -> Table:
    own = say.under("report-traits")
    header = [own("traits"), say("parameters"), "LL", "AIC", "BIC", "aBIC"]
    if corrected:
        header.append("dBIC")
    rows = []
    for fit in fits:
        criteria = fit.loglik, fit.aic, fit.bic, fit.sabic, fit.design_bic
        rows.append([fit.k, fit.n_parameters, *map(fixed, criteria)][: len(header)])
    return Table("fit", own("fit"), header, rows)


def fit_blocks(view: TraitView) -> list[Block]:
    if not any(model.fit for model in view.record.models):
        return [fit_table(view), Paragraph(_untested(view) or view.own("untested-df"))]
    return [fit_table(view), overall_table(view)]


def overall_table(view: TraitView) -> Table:
    def row(model: TraitModelFit) -> list[Cell]:
        if not (fit := model.fit):
            return [model.k, *[None] * 6]
        test = fixed(fit.m2), fit.df, p_value(fit.p)
        return [model.k, *test, bounded(fit.rmsea, 3), limits(view, fit), bounded(fit.srmsr, 3)]

    own = view.own
    header = [own("traits"), statistic_name(view)]
    header += headers("df", "P", "RMSEA", "90% CI", "SRMSR")
    note = view.note(own("overall-note", good=GOOD, acceptable=ACCEPTABLE), *_why_scored(view))
    rows = list(map(row, view.record.models))
    return Table("overall-fit", own("overall"), header, rows, note, highlight=_chosen(view))


def limits(view: TraitView, fit: OverallFit) -> Cell:
    return view.say.interval(bounded(fit.rmsea_lower, 3), bounded(fit.rmsea_upper, 3))


def overall_test(view: TraitView, fit: OverallFit) -> str:
    statistic = stated(joined([symbol(statistic_name(view)), f"({fit.df})"]), fixed(fit.m2))
    return view.say.figures(statistic, p_in_text(fit.p))


def adjusted_test(view: TraitView, name: str, test: ItemFitTest) -> str:
    statistic = stated(f"{name}({test.df})", fixed(test.chi_square))
    return view.say.figures(statistic, adjusted_p(view, test.adjusted))


def adjusted_p(view: TraitView, p: float) -> str:
    return view.own("adjusted", p=p_in_text(p))


def item_fit_table(view: TraitView) -> Table:
    own, fit = view.own, view.record.item_fit
    header = [own("item"), *headers("n", "Infit", "Outfit")]
    rows: list[list[Cell]] = [
        [label, round(n), fixed(infit), fixed(outfit)]
        for label, n, infit, outfit in zip(
            view.item_labels, fit.n, fit.infit, fit.outfit, strict=True
        )
    ]
    about = [_untested(view)]
    if tests := fit.tests:
        header += [*headers(item_statistic_name(view), "df", "P"), view.say("adjusted-p")]
        rows = [[*row, *_test(test)] for row, test in zip(rows, tests, strict=True)]
        lacking = own("item-fit-tests") if n_tested(tests) < len(tests) else None
        about = [*_why_scored(view), lacking, own("adjusted-note")]
    note = view.note(own("item-fit-note", erratic=ERRATIC), *about)
    return Table("item-fit", own("item-fit"), header, rows, note, highlight=flagged(tests))


def item_fit_blocks(view: TraitView) -> list[Block]:
    own, q3 = view.own, view.record.q3
    blocks: list[Block] = [item_fit_table(view)]
    if view.record.dependence:
        blocks.append(dependence_table(view))
    if pairs := q3.strongest:
        rows = [[*_labels(view, pair), bounded(pair.q3, 3)] for pair in pairs]
        note = view.note(own("q3-note", mean=bounded(q3.mean, 3)))
        header = [own("item"), own("item"), "Q3"]
        blocks.append(Table("q3", own("q3"), header, rows, note, text_columns=2))
    return blocks


def dependence_table(view: TraitView) -> Table:
    own, pairs = view.own, view.record.dependence
    header = [*own.each("item", "item", "residual-correlation"), *headers("P")]
    header.append(view.say("adjusted-p"))
    rows: list[list[Cell]] = [
        [*_labels(view, pair), bounded(pair.correlation), *map(p_value, (pair.p, pair.adjusted))]
        for pair in pairs
    ]
    high = [i for i, pair in enumerate(pairs) if pair.high]
    note = view.note(own("dependence-note", high=bounded(HIGH_CORRELATION)))
    return Table(
        "dependence", own("dependence"), header, rows, note, highlight=high, text_columns=2
    )


def item_map(view: TraitView, labels: Sequence[str]) -> list[Figure]:
    if not (people := view.record.people) or len(view.record.items) > 2 * MOST_DRAWN:
        return []
    own, places = view.own, view.record.estimates.difficulties
    known = ([b for b in row if isfinite(b)] for row in places)
    rows = sorted(zip(labels, known, strict=True), key=lambda r: sum(r[1]) / max(len(r[1]), 1))
    names, thresholds = zip(*rows, strict=True)
    chart = ItemMap(*people, names, thresholds, own("axis"), own("people"))
    return [Figure("item-map", own("map"), chart, own("map-note"))]


def dif_table(view: TraitView, dif: Dif) -> Table:
    own = view.own
    header = [own("item"), *headers("χ²", "df", "P"), view.say("adjusted-p")]
    header += [own("shift", level=level) for level in dif.levels[1:]]
    rows = [[view.label(t.item), *_test(t), *map(fixed, t.shifts)] for t in dif.tests]
    sentences = [own(f"dif-{dif.method}"), own("scored-note") if view.is_complex else None]
    sentences += [_anchors(view, dif), own("dif-note", level=dif.levels[0])]
    sentences.append(own("adjusted-note"))
    note = view.note(*sentences, n=round(sum(dif.sizes)))
    title = own("dif", group=view.label(dif.group))
    return Table("dif", title, header, rows, note, highlight=flagged(dif.tests))


def dif_blocks(view: TraitView) -> list[Block]:
    if not (dif := view.record.dif):
        return []
    own, columns = view.own, (dif.levels, dif.sizes, dif.means, dif.variances)
    rows = [
        [level, round(n), fixed(mean), fixed(variance)]
        for level, n, mean, variance in zip(*columns, strict=True)
    ]
    header = [view.label(dif.group), *headers("n", "M"), own("variance")]
    groups = Table("groups", own("groups"), header, rows, own("groups-note"))
    return [own.heading("dif"), dif_table(view, dif), groups]


def _anchors(view: TraitView, dif: Dif) -> str:
    code = "anchors-named" if dif.anchors_named else "anchors-chosen"
    return view.own(code, anchors=view.labels(dif.anchors))


def flagged(tests: Sequence[ItemFitTest]) -> list[int]:
    return [i for i, test in enumerate(tests) if test.adjusted < ALPHA]


def n_tested(tests: Sequence[ItemFitTest]) -> int:
    return sum(isfinite(test.p) for test in tests)


def _test(test: ItemFitTest) -> list[Cell]:
    return [fixed(test.chi_square), test.df or None, p_value(test.p), p_value(test.adjusted)]


def _chosen(view: ModelView) -> list[int]:
    return [view.record.chosen_row] if view.record.models[1:] else []


def _labels(view: TraitView, pair: DependentPair | Q3Pair) -> list[str]:
    return view.labels([pair.first, pair.second])


def _untested(view: TraitView) -> str | None:
    return None if view.record.n_tested else view.own("untested-rows")


def _why_scored(view: TraitView) -> list[str]:
    reason = "scored-design" if view.is_complex else "scored-gaps"
    return view.own.each(reason, "scored-note") if is_scored(view) else []
