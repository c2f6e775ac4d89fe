"""The report of a comparison of discrete and continuous models."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite, nan

from latentia.analyses.compare.results import CandidateFit, CompareRecord
from latentia.analyses.compare.settings import CompareSettings
from latentia.document.blocks import (
    Block,
    Bullets,
    Cell,
    Document,
    Figure,
    Paragraph,
    Table,
    fixed,
    percent,
)
from latentia.document.cells import stated
from latentia.document.charts import LineChart, Series
from latentia.document.progress import watcher
from latentia.inference.paired import Difference, direction
from latentia.study.report.sample import main_figure_first, opening_blocks
from latentia.study.report.view import View, Words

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


def compare_summary(view: CompareView) -> list[Block]:
    table = _ranking(view)
    # The columns that decide: without the parameters, the log-likelihood and BIC itself.
    header, *rows = ([row[0], *row[4:6]] for row in (table.header, *table.rows))
    brief = replace(table, header=header, rows=rows, note=view.note(*_notes(view)))
    return [brief, _answer(view)]


def show_ranking(fits: Sequence[CandidateFit], settings: CompareSettings) -> None:
    """For whoever waits for the folds. It marks no winner, since they may yet cast doubt on it."""
    if show := watcher.get():
        own = Words(settings.lang, settings.analysis, "report-compare")
        rows: list[list[Cell]] = [
            [own(f"row-{fit.account}", **vars(fit)), fixed(fit.delta_bic, 1)] for fit in fits
        ]
        show(Table("ranking", own("ranking"), [own("model"), "ΔBIC"], rows))


def _answer(view: CompareView) -> Paragraph:
    own, verdict, best = view.own, view.record.verdict, view.record.models[0]
    code = f"next-{best.account}" if best.account in ("mixture", "ordered") else "next"
    worth_analysing = best.k > 1 or best.factors
    onward = own(code, command=view.record.command, **vars(best)) if worth_analysing else None
    advice = own(f"advice-{verdict}") if verdict in ("both", "unclear") else None
    evidence = bic_sentence(view), heldout_sentence(view), *small_class_sentences(view)
    return own.paragraph(verdict_sentence(view), *evidence, advice, onward)


def verdict_sentence(view: CompareView) -> str:
    """An open verdict still says what all the contenders agree on."""
    code, sides = view.record.verdict, {view.record.models[0].side, *view.record.contenders}
    if code == "unclear":
        code = "unclear-any" if "nothing" in sides else code
        for side in ("types", "continuum"):
            code = f"unclear-{side}" if sides == {side, "both"} else code
    return view.own(f"verdict-{code}")


def name_of(view: CompareView, fit: CandidateFit) -> str:
    return view.own(f"name-{fit.account}", **vars(fit))


def bic_sentence(view: CompareView) -> str:
    best, rival = view.record.models[0], view.record.models[view.record.rival]
    names = {"best": name_of(view, best), "rival": name_of(view, rival)}
    return view.own("bic", gap=fixed(rival.delta_bic, 1), **names)


def heldout_sentence(view: CompareView) -> str | None:
    """The rival less the winner, as in the table."""
    best, rival = view.record.models[0], view.record.models[view.record.rival]
    if not isfinite(rival.heldout_delta):
        return None
    limits = rival.heldout_lower, rival.heldout_upper
    gain = Difference(rival.heldout_delta, rival.heldout_se, *limits, p=nan)
    figures = view.say.bracketed(
        stated("ΔLL", fixed(gain.value, 1)), view.say.confidence(*(fixed(v, 1) for v in limits))
    )
    names = {"best": name_of(view, best), "rival": name_of(view, rival)}
    return view.own(f"heldout-{direction(gain)}", figures=figures, **names)


def size_sentence(view: CompareView, code: str) -> str | None:
    best, shares = view.record.models[0], list(map(percent, view.record.shares))
    own = replace(view.own, analysis="profiles" if best.account == "profiles" else "classes")
    return own(code, name=name_of(view, best), shares=shares) if shares else None


def small_class_sentences(view: CompareView) -> list[str | None]:
    own, record = view.own, view.record
    share = percent(sum(record.small))
    return [
        own("small", count=len(record.small), share=share) if record.small else None,
        own("few") if "few" in record.contenders.values() else None,
    ]


def _ranking(view: CompareView) -> Table:
    own, fits, columns = view.own, view.record.models, dict[str, list[Cell]]()
    columns[own("model")] = [own(f"row-{fit.account}", **vars(fit)) for fit in fits]
    columns[view.say("parameters")] = [fit.n_parameters for fit in fits]
    columns["LL"] = [fixed(fit.loglik, 1) for fit in fits]
    columns["BIC"] = [fixed(fit.design_bic, 1) for fit in fits]
    columns["ΔBIC"] = [fixed(fit.delta_bic, 1) for fit in fits]
    if view.record.folds:
        columns[own("heldout")] = [fixed(fit.heldout_delta, 1) for fit in fits]
        limits = ((fixed(fit.heldout_lower, 1), fixed(fit.heldout_upper, 1)) for fit in fits[1:])
        columns["95% CI"] = ["", *(view.say.interval(*pair) for pair in limits)]
        columns[own("rank")] = [fit.heldout_rank for fit in fits]
    rows = list(map(list, zip(*columns.values(), strict=True)))
    small = view.record.small
    note = view.note(
        own("abbreviations"),
        *_notes(view),
        size_sentence(view, "sizes-note"),
        own("small-note", count=len(small), share=percent(sum(small))) if small else None,
    )
    return Table("ranking", own("ranking"), list(columns), rows, note, highlight=[0])


def _correction(view: CompareView) -> str | None:
    effect = fixed(view.record.design_effect)
    return view.own("corrected", effect=effect) if view.is_complex else None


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
