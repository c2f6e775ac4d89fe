"""Predictors, outcomes and covariates of the analysed people, coded for regression."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from latentia.analyses.mixture.relations.results import WAVES, Regressor
from latentia.data.arrays import Column, numbers
from latentia.data.chunked.arrays import distinct, each, extremes, side_by_side
from latentia.data.cycles import cosine_and_sine, into_one_cycle
from latentia.data.io.cells import is_number
from latentia.data.predictors import Coding, category_name
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.inference.three_step.third_step import ThirdStep
from latentia.messages import Finding, SettingsError
from latentia.study.preparation import Prepared


@dataclass(frozen=True)
class Variable:
    """Numbers, or codes from 0 with the categories' ``levels``. Level 0 is the baseline.

    Numbers with a ``period`` lie within one cycle, and enter a regression as a cosine and a sine.
    """

    name: str
    values: Floats
    levels: list[str] | None = None
    period: float | None = None

    def in_rows(self, rows: Booleans | Integers) -> "Variable":
        return replace(self, values=self.values[rows])

    def among(self, rows: Booleans | Integers) -> "Variable":
        """The variable in some rows, without the categories that none of them has."""
        values = self.values[rows]
        if self.levels is None:
            return replace(self, values=values)
        present = distinct(values)
        codes = each(np.searchsorted, present, values)
        return Variable(self.name, codes.astype(float), [self.levels[int(i)] for i in present])

    @property
    def is_whole(self) -> bool:
        return not (self.values % 1 > 0).any()

    @property
    def matrix(self) -> Floats:
        if self.period:
            return each(cosine_and_sine, self.values, self.period)
        if self.levels is None:
            return self.values[:, None]
        return (self.values[:, None] == np.arange(1, len(self.levels))).astype(float)

    @property
    def terms(self) -> list[Regressor]:
        """What each column of `matrix` stands for."""
        if self.period:
            return [Regressor(self.name, wave) for wave in WAVES]
        if self.levels is None:
            return [Regressor(self.name)]
        return [Regressor(self.name, level, self.levels[0]) for level in self.levels[1:]]


def variables(
    prepared: Prepared,
    names: Sequence[str],
    nominal: Collection[str],
    rows: Booleans,
    frequency: Floats,
    baselines: Mapping[str, str | float],
) -> dict[str, Variable]:
    """Code the columns ``names`` among ``rows``, which stand for ``frequency`` people each."""
    chosen = chosen_baselines(prepared, nominal, baselines)
    columns = (column._replace(values=column.values[rows]) for column in prepared.columns(names))
    return {
        column.name: coded_variable(prepared, column, nominal, frequency, chosen)
        for column in columns
    }


def chosen_baselines(
    prepared: Prepared, nominal: Collection[str], baselines: Mapping[str, str | float]
) -> dict[str, str]:
    chosen = {prepared.one(selector): category_name(level) for selector, level in baselines.items()}
    for name in chosen.keys() - set(nominal):
        raise SettingsError("baseline-not-categorical", column=name)
    return chosen


def coded_variable(
    prepared: Prepared,
    column: Column,
    nominal: Collection[str],
    frequency: Floats,
    baselines: Mapping[str, str],
) -> Variable:
    if column.name not in nominal:
        values, period = numbers([column])[:, 0], column.period
        values = into_one_cycle(values, period) if period else values
        return Variable(column.name, values, period=period)
    coding = Coding.learn([column], frequency, nominal)
    codes, levels = coding.encode([column])[0][:, 0], list(coding.nominal[0].levels)
    labels = prepared.level_labels(column.name, levels)
    # Codes and scored words have a first. Of other words, the commonest is steadiest.
    in_order = column.order and prepared.settings.ratings == "scores"
    commonest = levels[int(np.argmax(coding.nominal[0].shares))]
    wanted = baselines.get(
        column.name, levels[0] if is_number(levels[0]) or in_order else commonest
    )
    if wanted not in levels + labels:
        raise SettingsError(
            "baseline-unknown", column=column.name, value=wanted, levels=labels[:12]
        )
    first = (levels + labels).index(wanted) % len(levels)
    codes = np.where(codes == first, 0, codes + (codes < first))
    return Variable(column.name, codes, [labels.pop(first), *labels])


def complete_rows(chosen: Sequence[Variable]) -> Booleans:
    return ~reduce(np.logical_or, (np.isnan(variable.values) for variable in chosen))


def matrices(completed: Sequence[Sequence[Variable]], rows: Booleans | Integers) -> list[Floats]:
    """The design matrix of each imputation in which ``rows`` have the first one's categories."""
    among = [[variable.among(rows) for variable in variables] for variables in completed]
    levels = [[variable.levels for variable in variables] for variables in among]
    alike = (one for one, own in zip(among, levels, strict=True) if own == levels[0])
    return [np.hstack([variable.matrix for variable in variables]) for variables in alike]


def regressors(chosen: Sequence[Variable], parameters_each: int, people: float) -> Floats | Finding:
    """The design matrix of variables without gaps, or why no regression can use it."""
    terms = [term.variable for variable in chosen for term in variable.terms]
    names = [variable.name for variable in chosen]
    if people <= parameters_each * (1 + len(terms)):
        return Finding("regression-too-few", {"columns": names, "rows": people})
    if flat := [variable.name for variable in chosen if _is_flat(variable)]:
        return Finding("regression-constant", {"columns": flat})
    x = side_by_side([variable.matrix for variable in chosen])
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    values, vectors = np.linalg.eigh(z.T @ z / len(x))
    if values[0] < 1e-9:
        involved = np.linalg.norm(vectors[:, values < 1e-9], axis=1) > 1e-4
        columns = list(dict.fromkeys(np.array(terms)[involved].tolist()))
        return Finding("regression-dependent", {"columns": columns})
    return x


def _is_flat(variable: Variable) -> bool:
    low, high = extremes(variable.matrix if variable.period else variable.values)
    return bool((high - low).min() < 1e-12 if variable.period else high == low)


class ComparedClasses(NamedTuple):
    classes: list[int]
    rows: Booleans
    step: ThirdStep  # of those rows, with the classes numbered anew


def compared_classes(
    step: ThirdStep, variables: Sequence[Variable], untested: Sequence[int], findings: list[Finding]
) -> ComparedClasses | None:
    """All but the ``untested`` classes and those that lack the variables; None if under two."""
    rows = complete_rows(variables)
    if not rows.any():
        return None
    present = (complete := step.take(rows)).present()
    classes = [c for c in present if c not in untested]
    if len(classes) < 2:
        return None
    if absent := [c + 1 for c in range(step.k) if c not in (*present, *untested)]:
        evidence = {"profiles": absent, "columns": [variable.name for variable in variables]}
        findings.append(Finding("class-unanswered", evidence))
    return ComparedClasses(
        classes, rows & each(np.isin, step.assigned, classes), complete.within(classes)
    )
