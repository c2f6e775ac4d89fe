"""The rows on which RBF-LPA's networks are grown."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.inference.design import Design

PILOT_ROWS = 20_000


@dataclass(frozen=True)
class GrowthPilot:
    """The weights of ``rows`` add up to their effective sample size."""

    rows: Sample
    clusters: csr_array | None  # shape (clusters, rows)
    weight_effect: float  # Kish's, of the whole sample

    @classmethod
    def of(cls, people: Sample, design: Design | None, seed: int) -> "GrowthPilot":
        """``people`` are in the order of their design."""
        effect, cluster = (design.weight_effect, design.cluster) if design else (1.0, None)
        x = people.x if cluster is None else np.column_stack([people.x, cluster])
        rows = everyone = Sample(people.y, x, people.weights).collapsed()
        excess, clusters = effect, None
        if len(everyone) > PILOT_ROWS:
            counted = everyone
            if design and design.sampling is not None:
                counted = Sample(people.y, x, design.frequency).collapsed()
            rows, repeats = _thinned(everyone, counted.weights, seed)
            excess = max(rows.n * effect / everyone.n, repeats)
        if cluster is not None:
            places = rows.x[:, -1].astype(int), np.arange(len(rows))
            clusters = csr_array((np.ones(len(rows)), places))
        x = rows.x[:, : people.x.shape[1]]
        return cls(Sample(rows.y, x, rows.weights / excess), clusters, effect)


def _thinned(everyone: Sample, counts: Floats, seed: int) -> tuple[Sample, float]:
    """Draws in proportion to the weights, and Kish's effect of drawing a person more than once."""
    places = Sample(np.arange(len(everyone))[:, None], weights=everyone.weights)
    drawn = places.thinned(PILOT_ROWS, np.random.default_rng([seed, 5]))
    rows, times = drawn.y[:, 0].astype(int), drawn.weights
    each = np.maximum(times / np.maximum(counts[rows], 1), 1)
    return Sample(everyone.y[rows], everyone.x[rows], times), float(np.average(each, weights=times))
