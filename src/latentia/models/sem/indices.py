"""Indices of fit, as lavaan defines them, and the residuals behind them."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc, chndtr

from latentia.engine.algebra import LOG_2PI
from latentia.engine.protocols import Floats
from latentia.inference.criteria import information_criteria
from latentia.models.fit_indices import Incremental, incremental, rmsea
from latentia.models.sem.estimation.least_squares import WeightedResiduals
from latentia.models.sem.fit import SEMFit

CLOSE = 0.05  # the RMSEA of a close fit
Version = Literal["plain", "scaled", "robust"]


class SEMIndices(NamedTuple):
    """What an estimator lacks is NaN. GFI and AGFI leave out the means, which inflate them."""

    n_parameters: int
    chi_square: float
    df: int
    p: float
    cfi: float
    tli: float
    rmsea: float
    rmsea_lower: float
    rmsea_upper: float
    ifi: float
    nfi: float
    rmsea_p_close: float
    srmr: float
    srmr_no_means: float
    rmr: float
    gfi: float
    agfi: float
    loglik: float
    aic: float
    bic: float
    sabic: float
    baseline_chi_square: float
    baseline_df: int
    chi_square_scaled: float = np.nan
    p_scaled: float = np.nan
    scaling_factor: float = np.nan
    scaling_shift: float = np.nan
    baseline_chi_square_scaled: float = np.nan
    cfi_scaled: float = np.nan
    tli_scaled: float = np.nan
    rmsea_scaled: float = np.nan
    rmsea_lower_scaled: float = np.nan
    rmsea_upper_scaled: float = np.nan
    ifi_scaled: float = np.nan
    nfi_scaled: float = np.nan
    cfi_robust: float = np.nan
    tli_robust: float = np.nan
    rmsea_robust: float = np.nan
    rmsea_lower_robust: float = np.nan
    rmsea_upper_robust: float = np.nan
    ifi_robust: float = np.nan

    def of(self, version: Version) -> Incremental:
        suffix = "" if version == "plain" else f"_{version}"
        return Incremental(*(getattr(self, name + suffix, np.nan) for name in Incremental._fields))

    @property
    def version(self) -> Version:
        """The one to judge by: the robust indices estimate what the usual cut-offs are about."""
        if np.isfinite(self.cfi_robust):
            return "robust"
        return "scaled" if np.isfinite(self.cfi_scaled) else "plain"

    @property
    def judged(self) -> Incremental:
        return self.of(self.version)

    @property
    def tested(self) -> tuple[float, float]:
        """The statistic to report, and its p."""
        is_scaled = np.isfinite(self.chi_square_scaled)
        return (self.chi_square_scaled, self.p_scaled) if is_scaled else (self.chi_square, self.p)


class MomentResiduals(NamedTuple):
    """One group's observed less implied moments, in units of the observed standard deviations."""

    covariances: Floats
    means: Floats
    correlations: Floats  # of each matrix with its own standard deviations


def indices_of(fit: SEMFit, baseline: SEMFit, like: SEMFit | None = None) -> SEMIndices:
    """The likelihood and the criteria leave out the predictors that are taken as given.

    Two models' can be compared only if both leave out the same, so those of ``like`` stand in.
    """
    like = like or fit
    test, null, df, groups = fit.test, baseline.test, fit.df, len(fit.data.moments)
    is_ordinal, people = bool(fit.table.defaults.thresholds), sum(m.n for m in fit.data.moments)
    n = (people - groups * is_ordinal) / groups  # by which an RMSEA divides
    plain = incremental(test.chi_square, df, null.chi_square, null.df, n)
    loglik = fit.sampling.loglik - (0 if is_ordinal else _given_loglik(like))
    n_parameters = like.n_parameters + like.df - df
    is_tested = df > 0 and not is_ordinal
    indices = SEMIndices(
        n_parameters,
        test.chi_square,
        df,
        chdtrc(df, np.float64(test.chi_square)) if is_tested else np.nan,
        *plain,
        1 - chndtr(np.float64(test.chi_square), df, CLOSE**2 * n * df) if df > 0 else np.nan,
        *_residual_sizes(fit),
        *_goodness(fit),
        loglik,
        *information_criteria(loglik, n_parameters, fit.data.design.n),
        null.chi_square,
        null.df,
    )
    if df > 0 and np.isfinite(test.scaling):
        scaled = incremental(test.scaled, df, null.scaled, null.df, n)
        if not is_ordinal:  # lavaan takes these limits from the statistic before its scaling
            _, lower, upper = rmsea(test.chi_square, df * test.scaling, n)
            scaled = scaled._replace(rmsea_lower=lower, rmsea_upper=upper)
        indices = indices._replace(
            chi_square_scaled=test.scaled,
            p_scaled=test.p,
            scaling_factor=test.scaling,
            scaling_shift=test.shift,
            baseline_chi_square_scaled=null.scaled,
            **{f"{name}_scaled": value for name, value in scaled._asdict().items()},
        )
    if df > 0 and null.df > 0:
        (statistic, mean), (worst, its_mean) = fit.whole_misfit, baseline.whole_misfit
        if mean > 0 and its_mean > 0:
            factor = mean / df
            excess = (worst - its_mean) / factor
            robust = incremental(
                statistic / factor, df, excess + null.df, null.df, people / groups / factor
            )
            names = Incremental._fields[:6]
            indices = indices._replace(
                **{f"{name}_robust": getattr(robust, name) for name in names}
            )
    return SEMIndices._make(v if isinstance(v, int) else float(v) for v in indices)


