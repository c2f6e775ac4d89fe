"""The order of the sections, in the report and on the terminal."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from latentia.messages import Language
from latentia.report.document import Block, Document
from latentia.report.manuscript import Citations, Exhibits, Sentences, reference_blocks
from latentia.report.mixtures.checklist import checklist_blocks
from latentia.report.mixtures.choice import answer
from latentia.report.mixtures.classification import classification_blocks
from latentia.report.mixtures.fit import compact_fit, fit_blocks
from latentia.report.mixtures.links import link_blocks, link_results
from latentia.report.mixtures.manuscript import manuscript_blocks
from latentia.report.mixtures.outcomes import outcome_blocks
from latentia.report.mixtures.predictors import predictor_blocks
from latentia.report.mixtures.relations_draft import relation_summary
from latentia.report.mixtures.uncorrected import uncorrected_blocks
from latentia.report.network import network_blocks, network_summary
from latentia.report.sample import opening_blocks, reading
from latentia.report.view import Record, View


class Parts(NamedTuple):
    """What a kind of mixture says in its own way."""

    estimates: Callable[[View], list[Block]]
    diagnostics: Callable[[View], list[Block]]
    methods: Callable[[View, Exhibits, Citations], Sentences]
    results: Callable[[View, Exhibits], Sentences]
    indicators: Callable[[View], list[Block]] = lambda view: []
    passed: Callable[[View], list[str]] = lambda view: []


def mixture_document(results: Record, lang: Language, parts: Parts) -> Document:
    """The whole report: the answer first, then the evidence, then a draft of the paper."""
    view, cite = View(results, lang), Citations(lang)
    blocks = [
        *opening_blocks(view, *answer(view)),
        *parts.indicators(view),
        *fit_blocks(view),
        *link_blocks(view),
        *parts.estimates(view),
        *classification_blocks(view),
        *parts.diagnostics(view),
        *predictor_blocks(view),
        *outcome_blocks(view),
        *uncorrected_blocks(view),
        *network_blocks(view),
    ]
    see = Exhibits(blocks, lang)
    own = parts.methods(view, see, cite), parts.results(view, see)
    blocks += manuscript_blocks(view, see, cite, *own)
    blocks += checklist_blocks(view, parts.passed(view))
    return view.document(view.say("title"), blocks + reference_blocks(view, cite))


def mixture_summary(view: View, estimates: Sequence[Block]) -> list[Block]:
    """What the terminal shows, in a screen or two of 80 columns."""
    links = link_results(view)
    return [
        reading(view),
        compact_fit(view),
        answer(view)[0],
        *([view.say.paragraph(*links)] if links else []),
        *estimates,
        *relation_summary(view),
        *network_summary(view),
        *view.warnings(),
    ]
