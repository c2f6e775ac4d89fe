"""The random forest, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from latentia.engine.compute.tree_kernel import Room, add_tree
from latentia.models.forest import forest_shares


def world(n, gaps, rng):
    x = np.c_[rng.normal(size=(n, 3)).round(2), rng.integers(2, size=n), np.ones(n)]
    logits = np.c_[x[:, 0] ** 2 - 1, 2 * x[:, 1] * x[:, 3], np.zeros(n)]
    x[rng.random(x.shape) < gaps * np.array([1, 1, 0, 0, 0])] = np.nan
    return x, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_a_tree_that_tries_every_feature_is_scikit_learns(gaps):
    rng = np.random.default_rng(0)
    (x, labels), new = world(600, gaps, rng), world(300, 0.2, rng)[0] + 1e-4
    counts, votes = rng.uniform(0.5, 2, 600), np.zeros((300, 3))  # uneven, so no two splits tie

    rows = x.T.copy(), labels, counts, x.T.argsort().copy()
    add_tree(*rows, 5, 15, rng, new.T.copy(), votes, Room.of(5, 600, 300, 3))

    peer = DecisionTreeClassifier(min_samples_leaf=15, random_state=0).fit(x, labels, counts)
    assert peer.get_n_leaves() > 20
    assert votes == pytest.approx(peer.predict_proba(new))


def test_the_forest_is_as_near_to_scikit_learns_as_that_is_to_itself():
    rng = np.random.default_rng(1)
    (x, labels), new = world(500, 0.1, rng), world(500, 0.1, rng)[0]

    ours = forest_shares(x, labels, np.ones(500), new, 3, rng)

    first, second = (
        RandomForestClassifier(min_samples_leaf=5, random_state=seed)
        .fit(x, labels)
        .predict_proba(new)
        for seed in (0, 1)
    )
    assert (ours - first).std() < 1.15 * (second - first).std()


def test_a_prediction_does_not_depend_on_who_else_is_predicted():
    x, labels = world(200, 0.1, np.random.default_rng(2))

    few, everyone = (
        forest_shares(x, labels, np.ones(200), new, 4, np.random.default_rng(0))
        for new in (x[:2], x)
    )

    assert np.array_equal(few, everyone[:2])
    assert not everyone[:, 3].any()


def test_a_cut_parts_values_that_differ_only_by_rounding():
    values = np.array([[0.3], [0.1 + 0.2]])  # as the means of a scale's items do
    x, labels = values.repeat(40, axis=0), np.repeat([0, 1], 40)

    shares = forest_shares(x, labels, np.ones(80), values, 2, np.random.default_rng(0))

    assert values.mean() == values.max() > values.min()
    assert shares == pytest.approx(np.eye(2))
