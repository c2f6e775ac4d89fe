import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from latentia import RBFLPA, LatentiaWarning
from latentia.messages import DataError, SettingsError

import plain_em


def quick(**options):
    return RBFLPA(2, n_starts=8, **options)


@pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
@parametrize_with_checks([quick()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_curved_membership_is_found_without_being_asked_for(survey):
    x, y, labels = survey

    model = RBFLPA(2).fit(x, y)

    assert model.units_ > 0
    assert model.ladder_[-1][0] == 0  # the search began with the logit
    assert max(model.ladder_, key=lambda step: step[3])[:2] == [model.units_, model.penalty_]
    assert np.mean(model.predict_proba(x).argmax(axis=1) == labels) > 0.85  # the truth gets 0.89
    assert model.score(x, y) > quick(units=0).fit(x, y).score(x, y) + 0.3


@pytest.mark.parametrize(("variances", "covariances"), plain_em.STRUCTURES)
def test_density_and_prediction_follow_from_the_gate_and_profiles(survey, variances, covariances):
    rng = np.random.default_rng(1)
    x, y = (table.mask(rng.random(table.shape) < 0.08) for table in survey[:2])

    model = quick(variances=variances, covariances=covariances).fit(x, y)

    gates, logliks = model.predict_proba(x), model.score_samples(x, y)
    posteriors = model.predict_proba(x, y)
    for i, row in enumerate(y.to_numpy()[:40]):
        own = plain_em.Profiles(gates[i], model.means_, model.covariances_)
        expected = plain_em.e_step(own, row[None])
        assert posteriors[i] == pytest.approx(expected[0][0], abs=1e-10)
        assert logliks[i] == pytest.approx(expected[1][0], abs=1e-10)
    assert model.predict(x) == pytest.approx(gates @ model.means_)
    assert model.loglik_ == pytest.approx(logliks.sum(), abs=1e-7)
    assert model.loglik_ > model.profiles_.loglik_ + 50


def test_frozen_profiles_stay_as_the_first_stage_left_them(survey):
    frozen, free = (quick(frozen=flag).fit(*survey[:2]) for flag in (True, False))

    assert frozen.means_ == pytest.approx(frozen.profiles_.means_, rel=1e-12)
    assert np.abs(free.means_ - free.profiles_.means_).max() > 1e-3


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pd.DataFrame.convert_dtypes,
        pd.DataFrame.to_numpy,
        lambda t: t.to_numpy().tolist(),
    ],
    ids=["polars", "nullable", "array", "lists"],
)
def test_every_kind_of_table_gives_the_same_fit(survey, convert):
    x, y, _ = survey

    model = quick().fit(convert(x), convert(y))

    assert len(model.network_.coding.numeric) == 1
    assert model.predict(convert(x)) == pytest.approx(quick().fit(x, y).predict(x), abs=1e-9)


@pytest.mark.parametrize("declared", ["town", 1])
def test_declared_codes_equal_text(survey, declared):
    x, y, _ = survey
    coded = x.assign(town=x["town"].map({"a": 1, "b": 2, "c": 3}))

    model = quick(categorical=[declared]).fit(coded, y)

    assert np.array_equal(model.predict(coded), quick().fit(x, y).predict(x))


def test_the_first_stage_takes_the_array_it_was_fitted_on(survey):
    y = survey[1].to_numpy()
    model = quick().fit(survey[0], y)

    with warnings.catch_warnings(action="error"):
        assert np.mean(model.profiles_.predict(y) == survey[2]) > 0.95


def test_an_unseen_category_is_predicted_as_a_gap_with_a_warning(survey):
    x, y, _ = survey
    model = quick().fit(x, y)

    with pytest.warns(LatentiaWarning, match="'town' contains 'z'"):
        predicted = model.predict(x.assign(town="z"))

    assert np.array_equal(predicted, model.predict(x.assign(town=None)))


def test_gaps_only_at_prediction_fall_back_on_the_other_predictors(survey):
    x, y, _ = survey
    model = quick().fit(x, y)
    gappy = x.assign(female=x["female"].where(x.index % 2 == 0))
    blank = pd.DataFrame(np.nan, index=[0], columns=x.columns)

    assert model.predict(gappy)[::2] == pytest.approx(model.predict(x)[::2], abs=1e-10)
    assert model.score(gappy, y) > model.score(x, y) - 0.05  # sex has no bearing on the profiles
    assert model.predict_proba(blank)[0] == pytest.approx(model.profiles_.weights_, abs=1e-6)


def test_frequency_weights_equal_repeated_rows(survey):
    x, y, _ = survey
    counts = np.arange(len(x)) % 4
    rows = x.index.repeat(counts)

    weighted = quick(units=3).fit(x, y, sample_weight=counts)
    repeated = quick(units=3).fit(x.loc[rows], y.loc[rows])

    assert weighted.predict(x) == pytest.approx(repeated.predict(x), abs=1e-9)
    assert weighted.score(x, y, counts) == pytest.approx(repeated.score(x.loc[rows], y.loc[rows]))


@pytest.mark.parametrize(("column", "value"), [("age", 999), ("female", 2)])
def test_a_row_of_weight_zero_is_absent(survey, column, value):
    x, y, _ = survey
    x.loc[0, column] = value

    weighted = quick().fit(x, y, sample_weight=x.index > 0)

    assert weighted.loglik_ == pytest.approx(quick().fit(x[1:], y[1:]).loglik_, abs=1e-8)


def test_draws_follow_the_predicted_mixture(survey):
    x, y, _ = survey
    model, person = quick().fit(x, y), pd.DataFrame({"age": [50], "town": ["a"], "female": [1]})
    gate, sds = model.predict_proba(person)[0], np.sqrt(model.covariances_[:, 1, 1])

    draws = model.sample(person.loc[[0] * 5000])[:, 1]

    levels = stats.norm.cdf(draws[:, None], model.means_[:, 1], sds) @ gate
    assert gate.min() > 0.2
    assert stats.kstest(levels, "uniform").pvalue > 0.001


def test_a_single_indicator_is_predicted_as_a_vector(survey):
    x, y, _ = survey

    model = quick().fit(x, y["mood"])

    assert model.predict(x).shape == model.sample(x).shape == (300,)


def test_indicators_are_matched_by_name(survey):
    x, y, _ = survey
    model = quick().fit(x, y)

    assert model.score(x, y[["sleep", "mood", "stress"]]) == model.score(x, y)
    with pytest.raises(DataError, match="'pain'"):
        model.score(x, y.rename(columns={"mood": "pain"}))


def test_grid_search_over_a_pipeline_prefers_the_curved_gate(survey):
    scale = make_column_transformer((StandardScaler(), ["age"]), remainder="passthrough")

    found = GridSearchCV(make_pipeline(scale, quick()), {"rbflpa__units": [0, 1]}, cv=3)

    assert found.fit(*survey[:2]).best_params_ == {"rbflpa__units": 1}


@pytest.mark.parametrize(
    ("option", "named"), [({"units": -1}, "units"), ({"categorical": ["city"]}, "'city'")]
)
def test_a_bad_option_is_refused_by_name(survey, option, named):
    with pytest.raises(SettingsError, match=named):
        quick(**option).fit(*survey[:2])
