"""Saving results without ever costing the user a file.

A manifest in the folder holds a hash of each file that we wrote. Only a file that still matches is
ours to replace. A save goes through a staging folder beside the results:

1. The new files are written to ``new/``, and then their manifest beside it.
2. The earlier files move to ``old/``, and then the new ones move into place. The folder therefore
   never holds files of two runs.
3. The staged manifest moves into place, which completes the save.

While a staged manifest exists the moves can be undone. That happens at once after an error or
Ctrl-C, and at the next check or save after a kill.

On Windows nobody can move a file that another program has open. A virus scanner lets go within
moments, so we try again. Word does not, and `here_or_beside` then finds the results another place.
"""

import errno
import io
import json
import os
import shutil
import sys
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime
from hashlib import file_digest
from itertools import chain, count
from pathlib import Path, PureWindowsPath
from typing import IO, BinaryIO, NamedTuple
from uuid import uuid4

from latentia.data.io.held import patiently
from latentia.messages import FileError, Finding

MANIFEST = ".latentia-files.json"
STAGING = ".latentia-unfinished"
WRITERS = 8  # files that wait for the disk at the same time
IN_THE_WAY = "output-locked", "output-edited", "output-not-ours", "output-busy"

# Hashes by file name: under "run" those that the next run replaces, under "single" those it keeps.
Manifest = dict[str, dict[str, str]]
Contents = bytes | IO[bytes]  # an open file, for what is too large for memory


class Saved(NamedTuple):
    """Where results went, and a finding if that is not where they were meant to."""

    path: Path
    findings: list[Finding]


def check_folder(
    folder: Path, names: Collection[str] | None = None, inputs: Sequence[Path] = ()
) -> None:
    """Refuse now, before a long fit, what ``write_folder`` would refuse afterwards.

    Without ``names``, the run is taken to write the same files as the last, its inputs apart.
    A file that is open elsewhere is no reason to refuse, since it may be closed by then.
    """
    with _explained(folder):
        nearest = _nearest_folder(folder)
        # Trying is the only test of permission that Windows answers truthfully.
        probe = nearest / f".latentia-{uuid4().hex}"
        probe.mkdir()
        patiently(probe.rmdir)()
        try:
            if (folder / STAGING).exists():
                with _staging(folder):
                    pass  # entering puts back what an interrupted save had moved
            manifest = _read_manifest(folder / MANIFEST)
            if names is None:
                names = [name for name in manifest["run"] if not _is_input(folder / name, inputs)]
            _check_names(folder, names, manifest, inputs)
        except FileError as refusal:
            if refusal.finding.code != "output-locked":
                raise


def write_folder(folder: Path, files: Mapping[str, Contents], inputs: Sequence[Path] = ()) -> None:
    """Replace the earlier run's files by these, all or none. Names may hold ``/``.

    An earlier file that is not written again is removed, unless it was edited or is an input.
    """
    _save(folder, files, inputs, "run")


def write_file(path: Path, data: Contents, inputs: Sequence[Path] = ()) -> None:
    """Save one file with the same care. Later runs into its folder do not clear it away."""
    _save(path.parent, {path.name: data}, inputs, "single")


def save_file(path: Path, data: Contents, inputs: Sequence[Path]) -> Saved:
    """`write_file` for finished work, which goes `here_or_beside`."""
    return here_or_beside(lambda at: write_file(at, data, inputs), path, is_file=True)


def here_or_beside(write: Callable[[Path], None], path: Path, is_file: bool = False) -> Saved:
    """Save finished work at ``path`` or, if a file is in the way, under a new name with the time.

    For a folder that is a new folder inside it, and so beside the earlier files.
    """
    try:
        write(path)
    except FileError as refusal:
        if refusal.finding.code not in IN_THE_WAY:
            raise
        now = f"{datetime.now():%Y-%m-%d-%H%M%S}"
        spares = (
            path.with_stem(f"{path.stem}-{stamp}") if is_file else path / f"run-{stamp}"
            for stamp in chain([now], (f"{now}-{number}" for number in count(2)))
        )
        write(spare := next(spare for spare in spares if not os.path.lexists(spare)))
        values = refusal.finding.values
        code = "output-beside-open" if "path" in values else "output-beside"
        return Saved(spare, [Finding(code, {"path": str(path), "spare": str(spare)} | values)])
    return Saved(path, [])


def _save(folder: Path, files: Mapping[str, Contents], inputs: Sequence[Path], kind: str) -> None:
    with _explained(folder), _created(folder), _staging(folder) as staging:
        paths = [staging / "new" / _inside(name) for name in files]
        with ThreadPoolExecutor(WRITERS) as writers:
            list(writers.map(_write, paths, files.values()))
        # Checked after the slow part, so that a file edited meanwhile is still noticed.
        earlier = _read_manifest(folder / MANIFEST)
        _check_names(folder, files, earlier, inputs)
        for path in (folder / name for name in files if (folder / name).exists()):
            with _in_use(path):
                patiently(path.open)("r+b").close()
        stale = [
            name
            for name, digest in earlier["run"].items()
            if kind == "run" and _holds(folder / name, digest)
            if not _is_input(folder / name, inputs)
        ]
        leaving = dict.fromkeys([*stale, *(name for name in files if (folder / name).exists())])
        manifest = {
            part: {n: h for n, h in hashes.items() if n not in leaving and (folder / n).exists()}
            for part, hashes in earlier.items()
        }
        arriving = {name: _digest(staging / "new" / name) for name in files}
        manifest[kind] |= arriving
        _write(staging / "arriving.json", json.dumps({kind: arriving}).encode())
        _write(staging / MANIFEST, json.dumps(manifest, indent=1).encode())

        for name in leaving:
            _move(folder / name, staging / "old" / name)
        for name in files:
            _move(staging / "new" / name, folder / name)
        _move(staging / MANIFEST, folder / MANIFEST)
        _prune(folder, leaving)


