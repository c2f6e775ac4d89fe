"""Arrays with an entry for every row of a table that is not in memory.

Inference is written once, with `each` for what a row decides alone and `total` for sums over rows.
Given NumPy arrays, both just call their function. Given a `ChunkedArray`, `each` only notes what is
to be done, and `total` does it in one pass over the chunks.

Their functions may be sent to a cluster, so they get all rows as arguments, and hold none.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import add, attrgetter, getitem, matmul
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from latentia.data.chunked.lazy import Parts

Work = Callable[..., Any]


class ChunkedArray(NDArrayOperatorsMixin):
    """What ``work`` makes of the ``arguments``, for each piece of the rows; None if it has no rows.

    It stands in for a NumPy array in arithmetic and indexing, which cost nothing. Each reduction
    over the rows takes a pass, and so does ``@`` between two of them, which sums over the rows.
    """

    def __init__(
        self, work: Work, arguments: Sequence[Any], otherwise: "ChunkedArray | None" = None
    ) -> None:
        self.work, self.arguments, self.otherwise = work, arguments, otherwise
        self.parts: Parts | None = None
        self._reduced: dict[Any, Any] = {}

    @classmethod
    def of(cls, parts: Parts, pieces: Callable[[Any], Sequence[Any]]) -> Any:
        """From the ``pieces`` of each part."""
        array = cls(pieces, ())
        array.parts = parts
        return array

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        if ufunc is np.matmul and all(map(is_chunked, inputs)):
            return total(matmul, *inputs)
        return each(ufunc, *inputs)

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("These rows are not in memory. Use `each` or `total`.")

    __bool__ = __iter__ = __reduce__ = __array__

    def __getitem__(self, key: Any) -> Any:
        """A key that has rows itself is a mask of those to keep."""
        return each(_masked if is_chunked(key) else getitem, self, key)

    def __len__(self) -> int:
        return self._once(len, add)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._once(np.shape, lambda first, later: (first[0] + later[0], *first[1:]))

    @property
    def T(self) -> Any:
        return each(attrgetter("T"), self)

    def astype(self, dtype: Any) -> Any:
        return each(np.ndarray.astype, self, dtype)

    def sum(self, axis: int = 0) -> Any:
        return self._over_rows(np.add, axis)

    def min(self, axis: int = 0) -> Any:
        return self._over_rows(np.minimum, axis)

    def max(self, axis: int = 0) -> Any:
        return self._over_rows(np.maximum, axis)

    def any(self, axis: int = 0) -> Any:
        return self._over_rows(np.logical_or, axis)

    def all(self, axis: int = 0) -> Any:
        return self._over_rows(np.logical_and, axis)

    def mean(self, axis: int = 0) -> Any:
        return self.sum(axis) / len(self)

    def std(self, axis: int = 0) -> Any:
        if np.std not in self._reduced:
            squares = ((self - self.mean(axis)) ** 2).sum()
            self._reduced[np.std] = np.sqrt(squares / len(self))
        return self._reduced[np.std]

    def _over_rows(self, ufunc: np.ufunc, axis: int) -> Any:
        if axis:
            raise TypeError("A reduction within rows goes through `each`.")
        return self._once(ufunc.reduce, ufunc)

    def _once(self, work: Work, merge: Work) -> Any:
        if work not in self._reduced:
            self._reduced[work] = merged(work, merge, self)
        return self._reduced[work]


def is_chunked(value: Any) -> bool:
    return isinstance(value, ChunkedArray)


def each(work: Work, *arguments: Any, otherwise: Any = None) -> Any:
    """``work`` must treat each row by itself. A piece where an argument has no rows has none
    either, unless it is to have those of ``otherwise``."""
    if any(map(is_chunked, arguments)):
        return ChunkedArray(work, arguments, otherwise)
    return work(*arguments)


def total(work: Work, *arguments: Any) -> Any:
    """``work`` gives a sum over its rows, or a tuple of them."""
    return merged(work, _added, *arguments)


def merged(work: Work, merge: Work, *arguments: Any) -> Any:
    """`total`, with another way to ``merge`` the results of two stretches of rows."""
    if not any(map(is_chunked, arguments)):
        return work(*arguments)
    plan, (parts, *beside) = _planned(each(work, *arguments))
    (result,) = parts.reduce(partial(_merged_pieces, plan, merge), partial(_joined, merge), *beside)
    return result


def kept(array: Any) -> Any:
    """The same array, worked out once: for one that is dear to make, narrow, and often needed."""
    if not is_chunked(array):
        return array
    plan, (parts, *beside) = _planned(array)
    return ChunkedArray.of(parts.kept(plan, *beside), list)


def looked_up(table: Any, codes: Any) -> Any:
    """``table[codes]``."""
    return each(getitem, table, codes)


def side_by_side(arrays: Sequence[Any]) -> Any:
    """`numpy.column_stack`."""
    return each(lambda *columns: np.column_stack(columns), *arrays)


def distinct(values: Any, most: int | None = None) -> Any:
    """In order; given ``most``, only so many of the lowest."""
    return merged(lambda v: np.unique(v)[:most], lambda a, b: np.union1d(a, b)[:most], values)


def extremes(values: Any) -> tuple[Any, Any]:
    """Each column's lowest and highest value, apart from gaps."""
    return merged(
        lambda v: (np.fmin.reduce(v, initial=np.inf), np.fmax.reduce(v, initial=-np.inf)),
        lambda a, b: (np.minimum(a[0], b[0]), np.maximum(a[1], b[1])),
        values,
    )


