"""From the prepared table to the numbers, dummies and groups of a structural model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from latentia.analyses.mixture.relations.background import Variable, variables
from latentia.analyses.mixture.relations.results import Regressor
from latentia.analyses.sem.scoring import add_scores
from latentia.data.predictors import category_name
from latentia.engine.protocols import Booleans, Floats
from latentia.inference.design import Design
from latentia.messages import DataError, Finding, SettingsError
from latentia.models.sem.estimator import SEM
from latentia.models.sem.problem import MOST_GROUPS, GroupCodes, SEMProblem
from latentia.models.sem.specification.syntax import Syntax
from latentia.study.description import describe_sample
from latentia.study.preparation import Prepared, RecordT
from latentia.study.records import SampleDescription
from latentia.study.results import Results
from latentia.study.roles import use_as_groups
from latentia.study.scoring import ScoreSheet, real_codes


class SEMVariables:
    """``columns`` has all rows of each observed variable. A predictor's categories are dummies,
    which ``terms`` explains, and an item that a scale reverses is reversed here too."""

    def __init__(
        self,
        prepared: Prepared,
        explained: Sequence[str],
        predictors: Sequence[str] = (),
        group: str | None = None,
        baselines: Mapping[str, str | float] = {},
        required: Collection[str] = (),
    ) -> None:
        self.prepared, self.group = prepared, group and prepared.one(group)
        if self.group in (*explained, *predictors):
            raise SettingsError("sem-group-in-model", column=self.group)
        values, rows = prepared.answers(explained)
        scales = sorted(
            prepared.scales, key=lambda scale: -len(scale.items)
        )  # a subscale's key wins
        keyed = {item: k for s in scales for item, k in zip(s.items, s.keyed.T, strict=True)}
        self.reflections = {
            name: float(np.nanmax(keyed[name] + column))
            for name, column in zip(explained, values.T, strict=True)
            if not np.array_equal(keyed.get(name, column), column, equal_nan=True)
        }
        self.columns = {
            name: self.reflections[name] - column if name in self.reflections else column
            for name, column in zip(explained, values.T, strict=True)
        }
        self.terms: dict[str, Regressor] = {}
        self.dummies: dict[str, tuple[str, list[str], str]] = {}
        nominal = prepared.categorical(predictors, rows) if predictors else set()
        if self.group:
            use_as_groups(prepared, self.group, rows)
            if (count := prepared.table[self.group][rows].nunique()) not in range(
                2, MOST_GROUPS + 1
            ):
                raise DataError("sem-groups", column=self.group, count=count, most=MOST_GROUPS)
        others = [*predictors, *filter(None, [self.group])]
        coded = variables(
            prepared, others, {*nominal, self.group or ""}, rows, prepared.people[rows], baselines
        )
        for name in predictors:
            self._add_predictor(coded[name], rows)

        self._codes, self.group_labels, self._levels = np.zeros(len(rows)), [], [""]
        if self.group:
            self._codes = _in_all_rows(coded[self.group].values, rows)
            self.group_labels, self._levels = (
                coded[self.group].levels or [],
                self._raw_levels(coded[self.group], rows),
            )
        needed = (self.columns[own] for name in required for own in self.standing_for(name))
        is_usable = ~np.isnan(self._codes + sum(needed))
        if dropped := round(prepared.people[rows & ~is_usable].sum()):
            prepared.findings.append(Finding("sem-rows-dropped", {"count": dropped}))
        if not (rows & is_usable).any():
            raise DataError("sem-few-people", n=0, items=len(self.columns))
        self.design, self.used = prepared.design(rows & is_usable)

    def values(self, names: Sequence[str]) -> Floats:
        return np.column_stack([self.columns[name] for name in names])

    def standing_for(self, name: str) -> list[str]:
        """A predictor's dummies, or else itself."""
        return [dummy for dummy, term in self.terms.items() if term.variable == name] or [name]

    def with_dummies(self, syntax: Syntax) -> Syntax:
        """Several categories can share no label and no value."""
        statements = []
        for s in syntax.statements:
            firsts, seconds = self.standing_for(s.lhs), self.standing_for(s.rhs)
            if (firsts[1:] or seconds[1:]) and (s.modifiers or s.lhs == s.rhs):
                raise SettingsError(
                    "sem-labelled-categories", line=s.line, column=s.rhs if seconds[1:] else s.lhs
                )
            statements += [replace(s, lhs=lhs, rhs=rhs) for lhs in firsts for rhs in seconds]
        return replace(syntax, statements=statements)

    def problem(self, model: SEM, syntax: Syntax, among: Booleans | None = None) -> SEMProblem:
        """Of the rows that are used, or of those ``among`` them. By group, if the model has one."""
        rows = np.flatnonzero(self.used)[slice(None) if among is None else among]
        design: Design = self.design if among is None else self.design.take(among)
        grouping = (
            GroupCodes(self._codes[rows].astype(np.intp), self.group_labels)
            if model.group
            else None
        )
        return model.problem_of(syntax, self.values(syntax.observed)[rows], design, grouping)

    def described(self, names: Sequence[str]) -> SampleDescription:
        """Those of ``names`` that are no categories, among the rows that are used."""
        categories = {term.variable for term in self.terms.values()}
        numeric = [name for name in names if name not in categories]
        return describe_sample(self.prepared, numeric, self.used, self.design, self.reflections)

    def equip(self, model: SEM, scoring: str = "regression") -> None:
        """With all that it takes to score new people."""
        values, scale = self.values(model.observed_)[self.used], model.scale_
        keep = real_codes(self.prepared.settings.keep, values.T, scale.centre, scale.spread)
        model.recipe_ = self.prepared.recipe(scoring=scoring).stating(keep=keep)
        model.reflections_, model.dummies_ = self.reflections, self.dummies
        model.groups_ = self._levels if model.group else []

    def results(
        self, record: RecordT, roles: Mapping[str, Sequence[str]], model: SEM
    ) -> Results[RecordT, Any]:
        values, grouping = (
            self.values(model.observed_),
            {"grouping": [self.group]} if self.group else {},
        )
        kept = {
            "scores": self._scores(model),
            "variables": pd.DataFrame(values[self.used], columns=model.observed_),
        }
        return self.prepared.results(
            record, {**roles, **grouping}, values, self.used, model=model, **kept
        )

    def _scores(self, model: SEM) -> pd.DataFrame:
        """Every row of the file, with its scales and factor scores."""
        sheet, prepared = ScoreSheet(self.prepared.original, self.prepared.added), self.prepared
        groups = np.where(self.used, np.nan_to_num(self._codes) if model.group else 0, -1).astype(
            np.intp
        )
        add_scores(sheet, model, self.values(model.observed_), groups, prepared.settings.lang)
        return sheet.table()

    def _add_predictor(self, variable: Variable, rows: Booleans) -> None:
        if variable.levels is None:
            self.columns[variable.name] = _in_all_rows(variable.values, rows)
            return
        levels = self._raw_levels(variable, rows)
        for code, term in enumerate(variable.terms, 1):
            name = f"{variable.name}={term.level}" if levels[2:] else variable.name
            dummy = np.where(np.isnan(variable.values), np.nan, variable.values == code)
            self.columns[name], self.terms[name] = _in_all_rows(dummy, rows), term
            self.dummies[name] = variable.name, levels, levels[code]

    def _raw_levels(self, variable: Variable, rows: Booleans) -> list[str]:
        """As a new file would hold them, and not their labels."""
        cells = self.prepared.table[variable.name].to_numpy()[rows]
        return [
            category_name(cells[(variable.values == c).argmax()])
            for c in range(len(variable.levels or ()))
        ]


def _in_all_rows(values: Floats, rows: Booleans) -> Floats:
    spread = np.full(len(rows), np.nan)
    spread[rows] = values
    return spread
