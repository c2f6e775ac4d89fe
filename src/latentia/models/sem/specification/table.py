"""The parameter table: every free, fixed or derived entry of a model, with lavaan's defaults."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from math import isnan
from typing import Literal

from latentia.messages import SettingsError
from latentia.models.sem.specification.expressions import Expression
from latentia.models.sem.specification.syntax import MEAN, Modifier, Statement, Syntax, unknown

# Stated: the syntax gave it a value or freed it. Derived: it follows from the others.
# Given: a moment of the predictors, which the model takes as it is. Implicit: a saturated mean.
Role = Literal["default", "stated", "derived", "given", "implicit"]
Place = tuple[str, str, str]


@dataclass(frozen=True)
class TableRow:
    """One entry. It is free without a ``value``, and free rows with the same ``tie`` are equal."""

    lhs: str
    op: str
    rhs: str = ""
    group: int = 0
    value: float | None = None
    label: str = ""
    tie: str = ""
    role: Role = "default"
    start: float | None = None

    @property
    def is_free(self) -> bool:
        return self.value is None and self.role != "derived"

    @property
    def place(self) -> Place:
        first, second = sorted((self.lhs, self.rhs)) if self.op == "~~" else (self.lhs, self.rhs)
        return first, self.op, second

    @property
    def is_variance(self) -> bool:
        return self.op == "~~" and self.lhs == self.rhs

    @property
    def arrow(self) -> tuple[str, str] | None:
        """Its source and its target, if it is a loading or a regression."""
        return {"=~": (self.lhs, self.rhs), "~": (self.rhs, self.lhs)}.get(self.op)

    @property
    def is_absent(self) -> bool:
        return self.value == 0

    def __str__(self) -> str:
        return f"{self.lhs} {self.op} {self.rhs}".strip()


@dataclass(frozen=True)
class Defaults:
    """How a table is completed.

    ``thresholds`` counts those of each ordered variable. With ``theta`` their residual variances
    are parameters, and otherwise their scales. ``conditional`` takes the predictors as given.
    """

    groups: int = 1
    thresholds: Mapping[str, int] = field(default_factory=dict)
    theta: bool = False
    means: bool = True
    conditional: bool = False
    unit_variances: bool = False
    orthogonal: bool = False


@dataclass(frozen=True)
class ParameterTable:
    observed: Sequence[str]
    factors: Sequence[str]
    exogenous: Sequence[str]
    rows: Sequence[TableRow]
    defaults: Defaults
    defined: Sequence[tuple[str, Expression]] = ()

    @classmethod
    def of(cls, syntax: Syntax, defaults: Defaults) -> "ParameterTable":
        _check(syntax, defaults)
        rows = [row for group in range(defaults.groups) for row in _rows(syntax, defaults, group)]
        labels = [row.label for row in rows if row.label]
        for name, expression in syntax.defined:
            if strange := [used for used in expression.names if used not in labels]:
                code = "sem-unknown-label" if labels else "sem-no-labels"
                raise unknown(code, strange[0], expression.line, labels)
            if name in labels:
                raise SettingsError("sem-defined-twice", name=name, line=expression.line)
            labels.append(name)
        names = syntax.observed, list(syntax.indicators), syntax.exogenous
        return cls(*names, _tied(rows, syntax.equal), defaults, syntax.defined)

    def indicators(self, factor: str) -> list[str]:
        return list(self._indicators.get(factor, ()))

    @cached_property
    def _indicators(self) -> dict[str, dict[str, None]]:
        measured: dict[str, dict[str, None]] = {}
        for row in self.rows:
            if row.op == "=~" and not row.is_absent:
                measured.setdefault(row.lhs, {})[row.rhs] = None
        return measured

    def items(self, factor: str) -> list[str]:
        """The observed variables that measure it, through other factors too."""
        names = self.indicators(factor)
        for name in names:  # which grows
            names += [lower for lower in self.indicators(name) if lower not in names]
        return [name for name in names if name in self.observed]

    @property
    def first_order(self) -> dict[str, list[str]]:
        """The factors that observed variables alone measure, with those."""
        measured = {factor: self.indicators(factor) for factor in self.factors}
        return {f: items for f, items in measured.items() if items and {*items} <= {*self.observed}}

    def independent(self) -> "ParameterTable":
        """The baseline model, in which only the observed predictors covary."""
        statements = [Statement(name, "~~", name) for name in self.observed]
        statements += [Statement(a, "~~", b) for a, b in combinations(self.exogenous, 2)]
        is_conditional = bool(self.defaults.thresholds) and self.defaults.conditional
        if is_conditional:  # as in lavaan, the ordered variables' slopes are then free too
            explained = [name for name in self.observed if name not in self.exogenous]
            statements = [Statement(y, "~", x) for y in explained for x in self.exogenous]
            statements += [Statement(a, "~~", b, ((0.0,),)) for a, b in combinations(explained, 2)]
        defaults = replace(self.defaults, theta=False, conditional=is_conditional)
        rows = [
            row
            for group in range(defaults.groups)
            for row in _rows(Syntax(statements), defaults, group)
        ]
        return ParameterTable(self.observed, [], [], rows, defaults)


def _check(syntax: Syntax, defaults: Defaults) -> None:
    arrows: dict[tuple[str, str], str] = {}
    variables, listed = {*syntax.observed, *syntax.indicators}, set()
    for s in syntax.statements:
        row, count = TableRow(s.lhs, s.op, s.rhs), defaults.thresholds.get(s.lhs, 0)
        about = {"line": s.line, "text": str(row)}
        labels = [label for modifier in s.modifiers for label in modifier if label in variables]
        if s.op == "~" and labels:
            raise SettingsError("sem-variable-as-label", name=labels[0], other=s.rhs, line=s.line)
        if row.arrow and not s.modifiers and (s.lhs, s.rhs, s.line) in listed:
            raise SettingsError("sem-listed-twice", name=s.rhs, line=s.line)
        listed |= set() if s.modifiers else {(s.lhs, s.rhs, s.line)}
        if row.arrow and s.lhs == s.rhs:
            raise SettingsError("sem-own-indicator", name=s.lhs, **about)
        if row.arrow and arrows.setdefault(row.arrow, s.op) != s.op:
            raise SettingsError("sem-twice", **about)
        if s.op in ("|", "~*~") and not count:
            raise SettingsError("sem-not-ordered", name=s.lhs, **about)
        if s.op == "|" and s.rhs not in [f"t{c + 1}" for c in range(count)]:
            raise SettingsError("sem-threshold", name=s.lhs, count=count, **about)
        is_derived = s.op == "~*~" if defaults.theta else bool(count) and row.is_variance
        if (is_derived and s.modifiers) or (s.op == "~*~" and s.lhs != s.rhs):
            raise SettingsError("sem-parameterization", **about)
        if any(len(one) not in (0, 1, defaults.groups) for one in (*s.modifiers, s.start)):
            raise SettingsError("sem-group-count", groups=defaults.groups, **about)


def _rows(syntax: Syntax, defaults: Defaults, group: int) -> list[TableRow]:
    usual = {row.place: replace(row, group=group) for row in _default_rows(syntax, defaults)}
    rows: dict[Place, TableRow] = {}
    for s in syntax.statements:
        free = TableRow(s.lhs, s.op, s.rhs, group)
        row = rows.get(free.place)
        if row is None:
            row = usual.get(free.place, free)
            # To name a mean or a covariance frees it. A marker or a unit variance stays fixed.
            is_kept = s.op in ("=~", "~*~") or (
                row.is_variance and _is_scale(row, syntax, defaults)
            )
            row = row if is_kept else replace(free, role="stated")
        for modifier in s.modifiers:
            row = _modified(row, _of_group(modifier, group), s)
        if s.start:
            row = replace(row, start=_of_group(s.start, group))
        rows[free.place] = row
    return [*rows.values(), *(row for place, row in usual.items() if place not in rows)]


def _is_scale(variance: TableRow, syntax: Syntax, defaults: Defaults) -> bool:
    return variance.lhs in defaults.thresholds or variance.lhs in syntax.indicators


def _of_group(modifier: Modifier, group: int) -> float | str:
    return modifier[group if modifier[1:] else 0]


def _modified(row: TableRow, modifier: float | str, statement: Statement) -> TableRow:
    if isinstance(modifier, str):
        if row.label not in ("", modifier):
            raise SettingsError("sem-twice", line=statement.line, text=str(row))
        return replace(row, label=modifier, tie=modifier)
    value = None if isnan(modifier) else modifier
    if row.role == "stated" and row.value not in (None, value):
        raise SettingsError("sem-twice", line=statement.line, text=str(row))
    return replace(row, value=value, role="stated")


def _default_rows(syntax: Syntax, defaults: Defaults) -> Iterator[TableRow]:
    measured, observed, exogenous = syntax.indicators, syntax.observed, syntax.exogenous
    ordered, explained = defaults.thresholds, syntax.explained
    given = exogenous if defaults.conditional else []
    if not defaults.unit_variances:
        yield from (TableRow(factor, "=~", names[0], value=1) for factor, names in measured.items())
    for name, count in ordered.items():
        yield from (TableRow(name, "|", f"t{c + 1}") for c in range(count))

    uses = [name for names in measured.values() for name in names]
    alone = {names[0] for names in measured.values() if not names[1:] and uses.count(names[0]) == 1}
    for name in observed:
        if name in ordered:
            fixed, derived = ("~~", "~*~") if defaults.theta else ("~*~", "~~")
            yield TableRow(name, fixed, name, value=1)
            yield TableRow(name, derived, name, role="derived")
        else:
            role = "given" if name in given else "default"
            yield TableRow(name, "~~", name, value=0 if name in alone else None, role=role)
    unit = 1 if defaults.unit_variances else None
    yield from (TableRow(factor, "~~", factor, value=unit) for factor in measured)

    # Those that nothing explains covary, as do the residuals of those that explain nothing.
    predictors = {s.rhs for s in syntax.statements if s.op == "~"}
    predicted = dict.fromkeys(s.lhs for s in syntax.statements if s.op == "~")
    first = [factor for factor in measured if factor not in explained]
    last = [name for name in predicted if name not in predictors and name not in uses]
    for a, b in (*combinations(first, 2), *combinations(last, 2)):
        is_zero = defaults.orthogonal and a in measured and b in measured
        yield TableRow(a, "~~", b, value=0 if is_zero else None)
    role: Role = "given" if given else "default"
    yield from (TableRow(a, "~~", b, role=role) for a, b in combinations(exogenous, 2))

    shown: Role = "default" if defaults.means else "implicit"
    for name in observed:
        role = "given" if name in given and defaults.means else shown
        yield TableRow(name, MEAN, value=0 if name in ordered else None, role=role)
    yield from (TableRow(factor, MEAN, value=0, role=shown) for factor in measured)


def _tied(rows: list[TableRow], equalities: Sequence[Statement]) -> list[TableRow]:
    """Join the labels that are said to be equal. Where one of them is fixed, all are."""
    ties = {row.label: row.label for row in rows if row.label}
    numbers: dict[str, float] = {}
    for s in equalities:
        other = s.modifiers[0][0]
        for label in (s.lhs, other):
            if isinstance(label, str) and label not in ties:
                raise unknown(
                    "sem-unknown-label" if ties else "sem-no-labels", label, s.line, [*ties]
                )
        if isinstance(other, str):
            ties = {k: ties[s.lhs] if tie == ties[other] else tie for k, tie in ties.items()}
        elif not isnan(other):
            numbers[s.lhs] = other
    values: dict[str, float] = {}
    stated = [(row.label, row.value) for row in rows if row.label and row.value is not None]
    for label, value in (*stated, *numbers.items()):
        if values.setdefault(ties[label], value) != value:
            raise SettingsError("sem-label-values", name=label)
    return [
        replace(row, tie=ties[row.label], value=values.get(ties[row.label])) if row.label else row
        for row in rows
    ]


def needs_theta(syntax: Syntax, ordered: Collection[str]) -> bool:
    """Whether it says something of an ordered variable's residual variance."""
    variances = (s for s in syntax.statements if s.op == "~~" and s.lhs == s.rhs)
    return any(s.lhs in ordered and s.modifiers for s in variances)
