"""The candidates' log-likelihoods for people who were left out of the fit."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from latentia.analyses.compare.candidates import (
    CandidateModel,
    row_logliks,
    solved,
    standardised_rows,
)
from latentia.analyses.compare.results import CandidateFit
from latentia.engine.compute.parallel import Shared, begun
from latentia.engine.protocols import Floats
from latentia.inference.design import Design
from latentia.inference.folds import fold_shares
from latentia.inference.paired import fold_inflation, mean_difference, probes
from latentia.inference.smoothing import smoothed
from latentia.messages import DataError
from latentia.messages.context import Progress
from latentia.models.mixture.latent_classes import LatentClasses

Folded = dict[tuple[str, int, int], Floats]  # one fold's log-likelihoods, by the models' keys


class HeldOutLogliks(NamedTuple):
    """A model's log-likelihoods: of each entry held out, and of the probes in every fold."""

    heldout: Floats
    probed: Floats


class CrossValidation:
    """Entry i is those of the people in row ``rows[i]`` who were dealt to ``fold[i]``."""

    def __init__(
        self, table: pd.DataFrame, categories: bool, design: Design, folds: int, seed: int
    ) -> None:
        self.table, self.categories = table, categories
        shares = fold_shares(table.to_numpy(), design, folds, seed)
        self.rows, self.fold = np.nonzero(shares)
        frequency = design.frequency[self.rows] * shares[self.rows, self.fold]
        self.design = replace(design.take(self.rows), frequency=frequency)
        self.probes, self.count = probes(table.to_numpy(), design.weights), len(set(self.fold))

    def begun(
        self, kinds: Sequence[Sequence[CandidateModel]]
    ) -> AbstractContextManager[Shared[Folded]]:
        """Set other processes to the folds of models that need not have been fitted yet.

        The last kinds are the slowest. They go first, so that no core waits long at the end.
        """
        return begun(self.in_fold, list(product(kinds[::-1], np.unique(self.fold))))

    def validated(
        self,
        candidates: Sequence[CandidateModel],
        fits: Sequence[CandidateFit],
        pure: Shared[Folded],
        progress: Progress,
    ) -> list[CandidateFit]:
        """``fits`` with their held-out columns. Of the factor mixtures, only the best has any."""
        mixtures = [[one] for one in candidates if one.account == "mixture"]
        with self.begun(mixtures[:1]) as mixed:
            folds = []
            for part in pure, mixed:
                total, before = len(pure) + len(mixed), len(folds)
                folds += part.results(
                    lambda i, a=before, b=total: progress("stage-compare-folds", a + i, b)
                )
        scores = {
            i: logliks for i, one in enumerate(candidates) if (logliks := self.joined(one, folds))
        }
        progress("stage-compare-folds", 1, 1)
        totals = {i: float(self.design.weights @ logliks.heldout) for i, logliks in scores.items()}
        fits = list(fits)
        for rank, i in enumerate(sorted(totals, key=lambda i: -totals[i]), 1):
            columns = self.difference(scores[i], scores[0]) if 0 in scores else {}
            fits[i] = replace(fits[i], heldout=totals[i], heldout_rank=rank, **columns)
        return fits

    def in_fold(self, piece: tuple[Sequence[CandidateModel], int]) -> Folded:
        """Fit one kind of model without a fold, and score its entries and then the probes."""
        (kind, fold), people = piece, self.table.iloc[self.rows]
        out = self.fold == fold
        train, test = people[~out], self.table.iloc[np.r_[self.rows[out], self.probes]]
        if self.categories:  # no model can predict an answer that it never saw
            test = test.where(np.column_stack([np.isin(test[name], train[name]) for name in train]))
        try:
            trained = solved(kind, train, weights := self.design.weights[~out], quickly=True)
        except DataError:  # such as an item that only this fold's people vary on
            return {}
        if trained and isinstance(trained[0].model, LatentClasses):
            return _smoothed_logliks(trained, train, weights, test)
        return {one.key: row_logliks(one.model, test) for one in trained}

    def joined(self, candidate: CandidateModel, folds: Sequence[Folded]) -> HeldOutLogliks | None:
        """Each entry's log-likelihood under the model fitted without its fold, if all folds fit."""
        own = [fold[candidate.key] for fold in folds if candidate.key in fold]
        if len(own) < self.count:
            return None
        heldout, probed = np.zeros(len(self.rows)), []
        for fold, logliks in zip(np.unique(self.fold), own, strict=True):
            out = self.fold == fold
            heldout[out], some = np.split(logliks, [out.sum()])
            probed.append(some)
        return HeldOutLogliks(heldout, np.array(probed))

    def difference(self, first: HeldOutLogliks, second: HeldOutLogliks) -> dict[str, float]:
        """The difference in held-out log-likelihood, as fields of a `CandidateFit`."""
        inflation = fold_inflation(first.probed - second.probed)
        mean = mean_difference(first.heldout - second.heldout, self.design, inflation)
        parts = {"delta": mean.value, "se": mean.se, "lower": mean.lower, "upper": mean.upper}
        return {f"heldout_{key}": value * self.design.n for key, value in parts.items()}


def _smoothed_logliks(
    kind: Sequence[CandidateModel], train: pd.DataFrame, weights: Floats, test: pd.DataFrame
) -> Folded:
    """Under the classes of one search on ``train``, once they rule out no answer."""
    rows, logliks = standardised_rows(kind[0].model, train, weights), {}
    tested = standardised_rows(kind[0].model, test, np.ones(len(test)))
    for one in kind:
        mixture, theta = one.model._mixture()
        logliks[one.key] = mixture.posteriors(smoothed(mixture, theta, rows), tested)[1]
    return logliks
