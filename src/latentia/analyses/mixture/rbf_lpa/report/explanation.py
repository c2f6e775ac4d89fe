"""What RBF-LPA has learned: its shape, its predictors' importance, curves and effects."""

from collections.abc import Sequence

from latentia.analyses.mixture.rbf_lpa.report.view import RBFLPAView
from latentia.analyses.mixture.rbf_lpa.results import (
    MembershipCurve,
    MembershipSurface,
    PredictorImportance,
)
from latentia.analyses.mixture.relations.results import Regressor
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Block, Figure, Paragraph, Table, bounded, percent
from latentia.document.cells import suited
from latentia.document.charts import BarChart, HeatMap, LineChart, Panels, RBFLPADiagram, Series
from latentia.messages.marks import symbols

CURVES = "network-curves"
MOST_BARS = 12
PANELS = 6  # in one figure of curves, so that it fits on a page with its caption
PROBABILITY = (0.0, 1.0)


def diagram(view: RBFLPAView) -> Figure:
    say, record = view.say, view.record
    curved = [(term.units, list(map(record.kept.index, term.variables))) for term in view.curved]
    chart = RBFLPADiagram(
        view.mixture.labels(record.kept),
        [(0, range(len(record.kept))), *curved],
        view.mixture.names,
        view.mixture.item_labels,
        say.each("layer-predictors", "layer-hidden", "layer-profiles", "layer-indicators"),
        view.mixture.labels(view.dropped),
        say("dropped"),
        say("direct") if record.direct_effects else "",
    )
    note = say.prose(say("diagram-note"), say("diagram-dropped") if view.dropped else "")
    return Figure("network-diagram", say("diagram-title"), chart, note)


def blocks(view: RBFLPAView) -> list[Block]:
    compared, surface = view.record.comparison, view.record.surface
    return [
        Paragraph(view.say("reading")),
        *([_importance(view, compared.importance)] if compared else []),
        *_curves(view),
        *([_surface(view, surface)] if surface else []),
        *([_effects(view)] if view.record.marginal_effects else []),
    ]


def drift(view: RBFLPAView) -> list[Block]:
    """How far stage 2 moved the profiles, and where they now are."""
    say, record, moved = view.say, view.record, view.record.drift
    kept = str(percent(moved.assignments_kept))
    if record.frozen:
        return [Paragraph(say("drift-frozen", kept=kept))]
    text = say("drift", kept=kept, average=moved.average, largest=moved.largest)
    mixture, rows, moments = view.mixture, [], view.mixture.record.solution.moments
    narrowest = moments.variances.value.min(axis=0) ** 0.5 if moments else []
    for i, label in enumerate(_outputs(mixture)):
        show = suited(narrowest[i]) if i < len(narrowest) else suited(None, 3)
        rows.append([label, *map(show, moved.means[:, i])])
    note = mixture.note(say("means-direct") if record.direct_effects else None)
    header = [mixture.say("indicator"), *mixture.names]
    table = Table("network-means", say("means-title"), header, rows, note)
    return [Paragraph(text), table]


def _outputs(mixture: MixtureView) -> list[str]:
    """The labels of what a class has a mean of: scores and counts, then each category."""
    record = mixture.record
    categories = [mixture.category(item.name, v) for item in record.items for v in item.levels]
    return mixture.labels([*record.continuous, *record.counted]) + categories


def _importance(view: RBFLPAView, everyone: Sequence[PredictorImportance]) -> Figure:
    say, shown = view.say, everyone[:MOST_BARS]
    values, _, lower, upper, _ = zip(*(entry.loss for entry in shown), strict=True)
    labels = view.mixture.labels(entry.variable for entry in shown)
    chart = BarChart(labels, [Series("", values, lower, upper)], say("importance-axis"))
    direct = say("importance-direct") if view.record.direct_effects else ""
    note = say.prose(say("importance-note"), direct, first_of(view, len(shown), len(everyone)))
    return Figure("network-importance", say("importance-title"), chart, note)


def curves_figure(
    view: RBFLPAView,
    key: str,
    curves: Sequence[MembershipCurve],
    total: int = 0,
    selection: str | None = None,
) -> Figure:
    """The note says so if ``curves`` are the first of a greater ``total``."""
    say = view.say
    bands = say("curves-bands", resamples=view.record.resamples) if view.has_bands else None
    note = say.prose(say("curves-note"), bands, selection, first_of(view, len(curves), total))
    title = say("curves-title" if key == CURVES else "curves-more")
    return Figure(key, title, Panels([_curve(view, curve) for curve in curves]), note)


def _curves(view: RBFLPAView) -> list[Figure]:
    curves = view.record.curves
    selection = first_of(view, len(curves), len(view.record.kept))
    return [
        curves_figure(
            view,
            f"{CURVES}-{low // PANELS + 1}" if low else CURVES,
            curves[low : low + PANELS],
            selection=selection,
        )
        for low in range(0, len(curves), PANELS)
    ]


def _curve(view: RBFLPAView, curve: MembershipCurve) -> LineChart:
    estimate = curve.probabilities
    ends = (estimate.lower, estimate.upper) if view.has_bands else ()
    series = [Series(*line) for line in zip(view.mixture.names, estimate.value, *ends, strict=True)]
    label, up = view.mixture.label(curve.grid.variable), view.say("probability")
    return LineChart(curve.grid.places, series, label, up, y_range=PROBABILITY)


def _surface(view: RBFLPAView, surface: MembershipSurface) -> Figure:
    say, x, y = view.say, surface.across.places, surface.down.places
    across, down = view.mixture.labels([surface.across.variable, surface.down.variable])
    maps = [
        HeatMap(x, y, values, across, down, say("probability"), PROBABILITY, name)
        for name, values in zip(view.mixture.names, surface.probabilities, strict=True)
    ]
    title = say("surface-title", across=across, down=down)
    return Figure("network-surface", title, Panels(maps), say("surface-note"))


def _effects(view: RBFLPAView) -> Table:
    say, mixture, rows = view.say, view.mixture, []
    for variable, levels, sd, effects in view.record.marginal_effects:
        if levels is None:
            labels = [say("effect-numeric", name=mixture.label(variable), sd=_short(sd))]
        else:
            labels = [mixture.term(Regressor(variable, level, levels[0])) for level in levels[1:]]
        parts = (effects.value, effects.se) if view.has_bands else (effects.value,)
        for j, label in enumerate(labels):
            rows.append([label, *(bounded(p[c, j], 3) for c in range(mixture.k) for p in parts)])
    header, groups = mixture.names, []
    if view.has_bands:
        header = [say("effect"), symbols("SE")] * len(mixture.names)
        groups = [("", 1), *((name, 2) for name in mixture.names)]
    note = mixture.note(say("effects-note"), say("effects-se") if view.has_bands else "")
    title = say("effects-title")
    return Table("network-effects", title, [say("predictor"), *header], rows, note, groups)


def first_of(view: RBFLPAView, shown: int, total: int) -> str:
    return view.say("first-of", shown=shown, total=total) if shown < total else ""


def _short(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"
