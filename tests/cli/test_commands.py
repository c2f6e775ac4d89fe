import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import latentia as lt

QUICK = "--indicators a:d --k 3 --blrt 0 --starts 10"
NETWORK = "--predictors age sex --folds 0 --bands 0"


@pytest.fixture
def file(pupils, tmp_path):
    pupils.to_csv(tmp_path / "pupils.csv", index=False)
    return "pupils.csv"


def texts(folder):
    """Every text in a folder of results, by file."""
    found = {}
    for path in Path(folder).rglob("*.*"):
        if path.suffix in (".docx", ".xlsx"):
            with zipfile.ZipFile(path) as archive:
                parts = [archive.read(name) for name in archive.namelist() if name.endswith(".xml")]
            found[path.name] = b"".join(parts).decode()
        elif path.suffix not in (".png", ".pdf", ".sav"):
            found[path.name] = path.read_text(encoding="utf-8")
    return found


def test_help_needs_no_heavy_import():
    code = (
        "import sys; from latentia.cli import main\n"
        "try: main(['profiles', '--help'])\n"
        "except SystemExit: print({'sklearn', 'pandas', 'numpy'} & set(sys.modules))"
    )
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "--indicators" in shown.stdout
    assert shown.stdout.endswith("set()\n")


def test_the_demo_finds_three_profiles_in_the_real_data(latentia):
    outcome = latentia("demo --blrt 0")

    results = json.loads(Path("latentia-demo/results.json").read_text(encoding="utf-8"))
    assert (outcome.status, results["n"], results["chosen"]) == (0, 3234, 3)
    # From an independent full-information fit of the same file.
    assert results["models"][2]["loglik"] == pytest.approx(-65286.683, abs=0.01)
    assert results["choice"]["passed_over"] == [4, 5, 6]
    assert results["outcomes"][1]["bch"]["overall"]["df"] == 2  # labelled, and still a score
    r2 = {row["method"]: row["r2"] for row in results["network"]["comparison"]["methods"]}
    assert r2["rbf_lpa"] > r2["two_step_soft"] > r2["two_step_hard"]
    assert "report.html" in outcome.out
    assert latentia("predict latentia-demo/model.json latentia-demo/nhanes_adults.csv").status == 0


def test_a_run_writes_every_file_and_only_data_files_hold_respondents(latentia, pupils):
    extra = {
        "ip": [f"10.1.2.{i % 250}" for i in range(360)],
        "remark": [f"secret {i}" for i in range(360)],
    }
    pupils.assign(**extra).to_csv("p.csv", index=False)

    rule = ["--exclude", "ip = 10.1.2.3"]
    outcome = latentia("profiles p.csv", QUICK, NETWORK, rule, "--scores-as sav xlsx")

    assert outcome.status == 0
    written = texts("p-profiles")
    assert {"report.html", "report.docx", "tables.xlsx", "model.json", "profiles.svg"} <= set(
        written
    )
    holding = {name for name, text in written.items() if "10.1.2." in text or "secret" in text}
    assert holding == {
        "scores.csv",
        "scores.xlsx",
        "study.toml",
    }  # the last has the user's own rule
    assert str(Path.cwd()) not in "".join(written.values())
    scores = pd.read_csv("p-profiles/scores.csv", dtype={"id": str})
    assert scores["id"].equals(pupils["id"])
    assert scores.index[scores["profile"].isna()].tolist() == [3, 253]
    spss, meta = pyreadstat.read_sav("p-profiles/scores.sav")
    assert spss["id"][7] == "0007"
    assert meta.variable_value_labels["profile"][2] == "Profile 2"


def test_the_study_file_reproduces_the_run_and_names_survive_a_refit(latentia, file, pupils):
    latentia("profiles", file, QUICK, "--outcomes grade --out first")
    first = json.loads(Path("first/results.json").read_text(encoding="utf-8"))
    assert latentia("run first/study.toml --json").json == first

    study = Path("first/study.toml").read_text(encoding="utf-8")
    for name in ("低分组", "high a", "high d"):
        study = study.replace('name = ""', f'name = "{name}"', 1)
    # Without most of the largest profile, it becomes the smallest.
    low = pd.read_csv("first/scores.csv").query("profile == 1").index[45:]
    pupils.drop(low).to_csv(file, index=False)
    Path("first/study.toml").write_text(study, encoding="utf-8-sig")

    assert latentia("run first/study.toml").status == 0
    again = json.loads(Path("first/results.json").read_text(encoding="utf-8"))
    assert again["class_names"][2] == "低分组"
    assert np.array(again["solution"]["means"]["value"][2]) == pytest.approx(2, abs=0.3)
    assert Path("first/study.toml").read_text(encoding="utf-8-sig") == study
    assert all(
        "低分组" in texts("first")[name] for name in ("report.docx", "tables.xlsx", "scores.csv")
    )


