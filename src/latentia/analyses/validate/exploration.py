"""The exploratory half: who is in it, and whether its factors are the intended scales."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from latentia.analyses.factors.estimator import Extractions, rotating
from latentia.analyses.factors.evidence import adequacy_of, count_factors
from latentia.analyses.factors.number import PEOPLE_PER_ITEM
from latentia.analyses.factors.settings import FactorSettings
from latentia.engine.protocols import Booleans, Floats
from latentia.inference.design import Design
from latentia.messages import Finding, FitError
from latentia.models.factor.adequacy import Adequacy
from latentia.models.factor.items import Items

FEWEST_IN_HALF = 150
SALIENT = 0.4


@dataclass(frozen=True)
class Exploration:
    """The ``loadings`` have a column for the factor that is most like each scale.

    Parallel analysis ``suggested`` a count, of which fewer may be ``supported``, for a ``reason``.
    """

    n: int
    adequacy: Adequacy
    eigenvalues: Floats
    random: Floats
    suggested: int
    supported: int
    reason: str
    loadings: Floats
    communalities: Floats
    explained: float
    misplaced: Sequence[str]  # load most on another scale's factor
    weak: Sequence[str]
    crossed: Sequence[str]


def exploratory_half(
    values: Floats, design: Design, wanted: bool | None, seed: int
) -> Booleans | None:
    """At random, with clusters whole, and whatever the order of the rows. None for no split."""
    if wanted is False or (
        wanted is None and len(values) < 2 * max(FEWEST_IN_HALF, PEOPLE_PER_ITEM * values.shape[1])
    ):
        return None
    unit = np.lexsort(np.nan_to_num(values, nan=np.inf).T).argsort()
    if design.cluster is not None:
        unit = design.units
    order = np.random.default_rng(seed).permutation(unit.max() + 1)
    sizes = np.bincount(unit)[order]
    half = np.isin(unit, order[sizes.cumsum() - sizes / 2 < len(values) / 2])
    do_vary = all(
        (np.fmax.reduce(rows) > np.fmin.reduce(rows)).all()
        for rows in (values[half], values[~half])
    )
    return half if do_vary or wanted else None


def explore(
    values: Floats,
    design: Design,
    scales: Mapping[str, Sequence[str]],
    is_ordinal: bool,
    seed: int,
    findings: list[Finding],
) -> Exploration | None:
    """With as many factors as scales, by maximum likelihood and oblimin."""
    names, own = (
        [i for items in scales.values() for i in items],
        np.repeat(range(len(scales)), list(map(len, scales.values()))),
    )
    items = Items(names, values, design.weights, design)
    settings = FactorSettings(
        indicators=names, correlations="polychoric" if is_ordinal else "pearson", seed=seed
    )
    try:
        evidence = count_factors(Extractions(items, settings))
        model = rotating(settings, len(scales), None).fit_items(items)
    except FitError:
        findings.append(Finding("validate-unexplored"))
        return None
    findings += model.findings_
    members = np.eye(len(scales))[own]
    loadings = model.loadings_[
        :, scipy.optimize.linear_sum_assignment(members.T @ model.loadings_**2, maximize=True)[1]
    ]
    loadings *= np.where((members * loadings).sum(axis=0) < 0, -1, 1)
    sizes = np.abs(loadings).round(3)
    is_misplaced, is_salient = sizes.argmax(axis=1) != own, sizes >= SALIENT
    flags = (
        is_misplaced,
        ~is_misplaced & ~is_salient.any(axis=1),
        ~is_misplaced & (is_salient.sum(axis=1) > 1),
    )
    parallel = evidence.parallel
    return Exploration(
        round(design.n),
        adequacy_of(items),
        parallel.eigenvalues,
        parallel.random,
        parallel.suggested,
        evidence.supported,
        evidence.reason,
        loadings,
        model.communalities_,
        float(model.communalities_.mean()),
        *(np.array(names, object)[flag].tolist() for flag in flags),
    )
