"""The parametric bootstrap: samples that a fitted model could have produced."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from latentia.engine.batches import Batch, batches, refit_draws
from latentia.engine.compute.parallel import each
from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.engine.sample import Draws, Sample
from latentia.engine.search.fit import Fit
from latentia.inference.gaps import Trees, counted_with_gaps, gap_trees, with_gaps

# Takes each sample's parameters, and the samples, to a row of numbers for each.
Statistics = Callable[[Floats, Sequence[Sample]], Floats]

MANY_PEOPLE = 20_000  # up to whom simulating each one is quick


class Cells(NamedTuple):
    """All possible rows of categories, for each stratum of people with the same gaps and weight."""

    rows: Sample  # weighted as one person of the stratum is
    starts: Integers  # of the strata after the first
    people: Integers  # in each stratum

    @classmethod
    def of(
        cls, gaps: Booleans, weights: Floats, counts: Integers, levels: Sequence[int]
    ) -> "Cells | None":
        """None unless they are far fewer than the people."""
        strata, stratum = np.unique(np.column_stack([gaps, weights]), axis=0, return_inverse=True)
        shapes = np.where(strata[:, :-1], 1, levels)
        if 4 * shapes.prod(axis=1, dtype=float).sum() > counts.sum():
            return None
        sizes = shapes.prod(axis=1)
        y = np.hstack([np.indices(shape).reshape(len(shape), -1) for shape in shapes]).T
        strata = strata.repeat(sizes, axis=0)
        rows = Sample(np.where(strata[:, :-1], np.nan, y), None, strata[:, -1])
        return cls(rows, sizes.cumsum()[:-1], np.bincount(stratum, counts).astype(np.intp))

    def drawn(self, fit: Fit, trees: Trees, count: int, rng: np.random.Generator) -> Draws:
        """Multinomial counts are distributed exactly as those of simulated people are."""
        chances = np.split(np.exp(fit.mixture.posteriors(fit.theta, self.rows)[1]), self.starts)
        draws = []
        for _ in range(count):
            strata = zip(self.people, chances, strict=True)
            counts = np.concatenate([rng.multinomial(n, p / p.sum()) for n, p in strata])
            y, counts, cell = counted_with_gaps(self.rows.y, counts, trees, rng)
            draw = Sample(y).reweighted(counts * self.rows.weights[cell])
            draws.append(draw.collapsed() if trees or len(self.starts) else draw)
        return Draws(draws)


class Template(NamedTuple):
    """What the draws share with the data: the people, their weights, and how gaps come about."""

    sample: Sample
    counts: Integers  # of the people in each row
    trees: Trees  # without any, a draw has the gaps of the data
    cells: Cells | None = None

    @classmethod
    def of(
        cls, sample: Sample, counts: Floats | None = None, levels: Sequence[int] = ()
    ) -> "Template":
        """Unless ``counts`` are given, the sample's weights are counts.

        ``levels`` is the shape of the table of answers, if they are all categories.
        """
        counts = np.rint(sample.weights if counts is None else counts)
        trees, people, cells = gap_trees(sample.reweighted(counts)), counts.astype(np.intp), None
        if levels and people.sum() > max(MANY_PEOPLE, 4 * math.prod(levels)):
            gaps = np.isnan(sample.y) & (not trees)
            cells = Cells.of(gaps, sample.weights / counts, people, levels)
        return cls(sample, people, trees, cells)

    @property
    def rows(self) -> float:
        """How many a draw simulates."""
        return len(self.cells.rows) if self.cells else self.sample.n

    def thinned(self, people: int, rng: np.random.Generator) -> "Template":
        """For draws of so many ``people``. The sample's weights must be counts."""
        counts = rng.multinomial(people, self.counts / self.counts.sum())
        return Template(
            self.sample.reweighted(counts.astype(float)), counts[counts > 0], self.trees
        )


def simulated(fit: Fit, template: Template, count: int, rng: np.random.Generator) -> Draws:
    sample, counts, trees, cells = template
    if cells:
        return cells.drawn(fit, trees, count, rng)
    gaps = np.isnan(sample.y).repeat(counts, axis=0)
    weights = sample.weights.repeat(counts) / counts.repeat(counts)
    priors = fit.mixture.priors(fit.theta, np.empty((len(gaps), 0)))
    draws = []
    for _ in range(count):
        y = fit.mixture.sample(fit.theta, priors, rng)[0]
        draw = Sample(
            with_gaps(y, trees, rng) if trees else np.where(gaps, np.nan, y), None, weights
        )
        draws.append(draw if (y[0] % 1).any() else draw.collapsed())  # only whole numbers repeat
    return Draws(draws)


class NullDraws(NamedTuple):
    """So many draws from ``fit``, to each of which the model is fitted again."""

    fit: Fit
    statistics: Statistics
    draws: int
    seed: Sequence[int]


def null_statistics(
    template: Template,
    wanted: Sequence[NullDraws],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Floats]:
    """For each of the ``wanted``, the statistics of the draws that have a solution."""
    parts = [batches(one.draws, template.rows, one.seed) for one in wanted]
    pieces = [(one, batch) for one, own in zip(wanted, parts, strict=True) for batch in own]
    found = iter(each(partial(_batch, template), pieces, lambda done: progress(done, len(pieces))))
    return [np.concatenate([next(found) for _ in own]) for own in parts]


def p_values(observed: Floats, null: Floats) -> Floats:
    """Counting the data as one more draw keeps the test's size exact, and p off zero."""
    reached = (null >= observed - 1e-9).sum(axis=0)
    p = (1 + reached) / (1 + np.isfinite(null).sum(axis=0))
    return np.where(np.isfinite(observed) & np.isfinite(null).any(axis=0), p, np.nan)


def _batch(template: Template, piece: tuple[NullDraws, Batch]) -> Floats:
    (fit, statistics, *_), batch = piece
    samples = simulated(fit, template, batch.size, batch.rng())
    end = refit_draws(fit.mixture, fit.theta, template.sample, samples, tolerance=1e-3)
    theta = np.where(end.discarded[:, None], fit.theta, end.theta)
    return statistics(theta, samples)[~end.discarded]
