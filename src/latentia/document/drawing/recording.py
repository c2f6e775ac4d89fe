"""A figure is drawn once, and what it asked of the renderer is repeated for each format."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase, GraphicsContextBase, RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import Affine2D, Bbox, Transform

from latentia.document.drawing.lettering import EM, lettering

POINTS = 72  # to the inch: the unit of a recording


class _Call(NamedTuple):
    method: str
    args: tuple[Any, ...]  # all but a group's begin with the graphics context
    options: dict[str, Any]


class Recorder(RendererBase):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[_Call] = []

    def replay(self, renderer: RendererBase, scale: float = 1) -> None:
        """``scale`` is how many of the renderer's units make a point."""
        for method, (first, *args), options in self.calls:
            if isinstance(first, GraphicsContextBase):
                first = _copied(first, renderer.new_gc())
                args = args if scale == 1 else _scaled(method, first, args, scale)
            getattr(renderer, method)(first, *args, **options)

    def open_group(self, s: str, gid: str | None = None) -> None:
        self.calls.append(_Call("open_group", (s, gid), {}))

    def close_group(self, s: str) -> None:
        self.calls.append(_Call("close_group", (s,), {}))

    def draw_path(self, *args: Any, **options: Any) -> None:
        self._note("draw_path", *args, **options)

    def draw_markers(self, *args: Any, **options: Any) -> None:
        self._note("draw_markers", *args, **options)

    def draw_path_collection(self, *args: Any, **options: Any) -> None:
        self._note("draw_path_collection", *args, **options)

    def draw_quad_mesh(self, *args: Any, **options: Any) -> None:
        self._note("draw_quad_mesh", *args, **options)

    def draw_image(self, *args: Any, **options: Any) -> None:
        self._note("draw_image", *args, **options)

    def draw_text(self, *args: Any, **_: Any) -> None:
        self._note("draw_text", *args)

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        return (lettering(s).extent * (prop.get_size_in_points() / EM)).tolist()

    def flipy(self) -> bool:
        return False

    def _note(self, method: str, gc: GraphicsContextBase, *args: Any, **options: Any) -> None:
        # Artists go on to change what they have passed.
        args = tuple(arg.frozen() if isinstance(arg, Transform) else arg for arg in args)
        self.calls.append(_Call(method, (_copied(gc, GraphicsContextBase()), *args), options))


class RecordingCanvas(FigureCanvasBase):
    """Has its figure measure text as the recorder does."""

    def __init__(self, figure: Figure) -> None:
        super().__init__(figure)
        self.recorder = Recorder()

    def get_renderer(self) -> Recorder:
        return self.recorder


def _copied(gc: GraphicsContextBase, blank: GraphicsContextBase) -> GraphicsContextBase:
    blank.copy_properties(gc)
    return blank


def _scaled(method: str, gc: GraphicsContextBase, args: list[Any], scale: float) -> list[Any]:
    """The arguments in another unit, to which the clipping of ``gc`` is changed too."""
    if clip := gc.get_clip_rectangle():
        gc.set_clip_rectangle(Bbox(scale * clip.get_points()))
    if method == "draw_text":
        return [scale * args[0], scale * args[1], *args[2:]]
    if method == "draw_image":  # which was cut out at a whole pixel
        return [int(scale * args[0] + 1e-6), int(scale * args[1] + 1e-6), *args[2:]]
    by = np.array([[scale], [scale], [1]])
    return [Affine2D(by * a.get_matrix()) if isinstance(a, Transform) else a for a in args]
