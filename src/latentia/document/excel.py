"""A document's tables as an Excel workbook, one to a sheet."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO
from itertools import accumulate, zip_longest
from numbers import Real
from typing import Any, NamedTuple

from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from latentia.data.io.xlsx_writing import write_text
from latentia.document.blocks import Cell, Compound, Document, Number, Table, labels, plain
from latentia.document.typesetting import column_widths, wrap
from latentia.messages import say

ROOM = 160  # characters across a maximised window
GAP = 3
LINE_HEIGHT = 15.5
THIN, THICK = 1, 2


def workbook_bytes(document: Document) -> bytes:
    """The .xlsx file. Numbers keep their full precision and show as they do in the report."""
    buffer, names = BytesIO(), labels(document.blocks, document.lang)
    with Workbook(buffer, {"in_memory": True}) as book:
        book.set_properties({"title": plain(document.title)})

        @cache
        def style(**properties: Any) -> Format:
            return book.add_format({"valign": "vcenter", **properties})

        for key, table in document.tables.items():
            caption = f"{names[key]} {table.title}"
            note = table.note and say("document-footnote", document.lang) + table.note
            _fill(book.add_worksheet(_sheet_name(caption)), table, caption, note, style)
    return buffer.getvalue()


def _sheet_name(caption: str) -> str:
    # Excel allows 31 UTF-16 units and none of these signs. The table's number keeps names apart.
    name = " ".join(re.sub(r"[\[\]:*?/\\'\U00010000-\U0010ffff]", " ", plain(caption)).split())
    return name if len(name) <= 31 else name[:30] + "…"


class Piece(NamedTuple):
    """What one cell of the sheet holds. The signs around a number are only its format."""

    cell: Cell
    before: str = ""
    after: str = ""

    @property
    def text(self) -> str:
        return self.before + plain(self.cell) + self.after


def _pieces(cell: Cell) -> list[Piece]:
    """``5.07 (0.05)`` becomes ``5.07`` and ``(0.05)``, in neighbouring cells."""
    if not isinstance(cell, Compound):
        return [Piece(cell)]
    opening, *signs = cell.template.split("{}")
    pieces = []
    for part, sign in zip(cell.parts, signs, strict=True):
        following = sign.lstrip(")],/")
        own = _pieces(part)
        own[0] = own[0]._replace(before=opening.strip() + own[0].before)
        own[-1] = own[-1]._replace(after=own[-1].after + sign.removesuffix(following))
        pieces, opening = pieces + own, following
    return pieces


def _widths(table: Table, rows: list[list[list[Piece]]]) -> list[list[float]]:
    """For each column of the table, the widths of its columns in the sheet."""
    widths = []
    for c, whole in enumerate(column_widths(table, ROOM, cell_len, GAP)):
        pieces = zip_longest(*(row[c] for row in rows), fillvalue=Piece(""))
        needed = [max(cell_len(piece.text) for piece in column) + 2 for column in pieces]
        spare = max(whole - sum(needed), 0)
        widths.append([needed[0] + spare, *needed[1:]] if needed[1:] else [whole])
    return widths


@dataclass
class _Writer:
    sheet: Worksheet
    style: Callable[..., Format]
    widths: list[float]
    heights: dict[int, int] = field(default_factory=dict)  # in lines

    def put(self, row: int, column: int, piece: Piece, span: int = 1, **look: Any) -> None:
        value = piece.cell.value if isinstance(piece.cell, Number) else piece.cell
        if isinstance(value, Real) and math.isfinite(value):
            shown = self.style(num_format=_number_format(piece, float(value)), **look)
            self.sheet.write_number(row, column, float(value), shown)
            return
        # The quote prefix keeps "=1+1" from turning into a formula when the cell is edited.
        shown = self.style(text_wrap=True, quote_prefix=True, **look)
        if span > 1:
            self.sheet.merge_range(row, column, row, column + span - 1, "", shown)
            # Excel fits a row's height to its cells, but not to merged ones.
            n_lines = len(wrap(piece.text, sum(self.widths[column : column + span]) - GAP))
            self.heights[row] = max(self.heights.get(row, 1), n_lines)
        if piece.text:
            write_text(self.sheet, row, column, piece.text, shown)
        else:
            self.sheet.write_blank(row, column, None, shown)


def _fill(
    sheet: Worksheet, table: Table, caption: str, note: str, style: Callable[..., Format]
) -> None:
    rows = [list(map(_pieces, row)) for row in table.rows]
    widths = _widths(table, rows)
    starts = [0, *accumulate(map(len, widths))]
    aligns = ["left" if c < table.text_columns else "right" for c in range(len(widths))]
    writer = _Writer(sheet, style, [width for column in widths for width in column])
    for column, width in enumerate(writer.widths):
        sheet.set_column(column, column, width)

    def across(row: int, first: int, count: int, text: str, **look: Any) -> None:
        writer.put(row, starts[first], Piece(text), starts[first + count] - starts[first], **look)

    across(0, 0, len(widths), caption, bold=True, align="left")
    first = 0
    for label, span in table.groups:
        across(1, first, span, label, align="center", top=THICK, bottom=THIN if label else 0)
        first += span
    top = 2 if table.groups else 1
    for c, name in enumerate(table.header):
        align = "center" if widths[c][1:] else aligns[c]
        across(top, c, 1, name, align=align, top=0 if table.groups else THICK, bottom=THIN)
    for index, row in enumerate(rows):
        bottom = THICK if index == len(rows) - 1 else 0
        for c, pieces in enumerate(row):
            look = {"bold": table.is_bold(index, table.rows[index][c]), "bottom": bottom}
            for j, piece in enumerate(pieces + [Piece("")] * (len(widths[c]) - len(pieces))):
                align = "left" if j else aligns[c]
                writer.put(top + 1 + index, starts[c] + j, piece, align=align, **look)
    if note:
        across(top + 1 + len(rows), 0, len(widths), note, align="left")

    for row, n_lines in writer.heights.items():
        sheet.set_row(row, LINE_HEIGHT * n_lines + 4)
    sheet.freeze_panes(top + 1, 0)
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)


def _number_format(piece: Piece, value: float) -> str:
    """The Excel format that shows ``value`` as the piece's text."""
    text = plain(piece.cell)
    match = re.fullmatch(r"([<>≤]?)-?(\d+)(\.\d+)?(%|e[+-]\d+)?(\D*)", text)
    if not match:
        return "General" if text else ";;;"  # which shows nothing
    bound, whole, fraction, unit, marks = match.groups("")
    before, after = (f'"{signs}"' if signs else "" for signs in (piece.before, marks + piece.after))
    digits = re.sub(r"\d", "0", "0" + fraction) + ("E+00" if unit.startswith("e") else unit)
    shown = before + digits + after
    if bound:
        condition = bound.replace("≤", "<=") + whole + fraction
        return "General" if unit else f'[{condition}]"{piece.text}";{shown}'
    # A second section drops the sign, which some spreadsheets would show as -0.00.
    if value < 0 and not text.startswith("-"):
        return f"{shown};{shown}"
    # Left to Excel, a minus sign would stand before the bracket.
    return f"{shown};{before}-{digits}{after}" if before else shown
