"""Ordered answers that depend on continuous traits. The components are quadrature nodes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from latentia.engine.algebra import linear_pass
from latentia.engine.categories import Categories, draw_codes
from latentia.engine.protocols import Booleans, Floats, Integers, Pass
from latentia.families.item_curves import CURVES, SHARED_SLOPE, Curves, graded

# The normal prior of a guessing parameter's logit: 95% of it lies between g = 0.08 and 0.40.
GUESS_MEAN, GUESS_SD = -1.4, 0.5
# An item that others predict perfectly has its maximum at an infinite slope. It stops here.
STEEPEST, HAIR = 12.0, 1e-9
LONGEST_STEP, HALVINGS = 2.0, 12
MANY_NODES = 256  # of more, the thinly peopled ones are left out of a step's curvature


@dataclass(frozen=True, eq=False)
class ItemResponse:
    """Rows hold codes from 0. Parameters are a table of shape (starts, items, width).

    An item's row has its slopes, then its intercepts, then the logit of its guessing parameter,
    then zeros. Arrays over categories are padded likewise, to the item that has most.

    Attributes
    ----------
    nodes
        Shape (components, traits).
    pivots
        The i-th of these items has no slope after the i-th, which fixes the rotation.
    prior_share
        The part of the log prior that each person's log-density carries: 1/N makes the mixture's
        likelihood the posterior, so that the engine climbs that unchanged; 0 leaves it out.
    guess_of
        For each item, the item whose guessing parameter it has; by default its own.
    """

    models: tuple[str, ...]
    levels: tuple[int, ...]
    nodes: Floats
    pivots: tuple[int, ...] = ()
    prior_share: float = 0.0
    guess_of: tuple[int, ...] = ()

    @property
    def n_components(self) -> int:
        return len(self.nodes)

    @property
    def n_traits(self) -> int:
        return self.nodes.shape[1]

    @cached_property
    def n_parameters(self) -> int:
        return int(self.index.max()) + 1

    @cached_property
    def categories(self) -> Categories:
        return Categories(self.levels)

    @cached_property
    def guesses(self) -> Booleans:
        return np.array(self.models) == "3pl"

    @cached_property
    def index(self) -> Integers:
        """Which free parameter each cell of the table is, or -1 where it is fixed at zero."""
        widths = self.n_traits + np.array(self.levels) - 1 + self.guesses
        cells = np.arange(len(widths) * widths.max()).reshape(len(widths), -1)
        cells[np.arange(widths.max()) >= widths[:, None]] = -1
        for trait, item in enumerate(self.pivots):
            cells[item, trait + 1 : self.n_traits] = -1
        for model in set(SHARED_SLOPE) & set(self.models):
            cells[np.array(self.models) == model, 0] = cells[self.models.index(model), 0]
        if self.guess_of and self.guesses.any():
            odds = cells[:, self.n_traits + 1]
            odds[self.guesses] = odds[list(self.guess_of)][self.guesses]
        cells[cells >= 0] = np.unique(cells[cells >= 0], return_inverse=True)[1]
        return cells

    def curves(self, table: Floats, points: Floats, shift: float = 0) -> Curves:
        """All items' curves at ``points`` of the traits, with z moved by ``shift``."""
        z = (table[..., : self.n_traits] @ points.T)[:, :, None] + shift
        others = table[..., self.n_traits :, None]
        parts = [
            (items, count, width, curve(z[:, items], others[:, items, :width]))
            for (curve, count, width), items in self._kinds.items()
        ]
        if len(parts) == 1:
            return parts[0][-1]
        shape = (*z.shape[:2], max(self.levels), len(points))
        logs, by_z = np.full(shape, -np.inf), np.zeros(shape)
        for items, count, _, part in parts:
            logs[:, items, :count], by_z[:, items, :count] = part.logs, part.by_z

        def by_others() -> Floats:
            slopes = np.zeros((*others.shape[:3], *shape[2:]))
            for items, count, width, part in parts:
                slopes[:, items, :width, :count] = part.by_others()
            return slopes

        def others_summed(counts: Floats) -> Floats:
            sums = np.zeros((len(counts), *others.shape[1:3]))
            for items, count, width, part in parts:
                sums[:, items, :width] = part.others_summed(counts[:, items, :count])
            return sums

        return Curves(logs, by_z, by_others, others_summed)

    def derivatives(self, table: Floats) -> tuple[Floats, Floats]:
        """The probabilities at the nodes, and their logs' derivatives by each item's row.

        The shapes are (starts, items, categories, nodes) and that with the width third.
        """
        return _derivatives(self.curves(table, self.nodes), self.nodes)

    def collect(self, cells: Floats) -> Floats:
        """Add derivatives by the table's cells, on the last two axes, into the free parameters."""
        free = self.index >= 0
        if not self._shares:
            return cells[..., free]
        total = np.zeros((self.n_parameters, *cells.shape[:-2]))
        np.add.at(total, self.index[free], np.moveaxis(cells[..., free], -1, 0))
        return np.moveaxis(total, 0, -1)

    def assemble(self, blocks: Floats) -> Floats:
        """The matrix over the free parameters, from a block (width, width) for each item."""
        total = np.zeros((self.n_parameters + 1,) * 2)  # fixed cells land in the spare last place
        np.add.at(total, (self.index[:, :, None], self.index[:, None]), blocks)
        return total[:-1, :-1]

    def prepare(self, rows: Floats) -> Floats:
        """Each category's indicator, then a one that carries the prior."""
        return np.vstack([self.categories.one_hot(rows), np.ones(len(rows), rows.dtype)])

    def chosen(self, rows: Floats) -> Integers:
        """Which of those features each row has. A skipped item points past the last."""
        answers, prior = self.categories.places(rows), len(self.categories.item)
        return np.column_stack([answers + (answers == prior), np.full(len(rows), prior)])

    def neutral(self) -> Floats:
        table = np.zeros((1, *self.index.shape))
        table[..., self.n_traits :] = -np.arange(table.shape[2] - self.n_traits)
        return table * (self.index >= 0)

    def pack(self, table: Floats) -> Floats:
        theta = np.zeros((len(table), self.n_parameters + 1))
        theta[:, self.index] = table
        return theta[:, :-1]

    def unpack(self, theta: Floats) -> Floats:
        return np.where(self.index >= 0, theta[:, self.index], 0)

    def natural(self, table: Floats) -> Floats:
        logs = self.curves(table, self.nodes).logs[:, self.categories.item, self.categories.code]
        natural = np.empty((len(table), self.n_components, logs.shape[1] + 1))
        natural[..., :-1] = logs.swapaxes(1, 2)
        natural[..., -1] = self.prior_share * self.log_prior(table)[:, None]
        return natural

    def log_prior(self, table: Floats) -> Floats:
        return -(self._surprise(table) ** 2).sum(axis=1) / 2

    def forward(self, natural: Floats, features: Floats) -> Pass:
        return linear_pass(natural, features)

    def score(self, table: Floats, statistics: Floats) -> Floats:
        return self.collect(self.item_scores(table, statistics))

    def item_scores(self, table: Floats, statistics: Floats) -> Floats:
        """The expected log-likelihood's derivative by each cell of the table."""
        return self._scores(table, self.curves(table, self.nodes), *self._counts(statistics))

    def improve(self, table: Floats, statistics: Floats) -> Floats:
        """One step of Fisher scoring, halved until it gains."""
        curves, (counts, priors) = self.curves(table, self.nodes), self._counts(statistics)
        scores, people = self._scores(table, curves, counts, priors), counts.sum(axis=2)
        nodes, guide = self.nodes, curves
        if self.n_components > MANY_NODES:
            nodes, people = nodes[some := _peopled(people)], people[..., some]
            guide = self.curves(table, nodes)
        blocks = self.curvature(guide, nodes, people, priors)
        step = self._solve(blocks, scores)
        if (held := self.held(table, step)).any():
            along = np.eye(table.shape[2]) - held[..., None] * held[..., None, :]
            step = self._solve(along @ blocks @ along, np.vecdot(along, scores[..., None, :]))
            step = np.vecdot(along, step[..., None, :])

        def height(trial: Floats, logs: Floats) -> Floats:
            if min(self.levels) < max(self.levels):
                logs = np.where(counts > 0, logs, 0)  # which the padding's are not
            fit = np.vecdot(_flat(logs), _flat(counts)).sum(axis=1)
            return fit + priors[:, 0] * self.log_prior(trial)

        floor = height(table, curves.logs)
        floor -= 1e-13 * np.abs(floor)
        for _ in range(HALVINGS):
            trial = self.bounded(table + step)
            heights = height(trial, self.curves(trial, self.nodes).logs)
            if not (lost := ~(heights >= floor) | ~self._is_ordered(trial)).any():
                break
            step[lost] /= 2
        else:
            step[lost] = 0
        return self.bounded(table + step)

    def curvature(self, curves: Curves, nodes: Floats, people: Floats, priors: Any) -> Floats:
        """Each item's expected information, if so many ``people`` answer it at each node."""
        shares, by_row = _derivatives(curves, nodes)
        by_row *= np.sqrt(shares * people[:, :, None])[:, :, None]
        blocks = _flat(by_row) @ _flat(by_row).mT
        if self.guesses.any():
            blocks[:, self.guesses, self.n_traits + 1, self.n_traits + 1] += priors / GUESS_SD**2
        return blocks

    def valid(self, table: Floats) -> Booleans:
        valid = np.isfinite(table).all(axis=(1, 2))
        valid &= self._steepness(table).max(axis=(1, 2)) < STEEPEST + HAIR
        return valid & self._is_ordered(table)

    def spurious(self, table: Floats, sizes: Floats) -> Booleans:
        return np.zeros(len(table), dtype=bool)  # the likelihood is bounded

    def held(self, table: Floats, step: Floats) -> Booleans:
        """For each item at the bound that the ``step`` would make steeper, the direction in which
        it may not move, of length one. Its slopes can still turn."""
        outward = self._steep(table) * table / np.maximum(self._steepness(table), HAIR)
        return outward * (np.vecdot(outward, step) > 0)[..., None]

    def bounded(self, table: Floats) -> Floats:
        """The likelihood still rises at the bound, so all fits must stop at the very same one."""
        table = table.copy()
        table[..., : self.n_traits] /= np.maximum(self._steepness(table) / STEEPEST, 1)
        return table

    def pinned(self, table: Floats) -> Booleans:
        return self.collect(self._steep(table)[0].astype(float)) > 0

    def sample(self, table: Floats, components: Integers, rng: np.random.Generator) -> Floats:
        return self.answers(table, self.nodes[components], rng)

    def answers(self, table: Floats, traits: Floats, rng: np.random.Generator) -> Floats:
        """Draw the answers of people with these traits."""
        return draw_codes(np.exp(self.curves(table[:1], traits).logs[0]).mT, rng).T.astype(float)

    @cached_property
    def _kinds(self) -> dict[tuple[Any, int, int], list[int]]:
        """The items by their curve, number of categories and number of other parameters."""
        kinds: dict[tuple[Any, int, int], list[int]] = {}
        for item, (model, count) in enumerate(zip(self.models, self.levels, strict=True)):
            kinds.setdefault((CURVES[model], count, count - (model != "3pl")), []).append(item)
        return kinds

    @cached_property
    def _shares(self) -> bool:
        """Whether some items have a parameter in common."""
        return bool(self.n_parameters < (self.index >= 0).sum())

    def _counts(self, statistics: Floats) -> tuple[Floats, Floats]:
        """The expected answers, shaped like the curves, and how many times the prior counts."""
        counts = np.zeros((len(statistics), len(self.levels), max(self.levels), self.n_components))
        counts[:, self.categories.item, self.categories.code] = statistics[..., :-1].swapaxes(1, 2)
        return counts, self.prior_share * statistics[..., -1].sum(axis=1, keepdims=True)

    def _is_ordered(self, table: Floats) -> Booleans:
        ordered = np.ones(len(table), dtype=bool)
        for (curve, _, width), items in self._kinds.items():
            if curve is graded:
                intercepts = table[:, items, self.n_traits : self.n_traits + width]
                ordered &= (np.diff(intercepts) < 0).all(axis=(1, 2))
        return ordered

    def _scores(self, table: Floats, curves: Curves, counts: Floats, priors: Floats) -> Floats:
        by_slopes = np.einsum("sicn,sicn->sin", curves.by_z, counts) @ self.nodes
        by_others = curves.others_summed(counts)
        scores = np.concatenate([by_slopes, by_others], axis=2)
        if self.guesses.any():
            scores[:, self.guesses, self.n_traits + 1] -= priors * self._surprise(table) / GUESS_SD
        return scores

    def _surprise(self, table: Floats) -> Floats:
        """The guessing parameters as z-scores of their prior."""
        odds = _flat(table[:, self.guesses, self.n_traits + 1 : self.n_traits + 2])
        counted = (
            np.equal(self.guess_of, range(len(self.guess_of)))[self.guesses] if self.guess_of else 1
        )
        return counted * (odds - GUESS_MEAN) / GUESS_SD  # a shared parameter has its prior once

    def _steepness(self, table: Floats) -> Floats:
        return np.linalg.norm(table[..., : self.n_traits], axis=2, keepdims=True)

    def _steep(self, table: Floats) -> Booleans:
        """The slopes of the items that are as steep as any may be."""
        steep = self._steepness(table) > STEEPEST - HAIR
        return steep & (np.arange(table.shape[2]) < self.n_traits)

    def _solve(self, blocks: Floats, scores: Floats) -> Floats:
        """The step of the free cells: item by item, unless they share a parameter."""
        moves = self.index >= 0
        both = moves[..., None] & moves[..., None, :] & np.isfinite(blocks)
        blocks = np.where(both, blocks, 0) + 1e-9 * np.eye(blocks.shape[-1])
        scores = scores * moves
        if not self._shares:
            step = np.linalg.solve(blocks, scores[..., None])[..., 0]
            return step / np.maximum(np.abs(step).max(axis=2, keepdims=True) / LONGEST_STEP, 1)
        matrices = np.array([self.assemble(start) for start in blocks])
        step = np.linalg.solve(matrices, self.collect(scores)[..., None])[..., 0]
        return self.unpack(step / np.maximum(np.abs(step).max(axis=1) / LONGEST_STEP, 1)[:, None])


def _derivatives(curves: Curves, nodes: Floats) -> tuple[Floats, Floats]:
    by_slopes = curves.by_z[:, :, None] * nodes.T[:, None]
    return np.exp(curves.logs), np.concatenate([by_slopes, curves.by_others()], axis=2)


def _peopled(people: Floats) -> Booleans:
    """The nodes that hold nearly all who answered each item, from shape (starts, items, nodes)."""
    return np.asarray((people > people.max(axis=2, keepdims=True) / 200).any(axis=(0, 1)))


def _flat(array: Floats) -> Floats:
    """Join the last two axes."""
    return array.reshape(*array.shape[:-2], array.shape[-2] * array.shape[-1])
