"""The files of a run."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from latentia.data.io.writing import table_bytes
from latentia.data.keyboard import require_unicode
from latentia.document.blocks import Block, Document
from latentia.document.figure_files import FORMATS, chart_bytes, drawn_meanwhile
from latentia.document.folder import Contents, Saved, check_folder, here_or_beside, write_folder
from latentia.document.html import html_page
from latentia.messages import Language
from latentia.messages.context import Progress, silent
from latentia.models.base import Model
from latentia.study.manuscript.assembly import manuscript_document
from latentia.study.manuscript.placement import exhibit_keys
from latentia.study.registry import study_class
from latentia.study.report.sample import exclusions, reading
from latentia.study.report.variables import treatment
from latentia.study.results import Results
from latentia.study.settings import Settings
from latentia.study.study_file import study_text

MANUSCRIPT = "manuscript.docx"
ALWAYS = "report.html", "report.docx", "tables.xlsx", "model.json", "results.json"
STUDY, STUDY_AS_RUN = "study.toml", "study-as-run.toml"


def document_of(results: Results, lang: Language) -> Document:
    study = study_class(results.settings.analysis)
    return study.document(study.view(results, lang))


def manuscript_of(results: Results, report: Document) -> Document:
    study = study_class(results.settings.analysis)
    view = study.view(results, report.lang)
    view.moved_in, view.moved_out = (
        [key for key in exhibit_keys(report, typed) if key]
        for typed in (view.settings.in_manuscript, view.settings.in_supplement)
    )
    return manuscript_document(view, study.manuscript(view), report)


def summary_of(results: Results, lang: Language) -> Sequence[Block]:
    study = study_class(results.settings.analysis)
    view = study.view(results, lang)
    data = [reading(view), *exclusions(view), *treatment(view)]
    return [*data, *study.summary(view), *view.warnings()]


def model_document_of(model: Model, lang: Language) -> Document:
    return study_class(model.analysis).model_document(model, lang)


def check_outputs(folder: Path, inputs: Sequence[Path], scores: str = "scores.csv") -> None:
    """Refuse a folder before the analysis if a file is in the way of `save_outputs`."""
    check_folder(folder, [MANUSCRIPT, *ALWAYS, scores, *_study_names(folder, inputs)], inputs)


def save_outputs(
    results: Results,
    folder: Path,
    inputs: Sequence[Path],
    data_copy: tuple[str, bytes] | None = None,
    progress: Progress = silent,
) -> Saved:
    """Write everything or nothing. The study file points to ``data_copy``, if there is one."""
    settings = results.settings
    report = document_of(results, settings.lang)

    def data_files() -> dict[str, bytes]:
        kinds = ("csv", *settings.scores_as) if len(results.scores) else ()
        scores = {f"scores.{kind}": table_bytes(results.scores, kind) for kind in kinds}
        return scores | study_class(settings.analysis).files(results)

    files = dict([data_copy] if data_copy else [])
    files |= report_files(results, report, progress, manuscript_of(results, report), data_files)
    saved = save_run(files, settings, folder, inputs, data_copy[0] if data_copy else None)
    progress("stage-documents", 1, 1)
    return saved


def save_run(
    files: Mapping[str, Contents],
    settings: Settings,
    folder: Path,
    inputs: Sequence[Path],
    data_copy: str | None = None,
) -> Saved:
    """Write the files, and the study file that repeats the run from wherever they go."""

    def write(at: Path) -> None:
        data = at / data_copy if data_copy else Path(settings.data or "").expanduser()
        write_folder(at, {**files, **study_files(settings, data, at, inputs)}, inputs)

    return here_or_beside(write, folder)


def report_files(
    results: Results,
    report: Document,
    progress: Progress,
    manuscript: Document | None = None,
    others: Callable[[], dict[str, bytes]] = dict,
) -> dict[str, bytes]:
    """The figures, the files that are `ALWAYS` written, and ``others`` to be made meanwhile."""
    papers = {"report.docx": report} | ({MANUSCRIPT: manuscript} if manuscript else {})
    charts = dict.fromkeys(f.chart for paper in papers.values() for f in paper.figures.values())
    progress("stage-documents", 0, steps := len(charts) + 1)
    with drawn_meanwhile(charts, FORMATS, lambda done: progress("stage-documents", done, steps)):
        # A run that saves nothing is spared these.
        from latentia.document.excel import workbook_bytes
        from latentia.document.word import begin_word

        files = others() | {"tables.xlsx": workbook_bytes(report)}
        files["results.json"] = results.to_json().encode()
        if results.model:
            files["model.json"] = results.model.to_json().encode()
        unfinished = {name: begin_word(paper) for name, paper in papers.items()}
    for key, figure in report.figures.items():
        files |= {f"figures/{key}.{kind}": chart_bytes(figure.chart, kind) for kind in FORMATS}
    files["report.html"] = html_page(report).encode()
    return files | {name: finish() for name, finish in unfinished.items()}


def study_files(
    settings: Settings, data: Path, folder: Path, inputs: Sequence[Path]
) -> dict[str, bytes]:
    """The study file that repeats the run from ``folder``, unless it is the one that was run."""
    paths: dict[str, Any] = {"data": _seen_from(folder, data), "out": "."}
    if later := settings.later_files:
        paths["join"] = [_seen_from(folder, Path(name).expanduser()) for name in later]
    study = study_text(settings.model_copy(update=paths))
    require_unicode(_seen_from(folder, data))
    return dict.fromkeys(_study_names(folder, inputs), study.encode())


def _study_names(folder: Path, inputs: Sequence[Path]) -> list[str]:
    """A study file that is run in its own folder is the user's, so the record goes beside it."""
    here = {path.name for path in inputs if path.parent.resolve() == folder.resolve()}
    return [] if STUDY_AS_RUN in here else [STUDY_AS_RUN if STUDY in here else STUDY]


def _seen_from(folder: Path, path: Path) -> str:
    """Relative, so that a project folder can be moved or sent to a colleague."""
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # another drive, on Windows
        return path.resolve().as_posix()
