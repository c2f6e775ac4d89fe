"""What a comparison of discrete and continuous models found."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import nan

from latentia.inference.parameters import Parameter
from latentia.study.records import Record


@dataclass(frozen=True, kw_only=True)
class CandidateFit:
    """A row of the ranking. Differences are from the first row, and NaN unless both held out."""

    account: str
    side: str
    k: int
    factors: int
    loglik: float
    n_parameters: int
    aic: float
    bic: float
    sabic: float
    design_bic: float
    delta_bic: float
    heldout: float = nan
    heldout_delta: float = nan
    heldout_se: float = nan
    heldout_lower: float = nan
    heldout_upper: float = nan
    heldout_rank: int | None = None

    @property
    def is_continuous(self) -> bool:
        return self.k == 1 and self.factors > 0

    @property
    def size(self) -> int:
        return self.factors if self.is_continuous else self.k


@dataclass(frozen=True, kw_only=True)
class CompareRecord(Record):
    chosen: int
    indicators: Sequence[str]
    treated_as: str
    models: Sequence[CandidateFit]  # from the lowest BIC to the highest
    design_effect: float
    folds: int
    verdict: str
    rival: int  # the place of the best model of another side
    contenders: Mapping[str, str]  # the other sides that cannot be ruled out, and why
    shares: Sequence[float]  # of the winner's classes, from the largest; none without classes
    small: Sequence[float]  # the shares of the winner's classes that do not count as types
    command: str

    def parameters(self) -> Iterator[Parameter]:
        for place, fit in enumerate(self.models[1:] if self.folds else (), 2):
            numbers = fit.heldout_delta, fit.heldout_se, fit.heldout_lower, fit.heldout_upper
            yield Parameter("heldout_delta", place, None, fit.account, *numbers)
