"""How people move between classes from wave to wave."""

import re

import numpy as np
from matplotlib.patches import Patch

from latentia.document.charts import Flows
from latentia.document.drawing.layouts import Layout
from latentia.document.drawing.panels import COLOURS
from latentia.document.typesetting import abridge, widest_line

HEIGHT = 3.6  # inches
GAP, BAR = 0.035, 0.07  # between classes, and half a bar's width as a share of a step
LABELLED, MOST_LABELLED = 0.035, 8  # the least share, and the most waves, that get percentages


def draw_flows(chart: Flows, layout: Layout) -> None:
    """A band is as wide as the share of all people who make that move, in their origin's colour."""
    (axes,), (waves, k) = layout.panels(1, 1, HEIGHT), chart.shares.shape
    colours = [COLOURS[c % len(COLOURS)] for c in range(k)]
    tops = chart.shares.cumsum(axis=1) - chart.shares + GAP * np.arange(k)
    bar, along = min(BAR * (waves - 1) / 1.6, 0.3), np.linspace(0, 1, 40)
    eased = along**2 * (3 - 2 * along)
    for step, moves in enumerate(chart.transitions):
        flows = chart.shares[step][:, None] * moves
        leaving = tops[step][:, None] + flows.cumsum(axis=1) - flows
        arriving = tops[step + 1] + flows.cumsum(axis=0) - flows
        for origin, destination in np.argwhere(flows > 5e-4):
            start, end = leaving[origin, destination], arriving[origin, destination]
            edge = start + (end - start) * eased
            axes.fill_between(
                step + bar + along * (1 - 2 * bar),
                edge,
                edge + flows[origin, destination],
                facecolor=(colours[origin], 0.22 if origin == destination else 0.45),
                linewidth=0,
            )
    for (t, c), share in np.ndenumerate(chart.shares):
        axes.bar(t, share, 2 * bar, tops[t, c], color=colours[c], linewidth=0)
        if share >= LABELLED and waves <= MOST_LABELLED:
            middle, text = tops[t, c] + share / 2, f"{share:.0%}"
            axes.text(t, middle, text, ha="center", va="center", color="white", size=7.5)
    for c in range(k):  # numbers, since colours are lost in print
        axes.text(-bar, tops[0, c] + chart.shares[0, c] / 2, f"{c + 1} ", ha="right", va="center")
    axes.set(xlim=(-2 * bar, waves - 1 + bar), ylim=(1 + GAP * (k - 1), 0), yticks=[])
    axes.set_xticks(range(waves), [abridge(wave, 90 // waves) for wave in chart.waves])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    names = [
        abridge(name if str(c) in re.findall(r"[\d.%]+", name) else f"{c} {name}", 36)
        for c, name in enumerate(chart.names, 1)
    ]
    across = min(k, 100 // (widest_line(names) + 9))
    layout.finish(HEIGHT + layout.legend([Patch(fc=c) for c in colours], names, across))
