import errno
import io
import json
import os
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest

from latentia.document import folder as saving
from latentia.document.folder import (
    MANIFEST,
    STAGING,
    check_folder,
    here_or_beside,
    write_file,
    write_folder,
)
from latentia.messages import FileError

EARLIER = {"report.docx": b"old", "same.csv": b"same", "figures/old.png": b"old"}
LATER = {"report.docx": b"new", "same.csv": b"same", "plots/new.png": b"new"}


@pytest.fixture
def out(tmp_path):
    write_folder(tmp_path / "结果", EARLIER)
    return tmp_path / "结果"


def contents(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def refusal(action, *arguments):
    with pytest.raises(FileError) as caught:
        action(*arguments)
    assert caught.value.message("zh")
    return caught.value


def test_a_run_replaces_the_last_and_leaves_the_users_files(out, monkeypatch):
    (out / "notes.txt").write_bytes(b"mine")
    monkeypatch.chdir(out)

    check_folder(Path())
    write_folder(Path(), LATER)

    assert contents(out) == LATER | {"notes.txt": b"mine"}
    assert not (out / "figures").exists()
    assert not (out / STAGING).exists()


@pytest.mark.parametrize("action", [check_folder, write_folder])
@pytest.mark.parametrize(
    ("name", "code"), [("report.docx", "output-edited"), ("mine.csv", "output-not-ours")]
)
def test_the_users_work_is_never_overwritten(out, action, name, code):
    (out / name).write_bytes(b"mine")

    error = refusal(action, out, LATER | {name: b"new"})

    assert error.finding.code == code
    assert name in str(error)
    assert contents(out) == EARLIER | {name: b"mine"}


def test_an_input_is_neither_overwritten_nor_cleared_away(out):
    inputs = [out / "figures" / ".." / "same.csv"]

    assert refusal(write_folder, out, LATER, inputs).finding.code == "output-is-input"
    check_folder(out, None, inputs)
    write_folder(out, {"report.docx": b"new"}, inputs)

    assert contents(out) == {"report.docx": b"new", "same.csv": b"same"}


def test_an_edited_file_that_is_no_longer_written_stays(out):
    (out / "figures/old.png").write_bytes(b"mine")

    write_folder(out, LATER)

    assert contents(out) == LATER | {"figures/old.png": b"mine"}


def test_a_full_disk_changes_nothing(out, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)

    assert refusal(write_folder, out, LATER).finding.code == "output-disk-full"
    assert refusal(write_folder, tmp_path / "a" / "b", LATER).finding.code == "output-disk-full"
    assert contents(out) == EARLIER
    assert list(tmp_path.iterdir()) == [out]


def test_a_file_open_in_excel_is_named_and_nothing_is_lost(out, monkeypatch):
    replace = Path.replace

    def as_on_windows(source, target):
        if source == out / "same.csv":
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(time, "sleep", lambda _: None)

    error = refusal(write_folder, out, LATER)

    assert error.finding.code == "output-locked"
    assert "same.csv" in str(error)
    assert contents(out) == EARLIER


@pytest.mark.parametrize("method", ["replace", "open", "unlink", "rmdir"])
def test_a_scanner_that_holds_every_file_for_a_moment_changes_nothing(out, method, monkeypatch):
    real, tries = getattr(Path, method), Counter()

    def as_on_windows(path, *arguments, **options):
        tries[path] += 1
        if path.exists() and path.name != "lock" and tries[path] % 3:
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        return real(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, method, as_on_windows)
        patch.setattr(time, "sleep", lambda _: None)
        check_folder(out)
        write_folder(out, LATER)

    assert max(tries.values()) > 0
    assert {name: data for name, data in contents(out).items() if STAGING not in name} == LATER


def test_work_that_is_saved_beside_replaces_nothing(out):
    (out / "report.docx").write_bytes(b"mine")
    stream = io.BytesIO(b"long")

    first, second = (
        here_or_beside(lambda at: write_folder(at, LATER | {"big.csv": stream}), out)
        for _ in range(2)
    )

    assert first.path != second.path
    assert str(first.path) in first.findings[0].message("zh")
    assert contents(first.path) == contents(second.path) == LATER | {"big.csv": b"long"}
    earlier = {name: data for name, data in contents(out).items() if not name.startswith("run-")}
    assert earlier == EARLIER | {"report.docx": b"mine"}


def test_a_kill_before_any_move_is_undone_by_the_next_run(out, tmp_path, monkeypatch):
    move, killed = saving._move, []

    def copy_then_move(source, target):
        # A kill runs no clean-up, so it leaves just what a copy taken now holds.
        copy = tmp_path / f"killed-{len(killed)}"
        killed.append(shutil.copytree(out, copy, ignore=shutil.ignore_patterns("lock")))
        move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(saving, "_move", copy_then_move)
        write_folder(out, LATER)

    assert len(killed) == 7
    for folder in killed:
        visible = {data for name, data in contents(folder).items() if STAGING not in name}
        assert not {b"old", b"new"} <= visible
        check_folder(folder)
        assert contents(folder) == EARLIER
        write_folder(folder, LATER)
        assert contents(folder) == LATER


def test_two_runs_do_not_save_at_once(out):
    with saving._staging(out):
        assert refusal(write_folder, out, LATER).finding.code == "output-busy"


@pytest.mark.parametrize("damaged", ["{", "[]", json.dumps({"run": {"../data.csv": ""}})])
def test_a_damaged_manifest_vouches_for_nothing(out, damaged):
    (out / MANIFEST).write_text(damaged)

    assert refusal(write_folder, out, LATER).finding.code == "output-not-ours"


def test_checking_creates_nothing_and_notices_a_file_in_the_way(out):
    check_folder(out / "a" / "b", ["report.docx"])

    assert not (out / "a").exists()
    assert refusal(check_folder, out / "same.csv" / "b").finding.code == "output-not-a-folder"


def test_single_files_and_runs_share_a_folder(out):
    write_file(out / "predicted.csv", b"first")
    write_file(out / "predicted.csv", b"second")
    assert contents(out) == EARLIER | {"predicted.csv": b"second"}

    write_folder(out, LATER)
    assert contents(out) == LATER | {"predicted.csv": b"second"}
