"""Estimates from several imputations, or from several groups, as one distribution."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtri

from latentia.engine.protocols import Floats
from latentia.inference.uncertainty import AsymptoticCovariance, Influence, Test

# The variance within imputations hardly differs between them, and is taken from so many.
EXAMINED = 5


@dataclass(frozen=True, kw_only=True)
class Pooled(AsymptoticCovariance):
    """By Rubin's rules, with Barnard and Rubin's degrees of freedom."""

    between: Floats  # the part of the covariance that the missing values add
    imputations: int

    @np.errstate(all="ignore")
    def _df(self, slopes: Floats) -> Floats:
        added, total = (
            np.vecdot(slopes @ part, slopes) for part in (self.between, self.covariance)
        )
        missing = np.nan_to_num(added / total)
        return self._combined(missing**2, missing, super()._df(slopes))

    def _joint_df(self, slopes: Floats) -> float:
        """The same, for the Wishart matrix that varies as much as the covariance matrix does."""
        added, total = (slopes @ part @ slopes.T for part in (self.between, self.covariance))
        missing, q = np.linalg.solve(total, added), len(slopes)
        squares = (np.trace(missing @ missing) + np.trace(missing) ** 2) / (q * (q + 1))
        return float(
            self._combined(squares, np.trace(missing) / q, np.array(super()._joint_df(slopes)))
        )

    @np.errstate(divide="ignore")
    def _combined(self, squares: Floats, missing: Floats, complete: Floats) -> Floats:
        observed = complete * (1 - missing) * (1 - 2 / (complete + 3))
        return 1 / (squares / (self.imputations - 1) + 1 / observed)


def pooled(thetas: Floats, normals: Sequence[AsymptoticCovariance]) -> AsymptoticCovariance:
    """From each imputation's estimates, and the distributions of the first few."""
    if (count := len(thetas)) == 1:
        return normals[0]
    between = (1 + 1 / count) * np.atleast_2d(np.cov(thetas.T))
    return Pooled(
        thetas.mean(axis=0, keepdims=True),
        np.mean([normal.covariance for normal in normals], axis=0) + between,
        np.hstack([normal.flat for normal in normals]),
        normals[0].influence,
        between=between,
        imputations=count,
    )


def pooled_test(tests: Sequence[Test]) -> Test:
    """From each imputation's, by the D2 rule of Li, Meng, Raghunathan and Rubin (1991)."""
    if (count := len(tests)) == 1:
        return tests[0]
    # An F test enters as the chi-square that has its p.
    df, (given, p) = tests[0].df, np.array([(one.chi_square, one.p) for one in tests]).T
    statistics = np.minimum(given, chdtri(df, p))
    mean = statistics.mean()
    added = max((1 + 1 / count) * np.sqrt(statistics).var(ddof=1), 1e-6)
    f = max(mean / df - (count + 1) / (count - 1) * added, 0) / (1 + added)
    second = df ** (-3 / count) * (count - 1) * (1 + 1 / added) ** 2
    return Test.of_f(tests[0].method, mean, df, f, df, second)


def side_by_side(normals: Sequence[AsymptoticCovariance]) -> AsymptoticCovariance:
    """Of sandwiches whose influences are those of the same units, which may lie in several."""
    influences = [normal.influence for normal in normals if normal.influence]
    root = np.hstack([influence.root for influence in influences])
    most_df = min(influence.most_df for influence in influences)
    theta, flats = np.hstack([normal.theta for normal in normals]), (n.flat for n in normals)
    joint = Influence(root, influences[0].design, most_df)
    return AsymptoticCovariance(theta, root.T @ root, block_diag(*flats), joint)
