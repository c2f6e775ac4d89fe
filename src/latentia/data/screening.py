"""Checks on numeric columns that catch what would silently spoil a fit."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from latentia.data.codes import Counts, are_customary, code_stop, refuse_coded, undeclared_codes
from latentia.messages import DataError, Finding

REFUSALS = frozenset({"empty-column", "constant-column", "extreme-units"})

# Smallest eigenvalues of a correlation matrix: a total rounded to two decimals, and one that
# the variance guard could not tell from exact.
NEARLY_SINGULAR = 1e-3
SINGULAR = 2e-6
FEWEST_ALIKE = 3  # fewer equal answers than this are no straight line


def screen_columns(
    values: NDArray[np.float64],
    names: Sequence[str],
    keep: Collection[float] = (),
    weights: NDArray[np.float64] | None = None,
) -> list[Finding]:
    """Refuse columns that cannot be analysed, and return warnings about the others."""
    findings = screen_together(dict(zip(names, values.T, strict=True)), keep, weights)
    raise_refusals(findings)
    return findings


def screen_together(
    columns: Mapping[str, NDArray[np.float64]],
    keep: Collection[float] = (),
    weights: NDArray[np.float64] | Mapping[str, NDArray[np.float64]] | None = None,
) -> list[Finding]:
    """Stop at the undeclared codes of all ``columns`` at once, and find what else is suspicious.

    ``keep`` lists codes known to be real scores.
    """
    own = weights if isinstance(weights, Mapping) else dict.fromkeys(columns, weights)
    counts = {name: Counts.of(values, own[name]) for name, values in columns.items()}
    refuse_coded(coded := undeclared_codes(counts, keep))
    for one in coded:  # an accepted code is no outlier as well
        counts[one.column] = counts[one.column].take(
            ~np.isin(counts[one.column].levels, one.values)
        )
    return [doubt for name in columns for doubt in _doubts(name, columns[name], counts[name])]


def raise_refusals(findings: Iterable[Finding], but: str = "") -> None:
    """Stop at the first finding that makes its column unusable."""
    for finding in findings:
        if finding.code in REFUSALS - {but}:
            raise DataError(finding.code, **finding.values)


def doubtful_columns(
    values: NDArray[np.float64],
    weights: NDArray[np.float64],
    answered: NDArray[np.float64],
    means: NDArray[np.float64],
    variances: NDArray[np.float64],
) -> NDArray[np.bool_]:
    """Which columns `screen_column` could object to, from their weighted moments and no sorting."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    doubtful = ~((high - low > 1e-100) & (high - low < 1e100))
    doubtful |= are_customary(low) | are_customary(high)
    doubtful |= (low % 1 == 0) & (high % 1 == 0) & (high - low >= 19)  # could number the rows
    # Outliers are few, and leave the rest at least this spread. Many people near an end clear it.
    few, far = np.clip(0.01 * answered, 2, 50), np.maximum(high - means, means - low)
    left = variances - few * far**2 / np.maximum(answered - few, 1)
    reach = 4 * np.sqrt(np.maximum(left, 0))
    head = values[:2000]  # nearly always enough, and what it does not clear is only screened
    whole = (head == np.rint(head)).any(axis=0) & ~doubtful
    doubtful[whole] = are_customary(head[:, whole]).any(axis=0)  # a code need not be at an end
    for near in (head > high - reach, head < low + reach):
        doubtful |= ~(weights[:2000] @ near > few)
    return doubtful


def screen_column(
    name: str, values: NDArray[np.float64], keep: Collection[float] = ()
) -> list[Finding]:
    """What is suspicious in one column, without refusing it."""
    counts = Counts.of(values)
    coded = undeclared_codes({name: counts}, keep)
    return [code_stop(coded)] if coded else _doubts(name, values, counts)


