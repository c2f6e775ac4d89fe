"""The rows on which RBF-LPA's networks are grown."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from latentia.engine.sample import Sample
from latentia.inference.design import Design

PILOT_ROWS = 20_000


@dataclass(frozen=True)
class Pilot:
    """The weights of ``rows`` add up to their effective sample size."""

    rows: Sample
    clusters: csr_array | None  # shape (clusters, rows)
    weight_effect: float  # Kish's, of the whole sample

    @classmethod
    def of(cls, people: Sample, design: Design | None, seed: int) -> "Pilot":
        """``people`` are in the order of their design."""
        effect, cluster = (design.weight_effect, design.cluster) if design else (1.0, None)
        x = people.x if cluster is None else np.column_stack([people.x, cluster])
        everyone = Sample(people.y, x, people.weights).collapsed()
        rows, clusters = everyone.thinned(PILOT_ROWS, np.random.default_rng([seed, 5])), None
        if cluster is not None:
            places = rows.x[:, -1].astype(int), np.arange(len(rows))
            clusters = csr_array((np.ones(len(rows)), places))
        # Thinning draws people in proportion to their weights, which leaves them equal.
        excess = effect if rows is everyone else max(rows.n * effect / everyone.n, 1)
        x = rows.x[:, : people.x.shape[1]]
        return cls(Sample(rows.y, x, rows.weights / excess), clusters, effect)
