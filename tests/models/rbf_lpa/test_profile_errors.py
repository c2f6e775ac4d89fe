"""RBF-LPA's parameter table and sampling design."""

import pickle

import numpy as np
import pandas as pd
import pytest

import latentia as lt

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")

SCORES, NUMBERS = list("abc"), ["estimate", "se", "lower", "upper"]


@pytest.fixture(scope="module")
def people():
    rng, n = np.random.default_rng(0), 300
    high = rng.random(n) < 0.35
    table = pd.DataFrame(rng.normal(1.8 * high[:, None], 1, (n, 3)), columns=SCORES)
    return table.mask(rng.random((n, 3)) < 0.05).assign(
        age=rng.normal(2 * high),
        answer=np.where(rng.random(n) < 0.3 + 0.4 * high, "yes", "no"),
        w=np.r_[0, rng.lognormal(0, 0.4, n - 1)],
        school=np.arange(n) % 30,
    )


def fitted(people, columns=SCORES, design=(), **options):
    model = lt.RBFLPA(**{"n_components": 2, "n_starts": 3, "units": 0} | options)
    return model.fit(people[["age"]], people[columns], **dict(design))


def test_the_errors_are_the_sandwich_of_a_plain_penalised_logit_mixture(people):
    """The derivatives are differences of the rows' log-likelihoods, in the user's units."""
    model = fitted(people)
    x, y = people["age"].to_numpy(), people[SCORES].to_numpy()
    logit = np.polyfit(x, np.diff(np.log(model.predict_proba(people[["age"]]))).ravel(), 1)
    theta = np.r_[logit, model.means_.ravel(), model.variances_[0]]

    def logliks(t):
        eta, cells = t[0] * x + t[1], (y[:, None] - t[2:8].reshape(2, 3)) ** 2 / t[8:]
        first, second = -np.nansum(cells + np.log(t[8:]), axis=2).T / 2
        return np.logaddexp(first, second + eta) - np.logaddexp(0, eta)

    def slopes(function, t):
        return np.array([function(t + d) - function(t - d) for d in 1e-4 * np.eye(11)]) / 2e-4

    curvature = -slopes(lambda t: slopes(logliks, t).sum(axis=1), theta)
    # Each profile's slope on the z-score is half the difference, and pays half its square.
    curvature[0, 0] += model.penalty_ * x.var() / 2
    bread = np.linalg.inv(curvature)
    robust = np.linalg.norm(bread @ slopes(logliks, theta), axis=1)

    for se, expected in ("robust", robust), ("observed", np.sqrt(bread.diagonal())):
        assert model.parameters(se)["se"][:9].tolist() == pytest.approx(expected[2:], rel=1e-3)


@pytest.mark.parametrize(
    "options",
    [{"units": 3}, {"frozen": True}, {"direct_effects": True}, {"covariances": "equal"}],
    ids=str,
)
def test_the_rows_are_the_profiles_after_stage_two(people, options, tmp_path):
    model = fitted(people, [*SCORES, "answer"], categorical_indicators=["answer"], **options)
    model.save(tmp_path / "model.json")

    table = model.parameters()

    values = table.groupby("kind")["estimate"].agg(list)
    assert "share" not in values
    assert values["mean"] == pytest.approx(model.means_.ravel())
    assert values["probability"] == pytest.approx(model.components_.probabilities.ravel())
    assert table["se"].between(0.02, 0.2).all()
    for loaded in lt.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        with pytest.warns(lt.LatentiaWarning, match="call fit again"):
            bare = loaded.parameters()
        pd.testing.assert_frame_equal(bare, table.assign(se=np.nan, lower=np.nan, upper=np.nan))


def test_the_design_is_that_of_the_analysis(people):
    settings = {"k": 2, "starts": 3, "blrt": 0, "folds": 0, "bands": 0, "predictors": "age"}
    results = lt.analyze(people, indicators=SCORES, weights="w", cluster="school", **settings)
    design = {"weights": 7 * people["w"], "cluster": people["school"]}

    model = fitted(people, design=design, units=None)

    pd.testing.assert_frame_equal(model.parameters(), results.model.parameters(), rtol=1e-3)
    with pytest.raises(lt.LatentiaError, match="Use robust"):
        model.parameters("observed")


def test_a_cluster_is_held_out_whole(people):
    """Otherwise a profile for each few twins would predict the others among them."""
    twins = people.iloc[np.arange(12).repeat(10)].fillna(0)
    options = {"n_components": [1, 3], "n_starts": 2}

    alone = fitted(twins, **options)
    together = fitted(twins, design={"cluster": twins.index}, **options)

    assert (alone.n_components_, together.n_components_) == (3, 1)


def test_chunks_refuse_a_design(people, tmp_path):
    people[["age", *SCORES]].to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(lt.LatentiaError, match=r"in chunks.*weights"):
        lt.RBFLPA(2).fit(lt.scan_table(tmp_path / "rows.csv"), SCORES, weights="w")
