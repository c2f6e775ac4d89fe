"""Files that users have saved must open in every later release.

``stored/format-N`` holds files as that format's release wrote them, from simulated data. They are
never regenerated: a change that breaks them needs a migration.
"""

import json

import pytest

from support import ROOT

FOLDERS = sorted(path.parent for path in ROOT.glob("tests/stored/*/*/model.json"))
stored = pytest.mark.parametrize("folder", FOLDERS, ids=lambda f: f"{f.parent.name}-{f.name}")


@stored
def test_a_stored_model_scores_as_it_did(folder, latentia):
    scores = latentia("predict", folder / "model.json", folder.parent / "data.csv", "--json").json
    for column, first in json.loads((folder / "first-scores.json").read_text()).items():
        expected = first if isinstance(first[0], str) else pytest.approx(first, rel=1e-7, abs=1e-10)
        assert scores["scores"][column][:3] == expected


@stored
def test_a_stored_study_runs(folder, latentia):
    assert latentia("run", folder / "study.toml", "--json").json["n"] == 150
