"""How often would the BLRT call a true null's ratio far beyond its first draws?

    python benchmarks/calibration/blrt_tails.py [--draws 500]

Each draw from a null model is searched three times: as pilot draws are, as the first draws are, and
in full, as data are. Every full ratio is then set against many batches, resampled from the others.
The bound extends the upper tenth of the full ratios by an exponential tail, to reach rarer events
than the draws can show.
"""

import argparse

import numpy as np
from null_worlds import World, classes, profiles, skipping, table

from latentia import LatentClasses, LatentProfiles
from latentia.data.arrays import columns_of
from latentia.engine.compute.parallel import one_thread
from latentia.engine.search.multistart import search
from latentia.inference.blrt import (
    FIRST_DRAWS,
    far_limit,
    first_fits,
    likelihood_ratio,
    pilot_limit,
)
from latentia.inference.simulation import Template, simulated

BATCH, RESAMPLES = 50, 100_000
EQUAL, VARYING = LatentProfiles(), LatentProfiles(variances="varying")
FULL = LatentProfiles(variances="varying", covariances="varying")
NULLS = {
    "2 profiles, equal variances, N = 500": (profiles(500, [0.6, 0.4]), EQUAL, 2),
    "1 profile, equal variances, N = 40": (profiles(40, [1]), EQUAL, 1),
    "2 profiles, skip pattern, N = 200": (skipping(profiles(200, [0.6, 0.4])), EQUAL, 2),
    "2 profiles, varying variances, N = 150": (profiles(150, [0.6, 0.4]), VARYING, 2),
    "1 profile, varying variances, N = 40": (profiles(40, [1]), VARYING, 1),
    "1 profile, varying variances, one score, N = 150": (
        lambda rng: table(rng.normal(size=(150, 1))),
        VARYING,
        1,
    ),
    "2 profiles, equal covariances, N = 150": (
        profiles(150, [0.6, 0.4], r=0.3),
        LatentProfiles(covariances="equal"),
        2,
    ),
    "1 profile, varying covariances, N = 100": (profiles(100, [1], r=0.3), FULL, 1),
    "2 classes, 7 binary items, N = 300": (classes(300), LatentClasses(), 2),
    "2 classes, 5 rare answers, N = 150": (classes(150, 0.03, 0.4, 5), LatentClasses(), 2),
    "2 classes, 6 items of 5 answers, N = 150": (classes(150, 0.3, 0.7, 6, 5), LatentClasses(), 2),
}


def summary(world: World, model: LatentProfiles | LatentClasses, k: int, draws: int) -> str:
    rng, found = np.random.default_rng(0), []
    path = model.path(columns_of(world(rng)), None)[0]
    smaller, larger, sample = path.solution(k), path.winner(k + 1), path.data.sample
    for _ in range(draws // BATCH):
        samples = simulated(smaller, Template.of(sample), BATCH, rng)
        pilot = first_fits(smaller, larger, sample, samples, rng, is_pilot=True)
        nulls, quick = first_fits(smaller, larger, sample, samples, rng)
        full = search(larger.mixture, samples, path.effort, rng, nulls)
        found.append(
            [list(map(likelihood_ratio, *fits)) for fits in (pilot, (nulls, quick), (nulls, full))]
        )
    pilot, quick, full = np.hstack(found)
    full = np.maximum(quick, full)
    full, batches = (
        np.sort(full[np.isfinite(full)]),
        rng.integers(len(quick), size=(RESAMPLES, FIRST_DRAWS)),
    )
    added = larger.mixture.n_parameters - smaller.mixture.n_parameters
    first, wide = far_limit(quick[batches]), pilot_limit(pilot[batches], sample.n, added)
    limits, top = np.minimum(first, wide), full[-len(full) // 10 :]
    seen = 1 - full.searchsorted(limits, "right").mean() / len(full)
    extended = 0.1 * np.exp(-(limits - top[0]) / (top - top[0]).mean()).mean()
    medians = f"{np.median(first):.0f} | {np.median(wide):.0f}"
    return f"{full[-1]:.0f} | {medians} | {seen:.1g} | {extended:.0e}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=500)
    draws = parser.parse_args().draws
    print("| Null model | Largest ratio | Median limit | Of the pilot | Beyond | Bound |")
    print("|---|--:|--:|--:|--:|--:|")
    with one_thread():
        for name, null in NULLS.items():
            print(f"| {name} | {summary(*null, draws)} |", flush=True)
