"""The diagram of a fitted network. Places are in inches from the top left corner."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyBboxPatch

from latentia.report.canvas import Canvas
from latentia.report.charts import NetworkDiagram
from latentia.report.typesetting import abridge

WIDTH = 6.3
INPUTS, HIDDEN, PROFILES, OUTPUTS = 1.6, 2.6, 3.55, 4.7  # where each layer's nodes stand
HALF_BOX = 0.5  # of a profile's width
TOP = 0.4  # below the headings
LETTERS = 24  # in a line of a variable's label
MOST_ROWS = 36  # of a layer; more would not fit on a page
INK, FAINT, ACCENT = "0.15", "0.42", "#0072B2"


def draw_network(chart: NetworkDiagram) -> Canvas:
    """Draw in the current style. Shapes and dashes carry the meaning, so colour is not needed."""
    dropped = _cut(chart.dropped, max(MOST_ROWS - len(chart.predictors), 3))
    kept, indicators = _cut(chart.predictors, MOST_ROWS), _cut(chart.indicators, MOST_ROWS)
    inputs = [*kept, *[chart.dropped_label] * bool(dropped), *dropped]
    longest, k = max(len(inputs), len(indicators)), len(chart.profiles)
    n_lines, pitch = (2, 0.3) if longest <= 22 else (1, 0.18)
    height = max(longest * pitch, min(k * max(0.55, 0.22 * chart.units), 7), 1.5)
    bottom = TOP + height + (0.5 if chart.direct_label else 0.1)

    figure = Canvas(figsize=(WIDTH, bottom), dpi=100)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(bottom, 0))
    axes.set_axis_off()
    centres = INPUTS / 2 + 0.1, HIDDEN, PROFILES, (OUTPUTS + WIDTH) / 2 - 0.1
    for x, heading in zip(centres, chart.headings, strict=True):
        axes.text(x, TOP / 2, abridge(heading, 15, 2), ha="center", va="center", size=8.5)
    for left, right in ((0.03, INPUTS + 0.12), (OUTPUTS - 0.12, WIDTH - 0.03)):
        _box(axes, (left + right) / 2, TOP + height / 2, right - left, height, fc="0.96", ec="0.8")

    rows, profiles, outputs = (_places(n, height) for n in (len(inputs), k, len(indicators)))
    within = (np.arange(chart.units) - (chart.units - 1) / 2) * min(0.2, 0.3 * height / k)
    hidden = (profiles[:, None] + within).ravel()
    used, unused = rows[: len(kept)], rows[len(kept) + 1 :]
    _links(axes, INPUTS, HIDDEN, list(product(used, hidden)))
    owners = profiles.repeat(chart.units)
    _links(axes, HIDDEN, PROFILES - HALF_BOX, list(zip(hidden, owners, strict=True)))
    _links(axes, PROFILES + HALF_BOX, OUTPUTS, list(product(profiles, outputs)))

    _nodes(axes, INPUTS, used, marker="s", color=INK)
    _nodes(axes, INPUTS, unused, marker="x", color=FAINT)
    _nodes(axes, HIDDEN, hidden, marker="o", color=ACCENT, markerfacecolor="white", markersize=10)
    _nodes(axes, OUTPUTS, outputs, marker="s", color=INK)
    for index, (y, name) in enumerate(zip(rows, inputs, strict=True)):
        colour, text = INK if index < len(kept) else FAINT, abridge(name, LETTERS, n_lines)
        if index == len(kept):
            axes.plot([0.1, INPUTS + 0.05], [y, y], color=FAINT, lw=0.6, dashes=(2, 2))
            ground = {"fc": "0.96", "ec": "none", "pad": 2}
            _label(axes, centres[0], y, text, ha="center", color=colour, bbox=ground)
        else:
            _label(axes, INPUTS - 0.1, y, text, ha="right", color=colour)
    for y, name in zip(outputs, indicators, strict=True):
        _label(axes, OUTPUTS + 0.1, y, abridge(name, LETTERS, n_lines), color=INK)
    for y, name in zip(profiles, chart.profiles, strict=True):
        tall = min(0.44, 0.9 * height / k)
        _box(axes, PROFILES, y, 2 * HALF_BOX, tall, fc="#E3F0F7", ec=ACCENT, zorder=2.5)
        _label(axes, PROFILES, y, abridge(name, 15, max(int(tall / 0.14), 1)), ha="center")

    if chart.direct_label:
        low, left, right = bottom - 0.18, centres[0], centres[3]
        path = [left, left, right, right], [TOP + height, low, low, TOP + height + 0.06]
        axes.plot(*path, color=INK, lw=1, dashes=(4, 2))
        _nodes(axes, right, np.array([TOP + height + 0.05]), marker="^", color=INK)
        ground = {"fc": "white", "ec": "none"}
        _label(axes, WIDTH / 2, low, chart.direct_label, ha="center", bbox=ground)
    return figure


def _cut(names: Sequence[str], most: int) -> list[str]:
    return (
        list(names) if len(names) <= most else [*names[: most - 1], f"… +{len(names) - most + 1}"]
    )


def _places(count: int, height: float) -> np.ndarray:
    return TOP + height * (np.arange(count) + 0.5) / count


def _links(axes: Axes, left: float, right: float, ends: Sequence[tuple[float, float]]) -> None:
    # The more lines there are, the fainter each must be, or they would fuse into a block.
    width = float(np.clip(4 / np.sqrt(len(ends) + 1), 0.2, 0.7))
    lines = [[(left, start), (right, end)] for start, end in ends]
    axes.add_collection(LineCollection(lines, colors="0.5", linewidths=width, zorder=1.5))


def _nodes(axes: Axes, x: float, places: np.ndarray, **look: Any) -> None:
    axes.plot(np.full(len(places), x), places, linestyle="", **{"markersize": 5} | look)


def _label(axes: Axes, x: float, y: float, text: str, **look: Any) -> None:
    axes.text(x, y, text, va="center", size=8, linespacing=1.05, **look)


def _box(axes: Axes, x: float, y: float, width: float, height: float, **look: Any) -> None:
    corner = x - width / 2, y - height / 2
    style = "round,pad=0,rounding_size=0.07"
    axes.add_patch(FancyBboxPatch(corner, width, height, boxstyle=style, lw=0.8, **look))
