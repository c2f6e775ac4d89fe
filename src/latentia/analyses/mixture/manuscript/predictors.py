"""Who is in which class: the comparison of assigned classes, and the three-step regression."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from math import copysign, isfinite, sqrt

from latentia.analyses.mixture.rbf_lpa.report.manuscript import rbf_lpa_aside
from latentia.analyses.mixture.relations.results import (
    LogitCoefficient,
    MembershipRegressions,
    PredictorTest,
    UnivariateRow,
)
from latentia.analyses.mixture.report.predictors import (
    coefficient,
    is_proper,
    odds_ratios,
    overflows,
    peak_places,
    regression_table,
)
from latentia.analyses.mixture.report.significance import in_text
from latentia.analyses.mixture.report.uncorrected import (
    effect_size,
    group_summaries,
    statistic,
    univariate_table,
)
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Compound, Number, Table, bounded, fixed
from latentia.document.cells import ALPHA, p_in_text, stated
from latentia.inference.three_step.uncorrected import NumericComparison
from latentia.messages.marks import joined, symbols
from latentia.study.manuscript.draft import Section, Sentences


def background(view: MixtureView) -> list[UnivariateRow]:
    """Outcomes have a corrected table of their own."""
    roles = view.results.roles
    wanted = {*roles.get("predictors", ()), *roles.get("covariates", ())}
    return [row for row in view.record.relations.univariate if row.variable in wanted]


def versions(view: MixtureView) -> list[Table]:
    say, fitted, tables = view.say, view.record.relations.predictors, []
    if rows := background(view):
        tables.append(replace(univariate_table(view, rows, brief=True), title=say("sample-title")))
    if fitted and fitted.three_step:
        tables.append(_regression(view, fitted))
    return tables


def _regression(view: MixtureView, fitted: MembershipRegressions) -> Table:
    """With one column of labels, in which contrasts and variables head their rows."""
    say = view.say
    table = regression_table(view, fitted, "three_step", say("three-step-note"))
    blank, rows = [""] * (len(table.header) - 2), []
    is_t = fitted.tables["three_step"].se == "robust"  # whose P is not that of a χ²
    lines = zip(fitted.tables["three_step"].coefficients, table.rows, strict=True)
    for (c, variable), group in groupby(
        lines, lambda line: (line[0].profile, line[0].term.variable)
    ):
        terms = [
            (row.term, [*cells[2:4], _t(row) if is_t else cells[4], *cells[5:]])
            for row, cells in group
        ]
        if variable is None:
            versus = say("versus", first=view.names[c - 1], second=view.names[fitted.reference - 1])
            rows.append([versus, *blank])
        if variable and terms[1:] and variable not in view.cyclic:
            heading = say("against", variable=view.label(variable), baseline=terms[0][0].baseline)
            rows.append([joined(["  ", heading]), *blank])
            rows += [[f"    {term.level}", *cells] for term, cells in terms]
        else:
            rows += [[joined(["  ", view.term(term)]), *cells] for term, cells in terms]
    header = [say("variable"), say("slope"), *table.header[3:]]
    header[3] = symbols("t") if is_t else header[3]
    return replace(table, header=header, rows=rows, text_columns=1)


def _t(row: LogitCoefficient) -> Number:
    return fixed(copysign(sqrt(row.wald), row.b))


def sections(view: MixtureView) -> list[Section]:
    say, fitted = view.say, view.record.relations.predictors
    regression: list[Sequence[str | None]] = []
    if fitted and (table := fitted.three_step):
        r2, vif = bounded(table.pseudo_r2.nagelkerke, 3), fixed(max(t.vif for t in fitted.terms))
        opening = [
            say("results-predictors", reference=view.in_text(fitted.reference), r2=r2),
            say("results-coding", vif=vif) if table.tests[1:] else None,
        ]
        said = [*associations(view), rbf_lpa_aside(view)]
        count = sum(test.p < ALPHA for test in table.tests)
        # Several associations get a paragraph each.
        apart = [[sentence] for sentence in said[:count]] if count > 1 else []
        regression = [opening, *apart, [*said[count:]]] if apart else [[*opening, *said]]
    return [
        Section(say("heading-background"), [_differences(view)]),
        Section(say("heading-predictors"), regression),
    ]


def associations(view: MixtureView, cite: bool = True) -> list[str]:
    """The overall test decides whether a predictor matters, and the contrasts say how."""
    say, fitted = view.say, view.record.relations.predictors
    if not fitted or not (table := fitted.three_step):
        return []
    said = [_association(view, fitted, test, cite) for test in table.tests if test.p < ALPHA]
    if unrelated := [test.variable for test in table.tests if test.p >= ALPHA]:
        said.append(say("results-unassociated", predictors=view.named(unrelated)))
    contrasts = (
        row.term.variable for row in table.coefficients if row.p < ALPHA and not row.term.is_wave
    )
    if lone := [name for name in dict.fromkeys(contrasts) if name and name in unrelated]:
        said.append(say("results-lone-contrasts", predictors=view.named(lone)))
    if untested := [test.variable for test in table.tests if not isfinite(test.p)]:
        said.append(say("results-predictor-untested", predictors=view.named(untested)))
    return said


def _differences(view: MixtureView) -> Sentences:
    say, rows = view.say, background(view)
    sentences: Sentences = [say("results-background")] if rows else []
    for row in (row for row in rows if row.comparison.p < ALPHA):
        size, lower, upper = effect_size(row)
        named = stated("V" if row.levels else "η²", size) if isfinite(size.value) else None
        tested = format(shown) if (shown := statistic(row)) else say("exact-test")
        test = say.figures(tested, p_in_text(row.comparison.p), named, say.confidence(lower, upper))
        sentences.append(say("results-differ", variable=view.named([row.variable]), test=test))
        sentences.append(_extremes(view, row))
    if alike := [row.variable for row in rows if row.comparison.p >= ALPHA]:
        sentences.append(say("results-alike-background", variables=view.named(alike)))
    return sentences


def _extremes(view: MixtureView, row: UnivariateRow) -> str | None:
    """The classes with the highest and the lowest mean or median."""
    if not isinstance(compared := row.comparison, NumericComparison):
        return None
    cells = enumerate(group_summaries(view, compared, row.whole)[1:], 1)
    centres = {c: cell.parts[0] for c, cell in cells if isinstance(cell, Compound)}
    values = compared.mean if compared.test == "anova" else compared.median
    low, *_, high = sorted(centres, key=lambda c: values[c - 1])
    if values[low - 1] == values[high - 1]:
        return None
    ends = {"high": view.in_text(high), "most": centres[high]}
    ends |= {"low": view.in_text(low), "least": centres[low]}
    return view.say(
        "results-extreme-means" if compared.test == "anova" else "results-extreme-medians", **ends
    )


def _association(
    view: MixtureView, fitted: MembershipRegressions, overall: PredictorTest, cite: bool
) -> str:
    say, (predictor,) = view.say, view.named([overall.variable])
    reference = view.in_text(fitted.reference)
    rows = [
        row
        for row in fitted.tables["three_step"].coefficients
        if row.term.variable == overall.variable and row.p < ALPHA
    ]
    terms = [coded.term for coded in fitted.terms]

    def order(row: LogitCoefficient) -> tuple[int, str]:
        return terms.index(row.term), _direction(row)

    sentences = [say("results-associated", predictor=predictor, test=in_text(say, overall.test))]
    if overall.variable in view.cyclic:
        table = say("results-peaks-table") if cite else None
        return say.prose(*sentences, _peaks(view, fitted, overall.variable), table)
    for (index, direction), alike in groupby(sorted(rows, key=order), order):
        _, level, baseline = terms[index]
        about = {"classes": _contrasts(view, list(alike)), "reference": reference}
        if level is None:
            unit = view.unit(overall.variable)
            step = say("step-unit", unit=unit.removesuffix("s")) if unit else say("step")
            sentences.append(
                say(f"results-step-{direction}", **about, predictor=predictor, step=step)
            )
        else:
            sentences.append(
                say(f"results-level-{direction}", **about, level=level, baseline=baseline)
            )
    if not rows:
        sentences.append(say("results-no-contrast", reference=reference))
    return say.prose(*sentences)


def _peaks(view: MixtureView, fitted: MembershipRegressions, variable: str) -> str | None:
    """A cosine's or a sine's own sign depends on where the cycle was begun, and is not told."""
    say, said = view.say, []
    for row in fitted.tables["three_step"].peaks or ():
        if row.variable == variable and row.test.p < ALPHA and isfinite(row.lower):
            peak, lower, upper = peak_places(view, row)
            figures = say.bracketed(say.confidence(lower, upper))
            said.append(
                say("results-peak", name=view.in_text(row.profile), peak=peak, figures=figures)
            )
    about = {"reference": view.in_text(fitted.reference), "predictor": view.named([variable])[0]}
    return say("results-peaks", peaks=said, **about) if said else None


def _direction(row: LogitCoefficient) -> str:
    """A coefficient without a finite estimate still has a limit on one side of zero."""
    return "higher" if row.lower > 1 or (not row.upper < 1 and row.b > 0) else "lower"


def _contrasts(view: MixtureView, rows: Sequence[LogitCoefficient]) -> list[str]:
    say = view.say
    return [
        say(
            "with-figures", name=view.in_text(row.profile), figures=say.bracketed(*_size(view, row))
        )
        for row in rows
    ]


def _size(view: MixtureView, row: LogitCoefficient) -> list[str | None]:
    say, p = view.say, p_in_text(row.p)
    if overflows(row):
        return [stated(say("slope"), coefficient(row.b, row.se)[0]), p]
    ratio, lower, upper = odds_ratios(row.b, row.se, *row.b_limits)
    has_lower, has_upper = is_proper(row.lower), is_proper(row.upper)
    if has_lower and has_upper and row.finite:
        return [stated("OR", ratio), say.confidence(lower, upper), p]
    if has_lower and (row.lower > 1 or not has_upper):
        return [say("odds-bound", sign=">", limit=lower), p]
    return [say("odds-bound", sign="<", limit=upper) if has_upper else None, p]
