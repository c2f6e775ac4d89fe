"""A network's predictions, merged onto the user's own rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from latentia.data.arrays import columns_of, has_answer
from latentia.engine.protocols import Floats
from latentia.messages import Finding, Language
from latentia.models.rbf.base import RBFEstimator
from latentia.study.scoring import NewPeople, ScoreSheet, Scoring, refuse_codes


def class_names(model: RBFEstimator) -> Sequence[str]:
    """The classes as readers know them; none for numeric targets."""
    return model.recipe_.class_names or [str(label) for label in getattr(model, "classes_", [])]


def add_predictions(sheet: ScoreSheet, model: RBFEstimator, predicted: Floats, prefix: str) -> None:
    """A column for each target, or the likeliest class and all probabilities; blank for NaN."""
    keys = model.targets_
    if names := class_names(model):
        likeliest = pd.Series(np.array(names, object)[np.nan_to_num(predicted).argmax(axis=1)])
        sheet.add(f"{prefix}_{model.targets_[0]}", likeliest.where(has_answer(predicted)))
        prefix = "p" if prefix == "predicted" else f"{prefix}_p"
        # Two codes can share a label, and their columns must not.
        keys = names if len(set(names)) == len(names) else range(1, len(names) + 1)
    for key, values in zip(keys, predicted.T, strict=True):
        sheet.add(f"{prefix}_{key}", values)


def predictions(
    model: RBFEstimator, inputs: pd.DataFrame, keep: Sequence[float]
) -> tuple[Floats, list[Finding]]:
    """A row without any input gets NaN. An undeclared missing-value code is refused."""
    columns = columns_of(inputs)
    x, doubts = model.inputs_.encode(columns)
    refuse_codes((doubt for doubt in doubts if doubt.code == "far-input"), keep)
    given = has_answer(model.inputs_.coding.encode(columns)[0])
    return np.where(given[:, None], model.evaluate(x), np.nan), doubts


def score(model: RBFEstimator, new: NewPeople, lang: Language) -> Scoring:
    """Predict for every row that has some input."""
    predicted, doubts = predictions(model, new.required(model.inputs_.coding.names), new.keep)
    new.findings += doubts
    add_predictions(new.sheet, model, predicted, "predicted")
    names = class_names(model)
    return Scoring(["inputs"], names, predicted[has_answer(predicted)] if names else None)
