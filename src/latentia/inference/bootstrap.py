"""The nonparametric bootstrap of a model with latent classes."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from latentia.engine.batches import Batch, in_batches, refit_draws
from latentia.engine.latent import LatentModel
from latentia.engine.protocols import Floats, Improvable
from latentia.engine.sample import Draws, Sample
from latentia.inference.classification import matched
from latentia.inference.design import Design
from latentia.inference.uncertainty import Resampled


def bootstrap(
    mixture: LatentModel[Improvable],
    theta: Floats,
    sample: Sample,
    design: Design,
    draws: int,
    seed: Sequence[int],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Resampled:
    """Refit to resamples, each from ``theta``. Those that the guard discards are left out."""
    work = partial(_refitted, mixture, theta, sample, design)
    return Resampled(theta, np.vstack(in_batches(work, draws, len(sample), seed, progress)))


def _refitted(
    mixture: LatentModel[Improvable], theta: Floats, sample: Sample, design: Design, batch: Batch
) -> Floats:
    rng, posteriors = batch.rng(), mixture.posteriors(theta, sample)[0]
    resamples = Draws(sample.reweighted(design.resampled(rng)) for _ in range(batch.size))
    end = refit_draws(mixture, theta, sample, resamples, tolerance=1e-6)
    # With other numbers, a standard error would measure the distance between components.
    kept = [matched(mixture, draw[None], sample, posteriors) for draw in end.theta[~end.discarded]]
    return np.vstack([theta[:0], *kept])
