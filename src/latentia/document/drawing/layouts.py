"""Where a chart's panels go: on a new figure of ours, or on axes that the user has made."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.text import Text

from latentia.document.drawing.canvas import DPI, FONTS, WIDTH, Canvas
from latentia.document.drawing.recording import POINTS, Recorder, RecordingCanvas
from latentia.document.drawing.rulers import replace_axes
from latentia.messages import SettingsError


class Layout(Protocol):
    """All sizes are in inches."""

    def panels(self, count: int, n_columns: int = 1, height: float | None = None) -> list[Axes]: ...

    def stack(self, heights: Sequence[float], margin: float) -> list[Axes]:
        """Panels above each other, on one horizontal scale."""

    def diagram(self, height: float) -> Axes:
        """Bare axes, on which places are measured from the top left."""

    def panel_width(self, n_columns: int) -> float: ...

    def legend(self, keys: Sequence[Any], names: Sequence[str], n_columns: int) -> float:
        """Add the legend of all panels, and return the height that it takes."""

    def finish(self, height: float | None = None) -> None: ...


class NewFigure:
    def __init__(self) -> None:
        self.figure = Canvas(dpi=100)

    def panels(self, count: int, n_columns: int = 1, height: float | None = None) -> list[Axes]:
        self._begin(height)
        n_rows = -(-count // n_columns)
        return [self.figure.add_subplot(n_rows, n_columns, i + 1) for i in range(count)]

    def stack(self, heights: Sequence[float], margin: float) -> list[Axes]:
        self._begin(sum(heights) + margin)
        return list(self.figure.subplots(len(heights), sharex=True, height_ratios=heights))

    def diagram(self, height: float) -> Axes:
        self.figure.set_size_inches(WIDTH, height)
        return _in_inches(self.figure.add_axes((0, 0, 1, 1)), height)

    def panel_width(self, n_columns: int) -> float:
        return WIDTH / n_columns

    def legend(self, keys: Sequence[Any], names: Sequence[str], n_columns: int) -> float:
        legend = self.figure.legend(keys, names, loc="outside lower center", ncols=n_columns)
        return legend.get_window_extent().height / self.figure.dpi + 0.1

    def finish(self, height: float | None = None) -> None:
        if height:
            self.figure.set_size_inches(WIDTH, height)
        self.figure.settle()

    def _begin(self, height: float | None) -> None:
        self.figure.set_layout_engine("constrained")
        if height:
            self.figure.set_size_inches(WIDTH, height)


class RecordedFigure(NewFigure):
    """A figure that nobody will change, which can therefore be drawn in a quicker way."""

    def __init__(self) -> None:
        self.figure = Canvas(dpi=POINTS)
        self.recorder = RecordingCanvas(self.figure).recorder

    def finish(self, height: float | None = None) -> None:
        replace_axes(self.figure)
        for axes in self.figure.axes:
            axes.patch.set_visible(False)  # white on white
        super().finish(height)

    def record(self) -> Recorder:
        width, height = self.figure.get_size_inches()
        renderer: Any = MixedModeRenderer(self.figure, width, height, DPI, self.recorder)
        self.figure.draw(renderer)  # which hands over rasterised artists as images
        return self.recorder


class GivenAxes:
    """The size and layout of the user's figure are left alone."""

    def __init__(self, ax: Axes | Iterable[Axes]) -> None:
        self.axes: list[Axes] = list(np.ravel(np.array(ax, dtype=object)))

    def panels(self, count: int, n_columns: int = 1, height: float | None = None) -> list[Axes]:
        proper = {axes for axes in self.axes if isinstance(axes, Axes)}
        figures = {axes.get_figure(root=True) for axes in proper}
        if not count == len(self.axes) == len(proper) or len(figures) > 1:
            raise SettingsError("plot-axes", count=count)
        for axes in self.axes:
            axes.tick_params(labelsize=8, labelfontfamily=FONTS)  # labels are wrapped for this size
        return self.axes

    def stack(self, heights: Sequence[float], margin: float) -> list[Axes]:
        return self.panels(len(heights))

    def diagram(self, height: float) -> Axes:
        return _in_inches(self.panels(1)[0], height)

    def panel_width(self, n_columns: int) -> float:
        return min(axes.bbox.width / axes.figure.dpi for axes in self.axes)

    def legend(self, keys: Sequence[Any], names: Sequence[str], n_columns: int) -> float:
        self.axes[-1].legend(keys, names, frameon=True)
        return 0

    def finish(self, height: float | None = None) -> None:
        # Titles and labels are older than our style, and will be rendered outside it.
        for axes in self.axes:
            for text in axes.findobj(Text):
                text.set(fontfamily=FONTS, parse_math=False)


def _in_inches(axes: Axes, height: float) -> Axes:
    axes.set(xlim=(0, WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    return axes
