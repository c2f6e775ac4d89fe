"""Inputs of the kinds that break latent-variable software, through the command line."""

import re

import numpy as np
import pandas as pd
import pytest

from support import SHARED, hard_cases, needs_shared

FOLDER = SHARED / "hard-cases"
FLAGS = {"missing_codes": "missing", "frequency_weights": "frequency", "column_names": "names"}


def command(case, file=None):
    words = ["profiles", FOLDER / (file or case["file"]), "--k", case["k"], "--blrt", 0]
    words += [f"--indicators={name}" for name in case["indicators"]]
    words += [f"--predictors={name}" for name in case["predictors"]]
    for option, value in case["options"].items():
        words += [
            f"--{FLAGS.get(option, option)}",
            *(value if isinstance(value, list) else [value]),
        ]
    return words


def names_all(message, names):
    return all(re.search(rf"(?<![0-9A-Za-z]){re.escape(n)}(?![0-9A-Za-z])", message) for n in names)


@pytest.mark.parametrize("case", hard_cases("lpa_") + hard_cases("form_"))
def test_hard_case(case, latentia, tmp_path):
    expected, outcome = case["expect"], latentia(command(case), "--json")
    assert not list(tmp_path.iterdir())
    if expected["outcome"] == "refuses":
        assert names_all(outcome.refusal, expected["message_names"])
        return

    results = outcome.json
    (model,) = results["models"]
    if "loglik" in expected:
        assert model["loglik"] == pytest.approx(expected["loglik"], abs=0.01)
        assert model["proportions"] == pytest.approx(expected["proportions"], abs=0.002)
        assert (results["n"], model["n_parameters"]) == (
            expected["n_used"],
            expected["n_parameters"],
        )
    if expected["outcome"] == "fits-and-flags":
        assert any(names_all(w["message"], expected["message_names"]) for w in results["warnings"])
    if "se_of_means_between" in expected:
        low, high = expected["se_of_means_between"]
        errors = np.array(results["solution"]["means"]["se"])
        assert results["solution"]["se"] == "bootstrap"
        assert low < errors.min() <= errors.max() < high
    if case["kind"] == "separation":
        for table in ("three_step", "one_step", "uncorrected"):
            rows = {row["variable"]: row for row in results["predictors"][table]["coefficients"]}
            assert [rows["clinic"][key] for key in ("b", "odds_ratio", "wald")] == [None] * 3
            tests = {test["variable"]: test for test in results["predictors"][table]["tests"]}
            assert tests["clinic"]["p"] < 0.001
            assert rows["age"]["se"] > 0


@needs_shared
def test_empty_rows_keep_their_place_without_a_profile(latentia):
    path = FOLDER / "lpa_empty_rows.csv"
    assert latentia("profiles", path, "--indicators stress:mood --k 2 --blrt 0 --out o").status == 0

    given, scores = pd.read_csv(path, skip_blank_lines=False), pd.read_csv("o/scores.csv")
    assert scores["profile"].isna().tolist() == given.isna().all(axis=1).tolist()
    assert scores["stress"].equals(given["stress"])
