"""The participants' characteristics, and the indicators before any model."""

from math import isfinite

import numpy as np

from latentia.analyses.mixture.manuscript.predictors import background
from latentia.analyses.mixture.relations.results import UnivariateRow
from latentia.analyses.mixture.report.uncorrected import group_summaries
from latentia.analyses.mixture.report.view import MixtureView
from latentia.document.blocks import Compound, bounded, fixed
from latentia.inference.three_step.uncorrected import NumericComparison
from latentia.study.manuscript.draft import Section, Sentences
from latentia.study.report.sample import SIDE_BY_SIDE

MOST_DESCRIBED, MOST_LEVELS = 4, 3


def characteristics(view: MixtureView) -> Sentences:
    """The first few, since the table has them all. It leaves out any class that is not tested."""
    strays = view.record.chosen_strays
    rows = [] if strays and strays.untested else background(view)[:MOST_DESCRIBED]
    return [_characteristic(view, row) for row in rows]


def descriptives(view: MixtureView) -> Section:
    say, description, names = view.say, view.record.description, view.record.continuous
    sentences: Sentences = []
    if description and (names[1:] or list(names) == list(view.record.indicators)):
        places = [i for i, one in enumerate(description.variables) if one.name in names]
        matrix = np.asarray(description.correlations[0])[np.ix_(places, places)]
        r = sorted(v for v in matrix[np.tril_indices(len(places), -1)].tolist() if isfinite(v))
        together = len(description.variables) <= SIDE_BY_SIDE
        sentences.append(say("results-descriptives"))
        if r:
            table = "descriptives" if together else "correlations"
            where = "" if together else say.bracketed(say("see", key=table))
            code = "results-correlations" if r[1:] else "results-correlation"
            sentences.append(say(code, low=bounded(r[0]), high=bounded(r[-1]), where=where))
    return Section(say("heading-descriptives"), [sentences])


def _characteristic(view: MixtureView, row: UnivariateRow) -> str | None:
    say, compared = view.say, row.comparison
    (variable,) = view.named([row.variable])
    if isinstance(compared, NumericComparison):
        if not isinstance(whole := group_summaries(compared, row.whole)[0], Compound):
            return None
        unit = view.unit(row.variable)
        code = "median" if compared.test != "anova" else "mean-in" if unit else "mean"
        return say(f"sample-{code}", variable=variable, parts=whole.parts, unit=unit and f" {unit}")
    counts = compared.counts.sum(axis=1).tolist()
    levels = [
        say("sample-level", level=level, n=n, share=fixed(100 * n / sum(counts), 1))
        for level, n in zip(row.levels or (), counts, strict=True)
    ]
    if len(levels) > MOST_LEVELS:
        return say("sample-commonest", variable=variable, level=levels[np.argmax(counts)])
    return say("sample-levels", variable=variable, levels=levels)
