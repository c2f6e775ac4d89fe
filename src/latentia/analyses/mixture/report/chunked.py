"""The sections of the report that a run in chunks has."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from latentia.analyses.mixture.report.assembly import mixture_summary
from latentia.analyses.mixture.report.choice import answer
from latentia.analyses.mixture.report.classification import classification_blocks
from latentia.analyses.mixture.report.estimates import compact_means, moment_blocks
from latentia.analyses.mixture.report.fit import fit_blocks
from latentia.analyses.mixture.report.links import link_blocks
from latentia.analyses.mixture.report.model import model_document
from latentia.analyses.mixture.report.outcomes import outcome_blocks
from latentia.analyses.mixture.report.predictors import predictor_blocks
from latentia.analyses.mixture.report.view import MixtureResults, MixtureView
from latentia.document.blocks import Block, Figure, Heading, Notice, Table
from latentia.messages import Language, say
from latentia.models.rbf_lpa.estimator import RBFLPA
from latentia.study.outlines import ChunkedOutline
from latentia.study.report.chunked import labelled_model


def profiles_outline(results: MixtureResults, lang: Language) -> ChunkedOutline:
    view = MixtureView(results, lang)
    return mixture_outline(view, moment_blocks(view, "profiles"), compact_means(view))


def mixture_outline(
    view: MixtureView,
    estimates: Sequence[Block],
    brief: Sequence[Block],
    indicators: Sequence[Block] = (),
) -> ChunkedOutline:
    """The arguments are what each kind of mixture shows in its own way."""
    words, model, roles = view.say, view.results.model, view.results.roles
    scorer, left_out = None, ["mixtures"]
    if roles["predictors"] or roles["outcomes"]:
        left_out.append("relations")
    judge = [words.paragraph(say("large-judge", words.lang))] if len(view.models) > 1 else []
    sections = [
        words.heading("answer"),
        *answer(view),
        *judge,
        *indicators,
        *fit_blocks(view),
        *link_blocks(view),
        words.heading("profiles"),
        *estimates,
        *classification_blocks(view),
        *predictor_blocks(view),
        *outcome_blocks(view),
    ]
    if isinstance(model, RBFLPA):  # as in memory, the scores are from the indicators alone
        scorer = copy(model.profiles_)
        scorer.recipe_ = model.recipe_
        left_out.append("network")
        sections += _rbf_lpa(view)
    brief = mixture_summary(view, brief)
    return ChunkedOutline(None, left_out, scorer=scorer, sections=sections, brief=brief)


def _rbf_lpa(view: MixtureView) -> list[Block]:
    """The model's own summary, without its warnings, which are among the analysis's."""
    document = model_document(labelled_model(view), view.say.lang)
    blocks = (block for block in document.blocks if not isinstance(block, Notice | Figure))
    keyed = (replace(b, key=f"rbf-lpa-{b.key}") if isinstance(b, Table) else b for b in blocks)
    return [Heading(document.title), *keyed]
