"""Files that users have saved must open in every later release.

``stored/format-N`` holds files as that format's release wrote them, from simulated data. They are
never regenerated: a change that breaks them needs a migration.
"""

import json
from functools import partial

import pytest

import latentia as lt
from latentia.analyses import ANALYSES
from latentia.data.codebook.entry import Entry
from latentia.data.codebook.workbook.reading import read_codebook
from latentia.study.study_file import read_study

from support import ROOT

STORED = ROOT / "tests/stored"
FOLDERS = sorted(path.parent for path in STORED.glob("*/*/model.json"))
STUDIES = [folder for folder in FOLDERS if (folder / "study.toml").exists()]
each_of = partial(pytest.mark.parametrize, "folder", ids=lambda f: f"{f.parent.name}-{f.name}")
stored = each_of(FOLDERS)


def data_of(folder):
    """The arguments that name a study's files. A model that Python saved is of the waves."""
    if folder not in STUDIES:
        return [folder.parent / "waves.csv"]
    study = read_study(folder / "study.toml")
    return [study["data"], *(["--join", *study["join"]] if "join" in study else [])]


@stored
def test_a_stored_model_scores_as_it_did(folder, latentia):
    scores = latentia("predict", folder / "model.json", data_of(folder), "--json").json
    for column, first in json.loads((folder / "first-scores.json").read_text()).items():
        are_words = any(isinstance(value, str) for value in first)
        expected = first if are_words else pytest.approx(first, rel=1e-7, abs=1e-10)
        assert scores["scores"][column][:3] == expected


@stored
def test_a_stored_recipe_is_saved_again_as_it_was(folder):
    texts = (folder / "model.json").read_text("utf-8"), lt.load(folder / "model.json").to_json()
    then, now = (json.dumps(json.loads(text)["content"]["recipe"]) for text in texts)
    assert now == then


@each_of([folder for folder in FOLDERS if folder.parent.name == "format-2"])
def test_a_stored_model_loses_nothing_and_still_shows_itself(folder):
    model = lt.load(folder / "model.json")
    texts = (folder / "model.json").read_text("utf-8"), model.to_json()
    then, now = (json.loads(text)["content"] for text in texts)

    assert keys_of(then) <= keys_of(now)
    assert now["fitted"] | then["fitted"] == now["fitted"]
    assert lt.summary(model).tables


def keys_of(value, path=""):
    """Every key with the keys above it. Findings come and go, so their values are left out."""
    if isinstance(value, list):
        return {path}.union(*(keys_of(member, path) for member in value))
    if not isinstance(value, dict) or path.endswith(".warnings"):
        return {path}
    return {path}.union(*(keys_of(member, f"{path}.{key}") for key, member in value.items()))


def fits_of(results):
    """The log-likelihood of each model, and a structural model's χ²."""
    rows = [*results.get("models", []), *results.get("similarity", [])]
    tests = [results["fit"]["chi_square"]] if "admissible" in results else []
    return [row.get("loglik") for row in rows] + tests


@each_of(STUDIES)
def test_a_stored_study_gives_its_stored_results_again(folder, latentia):
    """What reads a stored results.json also reads today's, and finds the same fit."""
    then = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    now = latentia("run", folder / "study.toml", "--json", ["--chunked"] * ("chunked" in then)).json

    assert keys_of(then) <= keys_of(now)
    assert (now["format"], now["n"], now.get("chosen")) == (1, then["n"], then.get("chosen"))
    assert fits_of(now) == pytest.approx(fits_of(then), abs=1e-3)


def test_every_analysis_has_stored_files():
    assert {read_study(folder / "study.toml")["analysis"] for folder in STUDIES} == {*ANALYSES}


def test_a_stored_workbook_says_what_its_study_file_does():
    folder = STORED / "format-2"
    (stated,) = (
        entry
        for entry in read_study(folder / "codebook/study.toml")["variables"]
        if entry["columns"] == ["rest"]
    )

    entries = {entry.column: entry for entry in read_codebook(folder / "codebook.xlsx", None)}

    assert entries.keys() == {"rest", "age"}
    assert entries["rest"].having(kind="ordered") == Entry(**stated)
    assert entries["age"].bands == [30, 45]
