"""A fitted model's items, how they fit, and how well they measure."""

from functools import cached_property

import numpy as np

from latentia.analyses.traits.results import (
    Q3,
    BriefTraitRecord,
    DependentPair,
    ItemFit,
    ItemFitTest,
    Q3Pair,
    TraitHistogram,
    TraitRecord,
    TraitReliability,
)
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.families.item_curves import SHARED_SLOPE
from latentia.inference.design import Design
from latentia.messages import Finding
from latentia.models.factor.adjusted_fit import FEWEST_UNITS
from latentia.models.irt.item_fit import residuals, sum_score_tests
from latentia.models.irt.latent_traits import LatentTraits
from latentia.models.irt.limited_information import OverallFit, overall_fit
from latentia.models.irt.score_tests import ScoreChecks
from latentia.models.irt.scores import (
    empirical_reliability,
    marginal_reliability,
    posterior_moments,
    weighted_likelihood,
)

FEWEST_TESTED = 50  # people
MOST_TESTED = 150  # items; the tests take time as the cube of their number
# Conventions, not tests. Dependence and poor fit must also be significant.
HIGH_CORRELATION, POOR_RMSEA, POOR_SRMSR, LOW_RELIABILITY = 0.2, 0.08, 0.05, 0.6
PAIRS_LISTED = 10


def merged_rows(y: Floats, design: Design) -> tuple[Floats, Design]:
    """Merge and sort equal rows, so that neither order nor repetition can change a test."""
    parts = design.strata and design.strata.of_row, design.sampling, design.cluster
    x = [np.ones(len(y)) if part is None else part for part in parts]
    sample = Sample(y, np.column_stack(x), design.frequency).collapsed()
    sampling = None if design.sampling is None else sample.x[:, 1]
    cluster = None if design.cluster is None else sample.x[:, 2].astype(np.intp)
    strata = design.strata and design.strata._replace(of_row=sample.x[:, 0].astype(np.intp))
    return sample.y, Design(sample.weights, sampling, cluster, strata)


def has_few_clusters(design: Design) -> bool:
    """Flipping the signs of so few scores cannot give a small P, however large the effect."""
    return design.n_clusters < FEWEST_UNITS


class TraitChecks:
    """The tests of one model on the coded answers ``y`` of the rows of ``design``.

    M2 and S-X² hold for complete answers of independent people. The complete rows of a table with
    gaps may be a selection on the answers, so those and complex samples get score tests.
    """

    def __init__(self, model: LatentTraits, y: Floats, design: Design) -> None:
        self.model, self.sample = model, Sample(y, weights=design.weights)
        self.scores = ScoreChecks(model.family_, model.table_, y, design)
        sized = design.n >= FEWEST_TESTED and y.shape[1] <= MOST_TESTED
        self.testable = sized and not has_few_clusters(design)
        self.classical = not design.is_complex and not np.isnan(y).any()

    @cached_property
    def overall(self) -> OverallFit | None:
        if not self.testable:
            return None
        if self.classical:
            return overall_fit(self.model.family_, self.model.table_, self.sample)
        return self.scores.overall_fit()

    def examine(self, brief: BriefTraitRecord, suggested: int) -> TraitRecord:
        """Add item fit, local dependence, reliability, and where the people are."""
        model, sample, frequency = self.model, self.sample, self.scores.design.frequency
        family, table, single = model.family_, model.table_, model.n_factors == 1
        eap = posterior_moments(family, self.scores.posteriors)
        wle = weighted_likelihood(family, table, sample.y, eap.traits)
        left = residuals(family, table, sample, wle.traits)
        tests, pairs, seen = self._items(), self._pairs(), ~np.isnan(sample.y)
        s_x2, score = (tests, []) if self.classical else ([], tests)
        traits, errors = model.reported(eap)
        return TraitRecord(
            **vars(brief),
            suggested=suggested,
            item_fit=ItemFit(frequency @ seen, s_x2, score, left.infit, left.outfit),
            n_tested=round(sample.n) if self.testable else 0,
            n_complete=round(frequency[seen.all(axis=1)].sum()),
            dependence=pairs,
            q3=_q3(model, left.q3, pairs),
            reliability=TraitReliability(
                empirical_reliability(traits, errors, sample.weights).tolist(),
                marginal_reliability(family, table, sample) if single else np.nan,
            ),
            people=_histogram(traits[:, 0], sample.weights) if single else None,
        )

    def _items(self) -> list[ItemFitTest]:
        if not self.testable:
            return []
        if self.classical:
            tests = sum_score_tests(self.model.family_, self.model.table_, self.sample)
        else:
            tests = self.scores.item_tests()
        adjusted = with_false_discovery([test.p for test in tests])
        return [
            ItemFitTest(t.chi_square, t.df, t.p, p) for t, p in zip(tests, adjusted, strict=True)
        ]

    def _pairs(self) -> list[DependentPair]:
        names = self.model.items_.names
        pairs = self.scores.dependence(_keys(self.model)) if self.testable else []
        return [
            DependentPair(
                names[i], names[j], r, p, adjusted, adjusted < 0.05 and r > HIGH_CORRELATION
            )
            for i, j, r, p, adjusted in pairs
        ]


