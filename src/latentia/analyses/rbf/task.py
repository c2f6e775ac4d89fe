"""What is to be predicted from what, checked and ready to be fitted again and again."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from latentia.analyses.rbf.settings import RBFSettings
from latentia.data.arrays import Column, columns_of, numbers
from latentia.data.predictors import Coding
from latentia.engine.protocols import Booleans, Floats
from latentia.inference.design import Design
from latentia.messages import DataError, Finding, SettingsError
from latentia.models.rbf.base import RBFEstimator
from latentia.models.rbf.classifier import RBFClassifier
from latentia.models.rbf.inputs import Inputs
from latentia.models.rbf.learners import Lesson
from latentia.models.rbf.regressor import RBFRegressor
from latentia.study.preparation import Prepared

FEWEST_PEOPLE = 10
FEW_CODES = 6  # a target with no more whole numbers than this may well be a category


@dataclass(frozen=True)
class Task:
    """The rows that are used. ``y`` has a column for each target, or a 0 or 1 for each class."""

    inputs: pd.DataFrame
    targets: pd.DataFrame
    y: Floats
    classes: list[str] | None  # as readers know them, in the order of the classifier's
    nominal: set[str]
    design: Design
    settings: RBFSettings

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of(self.inputs)

    def coded(self) -> Floats:
        """The inputs as numbers, by which the folds are made independent of the rows' order."""
        coding = Inputs.learn(self.columns, self.design.weights, self.nominal, False)
        return coding.encode(self.columns)[0]

    def lesson(self, counts: Floats) -> tuple[RBFEstimator, Lesson]:
        """A new network, and its lesson: the people that ``counts`` takes from each row."""
        model = (RBFClassifier if self.classes else RBFRegressor)(
            **self.settings.learning._asdict(),
            categorical=tuple(sorted(self.nominal.intersection(self.inputs))),
            random_state=self.settings.seed,
        )
        y = self.targets.squeeze(axis="columns")
        return model, model.lesson(self.inputs, y, counts, self.design.sampling)


def task_of(
    prepared: Prepared, roles: dict[str, list[str]], settings: RBFSettings
) -> tuple[Task, Booleans]:
    """The task, and the rows of the table that it uses: those with the targets and some input."""
    inputs, targets, table = roles["inputs"], roles["target"], prepared.table
    prepared.variables.use([*inputs, *targets])
    given = table[[*inputs, *targets]].notna()
    if empty := [name for name in given if not given[name].any()]:
        raise DataError("empty-column", column=empty[0])
    nominal: set[str] = set()
    if (usable := _usable(table, inputs, targets)).any():
        nominal = prepared.categorical([*inputs, *targets], usable)
        usable = _usable(table, inputs, targets)  # without the write-ins that were left out
    design, used = prepared.design(usable) if usable.any() else (Design(np.zeros(0)), usable)
    if design.n < max(FEWEST_PEOPLE, settings.folds):
        raise DataError("rbf-few-rows", n=round(design.n), least=max(FEWEST_PEOPLE, settings.folds))
    frame = table.loc[used, list(given)].reset_index(drop=True)
    for column in columns_of(frame):
        if column.name not in nominal:
            frame[column.name] = numbers([column])[:, 0]

    if not (kinds := [name for name in targets if name in nominal]):
        for name in targets:
            prepared.findings += _code_like(frame[name], prepared)
        y = frame[targets].to_numpy(float)
        return Task(frame[inputs], frame[targets], y, None, nominal, design, settings), used
    if len(targets) > 1:
        raise SettingsError("rbf-one-target", column=kinds[0])
    columns = columns_of(frame[targets])
    coding = Coding.learn(columns, design.frequency, nominal)
    levels, codes = np.array(coding.nominal[0].levels), coding.encode(columns)[0][:, 0]
    if np.isnan(codes).any():  # a cell of spaces, in a table that no file reader has cleaned
        row = int(np.flatnonzero(used)[np.isnan(codes)][0]) + 1
        raise DataError("rbf-blank-class", column=targets[0], row=row)
    whole = all(level.isascii() and level.removeprefix("-").isdigit() for level in levels)
    typed = levels.astype(np.int64) if whole else levels
    order, labels = np.argsort(typed), typed[codes.astype(int)]
    names = prepared.level_labels(targets[0], levels[order].tolist())
    y, wanted = 1.0 * (labels[:, None] == typed[order]), pd.DataFrame({targets[0]: labels})
    return Task(frame[inputs], wanted, y, names, nominal, design, settings), used


def _usable(table: pd.DataFrame, inputs: list[str], targets: list[str]) -> Booleans:
    return (table[targets].notna().all(axis=1) & table[inputs].notna().any(axis=1)).to_numpy()


def _code_like(target: pd.Series, prepared: Prepared) -> list[Finding]:
    values, declared = target.unique(), prepared.select(prepared.settings.continuous)
    entry = prepared.variables.used.get(str(target.name))
    if (
        len(values) > FEW_CODES
        or (values % 1).any()
        or target.name in declared
        or (entry and entry.answers)
    ):
        return []
    return [Finding("rbf-code-like", {"column": target.name, "values": np.sort(values).tolist()})]
