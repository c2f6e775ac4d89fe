"""People's answers, checked and summarised once for every model that is fitted to them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from latentia.data.limits import FEW_VALUES, MOST_STRUCTURAL
from latentia.data.screening import screen_columns, screen_dependence
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.inference.design import Design
from latentia.messages import DataError, Finding, SettingsError
from latentia.models.indicators import Standardisation
from latentia.models.sem.estimation.discrepancy import SEMData
from latentia.models.sem.estimation.least_squares import OrdinalData
from latentia.models.sem.estimation.likelihood import NormalData, NormalMethod
from latentia.models.sem.fit import SEMFit, fitted
from latentia.models.sem.options import SEMOptions
from latentia.models.sem.specification.constraints import constrained
from latentia.models.sem.specification.syntax import MEAN, Syntax
from latentia.models.sem.specification.table import (
    Defaults,
    ParameterTable,
    Place,
    TableRow,
    needs_theta,
)

FEWEST_TOGETHER = 25  # people behind a polychoric correlation; fewer make the test far too liberal
MOST_ROW_PAIRS = 4e7  # twice the cells that correlations given predictors must visit
FEW_ANSWERS = 4  # up to which ordered items should not pass for numbers (Rhemtulla et al., 2012)
MOST_GROUPS, MOST_ORDERED, MOST_SCREENED = 30, 20, 20_000


class GroupCodes(NamedTuple):
    """Each row's group, counted from the reference."""

    codes: Integers
    labels: Sequence[str] = ("",)

    @classmethod
    def of(
        cls, texts: np.ndarray, order: Sequence[str], column: str, first: str | None
    ) -> "GroupCodes":
        """``order`` lists the ``texts`` that occur."""
        if first is not None and first not in order:
            raise SettingsError(
                "sem-reference-group", value=first, column=column, groups=list(order)
            )
        if not 2 <= len(order) <= MOST_GROUPS:
            raise DataError("sem-groups", column=column, count=len(order), most=MOST_GROUPS)
        labels = sorted(order, key=lambda label: label != first)
        return cls((texts[:, None] == np.array(labels, object)).argmax(axis=1), labels)


