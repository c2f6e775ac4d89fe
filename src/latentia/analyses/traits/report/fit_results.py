"""The manuscript's results on fit: of the whole model, of each item, and of pairs of items."""

from math import isfinite

import numpy as np

from latentia.analyses.traits.checks import FEWEST_TESTED, HIGH_CORRELATION, MOST_TESTED
from latentia.analyses.traits.report import checks, items
from latentia.analyses.traits.report.view import TraitView
from latentia.analyses.traits.results import DependentPair
from latentia.document.blocks import bounded, fixed
from latentia.document.cells import ALPHA, stated
from latentia.study.manuscript.draft import Advice, Section, Sentences

MOST_DETAILED = 3  # items or pairs; of more, the text gives the strongest and the table the rest


def model_fit(view: TraitView) -> Section:
    own, is_compared = view.own, bool(view.record.models[1:])
    alone = Advice(own("advice-dimensions")) if view.record.chosen == 1 else None
    sentences = [*(_choice(view) if is_compared else [alone]), *_overall(view)]
    return Section(own.heading("dimensions" if is_compared else "model-fit").text, [sentences])


def item_fit(view: TraitView) -> Section:
    paragraphs = [[*_misfit(view), *_mean_squares(view)], [_dependence(view), _q3(view)]]
    return Section(view.own.heading("item-fit").text, paragraphs)


def verdict(view: TraitView) -> str | None:
    """By the indices as they are printed. Only a warning makes the fit poor."""
    if not (fit := view.record.chosen_fit.fit):
        return None
    if view.warned("traits-poor-fit", "traits-poor-slopes"):
        return "poor"
    if not view.record.chosen_fit.converged:
        return "provisional"
    worst = round(max(fit.rmsea, fit.srmsr), 3)
    if worst <= checks.GOOD.value:
        return "good"
    return "acceptable" if worst <= checks.ACCEPTABLE.value else "doubtful"


def _choice(view: TraitView) -> Sentences:
    own, record = view.own, view.record
    name, (best, second, *_) = "dBIC" if checks.is_corrected(view) else "BIC", checks.ranked(view)
    models = {fit.k: checks.dimensions(view, fit.k) for fit in record.models}
    values = {fit.k: fixed(fit.design_bic) for fit in record.models}
    lowest = {"best": models[best.k], "lowest": values[best.k]}
    runner_up = {"second": models[second.k], "next": values[second.k]}
    is_authors = record.chosen != record.suggested
    return [
        own("results-lowest", name=name, **lowest, **runner_up),
        own("results-careless", name=name, model=models[record.suggested])
        if record.suggested != best.k
        else None,
        own("results-overruled" if is_authors else "results-retained", model=models[record.chosen]),
        Advice(own("advice-choice")) if is_authors else None,
    ]


def _overall(view: TraitView) -> Sentences:
    own, record = view.own, view.record
    name, fit = checks.dimensions(view, record.chosen), record.chosen_fit.fit
    model = own("this-model") if record.models[1:] else own("the-model", model=name)
    sentences: Sentences = []
    if not record.chosen_fit.converged:
        sentences.append(own("results-stalled", model=model))
        model = own("it")
    if not fit:
        sentences.append(own("results-untested", model=model, reason=_why_untested(view)))
    else:
        where = "" if record.models[1:] else own("results-fit-where")
        limits = checks.limits(view, fit)
        about = {"rmsea": bounded(fit.rmsea, 3), "limits": limits, "srmsr": bounded(fit.srmsr, 3)}
        judged = own(f"results-fit-{verdict(view)}", model=model)
        exact = "results-exact-rejected" if fit.p < ALPHA else "results-exact"
        sentences.append(own("results-fit", verdict=judged, where=where, **about))
        sentences.append(own(exact, test=checks.overall_test(view, fit)))
    others = [other for other in record.models if other.k != record.chosen]
    failed = [checks.dimensions(view, other.k) for other in others if not other.converged]
    return [
        *sentences,
        own("results-unrelated") if items.are_unrelated(view) else None,
        own("results-unconverged", models=failed) if failed else None,
    ]


def _why_untested(view: TraitView) -> str:
    if view.warned("traits-few-clusters"):
        return view.own("reason-clusters")
    if view.n < FEWEST_TESTED:
        return view.own("reason-people")
    return view.own("reason-long" if len(view.record.items) > MOST_TESTED else "reason-items")


def _misfit(view: TraitView) -> Sentences:
    own, tests = view.own, view.record.item_fit.tests
    tested, misfits = checks.n_tested(tests), checks.flagged(tests)
    if not tested:
        return [own("results-misfit-untested")]
    lacking = view.items(j for j, test in enumerate(tests) if not isfinite(test.p))
    sentences: Sentences = [own("results-misfit-lacking", items=lacking) if lacking else None]
    if not misfits:
        return [own("results-misfit-none", count=tested), *sentences]
    worst = min(misfits, key=lambda j: tests[j].p)
    test = checks.adjusted_test(view, checks.item_statistic_name(view), tests[worst])
    found = {"count": tested, "items": view.items(misfits), "worst": view.items([worst])}
    code = "results-misfit-all" if len(misfits) == tested else "results-misfit-some"
    return [own(code if misfits[1:] else "results-misfit-one", test=test, **found), *sentences]


def _mean_squares(view: TraitView) -> Sentences:
    own, fit = view.own, view.record.item_fit
    ends = [fixed(end(part)) for part in (fit.infit, fit.outfit) for end in (np.nanmin, np.nanmax)]
    erratic = np.flatnonzero(np.fmax(fit.infit, fit.outfit).round(2) > checks.ERRATIC.value)
    code = "results-erratic" if erratic.size else "results-erratic-none"
    judged = own(code, items=view.items(erratic), erratic=checks.ERRATIC)
    return [own("results-mean-squares", ends=ends, verdict=judged)]


def _dependence(view: TraitView) -> str:
    own, pairs = view.own, view.record.dependence
    significant = sorted((p for p in pairs if p.adjusted < ALPHA), key=lambda p: -p.correlation)
    if not significant:
        # A pair that repeats itself takes the trait over, and leaves no residuals to test.
        code = "results-dependence-none" if view.is_sound else "results-dependence-unsure"
        return own(code if pairs else "results-dependence-untested")
    high, limit = [pair for pair in significant if pair.high], bounded(HIGH_CORRELATION)
    if 0 < len(high) <= MOST_DETAILED:
        return own("results-dependence", pairs=[_pair(view, pair) for pair in high])
    code = "results-dependence-many" if high else "results-dependence-slight"
    return own(code, count=len(high), pair=_pair(view, significant[0]), high=limit)


def _pair(view: TraitView, pair: DependentPair) -> str:
    size = view.own("residual-r", r=stated("r", bounded(pair.correlation)))
    figures = view.say.bracketed(size, checks.adjusted_p(view, pair.adjusted))
    return view.own("pair", items=view.named([pair.first, pair.second]), figures=figures)


def _q3(view: TraitView) -> str | None:
    if not (q3 := view.record.q3).strongest:
        return None
    most, mean = bounded(q3.strongest[0].q3, 3), bounded(q3.mean, 3)
    return view.own("results-q3", q3=items.symbol("Q3"), most=most, mean=mean)
