"""A quick stand-in for an axis whose figure is only saved.

An axis has five artists for each tick, and measures their texts a dozen times. A ruler looks the
same, but draws all ticks as one line, and sets each text once in a process.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis, XAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from latentia.document.drawing.recording import POINTS, Recorder

PLAIN = 1e-3, 1e8  # numbers beyond these may get a power of ten beside the axis
LOOK = "size", "color", "ha", "va", "rotation", "rotation_mode", "linespacing"

_BLANK = Figure(dpi=POINTS)  # from which a text takes its resolution


class Label(NamedTuple):
    """A text as it is set at the origin."""

    lines: list[tuple[Any, ...]]  # the arguments of `draw_text`
    corners: np.ndarray


def replace_axes(figure: Figure) -> None:
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis) if axes.axison else ():
            if PLAIN[0] < np.abs(axis.get_view_interval()).max() < PLAIN[1]:
                axes.add_artist(Ruler(axis))
                axis.set_visible(False)


class Ruler(Artist):
    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self.set_zorder(axis.get_zorder())
        self.set_clip_on(False)
        self.axis, (self.tick,) = axis, axis.get_major_ticks(1)
        self.along = 0 if isinstance(axis, XAxis) else 1
        self.side = int(axis.get_label_position() in ("top", "right"))

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox:
        """A title that is longer than its axis does not widen the margins."""
        return Bbox(self._set()[-1])

    def draw(self, renderer: RendererBase) -> None:
        places, labels, _ = self._set()
        renderer.open_group("axis")
        marks = self.tick.tick2line if self.side else self.tick.tick1line
        for line, across in (self.tick.gridline, [0, 1, np.nan]), (marks, [self.side]):
            if line.get_visible() and len(places):
                line.set_data(*self._points(places, across).T)
                line.draw(renderer)
        for label, (x, y) in labels:
            for gc, dx, dy, *rest in label.lines:
                renderer.draw_text(gc, x + dx, y + dy, *rest)
        renderer.close_group("axis")

    def _set(self) -> tuple[np.ndarray, list[tuple[Label, np.ndarray]], np.ndarray]:
        """The ticks in view, all labels with their anchors, and the corners of the whole."""
        axis, across, outward = self.axis, 1 - self.along, 2 * self.side - 1
        places = np.asarray(axis.get_majorticklocs(), dtype=float)
        texts = np.array(axis.get_major_formatter().format_ticks(places.tolist()), dtype=object)
        low, high = sorted(axis.get_view_interval())
        in_view = np.abs(places - (low + high) / 2) <= (0.5 + 1e-10) * (high - low)
        places, texts = places[in_view], texts[in_view]

        frame = axis.axes.bbox.get_points()
        edge = frame.copy()
        edge[:, across] = frame[self.side, across]
        if len(places):
            edge[self.side, across] += outward * self.tick.get_tick_padding()
        labels = []
        if (model := self.tick.label2 if self.side else self.tick.label1).get_visible():
            anchors = model.get_transform().transform(self._points(places, [self.side]))
            labels = list(zip(_labels(model, texts), anchors, strict=True))
        reach = np.vstack([edge, *(label.corners + anchor for label, anchor in labels)])
        corners = np.array([reach.min(axis=0), reach.max(axis=0)])
        if text := axis.label.get_text():
            (title,), anchor = _labels(axis.label, [text]), frame.mean(axis=0)
            anchor[across] = corners[self.side, across] + outward * axis.labelpad
            corners[self.side, across] = anchor[across] + title.corners[self.side, across]
            labels.append((title, anchor))
        return places, labels, corners

    def _points(self, places: np.ndarray, across: Sequence[float]) -> np.ndarray:
        points = np.column_stack([np.repeat(places, len(across)), np.tile(across, len(places))])
        return points[:, ::-1] if self.along else points


def _labels(model: Text, texts: Iterable[str]) -> Iterator[Label]:
    look = tuple(getattr(model, f"get_{name}")() for name in LOOK)
    return (_label(text, look) for text in texts)


@lru_cache(4096)
def _label(text: str, look: tuple[Any, ...]) -> Label:
    artist = Text(0, 0, text, figure=_BLANK, **dict(zip(LOOK, look, strict=True)))
    artist.draw(recorder := Recorder())
    lines = [call.args for call in recorder.calls if call.method == "draw_text"]
    return Label(lines, artist.get_window_extent(recorder).get_points())
