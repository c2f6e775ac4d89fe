"""Latent transition analysis."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, Self, get_args

import numpy as np

from latentia.data.arrays import Column, columns_of, frequency_weights, has_answer
from latentia.data.limits import MOST_COMPONENTS, MOST_STARTS
from latentia.engine.chain import stack
from latentia.engine.compute.parallel import one_thread
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.engine.sample import Sample
from latentia.inference.design import Design
from latentia.inference.information import Information
from latentia.inference.parameters import Parameter
from latentia.inference.uncertainty import Estimate, Resampled, estimate_shares
from latentia.messages import DataError, Finding, FitError, SettingsError, speaking_of
from latentia.models.base import named, warn
from latentia.models.likelihood import DeferredErrors, Errors, LikelihoodModel
from latentia.models.longitudinal.options import Invariance
from latentia.models.longitudinal.transitions.estimates import (
    EVERYONE,
    entropies,
    mean_chances,
    transition_estimates,
)
from latentia.models.longitudinal.transitions.panel import (
    ItemKind,
    Panel,
    item_kinds,
    panel_of,
    require_waves,
)
from latentia.models.longitudinal.transitions.path import TransitionPath
from latentia.models.longitudinal.transitions.predictors import Predictors
from latentia.models.longitudinal.transitions.regression import one_step
from latentia.models.longitudinal.transitions.solution import ChainSolution
from latentia.models.longitudinal.transitions.specification import ChainOptions
from latentia.models.mixture.measurement import Structure, Variances
from latentia.models.sampling import Survey, Unsaved, read_design, weighed

Columns = Sequence[str | int]


@dataclass(eq=False, repr=False)
class LatentTransitions(LikelihoodModel, DeferredErrors):
    """A profile or class at each wave, and the chances of moving from one to another.

    NaN or None is a missing answer, and a person who missed whole waves keeps the others. Classes
    have the same numbers at all waves, from the largest to the smallest.

    Parameters
    ----------
    n_components : default=2
        The number of profiles or classes.
    waves : default=()
        For each of 2 to 20 waves, the names or positions of its items, in the same order.
    treat_as : default=None
        Normal "scores", nominal "categories", "ordered" answers or Poisson "counts". By default
        the items are categories if all are words or at most 11 whole numbers. Otherwise only
        those with words or two values are.
    stationary : default=False
        Whether all steps have the same transitions.
    invariance : default="full"
        What the waves share of the measurement: all of it ("full"), the "means" of scores but not
        their variances, or "none".
    variances : default="equal"
        Whether the variances of scores are "equal" in all profiles or "varying".
    random_intercept : default=False
        Whether a normal trait, which each person keeps at all waves, shifts the answers (RI-LTA).
    predictors, wave_predictors : default=(), ()
        Columns that predict the class at every wave, and for each wave a list of those that
        predict its class alone. People who lack one are left out.
    by_origin : default=()
        The predictors whose effect on a move depends on the class that it starts from.
    n_starts, keep_codes, random_state : default=100, (), 0
        As for `LatentProfiles`.

    Attributes
    ----------
    weights_
        The shares, shape (waves, classes).
    transitions_
        Shape (steps, origins, destinations). With predictors, the mean over the people.
    means_, variances_, rates_, probabilities_
        As for `LatentClasses`, but with the waves on the first axis. Items go by the first
        wave's names.
    loadings_
        Of the items on the random intercept.
    entropy_, wave_entropies_
        Of the whole paths, and of each wave's classes. With a random intercept and three waves or
        more, the first is a lower bound.
    loglik_, n_parameters_, aic_, bic_, sabic_, n_replicated_, converged_, findings_
        As for `LatentProfiles`.

    References
    ----------
    Collins, L. M., & Lanza, S. T. (2010). Latent class and latent transition analysis. Wiley.

    Muthén, B., & Asparouhov, T. (2022). Latent transition analysis with random intercepts
    (RI-LTA). Psychological Methods, 27(1), 1–16.

    Examples
    --------
    >>> import latentia as lt
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> first = rng.random(2000) < 0.3
    >>> second = first ^ (rng.random(2000) < 0.2)
    >>> scores = 3 * np.repeat([first, second], 2, axis=0).T + rng.normal(size=(2000, 4))
    >>> model = lt.LatentTransitions(2, waves=[[0, 1], [2, 3]], n_starts=10).fit(scores)
    >>> model.transitions_.round(1).tolist()
    [[[0.8, 0.2], [0.2, 0.8]]]
    """

    analysis = "transitions"
    _takes_text = True
    _solved = Unsaved[Information]()
    _saved = (
        *LikelihoodModel._saved,
        *("converged", "n_starts", "n_replicated", "weights", "transitions"),
    )

    n_components: int = 2
    _: KW_ONLY
    waves: Sequence[Columns] = ()
    treat_as: ItemKind | None = None
    stationary: bool = False
    invariance: Invariance = "full"
    variances: Variances = "equal"
    random_intercept: bool = False
    predictors: Columns = ()
    wave_predictors: Sequence[Columns] = ()
    by_origin: Columns = ()
    n_starts: int = 100
    keep_codes: Sequence[float] = ()
    random_state: Any = 0

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        weights: Any = None,
        cluster: Any = None,
        strata: Any = None,
    ) -> Self:
        """Fit to a table with a row for each person, and the weights of `LatentProfiles.fit`."""
        with speaking_of(self.analysis), one_thread():
            self._fit(
                columns_of(self._table(X, fitting=True)),
                sample_weight,
                Survey(weights, cluster, strata),
            )
        warn(self.findings_)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Shape (rows, waves, classes). All of a person's waves inform each, missed ones too."""
        return self._evaluated(X)[0]

    def predict(self, X: Any) -> Integers:
        """The most probable class at each wave, counted from 0; -1 for a row without answers."""
        posteriors, _, scored = self._evaluated(X)
        return np.where(scored[:, None], posteriors.argmax(axis=2), -1)

    def score_samples(self, X: Any) -> Floats:
        """The log-density of each row's answers."""
        return self._evaluated(X)[1]

    def score(self, X: Any, y: None = None, sample_weight: Any = None) -> float:
        """The mean log-density of the rows that have an answer, and any predictors."""
        _, logliks, scored = self._evaluated(X)
        weights = frequency_weights(sample_weight, len(scored), "sample_weight")
        return float(np.average(logliks[scored], weights=weights[scored]))

    def sample(self, n_samples: int = 1, random_state: Any = None) -> tuple[np.ndarray, Integers]:
        """Simulate people; return their answers, and their class at each wave."""
        rng, solution = self._generator(random_state), self.solution_
        if solution.predictors:
            raise SettingsError("panel-sample-predictors")
        chain, theta = solution.chain, solution.theta
        paths = chain.paths(theta, np.empty((n_samples, 0)), rng)
        answers = solution.measurement.decode(
            stack(chain.answers(theta, paths, rng), chain.n_waves)
        )
        return np.hstack(np.split(answers, chain.n_waves)), paths

    @property
    def means_(self) -> Floats:
        return np.array([wave.means for wave in self.solution_.components])

    @property
    def variances_(self) -> Floats:
        return np.array([w.covariances.diagonal(0, 1, 2) for w in self.solution_.components])

    @property
    def rates_(self) -> Floats:
        return np.array([wave.rates for wave in self.solution_.components])

    @property
    def probabilities_(self) -> dict[str, dict[str, Floats]]:
        solution = self.solution_
        columns = iter(
            np.array([wave.probabilities.T for wave in solution.components]).swapaxes(0, 1)
        )
        levels = solution.measurement.levels
        return {name: {level: next(columns) for level in levels[name]} for name in levels}

    @property
    def loadings_(self) -> Floats | None:
        return self.solution_.loadings

    def path_of(self, panel: Panel) -> TransitionPath:
        """The search for every K on waves that are already checked."""
        self._require_count("n_starts", 1, MOST_STARTS)
        self._require_choice("variances", get_args(Variances))
        self._require_choice("invariance", get_args(Invariance))
        moves = "stationary" if self.stationary else "free"
        options = ChainOptions(self.invariance, moves, bool(self.random_intercept))
        search = int(self.n_starts), self._seed()
        path = TransitionPath(panel, Structure(self.variances), options, *search)
        options.require_possible(path.measurement, len(panel.waves))
        if options.random_intercept and not panel.is_ordered:
            raise SettingsError("panel-intercept-kinds")
        return path

    def adopt(
        self,
        path: TransitionPath,
        findings: Sequence[Finding] = (),
        predicted: tuple[Predictors, Floats] | None = None,
    ) -> Self:
        """Take the path's solution, after fitting any predictors to their used rows' values."""
        k, panel, predictors = int(self.n_components), path.data, None
        fit, model = path.solution(k), path.information(k)
        findings, loglik, self.converged_ = (
            [*findings, *path.findings(k)],
            fit.loglik,
            fit.converged,
        )
        if predicted:
            predictors, x = predicted
            gate = predictors.gate(fit.mixture.gate)
            found = one_step(fit.mixture, path.peaks(k), panel.rows.y, x, model.design, gate)
            if not found.converged:
                raise FitError("panel-predictors-failed")
            model, loglik = found.information, found.loglik
            predictors = replace(predictors, scale=found.scale)
        else:
            findings += path.boundaries(k)
        chain, design = model.mixture, model.design
        self.solution_ = ChainSolution.of(
            panel.waves, path.measurement, path.options, model, predictors
        )
        self._name_features(self.solution_.columns, len(self.solution_.columns))
        self._set_likelihood(loglik + panel.log_jacobian, chain.n_parameters, design.n)
        chances = mean_chances(chain, model.theta, _people(model))[0]
        self.weights_, moves = np.split(chances, [chain.n_waves])
        self.transitions_ = moves.reshape(-1, k, k)
        self.entropy_, self.wave_entropies_ = entropies(model)
        self.n_starts_, self.n_replicated_ = fit.n_starts, fit.n_replicated
        self._solved = Unsaved(model)
        self.findings_ = [finding.about(self.analysis) for finding in findings]
        return self

    def _fit(self, columns: list[Column], frequency: Any, survey: Survey) -> None:
        self._require_count("n_components", 1, MOST_COMPONENTS)
        self._require_choice("treat_as", (None, *get_args(ItemKind)))
        by_name = {column.name: column for column in columns}
        waves = [[by_name[name] for name in _names(columns, wave)] for wave in self.waves]
        design = read_design(len(columns[0].values), frequency, survey)
        require_waves([[column.name for column in wave] for wave in waves])
        kinds = item_kinds(waves, design.frequency > 0, self.treat_as)
        panel, findings = panel_of(waves, design.frequency, kinds, self.keep_codes)
        predictors = self._predictors(columns, panel, findings)
        x = predictors.matrix(by_name)[0] if predictors else panel.values[:, :0]
        design = replace(design, frequency=design.frequency * ~np.isnan(x).any(axis=1))
        design, row_weights, doubts = weighed(design, panel.values)
        panel = panel.weighed(row_weights, design)
        predicted = (predictors, x[panel.used]) if predictors else None
        self.adopt(self.path_of(panel), findings + doubts, predicted)

    def _predictors(
        self, columns: list[Column], panel: Panel, findings: list[Finding]
    ) -> Predictors | None:
        own = list(self.wave_predictors) or [()] * len(panel.waves)
        if len(own) != len(panel.waves):
            raise SettingsError("panel-predictor-waves", count=len(own), waves=len(panel.waves))
        always, by_origin = _names(columns, self.predictors), _names(columns, self.by_origin)
        by_wave = [list(dict.fromkeys(always + _names(columns, wave))) for wave in own]
        for name in by_origin:
            if not any(name in wave for wave in by_wave[1:]):
                raise SettingsError("panel-origin", column=name)
        if not (names := {name for wave in by_wave for name in wave}):
            return None
        if both := [name for wave in panel.waves for name in wave if name in names]:
            raise SettingsError("two-roles", column=both[0], first="waves", second="predictors")
        if self.n_components == 1:
            raise SettingsError("panel-one-class")
        by_name, weights = {column.name: column for column in columns}, panel.weights * panel.used
        predictors, doubts = Predictors.learn(by_name, by_wave, by_origin, weights, self.keep_codes)
        findings += doubts
        return predictors

    def _evaluated(self, X: Any) -> tuple[Floats, Floats, Booleans]:
        """Each row's posteriors and log-density, and whether it has what they need."""
        by_name = {column.name: column for column in columns_of(self._table(X, fitting=False))}
        if absent := [name for name in self.solution_.columns if name not in by_name]:
            raise DataError("predict-some-columns", columns=absent)
        answers, x, findings = self.solution_.encode(by_name)
        warn(findings)
        posteriors, logliks = self.solution_.evaluate(answers, x)
        return posteriors, logliks, has_answer(answers) & ~np.isnan(logliks)

    def _design(self) -> Design | None:
        return self._solved.rows.design if self._solved.rows else None

    def _parameters(self, se: Errors | None, findings: list[Finding]) -> Iterator[Parameter]:
        solution, model = self.solution_, self._solved.rows
        if se and model:
            chain, errors = model.mixture, (getattr(model, se), model.observed)
            chances = estimate_shares(
                errors[0], partial(mean_chances, chain, people=_people(model))
            )
        else:
            chain, errors = solution.chain, (Resampled(solution.theta, solution.theta[:0]),) * 2
            values = np.vstack([self.weights_, *self.transitions_])
            chances = Estimate(values, *np.full((3, *values.shape), np.nan))
        found = transition_estimates(
            solution.measurement, solution.waves, chain, chances, *errors, findings
        )
        yield from found.parameters(solution.measurement, solution.waves)
        if solution.predictors:
            yield from solution.predictors.parameters(chain, errors[0])

    def _fitted(self) -> dict[str, Any]:
        entropies = [self.entropy_, *self.wave_entropies_]
        return super()._fitted() | {
            "entropies": None if np.isnan(self.entropy_) else entropies,
            "solution": self.solution_.record(),
        }

    def _restore(self, fitted: dict[str, Any]) -> None:
        super()._restore(fitted)
        self.solution_ = ChainSolution.from_record(fitted["solution"])
        self.weights_, self.transitions_ = np.array(self.weights_), np.array(self.transitions_)
        self.entropy_, *waves = fitted["entropies"] or [np.nan] * (1 + len(self.weights_))
        self.wave_entropies_ = np.array(waves)


def _people(model: Information) -> Sample:
    x = model.sample.x
    return Sample(x[:, :0], x, model.sample.weights).collapsed() if x.size else EVERYONE


def _names(columns: Sequence[Column], chosen: Columns) -> list[str]:
    """In the order given."""
    chosen = [chosen] if isinstance(chosen, str | int) else chosen
    return [name for one in chosen for name in named(columns, [one])]
