from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from latentia.data.arrays import columns_of
from latentia.data.predictors import Coding, screen_predictors
from latentia.messages import DataError


def columns(**cells):
    return columns_of(pd.DataFrame(cells))


def learn(training, weights=None):
    weights = np.ones(len(training[0].values)) if weights is None else np.array(weights, float)
    return Coding.learn(training, weights, screen_predictors(training, (), ())[0])


def test_text_categories_dummies_and_declared_codes_are_nominal():
    given = columns(
        age=[20, 30, 40, 50],
        town=list("abca"),
        female=[0, 1, 1, None],
        grade=pd.Categorical([1, 2, 3, 1]),
        school=[1, 2, 3, 3],
    )

    assert screen_predictors(given, ["school"], ()) == ({"town", "female", "grade", "school"}, [])


def test_decimal_numbers_are_not_categories():
    # What database drivers and Parquet files give for a fixed-point column.
    given = columns(income=[Decimal(text) for text in ("1.5", "2.25", "3", "4.75")])

    assert screen_predictors(given, (), ())[0] == set()


def test_numbers_come_first_as_weighted_z_scores_then_codes():
    training = columns(town=["b", "a", None, "b", "c"], age=[10, 20, None, 30, 40])
    coding = learn(training, [1, 2, 1, 1, 0])

    x, _ = coding.encode(training)

    # By hand: 10, 20, 20 and 30 have mean 20 and variance 50. Town c has no weight.
    assert x[:, 0] * 50**0.5 == pytest.approx([-10, 0, np.nan, 10, 20], nan_ok=True)
    np.testing.assert_array_equal(x[:, 1], [1, 0, np.nan, 1, np.nan])
    assert (coding.nominal[0].levels, coding.nominal[0].shares) == (("a", "b"), (0.5, 0.5))


@pytest.mark.parametrize("later", [[1, 0], [1.0, 0.0], ["1", " 0 "], [True, False]])
def test_a_category_is_recognised_however_it_is_stored(later):
    x, findings = learn(columns(female=[0, 1, 1])).encode(columns(female=later))

    assert (x[:, 0].tolist(), findings) == ([1, 0], [])


def test_an_unseen_category_is_a_gap_with_a_finding():
    x, (finding,) = learn(columns(town=list("aab"))).encode(columns(town=["b", "z", "z", None]))

    np.testing.assert_array_equal(x[:, 0], [1, np.nan, np.nan, np.nan])
    assert finding.values == {"column": "town", "values": ["z"], "count": 2}


def test_a_value_far_outside_the_training_range_is_pointed_out():
    _, (finding,) = learn(columns(age=[20, 30, 40])).encode(columns(age=[45, 999, None]))

    assert (finding.code, finding.values["values"]) == ("far-input", [999])


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        (["21", "35", "forty", "52"], "not-a-number"),
        ([21, 35, 44, 52, 999], "missing-code"),
        ([0, 1, 1, 0, 99], "missing-code"),
        ([None, None], "empty-column"),
        ([f"person {i}" for i in range(101)], "many-categories"),
    ],
)
def test_unusable_predictors_are_refused_by_name(cells, code):
    with pytest.raises(DataError, match="'age'") as refusal:
        screen_predictors(columns(age=cells), (), ())

    assert refusal.value.finding.code == code


def test_a_constant_predictor_is_only_a_warning():
    _, findings = screen_predictors(columns(wave=[1, 1, 1]), (), ())

    assert [finding.code for finding in findings] == ["constant-column"]
