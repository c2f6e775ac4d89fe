"""How the classes differ on outcomes, by the BCH method."""

from collections.abc import Iterator, Sequence
from itertools import compress
from math import isfinite

import numpy as np

from latentia.analyses.mixture.relations.results import BCHTable, PairwiseTest
from latentia.analyses.mixture.report.significance import TEST_HEADERS, cells_of_test, ordering
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Block, Cell, Number, Table, bounded, fixed
from latentia.document.cells import ALPHA, headers, paired, suited_to_errors, with_errors
from latentia.inference.three_step.effect_sizes import EffectSize
from latentia.inference.uncertainty import Test
from latentia.messages.marks import symbols

KEYS = {"bch": "outcomes", "adjusted": "outcomes-adjusted"}  # of each method's table
Comparisons = Sequence[tuple[str, BCHTable]]


def outcome_blocks(view: MixtureView) -> list[Block]:
    say = view.say
    blocks: list[Block] = []
    for method, key in KEYS.items():
        if compared := comparisons(view, method):
            blocks += [levels_table(view, key, compared), _pairs(view, key, compared)]
    if adjusted := comparisons(view, "adjusted"):
        blocks += _slopes(view, [(label, table) for label, table in adjusted if table.slopes])
    return [say.heading("outcomes"), *blocks] if blocks else []


def comparisons(view: MixtureView, method: str) -> Comparisons:
    """The label and the comparison of each outcome that has one by this method."""
    outcomes = view.record.relations.outcomes
    tables = ((y.variable, y.bch if method == "bch" else y.adjusted) for y in outcomes)
    return [(view.label(name), table) for name, table in tables if table]


def class_cells(table: BCHTable) -> list[list[Cell]]:
    """A row of means, or one of probabilities for each category."""
    lines = zip(table.estimate.value.T, table.estimate.se.T, strict=True)
    if not table.levels:
        return [with_errors(*line) for line in lines]
    return [
        [paired(bounded(p, 3), bounded(se, 3)) for p, se in zip(*line, strict=True)]
        for line in lines
    ]


def pair_sizes(table: BCHTable, pair: PairwiseTest) -> tuple[list[Number], list[Number]]:
    """The difference, in the decimals of the means, and Cohen's d. Each has its limits."""
    show = suited_to_errors(table.estimate.value[:, 0], table.estimate.se[:, 0])
    return list(map(show, pair.difference or EffectSize())), list(
        map(fixed, pair.d or EffectSize())
    )


def methods_note(view: MixtureView, tests: Sequence[Test]) -> list[str]:
    """Which tests a table holds, and how to read their statistics."""
    say, made = view.say, [test for test in tests if isfinite(test.p)]
    names = [say(f"test-{method}") for method in dict.fromkeys(test.method for test in made)]
    sentences = [say("tests-used", tests=names)] if names else []
    if any(test.f_df for test in made):
        sentences.append(say("tests-f"))
    if len(made) < len(tests):
        sentences.append(say("tests-undefined"))
    return sentences


def pairs_note(view: MixtureView, orders: Sequence[tuple[str, Sequence[str] | None]]) -> str:
    """How to read the table's "1>2>3", given each with the categories of its variable."""
    say, key = view.say, (f"{c} = {name}" for c, name in enumerate(view.names, 1))
    ranked = [len(levels or ()) for order, levels in orders if ">" in order]
    unranked = any("≠" in order for order, _ in orders)
    is_named = any(view.record.class_names) and (ranked or unranked)
    return say.prose(
        say("ordering-note") if ranked else None,
        say("ordering-two") if 2 in ranked else None,
        say("ordering-many") if unranked else None,
        say("sentence", text=say.clauses(key)) if is_named else None,
    )


