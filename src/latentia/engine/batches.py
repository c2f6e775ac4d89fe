"""Bootstrap draws, in batches that can run anywhere."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from latentia.engine.compute.parallel import each
from latentia.engine.em import Optima, run_em
from latentia.engine.latent import LatentModel
from latentia.engine.newton import FINISH_CYCLES
from latentia.engine.protocols import Floats, Improvable
from latentia.engine.sample import Draws, Sample

Result = TypeVar("Result")

MOST_DRAWS, MOST_ROWS = 50, 100_000  # in a batch


class Batch(NamedTuple):
    size: int
    seed: tuple[int, ...]

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


def batches(
    draws: int, rows: float, seed: Sequence[int], made: int = 0, fewest: int = 0
) -> list[Batch]:
    """Of about equal size. Each has its own stream, as have the draws that were ``made`` before."""
    count = max(-(-draws // max(1, min(MOST_DRAWS, int(MOST_ROWS // rows)))), fewest)
    lows = [i * draws // count for i in range(count)]
    return [
        Batch(high - low, (*seed, made + low))
        for low, high in zip(lows, [*lows[1:], draws], strict=False)
    ]


def in_batches(
    work: Callable[[Batch], Result],
    draws: int,
    rows: float,
    seed: Sequence[int],
    progress: Callable[[int, int], None],
) -> list[Result]:
    """Do ``work`` for so many draws of so many rows, on all cores."""
    parts = batches(draws, rows, seed)
    return each(work, parts, lambda done: progress(done * draws // max(len(parts), 1), draws))


def refit_draws(
    mixture: LatentModel[Improvable], theta: Floats, sample: Sample, draws: Draws, tolerance: float
) -> Optima:
    """Fit each of ``draws``, from the solution ``theta`` of ``sample``."""
    starts = mixture.off_the_boundary(theta, sample).repeat(len(draws), axis=0)
    source = np.arange(len(draws))
    return run_em(mixture, draws, starts, source, cycles=FINISH_CYCLES, tolerance=tolerance)
