"""What holds for a stretch of work, without being handed down through every call."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Value = TypeVar("Value")
# Is told of each stage of long work, by a wording code, and how many of its steps are done.
Progress = Callable[[str, int, int], None]

# Is told that a loop is being compiled, which happens once after installing.
compiling_listener: ContextVar[Progress | None] = ContextVar("compiling_listener", default=None)


def silent(stage: str, done: int, total: int, /) -> None:
    """The default: no display of progress."""


@contextmanager
def holding(variable: ContextVar[Value], value: Value) -> Generator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
