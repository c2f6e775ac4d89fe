import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import latentia as lt
from latentia.data import limits
from latentia.models.recipe import Recipe, ScaleRecipe

from fixtures.chunks import *


@pytest.fixture
def files(gappy, latentia):
    table = gappy.assign(id=[f"{i:05d}" for i in range(len(gappy))], weight=1 + gappy.index % 3 / 2)
    table.to_csv("data.csv", index=False)
    table.to_parquet("data.parquet")
    return table


@pytest.mark.parametrize(
    ("command", "quicker"),
    [
        (
            "profiles --indicators a:e --k 1-3 --starts 5 --weights weight --frequency count",
            "--blrt 0",
        ),
        ("factors --indicators f? --k 1-2 --weights weight", ""),
        ("traits --indicators q1 q2 q3 q4 --reverse q2", ""),
    ],
)
def test_the_fit_table_is_that_in_memory(command, quicker, files, latentia):
    analysis, options = command.split(maxsplit=1)

    whole = latentia(analysis, "data.parquet", options, quicker, "--json").json
    chunked = latentia(analysis, "data.parquet", options, "--json --chunked").json

    assert (chunked["n"], chunked["chosen"]) == (whole["n"], whole["chosen"])
    for key in ("rows", "rows_used", "missing_share"):
        assert chunked["data"][key] == pytest.approx(whole["data"][key])
    for found, expected in zip(chunked["models"], whole["models"], strict=True):
        for key in {"loglik", "bic", "sabic", "awe"} & set(expected):
            assert found[key] == pytest.approx(expected[key], rel=1e-8)
        for key in {"entropy", "icl", "proportions", "rmsea"} & set(expected):
            assert found[key] == (expected[key] and pytest.approx(expected[key], rel=1e-4))
    if analysis == "factors":
        assert chunked["eigenvalues"]["random"] == pytest.approx(whole["eigenvalues"]["random"])


def test_a_file_past_the_limits_is_analysed_in_chunks(files, latentia, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3000)

    outcome = latentia(
        "classes data.csv --indicators colour a c --predictors age --k 2 --starts 5",
        "--class-names =big small --out out",
    )

    assert outcome.status == 0, outcome.err
    said = " ".join(outcome.out.split())
    assert "4,000 rows were read in chunks" in said
    assert "missing predictors are not imputed" in said
    model, scores = lt.load("out/model.json"), lt.scan_table("out/scores.csv")
    scores = pd.concat(scores.frames(scores.columns), ignore_index=True)
    assert scores["id"].tolist() == files["id"].tolist()
    expected = model.profiles_.predict(files[["colour", "a", "c"]]) + 1
    assert scores["class"].fillna(0).tolist() == expected.tolist()
    assert set(scores["class_name"].dropna()) == {"'=big", "small"}
    first = json.loads(Path("out/results.json").read_text(encoding="utf-8"))
    assert latentia("run out/study.toml --json").json["models"] == first["models"]


@pytest.mark.parametrize(
    "option",
    [
        "--blrt 99",
        "--bootstrap 50",
        "--dependence tree",
        "--covariates sex --outcomes age",
        "--missing-predictors impute --predictors age",
    ],
)
def test_what_needs_all_rows_is_refused_by_name(option, files, latentia):
    refusal = latentia("profiles data.csv --indicators a:e --chunked", option).refusal

    assert f"in memory: {option.split()[0]}" in refusal
    assert not Path("data-profiles").exists()


def test_an_analysis_that_shares_options_with_profiles_still_needs_memory(files):
    with pytest.raises(lt.LatentiaError, match="needs all rows in memory"):
        lt.analyze(lt.scan_table("data.csv"), "trajectories", indicators=["a:c"], outcomes=["age"])


def test_predict_writes_the_same_scores_in_chunks(files, latentia):
    lt.LatentProfiles(3, n_starts=5).fit(files[list("abcde")].dropna()[::8]).save("model.json")

    whole = latentia("predict model.json data.csv --out whole.csv")
    chunked = latentia("predict model.json data.csv --out parts.csv --chunked")
    latentia("predict model.json data.parquet --out parts.parquet --chunked")

    assert chunked.out.replace("parts", "whole") == whole.out
    expected = pd.read_csv("whole.csv", dtype={"id": str})
    pd.testing.assert_frame_equal(pd.read_csv("parts.csv", dtype={"id": str}), expected)
    pd.testing.assert_frame_equal(pd.read_parquet("parts.parquet")[files.columns], files)
    np.testing.assert_allclose(pd.read_parquet("parts.parquet")["p_2"], expected["p_2"])


@pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
def test_scores_are_written_whole_or_not_at_all(people, scanned, tmp_path):
    table = people[["a", "b"]].copy()
    model, scan = lt.LatentProfiles(n_starts=5).fit(table[::8]), scanned(table, "data.csv")
    lt.write_scores(model, scan, tmp_path / "scores.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    with pytest.raises(lt.LatentiaError, match="which this analysis reads"):
        lt.write_scores(model, scan, tmp_path / "data.csv")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    table.loc[3999, "a"] = 999
    with pytest.raises(lt.LatentiaError, match="999"):
        lt.write_scores(model, scanned(table, "data.csv"), tmp_path / "scores.csv")
    assert (tmp_path / "scores.csv").read_bytes() == before[tmp_path / "scores.csv"]


def test_an_item_may_be_unasked_in_a_whole_chunk(files, latentia):
    model = lt.LatentProfiles(1).fit(pd.DataFrame({"s": [1.0, 2, 3, 5]}))
    model.recipe_ = Recipe().stating(scales=[ScaleRecipe("s", ["q1", "q2", "q3"])])
    model.save("model.json")
    files.assign(q3=files["q3"][2000:]).to_parquet("waves.parquet")

    chunked = latentia("predict model.json waves.parquet --chunked --json --out out").json
    whole = latentia("predict model.json waves.parquet --json").json

    assert sorted(map(str, chunked["warnings"])) == sorted(map(str, whole["warnings"]))


def test_noise_is_not_passed_off_as_factors(latentia):
    noise = np.random.default_rng(1).normal(size=(2000, 6))
    pd.DataFrame(noise, columns=list("abcdef")).to_parquet("noise.parquet")
    command = "factors noise.parquet --indicators a:f --k 1 --json"

    whole, chunked = (latentia(command, more).json["warnings"] for more in ("", "--chunked"))

    codes = {warning["code"] for warning in chunked}
    assert "no-common-factor" in codes
    assert codes == {warning["code"] for warning in whole} - {"low-kmo"}
