"""Beside the sliders: how one person's probabilities come about."""

from collections.abc import Iterable, Sequence

from htmltools import Tag, tags

from latentia.app.words import PageWords
from latentia.document.blocks import percent, plain
from latentia.document.drawing.panels import COLOURS
from latentia.study.outlines import Breakdown


def breakdown_table(
    parts: Breakdown, probabilities: Sequence[tuple[str, float]], say: PageWords
) -> Tag:
    """Predictors keep the sliders' order, so that no row jumps while one is dragged."""
    names, shares = zip(*probabilities, strict=True)
    rows = [
        _row(say("contributions-base"), map(_share, parts.base)),
        *(_row(label, map(_bar, values, range(len(names)))) for label, values in parts.predictors),
        _row(say("contributions-sum"), map(_share, shares)),
    ]
    head = tags.tr(tags.td(), *(tags.th(plain(name), scope="col") for name in names))
    return tags.div(
        tags.span(say("contributions"), class_="label"),
        tags.table(tags.thead(head), tags.tbody(*rows)),
        tags.p(say("contributions-hint"), class_="hint"),
        class_="contributions",
    )


def _row(label: str, cells: Iterable[Tag]) -> Tag:
    return tags.tr(tags.th(plain(label), scope="row"), *cells)


def _share(probability: float) -> Tag:
    return tags.td(str(percent(probability)))


def _bar(value: float, profile: int) -> Tag:
    """From the middle of its cell, to the left if it lowers the probability."""
    low, high = sorted([0.5, 0.5 + value / 2])
    style = f"--bar: {COLOURS[profile % len(COLOURS)]}; --from: {low:.1%}; --to: {high:.1%}"
    return tags.td(f"{100 * value:+z.1f}".replace("-", "−"), tags.i(style=style))
