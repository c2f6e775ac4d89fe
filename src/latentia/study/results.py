"""Everything that a run hands back. Documents are made from this and nothing else."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import pandas as pd

from latentia import __version__
from latentia.engine.protocols import Booleans
from latentia.inference.parameters import parameter_table
from latentia.messages import Finding, Language, speaking_to
from latentia.messages.stops import recorded
from latentia.models.base import Model
from latentia.study.records import Analysed, Pilot, Record, plain
from latentia.study.settings import Settings

FORMAT = 1
RecordT = TypeVar("RecordT", bound=Record, covariant=True)
SettingsT = TypeVar("SettingsT", bound=Settings, covariant=True)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Results(Mapping[str, Any], Generic[RecordT, SettingsT]):
    """Reads like the dictionary in ``results.json``, which holds no respondent's row.

    Attributes
    ----------
    model
        The chosen model, fitted. Predictors of profiles or classes make it an RBF-LPA.
    scores
        Every input row with its class and probabilities.
    variables
        The analysed variables of the rows that were used, for other programs to check.
    whole
        The predictors and outcomes that hold whole numbers only.
    settings
        Settings that reproduce the analysis.
    included
        In chunks, the rows that the rules of exclusion left, if there were any rules.
    """

    record: RecordT
    findings: Sequence[Finding]
    analysed: Analysed
    roles: Mapping[str, Sequence[str]]  # the columns that the settings select
    settings: SettingsT
    chunked: Pilot | None = None
    model: Model | None = None
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    variables: pd.DataFrame = field(default_factory=pd.DataFrame)
    whole: Sequence[str] = ()
    included: Booleans | None = None

    def parameters(self) -> pd.DataFrame:
        """A row for each estimate, with the columns estimate, se, lower and upper."""
        return parameter_table(self.record.parameters())

    def accepting(self, passed: list[Finding]) -> Self:
        """With the record of the stops that were ``passed``, before all other findings."""
        record = recorded(self.settings.accept, [f.about(self.settings.analysis) for f in passed])
        return replace(self, findings=[*record, *self.findings]) if record else self

    @cached_property
    def data(self) -> dict[str, Any]:
        settings, source = self.settings, self.analysed.source
        reading = {key: v for key, v in asdict(source).items() if not isinstance(v, dict)}
        data = {"source": reading | {"file_missing": source.file_missing}} | plain(self.analysed)
        head = {"format": FORMAT, "analysis": settings.analysis, "latentia": __version__}
        warnings = [worded(finding, settings.lang) for finding in self.findings]
        asked = settings.model_dump(exclude={"data", "join", "out", "classes", "variables"}) | dict(
            self.roles
        )
        asked["exclude"] = [exclusion.rule for exclusion in self.analysed.exclusions]
        tail: dict[str, Any] = {"warnings": warnings, "data": data, "settings": asked}
        if self.chunked:
            tail["chunked"] = self.chunked
        return head | plain(self.record) | plain(tail)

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
    with speaking_to("command"):
        return {"code": finding.code, "message": finding.message(lang), "values": finding.values}
