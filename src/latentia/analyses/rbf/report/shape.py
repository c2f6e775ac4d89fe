"""What the network has learned: its surface or curves, its units, and its training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from latentia.analyses.rbf.report.view import MOST_PANELS, NetworkView
from latentia.analyses.rbf.results import DependenceCurve
from latentia.document.blocks import Block, Cell, Figure, Table, fixed, percent
from latentia.document.charts import HeatMap, LineChart, Panels, Points, Series
from latentia.engine.protocols import Floats

MOST_LINES, MOST_RATIOS = 10, 20


def surface_blocks(network: NetworkView, observed: Floats | None) -> list[Block]:
    if not (surface := network.summary.surface):
        return []
    say, axes, centres = network.say, surface.axes, surface.centres
    names = [network.label(axis.name) for axis in axes]
    x, *second = (network.positions(axis) for axis in axes)
    charts, limits = [], (0, 1) if network.classes else None
    for i, name in network.shown_outputs[:MOST_PANELS]:
        values, marks = surface.predicted[i], []
        scale = say("probability-of", name=name) if network.classes else name
        if len(centres) == 2:
            title, scale = (name, say("probability")) if network.classes[2:] else ("", scale)
            base = HeatMap(x, second[0], values, names[0], names[1], scale, limits, title)
            marks.append(Points(say("centres"), centres[0], centres[1], landmarks=True))
        else:
            lines = [say("method-network")]
            if second:
                words = network.words
                lines = [words("model-category", variable=names[1], level=v) for v in second[0]]
            series = list(map(Series, lines, values))[:MOST_LINES]
            base = LineChart(x, series, names[0], scale, y_range=limits)
            if observed is not None:
                marks.append(Points(say("group-means"), observed[0], observed[i + 1]))
            marks += [Points(say("centres"), along) for along in centres]
        charts.append(replace(base, points=marks))
    crowded = len(centres) < 2 and surface.predicted.shape[1] > MOST_LINES
    note = network.words.prose(
        say("surface-note") if len(centres) == 2 else None,
        say("centres-outside", count=surface.outside) if surface.outside else None,
        say("first-of", shown=MOST_PANELS) if len(network.shown_outputs) > MOST_PANELS else None,
        say("first-of", shown=MOST_LINES) if crowded else None,
    )
    return [Figure("rbf", say("surface-title", inputs=names), Panels(charts), note)]


def curve_blocks(network: NetworkView, curves: Sequence[DependenceCurve]) -> list[Block]:
    """Classes share a figure, and each numeric target has its own."""
    if not curves:
        return []
    say, outputs, blocks = network.say, network.shown_outputs, []
    first = say("curves-first", count=len(curves)) if len(curves) < len(network.inputs) else None
    note = network.words.prose(say("curves-note"), first)
    each_alone = [[output] for output in outputs[:MOST_PANELS]]
    for number, shown in enumerate([outputs[:MOST_LINES]] if network.classes else each_alone, 1):
        scale = shown[0][1]
        if network.classes:
            scale = say("probability") if shown[1:] else say("probability-of", name=scale)
        every = np.concatenate([curve.predicted[i] for curve in curves for i, _ in shown])
        # One vertical scale for all panels, or a trifling effect would look as large as any.
        extent = (every.min(), every.max()) if np.ptp(every) else None
        charts = [
            LineChart(
                network.positions(curve),
                [Series(name, curve.predicted[i]) for i, name in shown],
                network.label(curve.name),
                scale,
                y_range=(0, 1) if network.classes else extent,
            )
            for curve in curves
        ]
        code = "curves-title-of" if network.targets[1:] else "curves-title"
        title = say(code, target=network.target_labels[number - 1])
        key = "curves" if number == 1 else f"curves-{number}"
        blocks.append(Figure(key, title, Panels(charts), note))
    return blocks


def training_blocks(network: NetworkView) -> list[Block]:
    say, summary, blocks = network.say, network.summary, []
    if ratios := summary.error_reductions:
        pairs = enumerate(zip(ratios[:MOST_RATIOS], summary.unexplained, strict=False), 1)
        rows: list[list[Cell]] = [
            [j, fixed(ratio, 4), percent(left, 2)] for j, (ratio, left) in pairs
        ]
        first = say("first-of", shown=MOST_RATIOS) if len(ratios) > MOST_RATIOS else None
        note = network.words.prose(say("ratios-note"), first)
        header = say.each("unit", "ratio", "unexplained")
        blocks.append(Table("ratios", say("ratios-title"), header, rows, note))
    if losses := summary.loss_curve:
        curves = {"loss-training": losses, "loss-validation": summary.validation_curve}
        series = [Series(say(key), values) for key, values in curves.items() if values]
        steps = np.arange(len(losses), dtype=float)
        chart = LineChart(steps, series, say("step"), say("loss"), zero_line=True)
        note = network.words.prose(say("loss-note"), say("loss-stopping") if series[1:] else None)
        blocks.append(Figure("loss", say("loss-title"), chart, note))
    return blocks
