"""A whole EM step in compiled code, for a constant gate and a family that has `steps`.

On a few hundred rows, NumPy would spend twice as long on the parameters as the E-step spends on the
data. Python joins the compiled pieces: as one function they would run a tenth faster, but take
twice as long to compile.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from latentia.engine.algebra import FLOAT32_LIMIT, plain_floats
from latentia.engine.compute.compiling import compiled
from latentia.engine.compute.tiles import Tiles
from latentia.engine.protocols import Booleans, Floats, Integers, Step


class CompiledStepper(NamedTuple):
    steps: Any  # see `families.kernels`
    tiles: Callable[[type], Tiles]  # in either precision
    rough: bool

    def unpack(self, theta: Floats) -> Any:
        return self.steps.unpack(plain_floats(theta), self.steps.n_components - 1)

    def valid(self, params: Any) -> Booleans:
        return self.steps.valid(params)

    def step(self, theta: Floats, params: Any, source: Integers) -> Step:
        steps, natural = self.steps, self.steps.natural(params)
        limit = FLOAT32_LIMIT if self.rough else -1.0
        log_shares, is_sharp = _opened(plain_floats(theta), natural, limit)
        sums = np.zeros(len(theta)), np.zeros(log_shares.shape), np.zeros(natural.shape)
        for dtype, some in ((np.float32, ~is_sharp), (np.float64, is_sharp)):
            if len(chosen := some.nonzero()[0]):
                self.tiles(dtype).add_sums((log_shares, natural, source), chosen, sums)

        loglik, sizes, statistics = sums
        params, after = steps.improve(params, statistics), np.empty(theta.shape)
        steps.pack(params, after, steps.n_components - 1)
        _close(after, sizes, loglik, valid := steps.valid(params))
        return Step(after, valid, loglik, sizes)


@compiled
def _opened(theta: Floats, natural: Floats, limit: float) -> tuple[Floats, Booleans]:
    """The log shares, and which starts have a coefficient past the ``limit``."""
    starts, count, width = natural.shape
    logs, is_sharp = np.empty((starts, count)), np.empty(starts, np.bool_)
    for start in range(starts):
        top, total, large = 0.0, 0.0, 0
        for k in range(count):
            logs[start, k] = theta[start, k] if k < count - 1 else 0.0
            top = max(top, logs[start, k])
            for j in range(width):
                large += abs(natural[start, k, j]) > limit
        for k in range(count):
            total += np.exp(logs[start, k] - top)
        total = top + np.log(total)
        for k in range(count):
            logs[start, k] -= total
        is_sharp[start] = large > 0 or limit < 0
    return logs, is_sharp


@compiled
def _close(theta: Floats, sizes: Floats, loglik: Floats, valid: Booleans) -> None:
    """Write the gate's new logits, and take a start that is no longer finite for invalid."""
    for start in range(len(theta)):
        total = loglik[start]
        for k in range(sizes.shape[1] - 1):
            theta[start, k] = np.log(sizes[start, k] / sizes[start, -1])
        for j in range(theta.shape[1]):
            total += theta[start, j]
        valid[start] &= np.isfinite(total)