def implied_moments(fit: SEMFit, group: int) -> tuple[Floats, Floats]:
    """The means and covariances, in the units of the sample's."""
    structure = fit.structure
    moments = structure.implied(structure.values(fit.theta), group).seen_moments[0]
    means, sd = moments[:-1, -1].copy(), np.ones(structure.constant)
    covariances = moments[:-1, :-1] - np.outer(means, means)
    sd[structure.ordered], means[structure.ordered] = (
        np.sqrt(covariances.diagonal()[structure.ordered]),
        0,
    )
    return means, covariances / np.outer(sd, sd)


def residuals_of(fit: SEMFit) -> list[MomentResiduals]:
    residuals = []
    for g, sample in enumerate(fit.data.moments):
        means, covariances = implied_moments(fit, g)
        sd, own = np.sqrt(sample.covariances.diagonal()), np.sqrt(covariances.diagonal())
        observed = sample.covariances / np.outer(sd, sd)
        left = observed - covariances / np.outer(sd, sd), (sample.means - means) / sd
        residuals.append(MomentResiduals(*left, observed - covariances / np.outer(own, own)))
    return residuals


def _residual_sizes(fit: SEMFit) -> Floats:
    """The SRMR with any means and without them, and the RMR of the covariances."""
    structure, sizes = fit.structure, []
    upper, is_number = np.triu_indices(structure.constant), np.ones(structure.constant, bool)
    is_number[structure.ordered] = False
    for sample, left in zip(fit.data.moments, residuals_of(fit), strict=True):
        sd = np.sqrt(sample.covariances.diagonal()) * structure.scale.spread
        means = left.means[is_number & fit.table.defaults.means]
        parts = np.r_[left.covariances[upper], means], left.covariances[upper]
        sizes.append(
            [
                np.sqrt(np.mean(part**2))
                for part in (*parts, (left.covariances * np.outer(sd, sd))[upper])
            ]
        )
    return np.average(sizes, axis=0, weights=[sample.n for sample in fit.data.moments])


def _goodness(fit: SEMFit) -> tuple[float, float]:
    """LISREL's GFI and AGFI."""
    size, groups = fit.structure.constant, len(fit.data.moments)
    if isinstance(weighted := fit.discrepancy, WeightedResiduals):
        observed, implied = (
            weighted.vectors[0],
            weighted.of_implied(fit.theta, fit.structure).vectors[0],
        )
        shares = 1 - np.vecdot(weighted.weights, (observed - implied) ** 2) / np.vecdot(
            weighted.weights, observed**2
        )
        count = fit.data.n_statistics
    else:
        shares = []
        for g, sample in enumerate(fit.data.moments):
            ratio = np.linalg.solve(implied_moments(fit, g)[1], sample.covariances)
            left = ratio - np.eye(size)
            shares.append(1 - np.vdot(left, left.T) / np.vdot(ratio, ratio.T))
        count = groups * size * (size + 1) / 2
    gfi = np.average(shares, weights=[sample.n for sample in fit.data.moments])
    return float(gfi), float(1 - count / fit.df * (1 - gfi)) if fit.df > 0 else 1.0


def _given_loglik(fit: SEMFit) -> float:
    """That of the predictors, where the model takes them as given."""
    structure, total = fit.structure, 0.0
    names = {row.lhs for row in fit.table.rows if row.role == "given"}
    if given := [structure.position[name] for name in names]:
        for sample in fit.data.moments:
            volume = np.linalg.slogdet(sample.covariances[np.ix_(given, given)])[1]
            volume += 2 * np.log(structure.scale.spread[given]).sum()
            total -= sample.n * (volume + len(given) * (LOG_2PI + 1)) / 2
    return total
