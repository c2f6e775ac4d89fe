"""Numba compiles a function on first use, and keeps the result on disk."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cache, partial
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar

from numba import config, njit
from numba.core.caching import FunctionCache
from numba.core.event import Event, Listener, register
from numba.core.runtime import rtsys
from numba.extending import register_jitable
from platformdirs import user_cache_dir

from latentia import __version__
from latentia.engine.algebra import TILE_BYTES
from latentia.messages.context import compiling_listener

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba notices a change in a function's own file, but not in those whose code it takes in.
SHARED = (
    "engine/algebra.py",
    "engine/compute/lanes.py",
    "families/boundary.py",
    "families/guard.py",
)
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any]) -> Any:
    """Kept in the user's cache folder, unless NUMBA_CACHE_DIR names another.

    Numba would first try the installed package's folder. Where that is read-only, on Windows, it
    goes on trying almost for ever.
    """
    dispatcher = njit(nogil=True, **_OPTIONS)(function)
    settings = vars(config)  # which other users of Numba in this process share
    stated = settings["CACHE_DIR"]
    folder = stated or user_cache_dir("latentia", False, __version__)
    settings["CACHE_DIR"] = str(Path(folder, f"{_checksum():x}"))
    with suppress(RuntimeError):  # with no folder to write to, every run compiles anew
        dispatcher._cache = _QuickCache(function)
    settings["CACHE_DIR"] = stated
    return dispatcher


def inner(function: Function) -> Function:
    """Compiled code may call it."""
    return register_jitable(**_OPTIONS)(function)


class _QuickCache(FunctionCache):
    """Loads compiled code without first importing all that compiling needs, which takes 0.3 s."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        context = copy(target_context)
        context.refresh = partial(rtsys.initialize, target_context)
        try:
            return super().load_overload(sig, context)
        except (EOFError, UnpicklingError):  # a file cut short by a power failure is made anew
            return self.flush()


class _Announcer(Listener):
    def on_start(self, event: Event) -> None:
        self._report(event, 0)

    def on_end(self, event: Event) -> None:
        self._report(event, 1)

    def _report(self, event: Event, done: int) -> None:
        is_ours = event.data["dispatcher"].py_func.__module__.startswith("latentia.")
        if is_ours and (listener := compiling_listener.get()):
            listener("stage-compiling", done, 1)


register("numba:compile", _Announcer())


@cache
def _checksum() -> int:
    """Also of the one constant that follows NumPy's build."""
    package = Path(__file__).parents[2]
    return zlib.crc32(b"".join((package / name).read_bytes() for name in SHARED), TILE_BYTES)
