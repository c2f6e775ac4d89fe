"""What each command does with its options."""

import json
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any, Literal

from rich.console import Console

from latentia.cli.values import settings_values, with_reverse_keys
from latentia.data.overview import overview
from latentia.data.reading import read_table
from latentia.data.source import source_of
from latentia.data.writing import table_bytes
from latentia.messages import Finding, SettingsError, say
from latentia.models.storage import load
from latentia.report.document import Block, Paragraph
from latentia.report.folder import write_file
from latentia.report.listings import overview_blocks, prediction_blocks
from latentia.report.outputs import check_outputs, save_outputs, summary_of
from latentia.report.progress import progress_display
from latentia.report.terminal import print_blocks
from latentia.study import analyses
from latentia.study.results import FORMAT, plain, worded
from latentia.study.settings import Settings
from latentia.study.study_file import read_study

Options = dict[str, Any]
TABLE_FORMATS: dict[str, Literal["csv", "xlsx", "sav"]] = {
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".sav": "sav",
}


def dispatch(command: str, options: Options) -> None:
    others = {"run": run, "demo": demo, "inspect": inspect, "predict": predict}
    if command in others:
        others[command](options)
    else:
        _analyse(settings_values(command, options), options, reverse=options.get("reverse", []))


def run(options: Options) -> None:
    path = Path(options.pop("study"))
    values = read_study(path)
    if values.get("lang") == "zh":
        options.setdefault("lang", "zh")  # so that a refusal is in the study's language too
    if "json" in options:
        values.pop("out", None)
    _analyse(values | options, options, study=path)


def demo(options: Options) -> None:
    with as_file(files("latentia") / "examples/nhanes.toml") as path:
        values = read_study(path) | ({} if "json" in options else {"out": "latentia-demo"})
        _analyse(values | options, options, copy_data=True)


def inspect(options: Options) -> None:
    as_json = options.pop("json", False)
    settings = Settings.checked(options | {"analysis": "inspect"})
    frame = read_table(options["data"], **settings.reading)
    source, columns = source_of(frame), overview(frame)
    if not as_json:
        _show(overview_blocks(source, len(frame), columns, settings.lang), settings)
        return
    findings = [*source.findings, *(finding for column in columns for finding in column.findings)]
    described = [{k: v for k, v in plain(column).items() if k != "findings"} for column in columns]
    record = {"read_as": source.summary(settings.lang), "rows": len(frame), "columns": described}
    _print_json(record, findings, settings)


def predict(options: Options) -> None:
    as_json, inputs = (
        options.pop("json", False),
        [Path(options.pop("model")), Path(options["data"])],
    )
    model = load(inputs[0])
    missing = [*(model.recipe_ or {}).get("missing", []), *options.get("missing", [])]
    settings = Settings.checked(options | {"analysis": "predict", "missing": missing})
    frame = read_table(inputs[1], **settings.reading)
    scored = analyses.score_new(model, frame, settings.keep, settings.lang)

    blocks = [
        Paragraph(source_of(frame).summary(settings.lang)),
        *prediction_blocks(scored, settings.lang),
    ]
    if settings.out or not as_json:
        path = Path(settings.out or f"{inputs[1].stem}-scores")
        if path.suffix.lower() not in TABLE_FORMATS:
            # An analysis's own folder already has a scores.csv, which is not this command's.
            path /= "predictions.csv" if (path / "results.json").exists() else "scores.csv"
        write_file(path, table_bytes(scored.table, TABLE_FORMATS[path.suffix.lower()]), inputs)
        blocks.append(Paragraph(say("cli-scored", settings.lang, path=str(path))))
    if as_json:
        added = scored.table[scored.added].astype(object)
        scores = added.where(added.notna(), None).to_dict("list")
        _print_json(
            {"rows": len(frame), "used": scored.used, "scores": scores}, scored.findings, settings
        )
    else:
        _show(blocks, settings)


def _analyse(
    values: Options,
    options: Options,
    study: Path | None = None,
    reverse: list[str] | None = None,
    copy_data: bool = False,
) -> None:
    settings = analyses.settings_for({key: v for key, v in values.items() if key != "json"})
    if settings.data is None:
        raise SettingsError(
            "settings-invalid", problems=[Finding("setting-missing", {"key": "data"})]
        )
    data, as_json = Path(settings.data).expanduser(), "json" in options
    inputs = [data, study] if study else [data]
    default = (study.parent if study else Path()) / f"{data.stem}-{settings.analysis}"
    folder = Path(settings.out).expanduser() if settings.out else None if as_json else default
    if folder:
        check_outputs(folder, inputs)
    elif options.keys() & {"scores_as", "mplus"}:
        raise SettingsError("cli-needs-out")

    frame = read_table(data, **settings.reading)
    settings = with_reverse_keys(settings, frame, reverse or [])
    with progress_display(settings.lang) as progress:
        results = analyses.run(frame, settings, progress)
        if folder:
            copy = (data.name, data.read_bytes()) if copy_data else None
            save_outputs(results, folder, inputs, copy, progress)
    if as_json:
        print(results.to_json(), end="")
    elif folder:
        where = {name: str(folder / f"report.{name}") for name in ("html", "docx")}
        closing = Paragraph(say("cli-saved", settings.lang, folder=str(folder), **where))
        _show([*summary_of(results, settings.lang), closing], settings)


def _show(blocks: list[Block], settings: Settings) -> None:
    print_blocks(blocks, Console(), settings.lang)


def _print_json(record: dict[str, Any], findings: list[Finding], settings: Settings) -> None:
    warnings = [worded(finding, settings.lang) for finding in findings]
    whole = {"format": FORMAT, "analysis": settings.analysis, **record, "warnings": warnings}
    print(json.dumps(plain(whole), ensure_ascii=False, indent=1))
