"""Latent profile analysis."""

from collections.abc import Sequence
from typing import Any, Self, get_args

import numpy as np
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted

from latentia.data.arrays import frequency_weights, numbers
from latentia.engine.mixture import Mixture
from latentia.engine.protocols import Floats, Integers
from latentia.engine.sample import Sample
from latentia.engine.threads import one_thread
from latentia.gates.constant import ConstantGate
from latentia.inference.criteria import criteria
from latentia.messages import Finding, FitError
from latentia.models.base import MOST_COMPONENTS, MOST_STARTS, Model, warn
from latentia.models.indicators import Indicators, Scale
from latentia.models.profile_path import Covariances, ProfilePath, Structure, Variances

_NUMBERS = (
    *("loglik", "n_parameters", "n_samples", "aic", "bic", "sabic", "converged"),
    *("n_starts", "n_replicated", "n_discarded", "indicators"),
)


class LatentProfiles(DensityMixin, Model):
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
    means_, variances_ : (profiles, indicators)
    covariances_ : (profiles, indicators, indicators)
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
    indicators_: list[str]

    def __init__(
        self,
        n_components: int = 2,
        *,
        variances: Variances = "equal",
        covariances: Covariances = "zero",
        n_starts: int = 100,
        keep_codes: Sequence[float] = (),
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.variances = variances
        self.covariances = covariances
        self.n_starts = n_starts
        self.keep_codes = keep_codes
        self.random_state = random_state

    def fit(self, X: Any, y: None = None, sample_weight: Any = None) -> Self:
        """Fit to indicators ``X``. A row of ``sample_weight`` w counts as w people."""
        columns = self._columns(X, fitting=True)
        values = numbers(columns)
        weights = frequency_weights(sample_weight, len(values), "sample_weight")
        path, findings = self._path(Indicators([c.name for c in columns], values, weights))
        with one_thread():
            self._adopt(path, findings)
        warn(self.findings_)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Each row's posterior probability of each profile; the shares, if it has no answer."""
        return self._evaluate(numbers(self._columns(X, fitting=False)))[0]

    def predict(self, X: Any) -> Integers:
        """Each row's most probable profile, counted from 0; -1 if it has no answer."""
        values = numbers(self._columns(X, fitting=False))
        return np.where(np.isnan(values).all(axis=1), -1, self._evaluate(values)[0].argmax(axis=1))

    def fit_predict(self, X: Any, y: None = None, sample_weight: Any = None) -> Integers:
        """Fit, then assign the same rows."""
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def score_samples(self, X: Any) -> Floats:
        """The log-density of each row's answers."""
        return self._evaluate(numbers(self._columns(X, fitting=False)))[1]

    def score(self, X: Any, y: None = None, sample_weight: Any = None) -> float:
        """The mean log-density. Cross-validating it is one way to choose the number of profiles."""
        return float(np.average(self.score_samples(X), weights=sample_weight))

    def sample(self, n_samples: int = 1, random_state: Any = None) -> tuple[Floats, Integers]:
        """Simulate respondents; return their indicators and their profiles."""
        check_is_fitted(self)
        rng = np.random.default_rng(self._seed() if random_state is None else random_state)
        mixture, theta = self._mixture()
        z, profiles = mixture.sample(theta, np.tile(self.weights_, (n_samples, 1)), rng)
        return self._scale.restore(z), profiles

    @classmethod
    def from_path(cls, path: ProfilePath, k: int, findings: Sequence[Finding] = ()) -> Self:
        """The fitted model for one K of a path, which several K can share."""
        model = cls(k, **vars(path.structure), n_starts=path.effort.random, random_state=path.seed)
        model._name_features(path.data.names, len(path.data.names))
        model._adopt(path, findings)
        return model

    @property
    def variances_(self) -> Floats:
        return np.diagonal(self.covariances_, axis1=1, axis2=2).copy()

    def _path(self, data: Indicators) -> tuple[ProfilePath, list[Finding]]:
        """Check the options and the data."""
        self._require_count("n_components", 1, MOST_COMPONENTS)
        self._require_count("n_starts", 1, MOST_STARTS)
        self._require_choice("variances", get_args(Variances))
        self._require_choice("covariances", get_args(Covariances))
        findings = data.screen(self.covariances != "zero", self.keep_codes)
        structure = Structure(self.variances, self.covariances)
        return ProfilePath(data, structure, int(self.n_starts), self._seed()), findings

    def _adopt(self, path: ProfilePath, findings: Sequence[Finding]) -> None:
        k, data = int(self.n_components), path.data
        fit = path.solution(k)
        findings = [*findings, *path.findings(k)]
        try:
            path.require_rows(k)
        except FitError as doubt:
            # Means alone can be estimated from few rows, if badly; `solution` refuses the rest.
            findings.append(doubt.finding)

        log_shares, params = fit.mixture.unpack(fit.theta)
        self._structure, self._scale, self.indicators_ = path.structure, data.scale, [*data.names]
        self.weights_ = np.exp(log_shares[0])
        self.means_, self.covariances_ = data.scale.restore_moments(path.family(k), params)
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
        """Built from the saved attributes alone, so that a loaded model predicts identically."""
        family = self._structure.family(*self.means_.shape)
        mixture = Mixture(ConstantGate(family.n_components), family)
        params = self._scale.standardise_moments(family, self.means_, self.covariances_)
        return mixture, mixture.pack(np.log(self.weights_)[None], params)

    def _evaluate(self, values: Floats) -> tuple[Floats, Floats]:
        mixture, theta = self._mixture()
        posteriors, logliks = mixture.posteriors(theta, Sample(self._scale.standardise(values)))
        return posteriors, logliks + self._scale.log_jacobian(values)

    def _fitted(self) -> dict[str, Any]:
        names = (*_NUMBERS, "weights", "means", "covariances", "maxima")
        return {name: getattr(self, f"{name}_") for name in names} | {
            "entropy": None if np.isnan(self.entropy_) else self.entropy_,
            "structure": vars(self._structure),
            "scale": vars(self._scale),
        }

    def _restore(self, fitted: dict[str, Any]) -> None:
        for name in _NUMBERS:
            setattr(self, f"{name}_", fitted[name])
        k, d = len(fitted["weights"]), self.n_features_in_
        self.weights_, self.maxima_ = np.array(fitted["weights"]), np.array(fitted["maxima"])
        self.means_ = np.reshape(fitted["means"], (k, d))
        self.covariances_ = np.reshape(fitted["covariances"], (k, d, d))
        self.entropy_ = np.nan if fitted["entropy"] is None else fitted["entropy"]
        self._structure = Structure(**fitted["structure"])
        self._scale = Scale(**{name: np.reshape(v, d) for name, v in fitted["scale"].items()})
