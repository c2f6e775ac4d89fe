"""Shapley values against their definition: the mean gain over every order of the columns."""

from functools import cache
from itertools import permutations

import numpy as np
import pytest
from scipy.special import softmax

from latentia.inference.shapley import ShapleyValues


def by_definition(function, person, background, weights):
    @cache
    def worth(known):
        rows = background.copy()
        rows[:, list(known)] = person[list(known)]
        return weights @ function(rows)

    orders = list(permutations(range(len(person))))
    gains = np.zeros((len(person), len(worth(frozenset()))))
    for order in orders:
        for place, column in enumerate(order):
            gains[column] += worth(frozenset(order[: place + 1])) - worth(frozenset(order[:place]))
    return gains / len(orders)


def problem(columns):
    rng = np.random.default_rng(columns)
    first, second = rng.normal(size=(columns, 8)) / 2, rng.normal(size=(8, 3))
    people, background = rng.normal(size=(3, columns)), rng.normal(size=(32, columns))
    weights = rng.dirichlet(np.full(32, 20))
    return (lambda x: softmax(np.tanh(x @ first) @ second, axis=1)), people, background, weights


# Sampled orders are to be right within two percentage points.
@pytest.mark.parametrize(("columns", "error"), [(1, 1e-12), (2, 1e-12), (6, 1e-12), (7, 0.02)])
def test_values_are_the_mean_gains_over_all_orders(columns, error):
    function, people, *background = problem(columns)

    shapley = ShapleyValues(function, *background)

    expected = [by_definition(function, person, *background) for person in people]
    assert shapley(people) == pytest.approx(np.array(expected), abs=error)
    assert shapley.exact == (columns < 7)


@pytest.mark.parametrize("columns", [0, 3, 12, 40])
def test_values_add_up_whoever_else_is_there(columns):
    function, people, *background = problem(columns)
    shapley = ShapleyValues(function, *background)

    values = shapley(people)

    assert shapley.base + values.sum(axis=1) == pytest.approx(function(people), abs=1e-12)
    assert ShapleyValues(function, *background)(people[2:]) == pytest.approx(values[2:], abs=1e-12)


def test_sampled_orders_are_exact_for_a_product_of_two_columns():
    _, people, background, weights = problem(20)

    values = ShapleyValues(lambda x: x[:, :1] * x[:, 1:2], background, weights)(people)[..., 0]

    # By hand: the first column gains (a - a′) b′ before the second, and (a - a′) b after it.
    first = (people[:, :1] - background[:, 0]) * (people[:, 1:2] + background[:, 1]) / 2 @ weights
    assert values[:, 0] == pytest.approx(first, abs=1e-12)
    assert values[:, 2:] == pytest.approx(0, abs=1e-12)
