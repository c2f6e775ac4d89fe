"""Numba compiles a function on first use, and keeps the result on disk."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import config, njit
from platformdirs import user_cache_dir

from latentia import __version__
from latentia.engine.algebra import TILE_BYTES


def compiled(function: Callable[..., None]) -> Any:
    """Kept in the user's cache folder, unless NUMBA_CACHE_DIR names another.

    Numba would first try the installed package's folder. Where that is read-only, on Windows, it
    goes on trying almost for ever.
    """
    dispatcher = njit(nogil=True, error_model="numpy")(function)
    settings = vars(config)  # which other users of Numba in this process share
    stated = settings["CACHE_DIR"]
    # Numba does not notice that a constant has changed, and this one follows NumPy's build.
    folder = stated or user_cache_dir("latentia", False, __version__)
    settings["CACHE_DIR"] = str(Path(folder, f"tiles-{TILE_BYTES}"))
    with suppress(RuntimeError):  # with no folder to write to, every run compiles anew
        dispatcher.enable_caching()
    settings["CACHE_DIR"] = stated
    return dispatcher
