"""Simulated populations for the RBF-LPA benchmark: three profiles, five indicators."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

SHAPES = "null", "linear", "diffuse", "curved", "ring", "interaction"
# Three points, each one unit from the others, in a plane that all five indicators share in.
PLANE = np.array([[1, 1, 1, 1, 1] / np.sqrt(5), [1, 1, 0, -1, -1] / np.sqrt(4)])
TRIANGLE = np.array([[0, 0], [0.5, np.sqrt(0.75)], [1, 0]]) @ PLANE


@dataclass(frozen=True)
class World:
    """Predictors x0 to x2 and ``group`` may matter, and ``noise`` more do not.

    Numeric predictors correlate at 0.2. In the diffuse shape, each of them matters a little.
    """

    shape: str
    seed: int
    separation: float = 3.5  # between profile means, in standard deviations
    noise: int = 2

    @property
    def means(self) -> np.ndarray:
        return self.separation * TRIANGLE

    def gate(self, x: pd.DataFrame) -> np.ndarray:
        """The true profile probabilities. Each seed has its own effect sizes."""
        rng, numeric = np.random.default_rng([self.seed, 0]), x.drop(columns="group").to_numpy()
        (a, b, c), (u, v, w) = numeric.T[:3], rng.uniform(0.7, 1.3, 3)
        group, radius = (x["group"] == "b").to_numpy(), np.hypot(a - 0.3, 0.8 * b)
        dense = numeric @ rng.normal(size=(numeric.shape[1], 3)) / np.sqrt(numeric.shape[1])
        logits = {
            "null": [0 * a] * 3,
            "linear": [u * a + 0.7 * group, v * b - 0.5 * a, w * c],
            "diffuse": dense.T,
            "curved": [u * (a**2 - 1), v * b + 0.7 * group, w * np.tanh(2 * c)],
            "ring": [4 * u * (0.8 - radius), 0.5 * w * c, 4 * v * (radius - 1.4)],
            "interaction": [2 * u * a * b, -2 * v * a * b, w * c + 0.7 * group],
        }
        return softmax(np.column_stack(list(logits[self.shape])), axis=1)

    def draw(self, n: int, sample: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
        """Predictors and indicators of ``n`` people; each ``sample`` is independent."""
        rng, width = np.random.default_rng([self.seed, 1, sample]), 3 + self.noise
        numeric = np.sqrt(0.8) * rng.normal(size=(n, width)) + np.sqrt(0.2) * rng.normal(
            size=(n, 1)
        )
        x = pd.DataFrame(numeric).add_prefix("x").assign(group=rng.choice(list("abc"), n))
        profile = (rng.random((n, 1)) > self.gate(x).cumsum(axis=1)[:, :2]).sum(axis=1)
        return x, rng.normal(self.means[profile])


def r2(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(1 - ((y - predicted) ** 2).mean(axis=0) / y.var(axis=0)))
