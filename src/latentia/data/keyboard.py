"""What people type, whichever input method they type it with."""

import re
from typing import Any
from unicodedata import normalize

from latentia.messages import FileError

_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?")
_MARKS = str.maketrans("到至—。、", "---.,")


def folded(text: str) -> str:
    """Ignore letter case, spaces, and the full-width forms that Chinese keyboards produce."""
    return "".join(normalize("NFKC", text).casefold().split())


def in_plain_digits(typed: Any) -> Any:
    """Numbers and ranges as a Chinese input method writes them, such as －９９, 0。3 or 1到6."""
    if isinstance(typed, list):
        return [in_plain_digits(entry) for entry in typed]
    if not isinstance(typed, str):
        return typed
    text = normalize("NFKC", typed).translate(_MARKS)
    return text if re.fullmatch(r"[-+]?[0-9][-0-9.,~ ]*", text) else typed


def separated(typed: Any) -> Any:
    """Numbers typed as one text, such as "7,9", are those numbers. Other texts stay whole."""
    if isinstance(typed, list | tuple):
        return [
            part for one in typed for part in (separated(one) if isinstance(one, str) else [one])
        ]
    if isinstance(typed, str):
        parts = in_plain_digits(re.findall(r"[^\s,，、;；]+", typed))
        return parts if parts and all(map(_NUMBER.fullmatch, parts)) else [typed]
    return [typed] if isinstance(typed, int | float) else typed


def require_unicode(*names: str) -> None:
    """A file with any other name could be opened, but no study file could point to it."""
    for name in names:
        if (shown := name.encode(errors="replace").decode()) != name:
            raise FileError("name-not-unicode", value=shown)
