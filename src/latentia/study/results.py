"""What an analysis found, as plain data. Documents are made from this and nothing else."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, is_dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from latentia.messages import Finding, Language
from latentia.models.base import Model
from latentia.study.settings import Settings

FORMAT = 1


class Progress(Protocol):
    """Told of each stage of long work, by a wording code, and how much of it is done."""

    def __call__(self, stage: str, done: int, total: int, /) -> None: ...


def silent(stage: str, done: int, total: int, /) -> None:
    """The default: no display of progress."""


@dataclass(frozen=True, eq=False, repr=False)
class Results(Mapping[str, Any]):
    """Reads like the dictionary in ``results.json``, which holds no respondent's row.

    Attributes
    ----------
    model
        The chosen model, fitted.
    scores
        Every input row with its class and probabilities.
    variables
        The analysed variables of the rows that were used, for other programs to check.
    settings
        Settings that reproduce the analysis.
    """

    data: dict[str, Any]
    model: Model
    scores: pd.DataFrame
    variables: pd.DataFrame
    settings: Settings

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)

    def to_json(self, ascii_only: bool = False) -> str:
        return json.dumps(self.data, ensure_ascii=ascii_only, indent=1, allow_nan=False) + "\n"


def worded(finding: Finding, lang: Language) -> dict[str, Any]:
    """A finding as JSON holds it; the values let a document word it again in another language."""
    return {"code": finding.code, "message": finding.message(lang), "values": finding.values}


def plain(value: Any) -> Any:
    """Turn records into dictionaries, arrays into lists, and what is not finite into None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): plain(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [plain(one) for one in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
