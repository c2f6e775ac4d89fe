"""Factor analysis, and the correlations of the table of descriptives.

Twelve items, unless a condition says otherwise, are unrelated or hold two factors with loadings of
0.7 that correlate 0.3. Every third item is reverse-keyed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri
from verdicts import Cell, Verdict

from latentia import FactorAnalysis
from latentia.analyses.factors.estimator import Extractions
from latentia.analyses.factors.evidence import count_factors, sphericity_of
from latentia.analyses.factors.number import FactorEnumeration, suggest
from latentia.analyses.factors.settings import FactorSettings
from latentia.engine.protocols import Floats
from latentia.inference.correlation_tests import tested_correlations
from latentia.inference.design import Design
from latentia.models.factor.items import Items


@dataclass(frozen=True)
class World:
    n: int
    shape: str = "normal"
    clusters: int = 0
    weighted: bool = False
    gaps: str = ""
    odd: str = ""
    size: int = 12
    correlation: float = 0.3
    twins: int = 0  # pairs of items whose own parts correlate 0.5

    def loadings(self, strength: float) -> Floats:
        keys = np.where(np.arange(self.size) % 3 == 2, -1, 1)[:, None]
        pattern = np.eye(2).repeat(self.size // 2, axis=0) * keys * strength
        return pattern @ np.linalg.cholesky([[1, self.correlation], [self.correlation, 1]])

    @cached_property
    def rmsea(self) -> float:
        """Of one factor, in the population."""
        common = self.loadings(0.7) @ self.loadings(0.7).T
        return (
            FactorAnalysis()
            .fit_correlation(common + 0.51 * np.eye(self.size), 1e7)
            .fit_indices_.rmsea
        )

    def items(self, rng: Generator, strength: float) -> Items:
        n, size, loadings = self.n, self.size, self.loadings(strength)
        cluster = rng.integers(self.clusters, size=n) if self.clusters else None
        parts = rng.standard_normal((n, size + 2))
        if self.shape == "skewed":  # lognormal, with a skewness of 2.9
            parts = (np.exp(0.7 * parts) - np.exp(0.245)) / np.sqrt(np.exp(0.98) - np.exp(0.49))
        if self.clusters:  # a fifth of every factor's and item's own variance
            shared = rng.standard_normal((self.clusters, size + 2))[cluster]
            parts = np.sqrt(0.8) * parts + np.sqrt(0.2) * shared
        for first in 2 + size // 2 * np.arange(self.twins):
            parts[:, first] = 0.5 * parts[:, first + 1] + np.sqrt(0.75) * parts[:, first]
        values = parts[:, :2] @ loadings.T + parts[:, 2:] * np.sqrt(1 - strength**2)
        values = self.with_gaps(self.with_odd_rows(self.cut(values), rng), rng)
        if (np.nanstd(values, axis=0) == 0).any():  # which would be refused
            return self.items(rng, strength)
        sampling = np.exp(0.7 * rng.standard_normal(n)) if self.weighted else None
        design = Design(np.ones(n), sampling, cluster)
        return Items([f"q{i}" for i in range(size)], values, design.weights, design)

    def cut(self, values: Floats) -> Floats:
        easy = np.where(np.arange(self.size) % 2, 1, -1)[:, None]
        keys = np.sign(self.loadings(1).sum(axis=1, keepdims=True))
        cuts = {
            "ratings": np.array([-1.5, -0.5, 0.5, 1.5]),
            "rare": keys * ndtri([0.95]),
            "very easy and hard": easy * ndtri([0.95]),
            "easy and hard": easy * ndtri([0.87]),
            "floor and ceiling": easy * ndtri([0.7, 0.87, 0.95]),
        }.get(self.shape)
        return values if cuts is None else 1.0 + (values[..., None] > cuts).sum(axis=2)

    def with_odd_rows(self, values: Floats, rng: Generator) -> Floats:
        count = round(0.02 * self.n)
        if self.odd == "straight-liners":
            values[:count] = rng.choice([1, 5], (count, 1))
        elif self.odd == "random answers":
            values[:count] = rng.integers(1, 6, (count, self.size))
        elif self.odd == "outliers":
            values[:count] = rng.normal(0, 5, (count, self.size))
        return values

    def with_gaps(self, values: Floats, rng: Generator) -> Floats:
        if self.gaps == "planned":  # three forms, each without a third of the items
            values[np.arange(self.n)[:, None] % 3 == np.arange(self.size) % 3] = np.nan
        elif self.gaps == "at random":  # a fifth, far more often after a high first answer
            chance = np.where(values[:, :1] > np.median(values[:, 0]), 0.35, 0.05)
            values[:, 1:][rng.random((self.n, self.size - 1)) < chance] = np.nan
        elif self.gaps == "filter":  # two items are asked only after a yes to the first
            values[:, 0] = values[:, 0] > 0
            values[values[:, 0] == 0, 1:3] = np.nan
        return values

    def unrelated(self, rng: Generator) -> Iterator[Verdict]:
        items = self.items(rng, 0)
        yield Verdict("Bartlett's test of sphericity", "size", sphericity_of(items)[2])
        p = tested_correlations(items.values, items.design).p
        for first in range(3, self.size - 1, 2):
            yield Verdict("Correlation of two variables", "size", p[first, first + 1])
        items = self.items(rng, 0.45)
        yield Verdict("Bartlett's test of sphericity", "power", sphericity_of(items)[2])
        p = tested_correlations(items.values, items.design).p
        yield Verdict("Correlation of two variables", "power", p[3, 4])

    def noise(self, rng: Generator) -> Iterator[Verdict]:
        items, settings = self.items(rng, 0), FactorSettings(indicators=["q*"])
        found = count_factors(Extractions(items, settings)).supported
        yield Verdict("A factor is found in unrelated items", "rate", found > 0)

    def analysed(self, rng: Generator) -> Iterator[Verdict]:
        items, settings = self.items(rng, 0.7), FactorSettings(indicators=["q*"])
        enumeration = FactorEnumeration(items, settings, None)
        extractions, evidence = enumeration.extractions, enumeration.evidence
        fits = {k: extractions.fit(k) for k in range(1, max(evidence.parallel.suggested, 2) + 1)}
        k = suggest(fits, evidence)[0]
        yield Verdict("A surplus factor is suggested", "rate", k > 2)
        yield Verdict("The true number of factors is suggested", "rate", k == 2)
        # Cutting items into categories, like odd rows, makes the linear model untrue.
        if self.shape in ("normal", "skewed", "ratings") and not (self.odd or self.twins):
            one, two = (enumeration.fit_of(fits[k]).reported for k in (1, 2))
            yield Verdict("Adjusted χ² of a factor model", "size", two.p)
            yield Verdict("Adjusted χ² of a factor model", "power", one.p)
            if self.shape != "ratings" and self.gaps != "filter":
                held = one.rmsea_lower <= self.rmsea <= one.rmsea_upper
                yield Verdict("The RMSEA's 90% interval holds the truth", "rate", held)


WORLDS = {
    "N = 150": World(150),
    "N = 150, 24 items": World(150, size=24),
    "N = 2,000": World(2000),
    "N = 150, skewed": World(150, "skewed"),
    "N = 600, skewed": World(600, "skewed"),
    "N = 300, five-point ratings": World(300, "ratings"),
    "N = 150, answers that 5% give": World(150, "rare"),
    "N = 600, answers that 5% give": World(600, "rare"),
    "N = 500, easy and hard two-valued items": World(500, "easy and hard"),
    "N = 600, items that 5% and 95% pass": World(600, "very easy and hard"),
    "N = 500, ratings at floor and ceiling": World(500, "floor and ceiling"),
    "N = 150, unequal weights": World(150, weighted=True),
    "N = 600, skewed, unequal weights": World(600, "skewed", weighted=True),
    "N = 300, 10 clusters": World(300, clusters=10),
    "N = 600, 30 clusters, unequal weights": World(600, clusters=30, weighted=True),
    "N = 300, skewed, 10 clusters": World(300, "skewed", clusters=10),
    "N = 600, rare answers, 20 clusters, unequal weights": World(600, "rare", 20, weighted=True),
    "N = 600, 24 items, 10 clusters": World(600, size=24, clusters=10),
    "N = 2,000, 60 clusters": World(2000, clusters=60),
    "N = 150, a fifth missing at random": World(150, gaps="at random"),
    "N = 600, a third missing by plan": World(600, gaps="planned"),
    "N = 600, a filter question": World(600, gaps="filter"),
}
ODD = {
    "N = 600, 2% straight-liners": World(600, "ratings", odd="straight-liners"),
    "N = 600, 2% random answers": World(600, "ratings", odd="random answers"),
    "N = 300, 2% outliers": World(300, odd="outliers"),
    "N = 600, two pairs of items worded alike": World(600, "ratings", twins=2),
    "N = 200, factors that correlate 0.7": World(200, correlation=0.7),
    "N = 600, ratings, factors that correlate 0.7": World(600, "ratings", correlation=0.7),
}

CELLS = [
    *(Cell(f"{name}; unrelated items", 1000, world.unrelated) for name, world in WORLDS.items()),
    *(
        Cell(
            f"{name}; two factors",
            300 if world.shape in ("normal", "skewed", "ratings") else 100,
            world.analysed,
        )
        for name, world in WORLDS.items()
    ),
    *(
        Cell(f"{name}; noise", 400, world.noise)
        for name, world in WORLDS.items()
        if world.gaps != "filter"
    ),
    *(Cell(f"{name}; two factors", 100, world.analysed) for name, world in ODD.items()),
]
