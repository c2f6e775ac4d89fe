"""The checks of a latent class model: the table, the pairs, and the links that are learned."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from null_worlds import World, classes, dropping_out, in_forms, profiles, scattered, skipping
from verdicts import Cell, Verdict

from latentia.analyses.classes.absolute_fit import AbsoluteFit
from latentia.analyses.classes.settings import LatentClassSettings
from latentia.analyses.classes.study import ClassStudy
from latentia.analyses.mixture.enumeration import ProfileEnumeration
from latentia.engine.compute.parallel import one_thread
from latentia.messages.context import silent

STARTS = 10  # two clear classes need no more
TABLE, PAIR = "Latent classes: G² of the table", "Latent classes: a bivariate residual"
ANY_PAIR = "Latent classes: any bivariate residual, adjusted"


def dependent(world: World, item: int = -1, source: int = -2, share: float = 0.25) -> World:
    """One item copies another in a share of the people."""

    def draw(rng: np.random.Generator) -> pd.DataFrame:
        y = world(rng)
        copies = rng.random(len(y)) < share
        y.iloc[copies, item] = y.iloc[copies, source]
        return y

    return draw


def weighted(world: World) -> World:
    """Weights whose design effect is near 2. Those who said yes at first count double."""

    def draw(rng: np.random.Generator) -> pd.DataFrame:
        y = world(rng)
        y = y[rng.random(len(y)) < np.where(y["y1"] > 0, 0.5, 1)]
        return y.assign(w=np.where(y["y1"] > 0, 2, 1) * rng.lognormal(0, 0.75, len(y)))

    return draw


def clustered(count: int, world: World) -> World:
    """Each person has even odds of answering as one of their cluster's first three did."""

    def draw(rng: np.random.Generator) -> pd.DataFrame:
        y = world(rng)
        people = np.arange(len(y))
        leaders = people % count + count * rng.integers(3, size=len(y))
        source = np.where(rng.random(len(y)) < 0.5, leaders, people)
        return y.iloc[source].assign(site=people % count)

    return draw


def enumerated(y: pd.DataFrame, rng: np.random.Generator, **options: Any) -> ProfileEnumeration:
    design = {"weights": "w" if "w" in y else None, "cluster": "site" if "site" in y else None}
    names, seed = list(y.filter(like="y")), int(rng.integers(2**31))
    settings = LatentClassSettings(
        indicators=names, k=[2], starts=STARTS, seed=seed, blrt=0, **design, **options
    )
    path, design = ClassStudy(y.reset_index(drop=True), settings)._checked()
    return ProfileEnumeration(path, design, [2], silent)


def verdicts(
    world: World, kind: str, model: dict[str, Any], rng: np.random.Generator
) -> Iterator[Verdict]:
    y, draws = world(rng), LatentClassSettings.model_fields["fit_draws"].default
    with one_thread():
        tests, residuals = AbsoluteFit(enumerated(y, rng, **model), draws).judged(2, [])
    pairs = [pair for pair in residuals.pairs if np.isfinite(pair.bvr)]
    if tests[2]:
        yield Verdict(TABLE, kind, tests[2].p)
    for pair in pairs if kind == "size" else pairs[-1:]:
        yield Verdict(PAIR, kind, pair.p)
    yield Verdict(ANY_PAIR, kind, min(pair.adjusted_p for pair in pairs))
    if model:
        return
    with one_thread():
        links = enumerated(y, rng, dependence="tree").path.at(2).measurement.edges
    if kind == "size":
        yield Verdict("A link is learned where there is none", "rate", bool(links))
    else:
        yield Verdict("A true link is learned", "rate", set(pairs[-1].columns) in map(set, links))


def as_it_is(world: World) -> World:
    return world


CONDITIONS = {
    "N = 150, rare answers": (as_it_is, classes(150, 0.03, 0.4)),
    "N = 500": (as_it_is, classes(500)),
    "N = 500, a tenth missing": (scattered, classes(500)),
    "N = 500, skip pattern": (skipping, classes(500)),
    "N = 300, 12 items, 7 of them skipped": (
        partial(skipping, follow_ups=7),
        classes(300, items=12),
    ),
    "N = 2,000, drop-out": (dropping_out, classes(2000)),
    "N = 500, three forms": (in_forms, classes(500)),
    "N = 300, scores, drop-out": (dropping_out, profiles(300, [0.6, 0.4])),
    "N = 500, weights": (weighted, classes(640)),
    "N = 500, 10 clusters": (partial(clustered, 10), classes(500)),
    "N = 600, 60 clusters": (partial(clustered, 60), classes(600)),
    "N = 300, 20 clusters, rare answers": (partial(clustered, 20), classes(300, 0.05, 0.5)),
}
CELLS = [
    Cell(f"2 classes, {name}{note}", samples, partial(verdicts, observed(truth(world)), kind, {}))
    for i, (name, (observed, world)) in enumerate(CONDITIONS.items())
    for kind, note, truth, samples in (
        ("size", "", as_it_is, 80 if i < 4 else 52),
        ("power", ", one dependent pair", dependent, 15 if i < 4 else 10),
    )
]
CELLS += [
    Cell(f"2 classes, {name}, drop-out", 39, partial(verdicts, dropping_out(world), "size", model))
    for name, world, model in (
        ("N = 500, a given link", dependent(classes(500), 3, 0, 0.5), {"pairs": [["y1", "y4"]]}),
        ("N = 300, covariances", profiles(300, [0.6, 0.4], 3, 0.5), {"covariances": "equal"}),
    )
]
