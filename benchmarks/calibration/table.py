"""Rewrite the tables of docs/calibration.md from the counts that run.py left.

python benchmarks/calibration/table.py
"""

import re
from pathlib import Path

import pandas as pd
from scipy.stats import binom

HERE = Path(__file__).parent
PAGE = HERE.parents[1] / "docs/calibration.md"
MOST_SIZE, MOST_FAR, LEAST_COVERAGE = 0.075, 0.005, 0.92
CHANCE = 0.01  # a cell misses its target if it would be this unlikely at the target


def percent(hits: float, given: float, decimals: int = 1) -> str:
    return f"{100 * hits / given:.{decimals}f}" if given else ""


def missed(cells: pd.DataFrame, faults: pd.Series, target: float) -> pd.Series:
    """Results from one sample are not independent, so the error is that of the samples."""
    n = cells[["samples", "given"]].min(axis=1)
    return (faults / cells["given"] * n).round() > binom.isf(CHANCE, n, target)


def test_row(name: str, cells: pd.DataFrame) -> list[str]:
    null, false, limits = (cells[cells["kind"] == kind] for kind in ("size", "power", "coverage"))
    judged = pd.concat([null, limits])
    misses = (
        missed(null, null["hits"], MOST_SIZE) | missed(null, null["far_hits"], MOST_FAR)
    ).sum()
    misses += missed(limits, limits["given"] - limits["hits"], 1 - LEAST_COVERAGE).sum()
    rates = judged["hits"] / judged["given"]
    worst = rates.max() if len(null) else rates.min()
    return [
        name,
        f"{judged['given'].sum():,}",
        percent(null["hits"].sum(), null["given"].sum()),
        percent(null["far_hits"].sum(), null["given"].sum(), 2),
        percent(false["hits"].sum(), false["given"].sum(), 0),
        percent(limits["hits"].sum(), limits["given"].sum()),
        percent(worst, worst >= 0),
        f"{misses} of {(judged['given'] > 0).sum()}",
        percent(cells["withheld"].sum(), (cells["given"] + cells["withheld"]).sum()),
    ]


def rate_row(name: str, cells: pd.DataFrame) -> list[str]:
    rates, given = 100 * cells["hits"] / cells["given"], cells["given"].sum()
    spread = f"{rates.min():.0f} to {rates.max():.0f}"
    return [name, f"{given:,}", percent(cells["hits"].sum(), given), spread]


def markdown(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def tables() -> dict[str, str]:
    counts = pd.concat(map(pd.read_csv, sorted(HERE.glob("counts/*.csv"))), ignore_index=True)
    rates, tests = counts[counts["kind"] == "rate"], counts[counts["kind"] != "rate"]
    # What follows a semicolon in a name is a variant, which gets cells but no row of its own.
    names = tests["name"].str.partition(";")[0]
    header = [
        "Results",
        "At 0.05",
        "At 0.001",
        "Power",
        "Coverage",
        "Worst cell",
        "Missed",
        "Withheld",
    ]
    return {
        "tests": markdown(
            ["Test or interval", *header],
            [test_row(*group) for group in tests.groupby(names, sort=False)],
        ),
        "verdicts": markdown(
            ["Verdict", "Results", "Rate", "Over cells"],
            [rate_row(*group) for group in rates.groupby("name", sort=False)],
        ),
    }


def rewritten(page: str) -> str:
    for key, table in tables().items():
        page = re.sub(f"(?s)(?<=<!-- {key} -->\n).*?(?=<!-- /{key} -->)", f"\n{table}\n", page)
    return page


if __name__ == "__main__":
    PAGE.write_text(rewritten(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
