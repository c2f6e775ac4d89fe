"""The statistics of absolute fit, of the data or of a batch of bootstrap draws."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.models.mixture.measurement import Measurement
from latentia.models.mixture.pair_fit import ClassMoments, PairTables
from latentia.models.mixture.table_fit import chi_squares


@dataclass(frozen=True)
class Misfit:
    """G² and X², if there is a ``table``, then the residual of each pair, if they are wanted."""

    mixture: Mixture
    measurement: Measurement
    table: Sequence[int]
    pairs: bool

    def __call__(self, theta: Floats, samples: Sequence[Sample]) -> Floats:
        whole = np.full((len(samples), 2), np.nan)
        if self.table:
            fits = zip(theta[:, None], samples, strict=True)
            whole[:] = [chi_squares(self.mixture, *fit, self.table) for fit in fits]
        if not self.pairs:
            return whole
        both = zip(self.pair_tables(theta, samples), samples, strict=True)
        return np.hstack([whole, [by_pair(pairs.residuals(rows.weights)) for pairs, rows in both]])

    def pair_tables(self, theta: Floats, samples: Sequence[Sample]) -> Iterator[PairTables]:
        model, alone = self.measurement, np.eye(self.mixture.n_components)
        columns = model.owners, np.isin(model.owners, model.categorical)
        for fit, sample in zip(theta[:, None], samples, strict=True):
            log_shares, params = self.mixture.unpack(fit.repeat(len(alone), axis=0))
            means, products = model.centres(params)[0], model.products(params, alone)
            moments = ClassMoments(np.exp(log_shares[0]), means, products)
            observed = model.observed(sample.y)
            members = self.mixture.posteriors(fit, sample)[0] if np.isnan(observed).any() else None
            yield PairTables(observed, sample.weights, *columns, moments, members)


def by_pair(matrix: Floats) -> Floats:
    return matrix[np.triu_indices(len(matrix), 1)]
