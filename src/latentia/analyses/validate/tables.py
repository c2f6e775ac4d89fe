"""The tables of a validation study that no structural model gives."""

from dataclasses import replace

from latentia.analyses.factors.report.number import adequacy_sentence, scree_chart
from latentia.analyses.sem.report.presenter import Presenter
from latentia.analyses.validate.experts import ContentValidity
from latentia.analyses.validate.exploration import SALIENT, Exploration
from latentia.analyses.validate.results import ValidationRecord
from latentia.analyses.validate.settings import ValidationSettings
from latentia.document.blocks import Cell, Figure, Number, Table, bounded, fixed, p_value, percent
from latentia.document.cells import headers, marked
from latentia.study.report.sample import stars, weighted_note
from latentia.study.report.view import View, Words

ValidationView = View[ValidationRecord, ValidationSettings]


def scale_name(view: ValidationView, name: str) -> str:
    return view.label(name) if name else view.own("whole")


def item_table(view: ValidationView, show: Presenter) -> Table:
    own, rows = view.own, []
    for scale in view.record.item_analysis:
        for item in scale.items:
            cells: list[Cell] = [
                view.label(scale.name) if item is scale.items[0] else "",
                show.long(item.item),
            ]
            cells += [fixed(item.mean), fixed(item.sd), fixed(item.critical_ratio), p_value(item.p)]
            rows.append(
                [*cells, bounded(item.corrected_item_total, 3), bounded(item.alpha_if_deleted, 3)]
            )
    header = [
        own("scale"),
        show.own("item"),
        *headers("M", "SD"),
        own("critical-ratio"),
        *headers("P"),
        *own.each("item-total", "if-deleted"),
    ]
    return Table(
        "items",
        own("items-title"),
        header,
        rows,
        view.note(
            own("items-note"), weighted_note(view), own("items-design") if view.is_complex else None
        ),
        text_columns=2,
    )


def reliability_table(view: ValidationView) -> Table:
    own, record = view.own, view.record
    retests, rows = {retest.scale: retest for retest in record.retest}, []
    for scale in (*record.item_analysis, *filter(None, [record.total])):
        limits = view.say.interval(bounded(scale.alpha_lower, 3), bounded(scale.alpha_upper, 3))
        cells: list[Cell] = [
            scale_name(view, scale.name),
            len(scale.items),
            bounded(scale.alpha, 3),
            limits,
        ]
        rows.append([*cells, bounded(scale.omega, 3), bounded(scale.odd_even.spearman_brown, 3)])
    names = [scale.name for scale in (*record.item_analysis, *filter(None, [record.total]))]
    for name in retests.keys() - set(names):
        names.append(name)
        rows.append([scale_name(view, name), sum(map(len, record.scales.values())), *[None] * 4])
    header = [own("scale"), view.say("item-count"), "α", "95% CI", "ω", own("split-half")]
    for name, row in zip(names, rows if retests else (), strict=False):
        if retest := retests.get(name):
            row += [retest.n, view.say.stacked(*(bounded(value, 3) for value in retest.agreement))]
        else:
            row += [None, None]
    header += [own("retested"), own("retest")] if retests else []
    note = view.note(
        own("reliability-note"),
        own("retest-note") if retests else None,
        weighted_note(view),
        own("retest-design") if retests and view.is_complex else None,
        own("limits-clusters") if view.settings.cluster else None,
    )
    return Table("reliability", own("reliability-title"), header, rows, note)


def factor_words(view: ValidationView) -> Words:
    return view.say.under("report-factors")


def exploratory_table(view: ValidationView, show: Presenter, exploration: Exploration) -> Table:
    own, scales = view.own, view.record.scales
    items = [item for items in scales.values() for item in items]
    rows: list[list[Cell]] = [
        [show.long(item), *map(_loading, loadings), bounded(shared, 3)]
        for item, loadings, shared in zip(
            items, exploration.loadings, exploration.communalities, strict=True
        )
    ]
    note = view.note(
        own("exploratory-note", share=percent(exploration.explained)),
        adequacy_sentence(factor_words(view), exploration.adequacy),
        n=exploration.n,
    )
    return Table(
        "exploratory",
        own("exploratory-title"),
        [show.own("item"), *view.labels(scales), own("communality")],
        rows,
        note,
    )


def scree_figure(view: ValidationView, exploration: Exploration) -> Figure:
    own, roots = factor_words(view), (exploration.eigenvalues, exploration.random)
    chart = scree_chart(own, *roots, len(view.record.scales) + 3)
    return Figure("scree", own("scree"), chart, view.note(n=exploration.n))


def criterion_table(view: ValidationView) -> Table:
    own, found = view.own, {(one.scale, one.criterion): one for one in view.record.criteria}
    scales, criteria = (list(dict.fromkeys(key[side] for key in found)) for side in (0, 1))
    rows: list[list[Cell]] = [
        [
            view.label(c),
            max(found[s, c].n for s in scales),
            *(marked(bounded(found[s, c].r, 3), stars(found[s, c].p)) for s in scales),
        ]
        for c in criteria
    ]
    header = [own("criterion"), *headers("n"), *(scale_name(view, scale) for scale in scales)]
    return Table(
        "criteria",
        own("criteria-title"),
        header,
        rows,
        view.note(own("criteria-note"), view.say("correlations-stars")),
    )


def content_table(view: ValidationView, show: Presenter, content: ContentValidity) -> Table:
    own = view.own
    rows: list[list[Cell]] = [
        [show.long(one.item), one.experts, one.agreeing, bounded(one.cvi, 3), bounded(one.kappa, 3)]
        for one in content.items
    ]
    rows += [
        [name, "", "", bounded(value, 3), ""]
        for name, value in (("S-CVI/Ave", content.average), ("S-CVI/UA", content.universal))
    ]
    header = [show.own("item"), *own.each("experts", "agreeing"), "I-CVI", "κ*"]
    return Table(
        "content", own("content-title"), header, rows, own("content-note", experts=content.experts)
    )


def _loading(value: float) -> Number:
    return replace(bounded(value, 3), bold=round(abs(float(value)), 3) >= SALIENT)
