"""Three-line tables for Word: the size they are set in, and their XML.

The XML is written as text because python-docx has no borders, and is slow cell by cell.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from xml.sax.saxutils import escape

from docx.oxml.ns import nsdecls
from rich.cells import cell_len

from latentia.document.blocks import UNDEFINED, Cell, Table, plain, plain_runs
from latentia.document.typesetting import Measure, column_widths, is_numeric, split_table
from latentia.messages import Language
from latentia.messages.marks import ITALIC, SUPERSCRIPT

# Points. The rooms are the text widths of an A4 page with margins of 2.5 cm.
PORTRAIT, LANDSCAPE = 453, 700
MARGIN = 2  # of a cell
GAP = 9  # between columns in Times New Roman. A wider font may take all of it but `LEAST_GAP`
LEAST_GAP = 2 * MARGIN + 1  # one point to spare, since word processors round differently
THICK, THIN = 1.5, 0.5

# Tried in order. Smaller type comes first, since a turned page interrupts the text.
SETTINGS = [(PORTRAIT, size) for size in (10.5, 9, 8.5, 8, 7.5)]
SETTINGS += [(LANDSCAPE, size) for size in (10.5, 9, 8)]

# Widths in ems of Times New Roman Bold, which bound those of the regular face.
_EMS = {
    character: ems
    for characters, ems in {
        " .,": 0.25,
        "/il": 0.28,
        "()[]-:;fjt": 0.34,
        "Icerz": 0.45,
        "0123456789*_aogsvxy": 0.5,
        "<>=+±−bdhknpquJS": 0.57,
        "ABCDEFGHKLNOPQRTUVXYZw": 0.76,
    }.items()
    for character in characters
}

# The same for DejaVu Serif Bold, which stands in where Times New Roman is missing.
_WIDE_EMS = {
    character: ems
    for characters, ems in {
        " .,/:;": 0.37,
        "-": 0.42,
        "()[]": 0.48,
        "*†–": 0.57,
        "0123456789": 0.7,
        "<>=+±≤−": 0.92,
        "%": 1.04,
    }.items()
    for character in characters
}
WIDE_LETTER, WIDE_REGULAR = 1.25, 0.92  # its letters against Times's, and regular against bold

# A table up to this long moves to the next page whole; a longer one may break between rows.
SHORT_TABLE = 20


@dataclass(frozen=True)
class Typesetting:
    """How a table is set: on which page width, in which type size, in how many parts."""

    room: float
    size: float
    parts: list[Table]


def lay_out(table: Table, largest: float = 10.5) -> Typesetting:
    """The first setting at which the table fits with no number wrapped, or else its parts."""
    for room, size in SETTINGS:
        if size <= largest and sum(column_widths(table, 0, _ruler(table, size), GAP)) <= room:
            return Typesetting(room, size, [table])
    return Typesetting(LANDSCAPE, 9, split_table(table, LANDSCAPE, _ruler(table, 9), GAP))


def table_xml(table: Table, layout: Typesetting, lang: Language) -> str:
    """A ``w:tbl`` element that fills the width of the text."""
    measure = _ruler(table, layout.size)
    needed = column_widths(table, layout.room, measure, GAP)
    spare = layout.room - sum(needed)
    # Only a single cell wider than the page leaves nothing spare, and then it has to wrap.
    widths = [
        width + spare / len(needed) if spare >= 0 else width * layout.room / sum(needed)
        for width in needed
    ]
    aligns = [_alignment(table, c, width, layout.size) for c, width in enumerate(widths)]
    centred, size = '<w:jc w:val="center"/>', f'<w:sz w:val="{round(2 * layout.size)}"/>'

    def cell(
        text: Cell, first: int, span: int, align: str, *, rule: bool, keep: bool, bold: bool = False
    ) -> str:
        return (
            f'<w:tc><w:tcPr><w:tcW w:w="{_twips(sum(widths[first : first + span]))}" w:type="dxa"/>'
            + (f'<w:gridSpan w:val="{span}"/>' if span > 1 else "")
            + (f"<w:tcBorders>{_rule('bottom', THIN)}</w:tcBorders>" if rule else "")
            + '<w:vAlign w:val="center"/></w:tcPr><w:p><w:pPr><w:pStyle w:val="TableText"/>'
            + f"{'<w:keepNext/>' if keep else ''}{align}<w:rPr>{size}</w:rPr></w:pPr>"
            + f"{''.join(runs_xml(text, lang, bold=bold, size=size))}</w:p></w:tc>"
        )

    rows = []
    if table.groups:
        cells, first = [], 0
        for label, span in table.groups:
            cells.append(cell(label, first, span, centred, rule=bool(label), keep=True))
            first += span
        rows.append(_row(cells, header=True))
    cells = [
        cell(name, c, 1, "" if c < table.text_columns else centred, rule=True, keep=True)
        for c, name in enumerate(table.header)
    ]
    rows.append(_row(cells, header=True))
    for index, row in enumerate(table.rows):
        keep = _keeps_with_next(table, index)
        cells = [
            cell(text, c, 1, aligns[c], rule=False, keep=keep, bold=table.is_bold(index, text))
            for c, text in enumerate(row)
        ]
        rows.append(_row(cells, header=False))

    margins = "".join(f'<w:{s} w:w="{_twips(MARGIN)}" w:type="dxa"/>' for s in ("left", "right"))
    grid = "".join(f'<w:gridCol w:w="{_twips(width)}"/>' for width in widths)
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{_twips(layout.room)}" w:type="dxa"/>'
        f"{centred}<w:tblBorders>{_rule('top', THICK)}{_rule('bottom', THICK)}</w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def runs_xml(text: Cell, lang: Language, *, bold: bool = False, size: str = "") -> Iterator[str]:
    """Text as ``w:r`` elements. ``size`` is a ``w:sz`` element, if the style's will not do."""
    for stretch, mark in plain_runs(text):
        font = ("<w:b/>" if bold else "") + ("<w:i/>" if mark == ITALIC else "") + size
        if mark == SUPERSCRIPT:
            font += '<w:vertAlign w:val="superscript"/>'
        for piece in filter(None, re.split("([“”])", stretch)):
            # Both scripts share these marks, and Word takes them for Latin unless told.
            hint = '<w:rFonts w:hint="eastAsia"/>' if lang == "zh" and piece in "“”" else ""
            lines = (
                f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in piece.split("\n")
            )
            yield f"<w:r><w:rPr>{hint}{font}</w:rPr>{'<w:br/>'.join(lines)}</w:r>"


