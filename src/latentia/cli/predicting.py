"""`latentia predict`."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

from latentia.cli.exchange import Options, announced, in_memory, print_json, scanned, show
from latentia.data.io.joining import with_later_waves
from latentia.data.io.writing import table_bytes
from latentia.data.source import source_of
from latentia.document.blocks import Paragraph
from latentia.document.folder import check_folder, save_file
from latentia.document.progress import progress_display
from latentia.messages import SettingsError, say
from latentia.messages.stops import accepting, recorded
from latentia.models.storage import load
from latentia.study.report.listings import (
    prediction_blocks,
)
from latentia.study.scoring import score_new, with_gap_words
from latentia.study.settings import Settings
from latentia.study.streamed_scores import save_scores, scores_suffix

TABLE_FORMATS: dict[str, Literal["csv", "xlsx", "sav"]] = {
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".sav": "sav",
}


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
        if (frame := None if in_chunks else in_memory(inputs[1], settings, not later)) is None:
            if as_json and not settings.out:
                raise SettingsError("large-json")
            table = scanned(inputs[1], settings)
            suffixes = scores_suffix(table), {*TABLE_FORMATS, ".parquet"}
            source, path = table.source, _scores_path(inputs[1], settings.out, *suffixes)
            with progress_display(settings.lang) as table.progress:
                scored, saved = save_scores(
                    model, table, path, settings.keep, settings.lang, inputs, contributions
                )
            path = announced(saved, settings)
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
                path = announced(saved, settings)
            added = scored.table[scored.added if as_json else []].astype(object)
            record = {"scores": added.where(added.notna(), None).to_dict("list")}
    scored.findings[:0] = recorded(settings.accept, passed)
    if as_json:
        head = {"rows": len(scored.table), "used": scored.used}
        print_json(head | record, scored.findings, settings)
    else:
        opening = Paragraph(source.summary(settings.lang))
        closing = Paragraph(say("cli-scored", settings.lang, path=str(path)))
        show([opening, *prediction_blocks(scored, settings.lang), closing], settings)


def _scores_path(data: Path, out: str | None, suffix: str, files: Collection[str]) -> Path:
    """``out`` is a folder unless its suffix is among ``files``."""
    path = Path(out).expanduser() if out else Path(f"{data.stem}-scores")
    if path.suffix.lower() in files:
        return path
    # An analysis's own folder already has scores, which are not this command's.
    return path / (("predictions" if (path / "results.json").exists() else "scores") + suffix)
