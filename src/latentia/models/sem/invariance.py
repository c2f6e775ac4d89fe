"""Whether a measurement holds alike in groups or over time, and which items keep it from that."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from latentia.messages import Finding, FitError
from latentia.models.sem.estimates import estimates_of
from latentia.models.sem.fit import ModelTest, SEMFit
from latentia.models.sem.indices import SEMIndices, Version, indices_of
from latentia.models.sem.modification import score_tests
from latentia.models.sem.options import Equality
from latentia.models.sem.problem import SEMProblem
from latentia.models.sem.specification.constraints import equality_of, first_place, is_later
from latentia.models.sem.specification.syntax import MEAN
from latentia.models.sem.specification.table import Place, Row

ADDED: dict[str, Equality] = {
    "thresholds": "thresholds",
    "metric": "loadings",
    "scalar": "intercepts",
    "strict": "residuals",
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


class _Model(NamedTuple):
    fit: SEMFit
    step: InvarianceStep
    partial: frozenset[Place]


class InvarianceSearch:
    """``retained`` is the most constrained model that holds, short of the strict one. It is that of
    ``step``, with the ``partial`` places free."""

    def __init__(
        self, problem: SEMProblem, partial: Collection[Place], progress: Callable[[int, int], None]
    ) -> None:
        self.problem, self.findings = problem, list[Finding]()
        self._names = [name for name in ADDED if name != "thresholds" or problem.bounds]
        self._stated = frozenset(partial)
        before = held = self._model("configural", self._stated, None)
        self._version: Version = "scaled" if problem.bounds else held.step.indices.version
        self.retained, steps, partials, items = held.fit, [held.step], [], []
        self.step, self.partial = "configural", self._stated
        level, freed, means, goes_on = "configural", (), [], True
        for done, name in enumerate(self._names):
            progress(done, len(self._names))
            try:
                whole = model = self._model(name, self._stated, before)
                if goes_on and held is not before:
                    model = self._model(name, held.partial, held)
            except FitError:
                self.findings.append(Finding("invariance-unfitted", {"step": name}))
                break
            if whole.fit.df > before.fit.df:
                steps.append(whole.step)
            if goes_on and model.fit.df > held.fit.df:
                items += (tests := self._item_tests(model))
                model = self._mended(model, held, tests)
                partials += [] if model is whole else [model.step]
                goes_on = model.step.verdict != "fails"
                if goes_on:
                    level, freed = name, model.step.freed
            if goes_on and name != "strict":
                self.retained, self.step, self.partial = model.fit, name, model.partial
                means = self._means(model.fit) if name == "scalar" else []
            before, held = whole, model
        progress(1, 1)
        self.record = Invariance([*steps, *partials], items, level, freed, means, self._version)

    def equalities(self, name: str) -> list[Equality]:
        return (
            [ADDED[step] for step in self._names[: self._names.index(name) + 1]]
            if name in ADDED
            else []
        )

    def _model(self, name: str, partial: frozenset[Place], wider: _Model | None) -> _Model:
        problem, equal = self.problem, self.equalities(name)
        fit = problem.fit(table := problem.table(equal=equal, partial=partial))
        indices, is_proper = indices_of(fit, problem.baseline), not fit.improprieties
        rows = (
            row for row in table.rows if row.place in partial and equality_of(row, table) in equal
        )
        freed = list(dict.fromkeys(map(_item, rows)))
        if wider is None or fit.df <= wider.fit.df:
            return _Model(fit, InvarianceStep(name, freed, indices, is_proper), partial)
        test, own, other = (
            fit.against(wider.fit),
            indices.of(self._version),
            wider.step.indices.of(self._version),
        )
        # Where chance is large, so is the scaling, and the misfit is what is left after both.
        scaling = 1 if problem.bounds or np.isnan(test.scaling) else test.scaling
        excess = max(test.scaled - test.df, 0) * scaling * len(problem.grouping.labels)
        changes = (
            own.cfi - other.cfi,
            own.rmsea - other.rmsea,
            float(np.sqrt(excess / test.df / problem.design.n)),
        )
        drop, rise, size = (round(change, 3) for change in changes)
        is_worse = drop < -CFI_DROP or rise > RMSEA_RISE or size > OWN_RMSEA
        verdict: Verdict = "holds" if not test.p < ALPHA else "fails" if is_worse else "slight"
        step = InvarianceStep(
            name, freed, indices, is_proper, test, *changes, verdict, partial != self._stated
        )
        return _Model(fit, step, partial)

    def _item_tests(self, model: _Model) -> list[ItemDifference]:
        """The largest difference first."""
        table, twins, name = model.fit.table, self.problem.twins, model.step.step
        sets: dict[str, list[Row]] = {}
        for row in table.rows:
            place = first_place(row, twins)
            is_held = equality_of(row, table) == ADDED[name] and place not in model.partial
            if is_held and is_later(row, twins) and not (row.op == "=~" and row.is_absent):
                sets.setdefault(_item(Row(*place)), []).append(row)
        tested = zip(sets, score_tests(model.fit, list(sets.values())) if sets else [], strict=True)
        tests = sorted(
            ((t.p, -t.chi_square, item, t) for item, t in tested if t), key=lambda t: t[:2]
        )
        return [
            ItemDifference(name, item, t.chi_square, t.df, p, min(p * len(tests), 1))
            for p, _, item, t in tests
        ]

    def _mended(self, model: _Model, wider: _Model, tests: Sequence[ItemDifference]) -> _Model:
        """Free the worst item in turn, while each factor keeps two items and half of them."""
        table, name = model.fit.table, model.step.step
        later = {ADDED[step] for step in self._names[self._names.index(name) :]}
        while model.step.verdict == "fails" and tests and tests[0].adjusted < ALPHA:
            freed = {*model.step.freed, tests[0].item}
            measured = map(table.indicators, table.factors)
            if any(
                freed & {*items} and len({*items} - freed) < max(2, len(items) / 2)
                for items in measured
            ):
                break
            # Equal intercepts say nothing of an item whose loadings differ, and so on.
            rows = (
                r
                for r in table.rows
                if _item(r) == tests[0].item and equality_of(r, table) in later
            )
            try:
                model = self._model(name, model.partial | {row.place for row in rows}, wider)
            except FitError:
                break
            tests = self._item_tests(model)
        return model

    def _means(self, fit: SEMFit) -> list[LatentMean]:
        structure, twins = fit.structure, self.problem.twins
        variances = (
            structure.implied(structure.values(fit.theta), 0)
            .covariances(structure.constant)[0]
            .diagonal()
        )
        predicted = {
            row.lhs for row in fit.table.rows if row.op == "~"
        }  # whose intercepts are no means
        return [
            LatentMean(
                row.lhs,
                row.group,
                row.estimate,
                row.se,
                row.lower,
                row.upper,
                row.p,
                row.estimate / sd,
            )
            for row in estimates_of(fit)
            if row.op == MEAN
            and row.free
            and row.lhs in fit.table.factors
            and row.lhs not in predicted
            for sd in [
                float(np.sqrt(abs(variances[structure.position[twins.get(row.lhs, row.lhs)]])))
            ]
        ]


def _item(row: Row) -> str:
    return row.rhs if row.op == "=~" else row.lhs
