"""How an estimator's rows were sampled, and the rows that it holds for standard errors."""

from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from latentia.data.arrays import frequency_weights, has_answer
from latentia.engine.protocols import Floats, Integers
from latentia.inference.design import (
    Design,
    check_clusters,
    check_strata,
    sampled_units,
)
from latentia.messages import DataError, Finding

RowsT = TypeVar("RowsT")


@dataclass(frozen=True)
class Unsaved(Generic[RowsT]):
    """Holds people's rows in memory. A pickle, which may be shared, gets none of them."""

    rows: RowsT | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Unsaved, ()


class Survey(NamedTuple):
    """The arguments of ``fit`` that say how the rows were sampled."""

    weights: Any = None
    cluster: Any = None
    strata: Any = None

    @property
    def given(self) -> dict[str, bool]:
        return {name: value is not None for name, value in self._asdict().items()}


SIMPLE = Survey()


def read_design(n_rows: int, sample_weight: Any, survey: Survey = SIMPLE) -> Design:
    """That of all rows. One of sampling weight zero stands for nobody, but was sampled."""
    people = frequency = frequency_weights(sample_weight, n_rows, "sample_weight")
    if (weights := survey.weights) is not None:
        weights = frequency_weights(weights, n_rows, "weights")
        frequency = frequency_weights(frequency * (weights > 0), n_rows, "weights")
    codes = _codes(survey.cluster, n_rows, "cluster"), _codes(survey.strata, n_rows, "strata")
    return Design(frequency, weights, *sampled_units(*codes, people, frequency > 0, "strata"))


def _codes(labels: Any, n_rows: int, name: str) -> Integers | None:
    if labels is None:
        return None
    if np.shape(labels) != (n_rows,):
        raise DataError("clusters-shape", rows=n_rows, name=name)
    return pd.factorize(np.asarray(labels, dtype=object))[0]


def weighed(design: Design, values: Floats) -> tuple[Design, Floats, list[Finding]]:
    """The design of the rows that have a weight and an answer, and the weights of all rows."""
    used, weights = (design.frequency > 0) & has_answer(values), design.frequency.copy()
    findings = [] if design.cluster is None else check_clusters(design.cluster, used, "cluster")
    design = design.take(used)
    if used.any():  # the model refuses the rest, and names a column
        weights[used] = design.weights
        findings += check_strata(design, None, "strata") if design.strata else []
    return design, weights, findings
