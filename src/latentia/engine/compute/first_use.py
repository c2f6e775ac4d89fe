"""Tells whoever waits that a loop is being compiled, which happens once after installing."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[str, int, int], None]

listener: ContextVar[Progress] = ContextVar("listener", default=lambda stage, done, total: None)


@contextmanager
def compiling_shown_by(progress: Progress) -> Generator[None]:
    token = listener.set(progress)
    try:
        yield
    finally:
        listener.reset(token)
