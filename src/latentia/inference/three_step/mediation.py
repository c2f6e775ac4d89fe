"""Regressions of mediators and an outcome on class, corrected for classification error.

With BCH weights, least squares needs only each class's sums and everyone's products. A resample
moves the classification errors too, by its people's influences on them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from latentia.engine.batches import batches
from latentia.engine.protocols import Booleans, Floats
from latentia.inference.three_step.third_step import ThirdStep


class ClassRegressions(NamedTuple):
    """By draw, the sample itself first; and by the mediator or outcome that is explained."""

    levels: Floats  # (draws, explained, classes): adjusted means
    slopes: Floats  # (draws, explained, explained): on those before it
    valid: Booleans


def class_regressions(
    explained: Floats, covariates: Floats, step: ThirdStep, serial: bool, draws: int, seed: int
) -> tuple[ClassRegressions, ClassRegressions]:
    """Corrected and uncorrected. The last ``explained`` column is the outcome. None has gaps."""
    values, k = np.hstack([covariates, explained]), step.k
    spread = values.std(axis=0)
    z = np.column_stack([np.ones(len(values)), (values - values.mean(axis=0)) / spread])
    size, (i, j) = z.shape[1], np.triu_indices(z.shape[1])
    features = np.hstack(
        [(np.eye(k)[step.assigned][:, :, None] * z[:, None]).reshape(len(z), -1), z[:, i] * z[:, j]]
    )
    features *= step.design.weights[:, None]
    sums, errors = [features.sum(axis=0)[None]], [step.errors[None]]
    for ratios, shifts in _resamples(step, draws, seed):
        sums.append(ratios @ features)
        errors.append(step.errors + shifts.reshape(-1, k, k))
    sums = np.vstack(sums)
    by_class, products = sums[:, : k * size].reshape(-1, k, size), np.empty((len(sums), size, size))
    products[:, i, j] = products[:, j, i] = sums[:, k * size :]
    first, second = (
        _regressions(own, products, spread[covariates.shape[1] :], serial)
        for own in (np.linalg.solve(np.vstack(errors).mT, by_class), by_class)
    )
    return first, second


def _resamples(step: ThirdStep, draws: int, seed: int) -> Iterator[tuple[Floats, Floats]]:
    """Of everyone who was classified: how often each row counts, and the change in the errors."""
    assert step.first_step is not None
    assert step.units is not None
    design, root = step.first_step.design, step.first_step.root
    firsts, weights = design.first_rows, design.weights
    if design.cluster is None:
        root = root * np.sqrt(design.frequency)[:, None]
    if strata := design.strata:  # whose resamples are stretched already
        root = root / np.sqrt(strata.stretch[strata.of_row[firsts], None])
    for batch in batches(draws, len(weights), [seed]):
        rng = batch.rng()
        ratios = np.array([(design.resampled(rng) / weights)[firsts] for _ in range(batch.size)])
        yield ratios[:, step.units], (ratios - 1) @ root


@np.errstate(all="ignore")
def _regressions(
    by_class: Floats, products: Floats, spread: Floats, serial: bool
) -> ClassRegressions:
    sizes, count = by_class[..., :1], len(spread)
    means = by_class[..., 1:] / sizes
    within = np.nan_to_num(products[:, 1:, 1:] - means.mT @ by_class[..., 1:], posinf=0, neginf=0)
    # Negative weights can leave a class with nobody, or a variable with less than no variance.
    valid = (sizes > 0).all(axis=(1, 2)) & (
        np.linalg.eigvalsh(within)[:, 0] > 1e-9 * products[:, 0, 0]
    )
    within[~valid], held = np.eye(means.shape[-1]), means.shape[-1] - count
    levels = np.empty((len(means), count, means.shape[1]))
    slopes = np.zeros((len(means), count, count))
    for e in range(count):
        before = held + (e if serial or e == count - 1 else 0)
        b = np.linalg.solve(within[:, :before, :before], within[:, :before, [held + e]])
        levels[:, e] = (means[..., held + e] - (means[..., :before] @ b)[..., 0]) * spread[e]
        slopes[:, e, : before - held] = b[:, held:, 0] * spread[e] / spread[: before - held]
    return ClassRegressions(levels, slopes, valid)
