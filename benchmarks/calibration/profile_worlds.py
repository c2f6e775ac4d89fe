"""Studies with three true profiles, under the conditions that real ones have."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import entr, softmax

from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.inference.design import Design
from latentia.messages.context import silent
from latentia.models.indicators import Indicators
from latentia.models.mixture.measurement import Structure
from latentia.models.mixture.profile_path import ProfilePath

SHAPES = np.array([[-1, -1, -1, -1, -1, -1], [1, 1, 1, -1, -1, -1], [0, 0, 0, 1, 1, 1]]) / 2
SLOPES = np.array([0.0, 0.6, -0.6])  # of the predictor that matters
ICC = 0.15  # of whatever varies between clusters


@dataclass(frozen=True)
class World:
    n: int = 500
    entropy: float = 0.8
    smallest: float = 0.2  # about the share of the third profile
    clusters: int = 0
    weights: float = 0.0  # the SD of their logarithms; they are unrelated to everything
    missing: float = 0.0

    def __str__(self) -> str:
        parts = {
            f"{self.smallest:.0%} class": self.smallest < 0.2,
            f"{self.clusters} clusters": self.clusters,
            f"weights {self.weights:g}": self.weights,
            f"{self.missing:.0%} missing": self.missing,
        }
        return ", ".join([f"N = {self.n}, entropy {self.entropy:g}", *filter(parts.get, parts)])

    @property
    def means(self) -> np.ndarray:
        return SHAPES * _separation(self.entropy, self.smallest)

    @property
    def shares(self) -> np.ndarray:
        return _shares(self.smallest)

    def cluster(self, rng: np.random.Generator) -> np.ndarray | None:
        """Of unequal sizes."""
        if not self.clusters:
            return None
        return rng.choice(self.clusters, self.n, p=rng.dirichlet(np.full(self.clusters, 6)))

    def noise(self, cluster: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
        """Standard normal, and alike within clusters."""
        own = rng.normal(size=self.n)
        if cluster is None:
            return own
        return np.sqrt(1 - ICC) * own + np.sqrt(ICC) * rng.normal(size=self.clusters)[cluster]

    def people(self, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
        """Their predictor, profile and design, and their indicators."""
        cluster = self.cluster(rng)
        x, gumbel = self.noise(cluster, rng), rng.gumbel(size=(self.n, 3))
        if cluster is not None:  # some people share their cluster's leaning
            shared = rng.random((self.n, 1)) < np.sqrt(ICC)
            gumbel = np.where(shared, rng.gumbel(size=(self.clusters, 3))[cluster], gumbel)
        profile = (_logits(x, self.smallest) + gumbel).argmax(axis=1)
        y = rng.normal(self.means[profile])
        # At random: those high on the first indicator skip more of the others.
        chance = self.missing * np.where(y[:, :1] > np.median(y[:, 0]), 1.5, 0.5)
        y[:, 1:][rng.random((self.n, 5)) < chance] = np.nan
        weights = rng.lognormal(0, self.weights, self.n)
        return pd.DataFrame({"x": x, "profile": profile, "cluster": cluster, "w": weights}), y

    def fitted(
        self, people: pd.DataFrame, y: np.ndarray, ks: range, starts: int
    ) -> ProfileEnumeration:
        design = Design(
            np.ones(len(y)),
            people["w"].to_numpy() if self.weights else None,
            people["cluster"].to_numpy() if self.clusters else None,
        )
        data = Indicators([f"y{i}" for i in range(y.shape[1])], y, design.weights)
        return ProfileEnumeration(ProfilePath(data, Structure(), starts, 0), design, ks, silent)


def _logits(x: np.ndarray, smallest: float) -> np.ndarray:
    return np.log([0.6 * (1 - smallest), 0.4 * (1 - smallest), smallest]) + np.outer(x, SLOPES)


@cache
def _shares(smallest: float) -> np.ndarray:
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    return weights @ softmax(_logits(nodes, smallest), axis=1) / weights.sum()


@cache
def _separation(entropy: float, smallest: float) -> float:
    rng, shares = np.random.default_rng(0), _shares(smallest)
    profile, noise = rng.choice(3, 100_000, p=shares), rng.normal(size=(100_000, 6))

    def excess(separation: float) -> float:
        means = separation * SHAPES
        logs = (means[profile] + noise) @ means.T - (means**2).sum(axis=1) / 2 + np.log(shares)
        return 1 - entr(softmax(logs, axis=1)).sum(axis=1).mean() / np.log(3) - entropy

    return brentq(excess, 0.5, 5, xtol=1e-3)
