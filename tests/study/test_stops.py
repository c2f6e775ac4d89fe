"""A stop names its remedy, and `accept` goes on past it, on the record."""

import json
from pathlib import Path

import pytest

import latentia as lt

RUNS = {
    "profiles": "profiles d.csv --indicators a:d --k 1-2 --starts 5 --blrt 0",
    "predictor": "profiles d.csv --indicators b:d --k 2 --starts 5 --blrt 0 --predictors a"
    " --folds 2 --bands 0",
    "scale": "profiles d.csv --scale s a b --indicators s c --k 2 --starts 5 --blrt 0",
    "chunks": "profiles d.csv --indicators a:d --k 2 --starts 5 --chunked",
    "classes": "classes d.csv --indicators a:d --k 2 --starts 5 --blrt 0 --fit-draws 0",
    "factors": "factors d.csv --indicators a:d --k 1 --parallel 20",
    "compare": "compare d.csv --indicators a:d --k 2 --factors 1 --starts 5 --folds 2",
    "rbf": "rbf d.csv --inputs a b --target grade --folds 2",
}


@pytest.fixture
def coded(pupils, latentia):
    pupils.loc[:2, "a"] = 99
    pupils.assign(total=pupils[list("bcd")].sum(axis=1)).to_csv("d.csv", index=False)
    return pupils


def codes(results):
    return [warning["code"] for warning in results["warnings"]]


@pytest.mark.parametrize("run", RUNS)
def test_an_accepted_code_is_analysed_as_if_kept_and_recorded_once(run, coded, latentia):
    refusal = latentia(RUNS[run]).refusal
    accepted = latentia(RUNS[run], "--accept missing-code --json").json
    kept = latentia(RUNS[run], "--keep 99 --json").json

    assert '--missing "a=99"' in refusal
    assert refusal.endswith("give --accept missing-code.\n")
    assert accepted["models"] == kept["models"]
    assert codes(accepted)[0] == "missing-code.accepted"
    assert codes(accepted).count("missing-code.accepted") == 1


def test_the_report_and_the_study_file_record_it(coded, latentia):
    assert latentia(RUNS["profiles"], "--accept missing-code --out o").status == 0

    assert "As you asked" in Path("o/report.html").read_text(encoding="utf-8")
    again = latentia("run o/study.toml --json").json
    assert again["warnings"] == json.loads(Path("o/results.json").read_bytes())["warnings"]


@pytest.mark.parametrize("how", ["", "--chunked"])
def test_predict_goes_on_too(how, coded, latentia):
    lt.LatentProfiles(2, n_starts=5).fit(coded[list("abcd")][3:]).save("model.json")
    command = "predict model.json d.csv --out o --json"

    assert "--accept predict-code" in latentia(command, how).refusal
    assert "predict-code.accepted" in codes(latentia(command, how, "--accept predict-code").json)


def test_a_circular_outcome_is_tested_if_accepted(coded, latentia):
    command = "profiles d.csv --indicators b:d --k 2 --starts 5 --blrt 0 --outcomes total --json"
    left_out, tested = (latentia(command, more).json for more in ("", "--accept circular-total"))

    assert (not left_out["outcomes"], bool(tested["outcomes"])) == (True, True)
    assert "circular-total" in codes(left_out)
    assert codes(tested)[0] == "circular-total.accepted"
    assert "circular-total" not in codes(tested)


def test_accept_is_never_ignored(coded, latentia):
    command = "profiles d.csv --indicators b:d --k 1 --blrt 0 --json --accept"

    assert "missing-code" in latentia(command, "constant-column").refusal
    assert "accept-unused" in codes(latentia(command, "missing-code").json)


def test_python_is_offered_accept_only_where_it_has_it(coded):
    with pytest.raises(lt.LatentiaError, match=r'give accept="missing-code"\.$'):
        lt.analyze(coded, indicators="a:d")
    with pytest.raises(lt.LatentiaError, match=r"keep_codes\)\.$"):
        lt.LatentProfiles().fit(coded[list("abcd")])


def test_an_accepted_code_does_not_hide_a_typing_error(coded):
    coded.loc[5, "a"] = -40
    results = lt.analyze(coded, indicators="a:d", k=1, accept="missing-code")

    (outlier,) = (one for one in results["warnings"] if one["code"] == "outlier")
    assert outlier["values"]["values"] == [-40]


def test_run_adds_to_what_the_study_accepts(coded, latentia):
    assert latentia(RUNS["profiles"], "--accept missing-code --out o").status == 0

    again = latentia("run o/study.toml --json --accept circular-total circular-total").json

    assert codes(again)[0] == "missing-code.accepted"
    assert codes(again).count("accept-unused") == 1


def test_a_predictors_codes_are_counted_on_all_rows_in_chunks(coded, latentia):
    coded.loc[coded.index.repeat(10)].drop(columns="id").to_csv("d.csv", index=False)

    refusal = latentia("profiles d.csv --indicators b:d --k 2 --predictors a --chunked").refusal

    assert "30 cells hold 99" in refusal
