"""The report and the paper of a mediation analysis."""

from latentia.analyses.mediation.effects import EffectWords
from latentia.analyses.mediation.results import MediationRecord
from latentia.analyses.mediation.settings import MediationSettings
from latentia.analyses.sem import manuscript
from latentia.analyses.sem.report import estimates, fit
from latentia.analyses.sem.report.diagrams import diagrams
from latentia.analyses.sem.report.presenter import Presenter
from latentia.document.blocks import Block, Document, Paragraph, Table, fixed
from latentia.document.cells import headers
from latentia.study.manuscript.draft import Advice, Draft, Section
from latentia.study.manuscript.methods import method_bias
from latentia.study.report.sample import main_figure_first, opening_blocks
from latentia.study.report.view import View

MediationView = View[MediationRecord, MediationSettings]


def mediation_document(view: MediationView) -> Document:
    show, own, hidden = Presenter.of(view), view.own, tuple(view.record.adjusted_for)
    measurement: list[Block] = []
    if show.solution.factors:
        fit_table = fit.fit_table(show, show.own("this-model"))
        measurement = [
            show.own.heading("measurement"),
            fit_table,
            *fit.detail_blocks(show),
            *estimates.measurement_blocks(show),
        ]
    blocks = [
        *opening_blocks(view, *_answer(view, show)),
        own.heading("effects"),
        _effect_table(view, show),
        *diagrams(show, hidden),
        *filter(None, [estimates.path_table(show)]),
        *measurement,
        own.heading("syntax"),
        Paragraph(view.record.syntax),
    ]
    return view.document(own("title"), main_figure_first(view, blocks))


def mediation_summary(view: MediationView) -> list[Block]:
    return _answer(view, Presenter.of(view))


def mediation_draft(view: MediationView) -> Draft:
    show, own, roles, hidden = (
        Presenter.of(view),
        view.own,
        view.results.roles,
        tuple(view.record.adjusted_for),
    )
    solution, named = show.solution, {role: view.named(names) for role, names in roles.items()}
    design = "serial" if view.settings.serial else "parallel" if roles["mediators"][1:] else None
    model = [
        own("methods-model", **named),
        own(f"methods-{design}") if design else None,
        own("methods-covariates", **named) if hidden else None,
        own("methods-relative")
        if any(e.predictor in solution.terms for e in view.record.effects)
        else None,
        own("methods-latent") if solution.factors else None,
        Advice(own("advice-order")),
    ]
    estimation = [*manuscript.estimation_methods(view, show), *manuscript.validity_methods(show)]
    estimation += [own("methods-intervals", draws=solution.draws), view.say("methods-alpha")]
    measurement = [
        manuscript.fit_results(show, show.own("the-model")),
        *manuscript.measurement_results(show),
    ]
    paths = [row for row in solution.rows("regression") if row.rhs not in hidden]
    regressions = [
        show.own("paths-opening"),
        *manuscript.shown_in(show, "structure", hidden),
        *estimates.path_sentences(show, paths),
    ]
    first, *others = _words(view, show).paragraphs(view.record.effects)
    results = [
        method_bias(view),
        Section(view.say("heading-descriptives"), [[own("descriptives")]]),
        Section(show.own("heading-measurement"), measurement if solution.factors else []),
        Section(
            own("heading-effects"),
            [regressions, [own("opening"), *first], *others] if solution.admissible else [],
        ),
    ]
    exhibits = "descriptives", "fit", "paths", "mediation", "structure"
    doubts = [
        own("limit-causal"),
        *(manuscript.fit_limitations(show) if solution.factors else [own("limit-error")]),
    ]
    return Draft(own("title"), [model, estimation], results, exhibits, limitations=doubts)


def _words(view: MediationView, show: Presenter) -> EffectWords:
    return EffectWords(view.own, show.short, show.short, show.solution.terms.__contains__)


def _answer(view: MediationView, show: Presenter) -> list[Block]:
    own, solution = view.own, show.solution
    told = _words(view, show).paragraphs(view.record.effects) if solution.admissible else []
    tested = (
        [[fit.fit_sentence(show, show.own("the-model"))]]
        if solution.fit.df or not solution.admissible
        else []
    )
    return [own.paragraph(*sentences) for sentences in (*tested, *told, [own("caution")])]


def _effect_table(view: MediationView, show: Presenter) -> Table:
    own, effects = view.own, view.record.effects
    header, rows = _words(view, show).rows(effects)
    sizes = [
        None if e.predictor in show.solution.terms else fixed(e.standardised, 3) for e in effects
    ]
    if any(sizes):
        header, rows = (
            [*header, *headers("β")],
            [[*row, size] for row, size in zip(rows, sizes, strict=True)],
        )
    covariates = view.results.roles["covariates"]
    note = view.note(
        own("note", draws=show.solution.draws),
        own("beta-note") if any(sizes) else None,
        own("methods-covariates", covariates=view.named(covariates)) if covariates else None,
        own("share-note"),
    )
    return Table("mediation", own("effects-title"), header, rows, note, text_columns=2)
