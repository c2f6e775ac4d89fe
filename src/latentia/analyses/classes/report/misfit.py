"""Does the model fit? The table of patterns, each pair of indicators, and held-out labels."""

from itertools import combinations
from math import isfinite

import numpy as np

from latentia.analyses.classes.results import (
    BivariateResidual,
    BivariateResiduals,
    ClassRecord,
    TableTest,
)
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import (
    Block,
    Cell,
    Compound,
    Figure,
    Number,
    Table,
    fixed,
    p_value,
    percent,
)
from latentia.document.cells import ALPHA, headers, p_in_text
from latentia.document.charts import HeatMap
from latentia.messages.marks import symbols

MOST_PAIRS = 10


def misfit_blocks(view: MixtureView, record: ClassRecord) -> list[Block]:
    say, test, residuals = view.say, record.chosen_fit.table, record.residuals
    blocks = _classifier(view)
    if test or residuals:
        sentences = misfit_sentences(view, record) or [say("misfit-untested")]
        blocks += [say.heading("misfit"), say.paragraph(*sentences)]
    if test:
        blocks.append(_table_tests(view, {f.k: f.table for f in record.models if f.table}))
    if residuals and any(isfinite(pair.bvr) for pair in residuals.pairs):
        blocks += [_largest(view, residuals), *_all_pairs(view, residuals)]
    return blocks


def misfit_sentences(view: MixtureView, record: ClassRecord, cited: bool = False) -> list[str]:
    """``cited`` adds where the tables are."""
    say, test, residuals, sentences = view.say, record.chosen_fit.table, record.residuals, []

    def where(key: str) -> str:
        return say.bracketed(say("see", key=key)) if cited else ""

    if test and isfinite(test.p):
        p = p_in_text(test.p, _at_floor(test.p, test.draws))
        how = say("table-drawn" if test.draws else "table-asymptotic", df=test.df, p=p)
        verdict = "table-fails" if test.p <= ALPHA else "table-fits"
        sentences.append(say(verdict, g2=fixed(test.g2), how=how, where=where("table-fit")))
    if residuals and (tested := tested_pairs(residuals)):
        count = sum(pair.flagged for pair in tested)
        about = {"count": count, "total": len(tested), "where": where("largest-residuals")}
        sentences.append(say("pairs-dependent" if count else "pairs-independent", **about))
        if not residuals.draws:
            sentences.append(say("pairs-bound"))
        if untested := len(residuals.pairs) - len(tested):
            sentences.append(say("pairs-untested", count=untested))
    return sentences


def tested_pairs(residuals: BivariateResiduals | None) -> list[BivariateResidual]:
    return [pair for pair in residuals.pairs if isfinite(pair.adjusted_p)] if residuals else []


def passed(view: MixtureView, record: ClassRecord) -> list[str]:
    """For the checklist. What fails has a warning of its own."""
    test, bounded = record.chosen_fit.table, len(record.outputs) > len(record.continuous)
    checks = {
        "check-table": test and test.p > ALPHA,
        "check-pairs": tested_pairs(record.residuals) and not view.warned("local-dependence"),
        "check-boundary": bounded and not view.warned("boundary-probability"),
    }
    return [view.say(code) for code, holds in checks.items() if holds]


def accuracy_sentence(view: MixtureView) -> str | None:
    tested = view.record.known and view.record.known.classifier
    if not tested:
        return None
    shares = {"accuracy": percent(tested.accuracy), "majority": percent(tested.majority)}
    return view.say("accuracy", folds=tested.folds, **shares)


def _table_tests(view: MixtureView, tests: dict[int, TableTest]) -> Table:
    say, chosen = view.say, tests[view.k]
    rows: list[list[Cell]] = []
    for k, test in tests.items():
        rows.append([k, say("df-vast") if test.df is None or test.df > 1e9 else test.df])
        rows[-1] += [fixed(test.g2), p_value(test.g2_p), _drawn_p(test.g2_bootstrap_p, test.draws)]
        rows[-1] += [fixed(test.x2), p_value(test.x2_p), _drawn_p(test.x2_bootstrap_p, test.draws)]
    reasons = [
        say("table-sparse") if any(test.sparse for test in tests.values()) else None,
        say("table-saturated") if any(test.df == 0 for test in tests.values()) else None,
        say("table-gaps") if chosen.gaps else None,
        _draws(view, chosen.draws),
    ]
    note = view.note(say("table-note"), *([say("draws-invalid")] if view.is_complex else reasons))
    header = [say("model"), symbols("df")]
    for name in ("G²", "X²"):
        header += [*headers(name, "P"), say("drawn-p")]
    bold = [list(tests).index(view.k)]
    return Table("table-fit", say("table-title"), header, rows, note, highlight=bold)


