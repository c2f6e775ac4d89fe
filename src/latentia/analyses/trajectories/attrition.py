"""Who left before the last wave, and whether they differed at the outset."""

from collections.abc import Sequence

import numpy as np

from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.outcomes import assigned_comparison
from latentia.analyses.trajectories.results import Attrition
from latentia.engine.protocols import Booleans
from latentia.inference.design import Design
from latentia.inference.three_step.third_step import ThirdStep

FEWEST_COMPARED = 10


def attrition_of(answered: Booleans, baseline: Sequence[Variable], design: Design) -> Attrition:
    """``answered`` has a column for each wave."""
    people, left = design.frequency, ~answered[:, -1]
    step, comparisons = ThirdStep.certain(left.astype(np.intp), 2, design), []
    for variable in baseline:
        known = people * ~np.isnan(variable.values)
        if not variable.period and min(known @ left, known @ ~left) >= FEWEST_COMPARED:
            comparisons.append(assigned_comparison(variable, step, np.nan))
    counts = (people @ answered).round().astype(int).tolist()
    complete, gone = (round(people[rows].sum()) for rows in (answered.all(axis=1), left))
    return Attrition(counts, complete, gone, comparisons)
