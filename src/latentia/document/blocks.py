"""A report as plain data, which each format renders in its own way.

All text is plain text. No renderer reads it as a tag, a formula or TeX, and the only character
with a meaning is the line break. Italics travel beside the text (`latentia.messages.marks`).
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, TypeVar

from latentia.document.charts import Chart
from latentia.messages import Language, say
from latentia.messages.marks import Run, from_runs, italic, joined, runs, symbols

if TYPE_CHECKING:
    import pandas as pd

UNDEFINED = "—"
Style = Literal["apa", "gb"]  # APA 7, or GB/T 7714
MarkT = TypeVar("MarkT")
_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")

# XML cannot hold most of these, a terminal would obey them, and UTF-8 cannot encode surrogates.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Number:
    """A value at full precision. It is rounded only when a renderer asks for its text."""

    value: float
    spec: str  # a format specification
    mark: str = ""
    bound: tuple[str, float] | None = None  # such as (">", 999), which is shown in its place
    bold: bool = False
    is_bounded: bool = False  # it cannot exceed 1, so APA style prints no zero before the point
    hidden: bool = False  # blank to the eye, but there to calculate with

    def __str__(self) -> str:
        if self.hidden:
            return ""
        if self.bound:
            return f"{self.bound[0]}{self.bound[1]:{self.spec}}{self.mark}"
        shown = format(self.value, self.spec) if math.isfinite(self.value) else UNDEFINED
        return shown + self.mark

    def __format__(self, _: str) -> str:
        """In a sentence it is its own mark, so that prose and tables are styled alike."""
        return from_runs([(typeset_number(str(self)), self)])


def typeset_number(text: str) -> str:
    """With a true minus sign, since a line may end after a hyphen, and a power of ten."""
    raised = re.sub(r"e([-+]\d+)", lambda e: "×10" + str(int(e[1])).translate(_RAISED), text)
    return raised.replace("-", "−")


@dataclass(frozen=True)
class Compound:
    """Numbers that share a cell, such as an estimate and its standard error."""

    template: str  # with a {} for each
    parts: "tuple[Cell, ...]"
    names: tuple[str, ...] = ()  # of the parts in the tidy form; "" is what the heading names

    def __str__(self) -> str:
        return self.template.format(*map(str, self.parts))

    def __format__(self, _: str) -> str:
        first, *literals = map(symbols, self.template.split("{}"))
        parts = (symbols(p) if isinstance(p, str) else format(p) for p in self.parts)
        return joined([first, *map(joined, zip(parts, literals, strict=True))])


Cell = str | int | Number | Compound | None


def fixed(value: float | None, decimals: int = 2) -> Number:
    """Show a value with so many decimals. What is missing or infinite shows as a dash."""
    if value is None or not math.isfinite(value):
        return Number(math.nan, "")
    # From 1e12 on, the digits would stretch a column across the page and mean nothing.
    return Number(float(value), f"z.{decimals}{'f' if abs(value) < 1e12 else 'e'}")


def bounded(value: float | None, decimals: int = 2) -> Number:
    """`fixed` for what cannot exceed 1 in size, such as a probability, a correlation or α."""
    return replace(fixed(value, decimals), is_bounded=True)


def p_value(p: float | None, at_most: bool = False) -> Number:
    """Show a p value with three decimals, and never as zero.

    ``at_most`` is for the smallest p that a simulation could give, which is only a bound.
    """
    if p is not None and p < 0.001:
        return Number(float(p), ".3f", bound=("<", 0.001), is_bounded=True)
    if p is not None and 0.0495 <= p < 0.05:  # which would print as a value that is not significant
        return replace(bounded(p, 3), bound=("<", 0.05))
    if p is not None and math.isfinite(p) and at_most:
        return replace(bounded(p, 3), bound=("≤", math.ceil(round(p * 1e3, 6)) / 1e3))
    return bounded(p, 3)


def percent(share: float | None, decimals: int = 1) -> Number:
    """Show a share between 0 and 1 as a percentage: 0.164 becomes ``16.4%``."""
    return replace(fixed(share), spec=f"z.{decimals}%")


def plain(text: Cell) -> str:
    """What a reader sees of a cell or any other text, safe to put in every format."""
    if text is None or text != text:  # the second is a bare NaN
        return UNDEFINED
    return _UNPRINTABLE.sub(" ", str(text).replace("\r\n", "\n"))


def plain_runs(text: Cell) -> list[Run]:
    """`plain` in stretches, each with its mark."""
    if isinstance(text, Compound):  # which holds nothing that a user wrote
        text = symbols(str(text))
    stretches = runs(text) if isinstance(text, str) else [(text, None)]
    return [(plain(piece), mark) for piece, mark in stretches]


@dataclass(frozen=True)
class Heading:
    """The start of a section (level 1) or of a subsection (levels 2 and 3)."""

    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    """Running text. Word shows the ``comments`` in its margin."""

    text: str
    comments: Sequence[str] = ()


class Reference(Paragraph):
    """An entry in the list of references."""


@dataclass(frozen=True)
class Bullets:
    """An unnumbered list."""

    items: Sequence[str]


@dataclass(frozen=True)
class Notice:
    """A remark that stands out from the text."""

    text: str
    kind: Literal["warning", "note", "ok"] = "note"


@dataclass(frozen=True)
class Table:
    """A three-line table.

    Parameters
    ----------
    key
        Names the table for cross-references. No other table or figure of a document shares it.
    header, rows
        One entry per column. ``None`` shows as a dash and ``""`` stays blank. Leading spaces
        indent a label, such as a category under its variable.
    note
        Printed below, after the language's word for "Note".
    groups
        A row of ``(label, number of columns)`` above the header. Columns in no group take ``""``.
    highlight
        Indices of the rows shown in bold.
    text_columns
        How many leading columns hold labels, which are aligned left.
    variables
        What the labels and headings 1, 2, … stand for, as in a matrix of correlations.
    """

    key: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    groups: Sequence[tuple[str, int]] = ()
    highlight: Sequence[int] = ()
    text_columns: int = 1
    variables: Sequence[str] = ()

    def __post_init__(self) -> None:
        widths = {len(row) for row in self.rows}
        if self.groups:
            widths.add(sum(span for _, span in self.groups))
        if widths - {len(self.header)}:
            raise ValueError(f"Rows and groups of {self.key!r} need {len(self.header)} columns.")

    def is_bold(self, row: int, cell: Cell) -> bool:
        """Whether a cell of a row is shown in bold. Several numbers follow the first of them."""
        first = cell.parts[0] if isinstance(cell, Compound) else cell
        return row in self.highlight or (isinstance(first, Number) and first.bold)

    def column_groups(self) -> list[str]:
        """The label of the group above each column, or ``""``."""
        labels = [label for label, span in self.groups for _ in range(span)]
        return labels or [""] * len(self.header)

    def to_frame(self) -> "pd.DataFrame":
        """The table as printed, with text where numbers share a cell, and groups as a level."""
        import pandas as pd

        columns = pd.Index(self.header)
        if self.groups:
            columns = pd.MultiIndex.from_arrays([self.column_groups(), list(self.header)])
        return pd.DataFrame([list(map(_in_frame, row)) for row in self.rows], columns=columns)


def _in_frame(cell: Cell) -> float | str | None:
    if isinstance(cell, Compound) or (isinstance(cell, Number) and cell.hidden):
        return str(cell)
    return cell.value if isinstance(cell, Number) else cell


@dataclass(frozen=True)
class Figure:
    """A chart with its caption. The key names it for cross-references and as a file."""

    key: str
    title: str
    chart: Chart
    note: str = ""


Block = Heading | Paragraph | Bullets | Notice | Table | Figure


def reworded(block: Block, change: Callable[[str], str]) -> Block:
    """With ``change`` applied to each text, in the order of reading. Charts stay as they are."""
    match block:
        case Bullets():
            return Bullets(list(map(change, block.items)))
        case Figure():
            return replace(block, title=change(block.title), note=change(block.note))
        case Table():
            return replace(
                block,
                title=change(block.title),
                groups=[(change(label), span) for label, span in block.groups],
                header=list(map(change, block.header)),
                rows=[[change(c) if isinstance(c, str) else c for c in row] for row in block.rows],
                note=change(block.note),
            )
    return replace(block, text=change(block.text))


def marks(block: Block, kind: type[MarkT]) -> Iterator[MarkT]:
    """Those of one kind in a block's prose, or in its title and note."""
    if isinstance(block, Table | Figure):
        texts = block.title, block.note
    else:
        texts = block.items if isinstance(block, Bullets) else [block.text]
    return (mark for text in texts for _, mark in runs(text) if isinstance(mark, kind))


