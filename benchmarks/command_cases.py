"""What `commands.py` times, and the files that it needs."""

from pathlib import Path

import numpy as np
import pandas as pd
from public_data import bfi_scales

FOUR = "few.csv --indicators agreeable:neurotic"
COVARYING = "--indicators E1:N5 --covariances equal --k 1-4"
# Those that 0.2.0 has too.
RELEASED = {
    "`demo`": "demo",
    "`profiles`, 600 × 4, three predictors, one outcome": (
        f"profiles {FOUR} --predictors age gender education --outcomes open"
    ),
    "`profiles`, 600 × 20": "profiles few.csv --indicators A1:N5",
    "`profiles --covariances equal --k 1-4`, 600 × 10": f"profiles few.csv {COVARYING}",
    "`classes --k 1-5`, 600 × 10": "classes few.csv --indicators E1:N5 --k 1-5",
    "`classes`, election": "classes election.csv --indicators MORALG:INTELB",
    "`compare`, 600 × 10": "compare few.csv --indicators E1:N5",
    "`traits --k 3`, 2,800 × 15": "traits bfi.csv --indicators C1:N5 --k 3",
    "`rbf`, concrete": "rbf concrete.csv --inputs cement:age --target compressive_strength",
    "`profiles --k 3 --blrt 0`, 2,800 × 5": (
        "profiles bfi.csv --indicators agreeable:open --k 3 --blrt 0"
    ),
    "`inspect`": "inspect bfi.csv",
    "`predict`": "predict model/model.json few.csv",
}
FURTHER = {
    "The least study: `profiles --k 1-2 --blrt 0`, 50 × 3": (
        "profiles least.csv --indicators agreeable:extraverted --k 1-2 --blrt 0"
    ),
    "`profiles --covariances equal --k 1-4`, no gaps": f"profiles whole.csv {COVARYING}",
    "`profiles --covariances equal --k 1-4`, 10% gaps": f"profiles gaps.csv {COVARYING}",
    "`profiles --group`, 600 × 4": f"profiles {FOUR} --group gender",
    "`profiles --cluster-classes 1-3`, 600 × 4": (
        f"profiles {FOUR} --cluster school --cluster-classes 1-3"
    ),
    "`factors`, 2,800 × 25": "factors bfi.csv --indicators A1:O5",
    "`validate`, 2,800 × 10": (
        "validate bfi.csv --scale E E1:E5 --scale N N1:N5 --reverse E1 E2 --limits 1 6"
    ),
    "`sem`, 2,800 × 8": "sem bfi.csv --model 'E =~ E3:E5; N =~ N1:N5; N ~ E + age'",
    "`mediation`, 2,800 rows": (
        "mediation bfi.csv --predictors age --mediators agreeable --outcomes neurotic"
    ),
    "`trajectories`, its demo": "demo --example trajectories",
    "`transitions`, its demo": "demo --example transitions",
    "`profiles`, 50,000 × 6, 3% gaps": "profiles many.csv --indicators s0:s5",
    "`classes --k 1-4`, 50,000 × 8": "classes many.csv --indicators b0:b7 --k 1-4",
    "`factors`, 50,000 × 12, 3% gaps": "factors many.csv --indicators q0:q11",
    "`traits`, 50,000 × 12, 3% gaps": "traits many.csv --indicators q0:q11",
}
# They compile the loops, and leave the model that `predict` applies.
WARM_UP = (
    f"profiles {FOUR} --k 3 --blrt 0 --out model",
    f"profiles few.csv {COVARYING} --k 2 --blrt 19 --starts 5",
)
FURTHER_WARM_UP = (
    f"profiles {FOUR} --k 2 --starts 5 --blrt 0 --predictors age",
    "profiles whole.csv --indicators E1:N5 --k 2 --starts 5 --blrt 0 --covariances equal",
    "compare few.csv --indicators E1:N5 --k 2 --starts 5",
    "traits few.csv --indicators C1:N5 --k 3",
    "demo --example transitions",
    "demo --example trajectories",
)


def write_tables(source: Path, folder: Path, seed: int) -> None:
    def table(name: str, column: str) -> pd.DataFrame:
        return next(one for one in map(pd.read_csv, source.rglob(name)) if column in one)

    rng, bfi = np.random.default_rng(seed), table("bfi.csv", "A1")
    bfi = bfi.join(bfi_scales(bfi.loc[:, "A1":"O5"]))
    few = bfi.sample(600, random_state=seed).assign(school=np.arange(600) // 20)
    whole = bfi.loc[:, "E1":"N5"].dropna().sample(600, random_state=seed)
    tables = {"bfi": bfi, "few": few, "whole": whole, "gaps": _with_gaps(whole, 0.1, rng)}
    tables["least"] = few.head(50)
    tables |= {"election": table("election.csv", "MORALG"), "many": _many(50_000, rng)}
    for name, rows in (tables | {"concrete": table("concrete.csv", "cement")}).items():
        rows.to_csv(folder / f"{name}.csv", index=False)


def _many(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Scores and yes-or-no items of four types of people, and ratings of one trait."""
    kind = rng.integers(4, size=n)
    scores = rng.normal(1.2 * rng.normal(size=(4, 6))[kind]).round(2)
    yes = rng.random((n, 8)) < rng.uniform(0.1, 0.9, (4, 8))[kind]
    ratings = rng.normal(3 + 0.8 * rng.normal(size=(n, 1)), 1, (n, 12)).round().clip(1, 5)
    gapped = pd.DataFrame(scores).add_prefix("s").join(pd.DataFrame(ratings).add_prefix("q"))
    return _with_gaps(gapped, 0.03, rng).join(pd.DataFrame(1 * yes).add_prefix("b"))


def _with_gaps(table: pd.DataFrame, share: float, rng: np.random.Generator) -> pd.DataFrame:
    return table.mask(rng.random(table.shape) < share)