def test_mistakes_in_a_study_file_are_reported_together_by_key(latentia):
    Path("s.toml").write_text(
        'data = "x.csv"\nindicators = ["a"]\nvarainces = "equal"\nk = "0-3"\nstarts = "many"\n'
        '[[scales]]\nname = "s"\nitems = ["a"]\nscore = "median"\nseed = 3\n'
    )
    lines = latentia("run s.toml").refusal.splitlines()[1:]

    keys = {line.split(":")[0].removeprefix("- ") for line in lines}
    assert keys == {"varainces", "k", "starts", "scales[1].score", "scales[1].seed"}
    assert any("'variances'" in line for line in lines)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("", "indicators"),
        ("--indicators a b agee", "'age'"),
        ("--indicators a b --predicters age", "--predictors"),
        ("--indicators a b --k 60", "50"),
        ("--indicators a b --starts 99999999", "10000"),
        ("--indicators a b --k 1-3 --choose 5", "choose"),
        ("--indicators a b --predictors a", "'a'"),
        ("--indicators a b --covariates age", "outcomes"),
        ("--indicators a b --frequency age", "--weights"),
        ("--indicators a sex", "'sex'"),
        ("--indicators a b --predictors id", "'id'"),
        ("--indicators a b --predictors sex --baselines sex=man", "'boy'"),
        ("--indicators a b --cluster school --se observed", "robust"),
        ("--indicators a b --sheet 2", "sheet"),
        ("--indicators a b --limits 1 5", "--scale"),
        ("--indicators a b --exclude age>0", "age>0"),
        ("--indicators a b --k", "--k"),
        ("--indicators a x --lang zh", "没有"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(latentia, file, words, named):
    assert named in latentia("profiles", file, words).refusal
    assert [path.name for path in Path().iterdir()] == [file]


@pytest.mark.parametrize(
    "words",
    [
        "profiles p.csv --indicators a:d --predictors school",
        "classes p.csv --indicators school sex",
        "rbf p.csv --inputs school --target grade",
    ],
)
def test_an_infinite_cell_does_not_turn_numbers_into_categories(latentia, pupils, words):
    pupils.assign(school=(pupils["school"] % 4.0).mask(pupils.index == 1, np.inf)).to_csv("p.csv")
    assert "row 2 contains 'inf'" in latentia(words).refusal


def test_files_that_are_not_ours_are_never_replaced(latentia, file):
    Path("out").mkdir()
    Path("out/report.docx").write_text("my manuscript")

    assert "report.docx" in latentia("profiles", file, QUICK, "--out out").refusal
    assert Path("out/report.docx").read_text() == "my manuscript"


def test_ctrl_c_stops_quietly_and_leaves_nothing(latentia, file, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("latentia.document.word.begin_word", interrupt)
    outcome = latentia("profiles", file, QUICK)

    assert (outcome.status, outcome.err.count("\n")) == (130, 1)
    assert [path.name for path in Path().iterdir()] == [file]


def test_predict_repeats_scale_scoring_and_uses_whatever_the_file_has(latentia, file, pupils):
    scales = "--scale ab a b --scale cd c d --reverse d --limits -5 9 --standardize --missing 999"
    scales += " --accept reverse-keys"  # c and d point the same way
    latentia("profiles", file, "--indicators ab cd --k 3 --blrt 0", scales, NETWORK, "--out o")
    fitted = pd.read_csv("o/scores.csv")
    assert fitted["cd"].tolist() == pytest.approx(((pupils["c"] + 4 - pupils["d"]) / 2).tolist())

    both = latentia("predict o/model.json", file, "--json").json["scores"]
    assert both["p_2"] == pytest.approx(fitted["p_2"].tolist(), abs=1e-9)
    assert np.mean(both["predicted_ab"]) == pytest.approx(fitted["ab"].mean(), abs=0.05)

    pd.DataFrame({"AGE": [15, 45, 999], "sex": ["girl", "boy", "?"]}).to_csv("new.csv", index=False)
    new = latentia("predict o/model.json new.csv --json").json
    assert new["used"] == ["predictors"]
    assert {w["code"] for w in new["warnings"]} == {"far-input", "unseen-category"}
    assert new["scores"]["predicted_profile"][2] is None

    pd.DataFrame({"age": [15, -99], "sex": ["girl", "boy"]}).to_csv("new.csv", index=False)
    assert "-99" in latentia("predict o/model.json new.csv").refusal
    pupils[["age", "grade"]].to_csv("new.csv", index=False)
    assert "'sex'" in latentia("predict o/model.json new.csv").refusal

    before = Path("o/scores.csv").read_bytes()
    assert latentia("predict o/model.json", file, "--out o").status == 0
    assert Path("o/scores.csv").read_bytes() == before
    assert Path("o/predictions.csv").exists()


def test_inspect_shows_types_and_suspicious_values(latentia, pupils):
    pupils.assign(a=pupils["a"].mask(pupils.index < 4, -99)).to_csv("p.csv", index=False)

    shown, record = latentia("inspect p.csv").out, latentia("inspect p.csv --json").json

    assert "360 rows, 9 columns" in shown
    assert '--missing "a=-99"' in " ".join(shown.split())
    assert [c["type"] for c in record["columns"]][4:7] == ["text", "number", "category"]
    assert [c["kind"] for c in record["columns"]][5:7] == ["score", "category"]


def test_inspect_shows_the_scoring_and_gives_codes_to_their_columns(latentia, rng):
    table = pd.DataFrame(rng.integers(1, 6, (200, 3)), columns=["q1", "q2", "q3"])
    table.loc[:9] = 9
    often = rng.choice(["从不", "很少", "有时", "经常", "总是", "不适用"], 200)
    table.assign(often=often, sleep=rng.integers(6, 12, 200)).to_csv("p.csv", index=False)

    shown = " ".join(latentia("inspect p.csv").out.split())
    record = latentia("inspect p.csv --missing 9 --json").json

    assert all(text in shown for text in ("1 = 从不", "不适用", '--missing "q1:q3=9"', "ordered"))
    assert [c["codebook"]["missing"] for c in record["columns"]] == [[9], [9], [9], ["不适用"], []]
    assert [warning["code"] for warning in record["warnings"]] == ["code-is-real"]


def test_python_gives_the_commands_results(latentia, file, pupils):
    command = latentia("profiles", file, QUICK, "--json").json
    options = {"indicators": pupils.columns[:4], "k": range(3, 4), "blrt": 0, "starts": 10}
    results = lt.analyze(pupils, "profiles", **options)

    assert results["models"] == command["models"]
    assert (
        results.model.loglik_ == lt.LatentProfiles(3, n_starts=10).fit(pupils[list("abcd")]).loglik_
    )
    assert "fit" in results.tables
    assert len(lt.plot(results).axes) == len(lt.plot(results.model).axes) == 1
    results.save("saved")
    assert latentia("run saved/study.toml --json").json["models"] == command["models"]


def test_a_saved_study_remembers_which_codes_were_categories(latentia, pupils):
    table = pupils.assign(town=pd.Categorical(pupils["school"] % 3))
    results = lt.analyze(table, indicators="a:d", outcomes="town", k=3, blrt=0, out="saved")

    assert results["outcomes"][0]["bch"]["levels"] == ["0", "1", "2"]
    assert latentia("run saved/study.toml --json").json["outcomes"] == results["outcomes"]


def test_headers_and_cells_that_look_like_markup_stay_text(latentia, pupils):
    names = ["=1+1", "<script>x</script>", "a&b", "$_{x$"]
    marked = pupils.rename(columns=dict(zip("abcd", names, strict=True)))
    marked.assign(sex=marked["sex"].map({"boy": "=A1", "girl": "<blink>"})).to_csv(
        "m.csv", index=False
    )

    chosen = [f"--indicators={name}" for name in names]
    outcome = latentia("profiles m.csv --k 3 --blrt 0", chosen, NETWORK, "--scores-as xlsx --out o")

    assert names[1] in outcome.out
    written = texts("o")
    for name in ("report.html", "report.docx", "manuscript.docx", "tables.xlsx", "scores.xlsx"):
        assert "&lt;script&gt;x" in written[name]
        assert not any(tag in written[name] for tag in ("<script>", "<blink>", "<f>"))
    cells = pd.read_csv("o/scores.csv", header=None, dtype=str).stack()
    assert not cells.str.startswith("=").any()
