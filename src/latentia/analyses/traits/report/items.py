"""The items' parameters and curves. These need a fitted model, but none of its data."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from math import isfinite

import numpy as np

from latentia.analyses.traits.report.view import ModelView
from latentia.analyses.traits.results import TraitItem
from latentia.document.blocks import Block, Cell, Document, Figure, Table, bounded, fixed, percent
from latentia.document.cells import Format, headers, paired
from latentia.document.charts import LineChart, Panels, Series
from latentia.engine.protocols import Floats
from latentia.messages.marks import italic, joined
from latentia.models.irt.checks import SALIENT
from latentia.models.irt.estimates import ItemEstimates

PANELS, MOST_DRAWN = 12, 60
GRADED, CREDIT = {"graded", "1pl-graded"}, {"gpcm", "rasch-credit"}
ABBREVIATIONS = {"graded": "GRM", "1pl-graded": "1PL-GRM", "rasch-credit": "PCM", "rasch": "Rasch"}
LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
WEAK = 0.5  # a discrimination, for a loading of about 0.3
Columns = dict[str, list[Cell]]


def kind(item: TraitItem) -> str:
    """A model's name may depend on the number of categories."""
    binary, model = len(item.categories) == 2, item.model
    if model in ("rasch", "1pl") and not binary:
        return {"rasch": "rasch-credit", "1pl": "1pl-graded"}[model]
    return "2pl" if binary and model in ("graded", "gpcm") else model


def kinds(view: ModelView) -> set[str]:
    return set(map(kind, view.record.items))


def is_binary(view: ModelView) -> bool:
    return all(len(item.categories) == 2 for item in view.record.items)


def is_oblique(view: ModelView) -> bool:
    return not np.allclose(view.record.estimates.covariance, np.eye(view.record.chosen))


def strengths(view: ModelView) -> Floats:
    """Discriminations that compare across models: per SD of the trait, and allowing roughly for a
    partial-credit slope being that of one step among several."""
    estimates = view.record.estimates
    steps = [len(item.categories) - 1 if kind(item) in CREDIT else 1 for item in view.record.items]
    return np.abs(estimates.discriminations) * np.sqrt(estimates.covariance[0, 0] * np.array(steps))


def are_unrelated(view: ModelView) -> bool:
    """Any model fits items that have nothing in common."""
    return bool(np.median(strengths(view)) < WEAK)


def model_names(view: ModelView, cited: bool = False) -> list[str]:
    names = {model: view.own(f"model-{model}") for model in map(kind, view.record.items)}
    return [view.sourced(name, model) if cited else name for model, name in names.items()]


def trait_names(view: ModelView) -> list[str]:
    return [view.own("trait-number", number=t + 1) for t in range(view.record.chosen)]


def slope_name(view: ModelView) -> str:
    return "a" if view.record.chosen == 1 else "MDISC"


def symbol(name: str) -> str:
    """As a journal sets b1 or M2: the letter in italics, and its number lowered."""
    if not re.fullmatch(r"[abcCMQ]\d*", name):
        return name
    return joined([italic(name[0]), name[1:].translate(LOWERED)])


def rotation_sentence(view: ModelView) -> str:
    if (rotation := view.settings.rotation) == "none":
        return view.own("unrotated")
    code = "rotated-oblique" if is_oblique(view) else "rotated-orthogonal"
    return view.own(code, rotation=rotation.removesuffix("-r"))


def rasch_note(view: ModelView) -> str | None:
    values, errors = view.record.estimates, view.record.standard_errors
    note = view.own("note-rasch", variance=_cell(values.covariance[0, 0], errors.covariance[0, 0]))
    return note if kinds(view) & {"rasch", "rasch-credit"} else None


def abbreviations(view: ModelView) -> str | None:
    """Of the column of models, which only a mix of them has."""
    models = sorted(kinds(view) - {"rasch"})
    names = {_abbreviated(model): view.own(f"model-{model}") for model in models}
    spelt = [view.own("abbreviation", short=short, name=name) for short, name in names.items()]
    return view.own("symbols", symbols=view.say.clauses(spelt)) if len(kinds(view)) > 1 else None


