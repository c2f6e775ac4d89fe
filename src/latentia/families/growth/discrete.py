"""Yes-or-no answers and counts whose log odds or log rates follow a curve in each component.

Their parameters are those of the plain families, so only packing and the M-step differ.
"""

from dataclasses import dataclass

import numpy as np

from latentia.engine.algebra import Linear, invert
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.families.categorical import Categorical
from latentia.families.growth.shape import GrowthShape
from latentia.families.poisson import Poisson

HALVINGS = 8
# Each wave has this much of a person with a middling answer. The curve of a class without any
# event then stops where it costs no visible likelihood.
IMAGINED = 1e-9


@dataclass(frozen=True)
class DiscreteGrowth(Linear):
    n_components: int
    shape: GrowthShape
    plain: Categorical | Poisson

    @property
    def n_parameters(self) -> int:
        return self.n_components * self.shape.size

    def prepare(self, rows: Floats) -> Floats:
        return self.plain.prepare(rows)

    def natural(self, logs: Floats) -> Floats:
        return self.plain.natural(logs)

    def neutral(self) -> Floats:
        return self.plain.neutral()

    def pack(self, logs: Floats) -> Floats:
        basis = self.shape.basis
        return (self.curves(logs) @ basis / len(basis)).reshape(len(logs), -1)

    def unpack(self, theta: Floats) -> Floats:
        curves = theta.reshape(len(theta), self.n_components, self.shape.size) @ self.shape.basis.T
        return self._logs(curves)

    def curves(self, logs: Floats) -> Floats:
        """The log odds of the second answer, or the log rates."""
        return logs if self._counts else logs[..., 1::2] - logs[..., ::2]

    def improve(self, logs: Floats, statistics: Floats) -> Floats:
        return self._stepped(logs, statistics)

    def smoothed(self, logs: Floats, statistics: Floats) -> Floats:
        """With one more person in each component, who has the mean answers of all."""
        more = statistics.sum(axis=1, keepdims=True)
        more = more / self._events(more)[1].max(axis=-1, keepdims=True)
        for _ in range(25):
            logs = self._stepped(logs, statistics + more)
        return logs

    def score(self, logs: Floats, statistics: Floats) -> Floats:
        events, exposure = self._events(statistics)
        residuals = events - exposure * self._cumulants(self.curves(logs))[1]
        return (residuals @ self.shape.basis).reshape(len(residuals), -1)

    def valid(self, logs: Floats) -> Booleans:
        # A higher rate overflows float32.
        return np.all(np.isfinite(logs) & (logs < 80), axis=(1, 2))

    def spurious(self, logs: Floats, sizes: Floats) -> Booleans:
        return self.plain.spurious(logs, sizes)

    def pinned(self, logs: Floats) -> Booleans:
        return np.zeros(self.n_parameters, dtype=bool)

    def sample(self, logs: Floats, components: Integers, rng: np.random.Generator) -> Floats:
        return self.plain.sample(logs, components, rng)

    def marginals(self, logs: Floats) -> Floats:
        return np.exp(logs)

    def _stepped(self, logs: Floats, statistics: Floats) -> Floats:
        """Newton's step, or the least-squares curve through the observed logs if that is better."""
        events, exposure = self._events(statistics)
        events, exposure, basis = events + IMAGINED / 2, exposure + IMAGINED, self.shape.basis

        def loglik(curves: Floats) -> Floats:
            return (events * curves - exposure * self._cumulants(curves)[0]).sum(-1, keepdims=True)

        def fitted(weights: Floats, pulls: Floats) -> Floats:
            ridge = 1e-12 * weights.max(axis=-1)[..., None, None] * np.eye(self.shape.size)
            inverse = invert((basis.T * weights[..., None, :]) @ basis + ridge)[0]
            return ((pulls @ basis)[..., None, :] @ inverse)[..., 0, :] @ basis.T

        # A class near zero would otherwise take as many steps to come back as it took to get there.
        shares = (events + 0.1) / (exposure + 0.2)
        observed = np.log(shares if self._counts else shares / (1 - shares))
        weights = exposure * self._cumulants(observed)[2]
        fresh, curves = fitted(weights, weights * observed), self.curves(logs)
        curves = np.where(loglik(fresh) > loglik(curves), fresh, curves)

        _, means, variances = self._cumulants(curves)
        step, floor = fitted(exposure * variances, events - exposure * means), loglik(curves)
        for _ in range(HALVINGS):
            if (good := loglik(curves + step) >= floor - 1e-12 * np.abs(floor)).all():
                break
            step = np.where(good, step, step / 3)
        return self._logs(np.where(good, curves + step, curves))

    @property
    def _counts(self) -> bool:
        return isinstance(self.plain, Poisson)

    def _logs(self, curves: Floats) -> Floats:
        if self._counts:
            return curves
        return -np.logaddexp(0, curves[..., None] * [1, -1]).reshape(*curves.shape[:2], -1)

    def _events(self, statistics: Floats) -> tuple[Floats, Floats]:
        """And the people who answered."""
        if self._counts:
            waves = len(self.shape.times)
            return statistics[..., :waves], statistics[..., waves:-1]
        return statistics[..., 1::2], statistics[..., ::2] + statistics[..., 1::2]

    def _cumulants(self, curves: Floats) -> tuple[Floats, Floats, Floats]:
        """The log normaliser, the mean and the variance."""
        if self._counts:
            return (rates := np.exp(curves)), rates, rates
        total = np.logaddexp(0, curves)
        return total, np.exp(curves - total), np.exp(curves - 2 * total)
