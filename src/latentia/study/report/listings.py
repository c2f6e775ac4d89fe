"""What `inspect` and `predict` show in the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from latentia.data.codebook.coding import answer_names
from latentia.data.codes import FoundCodes, code_stop
from latentia.data.io.cells import as_text
from latentia.data.overview import InspectedColumn
from latentia.data.source import Source
from latentia.document.blocks import Block, Notice, Paragraph, Table, percent
from latentia.messages import Finding, Language, say
from latentia.study.records import plain

if TYPE_CHECKING:
    from latentia.study.scoring import Scored  # `inspect` needs no model

VALUES_SHOWN = 7


def overview_blocks(
    source: Source, rows: int, columns: Sequence[InspectedColumn], lang: Language
) -> list[Block]:
    header = [say(f"inspect-{key}", lang) for key in ("column", "type", "values", "missing")]
    body = [
        [_named(column), kind_text(column, lang), values_text(column, lang), column.missing]
        for column in columns
    ]
    title = say("inspect-title", lang, rows=rows, columns=len(columns))
    return [
        Paragraph(source.summary(lang)),
        *(Notice(finding.message(lang)) for finding in source.findings),
        Table("columns", title, header, body, text_columns=3),
        *(Notice(finding.message(lang), "warning") for finding in suspicions(columns)),
    ]


def overview_record(column: InspectedColumn) -> dict[str, Any]:
    """For --json."""
    apart = "entry", "findings", "codes", "bars"
    described = {k: v for k, v in plain(column).items() if k not in apart}
    return described | {"kind": column.entry.kind, "codebook": plain(column.entry)}


def suspicions(columns: Sequence[InspectedColumn]) -> list[Finding]:
    """The columns' findings. Undeclared codes share one, whose setting declares them all."""
    findings = [finding for column in columns for finding in column.findings]
    stops = {f.values["column"]: f.values for f in findings if f.code == "missing-code"}
    coded = [
        FoundCodes(*(stop[key] for key in ("column", "values", "count", "low", "high")))
        for stop in stops.values()
    ]
    others = [finding for finding in findings if finding.code != "missing-code"]
    return [code_stop(coded, [column.name for column in columns]), *others] if coded else others


def prediction_blocks(scored: "Scored", lang: Language) -> list[Block]:
    blocks: list[Block] = [Paragraph(say("scored-columns", lang, columns=scored.added))]
    blocks += map(Paragraph, scored.notes)
    if total := sum(scored.counts):
        body = [
            [name, count, percent(count / total)]
            for name, count in zip(scored.names, scored.counts, strict=True)
        ]
        code = "scored-people" if scored.of_visits else f"scored-from-{scored.used[0]}"
        title = say(code, lang, count=total, rows=len(scored.table))
        blocks.insert(0, Table("scored", title, ["", "n", "%"], body))
    return blocks + [Notice(finding.message(lang), "warning") for finding in scored.findings]


def _named(column: InspectedColumn) -> str:
    label = column.label or column.entry.label or (column.entry.name and column.entry.column)
    # A label that was cut from the header says nothing new.
    return f"{column.name}\n{label}" if label and label not in column.name else column.name


def kind_text(column: InspectedColumn, lang: Language) -> str:
    if column.type in ("date", "empty"):
        return say(f"inspect-type-{column.type}", lang)
    return say(f"kind-{column.entry.kind}", lang)


def values_text(column: InspectedColumn, lang: Language, with_missing: bool = True) -> str:
    entry = column.entry
    named = answer_names(entry, column.type == "number")
    if column.type != "number":
        named = named or [as_text(level.value) for level in column.categories]
    parts = [*named[:VALUES_SHOWN], "…"] if len(named) > VALUES_SHOWN else named
    if column.range and not (entry.bands or entry.is_worded):
        low, high = (end if isinstance(end, str) else f"{end:.10g}" for end in column.range)
        parts.insert(0, say("inspect-range", lang, low=low, high=high))
    if entry.unit:
        parts.append(say("report-codebook-unit", lang, unit=entry.unit))
    if entry.reverse and entry.limits:
        low, high = entry.limits
        parts.append(say("report-codebook-reversed", lang, low=low, high=high))
    if entry.missing and with_missing:
        parts.append(say("inspect-left-out", lang, codes=entry.missing))
    return say("inspect-list", lang, parts=parts)