def parameter_table(view: ModelView) -> Table:
    """The usual table of a paper: discriminations and difficulties, or the loadings of several."""
    own, values, errors = view.own, view.record.estimates, view.record.standard_errors
    if view.record.chosen > 1:
        columns = _columns(trait_names(view), values.loadings, errors.loadings, _loading)
        note = [rotation_sentence(view), view.say("salient", salient=SALIENT)]
        return _table(view, "loadings", columns, note)
    note = [
        own("parameters-note"),
        own("note-graded") if kinds(view) & GRADED else None,
        own("note-credit") if kinds(view) & CREDIT else None,
        own("note-guessing") if "3pl" in kinds(view) else None,
    ]
    return usual_table(view, [*note, rasch_note(view)])


def usual_table(view: ModelView, note: Sequence[str | None]) -> Table:
    values, errors = view.record.estimates, view.record.standard_errors
    return _table(view, "parameters", _columns(*_usual(view, values, errors)), note)


def parameter_blocks(view: ModelView) -> list[Block]:
    own, k = view.own, view.record.chosen
    blocks: list[Block] = [parameter_table(view)]
    values, errors = view.record.estimates, view.record.standard_errors
    if k > 1:
        blocks += [_correlation_table(view), usual_table(view, [own("parameters-note-many")])]
    if view.record.intervals:
        blocks.append(_interval_table(view, *_usual(view, *view.record.intervals)))
    columns = _columns(_numbered("a", k), values.slopes, errors.slopes)
    steps = _numbered("d", values.intercepts.shape[1])
    columns |= _columns(steps, values.intercepts, errors.intercepts)
    return [*blocks, _table(view, "intercepts", columns, [own("intercepts-note")])]


def _correlation_table(view: ModelView) -> Table:
    own, record, names = view.own, view.record, trait_names(view)
    values, errors = record.estimates.covariance, record.standard_errors.covariance
    ends = [end.covariance for end in record.intervals or ()]
    rows = []
    for i, j in combinations(range(record.chosen), 2):
        limits = [view.say.interval(*(bounded(end[i, j]) for end in ends))] if ends else []
        rows.append([names[i], names[j], _cell(values[i, j], errors[i, j], bounded), *limits])
    header = [own("trait"), own("trait"), *headers("r", "95% CI")][: len(rows[0])]
    note = view.note(own(f"errors-{record.se}") if record.errors else None)
    return Table("correlations", own("correlations"), header, rows, note, text_columns=2)


def _usual(
    view: ModelView, first: ItemEstimates, second: ItemEstimates
) -> tuple[list[str], Floats, Floats]:
    """Headings for the discriminations, difficulties and any guessing, and both sets' columns."""
    names = [slope_name(view)]
    names += _numbered("b", first.difficulties.shape[1])
    if "3pl" in kinds(view):
        names.append("c")
    left, right = (
        np.c_[part.discriminations, part.difficulties, part.guessing][:, : len(names)]
        for part in (first, second)
    )
    return names, left, right


def _interval_table(view: ModelView, names: list[str], lower: Floats, upper: Floats) -> Table:
    def cell(low: float, high: float, show: Format) -> Cell:
        known = isfinite(low) and isfinite(high)
        return view.say.interval(show(low), show(high)) if known else ""

    columns = {name: c for name, c in _columns(names, lower, upper, cell).items() if any(c)}
    rows = list(zip(view.item_labels, *columns.values(), strict=True))
    note = view.note(view.own("intervals-robust") if view.record.se == "robust" else None)
    return Table("intervals", view.own("intervals"), [view.own("item"), *columns], rows, note)


