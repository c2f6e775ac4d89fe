"""Reliability, and convergent and discriminant validity, from a fitted measurement model."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from latentia.engine.protocols import Floats
from latentia.models.factor.polychoric import FAR, cell_shares
from latentia.models.sem.fit import SEMFit
from latentia.models.sem.indices import implied_moments


class FactorReliability(NamedTuple):
    """``omega`` is the share of the variance of the items' sum that the factor explains, and for
    ordered items Green and Yang's (2009). ``cr`` and ``ave`` are Fornell and Larcker's (1981), from
    standardised loadings. They need items that have no other factor."""

    factor: str
    items: Sequence[str]
    omega: float
    omega_observed: float  # over the observed variance of the sum, and not the implied one
    cr: float = np.nan
    ave: float = np.nan


class Validity(NamedTuple):
    """The matrices are among the ``factors`` that items measure directly."""

    reliabilities: Sequence[FactorReliability]
    factors: Sequence[str]
    correlations: Floats
    htmt: Floats
    htmt2: Floats
    omega_total: float
    explained_common: float  # the share of the factor with the most items, where items have several


@np.errstate(all="ignore")
def validity_of(fit: SEMFit, group: int = 0) -> Validity:
    structure, table, sample = fit.structure, fit.table, fit.data.moments[group]
    implied, position = structure.implied(structure.values(fit.theta), group), structure.position
    covariances, effects = implied.covariances(structure.constant)[0], implied.effects[0]
    sd, measured = np.sqrt(covariances.diagonal()), table.first_order
    uses = [item for items in measured.values() for item in items]
    observed = sample.covariances / np.sqrt(np.outer(*[sample.covariances.diagonal()] * 2))
    units = np.where(
        np.isin(range(structure.constant), structure.ordered),
        sd[: structure.constant],
        structure.scale.spread,
    )

    def omegas(items: Sequence[str], factors: Sequence[str]) -> tuple[float, float]:
        rows, columns = ([position[name] for name in names] for names in (items, factors))
        # Without what reaches the items through another of these factors.
        loadings = (
            effects[rows][:, columns]
            @ np.linalg.inv(effects[columns][:, columns])
            / units[rows, None]
        )
        common = _sum_variance(
            fit, group, rows, loadings @ covariances[np.ix_(columns, columns)] @ loadings.T
        )
        totals = implied_moments(fit, group)[1], sample.covariances
        first, second = (
            common / _sum_variance(fit, group, rows, total[np.ix_(rows, rows)]) for total in totals
        )
        return float(first), float(second)

    def standardised(factor: str) -> Floats:
        rows = [position[item] for item in measured[factor]]
        return effects[rows, position[factor]] * sd[position[factor]] / sd[rows]

    reliabilities = []
    for factor in table.factors:
        if len(items := table.items(factor)) > 1:
            one = FactorReliability(factor, items, *omegas(items, [factor]))
            if factor in measured and all(uses.count(item) == 1 for item in items):
                loadings = standardised(factor)
                common, ave = loadings.sum() ** 2, float(np.mean(loadings**2))
                one = one._replace(cr=float(common / (common + len(items) * (1 - ave))), ave=ave)
            reliabilities.append(one)

    factors, shares = (
        [position[f] for f in measured],
        [standardised(f) @ standardised(f) for f in measured],
    )
    members = [[position[item] for item in items] for items in measured.values()]
    is_nested = len(uses) >= 2 * len(set(uses)) > 0
    return Validity(
        reliabilities,
        list(measured),
        (covariances / np.outer(sd, sd))[np.ix_(factors, factors)],
        _htmt(np.abs(observed), members, lambda r: r.mean()),
        _htmt(np.abs(observed), members, lambda r: np.exp(np.log(r).mean())),
        omegas(list(dict.fromkeys(uses)), list(measured))[0] if uses else np.nan,
        float(shares[np.argmax(list(map(len, members)))] / sum(shares)) if is_nested else np.nan,
    )


def _sum_variance(fit: SEMFit, group: int, rows: Sequence[int], covariances: Floats) -> float:
    """Of the items' sum, from covariances in standard units. Ordered items count categories."""
    structure, is_ordered = fit.structure, np.isin(rows, fit.structure.ordered)
    if not is_ordered.all():
        spread = structure.scale.spread[list(rows)]
        return np.nan if is_ordered.any() else float(spread @ covariances @ spread)
    thresholds, width = fit.data.moments[group].thresholds, np.bincount(structure.owners).max()
    own = (thresholds[structure.owners == row] for row in rows)
    cuts = np.array([np.r_[-FAR, t + 1e-12 * (t == 0), [FAR] * (width + 1 - len(t))] for t in own])
    rho, codes = np.clip(covariances, -1 + 1e-12, 1 - 1e-12)[..., None, None], np.arange(width + 1)
    variance = 0.0
    for one, its_rho in zip(cuts, rho, strict=True):
        shares = cell_shares(one[None, :, None], cuts[:, None], its_rho)[0]
        variance += (
            shares @ codes @ codes - (shares.sum(axis=2) @ codes) * (shares.sum(axis=1) @ codes)
        ).sum()
    return float(variance)


def _htmt(
    correlations: Floats, members: Sequence[Sequence[int]], average: Callable[[Floats], float]
) -> Floats:
    """The heterotrait–monotrait ratios (Henseler et al., 2015). Shared items leave none."""
    within = [
        average(correlations[np.ix_(m, m)][np.triu_indices(len(m), 1)]) if m[1:] else np.nan
        for m in members
    ]
    ratios = np.full((len(members),) * 2, np.nan)
    for (a, first), (b, second) in product(enumerate(members), repeat=2):
        if set(first).isdisjoint(second):
            ratios[a, b] = average(correlations[np.ix_(first, second)]) / np.sqrt(
                within[a] * within[b]
            )
    np.fill_diagonal(ratios, 1)
    return ratios
