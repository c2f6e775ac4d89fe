"""The report and the files of an analysis in chunks: the fit of each K, and the chosen model."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from math import isfinite
from pathlib import Path
from typing import Any

from latentia.data.chunked.scanning import Scan
from latentia.document.blocks import Block, Cell, Document, Figure, Notice, Table, fixed, percent
from latentia.document.folder import Saved
from latentia.messages import say
from latentia.messages.stops import acceptable, accepting
from latentia.models.base import Model
from latentia.study.outlines import ChunkedOutline
from latentia.study.outputs import check_outputs, model_document_of, report_files, save_run
from latentia.study.records import EnumerationRecord
from latentia.study.registry import study_class
from latentia.study.report.variables import codebook_blocks, treatment
from latentia.study.report.view import View, Words
from latentia.study.results import Progress, Results
from latentia.study.streamed_scores import require_outside, scores_file, scores_suffix

CRITERIA = {"LL": "loglik", "AIC": "aic", "BIC": "bic", "aBIC": "sabic"}


def chunked_document(results: Results[EnumerationRecord[Any], Any], read_as: str) -> Document:
    """The model's own summary, after what the analysis adds to it."""
    assert results.chunked is not None
    lang, analysis = results.settings.lang, results.settings.analysis
    view = View(results, lang)
    words, summary = view.say, model_document_of(_labelled_model(view), lang)
    outline, record = study_class(analysis).chunked_outline(results, lang), results.record

    def worded(code: str, **values: Any) -> str:
        return say(f"large-{code}", lang, noun=analysis, **values)

    pilot, is_all = results.chunked
    counts = {"rows": results.analysed.rows, "pilot": pilot, "n": record.n}
    columns = _fit_columns(results, outline, words)
    rows, k = list(zip(*columns.values(), strict=True)), record.chosen
    size, chosen = words("n", n=record.n), [record.chosen_row]
    opening: list[Block] = [
        words.paragraph(read_as, worded("read-whole" if is_all else "read", **counts)),
        *codebook_blocks(view),
        Table("every-k", worded("fit-title"), list(columns), rows, size, highlight=chosen),
    ]
    if len(rows) > 1:
        opening.append(words.paragraph(worded(f"chosen-{outline.basis}", k=k), worded("judge")))
    opening += [Notice(finding.message(lang), "warning") for finding in results.findings]
    opening.append(Notice(words.prose(*(worded(f"left-out-{part}") for part in outline.left_out))))
    # The model's warnings are among the analysis's, and its fit is a row of the table above,
    # unless that table is of another model, which also gives the scores.
    rest = [
        block
        for block in summary.blocks
        if not isinstance(block, Notice) and (outline.scorer or getattr(block, "key", "") != "fit")
    ]
    return replace(summary, blocks=opening + rest)


def chunked_summary(results: Results, document: Document) -> list[Block]:
    """For the terminal: the opening, and the first table of estimates."""
    view = View(results, results.settings.lang)
    reading, *rest = (block for block in document.blocks if not isinstance(block, Figure))
    blocks: list[Block] = [reading, *treatment(view), *rest[len(codebook_blocks(view)) :]]
    tables = [
        i for i, block in enumerate(blocks) if isinstance(block, Table) and block.key != "fit"
    ]
    return blocks[: tables[:2][-1] + 1]


def check_chunked_outputs(table: Scan, folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder before the analysis if a file is in the way of `save_chunked_outputs`."""
    next(table.frames(table.columns))  # the scores copy every column, so each must be readable
    require_outside(table, folder / "scores.parquet")
    check_outputs(folder, inputs, f"scores{scores_suffix(table)}")


def save_chunked_outputs(
    results: Results,
    document: Document,
    table: Scan,
    folder: Path,
    inputs: Sequence[Path],
    progress: Progress,
) -> Saved:
    """Write everything or nothing. The file is read once more, for the scores."""
    settings = results.settings
    outline = study_class(settings.analysis).chunked_outline(results, settings.lang)
    model = outline.scorer or results.model
    assert model is not None
    files = report_files(results, document, progress)
    # The model holds the declared codes, and the analysis has checked these very rows.
    table = copy(table)
    table.source, kind = replace(table.source, missing=()), scores_suffix(table)
    scores = scores_file(model, table, kind, (), settings.lang, is_new=False)
    with accepting(acceptable()), scores as (contents, _):
        saved = save_run(files | {f"scores{kind}": contents}, settings, folder, inputs)
    progress("stage-documents", 1, 1)
    return saved


def _labelled_model(view: View) -> Model:
    """A model file holds no variable's label."""
    assert view.results.model is not None
    model = copy(view.results.model)
    entries = [entry.having(label=view.label(entry.variable)) for entry in model.recipe_.codebook]
    model.recipe_ = model.recipe_.stating(codebook=entries)
    return model


def _fit_columns(results: Results, outline: ChunkedOutline, words: Words) -> dict[str, list[Cell]]:
    """The table of every K, without the columns that hold no number."""
    fits = results.record.models
    criteria = {name: [getattr(fit, key) for fit in fits] for name, key in CRITERIA.items()}
    columns: dict[str, list[Cell]] = {"K": [fit.k for fit in fits]}
    columns[words("parameters")] = [fit.n_parameters for fit in fits]
    for name, values in {**criteria, **outline.indices}.items():
        if any(map(isfinite, values)):
            columns[name] = [fixed(value, 2 if name in criteria else 3) for value in values]
    if results.settings.weights:
        columns["dBIC"] = [fixed(fit.design_bic) for fit in fits]
    for name, shares in outline.shares.items():
        columns[name] = [percent(share) for share in shares]
    return columns