def _ruler(table: Table, size: float) -> Measure:
    """Numbers and single words cannot wrap, so they get room for the wider font too."""
    bold = any(table.is_bold(r, cell) for r, row in enumerate(table.rows) for cell in row)
    wide_size = size if bold else size * WIDE_REGULAR

    @cache
    def measure(text: str) -> float:
        rigid = is_numeric(text) or (text.isascii() and " " not in text)
        wide = wide_size * _wide_ems(text) - (GAP - LEAST_GAP) if rigid else 0
        return max(size * _ems(text), wide)

    return measure


@lru_cache(2**14)
def _ems(text: str) -> float:
    return sum(_EMS.get(c, min(cell_len(c), 1)) for c in text)


@lru_cache(2**14)
def _wide_ems(text: str) -> float:
    return sum(_WIDE_EMS.get(c) or min(WIDE_LETTER * _ems(c), 1.1) for c in text)


def _alignment(table: Table, column: int, width: float, size: float) -> str:
    """Labels go left. Plain numbers line up on the right, as a block centred in the column."""
    if column < table.text_columns:
        return ""
    texts = {plain(row[column]) for row in table.rows} - {"", UNDEFINED}
    if not texts or not all(re.fullmatch(r"[<>]?[-−]?[\d.]+%?", text) for text in texts):
        return '<w:jc w:val="center"/>'
    usual, wide = (size * max(map(ems, {*texts, UNDEFINED})) for ems in (_ems, _wide_ems))
    # The indent takes room from the numbers, so it leaves them enough for the wider font.
    indent = max(min((width - LEAST_GAP - usual) / 2, width - LEAST_GAP - wide), 0)
    return f'<w:ind w:right="{_twips(indent)}"/><w:jc w:val="right"/>'


def _keeps_with_next(table: Table, index: int) -> bool:
    below = len(table.rows) - 1 - index
    if below == 0:
        return bool(table.note)
    own, following = (plain(row[0]) for row in table.rows[index : index + 2])
    heads_next = len(following) - len(following.lstrip()) > len(own) - len(own.lstrip())
    return heads_next or len(table.rows) <= SHORT_TABLE or index < 2 or below <= 2


def _row(cells: Sequence[str], *, header: bool) -> str:
    repeat = "<w:tblHeader/>" if header else ""
    return f"<w:tr><w:trPr><w:cantSplit/>{repeat}</w:trPr>{''.join(cells)}</w:tr>"


def _rule(side: str, points: float) -> str:
    return f'<w:{side} w:val="single" w:sz="{round(8 * points)}" w:space="0" w:color="000000"/>'


def _twips(points: float) -> int:
    return round(20 * points)
