"""Parameters held equal across groups or occasions, and what that sets free.

Ordered items are identified as in Wu and Estabrook (2016): equal thresholds free the other groups'
intercepts and scales, and equal intercepts then free their factor means.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from latentia.messages import SettingsError
from latentia.models.sem.options import Equality
from latentia.models.sem.specification.syntax import MEAN, Statement, Syntax, parse, unknown
from latentia.models.sem.specification.table import ParameterTable, Place, TableRow

Twins = Mapping[str, str]  # for the factors and items of later occasions, those of the first


def equality_of(row: TableRow, table: ParameterTable) -> Equality | None:
    is_latent = row.lhs in table.factors
    if row.lhs in table.exogenous or row.role == "derived":
        return None
    if row.op == MEAN:
        return "means" if is_latent else "intercepts"
    if row.is_variance:
        return "lv.variances" if is_latent else "residuals"
    if row.op == "~~":
        return "lv.covariances" if is_latent else "residual.covariances"
    kinds: dict[str, Equality] = {"|": "thresholds", "=~": "loadings", "~": "regressions"}
    return kinds.get(row.op)


def first_place(row: TableRow, twins: Twins) -> Place:
    """Where the row stands in the first occasion. One that spans occasions has no other place."""
    if (
        row.op in ("~", "~~")
        and len({_occasion(n, twins) for n in (row.lhs, row.rhs)} - {None}) > 1
    ):
        return row.place
    return TableRow(twins.get(row.lhs, row.lhs), row.op, twins.get(row.rhs, row.rhs)).place


def is_later(row: TableRow, twins: Twins) -> bool:
    return row.group > 0 or (bool(twins) and first_place(row, twins) != row.place)


def _occasion(name: str, twins: Twins) -> int | None:
    if name not in twins:
        return 0 if name in twins.values() else None
    return 1 + [other for other, first in twins.items() if first == twins[name]].index(name)


def constrained(
    table: ParameterTable,
    equal: Collection[str],
    partial: Collection[Place] = (),
    twins: Mapping[str, str] = {},
) -> ParameterTable:
    """With the ``equal`` kinds of parameter as in the first group, but for the ``partial`` ones."""
    first = {row.place: row for row in table.rows if not is_later(row, twins)}
    ties: dict[Place, str] = {}
    released = _released(table, equal, partial, twins)
    rows = []
    for row in table.rows:
        place = first_place(row, twins)
        if is_later(row, twins) and place in first:
            model, is_equal = first[place], equality_of(row, table) in equal
            if is_equal and place not in partial and (row.is_free or row.role == "default"):
                tie = ties.setdefault(place, model.tie or " ".join(place))
                row = replace(row, value=model.value, tie=tie)
            elif row.role == "default" and (place in released or (is_equal and row.op == "=~")):
                row = replace(row, value=None)
        rows.append(row)
    rows = [r if is_later(r, twins) else replace(r, tie=ties.get(r.place, r.tie)) for r in rows]
    return replace(table, rows=rows)


def _released(
    table: ParameterTable, equal: Collection[str], partial: Collection[Place], twins: Twins
) -> set[Place]:
    """What is fixed only to identify a group on its own, and need not be any longer."""
    measured, counts = table.first_order, table.defaults.thresholds
    places: set[Place] = set()
    if "loadings" in equal and table.defaults.unit_variances:
        places |= {(factor, "~~", factor) for factor in table.factors}
    if "intercepts" in equal:
        places |= {(factor, MEAN, "") for factor in measured}
    # Without equal intercepts, a factor of two-valued items needs one of them to set its scale.
    pivots = [items[0] for items in measured.values() if all(counts.get(i) == 1 for i in items)]
    for name, count in counts.items():
        if "thresholds" in equal and name not in twins and (name, "|", "t1") not in partial:
            places.add((name, MEAN, ""))
            has_scale = "loadings" in equal and ("intercepts" in equal or name not in pivots)
            if count > 1 or has_scale:
                places.add((name, "~~" if table.defaults.theta else "~*~", name))
    return places


def places_of(partial: Sequence[str], table: ParameterTable, twins: Twins) -> set[Place]:
    """Of formulas such as ``x3 ~ 1``. An item's thresholds go together."""
    formulas, places = [partial] if isinstance(partial, str) else partial, set()
    for statement in parse("\n".join(formulas)).statements if formulas else ():
        named = TableRow(statement.lhs, statement.op, statement.rhs)
        if named.place not in {row.place for row in table.rows}:
            raise unknown("sem-unknown-partial", str(named), 0, list(map(str, table.rows)))
        alike = (r for r in table.rows if r.op == named.op == "|" and r.lhs == named.lhs)
        places |= {first_place(row, twins) for row in (named, *alike)}
    return places


def twins_of(syntax: Syntax, repeated: Sequence[Sequence[str]]) -> dict[str, str]:
    """Each set of ``repeated`` factors is one trait over time, whose items match by position."""
    measured, twins = syntax.indicators, {}
    for factors in repeated:
        if strange := [name for name in factors if name not in measured]:
            raise unknown("sem-unknown-factor", strange[0], 0, [*measured] or [""])
        first, *later = factors
        items = [item for factor in factors for item in measured[factor]]
        if not later or len({*items}) < len(items) or len({len(measured[f]) for f in factors}) > 1:
            raise SettingsError("sem-repeated-items", factors=list(factors))
        for factor in later:
            twins |= {factor: first, **dict(zip(measured[factor], measured[first], strict=True))}
    return twins


def with_lagged_residuals(syntax: Syntax, twins: Twins) -> Syntax:
    """What is peculiar to an item lasts, so its residuals covary over the occasions."""
    occasions: dict[str, list[str]] = {}
    for name in syntax.observed:
        occasions.setdefault(twins.get(name, name), []).append(name)
    pairs = (pair for names in occasions.values() for pair in combinations(names, 2))
    return replace(
        syntax, statements=[*syntax.statements, *(Statement(a, "~~", b) for a, b in pairs)]
    )
