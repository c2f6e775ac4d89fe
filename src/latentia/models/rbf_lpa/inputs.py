"""The space in which RBF-LPA's hidden units lie."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from latentia.data.predictors import Coding, Numeric
from latentia.engine.protocols import Floats

BENDS = np.geomspace(0.02, 2, 7)  # standard deviations, within which a warp is nearly straight
WORTH_A_WARP = 0.1  # in log-likelihood per person; a skewness of about 1 gains so much
LARGEST_HEAP = 0.1  # of the people; more on one value would spend the whole warp beside it


class Warp(NamedTuple):
    """Draws in a long tail, so that one width of unit suits the whole range of a predictor."""

    origin: float
    bend: float
    mean: float
    sd: float

    def __call__(self, z: Floats) -> Floats:
        return (np.arcsinh((z - self.origin) / self.bend) - self.mean) / self.sd

    @classmethod
    def learn(cls, z: Floats, weights: Floats) -> "Warp | None":
        """The one under which the values are most nearly normal, unless they are so already."""
        values, codes = np.unique(z[~np.isnan(z)], return_inverse=True)
        if len(values) < 3:
            return None
        shares = np.bincount(codes, weights[~np.isnan(z)])
        shares = np.minimum(shares, LARGEST_HEAP * shares.sum())
        shares /= shares.sum()
        origins, bends = (a.ravel() for a in np.meshgrid([values[0], 0, values[-1]], BENDS))
        offsets = values - origins[:, None]
        warped = np.arcsinh(offsets / bends[:, None])
        means = warped @ shares
        sds = np.sqrt((warped - means[:, None]) ** 2 @ shares)
        fits = -np.log(sds) - np.log(offsets**2 + bends[:, None] ** 2) @ shares / 2
        i, straight = fits.argmax(), -np.log((values - values @ shares) ** 2 @ shares) / 2
        if fits[i] < straight + WORTH_A_WARP:
            return None
        return cls(*(float(a[i]) for a in (origins, bends, means, sds)))


@dataclass(frozen=True)
class InputSpace:
    """A category is a corner of it, a cycle a circle, and a gap a step aside from the mean."""

    coding: Coding
    warps: tuple[Warp | None, ...]  # for each coded predictor

    @classmethod
    def learn(cls, coding: Coding, x: Floats, weights: Floats) -> "InputSpace":
        warps = (
            Warp.learn(z, weights) if isinstance(one, Numeric) and not one.period else None
            for one, z in zip(coding.coded, x.T, strict=True)
        )
        return cls(coding, tuple(warps))

    def lines(self, x: Floats, predictors: tuple[int, ...], of_gaps: bool) -> Floats:
        """The regressors of some of the coded predictors ``x``, or dummies for their gaps."""
        if of_gaps:
            return np.isnan(x[:, predictors]).astype(x.dtype)
        return self.coding.subset(predictors).regressors(x[:, predictors])

    def points(self, x: Floats, predictors: tuple[int, ...]) -> Floats:
        """The rows' coordinates. A value beyond the training range stands at its end."""
        coded, columns = self.coding.coded, []
        for i in predictors:
            predictor, values, warp = coded[i], x[:, i], self.warps[i]
            if isinstance(predictor, Numeric) and not predictor.period:
                values = values.clip(*predictor.ends)
            block, gaps = predictor.block(warp(values) if warp else values), np.isnan(values)
            block[gaps] = 0
            columns += [block, gaps] if predictor.has_gaps else [block]
        return np.column_stack(columns)
