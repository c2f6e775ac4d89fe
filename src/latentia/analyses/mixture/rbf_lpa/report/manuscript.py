"""RBF-LPA in a manuscript: a paragraph of Methods, one of Results, and a figure."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from latentia.analyses.mixture.rbf_lpa.comparison import FLEXIBLE
from latentia.analyses.mixture.rbf_lpa.report import accuracy
from latentia.analyses.mixture.rbf_lpa.report.comparison import (
    flexible_rivals,
    gain_on_logit,
    gain_stated,
    is_curved,
    named,
    rival_stated,
)
from latentia.analyses.mixture.rbf_lpa.report.explanation import CURVES, PANELS, curves_figure
from latentia.analyses.mixture.rbf_lpa.report.view import RBFLPAView
from latentia.analyses.mixture.rbf_lpa.results import MembershipCurve
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Figure, Table, bounded
from latentia.inference.paired import direction
from latentia.study.manuscript.draft import Advice, Section, Sentences
from latentia.study.manuscript.shapes import CurveShape, shape_of

MOST_DESCRIBED = 3  # predictors
SMALL_GAIN = 0.02  # in log-likelihood, so a person's answers become less than 2% more likely


class RBFLPAPart(NamedTuple):
    methods: Sentences
    results: Section
    exhibits: list[str]
    versions: list[Table | Figure]


def rbf_lpa_part(view: MixtureView) -> RBFLPAPart | None:
    """None unless RBF-LPA clearly beats the logit, or one of its exhibits was asked for."""
    if not (record := view.record.rbf_lpa):
        return None
    own = RBFLPAView(view, record)
    verdict = _verdict(own)
    if not _has_section(view, verdict):
        return None
    important = _important(own)
    shown = (important or record.curves)[:PANELS]
    results = Section(own.say("paper-heading"), [_results(own, verdict, shown)])
    selected = own.say("paper-important") if important and record.predictors[1:] else None
    figure = curves_figure(own, CURVES, shown, len(important or record.kept), selected)
    return RBFLPAPart(_methods(own), results, [CURVES], [figure])


def rbf_lpa_aside(view: MixtureView) -> str | None:
    """A sentence for the regression's section, if RBF-LPA was compared and has no section."""
    if not (record := view.record.rbf_lpa):
        return None
    own = RBFLPAView(view, record)
    if (verdict := _verdict(own)) == "untested" or _has_section(view, verdict):
        return None
    missed = _found_by_rivals(own)
    is_plain = verdict in ("worse", "linear") and not missed
    aside = own.say("paper-aside" if is_plain else "paper-aside-unclear")
    return own.say.prose(*filter(None, [aside, missed, _direct_gain(own)]))


def _direct_gain(view: RBFLPAView) -> str | None:
    """What direct effects add, where they were asked for and clearly help."""
    if not (view.record.direct_effects and (compared := view.record.comparison)):
        return None
    scores = {method.method: method for method in compared.methods}
    if not (direct := scores.get("rbf_lpa_direct")) or not direct.r2_minus_rbf_lpa.lower > 0:
        return None
    before, after = bounded(scores["rbf_lpa"].r2, 3), bounded(direct.r2, 3)
    return view.say("paper-direct-gain", before=before, after=after)


def _has_section(view: MixtureView, verdict: str) -> bool:
    return verdict == "better" or any(key.startswith("network-") for key in view.moved_in)


def _verdict(view: RBFLPAView) -> str:
    if not (compared := view.record.comparison):
        return "untested"
    if not view.record.units:
        return "linear"
    verdict = direction(gain_on_logit(compared))
    is_needed = compared.for_membership in ("rbf_lpa", *FLEXIBLE) and is_curved(compared)
    return "less-bad" if verdict == "better" and not is_needed else verdict


def _rivals(view: RBFLPAView, verdict: str) -> str | None:
    """How RBF-LPA did against the spline logit and the forest."""
    compared = view.record.comparison
    if not compared or not (best := compared.best_rival):
        return None
    if verdict != "better":
        return _found_by_rivals(view)
    code = best.verdict if best.rival in FLEXIBLE else "behind"
    others = named(view, flexible_rivals(compared))
    return view.say(f"paper-rival-{code}", others=others, **rival_stated(view, best))


def _found_by_rivals(view: RBFLPAView) -> str | None:
    """Where RBF-LPA shows no curve, another method may."""
    winners = view.record.comparison.rivals_beating_logit if view.record.comparison else ()
    cited = _cited(view, winners)
    return view.say("paper-rivals-curved", rivals=cited) if cited else None


def _cited(view: RBFLPAView, rivals: Sequence[str]) -> list[str]:
    return [view.say(f"paper-cited-{name.replace('_', '-')}") for name in rivals]


