"""What the network has learned: its shape, its predictors' importance, curves and effects."""

from collections.abc import Mapping
from typing import Any

from latentia.report.charts import BarChart, HeatMap, LineChart, NetworkDiagram, Panels, Series
from latentia.report.document import Block, Cell, Figure, Paragraph, Table, fixed, percent
from latentia.report.network.subject import Subject

MOST_BARS = 12
PANELS = 6  # in one figure of curves, so that it fits on a page with its caption
PROBABILITY = (0.0, 1.0)


def diagram(subject: Subject) -> Figure:
    say, network, label = subject.say, subject.network, subject.label
    hidden = "layer-hidden" if network["units"] else "layer-linear"
    chart = NetworkDiagram(
        [label(name) for name in network["kept"]],
        max(network["units"], 1),
        subject.profiles,
        [label(name) for name in subject.results["indicators"]],
        [say(code) for code in ("layer-predictors", hidden, "layer-profiles", "layer-indicators")],
        [label(name) for name in subject.dropped],
        say("dropped"),
        say("direct") if network["direct_effects"] else "",
    )
    note = subject.join(say("diagram-note"), say("diagram-dropped") if subject.dropped else "")
    return Figure("network-diagram", say("diagram-title"), chart, note)


def blocks(subject: Subject) -> list[Block]:
    found: list[Block] = [Paragraph(subject.say("reading"))]
    if subject.comparison:
        found.append(_importance(subject))
    found += _curves(subject)
    if subject.network["surface"]:
        found.append(_surface(subject))
    return [*found, _effects(subject)]


def drift(subject: Subject) -> list[Block]:
    """How far stage 2 moved the profiles, and where they now are."""
    say, network, moved = subject.say, subject.network, subject.network["drift"]
    kept = percent(moved["assignments_kept"]).text
    if network["frozen"]:
        return [Paragraph(say("drift-frozen", kept=kept))]
    text = say("drift", kept=kept, average=moved["average"], largest=moved["largest"])
    columns = zip(subject.results["outputs"], zip(*moved["means"], strict=True), strict=True)
    table = Table(
        "network-means",
        say("means-title"),
        [say("indicator"), *subject.profiles],
        [[subject.label(name), *map(fixed, means)] for name, means in columns],
        say("means-direct") if network["direct_effects"] else "",
    )
    return [Paragraph(text), table]


def _importance(subject: Subject) -> Figure:
    say, everyone = subject.say, subject.comparison["importance"]
    shown = everyone[:MOST_BARS]
    values = [entry["value"] for entry in shown]
    lower, upper = (
        [None if None in (e["value"], e["se"]) else e["value"] + side * e["se"] for e in shown]
        for side in (-1.96, 1.96)
    )
    labels = [subject.label(entry["variable"]) for entry in shown]
    chart = BarChart(labels, [Series("", values, lower, upper)], say("importance-axis"))
    direct = say("importance-direct") if subject.network["direct_effects"] else ""
    note = subject.join(
        say("importance-note"), direct, _first_of(subject, len(shown), len(everyone))
    )
    return Figure("network-importance", say("importance-title"), chart, note)


def _curves(subject: Subject) -> list[Figure]:
    say, network = subject.say, subject.network
    charts = [_curve(subject, curve) for curve in network["curves"]]
    note = subject.join(
        say("curves-note"),
        say("curves-bands", resamples=network["resamples"]) if subject.has_bands else "",
        _first_of(subject, len(charts), len(network["kept"])),
    )
    return [
        Figure(
            f"network-curves-{low // PANELS + 1}" if low else "network-curves",
            say("curves-more" if low else "curves-title"),
            Panels(charts[low : low + PANELS]),
            note,
        )
        for low in range(0, len(charts), PANELS)
    ]


def _curve(subject: Subject, curve: Mapping[str, Any]) -> LineChart:
    found = curve["probabilities"]
    ends = (found["lower"], found["upper"]) if subject.has_bands else ()
    series = [Series(*one) for one in zip(subject.profiles, found["value"], *ends, strict=True)]
    x = curve["levels"] or [float(value) for value in curve["x"]]
    label, up = subject.label(curve["variable"]), subject.say("probability")
    return LineChart(x, series, label, up, y_range=PROBABILITY)


def _surface(subject: Subject) -> Figure:
    say, surface = subject.say, subject.network["surface"]
    x, y = (surface[side]["x"] for side in ("across", "down"))
    across, down = (subject.label(surface[side]["variable"]) for side in ("across", "down"))
    maps = [
        HeatMap(x, y, values, across, down, say("probability"), PROBABILITY, name)
        for name, values in zip(subject.profiles, surface["probabilities"], strict=True)
    ]
    title = say("surface-title", across=across, down=down)
    return Figure("network-surface", title, Panels(maps), say("surface-note"))


def _effects(subject: Subject) -> Table:
    say, rows = subject.say, []
    for entry in subject.network["marginal_effects"]:
        name, levels, found = subject.label(entry["variable"]), entry["levels"], entry["effects"]
        if levels is None:
            labels = [say("effect-numeric", name=name, sd=_short(entry["sd"]))]
        else:
            labels = [say("effect-level", name=name, level=v, first=levels[0]) for v in levels[1:]]
        for column, label in enumerate(labels):
            row: list[Cell] = [label]
            for profile in range(len(subject.profiles)):
                keys = ("value", "se") if subject.has_bands else ("value",)
                row += [fixed(found[key][profile][column], 3) for key in keys]
            rows.append(row)
    header, groups = subject.profiles, []
    if subject.has_bands:
        header = [say("effect"), say("se")] * len(subject.profiles)
        groups = [("", 1), *((name, 2) for name in subject.profiles)]
    note = subject.join(say("effects-note"), say("effects-se") if subject.has_bands else "")
    title = say("effects-title")
    return Table("network-effects", title, [say("predictor"), *header], rows, note, groups)


def _first_of(subject: Subject, shown: int, total: int) -> str:
    return subject.say("first-of", shown=shown, total=total) if shown < total else ""


def _short(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"
