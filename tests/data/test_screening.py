"""Screening on simulated and real columns: codes must be caught, and honest scores let through."""

import numpy as np
import pandas as pd
import pytest

from latentia.data.screening import screen_column, screen_columns, screen_dependence
from latentia.messages import DataError

from support import SHARED, needs_shared


def rating(low, high, mean, sd):
    return lambda rng, n: rng.normal(mean, sd, n).round().clip(low, high)


SCALES = {
    "1 to 5": rating(1, 5, 3.8, 0.9),
    "1 to 7": rating(1, 7, 4, 1.4),
    "1 to 7, piled on the floor": lambda rng, n: rng.geometric(0.55, n).clip(1, 7),
    "0 to 10": rating(0, 10, 7, 1.8),
    "0 to 10, piled on the floor": lambda rng, n: (rng.geometric(0.4, n) - 1).clip(0, 10),
    "-3 to 3": rating(-3, 3, 1.5, 1.2),
    "scale mean": lambda rng, n: rng.normal(17.5, 3.5, n).round().clip(5, 25) / 5,
    "count": lambda rng, n: rng.poisson(3, n),
    "age": lambda rng, n: rng.integers(18, 80, n),
    "z-score": lambda rng, n: rng.normal(size=n),
}


def draw(scale, n, seed=0):
    return SCALES[scale](np.random.default_rng(seed), n).astype(float)


def codes(values, keep=()):
    return [finding.code for finding in screen_column("a", np.asarray(values, float), keep)]


@pytest.mark.parametrize("scale", SCALES)
def test_honest_columns_are_hardly_ever_refused(scale):
    # One refusal stops the whole analysis, so 1% of columns is already one ten-item study in ten.
    refused = {
        n: sum(codes(draw(scale, n, seed)) == ["missing-code"] for seed in range(100))
        for n in (30, 100, 500)
    }

    assert max(refused.values()) <= 1, refused


@pytest.mark.parametrize("scale", SCALES)
def test_honest_columns_seldom_have_outliers(scale):
    found = [codes(draw(scale, n, seed)) for n in (30, 300) for seed in range(50)]

    assert found.count(["outlier"]) <= 5  # of 100; a warning costs the user only a look


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(("n", "count"), [(15, 1), (200, 1), (200, 60)])
def test_distant_codes_are_caught_on_any_scale(scale, n, count):
    for code in (999, -99, 9999, -999):
        (finding,) = screen_column("a", np.r_[draw(scale, n), [code] * count, np.nan])

        assert finding.code == "missing-code"
        assert (finding.values["values"], finding.values["count"]) == ([code], count)


@pytest.mark.parametrize(
    ("scale", "added"),
    [
        ("1 to 5", [9]),
        ("1 to 5", [-1] * 5),
        ("1 to 5", [8, 8, 9, 9]),
        ("1 to 5", [-99, 99]),
        ("1 to 7", [9] * 10),
        ("0 to 10", [77, 88, 99]),
        ("-3 to 3", [-9]),
        ("scale mean", [9]),
        ("count", [99]),
        ("age", [-9] * 10),
        ("z-score", [-9]),
    ],
)
def test_nearer_codes_are_caught_unless_declared_real(scale, added):
    values = np.r_[draw(scale, 200), added]

    (finding,) = screen_column("a", values)

    assert (finding.code, finding.values["values"]) == ("missing-code", sorted(set(added)))
    assert "missing-code" not in codes(values, keep=added)


@pytest.mark.parametrize(
    ("scale", "slip"), [("1 to 5", 55), ("1 to 7", 44), ("age", 250), ("z-score", -12.5)]
)
def test_a_typing_slip_is_a_warning(scale, slip):
    (finding,) = screen_columns(np.r_[draw(scale, 200), slip][:, None], ["a"])

    assert (finding.code, finding.values["values"]) == ("outlier", [slip])


def test_row_numbers_are_noticed_in_any_order():
    assert codes(np.random.default_rng(0).permutation(200) + 1001) == ["id-column"]
    assert codes(np.arange(50) * 7) == ["id-column"]
    assert codes(np.sort(draw("age", 200))) == []


@pytest.mark.parametrize(
    ("cells", "code"), [([0.1, 0.1, np.nan], "constant-column"), ([np.nan] * 3, "empty-column")]
)
def test_columns_without_variance_are_refused(cells, code):
    with pytest.raises(DataError, match="'b'") as refusal:
        screen_columns(np.column_stack([[1, 2, 3], cells]), ["a", "b"])

    assert refusal.value.finding.code == code


def test_a_total_is_fatal_only_with_covariances():
    y = np.random.default_rng(0).normal(size=(100, 4))
    y[:, 3], names = y[:, 0] + y[:, 1], ["a", "b", "other", "total"]

    (finding,) = screen_dependence(y, names, covariances=False)

    assert (finding.code, finding.values["columns"]) == ("collinear", ["a", "b", "total"])
    with pytest.raises(DataError, match="'a', 'b', 'total'"):
        screen_dependence(y, names, covariances=True)


def test_items_never_answered_together_have_no_covariance():
    y = np.random.default_rng(0).normal(size=(100, 3))
    y[:50, 0] = y[50:, 2] = np.nan

    assert screen_dependence(y, "abc", covariances=False) == []
    with pytest.raises(DataError, match="both of 'a', 'c'"):
        screen_dependence(y, "abc", covariances=True)


@needs_shared
@pytest.mark.parametrize("folder", ["reference/data", "prediction"])
def test_no_real_column_is_refused(folder):
    found = {
        (path.name, name): codes(column)
        for path in (SHARED / folder).glob("*.csv")
        for name, column in pd.read_csv(path).select_dtypes("number").items()
    }

    assert len(found) > 50
    assert {key: own for key, own in found.items() if set(own) - {"id-column", "outlier"}} == {}
