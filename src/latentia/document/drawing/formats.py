"""A recording as PNG, SVG and PDF. None holds a date, so the same chart gives the same bytes."""

from collections.abc import Callable
from functools import cache
from io import BytesIO, StringIO
from typing import Any

from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_hex
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image

from latentia.document.charts import Format
from latentia.document.drawing.canvas import DPI
from latentia.document.drawing.lettering import EM, GLYPHS, lettering
from latentia.document.drawing.recording import POINTS, Recorder


def png_bytes(recorder: Recorder, width: float, height: float) -> bytes:
    size = int(width * DPI), int(height * DPI)
    recorder.replay(renderer := _Pixels(*size, DPI), DPI / POINTS)
    image = Image.frombuffer("RGBA", size, renderer.buffer_rgba(), "raw", "RGBA", 0, 1)
    image.convert("RGB").save(file := BytesIO(), "png", compress_level=2, dpi=(DPI, DPI))
    return file.getvalue()


def svg_bytes(recorder: Recorder, width: float, height: float) -> bytes:
    size, text = (width * POINTS, height * POINTS), StringIO()
    recorder.replay(renderer := _Vectors(*size, text, image_dpi=DPI, metadata={"Date": None}))
    renderer.define_glyphs()
    renderer.finalize()
    return text.getvalue().encode()


def pdf_bytes(recorder: Recorder, width: float, height: float) -> bytes:
    from matplotlib.backends.backend_pdf import PdfFile, RendererPdf  # the page shows only SVG

    file = PdfFile(buffer := BytesIO(), metadata={"CreationDate": None})
    file.newPage(width, height)
    recorder.replay(renderer := RendererPdf(file, DPI, height, width))
    renderer.finalize()
    file.finalize()
    file.close()
    return buffer.getvalue()


WRITERS: dict[Format, Callable[[Recorder, float, float], bytes]] = {
    "png": png_bytes,
    "svg": svg_bytes,
    "pdf": pdf_bytes,
}


class _Pixels(RendererAgg):
    """Fills the outlines of text, where matplotlib would set it anew."""

    def draw_text(self, gc: GraphicsContextBase, *args: Any, **_: Any) -> None:
        x, y, line, font, angle = args
        size = self.points_to_pixels(font.get_size_in_points()) / EM
        place = Affine2D().scale(size).rotate_deg(angle).translate(x, y)
        gc.set_linewidth(0)
        gc.set_snap(False)
        self.draw_path(gc, lettering(line).outline, place, gc.get_rgb())


class _Vectors(RendererSVG):
    """Sets text as matplotlib does, from glyphs that are defined once."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.glyphs: set[str] = set()

    def draw_text(self, gc: GraphicsContextBase, *args: Any, **_: Any) -> None:
        x, y, line, font, angle = args
        size = font.get_size_in_points() / EM
        place = (
            f"translate({x:g} {self.height - y:g}) rotate({-angle:zg}) scale({size:g} {-size:g})"
        )
        self.writer.comment(line)
        self.writer.start("g", transform=place, fill=to_hex(gc.get_rgb()))
        for name, dx, dy in lettering(line).glyphs:
            self.glyphs.add(name)
            self.writer.element(
                "use", attrib={"xlink:href": f"#{name}", "x": f"{dx:g}", "y": f"{dy:g}"}
            )
        self.writer.end("g")

    def define_glyphs(self) -> None:
        self.writer.start("defs")
        for name in sorted(self.glyphs):
            self.writer.element("path", id=name, d=_path_data(name))
        self.writer.end("defs")


@cache
def _path_data(glyph: str) -> str:
    letters = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
    return "".join(
        letters[code] + " ".join(f"{v:.4g}" for v in points) if code in letters else "z"
        for points, code in Path(*GLYPHS[glyph]).iter_segments(simplify=False)
    )