def curve_keys(view: ModelView) -> list[str]:
    count = -(-min(len(view.record.items), MOST_DRAWN) // PANELS)
    return ["curves", *(f"curves-{number}" for number in range(2, count + 1))]


def drawn_curves(view: ModelView, report: Document) -> list[Block]:
    return [report.figures[key] for key in curve_keys(view) if key in report.figures]


def curve_figures(view: ModelView) -> list[Block]:
    own, curves, binary = view.own, view.record.curves, is_binary(view)
    charts = []
    for label, item, shares in zip(
        view.item_labels, view.record.items, curves.probabilities, strict=True
    ):
        pairs = sorted(zip(item.categories, shares, strict=True))
        series = [Series(own("answer-code", code=float(code)), curve) for code, curve in pairs]
        series = [Series("", shares[1])] if binary else series
        charts.append(LineChart(curves.levels, series, "θ", "P", y_range=(0, 1), title=label))
    note = own.prose(
        own("curves-binary" if binary else "curves-note"),
        own("curves-direction") if view.record.chosen > 1 else None,
        own("curves-cut", most=MOST_DRAWN) if len(charts) > MOST_DRAWN else None,
    )
    figures: list[Block] = []
    for key, low in zip(curve_keys(view), range(0, len(charts), PANELS), strict=False):
        some = charts[low : low + PANELS]
        part = own("curves-part", first=low + 1, last=low + len(some))
        figures.append(
            Figure(key, part if len(charts) > PANELS else own("curves"), Panels(some), note)
        )
    return figures


def sum_score_blocks(view: ModelView) -> list[Block]:
    if not (sums := view.record.sum_scores):
        return []
    rows: list[list[Cell]] = [
        [total, fixed(trait), fixed(error), percent(share)]
        for total, share, trait, error in zip(*sums, strict=True)
    ]
    header = [view.own("sum"), *headers("θ", "SE"), view.own("share")]
    if len(rows) > 12:  # in two halves, side by side
        half = -(-len(rows) // 2)
        rows = [a + b for a, b in zip(rows[:half], [*rows[half:], [""] * 4], strict=False)]
        header = header * 2
    turned = any(item.reversed for item in view.record.items)
    note = view.own.prose(view.own("sums-note"), view.own("sums-reversed") if turned else None)
    return [Table("sum-scores", view.own("sums"), header, rows, note, text_columns=0)]


def _abbreviated(model: str) -> str:
    return ABBREVIATIONS.get(model, model.upper())


def _numbered(letter: str, count: int) -> list[str]:
    return [f"{letter}{number + 1}" for number in range(count)] if count > 1 else [letter]


def _cell(value: float, error: float, show: Format = fixed, bold: bool = False) -> Cell:
    if not isfinite(value):
        return ""
    estimate = replace(show(value), bold=bold)
    return paired(estimate, show(error)) if isfinite(error) else estimate


def _loading(value: float, error: float, _: Format) -> Cell:
    return _cell(value, error, bounded, bold=bool(round(abs(value), 2) >= SALIENT))


def _columns(
    names: Sequence[str],
    first: Floats,
    second: Floats,
    cell: Callable[[float, float, Format], Cell] = _cell,
) -> Columns:
    """Each cell is made of two numbers, by default an estimate and its standard error."""
    return {
        name: [cell(*pair, bounded if name == "c" else fixed) for pair in pairs]
        for name, *columns in zip(names, first.T, second.T, strict=True)
        for pairs in [zip(*columns, strict=True)]
    }


def _table(view: ModelView, key: str, columns: Columns, note: Sequence[str | None]) -> Table:
    own, items = view.own, view.record.items
    labels: list[Cell] = [
        view.say("reversed", item=label) if item.reversed else label
        for label, item in zip(view.item_labels, items, strict=True)
    ]
    text: Columns = {own("item"): labels}
    if key != "loadings" and len(kinds(view)) > 1:
        text[own("model")] = [_abbreviated(kind(item)) for item in items]
    if key != "loadings" and len({frozenset(item.categories) for item in items}) > 1:
        text[own("codes")] = [",".join(f"{c:.10g}" for c in item.categories) for item in items]
    errors = own(f"errors-{view.record.se}") if view.record.errors else None
    rows = list(zip(*text.values(), *columns.values(), strict=True))
    return Table(
        key, own(key), [*text, *columns], rows, view.note(*note, errors), text_columns=len(text)
    )
