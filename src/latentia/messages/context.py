"""What holds for a stretch of work, without being handed down through every call."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Value = TypeVar("Value")
Progress = Callable[[str, int, int], None]  # takes a stage's message code, its steps done, and all

# Is told that a loop is being compiled, which happens once after installing.
compiling_listener: ContextVar[Progress | None] = ContextVar("compiling_listener", default=None)


@contextmanager
def holding(variable: ContextVar[Value], value: Value) -> Generator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
