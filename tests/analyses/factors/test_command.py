import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from manuscripts import prose

import latentia as lt


@pytest.fixture
def survey(holed, latentia):
    table = holed.round().clip(1, 5).assign(count=np.arange(500) % 3)
    table.iloc[0, :12] = np.nan
    table.to_csv("survey.csv", index=False)
    return table


@pytest.fixture
def factors(survey, latentia):
    return lambda options: latentia("factors survey.csv --indicators Q1:Q12", options)


def test_a_run_writes_scores_that_predict_and_the_study_file_repeat(factors, latentia):
    outcome = factors("--factor-names 压力 =b <c> --scoring bartlett --hide 0.3 --out o")

    assert outcome.status == 0, outcome.err
    assert {p.stem for p in Path("o/figures").iterdir()} == {"scree", "factors", "biplot"}
    assert "&lt;c&gt;" in Path("o/report.html").read_text(encoding="utf-8")
    saved, new = (
        pd.read_csv("o/scores.csv"),
        latentia("predict o/model.json survey.csv --json").json,
    )
    assert np.array(new["scores"]["压力"], float) == pytest.approx(saved["压力"], nan_ok=True)
    assert np.isnan(saved["压力"][0])
    first = json.loads(Path("o/results.json").read_text(encoding="utf-8"))
    assert latentia("run o/study.toml --json").json["solution"] == first["solution"]


def test_the_default_finds_the_three_scales(factors, survey):
    results = factors("--json").json

    solution = results["solution"]
    assert (results["n"], results["chosen"], results["choice"]["bic"]) == (499, 3, 3)
    assert [sorted(own) for own in solution["members"]] == np.arange(12).reshape(3, 4).tolist()
    assert sum(solution["variances"]) == pytest.approx(sum(solution["communalities"]))
    keyed = survey.iloc[:, :4].dropna() * [1, -1, 1, 1]
    alpha = 4 / 3 * (1 - keyed.var().sum() / keyed.sum(axis=1).var())
    listwise = lt.analyze(survey.dropna(subset=list(keyed)), "factors", indicators="Q1:Q12", k=3)
    assert listwise["solution"]["alphas"][0] == pytest.approx(alpha)


def test_listwise_components_are_those_of_the_complete_rows(factors, survey):
    results = factors("--listwise --method pca --rotation varimax --json").json

    complete = survey.iloc[:, :12].dropna()
    values, vectors = np.linalg.eigh(complete.corr())
    common = (vectors * values)[:, -3:] @ vectors[:, -3:].T
    residuals = (complete.corr().to_numpy() - common)[np.triu_indices(12, 1)]
    assert (results["n"], results["models"][0]["bic"]) == (len(complete), None)
    assert results["description"]["harman"]["share"] == pytest.approx(values[-1] / 12)
    assert results["solution"]["fit"]["rmsr"] == pytest.approx(np.sqrt(np.mean(residuals**2)))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"k": 1}, "1-factor"),
        ({"k": "2-9"}, "at most 7"),
        ({"correlations": "polychoric", "method": "minres"}, "Olsson"),
        ({"method": "paf", "rotation": "promax"}, "Kaiser normalization"),
        ({"target": ["Q9:Q12", "Q1:Q4", ["Q5", "Q6"]]}, "Factor 1 (1"),
        ({"sparsity": "ard", "k": 5}, "kept 3 of the 5"),
        ({"rotation": "ica", "k": 3}, "FastICA"),
        ({"weights": "count", "listwise": True, "k": 3}, "effective sample size"),
    ],
)
def test_each_option_is_reported_in_both_languages(survey, options, words):
    results = lt.analyze(survey, "factors", indicators="Q1:Q12", **options)

    english, chinese = (
        repr(lt.summary(results, lang)) + prose(results, lang) for lang in ("en", "zh")
    )
    assert words in " ".join(english.split())
    assert "因子载荷" in chinese
    assert "nan" not in (english + chinese + repr(results)).split()


def test_a_target_fixes_the_order_of_the_factors(factors):
    solution = factors("--target Q9:Q12 Q1:Q4 Q5:Q8 --json").json["solution"]
    assert [min(own) for own in solution["members"]] == [8, 0, 4]
    assert np.sum(solution["loadings"], axis=0).min() > 0


def test_frequencies_are_repeated_rows(survey):
    weighted = lt.analyze(survey, "factors", indicators="Q1:Q12", frequency="count", k=3)
    rows = survey.loc[survey.index.repeat(survey["count"])]
    repeated = lt.analyze(rows, "factors", indicators="Q1:Q12", k=3)

    assert weighted["models"][0]["bic"] == pytest.approx(repeated["models"][0]["bic"])
    assert weighted["eigenvalues"]["random"] == pytest.approx(repeated["eigenvalues"]["random"])


