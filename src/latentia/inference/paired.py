"""Differences between two methods' scores for the same held-out people."""

from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from latentia.engine.protocols import Floats
from latentia.inference.design import Design
from latentia.inference.uncertainty import Influence


def mean_difference(differences: Floats, design: Design) -> dict[str, float]:
    """The mean over people, as `with_limits` describes it."""
    mean = np.average(differences[:, None], 0, design.weights)
    found = with_limits(mean, differences[:, None] - mean, design)
    return {key: float(values[0]) for key, values in found.items()}


@np.errstate(all="ignore")
def with_limits(means: Floats, influence: Floats, design: Design) -> dict[str, Any]:
    """Add standard errors, 95% limits and two-sided p-values. ``influence`` has a column a mean.

    They rest on t, since a few clusters, large weights or odd people can supply most of a variance.
    """
    root = design.root(influence) / design.n
    se, df = np.linalg.norm(root, axis=0), Influence(root, design).df(np.eye(len(means)))
    margin = se * stdtrit(df, 0.975)
    p = np.where(means == 0, 1, 2 * stdtr(df, -np.abs(means) / se))
    return {"value": means, "se": se, "lower": means - margin, "upper": means + margin, "p": p}


def direction(difference: dict[str, Any]) -> str:
    """Which way a difference clearly points, if its interval excludes zero."""
    if difference["lower"] > 0:
        return "better"
    return "worse" if difference["upper"] < 0 else "unclear"
