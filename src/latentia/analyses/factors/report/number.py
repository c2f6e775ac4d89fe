"""Whether the items can be factored, and into how many factors."""

from collections.abc import Sequence
from math import isfinite
from typing import Literal

import numpy as np

from latentia.analyses.factors.number import LOW_KMO
from latentia.analyses.factors.results import AdjustedIndices, FactorFit, FactorRecord
from latentia.analyses.factors.settings import FactorSettings
from latentia.document.blocks import (
    Block,
    Cell,
    Figure,
    Number,
    Table,
    bounded,
    fixed,
    p_value,
    percent,
)
from latentia.document.cells import headers, p_in_text, stated
from latentia.document.charts import LineChart, Series
from latentia.engine.protocols import Floats
from latentia.models.factor.adequacy import Adequacy, FitIndices
from latentia.models.fit_indices import CUTOFFS
from latentia.study.report.view import View, Words

FactorView = View[FactorRecord, FactorSettings]

LOW_ITEM_KMO = 0.5
MOST_PLOTTED = 20
RECOUNTS = ("odd", "coarse", "chance")  # reasons for counting fewer factors than Horn's method


def has_no_factor(view: FactorView) -> bool:
    return view.warned("no-common-factor", "factors-chance")


def adequacy_sentence(own: Words, adequacy: Adequacy) -> str:
    kmo, _, chi_square, df, p = adequacy
    code = "adequacy-text" if isfinite(kmo) else "sphericity-text"
    return own(code, kmo=bounded(kmo, 3), chi_square=fixed(chi_square), df=df, p=p_in_text(p))


def adequacy_blocks(view: FactorView) -> list[Block]:
    own, (kmo, by_item, chi_square, df, p) = view.own, view.record.adequacy
    low = view.named(np.compress(by_item < LOW_ITEM_KMO, view.record.indicators).tolist())
    row = [bounded(kmo, 3), fixed(chi_square), df, p_value(p)]
    note = view.note(
        own("adequacy-note", kmo=bounded(LOW_KMO)),
        own("sphericity-note"),
        None if isfinite(kmo) else own("no-kmo"),
    )
    header, groups = headers("KMO", "χ²", "df", "P"), [("", 1), (own("sphericity"), 3)]
    return [
        own.heading("adequacy"),
        own.paragraph(
            adequacy_sentence(own, view.record.adequacy),
            own("low-items", items=low) if low else None,
        ),
        Table("adequacy", own("adequacy"), header, [row], note, groups, text_columns=0),
    ]


def recount_sentences(view: FactorView) -> list[str]:
    reasons = (reason for reason in RECOUNTS if view.warned(f"factors-{reason}"))
    return [view.own(f"recount-{r}", supported=view.record.choice.supported) for r in reasons]


def _choice_sentences(view: FactorView) -> list[str | None]:
    own, record, choice = view.own, view.record, view.record.choice
    tried = view.say.span([fit.k for fit in record.models])
    bic = "bic-text-design" if view.is_complex else "bic-text"
    retained = "retained-none" if has_no_factor(view) else "retained"
    return [
        own("parallel-text", parallel=choice.parallel, above_one=choice.above_one),
        *recount_sentences(view),
        own(bic, k=choice.bic, tried=tried) if choice.bic else None,
        own("passed-over") if choice.by == "fewer" else None,
        own("retained-asked" if choice.by == "user" else retained, k=record.chosen),
    ]


def number_blocks(view: FactorView) -> list[Block]:
    own, record, kept = view.own, view.record, None if has_no_factor(view) else view.record.chosen
    roots, size, choice = record.eigenvalues, len(record.indicators), record.choice
    shown = min(max(record.models[-1].k, choice.above_one, choice.parallel) + 1, size)
    rows: list[list[Cell]] = [
        [
            i + 1,
            *(fixed(values[i], 3) for values in (roots.observed, roots.random)),
            *(percent(shares[i]) for shares in (roots.shares, roots.cumulative)),
        ]
        for i in range(shown)
    ]
    header = own.each("component", "eigenvalue", "random", "share", "cumulative")
    note = own("parallel-note", draws=view.settings.parallel)
    scree = scree_chart(own, roots.observed, roots.random, shown, kept)
    marked, last = own.each("scree-note", "last-note") if kept else (None, None)
    bold = [kept - 1] if kept else []
    return [
        own.heading("number"),
        own.paragraph(*_choice_sentences(view)),
        Table("eigenvalues", own("eigenvalues"), header, rows, view.note(note, last), (), bold),
        Figure("scree", own("scree"), scree, own.prose(note, marked)),
        fit_table(view),
    ]


def scree_chart(
    own: Words, observed: Floats, random: Floats, least: int, kept: int | None = None
) -> LineChart:
    """Of at ``least`` so many eigenvalues."""
    count = min(max(MOST_PLOTTED, least), len(observed))
    series = [Series(own("observed"), observed[:count]), Series(own("random"), random[:count])]
    return LineChart(range(1, count + 1), series, own("component"), own("eigenvalue"), kept)


