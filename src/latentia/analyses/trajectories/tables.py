"""The tables that trajectories add to those of any mixture."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from latentia.analyses.mixture.report.choice import criterion
from latentia.analyses.mixture.report.estimates import class_headings, errors_sentence
from latentia.analyses.trajectories.absolute_fit import CurveFit
from latentia.analyses.trajectories.view import TrajectoryView
from latentia.document.blocks import Cell, Compound, Table, bounded, fixed, p_value
from latentia.document.cells import count_and_share, headers, paired, suited, suited_to_errors
from latentia.inference.uncertainty import Estimate
from latentia.messages.marks import symbols


def waves_table(view: TrajectoryView) -> Table:
    own, record = view.own, view.record
    times: list[Cell] = [f"{time:.10g}" for time in record.times]
    if record.own_times is not None:
        show = suited(np.ptp(record.times) / 10)
        times = [
            Compound("{} ({})", (show(m), show(sd)), ("M", "SD")) for m, sd in record.own_times
        ]
    waves = zip(view.labels(record.indicators), times, record.attrition.answered, strict=True)
    rows = [[label, time, count_and_share(n, view.n)] for label, time, n in waves]
    note = view.note(None if record.own_times is None else own("waves-own-times"))
    return Table("waves", own("waves-title"), own.each("wave", "time", "answered"), rows, note)


def curve_fit_table(view: TrajectoryView, fit: CurveFit) -> Table:
    indices = bounded(fit.cfi, 3), fixed(fit.tli, 3), bounded(fit.rmsea, 3)
    row = [fixed(fit.chi_square), fit.df, p_value(fit.p), *indices]
    header, note = headers("χ²", "df", "P", "CFI", "TLI", "RMSEA"), view.own("curve-fit-note")
    return Table(
        "curve-fit", view.own("curve-fit-title"), header, [row], view.note(note), text_columns=0
    )


def structures_table(view: TrajectoryView) -> Table:
    own, rows = view.own, []
    for options, k, count, loglik, bic in view.record.structures:
        varying = [
            key for key in ("variances", "growth_variances") if getattr(options, key) == "varying"
        ]
        rows.append(
            [
                view.shape_name(options),
                own(f"random-{options.random_effects}"),
                own("varying-both" if varying[1:] else f"varying-{''.join(varying) or 'none'}"),
                *(k, count, fixed(loglik), fixed(bic)),
            ]
        )
    header = [*own.each("shape", "random", "varying"), symbols("K"), view.say("parameters")]
    note = view.note(own("structures-note", criterion=criterion(view)))
    return Table(
        "structures",
        own("structures-title"),
        [*header, "LL", criterion(view)],
        rows,
        note,
        highlight=[0],
        text_columns=3,
    )


def growth_table(view: TrajectoryView) -> Table:
    own, rows = view.own, _with_intervals(view, view.terms, view.record.growth.means)
    scale = None if view.record.outcome == "scores" else own(f"link-{view.record.outcome}")
    origin = own("growth-note", origin=f"{view.shape.origin:.10g}")
    note = view.note(own("cells"), origin, scale, errors_sentence(view))
    return Table("growth", own("growth-title"), [own("term"), *class_headings(view)], rows, note)


def curves_table(view: TrajectoryView) -> Table:
    own, curves, show = view.own, view.record.curves, view.show
    at_waves = view.record.own_times is None
    rows: list[list[Cell]] = [
        [
            label,
            *(
                Compound("{}\n{}", (paired(show(v), show(e)), show(seen)), ("", "observed"))
                for v, e, seen in zip(*parts, strict=True)
            ),
        ]
        for label, *parts in zip(
            view.points,
            curves.at_waves.value.T,
            curves.at_waves.se.T,
            curves.observed.T,
            strict=True,
        )
    ]
    change = [
        view.say.stacked(show(v), show(low), show(high))
        for v, _, low, high in zip(*curves.change, strict=True)
    ]
    header, note = (
        [own("wave" if at_waves else "time"), *class_headings(view)],
        view.note(own("curves-note" if at_waves else "curves-note-times", level=view.level)),
    )
    return Table("curves", own("curves-title"), header, [*rows, [own("change"), *change]], note)


def variances_table(view: TrajectoryView) -> Table:
    """One column if the classes share them all."""
    own, terms, options = view.own, view.terms, view.record.structure
    _, _, covariances, residuals = view.record.growth
    random = range(covariances.value.shape[1])
    pairs = [*((i, i) for i in random), *combinations(random, 2)]
    labels = [
        own("variance" if i == j else "covariance", first=terms[i], second=terms[j])
        for i, j in pairs
    ]
    first, second = ([pair[side] for pair in pairs] for side in (0, 1))
    rows = _with_intervals(
        view, labels, Estimate(*(part[:, first, second] for part in covariances))
    )
    labels = [own("residual-at", wave=label) for label in view.labels(view.record.indicators)]
    labels = labels if options.residuals == "wave" else [own("residual")]
    rows += _with_intervals(view, labels, residuals)
    header = [own("term"), *view.names]
    if shared := "varying" not in (options.variances, options.growth_variances):
        header, rows = [own("term"), view.say("estimate")], [row[:2] for row in rows]
    equal = own("variances-equal") if shared and view.k > 1 else None
    note = view.note(own("cells"), equal, errors_sentence(view))
    return Table("growth-variances", own("variances-title"), header, rows, note)


def _with_intervals(
    view: TrajectoryView, labels: Sequence[str], estimate: Estimate
) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for i, label in enumerate(labels):
        value, se, lower, upper = (part[:, i] for part in estimate)
        show, cells = suited_to_errors(value, se), []
        for v, e, *ends in zip(value, se, lower, upper, strict=True):
            parts = show(v), show(e), view.say.interval(*map(show, ends))
            cells.append(Compound("{} ({})\n{}", parts, ("", "SE", "95% CI")) if e > 0 else show(v))
        rows.append([label, *cells])
    return rows
