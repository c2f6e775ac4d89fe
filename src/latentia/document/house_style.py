"""What a copy editor would change in a manuscript: symbols, zeros, capitals and spaces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from latentia.document.blocks import (
    Block,
    Cell,
    Compound,
    Document,
    Figure,
    Heading,
    Number,
    Reference,
    Table,
    reworded,
    typeset_number,
)
from latentia.messages.marks import ITALIC, Run, from_runs, runs

MINOR_WORDS = "a an and as at but by for if in nor of off on or per so the to up via vs yet"
_HAN = "\u3001-\u303f\u3400-\u9fff\uff00-\uffef"
_LOOSE = re.compile(f"(?<=[{_HAN}]) (?!vs )|(?<! vs) (?=[{_HAN}=<>≤≥]|CI)|(?<=[=<>≤≥]) ")
_STOP_OUTSIDE = re.compile("(.)”([,.])")
_LEADING_ZERO = re.compile(r"(?<![\d.])0(?=\.\d)")


@dataclass(frozen=True)
class _Printed(Number):
    text: str = ""

    def __str__(self) -> str:
        return self.text


def copy_edited(document: Document) -> Document:
    """APA writes p, and in English .05 and Title Case. Chinese sets no spaces around numbers."""
    blocks = [b if isinstance(b, Reference) else _edited(b, document) for b in document.blocks]
    title = _title_case(document.title) if document.is_apa_paper else document.title
    return replace(document, title=title, blocks=blocks)


def with_typography(document: Document) -> Document:
    """For print in English: curly apostrophes, and no line break within "p < .001"."""

    def typeset(piece: str) -> str:
        return re.sub(" ([=<>≤≥]) ", "\xa0\\1\xa0", re.sub(r"(?<=\w)'(?=\w)", "’", piece))

    def text(given: str) -> str:
        return from_runs((typeset(piece), mark) for piece, mark in runs(given))

    blocks = [reworded(block, text) for block in document.blocks]
    return replace(document, blocks=blocks) if document.lang == "en" else document


def _edited(block: Block, document: Document) -> Block:
    def text(given: str) -> str:
        found = runs(given)
        if document.style == "apa":
            found = list(_in_apa(found, document.is_apa_paper))
        return from_runs(_in_chinese(found) if document.lang == "zh" else found)

    def cell(given: Cell) -> Cell:
        if isinstance(given, Compound):
            return replace(given, parts=tuple(map(cell, given.parts)))
        if not isinstance(given, Number):
            return given
        shown = typeset_number(str(given))
        bare = given.is_bounded and document.is_apa_paper
        return _Printed(**vars(given), text=_LEADING_ZERO.sub("", shown) if bare else shown)

    block = reworded(block, text)
    if isinstance(block, Table):
        block = replace(block, rows=[list(map(cell, row)) for row in block.rows])
    if document.is_apa_paper and isinstance(block, Table | Figure):
        return replace(block, title=_title_case(block.title))
    if document.is_apa_paper and isinstance(block, Heading):
        return replace(block, text=_title_case(block.text))
    return block


def _in_apa(found: list[Run], is_english: bool) -> Iterator[Run]:
    for before, (piece, mark) in zip([None, *found], found, strict=False):
        if (piece, mark) == ("P", ITALIC):
            yield "p", mark
        elif is_english and isinstance(mark, Number) and mark.is_bounded:
            yield _LEADING_ZERO.sub("", piece), mark
        elif is_english:
            if before == ("P", ITALIC):  # a level of significance
                piece = re.sub(r"^( [<=>≤] )0\.", r"\1.", piece)
            yield _STOP_OUTSIDE.sub(_stop_inside, piece), mark
        else:
            yield piece, mark


def _stop_inside(end: re.Match[str]) -> str:
    """A comma or a full stop stands inside the quotation marks, and a question needs no stop."""
    last, stop = end.groups()
    if last in "?!.":
        return f"{last}”" + stop.replace(".", "")
    return f"{last}{stop}”"


def _in_chinese(found: list[Run]) -> Iterator[Run]:
    """Greek symbols are italic too, and quotations follow each other without a comma."""
    for piece, mark in _closed_up(found):
        for index, part in enumerate(re.split("([αβηχω])", piece.replace("”、“", "”“"))):
            yield part, ITALIC if index % 2 and not mark else mark


def _closed_up(found: list[Run]) -> Iterator[Run]:
    whole, start = "".join(piece for piece, _ in found), 0
    indent = len(whole) - len(whole.lstrip(" "))
    loose = {space.start() for space in _LOOSE.finditer(whole, indent)}
    for piece, mark in found:
        yield "".join(c for i, c in enumerate(piece, start) if i not in loose), mark
        start += len(piece)


def _title_case(title: str) -> str:
    """Words that hold a capital already, such as pH, are left alone, and so are symbols."""

    def capital(word: re.Match[str]) -> str:
        return word[0] if word[0] in MINOR_WORDS.split() else word[0].capitalize()

    words = re.compile(r"(?<![\w'’])[a-z]+(?!\w)")
    return from_runs(
        (piece if mark else words.sub(capital, piece), mark) for piece, mark in runs(title)
    )
