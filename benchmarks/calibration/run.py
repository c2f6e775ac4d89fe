"""Do the default tests hold their size, and do the intervals cover?

    python benchmarks/calibration/run.py [PART ...] [--share 0.1] [--only TEXT]

A part is a module beside this one with a list of ``CELLS``. Every sample has its own seed. A whole
run of a part rewrites its counts in ``counts/PART.csv``; table.py makes the tables from those.
"""

import argparse
import zlib
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from verdicts import Cell

COUNTS = Path(__file__).parent / "counts"


def one_sample(cell: Cell, number: int) -> list[tuple]:
    rng = np.random.default_rng([zlib.crc32(cell.condition.encode()), number])
    return [(*verdict, number) for verdict in cell.run(rng)]


def counted(cell: Cell, share: float) -> pd.DataFrame:
    numbers = range(max(int(cell.samples * share), 2))
    samples = Parallel(n_jobs=-1)(delayed(one_sample)(cell, number) for number in numbers)
    rows = [row for sample in samples for row in sample]
    table = pd.DataFrame(rows, columns=["name", "kind", "value", "sample"]).astype({"value": float})
    is_p = table["kind"].isin(["size", "power"])
    table["hits"] = np.where(is_p, table["value"] <= 0.05, table["value"] > 0)
    table["far_hits"] = is_p & (table["value"] <= 0.001)
    table["withheld"] = table["value"].isna()
    counts = table.groupby(["name", "kind"], sort=False).agg(
        samples=("sample", "nunique"),
        given=("value", "count"),
        withheld=("withheld", "sum"),
        hits=("hits", "sum"),
        far_hits=("far_hits", "sum"),
    )
    return counts.reset_index().assign(condition=cell.condition)


def by_cell(counts: pd.DataFrame) -> str:
    rates = counts[["hits", "far_hits"]].div(counts["given"], axis=0).mul(100).round(2)
    shown = counts[["name", "kind", "condition", "given", "withheld"]].join(rates)
    return shown.sort_values(["name", "kind"], kind="stable").to_string(index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--share", type=float, default=1.0, help="of the samples, for a quick look")
    parser.add_argument("--only", default="", help="the conditions that contain this text")
    options = parser.parse_args()
    for part in options.parts:
        cells = [cell for cell in import_module(part).CELLS if options.only in cell.condition]
        counts = pd.concat([counted(cell, options.share) for cell in cells], ignore_index=True)
        print(by_cell(counts))
        if options.share == 1 and not options.only:
            COUNTS.mkdir(exist_ok=True)
            counts.to_csv(COUNTS / f"{part}.csv", index=False)
