"""What the worker does: the command line's own calls, on bytes and not on the user's folders."""

from collections.abc import Generator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from latentia.app.exhibits import Screens, exhibits_of
from latentia.app.saving.archive import zipped
from latentia.app.worker import interim, progress
from latentia.data.codebook.entry import Entry
from latentia.data.codebook.workbook.reading import read_codebook
from latentia.data.io.held import temporary_folder
from latentia.data.io.reading import read_cells
from latentia.data.overview import InspectedColumn
from latentia.document.figure_files import start_painters
from latentia.document.html import table_fragment
from latentia.document.progress import watcher
from latentia.messages import Finding, speaking_to
from latentia.messages.context import compiling_listener, holding
from latentia.messages.stops import accepting
from latentia.study import registry
from latentia.study.base import Study
from latentia.study.inspection import inspected
from latentia.study.outputs import ALWAYS, MANUSCRIPT, save_outputs
from latentia.study.preparation import prepare
from latentia.study.records import EnumerationRecord
from latentia.study.results import Results
from latentia.study.settings import Settings

ARCHIVE, CODEBOOK = "results.zip", "codebook.xlsx"


class Upload(NamedTuple):
    name: str
    content: bytes


class Dataset(NamedTuple):
    """A file as it was understood with the options ``reading``."""

    frame: pd.DataFrame
    columns: list[InspectedColumn]
    reading: Settings


class Preview(NamedTuple):
    """What the exclusions and scales of ``settings`` come to."""

    settings: Settings
    included: int
    findings: list[Finding]


class Conclusion(NamedTuple):
    study: Study
    settings: Settings
    results: Results
    exhibits: Screens

    @property
    def chosen(self) -> int:
        """The number of classes or factors, or 0 if the analysis has none."""
        record = self.results.record
        return record.chosen if isinstance(record, EnumerationRecord) else 0


def read(upload: Upload, settings: Settings) -> Dataset:
    progress("app-stage-reading", 0, 1)
    frame = cells(upload, settings)
    return Dataset(frame, inspected(frame, settings), settings)


def cells(upload: Upload, settings: Settings) -> pd.DataFrame:
    with on_disk(upload) as path:
        return read_cells(path, **settings.reading)


def read_entries(upload: Upload, header: pd.DataFrame) -> list[Entry]:
    with on_disk(upload) as path:
        return read_codebook(path, header)


@contextmanager
def on_disk(upload: Upload) -> Generator[Path]:
    with temporary_folder() as folder:
        path = Path(folder, upload.name)
        path.write_bytes(upload.content)
        yield path


def preview(frame: pd.DataFrame, settings: Settings) -> Preview:
    with accepting(settings.accept):
        prepared = prepare(frame, settings)
    own = [one for one in prepared.findings if one not in prepared.source.findings]
    return Preview(settings, int(prepared.included.sum()), own)


def analyse(frame: pd.DataFrame, settings: Settings) -> Conclusion:
    start_painters()
    with (
        holding(watcher, lambda table: interim(table_fragment(table))),
        holding(compiling_listener, progress),
    ):
        study = registry.study_class(settings.analysis).fit(frame, settings, progress)
    return conclude(study, settings, {})


def conclude(study: Study, settings: Settings, sketches: Mapping[int, str]) -> Conclusion:
    """``sketches`` are those of an earlier conclusion, which need not be drawn again."""
    results = study.conclude(settings, progress)
    progress("app-stage-drawing", 0, 1)
    return Conclusion(study, settings, results, exhibits_of(results, sketches))


def save(results: Results, upload: Upload) -> dict[str, bytes]:
    """The files of a run by name, and all of them with the data as one archive."""
    name = _copy_name(upload)
    with temporary_folder() as folder, speaking_to("page", results.settings.analysis):
        saved = save_outputs(results, Path(folder), [], (name, upload.content), progress).path
        paths = sorted(path for path in saved.rglob("*") if path.is_file())
        files = {path.relative_to(saved).as_posix(): path.read_bytes() for path in paths}
    del files[name]
    return with_archive(files, upload)


def with_archive(files: Mapping[str, bytes], upload: Upload) -> dict[str, bytes]:
    return {**files, ARCHIVE: zipped({**files, _copy_name(upload): upload.content})}


def _copy_name(upload: Upload) -> str:
    name = upload.name.lower()
    is_taken = name in (MANUSCRIPT, *ALWAYS) or Path(name).stem == "scores"
    return f"data-{upload.name}" if is_taken else upload.name
