"""Time and peak memory of fits in chunks, and the costs of a Dask cluster.

    python benchmarks/large.py                  1, 5 and 20 million rows of 10 indicators
    python benchmarks/large.py 2 --models       every kind of model, and CSV, on 2 million
    python benchmarks/large.py 5 --dask         a local cluster, with and without a killed worker
    python benchmarks/large.py 20 --command     the whole command, with standard errors and scores
    python benchmarks/large.py 1 --command --relations      with two predictors and an outcome

Each case runs in a process of its own. Its resident memory, with that of any processes that it
starts, is sampled from outside.
"""

import json
import sys
import time
import warnings
from argparse import ArgumentParser
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from pyarrow import csv, parquet

import latentia as lt

K, COLUMNS, GROUP_ROWS = 5, [f"y{i}" for i in range(10)], 1_000_000
KINDS = "profiles", "csv", "classes", "factors", "factors-gaps", "traits", "network"


def write(path: Path, rows: int, kind: str) -> None:
    """Five overlapping profiles, two factors or one trait, in row groups of a million."""
    rng, writer = np.random.default_rng(0), None
    means, loadings = rng.normal(0, 1, (K, 10)), rng.normal(0, 0.7, (2, 10))
    for low in range(0, rows, GROUP_ROWS):
        n = min(GROUP_ROWS, rows - low)
        x = rng.normal(size=(n, 2))
        logits = np.log([0.35, 0.25, 0.2, 0.12, 0.08]) + rng.gumbel(size=(n, K))
        logits += (kind == "network") * x @ loadings[:, :K]
        y = x @ loadings if kind.startswith("factors") else means[logits.argmax(axis=1)]
        y = (x[:, :1] * (1 + loadings[0] / 4) if kind == "traits" else y) + rng.normal(size=y.shape)
        if kind in ("classes", "traits"):
            y = np.digitize(y, [-1.5, -0.5, 0.5, 1.5]) + 1
        if kind == "factors-gaps":
            y[rng.random(y.shape) < 0.1] = np.nan
        columns = dict(zip(COLUMNS, (y.round(3) if kind == "csv" else y).T, strict=True))
        if kind == "network":
            outcome = logits.argmax(axis=1) / K + rng.normal(size=n)
            columns |= {"x1": x[:, 0], "x2": x[:, 1], "outcome": outcome}
        table = pa.table(columns)
        writer = writer or (csv.CSVWriter if kind == "csv" else parquet.ParquetWriter)(
            path, table.schema
        )
        writer.write_table(table)
    writer.close()


def fitted(kind: str, table: Any) -> Any:
    if kind == "network":
        return lt.RBFLPA(K).fit(table[["x1", "x2"]], COLUMNS)
    models = {"classes": lt.LatentClasses(K), "traits": lt.LatentTraits()}
    models |= dict.fromkeys(["factors", "factors-gaps"], lt.FactorAnalysis(2))
    return models.get(kind, lt.LatentProfiles(K)).fit(table)


def in_chunks(path: str, kind: str) -> dict[str, Any]:
    """CPU seconds by stage. What lies between two reports of progress belongs to the first."""
    table, seconds, passes = lt.scan_table(path), Counter(), 0
    stage, last = "reading", time.process_time()

    def note(reported: str, done: int, total: int) -> None:
        nonlocal stage, last, passes
        now = time.process_time()
        seconds[stage] += now - last
        passes += reported == "stage-pass" and done == 0
        if reported == "stage-pass":
            stage = "search" if done == total else "survey" if passes <= 2 else "passes"
        last = now

    table.progress = note
    model = fitted(kind, table)
    note("", 0, 0)
    return {"loglik": model.loglik_, "n_passes": passes - 2, "cpu": seconds.total(), **seconds}


def in_memory(path: str, kind: str) -> dict[str, Any]:
    table = pd.read_parquet(path)
    if kind == "network":
        return {"loglik": lt.RBFLPA(K).fit(table[["x1", "x2"]], table[COLUMNS]).loglik_}
    return {"loglik": fitted(kind, table).loglik_}


