"""What `speed.py` compares the programs on."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from io import StringIO

import numpy as np
import pandas as pd
import worlds
from public_data import bfi_items

MCLUST, HASTY = "mclust", "mclust at its default tolerance"


@dataclass(frozen=True)
class Case:
    name: str
    model: str  # "diagonal", "full", "classes", "graded", "2PL" or "blrt"
    data: Callable[[], np.ndarray]
    ks: tuple[int, ...]
    peers: tuple[str, ...]
    least_starts: int = 1  # that a peer is timed on for each K, however long they take


def simulated(rows: int, items: int, k: int, model: str, gaps: float = 0) -> Case:
    def data() -> np.ndarray:
        y = worlds.profiles(rows, items, k, np.random.default_rng(0), correlated=model == "full")
        return worlds.with_gaps(y, gaps)

    # Of the peers, only StepMix takes missing answers, and only with zero covariances.
    peers = ("StepMix",) * (model == "diagonal") if gaps else ("scikit-learn", MCLUST, "StepMix")
    name = f"{rows:,} × {items}, K = {k}, {model}" + f", {gaps:.0%} missing" * bool(gaps)
    return Case(name, model, data, (k,), peers, 3 if rows >= 150_000 and not gaps else 1)


def election() -> np.ndarray:
    """Twelve ratings of two candidates. Only the R package poLCA holds them."""
    code = "data(election, package = 'poLCA'); write.csv(election[1:12], row.names = FALSE)"
    text = subprocess.run(
        ["Rscript", "-e", code], capture_output=True, text=True, check=True
    ).stdout
    # An answer reads "2 Quite well".
    codes = pd.read_csv(StringIO(text)).apply(lambda answers: answers.str[0])
    return codes.dropna(how="all").to_numpy(float)


def neuroticism() -> np.ndarray:
    return bfi_items().filter(like="N").dropna(how="all").to_numpy(float)


def binary_items(rows: int, items: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(rows, 1)) * rng.uniform(1, 2, items) + rng.uniform(-1, 1, items)
    return (logits > rng.logistic(size=logits.shape)).astype(float)


def demo_rows(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(worlds.nhanes())[:count]


SIX, EVERYONE = tuple(range(1, 7)), ("scikit-learn", MCLUST, HASTY, "StepMix")
CASES = [
    Case("bfi scales, K = 1–6, diagonal", "diagonal", worlds.bfi_scales, SIX, EVERYONE),
    Case("bfi scales, K = 1–6, full", "full", worlds.bfi_scales, SIX, EVERYONE),
    Case(
        "bfi scales, K = 1–6, diagonal, 10% missing",
        "diagonal",
        lambda: worlds.with_gaps(worlds.bfi_scales(), 0.1),
        SIX,
        ("StepMix",),
    ),
    Case("BLRT, 500 × 5, K = 2–6", "blrt", partial(demo_rows, 500), SIX[1:], (MCLUST, HASTY)),
    simulated(500, 5, 3, "diagonal"),
    simulated(500, 5, 3, "full"),
    simulated(500, 5, 3, "full", gaps=0.1),
    simulated(5_000, 25, 4, "diagonal"),
    simulated(5_000, 25, 4, "full"),
    simulated(5_000, 100, 4, "diagonal"),
    simulated(5_000, 100, 4, "diagonal", gaps=0.1),
    simulated(12_000, 100, 2, "full"),
    simulated(100_000, 10, 5, "diagonal", gaps=0.1),
    simulated(100_000, 10, 5, "full"),
    simulated(100_000, 10, 5, "full", gaps=0.1),
    simulated(150_000, 10, 5, "diagonal"),
    simulated(1_000_000, 10, 5, "diagonal"),
    Case("election, classes, K = 1–5", "classes", election, SIX[:5], ("poLCA", "StepMix")),
    Case("bfi neuroticism, graded trait", "graded", neuroticism, (1,), ("mirt",)),
    Case("20,000 × 60, 2PL trait", "2PL", partial(binary_items, 20_000, 60), (1,), ("mirt",)),
]
