"""The report's own blocks, picked for each step and turned into HTML."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from latentia.document.blocks import (
    Block,
    Document,
    Figure,
    Notice,
    Paragraph,
    Table,
    labels,
    plain,
)
from latentia.document.figure_files import chart_bytes, drawn_meanwhile
from latentia.document.html import document_fragment, table_fragment
from latentia.messages import Language, speaking_to
from latentia.study.outputs import document_of, manuscript_of, summary_of
from latentia.study.records import EnumerationRecord
from latentia.study.registry import study_class
from latentia.study.results import Results


class Picture(NamedTuple):
    title: str
    source: str
    note: str = ""


class Placed(NamedTuple):
    """A table or figure of the report, and whether the manuscript holds it."""

    caption: str
    is_in: bool


class Screens(NamedTuple):
    """Text is HTML from the report's renderer, which has escaped whatever the user wrote."""

    answer: str
    warnings: str
    ks: Sequence[int]
    fit: str
    elbow: Picture | None
    sketches: Mapping[int, str]
    main: Picture | None
    closer: Sequence[str | Picture | None]  # what else it takes to interpret the solution
    details: str
    placed: Mapping[str, Placed]


def exhibits_of(results: Results, sketches: Mapping[int, str]) -> Screens:
    lang, analysis = results.settings.lang, results.settings.analysis
    study = study_class(analysis)
    with speaking_to("page", analysis):
        document, summary = document_of(results, lang), summary_of(results, lang)
        closer = study.closer_look(study.view(results, lang), document)
    figures, fit = document.figures, document.tables.get("fit")
    answer = next(block for block in document.blocks if isinstance(block, Paragraph))
    # The summary opens with how the file was read, which the first step has shown.
    summary = [block for block in summary[1:] if block != answer]
    warnings = [block for block in summary if isinstance(block, Notice)]
    record = results.record
    ks = [model.k for model in record.models] if isinstance(record, EnumerationRecord) else []
    compared = fit and len(ks) > 1
    details = [
        block
        for block in summary
        if block not in warnings and not (compared and getattr(block, "key", "") == "fit")
    ]
    charts = {} if sketches or not compared else study.sketches(results, lang)
    elbow = figures.get("criteria") or figures.get("scree")
    main = figures.get(analysis) or next(iter(figures.values()), None)
    shown = {one.chart: None for one in (elbow, main, *closer) if isinstance(one, Figure)}
    with drawn_meanwhile([*charts.values(), *shown], ["svg"]):
        placed = _placed(results, document)
    return Screens(
        html_of([answer], lang),
        html_of(warnings, lang),
        ks,
        html_of([fit], lang) if fit and compared else "",
        _picture(elbow),
        sketches or {k: data_address(chart_bytes(chart, "svg")) for k, chart in charts.items()},
        _picture(main),
        [_picture(one) if isinstance(one, Figure) else html_of([one], lang) for one in closer],
        html_of(details, lang),
        placed,
    )


def _placed(results: Results, report: Document) -> dict[str, Placed]:
    names, held = labels(report.blocks, report.lang), manuscript_of(results, report).exhibits
    return {
        key: Placed(f"{names[key]}  {plain(exhibit.title)}", key in held)
        for key, exhibit in report.exhibits.items()
    }


def html_of(blocks: Iterable[Block], lang: Language) -> str:
    """Tables go without their numbers, which belong to the whole report."""
    return "".join(
        table_fragment(block)
        if isinstance(block, Table)
        else document_fragment(Document("", "", lang, [block]))
        for block in blocks
    )


def data_address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


def _picture(figure: Figure | None) -> Picture | None:
    if figure is None:
        return None
    return Picture(figure.title, data_address(chart_bytes(figure.chart, "svg")), figure.note)
