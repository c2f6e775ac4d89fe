"""Which answers a simulated person leaves out.

Gaps that have nothing to do with the answers can be copied from the data. Those that do, as after
"if no, go to question 4", cannot: a draw would ask the follow-ups of people who said no. For them,
each item gets a classification tree that finds its chance of a gap from the gaps and the given
answers of the items before it. Whatever such trees produce is missing at random.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from latentia.engine.protocols import Booleans, Floats, Integers
from latentia.engine.sample import Sample

MOST_ROWS, MOST_CUTS, MOST_DEPTH = 5_000, 15, 8


class Question(NamedTuple):
    """Is the answer in ``column`` above ``cut``? Without a cut: is it missing?"""

    column: int
    cut: float | None

    def asked_of(self, y: Floats) -> Booleans:
        answers = y[:, self.column]
        return np.isnan(answers) if self.cut is None else answers > self.cut


class Split(NamedTuple):
    question: Question
    yes: "Tree"
    no: "Tree"


Tree = Split | float  # a leaf is the chance of a gap
Trees = dict[int, Tree]  # by column, in the order in which they apply


def gap_trees(sample: Sample) -> Trees:
    """The trees of ``sample``, whose weights are counts; none if no gap depends on an answer."""
    if not np.isnan(sample.y).any():
        return {}
    sample = sample.thinned(MOST_ROWS, np.random.default_rng(0))
    counts = sample.weights @ np.isnan(sample.y)
    # A filter question has fewer gaps than its follow-ups or, failing that, stands before them.
    by_gaps = _trees_in(np.argsort(counts, kind="stable").tolist(), sample)
    return by_gaps or _trees_in(list(range(len(counts))), sample)


def _trees_in(order: list[int], sample: Sample) -> Trees:
    gaps = np.isnan(sample.y)
    questions = [question for column in order for question in _questions(sample.y, column)]
    replies = np.array([question.asked_of(sample.y) for question in questions], dtype=np.float32)
    firsts = {q.column: i for i, q in enumerate(questions) if q.cut is None}
    # BIC's price for a parameter, doubled, and that of having looked at so many questions.
    price = np.log(sample.n * len(questions))
    trees = {
        j: _grown(questions, replies[: firsts[j]], gaps[:, j], sample.weights, price, MOST_DEPTH)
        for j in order
        if gaps[:, j].any()
    }
    return trees if any(map(_reads_answers, trees.values())) else {}


def with_gaps(y: Floats, trees: Trees, rng: np.random.Generator) -> Floats:
    y = y.copy()
    for column, tree in trees.items():
        y[rng.random(len(y)) < _chances(tree, y), column] = np.nan
    return y


def counted_with_gaps(
    y: Floats, counts: Integers, trees: Trees, rng: np.random.Generator
) -> tuple[Floats, Integers, Integers]:
    """`with_gaps` for rows of ``counts`` people, who part ways: the rows, counts and origins."""
    origin = np.arange(len(y))
    for column, tree in trees.items():
        skipping, blanked = rng.binomial(counts, _chances(tree, y)), y.copy()
        blanked[:, column] = np.nan
        kept = (counts := np.r_[counts - skipping, skipping]) > 0
        y, counts, origin = np.vstack([y, blanked])[kept], counts[kept], np.tile(origin, 2)[kept]
    return y, counts, origin


def row_keys(rows: np.ndarray) -> np.ndarray:
    """A number that equal rows of gaps or codes share: a hash, as there can be over 2⁶⁴ kinds."""
    return rows @ key_units(rows.shape[1])


@cache
def key_units(width: int) -> Integers:
    """What one more in each column adds to a row's key."""
    return np.random.default_rng(0).integers(2**63, size=width)


def _questions(y: Floats, column: int) -> list[Question]:
    answers = y[~np.isnan(y[:, column]), column]
    values = np.unique(answers)
    if len(values) > MOST_CUTS + 1:
        cuts = np.unique(np.quantile(answers, np.linspace(0, 1, MOST_CUTS + 2)[1:-1]))
    else:
        cuts = (values[1:] + values[:-1]) / 2
    return [Question(column, cut) for cut in (None, *cuts.tolist())]


def _grown(
    questions: Sequence[Question],
    replies: Floats,
    gaps: Booleans,
    weights: Floats,
    price: float,
    depth: int,
) -> Tree:
    """``weights`` are zero outside the branch, and ``replies`` has a row for each question."""
    people = np.column_stack([gaps, ~gaps]) * weights[:, None]
    total = people.sum(axis=0)
    if depth and len(replies) and total.all():
        yes = (replies @ people.astype(np.float32)).clip(0, total)
        gains = _loglik(yes) + _loglik(total - yes) - _loglik(total)
        if gains[best := int(gains.argmax())] > price:
            sides = weights * replies[best], weights * (1 - replies[best])
            branches = (_grown(questions, replies, gaps, w, price, depth - 1) for w in sides)
            return Split(questions[best], *branches)
    return float(total[0] / max(total.sum(), 1))


def _loglik(counts: Floats) -> Floats:
    total = counts.sum(axis=-1)
    return xlogy(counts, counts).sum(axis=-1) - xlogy(total, total)


def _chances(tree: Tree, y: Floats) -> Floats | float:
    if not isinstance(tree, Split):
        return tree
    return np.where(tree.question.asked_of(y), _chances(tree.yes, y), _chances(tree.no, y))


def _reads_answers(tree: Tree) -> bool:
    if not isinstance(tree, Split):
        return False
    return tree.question.cut is not None or _reads_answers(tree.yes) or _reads_answers(tree.no)
