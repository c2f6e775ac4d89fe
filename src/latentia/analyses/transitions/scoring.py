"""Each wave's class, merged onto the user's own rows."""

from collections.abc import Sequence

import numpy as np

from latentia.analyses.mixture.scoring import ClassColumns
from latentia.data.arrays import columns_of, has_answer
from latentia.engine.chain import stack
from latentia.engine.protocols import Booleans, Floats
from latentia.messages import DataError, Language, say
from latentia.models.longitudinal.transitions.latent_transitions import LatentTransitions
from latentia.study.scoring import NewPeople, ScoreSheet, Scoring, far_answers


def add_classes(
    sheet: ScoreSheet, posteriors: Floats, answered: Booleans, names: Sequence[str], lang: Language
) -> ClassColumns:
    """For all rows of the sheet. A missed wave stays blank, and is ? in the path."""
    columns = ClassColumns(sheet, names, "transitions", lang)
    for t, rows in enumerate(answered.T):
        if rows.any():
            columns.add(posteriors[rows, t], rows, f"wave{t + 1}_")
    steps = np.where(answered, (posteriors.argmax(axis=2) + 1).astype(str), "?")
    paths = [">".join(row) if set(row) != {"?"} else None for row in steps.tolist()]
    sheet.add("path", paths, say("score-path", lang))
    return columns


def score(model: LatentTransitions, new: NewPeople, lang: Language) -> Scoring:
    """From whichever waves the table has. For those that nobody has, the classes are forecast."""
    solution, measurement = model.solution_, model.solution_.measurement
    predictors = solution.predictors.coding.names if solution.predictors else []
    found = {
        name: column
        for wave in solution.waves
        for name, column in zip(wave, new.columns(wave), strict=False)
    }
    if not found:
        raise DataError("predict-no-columns", columns=solution.columns[:12])
    found |= (
        dict(zip(predictors, new.required(predictors).columns, strict=True)) if predictors else {}
    )
    given = dict(zip(found, columns_of(new.table[list(found.values())]), strict=True))
    answers, x, doubts = solution.encode(given)
    scores, scale = measurement.continuous, measurement.continuous_scale
    for names, wave in zip(solution.waves, np.hsplit(answers, len(solution.waves)), strict=True):
        own = [names[i] for i in scores]
        doubts += far_answers(wave[:, scores], own, scale.centre, scale.spread, new.keep)
    new.findings += doubts

    posteriors, logliks = solution.evaluate(answers, x)
    answered = has_answer(stack(answers, len(solution.waves))).reshape(len(solution.waves), -1).T
    answered = answered & ~np.isnan(logliks)[:, None]
    names = model.recipe_.class_names or [""] * posteriors.shape[2]
    columns, scored = (
        add_classes(new.sheet, posteriors, answered, names, lang),
        answered.any(axis=1),
    )
    for t in np.flatnonzero(~answered.any(axis=0)):
        columns.add(posteriors[scored, t], scored, f"predicted_wave{t + 1}_")
    last = answered.any(axis=0).nonzero()[0].max(initial=0)
    new.notes.append(say("score-waves", lang, wave=last + 1))
    return Scoring(["indicators"], columns.names, posteriors[answered[:, last], last])