class SEMProblem:
    """``values`` has a column for each observed variable of ``syntax``, and no empty row.

    An ordered variable's categories end at its ``bounds``.
    """

    def __init__(
        self,
        syntax: Syntax,
        values: Floats,
        design: Design,
        options: SEMOptions,
        grouping: GroupCodes | None = None,
        twins: Mapping[str, str] = {},
        keep: Collection[float] = (),
    ) -> None:
        self.syntax, self.names, self.options, self.twins = syntax, syntax.observed, options, twins
        self.grouping, self.design = grouping or GroupCodes(np.zeros(len(values), np.intp)), design
        if len(self.names) > MOST_STRUCTURAL:
            raise SettingsError("sem-too-many", count=len(self.names), most=MOST_STRUCTURAL)
        gaps = np.isnan(values.sum(axis=0))
        self.has_gaps = bool(gaps.any())
        self.given = syntax.given if set(syntax.given).isdisjoint(options.ordered or ()) else []
        if gaps[np.isin(self.names, self.given)].any():
            self.given = []
        self._check_options()
        self.findings = self._screen(values, keep)
        self.bounds = self._bounds(values)
        self._bare_table(syntax, ())  # a mistake is refused before the long work
        self.data = self._summarised(values)

    def table(
        self,
        syntax: Syntax | None = None,
        equal: Collection[str] = (),
        partial: Collection[Place] = (),
        is_rival: bool = False,
    ) -> ParameterTable:
        """Of the model, or of another of the same variables. A rival is never `orthogonal`."""
        table = self._bare_table(syntax or self.syntax, equal, is_rival)
        table = self._with_given_moments(table)
        return constrained(table, equal, partial, self.twins) if equal else table

    def _bare_table(
        self, syntax: Syntax, equal: Collection[str], is_rival: bool = False
    ) -> ParameterTable:
        options, groups = self.options, len(self.grouping.labels)
        wants_theta = "residuals" in equal or needs_theta(syntax, self.bounds)
        if self.bounds and "residuals" in equal and options.parameterization == "delta":
            raise SettingsError("sem-delta-residuals")
        has_means = options.means or any(s.op == MEAN for s in syntax.statements)
        defaults = Defaults(
            groups,
            {name: len(bounds) for name, bounds in self.bounds.items()},
            options.parameterization == "theta" if options.parameterization else wants_theta,
            has_means
            or options.estimator != "ml"
            or self.has_gaps
            or groups > 1
            or bool(self.twins),
            bool(self.given) and set(syntax.given) == set(self.given),
            options.unit_variances,
            options.orthogonal and not is_rival,  # a bifactor model's has correlated factors
        )
        return replace(ParameterTable.of(syntax, defaults), observed=self.names)

    def fit(self, table: ParameterTable | None = None) -> SEMFit:
        return fitted(self.data, table or self.table())

    def fit_in_order(self, table: ParameterTable) -> SEMFit:
        """Fit another problem's table, whose variables may stand in another order."""
        return self.fit(replace(table, observed=self.names))

    def is_like(self, other: "SEMProblem") -> bool:
        """Whether they have the same estimator, variables and people."""
        described = [
            (
                p.options.estimator,
                p.options.wishart,
                sorted(p.names),
                sorted(p.bounds),
                sorted(p.given) if p.bounds else [],
                p.grouping.labels,
                p.design.df,
            )
            for p in (self, other)
        ]
        if described[0] != described[1]:
            return False
        order = [other.names.index(name) for name in self.names]
        return all(
            np.isclose(a.n, b.n)
            and np.allclose(a.covariances, b.covariances[np.ix_(order, order)], atol=1e-6)
            for a, b in zip(self.data.moments, other.data.moments, strict=True)
        )

    @cached_property
    def baseline(self) -> SEMFit:
        return fitted(
            self.data, self._with_given_moments(self.table().independent()), is_plain=True
        )

    def _with_given_moments(self, table: ParameterTable) -> ParameterTable:
        """Least squares fits no moment of the predictors, so they are fixed at the sample's."""
        if not (self.bounds and self.given):
            return table
        if not table.defaults.conditional:
            raise SettingsError("sem-other-predictors")

        def fixed(row: TableRow) -> TableRow:
            moments, scale = self.data.moments[row.group], self.data.scale
            i, j = (self.names.index(name or row.lhs) for name in (row.lhs, row.rhs))
            covariance = moments.covariances[i, j] * scale.spread[i] * scale.spread[j]
            return replace(
                row, value=float(covariance if row.rhs else scale.restore(moments.means)[i])
            )

        return replace(
            table, rows=[fixed(row) if row.role == "given" else row for row in table.rows]
        )

    def _check_options(self) -> None:
        options, is_ordinal = self.options, self.options.estimator == "wlsmv"
        if options.estimator == "ml" and self.design.is_complex:
            raise SettingsError("sem-design-needs-robust")
        if options.estimator == "mlm" and self.has_gaps:
            raise SettingsError("sem-needs-complete")
        if options.wishart and (options.estimator != "ml" or self.has_gaps):
            raise SettingsError("sem-wishart")
        idle = ("information",) if is_ordinal else ("ordered", "parameterization")
        for key in (key for key in idle if getattr(options, key)):
            raise SettingsError("sem-other-estimator", key=key, estimator=options.estimator)

    def _screen(self, values: Floats, keep: Collection[float]) -> list[Finding]:
        names, frequency, findings = self.names, self.design.frequency, []
        findings += screen_columns(values, names, keep, frequency)
        for g, label in enumerate(self.grouping.labels):
            rows = np.flatnonzero(self.grouping.codes == g)
            if (n := round(frequency[rows].sum())) <= len(names) + 1:
                code = "sem-small-group" if label else "sem-few-people"
                raise DataError(code, n=n, items=len(names), group=label)
            some = values[rows[:: len(rows) // MOST_SCREENED + 1]]
            if len(some) < len(rows) and not (np.fmax.reduce(some) > np.fmin.reduce(some)).all():
                some = values[rows]
            if len(alike := np.flatnonzero(~(np.fmax.reduce(some) > np.fmin.reduce(some)))):
                raise DataError("sem-constant-in-group", column=names[alike[0]], group=label)
            if self.has_gaps:
                self._require_pairs(~np.isnan(values)[rows], frequency[rows])
            doubts = screen_dependence(some, names, covariances=True)
            findings += [] if g else doubts
        return findings

    def _require_pairs(self, seen: Booleans, frequency: Floats) -> None:
        together = (seen.T * frequency) @ seen
        pair = [self.names[i] for i in divmod(int(together.argmin()), len(together))]
        if not (count := round(together.min())):
            raise DataError("sem-never-together", columns=pair)
        if self.options.estimator == "wlsmv" and count < min(FEWEST_TOGETHER, frequency.sum()):
            raise DataError("sem-rarely-together", columns=pair, count=count)

    def _bounds(self, values: Floats) -> dict[str, Floats]:
        indicators = {name for names in self.syntax.indicators.values() for name in names}
        levels = {n: np.unique(v[~np.isnan(v)]) for n, v in zip(self.names, values.T, strict=True)}
        explained = [name for name in self.names if name not in self.syntax.exogenous]
        if self.options.estimator != "wlsmv":
            counts = {n: len(levels[n]) for n in explained}
            if few := [
                n for n in explained if counts[n] <= (FEW_ANSWERS if n in indicators else 2)
            ]:
                self.findings.append(Finding("sem-few-answers", {"columns": few}))
            return {}
        ordered = self.options.ordered or [n for n in explained if len(levels[n]) <= FEW_VALUES]
        if not ordered:
            raise SettingsError("sem-none-ordered", most=FEW_VALUES)
        firsts = {self.twins.get(name, name) for name in ordered}
        bounds: dict[str, Floats] = {}
        for name in (name for name in self.names if self.twins.get(name, name) in firsts):
            if len(levels[name]) > MOST_ORDERED:
                raise DataError(
                    "sem-many-answers", column=name, count=len(levels[name]), most=MOST_ORDERED
                )
            bounds[name] = self._shared_bounds(name, values, levels)
        return bounds

    def _shared_bounds(self, name: str, values: Floats, levels: Mapping[str, Floats]) -> Floats:
        """A category that some group or occasion lacks joins its neighbour towards the middle."""
        first, labels = self.twins.get(name, name), self.grouping.labels
        alike = [other for other in self.names if self.twins.get(other, other) == first]
        every = np.unique(np.concatenate([levels[other] for other in alike]))
        given = {
            (other, label): np.isin(
                every, values[self.grouping.codes == g, self.names.index(other)]
            )
            for other in alike
            for g, label in enumerate(labels)
        }
        (kept,) = np.nonzero(np.all(list(given.values()), axis=0))
        for (column, label), is_given in given.items():
            about = {"column": column, "group": label, "values": every[~is_given].tolist()}
            if not is_given.all() and len(kept) < 2:
                raise DataError("sem-no-shared-answers", **about)
            if not is_given.all() and column == name:
                self.findings.append(
                    Finding("sem-merged-group" if label else "sem-merged-wave", about)
                )
        middle = (len(every) - 1) / 2
        last = np.where(kept[1:] + kept[:-1] < 2 * middle, kept[:-1], kept[1:] - 1)
        return (every[last] + every[last + 1]) / 2

    def _summarised(self, values: Floats) -> SEMData:
        options, codes = self.options, self.grouping.codes
        is_ordered = np.isin(self.names, list(self.bounds))
        centre, spread = np.array([(np.nanmean(v), np.nanstd(v)) for v in values.T]).T
        scale = Standardisation(np.where(is_ordered, 0, centre), np.where(is_ordered, 1, spread))
        if options.estimator == "wlsmv":
            counts = np.array([len(self.bounds.get(name, ())) for name in self.names])
            if (
                self.given
                and len(values) * (len(self.names) - len(self.given)) ** 2 > MOST_ROW_PAIRS
            ):
                raise DataError("sem-too-large", rows=len(values))
            values, given = (
                categorised(values, self.names, self.bounds),
                np.isin(self.names, self.given),
            )
            return OrdinalData(values, codes, self.design, scale, counts, given)
        usual = "observed" if self.has_gaps or options.estimator == "mlr" else "expected"
        method = NormalMethod(
            options.estimator, (options.information or usual) == "observed", options.wishart
        )
        return NormalData(values, codes, self.design, scale, method)


def categorised(values: Floats, names: Sequence[str], bounds: Mapping[str, Floats]) -> Floats:
    """With the ordered variables as codes from 0."""
    values = values.copy()
    for name, column in zip(names, values.T, strict=True):
        if name in bounds:
            column[:] = np.where(np.isnan(column), np.nan, np.searchsorted(bounds[name], column))
    return values
