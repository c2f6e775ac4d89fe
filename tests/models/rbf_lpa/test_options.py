"""RBF-LPA with each kind of indicator, covariance structure and option."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from latentia import RBFLPA, load
from latentia.data.arrays import columns_of
from latentia.messages import SettingsError
from latentia.models.mixture.latent_classes import LatentClasses
from latentia.models.rbf_lpa import second_stage
from latentia.models.rbf_lpa.training import Training

import plain_em

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")

ITEMS = ["q1", "q2", "q3", "q4"]
CONTINUOUS = ["mood", "stress", "sleep"]
VARIANTS = {
    "categorical": (ITEMS, {}),
    "mixed": (["q1", "mood", "q2", "stress"], {}),
    "mixed direct": (["q1", "mood", "q2", "stress"], {"direct_effects": True}),
    "frozen direct": (CONTINUOUS, {"direct_effects": True, "frozen": True}),
    "chosen K": (CONTINUOUS, {"n_components": [1, 2]}),
    **{
        f"{v} {c} direct={direct}": (
            CONTINUOUS,
            {"variances": v, "covariances": c, "direct_effects": direct},
        )
        for v, c in plain_em.STRUCTURES
        for direct in (False, True)
    },
}


def quick(n_components=2, **options):
    return RBFLPA(n_components, n_starts=4, **options)


@pytest.fixture
def answers(survey):
    """The survey's indicators, and four items that 85% and 15% of the two profiles agree to."""
    rng, (_, y, labels) = np.random.default_rng(1), survey
    agrees = rng.random((len(y), 4)) < np.where(labels, 0.85, 0.15)[:, None]
    table = y.join(pd.DataFrame(np.where(agrees, "yes", "no"), columns=ITEMS))
    return table.mask(rng.random(table.shape) < 0.08)


def fitted(x, y, **options):
    return quick(categorical_indicators=[n for n in y if n in ITEMS], **options).fit(x, y)


@pytest.mark.parametrize(("names", "options"), VARIANTS.values(), ids=VARIANTS)
def test_every_variant_learns_and_is_saved_exactly(survey, answers, tmp_path, names, options):
    (x, _, labels), y = survey, answers[names]
    model = fitted(x, y, **options)

    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")

    agreement = np.mean(model.predict_proba(x).argmax(axis=1) == labels)
    assert max(agreement, 1 - agreement) > 0.8  # the truth gets 0.89, and a guess 0.6
    assert np.array_equal(loaded.predict(x), model.predict(x))
    assert np.array_equal(loaded.predict_proba(x, y), model.predict_proba(x, y))
    assert np.array_equal(loaded.score_samples(x, y), model.score_samples(x, y))
    assert np.array_equal(loaded.predict_interval(x), model.predict_interval(x))
    assert np.array_equal(loaded.sample(x), model.sample(x))
    assert loaded.to_json() == model.to_json()


def test_the_density_of_mixed_indicators_with_direct_effects(survey, answers):
    x, y = survey[0], answers[["q1", "mood", "stress"]]
    model = fitted(x, y, direct_effects=True, variances="varying")
    joint, sds = model.predict_proba(x), np.sqrt(np.diagonal(model.covariances_, 0, 1, 2))
    shifts = model.predict(x)[:, :2] - joint @ model.means_
    tables = dict(zip(("no", "yes"), model.components_.probabilities.T, strict=True))

    for i, (answer, *scores) in enumerate(y.itertuples(index=False)):
        densities = stats.norm.pdf(scores, model.means_ + shifts[i], sds)
        joint[i] *= tables.get(answer, 1) * np.nanprod(densities, axis=1)

    assert model.outputs_ == ["mood", "stress", "q1=no", "q1=yes"]
    assert model.score_samples(x, y) == pytest.approx(np.log(joint.sum(axis=1)), abs=1e-9)


def test_direct_effects_recover_a_slope_within_profiles(survey):
    x, y, _ = survey
    y = y.assign(sleep=y["sleep"] + 0.1 * (x["age"] - 45))
    model = quick(direct_effects=True).fit(x, y)

    slope = model.components_.slopes[2, 0] / x["age"].std(ddof=0)

    assert slope == pytest.approx(0.1, abs=0.014)  # three standard errors: 3 · 0.8 / 10 / √300
    assert model.score(x, y) > quick().fit(x, y).score(x, y) + 0.1


