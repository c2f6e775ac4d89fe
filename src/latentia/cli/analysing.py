"""The commands that run an analysis: by its name, from a study file, or as the demo."""

from importlib.resources import as_file, files
from pathlib import Path

import pandas as pd

from latentia.cli.exchange import Options, announced, in_memory, scanned, show
from latentia.cli.options import EXAMPLES, settings_values
from latentia.cli.output import write_output
from latentia.data.chunked.scanning import Scan
from latentia.data.codebook.entry import listed
from latentia.data.columns import select_columns
from latentia.data.io.reading import FORMATS
from latentia.document.blocks import Paragraph
from latentia.document.progress import progress_display
from latentia.engine.compute.parallel import cluster_client
from latentia.messages import Finding, SettingsError, say
from latentia.study import registry
from latentia.study.chunked import run as chunked
from latentia.study.outputs import check_outputs, save_outputs, summary_of
from latentia.study.report.chunked import (
    check_chunked_outputs,
    chunked_summary,
    save_chunked_outputs,
)
from latentia.study.settings import Settings
from latentia.study.study_file import read_study, with_file_texts, with_later_files
from latentia.study.variables import variables_of


def analyse(command: str, options: Options) -> None:
    if command in ("run", "demo"):
        (_run if command == "run" else _demo)(options)
    else:
        values = with_file_texts(settings_values(command, options))
        _analyse(values, options, reverse=options.get("reverse", []))


def _run(options: Options) -> None:
    path = Path(options.pop("study")).expanduser()
    if FORMATS.get(suffix := path.suffix.lower()) and suffix != ".txt":  # which Notepad appends
        raise SettingsError("study-is-data", file=path.name)
    values = read_study(path)
    if values.get("lang") == "zh":
        options.setdefault("lang", "zh")  # so that a refusal is in the study's language too
    if "json" in options:
        values.pop("out", None)
    if "accept" in options and isinstance(stated := listed(values.get("accept")), list):
        options["accept"] = [*stated, *options["accept"]]
    _analyse(values | options, options, study=path)


def _demo(options: Options) -> None:
    if (name := options.pop("example", EXAMPLES[0])) not in EXAMPLES:
        raise SettingsError("option-choice", option="--example", value=name, choices=EXAMPLES)
    with as_file(files("latentia") / f"examples/{name}.toml") as path:
        values = read_study(path) | ({} if "json" in options else {"out": "latentia-demo"})
        _analyse(values | options, options, copy_data=True)


def _analyse(
    values: Options,
    options: Options,
    study: Path | None = None,
    reverse: list[str] | None = None,
    copy_data: bool = False,
) -> None:
    settings = registry.settings_for(
        {k: v for k, v in values.items() if k not in ("json", "chunked")}
    )
    in_chunks = values.get("chunked", False)
    if in_chunks and not settings.works_in_chunks():
        raise SettingsError("large-analysis", analysis=settings.analysis)
    if cluster_client.get() and not settings.USES_CLUSTER:
        raise SettingsError("cluster-analysis", analysis=settings.analysis)
    if settings.data is None:
        raise SettingsError(
            "settings-invalid", problems=[Finding("setting-missing", {"key": "data"})]
        )
    data, as_json = Path(settings.data).expanduser(), "json" in options
    inputs = [*settings.read_files, study] if study else settings.read_files
    default = (study.parent if study else Path()) / f"{data.stem}-{settings.analysis}"
    folder = Path(settings.out).expanduser() if settings.out else None if as_json else default
    if folder:
        check_outputs(folder, inputs)
    elif any(
        one.group == "output" and key in options
        for key, one in settings.options().items()
        if key != "lang"
    ):
        raise SettingsError("cli-needs-out")

    if (
        frame := None if in_chunks else in_memory(data, settings, settings.works_in_chunks())
    ) is None:
        table = scanned(data, settings)
        chunked.require_chunkable(settings, options)
        settings = with_reverse_keys(settings, table, reverse or [])
        if folder:
            check_chunked_outputs(table, folder, inputs)
        with progress_display(settings.lang) as table.progress:
            results = chunked.run(table, settings, table.progress)
    else:
        frame = with_later_files(frame, settings)
        settings = with_reverse_keys(settings, frame, reverse or [])
        with progress_display(settings.lang) as progress:
            results = registry.study_class(settings.analysis).run(frame, settings, progress)
    unprinted = None
    try:
        if not as_json:  # which can be read while the documents are written
            show(
                chunked_summary(results) if frame is None else summary_of(results, settings.lang),
                settings,
            )
    except (Exception, SystemExit) as error:  # a closed pipe, on which Rich exits, costs no file
        unprinted = error
    if folder:
        with progress_display(settings.lang) as progress:
            if frame is None:
                table.progress = progress
                saved = save_chunked_outputs(results, table, folder, inputs, progress)
            else:
                copy = (data.name, data.read_bytes()) if copy_data else None
                saved = save_outputs(results, folder, inputs, copy, progress)
        folder = announced(saved, settings)
    if unprinted:
        raise unprinted
    if as_json:
        write_output(results.to_json())
    elif folder:
        where = {name: str(folder / f"report.{name}") for name in ("html", "docx")}
        show([Paragraph(say("cli-saved", settings.lang, folder=str(folder), **where))], settings)


def with_reverse_keys(
    settings: Settings, table: pd.DataFrame | Scan, reverse: list[str]
) -> Settings:
    """Hand each item of --reverse to the scales that hold it."""
    if not reverse or not settings.scales:
        return settings
    if isinstance(table, Scan):  # either way, variables have their new names
        frame = chunked.named_header(table, settings).table
    else:
        frame = variables_of(table, settings).table
    turned, scales, known = select_columns(frame, reverse), [], set()
    for scale in settings.scales:
        items = select_columns(frame, [item for item in scale.items if item not in known])
        scales.append(
            scale.model_copy(update={"reverse": [item for item in items if item in turned]})
        )
        known.add(scale.name)
    if strays := [item for item in turned if not any(item in scale.reverse for scale in scales)]:
        raise SettingsError("cli-reverse", columns=strays)
    return settings.model_copy(update={"scales": scales})
