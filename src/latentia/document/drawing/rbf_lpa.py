"""The diagram of a fitted RBF-LPA. Places are in inches from the top left corner."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyBboxPatch

from latentia.document.charts import RBFLPADiagram
from latentia.document.drawing.canvas import ACCENT, INK, TINT, WIDTH
from latentia.document.drawing.layouts import Layout
from latentia.document.typesetting import abridge, most_lines, stack_labels

INPUTS, HIDDEN, PROFILES, OUTPUTS = 1.6, 2.6, 3.55, 4.7  # where each layer's nodes stand
LEFT = 0.87  # the middle of the predictors' box
HALF_BOX = 0.5  # of a profile's width
GROUP = 0.33  # the height that a group of hidden units takes
TOP = 0.4  # below the headings
LETTERS = 24  # in a line of a variable's label
MOST_ROWS = 30  # of a layer; more would not fit on a page
MOST_DROPPED, ABREAST, ROW = 24, 4, 0.18
LINE, ROOM = 0.14, 42  # the height of a line of text, and how many a layer has room for
FAINT = "0.38"


def draw_rbf_lpa(chart: RBFLPADiagram, layout: Layout) -> None:
    """Shapes and dashes carry the meaning, so colour is not needed."""
    layers = [
        stack_labels(_cut(names, MOST_ROWS), LETTERS, ROOM)
        for names in (chart.predictors, chart.indicators)
    ]
    for_variables = max(len(names) * max(LINE * most_lines(names), ROW) for names in layers)
    for_each = max(0.55, _tall([abridge(n, 15) for n in chart.profiles]) / 0.9)
    for_nodes = max(len(chart.profiles) * for_each, len(chart.hidden) * GROUP)
    height = max(for_variables, min(for_nodes, MOST_ROWS * ROW), 1.5)
    below = TOP + height + (0.5 if chart.direct_label else 0.1)
    dropped = stack_labels(_cut(chart.dropped, MOST_DROPPED), LETTERS, 2 * MOST_DROPPED)
    pitch = max(LINE * most_lines(dropped), ROW)
    tray = 1.6 * ROW + pitch * math.ceil(len(dropped) / ABREAST) if dropped else 0

    axes = layout.diagram(below + tray + 0.03)
    _layers(axes, chart, height, layers)
    if dropped:
        _box(axes, WIDTH / 2, below + tray / 2, WIDTH - 0.06, tray, fc="white", ec="0.7")
        _label(axes, 0.12, below + 0.8 * ROW, chart.dropped_label, color=INK)
    for index, name in enumerate(dropped):
        row, column = divmod(index, ABREAST)
        x, y = 0.16 + column * (WIDTH - 0.2) / ABREAST, below + 1.3 * ROW + (row + 0.5) * pitch
        _nodes(axes, x, np.array([y]), marker="x", color=FAINT, markersize=4)
        _label(axes, x + 0.08, y, name, color=FAINT)
    if chart.direct_label:
        left, right, top, low = LEFT, WIDTH - LEFT, TOP + height, below - 0.2
        dashed: dict[str, Any] = {"color": INK, "lw": 1, "dashes": (4, 2)}
        axes.plot([left, left], [top, below if dropped else low], **dashed)
        axes.plot([left, right, right], [low, low, top + 0.06], **dashed)
        _nodes(axes, right, np.array([top + 0.05]), marker="^", color=INK)
        ground = {"fc": "white", "ec": "none"}
        _label(axes, WIDTH / 2, low, chart.direct_label, ha="center", bbox=ground)


def _layers(axes: Axes, chart: RBFLPADiagram, height: float, layers: list[list[str]]) -> None:
    for x, heading in zip((LEFT, HIDDEN, PROFILES, WIDTH - LEFT), chart.headings, strict=True):
        axes.text(x, TOP / 2, abridge(heading, 15, 2), ha="center", va="center", size=8.5)
    ends = []
    for x, side, shown in zip((INPUTS, OUTPUTS), (-1, 1), layers, strict=True):
        ends.append(_places(len(shown), height))
        middle = WIDTH / 2 + side * (WIDTH / 2 - LEFT)
        _box(axes, middle, TOP + height / 2, 2 * LEFT - 0.06, height, fc="0.96", ec="0.8")
        _nodes(axes, x, ends[-1], marker="s", color=INK)
        for y, name in zip(ends[-1], shown, strict=True):
            align = "left" if side > 0 else "right"
            _label(axes, x + 0.1 * side, y, name, ha=align, color=INK)

    room, profiles = height / len(chart.profiles), _places(len(chart.profiles), height)
    hidden, last = _places(len(chart.hidden), height), len(ends[0]) - 1
    groups = list(zip(hidden, chart.hidden, strict=True))
    inputs = [(ends[0][min(i, last)], y) for y, (_, own) in groups for i in own]
    _links(axes, INPUTS, HIDDEN, list(dict.fromkeys(inputs)))
    _links(axes, HIDDEN, PROFILES - HALF_BOX, list(product(hidden, profiles)))
    _links(axes, PROFILES + HALF_BOX, OUTPUTS, list(product(profiles, ends[1])))
    _nodes(axes, HIDDEN, hidden, marker="o", color=ACCENT, markerfacecolor="white", markersize=19)
    for y, (units, _) in groups:
        if units:
            _label(axes, HIDDEN, y, str(units), ha="center", color=INK)
        else:
            axes.plot([HIDDEN - 0.06, HIDDEN + 0.06], [y + 0.06, y - 0.06], color=INK, lw=1)
    names = [abridge(name, 15, max(int(0.9 * room / LINE + 1e-6), 1)) for name in chart.profiles]
    tall = min(_tall(names), 0.9 * room)
    for y, name in zip(profiles, names, strict=True):
        _box(axes, PROFILES, y, 2 * HALF_BOX, tall, fc=TINT, ec=ACCENT, zorder=2.5)
        _label(axes, PROFILES, y, name, ha="center")


def _tall(names: Sequence[str]) -> float:
    """The height of the profiles' boxes."""
    return max(0.44, LINE * most_lines(names))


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
    look.setdefault("markersize", 5)
    axes.plot(np.full(len(places), x), places, linestyle="", **look)


def _label(axes: Axes, x: float, y: float, text: str, **look: Any) -> None:
    axes.text(x, y, text, va="center", size=8, linespacing=1.05, **look)


def _box(axes: Axes, x: float, y: float, width: float, height: float, **look: Any) -> None:
    corner = x - width / 2, y - height / 2
    style = "round,pad=0,rounding_size=0.07"
    axes.add_patch(FancyBboxPatch(corner, width, height, boxstyle=style, lw=0.8, **look))
