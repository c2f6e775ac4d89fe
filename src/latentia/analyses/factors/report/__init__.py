"""The order of the sections, the plain answer, and the draft of a manuscript."""

from math import isfinite

from latentia import __version__
from latentia.analyses.factors.report import number
from latentia.analyses.factors.report.loadings import Loadings
from latentia.analyses.factors.report.number import FactorView
from latentia.analyses.factors.results import FactorRecord
from latentia.analyses.factors.settings import FactorSettings
from latentia.document.blocks import Block, Bullets, Document, Paragraph
from latentia.document.cells import p_in_text
from latentia.messages import Language
from latentia.study.manuscript.draft import Draft, Section
from latentia.study.outlines import Naming
from latentia.study.report.sample import (
    harman_sentence,
    main_figure_first,
    opening_blocks,
)
from latentia.study.report.view import Words
from latentia.study.results import Results

MOST_CORRELATED = 12  # items whose correlations still fit across a page
MOST_NAMED = 6
REASONS = {"user": "asked", "parallel": "nearest", "fewer": "fewer"}  # for departing from Horn


def factors_document(view: FactorView) -> Document:
    """The whole report: the answer first, then the evidence, then a draft of the paper."""
    own, loadings = view.own, _loadings(view)
    members, narrow = _members(view, loadings), len(view.item_labels) <= MOST_CORRELATED
    blocks = [
        *opening_blocks(view, _answer(view), Bullets(members), correlations=narrow),
        *number.adequacy_blocks(view),
        *number.number_blocks(view),
        own.heading("loadings"),
        own.paragraph(*_item_sentences(view), _scores_sentence(view)),
        *loadings.blocks(),
    ]
    return view.document(own("title"), main_figure_first(view, blocks))


def factors_draft(view: FactorView) -> Draft:
    own, members = view.own, _members(view, _loadings(view))
    explained = own("see-loadings", share=view.record.solution.fit.explained)
    harman = harman_sentence(view)
    paragraphs = [
        [harman and view.sourced(harman, "single-factor"), number.adequacy_sentence(view)],
        [*number.choice_sentences(view), _fit_sentence(view), own("see-fit")],
        [explained, *members, *_item_sentences(view)],
    ]
    return Draft(own("title"), [_methods(view)], [Section("", paragraphs)], ["loadings"])


def factors_summary(view: FactorView) -> list[Block]:
    """What the terminal shows."""
    return [
        Paragraph(number.adequacy_sentence(view)),
        number.fit_table(view, brief=True),
        _answer(view),
        _loadings(view).pattern(brief=True),
    ]


def _loadings(view: FactorView) -> Loadings:
    own, settings = view.own, view.settings
    how = own("extracted", method=own(f"method-{settings.method}"))
    opening = view.note(how, _rotation_sentence(view))
    names, hide = settings.factor_names, settings.hide
    return Loadings(view.record.solution, view.item_labels, names, own, opening, hide)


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
    for k, (name, members) in enumerate(zip(loadings.names, solution.members, strict=True)):
        items = [
            view.item_labels[i] + (own("negative") if solution.loadings[i, k] < 0 else "")
            for i in members[:MOST_NAMED]
        ]
        share, count = solution.shares[k], len(members)
        code = "members-more" if count > MOST_NAMED else "members" if count else "members-none"
        sentences.append(
            own(code, name=name, items=items, share=share, count=count, salient=solution.salient)
        )
    return sentences


def _item_sentences(view: FactorView) -> list[str]:
    solution = view.record.solution
    sentences = [
        view.own(code, items=[view.item_labels[i] for i in items], salient=solution.salient)
        for code, items in {"weak": solution.weak, "crossed": solution.crossed}.items()
        if items
    ]
    return sentences or [view.own("clean", salient=solution.salient)]


def _fit_sentence(view: FactorView) -> str | None:
    test = view.record.solution.fit.reported
    # Among unrelated items the indices compare noise with noise, and TLI can take any value.
    if not isfinite(test.p) or number.has_no_factor(view):
        return None
    code = "fit-adjusted" if isfinite(test.cfi) else "fit-test"
    return view.own(code, **test._asdict() | {"p": p_in_text(test.p)})


def _scores_sentence(view: FactorView) -> str:
    kind = "pca" if view.settings.method == "pca" else view.settings.scoring
    return view.own(f"scores-{kind}")


def _rotation_sentence(view: FactorView, cited: bool = False) -> str | None:
    own, solution = view.own, view.record.solution

    def named(wording: str, method: str) -> str:
        return view.sourced(wording, method) if cited else wording

    if sparsity := view.settings.sparsity:
        method = named(own(f"sparsity-{sparsity}"), sparsity)
        return own("thinned", method=method, strength=solution.strength)
    if view.record.chosen == 1:
        return None
    code = "rotated-kaiser" if solution.kaiser else "rotated"
    return own(code, rotation=named(own(f"rotation-{solution.rotation}"), solution.rotation))


def _methods(view: FactorView) -> list[str | None]:
    own, record, settings = view.own, view.record, view.settings
    items = len(record.indicators)
    gaps = "listwise" if view.warned("factors-listwise") else record.gaps
    judged = "methods-number" if isfinite(record.adequacy.kmo) else "methods-parallel"
    indexed = _fit_sentence(view) and isfinite(record.solution.fit.reported.cfi)
    return [
        own(f"methods-{settings.correlations}", items=items, version=__version__),
        own("methods-underlying") if settings.correlations == "polychoric" else None,
        None if gaps == "none" else own(f"gaps-{gaps}"),
        own(judged, draws=settings.parallel),
        own("extracted", method=view.sourced(own(f"method-{settings.method}"), settings.method)),
        _rotation_sentence(view, cited=True),
        own("methods-adjusted") if isfinite(record.solution.fit.p) else None,
        own("methods-indices") if indexed else None,
        own("methods-sparse") if settings.sparsity and not settings.strength else None,
    ]


def naming(results: Results[FactorRecord, FactorSettings], lang: Language) -> Naming:
    say, k = Words(lang), results.record.chosen
    usual = [say("factors-factor", number=number) for number in range(1, k + 1)]
    return Naming(usual, [""] * k, results.record.solution.shares.tolist())
