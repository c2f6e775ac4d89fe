"""How many classes were retained, and why."""

from math import isfinite

from latentia.analyses.mixture.report.choice import criterion, doubts, reasons
from latentia.analyses.mixture.report.classification import CLEAR, average_posteriors
from latentia.analyses.mixture.report.fit import is_floor
from latentia.analyses.mixture.report.links import link_results
from latentia.analyses.mixture.report.view import MixtureView
from latentia.analyses.mixture.results import TestedFit
from latentia.document.blocks import bounded
from latentia.document.cells import ALPHA, p_in_text
from latentia.messages.marks import joined
from latentia.study.manuscript.draft import Advice, Section, Sentences


def section(view: MixtureView) -> Section:
    say = view.say
    tested = [_tests(view, fit) for fit in view.models if fit.k in (view.k, view.k + 1)]
    unsettled = [fit.k for fit in view.models if not fit.converged]
    choice = [
        say("results-fit"),
        *reasons(view),
        *doubts(view),
        say("results-unconverged", ks=say.counts(unsettled)) if unsettled else None,
        *tested,
        *_decision(view),
        *_quality(view),
    ]
    links = [*link_results(view), say("results-links")] if view.chosen.graph else []
    return Section(say("heading-selection"), [choice, links])


def _tests(view: MixtureView, fit: TestedFit) -> str | None:
    """The LMR test is liberal, so it cannot show a gain on its own."""
    found = {"LMR": fit.lmr_p, "BLRT": fit.blrt_p}
    if not (found := {name: p for name, p in found.items() if isfinite(p)}):
        return None
    tests = [
        joined([name, p_in_text(p, name == "BLRT" and is_floor(fit))], " ")
        for name, p in found.items()
    ]
    gains = [p < ALPHA for p in found.values()]
    verdict = "gain" if all(gains) else "split" if any(gains) else "no-gain"
    verdict = "lmr-gain" if verdict == "gain" and "BLRT" not in found else verdict
    return view.say(f"results-{verdict}", k=fit.k, fewer=fit.k - 1, tests=view.say.figures(*tests))


def _decision(view: MixtureView) -> Sentences:
    say, choice = view.say, view.record.choice
    if view.record.known or len(view.models) == 1:
        return []
    if choice.suggested != view.k:
        return [say("results-preferred", k=view.k), Advice(say("advice-preferred", k=view.k))]
    subgroups = say("results-no-subgroups") if view.k == choice.lowest.design_bic == 1 else None
    rule = say("rule-heldout") if choice.heldout else say("rule-bic", criterion=criterion(view))
    further = any(fit.k == view.k + 1 and fit.blrt_p < ALPHA for fit in view.models)
    is_plain = not (doubts(view) or choice.passed_over or further or view.chosen.blrt_p >= ALPHA)
    return [
        say("results-retained" if is_plain else "results-on-balance", k=view.k, rule=rule),
        subgroups,
    ]


def is_unclear(view: MixtureView) -> bool:
    """Known labels fix the posteriors, which then say nothing of the separation."""
    values = view.chosen.entropy, *average_posteriors(view)
    return view.k > 1 and not view.record.known and not all(value >= CLEAR for value in values)


def _quality(view: MixtureView) -> Sentences:
    say, chosen = view.say, view.chosen
    if view.k == 1 or view.record.known:
        return []
    right = [p for p in average_posteriors(view) if isfinite(p)]
    figures = {"entropy": chosen.entropy, "low": min(right), "high": max(right)}
    numbers = {name: bounded(value, 3) for name, value in figures.items()}
    runs = {"count": chosen.replicated, "total": chosen.finished}
    return [
        say("results-replication", **runs) if chosen.replicated > 1 else None,
        say("results-unclear" if is_unclear(view) else "results-clear", **numbers),
    ]
