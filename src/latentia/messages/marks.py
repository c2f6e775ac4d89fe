"""Text whose stretches carry marks: italics, or what only a whole document can number.

Symbols are looked for in our own wording before any value is put into it, so a column that a user
has called "N" is never taken for one. There is no markup to escape or to forge: the text is an
ordinary string, and any operation other than those here simply gives one without marks.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

ITALIC, SUPERSCRIPT = "italic", "superscript"
Run = tuple[str, object]  # a stretch of text, and its mark or None

# Greek letters and abbreviations such as BIC and CI stay upright, as in APA style.
# Chinese puts no space around a symbol, so only Latin letters make it part of a word.
_LATIN = "A-Za-zÀ-ÿ_"
_SYMBOL = re.compile(
    f"(?<![{_LATIN}'-])(SD|SE|OR|df|[BFHKMNPVZdnprtz])(?![{_LATIN}0-9])|([GRX])(?=²)"
)


@dataclass(frozen=True)
class Citation:
    """Marks the place, which is empty until the journal's style is known."""

    works: tuple[str, ...]


@dataclass(frozen=True)
class CrossReference:
    """Marks the name of a table or a figure."""

    key: str


class _Marked(str):
    runs: list[Run]


def runs(text: str) -> list[Run]:
    return text.runs if isinstance(text, _Marked) else [(text, None)]


def italic(text: str) -> str:
    return from_runs([(text, ITALIC)])


def citation(*works: str) -> str:
    return from_runs([("", Citation(works))])


def cross_reference(key: str) -> str:
    return from_runs([(f"⟨{key}⟩", CrossReference(key))])


def joined(parts: Iterable[str], separator: str = "") -> str:
    """Like `str.join`, but marks are kept."""
    found = [run for part in parts for run in [(separator, None), *runs(part)]]
    return from_runs(found[1:])


def symbols(own: str) -> str:
    """Set the statistical symbols in italics. ``own`` must hold nothing that a user wrote."""
    pieces = enumerate(_SYMBOL.split(own))  # plain text, then the pattern's two groups, in turn
    return from_runs((piece, ITALIC if index % 3 else None) for index, piece in pieces if piece)


def from_runs(found: Iterable[Run]) -> str:
    kept = (run for run in found if run[0] or isinstance(run[1], Citation))
    merged = [
        ("".join(text for text, _ in alike), mark) for mark, alike in groupby(kept, itemgetter(1))
    ]
    marked = _Marked("".join(text for text, _ in merged))
    marked.runs = merged
    return marked
