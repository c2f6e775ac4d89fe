"""Factor scores, merged onto the user's own rows."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from latentia.data.arrays import columns_of, has_answer, numbers
from latentia.engine.protocols import Booleans, Floats
from latentia.messages import Finding, Language, say
from latentia.models.factor.base import LinearFactors
from latentia.models.factor.factor_mixture import FactorMixture
from latentia.study.scoring import NewPeople, ScoreSheet, Scoring, far_answers


def factor_scores(model: LinearFactors, values: Floats) -> Floats:
    """By the method that the model's analysis asked for."""
    return model.factor_scores(values, model.recipe_.scoring == "bartlett")


def unscored(scores: Floats, answered: Booleans) -> list[Finding]:
    """Count the rows that have answers and yet lack a score."""
    count = int((answered & np.isnan(scores).any(axis=1)).sum())
    return [Finding("factors-unscored", {"count": count})] if count else []


def add_factors(sheet: ScoreSheet, scores: Floats, names: Sequence[str], lang: Language) -> None:
    for number, (name, values) in enumerate(zip_longest(names, scores.T), 1):
        sheet.add(name or f"factor_{number}", values, say("factors-score", lang, number=number))


def score(model: LinearFactors | FactorMixture, new: NewPeople, lang: Language) -> Scoring:
    items = new.required(model.indicators_)
    values = numbers(columns_of(items))
    answered = has_answer(values)
    new.findings += far_answers(values, list(items.columns), *model.marginals(), new.keep)
    if isinstance(model, FactorMixture):
        from latentia.analyses.mixture.scoring import ClassColumns  # slow to import

        classes = ClassColumns(new.sheet, [""] * model.n_components_, "profiles", lang)
        classes.add(probabilities := model.evaluate(values)[0][answered], answered)
        return Scoring(["indicators"], classes.names, probabilities)
    scores = factor_scores(model, values)
    new.findings += unscored(scores, answered)
    add_factors(new.sheet, scores, model.recipe_.factor_names, lang)
    return Scoring(["indicators"])
