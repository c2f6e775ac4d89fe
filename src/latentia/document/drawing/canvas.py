"""A matplotlib figure that carries its own font and style, whatever the machine and the session."""

from collections.abc import Generator
from contextlib import contextmanager
from io import BytesIO
from threading import RLock
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import Bbox
from noto_cjk_sans_otc import FONT_PATH

# A name of our own, so that no installed copy of Noto can be picked in its place.
FONT = "latentia sans"
FONTS = [FONT, "DejaVu Sans"]  # the second comes with matplotlib
SIMPLIFIED_CHINESE_FACE = 2
DPI = 300

STYLE = {
    "font.family": FONTS,
    "font.size": 9,
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # so that a layout made once suits every format
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.titley": 1,  # or matplotlib measures all ticks to see whether they are in the way
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 9),
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handlelength": 3.4,
    "legend.columnspacing": 1.5,
    "savefig.dpi": DPI,
    "svg.hashsalt": "latentia",  # ids are otherwise random
}

_lock = RLock()

WIDTH = 6.3  # inches: every figure is as wide as the text of a page
INK, ACCENT, TINT = "0.15", "#0072B2", "#E3F0F7"


@contextmanager
def house_style() -> Generator[None]:
    """Put matplotlib in our style for a while. Its settings are global, so threads take turns."""
    with _lock, matplotlib.style.context(["default", STYLE]):
        if not any(font.name == FONT for font in fontManager.ttflist):
            face = FontEntry(str(FONT_PATH), index=SIMPLIFIED_CHINESE_FACE, name=FONT, weight=400)
            fontManager.ttflist.append(face)
        yield


class Canvas(Figure):
    """A figure that is saved in the style it was drawn in, and shows itself in notebooks."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        FigureCanvasAgg(self)  # keeps one renderer, which remembers the texts it has measured

    def settle(self) -> None:
        """Lay the figure out once, rather than again for every format it is saved in."""
        ConstrainedLayoutEngine(h_pad=0.06, w_pad=0.06).execute(self)
        self.set_layout_engine(None)
        for axes in self.axes:
            # The solver's last digits vary from run to run, and would change the files.
            box = axes.get_position(original=True)
            axes.set_position(Bbox(box.get_points().round(5)))
            axes.set_in_layout(True)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with house_style():
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=200)
        return buffer.getvalue(), {"width": round(100 * self.get_figwidth())}
