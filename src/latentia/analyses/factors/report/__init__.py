"""The order of the report's sections, and its plain answer."""

from dataclasses import replace

from latentia.analyses.factors.report import number
from latentia.analyses.factors.report.errors import error_blocks
from latentia.analyses.factors.report.loadings import Loadings, loadings_of
from latentia.analyses.factors.report.number import FactorView
from latentia.analyses.factors.results import FactorRecord
from latentia.analyses.factors.settings import FactorSettings
from latentia.document.blocks import Block, Bullets, Document, Paragraph
from latentia.messages import Language
from latentia.study.outlines import Naming
from latentia.study.report.sample import MOST_CORRELATED, main_figure_first, opening_blocks
from latentia.study.report.view import Words
from latentia.study.results import Results

LOADING_SPREAD = 0.4  # so that a factor is the same if its loadings moved by less than 0.2
MOST_NAMED = 6
REASONS = {"user": "asked", "parallel": "nearest", "fewer": "fewer"}  # for departing from Horn


def factors_document(view: FactorView) -> Document:
    """The whole report: the answer first, then the evidence."""
    own, loadings = view.own, loadings_of(view)
    members, narrow = _members(view, loadings), len(view.item_labels) <= MOST_CORRELATED
    blocks = [
        *opening_blocks(view, _answer(view), Bullets(members), correlations=narrow),
        *number.adequacy_blocks(view),
        *number.number_blocks(view),
        own.heading("loadings"),
        own.paragraph(*_item_sentences(view), _scores_sentence(view)),
        *loadings.blocks(),
        *error_blocks(view),
    ]
    return view.document(own("title"), main_figure_first(view, blocks))


def factors_summary(view: FactorView) -> list[Block]:
    """What the terminal shows."""
    return [
        Paragraph(number.adequacy_sentence(view.own, view.record.adequacy)),
        number.fit_table(view, "terminal"),
        _answer(view),
        replace(loadings_of(view).pattern(grouped=False), note=""),
    ]


def _answer(view: FactorView) -> Paragraph:
    own, record, choice, k = view.own, view.record, view.record.choice, view.record.chosen
    if number.has_no_factor(view):
        reason = own("answer-none")
    elif choice.by in number.RECOUNTS:
        reason = own("answer-recounted", supported=choice.supported)
    elif choice.parallel == k:
        reason = own("answer-parallel")
    else:
        reason = own(f"answer-{REASONS[choice.by]}", parallel=choice.parallel)
    share, items = record.solution.fit.explained, len(record.indicators)
    return own.paragraph(
        own("answer", share=share, k=k, items=items, n=view.n),
        reason,
        own("answer-bic", bic=choice.bic) if choice.bic not in (None, k) else None,
        _fit_sentence(view),
    )


def _members(view: FactorView, loadings: Loadings) -> list[str]:
    own, solution, sentences = view.own, view.record.solution, []
    named = view.named(view.record.indicators)
    for k, (name, members) in enumerate(zip(loadings.names, solution.members, strict=True)):
        items = [
            named[i] + (own("negative") if solution.loadings[i, k] < 0 else "")
            for i in members[:MOST_NAMED]
        ]
        share, count = solution.shares[k], len(members)
        code = "members-more" if count > MOST_NAMED else "members" if count else "members-none"
        sentences.append(
            own(code, name=name, items=items, share=share, count=count, salient=solution.salient)
        )
    return sentences


def _item_sentences(view: FactorView) -> list[str]:
    solution, named = view.record.solution, view.named(view.record.indicators)
    sentences = [
        view.own(code, items=[named[i] for i in items], salient=solution.salient)
        for code, items in {"weak": solution.weak, "crossed": solution.crossed}.items()
        if items
    ]
    return sentences or [view.own("clean", salient=solution.salient)]


def _fit_sentence(view: FactorView) -> str | None:
    # Among unrelated items the indices compare noise with noise, and TLI can take any value.
    figures = None if number.has_no_factor(view) else number.fit_figures(view)
    return figures and view.own("fit-text", figures=figures)


def _scores_sentence(view: FactorView) -> str:
    kind = "pca" if view.settings.method == "pca" else view.settings.scoring
    return view.own(f"scores-{kind}")


def naming(results: Results[FactorRecord, FactorSettings], lang: Language) -> Naming:
    say, k = Words(lang), results.record.chosen
    usual = [say("factors-factor", number=number) for number in range(1, k + 1)]
    solution, items = results.record.solution, results.record.indicators
    traits = [dict(zip(items, sizes, strict=True)) for sizes in abs(solution.loadings.T).tolist()]
    return Naming(
        usual, [""] * k, solution.shares.tolist(), traits, dict.fromkeys(items, LOADING_SPREAD)
    )
