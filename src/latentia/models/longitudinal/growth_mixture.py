"""Growth curves, latent class growth analysis and growth mixtures."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, get_args

import numpy as np

from latentia.data.arrays import Column, numbers
from latentia.data.limits import MOST_STARTS
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.inference.information import Information
from latentia.inference.parameters import Parameter
from latentia.inference.uncertainty import Resampled, Uncertainty
from latentia.messages import Finding, SettingsError
from latentia.models.base import named
from latentia.models.indicators import Indicators
from latentia.models.likelihood import Errors
from latentia.models.longitudinal.estimates import (
    GrowthEstimates,
    OfSizeableClasses,
    growth_estimates,
)
from latentia.models.longitudinal.growth_path import GrowthPath
from latentia.models.longitudinal.options import RandomEffects, Residuals, WaveKind
from latentia.models.longitudinal.specification import (
    GrowthOptions,
    kind_of,
    waves_of,
)
from latentia.models.longitudinal.timed_waves import TimedWaves, of_answers
from latentia.models.mixture.base import LatentMixture
from latentia.models.mixture.measurement import Measurement, Variances


@dataclass(eq=False, repr=False)
class GrowthMixture(LatentMixture):
    """Classes of people that differ in their curve over time. Each column is a wave.

    NaN is a missed wave, and every other wave of that person is used. Classes are ordered from the
    largest to the smallest. No variance can be negative.

    Parameters
    ----------
    n_components : default=2
        The number of classes. With 1 it is a latent growth curve.
    times : default=None
        When each wave took place; by default 0, 1, 2 and so on. If people have their own times,
        the names of the columns that hold them; the other columns are then the waves.
    degree : default=1
        1 for straight lines, 2 for quadratic and 3 for cubic curves. A list gives each class its
        own degree, and the classes then keep that order.
    knots : default=()
        Times at which a straight line may bend.
    random_effects : default=None
        What varies between the people of a class: "none" (latent class growth analysis), the
        "intercept", also the "slope", or "all" terms. By default "all", or "none" unless the waves
        are scores.
    variances, growth_variances : default="equal", "equal"
        Whether the residual variances, and the random effects' variances and covariances, are
        "equal" in all classes or "varying".
    residuals : default=None
        Whether each "wave" has its own residual variance, or all have one that is "constant".
        By default the first, unless people have their own times.
    treat_as : default=None
        Normal "scores", "binary" answers or Poisson "counts". By default the waves are binary if
        they hold only two values, and otherwise scores.
    n_starts, keep_codes, random_state : default=100, (), 0
        As for `LatentProfiles`.

    Attributes
    ----------
    terms_, growth_means_
        The names of the curve's terms, and each class's coefficients of them. Those of binary
        answers are log odds, and those of counts log rates.
    growth_covariances_, residual_variances_
        With the classes on the first axis.
    weights_, means_, loglik_, n_parameters_, bic_, entropy_, findings_
        These and the others of `LatentProfiles`. ``means_`` are the curves at the waves.

    References
    ----------
    Muthén, B., & Shedden, K. (1999). Finite mixture modeling with mixture outcomes using the EM
    algorithm. Biometrics, 55(2), 463–469.

    Examples
    --------
    >>> import latentia as lt
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> slopes = np.where(np.arange(300) < 200, 0.0, 2.0)[:, None]
    >>> waves = rng.normal(10, 1, (300, 1)) + slopes * np.arange(4) + rng.normal(size=(300, 4))
    >>> model = lt.GrowthMixture(2, random_effects="intercept", n_starts=10).fit(waves)
    >>> np.abs(model.growth_means_).round().tolist()
    [[10.0, 0.0], [10.0, 2.0]]
    """

    analysis = "trajectories"
    covariances = "zero"  # none is free, so two waves need not have people in common

    n_components: int = 2
    _: KW_ONLY
    times: Sequence[float] | Sequence[str] | None = None
    degree: int | Sequence[int] = 1
    knots: Sequence[float] = ()
    random_effects: RandomEffects | None = None
    variances: Variances = "equal"
    growth_variances: Variances = "equal"
    residuals: Residuals | None = None
    treat_as: WaveKind | None = None
    n_starts: int = 100
    keep_codes: Sequence[float] = ()
    random_state: Any = 0

    @property
    def terms_(self) -> list[str]:
        return self._estimates().terms

    @property
    def growth_means_(self) -> Floats:
        return self._estimates().means.value

    @property
    def growth_covariances_(self) -> Floats:
        return self._estimates().covariances.value

    @property
    def residual_variances_(self) -> Floats:
        return self._estimates().residuals.value

    @property
    def further_columns(self) -> list[str]:
        given = [] if self.times is None else np.ravel(np.array(self.times, dtype=object))
        return list(given) if all(isinstance(time, str) for time in given) else []

    def evaluate(self, values: Floats) -> tuple[Floats, Floats]:
        if not self.further_columns:
            return super().evaluate(values)
        (mixture, theta), scale = self._mixture(), self.measurement_.scale
        answers, times = np.hsplit(values, 2)
        rows = np.hstack(
            [scale.standardise(answers), of_answers(answers, times, self.further_columns)]
        )
        posteriors, logliks = mixture.posteriors(theta, Sample(rows))
        return posteriors, logliks + scale.log_jacobian(answers)

    def path_of(self, data: Indicators) -> GrowthPath:
        self._require_count("n_starts", 1, MOST_STARTS)
        if np.ndim(self.degree) != 1:
            self._require_count("degree", 1, 3)
        elif np.size(self.degree) != self.n_components or not np.isin(self.degree, (1, 2, 3)).all():
            raise SettingsError("growth-degrees", k=self.n_components)
        self._require_choice("random_effects", (None, *get_args(RandomEffects)))
        self._require_choice("residuals", (None, *get_args(Residuals)))
        for option in ("variances", "growth_variances"):
            self._require_choice(option, get_args(Variances))
        options = GrowthOptions.given_to(self)
        return GrowthPath(data, options.structure(data), int(self.n_starts), self._seed())

    @classmethod
    def _options_of(cls, measurement: Measurement) -> dict[str, Any]:
        kind = kind_of(measurement.kinds)
        return GrowthOptions.of(measurement.structure)._asdict() | {"treat_as": kind}

    def _indicators(
        self, columns: Sequence[Column], weights: Floats, labels: Column | None
    ) -> Indicators:
        self._require_choice("treat_as", (None, *get_args(WaveKind)))
        waves, times = self._parted(columns)
        data = waves_of([wave.name for wave in waves], numbers(waves), weights, self.treat_as)
        return TimedWaves.of(data, self.further_columns, numbers(times)) if times else data

    def _parted(self, columns: Sequence[Column]) -> tuple[list[Column], list[Column]]:
        """The waves, and any columns of their times."""
        names, by_name = self.further_columns, {column.name: column for column in columns}
        named(columns, names)
        return [c for c in columns if c.name not in names], [by_name[name] for name in names]

    def _answers(self, X: Any) -> Floats:
        if not self.further_columns:
            return super()._answers(X)
        answers, times = map(numbers, self._parted(self._columns(X, fitting=False)))
        return np.hstack([answers, of_answers(answers, times, self.further_columns)])

    def _fit_lazy(self, table: Any, weights: Any, y: Any) -> list[Finding]:
        raise SettingsError("large-unsupported", model=type(self).__name__)

    def _estimates(self, uncertainty: Uncertainty | None = None) -> GrowthEstimates:
        mixture, theta = self._mixture()
        bare = Resampled(theta, draws=np.empty((0, theta.size)))
        return growth_estimates(self.measurement_, mixture, uncertainty or bare)

    def _parameters(self, se: Errors | None, findings: list[Finding]) -> Iterator[Parameter]:
        uncertainty, solved = None, self._solved.rows
        if se and solved and (design := self._design()):
            fit, data = solved
            errors = getattr(Information(fit.mixture, fit.theta, data.rows, design), se)
            uncertainty = OfSizeableClasses(errors, self.weights_ * self.n_samples_)
        yield from self._estimates(uncertainty).parameters(self.indicators_)
        yield from super()._parameters(se, findings)
