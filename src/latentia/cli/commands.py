"""What each command does with its options."""

import json
import sys
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from rich.console import Console

from latentia.cli.options import EXAMPLES, settings_values
from latentia.data.chunked.scanning import Scan, scan_cells
from latentia.data.codebook.entry import listed
from latentia.data.columns import select_columns
from latentia.data.io.joining import with_later_waves
from latentia.data.io.reading import FORMATS, read_cells
from latentia.data.io.writing import table_bytes
from latentia.data.source import source_of
from latentia.document.blocks import Block, Paragraph
from latentia.document.folder import Saved, check_folder, save_file, write_file
from latentia.document.progress import progress_display
from latentia.document.terminal import print_blocks
from latentia.engine.compute.cluster import cluster
from latentia.engine.compute.parallel import cluster_client
from latentia.messages import FileError, Finding, SettingsError, say
from latentia.messages.stops import accepting, recorded
from latentia.models.storage import load
from latentia.study import registry
from latentia.study.chunked import run as chunked
from latentia.study.inspection import drafted_workbook, inspected
from latentia.study.outputs import check_outputs, save_outputs, summary_of
from latentia.study.preparation import variables_of
from latentia.study.records import plain
from latentia.study.report.chunked import (
    check_chunked_outputs,
    chunked_summary,
    save_chunked_outputs,
)
from latentia.study.report.listings import (
    overview_blocks,
    overview_record,
    prediction_blocks,
    suspicions,
)
from latentia.study.results import FORMAT, Results, worded
from latentia.study.scoring import score_new, with_gap_words
from latentia.study.settings import Settings
from latentia.study.streamed_scores import save_scores, scores_suffix
from latentia.study.study_file import read_study, with_file_texts, with_later_files

Options = dict[str, Any]
TABLE_FORMATS: dict[str, Literal["csv", "xlsx", "sav"]] = {
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".sav": "sav",
}
TOO_LARGE = "limit-file", "limit-unpacked", "limit-rows", "limit-cells"


def dispatch(command: str, options: Options) -> None:
    others = {"run": run, "demo": demo, "inspect": inspect, "predict": predict}
    with cluster(options.pop("scheduler")) if "scheduler" in options else nullcontext():
        if command in others:
            others[command](options)
        else:
            values = with_file_texts(settings_values(command, options))
            _analyse(values, options, reverse=options.get("reverse", []))


def run(options: Options) -> None:
    path = Path(options.pop("study")).expanduser()
    values = read_study(path)
    if values.get("lang") == "zh":
        options.setdefault("lang", "zh")  # so that a refusal is in the study's language too
    if "json" in options:
        values.pop("out", None)
    if "accept" in options and isinstance(stated := listed(values.get("accept")), list):
        options["accept"] = [*stated, *options["accept"]]
    _analyse(values | options, options, study=path)


def demo(options: Options) -> None:
    if (name := options.pop("example", EXAMPLES[0])) not in EXAMPLES:
        raise SettingsError("option-choice", option="--example", value=name, choices=EXAMPLES)
    with as_file(files("latentia") / f"examples/{name}.toml") as path:
        values = read_study(path) | ({} if "json" in options else {"out": "latentia-demo"})
        _analyse(values | options, options, copy_data=True)


def inspect(options: Options) -> None:
    as_json = options.pop("json", False)
    settings = Settings.checked(options | {"analysis": "inspect"})
    frame = read_cells(options["data"], **settings.reading)
    closing = []
    if settings.codebook is not None:
        is_drafted = _draft(Path(settings.codebook).expanduser(), frame, settings)
        code = "inspect-drafted" if is_drafted else "inspect-followed"
        closing.append(Paragraph(say(code, settings.lang, path=settings.codebook)))
    source, columns = source_of(frame), inspected(frame, settings)
    if not as_json:
        _show([*overview_blocks(source, len(frame), columns, settings.lang), *closing], settings)
        return
    described = list(map(overview_record, columns))
    record = {"read_as": source.summary(settings.lang), "rows": len(frame), "columns": described}
    _print_json(record, [*source.findings, *suspicions(columns)], settings)


def _draft(path: Path, frame: pd.DataFrame, settings: Settings) -> bool:
    """Write the codebook, unless the name is that of a file which the user made or edited."""
    if path.suffix.lower() != ".xlsx":
        raise SettingsError("inspect-suffix", file=path.name)
    unread = settings.model_copy(update={"codebook": None})
    try:
        write_file(path, drafted_workbook(frame, unread), [Path(settings.data or "").expanduser()])
    except FileError as refusal:
        if refusal.finding.code not in ("output-not-ours", "output-edited", "output-is-input"):
            raise
        return False
    return True


