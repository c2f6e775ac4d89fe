"""The other processes. Each starts when it is first needed, and ends when it has long been idle."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from multiprocessing.util import Finalize
from typing import Any

import psutil
from joblib.externals.loky import ProcessPoolExecutor, process_executor

from latentia.engine.compute.own_process import settle_in

IDLE_SECONDS = 60
ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM")
}

lock = threading.RLock()
_started: dict[tuple[int, int], "WorkerProcess"] = {}  # by parent, since a fork inherits them


class WorkerProcess:
    """Has a queue of its own, so that what it has loaded is known."""

    def __init__(self) -> None:
        self.tasks: set[Future[Any]] = set()
        self.turn = threading.Lock()
        self._executor = _executor()
        # A process of `multiprocessing` would wait at its end until this one had idled out.
        # The priority is above that with which the executor's own queues are closed.
        Finalize(None, self.stop, exitpriority=20)

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with _ctrl_c_held():  # this may start the process
            try:
                task = self._executor.submit(work, *arguments)
            except BrokenExecutor:  # it was killed, for want of memory perhaps
                self._executor = _executor()
                task = self._executor.submit(work, *arguments)
            self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        return task

    def stop(self) -> None:
        self._executor.shutdown(kill_workers=True)


def worker(number: int) -> WorkerProcess:
    with lock:
        if not is_started(number):
            _started[os.getpid(), number] = WorkerProcess()
        return _started[os.getpid(), number]


def is_started(number: int) -> bool:
    return (os.getpid(), number) in _started


def n_busy() -> int:
    return sum(bool(one.tasks) for one in _ours().values())


def stop_all() -> None:
    """At once, whatever they are doing. Left to themselves, they take most of a second to end."""
    with lock:
        for key in _ours():
            _started.pop(key).stop()


def _executor() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(
        1, timeout=IDLE_SECONDS, initializer=_begin, initargs=[os.getpid()], env=ONE_THREAD
    )


def _ours() -> dict[tuple[int, int], WorkerProcess]:
    return {key: one for key, one in _started.copy().items() if key[0] == os.getpid()}


@contextmanager
def _ctrl_c_held() -> Generator[None]:
    """A new process inherits the hold, so it prints no traceback before it can ignore Ctrl-C."""
    if sys.platform == "win32":  # which has no such hold
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _begin(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process stops the workers
    threading.Thread(target=_follow, args=[parent], daemon=True).start()
    # loky takes 300 MB more than after the first task for a leak, and restarts with a warning.
    # Here it is the libraries that later tasks load.
    vars(process_executor)["_MAX_MEMORY_LEAK_SIZE"] = sys.maxsize
    settle_in()


def _follow(parent: int) -> None:
    """A main process that is killed cannot end its workers, so they end themselves."""
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(0)
