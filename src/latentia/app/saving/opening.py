"""What a chosen file holds, if it is no data file: a project, zipped results, or a study file."""

import json
import posixpath
from dataclasses import replace
from hashlib import sha256
from io import BytesIO
from pathlib import PurePath

import pandas as pd

from latentia.app import jobs
from latentia.app.jobs import Upload
from latentia.app.project import Outcome, Project
from latentia.app.saving.archive import file_name, is_inside, unzipped
from latentia.app.saving.project_file import INDEX, SUFFIX, Members, unpacked
from latentia.app.saving.study import project_for, settings_in
from latentia.data.io.writing import table_bytes
from latentia.document.folder import MANIFEST
from latentia.messages import FileError, Finding, Language
from latentia.study.outputs import STUDY, STUDY_AS_RUN
from latentia.study.settings import Settings

OPENED = SUFFIX, ".zip", ".toml"


def project_in(file: Upload, lang: Language) -> Project:
    """It has no data if the file has only settings."""
    suffix = PurePath(file.name).suffix.lower()
    if suffix == ".toml":
        return project_for(settings_in(file, lang), file.name)
    members = unzipped(*file)
    if INDEX in members or suffix == SUFFIX:
        return unpacked(file.name, members)
    return _from_results(file.name, members, lang)


def _from_results(name: str, members: Members, lang: Language) -> Project:
    study = _study_among(name, members)
    folder = study.removesuffix(posixpath.basename(study))
    settings = settings_in(Upload(posixpath.basename(study), members[study]), lang)
    project = project_for(settings, name)
    if not (data := _data_among(members, folder, settings.data or "")):
        return replace(project, notices=[Finding("app-zip-without-data", {"file": name})])
    project = project.with_inputs(upload=(upload := Upload(file_name(data), members[data])))
    beside = {n.removeprefix(folder): members[n] for n in members if n.startswith(folder)}
    written, files = _as_written(beside)
    if not {study.removeprefix(folder), "report.html"} <= files.keys() or not (
        data.removeprefix(folder) in files
        or (data.removeprefix(folder) not in written and _were_scored(upload, settings, files))
    ):
        return replace(project, notices=[Finding("app-zip-unmatched", {"file": name})])
    files.pop(data.removeprefix(folder), None)
    files[STUDY] = files.pop(study.removeprefix(folder))
    files = jobs.with_archive(files, upload)
    return project.with_run(outcome=Outcome(project.inputs, project.run.setup, None, files=files))


def _study_among(name: str, members: Members) -> str:
    """The record of the run, which is the one nearest to the top that has results beside it."""
    found = {
        folder: path
        for wanted in (STUDY, STUDY_AS_RUN)
        for path in members
        for folder, base in [posixpath.split(path)]
        if base == wanted
    }
    ranks = {
        path: (posixpath.join(folder, "report.html") not in members, path.count("/"))
        for folder, path in found.items()
    }
    if not ranks:
        raise FileError("app-zip-foreign", file=name)
    best = min(ranks.values())
    first, *others = (path for path, rank in ranks.items() if rank == best)
    if others:
        raise FileError("app-zip-several", file=name)
    return first


def _data_among(members: Members, folder: str, path: str) -> str | None:
    """Where the study file says, or else the only file of that name."""
    if (stated := posixpath.normpath(folder + path.replace("\\", "/"))) in members:
        return stated
    wanted = file_name(path)
    named = [member for member in members if file_name(member) == wanted]
    return named[0] if len(named) == 1 else None


def _as_written(files: Members) -> tuple[set[str], dict[str, bytes]]:
    """The names of the files that latentia wrote, and those of them that are unchanged."""
    try:
        hashes = dict(json.loads(files[MANIFEST])["run"])
    except (KeyError, TypeError, ValueError, RecursionError):
        return set(), {}
    kept = (n for n in files if is_inside(n) and sha256(files[n]).hexdigest() == hashes.get(n))
    return set(hashes), {name: files[name] for name in (*kept, MANIFEST)}


def _were_scored(upload: Upload, settings: Settings, files: Members) -> bool:
    """The scores repeat every row of the data, and so show whether these have changed since."""
    try:
        frame = jobs.cells(upload, settings)
        now, then = (
            pd.read_csv(BytesIO(content), dtype=str, keep_default_na=False)
            for content in (table_bytes(frame, "csv"), files["scores.csv"])
        )
        then = then[now.columns]
    except (KeyError, ValueError):
        return False
    return now.equals(then)
