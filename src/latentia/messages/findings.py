"""A problem is found once, as a code and its evidence, and worded later in either language."""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from latentia.messages.catalogue import Language, say


@dataclass(frozen=True)
class Finding:
    """Something the user should know. The values are plain data, so that they fit in JSON."""

    code: str
    values: dict[str, Any] = field(default_factory=dict)

    def message(self, lang: Language = "en") -> str:
        """Say what was found and what to do about it."""
        return say(self.code, lang, **self.values)

    def about(self, analysis: str) -> "Finding":
        """The same in the words of ``analysis``, such as "class" for "profile"."""
        if analysis == "profiles":
            return self
        return Finding(self.code, self.values | {"noun": analysis})


class LatentiaWarning(UserWarning):
    """A finding that did not stop the work."""


class LatentiaError(ValueError):
    """A refusal: one message with the cause and the next step."""

    def __init__(self, code: str, /, **values: Any) -> None:
        self.finding = Finding(code, values)
        super().__init__(self.message())

    def message(self, lang: Language = "en") -> str:
        """Word the refusal."""
        return self.finding.message(lang)

    def __reduce__(self) -> tuple[Any, ...]:
        # Worker processes send errors back pickled, and the default would lose the values.
        return partial(type(self), self.finding.code, **self.finding.values), ()


class DataError(LatentiaError):
    """The data cannot be analysed as they are."""


class SettingsError(LatentiaError):
    """An option is unknown, out of range or at odds with another."""


class FitError(LatentiaError):
    """The data do not support the model that was asked for."""


class FileError(LatentiaError):
    """A file cannot be read or written."""


@contextmanager
def speaking_of(analysis: str) -> Generator[None]:
    """Word the refusals of code that several analyses share as ``analysis`` does."""
    try:
        yield
    except LatentiaError as refusal:
        refusal.finding = refusal.finding.about(analysis)
        refusal.args = (refusal.message(),)
        raise
