"""Does a class model fit? The whole table, each pair of indicators, and held-out labels."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from latentia.analyses.classes.results import BivariateResidual, BivariateResiduals, TableTest
from latentia.analyses.classes.settings import FEWEST_DRAWS
from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.analyses.mixture.results import ClassifierAccuracy
from latentia.document.cells import ALPHA
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.inference.simulation import NullDraws, Template, null_statistics, p_values, simulated
from latentia.messages import Finding, FitError
from latentia.models.mixture.latent_classes import LatentClasses
from latentia.models.mixture.misfit import Misfit, by_pair
from latentia.models.mixture.pair_fit import pair_df
from latentia.models.mixture.score_bootstrap import SIMULATED_PEOPLE, flipped_weights
from latentia.models.mixture.table_fit import is_sparse
from latentia.models.rbf_lpa.validation import folds

MORE_DRAWS = 4  # times as many again, where the luck of the draws could decide on the pairs
MOST_NAMED = 5
MOST_SIMULATED = 200_000


class AbsoluteFit:
    """Tests by the bootstrap, whose draws are of independent people.

    Under weights or clusters the table therefore has no test, and a pair has the larger of two
    p-values. Sign flips follow the pair's own design effect, but trust a cell that is empty by
    chance. The draws, scaled by the pairs' mean design effect, do neither.
    """

    def __init__(self, enumeration: ProfileEnumeration, draws: int) -> None:
        self.enumeration, self.draws = enumeration, draws
        self._tests: dict[int, TableTest | None] = {}

    def judged(
        self, chosen: int, findings: list[Finding]
    ) -> tuple[dict[int, TableTest | None], BivariateResiduals | None]:
        """The test of the table for each K, and the bivariate residuals of the chosen one."""
        enumeration, names, residuals = self.enumeration, self.enumeration.path.data.names, None
        ks = [k for k in enumeration.ks if k == chosen or k not in self._tests]
        paths = {k: enumeration.path.at(k) for k in ks}
        misfits = {
            k: Misfit(
                path.solution(k).mixture,
                path.measurement,
                path.table,
                k == chosen and len(names) > 1,
            )
            for k, path in paths.items()
        }
        nulls = self._nulls(misfits, chosen)
        for k, misfit in misfits.items():
            observed = misfit(enumeration.path.solution(k).theta, [enumeration.path.data.sample])[0]
            null = nulls.get(k, np.empty((0, len(observed))))
            self._tests[k] = _table_test(enumeration, k, observed[:2], null[:, :2])
            if misfit.pairs:
                residuals = self._pairs(k, misfit, observed[2:], null[:, 2:])
                if _is_close(residuals):
                    further = self._draws(k, misfit, MORE_DRAWS * (self.draws + 1), 8)
                    (more,) = null_statistics(self._template, [further])
                    residuals = self._pairs(k, misfit, observed[2:], np.vstack([null, more])[:, 2:])
                findings += _dependent(residuals.pairs)
        enumeration.progress("stage-misfit", 1, 1)
        if self.draws and self._is_too_large:
            findings.append(Finding("fit-draws-withheld", {"people": round(enumeration.design.n)}))
        if (test := self._tests[chosen]) and test.p <= ALPHA:
            evidence = {"k": chosen, "g2": test.g2, "p": test.p}
            findings.append(Finding("table-misfit", evidence))
        return self._tests, residuals

    @cached_property
    def _template(self) -> Template:
        path, design = self.enumeration.path, self.enumeration.design
        if design.is_complex:
            return Template.of(path.data.rows, design.frequency, path.table)
        return Template.of(path.data.sample, levels=path.table)

    @cached_property
    def _is_too_large(self) -> bool:
        """Whether a few rows stand for a multitude, whom each draw would simulate singly."""
        return self._template.rows > max(MOST_SIMULATED, 20 * len(self._template.sample))

    def _nulls(self, misfits: dict[int, Misfit], chosen: int) -> dict[int, Floats]:
        """The statistics of the draws, for each K that has enough of them."""
        simple = not self.enumeration.design.is_complex
        if not self.draws or self._is_too_large:
            return {}
        ks = [k for k, misfit in misfits.items() if misfit.pairs or (simple and misfit.table)]
        ks.sort(key=lambda k: (k == chosen, k), reverse=True)  # the slowest first
        wanted = [self._draws(k, misfits[k], self.draws, 6) for k in ks]
        progress = partial(self.enumeration.progress, "stage-misfit")
        nulls = zip(ks, null_statistics(self._template, wanted, progress), strict=True)
        return {k: null for k, null in nulls if len(null) >= FEWEST_DRAWS}

    def _draws(self, k: int, misfit: Misfit, draws: int, stream: int) -> NullDraws:
        path = self.enumeration.path
        return NullDraws(path.solution(k), misfit, draws, [path.seed, k, stream])

    def _pairs(self, k: int, misfit: Misfit, observed: Floats, null: Floats) -> BivariateResiduals:
        """Without draws, chi-square and Bonferroni's bound flag a pair of a simple sample."""
        simple = not self.enumeration.design.is_complex
        p = adjusted = np.full(len(observed), np.nan)
        if len(null):
            nulls = [null]
            if not simple:
                flipped = self._flipped(k, misfit, len(null))
                effect = np.nansum(flipped) / max(np.nansum(null), 1e-300)
                nulls = [max(effect, 1) * null, flipped]
            p, adjusted = np.max([_pair_p_values(observed, draws) for draws in nulls], axis=0)
        elif simple:
            df = by_pair(pair_df(np.bincount(misfit.measurement.owners)))
            adjusted = np.minimum(np.isfinite(observed).sum() * chdtrc(df, df * observed), 1)
        names = combinations(misfit.measurement.names, 2)
        rows = zip(names, observed, p, adjusted, (adjusted <= ALPHA).tolist(), strict=True)
        return BivariateResiduals(len(null), list(map(BivariateResidual._make, rows)))

    def _flipped(self, k: int, misfit: Misfit, draws: int) -> Floats:
        model = self.enumeration.information(k)
        rng = np.random.default_rng([self.enumeration.path.seed, k, 7])
        fit, count = self.enumeration.path.solution(k), math.ceil(SIMULATED_PEOPLE / model.design.n)
        parts = simulated(fit, self._template, count, rng)
        y, weights = np.vstack([s.y for s in parts]), np.hstack([s.weights for s in parts])
        others = Sample(y, None, weights).collapsed().thinned(SIMULATED_PEOPLE, rng)
        weights = np.r_[model.sample.weights, np.zeros(len(others))]
        both = Sample(np.vstack([model.sample.y, others.y]), None, weights)
        (tables,) = misfit.pair_tables(model.theta, [both])
        weights = flipped_weights(model, others, draws, rng)
        return np.array([by_pair(tables.residuals(flip)) for flip in weights])


