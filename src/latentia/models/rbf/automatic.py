"""The default learner: its size, centres, widths and penalty all follow the evidence."""

import numpy as np

from latentia.engine.protocols import Booleans, Floats
from latentia.models.rbf.basis import Powers, RBFNetwork
from latentia.models.rbf.centres import BLENDED, blended, forward_selection, kmeans, owners
from latentia.models.rbf.climbing import LayerFit, climb
from latentia.models.rbf.evidence import Evidence
from latentia.models.rbf.rows import Holdout, Learned, TrainingRows

FIRST_UNITS, MOST_UNITS = 32, 256
LONG, SHORT = 60, 22  # steps in a climb
WORTHWHILE = 0.02  # in loss per person, which is about 2% of the error
STEEP = 0.1  # a climb that gains so much is far from the top
LUCK, FLAT = 5.0, 0.005  # in log evidence: what chance gains, and a step that gains nothing
SHAPING_ROWS = 20_000  # the hidden layer is learned from so many, the output weights from all
MOST_RESTARTS = 3
Z = 4.0  # for residuals; a false alarm only costs time, since the evidence has the last word
LOOSE, TIGHT = 2.0, 300.0  # the precision of the prior on each input's own log scale


def automatic_network(
    rows: TrainingRows, most: int | None, classes: bool, rng: np.random.Generator
) -> Learned:
    """Double the units, up to ``most``, for as long as the evidence gains."""
    bias = rows.mean(rows.y)
    centred = rows._replace(y=rows.y - bias)
    search = _Search(centred.at_most(SHAPING_ROWS, rng), classes, rng)
    most = max(min(most or MOST_UNITS, int(rows.counts.sum()) // 3), 1)
    fit = search.sharpened(search.first(min(FIRST_UNITS, most)), most)
    while (extra := min(len(fit.centres), most - len(fit.centres))) > len(fit.centres) // 4:
        larger = search.better(fit, search.grown(fit, extra))
        if larger is fit:
            break
        fit = larger

    shape = fit.shape
    weights, residuals, leverages = Evidence(centred, 1.0).solve(shape)
    left_out = residuals / np.maximum(1 - leverages / rows.counts, 1e-12)[:, None]
    network = RBFNetwork(shape.centres, np.ones(len(weights)), weights, bias, shape.scales)
    return Learned(network, Holdout(rows.y - left_out, rows.y, rows.weights), float(shape.penalty))


class _Search:
    def __init__(self, rows: TrainingRows, classes: bool, rng: np.random.Generator) -> None:
        self.rows, self.rng, self.d = rows, rng, rows.x.shape[1]
        outputs = rows.y.shape[1] - classes
        # Class labels say little about each input, so their scales are held close together.
        self.loose = LOOSE / outputs / rows.n
        self.hold = TIGHT / outputs / rows.n if classes else self.loose
        # Freely moving centres would fit the noise of few rows, or of labels, which are all noisy.
        tau = 1.0 if classes else np.clip(32 * self.d / (rows.n * outputs), 0.1, 1)
        self.evidence = Evidence(rows, float(tau), roughly=True)

    def bar(self, fit: LayerFit) -> float:
        """The loss to beat: a gain must matter, and be more than a small sample gives by luck."""
        return fit.loss - max(WORTHWHILE, LUCK / self.rows.n)

    def better(self, fit: LayerFit, other: LayerFit) -> LayerFit:
        return other if other.loss < self.bar(fit) else fit

    def first(self, count: int) -> LayerFit:
        """Start with wide units, and try narrow ones too if those explain little.

        To wide units a quickly varying target looks like noise, and no gradient says otherwise.
        """
        centres = self._clusters(count, 1.0)

        def head(penalty: float, scale: float) -> Floats:
            return np.r_[np.log([penalty, scale / np.sqrt(self.d)]), np.zeros(self.d)]

        wide = self.maximise(centres, head(0.03, 0.7), LONG)
        if self._unexplained(wide) < 1 / 4:
            return wide
        return self._challenged(wide, centres, head(1, 5))

    def sharpened(self, fit: LayerFit, most: int) -> LayerFit:
        """Start again on the few inputs along which the residuals still show a pattern.

        A search by gradients walks past such patterns, taking them for noise.
        """
        residuals, count = self.evidence.solve(fit.shape)[1], len(fit.centres)
        if self._unexplained(fit) > 1 / 2 and (pair := _interacting(self.rows, residuals)):
            fit = self._restarted(fit, count, np.isin(np.arange(self.d), pair), 0.7)
            residuals = self.evidence.solve(fit.shape)[1]
        least = 0.0
        for _ in range(MOST_RESTARTS):
            if (column := _autocorrelated(self.rows, residuals, least, self.rng)) is None:
                break
            narrow = (fit.shape.scales > 1) & (self._unexplained(fit) < 0.9)
            narrow[column] = True
            # At this scale neighbouring units overlap across the usual range of z-scores.
            fit = self._restarted(fit, count, narrow, count ** (1 / narrow.sum()) / 5)
            # Only a ripple that is most of the error is worth still more units.
            residuals, count, least = self.evidence.solve(fit.shape)[1], min(2 * count, most), 0.5
        return fit

    def grown(self, fit: LayerFit, extra: int) -> LayerFit:
        """Add the units that orthogonal least squares picks, and climb again."""
        rows, (centres, scales, _) = self.rows, fit.shape
        pool = blended(rows.at_most(max(3 * len(centres), 200), self.rng).x, rows.x, scales)
        powers = Powers(rows.x)
        new, old = (powers.activations(some, scales**2) * rows.root for some in (pool, centres))
        chosen, _ = forward_selection(new, rows.y * rows.root, extra, old)
        if chosen:
            return self.maximise(np.vstack([centres, pool[chosen]]), fit.head, SHORT, self.bar(fit))
        if 2 * extra < len(centres):  # too few to make up for narrower units
            return fit
        # The units are so wide that no other differs from them within rounding, so narrow them.
        head = fit.head + np.r_[2.0, 1.0, np.zeros(self.d)]
        return self.maximise(np.vstack([centres, pool[:extra]]), head, SHORT)

    def maximise(
        self, centres: Floats, head: Floats, steps: int, bar: float | None = None
    ) -> LayerFit:
        """One climb, and a second if that was steep or ended just short of the ``bar``.

        With a bar, a climb is given up once its steps are a tenth of what would be worthwhile.
        """
        tolerance = FLAT / self.rows.n if bar is None else WORTHWHILE / steps / 10
        limits = self.evidence, self.hold, steps, tolerance
        fit, gain = climb(centres, head, *limits)
        is_close = bar is not None and bar <= fit.loss < bar + gain / 2
        return climb(fit.centres, fit.head, *limits)[0] if gain > STEEP or is_close else fit

    def _restarted(self, fit: LayerFit, count: int, chosen: Booleans, scale: float) -> LayerFit:
        """The better of ``fit`` and a new one that at first sees little but the chosen inputs."""
        faint = 0.2 / np.sqrt(self.d)
        scales = np.where(chosen, scale, np.clip(fit.shape.scales, faint / 4, faint))
        logs, held = np.log(scales), self.hold
        if self._unexplained(fit) > 1 / 2:
            self.hold = self.loose  # a few inputs may decide a class, and the others drown them
        common = max(np.median(logs), logs.max() - 3.5)  # within the bounds of `climb`
        head = np.r_[np.log(0.3), common, logs - common]
        best = self._challenged(fit, self._clusters(count, scales), head)
        self.hold = held if best is fit else self.hold
        return best

    def _challenged(self, fit: LayerFit, centres: Floats, head: Floats) -> LayerFit:
        """Give another start a short climb, and the rest only if it has then taken the lead."""
        other = self.better(fit, self.maximise(centres, head, SHORT))
        if other is fit or len(centres) > FIRST_UNITS:
            return other
        return self.maximise(other.centres, other.head, LONG)

    def _unexplained(self, fit: LayerFit) -> float:
        """About the share of the targets' variance that new rows would show to be left."""
        return np.exp(2 * fit.loss) / (self.rows.mean(self.rows.y**2).sum() or 1)

    def _clusters(self, count: int, scales: Floats | float) -> Floats:
        """k-means centres, none of which stands for fewer than three different rows."""
        x = self.rows.x * scales
        centres = kmeans(self.rows._replace(x=x), count, self.rng)
        sizes = np.bincount(owners(np.unique(x, axis=0), centres), minlength=len(centres))
        centres[sizes < BLENDED] = blended(centres[sizes < BLENDED], x)
        return centres / scales


def _autocorrelated(
    rows: TrainingRows, residuals: Floats, least: float, rng: np.random.Generator
) -> int | None:
    """The input along which neighbours' residuals correlate most, if clearly and by ``least``."""
    # Ties are broken at random, since the rows come sorted by their targets too.
    shuffled = rng.permutation(len(rows.x))
    orders = shuffled[np.argsort(rows.x[shuffled].T, axis=1, kind="stable")]
    products = [np.vdot(residuals[order[1:]], residuals[order[:-1]]) for order in orders]
    needed = max(least, Z / np.sqrt(len(shuffled))) * np.vdot(residuals, residuals)
    return int(np.argmax(products)) if max(products) > needed else None


def _interacting(rows: TrainingRows, residuals: Floats) -> list[int]:
    """The two inputs whose product, or the one whose square, clearly predicts the residuals."""
    x = rows.x
    scores = np.zeros((x.shape[1], x.shape[1]))
    for weighted in (residuals * rows.weights[:, None]).T:
        variances = (x.T**2 * (weighted**2 / rows.counts)) @ x**2
        scores = np.maximum(scores, ((x.T * weighted) @ x) ** 2 / np.maximum(variances, 1e-300))
    return list(divmod(int(scores.argmax()), len(scores))) if scores.max() > Z**2 else []