def misfit_findings(record: TraitRecord) -> list[Finding]:
    findings, fit = [], record.chosen_fit.fit
    tests = enumerate(record.item_fit.tests)
    if misfits := [record.indicators[j] for j, test in tests if test.adjusted < 0.05]:
        findings.append(Finding("item-misfit", {"columns": misfits}))
    if high := [pair for pair in record.dependence if pair.high]:
        closest = max(high, key=lambda pair: pair.correlation)
        findings.append(Finding("item-dependence", closest._asdict() | {"count": len(high)}))
    if (lowest := min(record.reliability.empirical)) < LOW_RELIABILITY:
        findings.append(Finding("traits-unreliable", {"reliability": lowest}))
    if fit and fit.p < 0.05:
        poor = fit.rmsea > POOR_RMSEA and fit.srmsr > POOR_SRMSR
        if poor or fit.srmsr > 2 * POOR_SRMSR:
            shared = any(item.model in SHARED_SLOPE for item in record.items)
            code = "traits-poor-slopes" if shared else "traits-poor-fit"
            evidence = {"k": record.chosen, "rmsea": fit.rmsea, "srmsr": fit.srmsr}
            findings.append(Finding(code, evidence))
    return findings


def with_false_discovery(p_values: list[float]) -> Floats:
    """Benjamini and Hochberg's adjusted p values, among the tests that could be made."""
    adjusted = np.array(p_values, dtype=float)
    order = np.argsort(adjusted)[: (count := np.isfinite(adjusted).sum())][::-1]
    scaled = adjusted[order] * count / np.arange(count, 0, -1)
    adjusted[order] = np.minimum.accumulate(scaled)
    return adjusted


def _keys(model: LatentTraits) -> Floats:
    """Each item's direction. Dependence is sought among items that are keyed alike."""
    return np.sign([max(row, key=abs) for row in model.loadings_])


def _q3(model: LatentTraits, q3: Floats, pairs: list[DependentPair]) -> Q3:
    names, signs = model.items_.names, _keys(model)
    matrix, high = q3 * np.outer(signs, signs), [(p.first, p.second) for p in pairs if p.high]
    first, second = np.nonzero(np.triu(np.isfinite(matrix), 1))
    values = matrix[first, second]
    strongest = [
        Q3Pair(a, b, values[i], (a, b) in high)
        for i in np.argsort(-values, kind="stable")[:PAIRS_LISTED]
        for a, b in [(names[first[i]], names[second[i]])]
    ]
    return Q3(values.mean() if len(values) else np.nan, strongest, len(high), matrix.round(5))


def _histogram(traits: Floats, weights: Floats) -> TraitHistogram:
    counts, edges = np.histogram(traits, bins=20, weights=weights)
    return TraitHistogram(edges, counts / counts.sum())
