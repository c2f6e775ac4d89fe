"""The paper on profiles and classes: its numbers are its tables', and its sentences are true."""

import re

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, manuscript, prose

import latentia as lt
from latentia.document.blocks import plain

from fixtures.edits import edited

SHAPES = np.array([[-1.5, 1.5, 1.5], [1.5, -1.5, 0], [0, 0, -2.5]])
QUICK = {"starts": 5, "blrt": 0, "skip_rbf_lpa": True}
RELATIONS = {"predictors": ["age", "sex", "ward"], "outcomes": ["burnout", "left", "shift"]}


@pytest.fixture(scope="module")
def nurses():
    """The first group is the youngest and the best off, and few of the second are men."""
    rng = np.random.default_rng(0)
    group = rng.choice(3, 450, p=[0.5, 0.3, 0.2])
    scores = 10 + SHAPES[group] + rng.normal(0, 0.7, (450, 3))
    table = pd.DataFrame(scores, columns=["stress", "support", "sleep"])
    table["age"] = rng.normal(30 + 4 * group, 6).round()
    table["sex"] = np.where(rng.random(450) < np.array([0.45, 0.1, 0.45])[group], "man", "woman")
    table["ward"] = rng.choice(["east", "north", "south", "west"], 450)
    table["burnout"] = rng.normal(np.array([20, 32, 26])[group], 5)
    table["left"] = np.where(rng.random(450) < 0.15 + 0.25 * group, "yes", "no")
    table["shift"] = np.where(
        rng.random(450) < 0.3 * group, "night", rng.choice(["day", "late"], 450)
    )
    table["weight"], table["site"] = rng.uniform(0.5, 2, 450), np.arange(450) % 30
    chances = np.array([[0.1] * 3 + [0.9] * 3, [0.9] * 3 + [0.1] * 3, [0.9] * 6])[group]
    table[list("abcdef")] = np.where(rng.random((450, 6)) < chances, "yes", "no")
    table["visits"] = rng.poisson(1 + 2 * group)
    table["total"] = scores.sum(axis=1)
    table.loc[:9, "age"] = table.loc[5:24, "sleep"] = np.nan
    return table


@pytest.fixture(scope="module")
def profiles(nurses):
    options = {"k": "1-4", "covariates": "age", "cutoff": "burnout", "cutoff_for": 2}
    return lt.analyze(
        nurses, indicators="stress:sleep", **QUICK | {"blrt": 19} | RELATIONS | options
    )


@pytest.fixture(scope="module")
def classes(nurses):
    options = {"k": "2-3", "counts": "visits", "fit_draws": 0, "predictors": "sex"}
    indicators = [*"abcdef", "visits", "stress"]
    return lt.analyze(nurses, "classes", indicators=indicators, **QUICK | options)


def cell(results, key, label, column):
    (row,) = (row for row in manuscript(results).tables[key].rows if row[0] == label)
    return plain(row[column])


def test_every_number_is_its_table_s(profiles, classes):
    check_manuscript(profiles)
    check_manuscript(classes)


@pytest.mark.parametrize(
    "options",
    [
        {"k": 1},
        {"k": "2-4", "choose": 4, "weights": "weight", "cluster": "site", **RELATIONS},
        {"k": 3, "class_names": ["Thriving", "Strained group", "Sleepless"], "standardize": True},
        {"k": "1-2", "covariances": "equal", "exclude": "age > 45", "outcomes": "total"},
    ],
    ids=["one", "design", "named", "circular"],
)
def test_other_designs_are_written_up_too(nurses, options):
    quick = QUICK | {"skip_rbf_lpa": "predictors" in options}
    results = lt.analyze(nurses, indicators="stress:sleep", **quick | options)

    check_manuscript(results, own_words=["age > 45", "age>45"])


def test_a_profile_paper_has_the_usual_exhibits_in_order(profiles):
    assert list(manuscript(profiles).exhibits) == [
        *("descriptives", "fit", "profiles", "profile-means", "univariate", "three-step"),
        *("outcomes", "outcomes-adjusted", "cutoff", "roc"),
    ]


