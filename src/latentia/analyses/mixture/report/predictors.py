"""Who is in which class: the coding of the predictors and the multinomial regressions."""

from collections.abc import Sequence
from itertools import groupby
from math import inf, isfinite

import numpy as np

from latentia.analyses.mixture.relations.results import (
    CyclePeak,
    LogitCoefficient,
    MembershipRegressions,
    Method,
    PredictorTest,
    Regressor,
)
from latentia.analyses.mixture.report.outcomes import methods_note
from latentia.analyses.mixture.report.significance import TEST_HEADERS, cells_of_test, marked_p
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Block, Cell, Compound, Number, Table, bounded, fixed
from latentia.document.cells import ALPHA, headers, scientific, suited, suited_to_errors


def predictor_blocks(view: MixtureView) -> list[Block]:
    say, fitted = view.say, view.record.relations.predictors
    if not fitted:
        return []
    blocks: list[Block] = [say.heading("predictors"), _coding(view, fitted)]
    if fitted.three_step:
        blocks.append(regression_table(view, fitted, "three_step", say("three-step-note")))
    if methods := [method for method in fitted.tables if method != "uncorrected"]:
        blocks.append(overall_table(view, fitted, "predictor-tests", methods))
    if fitted.three_step and fitted.three_step.peaks:
        blocks.append(_peaks(view, fitted, fitted.three_step.peaks))
    if fitted.one_step:
        note = say("one-step-note", kept=fitted.one_step.assignments_kept)
        blocks.append(regression_table(view, fitted, "one_step", note))
    return blocks


def regression_table(
    view: MixtureView, fitted: MembershipRegressions, method: Method, explanation: str
) -> Table:
    say, table, reference = view.say, fitted.tables[method], view.names[fitted.reference - 1]
    coefficients = table.coefficients
    rows: list[list[Cell]] = []
    for row in coefficients:
        # Beside the intercept and on two lines, which leaves the width to the predictors.
        contrast = say("versus-stacked", first=view.names[row.profile - 1], second=reference)
        labels = contrast if row.term.variable is None else "", view.term(row.term, stack=True)
        rows.append([*labels, *_statistics(view, row)])
    methods = {row.method for row in coefficients}
    note = view.note(
        say("regression-note", reference=view.in_text(fitted.reference)),
        explanation,
        say("regression-imputed", **fitted.imputed._asdict()) if fitted.imputed else None,
        *(
            say("regression-cyclic", variable=view.named([name])[0], period=f"{period:g}")
            for name, period in view.cyclic.items()
        ),
        say(
            "pseudo-r2", **{name: bounded(r2, 3) for name, r2 in table.pseudo_r2._asdict().items()}
        ),
        say(f"se-{table.se}"),
        say("regression-t") if table.se == "robust" else None,
        *(say(f"regression-{kind}") for kind in ("likelihood", "withheld") if kind in methods),
        say("regression-one-cluster") if any(map(_lacks_clusters, coefficients)) else None,
        None if all(row.finite for row in coefficients) else say("regression-separated"),
        say("regression-overflow") if any(map(overflows, coefficients)) else None,
        _changed_note(view, coefficients),
        n=fitted.n,
    )
    header = say.each("contrast", "variable") + headers(
        say("slope"), "SE", "Wald χ²", "P", "OR", "95% CI"
    )
    key = method.replace("_", "-")
    return Table(key, say(f"{key}-title"), header, rows, note, text_columns=2)


def overall_table(
    view: MixtureView, fitted: MembershipRegressions, key: str, methods: Sequence[Method]
) -> Table:
    """Each predictor's test across all classes, by one method or several side by side."""
    say, columns = view.say, [fitted.tables[method].tests for method in methods]
    rows: list[list[Cell]] = []
    for tests in zip(*columns, strict=True):
        cells = [cell for row in tests for cell in cells_of_test(row.test, row.changed)]
        rows.append([view.label(tests[0].variable), *cells])
    every = [row for tests in columns for row in tests]
    groups = [("", 1), *((say(method.replace("_", "-")), 3) for method in methods)]
    note = *methods_note(view, [row.test for row in every]), _changed_note(view, every)
    return Table(
        key,
        say(f"{key}-title"),
        [say("variable"), *headers(*TEST_HEADERS) * len(methods)],
        rows,
        view.note(say("wald-note"), *note, n=fitted.n),
        groups if methods != ["uncorrected"] else (),
    )


