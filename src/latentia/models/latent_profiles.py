"""Latent profile analysis."""

from collections.abc import Sequence
from typing import Any, Self, get_args

import numpy as np
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted

from latentia.data.arrays import Column, frequency_weights, has_answer
from latentia.data.limits import MOST_COMPONENTS, MOST_STARTS
from latentia.data.predictors import Coding, screen_predictors
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats, Integers
from latentia.engine.sample import Sample
from latentia.engine.threads import one_thread
from latentia.gates.constant import ConstantGate
from latentia.inference.criteria import criteria
from latentia.messages import DataError, Finding, FitError, SettingsError
from latentia.models.base import ComponentModel, named, warn
from latentia.models.indicators import Indicators
from latentia.models.measurement import Covariances, Measurement, Structure, Variances, encode
from latentia.models.profile_path import ProfilePath

_NUMBERS = (
    *("loglik", "n_parameters", "n_samples", "aic", "bic", "sabic", "converged"),
    *("n_starts", "n_replicated", "n_discarded"),
)


class LatentProfiles(DensityMixin, ComponentModel):
    """A mixture of normal distributions, fitted by full-information maximum likelihood.

    NaN is a missing answer, and every answer that was given is used. Profiles are ordered from the
    largest to the smallest.

    Parameters
    ----------
    n_components
        The number of profiles.
    variances
        Whether an indicator's variance is "equal" in all profiles or "varying".
    covariances
        Whether indicators have "zero" covariance within profiles, "equal" covariances in all
        profiles, or "varying" ones.
    categorical
        Names or positions of indicators that are categories, not scores. They are independent of
        the others within profiles.
    n_starts
        Random starts. As many again grow from the solution with one profile fewer, and from the
        winner with one profile replaced.
    keep_codes
        Values such as 99 that look like undeclared missing-value codes but are real scores.
    random_state
        The seed.

    Attributes
    ----------
    weights_ : (profiles,)
        The estimated shares.
    means_, variances_, covariances_
        Of the continuous indicators, with the profiles on the first axis.
    probabilities_
        For each categorical indicator, each category's probability in each profile.
    loglik_
        The log-likelihood, summed over rows.
    n_parameters_, n_samples_, aic_, bic_, sabic_, entropy_
        ``n_samples_`` is the total weight of the rows that have an answer.
    n_starts_, n_replicated_, n_discarded_
        Starts in all, finished starts that reached the best maximum, and starts that collapsed.
    maxima_
        The log-likelihoods of the finished starts, highest first.
    converged_, findings_
        The findings are also issued as warnings.
    """

    loglik_: float
    n_parameters_: int
    n_samples_: float

    def __init__(
        self,
        n_components: int = 2,
        *,
        variances: Variances = "equal",
        covariances: Covariances = "zero",
        categorical: Sequence[str | int] = (),
        n_starts: int = 100,
        keep_codes: Sequence[float] = (),
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.variances = variances
        self.covariances = covariances
        self.categorical = categorical
        self.n_starts = n_starts
        self.keep_codes = keep_codes
        self.random_state = random_state

    def fit(self, X: Any, y: None = None, sample_weight: Any = None) -> Self:
        """Fit to indicators ``X``. A row of ``sample_weight`` w counts as w people."""
        columns = self._columns(X, fitting=True, text=len(self.categorical) > 0)
        path, findings = self.path(columns, sample_weight)
        with one_thread():
            self._adopt(path, findings)
        warn(self.findings_)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Each row's posterior probability of each profile; the shares, if it has no answer."""
        return self.evaluate(self._answers(X))[0]

    def predict(self, X: Any) -> Integers:
        """Each row's most probable profile, counted from 0; -1 if it has no answer."""
        values = self._answers(X)
        return np.where(has_answer(values), self.evaluate(values)[0].argmax(axis=1), -1)

    def fit_predict(self, X: Any, y: None = None, sample_weight: Any = None) -> Integers:
        """Fit, then assign the same rows."""
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def score_samples(self, X: Any) -> Floats:
        """The log-density of each row's answers."""
        return self.evaluate(self._answers(X))[1]

    def score(self, X: Any, y: None = None, sample_weight: Any = None) -> float:
        """The mean log-density of the rows that have an answer."""
        values = self._answers(X)
        weights = frequency_weights(sample_weight, len(values), "sample_weight")
        return float(np.average(self.evaluate(values)[1], weights=weights * has_answer(values)))

    def sample(self, n_samples: int = 1, random_state: Any = None) -> tuple[np.ndarray, Integers]:
        """Simulate respondents; return their indicators and their profiles."""
        check_is_fitted(self)
        rng = np.random.default_rng(self._seed() if random_state is None else random_state)
        mixture, theta = self._mixture()
        z, profiles = mixture.sample(theta, np.tile(self.weights_, (n_samples, 1)), rng)
        return self.measurement_.decode(z), profiles

    @property
    def indicators_(self) -> list[str]:
        return list(self.measurement_.names)

    def path(self, columns: Sequence[Column], weights: Any) -> tuple[ProfilePath, list[Finding]]:
        """Check the options and the indicators, and set up the search for every K."""
        self._require_count("n_components", 1, MOST_COMPONENTS)
        self._require_count("n_starts", 1, MOST_STARTS)
        self._require_choice("variances", get_args(Variances))
        self._require_choice("covariances", get_args(Covariances))
        weights = frequency_weights(weights, len(columns[0].values), "sample_weight")
        names, declared = [column.name for column in columns], named(columns, self.categorical)
        nominal = [column for column in columns if column.name in declared]
        for finding in screen_predictors(nominal, declared, ())[1]:
            raise DataError(finding.code, **finding.values)
        levels = {one.name: one.levels for one in Coding.learn(nominal, weights, declared).nominal}
        data = Indicators(names, encode(names, levels, columns)[0], weights, levels)
        findings = data.screen(self.covariances != "zero", self.keep_codes)
        structure = Structure(self.variances, self.covariances)
        if len(levels) == len(names) and structure != Structure("equal", "zero"):
            raise SettingsError("needs-continuous", option="variances, covariances")
        return ProfilePath(data, structure, int(self.n_starts), self._seed()), findings

    @classmethod
    def from_path(cls, path: ProfilePath, k: int, findings: Sequence[Finding] = ()) -> Self:
        """The fitted model for one K of a path, which several K can share."""
        search = {"n_starts": path.effort.random, "random_state": path.seed}
        model = cls(k, **vars(path.structure), categorical=tuple(path.data.levels), **search)
        model._name_features(path.data.names, len(path.data.names))
        model._adopt(path, findings)
        return model

    def evaluate(self, values: Floats) -> tuple[Floats, Floats]:
        """The posteriors and log-densities of rows that are already checked and coded."""
        (mixture, theta), scale = self._mixture(), self.measurement_.scale
        posteriors, logliks = mixture.posteriors(theta, Sample(scale.standardise(values)))
        return posteriors, logliks + scale.log_jacobian(values)

    def _answers(self, X: Any) -> Floats:
        columns = self._columns(X, fitting=False, text=len(self.categorical) > 0)
        values, findings = self.measurement_.encode(columns)
        warn(findings)
        return values

    def _adopt(self, path: ProfilePath, findings: Sequence[Finding]) -> None:
        k, data = int(self.n_components), path.data
        fit = path.solution(k)
        findings = [*findings, *path.findings(k)]
        try:
            path.require_rows(k)
        except FitError as doubt:
            # Means alone can be estimated from few rows, if badly; `solution` refuses the rest.
            findings.append(doubt.finding)

        self.measurement_, self.components_ = path.measurement, path.components(k)
        self.weights_ = np.exp(fit.mixture.unpack(fit.theta)[0][0])
        self.loglik_ = fit.loglik + data.log_jacobian
        self.n_parameters_, self.n_samples_ = fit.mixture.n_parameters, data.sample.n
        posteriors = fit.mixture.posteriors(fit.theta, data.sample)[0]
        found = criteria(self.loglik_, self.n_parameters_, posteriors, data.sample.weights)
        self.aic_, self.bic_, self.sabic_ = found.aic, found.bic, found.sabic
        self.entropy_ = found.entropy
        self.maxima_ = np.array(fit.maxima) + data.log_jacobian
        self.converged_, self.n_starts_ = fit.converged, fit.n_starts
        self.n_replicated_, self.n_discarded_ = fit.n_replicated, len(fit.discarded)
        self.findings_ = findings

    def _mixture(self) -> tuple[Mixture[ConstantGate], Floats]:
        """Built from what is saved alone, so that a loaded model predicts identically."""
        family, params = self.measurement_.parameters(self.components_)
        mixture = Mixture(ConstantGate(family.n_components), family)
        return mixture, mixture.pack(np.log(self.weights_)[None], params)

    def _fitted(self) -> dict[str, Any]:
        return {name: getattr(self, f"{name}_") for name in (*_NUMBERS, "weights", "maxima")} | {
            "entropy": None if np.isnan(self.entropy_) else self.entropy_,
            "measurement": self.measurement_.record(),
            "components": self.components_._asdict(),
        }

    def _restore(self, fitted: dict[str, Any]) -> None:
        for name in _NUMBERS:
            setattr(self, f"{name}_", fitted[name])
        self.measurement_ = Measurement.from_record(fitted["measurement"])
        self.components_ = self.measurement_.components_from(fitted["components"])
        self.weights_ = np.reshape(fitted["weights"], len(self.components_.means))
        self.maxima_ = np.array(fitted["maxima"])
        self.entropy_ = np.nan if fitted["entropy"] is None else fitted["entropy"]
