"""A model at its minimum: whether it is identified and proper, its test, and its uncertainty."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from latentia.engine.batches import Batch, in_batches
from latentia.engine.protocols import Floats
from latentia.inference.uncertainty import AsymptoticCovariance, Influence
from latentia.messages import Finding, FitError
from latentia.models.sem.estimation.discrepancy import Discrepancy, Sampling, SEMData, solved
from latentia.models.sem.estimation.minimiser import Minima, minimise
from latentia.models.sem.estimation.starts import first_starts, scattered, with_means
from latentia.models.sem.specification.table import ParameterTable
from latentia.models.sem.structure import PathStructure

CYCLES, FURTHER_STARTS, MOST_NAMED = 300, 8, 8
NESTED = 0.005  # half a χ² that counts as none
# Eigenvalues of the Jacobian's normalised cross products: anywhere, and at the estimates.
SINGULAR, NEARLY_SINGULAR = 1e-13, 1e-11


class ModelTest(NamedTuple):
    """``scaled`` is ``chi_square / scaling + shift``, and the same where nothing is scaled."""

    chi_square: float
    df: int
    scaled: float
    p: float
    scaling: float = np.nan
    shift: float = np.nan

    @classmethod
    def of(cls, chi_square: float, df: int, mean: float, spread: float) -> "ModelTest":
        """To the ``mean`` of its df, and to their variance too if its ``spread`` is known."""
        if df <= 0:
            return cls(chi_square, df, chi_square, np.nan)
        scaled, scaling, shift = chi_square, mean / df if mean > 0 else np.nan, np.nan
        if spread > 0:
            scaling = np.sqrt(spread / df)
            shift = df - mean / scaling
        if not np.isnan(mean):
            scaled = np.maximum(chi_square / scaling + np.nan_to_num(shift), 0)
        p = chdtrc(df, np.float64(scaled))
        return cls(float(chi_square), df, *map(float, (scaled, p, scaling, shift)))


@dataclass(frozen=True, eq=False)
class SEMFit:
    data: SEMData
    structure: PathStructure
    discrepancy: Discrepancy
    theta: Floats  # (1, parameters)

    @property
    def table(self) -> ParameterTable:
        return self.structure.table

    @property
    def df(self) -> int:
        return self.data.n_statistics - self.structure.n_parameters

    @property
    def n_parameters(self) -> int:
        return int((~self.structure.having("given", "implicit")).sum())

    @cached_property
    def sampling(self) -> Sampling:
        return self.discrepancy.sampling(self.theta)

    @cached_property
    def test(self) -> ModelTest:
        sampling = self.sampling
        chi_square = sampling.chi_square if sampling.chi_square > 1e-7 else 0.0
        return ModelTest.of(chi_square, self.df, sampling.mean, sampling.spread)

    @cached_property
    def whole_misfit(self) -> tuple[float, float]:
        return self.discrepancy.whole_misfit(self.theta) or (
            self.test.chi_square,
            self.sampling.mean,
        )

    @cached_property
    def units(self) -> Floats:
        """What one person's answers could tell of each parameter. Differences step in these."""
        return np.sqrt(self.data.design.n / np.abs(self.sampling.information.diagonal()))

    @cached_property
    def uncertainty(self) -> AsymptoticCovariance:
        """Of the parameters in their `units`."""
        sampling, design, n = self.sampling, self.data.design, self.data.design.n
        bread = solved(sampling.information) / self.units[:, None]
        bread[self.structure.having("given")] = 0
        if sampling.scores is None:
            covariance = bread * ~self.structure.having("given") / self.units
        else:
            covariance = bread @ sampling.scores @ bread.T
        if self.table.defaults.thresholds:
            covariance *= n / (n - len(self.data.moments))
        influence = (
            None if sampling.clusters is None else Influence(sampling.clusters @ bread.T, design)
        )
        return AsymptoticCovariance(
            self.theta / self.units, covariance, np.zeros((len(bread), 0)), influence
        )

    @cached_property
    def improprieties(self) -> list[Finding]:
        return _improprieties(self.structure, self.theta)

    def is_nested_in(self, wider: "SEMFit") -> bool:
        """Whether ``wider`` can reproduce what this model implies (Bentler and Satorra, 2010)."""
        exact = self.discrepancy.of_implied(self.theta, self.structure)
        least = exact.evaluate(self.theta, np.zeros(1, np.intp)).value[0]
        other = self.discrepancy.of_implied(self.theta, wider.structure)
        is_reproduced = (
            minimise(other.evaluate, wider.theta, CYCLES).value[0] - least
        ) * self.data.design.n < NESTED
        return bool(self.df > wider.df and is_reproduced)

    def against(self, wider: "SEMFit") -> ModelTest:
        """The test of what this model adds to a ``wider`` one in which it is nested.

        Under MLR it is Satorra and Bentler's (2001). Satorra's (2000) serves WLSMV, and also where
        the other's scaling factor would not be positive.
        """
        own, other, df = self.sampling, wider.sampling, self.df - wider.df
        chi_square, mean, spread = (
            max(own.chi_square - other.chi_square, 0),
            own.mean - other.mean,
            np.nan,
        )
        is_shifted = not np.isnan(other.spread)
        if other.scores is not None and (is_shifted or not mean > 0):
            wide, narrow = (
                fit.discrepancy.jacobian(fit.theta) * fit.units for fit in (wider, self)
            )
            within = np.linalg.lstsq(wide, narrow)[0] * wider.units[:, None]
            inverse = solved(other.information) - within @ solved(
                within.T @ other.information @ within, within.T
            )
            product = inverse @ other.scores
            mean, spread = product.trace(), np.vdot(product, product.T) if is_shifted else np.nan
        return ModelTest.of(chi_square, df, float(mean), float(spread))

    def bootstrap(self, draws: int, seed: int, progress: Callable[[int, int], None]) -> Floats:
        """The estimates of the resamples in which they converged."""
        cost = len(self.data.design.frequency) + self.structure.n_parameters**2 // 2
        self.data.forget()
        work = partial(_resampled, self)
        return np.vstack(in_batches(work, draws, cost, [seed], progress))

    def refitted(self, weights: Floats) -> Minima:
        """To each row of ``weights``. The last step leaves an error of far below 1% of an SE."""
        evaluate, starts = (
            self.discrepancy.resampled(weights).evaluate,
            self.theta.repeat(len(weights), axis=0),
        )
        return minimise(evaluate, starts, CYCLES // 3, 1e-3 / self.data.design.n)

    def simulated(self, draws: int, seed: int) -> Floats:
        """Estimates from their large-sample distribution, for Monte Carlo intervals."""
        normal, rng = self.uncertainty, np.random.default_rng(seed)
        errors = rng.multivariate_normal(
            np.zeros(len(self.units)), normal.covariance, draws, "ignore", method="eigh"
        )
        return self.theta + errors * self.units


def fitted(data: SEMData, table: ParameterTable, is_plain: bool = False) -> SEMFit:
    """A model that ``is_plain`` is known to be identified, and to have one minimum."""
    structure = PathStructure(table, data.scale)
    if not structure.n_parameters:
        raise FitError("sem-nothing-free")
    discrepancy, starts = data.discrepancy(structure), first_starts(structure, data.moments)
    if not is_plain:
        _require_identified(
            structure, discrepancy, scattered(structure, starts[0], 1, 0.1), SINGULAR
        )
    rough = discrepancy.rough()
    end = minimise(rough.evaluate, starts[:1], CYCLES)
    if not is_plain and (not end.converged[0] or _may_be_local(structure, end.theta)):
        further = [
            scattered(structure, starts[1], FURTHER_STARTS // 2, size) for size in (0.3, 0.8)
        ]
        more = with_means(structure, np.vstack([starts[1:], *further]), data.moments)
        end = _best(end, minimise(rough.evaluate, more, CYCLES), data.design.n)
    if rough is not discrepancy and np.isfinite(end.value[0]):
        end = _finished(discrepancy, end.theta)
    if not end.converged[0]:
        raise _not_converged(structure, discrepancy, end)
    if not is_plain:
        _require_identified(structure, discrepancy, end.theta, NEARLY_SINGULAR)
    return SEMFit(data, structure, discrepancy, end.theta)


@np.errstate(all="ignore")
def _resampled(fit: SEMFit, batch: Batch) -> Floats:
    rng = batch.rng()
    end = fit.refitted(np.array([fit.data.design.resampled(rng) for _ in range(batch.size)]))
    return end.theta[end.converged]


def _finished(discrepancy: Discrepancy, theta: Floats) -> Minima:
    """With few gaps the curvature of complete rows will do, and the true one is costly."""
    end = minimise(discrepancy.evaluate, theta, 10, 1e-12)
    for cycles in (10, 30, CYCLES):
        if not end.converged[0]:
            discrepancy.sharpen(end.theta)
            end = minimise(discrepancy.evaluate, end.theta, cycles, 1e-12)
    return end


def _may_be_local(structure: PathStructure, theta: Floats) -> bool:
    """An improper solution, or one in which items have several factors, as in a bifactor model."""
    table = structure.table
    items = [item for factor in table.factors for item in table.indicators(factor)]
    return len(items) > 1.25 * len(set(items)) or bool(_improprieties(structure, theta))


def _best(first: Minima, others: Minima, n: float) -> Minima:
    """A minimum gives way only to a clearly lower point, even to one that has run away."""
    ends = Minima(*map(np.concatenate, zip(first, others, strict=True)))
    handicaps = np.where(ends.converged, 1e-6 * (np.arange(len(ends.value)) > 0), 1) / n
    best = [int((ends.value + handicaps).argmin())]
    return Minima(*(part[best] for part in ends))


def _require_identified(
    structure: PathStructure, discrepancy: Discrepancy, theta: Floats, least: float
) -> None:
    if names := _undetermined(structure, discrepancy, theta, least):
        code = "sem-unidentified" if least == SINGULAR else "sem-undetermined"
        raise FitError(code, parameters=names)


def _not_converged(structure: PathStructure, discrepancy: Discrepancy, end: Minima) -> FitError:
    if not np.isfinite(end.value[0]):
        return FitError("sem-impossible")
    names = _undetermined(structure, discrepancy, end.theta, None)
    return FitError("sem-not-converged", parameters=names)


@np.errstate(all="ignore")
def _undetermined(
    structure: PathStructure, discrepancy: Discrepancy, theta: Floats, least: float | None
) -> Sequence[str]:
    """The parameters that can move without the implied moments; by default, the nearest to that."""
    jacobian = discrepancy.jacobian(theta)
    if not np.isfinite(jacobian).all():
        return []
    jacobian /= np.linalg.norm(jacobian, axis=0) + 1e-300
    roots, vectors = np.linalg.eigh(jacobian.T @ jacobian)
    shares = np.linalg.norm(vectors[:, roots <= (least or roots[0])], axis=1)
    at_fault = np.flatnonzero(shares > 0.05 * shares.max())
    rows = [
        r for r, k in zip(structure.table.rows, structure.parameter, strict=True) if k in at_fault
    ]
    names = list(dict.fromkeys(str(row) for row in rows if row.role != "implicit"))
    return [*names[:MOST_NAMED], "…"] if names[MOST_NAMED:] else names


def _improprieties(structure: PathStructure, theta: Floats) -> list[Finding]:
    """Negative variances, and correlations that no variables could have."""
    names, findings = list(structure.position), {}
    for g in structure.groups:
        residuals = structure.implied(structure.values(theta), g).residuals[0]
        if len(negative := np.flatnonzero(residuals.diagonal() < 0)):
            findings["sem-negative-variance"] = {"columns": [names[i] for i in negative]}
        (varying,) = np.nonzero(residuals.diagonal() > 0)
        sd = np.sqrt(residuals.diagonal()[varying])
        correlations = residuals[np.ix_(varying, varying)] / np.outer(sd, sd)
        roots, vectors = np.linalg.eigh(np.nan_to_num(correlations))
        beyond = np.abs(np.triu(correlations, 1))
        if beyond.max() > 1 + 1e-8:
            pair = np.unravel_index(beyond.argmax(), beyond.shape)
            columns = [names[varying[i]] for i in pair]
            findings["sem-correlation-beyond"] = {
                "columns": columns,
                "value": float(correlations[pair]),
            }
        elif roots[0] < -1e-8:
            columns = [names[i] for i in varying[np.abs(vectors[:, 0]) > 0.2]]
            findings["sem-not-positive"] = {"columns": columns}
    return [Finding(code, values) for code, values in findings.items()]
