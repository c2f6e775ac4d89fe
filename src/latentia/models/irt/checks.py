"""What a user must be told about a fitted item model."""

import numpy as np

from latentia.engine.protocols import Floats
from latentia.engine.sample import Rows, Sample
from latentia.families.item_response import STEEPEST, ItemResponse
from latentia.inference.uncertainty import AsymptoticCovariance
from latentia.messages import Finding
from latentia.models.irt.items import CodedItems
from latentia.models.irt.posteriors import Posteriors, precision_of_sums
from latentia.models.irt.search import (
    ACCURACY,
    OGIVE,
    TraitFit,
    category_counts,
    principal_loadings,
)

# A slope this steep is a loading of 0.98: the item all but repeats the others.
STEEP = 0.7 * STEEPEST
RARE, SALIENT = 5, 0.3
CARELESS = np.array([0.002, 0.005, 0.01, 0.02, 0.03])  # the shares of the people that are tried


def doubts(
    items: CodedItems,
    fit: TraitFit,
    rotated: Floats | None,
    sample: Rows,
    asymptotic: AsymptoticCovariance | None,
    starts: int,
    people: Rows,
) -> list[Finding]:
    """``rotated`` are the loadings, if a rotation gave each item a trait of its own.

    ``people`` is the ``sample`` without its sampling weights.
    """
    k, names = fit.family.n_traits, np.array(items.names, dtype=object)
    steep = np.linalg.norm(fit.table[0, :, :k], axis=1) >= STEEP
    counts = category_counts(fit.family, people)
    flagged = {
        "item-against": _against(fit, rotated, sample, asymptotic),
        "item-steep": steep,
        "item-rare": np.minimum.reduceat(counts, fit.family.categories.first) < RARE,
    }
    findings = [
        Finding(code, {"columns": names[which].tolist(), "k": k, "least": RARE})
        for code, which in flagged.items()
        if which.any()
    ]
    if unlinked := fit.forms.any():
        firsts = names[np.unique(fit.forms, return_index=True)[1]].tolist()
        code = "traits-forms" if k == 1 else "traits-forms-many"
        findings.append(Finding(code, {"count": len(firsts), "columns": firsts, "k": k}))
    if not fit.converged:
        findings.append(Finding("traits-not-converged", {"k": k}))
    elif starts > 1 and fit.n_replicated == 1:
        findings.append(Finding("traits-once", {"k": k, "starts": starts}))
    if (
        asymptotic is not None
        and asymptotic.flat.size
        and not steep.any()
        and not (unlinked and k > 1)
    ):
        findings.append(Finding("traits-flat", {"k": k}))
    if abs(fit.grid_error) > 10 * ACCURACY[k] * max(1, sample.n / 10_000):
        findings.append(Finding("traits-coarse", {"k": k, "error": abs(fit.grid_error)}))
    return findings


def careless_gain(items: CodedItems, family: ItemResponse, table: Floats, sample: Sample) -> float:
    """What a person's log-likelihood gains on average if up to 3% may ignore the questions.

    Half of those answer at random, and half give one answer throughout.
    """
    logliks = Posteriors(family, table, sample.y, precision_of_sums(family, len(sample))).logliks()
    seen = ~np.isnan(sample.y)
    answers = np.where(seen, items.decode(np.nan_to_num(sample.y)), np.nan)
    at_random = -seen.astype(float) @ np.log(items.levels)
    alike = np.nanmin(answers, axis=1) == np.nanmax(answers, axis=1)
    in_line = np.where(alike, at_random / seen.sum(axis=1), -np.inf)
    odds = np.logaddexp(at_random, in_line) - np.log(2) - logliks
    gains = np.logaddexp(np.log1p(-CARELESS), np.log(CARELESS) + odds[:, None])
    return max(float((sample.weights @ gains).max() / sample.n), 0)


def _against(
    fit: TraitFit, rotated: Floats | None, sample: Rows, asymptotic: AsymptoticCovariance | None
) -> Floats:
    """The items that fall as their trait rises, by more than chance."""
    if fit.family.n_traits > 1:
        if rotated is None:
            return np.zeros(len(fit.family.levels), dtype=bool)
        return np.array([max(row, key=abs) < -SALIENT for row in rotated])
    slopes = fit.table[0, :, 0]
    shared = np.bincount(fit.family.index[:, 0])[fit.family.index[:, 0]] > 1
    chance = 2 / np.sqrt(sample.n)
    margins = OGIVE * chance
    if asymptotic is not None:
        margins = 2 * np.sqrt(np.abs(asymptotic.covariance.diagonal()))[fit.family.index[:, 0]]
    # A shared slope cannot show it, so such items are judged by their correlations.
    return np.where(shared, principal_loadings(sample, 1)[0][:, 0] < -chance, slopes < -margins)