def test_each_profile_is_described_by_its_own_means(profiles):
    def mean(indicator, c):
        return f"{indicator} (M = {cell(profiles, 'profile-means', indicator, c).split()[0]})"

    first, second, third = re.findall("They scored [^M]*M.*?[a-z)]\\. ", prose(profiles))

    above, below = first.split(" below it on ")
    assert mean("support", 1) in above
    assert mean("sleep", 1) in above
    assert mean("stress", 1) in below
    assert re.findall("above|below", second) == ["above", "below"]
    assert (
        second.index(mean("stress", 2)) < second.index("below") < second.index(mean("support", 2))
    )
    assert f"below the sample mean on {mean('sleep', 3)}" in third


def test_odds_point_the_way_that_the_data_were_made(profiles):
    text, rows = prose(profiles), manuscript(profiles).tables["three-step"].rows

    age, last = (plain(row[5]) for row in rows if row[0] == "  age")
    sex, _ = (plain(row[5]) for row in rows if row[0] == "  sex (man vs. woman)")
    assert f"age was associated with higher odds of belonging to Profile 2 (OR = {age}," in text
    assert f"Profile 3 (OR = {last}," in text
    assert f"than those answering “woman” of belonging to Profile 2 (OR = {sex}," in text
    assert "“man” had lower odds" in text
    assert "did not differ significantly in ward" in text


def test_a_difference_is_that_of_the_means_and_has_their_interval(profiles, nurses):
    table = profiles.record.relations.outcomes[0].bch
    (first, second, _), errors = table.estimate.value[:, 0], table.estimate.se[:, 0]
    gap = table.pairs[0].difference

    assert gap.value == pytest.approx(first - second)
    # The profiles hardly overlap, so their means are nearly independent.
    assert gap.upper - gap.value == pytest.approx(1.97 * np.hypot(*errors[:2]), rel=0.03)
    assert f"lower in Profile 1 than in Profile 2 (difference = −{-gap.value:.2f}," in prose(
        profiles
    )


def test_a_class_is_marked_by_the_answers_that_it_was_given(classes):
    first = prose(classes).split("Compared with the whole sample")[1]

    rarer, commoner = (
        re.search(f"{how} often to ([^;]*?)(;|\\. )", first)[1] for how in ("less", "more")
    )
    assert sorted(re.findall("([a-f]) \\(\\.[01]", rarer)) == ["a", "b", "c"]
    assert sorted(re.findall("([a-f]) \\(\\.[89]", commoner)) == ["d", "e", "f"]


@pytest.mark.parametrize(
    ("lmr", "blrt", "said"),
    [
        (0.01, 0.01, "four-profile model fit significantly better"),
        (0.01, np.nan, "The LMR test favored four"),
        (0.3, 0.01, "tests disagreed on whether four"),
        (0.3, 0.3, "four-profile model did not significantly improve"),
    ],
)
def test_the_liberal_test_shows_no_gain_on_its_own(profiles, lmr, blrt, said):
    assert said in prose(edited(profiles, "record.models.3", lmr_p=lmr, blrt_p=blrt))


@pytest.mark.parametrize("is_curved", [True, False])
def test_rbf_lpa_is_in_the_paper_if_it_wins_or_is_asked_for(is_curved):
    rng = np.random.default_rng(1)
    x = rng.normal(size=400)
    high = rng.logistic(size=400) < (3 * x**2 - 3 if is_curved else 2 * x)
    table = pd.DataFrame(rng.normal(3.0 * high[:, None], size=(400, 3)), columns=list("abc"))
    options = {"k": 2, "starts": 3, "blrt": 0, "folds": 3, "bands": 20, "predictors": "x"}

    results = lt.analyze(table.assign(x=x), indicators="a:c", **options)

    asked = edited(results, "settings", in_manuscript=[lt.summary(results).label("network-curves")])
    assert ("network-curves" in manuscript(results).figures) == is_curved
    assert ("(RBF-LPA) did not" in prose(results)) != is_curved
    assert "network-curves" in manuscript(asked).figures
    check_manuscript(asked)
