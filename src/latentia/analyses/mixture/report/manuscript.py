"""Draft Methods and Results paragraphs, filled from the fit."""

from math import isfinite

from latentia import __version__
from latentia.analyses.mixture.rbf_lpa.report import rbf_lpa_methods
from latentia.analyses.mixture.report.choice import criterion, design_note, doubts, reasons
from latentia.analyses.mixture.report.classification import average_posteriors
from latentia.analyses.mixture.report.cutoffs import cutoff_methods, cutoff_results
from latentia.analyses.mixture.report.estimates import errors_sentence
from latentia.analyses.mixture.report.fit import is_floor
from latentia.analyses.mixture.report.links import link_methods, link_results
from latentia.analyses.mixture.report.relations_draft import (
    outcome_results,
    predictor_results,
    relation_methods,
)
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import percent
from latentia.document.cells import p_in_text
from latentia.messages.italics import joined
from latentia.study.manuscript.draft import Draft, Section, Sentences
from latentia.study.report.sample import harman_sentence

MOST_LISTED = 12


def mixture_draft(view: MixtureView, model: Sentences, classes: Sentences) -> Draft:
    """``model`` and ``classes`` are the analysis's own sentences for Methods and for Results."""
    methods = [
        _model(view, [link_methods(view), *model]),
        _choice_methods(view),
        relation_methods(view),
        cutoff_methods(view),
        [rbf_lpa_methods(view)],
    ]
    results = [
        [harman_sentence(view)],
        [*_choice_results(view), *link_results(view)],
        classes,
        predictor_results(view),
        outcome_results(view, "bch"),
        outcome_results(view, "adjusted"),
        cutoff_results(view),
    ]
    return Draft(view.say("title"), methods, [Section("", results)], ["fit"])


def structure_sentences(view: MixtureView) -> Sentences:
    """What the continuous indicators' variances and covariances have in common."""
    kinds = ["variances", "covariances"][: len(view.record.continuous)]
    moments = view.record.solution.moments
    if view.settings.covariances == "zero" and moments and moments.covariances:
        kinds.pop()  # links made them
    return [view.say(f"structure-{kind}-{getattr(view.settings, kind)}") for kind in kinds]


def _model(view: MixtureView, structure: Sentences) -> Sentences:
    say, settings, indicators = view.say, view.settings, view.item_labels
    searched = any(fit.k > 1 for fit in view.models) and not view.record.known
    many = len(indicators) > MOST_LISTED or view.are_long(view.record.indicators)
    about = {"version": __version__, "indicators": indicators, "count": len(indicators)}
    return [
        say("methods-model-many" if many else "methods-model", **about),
        *structure,
        say("methods-fiml" if view.results.analysed.rows_incomplete else "methods-ml"),
        say("methods-starts", starts=settings.starts, seed=settings.seed) if searched else None,
        errors_sentence(view),
    ]


def size_of(view: MixtureView, c: int) -> dict[str, str | int]:
    """The fields of a sentence that introduces a class."""
    share = str(percent(view.chosen.proportions[c]))
    return {"name": view.names[c], "share": share, "n": view.chosen.counts[c]}


def _choice_methods(view: MixtureView) -> Sentences:
    say, settings = view.say, view.settings
    if view.record.known:
        return []
    sentences: Sentences = [say("methods-criteria", ks=say.span(settings.k))]
    sentences.append(design_note(view))
    if view.models[-1].k > 1:
        sentences.append(say("methods-entropy"))
    if any(fit.vlmr for fit in view.models):
        sentences.append(say("methods-lmr"))
    if any(fit.blrt for fit in view.models):
        sentences.append(say("methods-blrt", draws=settings.blrt))
    elif view.is_complex:
        sentences.append(say("blrt-invalid"))
    if (rule := view.record.choice.by) != "only":
        sentences.append(say(f"methods-by-{rule}", folds=settings.folds, criterion=criterion(view)))
    return sentences


def _choice_results(view: MixtureView) -> Sentences:
    say, chosen = view.say, view.chosen
    sentences: Sentences = [say("results-fit"), *reasons(view), *doubts(view)]
    # The tests of the next K say whether one more profile was needed.
    for fit in view.models:
        tests = [
            joined([name, p_in_text(p, name == "BLRT" and is_floor(fit))], " ")
            for name, p in {"LMR": fit.lmr_p, "BLRT": fit.blrt_p}.items()
            if isfinite(p)
        ]
        if tests and fit.k in (view.k, view.k + 1):
            sentences.append(say("results-tests", k=fit.k, fewer=fit.k - 1, tests=tests))
    sentences.append(say("results-retained", k=view.k))
    if strays := view.record.chosen_strays:
        names = [view.names[c - 1] for c in strays.classes]
        sentences.append(say("results-strays", names=names, count=strays.count))
        if view.warned("strays-untested"):
            names = [view.names[c - 1] for c in strays.untested]
            sentences.append(say("results-strays-untested", names=names))
    if view.k > 1:
        right = [p for p in average_posteriors(view) if isfinite(p)]
        quality = {"entropy": chosen.entropy, "low": min(right), "high": max(right)}
        sentences.append(say("results-quality", **quality))
        starts = {"replicated": chosen.replicated, "finished": chosen.finished}
        sentences.append(say("results-replicated", **starts))
    return sentences
