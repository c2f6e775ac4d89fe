"""The search: start from straight lines, add the most promising term, prune, and go on."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb, log
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np
from scipy.sparse import csr_array

from latentia.models.rbf_lpa.growth.evidence import NetworkFit, Response, tuned
from latentia.models.rbf_lpa.growth.screening import TUNING_COST, Prospect, TermScreen
from latentia.models.rbf_lpa.growth.terms import Dictionary, Term

ResponseT = TypeVar("ResponseT", bound=Response)

LEVELS = (0.1, 0.01)  # a predictor makes a short list if its p-value is below one of these
WIDEST, NARROWEST = 2.0, 1 / 32  # standard deviations
FEW_PREDICTORS = 6  # among so few, any may join a term; among more, only those that curve
PAIRS = 3
SHAPES = 4  # of units, that are tried for a predictor or a pair
SLACK = 2.0  # in evidence; a refit can gain so much more than was foreseen
CLUSTERED = 1.5  # a design effect, above which a refit's surplus is not believed
MISSES = 2  # refits that gain nothing, after which the search ends
MOST_FEATURES, MOST_WEIGHTS = 450, 1300


class GrowthStep(NamedTuple):
    """A network that the search accepted."""

    terms: tuple[Term, ...]
    variance: float  # of the most relevant term
    evidence: float


@dataclass
class Growth(Generic[ResponseT]):
    """A search in progress. Its ``steps`` end with the present ``fit``."""

    response: ResponseT
    dictionary: Dictionary
    clusters: csr_array | None
    fit: NetworkFit
    steps: tuple[GrowthStep, ...] = ()

    @classmethod
    def of(cls, response: ResponseT, dictionary: Dictionary, clusters: csr_array | None) -> Self:
        """Begin with straight lines under one penalty."""
        empty = tuned(response, NetworkFit.empty(response, len(dictionary.rows)))
        growth = cls(response, dictionary, clusters, empty)
        growth._move(growth._straight())
        return growth

    def grown(self, curved: bool) -> Self:
        """Add terms while the evidence rises: lines with a penalty of their own, or units too."""
        growth = replace(self, response=copy(self.response))
        if self.response.shape[1]:  # one profile has no logits
            growth._grow(curved and self.dictionary.most_units > 0)
        return growth

    @property
    def count(self) -> int:
        """Of the predictors."""
        return self.dictionary.rows.x.shape[1]

    def _grow(self, curved: bool) -> None:
        tried, foreseen, misses = set(self.fit.terms), {}, 0
        while misses < MISSES:
            screen, fit, is_fresh = self._screen(), self.fit, not foreseen
            terms = [term for term in self._candidates(screen, curved) if term not in tried]
            for term, prospect in self._promising(terms, screen, foreseen):
                tried.add(term)
                if self._accepts(term, prospect) or (misses := misses + 1) == MISSES:
                    break
            if self.fit is fit:
                if is_fresh:
                    break
                foreseen.clear()  # a term may have come to light behind those that were added

    def _move(self, fit: NetworkFit) -> None:
        self.fit = fit = tuned(self.response, fit, adapt=True)
        self.steps += (GrowthStep(fit.terms, float(fit.variances[:, 1:].max()), fit.evidence),)

    def _straight(self) -> NetworkFit:
        """One penalty cannot serve a few strong predictors among noise, so short lists compete."""
        features, everyone, p = self.dictionary.features, range(self.count), np.ones(self.count)
        if self.response.shape[1]:
            screen = self._screen()
            p = np.array([screen.p_value(features(Term((i,)))) for i in everyone])
        lists = tuple(everyone), *(tuple(np.flatnonzero(p < level).tolist()) for level in LEVELS)
        terms = (Term(kept) for kept in dict.fromkeys(lists) if kept)
        fits = (tuned(self.response, self.fit.added(term, features(term), 0.1)) for term in terms)
        return max(fits, key=lambda fit: fit.evidence - self._choosing(fit.terms[0]))

    def _candidates(self, screen: TermScreen, curved: bool) -> list[Term]:
        terms = [Term((i,)) for i in range(self.count)]
        terms += [Term((i,), is_gap=True) for i in self.dictionary.with_gaps]
        if not curved:
            return terms
        space, narrowest = self.dictionary.space, {}
        for predictors, width, *_ in filter(lambda term: term.width, self.fit.terms):
            narrowest[predictors] = min(width, narrowest.get(predictors, WIDEST))
        curving = list(dict.fromkeys(i for predictors in narrowest for i in predictors))

        for i in range(len(space.coding.numeric)):
            terms += [Term((i,), WIDEST, 1), *(Term((i,), w) for w in (1.0, 0.5, 0.25))]
            if space.warps[i]:  # a warped line
                terms.append(Term((i,), WIDEST))
        points = self.dictionary.points
        pairs = screen.likeliest_pairs(points, points, PAIRS)
        pairs += screen.likeliest_pairs(self.dictionary.bends, points, 1)
        for pair in *pairs, *combinations(sorted(curving[:5]), 2):
            terms += [Term(pair, WIDEST, 2), Term(pair, WIDEST, 1)]
            terms += [Term(pair, 1.0), Term(pair, 0.5)]
        for predictors, width in narrowest.items():
            terms += [Term(predictors, w) for w in (width / 2, width / 4) if w >= NARROWEST]
            others = range(self.count) if self.count <= FEW_PREDICTORS else curving
            for i in sorted(set(others) - set(predictors)):
                more = tuple(sorted((*predictors, i)))
                terms.append(Term(more, max(width, 0.5), int(width == WIDEST)))
        return list(dict.fromkeys(terms))

    def _promising(
        self, terms: list[Term], screen: TermScreen, foreseen: dict[Term, float]
    ) -> Iterator[tuple[Term, Prospect]]:
        """The best first. A term is screened again only while its last gain would still lead."""
        prospects: dict[Term, Prospect] = {}
        gains = {term: foreseen.get(term, np.inf) - self._cost(term) for term in terms}
        while gains and gains[term := max(gains, key=gains.__getitem__)] > -SLACK:
            if term in prospects:
                del gains[term]
                yield term, prospects[term]
                continue
            foreseen[term] = -np.inf
            if self._has_room(term):
                prospects[term] = prospect = screen.prospect(self.dictionary.features(term))
                if prospect.gain > 0.01 - prospect.cost:  # which a variance of 0 would gain
                    foreseen[term] = prospect.gain
            gains[term] = foreseen[term] - self._cost(term)

    def _accepts(self, term: Term, prospect: Prospect) -> bool:
        if prospect.design_effect > CLUSTERED and prospect.gain <= self._cost(term):
            return False
        features, variances = self.dictionary.features(term), prospect.variances
        larger = tuned(self.response, self.fit.added(term, features, variances))
        gain = (larger.evidence - self.fit.evidence) / prospect.design_effect
        if not gain > self._cost(term) + prospect.cost:
            return False
        self._move(self._pruned(larger))
        return True

    def _pruned(self, fit: NetworkFit) -> NetworkFit:
        """Without the terms that do not pay for their tuning. A short list need only not hurt."""
        while True:
            is_list = [len(term.predictors) > 1 and not term.width for term in fit.terms]
            needed = np.where(is_list, 0.1, TUNING_COST)
            margins = np.where(fit.variances[:, 1:] > 0, fit.support(), np.inf) - needed
            t, is_left = int(margins.min(axis=0).argmin()), np.isfinite(margins) & (margins >= 0)
            if margins.min() >= 0 or not (fit.terms[1:] or is_left.any()):
                return fit
            fit = tuned(self.response, fit.without(t + 1, margins[:, t] < 0), steps=2)

    def _has_room(self, term: Term) -> bool:
        added = len(self.dictionary.features(term))
        units = self.dictionary.n_units((*self.fit.terms, term))
        fits = added + len(self.fit.features) <= min(
            MOST_FEATURES, MOST_WEIGHTS / self.response.shape[1]
        )
        return bool(added) and fits and units <= self.dictionary.most_units

    def _cost(self, term: Term) -> float:
        """Predictors that already curve together have paid for being picked."""
        known = any(one.width and one.predictors == term.predictors for one in self.fit.terms)
        return 0.0 if known else self._choosing(term) + log(SHAPES if term.width else 1)

    def _choosing(self, term: Term) -> float:
        """Every number of predictors is as likely as any other, and every choice of so many."""
        return log(comb(self.count, len(term.predictors)))

    def _screen(self) -> TermScreen:
        return TermScreen(self.response, self.fit, self.clusters)
