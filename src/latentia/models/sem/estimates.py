"""Every row of a model with its estimate, raw and standardised, and the defined effects."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from latentia.engine.protocols import Floats
from latentia.inference.parameters import Parameter
from latentia.inference.uncertainty import Estimate, Resampled
from latentia.models.sem.fit import SEMFit
from latentia.models.sem.specification.syntax import MEAN
from latentia.models.sem.structure import COVARIANCE, SCALE, PathStructure

KINDS = {
    "=~": "loading",
    "~": "regression",
    "~~": "covariance",
    MEAN: "intercept",
    "|": "threshold",
    "~*~": "scale",
    ":=": "defined",
}


class SEMEstimate(NamedTuple):
    """A row of the model, in a group that is counted from 0. What is fixed has the error 0."""

    lhs: str
    op: str
    rhs: str
    group: int
    label: str
    free: bool
    estimate: float
    se: float
    lower: float
    upper: float
    p: float
    standardised: float
    standardised_se: float
    standardised_lower: float
    standardised_upper: float
    standardised_p: float

    @property
    def kind(self) -> str:
        return "variance" if self.op == "~~" and self.lhs == self.rhs else KINDS[self.op]

    @property
    def name(self) -> str:
        return self.lhs if self.op == ":=" else f"{self.lhs} {self.op} {self.rhs}".strip()


def estimates_of(fit: SEMFit, draws: Floats | None = None) -> list[SEMEstimate]:
    """The ``draws`` give the defined effects their errors and percentile limits."""
    structure, normal = fit.structure, fit.uncertainty
    table, count = structure.table, len(structure.table.rows)

    def quantity(theta: Floats) -> Floats:
        return raw_and_standardised(structure, theta * fit.units)

    (value, se, lower, upper), df = normal.estimate_with_df(quantity)
    is_fixed = se <= 1e-8 * np.abs(value)
    se, lower, upper = np.where(is_fixed, [0 * se, value, value], [se, lower, upper])
    with np.errstate(all="ignore"):
        p = np.where(is_fixed, np.nan, 2 * stdtr(df, -np.abs(value / se)))
    numbers = np.stack([value, se, lower, upper, p], axis=-1)
    if draws is not None and table.defined:
        numbers[:, count:] = _percentiles(structure, fit.theta, draws, fit.data.design.df)
    names = [(row.lhs, row.op, row.rhs, row.group, row.label, row.is_free) for row in table.rows]
    names += [(name, ":=", formula.text, 0, name, False) for name, formula in table.defined]
    is_shown = [row.role != "implicit" for row in table.rows] + [True] * len(table.defined)
    rows = zip(names, np.hstack(list(numbers)).tolist(), is_shown, strict=True)
    return [SEMEstimate(*name, *figures) for name, figures, shown in rows if shown]


@np.errstate(all="ignore")
def raw_and_standardised(structure: PathStructure, theta: Floats) -> Floats:
    """Shape (starts, 2, rows and then defined effects). All variables are standardised."""
    if len(theta) * structure.size**2 > 2**19 and len(theta) > 1:
        return np.concatenate(
            [raw_and_standardised(structure, part) for part in np.array_split(theta, 2)]
        )
    raw = structure.values(theta)
    standard, kind, i = np.empty_like(raw), structure.kind, structure.i
    j = np.where(kind <= COVARIANCE, structure.j, structure.constant)
    for g in structure.groups:
        implied, own = structure.implied(raw, g), structure.group == g
        variances = np.diagonal(implied.covariances(structure.constant), axis1=1, axis2=2).copy()
        variances[:, structure.constant] = 1
        sd, left = np.sqrt(variances), np.diagonal(implied.residuals, axis1=1, axis2=2)
        scales = 1 / structure.deviations(implied) if structure.table.defaults.theta else sd
        derived = np.where(kind == SCALE, scales[:, i], left[:, i])
        raw = np.where(own & structure.derived, derived, raw)
        pairs = np.where(i == j, variances[:, i], np.sqrt(np.abs(left[:, i] * left[:, j])))
        factors = np.select(
            [kind == COVARIANCE, kind == SCALE], [1 / pairs, 1 / raw], sd[:, j] / sd[:, i]
        )
        standard[:, own] = np.where(raw == 0, 0, raw * factors)[:, own]
    both = np.stack([raw, standard], axis=1)
    labelled = reversed(list(enumerate(structure.table.rows)))
    known = {row.label: both[..., r] for r, row in labelled if row.label}
    for name, formula in structure.table.defined:
        known[name] = formula(known) + np.zeros(both.shape[:2])
    return np.dstack([both, *(known[name] for name, _ in structure.table.defined)])


def sem_parameters(estimates: Iterable[SEMEstimate], has_groups: bool) -> Iterator[Parameter]:
    """For the parameter table that all models share, in which a component is a group."""
    for row in estimates:
        group = row.group + 1 if has_groups and row.op != ":=" else None
        yield Parameter(
            row.kind, group, row.lhs, row.rhs or None, row.estimate, row.se, row.lower, row.upper
        )


def explained_shares(estimates: Sequence[SEMEstimate]) -> dict[tuple[int, str], float]:
    """R², by group and variable."""
    explained = {
        row.rhs if row.op == "=~" else row.lhs for row in estimates if row.op in ("=~", "~")
    }
    variances = (row for row in estimates if row.kind == "variance" and row.lhs in explained)
    return {(row.group, row.lhs): 1 - row.standardised for row in variances}


def _percentiles(structure: PathStructure, theta: Floats, draws: Floats, df: float) -> Floats:
    count = len(structure.table.rows)
    value, drawn = (raw_and_standardised(structure, at)[..., count:] for at in (theta, draws))
    is_finite = np.isfinite(drawn).all(axis=(1, 2)) if np.isfinite(value).all() else slice(None)
    resampled = Resampled(value, drawn[is_finite], df)
    estimate: Estimate = resampled.estimate(lambda effects: effects)
    return np.stack([*estimate, resampled.p(lambda effects: effects)], axis=-1)
