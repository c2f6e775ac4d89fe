"""The waves, and the models that were compared."""

from latentia.analyses.mixture.report.choice import criterion, design_note
from latentia.analyses.mixture.report.fit import criteria_of, is_floor, proportions_cell
from latentia.analyses.transitions.report.view import TransitionView
from latentia.document.blocks import Cell, Table, bounded, fixed, p_value, percent
from latentia.document.cells import count_and_share, headers
from latentia.messages.marks import symbols


def waves_table(view: TransitionView) -> Table:
    own, record = view.own, view.record
    rows: list[list[Cell]] = [
        [
            wave,
            view.say("list", items=view.labels(names)),
            count_and_share(n, view.n),
            bounded(e, 3),
        ]
        for wave, names, n, e in zip(
            view.waves, record.waves, record.attrition.answered, record.wave_entropies, strict=True
        )
    ]
    header = [*own.each("wave", "columns", "answered"), view.say("entropy")]
    return Table(
        "waves", own("waves-title"), header, rows, view.note(own("waves-note")), text_columns=2
    )


def fit_table(view: TransitionView, compact: bool = False) -> Table:
    say, own, rows = view.say, view.own, []
    for fit in view.models:
        criteria = [fixed(value, 1 if compact else 2) for value in criteria_of(view, fit).values()]
        first = f"{fit.k} *" if compact and fit is view.chosen else fit.k
        rows.append([first, fit.n_parameters, fixed(fit.loglik, 1 if compact else 2), *criteria])
        rows[-1] += [bounded(fit.entropy, 3), percent(min(fit.proportions))]
    header = [symbols("K"), say("parameters"), "LL", *criteria_of(view, view.chosen)]
    header += say.each("entropy", "smallest")
    note = view.note(None if compact else own("fit-note"), design_note(view))
    return Table("fit", own("fit-title"), header, rows, note, highlight=[view.record.chosen_row])


def wave_fits_table(view: TransitionView) -> Table:
    say, own, rows, bold = view.say, view.own, [], []
    has_blrt = any(fit.blrt for wave in view.record.by_wave for fit in wave.models)
    for wave, _, suggested, models in view.record.by_wave:
        for fit in models:
            bold += [len(rows)] if fit.k == suggested else []
            row: list[Cell] = ["" if fit is not models[0] else view.waves[wave - 1], fit.k]
            row += [
                *map(fixed, (fit.loglik, *criteria_of(view, fit).values())),
                bounded(fit.entropy, 3),
            ]
            row += [p_value(fit.lmr_p), *([p_value(fit.blrt_p, is_floor(fit))] if has_blrt else [])]
            rows.append([*row, proportions_cell(fit.proportions)])
    header = [own("wave"), symbols("K"), "LL", *criteria_of(view, view.chosen), say("entropy")]
    header += [*headers("LMR (P)", *(["BLRT (P)"] if has_blrt else [])), say("proportions")]
    draws = say("blrt-draws", draws=view.settings.blrt) if has_blrt else None
    if view.settings.blrt and view.is_complex:
        draws = say("blrt-invalid")
    sizes = [wave.n for wave in view.record.by_wave]
    note = say.prose(own("wave-fits-note", sizes=sizes), say("lmr-liberal"), draws)
    return Table("fit-by-wave", own("wave-fits-title"), header, rows, note, highlight=bold)


def structures_table(view: TransitionView) -> Table:
    say, own, fits = view.say, view.own, view.record.structures
    rows: list[list[Cell]] = [
        [
            *view.structure_name(fit.structure),
            fit.n_parameters,
            fixed(fit.loglik),
            fixed(fit.scaling_factor, 3),
            *map(fixed, (fit.aic, fit.design_bic, fit.sabic)),
        ]
        for fit in fits
    ]
    header = [*own.each("measurement", "transitions"), say("parameters"), "LL", say("scaling")]
    return Table(
        "structures",
        own("structures-title", k=view.k),
        [*header, "AIC", criterion(view), "aBIC"],
        rows,
        view.note(own("structures-note")),
        highlight=[i for i, fit in enumerate(fits) if fit.structure == view.record.structure],
        text_columns=2,
    )


def tests_table(view: TransitionView) -> Table:
    own = view.own
    rows: list[list[Cell]] = [
        [
            own(f"hypothesis-{one.hypothesis}"),
            *(fixed(one.test.chi_square), one.test.df, p_value(one.test.p), fixed(one.bic_gain)),
        ]
        for one in view.record.structure_tests
    ]
    header = [own("hypothesis"), *headers("Δχ²", "df", "P"), f"Δ{criterion(view)}"]
    note = view.note(own("tests-note", criterion=criterion(view)))
    return Table("structure-tests", own("tests-title"), header, rows, note)
