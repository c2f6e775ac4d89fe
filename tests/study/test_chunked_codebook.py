"""A messy survey is read, checked and scored in chunks as it is in memory."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import latentia as lt
from latentia.data.chunked import cell_counts, lazy
from latentia.study import outputs

N = 1210
AGREEMENT = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"], "O")
FREQUENCY = np.array(["1.从不", "2.很少", "3.有时", "4.经常", "5.总是"], "O")
CODES = "--missing q5:q6=9 sleep=99"
MIXTURE = "--k 2 --starts 4"
COMMANDS = {
    "profiles": f"--indicators q1:q6 income sleep {MIXTURE}",
    "classes": f"--indicators q1 q3 q5 job sleep --ordinal q3 {MIXTURE}",
    "factors": "--indicators q1:q6 --k 1 --frequency count",
    "traits": "--indicators q1:q6",
}
IN_MEMORY = {"profiles": "--blrt 0", "classes": "--blrt 0 --fit-draws 0"}
OF_VARIABLES = {"non-answers", "spellings-merged", "write-ins-pooled", "write-ins-left-out"}


@pytest.fixture(autouse=True)
def short_chunks(monkeypatch):
    monkeypatch.setattr(lazy, "CHUNK_ROWS", 400)


@pytest.fixture(autouse=True)
def without_documents(monkeypatch):
    """Drawing and typesetting would take most of the time."""

    def files(results, document, progress, manuscript=None, others=dict):
        tables = {key: table.to_frame().to_csv() for key, table in document.tables.items()}
        texts = {"model.json": results.model.to_json(), "results.json": results.to_json()}
        texts["tables.json"] = json.dumps(tables)
        return others() | {name: text.encode() for name, text in texts.items()}

    monkeypatch.setattr(outputs, "report_files", files)
    monkeypatch.setattr("latentia.study.report.chunked.report_files", files)


def survey(seed):
    rng = np.random.default_rng(seed)
    group = (rng.random(N) < 0.4).astype(int)
    points = np.digitize(3 * group[:, None] + rng.logistic(size=(N, 6)), [-1, 0.5, 2, 3.5])
    table = pd.DataFrame({"id": [f"P{i:04d}" for i in range(N)]}, dtype=object)
    for i, answers in enumerate([AGREEMENT] * 2 + [FREQUENCY] * 2 + [np.arange(1, 6)] * 2):
        table[f"q{i + 1}"] = answers[points[:, i]]
    table["income"] = [f"${x:,}" for x in rng.integers(20, 60, N) * 1000 + 9000 * group]
    table["sleep"] = rng.normal(8 + group, 1).round(1)
    table["job"] = np.array(["Nurse", "Clerk", "Driver"])[(group + (rng.random(N) < 0.4)) % 3]
    table["count"] = rng.integers(0, 3, N)
    table["unused"] = rng.choice([1, 9, 99], N)

    def spoil(column, cells):
        table.loc[rng.choice(N - 10, len(cells), replace=False), column] = cells

    spoil("q1", ["Don't know"] * 20 + ["agree "] * 9)
    spoil("q5", [9] * 25)
    spoil("sleep", [99] * 15)
    spoil("income", ["Refused"] * 12)
    spoil("job", [f"Other: my own trade {i}" for i in range(30)])
    table.loc[: N - 11, "q2"] = table["q2"].replace("Strongly agree", "Agree")
    table.loc[N - 3 :, ["q2", "job"]] = ["Strongly agree", "Pilot"]
    # Only one astronaut answered anything else, so the word is that person's own.
    table.loc[[7, 900], "job"] = "Astronaut"
    table.loc[900, ["q1", "q2", "q3", "q4", "q5", "q6", "income", "sleep"]] = [
        *["Don't know", None, None, None, 9, 9, None, 99]
    ]
    return table


def saved(table, name):
    (table.to_csv if name.endswith(".csv") else table.to_parquet)(name, index=False)
    return name


def scores_in(folder):
    (path,) = Path(folder).glob("scores.*")
    return lt.read_table(path)


def read(folder, name):
    text = Path(folder, name).read_text(encoding="utf-8")
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)


def said(warnings):
    return sorted(w["message"] for w in warnings if w["code"] in OF_VARIABLES)


def assert_same_run(latentia, analysis, options, quicker=""):
    command = analysis, options, "--out"
    runs = latentia(*command, "whole", IN_MEMORY.get(analysis, ""), quicker)
    runs = runs, latentia(*command, "parts --chunked")
    assert [run.status for run in runs] == [0, 0], [run.err for run in runs]

    whole, parts = (read(folder, "results.json") for folder in ("whole", "parts"))
    assert parts["n"] == whole["n"]
    assert parts["models"][0]["loglik"] == pytest.approx(whole["models"][0]["loglik"], rel=1e-8)
    assert parts["data"]["codebook"] == whole["data"]["codebook"]
    assert said(parts["warnings"]) == said(whole["warnings"]) != []
    assert read("parts", "study.toml")["variables"] == read("whole", "study.toml")["variables"]
    assert read("parts", "tables.json")["codebook"] == read("whole", "tables.json")["codebook"]
    models = [lt.load(f"{folder}/model.json") for folder in ("whole", "parts")]
    for key in ("codebook", "categories", "ranges", "missing"):
        assert getattr(models[1].recipe_, key) == getattr(models[0].recipe_, key)
    treatments = [run.out.split("\n\n")[1] for run in runs]
    assert treatments[0] == treatments[1]
    return models


@pytest.mark.parametrize(
    ("seed", "analysis", "file"),
    [
        (seed, analysis, f"data.{('csv', 'parquet')[(seed + i) % 2]}")
        for i, analysis in enumerate(COMMANDS)
        for seed in range(2)
    ],
)
def test_a_run_in_chunks_is_the_run_in_memory(seed, analysis, file, latentia):
    options = f"{saved(survey(seed), file)} {COMMANDS[analysis]} {CODES}"

    whole, parts = assert_same_run(latentia, analysis, options)

    if analysis == "classes":
        assert parts.measurement_.levels == whole.measurement_.levels
        assert list(parts.measurement_.levels["q1"]) == list(AGREEMENT)
    original, scores = lt.read_table(file), scores_in("parts")
    pd.testing.assert_frame_equal(scores[original.columns], original)
    answered = scores_in("whole").dropna(subset=scores.columns[-1]).iloc[:, original.shape[1] :]
    np.testing.assert_allclose(scores.loc[answered.index, answered.columns], answered, atol=1e-3)


@pytest.mark.parametrize("most", [4096, 25])
def test_write_ins_of_a_predictor_are_pooled_however_many(most, latentia, monkeypatch):
    monkeypatch.setattr(cell_counts, "MOST_CELLS", most)
    monkeypatch.setattr(cell_counts, "ENDS", 6)
    file = saved(survey(2), "data.csv")
    options = f"{file} --indicators q1 q5 income sleep --predictors job q3 {MIXTURE} {CODES}"

    whole, parts = assert_same_run(
        latentia, "profiles", f"{options} --ratings categories", "--folds 2"
    )

    levels = [[v.levels for v in model.network_.coding.nominal] for model in (whole, parts)]
    assert levels[0] == levels[1] == [("Clerk", "Driver", "Nurse", "Other", "Pilot"), (*FREQUENCY,)]
    assert "Astronaut" not in Path("parts/model.json").read_text(encoding="utf-8")


def test_columns_that_are_not_analysed_are_consulted_as_in_memory(latentia):
    """A 6 just above q6's answers is taken for one of them, since it stands apart in `unused`."""
    table = survey(8).assign(unused=np.resize([1, 2, 3, 6], N))
    table.loc[::50, "q6"] = 6
    command = "profiles", saved(table, "data.csv"), "--indicators q5 q6 --missing 6 q5=9"

    assert "unused=6" in (refusal := latentia(*command, "--chunked").refusal)
    assert refusal == latentia(*command).refusal