def classifier(enumeration: ProfileEnumeration, count: int) -> ClassifierAccuracy | None:
    """How the model, with its graph, classifies labelled people whom it was not fitted to."""
    data = enumeration.path.data
    if data.known is None or not count:
        return None
    k, values, known = len(data.labels), data.values[data.used], data.known[data.used]
    confusion, parts = np.zeros((k, k)), list(folds(enumeration.path, enumeration.design, count))
    report = partial(enumeration.progress, "stage-classifier")
    for done, (path, held_out) in enumerate(parts):
        report(done, len(parts))
        try:
            guessed = LatentClasses.from_path(path, k).evaluate(values)[0].argmax(axis=1)
        except FitError:
            return None
        truth = (np.arange(k) == known).T * held_out * data.rows.weights
        confusion += truth @ np.eye(k)[guessed]
    report(1, 1)
    sizes = confusion.sum(axis=1)
    accuracy, majority = np.trace(confusion) / sizes.sum(), sizes.max() / sizes.sum()
    return ClassifierAccuracy(len(parts), confusion, np.diag(confusion) / sizes, accuracy, majority)


def _table_test(
    enumeration: ProfileEnumeration, k: int, observed: Floats, null: Floats
) -> TableTest | None:
    if np.isnan(observed).any():
        return None
    path = enumeration.path
    fit, simple = path.solution(k), not enumeration.design.is_complex
    sample, null = path.data.sample, null if simple else null[:0]
    df = math.prod(path.table) - 1 - fit.mixture.n_parameters
    sparse, gaps = is_sparse(fit.mixture, fit.theta, sample.n, path.table), np.isnan(sample.y).any()
    holds = df > 0 and simple and not (sparse or gaps)
    plain = chdtrc(df, observed) if holds else np.full(2, np.nan)
    drawn = p_values(observed, null) if df > 0 else plain
    p, exact_df = drawn[0] if len(null) else plain[0], df if df < 2**53 else None
    about = round(sample.n), bool(gaps), exact_df, bool(sparse), len(null)
    return TableTest(*about, p, *observed, *plain, *drawn)


def _pair_p_values(observed: Floats, null: Floats) -> tuple[Floats, Floats]:
    """The adjusted p compares a residual with the largest of each draw (Westfall and Young)."""
    null = np.where(np.isnan(observed), 0, np.nan_to_num(null))
    # On the cube-root scale chi-squares are near normal, so pairs of any size can be compared.
    roots = np.nan_to_num(np.cbrt(np.vstack([observed, null])))
    z = (roots - roots.mean(axis=0)) / np.maximum(roots.std(axis=0), 0.05)
    adjusted = p_values(np.where(np.isnan(observed), np.nan, z[0]), z[1:].max(axis=1)[:, None])
    return p_values(observed, null), adjusted


def _is_close(residuals: BivariateResiduals) -> bool:
    """Whether the least adjusted p is off its floor, and within two simulation errors of 0.05."""
    least = np.fmin.reduce([pair.adjusted_p for pair in residuals.pairs])
    if not (draws := residuals.draws):
        return False
    error = math.sqrt(ALPHA * (1 - ALPHA) / draws)
    return bool(least * (draws + 1) > 1.5 and abs(least - ALPHA) < 2 * error)


def _dependent(pairs: Sequence[BivariateResidual]) -> list[Finding]:
    flagged = sorted((pair for pair in pairs if pair.flagged), key=lambda pair: -pair.bvr)
    shown = [list(pair.columns) for pair in flagged[:MOST_NAMED]]
    return [Finding("local-dependence", {"count": len(flagged), "pairs": shown})] if flagged else []
