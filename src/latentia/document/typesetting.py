"""Fitting English and Chinese text into lines, and tables into pages."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from rich.cells import cell_len

from latentia.document.blocks import Cell, Table, plain

Measure = Callable[[str], float]

# Chinese breaks between any two characters, except after opening or before closing punctuation.
_HAN = "\u2e80-\ua4cf\uf900-\ufaff\uff00-\uffef"
_WORD = re.compile(f"[（“《【]*(?:[{_HAN}]|[^ {_HAN}]+)[，。、；：？！）”》】]* *| +")
_DIGITS = re.compile(r"[\d./%-]+")
_LETTERS = re.compile(f"[^\\W\\d]{{2}}|[{_HAN}]{{2}}")

# A label up to this many letters long stays whole; a longer one is never squeezed below it.
SHORT_LABEL = 16
MOST_LINES = 6  # of a name in a figure


def wrap(text: str, width: float, measure: Measure = cell_len) -> list[str]:
    """Break text into lines, between words where possible."""
    lines = []
    for paragraph in plain(text).split("\n"):
        line = ""
        for word in _WORD.findall(paragraph):
            for piece in [word] if measure(word.rstrip()) <= width else word:
                if line.strip() and measure((line + piece).rstrip()) > width:
                    lines.append(line.rstrip())
                    line = ""
                line += piece
        lines.append(line.rstrip())
    return lines


def abridge(text: str, width: float, n_lines: int = MOST_LINES) -> str:
    """Wrap text to at most so many lines, leaving out its middle if need be.

    The middle goes because the items of a grid question all begin alike and differ at the end.
    """
    text = short = " ".join(plain(text).split())
    keep = min(len(text), int(width * n_lines))
    while len(lines := wrap(short, width)) > n_lines and keep > 3:
        keep -= 1
        head, tail = text[: keep // 3], text[keep // 3 - keep :]
        # Half of an English word only confuses.
        short = re.sub(r" [a-z]*$", "", head) + "…" + re.sub(r"^[a-z]* ", "", tail)
    return "\n".join(lines)


def stack_labels(labels: Sequence[str], width: float, room: int) -> list[str]:
    """Wrap labels that stand one above the other, and have ``room`` lines between them."""
    n_lines = min(max(room // max(len(labels), 1), 1), MOST_LINES)
    return [abridge(label, width, n_lines) for label in labels]


def most_lines(texts: Iterable[str]) -> int:
    return max((text.count("\n") + 1 for text in texts), default=1)


def widest_line(texts: Iterable[str]) -> int:
    """In letters, of which a Chinese character counts as two."""
    return max(cell_len(line) for text in texts for line in text.split("\n"))


def is_numeric(cell: Cell) -> bool:
    """Whether a cell is figures, such as ``3.21 (0.04)``, which must stay on one line."""
    return not isinstance(cell, str) or not _LETTERS.search(cell)


def column_widths(table: Table, room: float, measure: Measure, gap: float) -> list[float]:
    """Widths, gaps included, at which no number wraps. They exceed ``room`` only if they must."""
    needs = [_column_needs(table, column, measure) for column in range(len(table.header))]
    least = [low + gap for low, _ in needs]
    start = 0
    for label, span in table.groups:
        short = _label_needs(plain(label), measure) + gap - sum(least[start : start + span])
        for column in range(start, start + span):
            least[column] += max(short, 0) / span
        start += span

    # The columns that are nearest to fitting on one line get their wish first.
    wishes = [max(full + gap - low, 0) for low, (_, full) in zip(least, needs, strict=True)]
    spare = max(room - sum(least), 0)
    for served, column in enumerate(sorted(range(len(least)), key=wishes.__getitem__)):
        extra = min(wishes[column], spare / (len(least) - served))
        least[column] += extra
        spare -= extra
    return least


def split_table(table: Table, room: float, measure: Measure, gap: float) -> list[Table]:
    """Cut a table that is too wide into parts that fit, each repeating the label columns."""

    def fits(part: Table) -> bool:
        return sum(column_widths(part, 0, measure, gap)) <= room

    if fits(table):
        return [table]
    n_columns = len(table.header)
    stub = list(range(table.text_columns if table.text_columns < n_columns else 1))
    parts: list[list[int]] = [[]]
    for column in range(len(stub), n_columns):
        if parts[-1] and not fits(_select(table, [*stub, *parts[-1], column])):
            parts.append([])
        parts[-1].append(column)
    return [_select(table, stub + part) for part in parts]


def _select(table: Table, columns: list[int]) -> Table:
    above = table.column_groups()
    groups = [(label, len(list(run))) for label, run in groupby(above[c] for c in columns)]
    return replace(
        table,
        header=[table.header[c] for c in columns],
        rows=[[row[c] for c in columns] for row in table.rows],
        groups=groups if table.groups else (),
    )


def _column_needs(table: Table, column: int, measure: Measure) -> tuple[float, float]:
    """The least width of a column, and the width at which nothing in it wraps."""
    header = plain(table.header[column])
    least, full = _longest_word(header, measure), _longest_line(header, measure)
    if full > 3 * SHORT_LABEL * measure("0"):
        least = max(least, _label_needs(header, measure))
    # Chinese may break anywhere, but no header should become a tower of single characters.
    if not header.isascii():
        least = max(least, min(full, measure("自由参数")))
    for row in table.rows:
        text = plain(cell := row[column])
        width = _longest_line(text, measure)
        rigid = is_numeric(cell) if column >= table.text_columns else _DIGITS.fullmatch(text)
        least = max(least, width if rigid else _label_needs(text, measure))
        full = max(full, width)
    return least, full


def _label_needs(text: str, measure: Measure) -> float:
    return min(_longest_line(text, measure), SHORT_LABEL * measure("0"))


def _longest_word(text: str, measure: Measure) -> float:
    words = _WORD.findall(text.replace("\n", " "))
    return max((_label_needs(word.rstrip(), measure) for word in words), default=0)


def _longest_line(text: str, measure: Measure) -> float:
    return max(map(measure, text.split("\n")))
