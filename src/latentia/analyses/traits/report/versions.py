"""The report's tables as a journal prints them: short notes, and long items by their numbers."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from latentia.analyses.traits.checks import HIGH_CORRELATION
from latentia.analyses.traits.report import checks, items
from latentia.analyses.traits.report.group_results import group_names
from latentia.analyses.traits.report.view import TraitView
from latentia.analyses.traits.results import Dif
from latentia.document.blocks import Cell, Figure, Table, bounded
from latentia.models.irt.checks import SALIENT


def versions(view: TraitView) -> list[Table | Figure]:
    own, record = view.own, view.record
    labels = [view.named([name])[0] for name in record.indicators]
    found: list[Table | Figure] = [_fit(view), *_estimates(view), _item_fit(view)]
    found += checks.item_map(view, labels) if labels != view.item_labels else []
    if record.dependence:
        note = view.note(own("paper-dependence-note", high=bounded(HIGH_CORRELATION)))
        pairs = [(pair.first, pair.second) for pair in record.dependence]
        found.append(_numbered(view, replace(checks.dependence_table(view), note=note), pairs))
    return [*found, _dif(view, record.dif)] if record.dif else found


def _fit(view: TraitView) -> Table:
    """The criteria that chose, and the tests, side by side."""
    own, record, table = view.own, view.record, checks.fit_table(view)
    table, notes = _without(table, ["AIC", "aBIC"]), [own("paper-fit-note")]
    if checks.is_corrected(view):
        notes.append(view.say("design-bic", effect=record.chosen_fit.design_effect))
    if any(model.fit for model in record.models):
        tests = checks.overall_table(view)
        rows = [[*left, *right[1:]] for left, right in zip(table.rows, tests.rows, strict=True)]
        table = replace(table, header=[*table.header, *tests.header[1:]], rows=rows)
        notes.append(own("paper-overall-note"))
    notes.append(own("paper-retained") if table.highlight else "")
    return _with_symbols(replace(table, title=own("paper-fit"), note=view.note(*notes)))


def _estimates(view: TraitView) -> list[Table]:
    """The first of them has the wording of numbered items."""
    own, record, kinds = view.own, view.record, items.kinds(view)
    table = items.usual_table(view, [])
    if kinds <= {"rasch", "rasch-credit"}:
        table = _without(table, ["a"])
    turned = own("paper-reversed") if any(item.reversed for item in record.items) else None
    errors = own(f"errors-{record.se}") if record.errors else None
    slope = items.slope_name(view)
    meanings = {slope: "symbol-a" if record.chosen == 1 else "symbol-mdisc", "b": "symbol-b"}
    meanings |= {"b1": "symbol-thresholds", "c": "symbol-c"}
    symbols = [
        own(code, symbol=items.symbol(name), next=items.symbol("b2"))
        for name, code in meanings.items()
        if name in table.header
    ]
    legend = own("symbols", symbols=view.say.clauses(symbols))
    notes = [errors, legend, items.abbreviations(view), items.rasch_note(view)]
    table = _with_symbols(replace(table, title=own("paper-parameters")))
    if record.chosen == 1:
        return [_worded(view, replace(table, note=view.note(*notes, turned)))]
    bold = own("paper-salient", salient=bounded(SALIENT))
    note = view.note(errors, items.rotation_sentence(view), bold, turned)
    table = replace(table, note=view.note(*notes))
    loadings = _worded(view, replace(items.parameter_table(view), note=note))
    return [loadings, _numbered(view, table, [[name] for name in record.indicators])]


def _item_fit(view: TraitView) -> Table:
    own, tests = view.own, view.record.item_fit.tests
    note = view.note(
        own("paper-item-fit-note", erratic=checks.ERRATIC),
        own("paper-scored") if checks.is_scored(view) else None,
        own("item-fit-tests") if checks.n_tested(tests) < len(tests) else None,
        own("paper-adjusted") if tests else None,
        own("paper-significant") if checks.flagged(tests) else None,
    )
    table = replace(checks.item_fit_table(view), note=note)
    return _numbered(view, table, [[name] for name in view.record.indicators])


def _dif(view: TraitView, dif: Dif) -> Table:
    own, table, count = view.own, checks.dif_table(view, dif), len(dif.levels) - 1
    reference = group_names(view, dif)[0]
    note = view.note(
        own("paper-dif-note", anchors=view.named(dif.anchors), reference=reference),
        own("paper-scored") if view.is_complex else None,
        own("paper-adjusted"),
        own("paper-significant") if table.highlight else None,
        n=round(sum(dif.sizes)),
    )
    shifts = [own("paper-shift", level=level, first=dif.levels[0]) for level in dif.levels[1:]]
    title = own("paper-dif", group=view.label(dif.group))
    table = replace(table, title=title, header=[*table.header[:-count], *shifts], note=note)
    return _numbered(view, table, [[test.item] for test in dif.tests])


def _with_symbols(table: Table) -> Table:
    return replace(table, header=list(map(items.symbol, table.header)))


def _without(table: Table, headings: Collection[str]) -> Table:
    kept = [c for c, heading in enumerate(table.header) if heading not in headings]
    rows = [[row[c] for c in kept] for row in table.rows]
    return replace(table, header=[table.header[c] for c in kept], rows=rows)


def _worded(view: TraitView, table: Table) -> Table:
    if not view.numbers:
        return table
    rows = [[f"{number}. {label}", *row] for number, (label, *row) in enumerate(table.rows, 1)]
    return replace(table, rows=rows)


def _numbered(view: TraitView, table: Table, names: Sequence[Sequence[str]]) -> Table:
    """Name the items as the text does. ``names`` are those with which each row begins."""
    items_of = zip(view.record.indicators, view.record.items, strict=True)
    turned = {name for name, item in items_of if item.reversed} & set().union(*names)

    def label(name: str) -> str:
        (item,) = view.named([name])
        return view.say("reversed", item=item) if name in turned else item

    rows: list[list[Cell]] = [
        [*map(label, first), *row[len(first) :]]
        for first, row in zip(names, table.rows, strict=True)
    ]
    note = view.own.prose(table.note, view.own("paper-reversed") if turned else None)
    return replace(table, rows=rows, note=note)