def _doubts(name: str, values: NDArray[np.float64], counts: Counts) -> list[Finding]:
    levels = counts.levels
    if len(levels) == 0:
        return [Finding("empty-column", {"column": name})]
    if len(levels) == 1:
        return [Finding("constant-column", {"column": name, "value": float(levels[0])})]
    if not 1e-100 < np.ptp(levels) < 1e100:  # their squares would leave the range of a float
        return [Finding("extreme-units", {"column": name})]
    if _numbers_the_rows(values[np.isfinite(values)], levels):
        return [Finding("id-column", {"column": name})]
    far = _outliers_on_top(*counts) | _outliers_on_top(*counts.mirrored())[::-1]
    if not far.any():
        return []
    evidence = {"values": levels[far][:5].tolist(), "count": round(counts.people[far].sum())}
    bulk = {"low": float(levels[~far][0]), "high": float(levels[~far][-1])}
    return [Finding("outlier", {"column": name} | evidence | bulk)]


def screen_dependence(
    values: NDArray[np.float64], names: Sequence[str], covariances: bool
) -> list[Finding]:
    """Find columns that others determine. They are fatal only to a model with covariances."""
    seen = ~np.isnan(values)
    if covariances and not seen.all():
        together = seen.T.astype(float) @ seen
        if together.min() == 0:
            pair = divmod(int(together.argmin()), len(names))
            raise DataError("never-together", columns=[names[i] for i in pair])

    complete = values if seen.all() else values[seen.all(axis=1)]
    if len(names) < 2 or len(complete) <= 2 * len(names) or not np.ptp(complete, axis=0).all():
        return []
    eigenvalues, eigenvectors = np.linalg.eigh(np.corrcoef(complete.T))
    if eigenvalues[0] > NEARLY_SINGULAR:
        return []
    loadings = np.linalg.norm(eigenvectors[:, eigenvalues <= NEARLY_SINGULAR], axis=1)
    columns = [names[i] for i in np.flatnonzero(loadings > 0.03 * loadings.max())]
    if covariances and eigenvalues[0] < SINGULAR:
        raise DataError("singular-columns", columns=columns)
    return [Finding("collinear", {"columns": columns})]


def straight_liners(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The rows that give one answer throughout."""
    highest = np.fmax.reduce(values, axis=1, initial=-np.inf)
    alike = (values == highest[:, None]).sum(axis=1)
    return (alike >= FEWEST_ALIKE) & (alike == (~np.isnan(values)).sum(axis=1))


def _numbers_the_rows(answers: NDArray, levels: NDArray) -> bool:
    if len(answers) < 20 or len(levels) < len(answers) or (levels % 1).any():
        return False
    return bool((np.diff(answers) > 0).all() or np.mean(np.diff(levels) == 1) > 0.8)


def _outliers_on_top(levels: NDArray, counts: NDArray) -> NDArray[np.bool_]:
    """Mark the few values that lie four standard deviations beyond all the rest."""
    above = np.cumsum(counts[::-1])[::-1]
    few = np.flatnonzero(above <= min(max(2, 0.01 * above[0]), 50))
    few = few[(few >= 2) & (above[0] >= 20)]
    if len(few) > 2:
        # Taking in a few more people cannot halve the spread, so only wide gaps need measuring.
        least = _spread(levels[: few[0]], counts[: few[0]])
        few = few[levels[few] - levels[few - 1] >= 2 * least]
    for split in few:
        gap, spread = _gap(levels[:split], counts[:split], levels[split])
        if gap >= 4 * spread:
            return np.arange(len(levels)) >= split
    return np.zeros(len(levels), dtype=bool)


def _gap(levels: NDArray, counts: NDArray, value: float) -> tuple[float, float]:
    """The distance from ``levels`` up to ``value``, and their standard deviation.

    The next step of a rating scale is no gap, however rarely it is chosen.
    """
    gap = value - levels[-1]
    return (gap if gap > 1.5 * np.median(np.diff(levels)) else 0.0), _spread(levels, counts)


def _spread(levels: NDArray, counts: NDArray) -> float:
    shares = counts / counts.sum()
    return float(np.sqrt(shares @ (levels - shares @ levels) ** 2))