def levels_table(view: MixtureView, key: str, tables: Comparisons) -> Table:
    say = view.say
    rows: list[list[Cell]] = []
    for label, table in tables:
        tests, cells = (
            [*cells_of_test(table.overall.test), ordering(table.pairs)],
            class_cells(table),
        )
        if table.levels is None:
            rows.append([label, table.n, *cells[0], *tests])
            continue
        rows.append([label, table.n, *[""] * view.k, *tests])
        for level, line in zip(table.levels, cells, strict=True):
            rows.append([f"  {level}", "", *line, *[""] * len(tests)])
    levels = [table.levels for _, table in tables]
    note = view.note(
        say("outcomes-note"),
        say("outcomes-categories") if any(levels) else None,
        *methods_note(view, [table.overall.test for _, table in tables]),
        _held(view, key),
        pairs_note(view, [(ordering(table.pairs), table.levels) for _, table in tables]),
        say("pairs-unadjusted"),
    )
    header = [say("outcome"), symbols("n"), *view.names, *headers(*TEST_HEADERS)]
    header.append(say("pairwise"))
    return Table(key, say(f"{key}-title"), header, rows, note)


def _pairs(view: MixtureView, key: str, tables: Comparisons) -> Table:
    say = view.say
    pairs = [pair for _, table in tables for pair in table.pairs]
    shown = [any(pair.difference for pair in pairs), any(pair.d for pair in pairs)]
    rows: list[list[Cell]] = []
    for label, table in tables:
        for index, pair in enumerate(table.pairs):
            first, second = (view.names[number - 1] for number in pair.classes)
            contrast = say("versus", first=first, second=second)
            rows.append(["" if index else label, contrast, "" if index else table.n])
            rows[-1] += cells_of_test(pair.test)
            rows[-1] += [say.stacked(*size) for size in compress(pair_sizes(table, pair), shown)]
    header = [*say.each("outcome", "contrast"), *headers("n", *TEST_HEADERS)]
    header += compress([say("difference"), symbols("d")], shown)
    note = view.note(
        say("pairs-note"),
        *methods_note(view, [pair.test for pair in pairs]),
        _held(view, key),
        say("pairs-difference") if shown[0] else None,
        say("pairs-d") if shown[1] else None,
        say("pairs-d-differs") if any(map(_disagrees, pairs)) else None,
        say("pairs-unadjusted"),
    )
    return Table(f"{key}-pairs", say(f"{key}-pairs-title"), header, rows, note, text_columns=2)


def _held(view: MixtureView, key: str) -> str | None:
    covariates = view.named(view.results.roles["covariates"])
    return view.say("adjusted-note", covariates=covariates) if key == KEYS["adjusted"] else None


def _disagrees(pair: PairwiseTest) -> bool:
    """Whether the interval and the test, which is made another way, differ about zero."""
    sides = [size.lower * size.upper for size in (pair.difference, pair.d) if size]
    return any(side > 0 if pair.p >= ALPHA else side <= 0 for side in sides)


def _slopes(view: MixtureView, tables: Comparisons) -> list[Table]:
    say = view.say
    rows = [row for label, table in tables for row in _slope_rows(view, label, table)]
    header = [
        *say.each("outcome", "covariate", "class"),
        *headers("n", say("slope"), "SE", "95% CI"),
    ]
    logits = say("slopes-logits") if any(table.levels for _, table in tables) else None
    note = view.note(say("slopes-note"), logits)
    table = Table("outcomes-slopes", say("slopes-title"), header, rows, note, text_columns=3)
    return [table] if rows else []


def _slope_rows(view: MixtureView, label: str, table: BCHTable) -> Iterator[list[Cell]]:
    say, levels = view.say, table.levels
    slopes = np.array(table.slopes)
    classes = view.names if slopes.shape[1] > 1 else [say("all")]
    outcomes = [label]
    if levels:
        outcomes = [say("term", variable=label, level=v, baseline=levels[0]) for v in levels[1:]]
    for j, outcome in enumerate(outcomes):
        for t, term in enumerate(table.terms or ()):
            for c, name in enumerate(classes):
                b, error, *ends = slopes[:, c, j, t]
                show = suited_to_errors([b], [error], 3)
                names = ["" if t or c else outcome, "" if c else view.term(term), name]
                n = "" if t or c else table.n
                yield [*names, n, show(b), show(error), say.interval(*map(show, ends))]