def _undo(folder: Path) -> None:
    """Put back the earlier files, if a save stopped half-way. Safe to interrupt and repeat."""
    staging = folder / STAGING
    if (staging / MANIFEST).exists():
        arriving = _hashes(_read_manifest(staging / "arriving.json"))
        for name, digest in arriving.items():
            if not (staging / "new" / name).exists() and _holds(folder / name, digest):
                _move(folder / name, staging / "new" / name)
        for name in _hashes(_read_manifest(folder / MANIFEST)):
            # A file in the way is one that the user has made or edited since.
            if (staging / "old" / name).exists() and not os.path.lexists(folder / name):
                _move(staging / "old" / name, folder / name)
        _prune(folder, arriving)
        patiently((staging / MANIFEST).unlink)()
    for part in ("new", "old"):
        shutil.rmtree(staging / part, ignore_errors=True)
    with suppress(OSError):
        (staging / "arriving.json").unlink()


def _check_names(
    folder: Path, names: Collection[str], manifest: Manifest, inputs: Sequence[Path]
) -> None:
    ours = _hashes(manifest)
    taken = []
    for name in names:
        path = folder / _inside(name)
        _nearest_folder(path.parent)
        if _is_input(path, inputs):
            raise FileError("output-is-input", path=str(path))
        if os.path.lexists(path):
            taken.append(name)
    if foreign := [name for name in taken if name not in ours]:
        raise FileError("output-not-ours", folder=str(folder.absolute()), names=foreign)
    if edited := [name for name in taken if not _holds(folder / name, ours[name])]:
        raise FileError("output-edited", folder=str(folder.absolute()), names=edited)


@contextmanager
def _staging(folder: Path) -> Generator[Path]:
    """The staging folder, for this process alone. Whatever is unfinished in it is undone."""
    staging = folder / STAGING
    staging.mkdir(exist_ok=True)
    with (staging / "lock").open("ab") as lock:
        if not _acquire(lock):
            raise FileError("output-busy", folder=str(folder.absolute()))
        try:
            _undo(folder)
            yield staging
        finally:
            _undo(folder)
            lock.close()  # Windows cannot delete an open file
            with suppress(OSError):
                (staging / "lock").unlink()
                staging.rmdir()


def _acquire(file: BinaryIO) -> bool:
    """Take a lock that the system releases even if this process is killed."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Any other error comes from a network drive without locks, which is no reason to stop.
        return error.errno not in (errno.EACCES, errno.EAGAIN)
    return True


@contextmanager
def _created(folder: Path) -> Generator[None]:
    """Create the folder, and take it away again if nothing was saved in it."""
    nearest = _nearest_folder(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        _prune(nearest, [str(folder.absolute().relative_to(nearest) / MANIFEST)])


@contextmanager
def _explained(folder: Path) -> Generator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise FileError("output-disk-full", folder=str(folder.absolute())) from error
        reason = error.strerror or str(error)
        raise FileError("output-failed", folder=str(folder.absolute()), reason=reason) from error


@contextmanager
def _in_use(path: Path) -> Generator[None]:
    try:
        yield
    except PermissionError as error:
        raise FileError("output-locked", path=str(path)) from error


def _nearest_folder(folder: Path) -> Path:
    """The folder, or the first above it that exists."""
    folder = folder.absolute()
    nearest = next((path for path in [folder, *folder.parents] if path.exists()), folder)
    if nearest.is_file():
        raise FileError("output-not-a-folder", path=str(nearest))
    return nearest


def _read_manifest(path: Path) -> Manifest:
    """A manifest that is missing or damaged vouches for nothing, so nothing is replaced."""
    try:
        saved = json.loads(patiently(path.read_bytes)())
        return {
            kind: {_inside(name): digest for name, digest in saved.get(kind, {}).items()}
            for kind in ("run", "single")
        }
    except (FileNotFoundError, ValueError, AttributeError):
        return {"run": {}, "single": {}}


def _hashes(manifest: Manifest) -> dict[str, str]:
    return manifest["run"] | manifest["single"]


def _inside(name: str) -> str:
    path = PureWindowsPath(name)  # knows both kinds of slash, and drives
    if path.anchor or not path.parts or ".." in path.parts:
        raise FileError("output-bad-name", name=name)
    return name


def _is_input(path: Path, inputs: Sequence[Path]) -> bool:
    return path.exists() and any(given.exists() and path.samefile(given) for given in inputs)


def _holds(path: Path, digest: str) -> bool:
    return path.is_file() and not path.is_symlink() and _digest(path) == digest


def _digest(path: Path) -> str:
    with _in_use(path), patiently(lambda: path.open("rb"))() as file:
        return file_digest(file, "sha256").hexdigest()


def _write(path: Path, data: Contents) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    source = io.BytesIO(data) if isinstance(data, bytes) else data
    source.seek(0)  # a save that was refused has read it
    with path.open("wb") as file:
        shutil.copyfileobj(source, file)
        file.flush()
        os.fsync(file.fileno())  # some disks report that they are full only now


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with _in_use(source):
        patiently(source.replace)(target)


def _prune(folder: Path, names: Collection[str]) -> None:
    """Remove the subfolders that held these names, if they are now empty."""
    for name in names:
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):
                (folder / parent).rmdir()
