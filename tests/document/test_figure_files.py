"""Files are drawn in a quicker way, and must look as matplotlib alone would save them."""

import re
from io import BytesIO
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageChops

from latentia.document.charts import (
    Arrow,
    BarChart,
    Chart,
    Flows,
    HeatMap,
    LineChart,
    Panels,
    PathDiagram,
    Points,
    Series,
)
from latentia.document.drawing import draw, files_of

from fixtures.charts import examples

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

X = np.linspace(-2, 3, 20)
DOTS = np.random.default_rng(0).uniform(-2, 3, (2, 1200))
CENTRES = Points("p", *DOTS, landmarks=True)
SURFACE = HeatMap(X, X, np.outer(X, X), "x", "y", "z", (-6, 9), "a", [CENTRES])
BANDS = [Series("a", X**2, X**2 - 1, X**2 + 1), Series("b", -X)]
MOVES = np.array([[[0.7, 0.3], [0.1, 0.9]]])
CHARTS = examples("zh") | {
    "english": examples("en")["matrix"],
    "surfaces": Panels([SURFACE] * 2),
    "bands": LineChart(X, BANDS, "x", "y", zero_line=True, points=[Points("p", X)]),
    "slanted": LineChart([f"statement_{n}" for n in range(20)], BANDS, "x", "y\nz"),
    "tiny": LineChart([1, 2, 3], [Series("a", [1e-7, 3e-7, 2e-7])], "K", "y", marked_x=2),
    "huge": BarChart(["a", "☃"], [Series("a", [4e10, -1e10])], "x"),
    "flows": Flows(["T1", "T2"], ["a", "b"], np.array([[0.5, 0.5], [0.4, 0.6]]), MOVES),
    "paths": PathDiagram("xmy", [0, 1, 0], [Arrow(0, 1, ".3"), Arrow(1, 2, ".1", weak=True)]),
}


def saved(chart, format):
    draw(chart).savefig(buffer := BytesIO(), format=format)
    return buffer.getvalue()


def letters(svg):
    """Each glyph's name and place on the page, in points."""
    for group in ElementTree.fromstring(svg).iterfind(".//{*}g[@transform]"):
        steps = dict(re.findall(r"(\w+)\((.*?)\)", group.get("transform")))
        turn = np.exp(1j * np.radians(float(steps.get("rotate", 0))))
        origin, size = complex(*map(float, steps["translate"].split())), steps["scale"].split()[0]
        for use in group.iterfind("{*}use"):
            moved = re.findall(r"translate\(([^ )]*)", use.get("transform", "")) or [
                use.get("x", 0)
            ]
            place = origin + turn * float(size) * float(moved[0])
            yield use.get("{http://www.w3.org/1999/xlink}href"), place


def test_every_kind_of_chart_is_compared():
    assert {type(chart) for chart in CHARTS.values()} == set(get_args(Chart))


@pytest.mark.parametrize("kind", CHARTS)
def test_the_picture_is_matplotlibs(kind):
    files = files_of(CHARTS[kind], ["png"])["png"], saved(CHARTS[kind], "png")

    ours, theirs = (Image.open(BytesIO(file)).convert("RGB") for file in files)

    assert np.abs(np.subtract(ours.size, theirs.size)).max() <= 1
    # A line that moves by a pixel changes a square of 12 by 21 levels, and a lost tick by 64.
    assert np.max(ImageChops.difference(ours.reduce(12), theirs.reduce(12))) < 45


@pytest.mark.parametrize("kind", ["slanted", "biplot", "huge"])
def test_an_svg_defines_its_letters_and_has_them_where_matplotlib_does(kind):
    svg = files_of(CHARTS[kind], ["svg"])["svg"]

    ours, theirs = list(letters(svg)), list(letters(saved(CHARTS[kind], "svg")))

    assert len(ours) == len(theirs) > 10
    for name, place in ours:
        assert f'id="{name[1:]}"'.encode() in svg
        assert min(abs(place - at) for other, at in theirs if other == name) < 0.3


def test_a_pdf_has_its_text_in_an_embedded_font():
    pdf = files_of(CHARTS["lines"], ["pdf"])["pdf"]

    assert re.search(rb"/BaseFont /\w+\+NotoSansCJKsc", pdf)
    assert b"/ToUnicode" in pdf
    assert pdf.rstrip().endswith(b"%%EOF")
