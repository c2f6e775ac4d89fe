"""The default learner: its size, centres, widths and penalty all follow the evidence."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from latentia.engine.protocols import Floats
from latentia.rbf.basis import Network, Powers
from latentia.rbf.centres import BLENDED, blended, forward_selection, kmeans, owners
from latentia.rbf.evidence import Evidence, Shape
from latentia.rbf.rows import Learned, Rows, Trial

FIRST_UNITS, MOST_UNITS = 32, 256
FIRST_EVALUATIONS, LATER_EVALUATIONS = 120, 40
WORTHWHILE = 0.02  # in loss per person, which is about 2% of the error
SHAPING_ROWS = 20_000  # the hidden layer is learned from so many, the output weights from all
STRIDE = 3.0  # centres take longer steps than the logs of the scales


class _Fit(NamedTuple):
    loss: float
    centres: Floats
    head: Floats  # the log penalty, the log of the common scale, and each input's departure from it

    @property
    def shape(self) -> Shape:
        return Shape(self.centres, np.exp(self.head[1] + self.head[2:]), np.exp(self.head[0]))


def automatic_network(
    rows: Rows, most: int | None, classes: bool, rng: np.random.Generator
) -> Learned:
    """Double the units, up to ``most``, for as long as the evidence gains."""
    bias = rows.mean(rows.y)
    centred = rows._replace(y=rows.y - bias)
    search = _Search(centred.at_most(SHAPING_ROWS, rng), classes, rng)
    most = max(min(most or MOST_UNITS, int(rows.counts.sum()) // 3), 1)
    fit = search.first(min(FIRST_UNITS, most))
    while (extra := min(len(fit.centres), most - len(fit.centres))) > len(fit.centres) // 4:
        larger = search.grown(fit, extra)
        if not larger.loss < fit.loss - WORTHWHILE:
            break
        fit = larger

    shape = fit.shape
    weights, residuals, leverages = Evidence(centred, 1.0).solve(shape)
    left_out = residuals / np.maximum(1 - leverages / rows.counts, 1e-12)[:, None]
    network = Network(shape.centres, np.ones(len(weights)), weights, bias, shape.scales)
    return Learned(network, Trial(rows.y - left_out, rows.y, rows.weights), float(shape.penalty))


class _Search:
    def __init__(self, rows: Rows, classes: bool, rng: np.random.Generator) -> None:
        self.rows, self.rng, self.d = rows, rng, rows.x.shape[1]
        outputs = rows.y.shape[1] - classes
        # Class labels say little about each input, so their scales are held close together.
        self.hold = (300 if classes else 2) / outputs / rows.n
        # With few rows for each input, freely moving centres would fit the noise.
        self.evidence = Evidence(rows, float(np.clip(32 * self.d / (rows.n * outputs), 0.1, 1)))

    def first(self, count: int) -> _Fit:
        """Start with wide units, and try narrow ones too if those explain little.

        To wide units a quickly varying target looks like noise, and no gradient says otherwise.
        """
        rows, centres = self.rows, kmeans(self.rows, count, self.rng)
        lonely = np.bincount(owners(np.unique(rows.x, axis=0), centres), minlength=len(centres))
        centres[lonely < BLENDED] = blended(centres[lonely < BLENDED], rows.x)

        def start(penalty: float, scale: float) -> _Fit:
            head = np.r_[np.log([penalty, scale / np.sqrt(self.d)]), np.zeros(self.d)]
            return self.climb(centres, head, FIRST_EVALUATIONS)

        wide, variance = start(0.03, 0.7), rows.mean(rows.y**2).sum()
        if np.exp(2 * wide.loss) < variance / 4:
            return wide
        narrow = start(1.0, 5.0)
        return narrow if narrow.loss < wide.loss - WORTHWHILE else wide

    def grown(self, fit: _Fit, extra: int) -> _Fit:
        """Add the units that orthogonal least squares picks, and climb again."""
        rows, (centres, scales, _) = self.rows, fit.shape
        pool = blended(rows.at_most(max(3 * len(centres), 200), self.rng).x, rows.x, scales)
        powers = Powers(rows.x)
        new, old = (powers.activations(some, scales**2) * rows.root for some in (pool, centres))
        chosen, _ = forward_selection(new, rows.y * rows.root, extra, old)
        if not chosen:
            return fit
        return self.climb(np.vstack([centres, pool[chosen]]), fit.head, LATER_EVALUATIONS)

    def climb(self, centres: Floats, head: Floats, evaluations: int) -> _Fit:
        free = np.full(centres.size, np.inf)
        box = Bounds(
            np.r_[-20, np.full(self.d + 1, -8), -free], np.r_[8, np.full(self.d + 1, 4), free]
        )
        found = minimize(
            self.objective,
            np.r_[head, centres.ravel() / STRIDE],
            jac=True,
            method="L-BFGS-B",
            bounds=box,
            options={"maxfun": evaluations, "ftol": 1e-6},
        )
        return self._fit(found.x, found.fun)

    def objective(self, theta: Floats) -> tuple[float, Floats]:
        fit = self._fit(theta)
        loss, (moves, scales, penalty) = self.evidence(fit.shape)
        own = fit.head[2:]
        gradient = np.r_[penalty, scales.sum(), scales + self.hold * own, STRIDE * moves.ravel()]
        return loss + self.hold * (own @ own) / 2, gradient

    def _fit(self, theta: Floats, loss: float = np.nan) -> _Fit:
        head, centres = np.split(theta, [self.d + 2])
        return _Fit(loss, STRIDE * centres.reshape(-1, self.d), head)
