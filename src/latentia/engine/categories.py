"""Several categorical variables laid side by side on one axis."""

from collections.abc import Sequence

import numpy as np

from latentia.engine.protocols import Floats, Integers

FEW_CATEGORIES = 256  # up to which matrix products are the fastest way to sum them
SAFE_LOGIT = 300.0  # up to which their exponentials can be added as they are


class Categories:
    def __init__(self, levels: Sequence[int]) -> None:
        counts = np.asarray(levels, dtype=np.intp)
        self.item = np.repeat(np.arange(len(counts)), counts)  # which variable a category is of
        self.first = np.cumsum(counts) - counts
        self.bounds = np.r_[self.first, len(self.item)].astype(np.uintp)
        self.code = np.arange(counts.sum()) - self.first[self.item]
        few = len(self.item) <= FEW_CATEGORIES
        self._owners = np.eye(len(counts))[self.item] if few else None

    def one_hot(self, codes: Floats) -> Floats:
        """Return shape (categories, rows). A missing answer is in no category."""
        answers = np.ascontiguousarray(codes.T)[self.item]
        return np.equal(answers, self.code[:, None].astype(codes.dtype), out=answers)

    def places(self, codes: Floats) -> Integers:
        """Which category each answer is. A missing one points past the last."""
        return np.fmin(codes + self.first, len(self.item)).astype(np.intp)

    def sums(self, values: Floats) -> Floats:
        """Sum the last axis within each variable."""
        if self._owners is None or not values.size:
            return np.add.reduceat(values, self.first, axis=-1)
        return (values.reshape(-1, len(self.item)) @ self._owners).reshape(
            *values.shape[:-1], len(self.first)
        )

    def repeated(self, values: Floats) -> Floats:
        """Each variable's value, on the last axis, for each of its categories."""
        return values.take(self.item, axis=-1)

    def totals(self, values: Floats) -> Floats:
        return self.repeated(self.sums(values))

    def log_softmax(self, logits: Floats) -> Floats:
        if not -SAFE_LOGIT < logits.min(initial=0) <= logits.max(initial=0) < SAFE_LOGIT:
            logits = logits - self.repeated(np.maximum.reduceat(logits, self.first, axis=-1))
        logs = logits - self.repeated(np.log(self.sums(np.exp(logits))))
        return logs.clip(max=0, out=logs)

    def drawn(self, chances: Floats, components: Integers, rng: np.random.Generator) -> Floats:
        """A row of codes for each of ``components``, from that component's ``chances``."""
        table = np.zeros((self.code.max() + 1, len(self.first), len(chances)))
        table[self.code, self.item] = chances.T
        cuts, is_last = table.cumsum(axis=0), np.r_[self.code[1:] == 0, True]
        cuts[np.arange(len(cuts))[:, None] >= self.code[is_last]] = np.inf
        places = rng.random((len(self.first), len(components)))
        codes = np.zeros(places.shape, np.int16)
        for cut in cuts[:-1]:
            codes += places > cut.take(components, axis=1)
        return codes.T.astype(float, order="C")


def draw_codes(probabilities: Floats, rng: np.random.Generator) -> Integers:
    """One category from each distribution on the last axis."""
    places = rng.random(probabilities.shape[:-1])
    codes, passed = np.zeros(places.shape, np.intp), 0.0
    for chance in np.moveaxis(probabilities, -1, 0)[:-1]:  # NumPy is slow along a short last axis
        codes += places > (passed := passed + chance)
    return codes
