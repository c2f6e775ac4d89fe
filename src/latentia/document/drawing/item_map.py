"""The person-item map, which shows whether the items lie where the people are."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator, PercentFormatter

from latentia.document.charts import ItemMap
from latentia.document.drawing.canvas import ACCENT
from latentia.document.drawing.layouts import Layout
from latentia.document.typesetting import most_lines, stack_labels

PEOPLE, TALLEST, LINE = 1.2, 6.6, 0.14  # inches
MARGIN = 3.0  # how far beyond the people a threshold may lie before it is drawn at the edge


def draw_item_map(chart: ItemMap, layout: Layout) -> None:
    count, edges = len(chart.labels), np.array(chart.edges, dtype=float)
    labels = stack_labels(chart.labels, 36, int(TALLEST / LINE))
    pitch = min(max(0.22, LINE * most_lines(labels)), TALLEST / count)
    size = min(8, 62 * pitch)
    people, items = layout.stack([PEOPLE, count * pitch], margin=0.7)
    shares = np.array(chart.shares, dtype=float)
    people.bar(
        edges[:-1], shares, np.diff(edges), align="edge", fc=(ACCENT, 0.5), ec="white", lw=0.5
    )
    people.set_title(chart.people_label, loc="left")
    people.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    people.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))

    counts = [len(given) for given in chart.thresholds]
    rows, exact = (
        np.repeat(range(count), counts),
        np.array([t for given in chart.thresholds for t in given], dtype=float),
    )
    places = exact.clip(edges[0] - MARGIN, edges[-1] + MARGIN)
    spans = [np.c_[places, rows][rows == row] for row in range(count)]
    items.add_collection(LineCollection(spans, colors="0.6", linewidths=0.8, zorder=1.8))
    numbered = (np.repeat(counts, counts) > 1) & (places == exact)
    for marker, chosen in ("o", places == exact), (">", exact > places), ("<", exact < places):
        shown = chosen & ~numbered
        items.plot(places[shown], rows[shown], marker, ms=0.7 * size, color=ACCENT)
    items.plot(places[numbered], rows[numbered], "o", ms=1.25 * size, color=ACCENT, mfc="white")
    numbers = np.concatenate([np.arange(n) + 1 for n in counts])
    look: dict[str, Any] = {"ha": "center", "va": "center_baseline", "in_layout": False}
    for place, row, number in zip(places[numbered], rows[numbered], numbers[numbered], strict=True):
        items.text(place, row, str(number), size=0.8 * size, **look)
    items.set_yticks(range(count), labels, size=size, linespacing=1.05)
    items.set_ylim(count - 0.4, -0.6)
    items.set_xlabel(chart.x_label)
    items.xaxis.grid(visible=True)
    ends = *people.get_xlim(), *items.get_xlim()
    for axes in (people, items):  # the user's axes may not share their scale
        axes.set_xlim(min(ends), max(ends))
    layout.finish()
