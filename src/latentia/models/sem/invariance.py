"""Whether a measurement holds alike in groups or over time, and which items keep it from that."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from latentia.messages import Finding, FitError, SettingsError
from latentia.models.sem.estimates import estimates_of
from latentia.models.sem.fit import ModelTest, SEMFit
from latentia.models.sem.indices import SEMIndices, Version, indices_of
from latentia.models.sem.modification import score_tests
from latentia.models.sem.options import Equality
from latentia.models.sem.problem import SEMProblem
from latentia.models.sem.specification.constraints import equality_of, first_place, is_later
from latentia.models.sem.specification.syntax import MEAN
from latentia.models.sem.specification.table import Place, TableRow

STEPS: dict[str, list[Equality]] = {
    "configural": [],
    "thresholds": ["thresholds"],
    "metric": ["loadings"],
    "scalar": ["intercepts"],
    "strict": ["residuals"],
}
ALPHA, CFI_DROP, RMSEA_RISE = 0.05, 0.010, 0.015  # the last two are Chen's (2007)
# A long scale dilutes one item's difference in those two. The RMSEA of the difference itself does
# not (Savalei, Brace and Fouladi, 2024).
OWN_RMSEA = 0.08
# A step fails if its test rejects and an index worsens beyond its limit. With only the first, the
# differences are real but slight.
Verdict = Literal["holds", "slight", "fails"]


@dataclass(frozen=True)
class InvarianceStep:
    """``freed`` are the items that it and the steps before it leave free."""

    step: str
    freed: Sequence[str]
    indices: SEMIndices
    admissible: bool
    difference: ModelTest | None = None
    delta_cfi: float = np.nan
    delta_rmsea: float = np.nan
    difference_rmsea: float = np.nan
    verdict: Verdict = "holds"
    is_partial: bool = False


class ItemDifference(NamedTuple):
    """A score test of one item's equality at a step. ``adjusted`` is Bonferroni's p."""

    step: str
    item: str
    chi_square: float
    df: int
    p: float
    adjusted: float


class LatentMean(NamedTuple):
    """Against the first group or occasion. ``d`` is in its standard deviations."""

    factor: str
    group: int
    estimate: float
    se: float
    lower: float
    upper: float
    p: float
    d: float


@dataclass(frozen=True)
class Invariance:
    """``level`` is the last step that holds, in the model that leaves the ``freed`` items free."""

    steps: Sequence[InvarianceStep]
    items: Sequence[ItemDifference]
    level: str
    freed: Sequence[str]
    means: Sequence[LatentMean]
    version: Version  # of the indices that are compared
    is_merged: bool = False  # the scalar step holds the residual variances equal too
    untested: str | None = None  # the step at which the tests ended, since it could not be fitted


class _Model(NamedTuple):
    fit: SEMFit
    step: InvarianceStep
    partial: frozenset[Place]


class InvarianceSearch:
    """Of the measurement alone: any regressions give way to covariances.

    ``step`` is the last that holds, short of the strict one, with the ``partial`` places free.
    """

    def __init__(
        self, problem: SEMProblem, partial: Collection[Place], progress: Callable[[int, int], None]
    ) -> None:
        self.problem, self._added = problem, _steps_of(problem)
        # Probits take the predictors as given, so there they must stay predictors.
        is_probit = problem.bounds and problem.given
        self._syntax = problem.syntax if is_probit else problem.syntax.measurement()
        self._items = {name for names in self._syntax.indicators.values() for name in names}
        beside = (row for row in problem.table().rows if row.lhs in {*problem.names} - self._items)
        self.stated = frozenset({*partial, *(row.place for row in beside if row.op != "~")})
        self.step, self.partial = "configural", self.stated
        self.record = self._searched(progress)
        self.findings = [Finding("invariance-unfitted")] if self.record.untested else []

    def equalities(self, name: str) -> list[Equality]:
        names = list(STEPS)[: list(STEPS).index(name) + 1]
        return [kind for step in names for kind in self._added.get(step, ())]

    def require_step(self, name: str) -> None:
        """Refuse one whose model would lack what its name says."""
        if STEPS[name] and STEPS[name][0] not in self.equalities(name):
            raise SettingsError("sem-delta-residuals" if name == "strict" else "sem-no-metric-step")

    def _searched(self, progress: Callable[[int, int], None]) -> Invariance:
        """Every step as a whole, and beside those, from the first failure on, the partial ones."""
        before = held = self._model("configural", self.stated, None)
        self._version: Version = "scaled" if self.problem.bounds else held.step.indices.version
        steps, partials, items, means = [held.step], [], [], []
        reached, untested, goes_on = held.step, None, True
        for done, name in enumerate(self._added):
            progress(done, len(self._added))
            try:
                whole = model = self._model(name, self.stated, before)
                if goes_on and held is not before:
                    model = self._model(name, held.partial, held)
            except FitError:
                untested = name if goes_on else None
                break
            steps += [whole.step] if whole.step.difference else []
            if goes_on and model.step.difference:
                items += (tests := self._item_tests(model))
                model = self._mended(model, held, tests)
                partials += [] if model is whole else [model.step]
                goes_on = model.step.verdict != "fails"
                reached = model.step if goes_on else reached
                if goes_on and name != "strict":
                    self.step, self.partial = name, model.partial
                    means = self._means(model.fit) if name == "scalar" else []
            before, held = whole, model
        progress(1, 1)
        ending = self._version, "residuals" in self._added["scalar"], untested
        return Invariance([*steps, *partials], items, reached.step, reached.freed, means, *ending)

    def _model(self, name: str, partial: frozenset[Place], wider: _Model | None) -> _Model:
        problem, equal = self.problem, self.equalities(name)
        fit = problem.fit(table := problem.table(self._syntax, equal, partial))
        rows = (r for r in table.rows if r.place in partial and equality_of(r, table) in equal)
        freed = [item for item in dict.fromkeys(map(_item, rows)) if item in self._items]
        step = InvarianceStep(name, freed, indices_of(fit, problem.baseline), not fit.improprieties)
        if wider and fit.df > wider.fit.df:
            step = self._judged(step, fit.against(wider.fit), wider.step.indices)
        return _Model(fit, replace(step, is_partial=partial != self.stated), partial)

    def _judged(self, step: InvarianceStep, test: ModelTest, wider: SEMIndices) -> InvarianceStep:
        problem, own, other = self.problem, step.indices.of(self._version), wider.of(self._version)
        scaling = 1 if problem.bounds or np.isnan(test.scaling) else test.scaling
        excess = max(test.scaled - test.df, 0) * scaling * len(problem.grouping.labels)
        drop, rise = own.cfi - other.cfi, own.rmsea - other.rmsea
        size = float(np.sqrt(excess / test.df / problem.design.n))
        is_worse = (
            round(drop, 3) < -CFI_DROP or round(rise, 3) > RMSEA_RISE or round(size, 3) > OWN_RMSEA
        )
        verdict: Verdict = "holds" if not test.p < ALPHA else "fails" if is_worse else "slight"
        return replace(
            step,
            difference=test,
            delta_cfi=drop,
            delta_rmsea=rise,
            difference_rmsea=size,
            verdict=verdict,
        )

    def _item_tests(self, model: _Model) -> list[ItemDifference]:
        """The largest difference first."""
        table, twins, name = model.fit.table, self.problem.twins, model.step.step
        sets: dict[str, list[TableRow]] = {}
        for row in table.rows:
            place = first_place(row, twins)
            is_held = equality_of(row, table) in self._added[name] and place not in model.partial
            if is_held and is_later(row, twins) and not (row.op == "=~" and row.is_absent):
                sets.setdefault(_item(TableRow(*place)), []).append(row)
        tested = zip(sets, score_tests(model.fit, list(sets.values())) if sets else [], strict=True)
        tests = {item: test for item, test in tested if test}
        found = (
            ItemDifference(name, item, t.chi_square, t.df, t.p, min(t.p * len(tests), 1))
            for item, t in tests.items()
        )
        return sorted(found, key=lambda one: (one.p, -one.chi_square))

    def _mended(self, model: _Model, wider: _Model, tests: Sequence[ItemDifference]) -> _Model:
        """Free the worst item in turn, while each factor keeps two items and half of them."""
        table, name = model.fit.table, model.step.step
        # Equal intercepts say nothing of an item whose loadings differ, and so on.
        kinds = {*self.equalities("strict")} - {*self.equalities(name)} | {*self._added[name]}
        measured = [set(table.indicators(factor)) for factor in table.factors]
        while model.step.verdict == "fails" and tests and tests[0].adjusted < ALPHA:
            freed = {*model.step.freed, worst := tests[0].item}
            if any(freed & own and len(own - freed) < max(2, len(own) / 2) for own in measured):
                break
            rows = (r for r in table.rows if _item(r) == worst and equality_of(r, table) in kinds)
            try:
                model = self._model(name, model.partial | {row.place for row in rows}, wider)
            except FitError:
                break
            tests = self._item_tests(model)
        return model

    def _means(self, fit: SEMFit) -> list[LatentMean]:
        """A predicted factor has none, but only an intercept."""
        structure, twins = fit.structure, self.problem.twins
        implied = structure.implied(structure.values(fit.theta), 0)
        sd = np.sqrt(np.abs(implied.covariances(structure.constant)[0].diagonal()))
        factors = {*fit.table.factors} - {row.lhs for row in fit.table.rows if row.op == "~"}
        means = []
        for row in estimates_of(fit):
            if row.op == MEAN and row.free and row.lhs in factors:
                d = row.estimate / sd[structure.position[twins.get(row.lhs, row.lhs)]]
                limits = row.lower, row.upper
                means.append(
                    LatentMean(row.lhs, row.group, row.estimate, row.se, *limits, row.p, float(d))
                )
        return means


def _steps_of(problem: SEMProblem) -> dict[str, list[Equality]]:
    """What each step adds.

    Two-valued items of like difficulty cannot tell a factor's mean from their own scales. So for a
    factor of such items the scalar step holds those equal too, as item response models do.
    """
    steps = {name: kinds for name, kinds in STEPS.items() if kinds}
    binary = {name for name, bounds in problem.bounds.items() if len(bounds) == 1}
    are_binary = [binary.issuperset(items) for items in problem.table().first_order.values()]
    if not problem.bounds:
        del steps["thresholds"]
    if are_binary and all(are_binary):
        return {"scalar": [kind for kinds in steps.values() for kind in kinds]}
    if any(are_binary):
        steps["scalar"] = [*steps["scalar"], *steps.pop("strict")]
    elif problem.options.parameterization == "delta":  # which has no residual variances
        del steps["strict"]
    return steps


def _item(row: TableRow) -> str:
    return row.rhs if row.op == "=~" else row.lhs
