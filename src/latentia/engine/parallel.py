"""Independent pieces of work on all cores."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed

Piece, Result = TypeVar("Piece"), TypeVar("Result")


def each(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], report: Callable[[int], None]
) -> list[Result]:
    """Apply ``work`` to every piece, in order, and ``report`` how many are done.

    A piece carries its own seed, so the results do not depend on the number of workers.
    """
    results = []
    report(0)
    for result in Parallel(return_as="generator")(delayed(work)(piece) for piece in pieces):
        results.append(result)
        report(len(results))
    return results