def test_noise_is_not_passed_off_as_factors():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 6)), columns=list("abcdef"))
    results = lt.analyze(noise, "factors", indicators="a:f")
    codes = {warning["code"] for warning in results["warnings"]}
    assert codes >= {"no-common-factor", "low-kmo", "factors-small-sample"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--k 8", "at most 7"),
        ("--k 1-2 --choose 3", "choose"),
        ("--k 2 --factor-names a b c", "not among"),
        ("--choose 2 --factor-names a b c", "3 are given"),
        ("--rotation target", "--target"),
        ("--target Q1 count", "count"),
        ("--rotation none --kaiser yes", "kaiser"),
        ("--sparsity l1 --method pca", "sparsity"),
        ("--strength 2", "strength"),
        ("--method pca --scoring bartlett", "scoring"),
        (["--exclude", "Q1 > 1", "Q2 > 1"], "too few"),
    ],
)
def test_refusals(factors, options, words):
    assert words in factors(options).refusal


def test_predict_assigns_a_mixture_and_refuses_a_missing_value_code(survey, latentia):
    items = survey.iloc[:, :12]
    model = lt.FactorMixture(2, 1, n_starts=2).fit(items)
    model.save("model.json")
    items.fillna(99).to_csv("coded.csv", index=False)

    scores = latentia("predict model.json survey.csv --json").json["scores"]
    assert scores["profile"] == [None, *(model.predict(items)[1:] + 1)]
    assert "=99" in latentia("predict model.json coded.csv").refusal


STUDY = """
data = "survey.csv"
indicators = ["sleep", "calm", "support"]
k = 2
blrt = 0
starts = 5

[[factor_scores]]
items = ["Q1:Q12"]
markers = {sleep = "Q9", calm = "Q2", support = "%s"}
"""


def test_factor_scores_serve_as_profile_indicators(survey, latentia):
    Path("study.toml").write_text(STUDY % "Q5", encoding="utf-8")
    assert latentia("run study.toml --out o").status == 0

    saved, items = pd.read_csv("o/scores.csv"), survey.iloc[:, :12]
    model = lt.FactorAnalysis(3, "oblimin").fit(items)
    scores = np.where(np.isnan(model.bartlett_scores(items)), np.nan, model.transform(items))
    # Q2 is reverse-keyed, so its factor is turned round.
    expected = pytest.approx(scores * [-1, 1, 1], abs=1e-6, nan_ok=True)
    assert saved[["calm", "support", "sleep"]].to_numpy() == expected
    new = latentia("predict o/model.json survey.csv --json").json["scores"]
    assert new["profile"][1:] == saved["profile"][1:].tolist()
    assert "Factor scores for" in Path("o/report.html").read_text(encoding="utf-8")
    assert latentia("run o/study.toml --json").json["n"] == 499


@pytest.mark.parametrize(("marker", "words"), [("Q1", "same factor"), ("count", "exactly one")])
def test_a_marker_must_pick_out_a_factor(survey, latentia, marker, words):
    Path("study.toml").write_text(STUDY % marker, encoding="utf-8")
    assert words in latentia("run study.toml").refusal


def test_one_factor_beats_profiles_that_slice_a_continuum(holed):
    results = lt.analyze(holed, "profiles", indicators="Q1:Q4", k=3, blrt=0, starts=5)

    bic = results["continuum"]["one_factor_bic"]
    assert bic == pytest.approx(lt.FactorAnalysis(1).fit(holed.iloc[:, :4]).bic_)
    assert bic < results["models"][0]["bic"]
    assert f"{bic:.2f}" in repr(lt.summary(results))


def test_the_report_also_gives_the_chi_square_that_spss_prints(survey):
    results = lt.analyze(survey, "factors", indicators="Q1:Q12", k=3, listwise=True)

    (fit,), n = results["models"], results["n"]
    corrected = fit["chi_square"] / n * (n - 1 - (2 * 12 + 5) / 6 - 2 * 3 / 3)
    assert f"= {corrected:.2f}, " in results.tables["fit"].note


def test_numbers_may_be_typed_in_full_width(factors):
    found = factors("--k １－３ --choose ２ --hide ０。３ --json").json

    assert ([model["k"] for model in found["models"]], found["chosen"]) == ([1, 2, 3], 2)
