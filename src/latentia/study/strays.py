"""The few odd people who form a class of their own, such as straight-liners and outliers."""

from typing import Any

import numpy as np

from latentia.engine.protocols import Booleans, Floats
from latentia.messages import Finding
from latentia.study.choice import SMALL_COUNT, substantive
from latentia.study.enumeration import Enumeration

MOST_NAMED = 20
FEWEST_ALIKE = 3  # fewer equal scores than this are no straight line


def stray_people(
    enumeration: Enumeration, k: int, scores: Floats, findings: list[Finding]
) -> dict[str, Any] | None:
    """Those of the solution with ``k`` classes or else, where it absorbs them, of the best one.

    ``scores`` are the analysed rows' continuous indicators. Rows are numbered as in the file.
    """
    straight = _straight(scores)
    best = min(enumeration.fits, key=lambda row: row["design_bic"])
    for row in (enumeration.fits[enumeration.ks.index(k)], best):
        assigned = enumeration.classification(row["k"]).assigned
        classes = [
            c
            for c in np.flatnonzero(~substantive(row["proportions"]) & (row["counts"] > 0))
            if row["counts"][c] < SMALL_COUNT or straight[assigned == c].mean() > 0.5
        ]
        if not classes or enumeration.path.data.labels:
            continue
        members, people = np.isin(assigned, classes), enumeration.design.frequency
        rows = (np.flatnonzero(enumeration.path.data.used)[members] + 1).tolist()
        found = {"k": row["k"], "count": round(people[members].sum())}
        shown = rows[:MOST_NAMED] + ["…"] * (len(rows) > MOST_NAMED)
        code = "stray-class" if row["k"] == k else "stray-absorbed"
        findings.append(Finding(code, found | {"rows": shown}))
        if alike := round(people[members & straight].sum()):
            findings.append(Finding("stray-straight", {"count": alike}))
        return found | {"classes": np.add(classes, 1), "straight": alike, "rows": rows}
    return None


def _straight(scores: Floats) -> Booleans:
    highest = np.fmax.reduce(scores, axis=1, initial=-np.inf)
    alike = (scores == highest[:, None]).sum(axis=1)
    return (alike >= FEWEST_ALIKE) & (alike == (~np.isnan(scores)).sum(axis=1))
