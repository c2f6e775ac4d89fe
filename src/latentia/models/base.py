"""What the estimators share: reading their input, checking their options, and saving."""

import numbers as abstract
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from latentia.data.arrays import Column, as_pandas, columns_of, is_frame
from latentia.data.chunked.partitions import as_lazy
from latentia.data.limits import MOST_COMPONENTS
from latentia.messages import DataError, Finding, LatentiaWarning, SettingsError, speaking_to
from latentia.models import storage
from latentia.models.recipe import Recipe

# While a chunk is scored its findings collect here, to be told once for the whole table.
held_back: ContextVar[list[Finding] | None] = ContextVar("held_back", default=None)


class Model(BaseEstimator):
    """A scikit-learn estimator that takes frames as they are and saves itself as JSON.

    Each declares its options as a dataclass, but keeps scikit-learn's equality and ``repr``.
    """

    analysis: ClassVar[str]  # the command that fits, reports and scores with this kind of model
    _takes_text: ClassVar[bool] = False
    _saved: ClassVar[tuple[str, ...]] = ()  # fitted attributes for the file, less the underscore
    random_state: Any
    findings_: list[Finding]
    feature_names_in_: np.ndarray
    n_features_in_: int
    recipe_: Recipe = Recipe()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to a file that `latentia.load` reads. It holds no data row."""
        storage.write(path, self.to_json())

    def to_json(self) -> str:
        """The text that `save` writes."""
        check_is_fitted(self)
        return storage.encode(type(self).__name__, self._record())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = self._takes_text
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "findings_")

    def _fitted(self) -> dict[str, Any]:
        """Everything learned from the data, as plain values."""
        return {name: getattr(self, f"{name}_") for name in self._saved}

    def _restore(self, fitted: dict[str, Any]) -> None:
        for name in self._saved:
            setattr(self, f"{name}_", fitted[name])

    def _record(self) -> dict[str, Any]:
        options = self.get_params()
        if not isinstance(self.random_state, abstract.Integral):
            options["random_state"] = None  # a generator's state is not worth keeping
        return {
            "options": options,
            "n_features": self.n_features_in_,
            "feature_names": getattr(self, "feature_names_in_", None),
            "findings": [[finding.code, finding.values] for finding in self.findings_],
            "recipe": self.recipe_.stored(),
            "fitted": self._fitted(),
        }

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        model = cls(**record["options"])
        model._name_features(record["feature_names"], record["n_features"])
        model._restore(record["fitted"])
        model.follow_recipe(Recipe.restored(record["recipe"]))
        model.findings_ = [Finding(*finding) for finding in record["findings"]]
        return model

    def follow_recipe(self, recipe: Recipe) -> None:
        """Read new people as an analysis read its own."""
        self.recipe_ = recipe

    def _name_features(self, names: Sequence[str] | None, count: int) -> None:
        self.n_features_in_ = count
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _begin(self, names: Sequence[str]) -> None:
        """Set out to fit a table that does not come through `_columns`."""
        self._forget()
        self._name_features(names, len(names))

    def _forget(self) -> None:
        for stale in ("findings_", "recipe_"):  # a failed refit must not look fitted
            self.__dict__.pop(stale, None)

    def _columns(self, X: Any, *, fitting: bool) -> list[Column]:
        """Read ``X``, and check it against the columns that the model was fitted on."""
        X = self._table(X, fitting)
        columns = columns_of(X)
        validate_data(self, X, reset=fitting, skip_check_array=True)
        return columns

    def _table(self, X: Any, fitting: bool) -> Any:
        """``X`` as a pandas table or an array, with rows and columns."""
        if fitting:
            self._forget()
        else:
            check_is_fitted(self)
        if as_lazy(X):
            raise SettingsError("large-unsupported", model=type(self).__name__)
        if is_frame(X):
            X = as_pandas(X)
            if 0 in X.shape:
                raise DataError("empty-table", rows=X.shape[0], columns=X.shape[1])
        else:
            # A list of mixed rows must not become an array of strings, numbers and all.
            dtype = (None if hasattr(X, "dtype") else object) if self._takes_text else np.float64
            X = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
        return self.recipe_.read(X, getattr(self, "feature_names_in_", ()))

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.Generator):
            return int(self.random_state.integers(2**31))
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            return int(check_random_state(self.random_state).randint(2**31 - 1))
        self._require_count("random_state", 0, 2**63)
        return int(self.random_state)

    def _generator(self, random_state: Any) -> np.random.Generator:
        """For `sample`, whose own seed overrides the model's."""
        check_is_fitted(self)
        return np.random.default_rng(self._seed() if random_state is None else random_state)

    def _counts(self, option: str) -> list[int]:
        """Read one number of components or factors, or several to choose among."""
        value = getattr(self, option)
        counts = list(value) if isinstance(value, Iterable) else [value]
        if not counts or not all(
            isinstance(count, abstract.Integral) and 1 <= int(count) <= MOST_COMPONENTS
            for count in counts
        ):
            limits = {"low": 1, "high": MOST_COMPONENTS}
            raise SettingsError("option-range", option=option, value=repr(value), **limits)
        return sorted(set(map(int, counts)))

    def _require_count(self, option: str, low: int, high: int) -> None:
        value = getattr(self, option)
        if not isinstance(value, abstract.Integral) or not low <= int(value) <= high:
            raise SettingsError(
                "option-range", option=option, value=repr(value), low=low, high=high
            )

    def _require_choice(self, option: str, choices: Sequence[Any]) -> None:
        value = getattr(self, option)
        if value not in choices:
            allowed = [repr(choice) for choice in choices]
            raise SettingsError("option-choice", option=option, value=repr(value), choices=allowed)


def named(columns: Sequence[Column] | Sequence[str], chosen: Sequence[str | int]) -> set[str]:
    """The columns that an option lists by name or position."""
    names: dict[Any, str] = {i: c if isinstance(c, str) else c.name for i, c in enumerate(columns)}
    names |= {name: name for name in names.values()}
    chosen = [chosen] if isinstance(chosen, str | int) else chosen
    for name in chosen:
        if name not in names:
            raise SettingsError("not-a-column", column=name)
    return {names[name] for name in chosen}


def periods_of(columns: Sequence[Column] | Sequence[str], cyclic: Any) -> dict[str, float]:
    """The option ``cyclic``, checked and by the columns' names."""
    if not isinstance(cyclic, Mapping | None):
        raise SettingsError("cyclic-form", value=repr(cyclic))
    periods = {}
    for key, period in (cyclic or {}).items():
        (name,) = named(columns, [key])
        if not (isinstance(period, abstract.Real) and 0 < float(period) < np.inf):
            raise SettingsError("cyclic-period", column=name, value=str(period))
        periods[name] = float(period)
    return periods


def warn(findings: Iterable[Finding]) -> None:
    """Show findings to the caller of a public method."""
    if (held := held_back.get()) is not None:
        held += findings
        return
    with speaking_to("python"):
        for finding in findings:
            warnings.warn(finding.message(), LatentiaWarning, stacklevel=3)