def labels(blocks: Sequence[Block], lang: Language) -> dict[str, str]:
    """Number the tables and the figures in order: ``{"fit": "Table 1", …}``."""
    counts: Counter[str] = Counter()
    names: dict[str, str] = {}
    for block in blocks:
        if isinstance(block, Table | Figure):
            if block.key in names:
                raise ValueError(f"Two tables or figures have the key {block.key!r}.")
            code = "document-table" if isinstance(block, Table) else "document-figure"
            counts[code] += 1
            names[block.key] = say(code, lang, number=counts[code])
    return names


def note_lead(lang: Language) -> str:
    """The word that opens the note under a table or a figure. Chinese has no italics."""
    lead = say("document-footnote", lang)
    return lead if lang == "zh" else italic(lead)


@dataclass(frozen=True)
class Document:
    """A whole report, or a manuscript, which has a journal's ``style``."""

    title: str
    subtitle: str
    lang: Language
    blocks: Sequence[Block]
    style: Style | None = None
    comments: Sequence[str] = ()  # on its title

    @property
    def is_apa_paper(self) -> bool:
        """Chinese journals that cite as APA does keep their own layout."""
        return self.style == "apa" and self.lang == "en"

    @property
    def exhibits(self) -> dict[str, Table | Figure]:
        """The tables and figures by key, in order."""
        return {block.key: block for block in self.blocks if isinstance(block, Table | Figure)}

    @property
    def tables(self) -> Mapping[str, Table]:
        """The tables by key, in order."""
        return {block.key: block for block in self.blocks if isinstance(block, Table)}

    @property
    def figures(self) -> dict[str, Figure]:
        """The figures by key, in order."""
        return {block.key: block for block in self.blocks if isinstance(block, Figure)}

    def label(self, key: str) -> str:
        """What the text calls a table or a figure: "Table 1" or "表1"."""
        return labels(self.blocks, self.lang)[key]