def peak_places(view: MixtureView, row: CyclePeak) -> list[Number]:
    """The peak and its limits."""
    show = suited(view.cyclic[row.variable] / 4)
    return [show(place) for place in (row.peak, row.lower, row.upper)]


def _peaks(view: MixtureView, fitted: MembershipRegressions, peaks: Sequence[CyclePeak]) -> Table:
    say, reference = view.say, view.names[fitted.reference - 1]
    rows: list[list[Cell]] = []
    for row in peaks:
        contrast = say("versus", first=view.names[row.profile - 1], second=reference)
        peak, *limits = peak_places(view, row)
        where = [peak, say.interval(*limits)] if row.test.p < ALPHA else [None, None]
        rows.append([view.label(row.variable), contrast, *cells_of_test(row.test), *where])
    header = [
        *say.each("variable", "contrast"),
        *headers(*TEST_HEADERS),
        say("peak"),
        *headers("95% CI"),
    ]
    note = view.note(
        say("peaks-note"), *methods_note(view, [row.test for row in peaks]), n=fitted.n
    )
    return Table("cycle-peaks", say("peaks-title"), header, rows, note, text_columns=2)


def is_proper(odds: float) -> bool:
    """Whether an odds ratio or its limit is a number to print, and not 0, infinite or missing."""
    return bool(0 < odds < inf)


def coefficient(b: float, se: float) -> list[Number]:
    """With its standard error."""
    return list(map(suited_to_errors([b], [se], 3), (b, se)))


@np.errstate(over="ignore")
def odds_ratios(b: float, se: float, lower: float, upper: float) -> list[Number]:
    """From log odds: the ratio and its limits, with the decimals that tell them from 1 and 0."""
    show = suited(10 * se if 0 < se < 0.1 else 1, 3)
    if show is scientific:
        show = suited(1e-7)
    values = (v if is_proper(v) else None for v in np.exp([b, lower, upper]).tolist())
    return [show(v) if v and 0.001 <= v < 1e5 else scientific(v) for v in values]


def overflows(row: LogitCoefficient) -> bool:
    """Whether a finite coefficient's odds ratio has become infinite or exactly 0."""
    limits = [row.odds_ratio] if row.method != "wald" else [row.lower, row.upper]
    tested = bool(row.term.variable) and row.finite and isfinite(row.p)
    return tested and not all(map(is_proper, limits))


def _changed_note(
    view: MixtureView, rows: Sequence[LogitCoefficient | PredictorTest]
) -> str | None:
    return view.say("changed-three-step") if any(row.changed for row in rows) else None


def _lacks_clusters(row: LogitCoefficient) -> bool:
    return bool(row.term.variable) and row.method == "wald" and not isfinite(row.p)


def _statistics(view: MixtureView, row: LogitCoefficient) -> list[Cell]:
    tested = [*coefficient(row.b, row.se), fixed(row.wald), marked_p(row.p, row.changed)]
    if row.term.variable is None or row.term.is_wave:  # whose exponentials compare no two people
        return [*tested, None, None]
    ratio, lower, upper = odds_ratios(row.b, row.se, *row.b_limits)
    if row.method != "likelihood" or is_proper(row.lower) == is_proper(row.upper):
        return [*tested, ratio, view.say.interval(lower, upper)]
    # The likelihood sets a limit on one side only.
    if is_proper(row.lower):
        return [*tested, ratio, Compound(">{}", (lower,), ("lower",))]
    return [*tested, ratio, Compound("<{}", (upper,), ("upper",))]


def _coding(view: MixtureView, fitted: MembershipRegressions) -> Table:
    say = view.say
    rows: list[list[Cell]] = []
    for variable, columns in groupby(fitted.terms, lambda column: column.term.variable):
        for index, column in enumerate(columns):
            _, level, baseline = column.term
            coding = say("coding-number" if level is None else "coding-dummy", level=level)
            if column.period:
                coding = say(f"coding-{level}", period=f"{column.period:g}")
            label = "" if index else view.term(Regressor(variable))
            rows.append([label, coding, "" if index else baseline, fixed(column.vif)])
    header = [*say.each("variable", "coding", "baseline"), "VIF"]
    note = view.note(say("coding-note"), n=fitted.n)
    return Table("coding", say("coding-title"), header, rows, note, text_columns=3)
