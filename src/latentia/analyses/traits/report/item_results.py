"""The manuscript's results on the items: their loadings, their parameters and their precision."""

from itertools import combinations

import numpy as np

from latentia.analyses.traits.report import checks, items
from latentia.analyses.traits.report.precision import RELIABLE, peak_of
from latentia.analyses.traits.report.view import TraitView
from latentia.document.blocks import bounded, fixed
from latentia.document.cells import stated
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.families.item_curves import SHARED_SLOPE
from latentia.models.irt.checks import SALIENT
from latentia.study.manuscript.draft import Advice, Section, Sentences

MODERATE, HIGH = 0.65, 1.35  # Baker's labels of a logistic discrimination
MOST_NAMED = 4
LOPSIDED = 1.5  # a ratio of the information two SDs above and below the mean


def has_bands(view: TraitView) -> bool:
    """The labels suit neither a partial-credit slope, which is per step, nor a fixed one."""
    return view.is_sound and not items.kinds(view) & {"rasch", *items.CREDIT}


def salient(view: TraitView) -> Booleans:
    """As they are printed."""
    return np.abs(view.record.estimates.loadings).round(2) >= SALIENT


def structure(view: TraitView) -> Section:
    own, heading = view.own, view.own.heading("structure").text
    if view.record.chosen == 1:
        return Section(heading, [])
    sentences: Sentences = [own("results-loadings")]
    loadings, marked = view.record.estimates.loadings, salient(view)
    for name, column, members in zip(items.trait_names(view), loadings.T, marked.T, strict=True):
        sentences.append(_trait(view, name, column, np.flatnonzero(members).tolist()))
    counts = marked.sum(axis=1)
    for code, which in {"results-crossing": counts > 1, "results-unloaded": counts == 0}.items():
        if which.any():
            sentences.append(own(code, items=view.items(np.flatnonzero(which))))
    if items.is_oblique(view):
        pairs = [_correlation(view, *pair) for pair in combinations(range(view.record.chosen), 2)]
        sentences.append(own("results-correlations", pairs=pairs))
    return Section(heading, [[*sentences, Advice(own("advice-names"))]])


def parameters(view: TraitView) -> Section:
    own, guessing = view.own, view.record.estimates.guessing
    sentences = [own("results-parameters"), *_discriminations(view), *_difficulties(view)]
    if "3pl" in items.kinds(view):
        low, high = bounded(np.nanmin(guessing)), bounded(np.nanmax(guessing))
        code = "results-guessing" if low != high else "results-guessing-single"
        sentences.append(own(code, low=low, high=high))
    keys = items.curve_keys(view)
    curves = own("results-curves-binary" if items.is_binary(view) else "results-curves")
    code = "results-figures" if keys[1:] else "results-figure"
    sentences.append(own(code, what=curves, first=keys[0], last=keys[-1]))
    return Section(own.heading("parameters").text, [sentences])


def precision(view: TraitView) -> Section:
    own, record = view.own, view.record
    empirical = list(map(bounded, record.reliability.empirical))
    if record.chosen > 1:
        sentences = [own("results-reliabilities", values=empirical, traits=items.trait_names(view))]
    else:
        marginal = bounded(record.reliability.marginal)
        sentences = [own("results-reliability", marginal=marginal, empirical=empirical)]
    doubts = [
        own("results-unreliable", k=record.chosen) if view.warned("traits-unreliable") else None,
        None if view.is_sound else own("results-unsound"),
    ]
    aids = [
        *_targeting(view),
        own("results-sums") if record.sum_scores and record.n_complete and view.is_sound else None,
    ]
    along = _information(view) if record.chosen == 1 else []
    return Section(own.heading("precision").text, [[*sentences, *doubts, *along], aids])


def _trait(view: TraitView, name: str, loadings: Floats, members: list[int]) -> str:
    if not members:
        return view.own("results-trait-empty", trait=name)
    low, high = (bounded(end(loadings[members])) for end in (min, max))
    code = "results-trait" if members[1:] else "results-trait-single"
    return view.own(code, trait=name, items=view.items(members), low=low, high=high)


def _correlation(view: TraitView, i: int, j: int) -> str:
    names, intervals = items.trait_names(view), view.record.intervals
    limits = intervals and view.say.confidence(*(bounded(e.covariance[i, j]) for e in intervals))
    r = bounded(view.record.estimates.covariance[i, j])
    interval = view.say.bracketed(limits or None)
    return view.own("correlation", first=names[i], second=names[j], r=r, interval=interval)


def _discriminations(view: TraitView) -> Sentences:
    own, record, slopes = view.own, view.record, view.record.estimates.discriminations
    models = {item.model for item in record.items}
    if models == {"rasch"}:
        variance, error = (e.covariance[0, 0] for e in (record.estimates, record.standard_errors))
        se = view.say.bracketed(stated("SE", fixed(error)) if np.isfinite(error) else None)
        return [own("results-rasch", variance=fixed(variance), se=se)]
    if len(models) == 1 and models <= set(SHARED_SLOPE):
        band = own(f"band-{_band(slopes[0])}")
        code = "results-common-band" if has_bands(view) else "results-common"
        return [own(code, figures=_slope(view, 0), band=band)]
    ends = {
        key: own("extreme", items=view.items(_tied(slopes, j)), figures=_slope(view, j))
        for key, j in {"highest": int(slopes.argmax()), "lowest": int(slopes.argmin())}.items()
    }
    against = view.items(np.flatnonzero((slopes < 0) & (items.strengths(view) >= items.WEAK)))
    return [
        own("results-discriminations", **ends),
        _bands(view) if has_bands(view) else None,
        own("results-negative", items=against) if against else None,
        own("results-steep") if view.warned("item-steep") else None,
    ]


