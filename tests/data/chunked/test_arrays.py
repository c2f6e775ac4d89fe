from tempfile import TemporaryFile

import numpy as np
import pytest

from latentia.data.chunked.arrays import ChunkedArray, distinct, each, extremes, kept, total
from latentia.data.chunked.lazy import Spool

VALUES = np.random.default_rng(0).normal(size=(60, 3)).round(1) + np.arange(60)[:, None] // 20 * 9


@pytest.fixture
def passes():
    return []


@pytest.fixture
def chunked(passes):
    """Three parts that do not overlap in their values, of two pieces each."""
    with TemporaryFile() as file:
        parts = Spool(file, np.split(VALUES, 3), map, lambda _, done, of: passes.append(done == 0))
        yield ChunkedArray.of(parts, lambda part: np.split(part, 2))


@pytest.mark.parametrize(
    "work",
    [
        lambda a: (a.T * a[:, 0] ** 2) @ np.exp(-a),
        lambda a: [a.mean(axis=0), a.std(axis=0), a.min(axis=0), *extremes(a)],
        lambda a: [len(a[a[:, 0] > 15]), *a[a[:, 0] > 15].shape],  # two parts have no such row
        lambda a: total(lambda b, c: (b.sum(), (b * c).sum()), kept(a[:, 1] + 1), a[:, 2]),
        lambda a: distinct(kept(a[a[:, 0] > 15])[:, 1], most=4),
    ],
)
def test_it_gives_what_the_array_in_memory_gives(work, chunked):
    np.testing.assert_allclose(work(chunked), work(VALUES))


def test_a_piece_without_rows_can_take_others(chunked):
    last = chunked[chunked[:, 0] > 15]

    added = each(np.add, chunked, last, otherwise=chunked)

    np.testing.assert_allclose(added.sum(), VALUES.sum(axis=0) + VALUES[40:].sum(axis=0))


def test_only_a_sum_takes_a_pass_and_only_once(chunked, passes):
    squares = (chunked[:, :2] - 1) ** 2
    assert not passes

    assert (squares.sum() == squares.sum()).all()
    assert sum(passes) == 1


@pytest.mark.parametrize("work", [np.asarray, np.median, list, bool, lambda a: a.sum(axis=1)])
def test_it_is_never_drawn_into_memory(work, chunked):
    with pytest.raises(TypeError):
        work(chunked)
