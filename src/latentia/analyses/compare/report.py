"""The documents of a comparison of discrete and continuous models."""

from dataclasses import replace
from math import isfinite, nan

from latentia import __version__
from latentia.analyses.compare.results import CandidateFit, CompareRecord
from latentia.analyses.compare.settings import CompareSettings
from latentia.document.blocks import Block, Bullets, Cell, Document, Figure, Paragraph, Table, fixed
from latentia.document.cells import paired, signed
from latentia.document.charts import LineChart, Series
from latentia.inference.paired import Difference, direction
from latentia.study.manuscript.draft import Draft, Section
from latentia.study.report.sample import main_figure_first, opening_blocks
from latentia.study.report.view import View

CompareView = View[CompareRecord, CompareSettings]


def compare_document(view: CompareView) -> Document:
    own = view.own
    treatment = own(f"as-{view.record.treated_as}")
    blocks = [
        *opening_blocks(view, _answer(view)),
        own.heading("ranking"),
        Paragraph(treatment),
        _ranking(view),
        _figure(view),
        own.heading("reading"),
        Bullets(own.each("reading-mimic", "reading-normal", "reading-fit")),
    ]
    return view.document(own("title"), main_figure_first(view, blocks))


def compare_draft(view: CompareView) -> Draft:
    own, folds = view.own, view.record.folds
    methods = [
        own(f"as-{view.record.treated_as}"),
        own("methods", version=__version__),
        _correction(view),
        own("methods-folds", folds=folds) if folds else None,
    ]
    outcome = [own("results"), *_evidence(view), _verdict(view)]
    return Draft(own("title"), [methods], [Section("", [outcome])], ["ranking"])


def compare_summary(view: CompareView) -> list[Block]:
    table = _ranking(view)
    # The columns that decide: without the parameters, the log-likelihood and BIC itself.
    header, *rows = ([*row[:3], *row[6:8]] for row in (table.header, *table.rows))
    brief = replace(table, header=header, rows=rows, note=view.note(*_notes(view)))
    return [brief, _answer(view)]


def _answer(view: CompareView) -> Paragraph:
    own, verdict, best = view.own, view.record.verdict, view.record.models[0]
    code = f"next-{best.account}" if best.account in ("mixture", "ordered") else "next"
    worth_analysing = best.k > 1 or best.factors
    onward = own(code, command=view.record.command, **vars(best)) if worth_analysing else None
    advice = own(f"advice-{verdict}") if verdict in ("both", "unclear") else None
    return own.paragraph(_verdict(view), *_evidence(view), advice, onward)


def _verdict(view: CompareView) -> str:
    """An open verdict still says what all the contenders agree on."""
    code, sides = view.record.verdict, {view.record.models[0].side, *view.record.contenders}
    if code == "unclear":
        code = "unclear-any" if "nothing" in sides else code
        for side in ("types", "continuum"):
            code = f"unclear-{side}" if sides == {side, "both"} else code
    return view.own(f"verdict-{code}")


def _evidence(view: CompareView) -> list[str]:
    own, record = view.own, view.record
    best, rival = record.models[0], record.models[record.rival]
    first, second = (own(f"name-{fit.account}", **vars(fit)) for fit in (best, rival))
    sentences = [own("bic", best=first, rival=second, gap=rival.delta_bic)]
    if isfinite(rival.heldout_delta):
        # The table has the rival less the winner, and the sentence speaks of the winner.
        limits = -rival.heldout_upper, -rival.heldout_lower
        gain = Difference(-rival.heldout_delta, rival.heldout_se, *limits, p=nan)
        interval = view.say.interval(signed(gain.lower, 1), signed(gain.upper, 1))
        code = f"heldout-{direction(gain)}"
        sentences.append(own(code, gain=signed(gain.value, 1), interval=interval))
    if record.small:
        sentences.append(own("small", count=len(record.small), share=sum(record.small)))
    if "few" in record.contenders.values():
        sentences.append(own("few"))
    return sentences


def _ranking(view: CompareView) -> Table:
    own, folds = view.own, view.record.folds

    def row(fit: CandidateFit) -> list[Cell]:
        delta, error = fixed(fit.heldout_delta, 1), fixed(fit.heldout_se, 1)
        heldout = paired(delta, error) if error.value > 0 else delta
        return [
            own(f"account-{fit.account}"),
            "" if fit.is_continuous else fit.k,
            fit.factors or "",
            fit.n_parameters,
            *(fixed(value, 1) for value in (fit.loglik, fit.design_bic, fit.delta_bic)),
            *([heldout, fit.heldout_rank] if folds else []),
        ]

    header = [*own.each("model", "classes", "dimensions"), view.say("parameters")]
    header += ["LL", "BIC", "ΔBIC"]
    header += own.each("heldout", "rank") if folds else []
    note = view.note(own("abbreviations"), *_notes(view))
    rows = list(map(row, view.record.models))
    return Table("ranking", own("ranking"), header, rows, note, highlight=[0])


def _correction(view: CompareView) -> str | None:
    return view.own("corrected", effect=view.record.design_effect) if view.is_complex else None


def _notes(view: CompareView) -> list[str | None]:
    own, folds = view.own, view.record.folds
    notes = [own("ranking-note"), _correction(view)]
    if folds:
        notes.append(own("heldout-note", folds=folds))
        if not all(isfinite(fit.heldout_delta) for fit in view.record.models):
            notes.append(own("heldout-dash"))
    return notes


def _figure(view: CompareView) -> Figure:
    lines: dict[str, dict[int, float]] = {}
    for fit in view.record.models:  # the lowest BIC comes first, and stays
        lines.setdefault(fit.account, {}).setdefault(fit.size, fit.design_bic)
    own, sizes = view.own, sorted(set().union(*lines.values()))
    series = [
        Series(own(f"account-{name}"), list(map(bic.get, sizes))) for name, bic in lines.items()
    ]
    mixture = own("figure-mixture") if "mixture" in lines else None
    note = own.prose(own("figure-note"), mixture, _correction(view))
    return Figure("compare", own("figure"), LineChart(sizes, series, own("size"), "BIC"), note)