def test_a_code_is_found_among_more_numbers_than_are_counted(latentia, monkeypatch):
    monkeypatch.setattr(cell_counts, "MOST_CELLS", 200)
    monkeypatch.setattr(cell_counts, "ENDS", 20)
    table = pd.DataFrame(np.random.default_rng(9).normal(9, 2, (N, 2)), columns=["x", "y"])
    table.loc[[500, 1205], "x"], table.loc[::30, "y"] = 9, 99
    command = "profiles", saved(table, "data.parquet"), "--indicators x y --k 1 --json --missing"

    assert latentia(*command, "9 99 --chunked").refusal == latentia(*command, "9 99").refusal
    whole, parts = (latentia(*command, "x=9 99", more).json for more in ("", "--chunked"))
    assert parts["models"][0]["loglik"] == pytest.approx(whole["models"][0]["loglik"], rel=1e-8)


def test_stated_entries_hold_in_chunks(latentia):
    table = survey(3).assign(q6=lambda t: np.array(list("vwxyz"))[t["q6"].clip(upper=5) - 1])
    Path("study.toml").write_text(f"""
        analysis = "classes"
        data = "{saved(table, "data.csv")}"
        indicators = ["calm", "q5", "q6", "sleep"]
        missing = ["q5=9", 99]
        answers = "z < y < x < w < v"
        k = 2
        starts = 4
        fit_draws = 0
        blrt = 0
        variables = [
            {{columns = "q1", name = "calm", reverse = true}},
            {{columns = "q2", reverse = true}},
            {{columns = "q5", kind = "count"}},
            {{columns = "sleep", label = "Hours asleep", bands = [7, 9]}},
        ]""")

    whole, parts = assert_same_run(latentia, "run", "study.toml")

    assert parts.kinds_ == whole.kinds_
    assert all(
        text in read("parts", "tables.json")["probabilities"] for text in ("Hours asleep", "≥ 9")
    )
    assert parts.measurement_.levels == whole.measurement_.levels


