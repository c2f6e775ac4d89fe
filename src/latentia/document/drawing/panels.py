"""Lines, bars and heat maps, alone or as panels with one legend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from latentia.document.blocks import fixed, plain
from latentia.document.charts import (
    BarChart,
    HeatMap,
    LineChart,
    Panels,
    Points,
    Positions,
    Series,
    Values,
)
from latentia.document.drawing.canvas import ACCENT, WIDTH
from latentia.document.drawing.layouts import Layout
from latentia.document.typesetting import abridge, most_lines, stack_labels, widest_line, wrap

LETTERS_PER_INCH = 17  # at 8 points; a Chinese character counts as two
LINE = 0.15  # inches from one line of such text to the next
PAGE = 60  # lines of row labels that fit on a page

# Okabe and Ito's colours without their yellow, then three of Paul Tol's. Markers and dashes repeat
# at other periods, so no two series look alike even in grey.
COLOURS = [ACCENT, "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9"]
COLOURS += ["#882255", "#999933", "#332288"]
MARKERS = "os^DvPX<>*h"
DASHES = [(), (4, 1.6), (1, 1.3), (5, 1.4, 1, 1.4), (9, 2), (3, 1.2, 1, 1.2, 1, 1.2), (2, 3)]
HATCHES = ["", "////", "xxxx", "||||", "\\\\\\\\", "++++", "...."]  # dots take 250 kB in SVG
LARGEST_AREA = 90  # of a dot, in square points
TICKS = MaxNLocator(5, steps=[1, 2, 5, 10])  # of a surface's colour bar


def draw_panels(chart: Panels | LineChart | BarChart | HeatMap, layout: Layout) -> None:
    """A chart on its own is a single panel."""
    charts = chart.charts if isinstance(chart, Panels) else [chart]
    # Rows of labels need width, so such panels stand at most two abreast.
    curves = all(not isinstance(c, BarChart) and not _labelled(c.x) for c in charts)
    # Maps on one scale share its colour bar, which leaves room for three of them.
    scales = {(c.limits, c.value_label) if isinstance(c, HeatMap) else (None, "") for c in charts}
    shared = curves and len(scales) == 1 and all(limits for limits, _ in scales)
    n_columns = min(len(charts), 3 if curves and len(charts) > (2 if shared else 4) else 2)
    n_rows = math.ceil(len(charts) / n_columns)

    panels = layout.panels(len(charts), n_columns)
    painter = _Painter(layout.panel_width(n_columns), len(charts) if shared else 1, n_rows)
    height = max(map(painter.paint, panels, charts))
    layout.finish(n_rows * height + painter.add_legend(layout))


@dataclass
class _Painter:
    """Paints panels of one width. Each method returns the height that it needs, in inches."""

    width: float
    maps_to_a_bar: int
    n_rows: int  # of panels
    legend: dict[tuple[str, int], Any] = field(default_factory=dict)
    maps: list[tuple[Axes, str]] = field(default_factory=list)  # that wait for a colour bar

    def paint(self, axes: Axes, chart: LineChart | BarChart | HeatMap) -> float:
        axes.set_title(self._caption(chart.title))
        x_label = self._caption(chart.x_label)
        title = max(most_lines([axes.get_title()]), 2) * LINE if chart.title else 0
        captions = title + max(most_lines([x_label]) - 2, 0) * LINE
        for points in getattr(chart, "points", ()):
            self.legend[points.name, -1] = _draw_points(axes, points)
        match chart:
            case LineChart():
                return self._lines(axes, chart) + captions
            case BarChart():
                return self._bars(axes, chart) + captions
            case HeatMap():
                return self._heat_map(axes, chart) + captions

    def add_legend(self, layout: Layout) -> float:
        names = [abridge(name, 84) for name, _ in self.legend]
        if len(names) < 2:
            return 0
        widest = widest_line(names)
        n_rows = math.ceil(len(names) / max(int(WIDTH * LETTERS_PER_INCH / (widest + 11)), 1))
        return layout.legend(list(self.legend.values()), names, math.ceil(len(names) / n_rows))

    def _lines(self, axes: Axes, chart: LineChart) -> float:
        labelled = _labelled(chart.x)
        smooth = not labelled and not all(isinstance(x, Integral) for x in chart.x)
        places = np.arange(len(chart.x)) if labelled else _floats(chart.x)
        # Whole questions cannot be read along the bottom, so the profiles then run downwards.
        sideways = labelled and self._labels_across(chart.x) is None
        along, up = (axes.yaxis, axes.xaxis) if sideways else (axes.xaxis, axes.yaxis)
        order = -1 if sideways else 1

        # Error bars stand slightly apart, or they would hide each other.
        dodge = labelled and any(series.lower is not None for series in chart.series)
        step = min(0.05, 0.4 / len(chart.series)) if dodge else 0
        for index, series in enumerate(chart.series):
            key, n = self._legend_entry(chart.series, index)
            colour = COLOURS[n % len(COLOURS)]
            x = places + step * (index - (len(chart.series) - 1) / 2)
            (self.legend[key],) = axes.plot(
                *(x, _floats(series.y))[::order],
                color=colour,
                dashes=DASHES[n % len(DASHES)],
                linewidth=1.3,
                marker=MARKERS[n % len(MARKERS)],
                markersize=0 if smooth and len(chart.series) == 1 else 4.5,
                markerfacecolor="white" if n % 2 else colour,
                markevery=(0.03 * n, 0.3) if smooth and len(x) > 12 else None,
            )
            if (ends := _interval(series)) and smooth:
                axes.fill_between(x, *ends, color=colour, alpha=0.15, linewidth=0)
            elif ends:
                (axes.hlines if sideways else axes.vlines)(x, *ends, color=colour, linewidth=0.8)

        along.set_label_text(self._caption(chart.x_label))
        up.set_label_text(self._caption(chart.y_label, None if sideways else 0.6))
        up.grid(visible=True)
        if chart.zero_line:
            (axes.axvline if sideways else axes.axhline)(0, color="0.45", linewidth=0.7, zorder=1)
        if chart.diagonal:
            axes.axline((0, 0), slope=1, color="0.6", linewidth=0.8, dashes=(4, 3), zorder=1)
        if chart.y_range:
            low, high = chart.y_range
            margin = 0.03 * (high - low)  # a marker on the limit is not cut in half
            (axes.set_xlim if sideways else axes.set_ylim)(low - margin, high + margin)
        if (mark := chart.marked_x) is not None:
            place = list(chart.x).index(mark) if isinstance(mark, str) else mark
            (axes.axhline if sideways else axes.axvline)(place, color="0.87", lw=12, zorder=0.4)

        height = 0.9 + 0.42 * self.width
        if sideways:
            return max(self._label_rows(axes, chart.x), height)
        if labelled:
            axes.set_xlim(-0.5, len(places) - 0.5)
            return height + self._label_columns(axes, chart.x)
        if not smooth and len(places):
            axes.set_xlim(places.min() - 0.4, places.max() + 0.4)
            along.set_major_locator(MaxNLocator(int(3 * self.width), integer=True, min_n_ticks=1))
        return height

    def _bars(self, axes: Axes, chart: BarChart) -> float:
        thickness = 0.7 / max(len(chart.series), 1)
        for index, series in enumerate(chart.series):
            key, n = self._legend_entry(chart.series, index)
            y = np.arange(len(chart.labels)) + thickness * (index - (len(chart.series) - 1) / 2)
            self.legend[key] = axes.barh(
                y,
                _floats(series.y),
                thickness,
                facecolor=(COLOURS[n % len(COLOURS)], 0.6),
                edgecolor="0.15",
                linewidth=0.4,
                hatch=HATCHES[n % len(HATCHES)],
            )
            if ends := _interval(series):
                axes.hlines(y, *ends, color="black", linewidth=0.9)
        axes.axvline(0, color="black", linewidth=0.7)
        axes.xaxis.grid(visible=True)
        axes.set_xlabel(self._caption(chart.x_label))
        return self._label_rows(axes, chart.labels, 0.12 * len(chart.series))

    def _heat_map(self, axes: Axes, chart: HeatMap) -> float:
        values = np.ma.masked_invalid([_floats(row) for row in chart.values])
        low, high = chart.limits or ((values.min(), values.max()) if values.count() else (0, 1))
        signed = low < 0 < high and _labelled(chart.x)
        if signed:
            low, high = -max(-low, high), max(-low, high)
        x, y = (np.arange(len(v)) if _labelled(v) else _floats(v) for v in (chart.x, chart.y))
        # Only a matrix may have two hues: in grey, its printed numbers tell the signs apart.
        shades = "RdBu_r" if signed else "Blues" if _labelled(chart.x) else "viridis"
        surface = not _labelled(chart.x) and not _labelled(chart.y)
        # As vectors, the cells of a surface would show seams.
        raster = surface or values.size > 900
        edges = _edges(x), _edges(y)
        mesh = axes.pcolormesh(*edges, values, cmap=shades, vmin=low, vmax=high, rasterized=raster)
        if surface and min(values.shape) > 2 and low < high:
            # Shades alone cannot be read off in grey. The lines lie at the colour bar's ticks.
            axes.contour(x, y, values, TICKS.tick_values(low, high), colors="w", linewidths=0.6)
        axes.set_xlabel(self._caption(chart.x_label))
        if not self.maps or self.maps[-1][1] != chart.y_label or len(self.maps) % 3 == 0:
            axes.set_ylabel(self._caption(chart.y_label, 0.6 if self.maps_to_a_bar == 1 else 0.8))
        self.maps.append((axes, chart.y_label))
        if len(self.maps) == self.maps_to_a_bar:
            owners, self.maps = [owner for owner, _ in self.maps], []
            ticks = TICKS.tick_values(low, high) if surface else None
            scale = axes.figure.colorbar(mesh, ax=owners, aspect=30, pad=0.03, ticks=ticks)
            scale.set_label(self._caption(chart.value_label, 0.6))

        height = self._label_rows(axes, chart.y, 0.26) if _labelled(chart.y) else 0.7 * self.width
        height = max(height, 1.9) if self.maps_to_a_bar > 1 else height
        if _labelled(chart.x):
            height += self._label_columns(axes, chart.x, share=0.55)
        size = min(8, 15 * self.width / len(x))
        if _labelled(chart.x) and _labelled(chart.y) and size >= 4.5:
            for (row, column), value in np.ndenumerate(values.filled(np.nan)):
                dark = np.isfinite(value) and np.dot(mesh.to_rgba(value)[:3], [0.3, 0.6, 0.1]) < 0.5
                text = axes.text(column, row, str(fixed(value)), ha="center", va="center")
                text.set(color="white" if dark else "black", size=size, in_layout=False)
        return height

    def _legend_entry(self, series: Sequence[Series], index: int) -> tuple[tuple[str, int], int]:
        """A series' legend key and style number. Namesakes within one chart stay distinct."""
        name = series[index].name
        key = name, sum(earlier.name == name for earlier in series[:index])
        self.legend.setdefault(key, None)
        return key, [entry for entry in self.legend if entry[1] >= 0].index(key)  # points have -1

    def _caption(self, text: str, share: float | None = None) -> str:
        return abridge(text, (share or 0.75) * self.width * LETTERS_PER_INCH, 4)

    def _labels_across(self, labels: Positions, share: float = 0.88) -> dict[str, Any] | None:
        """How labels fit along the bottom: level, or slanted, or not without cutting them."""
        texts = [plain(str(label)) for label in labels]
        room = share * self.width * LETTERS_PER_INCH / len(texts) - 1
        words = [word for text in texts for word in text.split() if word.isascii()]
        level = [wrap(text, room) for text in texts]
        n_lines = max(map(len, level))
        if all(len(word) <= room for word in words) and n_lines <= (3 if room >= 8 else 1):
            return {"labels": ["\n".join(lines) for lines in level]}
        if max(map(cell_len, texts)) <= 20 and room >= 1:
            return {"labels": texts, "rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        return None

    def _label_columns(self, axes: Axes, labels: Positions, share: float = 0.88) -> float:
        texts = stack_labels(list(map(str, labels)), 32, int(share * self.width / LINE))
        upright = {"labels": texts, "rotation": 90}
        look: dict[str, Any] = self._labels_across(labels, share) or upright
        axes.set_xticks(range(len(labels)), **look)
        if "rotation" in look:
            longest = widest_line(look["labels"]) / LETTERS_PER_INCH
            return longest * math.sin(math.radians(look["rotation"]))
        return LINE * max(label.count("\n") for label in look["labels"])

    def _label_rows(self, axes: Axes, labels: Positions, least: float = 0) -> float:
        # As many lines each as let the chart fit on a page, and two even among many panels.
        room = min(PAGE, max(PAGE // self.n_rows, 2 * len(labels)))
        texts = stack_labels(list(map(str, labels)), 0.42 * self.width * LETTERS_PER_INCH, room)
        axes.set_yticks(range(len(texts)), texts, linespacing=1.05)
        axes.set_ylim(len(texts) - 0.5, -0.5)
        pitch = max(0.135 * most_lines(texts), 0.2 if 2 * len(texts) <= PAGE else LINE)
        return 0.7 + max(len(texts) * max(pitch, least), 0.8)


def _draw_points(axes: Axes, points: Points) -> Any:
    """Return the artist, for the legend. Many marks shrink, so that they hide little."""
    x = np.asarray(points.x, dtype=float)
    if points.y is None:
        along_the_foot = axes.get_xaxis_transform()
        y = np.full(len(x), 0.02)
        return axes.scatter(x, y, 16, "black", marker="^", linewidths=0, transform=along_the_foot)
    y, many = np.asarray(points.y, dtype=float), len(x) > 1000
    if points.landmarks:
        area = np.clip(2000 / max(len(x), 1), 1.5, 16)
        look: dict[str, Any] = {"facecolors": "w", "edgecolors": "k", "linewidths": area / 30}
        return axes.scatter(x, y, area, rasterized=many, clip_on=False, zorder=3, **look)
    areas = np.full(len(x), 16.0)
    if points.counts is not None:
        counts = np.asarray(points.counts, dtype=float)
        areas = np.maximum(counts * min(LARGEST_AREA / counts.max(), 12), 2)
    return axes.scatter(x, y, areas, color="0.2", alpha=0.55, linewidths=0, rasterized=many)


def _labelled(positions: Positions) -> bool:
    return any(isinstance(position, str) for position in positions)


def _edges(centres: np.ndarray) -> np.ndarray:
    """Halfway between the cells. Left to matplotlib, a single row or column has no width."""
    halves = np.diff(centres) / 2 if len(centres) > 1 else np.array([0.5])
    return np.r_[centres[0] - halves[0], centres + np.r_[halves[: len(centres) - 1], halves[-1]]]


def _floats(values: Values | Positions) -> np.ndarray:
    floats = np.array(values, dtype=float)
    return np.where(np.isfinite(floats), floats, np.nan)


def _interval(series: Series) -> tuple[np.ndarray, np.ndarray] | None:
    if series.lower is None or series.upper is None:
        return None
    return _floats(series.lower), _floats(series.upper)
