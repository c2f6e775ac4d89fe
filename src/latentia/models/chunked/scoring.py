"""The estimators' scoring methods, applied to a lazy table chunk by chunk."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce, wraps
from inspect import signature
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from latentia.data.arrays import frequency_weights, has_answer
from latentia.data.chunked.lazy import LazyTable
from latentia.data.chunked.partitions import as_lazy
from latentia.data.chunked.tally import RunningMoments
from latentia.engine.protocols import Floats
from latentia.messages import DataError, Finding
from latentia.messages.context import holding
from latentia.models.base import held_back, warn
from latentia.models.chunked.coding import indicator_columns, weight_column

Method = TypeVar("Method", bound=Callable[..., Any])
COUNTS, LISTS = ("count", "counts"), ("columns", "words")


def by_chunks(method: Method) -> Method:
    """Let a method that treats each row by itself take a lazy table, and join its results."""

    @wraps(method)
    def either(model: Any, X: Any, *args: Any, **options: Any) -> Any:
        if not (table := as_lazy(X)):
            return method(model, X, *args, **options)
        bound = signature(method).bind(model, X, *args, **options)
        options = dict(list(bound.arguments.items())[2:])
        y = options.pop("y", None)
        work = partial(_call, method.__name__, options)  # ty: ignore
        parts = list(_each(model, table, work, y))
        if isinstance(parts[0], tuple):
            return tuple(map(np.concatenate, zip(*parts, strict=True)))
        return np.concatenate(parts)

    return cast(Method, either)


def mean_score(model: Any, X: Any, weights: Any) -> float:
    """The mean log-density of the rows that have an answer, in a table of either kind."""
    if not (table := as_lazy(X)):
        values = model._answers(X)
        weights = frequency_weights(weights, len(values), "sample_weight")
        return float(np.average(model._log_density(values), weights=weights * has_answer(values)))
    total, n = np.sum(list(_each(model, table, _logliks, weights=weights)), axis=0)
    return float(total / n) if n else np.nan


def r_squared(model: Any, table: LazyTable, y: Any, weights: Any) -> float:
    """RBF-LPA's score."""
    indicator_columns(table, y)
    moments, errors = zip(*_each(model, table, _errors, y, weights), strict=True)
    total = reduce(RunningMoments.merged, moments).squares
    varies = total > 0
    return float(1 - np.mean(sum(errors)[varies] / total[varies])) if varies.any() else np.nan


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """One finding of each kind about each column, which counts the rows of all chunks."""
    by_kind: dict[Any, Finding] = {}
    for finding in findings:
        new = finding.values
        key = finding.code, *(str(new.get(name)) for name in ("column", "scale", "scales"))
        if key in by_kind:
            old = by_kind[key].values
            sums = {name: np.add(old[name], new[name]).tolist() for name in COUNTS if name in new}
            sums |= {n: list(dict.fromkeys([*old[n], *new[n]])) for n in LISTS if n in new}
            if "values" in new:
                sums["values"] = sorted({*old["values"], *new["values"]})[:5]
            finding = Finding(finding.code, old | sums)
        by_kind[key] = finding
    return list(by_kind.values())


def _each(
    model: Any, table: LazyTable, work: Callable[..., Any], y: Any = None, weights: Any = None
) -> Iterator[Any]:
    """Apply ``work`` to each chunk's features, indicators and weights, and warn once at the end."""
    check_is_fitted(model)
    weight = weight_column(table, weights)
    answers = [] if y is None else indicator_columns(table, y)
    features = [name for name in table.columns if name != weight and name not in answers]
    if hasattr(model, "feature_names_in_"):
        features = list(model.feature_names_in_)
        if absent := [name for name in features if name not in table.header]:
            raise DataError("predict-some-columns", columns=absent[:12])
    columns = list(dict.fromkeys([*features, *answers, *([weight] if weight else [])]))
    findings, empty = [], True
    score = partial(_scored, model, work, features, answers, weight)
    for result, doubts in table.map(score, columns):
        findings, empty = merged([*findings, *doubts]), False
        yield result
    if empty:
        raise DataError("read-no-rows")
    warn(findings)


def _scored(
    model: Any,
    work: Callable[..., Any],
    features: Sequence[str],
    answers: Sequence[str],
    weight: str | None,
    frame: pd.DataFrame,
) -> tuple[Any, list[Finding]]:
    weights = np.ones(len(frame))
    if weight:  # one row more, since a single chunk may well have no weight at all
        weights = frequency_weights([*frame[weight], 1], len(frame) + 1, weight)[:-1]
    X = frame[features]
    if not hasattr(model, "feature_names_in_"):
        X = X.set_axis(range(len(features)), axis=1)
    with holding(held_back, findings := []):
        return work(model, X, frame[answers] if answers else None, weights), findings


def _call(name: str, options: dict[str, Any], model: Any, X: Any, y: Any, _: Floats) -> Any:
    return getattr(model, name)(X, **options | ({} if y is None else {"y": y}))


def _logliks(model: Any, X: pd.DataFrame, _: None, weights: Floats) -> tuple[float, float]:
    answered = has_answer(values := model._answers(X))
    return (weights * answered) @ model._log_density(values), float(weights @ answered)


def _errors(model: Any, X: Any, y: Any, weights: Floats) -> tuple[RunningMoments, Floats]:
    observed = model.measurement_.observed(model._answers(y, len(y)))
    errors = observed - model.network_.expected(model._encode(X))
    return RunningMoments.of(observed, weights), weights @ np.nan_to_num(errors) ** 2
