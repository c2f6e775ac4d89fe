"""One variable's entry, as the study file, the workbook and the model file hold it."""

import re
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Kind = Literal["score", "ordered", "category", "count", "identifier", "text"]


def listed(value: Any) -> Any:
    """One value may stand for a list of one."""
    return [value] if isinstance(value, str | int | float) else value


def _code(value: Any) -> Any:
    """A typed "99" is the number 99."""
    return float(value) if re.fullmatch(r"[-+]?\d+(\.\d*)?", str(value)) else value


def _answer(value: Any) -> Any:
    """A word alone is an answer without a score."""
    return {"value": value} if isinstance(value, str | int | float) else value


LISTED = BeforeValidator(listed)
Names = Annotated[list[str], LISTED]
Code = Annotated[float | str, BeforeValidator(_code)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Answer(Strict):
    """``value`` is what the file holds. A number is its own score unless it is given another."""

    value: float | str
    score: float | None = None
    label: str | None = None

    @property
    def number(self) -> float | None:
        return self.value if self.score is None and isinstance(self.value, float) else self.score


class Entry(Strict):
    """What is not stated is left to the draft. docs/codebook.md explains each field."""

    columns: Names = Field(min_length=1)
    name: str | None = Field(None, min_length=1)
    label: str | None = None
    kind: Kind | None = None
    answers: list[Annotated[Answer, BeforeValidator(_answer)]] = Field([])
    others: str | None = None  # the answer that unlisted words count as; "" leaves them out
    unit: str | None = None
    limits: tuple[float, float] | None = None
    missing: Annotated[list[Code], LISTED] = Field([])
    reverse: bool = False
    bands: Annotated[list[float], LISTED] = Field([])

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if any(
            low >= high
            for numbers in (self.limits or (), self.bands)
            for low, high in pairwise(numbers)
        ):
            raise ValueError("codebook-not-rising")
        return self

    @property
    def column(self) -> str:
        """The file's header, once the entry is for one column."""
        return self.columns[0]

    @property
    def variable(self) -> str:
        return self.name or self.column

    @property
    def is_scored(self) -> bool:
        """Whether its answers become numbers. Those of a category of words do not."""
        return all(answer.number is not None for answer in self.answers)

    @property
    def is_worded(self) -> bool:
        return any(isinstance(answer.value, str) for answer in self.answers)

    @property
    def is_transformed(self) -> bool:
        return self.reverse or bool(self.bands)

    def untransformed(self) -> Self:
        """For its scores before they are reversed or cut into bands."""
        return self.having(reverse=False, bands=[], kind="score") if self.is_transformed else self

    def having(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    def overruled_by(self, stated: "Entry") -> Self:
        keys = stated.model_fields_set - {"columns"}
        return self.having(**{key: getattr(stated, key) for key in keys})
