"""The model file: versioned JSON with a checksum. Reading one never runs code."""

import hashlib
import json
import uuid
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from latentia import ESTIMATORS, __version__
from latentia.data.io.held import patiently
from latentia.messages import FileError

FORMAT = 2  # which adds the codebook to format 1; without it, a reader would score other numbers
KIND = "latentia model"
LARGEST_FILE = 200 * 2**20


def encode(name: str, record: dict[str, Any]) -> str:
    content = json.loads(json.dumps({"model": name, **record}, default=_plain, allow_nan=False))
    header = {"kind": KIND, "format": FORMAT, "latentia": __version__, "sha256": _digest(content)}
    return json.dumps(header | {"content": content}, ensure_ascii=False, indent=1) + "\n"


def load(path: str | PathLike[str]) -> Any:
    """Read a model that its ``save`` method or the command line wrote.

    Parameters
    ----------
    path
        The file, such as a run's model.json.

    Raises
    ------
    LatentiaError
        If the file is no model, is damaged, or comes from a newer release of latentia.
    """
    path = Path(path).expanduser()
    document = _document(path)
    version = document.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise FileError("model-newer", file=path.name, format=version, known=FORMAT)
    try:
        content = document["content"]
        if version not in (1, FORMAT) or document["sha256"] != _digest(content):
            raise ValueError
        name = content["model"]
        module = import_module(f"latentia.models.{ESTIMATORS[name]}")  # a file can name no other
        return getattr(module, name)._from_record(content)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise FileError("model-damaged", file=path.name) from None


def write(path: str | PathLike[str], text: str) -> None:
    """Write atomically, and over nothing but an earlier model file."""
    path = Path(path).expanduser()
    if path.exists():
        try:
            _document(path)
        except FileError:
            raise FileError("model-in-the-way", file=str(path)) from None
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_text(text, encoding="utf-8", newline="\n")
        patiently(draft.replace)(path)
    except OSError as error:
        raise FileError("model-unwritable", file=str(path), reason=error.strerror) from None
    finally:
        if draft.exists():
            draft.unlink()


def _document(path: Path) -> dict[str, Any]:
    try:
        small = path.stat().st_size <= LARGEST_FILE
        document = json.loads(path.read_bytes()) if small else None
    except OSError as error:
        raise FileError("model-unreadable", file=str(path), reason=error.strerror) from None
    except (ValueError, RecursionError):
        raise FileError("model-damaged", file=path.name) from None
    if not isinstance(document, dict) or document.get("kind") != KIND:
        raise FileError("model-foreign", file=path.name)
    return document


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else list(value)
