"""What a validation study found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from latentia.analyses.sem.results import StructuralRecord
from latentia.analyses.validate.experts import ContentValidity
from latentia.analyses.validate.exploration import Exploration
from latentia.analyses.validate.items import ScaleAnalysis
from latentia.analyses.validate.retest import Retest


class CriterionCorrelation(NamedTuple):
    scale: str
    criterion: str
    r: float
    n: int
    p: float


@dataclass(frozen=True, kw_only=True)
class ValidationRecord(StructuralRecord):
    """Only the two factor analyses have fewer people than ``n``."""

    scales: Mapping[str, Sequence[str]]
    is_split: bool
    n_confirmatory: int
    item_analysis: Sequence[ScaleAnalysis]
    total: ScaleAnalysis | None  # of all items, if there are several scales that go together
    exploration: Exploration | None
    retest: Sequence[Retest]
    criteria: Sequence[CriterionCorrelation]
    content: ContentValidity | None
