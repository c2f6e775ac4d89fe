"""What a command loads, and what it shows before it has finished."""

import subprocess
import sys
from io import StringIO

import pytest
from rich.console import Console

import latentia as lt
from latentia.cli import analysing
from latentia.document import progress
from latentia.document.blocks import plain
from latentia.messages import FileError
from latentia.messages.context import holding

QUICK = "--indicators a b c d --k 1-3 --starts 5 --blrt 19"


def loaded_by(command, folder, *wanted):
    script = (
        "import sys; from latentia.cli import main; assert main() == 0; "
        f"print([name for name in {wanted} if name in sys.modules])"
    )
    words = [sys.executable, "-c", script, *command.split()]
    run = subprocess.run(words, cwd=folder, capture_output=True, encoding="utf-8", check=True)
    return run.stdout.splitlines()[-1]


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        ("inspect pupils.csv", ("scipy", "sklearn", "numba", "matplotlib")),
        (
            f"profiles pupils.csv {QUICK} --json",
            ("scipy.stats.distributions", "matplotlib", "docx"),
        ),
    ],
)
def test_a_command_loads_no_slow_library_that_it_does_not_use(command, unneeded, pupils, tmp_path):
    pupils.to_csv(tmp_path / "pupils.csv", index=False)

    assert loaded_by(command, tmp_path, *unneeded) == "[]"


@pytest.mark.parametrize(
    "use",
    [
        "from scipy.stats import norm",
        "from scipy import stats; norm = stats.norm",
        "import scipy.stats; norm = scipy.stats.norm",
        "from scipy.stats.distributions import norm",
    ],
)
def test_the_deferred_statistics_load_however_they_are_asked_for(use):
    script = (
        "from latentia.engine.compute.own_process import settle_in; settle_in(); "
        f"{use}; assert norm.cdf(0) == 0.5"
    )

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_fit_table_grows_row_by_row_and_ends_as_the_reports(pupils):
    shown = []
    with holding(progress.watcher, shown.append):
        found = lt.analyze(pupils, indicators=list("abcd"), k=[1, 2, 3], starts=5, blrt=19)

    assert [len(table.rows) for table in shown] == [1, 2, 3, 3]
    assert shown[-2].rows[2][5:7] == ["…", "…"]
    for row in shown[-1].rows:
        line = next(line for line in repr(found).splitlines() if line.startswith(f"{row[0]} "))
        assert line.split()[-7:] == [plain(cell) for cell in row[1:]]


def test_a_terminal_shows_that_table(pupils, monkeypatch):
    terminal = Console(file=StringIO(), force_terminal=True, force_interactive=True, width=100)
    monkeypatch.setattr(progress, "Console", lambda **_: terminal)
    monkeypatch.setenv("TERM", "xterm")

    found = lt.analyze(pupils, indicators=list("abcd"), k=[1, 2], starts=5, blrt=0)

    assert f"{found['models'][0]['bic']:.1f}" in terminal.file.getvalue()


def test_the_results_are_printed_before_the_documents_are_written(latentia, pupils, monkeypatch):
    def full_disk(*_):
        raise FileError("cli-out-of-memory")

    pupils.to_csv("pupils.csv", index=False)
    monkeypatch.setattr(analysing, "save_outputs", full_disk)

    run = latentia(f"profiles pupils.csv {QUICK}")

    assert run.status == 2
    assert "Fit of the latent profile models" in run.out
    assert "report.html" not in run.out


def test_a_reader_that_has_seen_enough_costs_no_file(pupils, tmp_path):
    pupils.to_csv(tmp_path / "pupils.csv", index=False)
    words = [sys.executable, "-m", "latentia", *f"profiles pupils.csv {QUICK} --out o".split()]

    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.close()

    assert (tmp_path / "o/report.docx").exists()


@pytest.mark.parametrize("command", ["--help", "inspect pupils.csv --json"])
def test_a_reader_that_has_seen_enough_is_no_failure(pupils, tmp_path, command):
    pupils.to_csv(tmp_path / "pupils.csv", index=False)
    words, pipe = [sys.executable, "-m", "latentia", *command.split()], subprocess.PIPE

    with subprocess.Popen(words, cwd=tmp_path, stdout=pipe, stderr=pipe) as process:
        process.stdout.close()
        errors = process.stderr.read()

    assert (process.returncode, errors) == (0, b"")


def test_a_broken_pipe_to_another_process_is_no_success(latentia, monkeypatch):
    def analyse(command, options):
        raise BrokenPipeError

    monkeypatch.setattr(analysing, "analyse", analyse)

    with pytest.raises(BrokenPipeError):
        latentia("demo --json")


def test_scoring_a_csv_file_loads_no_study_and_no_other_format(pupils, tmp_path):
    pupils.to_csv(tmp_path / "pupils.csv", index=False)
    lt.LatentProfiles(2, n_starts=5).fit(pupils[[*"abcd"]]).save(tmp_path / "model.json")
    unneeded = "latentia.study.base", "xlsxwriter", "pyreadstat", "python_calamine", "numba"

    assert loaded_by("predict model.json pupils.csv", tmp_path, *unneeded) == "[]"


@pytest.mark.parametrize(
    "module", ["inference.blrt", "models.mixture.misfit", "models.rbf.learners"]
)
def test_a_process_that_only_fits_needs_no_tables(module):
    script = f"import sys, latentia.{module}; assert 'pandas' not in sys.modules"

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_kept_loop_runs_without_the_compiler_and_another_then_compiles():
    script = (
        "import sys, numpy as np, latentia as lt; "
        "lt.LatentProfiles(2, n_starts=2).fit(np.random.default_rng(0).normal(size=(50, 2))); "
        "print('numba.np.linalg' in sys.modules); import numba; "
        "assert numba.njit(lambda x: np.sort(x)[0])(np.array([2.0, 1.0])) == 1"
    )
    runs = [subprocess.check_output([sys.executable, "-c", script]) for _ in range(2)]

    assert runs[1].strip() == b"False"
