"""RBF-LPA: predictors → profiles → indicators as one network."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass
from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags, check_array

from latentia.data.arrays import Column, columns_of, frequency_weights, is_frame
from latentia.data.chunked.lazy import LazyTable
from latentia.data.chunked.partitions import as_lazy
from latentia.data.predictors import screen_predictors
from latentia.engine.compute.parallel import one_thread
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats
from latentia.gates.constant import ConstantGate
from latentia.inference.design import Design
from latentia.inference.paired import unexplained
from latentia.inference.parameters import Parameter
from latentia.messages import DataError, Finding, SettingsError
from latentia.models.base import named, periods_of, warn
from latentia.models.chunked.coding import refuse, roles_of, summary_of
from latentia.models.chunked.scoring import by_chunks, r_squared
from latentia.models.likelihood import DeferredErrors, Errors
from latentia.models.longitudinal.growth_mixture import GrowthMixture
from latentia.models.mixture.base import LatentMixture
from latentia.models.mixture.components import ComponentModel
from latentia.models.mixture.estimates import bare_parameters, component_parameters
from latentia.models.mixture.latent_classes import LatentClasses
from latentia.models.mixture.latent_profiles import LatentProfiles
from latentia.models.mixture.measurement import Covariances, Variances
from latentia.models.rbf_lpa.background import Background
from latentia.models.rbf_lpa.chunked import ChunkedTraining, coding_of
from latentia.models.rbf_lpa.contributions import Contributions
from latentia.models.rbf_lpa.estimates import profile_errors
from latentia.models.rbf_lpa.growth.search import MOST_FEATURES
from latentia.models.rbf_lpa.trained import TrainedRBFLPA
from latentia.models.rbf_lpa.training import Candidate, Training
from latentia.models.rbf_lpa.validation import heldout_logliks
from latentia.models.recipe import Recipe
from latentia.models.sampling import Survey, Unsaved

_FIRST_STAGES = {
    "profiles": LatentProfiles,
    "classes": LatentClasses,
    "trajectories": GrowthMixture,
}


@dataclass(eq=False, repr=False)
class RBFLPA(ComponentModel, DeferredErrors):
    """A latent profile model whose membership is a Gaussian RBF network of the predictors.

    Stage 1 fits the profiles and describes each by its members' predictors. Stage 2 trains the
    whole network on the likelihood of the indicators. The network begins as a multinomial logit,
    and gains groups of Gaussian units for as long as its Laplace evidence rises. NaN is a missing
    value, among predictors and indicators alike.

    Parameters
    ----------
    n_components : default=3
        The number of profiles, or several, to be chosen among by five-fold held-out likelihood.
    variances, covariances, n_starts, keep_codes, random_state : default="equal", "zero", 20, (), 0
        As for `LatentProfiles`, which is stage 1.
    direct_effects : default=False
        Whether predictors also shift the continuous indicators within profiles, along lines or
        curves. That predicts better, but the profiles then describe what the predictors leave over.
    frozen : default=False
        Whether stage 2 leaves the profiles as stage 1 found them.
    categorical : default=()
        Names or positions of numeric predictors that are category codes. Text, categorical and
        two-valued predictors are always categories.
    cyclic : default=None
        The period of each predictor that comes round, by name or position: ``{"hour": 24}``.
    categorical_indicators : default=()
        Names or positions of indicators that are categories.
    units : default=None
        The most hidden units for each profile. 0 gives the multinomial logit.

    Attributes
    ----------
    profiles_ : LatentProfiles or LatentClasses
        The first stage. Profiles keep its numbering.
    means_, variances_, covariances_, probabilities_
        The profiles after stage 2.
    n_components_
        Less than ``n_components``, with a warning, if the indicators cannot support so many.
    heldout_logliks_
        [K, held-out log-likelihood per person] for each candidate, if K was chosen.
    units_, penalty_, kept_
        The hidden units for each profile, rounded up, since all share one layer; the penalty of
        the most relevant term; and the predictors that the gate sees.
    ladder_
        [units, penalty, number of predictors, evidence] at each step of the search, the last first.
    outputs_
        The columns of `predict`: continuous indicators, then each category of the others.
    loglik_, n_parameters_
        The log-likelihood of the indicators given the predictors, summed over rows, and the number
        of weights. Those are penalised, so AIC and BIC do not apply.
    n_samples_, findings_
        As for `LatentProfiles`.

    References
    ----------
    Jacobs, R. A., Jordan, M. I., Nowlan, S. J., & Hinton, G. E. (1991). Adaptive mixtures of local
    experts. Neural Computation, 3(1), 79–87.

    Moody, J., & Darken, C. J. (1989). Fast learning in networks of locally-tuned processing units.
    Neural Computation, 1(2), 281–294.

    Examples
    --------
    >>> import latentia as lt
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> age = rng.uniform(20, 70, (300, 1))
    >>> scores = rng.normal(3 * (abs(age - 45) < 10), 1, (300, 3))
    >>> model = lt.RBFLPA(2, n_starts=5).fit(age, scores)
    >>> model.predict_proba([[25], [45], [65]]).argmax(axis=1).tolist()
    [0, 1, 0]
    """

    _takes_text = True
    _saved = "penalty", "loglik", "n_parameters", "ladder", "heldout_logliks"
    _trained = Unsaved[tuple[Training, Candidate]]()  # not annotated, which would make it an option

    n_components: int | Sequence[int] = 3
    _: KW_ONLY
    variances: Variances = "equal"
    covariances: Covariances = "zero"
    direct_effects: bool = False
    frozen: bool = False
    categorical: Sequence[str | int] = ()
    cyclic: Mapping[Any, float] | None = None
    categorical_indicators: Sequence[str | int] = ()
    units: int | None = None
    n_starts: int = 20
    keep_codes: Sequence[float] = ()
    random_state: Any = 0

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        weights: Any = None,
        cluster: Any = None,
        strata: Any = None,
    ) -> Self:
        """Fit to predictors ``X`` and indicators ``y``.

        A row of ``sample_weight`` w counts as w people. Standard errors allow for sampling
        ``weights``, and for each row's ``cluster``, such as its school, and its ``strata``. A
        cluster is held out whole when the number of profiles is chosen.
        """
        if table := as_lazy(X):
            refuse(Survey(weights, cluster, strata).given)
            warn(self._fit_lazy(table, y, sample_weight))
            return self
        columns = self._columns(X, fitting=True)
        periods = periods_of(columns, self.cyclic)
        columns = [column._replace(period=periods.get(column.name)) for column in columns]
        ks = self._checked_ks()
        indicators = self._indicator_columns(y, len(columns[0].values))
        first = self._first_stage(max(ks), [column.name for column in indicators])
        path, findings = first.path(
            indicators, sample_weight, None, Survey(weights, cluster, strata)
        )
        path.measurement.require_continuous(self.direct_effects)
        present = [c._replace(values=c.values[path.data.used]) for c in columns]
        nominal, doubts = screen_predictors(
            present, named(columns, self.categorical), self.keep_codes
        )

        with one_thread():
            logliks = {}
            if len(ks) > 1 and (design := path.data.design):
                options = self.direct_effects, self.frozen, self.units
                logliks = heldout_logliks(path, design, ks, 5, columns, nominal, *options)
            k, refusals = path.largest(max(logliks, key=logliks.__getitem__, default=ks[0]))
            self._adopt(Training(path, k, columns, nominal, self.units, self.frozen))
        self.heldout_logliks_ = [[k, v] for k, v in logliks.items() if np.isfinite(v)]
        self._flat = getattr(y if is_frame(y) else np.asarray(y), "ndim", 2) == 1
        if not is_frame(y):
            del self.profiles_.feature_names_in_
        self.findings_ = findings + doubts + refusals + self.findings_
        warn(self.findings_)
        return self

    @by_chunks
    def predict_proba(self, X: Any, y: Any = None) -> Floats:
        """Each row's probability of each profile: from predictors alone, or given ``y`` too."""
        x = self._encode(X)
        if y is None:
            return self.network_.priors(x)
        return self.network_.evaluate(x, self._answers(y, len(x)))[0]

    def contributions(self, X: Any) -> pd.DataFrame:
        """What each predictor adds to each person's probability of each profile: Shapley values.

        The table has a row for each person and profile (from 1), and the columns "(base)", which
        is the fitted sample's mean probability, and the predictors. A row adds up to its
        `predict_proba`. A predictor outside ``kept_`` contributes 0, and a missing one whatever
        its absence changes. Contributions describe the prediction, and are not causes.

        With up to six kept predictors every order of them counts, and beyond that a fixed sample
        of orders. A person costs up to about 2,000 predictions.
        """
        values = self._contributions(X)
        people = X.index.to_flat_index() if isinstance(X, pd.DataFrame) else range(len(values))
        levels = [people, range(1, values.shape[1] + 1)]
        index = pd.MultiIndex.from_product(levels, names=["row", "profile"])
        columns = ["(base)", *self.network_.coding.names]
        return pd.DataFrame(values.reshape(len(index), -1), index, columns)

    def explainer(self) -> Contributions:
        """`contributions` for coded rows."""
        background = self._background or Background.without_sample(self.network_)
        return Contributions(self.network_, background)

    @by_chunks
    def _contributions(self, X: Any) -> Floats:
        x, explainer = self._encode(X), self.explainer()
        return np.insert(explainer(x), 0, explainer.base, axis=2)

    @by_chunks
    def predict(self, X: Any) -> Floats:
        """The expected indicators, E[y | x]."""
        x = self._encode(X)
        return self._shaped(self.network_.expected(x))

    @by_chunks
    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """The central interval of each continuous indicator, as lower and upper limits."""
        if not 0 < coverage < 1:
            raise SettingsError("coverage-range", value=coverage)
        x, tail = self._encode(X), (1 - coverage) / 2
        lower, upper = (self._shaped(self.network_.quantile(x, q)) for q in (tail, 1 - tail))
        return lower, upper

    @by_chunks
    def score_samples(self, X: Any, y: Any = None) -> Floats:
        """Each row's log p(y | x). Missing answers add nothing, so without ``y`` it is 0."""
        x = self._encode(X)
        if y is None:
            warn([Finding("nothing-to-score")])
            return np.zeros(len(x))
        return self.network_.evaluate(x, self._answers(y, len(x)))[1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², averaged over the indicators."""
        if table := as_lazy(X):
            return r_squared(self, table, y, sample_weight)
        x = self._encode(X)
        weights = frequency_weights(sample_weight, len(x), "sample_weight")
        observed = self.measurement_.observed(self._answers(y, len(x)))
        return float(1 - weights @ unexplained(observed, self.network_.expected(x), weights))

    def sample(self, X: Any, random_state: Any = None) -> np.ndarray:
        """Simulate a respondent for each row: draw a profile, then indicators from it."""
        x = self._encode(X)
        return self._shaped(self.network_.sample(x, self._generator(random_state)))

    @property
    def analysis(self) -> str:  # ty: ignore[incompatible-property-override]
        """That of the first stage, which is known only once the indicators are."""
        return getattr(self, "profiles_", LatentProfiles).analysis

    @property
    def n_samples_(self) -> float:
        return self.profiles_.n_samples_

    @property
    def units_(self) -> int:
        return ceil(self.network_.gate.n_units / self.n_components_)

    @property
    def kept_(self) -> list[str]:
        kept = self.network_.coding.subset(self.network_.kept).names
        return [name for name in self.network_.coding.names if name in kept]

    @property
    def outputs_(self) -> list[str]:
        return self.measurement_.outputs

    @classmethod
    def from_training(
        cls, training: Training, direct_effects: bool, frozen: bool
    ) -> tuple[Self, Candidate]:
        """The fitted model of a training that an analysis has run, and its candidate."""
        path, coding = training.path, training.coding
        model = cls(
            training.k,
            variances=path.structure.variances,
            covariances=path.structure.covariances,
            categorical_indicators=tuple(path.data.levels),
            direct_effects=direct_effects,
            frozen=frozen,
            categorical=tuple(predictor.name for predictor in coding.nominal),
            cyclic=coding.periods or None,
            n_starts=path.effort.random,
            random_state=path.seed,
        )
        model._name_features(coding.names, len(coding.names))
        return model, model._adopt(training)

    def __sklearn_tags__(self) -> Tags:
        # Not tagged as a regressor, since scikit-learn forbids those a `predict_proba`.
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _fit_lazy(self, table: LazyTable, y: Any, weights: Any) -> list[Finding]:
        if y is None:
            raise DataError("no-indicators", model=type(self).__name__)
        roles = roles_of(table, weights, y)
        self._begin(roles.predictors)
        ks = self._checked_ks()
        refuse({f"n_components={ks}": len(ks) > 1})
        with summary_of(table, roles) as summary:
            path, findings = self._first_stage(ks[0], roles.indicators).chunked_path(summary)
            path.measurement.require_continuous(self.direct_effects)
            categorical = named(roles.predictors, self.categorical)
            periods = periods_of(roles.predictors, self.cyclic)
            coding, doubts = coding_of(summary, categorical, self.keep_codes, periods=periods)
            k, refusals = path.largest(ks[0])
            self._adopt(ChunkedTraining(path, k, coding, self.units, self.frozen))
        self.findings_ = findings + doubts + refusals + self.findings_
        return self.findings_

    def _checked_ks(self) -> list[int]:
        """Check the options, and return the numbers of profiles to choose among."""
        if self.units is not None:
            self._require_count("units", 0, MOST_FEATURES)
        for option in ("direct_effects", "frozen"):
            self._require_choice(option, (False, True))
        return self._counts("n_components")

    def _first_stage(self, k: int, names: Sequence[str]) -> LatentMixture:
        shared = "variances", "covariances", "n_starts", "keep_codes", "random_state"
        first: LatentMixture = LatentProfiles(k)
        if nominal := named(names, self.categorical_indicators):
            others = [name for name in names if name not in nominal]
            first = LatentClasses(k, categorical=sorted(nominal), continuous=others)
        return first.set_params(**{name: getattr(self, name) for name in shared})

    def _adopt(self, training: Training) -> Candidate:
        candidate, data = training.chosen(self.direct_effects), training.path.data
        plain = LatentClasses if data.types else LatentProfiles
        first = GrowthMixture if training.path.structure.growth else plain
        self.profiles_ = first.from_path(training.path, training.k)
        self._take(training.trained(candidate))
        self._background = Background.of(self.network_, training.sample)
        self._trained = Unsaved((training, candidate) if data.design else None)
        self.loglik_, self.n_parameters_ = training.loglik(candidate), candidate.theta.size
        self.heldout_logliks_, self._flat = [], False
        self.ladder_ = training.ladder(candidate)
        self.penalty_ = self.ladder_[0][1]
        self.findings_ = list(self.profiles_.findings_)
        if candidate.frozen and not self.frozen:
            self.findings_.append(Finding("frozen-profiles"))
        return candidate

    def _design(self) -> Design | None:
        return self._trained.rows[0].path.data.design if self._trained.rows else None

    def _parameters(self, se: Errors | None, findings: list[Finding]) -> Iterator[Parameter]:
        """The profiles'. Shares depend on the predictors, and the penalised weights have no row."""
        measurement, trained = self.measurement_, self._trained.rows
        if not (se and trained and (design := self._design())):
            components = self.components_._replace(slopes=self.components_.slopes[:, :0])
            family, params = measurement.parameters(components)
            mixture = Mixture(ConstantGate(self.n_components_), family)
            theta = mixture.pack(mixture.gate.neutral(), params)
            rows = bare_parameters(measurement, mixture, theta)
        elif trained[1].frozen:
            rows = self.profiles_._parameters(se, findings)
        else:
            mixture, errors = profile_errors(*trained, design)
            uncertainty = errors[se], errors["observed"]
            rows = component_parameters(measurement, mixture, *uncertainty, findings)
        return (row for row in rows if row.kind != "share")

    def follow_recipe(self, recipe: Recipe) -> None:
        self.profiles_ = copy(self.profiles_)
        self.recipe_ = self.profiles_.recipe_ = recipe

    def _take(self, trained: TrainedRBFLPA) -> None:
        self.network_ = trained
        self.measurement_, self.components_ = trained.measurement, trained.components

    def _encode(self, X: Any) -> Floats:
        columns = self._columns(X, fitting=False)
        x, findings = self.network_.coding.encode(columns)
        warn(findings)
        return x

    def _indicator_columns(self, y: Any, n_rows: int) -> list[Column]:
        if y is None:
            raise DataError("no-indicators", model=type(self).__name__)
        if not is_frame(y):
            dtype = object if len(self.categorical_indicators) else np.float64
            y = check_array(y, ensure_2d=False, ensure_all_finite=False, dtype=dtype)
        columns = columns_of(y, prefix="y")
        if not columns or len(columns[0].values) != n_rows:
            raise DataError("row-counts", predictors=n_rows, indicators=len(y) * bool(columns))
        return columns

    def _answers(self, y: Any, n_rows: int) -> Floats:
        """Read indicators by name where both sides have names, and otherwise by position."""
        known = self.profiles_.indicators_
        columns = self._indicator_columns(y if y is None else self.recipe_.read(y, known), n_rows)
        names = [column.name for column in columns]
        if sorted(names) == sorted(known):
            columns = [columns[names.index(name)] for name in known]
        elif len(names) != len(known) or (
            is_frame(y) and hasattr(self.profiles_, "feature_names_in_")
        ):
            raise DataError("other-indicators", given=names, known=known)
        values, findings = self.measurement_.encode(columns)
        warn(findings)
        return self.recipe_.standardised(values, y, known)

    def _shaped(self, values: np.ndarray) -> np.ndarray:
        return values[:, 0] if self._flat and values.shape[1] == 1 else values

    def _record(self) -> dict[str, Any]:
        record = super()._record()
        # By name, since JSON would turn a position into text.
        record["options"]["cyclic"] = self.network_.coding.periods or None
        return record

    def _fitted(self) -> dict[str, Any]:
        return super()._fitted() | {
            "flat": self._flat,
            "network": self.network_.record(),
            "background": self._background and self._background.record(),
            "first_stage": self.analysis,
            "profiles": self.profiles_._record() | {"recipe": None},  # which is this model's
        }

    def _restore(self, fitted: dict[str, Any]) -> None:
        super()._restore(fitted)
        first = _FIRST_STAGES[fitted["first_stage"]]
        self.profiles_, self._flat = first._from_record(fitted["profiles"]), fitted["flat"]
        self._take(TrainedRBFLPA.from_record(fitted["network"], self.profiles_.measurement_))
        background = fitted.get("background")  # which 0.2.0 did not save
        self._background = Background.from_record(background) if background else None
