"""How each class answers items with more than two categories."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from rich.cells import cell_len

from latentia.document.charts import StackedBars
from latentia.document.drawing.canvas import WIDTH
from latentia.document.drawing.layouts import Layout
from latentia.document.typesetting import abridge, most_lines, stack_labels, widest_line, wrap

LETTERS_PER_INCH = 19  # at 7 points
MOST_ABREAST = 6
TALLEST, LINE = 7.2, 0.135  # inches
CORNERS = np.array([[0, -0.39], [1, -0.39], [1, 0.39], [0, 0.39]])  # of a bar, in widths and rows


def draw_stacked(chart: StackedBars, layout: Layout) -> None:
    """Shades run from light to dark, so the order of the answers survives printing in grey."""
    n_rows = -(-len(chart.titles) // MOST_ABREAST)
    n_columns = -(-len(chart.titles) // n_rows)
    labels = stack_labels(chart.labels, 32, int(TALLEST / LINE / n_rows))
    letters = (WIDTH * LETTERS_PER_INCH - 1.3 * widest_line(labels) - 8) / n_columns - 3
    pitch = min(max(LINE * most_lines(labels) + 0.03, 0.22), TALLEST / len(labels) / n_rows)
    alike = all(list(levels) == list(chart.levels[0]) for levels in chart.levels)
    titles = [_title(title, letters * 0.9) for title in chart.titles]
    height = n_rows * (0.8 + LINE * max(most_lines(titles) - 2, 0) + pitch * len(labels))

    panels = layout.panels(len(titles), n_columns, height)
    marks: dict[str, str] = {}
    for index, (title, shares) in enumerate(zip(titles, chart.shares, strict=True)):
        axes = panels[index]
        bars = [
            (row, left, share, shade, level)
            for row, (levels, parts) in enumerate(zip(chart.levels, shares, strict=True))
            for left, share, shade, level in zip(
                np.cumsum(parts) - parts, parts, _shades(len(levels)), levels, strict=True
            )
        ]
        rows, lefts, widths, shades, _ = zip(*bars, strict=True)
        corners = np.c_[lefts, rows][:, None] + CORNERS * np.c_[widths, np.ones(len(bars))][:, None]
        axes.add_collection(PolyCollection(list(corners), fc=shades, ec="0.25", lw=0.3))
        for row, left, share, shade, level in () if alike else bars:
            if text := _in_bar(level, share * letters - 0.5, max(int(pitch / LINE), 1), marks):
                written = axes.text(left + share / 2, row, text, ha="center", va="center", size=6.5)
                written.set(color="white" if shade[1] < 0.6 else "black", in_layout=False)
        axes.set_title(title, size=8)
        axes.set(xlim=(0, 1), ylim=(len(labels) - 0.5, -0.5))
        axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        shown = labels if index % n_columns == 0 else []
        axes.set_yticks(range(len(shown)), shown, linespacing=1.05)
        axes.tick_params(axis="y", length=0)
        axes.set_xlabel(chart.x_label)
    if alike:
        height += _add_legend(layout, chart.levels[0], shaded=True)
    elif marks:
        height += _add_legend(layout, [f"{mark} {name}" for name, mark in marks.items()])
    layout.finish(height)


def _title(title: str, letters: float) -> str:
    """The share in brackets gets a line of its own, if it does not fit beside the name."""
    parts = re.split(r" ?(?=[(（][^(（]*$)", title, maxsplit=1)
    lines = [title] if cell_len(title) <= letters else filter(None, parts)
    return "\n".join(abridge(line, max(letters, 10)) for line in lines)


def _in_bar(level: str, letters: float, n_lines: int, marks: dict[str, str]) -> str:
    """An answer's whole name if it fits, or else a mark, which is added to those for the legend."""
    lines = wrap(level, letters)
    words_fit = all(len(word) <= letters for word in level.split() if word.isascii())
    if words_fit and len(lines) <= n_lines and widest_line(lines) <= letters:
        return "\n".join(lines)
    mark = marks.get(level, f"[{len(marks) + 1}]")
    return marks.setdefault(level, mark) if len(mark) <= letters else ""


def _add_legend(layout: Layout, levels: Sequence[str], shaded: bool = False) -> float:
    """Return its height in inches."""
    names = [abridge(level, 36) for level in levels]
    keys = [Patch(fc=shade, ec="0.25", lw=0.3, visible=shaded) for shade in _shades(len(names))]
    across = min(len(names), 100 // (widest_line(names) + 9))
    return layout.legend(keys, names, across)


def _shades(count: int) -> list[Any]:
    return [tuple(shade) for shade in colormaps["Blues"](np.linspace(0.1, 0.9, count))]