def test_direct_effects_need_a_continuous_indicator(survey, answers):
    with pytest.raises(SettingsError, match="direct_effects"):
        fitted(survey[0], answers[ITEMS], direct_effects=True)


@pytest.mark.parametrize("units", [0, None])
def test_the_gradient_of_the_whole_objective_matches_differences(
    survey, answers, monkeypatch, units
):
    model = LatentClasses(2, covariances="equal", n_starts=4)
    path = model.path(columns_of(answers[["q1", "mood", "stress"]]), None)[0]
    x = survey[0].mask(np.eye(300, 3, dtype=bool))
    training = Training(path, 2, columns_of(x), {"town", "female"}, units)
    gate, objectives, lbfgs = training.best, [], second_stage.lbfgs

    def watched(objective, *args, **kwargs):
        objectives.append(objective)
        return lbfgs(objective, *args, **kwargs)

    monkeypatch.setattr(second_stage, "lbfgs", watched)
    theta = np.random.default_rng(0).normal(size=training.with_direct_effects(gate).theta.shape)
    steps, starts = 1e-5 * np.eye(theta.size), np.zeros(theta.size, dtype=int)

    up, down = (objectives[0](theta + side * steps, starts)[0] for side in (1, -1))

    gradient = objectives[0](theta, starts[:1])[1][0]
    assert gradient == pytest.approx((up - down) / 2e-5, abs=1e-6)


def test_weights_equal_repeated_rows_with_mixed_indicators_and_direct_effects(survey, answers):
    x, y, counts = survey[0], answers[["q1", "mood", "stress"]], np.arange(300) % 3
    rows, options = x.index.repeat(counts), {"direct_effects": True, "categorical_indicators": [0]}

    weighted = quick(**options).fit(x, y, sample_weight=counts)
    repeated = quick(**options).fit(x.loc[rows], y.loc[rows])

    assert weighted.predict(x) == pytest.approx(repeated.predict(x), abs=1e-9)


@pytest.mark.slow
def test_k_is_chosen_by_held_out_likelihood(survey):
    model = quick([1, 2, 3]).fit(*survey[:2])

    logliks = dict(model.heldout_logliks_)
    assert model.n_components_ == max(logliks, key=logliks.get) == 2
    # Held-out people fit a little worse than those trained on.
    assert -0.15 < logliks[2] - model.loglik_ / 300 < 0


def test_k_is_chosen_for_the_model_that_was_asked_for():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 1))
    y = rng.normal(3.0 * (np.abs(x) > 0.7) + 0.5 * x, 1, (200, 3))

    plain, straight, frozen, direct = (
        dict(quick([1, 2], **options).fit(x, y).heldout_logliks_)
        for options in ({}, {"units": 0}, {"frozen": True}, {"direct_effects": True})
    )

    assert straight[2] < plain[2] - 0.1  # it misses the U
    assert frozen[2] < plain[2] - 0.001
    assert direct[1] > plain[1] + 0.1


@pytest.mark.parametrize("direct_effects", [False, True])
def test_intervals_hold_their_share_of_the_draws(survey, direct_effects):
    x, y, _ = survey
    y = y.assign(sleep=y["sleep"] + 0.1 * x["age"])
    model = quick(direct_effects=direct_effects, covariances="equal").fit(x, y)
    people = x.loc[[0, 1, 2] * 10_000]

    draws, (lower, upper) = model.sample(people), model.predict_interval(x[:3], 0.8)

    for outside in (draws.reshape(-1, 3, 3) < lower, draws.reshape(-1, 3, 3) > upper):
        assert outside.mean(axis=0) == pytest.approx(0.1, abs=0.012)  # four standard errors


def test_a_saved_model_holds_no_respondents_row(survey):
    x, y, _ = survey
    x["age"] += np.random.default_rng(0).random(len(x))

    def saved_numbers(rows):
        text, found = quick(direct_effects=True).fit(x[:rows], y[:rows]).to_json(), []
        json.loads(text, parse_float=lambda digits: found.append(float(digits)))
        return found

    numbers = saved_numbers(300)

    # Only the ends of each numeric predictor's range are anybody's own values.
    assert set(numbers) & {*x["age"], *y.to_numpy().ravel()} == {x["age"].min(), x["age"].max()}
    assert len(numbers) < 1.2 * len(saved_numbers(150))
