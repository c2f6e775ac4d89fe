"""Charts drawn for print: as wide as a page of text, and readable in greyscale."""

from collections.abc import Callable, Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latentia.document import charts
from latentia.document.charts import Chart, Format
from latentia.document.drawing.biplot import draw_biplot
from latentia.document.drawing.canvas import Canvas, house_style
from latentia.document.drawing.flows import draw_flows
from latentia.document.drawing.formats import WRITERS
from latentia.document.drawing.item_map import draw_item_map
from latentia.document.drawing.layouts import GivenAxes, Layout, NewFigure, RecordedFigure
from latentia.document.drawing.links import draw_links
from latentia.document.drawing.panels import draw_panels
from latentia.document.drawing.paths import draw_paths
from latentia.document.drawing.rbf_lpa import draw_rbf_lpa
from latentia.document.drawing.stacked import draw_stacked

PAINTERS: dict[type, Callable[[Any, Layout], None]] = {
    charts.BarChart: draw_panels,
    charts.Biplot: draw_biplot,
    charts.Flows: draw_flows,
    charts.HeatMap: draw_panels,
    charts.ItemMap: draw_item_map,
    charts.LineChart: draw_panels,
    charts.LinkDiagram: draw_links,
    charts.RBFLPADiagram: draw_rbf_lpa,
    charts.PathDiagram: draw_paths,
    charts.Panels: draw_panels,
    charts.StackedBars: draw_stacked,
}


def draw(chart: Chart) -> Canvas:
    """A new matplotlib figure of the chart, free to be changed and saved."""
    with house_style():
        PAINTERS[type(chart)](chart, layout := NewFigure())
    return layout.figure


def draw_on(chart: Chart, ax: Axes | Iterable[Axes]) -> Figure:
    """Draw on the user's axes, one for each panel, and return their figure."""
    with house_style():
        PAINTERS[type(chart)](chart, layout := GivenAxes(ax))
    figure = layout.axes[0].get_figure(root=True)
    assert figure is not None
    return figure


def files_of(chart: Chart, formats: Iterable[Format]) -> dict[Format, bytes]:
    """The chart is laid out and drawn once for all of them."""
    with house_style():
        PAINTERS[type(chart)](chart, layout := RecordedFigure())
        recorder, size = layout.record(), layout.figure.get_size_inches()
        return {format: WRITERS[format](recorder, *size) for format in formats}