def _important(view: RBFLPAView) -> list[MembershipCurve]:
    """Those of the predictors without which held-out people are clearly predicted worse."""
    importance = view.record.comparison.importance if view.record.comparison else ()
    names = {entry.variable for entry in importance if entry.loss.lower > 0}
    return [curve for curve in view.record.curves if curve.grid.variable in names]


def _methods(view: RBFLPAView) -> Sentences:
    say, record, compared = view.say, view.record, view.record.comparison
    rivals = _cited(view, flexible_rivals(compared)) if compared else []
    return [
        say("paper-model"),
        say("paper-frozen" if record.frozen else "paper-joint"),
        say("paper-comparison", folds=compared.folds) if compared else None,
        say("paper-rivals", rivals=rivals) if rivals else None,
        say("paper-accuracy") if accuracy.stated(view) else None,
        say("paper-bands", resamples=record.resamples) if view.has_bands else say("paper-curves"),
        say("paper-direct") if record.direct_effects else None,
    ]


def _results(view: RBFLPAView, verdict: str, curves: Sequence[MembershipCurve]) -> Sentences:
    say, mixture, compared = view.say, view.mixture, view.record.comparison
    gain = gain_stated(view, compared) if compared else {}
    names = mixture.named(curve.grid.variable for curve in curves)
    is_small = compared and verdict == "better" and gain_on_logit(compared).value < SMALL_GAIN
    return [
        say(f"paper-{verdict}", **gain),
        say("paper-small") if is_small else None,
        _rivals(view, verdict),
        accuracy.stated(view),
        _direct_gain(view),
        None if compared else Advice(say("no-comparison")),
        say("paper-figure", predictors=names),
        *(_nonlinearity(view, curves) if verdict == "better" else [say("paper-descriptive")]),
        say("paper-moved") if mixture.warned("profiles-moved") else None,
        say("paper-rough") if mixture.warned("folds-smaller") else None,
    ]


def _nonlinearity(view: RBFLPAView, curves: Sequence[MembershipCurve]) -> Sentences:
    """What the curves show, and that the regression cannot."""
    sentences: Sentences = []
    curved = []
    for curve in curves[:MOST_DESCRIBED]:
        if curve.grid.levels:
            sentences.append(_categories(view, curve, curve.grid.levels))
        elif shapes := _shapes(curve):
            sentences.append(_course(view, curve, shapes))
            # Between two others, a class rises and falls under a logit too. None falls and rises.
            impossible = "waves", "trough", *(["peak"] if view.mixture.k == 2 else [])
            is_wave = curve.grid.variable in view.mixture.cyclic  # which the regression fits too
            if not is_wave and any(shape.kind in impossible for shape in shapes.values()):
                curved.append(curve.grid.variable)
    fitted = view.mixture.record.relations.predictors
    odds = view.say("paper-odds-table" if fitted and fitted.three_step else "paper-odds")
    code = "paper-missed" if curved else "paper-missed-unseen"
    sentences.append(view.say(code, odds=odds, predictors=view.mixture.named(curved)))
    return [*sentences, None if view.has_bands else Advice(view.say("advice-bands"))]


def _shapes(curve: MembershipCurve) -> dict[int, CurveShape]:
    """The two plainest, bends first, by class."""
    value, _, lower, upper = curve.probabilities
    classes = _distinct(len(value))
    shapes = {c: shape for c in classes if (shape := shape_of(value[c], lower[c], upper[c]))}
    plainest = sorted(shapes, key=lambda c: (shapes[c].is_bend, shapes[c].size), reverse=True)
    return {c: shapes[c] for c in sorted(plainest[:2])}


def _course(view: RBFLPAView, curve: MembershipCurve, shapes: dict[int, CurveShape]) -> str:
    say, mixture = view.say, view.mixture
    first, *others = (
        say(
            "paper-also" if i else "paper-first",
            name=mixture.in_text(c + 1),
            shape=mixture.say(f"shape-{shape.kind}"),
        )
        for i, (c, shape) in enumerate(shapes.items())
    )
    predictor = mixture.named([curve.grid.variable])
    return say("paper-course", predictor=predictor, first=first, others=others)


def _categories(view: RBFLPAView, curve: MembershipCurve, levels: Sequence[str]) -> str | None:
    """The class whose probability differs most between two categories, if it clearly does."""
    value, _, lower, upper = curve.probabilities
    c = max(_distinct(len(value)), key=lambda c: np.ptp(value[c]))
    high, low = int(np.argmax(value[c])), int(np.argmin(value[c]))
    if not lower[c, high] > upper[c, low]:
        return None
    about = {
        "predictor": view.mixture.named([curve.grid.variable]),
        "name": view.mixture.in_text(c + 1),
    }
    return view.say("paper-categories", high=levels[high], low=levels[low], **about)


def _distinct(k: int) -> range:
    """Of two classes, the first only mirrors the second."""
    return range(k == 2, k)
