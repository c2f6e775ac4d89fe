"""The report and the files of an analysis in chunks."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from math import isfinite
from pathlib import Path
from typing import Any

from latentia.data.chunked.scanning import Scan
from latentia.document.blocks import Block, Cell, Document, Figure, Notice, Table, fixed
from latentia.document.folder import Saved, here_or_beside, write_folder
from latentia.messages import Language, say
from latentia.messages.context import Progress
from latentia.messages.stops import acceptable, accepting
from latentia.study.outlines import ChunkedOutline
from latentia.study.outputs import check_outputs, model_document_of, report_files, save_run
from latentia.study.records import EnumerationRecord
from latentia.study.registry import study_class
from latentia.study.report.sample import exclusions
from latentia.study.report.variables import codebook_blocks, treatment
from latentia.study.report.view import View, Words
from latentia.study.results import Results
from latentia.study.streamed_scores import require_outside, scores_file, scores_suffix

CRITERIA = {"LL": "loglik", "AIC": "aic", "BIC": "bic", "aBIC": "sabic"}


def chunked_document(results: Results[EnumerationRecord[Any], Any], lang: Language) -> Document:
    """The analysis's own sections, or else a table of every K and the model's own summary."""
    view = View(results, lang)
    outline = study_class(results.settings.analysis).chunked_outline(results, lang)
    opening = [*_reading(view), *codebook_blocks(view)]
    if outline.sections:
        blocks = [*opening, *_notices(view, outline), *outline.sections]
        return view.document(view.say("title"), blocks)
    summary = model_document_of(labelled_model(view), lang)
    blocks = [*opening, *_every_k(view, outline), *_notices(view, outline), *_estimates(summary)]
    return replace(summary, blocks=blocks)


def chunked_summary(results: Results) -> list[Block]:
    """For the terminal: the opening, and the first table of estimates."""
    view = View(results, lang := results.settings.lang)
    outline = study_class(results.settings.analysis).chunked_outline(results, lang)
    opening = [*_reading(view), *treatment(view)]
    if outline.sections:
        return [*opening, *outline.brief, *_notices(view, outline)]
    estimates = _estimates(model_document_of(labelled_model(view), lang))
    tables = [i for i, block in enumerate(estimates) if isinstance(block, Table)]
    first = (
        [block for block in estimates[: tables[0] + 1] if not isinstance(block, Figure)]
        if tables
        else []
    )
    return [*opening, *_every_k(view, outline), *_notices(view, outline), *first]


def check_chunked_outputs(table: Scan, folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder before the analysis if a file is in the way of `save_chunked_outputs`."""
    next(table.frames(table.columns))  # the scores copy every column, so each must be readable
    require_outside(table, folder / "scores.parquet")
    check_outputs(folder, inputs, f"scores{scores_suffix(table)}")


def save_chunked_outputs(
    results: Results,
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
    files = report_files(results, chunked_document(results, settings.lang), progress)
    # The model holds the declared codes, and the analysis has checked these very rows.
    table = copy(table)
    table.source, kind = replace(table.source, missing=()), scores_suffix(table)
    scores = scores_file(model, table, kind, (), settings.lang, False, included=results.included)
    with accepting(acceptable()), scores as (contents, _):
        files = {**files, f"scores{kind}": contents}
        if table.path:
            saved = save_run(files, settings, folder, inputs)
        else:  # no study file could name a Dask DataFrame
            saved = here_or_beside(lambda at: write_folder(at, files, inputs), folder)
    progress("stage-documents", 1, 1)
    return saved


def labelled_model(view: View) -> Any:
    """A model file holds no variable's label."""
    assert view.results.model is not None
    model = copy(view.results.model)
    entries = [entry.having(label=view.label(entry.variable)) for entry in model.recipe_.codebook]
    model.recipe_ = model.recipe_.stating(codebook=entries)
    return model


def _worded(view: View, code: str, **values: Any) -> str:
    return say(f"large-{code}", view.say.lang, noun=view.settings.analysis, **values)


def _reading(view: View) -> list[Block]:
    """How the table was read, who was excluded, and what the scales are made of."""
    results, words = view.results, view.say
    assert results.chunked is not None
    assert results.model is not None
    pilot, is_all = results.chunked
    counts = {"rows": results.analysed.rows, "pilot": pilot, "n": results.record.n}
    how = _worded(view, "read-whole" if is_all else "read", **counts)
    scales = [
        _worded(
            view,
            f"scale-{scale.score}",
            scale=view.label(scale.name),
            items=[
                words("reversed", item=view.label(item))
                if item in scale.reverse
                else view.label(item)
                for item in scale.items
            ],
            least=scale.min_answered,
        )
        for scale in results.model.recipe_.scales
    ]
    opening = words.paragraph(results.analysed.source.summary(words.lang), how)
    return [opening, *exclusions(view), *([words.paragraph(*scales)] if scales else [])]


def _notices(view: View, outline: ChunkedOutline) -> list[Block]:
    left_out = (_worded(view, f"left-out-{part}") for part in outline.left_out)
    return [*view.warnings(), Notice(view.say.prose(*left_out))]


def _every_k(view: View, outline: ChunkedOutline) -> list[Block]:
    words, record = view.say, view.results.record
    columns = _fit_columns(view.results, outline, words)
    rows, size = list(zip(*columns.values(), strict=True)), words("n", n=record.n)
    title, chosen = _worded(view, "fit-title"), [record.chosen_row]
    blocks: list[Block] = [Table("every-k", title, list(columns), rows, size, highlight=chosen)]
    if len(rows) > 1:
        basis = _worded(view, f"chosen-{outline.basis}", k=record.chosen)
        blocks.append(words.paragraph(basis, _worded(view, "judge")))
    return blocks


def _estimates(summary: Document) -> list[Block]:
    """A model's warnings are among the analysis's, and its fit is in the table of every K."""
    blocks = (block for block in summary.blocks if not isinstance(block, Notice))
    return [block for block in blocks if getattr(block, "key", "") != "fit"]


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
    return columns
