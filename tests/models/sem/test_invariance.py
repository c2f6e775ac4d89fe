"""The steps of invariance find what was planted, in groups and over time."""

import numpy as np
import pandas as pd
import pytest

import latentia as lt

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
CUTS = {"numbers": None, "five": [-1.3, -0.4, 0.4, 1.3], "three": [-0.5, 0.6], "two": [0.1]}


def two_samples(cuts, shift=0.0, loading=0.8, n=900):
    """Six items twice, the second time 0.5 higher. The marker and item 3 may differ."""
    rng = np.random.default_rng(3)
    first = rng.normal(size=n)
    samples = []
    for later, trait in enumerate((first, 0.5 + 0.6 * first + 0.8 * rng.normal(size=n))):
        loadings = np.r_[0.8, 0.8, loading if later else 0.8, 0.8, 0.8, 0.8]
        items = trait[:, None] * loadings + 0.6 * rng.normal(size=(n, 6))
        items[:, 0] += later * shift
        samples.append(
            pd.DataFrame(np.digitize(items, cuts) if cuts else items).add_prefix("ab"[later])
        )
    return samples


def searched(samples, over_time, estimator):
    if over_time:
        model, table = (
            lt.SEM("A =~ a0:a5; B =~ b0:b5", estimator, repeated=[["A", "B"]]),
            pd.concat(samples, axis=1),
        )
    else:
        model = lt.SEM("A =~ a0:a5", estimator, "group")
        table = pd.concat(
            [
                one.set_axis(samples[0].columns, axis=1).assign(group=g)
                for g, one in enumerate(samples)
            ]
        )
    return model.invariance_search(model.fit(table)._held()[0]).record


@pytest.mark.parametrize("over_time", [False, True])
@pytest.mark.parametrize("answers_are", CUTS)
@pytest.mark.parametrize("shift", [0, 0.7])
def test_a_shifted_marker_is_freed_and_the_mean_is_right(answers_are, over_time, shift):
    cuts = CUTS[answers_are]

    found = searched(two_samples(cuts, shift), over_time, "wlsmv" if cuts else "mlr")

    assert found.level in ("scalar", "strict")
    assert list(found.freed) == (["a0"] if shift else [])
    assert found.means[0].d == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    ("answers_are", "steps"),
    [
        ("numbers", {"configural": 18, "metric": 23, "scalar": 28, "strict": 34}),
        ("five", {"configural": 18, "thresholds": 30, "metric": 35, "scalar": 40, "strict": 46}),
        ("three", {"configural": 18, "metric": 23, "scalar": 28, "strict": 34}),
        ("two", {"configural": 18, "scalar": 28}),
    ],
)
def test_only_testable_steps_are_listed(answers_are, steps):
    """The degrees of freedom are counted by hand, from Wu and Estabrook's conditions."""
    cuts = CUTS[answers_are]

    found = searched(two_samples(cuts), False, "wlsmv" if cuts else "mlr")

    assert {step.step: step.indices.df for step in found.steps} == steps


def test_an_item_with_another_loading_is_free_from_then_on():
    found = searched(two_samples(None, loading=0.3), False, "mlr")

    partial = [(step.step, step.freed) for step in found.steps if step.is_partial]
    assert partial == [("metric", ["a2"]), ("scalar", ["a2"]), ("strict", ["a2"])]


def test_no_means_are_compared_where_most_items_differ():
    samples = two_samples(None)
    samples[1] += [0.9, -0.9, 0.5, -0.5, 0, 1.4]

    found = searched(samples, False, "mlr")

    assert (found.level, found.means) == ("metric", [])
