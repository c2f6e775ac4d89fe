"""What the command line does, from Python."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from latentia.data.arrays import as_pandas, is_frame
from latentia.data.chunked.lazy import LazyTable
from latentia.data.chunked.partitions import Partitioned, PartitionScan, as_lazy
from latentia.data.chunked.scanning import Scan, scan_cells
from latentia.data.io.reading import read_cells
from latentia.data.io.writing import table_bytes
from latentia.document.display import DisplayedDocument, DisplayedTable, displayed
from latentia.document.figure_files import start_painters
from latentia.document.progress import progress_display
from latentia.document.terminal import as_text
from latentia.messages import Language, SettingsError
from latentia.models.base import Model, warn
from latentia.study.chunked import run as chunked
from latentia.study.outputs import (
    check_outputs,
    document_of,
    manuscript_of,
    model_document_of,
    save_outputs,
    summary_of,
)
from latentia.study.records import Record
from latentia.study.registry import settings_for, study_class
from latentia.study.report.chunked import (
    check_chunked_outputs,
    chunked_document,
    chunked_summary,
    save_chunked_outputs,
)
from latentia.study.results import Results
from latentia.study.settings import Settings
from latentia.study.study_file import with_file_texts, with_later_files

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Analysis(Results[Record, Settings]):
    """Results that can show and save themselves. A notebook displays the whole report."""

    table: Any  # a pandas table, or in chunks a `Scan`
    inputs: tuple[Path, ...] = ()  # the files that were read, which saving never replaces

    @property
    def tables(self) -> dict[str, DisplayedTable]:
        """The report's tables by key; ``tidy()`` gives one's numbers as a DataFrame."""
        return summary(self).tables

    @property
    def manuscript(self) -> DisplayedDocument:
        """Methods, Results and references, as ``manuscript.docx`` holds them."""
        return displayed(manuscript_of(self, document_of(self, self.settings.lang)))

    @property
    def measurement_model(self) -> Model | None:
        """The model of the indicators alone. It is ``model``, unless that is an RBF-LPA."""
        return getattr(self.model, "profiles_", self.model)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the files that the command writes. A table from memory is saved as data.csv."""
        folder = Path(folder).expanduser()
        check_outputs(folder, self.inputs)
        copy = None if self.settings.data else ("data.csv", table_bytes(self.table, "csv"))
        warn(save_outputs(self, folder, self.inputs, copy).findings)

    def __repr__(self) -> str:
        return as_text(summary_of(self, self.settings.lang), self.settings.lang)

    def _repr_html_(self) -> str:
        return summary(self)._repr_html_()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ChunkedAnalysis(Analysis):
    """Of a table that is not in memory. The scores of its rows are only in the saved files."""

    @property
    def manuscript(self) -> DisplayedDocument:
        raise SettingsError("large-manuscript")

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the files that the command writes, for which the table is read once more."""
        folder, table = Path(folder).expanduser(), self.table
        check_chunked_outputs(table, folder, self.inputs)
        with progress_display(self.settings.lang) as table.progress:
            saved = save_chunked_outputs(self, table, folder, self.inputs, table.progress)
        warn(saved.findings)

    def __repr__(self) -> str:
        return as_text(chunked_summary(self), self.settings.lang)


def analyze(table: Any, analysis: str = "profiles", **options: Any) -> Analysis:
    """Run a whole analysis.

    Parameters
    ----------
    table
        A pandas, polars or Arrow table, or the path of a data file. A table from `scan_table`, or
        a Dask DataFrame, is analysed in chunks.
    analysis
        The name of a command, such as "classes" or "factors".
    **options
        Its settings, such as ``indicators=[...]`` and ``k=range(1, 7)``. With ``out``,
        the report's files are written to that folder.
    """
    lazy = as_lazy(table)
    if "data" in options or not (lazy or is_frame(table) or isinstance(table, str | PathLike)):
        raise SettingsError("analyze-table")
    options = {key: _plain_option(value) for key, value in options.items()} | {"analysis": analysis}
    options = with_file_texts(options)
    if lazy:
        return _in_chunks(lazy, options)
    if is_frame(table):
        frame, settings = as_pandas(table), _without_reading(settings_for(options))
    else:
        settings = settings_for(options | {"data": str(Path(table).expanduser().absolute())})
        frame = read_cells(table, **settings.reading)
    if settings.out:
        start_painters()
    with progress_display(settings.lang) as progress:
        results = study_class(analysis).run(with_later_files(frame, settings), settings, progress)
    return _finished(Analysis, results, frame, settings)


def summary(subject: Model | Results, lang: Language | None = None) -> DisplayedDocument:
    """The tables and figures of an analysis or a fitted model, to print or to display.

    Parameters
    ----------
    subject
        What `analyze` returned, or a fitted model.
    lang
        "en" or "zh". By default, that of the analysis, and English for a model.
    """
    if isinstance(subject, Results):
        document = chunked_document if subject.chunked else document_of
        return displayed(document(subject, _language(lang or subject.settings.lang)))
    return displayed(model_document_of(_fitted(subject), _language(lang or "en")))


def plot(
    subject: Model | Results,
    figure: str | None = None,
    lang: Language | None = None,
    *,
    ax: "Axes | Iterable[Axes] | None" = None,
) -> "Figure":
    """One figure of `summary`, as a matplotlib figure.

    Parameters
    ----------
    subject
        What `analyze` returned, or a fitted model.
    figure
        A key of ``summary(subject).figures``, such as "scree". By default, the main figure.
    lang
        As for `summary`.
    ax
        Axes to draw on, one for each panel of the figure. Their figure is then returned.
    """
    from latentia.document.drawing import draw, draw_on  # an analysis alone needs no matplotlib

    figures = summary(subject, lang).figures
    if figure is None:
        main = subject.settings.analysis if isinstance(subject, Results) else subject.analysis
        figure = main if main in figures else next(iter(figures), main)
    if figure not in figures:
        raise SettingsError("option-choice", option="figure", value=figure, choices=list(figures))
    chart = figures[figure].chart
    return draw(chart) if ax is None else draw_on(chart, ax)


def _in_chunks(lazy: LazyTable, options: dict[str, Any]) -> Analysis:
    """A scan is opened again, since only the codebook may blank its cells."""
    if isinstance(lazy, Partitioned):
        settings = _without_reading(settings_for(options))
        table = PartitionScan(lazy, settings.missing)
    else:
        assert isinstance(lazy, Scan)
        missing = [*lazy.reading["missing"], *settings_for(options).missing]
        place = {"data": str(lazy.path.absolute()), "missing": missing}
        settings = settings_for({**lazy.reading, **options, **place})
        table = scan_cells(lazy.path, **{key: settings.reading[key] for key in lazy.reading})
    chunked.require_chunkable(settings, options)
    with progress_display(settings.lang) as table.progress:
        results = chunked.run(table, settings, table.progress)
    return _finished(ChunkedAnalysis, results, table, settings)


def _finished(kind: type[Analysis], results: Results, table: Any, settings: Settings) -> Analysis:
    found = {f.name: getattr(results, f.name) for f in fields(Results)}
    analysed = kind(**found, table=table, inputs=tuple(map(Path.absolute, settings.read_files)))
    if settings.out:
        analysed.save(settings.out)
    return analysed


def _without_reading(settings: Settings) -> Settings:
    for key, value in settings.reading.items():
        if key != "missing" and value is not None:
            raise SettingsError("analyze-reading", key=key)
    return settings


def _plain_option(value: Any) -> Any:
    if isinstance(value, PathLike):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _language(lang: Language) -> Language:
    if lang not in ("en", "zh"):
        raise SettingsError("option-choice", option="lang", value=lang, choices=["en", "zh"])
    return lang


def _fitted(model: Any) -> Any:
    if not (isinstance(model, Model) and model.__sklearn_is_fitted__()):
        raise SettingsError("not-fitted")
    return model
