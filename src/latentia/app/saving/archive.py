"""Zip files in memory. What one holds is measured before it is read, and is never put on disk."""

import re
import zlib
from collections.abc import Mapping
from io import BytesIO
from pathlib import PureWindowsPath
from unicodedata import normalize
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from latentia.data.io.delimited import detected
from latentia.data.limits import MAX_FILE_BYTES, MAX_UNPACKED_BYTES, MEGABYTE
from latentia.messages import FileError

MOST_MEMBERS = 10_000
LONGEST_NAME = 200  # bytes, which every file system takes
_LISTED, _IN_UTF8 = b"PK\x01\x02", 0x800  # how a member's record begins, and one of its flags
# What zipfile raises for bad bytes. RuntimeError covers passwords and unknown features.
_DAMAGE = BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError
_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt).) *\.", re.IGNORECASE)


def zipped(files: Mapping[str, bytes]) -> bytes:
    with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def unzipped(name: str, content: bytes) -> dict[str, bytes]:
    """The files in the archive called ``name``."""
    # They are counted in the bytes, since listing millions would itself take minutes.
    if len(content) > MAX_FILE_BYTES or content.count(_LISTED) > MOST_MEMBERS:
        raise too_large("app-project-large")
    try:
        archive = ZipFile(BytesIO(content))
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        if sum(member.file_size for member in members) <= MAX_UNPACKED_BYTES:
            return {_name(member): _read(archive, member) for member in members}
    except _DAMAGE:
        raise FileError("app-project-damaged", file=name) from None
    raise too_large("app-project-large")


def too_large(code: str) -> FileError:
    sizes = {"limit": MAX_FILE_BYTES // MEGABYTE, "unpacked": MAX_UNPACKED_BYTES // MEGABYTE}
    return FileError(code, members=MOST_MEMBERS, **sizes)


def file_name(path: str) -> str:
    """The last part of a path from a file, as a name that is harmless on any system."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", normalize("NFC", path))[-1])
    if len(name.encode()) > LONGEST_NAME:
        suffix = PureWindowsPath(name).suffix[:10]
        name = name.encode()[: LONGEST_NAME - 40].decode(errors="ignore") + suffix
    return f"_{name}" if _DEVICE.match(name) or not name.strip(". ") else name


def is_inside(path: str) -> bool:
    """Whether a member so named, in a zip that the page gives out, unpacks within its folder."""
    return all(part == file_name(part) for part in path.split("/"))


def _read(archive: ZipFile, member: ZipInfo) -> bytes:
    """No more than it says that it holds. Other methods cannot be stopped there."""
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _name(member: ZipInfo) -> str:
    """macOS writes UTF-8 without saying so, and Chinese Windows its own encoding."""
    name = member.orig_filename
    if not member.flag_bits & _IN_UTF8:
        name = str(detected(name.encode("cp437"), ["utf_8", "gb18030"]) or name)
    return normalize("NFC", name).replace("\\", "/")
