"""Starting values, from a composite of its indicators in each factor's place."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from latentia.engine.protocols import Floats
from latentia.models.sem.estimation.discrepancy import SampleMoments
from latentia.models.sem.specification.syntax import MEAN
from latentia.models.sem.specification.table import TableRow
from latentia.models.sem.structure import COVARIANCE, PATH, THRESHOLD, PathStructure

SHRINK = 0.8  # of the composites' correlations


def first_starts(structure: PathStructure, moments: Sequence[SampleMoments]) -> Floats:
    """The best guess, and the same without covariances in case those are too much."""
    table, spread = structure.table, structure.scale.spread.copy()
    unit = np.sqrt(2) if table.defaults.theta else 1.0  # the residual is then half the variance
    spread[structure.ordered] = unit
    pooled = np.average([m.covariances for m in moments], axis=0, weights=[m.n for m in moments])
    values = np.zeros(len(table.rows))
    for g in structure.groups:
        (members,) = np.nonzero(structure.group == g)
        rows = [table.rows[r] for r in members]
        guessed = _guesses(structure, rows, pooled * np.outer(spread, spread))
        values[members] = [guessed.get(row.place, float(row.op == "~*~")) for row in rows]
        (cuts,) = np.nonzero([row.op == "|" for row in rows])
        values[members[cuts]] = unit * moments[g].thresholds[structure.j[members[cuts]]]
    values = np.array(
        [v if row.start is None else row.start for row, v in zip(table.rows, values, strict=True)]
    )
    bare = values * ((structure.kind != COVARIANCE) | (structure.i == structure.j))
    starts = with_means(
        structure, np.array([structure.pack(values), structure.pack(bare)]), moments
    )
    # Predictors that are far from zero move the means of ordered variables, and their thresholds.
    values, is_cut = structure.values(starts), structure.kind == THRESHOLD
    for g in structure.groups if is_cut.any() else ():
        rows, means = (
            is_cut & (structure.group == g),
            structure.implied(values, g).seen_moments[..., -1],
        )
        values[:, rows] += np.nan_to_num(means[:, structure.i[rows]])
    return np.array([structure.pack(start) for start in values])


def scattered(
    structure: PathStructure, start: Floats, count: int, size: float, seed: int = 0
) -> Floats:
    """Starts around ``start``. Beyond a ``size`` of a half, some loadings change their sign."""
    rng, values = np.random.default_rng(seed), structure.values(start[None])[0]
    covariances = [
        structure.implied(values[None], g).covariances(structure.constant)[0]
        for g in structure.groups
    ]
    sd = np.sqrt(np.abs(np.diagonal(covariances, axis1=1, axis2=2)))
    i, j = (sd[structure.group, side % structure.size] for side in (structure.i, structure.j))
    is_path = (structure.kind == PATH) & (structure.j != structure.constant)
    is_pair = (structure.kind == COVARIANCE) & (structure.i != structure.j)
    reach = is_path * i / np.where(j > 0, j, np.inf) + is_pair * i * j / structure.size
    noise = size * rng.uniform(-1, 1, (2, count, len(values)))
    return np.array([structure.pack(row) for row in values * (1 + noise[0] / 2) + reach * noise[1]])


def with_means(
    structure: PathStructure, starts: Floats, moments: Sequence[SampleMoments]
) -> Floats:
    """The means are linear in the intercepts, so least squares gives those."""
    rows = [row.op == MEAN and row.is_free for row in structure.table.rows]
    intercepts, starts = np.unique(structure.parameter[rows]), starts.copy()
    for start in starts if len(intercepts) else ():
        values, slopes, lacking = structure.values(start[None]), [], []
        for g in structure.groups:
            implied, entries = structure.implied(values, g), structure.entries(g)
            slopes.append(entries.gradient(implied.slopes(entries)[0][0, :-1])[:, intercepts])
            lacking.append(moments[g].means - implied.seen_moments[0, :-1, -1])
        if np.isfinite(slopes := np.vstack(slopes)).all() and np.isfinite(lacking).all():
            norms = np.linalg.norm(slopes, axis=0) + 1e-300
            start[intercepts] += np.linalg.lstsq(slopes / norms, np.concatenate(lacking))[0] / norms
    return starts


def _guesses(
    structure: PathStructure, rows: Sequence[TableRow], covariances: Floats
) -> dict[tuple, float]:
    position, size = structure.position, structure.size
    composites, guesses = np.eye(size, structure.constant), {}
    variances = np.r_[covariances.diagonal(), np.ones(size - structure.constant)]
    explained = np.zeros(size)  # the share of each variance
    loadings = {
        f: [r for r in rows if (r.lhs, r.op) == (f, "=~") and not r.is_absent]
        for f in structure.table.factors
    }
    uses = Counter(row.rhs for own in loadings.values() for row in own)
    fixed = {row.lhs: row.value for row in rows if row.is_variance and row.value}

    def depth(factor: str, above: tuple[str, ...] = ()) -> int:
        lower = [
            r.rhs for r in loadings.get(factor, ()) if r.rhs in loadings and r.rhs not in above
        ]
        return 1 + max((depth(name, (*above, factor)) for name in lower), default=0)

    for factor in sorted(filter(loadings.get, loadings), key=depth):
        own, f = loadings[factor], position[factor]
        items = [position[row.rhs] for row in own]
        among = composites[items] @ covariances @ composites[items].T
        sd = np.sqrt(np.maximum(among.diagonal(), 1e-300))
        standard = _principal_axis(among / np.outer(sd, sd)) / np.sqrt([uses[r.rhs] for r in own])
        raw, stated = standard * np.sqrt(variances[items]), np.array([r.value or 0.0 for r in own])
        unit = (
            raw @ stated / (stated @ stated) if stated.any() else np.sqrt(abs(fixed.get(factor, 1)))
        )
        unit = unit or 1.0
        guesses |= {row.place: value for row, value in zip(own, raw / unit, strict=True)}
        composites[f] = unit * (standard / sd) @ composites[items] / (standard @ standard)
        variances[f] = unit**2
        explained[items] += standard**2

    among = composites @ covariances @ composites.T
    sd = np.sqrt(np.maximum(among.diagonal(), 1e-300))
    is_latent = np.arange(size) > structure.constant
    correlations = among / np.outer(sd, sd) * np.where(is_latent | is_latent[:, None], SHRINK, 1)
    np.fill_diagonal(correlations, 1)
    sd = np.sqrt(variances)
    for name in dict.fromkeys(row.lhs for row in rows if row.op == "~"):
        own = [row for row in rows if (row.lhs, row.op) == (name, "~") and row.is_free]
        y, x = position[name], [position[row.rhs] for row in own]
        slopes = (
            np.linalg.lstsq(correlations[np.ix_(x, x)], correlations[x, y])[0]
            if own
            else np.zeros(0)
        )
        guesses |= {row.place: b for row, b in zip(own, slopes * sd[y] / sd[x], strict=True)}
        explained[y] += slopes @ correlations[x, y]
    for row in (row for row in rows if row.op == "~~"):
        a, b = position[row.lhs], position[row.rhs]
        if a == b:
            guesses[row.place] = variances[a] * max(1 - explained[a], 0.15)
        elif not explained[a] and not explained[b]:
            guesses[row.place] = correlations[a, b] * sd[a] * sd[b]
    return guesses


def _principal_axis(correlations: Floats) -> Floats:
    """Loadings on one factor that are positive on the whole, and none of them next to nothing."""
    others = np.abs(correlations - np.eye(len(correlations))).max(axis=1)
    reduced = correlations - np.diag(1 - np.clip(others, 0.2, 0.9))
    roots, vectors = np.linalg.eigh(reduced if len(others) > 1 else correlations)
    loadings = vectors[:, -1] * np.sqrt(roots[-1]) * (1 if vectors[:, -1].sum() >= 0 else -1)
    return np.copysign(np.maximum(np.abs(loadings), 0.05), loadings)
