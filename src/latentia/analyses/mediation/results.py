"""What a mediation analysis found."""

from collections.abc import Sequence
from dataclasses import dataclass

from latentia.analyses.mediation.routes import MediatedEffect
from latentia.analyses.sem.results import StructuralRecord


@dataclass(frozen=True, kw_only=True)
class MediationRecord(StructuralRecord):
    syntax: str  # the model, as `sem` would take it
    effects: Sequence[MediatedEffect]
    adjusted_for: Sequence[str]  # the covariates' variables in the model
