"""Lines of text in our one typeface. Each is worked out once, for all sizes, formats and charts."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from latentia.document.drawing.canvas import FONTS

EM = text_to_path.FONT_SCALE  # the size of type that all measures here are for

# The vertices and codes of each glyph so far, by its name.
GLYPHS: dict[str, tuple[np.ndarray, np.ndarray]] = {}


class Lettering(NamedTuple):
    glyphs: list[tuple[str, float, float]]  # their names and places
    outline: Path
    extent: np.ndarray  # width, height and descent


@lru_cache(4096)
def lettering(line: str) -> Lettering:
    font = get_font([findfont(FontProperties(family=[family])) for family in FONTS])
    font.set_size(EM, 72)
    font.set_text(line, flags=LoadFlags.NO_HINTING)
    extent = np.array([*font.get_width_height(), font.get_descent()]) / 64
    placed, _, _ = text_to_path.get_glyphs_with_font(font, line, GLYPHS)
    glyphs = [(name, x, y) for name, x, y, _ in placed]
    parts = (Path(np.add(GLYPHS[name][0], (x, y)), GLYPHS[name][1]) for name, x, y in glyphs)
    return Lettering(glyphs, Path.make_compound_path(*parts), extent)