def on_dask(path: str, kind: str) -> dict[str, Any]:
    """Two workers of one thread. The second fit loses a worker in its fifth pass."""
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    from latentia.data.chunked.partitions import Partitioned

    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    # The scheduler serves its health pages even without a dashboard.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **local) as own,
        Client(own) as client,
    ):
        table = Partitioned(dd.read_parquet(path, split_row_groups=True))
        marks: list[tuple[float, float, float]] = []

        def note(_: str, done: int, total: int) -> None:
            if done == 0:
                workers = sum(client.run(time.process_time).values())
                marks.append((time.perf_counter(), workers, time.process_time()))
                if len(marks) == doomed:
                    psutil.Process(min(client.run(lambda: psutil.Process().pid).values())).kill()

        table.progress, doomed = note, 0
        first = fitted(kind, table)
        wall, workers, driver = np.median(np.diff(marks[2:], axis=0), axis=0)
        found = {"n_passes": len(marks) - 2, "partitions": table.frame.npartitions}
        found |= {"pass_wall": wall, "pass_workers": workers, "pass_client_and_scheduler": driver}
        found["survey_workers"] = marks[2][1] - marks[0][1]
        marks, doomed = [], 5
        return found | {"same_after_kill": fitted(kind, table).to_json() == first.to_json()}


def watched(command: list[str]) -> tuple[bytes, dict[str, float]]:
    """What the command prints, and what it costs."""
    began, peak, cpu = time.perf_counter(), 0, 0.0
    with TemporaryFile() as out, psutil.Popen(command, stdout=out) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                cpu = sum(process.cpu_times()[:4])
            time.sleep(0.05)
        if process.returncode:
            sys.exit(process.returncode)
        out.seek(0)
        return out.read(), {"cpu": cpu, "wall": time.perf_counter() - began, "peak_mb": peak / 1e6}


def measured(case: str, path: Path, kind: str) -> dict[str, Any]:
    printed, costs = watched([sys.executable, __file__, "--case", case, str(path), kind])
    return costs | json.loads(printed)


def whole_command(millions: float, relations: bool) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        path, out = Path(folder, "rows.parquet"), Path(folder, "out")
        write(path, int(millions * 1e6), "network" if relations else "profiles")
        options = f"--indicators y0:y9 --k {K} --chunked"
        if relations:
            options += " --predictors x1 x2 --skip-rbf-lpa --outcomes outcome"
        command = [sys.executable, "-m", "latentia", "profiles", str(path), "--out", str(out)]
        costs = watched([*command, *options.split()])[1]
        results = json.loads((out / "results.json").read_text(encoding="utf-8"))
    return costs | {"largest_se": np.max(results["solution"]["means"]["se"])}


def show(case: str, millions: float, found: dict[str, Any]) -> None:
    figures = ", ".join(f"{key} {value:.4g}" for key, value in found.items())
    print(f"{case}, {millions:g} million rows: {figures}", flush=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("millions", nargs="*", type=float, default=[1, 5, 20])
    parser.add_argument("--models", nargs="*", choices=KINDS)
    parser.add_argument("--dask", action="store_true")
    parser.add_argument("--command", action="store_true")
    parser.add_argument("--relations", action="store_true")
    parser.add_argument("--case", nargs=3, help="used by the benchmark itself")
    options = parser.parse_args()
    warnings.simplefilter("ignore", lt.LatentiaWarning)
    if options.case:
        print(json.dumps(globals()[options.case[0]](*options.case[1:])))
        return
    for millions in options.millions:
        if options.command:
            show("command", millions, whole_command(millions, options.relations))
            continue
        for kind in ["profiles"] if options.models is None else options.models or KINDS:
            with TemporaryDirectory() as folder:
                path = Path(folder, "rows.csv" if kind == "csv" else "rows.parquet")
                write(path, int(millions * 1e6), kind)
                found = measured("on_dask" if options.dask else "in_chunks", path, kind)
                if millions <= 1 and kind != "csv" and not options.dask:
                    whole = measured("in_memory", path, kind)["loglik"]
                    found["above_in_memory"] = (found["loglik"] - whole) / abs(whole)
            show(kind, millions, found)


if __name__ == "__main__":
    main()
