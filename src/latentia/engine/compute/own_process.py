"""Settings for a process in which only latentia runs. A user's own process is left as it is."""

import atexit
import gc
import sys
from importlib import import_module
from types import ModuleType
from typing import Any


def settle_in() -> None:
    # Imports and figures make many objects and little garbage. Looking through them as often as
    # Python would takes a tenth of a short run, and doing so at the end as long again.
    # The libraries of a whole command make half a million.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # The threads that hand work to other processes would wait 5 ms for each of their turns.
    sys.setswitchinterval(0.0005)
    # scikit-learn imports this, which takes 0.4 s, and most of its estimators never use it.
    sys.modules.setdefault("scipy.stats", _Deferred("scipy.stats"))


class _Deferred(ModuleType):
    """Stands in for a module until something is asked of it."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__path__":
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)
