"""Samples with a known number of classes, for the tests that simulate from a fitted model."""

from collections.abc import Callable

import numpy as np
import pandas as pd

World = Callable[[np.random.Generator], pd.DataFrame]
SHAPES = np.array([[-1, -1, -1, -1, -1], [1, 1, 1, -1, -1], [0, 0, 0, 1, 1]]) / 2


def table(y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(y.astype(float), columns=[f"y{j + 1}" for j in range(y.shape[1])])


def profiles(n: int, shares: list[float], apart: float = 2.0, r: float = 0.0) -> World:
    """Five normal scores that correlate ``r`` within profiles."""

    def draw(rng: np.random.Generator) -> pd.DataFrame:
        means = apart * SHAPES[rng.choice(len(shares), n, p=shares)]
        return table(rng.normal(means + np.sqrt(r) * rng.normal(size=(n, 1)), np.sqrt(1 - r)))

    return draw


def classes(n: int, low: float = 0.2, high: float = 0.8, items: int = 7, answers: int = 2) -> World:
    """Two classes, of 60% and 40%, whose answers are binomial with a low or a high chance."""

    def draw(rng: np.random.Generator) -> pd.DataFrame:
        chances = np.where(rng.random((n, 1)) < 0.4, high, low)
        return table(rng.binomial(answers - 1, chances, (n, items)))

    return draw


def scattered(world: World, share: float = 0.1) -> World:
    """Answers are lost completely at random."""

    def draw(rng: np.random.Generator) -> pd.DataFrame:
        y = world(rng)
        return y.mask(rng.random(y.shape) < share)

    return draw


def skipping(world: World, follow_ups: int = 2) -> World:
    """The items after the first are asked only of those who answered it with a yes or highly."""

    def draw(rng: np.random.Generator) -> pd.DataFrame:
        y = world(rng)
        y.iloc[y["y1"] <= 0, 1 : 1 + follow_ups] = np.nan
        return y

    return draw


def dropping_out(world: World) -> World:
    """The higher the first three answers, the likelier that each later one is missing."""

    def draw(rng: np.random.Generator) -> pd.DataFrame:
        y = world(rng)
        total = y.iloc[:, :3].sum(axis=1).to_numpy()[:, None]
        logits = (total - total.mean()) / total.std() - 1
        lost = rng.logistic(size=y.shape) < logits
        return y.mask(lost & (np.arange(y.shape[1]) >= 3))

    return draw


def in_forms(world: World) -> World:
    """Each of three forms lacks a third of the items after the first, so no row is complete."""

    def draw(rng: np.random.Generator) -> pd.DataFrame:
        y = world(rng)
        items = np.arange(y.shape[1])
        return y.mask((rng.integers(3, size=(len(y), 1)) == items % 3) & (items > 0))

    return draw
