"""Class enumeration for any mixture: each K's criteria, and its tests against K - 1."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

import numpy as np

from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.engine.search.multistart import RACE_ROWS
from latentia.engine.search.path import MixturePath, Observations
from latentia.inference.blrt import BLRT, BLRTSeries, start_workers
from latentia.inference.classification import Classification
from latentia.inference.criteria import Criteria, criteria, design_bic
from latentia.inference.design import Design
from latentia.inference.information import Information
from latentia.inference.lmr import LMR, lmr_test
from latentia.messages import Finding, FitError
from latentia.messages.context import Progress, silent

PathT = TypeVar("PathT", bound=MixturePath[Observations, Any])


class Enumeration(Generic[PathT]):
    """The solutions for a range of K. One that the data cannot support is skipped."""

    def __init__(
        self,
        path: PathT,
        design: Design,
        ks: Sequence[int],
        progress: Progress = silent,
        draws: int = 0,
        solved: Callable[["Enumeration[Any]", int], None] = lambda enumeration, k: None,
    ) -> None:
        """Each solution is reported as ``solved``, and gets a BLRT of so many ``draws``."""
        self.path, self.design, self.progress = path, design, progress
        self.refusals: dict[int, FitError] = {}
        self._information: dict[int, Information] = {}
        self._criteria_by_k: dict[int, Criteria] = {}
        self._lmrs: dict[int, LMR] = {}
        with ExitStack() as stack:
            series = self._series(draws, stack) if draws and max(ks) > 1 else None
            self.ks, tested = [], []
            for k in self._solvable(ks):
                self.ks.append(k)
                if series and path.has_null(k):
                    series.add((path.solution(k - 1), path.solution(k)), [path.seed, k, 1])
                    tested.append(k)
                solved(self, k)
            for k in tested:  # while other processes make the draws
                self.lmr(k)
            tests = series.results(partial(progress, "stage-blrt")) if series else []
        self.blrts: dict[int, BLRT] = dict(zip(tested, tests, strict=True))

    @property
    def levels(self) -> Sequence[int]:
        """The shape of the table of answers, if they are all categories."""
        return ()

    @property
    def findings(self) -> list[Finding]:
        refused = [refusal.finding for refusal in self.refusals.values()]
        return refused + [finding for k in self.ks for finding in self.path.findings(k)]

    def loglik(self, k: int) -> float:
        """In the user's units."""
        return self.path.solution(k).loglik + self.path.data.log_jacobian

    def n_parameters(self, k: int) -> int:
        return self.path.n_parameters(k)

    def shares(self, k: int) -> Floats:
        fit = self.path.solution(k)
        return fit.mixture.shares(fit.theta)[0]

    def information(self, k: int) -> Information:
        if k not in self._information:
            fit, rows = self.path.solution(k), self.path.data.rows
            self._information[k] = Information(fit.mixture, fit.theta, rows, self.design)
        return self._information[k]

    def classification(self, k: int) -> Classification:
        return Classification.of(self.information(k))

    def criteria(self, k: int) -> Criteria:
        if k not in self._criteria_by_k:
            self._criteria_by_k[k] = self._criteria(k)
        return self._criteria_by_k[k]

    @cached_property
    def design_effect(self) -> float:
        """How much weights and clusters inflate likelihood ratios; the same factor for every K.

        It is measured on the model that the ordinary BIC prefers. One with too few classes would
        count clustered membership as dependence within classes.
        """
        if not self.design.is_complex:
            return 1.0
        return self.information(min(self.ks, key=lambda k: self.criteria(k).bic)).design_effect

    def design_bic(self, k: int) -> float:
        return design_bic(self.loglik(k), self.n_parameters(k), self.design.n, self.design_effect)

    def evidence(self, k: int) -> tuple[float, float]:
        """The log10 Bayes factor of K over K + 1, and K's probability among the fitted models.

        BIC approximates -2 log p(data | K), which gives both.
        """
        halves = {size: -self.design_bic(size) / 2 for size in self.ks}
        factor = (halves[k] - halves.get(k + 1, np.nan)) / np.log(10)
        return factor, np.exp(halves[k] - np.logaddexp.reduce(list(halves.values())))

    def lmr(self, k: int) -> LMR | None:
        if k not in self._lmrs and self.path.has_null(k):
            gain = self.path.solution(k).loglik - self.path.solution(k - 1).loglik
            self._lmrs[k] = lmr_test(self.information(k - 1), self.information(k), max(2 * gain, 0))
        return self._lmrs.get(k)

    def overlap(self, *ks: int) -> Floats:
        """How many people are assigned to each pair of classes of two solutions."""
        rows = self._some_rows
        first, second = (
            np.eye(k)[fit.mixture.posteriors(fit.theta, rows)[0].argmax(axis=-1)]
            for k, fit in zip(ks, map(self.path.solution, ks), strict=True)
        )
        joint = (first.T * rows.weights).reshape(ks[0], -1) @ second.T.reshape(ks[1], -1).T
        return joint * (rows.n / joint.sum())  # a person at several waves is still one

    @cached_property
    def _some_rows(self) -> Sample:
        return self.path.data.sample.thinned(RACE_ROWS, np.random.default_rng(self.path.seed))

    def _series(self, draws: int, stack: ExitStack) -> BLRTSeries | None:
        """The BLRT simulates independent people, so it needs them."""
        if self.design.is_complex or self.path.labelled:
            return None
        start_workers(self.path.mixture(1), sample := self.path.data.sample)
        return BLRTSeries(sample, draws, self.path.effort, self.levels, stack)

    def _solvable(self, ks: Sequence[int]) -> Iterator[int]:
        """Search each K in turn. If none has a solution, the first one's refusal is raised."""
        for done, k in enumerate(ks):
            self.progress("stage-fitting", done, len(ks))
            try:
                self.path.require_rows(k)
                self.path.solution(k)
            except FitError as refusal:
                self.refusals[k] = refusal
            else:
                yield k
        self.progress("stage-fitting", len(ks), len(ks))
        if self.refusals.keys() >= set(ks):
            raise self.refusals[ks[0]]

    def _criteria(self, k: int) -> Criteria:
        classes = self.classification(k)
        return criteria(self.loglik(k), self.n_parameters(k), classes.posteriors, classes.weights)
