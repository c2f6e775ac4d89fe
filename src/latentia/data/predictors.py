"""Predictors become standardised numbers and category codes, the same way at every later use."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentia.data.arrays import Column, numbers
from latentia.data.codes import (
    Counts,
    are_further_categories,
    examples,
    refuse_coded,
    undeclared_codes,
)
from latentia.data.cycles import cosine_and_sine, into_one_cycle, screen_cycle, stray_codes, wrapped
from latentia.data.limits import MOST_CATEGORIES
from latentia.data.screening import raise_refusals, screen_together
from latentia.messages import DataError, Finding

FAR = 2.0  # standard deviations beyond the training range
CYCLE = "period", "mean_cosine", "mean_sine"


@dataclass(frozen=True)
class Numeric:
    """With a ``period``, values are first wrapped into the cycle that begins at ``low``."""

    name: str
    mean: float
    sd: float
    low: float
    high: float
    has_gaps: bool
    period: float | None = None
    mean_cosine: float = 0.0
    mean_sine: float = 0.0

    @property
    def ends(self) -> NDArray[np.float64]:
        """The range in training, as z-scores."""
        return (np.array([self.low, self.high]) - self.mean) / self.sd

    def z_scores(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        values = wrapped(values, self.period, self.low) if self.period else values
        return (values - self.mean) / self.sd

    def block(self, z: NDArray[np.float64]) -> NDArray[np.float64]:
        """One column of z-scores as it is, or as a cosine and a sine of about unit variance."""
        if not self.period:
            return z[:, None]
        waves = cosine_and_sine(z * self.sd + self.mean, self.period)
        return np.sqrt(2) * (waves - [self.mean_cosine, self.mean_sine])

    def encode(self, column: Column) -> tuple[NDArray[np.float64], list[Finding]]:
        values = numbers([column])[:, 0]
        low, high = self.low - FAR * self.sd, self.high + FAR * self.sd
        places = wrapped(values, self.period, low) if self.period else values
        far = (places < low) | (places > high)
        if self.period:
            far |= stray_codes(values, self.period, self.low)
        ends = {"column": self.name, "low": self.low, "high": self.high}
        evidence = {**ends, "count": int(far.sum()), "values": examples(values[far])}
        return self.z_scores(values), [Finding("far-input", evidence)] if far.any() else []


@dataclass(frozen=True)
class Nominal:
    name: str
    levels: tuple[str, ...]
    shares: tuple[float, ...]
    has_gaps: bool

    def block(self, codes: NDArray[np.float64]) -> NDArray[np.float64]:
        dummies = (np.arange(len(self.levels))[:, None] == codes) - np.array(self.shares)[:, None]
        return (dummies + 0 * codes).T  # which keeps the gaps

    def encode(self, column: Column) -> tuple[NDArray[np.float64], list[Finding]]:
        places, names = _categories(column)
        code = {level: float(i) for i, level in enumerate(self.levels)}
        codes = np.array([code.get(name, np.nan) for name in names] + [np.nan])[places]
        unseen = [name[:40] for name in names if name not in code]
        count = int((np.isnan(codes) & (places >= 0)).sum())
        evidence = {"column": self.name, "values": unseen[:5], "count": count}
        return codes, [Finding("unseen-category", evidence)] if unseen else []


Predictor = Numeric | Nominal


@dataclass(frozen=True)
class Coding:
    """How each predictor is coded, in the order of the user's columns."""

    predictors: tuple[Predictor, ...]

    @classmethod
    def learn(
        cls, columns: Sequence[Column], weights: NDArray[np.float64], nominal: Collection[str]
    ) -> "Coding":
        """Learn from the rows that have weight. ``nominal`` names the categorical columns."""
        used = weights > 0
        return cls(
            tuple(
                _learn(column._replace(values=column.values[used]), weights[used], nominal)
                for column in columns
            )
        )

    def record(self) -> list[dict[str, Any]]:
        """Only a cyclic predictor has the fields of a cycle."""
        records = [asdict(predictor) for predictor in self.predictors]
        return [
            {
                key: value
                for key, value in fields.items()
                if fields.get("period") or key not in CYCLE
            }
            for fields in records
        ]

    @classmethod
    def from_record(cls, record: list[dict[str, Any]]) -> "Coding":
        predictors = (
            Nominal(
                fields["name"], tuple(fields["levels"]), tuple(fields["shares"]), fields["has_gaps"]
            )
            if "levels" in fields
            else Numeric(**fields)
            for fields in record
        )
        return cls(tuple(predictors))

    @property
    def names(self) -> list[str]:
        return [predictor.name for predictor in self.predictors]

    @property
    def numeric(self) -> list[Numeric]:
        return [predictor for predictor in self.predictors if isinstance(predictor, Numeric)]

    @property
    def nominal(self) -> list[Nominal]:
        return [predictor for predictor in self.predictors if isinstance(predictor, Nominal)]

    @property
    def periods(self) -> dict[str, float]:
        return {one.name: one.period for one in self.numeric if one.period}

    @property
    def coded(self) -> list[Predictor]:
        """The predictors in the order of `encode`'s columns."""
        return [*self.numeric, *self.nominal]

    def subset(self, positions: Sequence[int]) -> "Coding":
        """The coding of some of `encode`'s columns, given in rising order."""
        coded = self.coded
        return Coding(tuple(coded[i] for i in positions))

    def blocks(self, x: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        """Each coded column as regressors with mean zero: a z-score, or centred dummies.

        A cyclic predictor has two, its cosine and sine. A gap gets zeros, the training mean.
        """
        blocks = (one.block(column) for one, column in zip(self.coded, x.T.copy(), strict=True))
        return [np.where(np.isnan(block), 0, block) for block in blocks]

    def regressors(self, x: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.vstack([block.T for block in self.blocks(x)]).T

    def new_gaps(self, x: NDArray[np.float64], positions: Sequence[int]) -> NDArray[np.bool_]:
        """The coded rows that lack one of these predictors, which nobody lacked in training."""
        coded = self.coded
        return np.isnan(x[:, [i for i in positions if not coded[i].has_gaps]]).sum(axis=1) > 0

    def encode(self, columns: Sequence[Column]) -> tuple[NDArray[np.float64], list[Finding]]:
        """Return z-scores, then category codes. Gaps and unseen categories are NaN."""
        by_name = dict(zip(self.names, columns, strict=True))
        encoded = [predictor.encode(by_name[predictor.name]) for predictor in self.coded]
        findings = [finding for _, remarks in encoded for finding in remarks]
        return np.column_stack([values for values, _ in encoded]), findings


def screen_predictors(
    columns: Sequence[Column],
    categorical: Collection[str],
    keep: Collection[float],
    weights: NDArray[np.float64] | None = None,
) -> tuple[set[str], list[Finding]]:
    """Refuse predictors that cannot be used; return the categorical ones' names, and warnings."""
    nominal, findings, scores = set(), [], {}
    for column in columns:
        if column.period and column.name in categorical:
            raise DataError("cyclic-categorical", column=column.name)
        findings += screen_cycle(column)
        names = _categories(column)[1] if _is_nominal(column, categorical) else None
        if names is None:
            scores[column.name] = numbers([column])[:, 0]
            continue
        nominal.add(column.name)
        if len(names) > MOST_CATEGORIES:
            counts = {"count": len(names), "most": MOST_CATEGORIES}
            raise DataError("many-categories", column=column.name, **counts)
        if len(names) < 2:
            code = "constant-column" if names else "empty-column"
            findings.append(Finding(code, {"column": column.name, "value": "".join(names)[:40]}))
    findings += screen_together(scores, keep, weights)
    refuse_coded_categories([c for c in columns if c.name in nominal], keep, weights)
    # A rare category can vanish from a training fold, which leaves its predictor harmless.
    raise_refusals(findings, but="constant-column")
    return nominal, findings


def refuse_coded_categories(
    columns: Sequence[Column],
    keep: Collection[float],
    weights: NDArray[np.float64] | None = None,
    indicators: bool = False,
) -> None:
    """An undeclared 99 would pass for a category.

    A well-filled 7 after 1 to 5 is taken for one, except in ``indicators``.
    """
    counts = {}
    for column in columns:
        places, distinct = pd.factorize(column.values)
        values = pd.to_numeric(pd.Series(distinct, dtype=object), errors="coerce").to_numpy(float)
        if not np.isnan(values).any():
            counts[column.name] = Counts.of(np.r_[values, np.nan][places], weights)
    coded = undeclared_codes(counts, keep)
    if indicators or not are_further_categories(coded, counts):
        refuse_coded(coded)


def category_name(value: Any) -> str:
    """One spelling for 1, 1.0, "1" and True, since files and frames differ in which they keep."""
    text = str(value).strip()
    try:
        return f"{float({'true': 1, 'false': 0}.get(text.lower(), text)):z.15g}"
    except ValueError:
        return text


def _is_nominal(column: Column, categorical: Collection[str]) -> bool:
    if column.period:
        return False
    if column.name in categorical or column.kind == "category":
        return True
    if column.kind == "number":
        # A Gaussian unit on a dummy variable shrinks onto one of its two values.
        return pd.Series(numbers([column])[:, 0]).nunique() <= 2
    answers = pd.Series(column.values).dropna()
    # Mostly numbers is a numeric column with a slip in it, which `numbers` then points out.
    parsed = pd.to_numeric(answers.astype(str), errors="coerce")
    return not 0.5 < parsed.abs().lt(np.inf).mean() < 1


def _categories(column: Column) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's category, -1 for a gap, and their names: in their own order, or by value."""
    values = column.values
    if column.kind != "number":
        values = np.array([None if value is None else str(value) for value in values], dtype=object)
    codes, distinct = pd.factorize(values)
    spelled = [category_name(value) for value in distinct]
    rank = pd.to_numeric(pd.Series(spelled, dtype=object), errors="coerce").fillna(np.inf)
    if column.order:
        rank = list(map([category_name(value) for value in column.order].index, spelled))
    names = [name for _, name in sorted(set(zip(rank, spelled, strict=True))) if name]
    position = {name: i for i, name in enumerate(names)}
    return np.array([position.get(name, -1) for name in spelled] + [-1])[codes], names


def _learn(column: Column, weights: NDArray[np.float64], nominal: Collection[str]) -> Predictor:
    if column.name in nominal:
        codes, names = _categories(column)
        counts = np.bincount(codes[codes >= 0], weights[codes >= 0], minlength=len(names))
        shares = tuple((counts / counts.sum()).tolist()) if names else ()
        return Nominal(column.name, tuple(names), shares, bool((codes < 0).any()))
    values = numbers([column])[:, 0]
    seen = ~np.isnan(values)
    if not seen.any():
        return Numeric(column.name, 0.0, 1.0, 0.0, 0.0, has_gaps=True, period=column.period)
    if column.period:
        values = into_one_cycle(values, column.period)
    # Over the sorted distinct values, so that the order of the rows cannot change a digit.
    levels, codes = np.unique(values[seen], return_inverse=True)
    counts = np.bincount(codes, weights[seen])
    mean = np.average(levels, weights=counts)
    sd = np.sqrt(np.average((levels - mean) ** 2, weights=counts)) if len(levels) > 1 else 1.0
    low, high = levels[[0, -1]].tolist()
    numeric = Numeric(column.name, float(mean), float(sd), low, high, not seen.all())
    if not column.period:
        return numeric
    cosine, sine = np.average(cosine_and_sine(levels, column.period), 0, counts).tolist()
    return replace(numeric, period=column.period, mean_cosine=cosine, mean_sine=sine)
