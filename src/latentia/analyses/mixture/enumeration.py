"""How many profiles or classes? The fit table, and the choice among its rows."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from latentia.analyses.mixture.choice import suggestion
from latentia.analyses.mixture.results import (
    Choice,
    Graph,
    HeldOutFit,
    IndependentFit,
    LowestCriteria,
    MixtureFit,
    TestedFit,
)
from latentia.data.chunked.arrays import total
from latentia.engine.protocols import Booleans, Floats
from latentia.inference.enumeration import Enumeration, PathT
from latentia.messages import FitError
from latentia.models.mixture.profile_path import ProfilePath


class ClassEnumeration(Enumeration[PathT]):
    def means(self, k: int) -> Floats:
        """Of each class's outputs, in the user's units."""
        raise NotImplementedError

    @cached_property
    def fits(self) -> list[MixtureFit]:
        """A row of the fit table for each K, without the tests."""
        return [self._fit(k) for k in self.ks]

    @cached_property
    def table(self) -> list[TestedFit]:
        """The whole fit table."""
        return list(map(self._tested, self.fits))

    def choice(self, chosen: int | None, heldout: dict[int, float] | None = None) -> Choice:
        """The `suggestion` by BIC or, given ``heldout`` log-likelihoods, the highest of those."""
        if chosen in self.refusals:
            raise self.refusals[chosen]
        if heldout:
            suggested, passed_over = max(self.fits, key=lambda fit: heldout[fit.k]), []
        else:
            suggested = suggestion(self.fits, self.overlap, self.design.n / self.design_effect)
            passed_over = [fit.k for fit in self.fits if fit.design_bic < suggested.design_bic]
        rule = "heldout" if heldout else "bic"
        values = [[getattr(fit, name) for name in LowestCriteria._fields] for fit in self.fits]
        lowest = LowestCriteria._make(self.ks[row] for row in np.argmin(values, axis=0))
        return Choice(
            by="user" if chosen else "only" if len(self.fits) == 1 else rule,
            heldout=list(map(HeldOutFit._make, heldout.items())) if heldout else None,
            suggested=suggested.k,
            design_effect=self.design_effect,
            lowest=lowest,
            passed_over=passed_over,
            criteria_disagree=len({lowest.aic, lowest.bic, lowest.sabic}) > 1,
            still_falling=len(self.ks) > 1 and lowest.design_bic == self.ks[-1],
        )

    def _fit(self, k: int) -> MixtureFit:
        solution, (bayes_factor, probability) = self.path.solution(k), self.evidence(k)
        return MixtureFit(
            k=k,
            loglik=self.loglik(k),
            n_parameters=self.n_parameters(k),
            **self.criteria(k)._asdict(),
            proportions=self.shares(k),
            means=self.means(k),
            converged=solution.converged,
            starts=solution.n_starts,
            replicated=solution.n_replicated,
            design_bic=self.design_bic(k),
            log10_bayes_factor=bayes_factor,
            model_probability=probability,
        )

    def _tested(self, fit: MixtureFit) -> TestedFit:
        k = fit.k
        solution, lmr, blrt = self.path.solution(k), self.lmr(k), self.blrts.get(k)
        counts = total(np.bincount, self.classification(k).assigned, self._classified, k)
        return TestedFit(
            **vars(fit),
            counts=counts.astype(int).tolist(),
            finished=len(solution.maxima),
            discarded=len(solution.discarded),
            graph=self._graph(k),
            vlmr_p=lmr.p if lmr else np.nan,
            lmr_p=lmr.adjusted_p if lmr else np.nan,
            blrt_p=blrt.p if blrt else np.nan,
            scaling_factor=self.information(k).scaling_factor,
            vlmr=lmr,
            blrt=blrt,
        )

    @property
    def _classified(self) -> Floats:
        """How many people each row of a `classification` stands for."""
        return self.design.frequency

    def _graph(self, k: int) -> Graph | None:
        return None


class ProfileEnumeration(ClassEnumeration[ProfilePath]):
    def n_parameters(self, k: int) -> int:
        return self.path.at(k).n_parameters(k)

    def means(self, k: int) -> Floats:
        return self.path.components(k).outputs

    @property
    def levels(self) -> Sequence[int]:
        return self.path.table

    def file_rows(self, chosen: Booleans) -> list[int]:
        """The numbers, from 1, of the ``chosen`` among the analysed rows."""
        return (np.flatnonzero(self.path.data.used)[chosen] + 1).tolist()

    def independent(self, k: int) -> Enumeration:
        """Of the same K without links."""
        return Enumeration(self.path.independent, self.design, [k])

    def _graph(self, k: int) -> Graph | None:
        if self.path.independent is self.path:
            return None
        independent = None
        with suppress(FitError):
            plain = self.independent(k)
            bic = plain.criteria(k).bic
            independent = IndependentFit(plain.loglik(k), plain.n_parameters(k), bic)
        return Graph(self.path.at(k).measurement.edges, independent)
