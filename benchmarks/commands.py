"""What users call, with default settings and by the clock, beside an earlier commit.

    python benchmarks/commands.py FOLDER [--beside COMMIT] [--seed 0] [--only TEXT] [--repeats 1]

FOLDER holds, at any depth, psych's bfi.csv with its 25 items, poLCA's election.csv and UCI's
concrete.csv. Another seed draws other rows. Both versions run in the present environment.

The command is timed from its start to its end, documents included. Python is `latentia.analyze` in
a session that has run it before. The page is its worker's job, from Run to the drawn results.
"""

import argparse
import asyncio
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stderr
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from command_cases import FURTHER, FURTHER_WARM_UP, RELEASED, WARM_UP, write_tables

import latentia
from latentia.app import jobs
from latentia.app.worker import Worker
from latentia.cli.analysing import with_reverse_keys
from latentia.cli.options import settings_values
from latentia.cli.parser import parse
from latentia.data.io.reading import read_cells
from latentia.study.registry import settings_for
from latentia.study.settings import Settings
from latentia.study.study_file import read_study

ROOT = Path(__file__).resolve().parents[1]
# What no command that fits with Numba and writes documents can do without, in one process.
LIBRARIES = (
    "from latentia.engine.compute.own_process import settle_in; settle_in(); "
    "import pandas, scipy.special, sklearn.base, numba, matplotlib.figure, docx, xlsxwriter"
)


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The quickest run, since other work on the machine can only add time."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def in_python(words: list[str], source: Path) -> None:
    """As an installed package runs, whose byte code is kept."""
    environment = os.environ | {"PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": ""}
    run = subprocess.run([sys.executable, *words], env=environment, capture_output=True)
    if run.returncode:
        sys.exit(f"{shlex.join(words)}\n{run.stderr.decode(errors='replace')}")


def as_command(command: str, source: Path) -> None:
    words = shlex.split(command)
    if words[0] != "inspect" and "--out" not in words:
        words += ["--out", tempfile.mkdtemp(dir=".")]
    in_python(["-m", "latentia", *words], source)


def settings_of(command: str) -> Settings | None:
    name, options = parse(shlex.split(command))
    if name == "demo":
        study = ROOT / f"src/latentia/examples/{options.get('example', 'nhanes')}.toml"
        return settings_for(read_study(study))
    if name in ("inspect", "predict"):
        return None
    settings = settings_for(settings_values(name, options))
    return with_reverse_keys(settings, read_cells(options["data"]), options.get("reverse", []))


def as_function(settings: Settings) -> None:
    options = settings.model_dump(exclude_unset=True, exclude={"data", "out"})
    with redirect_stderr(StringIO()):
        latentia.analyze(settings.data, **options)


def on_page(settings: Settings, worker: Worker) -> None:
    frame = read_cells(settings.data or "", **settings.reading)
    asyncio.run(worker.call(jobs.analyse, frame, settings))


def main(options: Any) -> None:
    source, earlier, time_of = ROOT / "src", Path("src").absolute(), partial(seconds, repeats=1)
    write_tables(options.folder, Path(), options.seed)
    if options.beside:
        packed = subprocess.check_output(["git", "archive", options.beside, "src"], cwd=ROOT)
        subprocess.run(["tar", "x"], input=packed, check=True)
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        first_run = time_of(partial(as_command, "demo", source))
    for command in FURTHER_WARM_UP + WARM_UP[1:]:
        as_command(command, source)
    for command in WARM_UP:  # the earlier version's model, if there is one, which both can read
        as_command(command, earlier if options.beside else source)
    worker = Worker(lambda *_: None, lambda _: None, jobs.__name__)
    if first := settings_of(WARM_UP[1]):
        as_function(first)
        on_page(first, worker)

    print(f"| Analysis | Command | {options.beside or ''} | Gain | Python | Page |")
    print("|---|--:|--:|--:|--:|--:|")
    for label, command in (RELEASED | FURTHER).items():
        if options.only not in label:
            continue
        now, before = seconds(partial(as_command, command, source), options.repeats), np.nan
        if options.beside and label in RELEASED:
            before = seconds(partial(as_command, command, earlier), options.repeats)
        figures = [now, before, before / now, np.nan, np.nan]
        if settings := settings_of(command):
            ways = partial(as_function, settings), partial(on_page, settings, worker)
            figures[3:] = map(time_of, ways)
        cells = ("" if np.isnan(figure) else f"{figure:.1f}" for figure in figures)
        print(f"| {label} | {' | '.join(cells)} |", flush=True)
    floor = seconds(partial(in_python, ["-c", LIBRARIES], source), 3)
    print(f"| Only importing the libraries | {floor:.1f} | | | | |")
    print(f"| `demo`, the first time after installing | {first_run:.1f} | | | | |")
    worker.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda name: Path(name).absolute())
    parser.add_argument("--beside", help="a commit, such as that of the last release")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the analyses whose names contain this text")
    parser.add_argument("--repeats", type=int, default=1, help="of each command")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, chdir(name):
        main(given)
