"""latentia beside its peers: time, peak memory and the likelihood reached, on one thread.

    python benchmarks/speed.py [--budget 10] [--only TEXT]

Every program runs in a process of its own, on the same data. A peer is given as many starts as
latentia made; if they would outlast the budget, it is timed on fewer and its time is scaled. A peer
that is not installed is skipped, and so is the election case without poLCA. R's packages are those
of the Rscript on the PATH. Unless --only picks some cases, the table and the figure in
docs/performance.md are rewritten.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
from matplotlib.figure import Figure
from speed_cases import CASES, HASTY, MCLUST, Case

from latentia.engine.compute.workers import ONE_THREAD

HERE = Path(__file__).resolve().parent
PAGE, FIGURE = HERE.parent / "docs/performance.md", HERE.parent / "docs/images/speed.png"
IN_R = {MCLUST, HASTY, "poLCA", "mirt"}
LOSS = 0.01  # a peer's log-likelihood that is this much higher wins, however slow the peer


def watched(command: list[Any]) -> tuple[list[str], float]:
    """A command's lines, and its peak memory in MB until it prints a line of JSON or ends."""
    lines: list[str] = []
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, env=os.environ | ONE_THREAD, text=True, **pipes) as process:
        reader, peak = threading.Thread(target=lambda: [lines.append(x) for x in process.stdout]), 0
        reader.start()
        while reader.is_alive():
            with suppress(psutil.Error):
                if not (lines and lines[0].startswith("{")):
                    peak = max(peak, process.memory_info().rss)
            reader.join(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return lines, peak / 1e6


def contest(case: Case, budget: float) -> list[dict[str, Any]]:
    try:
        y = case.data()
    except (OSError, subprocess.CalledProcessError):
        print(f"R did not give the data of {case.name}, which is skipped.", file=sys.stderr)
        return []
    with tempfile.TemporaryDirectory() as name:
        folder, python = Path(name), [sys.executable, HERE / "speed_runs.py"]
        np.save(folder / "y.npy", y)
        np.save(folder / "ks.npy", case.ks)
        y.tofile(folder / "y.bin")
        lines, peak = watched([*python, "latentia", case.model, folder])
        tasks = pd.read_csv(folder / "tasks.csv")
        starts = tasks.starts * tasks.repeats
        ours = {"case": case.name, "program": "latentia", "starts": round(starts.sum()), "MB": peak}
        rows = [ours | json.loads(lines[-1]) | {"loglik": tasks.loglik.sum()}]

        np.savetxt(folder / "terms.txt", [y.shape[1], case.least_starts, budget / len(tasks)])
        for peer in case.peers:
            program = ["Rscript", HERE / "speed_peers.R"] if peer in IN_R else python
            try:
                lines, peak = watched([*program, peer, case.model, folder])
            except (OSError, subprocess.CalledProcessError):
                print(f"{peer} did not run, and is skipped.", file=sys.stderr)
                continue
            each, logliks, timed = np.loadtxt(lines, ndmin=2).T
            leads = logliks - tasks.loglik.to_numpy()
            # A K at which all the timed starts ended in spikes has nothing to compare.
            leads = leads[np.isfinite(leads)]
            found = {"seconds": each @ starts, "starts": round(timed.sum()), "MB": peak}
            found |= {"lead": leads.sum() if len(leads) else np.nan, "wins": (leads > LOSS).sum()}
            found |= {"ratio": found["seconds"] / rows[0]["seconds"], "fits": len(tasks)}
            rows.append({"case": case.name, "program": peer} | found)
    return rows


def line(row: dict[str, Any]) -> str:
    seconds = f"{row['seconds']:,.0f}" if row["seconds"] >= 100 else f"{row['seconds']:.3g}"
    if row["program"] == "latentia":
        cells = [f"**{row['case']}**", row["starts"], seconds, "", f"{row['MB']:.0f}"]
        cells += [f"{row['loglik']:.2f}", f"{row['share']:.0%}" if row["share"] else ""]
    else:
        lead = "spikes only" if np.isnan(row["lead"]) else f"{row['lead']:+z.2f}"
        lead += f" (**higher in {row['wins']} of {row['fits']}**)" * bool(row["wins"])
        ratio = f"{row['ratio']:,.0f}" if row["ratio"] >= 10 else f"{row['ratio']:.1f}"
        cells = [row["program"], row["starts"], seconds, ratio, f"{row['MB']:.0f}", lead, ""]
    return "| " + " | ".join(map(str, cells)) + " |"


def draw(results: pd.DataFrame) -> None:
    peers = results[results.program != "latentia"]
    cases = list(dict.fromkeys(peers.case))
    figure = Figure((8.5, 1.2 + 0.3 * len(cases)), layout="constrained")
    axes = figure.add_subplot(xscale="log", yticks=range(len(cases)), yticklabels=cases)
    for (name, own), marker in zip(peers.groupby("program", sort=False), "os^Dv*", strict=False):
        axes.scatter(own.ratio, own.case.map(cases.index), marker=marker, label=name, zorder=2)
    axes.axvline(1, color="black", linewidth=1)
    axes.xaxis.set_major_formatter("{x:,.0f}×")
    axes.set(xlabel="The peer's time for as many starts, over latentia's", ylim=(len(cases), -1))
    axes.grid(color="0.9")
    figure.legend(
        loc="outside lower center", ncols=6, frameon=False, fontsize="small", columnspacing=1
    )
    figure.savefig(FIGURE, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=float, default=10, help="CPU seconds for a peer in a case")
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    options = parser.parse_args()
    table = [
        "| Case, or peer | Starts | Seconds | Ratio | MB | Log-likelihood | EM step |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    print(*table, sep="\n")
    rows = []
    for case in CASES:
        if options.only in case.name:
            rows += (found := contest(case, options.budget))
            print(*map(line, found), sep="\n", flush=True)
    if not options.only:
        text = "\n".join([*table, *map(line, rows)])
        marked = r"(?s)(?<=<!-- speed -->\n).*(?=\n<!-- /speed -->)"
        PAGE.write_text(re.sub(marked, lambda _: text, PAGE.read_text("utf-8")), "utf-8")
        draw(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
