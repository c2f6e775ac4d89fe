"""What an analysis found, as typed records. ``results.json`` is these, field by field.

A number that is undefined is NaN, and a part that does not apply is None. JSON has null for both.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from latentia.data.codebook.entry import Entry
from latentia.data.source import Source
from latentia.study.settings import ScaleSettings

if TYPE_CHECKING:  # they load SciPy, which `inspect` does without
    from latentia.inference.descriptives import Correlations, Description
    from latentia.inference.parameters import Parameter
    from latentia.models.factor.reliability import Harman
    from latentia.models.recipe import FactorScoreRecipe

# A field's metadata, for how JSON shows it.
OPTIONAL = {"json": "optional"}  # not at all, if it is None
INLINE = {"json": "inline"}  # as its own fields, in its place
HIDDEN = {"json": "hidden"}  # not at all
# With {"key": "class"} it shows under that key, and not under its name.
# With {"extends": "models"} its members follow those of that earlier field.


class Exclusion(NamedTuple):
    rule: str
    excluded: int


class Screening(NamedTuple):
    """An exclusion for careless or repeated answering, with the threshold that was applied."""

    rule: str
    excluded: int
    method: str
    columns: list[str]
    threshold: float
    median: float | None  # of the durations, in seconds


class Pilot(NamedTuple):
    """The sample on which a run in chunks searched."""

    pilot_rows: int
    pilot_is_all: bool


class SkippedItems(NamedTuple):
    """The gaps among the items of scales and factor scores, which their scores hide."""

    items: int
    rows: int
    share: float


class VisitCounts(NamedTuple):
    """Of a table whose rows are visits, after any exclusions."""

    waves: Sequence[str]
    rows: Sequence[int]  # at each wave
    people: int
    once: int  # people who match no row of another wave
    late: int  # who have no row at the first
    variables: Sequence[str]  # that were measured at each


Treatment = Literal["scores", "categories", "ordered", "counts"]


@dataclass(frozen=True)
class CodedVariable:
    """``declared`` are the codes that the setting ``missing`` gave for it alone."""

    name: str = field(metadata={"key": "variable"})
    treated_as: Treatment
    entry: Entry = field(metadata=INLINE)
    declared: Sequence[float | str] = ()


@dataclass(frozen=True, kw_only=True)
class Analysed:
    """From the rows of the file to those of the analysis. It says nothing of unused columns."""

    source: Source = field(default_factory=Source, metadata=HIDDEN)
    labels: Mapping[str, str] = field(default_factory=dict)
    codebook: Sequence[CodedVariable] = ()
    rows: int = 0
    exclusions: Sequence[Exclusion | Screening] = ()
    factor_scores: "Sequence[FactorScoreRecipe]" = ()
    categorical: Sequence[str] = ()
    visits: VisitCounts | None = field(default=None, metadata=OPTIONAL)
    rows_used: int = 0
    rows_weightless: int | None = field(default=None, metadata=OPTIONAL)
    skipped_items: SkippedItems | None = None
    rows_incomplete: int | None = field(default=None, metadata=OPTIONAL)
    missing_share: float = 0.0


@dataclass(frozen=True)
class VariableDescription:
    name: str
    moments: "Description" = field(metadata=INLINE)
    se: float | None = field(default=None, metadata=OPTIONAL)  # of the mean, in a complex design


@dataclass(frozen=True)
class ScaleDescription:
    scale: ScaleSettings = field(metadata=INLINE)
    alpha: float
    n: int
    omega: float


@dataclass(frozen=True)
class SampleDescription:
    variables: Sequence[VariableDescription]
    correlations: "Correlations"
    design_correlations: bool
    scales: Sequence[ScaleDescription]
    harman: "Harman | None"


@dataclass(frozen=True, kw_only=True)
class Record:
    """An analysis adds its own fields."""

    n: int
    description: SampleDescription | None = field(default=None, metadata=OPTIONAL)

    def parameters(self) -> "Iterable[Parameter]":
        """Every estimate, as a row of the parameter table."""
        return ()


@dataclass(frozen=True, kw_only=True)
class ModelFit:
    """How a row of the table of every K begins. An analysis adds its ``design_bic``, and more."""

    k: int
    loglik: float
    n_parameters: int
    aic: float
    bic: float
    sabic: float


FitT = TypeVar("FitT", bound=ModelFit, covariant=True)


@dataclass(frozen=True, kw_only=True)
class EnumerationRecord(Record, Generic[FitT]):
    """Of an analysis that fits several numbers of classes or factors, and chooses one."""

    chosen: int
    models: Sequence[FitT]

    @property
    def chosen_row(self) -> int:
        return [fit.k for fit in self.models].index(self.chosen)

    @property
    def chosen_fit(self) -> FitT:
        return self.models[self.chosen_row]


def plain(value: Any) -> Any:
    """Turn records into dictionaries, arrays into lists, and what is not finite into None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif is_dataclass(value):
        value = _shown(value)
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "model_dump"):
        value = value.model_dump()
    if isinstance(value, Mapping):
        return {str(key): plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [plain(member) for member in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _shown(record: Any) -> dict[str, Any]:
    shown: dict[str, Any] = {}
    for part in fields(record):
        value = getattr(record, part.name)
        if part.metadata == INLINE:
            shown |= plain(value) or {}
        elif key := part.metadata.get("extends"):
            shown[key] = [*shown[key], *value]
        elif part.metadata != HIDDEN and (part.metadata != OPTIONAL or value is not None):
            shown[part.metadata.get("key", part.name)] = value
    return shown
