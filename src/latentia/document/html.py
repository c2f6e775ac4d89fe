"""A document as one web page that needs nothing else, or as a piece of a notebook."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape
from importlib.resources import files

from latentia.document.blocks import (
    Block,
    Bullets,
    Cell,
    Document,
    Figure,
    Heading,
    Notice,
    Paragraph,
    Table,
    labels,
    note_lead,
    plain,
    plain_runs,
)
from latentia.document.figure_files import chart_bytes
from latentia.document.typesetting import is_numeric
from latentia.messages import Language, say
from latentia.messages.marks import ITALIC, SUPERSCRIPT

LANGUAGE_TAGS = {"en": "en", "zh": "zh-Hans"}

# The browser itself then refuses scripts and outside requests, whatever the page holds.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def html_page(document: Document) -> str:
    """The whole page, with its styles and figures inside."""
    return f"""<!DOCTYPE html>
<html lang="{LANGUAGE_TAGS[document.lang]}" class="latentia-page">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(plain(document.title))}</title>
{_style()}
</head>
<body class="latentia">
{_header(document)}
<main>
{_body(document, _contents(document))}
</main>
</body>
</html>
"""


def document_fragment(document: Document) -> str:
    """The document for a notebook cell. Its styles reach nothing outside it."""
    opening = f'<div class="latentia" lang="{LANGUAGE_TAGS[document.lang]}">'
    return f"{opening}{_style()}{_header(document)}{_body(document)}</div>"


def table_fragment(table: Table) -> str:
    """One table for a notebook cell, without a number."""
    return f'<div class="latentia">{_style()}{_exhibit(table, "", "")}</div>'


def _style() -> str:
    sheet = files("latentia.document").joinpath("report.css").read_text(encoding="utf-8")
    return f"<style>\n{sheet}</style>"


def _text(text: Cell) -> str:
    tags = {ITALIC: "<i>{}</i>", SUPERSCRIPT: "<sup>{}</sup>"}
    return "".join(tags.get(mark, "{}").format(_escaped(piece)) for piece, mark in plain_runs(text))


def _escaped(text: str) -> str:
    # Notebooks typeset whatever stands between two dollar signs, unless an element parts them.
    safe = escape(text).replace("$", "<span>$</span>")
    return safe.replace("\\", "<span>\\</span>").replace("\n", "<br>")


def _header(document: Document) -> str:
    subtitle = f"<p>{_text(document.subtitle)}</p>" if document.subtitle else ""
    return f"<header><h1>{_text(document.title)}</h1>{subtitle}</header>"


def _contents(document: Document) -> str:
    links = "".join(
        f'<li class="level-{block.level}"><a href="#section-{index}">{_text(block.text)}</a></li>'
        for index, block in enumerate(document.blocks)
        if isinstance(block, Heading) and block.level <= 2
    )
    title = say("document-contents", document.lang)
    return f"<nav><h2>{title}</h2><ul>{links}</ul></nav>" if links else ""


def _body(document: Document, contents: str = "") -> str:
    """The summary comes before the contents, and its figure stands beside it if there is room."""
    blocks, names = document.blocks, labels(document.blocks, document.lang)
    parts = [_block(block, index, names, document.lang) for index, block in enumerate(blocks)]
    starts = [i for i, b in enumerate(blocks) if isinstance(b, Heading) and b.level == 1]
    end = starts[1] if starts[1:] and starts[0] == 0 else 0
    if end and isinstance(blocks[end - 1], Figure):
        heading, *text, figure = parts[:end]
        summary = f'<div class="summary"><div>{"".join(text)}</div>{figure}</div>'
        return "\n".join([heading, summary, contents, *parts[end:]])
    return "\n".join([*parts[:end], contents, *parts[end:]])


def _block(block: Block, index: int, names: dict[str, str], lang: Language) -> str:
    match block:
        case Heading(text, level):
            tag = f"h{min(level + 1, 6)}"
            return f'<{tag} id="section-{index}">{_text(text)}</{tag}>'
        case Paragraph(text):
            return f"<p>{_text(text)}</p>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{_text(item)}</li>' for item in items)}</ul>"
        case Notice(text, kind):
            lead = say(f"document-{kind}", lang)
            return f'<p class="notice {kind}"><b>{lead}</b>{_text(text)}</p>'
        case Table() | Figure():
            return _exhibit(block, names[block.key], note_lead(lang))


def _exhibit(block: Table | Figure, label: str, lead: str) -> str:
    number = f"<b>{label}</b> " if label else ""
    caption = f"<figcaption>{number}{_text(block.title)}</figcaption>"
    note = f'<p class="footnote">{_text(lead)}{_text(block.note)}</p>' if block.note else ""
    if isinstance(block, Table):
        # Paper cannot scroll, so the style sheet turns the page for these.
        size = "wide" if len(block.header) > 10 else "narrow"
        table = f'<div class="scroll" tabindex="0"><table>{"".join(_rows(block))}</table></div>'
        return f'<figure class="{size}">{caption}{table}{note}</figure>'

    source = f"data:image/svg+xml;base64,{b64encode(chart_bytes(block.chart, 'svg')).decode()}"
    image = f'<img alt="{escape(plain(block.title))}" src="{source}">'
    return f'<figure class="chart">{image}{caption}{note}</figure>'


def _rows(table: Table) -> Iterator[str]:
    def kind(column: int, cell: Cell) -> str:
        if column < table.text_columns:
            return ' class="text"'
        return ' class="number"' if is_numeric(cell) else ""

    yield "<thead>"
    if table.groups:
        yield '<tr class="groups">'
        for label, span in table.groups:
            yield f'<th colspan="{span}">{f"<div>{_text(label)}</div>" if label else ""}</th>'
        yield "</tr>"
    yield "<tr>"
    for column, name in enumerate(table.header):
        # Chinese may break anywhere, and a short header reads badly when it does.
        text = f'<span class="whole">{_text(name)}</span>' if len(name) <= 4 else _text(name)
        yield f'<th scope="col"{kind(column, name)}>{text}</th>'
    yield "</tr></thead><tbody>"
    for index, row in enumerate(table.rows):
        yield '\n<tr class="highlight">' if index in table.highlight else "\n<tr>"
        for column, cell in enumerate(row):
            alone = index not in table.highlight and table.is_bold(index, cell)
            text = f"<b>{_text(cell)}</b>" if alone else _text(cell)
            yield f"<td{kind(column, cell)}>{text}</td>"
        yield "</tr>"
    yield "</tbody>"
