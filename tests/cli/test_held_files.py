"""A finished run survives a file that is open in Word or Excel."""

import errno
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

import latentia as lt
from latentia.document import word

QUICK = "profiles pupils.csv --indicators a:d --k 2 --blrt 0 --starts 10 --out out"


@pytest.fixture
def hold(latentia, pupils, monkeypatch):
    """After a first run, keep a file open. Only on Windows does that stop it from being moved."""
    pupils.to_csv("pupils.csv", index=False)
    assert latentia(QUICK).status == 0
    held, replace = set(), Path.replace

    def as_on_windows(source, target):
        if source.absolute() in held:
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        return replace(source, target)

    def keep_open(name):
        held.add(Path(name).absolute())
        files.enter_context(Path(name).open("rb"))  # noqa: SIM115

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with ExitStack() as files:
        yield keep_open


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.parametrize("how", ["", "--chunked"])
def test_a_run_is_saved_beside_an_open_report_and_can_be_repeated(latentia, hold, how):
    earlier = files_in("out")
    hold("out/report.docx")

    outcome = latentia(QUICK.replace("--k 2", "--k 3"), how, "--json")

    (spare,) = Path("out").glob("run-*")
    assert files_in("out") == earlier
    assert "report.docx" in outcome.err
    assert spare.name in outcome.err
    assert lt.load(spare / "model.json").means_.shape == (3, 4)
    assert latentia("run", spare / "study.toml", how, "--json").json["n"] == outcome.json["n"]


def test_a_report_edited_during_the_run_is_kept_and_so_is_the_run(latentia, hold, monkeypatch):
    begin_word = word.begin_word

    def meanwhile(document):
        Path("out/report.docx").write_bytes(b"mine")
        return begin_word(document)

    monkeypatch.setattr(word, "begin_word", meanwhile)
    outcome = latentia(QUICK, "--lang zh")

    (report,) = Path("out").glob("run-*/report.docx")
    assert Path("out/report.docx").read_bytes() == b"mine"
    assert "另存" in outcome.err
    assert report.parent.name in "".join(outcome.out.split())


@pytest.mark.parametrize("how", ["", "--chunked"])
def test_scores_are_saved_beside_the_open_ones(latentia, hold, how):
    command = f"predict out/model.json pupils.csv --out new.csv {how}"
    latentia(command)
    hold("new.csv")

    outcome = latentia(command)

    (spare,) = Path().glob("new-*.csv")
    assert spare.read_bytes() == Path("new.csv").read_bytes()
    assert spare.name in outcome.err


def test_python_warns_where_the_results_went(hold):
    results = lt.analyze("pupils.csv", indicators="a:d", k=2, blrt=0, starts=10)
    hold("out/tables.xlsx")

    with pytest.warns(lt.LatentiaWarning, match=r"tables\.xlsx.*run-"):
        results.save("out")

    assert len(list(Path("out").glob("run-*/tables.xlsx"))) == 1