class _Slot(NamedTuple):
    """The result of an earlier step."""

    step: int


class _Step(NamedTuple):
    work: Work
    arguments: Sequence[Any]
    otherwise: _Slot | None
    source: int | None  # the parts that it cuts into pieces


class _Plan(NamedTuple):
    """The steps to an array. It holds no rows, and goes to the workers."""

    steps: Sequence[_Step]
    errors: Any  # the caller's treatment of floating-point errors, which a worker does not have

    def __call__(self, *parts: Any) -> list[Any]:
        read = [step.work(parts[step.source]) for step in self.steps if step.source is not None]
        with np.errstate(**self.errors):
            return [self._result(list(pieces)) for pieces in zip(*read, strict=True)]

    def _result(self, pieces: list[Any]) -> Any:
        results: list[Any] = []
        for work, arguments, otherwise, source in self.steps:
            if source is not None:
                results.append(pieces.pop(0))
            elif any(isinstance(a, _Slot) and results[a.step] is None for a in arguments):
                results.append(otherwise and results[otherwise.step])
            else:
                given = (results[a.step] if isinstance(a, _Slot) else a for a in arguments)
                results.append(work(*given))
        return results[-1]


def _planned(array: ChunkedArray) -> tuple[_Plan, list[Parts]]:
    """An array that several others need is made once for each piece."""
    steps, sources = [], []
    _place(array, steps, sources, {})
    return _Plan(steps, np.geterr()), sources


def _place(value: Any, steps: list[_Step], sources: list[Parts], slots: dict[int, _Slot]) -> Any:
    if not is_chunked(value):
        return value
    if id(value) not in slots:
        needed = (*value.arguments, value.otherwise)
        *arguments, otherwise = (_place(one, steps, sources, slots) for one in needed)
        if value.parts is not None and value.parts not in sources:
            sources.append(value.parts)
        source = None if value.parts is None else sources.index(value.parts)
        slots[id(value)] = _Slot(len(steps))
        steps.append(_Step(value.work, arguments, otherwise, source))
    return slots[id(value)]


def _merged_pieces(plan: _Plan, merge: Work, *parts: Any) -> list[Any]:
    return _joined(merge, [result for result in plan(*parts) if result is not None], [])


def _joined(merge: Work, first: list[Any], later: list[Any]) -> list[Any]:
    """Each list has one result, or none if it is of no rows."""
    return [reduce(merge, first + later)] if first or later else []


def _added(first: Any, later: Any) -> Any:
    return tuple(map(add, first, later)) if isinstance(first, tuple) else first + later


def _masked(array: Any, rows: Any) -> Any:
    return array[rows] if rows.any() else None
