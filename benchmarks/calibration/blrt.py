"""The tests of K against K - 1 classes, with their default draws and search."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from null_worlds import World, classes, dropping_out, profiles, skipping
from verdicts import Cell, Verdict

from latentia import LatentClasses, LatentProfiles
from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.analyses.profiles.settings import ProfileSettings
from latentia.data.arrays import columns_of
from latentia.engine.compute.parallel import one_thread
from latentia.inference.design import Design

DRAWS = ProfileSettings.model_fields["blrt"].default
TESTS = {"BLRT of the number of classes": "blrt_p", "LMR test of the number of classes": "lmr_p"}


def verdicts(
    world: World, model: LatentProfiles | LatentClasses, k: int, rng: np.random.Generator
) -> Iterator[Verdict]:
    """There are ``k`` classes, so the test of k + 1 has a true null and that of k a false one."""
    model.set_params(random_state=int(rng.integers(2**31)))
    path = model.path(columns_of(world(rng)), None)[0]
    with one_thread():
        fits = ProfileEnumeration(path, Design(path.data.rows.weights), [k, k + 1], draws=DRAWS)
        rows = {row.k: row for row in fits.table}
    for name, key in TESTS.items():
        yield Verdict(name, "size", getattr(rows.get(k + 1), key, None))
        if k > 1:
            yield Verdict(name, "power", getattr(rows[k], key))


def cell(condition: str, samples: int, *setting: object) -> Cell:
    return Cell(condition, samples, partial(verdicts, *setting))


TWO, EQUAL, VARYING = [0.6, 0.4], LatentProfiles(), LatentProfiles(variances="varying")
FULL = LatentProfiles(variances="varying", covariances="varying")
CELLS = [
    cell("2 profiles, N = 500", 250, profiles(500, TWO), EQUAL, 2),
    cell("2 profiles, N = 2,000, one of 5%", 40, profiles(2000, [0.95, 0.05]), EQUAL, 2),
    cell("2 close profiles, N = 150", 250, profiles(150, TWO, apart=1.2), EQUAL, 2),
    cell("2 profiles, N = 300, skip pattern", 53, skipping(profiles(300, TWO)), EQUAL, 2),
    cell("2 profiles, N = 300, drop-out", 53, dropping_out(profiles(300, TWO)), EQUAL, 2),
    cell("1 profile, N = 150, varying variances", 70, profiles(150, [1]), VARYING, 1),
    cell("1 profile, N = 150, varying covariances", 150, profiles(150, [1], r=0.3), FULL, 1),
    cell("2 classes, N = 150, rare answers", 53, classes(150, 0.03, 0.4), LatentClasses(), 2),
    cell("2 classes, N = 500, skip pattern", 53, skipping(classes(500)), LatentClasses(), 2),
]