@pytest.mark.parametrize(
    ("column", "cell", "options", "message"),
    [
        ("q6", 3, "--missing 9 99", "sleep"),
        ("q6", 3, "--missing q5:q6=9", "99"),
        ("q6", 3, "", "sleep=99"),
        ("count", 9999, f"{CODES} --weights count", "9999"),
        ("unused", 9, f"{CODES} --predictors unused", "99"),
        ("q6", "tree", CODES, "1,206"),
        ("q3", "whenever", CODES, "whenever"),
        ("q2", 44, CODES, "q2"),
        ("q6", 3, f"{CODES} --predictors id", "id"),
    ],
)
def test_the_same_stops(column, cell, options, message, latentia):
    table = survey(4).astype(object)
    table.loc[1205, column] = cell
    command = "profiles", saved(table, "data.csv"), "--indicators q2:q6 sleep", options

    whole, parts = latentia(*command).refusal, latentia(*command, "--chunked").refusal

    assert parts == whole
    assert message.replace(",", "") in parts.replace(",", "")


def test_a_value_outside_the_limits_is_named_with_its_row(latentia):
    table = survey(4)
    table.loc[[850, 1100], "q6"] = [7, 6]
    Path("study.toml").write_text(f"""
        analysis = "traits"
        data = "{saved(table, "data.parquet")}"
        indicators = "q1:q6"
        variables = [{{columns = ["q5", "q6"], limits = [1, 5], missing = 9}}]""")

    refusal = latentia("run study.toml --chunked").refusal

    assert "851" in refusal
    assert refusal == latentia("run study.toml").refusal


@pytest.mark.parametrize("file", ["new.csv", "new.parquet"])
def test_predict_follows_the_stored_codebook(file, latentia):
    options = {"indicators": ["q1", "q3", "q5", "job", "sleep"], "k": 2, "starts": 4, "blrt": 0}
    fitted = lt.analyze(survey(5), "classes", **options, missing=["q5=9", 99], fit_draws=0)
    fitted.model.save("model.json")
    new = survey(6)
    latentia("predict model.json", saved(new, file), "--out expected.csv")
    expected = lt.read_table("expected.csv").iloc[:, new.shape[1] :]
    saved(new.assign(q5=new["q5"].replace(9, -7)), file)

    for codes in ("q4:q5=-7", "-7"):
        command = f"predict model.json {file} --missing {codes} --json --out"
        whole, parts = latentia(command, "whole.csv"), latentia(command, "parts.csv --chunked")

        assert said(parts.json["warnings"]) == said(whole.json["warnings"]) != []
        for scores in map(lt.read_table, ("whole.csv", "parts.csv")):
            pd.testing.assert_frame_equal(scores[new.columns], lt.read_table(file))
            pd.testing.assert_frame_equal(scores[expected.columns], expected)
    # A real answer as a code; a code that only a whole column shows; one that any chunk does.
    new.loc[::40, "sleep"], new.loc[[5, 1001], "sleep"] = -1, 999
    saved(new.assign(q5=new["q5"].replace(9, -7)), file)
    for codes in ("-7 -1 999 3", "-7 999", "-7 -1"):
        command = f"predict model.json {file} --missing {codes} --out refused.csv"
        whole, parts = latentia(command).refusal, latentia(command, "--chunked").refusal
        assert parts == whole
    assert not Path("refused.csv").exists()


@pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
@pytest.mark.parametrize("file", ["data.csv", "data.parquet"])
def test_scan_table_blanks_codes_by_column_but_not_in_the_scores(file, latentia):
    table, codes = survey(7)[["q5", "q6", "sleep", "unused"]], ["q5:sleep=9,99"]
    scan, whole = (
        lt.scan_table(saved(table, file), missing=codes),
        lt.read_table(file, missing=codes),
    )

    model = lt.LatentProfiles(1).fit(scan[["q5", "q6"]])
    lt.write_scores(model, scan[["q5", "q6", "unused"]], "scores.csv")

    assert model.loglik_ == pytest.approx(lt.LatentProfiles(1).fit(whole[["q5", "q6"]]).loglik_)
    scores = pd.read_csv("scores.csv")
    pd.testing.assert_frame_equal(scores.iloc[:, :3], table[["q5", "q6", "unused"]])
    assert np.flatnonzero(scores["profile"].isna()).tolist() == [900]