def _largest(view: MixtureView, residuals: BivariateResiduals) -> Table:
    say, pairs = view.say, [pair for pair in residuals.pairs if isfinite(pair.bvr)]
    pairs = sorted(pairs, key=lambda pair: (not pair.flagged, -pair.bvr))[:MOST_PAIRS]
    rows = [
        [*view.labels(columns), fixed(bvr), *(_drawn_p(p, residuals.draws) for p in both)]
        for columns, bvr, *both, _ in pairs
    ]
    gaps = any(item.n < view.n for item in view.record.items)
    return Table(
        "largest-residuals",
        say("largest-title"),
        [
            *say.each("first-indicator", "second-indicator"),
            "BVR",
            *say.each("drawn-p", "adjusted-p"),
        ],
        rows,
        view.note(
            say("bvr-note"),
            say("bvr-gaps") if gaps else None,
            say("largest-note"),
            _draws(view, residuals.draws),
        ),
        highlight=[i for i, pair in enumerate(pairs) if pair.flagged],
        text_columns=2,
    )


def _all_pairs(view: MixtureView, residuals: BivariateResiduals) -> list[Block]:
    say, count = view.say, len(view.record.indicators)
    numbers = [str(i) for i in range(1, count + 1)]
    labels = [f"{i}. {label}" for i, label in enumerate(view.item_labels, 1)]
    values = np.full((count, count), np.nan)
    cells: list[list[Cell]] = [[""] * (count - 1) for _ in labels]
    for (i, j), pair in zip(combinations(range(count), 2), residuals.pairs, strict=True):
        values[i, j] = values[j, i] = fixed(pair.bvr).value
        parts = fixed(pair.bvr), _drawn_p(pair.p, residuals.draws)
        cells[j][i] = Compound("{}\n({})", parts, ("", "P")) if isfinite(pair.p) else parts[0]
    names = numbers if view.are_long(view.record.indicators) else labels
    rows = [[name, *row] for name, row in zip(names, cells, strict=True)][1:]
    note = view.note(say("residual-cells"), _draws(view, residuals.draws))
    # The scale reaches 4 at least, or a model that fits would still look alarming somewhere.
    limits = 0, max(4, float(np.nan_to_num(values).max()))
    chart = HeatMap(numbers, labels, values, value_label="BVR", limits=limits)
    header = [say("indicator"), *numbers[:-1]]
    return [
        Figure("residual-map", say("bvr-title"), chart, say("bvr-note")),
        Table("residuals", say("bvr-title"), header, rows, note, variables=view.item_labels),
    ]


def _draws(view: MixtureView, draws: int) -> str:
    if not draws:
        return view.say("draws-skipped")
    return view.say("draws-design" if view.is_complex else "draws-made", draws=draws)


def _drawn_p(p: float, draws: int) -> Number:
    return p_value(p, _at_floor(p, draws))


def _at_floor(p: float, draws: int) -> bool:
    """Whether no draw reached the data's value, so that p is only a bound."""
    return bool(draws) and isfinite(p) and round(p * (draws + 1)) == 1


def _classifier(view: MixtureView) -> list[Block]:
    say, known = view.say, view.record.known
    if not (known and (tested := known.classifier)):
        return []
    rows = [
        [name, *(fixed(count, 0) for count in counts), percent(recall)]
        for name, counts, recall in zip(view.names, tested.confusion, tested.recall, strict=True)
    ]
    table = Table(
        "confusion",
        say("confusion-title"),
        [say("known-class"), *view.names, say("recall")],
        rows,
        view.note(say("confusion-note"), accuracy_sentence(view), n=known.labelled),
        groups=[("", 1), (say("predicted-class"), view.k), ("", 1)],
    )
    return [say.heading("classifier"), table]
