"""RBF-LPA: predictors → profiles → indicators as one network."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags, check_array

from latentia.data.arrays import Column, columns_of, frequency_weights, is_frame, numbers
from latentia.data.predictors import Coding, Nominal, Numeric, screen_predictors
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.engine.threads import one_thread
from latentia.gates.rbf import RBFGate, RBFParams
from latentia.messages import DataError, Finding, FitError, SettingsError
from latentia.models.base import Model, warn
from latentia.models.indicators import Indicators
from latentia.models.latent_profiles import LatentProfiles
from latentia.models.network import LADDER, Network, first_stage, sized, train
from latentia.models.profile_path import Covariances, ProfilePath, Variances

_NUMBERS = "units", "penalty", "loglik", "n_parameters", "effective_parameters", "ladder"


class RBFLPA(Model):
    """A latent profile model whose membership is a Gaussian RBF network of the predictors.

    Stage 1 fits the profiles and describes each by its members' predictors. Stage 2 trains the
    whole network on the likelihood of the indicators. The network's size and penalty are chosen by
    their Laplace evidence. NaN is a missing value, among predictors and indicators alike.

    Parameters
    ----------
    n_components, variances, covariances, n_starts, keep_codes, random_state
        As for `LatentProfiles`, which is stage 1.
    categorical
        Names or positions of numeric predictors that are category codes. Text, categorical and
        two-valued columns are always categories.
    units
        Hidden units for each profile, if not to be chosen: 0 (the linear gate), 1 or 3.
    frozen
        Whether stage 2 leaves the profiles as stage 1 found them.

    Attributes
    ----------
    profiles_ : LatentProfiles
        The first stage. Profiles keep its numbering.
    means_, covariances_
        The profiles after stage 2.
    n_components_
        Less than ``n_components``, with a warning, if the indicators cannot support so many.
    units_, penalty_, ladder_
        The chosen size and penalty, and (units, penalty, evidence) for all that were tried.
    loglik_, n_parameters_, effective_parameters_
        The log-likelihood of the indicators given the predictors, summed over rows; the number of
        weights; and how many of them the penalty leaves free.
    """

    def __init__(
        self,
        n_components: int = 3,
        *,
        variances: Variances = "equal",
        covariances: Covariances = "zero",
        categorical: Sequence[str | int] = (),
        units: int | None = None,
        frozen: bool = False,
        n_starts: int = 20,
        keep_codes: Sequence[float] = (),
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.variances = variances
        self.covariances = covariances
        self.categorical = categorical
        self.units = units
        self.frozen = frozen
        self.n_starts = n_starts
        self.keep_codes = keep_codes
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to predictors ``X`` and indicators ``y``. A row of weight w counts as w people."""
        columns = self._columns(X, fitting=True, text=True)
        self._require_choice("units", (None, *LADDER))
        self._require_choice("frozen", (False, True))
        names, values = self._indicators(y, len(columns[0].values))
        data = Indicators(
            names, values, frequency_weights(sample_weight, len(values), "sample_weight")
        )
        shared = {name: getattr(self, name) for name in LatentProfiles().get_params()}
        path, findings = LatentProfiles(**shared)._path(data)
        nominal, doubts = screen_predictors(columns, self._declared(columns), self.keep_codes)
        with one_thread():
            k = self._supported(path, findings)
            self._train(LatentProfiles.from_path(path, k), path, columns, nominal)
        self._flat = (not is_frame(y) and np.asarray(y).ndim == 1) or getattr(y, "ndim", 2) == 1
        self.findings_ = findings + doubts + self.findings_
        warn(self.findings_)
        return self

    def predict_proba(self, X: Any, y: Any = None) -> Floats:
        """Each row's probability of each profile: from predictors alone, or given ``y`` too."""
        x = self._encode(X)
        return self._priors(x) if y is None else self._evaluate(x, self._answers(y, len(x)))[0]

    def predict(self, X: Any) -> Floats:
        """The expected indicators, E[y | x]."""
        return self._shaped(self.predict_proba(X) @ self.means_)

    def score_samples(self, X: Any, y: Any = None) -> Floats:
        """Each row's log p(y | x). Missing answers add nothing, so without ``y`` it is 0."""
        x = self._encode(X)
        if y is None:
            warn([Finding("nothing-to-score")])
            return np.zeros(len(x))
        return self._evaluate(x, self._answers(y, len(x)))[1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², averaged over the indicators."""
        predicted = self.predict_proba(X) @ self.means_
        weights = frequency_weights(sample_weight, len(predicted), "sample_weight")
        return float(np.nanmean(r_squared(self._answers(y, len(predicted)), predicted, weights)))

    def sample(self, X: Any, random_state: Any = None) -> Floats:
        """The sampling output layer: for each row draw a profile, then indicators from it."""
        priors = self.predict_proba(X)
        rng = np.random.default_rng(self._seed() if random_state is None else random_state)
        mixture, theta = self._mixture(self._gate)
        return self._shaped(self.profiles_._scale.restore(mixture.sample(theta, priors, rng)[0]))

    @classmethod
    def from_path(
        cls,
        path: ProfilePath,
        k: int,
        columns: Sequence[Column],
        nominal: Collection[str],
        **options: Any,
    ) -> Self:
        """Train on profiles that are already fitted, with predictors that are already screened."""
        profiles = LatentProfiles.from_path(path, k)
        model = cls(**profiles.get_params(), categorical=sorted(nominal), **options)
        model._name_features([column.name for column in columns], len(columns))
        model._train(profiles, path, columns, nominal)
        return model

    def __sklearn_tags__(self) -> Tags:
        # Not tagged as a regressor, since scikit-learn forbids those a `predict_proba`.
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _declared(self, columns: Sequence[Column]) -> set[str]:
        names: dict[Any, str] = dict(enumerate(column.name for column in columns))
        names |= {name: name for name in names.values()}
        for name in self.categorical:
            if name not in names:
                raise SettingsError("not-a-predictor", column=name)
        return {names[name] for name in self.categorical}

    def _supported(self, path: ProfilePath, findings: list[Finding]) -> int:
        """A small training fold may not hold as many profiles as the whole data do."""
        for k in range(int(self.n_components), 1, -1):
            try:
                path.solution(k)
                return k
            except FitError as refusal:
                findings += [refusal.finding, Finding("fewer-profiles", {"k": k - 1})]
        return 1

    def _train(
        self,
        profiles: LatentProfiles,
        path: ProfilePath,
        columns: Sequence[Column],
        nominal: Collection[str],
    ) -> None:
        data, k = path.data, len(profiles.weights_)
        self.profiles_, self._flat = profiles, False
        self.coding_ = Coding.learn(columns, data.weights * data.used, nominal)
        x = self.coding_.encode(columns)[0][data.used]
        sample = Sample(data.rows.y, x, data.rows.weights).collapsed()
        fit, rng = path.solution(k), np.random.default_rng(path.seed)
        posteriors, params = (
            fit.mixture.posteriors(fit.theta, sample)[0],
            fit.mixture.unpack(fit.theta)[1],
        )
        ladder = LADDER if self.units is None else {self.units: LADDER[self.units]}
        gate = self._sized(1)
        self._fallback = gate, first_stage(gate, sample, posteriors, rng)
        networks = train(gate, path.family(k), params, sample, posteriors, rng, ladder, self.frozen)
        self._keep(networks[0], data)
        self.ladder_ = [[_units(n), n.penalty, n.evidence + data.log_jacobian] for n in networks]
        self.findings_ = list(profiles.findings_)
        if networks[0].frozen and not self.frozen:
            self.findings_.append(Finding("frozen-profiles"))

    def _keep(self, network: Network, data: Indicators) -> None:
        mixture = network.mixture
        gate_params, params = mixture.unpack(network.theta)
        self._gate = mixture.gate, gate_params
        family = self.profiles_._structure.family(*self.profiles_.means_.shape)
        self.means_, self.covariances_ = data.scale.restore_moments(family, params)
        self.units_, self.penalty_ = _units(network), network.penalty
        self.loglik_, self.n_parameters_ = network.loglik + data.log_jacobian, mixture.n_parameters
        self.effective_parameters_ = network.effective_parameters + family.n_parameters

    @property
    def n_components_(self) -> int:
        return len(self.profiles_.weights_)

    def _sized(self, units: int) -> RBFGate:
        shares = tuple(predictor.shares for predictor in self.coding_.nominal)
        return sized(RBFGate(self.n_components_, len(self.coding_.numeric), shares), units)

    def _mixture(self, gate: tuple[RBFGate, RBFParams]) -> tuple[Mixture[RBFGate], Floats]:
        family = self.profiles_._structure.family(*self.means_.shape)
        params = self.profiles_._scale.standardise_moments(family, self.means_, self.covariances_)
        mixture = Mixture(gate[0], family)
        return mixture, mixture.pack(gate[1], params)

    def _routes(self, x: Floats) -> list[tuple[np.ndarray, Mixture[RBFGate], Floats]]:
        """Stage 2 learns to do without a predictor only if training had gaps in it.

        Rows with any other gap go through the stage-1 gate, for which skipping is exact.
        """
        complete = [not predictor.has_gaps for predictor in self.coding_.coded]
        novel = np.isnan(x[:, complete]).any(axis=1)
        routes = (~novel, self._gate), (novel, self._fallback)
        return [(rows, *self._mixture(gate)) for rows, gate in routes if rows.any()]

    def _priors(self, x: Floats) -> Floats:
        priors = np.empty((len(x), self.n_components_))
        for rows, mixture, theta in self._routes(x):
            priors[rows] = mixture.priors(theta, x[rows])
        return priors

    def _evaluate(self, x: Floats, values: Floats) -> tuple[Floats, Floats]:
        scale = self.profiles_._scale
        sample = Sample(scale.standardise(values), x)
        posteriors, logliks = np.empty((len(x), self.n_components_)), np.empty(len(x))
        for rows, mixture, theta in self._routes(x):
            posteriors[rows], logliks[rows] = mixture.posteriors(theta, sample.take(rows))
        return posteriors, logliks + scale.log_jacobian(values)

    def _encode(self, X: Any) -> Floats:
        columns = self._columns(X, fitting=False, text=True)
        x, findings = self.coding_.encode(columns)
        warn(findings)
        return x

    def _indicators(self, y: Any, n_rows: int) -> tuple[list[str], Floats]:
        if y is None:
            raise DataError("no-indicators", model=type(self).__name__)
        if not is_frame(y):
            y = check_array(y, ensure_2d=False, ensure_all_finite=False, dtype=np.float64)
        columns = columns_of(y, prefix="y")
        values = numbers(columns)
        if len(values) != n_rows:
            raise DataError("row-counts", predictors=n_rows, indicators=len(values))
        return [column.name for column in columns], values

    def _answers(self, y: Any, n_rows: int) -> Floats:
        names, values = self._indicators(y, n_rows)
        known = self.profiles_.indicators_
        if sorted(names) == sorted(known):
            return values[:, [names.index(name) for name in known]]
        unnamed = [f"y{i + 1}" for i in range(len(known))]
        if len(names) != len(known) or unnamed not in (names, known):
            raise DataError("other-indicators", given=names, known=known)
        return values

    def _shaped(self, values: Floats) -> Floats:
        return values[:, 0] if self._flat else values

    def _fitted(self) -> dict[str, Any]:
        gates = {"gate": self._gate[1], "first_stage_gate": self._fallback[1]}
        return {
            **{name: getattr(self, f"{name}_") for name in (*_NUMBERS, "means", "covariances")},
            **{name: {k: v[0] for k, v in gate._asdict().items()} for name, gate in gates.items()},
            "flat": self._flat,
            "predictors": [asdict(predictor) for predictor in self.coding_.predictors],
            "profiles": self.profiles_._record(),
        }

    def _restore(self, fitted: dict[str, Any]) -> None:
        for name in _NUMBERS:
            setattr(self, f"{name}_", fitted[name])
        self.profiles_, self._flat = LatentProfiles._from_record(fitted["profiles"]), fitted["flat"]
        self.means_ = np.reshape(fitted["means"], self.profiles_.means_.shape)
        self.covariances_ = np.reshape(fitted["covariances"], self.profiles_.covariances_.shape)
        self.coding_ = Coding(tuple(_predictor(**fields) for fields in fitted["predictors"]))

        def gate(name: str, units: int) -> tuple[RBFGate, RBFParams]:
            arrays = {k: np.array([v], dtype=float) for k, v in fitted[name].items()}
            return self._sized(units), RBFParams(**arrays)

        self._gate, self._fallback = gate("gate", self.units_), gate("first_stage_gate", 1)


def r_squared(observed: Floats, predicted: Floats, weights: Floats) -> Floats:
    """Each indicator's share of variance explained, over the answers that were given."""
    with np.errstate(all="ignore"):  # an indicator without variance has no R²
        mean = weights @ np.nan_to_num(observed) / (weights @ ~np.isnan(observed))
        errors, total = (weights @ np.nan_to_num(observed - v) ** 2 for v in (predicted, mean))
        return np.where(total > 0, 1 - errors / total, np.nan)


def _units(network: Network) -> int:
    gate = network.mixture.gate
    return 0 if gate.linear else gate.units


def _predictor(**fields: Any) -> Numeric | Nominal:
    if "levels" not in fields:
        return Numeric(**fields)
    return Nominal(**fields | {name: tuple(fields[name]) for name in ("levels", "shares")})
