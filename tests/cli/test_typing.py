"""Commands as people type them, and the help that they are given."""

import json

import numpy as np
import pandas as pd
import pytest

import latentia as lt
from latentia.analyses import ANALYSES
from latentia.app.form import READING, values_of
from latentia.cli.options import settings_values
from latentia.cli.parser import parse
from latentia.data.codebook.missing import split_codes
from latentia.messages import say
from latentia.study.registry import settings_for


@pytest.fixture(autouse=True)
def answers(tmp_path):
    table = {"q": [1, 2, 3, 4, 5, 0, 6, -99] * 10, "age": [*range(20, 59), 999] * 2}
    pd.DataFrame(table).to_csv(tmp_path / "a.csv", index=False)


@pytest.mark.parametrize("typed", ["--missing 0,6,7", "--missing 0，6，7", "--missing=6,-99"])
def test_codes_with_commas_between_are_several_codes(latentia, typed):
    described = json.loads(latentia("inspect a.csv --json", typed).out)

    assert described["columns"][0]["missing"] == 20


@pytest.mark.parametrize("typed", ["0,6,Refused", "拒答，0，6", "0,6..9"])
def test_words_and_ranges_may_be_among_the_codes(latentia, typed):
    described = json.loads(latentia("inspect a.csv --json --missing", typed).out)

    assert described["columns"][0]["missing"] == 20


@pytest.mark.parametrize("code", ["Over 1,000", "1,000 or more", "7, Refused", "No,never", "q=7,x"])
def test_an_answer_that_holds_a_comma_is_one_code(code):
    assert split_codes([code]) == (code,)


@pytest.mark.parametrize(
    ("typed", "left"),
    [
        ("99,9", [0, 7, 9, 99]),
        ("99，9 7", [0, 9, 99]),
        ("7,9,99", [0, 99.9]),
        ("7、9", [0, 99, 99.9]),
        ("7,9,拒答", [0, 99, 99.9]),
        ("a=7,9", [0, 99, 99.9]),
        ("９９.９", [0, 7, 9, 99]),
    ],
)
def test_the_command_python_and_the_page_read_codes_alike(tmp_path, typed, left):
    path = tmp_path / "c.csv"
    path.write_text("a;b\n" + "0;1,5\n7;2,5\n9;1,5\n99;2,5\n99,9;1,5\n" * 4)
    command = settings_values(*parse(["traits", "c.csv", "--missing", *typed.split()]))
    page = values_of({"missing": typed}, READING.values())

    for codes in (typed.split(), command["missing"], page["missing"]):
        scan = lt.scan_table(path, missing=codes)
        for table in (lt.read_table(path, missing=codes), *scan.frames(["a"])):
            assert sorted(table["a"].dropna().unique()) == left


@pytest.mark.parametrize("typed", ["q=99,0", "q=-99,00", "98,00,99,00"])
def test_a_number_with_a_comma_does_not_make_zero_a_code(latentia, typed):
    outcome = latentia(f"inspect a.csv --missing={typed}")

    assert (outcome.status, "a comma separates two codes" in outcome.err) == (2, True)


@pytest.mark.parametrize("command", ["inspect a.csv", "factors a.csv --indicators q age --chunked"])
@pytest.mark.parametrize("typed", ["0,6", "0，6", "-99,00", "1,000"])
def test_what_may_be_one_code_or_two_is_refused(latentia, command, typed):
    assert "two codes or one" in latentia(f"{command} --missing={typed}").refusal


@pytest.mark.parametrize("route", ["", "--chunked"])
def test_in_a_file_with_decimal_commas_it_is_one(latentia, tmp_path, route):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(8, 1, (200, 3)).round(1), columns=list("abc"))
    table.loc[:9, "a"] = 99.9
    table.to_csv(tmp_path / "b.csv", sep=";", decimal=",", index=False)

    results = latentia(f"profiles b.csv --indicators a:c --k 1 --missing 99,9 --json {route}").json

    expected = table.replace(99.9, np.nan).mean().tolist()
    assert results["models"][0]["means"][0] == pytest.approx(expected)
    assert lt.read_table(tmp_path / "b.csv", missing=["99,9"])["a"].isna().sum() == 10


@pytest.mark.parametrize("command", ["traits", "profiles --scale s q age"])
def test_limits_may_have_a_comma_between(command):
    name, *more = command.split()
    words = [name, "a.csv", "--indicators", "q", "--reverse", "q", "--limits", "1,5", *more]
    settings = settings_for(settings_values(*parse(words)))

    assert (settings.scales[0] if more else settings).limits == (1, 5)


def test_inspect_does_not_suspect_a_value_that_is_kept(latentia):
    def suspected(options):
        warnings = json.loads(latentia("inspect a.csv --json", options).out)["warnings"]
        return [one["values"]["values"] for one in warnings if one["code"] == "missing-code"]

    assert (suspected(""), suspected("--keep 999")) == ([[-99, 999]], [[-99]])


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("inspect a.csv --out x", "There is no option '--out'. See"),
        ("inspect a.csv --seed 1", "There is no option '--seed'. See"),
        ("inspect a.csv --shet 1", "Did you mean --sheet?"),
        ("profiles --indicators q age a.csv", "before any option"),
        ("--json inspect a.csv", "There is no command '--json'"),
        ("traits a.csv --indicators q,aeg", "There is no column 'aeg'"),
        ("run a.csv", "'a.csv' is a data file"),
    ],
)
def test_a_mistaken_command_is_told_its_cause(latentia, typed, said):
    outcome = latentia(typed)

    assert (outcome.status, said in outcome.err) == (2, True)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_every_analysis_says_how_to_give_columns_and_has_chinese_headings(analysis, capsys):
    with pytest.raises(SystemExit):
        parse([analysis, "--help", "--lang", "zh"])

    shown = capsys.readouterr().out
    assert say("cli-columns", "zh") in shown
    assert "positional arguments" not in shown
    assert "options:" not in shown
