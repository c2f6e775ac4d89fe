"""Path diagrams, in black on white as journals print them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse, FancyArrowPatch, Rectangle

from latentia.document.charts import Arrow, PathDiagram
from latentia.document.drawing.canvas import INK, WIDTH
from latentia.document.drawing.layouts import Layout
from latentia.document.drawing.path_places import label_places, places_along_paths
from latentia.document.typesetting import abridge, most_lines, widest_line
from latentia.engine.protocols import Floats

TALLEST, PITCH, LETTER, LINE, ARC_ROOM = 8.2, 0.3, 0.062, 0.14, 1.9  # inches
RIGHT = np.array([1.0, 0.0])
BACKED = {"boxstyle": "square,pad=0.1", "fc": "white", "ec": "none"}


class Nodes(NamedTuple):
    """Their centres, and half their widths and heights."""

    centres: Floats
    halves: Floats
    texts: Sequence[str]
    size: float  # of the type


def draw_paths(chart: PathDiagram, layout: Layout) -> None:
    nodes = _in_a_column(chart) if chart.measurement else _along_paths(chart)
    centres, halves = nodes.centres, nodes.halves
    centres[:, 1] += 0.12 - (centres - halves)[:, 1].min()
    axes = layout.diagram((centres + halves)[:, 1].max() + 0.12)
    for centre, half, text, is_latent in zip(
        centres, halves, nodes.texts, chart.latent, strict=True
    ):
        style: dict[str, Any] = {"fc": "white", "ec": INK, "lw": 0.8, "zorder": 2}
        axes.add_patch(
            Ellipse(centre, *2 * half, **style)
            if is_latent
            else Rectangle(centre - half, *2 * half, **style)
        )
        _write(axes, centre, text, size=nodes.size, linespacing=1.1)

    ends = np.array([_ends(chart, nodes, path) for path in chart.paths]).reshape(-1, 2, 2)
    for path, (tail, head) in zip(chart.paths, ends, strict=True):
        _arrow(axes, tail, head, path.weak)
    sizes = (
        np.array([[LETTER * (len(path.text) + 0.5), LINE] for path in chart.paths])
        * nodes.size
        / 17
    )
    wanted = [
        0.68 if chart.measurement and not chart.latent[path.target] else 0.5 for path in chart.paths
    ]
    for path, place in zip(
        chart.paths, label_places(ends, sizes, wanted, centres, halves), strict=True
    ):
        _write(axes, place, path.text, size=nodes.size - 0.5, bbox=BACKED)
    _arcs(axes, chart, nodes)
    if chart.measurement:
        _residuals(axes, chart, nodes)


def _in_a_column(chart: PathDiagram) -> Nodes:
    """Factors stand left of their items, and higher ones further left. A general one goes right."""
    is_latent = np.array(chart.latent)
    (items,), (factors,) = np.nonzero(~is_latent), np.nonzero(is_latent)
    pitch, general = min(PITCH, TALLEST / len(items)), _general(chart)
    texts = [
        abridge(text, 12, 2) if latent else abridge(text, 22, 1)
        for text, latent in zip(chart.labels, is_latent, strict=True)
    ]
    half = max(LETTER * widest_line(texts[i] for i in items) / 2 + 0.07, 0.25)
    halves = np.where(is_latent[:, None], [0.5, min(0.27, 0.95 * pitch)], [half, 0.39 * pitch])
    centres, column = np.zeros((len(texts), 2)), WIDTH - half - (1.0 if general is None else 2.3)
    below = {f: [path.target for path in chart.paths if path.source == f] for f in factors}
    higher = [f for f in factors if is_latent[below[f]].any()]
    centres[items] = np.column_stack([np.full(len(items), column), pitch * np.arange(len(items))])
    for f in sorted(factors, key=lambda factor: factor in higher):
        left = column - half - (1.9 if general is None else 1.6)
        x = WIDTH - 0.6 if f == general else 0.75 if f in higher else left
        centres[f] = x, centres[below[f] or items, 1].mean()
    for x in np.unique(centres[factors, 0]):  # factors of the same items would cover each other
        stacked = sorted((f for f in factors if centres[f, 0] == x), key=lambda f: centres[f, 1])
        for upper, lower in pairwise(stacked):
            centres[lower, 1] = max(centres[lower, 1], centres[upper, 1] + 2.2 * halves[lower, 1])
    # Into the middle of the page, with room for the arcs on either side.
    arcs = {bool(is_latent[arc.source]) for arc in chart.covariances}
    for_arcs = 0 if True not in arcs else 0.25 if higher else ARC_ROOM
    left = (centres - halves)[:, 0].min() - for_arcs
    right = (centres + halves)[:, 0].max() + (general is None) * (0.6 + 1.1 * (False in arcs))
    centres[:, 0] += max((WIDTH - left - right) / 2, 0.1 - left if higher else min(0.1 - left, 0))
    return Nodes(centres, halves, texts, min(8.5, 46 * pitch))


def _general(chart: PathDiagram) -> int | None:
    """The factor of all items, if they have others too."""
    items = {i for i, latent in enumerate(chart.latent) if not latent}
    reached = {
        p.source: {q.target for q in chart.paths if q.source == p.source} for p in chart.paths
    }
    return next((f for f, own in reached.items() if own == items and len(reached) > 1), None)


def _along_paths(chart: PathDiagram) -> Nodes:
    layers, heights = places_along_paths(
        len(chart.labels), [(p.source, p.target) for p in chart.paths]
    )
    count = layers.max() + 1
    letters, remarks = 16 if count < 5 else 10, chart.remarks or [""] * len(layers)
    texts = [
        "\n".join(filter(None, (*(abridge(line, letters, 2) for line in t.split("\n")), r)))
        for t, r in zip(chart.labels, remarks, strict=True)
    ]
    box = np.array(
        [max(LETTER * widest_line(texts) / 2 + 0.08, 0.42), LINE * most_lines(texts) / 2 + 0.09]
    )
    halves = np.where(np.array(chart.latent)[:, None], box * [1.12, 1.3], box)
    first = halves[:, 0].max() + (0.75 if chart.covariances else 0.15)
    xs = np.linspace(first, WIDTH - halves[:, 0].max() - 0.15, max(count, 2))[layers]
    return Nodes(
        np.column_stack([xs, heights * max(halves[:, 1].max() + 0.2, 0.5)]), halves, texts, 8.5
    )


def _ends(chart: PathDiagram, nodes: Nodes, path: Arrow) -> Floats:
    """On the two outlines. An item takes its arrows in the middle of a side."""

    def outline(node: int, towards: Floats) -> Floats:
        reach = np.abs((towards - nodes.centres[node]) / nodes.halves[node])
        length = np.hypot(*reach) if chart.latent[node] else reach.max()
        return nodes.centres[node] + (towards - nodes.centres[node]) / length

    source, target = nodes.centres[[path.source, path.target]]
    if chart.measurement and not chart.latent[path.target]:
        head = target + np.sign(source - target) * nodes.halves[path.target] * RIGHT
    else:
        head = outline(path.target, source)
    return np.array([outline(path.source, head), head])


def _write(axes: Axes, at: Floats, text: str, align: str = "center", **style: Any) -> None:
    axes.text(at[0], at[1], text, ha=align, va="center", **style)


def _arrow(axes: Axes, tail: Floats, head: Floats, weak: bool = False, bend: float = 0) -> None:
    style: dict[str, Any] = {
        "color": INK,
        "lw": 0.7,
        "shrinkA": 0,
        "shrinkB": 0,
        "mutation_scale": 7,
        "zorder": 1,
    }
    if weak:  # a dashed outline would spoil the head
        near = head + (tail - head) * 0.06 / np.hypot(*(tail - head))
        axes.plot(*np.transpose([tail, near]), color=INK, lw=0.7, dashes=(4, 3), zorder=1)
        tail = near
    shape: dict[str, Any] = {
        "arrowstyle": "<|-|>" if bend else "-|>",
        "connectionstyle": f"arc3,rad={bend}",
    }
    axes.add_patch(FancyArrowPatch(tuple(tail), tuple(head), **shape, **style))


def _arcs(axes: Axes, chart: PathDiagram, nodes: Nodes) -> None:
    """Covariances bulge to the left, but those of items and of outcomes to the right."""
    centres, targets, taken = nodes.centres, {path.target for path in chart.paths}, []
    spans = [abs(centres[arc.source, 1] - centres[arc.target, 1]) for arc in chart.covariances]
    for span, arc in sorted(zip(spans, chart.covariances, strict=True), key=lambda pair: pair[0]):
        side, pair = (
            1 if arc.source in targets else -1,
            sorted((arc.source, arc.target), key=lambda n: centres[n, 1]),
        )
        top, bottom = centres[pair] + nodes.halves[pair] * [side, 0]
        if side > 0 and chart.measurement:
            top, bottom = top + 0.55 * RIGHT, bottom + 0.55 * RIGHT
        room = np.clip(top[0] if side < 0 else WIDTH - top[0], 0.32, ARC_ROOM) - 0.22
        if span < 0.1:
            continue
        bulge = max(room * (span / max(spans)) ** 1.4, 0.2) if max(spans) > 1 else min(room, 0.3)
        _arrow(axes, top, bottom, bend=-side * 2 * bulge / span)
        # Along the curve from its middle, to the first place that no other text has.
        curve = [
            top + t * (bottom - top) + [side * bulge * 4 * t * (1 - t), 0]
            for t in (0.5, 0.4, 0.6, 0.3, 0.7)
        ]
        free = (
            at for at in curve if all((np.abs(at - other) > [0.36, LINE]).any() for other in taken)
        )
        taken.append(next(free, curve[0]))
        _write(axes, taken[-1], arc.text, size=nodes.size - 0.5, bbox=BACKED)


def _residuals(axes: Axes, chart: PathDiagram, nodes: Nodes) -> None:
    for node, remark in enumerate(chart.remarks if _general(chart) is None else ()):
        if remark and not chart.latent[node]:
            edge = nodes.centres[node] + [nodes.halves[node, 0], 0]
            _arrow(axes, edge + 0.2 * RIGHT, edge)
            _write(axes, edge + 0.24 * RIGHT, remark, "left", size=nodes.size - 0.5)
