"""What a reviewer will ask: the checks that were passed, and each warning with its remedy."""

from collections.abc import Iterator, Sequence
from math import isfinite

from latentia.analyses.mixture.choice import SMALL_COUNT, SMALL_SHARE
from latentia.analyses.mixture.report.choice import doubts
from latentia.analyses.mixture.report.classification import CLEAR, average_posteriors
from latentia.analyses.mixture.report.outcomes import comparisons
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Block, Notice
from latentia.study.report.sample import ONE_FACTOR

SEPARATIONS = "separation", "separation-continuous", "separation-corrected"


def checklist_blocks(view: MixtureView, passed: Sequence[str]) -> list[Block]:
    """``passed`` are the analysis's own checks."""
    say = view.say
    separation = [*_continuum(view), *_separation(view)] if view.k > 1 else []
    notices = [*(Notice(text, "ok") for text in (*_passed(view), *passed)), *separation]
    notices += _method_bias(view)
    if sentences := doubts(view):
        notices.append(Notice(say.prose(*sentences, say("check-justify"))))
    return [say.heading("checklist"), *notices, *view.warnings()]


def _passed(view: MixtureView) -> Iterator[str]:
    """A check that fails has a warning of its own, so only those that pass are worded here."""
    say, chosen, predictors = view.say, view.chosen, view.record.relations.predictors
    if chosen.converged:
        yield say("check-converged")
    if view.results.analysed.rows_incomplete:
        yield say("check-missing")
    scales = view.record.description.scales if view.record.description else ()
    alphas = [described.alpha for described in scales if described.scale.items[1:]]
    # Where alpha is undefined, the direction of the items could not be checked either.
    defined = alphas and all(map(isfinite, alphas))
    if defined and not view.warned("low-reliability", "unreversed-item"):
        yield say("check-reliability", alpha=min(alphas))
    if view.k == 1:
        return
    if chosen.replicated > 1:
        yield say("results-replicated", replicated=chosen.replicated, finished=chosen.finished)
    share, count = min(chosen.proportions), min(chosen.counts)
    if share >= SMALL_SHARE and count >= SMALL_COUNT:
        yield say("check-sizes", share=share, count=count)
    if predictors and predictors.three_step:
        yield say("check-three-step")
        if not view.warned(*SEPARATIONS, "large-vif"):
            yield say("check-regression", vif=max(term.vif for term in predictors.terms))
    if comparisons(view, "bch"):
        yield say("check-bch")


def _continuum(view: MixtureView) -> Iterator[Notice]:
    """What could not be judged has not been passed."""
    say, check = view.say, view.record.continuum
    if not check:
        return
    if not view.warned("continuum", "one-factor-better"):
        judged = isfinite(check.share)
        yield Notice(say("check-shapes"), "ok") if judged else Notice(say("check-no-shapes"))
    independent = view.settings.covariances == "zero" and not view.edges
    if check.unsettled_pairs:
        yield Notice(say("check-unsettled", count=check.unsettled_pairs))
    elif independent and not view.warned("residual-correlation"):
        yield Notice(say("check-independence"), "ok")


def _separation(view: MixtureView) -> list[Notice]:
    averages = average_posteriors(view)
    if empty := [name for name, p in zip(view.names, averages, strict=True) if not isfinite(p)]:
        return [Notice(view.say("check-empty", names=empty))]
    entropy, lowest = view.chosen.entropy, min(averages)
    clear = min(entropy, lowest) >= CLEAR
    text = view.say("check-clear" if clear else "check-unclear", entropy=entropy, lowest=lowest)
    return [Notice(text, "ok" if clear else "note")]


def _method_bias(view: MixtureView) -> list[Notice]:
    harman = view.record.description.harman if view.record.description else None
    if not harman or not isfinite(share := harman.share):
        return []
    if share < ONE_FACTOR:
        return [Notice(view.say("check-harman", share=share), "ok")]
    return [Notice(view.say("check-harman-high", share=share))]
