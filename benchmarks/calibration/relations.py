"""The profiles' estimates, their predictors and their outcomes, with the true K fitted."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from profile_worlds import SLOPES, World
from scipy.optimize import linear_sum_assignment
from scipy.special import ndtr
from verdicts import Cell, Verdict

from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.outcomes import assigned_comparison, outcome_comparison
from latentia.analyses.mixture.relations.regressions import membership_regressions
from latentia.analyses.mixture.relations.results import BCHTable, OutcomeComparison, RegressionTable
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.uncertainty import Estimate
from latentia.models.mixture.estimates import component_estimates

WORLDS = [
    World(150, 0.6),
    World(150, 0.8),
    World(150, 0.95, smallest=0.08),
    World(500, 0.6),
    World(500, 0.8, smallest=0.06),
    World(500, 0.8, missing=0.2),
    World(2000, 0.7, smallest=0.06),
    World(500, 0.8, weights=0.8),
    World(300, 0.8, clusters=10),
    World(600, 0.95, smallest=0.08, clusters=18),
    World(900, 0.8, clusters=30, weights=0.5, missing=0.2),
    World(1200, 0.7, clusters=60),
]
# The first and the third profile are alike in every outcome, so their test is of a true null.
GAPS, RISKS, SDS = np.array([0, 0.5, 0]), np.array([0.05, 0.2, 0.05]), np.array([1, 1, 2])
FOUR = np.cumsum([0.55, 0.3, 0.12])  # and 3% in the last


def covered(name: str, found: Estimate, truth: Any, rows: Any) -> Iterator[Verdict]:
    lower, upper = found.lower[rows], found.upper[rows]
    hits = np.where(np.isnan(lower), np.nan, (lower <= truth) & (truth <= upper))
    return (Verdict(name, "coverage", hit) for hit in hits.ravel())


def study(world: World, rng: np.random.Generator) -> Iterator[Verdict]:
    people, y = world.people(rng)
    fits = world.fitted(people, y, range(3, 4), 20)
    model, classes = fits.information(3), fits.classification(3)
    found = component_estimates(
        fits.path.measurement, model.mixture, model.robust, model.observed, []
    )
    distances = ((world.means[:, None] - found.moments.means.value) ** 2).sum(axis=2)
    order = linear_sum_assignment(distances)[1]  # the fitted profile of each true one
    yield from covered("Profile means", found.moments.means, world.means, order)
    yield from covered("Profile variances", found.moments.variances, 1, 0)
    yield from covered("Profile shares", found.shares, world.shares, order)

    if not classes.correctable:
        yield Verdict("Profiles: no three-step correction is possible", "rate", True)
        return
    yield Verdict("Profiles: no three-step correction is possible", "rate", False)
    step, profile = ThirdStep.of(model, classes), people["profile"].to_numpy()
    x, alike = Variable("x", people["x"].to_numpy()), tuple(sorted(order[[0, 2]] + 1))

    def noise() -> np.ndarray:
        return world.noise(fits.design.cluster, rng)

    def variable(name: str, values: np.ndarray, levels: int = 0) -> Variable:
        values = np.where(rng.random(world.n) < world.missing / 2, np.nan, values)
        return Variable(name, values, list("abcd")[:levels] or None)

    def unrelated() -> list[Variable]:
        return [
            variable("normal", noise()),
            variable("skewed", np.exp(noise())),
            variable("rare", ndtr(noise()) < 0.04, 2),
            variable("four categories", np.searchsorted(FOUR, ndtr(noise())), 4),
        ]

    def compared(outcome: Variable, *covariates: Variable) -> OutcomeComparison:
        return outcome_comparison(outcome, covariates, step, True, [])

    skewed = (np.exp(noise()) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1))
    both = compared(variable("both", skewed * SDS[profile])).bch
    yield from _tests("BCH", both, "skewed with unequal SDs")
    common = variable("three categories", np.searchsorted(FOUR[:2], ndtr(noise())), 3)
    for outcome in [*unrelated(), common, variable("unequal SDs", noise() * SDS[profile])]:
        entry, row = compared(outcome, x), assigned_comparison(outcome, step, np.nan)
        yield from _tests("BCH", entry.bch, outcome.name)
        yield from _tests("Adjusted BCH", entry.adjusted, outcome.name)
        yield Verdict(f"Univariate test; {outcome.name}", "size", row.comparison.p)

    for outcome, truth in (
        (variable("normal", GAPS[profile] + noise()), GAPS[:, None]),
        (variable("skewed", GAPS[profile] + skewed), GAPS[:, None]),
        (variable("rare", ndtr(noise()) < RISKS[profile], 2), np.c_[1 - RISKS, RISKS]),
    ):
        if table := compared(outcome).bch:
            yield Verdict(f"BCH overall; {outcome.name}", "power", table.overall.p)
            pair = next(pair for pair in table.pairs if pair.classes == alike)
            yield Verdict(f"BCH pairwise; {outcome.name}, a third differs", "size", pair.p)
            yield from covered(f"BCH estimates; {outcome.name}", table.estimate, truth, order)
        row = assigned_comparison(outcome, step, np.nan)
        yield Verdict(f"Univariate test; {outcome.name}", "power", row.comparison.p)
    if table := compared(variable("normal", GAPS[profile] + x.values + noise()), x).adjusted:
        yield Verdict("Adjusted BCH overall; normal", "power", table.overall.p)
        yield from covered("Adjusted BCH slopes", table.slopes, 1, 0)

    odds = np.exp(x.values) * (RISKS / (1 - RISKS))[profile]
    if table := compared(variable("rare", ndtr(noise()) < odds / (1 + odds), 2), x).adjusted:
        pair = next(pair for pair in table.pairs if pair.classes == alike)
        yield Verdict("Adjusted BCH overall; rare", "power", table.overall.p)
        yield Verdict("Adjusted BCH pairwise; rare, a third differs", "size", pair.p)

    regressions = membership_regressions(
        model, step, True, [[x, *unrelated()]], order[0], "robust", []
    )
    for key in ("three_step", "one_step", "uncorrected"):
        yield from _regression(key, regressions and getattr(regressions, key), order)


def _tests(name: str, table: BCHTable | None, outcome: str) -> Iterator[Verdict]:
    yield Verdict(f"{name} overall; {outcome}", "size", table and table.overall.p)
    for pair in (table and table.pairs) or [None] * 3:
        yield Verdict(f"{name} pairwise; {outcome}", "size", pair and pair.p)


def _regression(key: str, table: RegressionTable | None, order: np.ndarray) -> Iterator[Verdict]:
    name = key.replace("_", "-").capitalize()
    if not table:
        yield Verdict(f"{name} overall; normal", "size", None)
        return
    for part, rows in {"overall": table.tests, "coefficient": table.coefficients}.items():
        for row in rows:
            variable = row.variable if part == "overall" else row.term.variable
            if variable == "x":
                yield Verdict(f"{name} {part}; normal", "power", row.p)
            elif variable:
                yield Verdict(f"{name} {part}; {variable}", "size", row.p)
    for row in table.coefficients if key != "uncorrected" else ():
        if row.term.variable == "x":
            truth = np.exp(SLOPES[order.tolist().index(row.profile - 1)])
            hit = None if np.isnan(row.lower) else row.lower <= truth <= row.upper
            yield Verdict(f"{name} odds ratios", "coverage", hit)


CELLS = [Cell(str(world), 300, partial(study, world)) for world in WORLDS]
