"""Growth mixtures: the intervals of the slopes, and the classes that the defaults find."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from verdicts import Cell, Verdict

import latentia as lt

TIMES = np.array([0, 1, 2, 4, 6])
LINES = np.array([[10, 0.0], [12, 0.9]])  # each class's intercept and slope


@dataclass(frozen=True)
class World:
    n: int
    dropout: bool = False  # about 35% by the last wave, more often after a high answer
    clusters: int = 0  # which then come with sampling weights
    binary: bool = False

    def draw(self, rng: np.random.Generator, share: float) -> tuple[np.ndarray, dict]:
        lines, design = LINES[(rng.random(self.n) < share).astype(int)], {}
        if not self.binary:
            effects = rng.normal(size=(self.n, 2))
            if self.clusters:
                cluster = rng.integers(self.clusters, size=self.n)
                effects = 0.92 * effects + 0.39 * rng.normal(size=(self.clusters, 2))[cluster]
                design = {"cluster": cluster, "weights": rng.lognormal(0, 0.5, self.n)}
            lines = lines + effects @ [[1.5, -0.05], [0, 0.2]]
        curves = lines[:, :1] + lines[:, 1:] * TIMES
        if self.binary:
            return (curves - 11.5 > rng.logistic(size=curves.shape)).astype(float), design
        waves = curves + rng.normal(size=curves.shape)
        for t in range(1, len(TIMES)) if self.dropout else ():
            waves[~(rng.random(self.n) > 0.05 + 0.12 * (waves[:, t - 1] > 11)), t] = np.nan
        return waves, design

    def slopes(self, rng: np.random.Generator) -> Iterator[Verdict]:
        waves, design = self.draw(rng, 0.3)
        with warnings.catch_warnings(action="ignore", category=lt.LatentiaWarning):
            table = lt.GrowthMixture(2, times=TIMES, n_starts=8).fit(waves, **design).parameters()
        rows = table.query("kind == 'growth_mean' and variable == 'slope'").sort_values("estimate")
        for truth, lower, upper in zip(LINES[:, 1], rows.lower, rows.upper, strict=True):
            covers = None if np.isnan(lower) else lower < truth < upper
            yield Verdict("Slope of a trajectory", "coverage", covers)

    def chosen(self, rng: np.random.Generator, share: float) -> int:
        """The BLRT decides nothing, so it is left out."""
        table = pd.DataFrame(self.draw(rng, share)[0]).add_prefix("wave")
        options = {"waves": list(table), "times": TIMES.tolist(), "blrt": 0}
        with warnings.catch_warnings(action="ignore", category=lt.LatentiaWarning):
            return lt.analyze(table, "trajectories", **options)["chosen"]

    def one_class(self, rng: np.random.Generator) -> Iterator[Verdict]:
        yield Verdict(
            "One trajectory with random slopes is found", "rate", self.chosen(rng, 0) == 1
        )

    def two_classes(self, rng: np.random.Generator) -> Iterator[Verdict]:
        yield Verdict("Two true trajectories are found", "rate", self.chosen(rng, 0.3) == 2)


WORLDS = {
    "N = 300": World(300),
    "N = 500, drop-out": World(500, dropout=True),
    "N = 800, 40 clusters, weights": World(800, clusters=40),
    "N = 500, binary": World(500, binary=True),
}
CELLS = [
    *(Cell(f"slopes: {name}", 100, world.slopes) for name, world in WORLDS.items()),
    *(Cell(f"one class: {name}", 20, WORLDS[name].one_class) for name in list(WORLDS)[:2]),
    Cell("two classes: N = 300", 10, WORLDS["N = 300"].two_classes),
]