def cutoffs() -> dict[str, Number]:
    """As fields of a sentence."""
    return {
        f"{level}_{index}": bounded(value)
        for level, values in CUTOFFS.items()
        for index, value in zip(("cfi", "rmsea"), values, strict=False)
    }


def index_cells(test: AdjustedIndices | FitIndices) -> dict[str, Number]:
    """A TLI can exceed 1, so it keeps its zero."""
    return {"CFI": bounded(test.cfi, 3), "TLI": fixed(test.tli, 3), "RMSEA": bounded(test.rmsea, 3)}


def fit_figures(view: FactorView) -> str | None:
    """The retained model's test and indices, for running text."""
    test = view.record.solution.fit.reported
    if not isfinite(test.p):
        return None
    parts = [view.own("chi-square", df=test.df, value=fixed(test.chi_square)), p_in_text(test.p)]
    if isfinite(test.cfi):
        parts += [stated(name, cell) for name, cell in index_cells(test).items()]
        parts.append(view.own("rmsea-interval", interval=_interval(view, test)))
    return view.say.figures(*parts)


def fit_table(view: FactorView, reader: Literal["report", "paper", "terminal"] = "report") -> Table:
    own, record, sparse = view.own, view.record, view.settings.sparsity
    fits = [*record.models, record.solution.fit] if sparse else record.models
    columns = _test_columns(view, fits, reader == "terminal")
    tested, rated = bool(columns), isfinite(record.chosen_fit.bic)
    columns["RMSR"] = [bounded(fit.rmsr, 3) for fit in fits]
    if rated:
        columns["BIC"] = [fixed(fit.design_bic if view.is_complex else fit.bic) for fit in fits]
    if reader == "report" or not tested:
        columns[own("explained")] = [percent(fit.explained) for fit in fits]

    names: list[Cell] = [
        Number(fit.k, "d", ("†" if fit.heywood else "") + ("" if fit.converged else "‡"))
        for fit in record.models
    ]
    if sparse:
        names.append(own("sparse"))
    rows = [list(row) for row in zip(names, *columns.values(), strict=True)]
    marks = (
        own("design-note") if rated and view.is_complex else None,
        own("heywood-note") if any(fit.heywood for fit in record.models) else None,
        own("unconverged-note") if not all(fit.converged for fit in record.models) else None,
    )
    note = view.note(
        own("indices-note") if tested else None,
        own("rmsr-bic-note" if rated else "rmsr-note"),
        own("retained-note"),
        own("sparse-note") if sparse and tested else None,
        *marks,
        *(_particulars(view, tested, rated) if reader == "report" else ()),
    )
    if reader == "terminal":
        note = own.prose(*marks)
    header, chosen = [own("count"), *headers(*columns)], len(fits) - 1
    return Table(
        "fit", own("fit"), header, rows, note, (), [chosen if sparse else record.chosen_row]
    )


def _interval(view: FactorView, test: AdjustedIndices) -> Cell:
    return view.say.interval(bounded(test.rmsea_lower, 3), bounded(test.rmsea_upper, 3))


def _test_columns(
    view: FactorView, fits: Sequence[FactorFit], brief: bool
) -> dict[str, list[Cell]]:
    tests = [fit.reported for fit in fits]
    if not any(isfinite(test.chi_square) for test in tests):
        return {}
    columns: dict[str, list[Cell]] = {
        view.own("adjusted"): [fixed(test.chi_square) for test in tests],
        "df": [test.df for test in tests],
        "P": [p_value(test.p) for test in tests],
        **{name: [index_cells(test)[name] for test in tests] for name in index_cells(tests[0])},
        "90% CI": [_interval(view, test) for test in tests],
    }
    if brief:
        del columns["P"], columns["90% CI"]
    return columns


def _particulars(view: FactorView, tested: bool, rated: bool) -> list[str]:
    if not rated:
        return [view.own("untested-note")]
    notes = [view.own("cutoffs-note", **cutoffs()), view.own("adjusted-note")] if tested else []
    return notes + _unadjusted(view)


def _unadjusted(view: FactorView) -> list[str]:
    """What readers will look for if they have run the same model in Mplus or SPSS."""
    test = view.record.chosen_fit.unadjusted
    unlike = view.settings.sparsity or view.is_complex or view.warned("factors-bent")
    if unlike or not isfinite(test.chi_square_bartlett):
        return []
    notes = [view.own("unadjusted-note", **test._asdict() | {"p": p_in_text(test.p)})]
    if view.record.gaps == "none":  # SPSS has no full-information likelihood
        values = {"chi_square": test.chi_square_bartlett, "p": p_in_text(test.p_bartlett)}
        notes.append(view.own("bartlett-note", df=test.df, **values))
    return notes