def _tied(values: Floats, index: int) -> list[int]:
    return np.flatnonzero(np.isclose(values, values[index])).tolist()


def _slope(view: TraitView, item: int) -> str:
    record, name = view.record, items.slope_name(view)
    limits = [fixed(end.discriminations[item]) for end in record.intervals or ()]
    interval = view.say.confidence(*limits) if limits and view.is_sound else None
    return view.say.figures(
        stated(items.symbol(name), fixed(record.estimates.discriminations[item])), interval
    )


def _band(slope: float) -> str:
    shown = round(slope, 2)
    return "high" if shown >= HIGH else "moderate" if shown >= MODERATE else "low"


def _bands(view: TraitView) -> str:
    own, bands = view.own, list(map(_band, view.record.estimates.discriminations))
    if len(set(bands)) == 1:
        return own("results-bands-alike", band=own(f"band-{bands[0]}"))
    clauses = []
    for band in sorted(set(bands), key=["high", "moderate", "low"].index):
        members = [j for j, other in enumerate(bands) if other == band]
        is_named = band == "low" and len(members) <= MOST_NAMED
        about = {"band": own(f"band-{band}"), "count": len(members), "items": view.items(members)}
        clauses.append(own("band-named" if is_named else "band-counted", **about))
    return own("results-bands", clauses=clauses)


def _difficulties(view: TraitView) -> Sentences:
    own, kept, form = view.own, _located(view), _form(view)
    places = view.record.estimates.difficulties[kept]
    others = view.items(j for j in range(len(view.record.items)) if j not in kept)
    code = f"results-aside-{form}" if others else f"results-difficulties-{form}"
    ends = {"low": fixed(np.nanmin(places)), "high": fixed(np.nanmax(places))}
    order = kept[np.nanmean(places, axis=1).argsort()]
    extremes = {"lowest": _as_scored(view, order[0]), "highest": _as_scored(view, order[-1])}
    return [
        own(code, items=others, **ends),
        own(f"results-order-{form}", **extremes) if _are_ordered(view) else None,
        _steps(view, kept) if view.is_sound else None,
    ]


def _as_scored(view: TraitView, item: int) -> str:
    (name,) = view.items([item])
    return view.own("scored-item", item=name) if view.record.items[item].reversed else name


def _form(view: TraitView) -> str:
    return "binary" if items.is_binary(view) else "ordered"


def _located(view: TraitView) -> Integers:
    """All items but a few flat ones, whose difficulties may lie anywhere."""
    steep = items.strengths(view).round(2) >= MODERATE
    return np.flatnonzero(steep | (steep.mean() <= 0.5))


def _are_ordered(view: TraitView) -> bool:
    """Whether a higher difficulty means that an item is endorsed at a higher level."""
    rising = view.record.estimates.discriminations[_located(view)].min() > 0
    is_clear = view.is_sound and not items.are_unrelated(view) and not view.warned("item-against")
    return view.record.chosen == 1 and rising and is_clear


def _targeting(view: TraitView) -> Sentences:
    if not checks.item_map(view, view.item_labels):
        return []
    places = view.record.estimates.difficulties[_located(view)]
    share = (places[np.isfinite(places)] > 0).mean()
    way = "hard" if share >= 2 / 3 else "easy" if share <= 1 / 3 else "even"
    judged = view.own(f"results-target-{way}", places=view.own(f"places-{_form(view)}"))
    return [view.own("results-map"), judged if _are_ordered(view) else None]


def _steps(view: TraitView, kept: Integers) -> str | None:
    """Only partial-credit thresholds can be out of order."""
    record = view.record
    if not (credit := [j for j in kept if items.kind(record.items[j]) in items.CREDIT]):
        return None
    steps = np.diff(record.estimates.difficulties)
    disordered = view.items(j for j in credit if (steps[j] < 0).any())
    return view.own("results-steps-disordered" if disordered else "results-steps", items=disordered)


def _information(view: TraitView) -> Sentences:
    own, record, total = view.own, view.record, view.record.curves.test_information
    shown = own("results-information" if record.n_complete else "results-information-pooled")
    if total is None or not view.is_sound or not (peak := peak_of(record)):
        return [shown]
    low, high = peak.reliable or (None, None)
    code = "results-reliable" if peak.reliable else "results-reliable-nowhere"
    spread = 2 * np.sqrt(record.estimates.covariance[0, 0])
    below, above = np.interp([-spread, spread], record.curves.levels, total)
    is_lopsided = max(below, above) > LOPSIDED * min(below, above)
    return [
        shown,
        own("results-peak", level=peak.level, information=peak.information, error=peak.error),
        own(code, reliable=RELIABLE, low=low, high=high),
        own("results-upper" if above > below else "results-lower") if is_lopsided else None,
    ]
