"""Settings for a process in which only latentia runs. A user's own process is left as it is."""

import atexit
import gc
import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Other libraries import these, in 0.7 s, for work that latentia seldom or never gives them.
_deferred = {"scipy.stats", "numpy.f2py", "numpy.testing", "fontTools.subset"}


def settle_in() -> None:
    # Imports and figures make many objects and little garbage. Looking through them as often as
    # Python would takes a tenth of a short run, and doing so at the end as long again.
    # The libraries of a whole command make half a million.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # The threads that hand work to other processes would wait 5 ms for each of their turns.
    sys.setswitchinterval(0.0005)
    # Pydantic would look through all installed packages for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")
    # The fits keep OpenBLAS on one thread. Its others would only spin, while the libraries load.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.meta_path.insert(0, _Deferrer())


class _Deferrer:
    """A finder and loader. `LazyLoader` would load a module at the second `import` of it."""

    def find_spec(self: Any, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _deferred else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__class__ = _StandIn


class _StandIn(ModuleType):
    """For a module, until something is asked of it."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__path__":
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            _deferred.discard(self.__name__)
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)
