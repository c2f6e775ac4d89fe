"""Factor scores, merged onto the user's own rows."""

from latentia.engine.protocols import Floats, Integers
from latentia.messages import Language, SettingsError, say
from latentia.models.sem.estimator import SEM
from latentia.study.scoring import NewPeople, ScoreSheet, Scoring, far_answers


def add_scores(
    sheet: ScoreSheet, model: SEM, values: Floats, groups: Integers, lang: Language
) -> None:
    scores = model.scores_of(values, groups, model.recipe_.scoring == "bartlett")
    for name, column in zip(model.factors_, scores.T, strict=True):
        sheet.add(f"{name}_factor", column, say("sem-score", lang, name=name))


def score(model: SEM, new: NewPeople, lang: Language) -> Scoring:
    if not model.factors_:
        raise SettingsError("sem-no-factors")
    values, groups = model.coded(new.required(model.columns_))
    numbers = [
        i for i, name in enumerate(model.observed_) if name not in (*model.bounds_, *model.dummies_)
    ]
    names, scale = [model.observed_[i] for i in numbers], model.scale_
    new.findings += far_answers(
        values[:, numbers], names, scale.centre[numbers], scale.spread[numbers], new.keep
    )
    add_scores(new.sheet, model, values, groups, lang)
    return Scoring(["indicators"])
