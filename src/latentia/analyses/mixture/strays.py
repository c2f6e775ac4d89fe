"""The few odd people who form a class of their own, such as straight-liners and outliers."""

from collections.abc import Sequence

import numpy as np

from latentia.analyses.mixture.choice import SMALL_COUNT, substantive
from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.analyses.mixture.results import Strays, TestedFit
from latentia.data.chunked.arrays import each, total
from latentia.data.screening import straight_liners
from latentia.engine.protocols import Floats
from latentia.messages import Finding

STRAY_SHARE = 0.03
FEWEST_TESTED = 10
MOST_NAMED = 20


def stray_people(
    enumeration: ProfileEnumeration,
    chosen: TestedFit,
    fits: Sequence[TestedFit],
    scores: Floats,
    findings: list[Finding],
) -> Strays | None:
    """Those of the ``chosen`` solution or else, where it absorbs them, of the best one.

    ``scores`` are the analysed rows' continuous indicators. Rows are numbered as in the file.
    """
    straight, people = each(straight_liners, scores), enumeration.design.frequency
    for fit in (chosen, min(fits, key=lambda fit: fit.design_bic)):
        assigned = enumeration.classification(fit.k).assigned
        counts, shares = np.array(fit.counts), fit.proportions
        small = ~substantive(shares) & (counts > 0)
        if not small.any():
            continue
        careless = total(np.bincount, assigned, people * straight, fit.k) > counts / 2
        few = (counts < SMALL_COUNT) & (shares < STRAY_SHARE)
        classes = np.flatnonzero(small & (few | careless)).tolist()
        if not classes or enumeration.path.data.labels:
            continue
        members = each(np.isin, assigned, classes)
        rows = enumeration.file_rows(members)
        count = round(people @ members)
        shown = [*rows[:MOST_NAMED], "…"] if len(rows) > MOST_NAMED else rows
        code = "stray-class" if fit is chosen else "stray-absorbed"
        findings.append(Finding(code, {"k": fit.k, "count": count, "rows": shown}))
        if alike := round(people @ (members & straight)):
            findings.append(Finding("stray-straight", {"count": alike}))
        # They would pass for a difference between the real classes, if there are two of those.
        untested = [c + 1 for c in classes if careless[c] or counts[c] < FEWEST_TESTED]
        untested = untested if fit.k - len(untested) > 1 else []
        return Strays(fit.k, count, untested, [c + 1 for c in classes], alike, rows)
    return None


def is_about(finding: Finding, strays: Sequence[int]) -> bool:
    """Whether it advises fewer classes only because of stray ones, which is the wrong cure."""
    about = finding.values.get("profiles") or [finding.values.get("profile")]
    return finding.code in ("small-class", "no-standard-error") and set(about) <= set(strays)
