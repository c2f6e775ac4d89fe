"""Which tables and figures a manuscript holds, where they stand, and what the text calls them."""

from collections.abc import Sequence
from dataclasses import replace

from latentia.document.blocks import (
    Block,
    Document,
    Figure,
    Paragraph,
    Table,
    labels,
    marks,
    reworded,
)
from latentia.messages import Language
from latentia.messages.marks import CrossReference, cross_reference, from_runs, runs
from latentia.study.manuscript.draft import Draft
from latentia.study.report.view import View

LANGUAGES: tuple[Language, ...] = "en", "zh"


def exhibit_keys(report: Document, typed: Sequence[str]) -> list[str | None]:
    """An exhibit goes by its key or by its number in the report. None stands for no such one."""
    keys = {key: key for key in report.exhibits}
    for lang in LANGUAGES:
        keys |= {_simple(label): key for key, label in labels(report.blocks, lang).items()}
    return [keys.get(_simple(name)) for name in typed]


def with_exhibits(view: View, text: Sequence[Block], draft: Draft, report: Document) -> list[Block]:
    """Each follows the paragraph that first cites it."""
    known = report.exhibits | {version.key: version for version in draft.versions}
    waiting = {
        key: known[key]
        for key in report.exhibits
        if key in view.moved_in or (key in draft.exhibits and key not in view.moved_out)
    }
    blocks: list[Block] = []
    for block in _citing(view, text, view.moved_in, report):
        blocks += [block, *(waiting.pop(key) for key in _cited(block) if key in waiting)]

    names = {
        key: view.say("supplementary", label=label)
        for key, label in labels(report.blocks, report.lang).items()
    } | labels(blocks, report.lang)

    def named(sentences: str) -> str:
        return from_runs(
            (names[mark.key] if isinstance(mark, CrossReference) else piece, mark)
            for piece, mark in runs(sentences)
        )

    return [reworded(block, named) for block in blocks]


def _cited(block: Block) -> list[str]:
    return list(dict.fromkeys(mark.key for mark in marks(block, CrossReference)))


def _citing(
    view: View, text: Sequence[Block], keys: Sequence[str], report: Document
) -> list[Block]:
    """An exhibit that the text does not mention is cited beside its neighbour in the report."""
    blocks, order = list(text), list(report.exhibits)
    for key in sorted(set(keys), key=order.index):
        first = {k: i for i in reversed(range(len(blocks))) for k in _cited(blocks[i])}
        if key in first:
            continue
        place = order.index(key)
        near = (first[k] for k in [*order[place::-1], *order[place:]] if k in first)
        paragraphs = [i for i, block in enumerate(blocks) if isinstance(block, Paragraph)]
        index = next(near, paragraphs[-1])
        if isinstance(paragraph := blocks[index], Paragraph):
            sentence = _pointer(view, report.exhibits[key])
            blocks[index] = replace(paragraph, text=view.say.prose(paragraph.text, sentence))
    return blocks


def _pointer(view: View, exhibit: Table | Figure) -> str:
    (start, mark), *rest = runs(exhibit.title)
    if not mark and start[1:2].islower():
        start = start[0].lower() + start[1:]
    title = from_runs([(start, mark), *rest])
    return view.say("see-also", title=title, exhibit=cross_reference(exhibit.key))


def _simple(name: str) -> str:
    return "".join(name.casefold().split())
