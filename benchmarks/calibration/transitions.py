"""Latent transitions: their intervals, the tests of equality over time, and their predictors."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from verdicts import Cell, Verdict

import latentia as lt

FIRST, MOVES = [0.45, 0.3, 0.25], np.array([[0.75, 0.15, 0.1], [0.2, 0.65, 0.15], [0.1, 0.2, 0.7]])
CENTRES = np.array([[-1, -1, -1, -1, -1], [1, 1, -0.7, -0.7, 0], [1, 1, 1.2, 1.2, 1.2]])
SLOPES = np.array([0, 0.4, 0.8])
WAVES = [[f"y{item}_{wave}" for item in range(5)] for wave in range(1, 4)]


@dataclass(frozen=True)
class World:
    n: int
    binary: bool = False
    skewed: bool = False
    dropout: bool = False  # about 30% by the last wave, more often after a high answer
    clusters: int = 0  # which then come with sampling weights
    gaps: bool = False  # in about a quarter of the predictor, more often after high first answers

    def analysed(self, rng: np.random.Generator, slopes: np.ndarray, **options: object) -> tuple:
        """The results, and which of its classes each true one is."""
        table, design = pd.DataFrame({"x": rng.normal(size=self.n)}), {}
        table["idle"] = np.where(rng.random(self.n) < 0.3, "b", "a")
        if self.clusters:
            table["school"] = rng.integers(self.clusters, size=self.n)
            table["weight"] = rng.lognormal(0, 0.5, self.n)
            design = {"cluster": "school", "weights": "weight"}
        chances, present = np.tile(FIRST, (self.n, 1)), np.ones(self.n, dtype=bool)
        for names in WAVES:
            noise = rng.gumbel(size=(self.n, 3))
            if self.clusters:  # a third of the people follow their school
                shared = rng.gumbel(size=(self.clusters, 3))[table.school]
                noise = np.where(rng.random((self.n, 1)) < 1 / 3, shared, noise)
            classes = (np.log(chances) + np.outer(table.x, slopes) + noise).argmax(axis=1)
            errors = rng.normal(size=(self.n, 5))
            if self.skewed:
                errors = (rng.gamma(8, size=errors.shape) - 8) / np.sqrt(8)
            values = CENTRES[classes] + errors
            values = (values > 0.1).astype(float) if self.binary else values
            table[names] = np.where(present[:, None], values, np.nan)
            chances = MOVES[classes]
            if self.dropout:
                present &= rng.random(self.n) > 0.07 + 0.18 * (values[:, 0] > 0.5)
        if self.gaps:
            reluctance = table[WAVES[0]].mean(axis=1) + rng.logistic(size=self.n)
            table["x"] = table.x.mask(reluctance > 1)
        with warnings.catch_warnings(action="ignore", category=lt.LatentiaWarning):
            record = lt.analyze(
                table, "transitions", waves=WAVES, starts=4, **design, **options
            ).record
        means = (
            record.chosen_fit.means[:, 1::2] * 3 - 1.5 if self.binary else record.chosen_fit.means
        )
        return record, linear_sum_assignment(((CENTRES[:, None] - means) ** 2).sum(axis=2))[1]

    def chain(self, rng: np.random.Generator) -> Iterator[Verdict]:
        record, order = self.analysed(rng, 0 * SLOPES, k=3)
        _, _, lower, upper = (part[:, order][:, :, order] for part in record.estimates.transitions)
        for step, cell in product(range(2), np.ndindex(3, 3)):
            low, high = lower[step][cell], upper[step][cell]
            covers = None if np.isnan(low) else low < MOVES[cell] < high
            yield Verdict("Transition probability", "coverage", covers)
        tests = {one.hypothesis: one.test.p for one in record.structure_tests}
        yield Verdict("Invariance over time", "size", tests.get("invariance", np.nan))
        yield Verdict("Stationary transitions", "size", tests.get("stationarity", np.nan))

    def predictors(self, rng: np.random.Generator) -> Iterator[Verdict]:
        record, order = self.analysed(rng, SLOPES, k=3, predictors=["x", "idle"])
        regression, truth = record.moves.regressions[0], SLOPES[np.argsort(order)]
        for effect in (effect for effect in regression.effects if effect.term.variable == "x"):
            _, _, low, high = effect.log_odds
            slope = truth[effect.destination - 1] - truth[effect.reference - 1]
            covers = None if np.isnan(low) else bool(low < slope < high)
            yield Verdict("Odds ratio of a transition", "coverage", covers)
        for kind, (_, *tests) in zip(("power", "size"), regression.tests, strict=True):
            yield from (Verdict("Predictor of transitions", kind, test.p) for test in tests)

    def number(self, rng: np.random.Generator) -> Iterator[Verdict]:
        record = self.analysed(rng, 0 * SLOPES, k="1-5")[0]
        yield Verdict("Three true classes over time are found", "rate", record.chosen == 3)


WORLDS = {
    "N = 300": World(300),
    "N = 500, skewed, drop-out": World(500, skewed=True, dropout=True),
    "N = 800, 40 clusters, weights": World(800, clusters=40),
    "N = 600, binary, drop-out": World(600, binary=True, dropout=True),
}
CELLS = [
    *(Cell(f"chain: {name}", 100, world.chain) for name, world in WORLDS.items()),
    *(Cell(f"predictors: {name}", 60, world.predictors) for name, world in WORLDS.items()),
    Cell("predictors: N = 600, gaps in a predictor", 30, World(600, gaps=True).predictors),
    *(Cell(f"number: {name}", 10, world.number) for name, world in WORLDS.items()),
]
