"""An estimator's parameter table is the analysis's, under any sampling design."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import latentia as lt

from support import REFERENCE

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")

SCORES, ANSWERS = ["y1", "y2", "y3", "y4"], ["q1", "q2", "q3", "q4", "q5"]
SEARCH = {"k": 2, "starts": 5, "blrt": 0}
CASES = {
    "profiles": (lt.LatentProfiles(2, n_starts=5), SCORES, SEARCH),
    "classes": (lt.LatentClasses(2, n_starts=5), ANSWERS, SEARCH),
    "factors": (lt.FactorAnalysis(1), SCORES, {"k": 1}),
    "traits": (lt.LatentTraits(), ANSWERS, {}),
}
MODELS = [model for model, *_ in CASES.values()] + [lt.PPCA(), lt.FactorMixture(2, n_starts=3)]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


@pytest.fixture(scope="module")
def people():
    files = [pd.read_csv(REFERENCE / f"data/{name}.csv") for name in ("moods", "attitudes")]
    table, row = pd.concat([files[0][SCORES], files[1][ANSWERS]], axis=1), np.arange(600)
    table.loc[7] = np.nan
    weights = np.where(row == 3, 0, 0.5 + row % 4)
    return table.assign(w=weights, school=[f"s{i % 40}" for i in row], count=1 + row % 2)


def columns_for(model):
    return ANSWERS if isinstance(model, lt.LatentClasses | lt.LatentTraits) else SCORES


@pytest.mark.parametrize("analysis", CASES)
@pytest.mark.parametrize(
    "design",
    [{}, {"weights": "w", "frequency": "count"}, {"weights": "w", "cluster": "school"}],
    ids=["plain", "weights", "clusters"],
)
def test_the_table_is_that_of_the_analysis(analysis, design, people):
    model, columns, settings = CASES[analysis]
    results = lt.analyze(people, analysis=analysis, indicators=columns, **settings, **design)
    given = {key.replace("frequency", "sample_weight"): people[v] for key, v in design.items()}

    table = clone(model).fit(people[columns], **given).parameters()

    assert table["se"].notna().mean() > 0.8
    pd.testing.assert_frame_equal(table, results.parameters(), rtol=1e-4, atol=1e-5)
    pd.testing.assert_frame_equal(results.model.parameters(), results.parameters())


@each_model
def test_a_loaded_model_has_its_errors_or_says_what_it_needs(model, people, tmp_path):
    model = clone(model).fit(people[columns_for(model)])
    model.save(tmp_path / "model.json")
    expected = model.parameters()

    for loaded in lt.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        if isinstance(model, lt.LatentTraits):
            table = loaded.parameters()
        else:
            with pytest.warns(lt.LatentiaWarning, match="call fit again"):
                table = loaded.parameters()
            expected[["se", "lower", "upper"]] = np.nan
        pd.testing.assert_frame_equal(table, expected)


def test_one_normal_profile_has_the_textbook_errors(people):
    scores = people[SCORES].dropna()

    means = lt.LatentProfiles(1).fit(scores).parameters("observed").query("kind == 'mean'")

    assert means["se"].tolist() == pytest.approx(scores.sem(ddof=0).tolist(), 1e-5)


@each_model
def test_a_design_that_cannot_be_honoured_is_refused(model, people, tmp_path):
    table, model = people[columns_for(model)], clone(model)
    table.to_csv(tmp_path / "rows.csv", index=False)
    refusals = [
        ({"cluster": "school"}, "one label for each"),
        ({"cluster": people["school"].mask(people.index == 5)}, "row 6"),
        ({"cluster": np.ones(600)}, "one cluster"),
        ({"weights": -people["w"]}, "weights"),
    ]
    for design, message in refusals:
        with pytest.raises(lt.LatentiaError, match=message):
            model.fit(table, **design)
    with pytest.raises(lt.LatentiaError, match=r"in chunks.*weights"):
        model.fit(lt.scan_table(tmp_path / "rows.csv"), weights="w")


def test_observed_errors_are_refused_under_a_design(people):
    with pytest.raises(lt.LatentiaError, match="Use robust"):
        lt.FactorAnalysis().fit(people[SCORES], weights=people["w"]).parameters("observed")
    with pytest.raises(lt.LatentiaError, match="Use robust"):
        lt.LatentTraits(se="observed").fit(people[ANSWERS], cluster=people["school"])


@pytest.mark.parametrize("network", [lt.RBFRegressor, lt.RBFClassifier])
def test_networks_take_sampling_weights_and_refuse_clusters(network, people):
    table = people.dropna().head(80)
    x, y, whole = table[SCORES], table["q1"], np.ceil(table["w"])

    weighted = network().fit(x, y, weights=whole)

    relative = network().fit(x, y, sample_weight=whole / 8)
    np.testing.assert_allclose(weighted.weights_, relative.weights_)
    assert weighted.n_samples_ == (whole > 0).sum()
    assert network().fit(x, y, table["count"], weights=whole + 1).n_samples_ == table["count"].sum()
    with pytest.raises(lt.LatentiaError, match="give cluster to analyze"):
        network().fit(x, y, cluster=table["school"])


def test_refitting_the_model_of_an_analysis_leaves_its_table_alone(people):
    results = lt.analyze(people, "factors", indicators=SCORES, k=1)
    before = results.parameters()

    results.model.fit(people[SCORES].head(200))

    pd.testing.assert_frame_equal(results.parameters(), before)
