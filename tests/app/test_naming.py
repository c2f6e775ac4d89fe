"""A name goes to the class that it was for, or to none."""

from itertools import permutations

import numpy as np
import pytest

from latentia.app.naming import carried_over
from latentia.study.outlines import Naming

NAMING = {"class_names": ["low", "mid", "high"], "reference": "2"}
MEANS = np.array([[1.0, 1.0, 3.0], [3.0, 2.0, 3.0], [5.0, 5.0, 3.0]])


def traits(means, keys="abc"):
    return [dict(zip(keys, row, strict=True)) for row in np.asarray(means).tolist()]


def carried(old, new, naming=NAMING, spread=1.5):
    named = Naming([], [], [], new, dict.fromkeys(new[0], spread), has_reference=True)
    moved, notices = carried_over(naming, old, named)
    return moved, [notice.code for notice in notices]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_names_follow_any_order_through_noise_and_a_change_of_scale(order):
    rng = np.random.default_rng(0)
    old, new = MEANS + rng.normal(0, 0.1, (2, 3, 3))

    moved, _ = carried(traits(old), traits(6 * new[list(order)]), spread=9)

    assert moved["class_names"] == [NAMING["class_names"][c] for c in order]
    assert moved["class_names"][int(moved["reference"] or 1) - 1] == "mid"


def test_unlike_classes_get_no_name():
    old, new = traits([[1, 1], [5, 5]], "ab"), traits([[1, 5], [5, 1]], "ab")

    moved, codes = carried(old, new, {"class_names": ["low", "high"], "reference": "2"})

    assert moved == {"class_names": ["", ""], "reference": ""}
    assert codes == ["app-names-lost", "app-roles-lost"]


def test_merged_categories_are_not_compared_with_the_old_ones_of_their_numbers():
    old = traits(
        [[0.6, 0.3, 0.1, 0], [0.1, 0.2, 0.6, 0.1], [0, 0, 0.2, 0.8]],
        [f"q={i}" for i in range(1, 5)],
    )
    new = traits([[0.9, 0.1, 0], [0.3, 0.6, 0.1], [0, 0.2, 0.8]], [f"q={i}" for i in range(1, 4)])

    moved, codes = carried(old, new, spread=0.45)

    assert not any(moved["class_names"])
    assert "app-names-lost" in codes


def test_nothing_is_chosen_for_a_user_who_chose_nothing():
    assert carried(traits(MEANS), traits(MEANS[::-1]), {}) == ({}, [])
