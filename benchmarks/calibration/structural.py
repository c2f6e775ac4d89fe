"""Structural models: the scaled χ², the steps of invariance, and intervals of indirect effects."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from verdicts import Cell, Verdict

import latentia as lt
from latentia.analyses.sem.report.fit import is_supported

FACTORS = "X =~ v0:v3; M =~ v4:v7; Y =~ v8:v11"
A, B, DIRECT, MEAN = 0.4, 0.35, 0.2, 0.4
DRAWS = 500


@dataclass(frozen=True)
class World:
    """Three factors in a chain, of four items each."""

    n: int
    levels: int = 0  # of ordered items, whose last answer is rare
    skewed: bool = False  # the factors and the residuals, whose skewness is then 1.4
    gaps: bool = False  # 15% of the answers, more often after a high first answer
    weights: bool = False
    clusters: int = 0

    @property
    def estimator(self) -> str:
        return "wlsmv" if self.levels else "mlr"

    def noise(self, rng: np.random.Generator, *shape: int) -> np.ndarray:
        return (
            (rng.gamma(2, size=shape) - 2) / np.sqrt(2) if self.skewed else rng.normal(size=shape)
        )

    def design(self, rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, str]]:
        table = pd.DataFrame(
            {"w": rng.lognormal(0, 0.5, self.n), "group": rng.random(self.n) < 0.4}
        )
        table["school"] = rng.integers(self.clusters or self.n, size=self.n)
        columns = {
            "weights": "w" if self.weights else "",
            "cluster": "school" if self.clusters else "",
        }
        return table, {key: name for key, name in columns.items() if name}

    def shocks(self, rng: np.random.Generator, table: pd.DataFrame, count: int) -> np.ndarray:
        shared = rng.normal(size=(self.clusters or self.n, count))[table["school"]]
        icc = 0.15 * bool(self.clusters)
        return (np.sqrt(1 - icc) * self.noise(rng, self.n, count) + np.sqrt(icc) * shared).T

    def draw(
        self, rng: np.random.Generator, b: float = B, mean: float = 0, bias: float = 0
    ) -> tuple[pd.DataFrame, dict[str, str]]:
        table, design = self.design(rng)
        x, m, y = self.shocks(rng, table, 3)
        x += mean * table["group"].to_numpy()
        m = A * x + 0.9 * m
        y = b * m + DIRECT * x + 0.85 * y
        items = np.repeat([x, m, y], 4, axis=0).T * np.tile(
            [1, 0.9, 0.8, 0.7], 3
        ) + 0.7 * self.noise(rng, self.n, 12)
        items[:, 1] += bias * table["group"]
        if self.levels:
            cuts = np.linspace(-1, 1.9, self.levels - 1) if self.levels > 2 else [0.3]
            items = np.digitize(items, cuts).astype(float)
        if self.gaps:  # least squares needs gaps that have nothing to do with the answers
            chance = 0.15 if self.levels else np.where(items[:, :1] > 0, 0.25, 0.05)
            items[:, 1:][rng.random((self.n, 11)) < chance] = np.nan
        return table.join(pd.DataFrame(items).add_prefix("v")), design

    def fitted(self, model: lt.SEM, table: pd.DataFrame, design: dict[str, str]) -> lt.SEM | None:
        with warnings.catch_warnings(action="ignore", category=lt.LatentiaWarning):
            try:
                return model.fit(table, **design)
            except lt.LatentiaError:
                return None

    def fit(self, rng: np.random.Generator) -> Iterator[Verdict]:
        drawn, name = self.draw(rng), f"Structural model: scaled χ² ({self.estimator.upper()})"
        true = self.fitted(lt.SEM(FACTORS, self.estimator), *drawn)
        false = self.fitted(lt.SEM(f"{FACTORS}; M ~~ 0*Y", self.estimator), *drawn)
        yield Verdict(name, "size", true and true.indices_.p_scaled)
        yield Verdict(name, "power", false and false.indices_.p_scaled)
        yield Verdict(
            "A true structural model is said to fit",
            "rate",
            true and is_supported(true.indices_, true.admissible_),
        )

    def invariance(self, rng: np.random.Generator) -> Iterator[Verdict]:
        for bias in (0, 0.6):
            model = self.fitted(
                lt.SEM(FACTORS, self.estimator, "group"), *self.draw(rng, mean=MEAN, bias=bias)
            )
            found = model.invariance_search(model._held()[0]).record if model else None
            steps = [step for step in found.steps[1:] if not step.is_partial] if found else []
            for step in (
                step for step in steps if step.difference and (step.step == "scalar" or not bias)
            ):
                yield Verdict(
                    f"Invariance: a step's difference test; {step.step}",
                    "power" if bias else "size",
                    step.difference.p,
                )
            if bias:
                yield Verdict(
                    "An item with a biased intercept is freed",
                    "rate",
                    found and "v1" in found.freed,
                )
                continue
            yield Verdict(
                "True invariance is found, with no item freed",
                "rate",
                found and bool(found.means) and not found.freed,
            )
            if found and found.means and not self.levels:
                yield Verdict(
                    "Latent mean difference",
                    "coverage",
                    found.means[0].lower < MEAN < found.means[0].upper,
                )

    def indirect(self, rng: np.random.Generator) -> Iterator[Verdict]:
        """Among the factors, and among scores whose outcome is unequally spread."""
        for b in (B, 0):
            table, design = self.draw(rng, b)
            paths = "M ~ a*X; Y ~ b*M + X; ab := a*b"
            if model := self.fitted(lt.SEM(f"{FACTORS}; {paths}", bootstrap=DRAWS), table, design):
                yield from _interval("Indirect effect; latent", model.estimates_[-1][8:11], A * b)
            x, m, y = self.shocks(rng, table, 3)
            table = table.assign(
                X=x, M=A * x + m, Y=b * (A * x + m) + DIRECT * x + y * (1 + 0.3 * np.abs(x))
            )
            table["M"] = table["M"].mask(
                self.gaps & (rng.random(self.n) < np.where(x > 0, 0.25, 0.05))
            )
            if model := self.fitted(lt.SEM(paths, bootstrap=DRAWS), table, design):
                yield from _interval("Indirect effect; observed", model.estimates_[-1][8:11], A * b)


@dataclass(frozen=True)
class Profiles(World):
    """Three profiles, of which the second and third move the mediator by 0.6 and −0.6."""

    distance: float = 1.2

    def relative(self, rng: np.random.Generator) -> Iterator[Verdict]:
        table, design = self.design(rng)
        profile = rng.choice(3, self.n, p=[0.5, 0.3, 0.2])
        means = self.distance * np.array([[0] * 6, [1, 1, 1, 1, 1, 1], [-1, -1, -1, 1, 1, 1]])
        table = table.join(
            pd.DataFrame(means[profile] + rng.normal(size=(self.n, 6))).add_prefix("v")
        )
        m, y, other = self.shocks(rng, table, 3)
        a, direct = np.array([0, 0.6, -0.6]), np.array([0, 0.3, 0.3])
        m += a[profile]
        table = table.assign(m=m, y=B * m + direct[profile] + y, null=direct[profile] + other)
        options = {"k": 3, "blrt": 0, "starts": 10, "mediators": "m", "outcomes": ["y", "null"]}
        results = lt.analyze(table, indicators="v0:v5", **options, **design)
        found = np.array(results["models"][0]["means"])
        true = np.linalg.norm(found[:, None] - means, axis=2).argmin(axis=1)
        for mediation in results.record.relations.mediation if len(set(true)) == 3 else ():
            b = B * (mediation.outcome == "y")
            for name, effects in (
                ("Relative indirect effect of profiles", mediation.corrected),
                ("The same, uncorrected", mediation.uncorrected),
            ):
                for effect in (effect for effect in effects if effect.kind == "route"):
                    truth = b * (a[true[int(effect.predictor) - 1]] - a[true[0]])
                    yield from _interval(name, effect[6:9], truth)


def _interval(name: str, numbers: tuple, truth: float) -> Iterator[Verdict]:
    lower, upper, p = numbers
    yield Verdict(name, "power" if truth else "size", p)
    if truth:
        yield Verdict(name, "coverage", lower < truth < upper)


CONTINUOUS = {
    "N = 150": World(150),
    "N = 300, skewed": World(300, skewed=True),
    "N = 300, gaps": World(300, gaps=True),
    "N = 1,000, skewed, gaps, weights": World(1000, skewed=True, gaps=True, weights=True),
    "N = 600, 20 clusters": World(600, clusters=20),
    "N = 1,000, 60 clusters, weights": World(1000, weights=True, clusters=60),
}
ORDERED = {
    "N = 200, four answers": World(200, 4),
    "N = 400, two answers": World(400, 2),
    "N = 600, four answers, gaps": World(600, 4, gaps=True),
    "N = 1,000, three answers, 60 clusters, weights": World(1000, 3, weights=True, clusters=60),
}
PROFILES = {
    "N = 300": Profiles(300, distance=1.5),
    "N = 800, skewed, low entropy": Profiles(800, skewed=True, distance=1.0),
    "N = 800, 30 clusters, weights": Profiles(800, weights=True, clusters=30),
}
CELLS = [
    *(Cell(f"fit: {name}", 300, world.fit) for name, world in (CONTINUOUS | ORDERED).items()),
    *(
        Cell(f"invariance: {name}", 100, world.invariance)
        for name, world in (CONTINUOUS | ORDERED).items()
    ),
    *(Cell(f"indirect: {name}", 100, world.indirect) for name, world in CONTINUOUS.items()),
    *(Cell(f"profiles: {name}", 100, world.relative) for name, world in PROFILES.items()),
]
