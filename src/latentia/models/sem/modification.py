"""What a model would gain if fixed entries were freed: modification indices and score tests."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np

from latentia.engine.protocols import Floats
from latentia.inference.uncertainty import Test
from latentia.models.sem.estimation.discrepancy import solved
from latentia.models.sem.fit import SEMFit
from latentia.models.sem.specification.table import ParameterTable, TableRow

AT_ONCE = 250
REDUNDANT = 1e-7  # the share of its own information that the free parameters leave to an entry


class Modification(NamedTuple):
    """``mi`` is the expected drop in the unscaled χ², and ``change`` the expected estimate's."""

    lhs: str
    op: str
    rhs: str
    group: int
    mi: float
    change: float
    standardised_change: float


def modifications(fit: SEMFit) -> list[Modification]:
    """Largest first."""
    structure, candidates = fit.structure, list(_candidates(fit.table))
    if fit.df <= 0 or not candidates:
        return []
    widened, k, found = fit.discrepancy.widened(fit.theta), structure.n_parameters, []
    implied = [structure.implied(structure.values(fit.theta), g) for g in structure.groups]
    total = np.abs([group.covariances(structure.constant)[0].diagonal() for group in implied])
    left = np.abs([group.residuals[0].diagonal() for group in implied])
    inverse = solved(widened(())[1])
    for low in range(0, len(candidates), AT_ONCE):
        gradient, information = widened(some := candidates[low : low + AT_ONCE])
        own, shared = information.diagonal()[k:], information[k:, :k]
        variances = own - np.vecdot(shared @ inverse, shared)
        for c in np.flatnonzero(variances > REDUNDANT * own):
            row, change = some[c], gradient[k + c] / variances[c]
            a, b = (structure.position[name] for name in row.arrow or (row.lhs, row.rhs))
            g = row.group
            with np.errstate(all="ignore"):
                unit = total[g, a] / total[g, b] if row.arrow else 1 / (left[g, a] * left[g, b])
                numbers = change * gradient[k + c], change, change * np.sqrt(unit)
            found.append(Modification(row.lhs, row.op, row.rhs, g, *map(float, numbers)))
    return sorted(found, key=lambda one: -one.mi)


def score_tests(
    fit: SEMFit, sets: Sequence[Sequence[TableRow]], robust: bool = True
) -> list[Test | None]:
    """For each set, whether its rows could stay as they are. None where nothing would change."""
    k, extra = fit.structure.n_parameters, [row for rows in sets for row in rows]
    gradient, information = fit.discrepancy.widened(fit.theta)(extra)
    scores = fit.discrepancy.score_covariance(fit.theta, extra) if robust else None
    efficient = np.hstack([-solved(information[:k, :k], information[:k, k:]).T, np.eye(len(extra))])
    efficient /= np.sqrt(information.diagonal()[k:, None])
    tests, ends = [], np.cumsum([0, *map(len, sets)])
    for own in np.split(efficient, ends[1:-1]):
        roots, vectors = np.linalg.eigh(own @ information @ own.T)
        tested: Floats = vectors[:, roots > REDUNDANT].T @ own
        variance, score = (
            tested @ (information if scores is None else scores) @ tested.T,
            tested @ gradient,
        )
        tests.append(
            Test.of_chi_square("score", float(score @ solved(variance, score)), len(score))
            if len(score)
            else None
        )
    return tests


def _candidates(table: ParameterTable) -> Iterator[TableRow]:
    """Cross-loadings, covariances, and paths among the variables of the regressions."""
    taken = {(row.group, row.place) for row in table.rows if not row.is_absent}
    arrows = {(row.group, row.arrow) for row in table.rows if row.arrow and not row.is_absent}
    items = dict.fromkeys(item for items in table.first_order.values() for item in items)
    structural = dict.fromkeys(n for row in table.rows if row.op == "~" for n in (row.lhs, row.rhs))
    explained = [name for name in table.observed if name not in table.exogenous]
    places = [(factor, "=~", item) for factor, item in product(table.factors, items)]
    places += [
        (a, "~~", b) for names in (explained, table.factors) for a, b in combinations(names, 2)
    ]
    places += [(a, "~", b) for a, b in permutations(structural, 2) if a not in table.exogenous]
    first = [f for f in table.factors if not any(arrow and arrow[1] == f for _, arrow in arrows)]
    op = "~" if table.defaults.thresholds and table.defaults.conditional else "~~"
    places += [(factor, op, name) for factor, name in product(first, table.exogenous)]
    for group, place in product(range(table.defaults.groups), dict.fromkeys(places)):
        row = TableRow(*place, group)
        if (group, row.place) not in taken and (group, row.arrow) not in arrows:
            yield row