def predict(options: Options) -> None:
    as_json, in_chunks = options.pop("json", False), options.pop("chunked", False)
    contributions = options.pop("contributions", None)
    inputs = [Path(name).expanduser() for name in (options.pop("model"), options["data"])]
    model, later = load(inputs[0]), options.pop("join", [])
    if later and (in_chunks or not (model.recipe_.visits and model.recipe_.visits.from_files)):
        raise SettingsError("join-no-model")
    inputs += [Path(name).expanduser() for name in later]
    settings = with_gap_words(Settings.checked(options | {"analysis": "predict"}), model)
    with accepting(settings.accept) as passed:
        if (frame := None if in_chunks else _in_memory(inputs[1], settings, not later)) is None:
            if as_json and not settings.out:
                raise SettingsError("large-json")
            table = _scan(inputs[1], settings)
            suffixes = scores_suffix(table), {*TABLE_FORMATS, ".parquet"}
            source, path = table.source, _scores_path(inputs[1], settings.out, *suffixes)
            with progress_display(settings.lang) as table.progress:
                scored, saved = save_scores(
                    model, table, path, settings.keep, settings.lang, inputs, contributions
                )
            path = _announced(saved, settings)
            record = {"file": str(path)}
        else:
            if later:
                identifier = model.recipe_.visits.identifier
                frame = with_later_waves(frame, later, identifier, **settings.reading)
            source = source_of(frame)
            scored = score_new(model, frame, settings.keep, settings.lang, contributions)
            path = _scores_path(inputs[1], settings.out, ".csv", TABLE_FORMATS)
            if settings.out or not as_json:
                content = table_bytes(scored.table, TABLE_FORMATS[path.suffix.lower()])
                check_folder(path.parent, [path.name], inputs)
                saved = save_file(path, content, inputs)
                path = _announced(saved, settings)
            added = scored.table[scored.added if as_json else []].astype(object)
            record = {"scores": added.where(added.notna(), None).to_dict("list")}
    scored.findings[:0] = recorded(settings.accept, passed)
    if as_json:
        head = {"rows": len(scored.table), "used": scored.used}
        _print_json(head | record, scored.findings, settings)
    else:
        opening = Paragraph(source.summary(settings.lang))
        closing = Paragraph(say("cli-scored", settings.lang, path=str(path)))
        _show([opening, *prediction_blocks(scored, settings.lang), closing], settings)


def _scores_path(data: Path, out: str | None, suffix: str, files: Collection[str]) -> Path:
    """``out`` is a folder unless its suffix is among ``files``."""
    path = Path(out).expanduser() if out else Path(f"{data.stem}-scores")
    if path.suffix.lower() in files:
        return path
    # An analysis's own folder already has scores, which are not this command's.
    return path / (("predictions" if (path / "results.json").exists() else "scores") + suffix)


def _in_memory(data: Path, settings: Settings, can_scan: bool = True) -> pd.DataFrame | None:
    """The table; None if it is too large for that, and can be worked through in chunks."""
    if can_scan and data.is_dir():
        return None
    try:
        return read_cells(data, **settings.reading)
    except FileError as refusal:
        can_scan &= FORMATS.get(data.suffix.lower()) in ("text", "parquet")
        if can_scan and refusal.finding.code in TOO_LARGE:
            return None
        raise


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
    named = data, study, settings.codebook, *settings.later_files
    inputs = [Path(name).expanduser() for name in named if name]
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
        frame := None if in_chunks else _in_memory(data, settings, settings.works_in_chunks())
    ) is None:
        table = _scan(data, settings)
        results, summary, saved = _in_chunks(table, settings, options, folder, inputs)
    else:
        frame = with_later_files(frame, settings)
        settings = _with_reverse_keys(settings, frame, reverse or [])
        with progress_display(settings.lang) as progress:
            results = registry.study_class(settings.analysis).run(frame, settings, progress)
            copy = (data.name, data.read_bytes()) if copy_data else None
            saved = save_outputs(results, folder, inputs, copy, progress) if folder else None
        summary = [] if as_json else summary_of(results, settings.lang)
    if saved:
        folder = _announced(saved, settings)
    if as_json:
        print(results.to_json(), end="")
    elif folder:
        where = {name: str(folder / f"report.{name}") for name in ("html", "docx")}
        closing = Paragraph(say("cli-saved", settings.lang, folder=str(folder), **where))
        _show([*summary, closing], settings)


def _scan(path: Path, settings: Settings) -> Scan:
    options = settings.reading
    if options.pop("sheet") is not None:
        raise SettingsError("read-option-unused", option="sheet", file=path.name)
    return scan_cells(path, **options)


def _in_chunks(
    table: Scan,
    settings: Settings,
    typed: Collection[str],
    folder: Path | None,
    inputs: Sequence[Path],
) -> tuple[Results, list[Block], Saved | None]:
    """The results, what the terminal shows of them, and where they went."""
    chunked.require_chunkable(settings, typed)
    if folder:
        check_chunked_outputs(table, folder, inputs)
    with progress_display(settings.lang) as table.progress:
        results, saved = chunked.run(table, settings, table.progress), None
        if folder:
            saved = save_chunked_outputs(results, table, folder, inputs, table.progress)
    return results, chunked_summary(results), saved


def _announced(saved: Saved, settings: Settings) -> Path:
    """Where the results went. If that is unexpected, say so, also beside the JSON of --json."""
    for finding in saved.findings:
        print(finding.message(settings.lang), file=sys.stderr)
    return saved.path


def _show(blocks: list[Block], settings: Settings) -> None:
    print_blocks(blocks, Console(), settings.lang)


def _print_json(record: dict[str, Any], findings: list[Finding], settings: Settings) -> None:
    warnings = [worded(finding, settings.lang) for finding in findings]
    whole = {"format": FORMAT, "analysis": settings.analysis, **record, "warnings": warnings}
    print(json.dumps(plain(whole), ensure_ascii=False, indent=1))


def _with_reverse_keys(settings: Settings, frame: pd.DataFrame, reverse: list[str]) -> Settings:
    """Hand each item of --reverse to the scales that hold it."""
    if not reverse or not settings.scales:
        return settings
    frame = variables_of(frame, settings).table  # in which variables have their new names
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
