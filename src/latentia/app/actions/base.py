"""The form of an action."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

from latentia.app.project import Project

Result = TypeVar("Result")


class Call(Protocol):
    """Runs a job in the tab's worker."""

    def __call__(self, job: Callable[..., Result], /, *arguments: Any) -> Awaitable[Result]: ...


# Its second argument is the button's value, or an uploaded file.
Action = Callable[[Project, Any, Call], Awaitable[Project]]
