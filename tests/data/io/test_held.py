import shutil
from pathlib import Path

from latentia.data.io.held import temporary_folder


def test_a_temporary_folder_goes_once_a_virus_scanner_has_let_go(monkeypatch):
    def held_once(*_, **__):
        monkeypatch.undo()
        raise PermissionError

    with temporary_folder() as folder:
        Path(folder, "answers.sav").touch()
        monkeypatch.setattr(shutil, "rmtree", held_once)

    assert not Path(folder).exists()
