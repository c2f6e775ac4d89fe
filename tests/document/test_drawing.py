import subprocess
import sys
from dataclasses import replace
from hashlib import sha256
from io import BytesIO
from itertools import pairwise
from typing import get_args

import matplotlib
import numpy as np
import pytest
from PIL import Image

from latentia.document.charts import (
    Arrow,
    BarChart,
    Chart,
    Flows,
    HeatMap,
    LineChart,
    Panels,
    PathDiagram,
    Series,
)
from latentia.document.drawing import PAINTERS, draw
from latentia.document.figure_files import chart_bytes

# A missing glyph and a collapsed layout are both only warnings in matplotlib.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAMES = ["_low", "自尊 $_{x$", "$a$ <b>"]
PROFILES = LineChart(NAMES, [Series(name, [n, 1, None]) for n, name in enumerate(NAMES)])


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_every_kind_of_chart_has_a_painter():
    assert set(PAINTERS) == set(get_args(Chart))


def test_names_stay_as_typed():
    figure = draw(PROFILES)

    assert legend(figure) == NAMES
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == NAMES
    assert figure._repr_png_()[0].startswith(b"\x89PNG")


def test_twelve_lines_differ_without_colour():
    figure = draw(LineChart(["a", "b"], [Series("same name", [n, n]) for n in range(12)]))

    looks = {
        (line.get_marker(), line.get_markerfacecolor() == "white") for line in figure.axes[0].lines
    }
    assert len(looks) == len(legend(figure)) == 12


def test_thirty_long_questions_are_all_legible():
    questions = [
        f"请根据您最近一个月的实际情况选择最符合的一项{'，' * 30}第{n}题" for n in range(30)
    ]
    figure = draw(LineChart(questions, [Series("a", range(30), range(30), range(1, 31))]))

    labels = figure.axes[0].get_yticklabels()
    boxes = [label.get_window_extent() for label in labels]
    assert len({label.get_text() for label in labels}) == 30
    assert all(above.y0 >= below.y1 - 1 for above, below in pairwise(boxes))
    assert min(box.x0 for box in boxes) >= 0


@pytest.mark.parametrize("ks", [[3], [2, 3, 4]])
def test_criterion_plot_has_whole_ticks_and_marks_the_choice(ks):
    axes = draw(LineChart(ks, [Series("BIC", [9.5, None, 7][: len(ks)])], marked_x=3)).axes[0]

    low, high = axes.get_xlim()
    assert [tick for tick in axes.get_xticks() if low <= tick <= high] == ks
    assert np.asarray(axes.lines[-1].get_xdata()).tolist() == [3, 3]


def test_panels_share_one_legend_and_one_look_per_name():
    x = np.linspace(0, 1, 20)
    a, b = Series("a", x, x - 1, x + 1), Series("b", -x)

    figure = draw(Panels([LineChart(x, [a, b]), LineChart(x, [b])]))

    assert legend(figure) == ["a", "b"]
    assert figure.axes[0].lines[1].get_color() == figure.axes[1].lines[0].get_color()


@pytest.mark.parametrize(
    "chart",
    [
        BarChart(["a\x00", "b"], [Series("s", [1, None], [0, None], [np.inf, None])]),
        HeatMap(["a", "b"], ["c"], [[-0.5, None]]),
        HeatMap(["a"], ["b"], [[None]]),
        HeatMap([0.0, 1.0], [0.0, 1.0], np.ones((2, 2))),
        LineChart([1, 2], [Series("s", [None, None])]),
    ],
)
def test_gaps_and_constants_can_be_drawn(chart):
    assert b"<svg" in chart_bytes(chart, "svg")


def test_png_has_300_dpi_and_the_users_settings_neither_matter_nor_change():
    usual = chart_bytes(PROFILES, "png")
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight", "font.size": 30}):
        assert chart_bytes(replace(PROFILES), "png") == usual
        assert matplotlib.rcParams["font.size"] == 30
        assert matplotlib.rcParams["text.parse_math"]

    image = Image.open(BytesIO(usual))
    assert (round(image.info["dpi"][0]), image.width) == (300, 1890)


def test_same_bytes_in_a_process_that_knows_no_system_font():
    script = f"""
import hashlib, sys, matplotlib
from matplotlib.font_manager import fontManager as fonts
fonts.ttflist = [f for f in fonts.ttflist if f.fname.startswith(matplotlib.get_data_path())]
from latentia.document.charts import LineChart, Series
from latentia.document.figure_files import chart_bytes
chart = {PROFILES!a}
for kind in ["pdf", "svg", "png"]:
    print(hashlib.sha256(chart_bytes(chart, kind)).hexdigest())
assert "matplotlib.pyplot" not in sys.modules
"""
    command = [sys.executable, "-W", "error::UserWarning", "-c", script]
    there = subprocess.check_output(command, text=True).split()

    here = [sha256(chart_bytes(PROFILES, kind)).hexdigest() for kind in ["png", "svg", "pdf"]]
    assert there == here[::-1]
    assert b"NotoSansCJKsc" in chart_bytes(PROFILES, "svg")


@pytest.mark.parametrize("shape", [(3, 1), (1, 3), (1, 1), (2, 3)])
def test_the_cells_of_a_heat_map_fill_it_even_if_they_are_one_row_or_column(shape):
    rows, columns = shape
    chart = HeatMap(NAMES[:columns], NAMES[:rows], np.full(shape, 0.8), limits=(-1, 1))

    corners = draw(chart).axes[0].collections[0].get_coordinates()

    assert corners[0, :, 0].tolist() == [i - 0.5 for i in range(columns + 1)]
    assert corners[:, 0, 1].tolist() == [i - 0.5 for i in range(rows + 1)]


def test_higher_order_factors_keep_their_correlation_beside_correlated_items():
    paths = [Arrow(8 + i // 2, i) for i in range(8)] + [Arrow(12 + i // 2, 8 + i) for i in range(4)]
    arcs, latent = [Arrow(12, 13, "−.51"), Arrow(0, 4, "−.22")], [False] * 8 + [True] * 6

    figure = draw(PathDiagram("abcdefghABCDGH", latent, paths, arcs, measurement=True))

    boxes = {text.get_text(): text.get_window_extent() for text in figure.axes[0].texts}
    assert all(figure.bbox.count_contains(boxes[arc.text].corners()) == 4 for arc in arcs)


def test_the_legend_of_flows_numbers_a_class_whose_name_holds_other_digits():
    flows = Flows(["T1", "T2"], ["Under 18", "Class 2"], np.full((2, 2), 0.5), np.eye(2)[None])

    assert legend(draw(flows)) == ["1 Under 18", "Class 2"]
