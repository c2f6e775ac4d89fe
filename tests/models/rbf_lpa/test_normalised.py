"""The normalised network against its formulas, written out one row and one unit at a time."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from latentia.data.predictors import Coding, Nominal, Numeric
from latentia.models.rbf_lpa.normalised import NormalisedNetwork

SHARES = (0.5, 0.3, 0.2), (0.6, 0.4)
CODING = Coding(
    (
        *(Numeric(name, 0, 1, -4, 4, has_gaps=True) for name in "ab"),
        Nominal("c", ("x", "y", "z"), SHARES[0], has_gaps=True),
        Nominal("d", ("x", "y"), SHARES[1], has_gaps=True),
    )
)
ALL = 0, 1, 2, 3


def predictors(n=25):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(n, 2)), rng.integers((3, 2), size=(n, 2))])
    x[rng.random(x.shape) < 0.2] = np.nan
    return x


def network(units):
    weights = np.random.default_rng(1).normal(0, 0.6, (3 * units, 10))
    return NormalisedNetwork(CODING, ALL, 3, *np.hsplit(weights, [1, 3, 5]))


@pytest.mark.parametrize("units", [1, 3])
def test_probabilities_follow_the_formula(units):
    x, gate = predictors(), network(units)
    c, s, t = gate.centres, gate.log_precisions, gate.logits
    activations = np.tile(gate.biases[:, 0], (len(x), 1))
    for i, j in np.ndindex(activations.shape):
        activations[i, j] += np.nansum(s[j] / 2 - np.exp(s[j]) * (x[i, :2] - c[j]) ** 2 / 2)
        for code, logits, shares in zip(x[i, 2:], np.split(t[j], [3]), SHARES, strict=True):
            if not np.isnan(code):
                activations[i, j] += np.log(softmax(logits + np.log(shares))[int(code)])

    expected = softmax(activations, axis=1).reshape(len(x), 3, -1).sum(axis=2)

    assert softmax(gate.outputs(x), axis=1) == pytest.approx(expected, abs=1e-12)


def test_the_first_stage_is_the_naive_bayes_posterior():
    x, rng = predictors(60), np.random.default_rng(2)
    members = rng.dirichlet([0.3] * 3, size=60) * rng.uniform(0.5, 3, (60, 1))
    joint = np.tile(members.sum(axis=0), (60, 1))
    for k, column in np.ndindex(3, 4):
        seen = ~np.isnan(x[:, column])
        values, own = x[seen, column], members[seen, k]
        # Two pseudo-rows come from the overall distribution: standard normal, or the shares.
        if column < 2:
            mean = own @ values / (own.sum() + 2)
            variance = (own @ (values - mean) ** 2 + 2 * (1 + mean**2)) / (own.sum() + 2)
            joint[seen, k] *= stats.norm.pdf(values, mean, np.sqrt(variance))
        else:
            counts = np.bincount(values.astype(int), own) + 2 * np.array(SHARES[column - 2])
            joint[seen, k] *= counts[values.astype(int)] / counts.sum()

    gate = NormalisedNetwork.naive_bayes(CODING, ALL, x, members)

    expected = joint / joint.sum(axis=1, keepdims=True)
    assert softmax(gate.outputs(x), axis=1) == pytest.approx(expected, abs=1e-7)


def test_far_inputs_still_give_finite_logits():
    assert np.isfinite(network(3).outputs(predictors() * [1e4, 1, 1, 1])).all()
