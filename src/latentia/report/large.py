"""The report and the files of an analysis in chunks: the fit of each K, and the chosen model."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from latentia.data.scanning import Scan
from latentia.data.screening import CUSTOMARY_CODES
from latentia.messages import say
from latentia.models.rbf_lpa import RBFLPA
from latentia.report.document import Block, Document, Figure, Notice, Table, fixed, percent
from latentia.report.factors.number import shown_fit
from latentia.report.folder import write_folder
from latentia.report.outputs import check_outputs, model_document_of, report_files, study_files
from latentia.report.streamed_scores import require_outside, scores_file, scores_suffix
from latentia.report.view import Words
from latentia.study.results import Progress, Results

CRITERIA = {"loglik": "LL", "aic": "AIC", "bic": "BIC", "sabic": "aBIC"}
INDICES = {"cfi": "CFI", "tli": "TLI", "rmsea": "RMSEA", "rmsr": "RMSR"}


def large_document(results: Results, read_as: str) -> Document:
    """The model's own summary, after what the analysis adds to it."""
    lang, analysis = results.settings.lang, results["analysis"]
    words, own = Words(lang, analysis), model_document_of(results.model, lang)

    def worded(code: str, **values: Any) -> str:
        return say(f"large-{code}", lang, noun=analysis, **values)

    chunked, is_network = results["chunked"], isinstance(results.model, RBFLPA)
    counts = {"rows": results["data"]["rows"], "pilot": chunked["pilot_rows"], "n": results["n"]}
    chosen = worded(f"chosen-{_basis(results)}", k=results["chosen"])
    left_out = worded(f"left-out-{analysis if analysis in ('factors', 'traits') else 'mixtures'}")
    opening: list[Block] = [
        words.paragraph(
            read_as, worded("read-whole" if chunked["pilot_is_all"] else "read", **counts)
        ),
        _fit_table(results, words, worded("fit-title"), worded("smallest")),
        *[words.paragraph(chosen, worded("judge"))] * (len(results["models"]) > 1),
        *(Notice(one["message"], "warning") for one in results["warnings"]),
        Notice(words.prose(left_out, worded("left-out-network") if is_network else None)),
    ]
    # The model's warnings are among the analysis's, and its fit is a row of the table above.
    rest = [
        block
        for block in own.blocks
        if not isinstance(block, Notice) and (is_network or getattr(block, "key", "") != "fit")
    ]
    return replace(own, blocks=opening + rest)


def large_summary(document: Document) -> list[Block]:
    """For the terminal: the opening, and the first table of estimates."""
    blocks: list[Block] = [block for block in document.blocks if not isinstance(block, Figure)]
    tables = [
        i for i, block in enumerate(blocks) if isinstance(block, Table) and block.key != "fit"
    ]
    return blocks[: tables[:2][-1] + 1]


def check_large_outputs(table: Scan, folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder before the analysis that `save_large_outputs` would refuse after it."""
    next(table.frames(table.columns))  # the scores copy every column, so each must be readable
    require_outside(table, folder / "scores.parquet")
    check_outputs(folder, inputs, f"scores{scores_suffix(table)}")


def save_large_outputs(
    results: Results,
    document: Document,
    table: Scan,
    folder: Path,
    inputs: Sequence[Path],
    progress: Progress,
) -> None:
    """Write everything or nothing. The file is read once more, for the scores."""
    model, settings = results.model, results.settings
    files = report_files(results, document, progress)
    files |= study_files(settings, table.path, folder, inputs)
    if isinstance(model, RBFLPA):  # as in memory, these scores are from the indicators alone
        model = copy(model.profiles_)
        model.recipe_ = results.model.recipe_
    # The analysis has screened these very rows for undeclared codes.
    kind, keep = scores_suffix(table), list(CUSTOMARY_CODES)
    with scores_file(model, table, kind, keep, settings.lang) as (contents, _):
        write_folder(folder, files | {f"scores{kind}": contents}, inputs)
    progress("stage-documents", 1, 1)


def _basis(results: Results) -> str:
    """What chose the number. The table or a warning would contradict the plain criterion."""
    by, warned = results["choice"]["by"], {one["code"] for one in results["warnings"]}
    if by == "user" or results["analysis"] not in ("factors", "traits"):
        return by
    if warned & {"no-common-factor", "factors-chance"}:
        return "unsupported"
    if warned & {"factors-odd", "factors-coarse", "traits-careless"}:
        return "lowered"
    return "design-bic" if by == "bic" and results.settings.weights else by


def _fit_table(results: Results, words: Words, title: str, smallest: str) -> Table:
    models = [one | shown_fit(one) for one in results["models"]]
    columns: dict[str, list[Any]] = {
        "K": [one["k"] for one in models],
        words("parameters"): [one["n_parameters"] for one in models],
    }
    for names, decimals in ((CRITERIA, 2), (INDICES | {"entropy": words("entropy")}, 3)):
        for key, name in names.items():
            if any(one.get(key) is not None for one in models):
                columns[name] = [fixed(one[key], decimals) for one in models]
    if results.settings.weights and "design_bic" in models[0]:
        columns["dBIC"] = [fixed(one["design_bic"]) for one in models]
    if "proportions" in models[0]:
        columns[smallest] = [percent(min(one["proportions"])) for one in models]
    rows, chosen = list(zip(*columns.values(), strict=True)), columns["K"].index(results["chosen"])
    note = words("n", n=results["n"])
    return Table("every-k", title, list(columns), rows, note, highlight=[chosen])
